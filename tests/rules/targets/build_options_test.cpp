#include <gmock/gmock.h>

#include "base/error.h"
#include "support/analysis.h"

namespace kernfit {
namespace {

using report::Safety;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class BuildOptions : public testing::Test {
 protected:
  BuildOptions() {
    here_.write(".git/HEAD", "");
    here_.write("a.cu", "__global__ void a() {}\nint main() {}\n");
  }

  std::vector<std::string> findings(llvm::StringRef name, llvm::StringRef text,
                                    llvm::StringRef options = "") const {
    here_.write(name, text);
    return analyse(here_, "--toolkit 13.0 " + options.str(), test::Headers::builtin).places;
  }

  std::string fixed(llvm::StringRef name, llvm::StringRef text, llvm::StringRef options = "",
                    Safety limit = Safety::likely) const {
    here_.write(name, text);
    fix(here_, "--toolkit 13.0 " + options.str(), limit, test::Headers::builtin);
    return here_.read(name);
  }

  test::Workspace here_;
};

TEST_F(BuildOptions, RemovedOptionsAndLibrariesGo) {
  EXPECT_EQ(fixed("Makefile",
                  "F = -m32 -O2 -std=c++0x -Xopencc -O1\nL = -lcutil_x86_64 -lm\n"
                  "a: a.o\n\tg++ a.o $(L)\na.o:\n\tnvcc -arch=sm_80 $(F) -c a.cu\n"),
            "F = -O2 -std=c++11\nL = -lm\na: a.o\n\tg++ a.o $(L)\na.o:\n\tnvcc -arch=sm_80 $(F) -c a.cu\n");
  EXPECT_THAT(fixed("Makefile", "a:\n\tnvcc -arch=sm_80 a.cu -lnppi -lnppc\n"),
              HasSubstr("a.cu -lnppial -lnppicc "));
  EXPECT_THAT(
      findings("Makefile", "a:\n\tnvcc -arch=sm_80 -fPIC -Xcompiler -Wall a.cu -lcublas_device -lcublas\n"),
      ElementsAre("Makefile:2:19 option-refused", "Makefile:2:47 library-removed"));
}

TEST_F(BuildOptions, WhatNoCompilerIsGivenIsLeftAlone) {
  EXPECT_THAT(
      findings("Makefile", "a:\n\tnvcc -arch=sm_80 -Xcompiler '-Wall -m32' a.cu\n\t@echo add -lcutil\n"),
      IsEmpty());
  EXPECT_THAT(findings("CMakeLists.txt", R"(project(p)
find_package(CUDA)
set(CUDA_NVCC_FLAGS "-arch=sm_80 -Xcompiler \"-Wall -Wextra -fPIC\"")
cuda_add_library(t a.cu))"),
              IsEmpty());
}

TEST_F(BuildOptions, ALinkGetsTheLibrariesThatItHasComeToNeed) {
  const std::string head = "a.o:\n\tnvcc -arch=sm_80 -c a.cu\na: a.o\n\t";
  EXPECT_EQ(fixed("Makefile", head + "gcc a.o -lcudart -lm\n"), head + "gcc a.o -lcudart -lstdc++ -lm\n");
  EXPECT_EQ(fixed("Makefile", head + "nvcc a.o -lcublas_static -lculibos\n"),
            head + "nvcc a.o -lcublas_static -lcublasLt_static -lculibos\n");
  for (const char* link : {"g++ a.o -lcudart\n", "gcc host.o -lcudart\n"})
    EXPECT_THAT(findings("Makefile", head + link), IsEmpty());
}

TEST_F(BuildOptions, AWithdrawnEditNamesTheFlagThatWouldChange) {
  here_.write("Makefile", "A = sm_10\na:\n\tnvcc -arch $A $(if $(filter sm_10,$A),-DNO_ATOMIC) a.cu\n");
  EXPECT_THAT(analyse(here_, "--toolkit 13.0 --gpu H100", test::Headers::builtin).text,
              testing::AllOf(HasSubstr("would lose `-DNO_ATOMIC`"), HasSubstr("code=sm_90")));
}

TEST_F(BuildOptions, CMakeLinksNoRemovedLibrary) {
  const std::string head =
      "project(p CUDA)\nset(CMAKE_CUDA_FLAGS \"-arch=sm_80 -Wall\")\nadd_library(t a.cu)\n";
  EXPECT_EQ(fixed("CMakeLists.txt", head + "target_link_libraries(t CUDA::nvToolsExt CUDA::cublas)\n"),
            head + "target_link_libraries(t CUDA::cublas)\n");
}

TEST_F(BuildOptions, AnAbsentHostCompilerIsDropped) {
  if (!test::has_program("gcc")) GTEST_SKIP() << "without gcc, this is not taken for a machine that builds";
  const std::string lists =
      "project(p)\nfind_package(CUDA)\nset(CUDA_NVCC_FLAGS \"-arch=sm_80;{0}-O2\")\ncuda_add_library(t "
      "a.cu)\n";
  const std::string pinned = formatted(lists.c_str(), "-ccbin;/none/gcc-6;");
  EXPECT_THAT(findings("CMakeLists.txt", pinned), ElementsAre("CMakeLists.txt:3:34 compiler-not-found"));
  EXPECT_EQ(fixed("CMakeLists.txt", pinned, "", Safety::rounding), pinned);
  EXPECT_EQ(fixed("CMakeLists.txt", pinned), formatted(lists.c_str(), ""));
}

TEST_F(BuildOptions, ThrustNeedsCxx17) {
  if (!test::has_program("nvcc")) GTEST_SKIP() << "Thrust comes with nvcc";
  const std::string lists =
      "set(CMAKE_CUDA_ARCHITECTURES 80)\nset(CMAKE_CUDA_STANDARD {0})\nproject(p CUDA)\nadd_library(t "
      "a.cu)\n";
  here_.write("CMakeLists.txt", formatted(lists.c_str(), 14));
  EXPECT_THAT(analyse(here_, "--toolkit 13.0").places, IsEmpty());
  here_.write("a.cu", "#include <thrust/version.h>\n__global__ void a() {}\n");
  EXPECT_THAT(analyse(here_, "--toolkit 12.9").places, IsEmpty());
  EXPECT_THAT(fix(here_, "--toolkit 13.0", Safety::likely).places, IsEmpty());
  EXPECT_EQ(here_.read("CMakeLists.txt"), formatted(lists.c_str(), 17));
}

TEST_F(BuildOptions, APinnedToolkitMovesWithTheTargets) {
  const std::string makefile = "CUDA ?= {0}\na:\n\t$(CUDA)/bin/nvcc -arch=sm_{1} a.cu\n";
  const std::string old = formatted(makefile.c_str(), "/none/CUDA-7.5", 20);
  EXPECT_EQ(fixed("Makefile", old, "", Safety::rounding), old);
  EXPECT_EQ(fixed("Makefile", old), formatted(makefile.c_str(), "/usr/local/cuda", 75));
}

TEST_F(BuildOptions, NvidiasSampleMakefileKeepsEveryCard) {
  const std::string rest = R"(
$(foreach sm,$(SMS),$(eval G += -gencode arch=compute_$(sm),code=sm_$(sm)))
HIGHEST := $(lastword $(sort $(SMS)))
G += -gencode arch=compute_$(HIGHEST),code=compute_$(HIGHEST)
a: a.o
	nvcc $(G) -o a a.o
a.o:
	nvcc $(G) -dc a.cu
)";
  EXPECT_EQ(fixed("Makefile", "SMS ?= 20 30 35 37 50 52" + rest, "", Safety::safe), "SMS ?= 75" + rest);
  EXPECT_EQ(fixed("Makefile", "SMS ?= 35 50" + rest, "--gpu H100", Safety::safe), "SMS ?= 75 80 90" + rest);
}

TEST_F(BuildOptions, TheTargetsOfALinkAndOfHostFilesAreJudged) {
  EXPECT_THAT(findings("Makefile",
                       "a: a.o b.o\n\tnvcc -arch=sm_20 a.o b.o\na.o:\n\tnvcc -arch=sm_80 -c a.cu\n"
                       "b.o:\n\tnvcc -arch=sm_35 -c b.cpp\n",
                       "--gpu A100"),
              ElementsAre("Makefile:2:13 target-removed", "Makefile:6:13 target-removed"));
}

TEST_F(BuildOptions, ArchAndCodeChangeTogether) {
  EXPECT_EQ(fixed("Makefile", "a:\n\tnvcc --gpu-architecture=compute_20 --gpu-code=compute_20 a.cu\n"),
            "a:\n\tnvcc --gpu-architecture=compute_75 --gpu-code=compute_75 a.cu\n");
}

TEST_F(BuildOptions, LiteralTargetsAreJudgedBesideUnknownOnes) {
  const std::string makefile = "a:\n\tnvcc $(shell ./detect) -gencode arch=compute_{0},code=sm_{0} a.cu\n";
  EXPECT_THAT(findings("Makefile", formatted(makefile.c_str(), 50)), ElementsAre(EndsWith("target-removed")));
  EXPECT_THAT(findings("Makefile", formatted(makefile.c_str(), 80), "--gpu A100"), IsEmpty());
  EXPECT_THAT(findings("Makefile", formatted(makefile.c_str(), 80), "--gpu T4"),
              ElementsAre(EndsWith("target-unknown")));
}

TEST_F(BuildOptions, ABuildThatIsNotReadCannotPassForACard) {
  EXPECT_THAT(findings("meson.build", "executable('a', 'a.cu')\n"), IsEmpty());
  EXPECT_THAT(findings("meson.build", "executable('a', 'a.cu')\n", "--gpu T4"),
              ElementsAre("meson.build:1:1 target-unknown"));
}

TEST_F(BuildOptions, WhatCMakeMakesOfTargetsIsJudged) {
  const auto project = [](const char* list, const char* options) {
    return formatted(
        "cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\nset(CMAKE_CUDA_ARCHITECTURES {0})\n"
        "add_library(t a.cu)\ntarget_compile_options(t PRIVATE {1})\n",
        list, options);
  };
  for (const std::string& text :
       {project("100 100f", "-O2"), project("80 86", "-ptx"), project("80", "-dlto"),
        project("\"\"", "-arch=sm_80"),
        project("OFF", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86")})
    EXPECT_THAT(findings("CMakeLists.txt", text), ElementsAre(EndsWith("target-malformed"))) << text;
  EXPECT_THAT(findings("CMakeLists.txt", project("all-major", "-arch=sm_89"), "--gpu T4"),
              ElementsAre(EndsWith("gpu-not-covered")));
  EXPECT_THAT(findings("CMakeLists.txt", project("${CMAKE_CUDA_ARCHITECTURES_ALL}", "-O2"), "--gpu T4"),
              IsEmpty());
}

TEST_F(BuildOptions, FindCudaTakesNoTwoDigitMajor) {
  const std::string lists =
      "project(p)\nfind_package(CUDA)\ncuda_select_nvcc_arch_flags(F 8.0 {0})\n"
      "list(APPEND CUDA_NVCC_FLAGS ${{F})\ncuda_add_library(t a.cu)\n";
  EXPECT_THAT(findings("CMakeLists.txt", formatted(lists.c_str(), "12.0")),
              ElementsAre("CMakeLists.txt:3:35 target-malformed"));
  EXPECT_THAT(fixed("CMakeLists.txt", formatted(lists.c_str(), "8.6"), "--gpu 5090"),
              testing::AllOf(Not(HasSubstr("12.0")), HasSubstr("code=sm_120)\ncuda_add_library")));
}

TEST_F(BuildOptions, ADatabaseFromElsewhereIsMapped) {
  here_.write("inc/b.h", "");
  here_.write("a.cu", "#include <b.h>\n__global__ void a() {}\n");
  for (
      const char* entry :
      {R"("directory": "/srv/space/build", "file": "../a.cu", "command": "nvcc -I/srv/space/inc -arch=sm_35 -c ../a.cu")",
       R"("directory": "C:/p/build", "file": "C:\\p\\a.cu", "command": "nvcc.exe -IC:\\p\\inc -arch=sm_35 -c C:\\p\\a.cu")"})
    EXPECT_THAT(findings("build/compile_commands.json", formatted("[{{{0}}]", entry)),
                ElementsAre(EndsWith("target-removed")))
        << entry;
  EXPECT_THAT(findings("build/compile_commands.json",
                       R"([{"directory": "/x", "file": "y.cu", "command": "nvcc y.cu"}])"),
              ElementsAre("build/compile_commands.json:1:1 stale-database"));
}

TEST_F(BuildOptions, AStaleDatabaseGivesWayToTheBuildFile) {
  here_.write("build/compile_commands.json",
              formatted(R"([{{"directory": "{0}", "file": "a.cu", "command": "nvcc -arch=sm_80 -c a.cu"}])",
                        here_.path()));
  here_.run("touch -d 2020-01-01 build/compile_commands.json");
  EXPECT_THAT(
      findings("CMakeLists.txt", "set(CMAKE_CUDA_ARCHITECTURES 90)\nproject(p CUDA)\nadd_library(t a.cu)\n",
               "--gpu A100"),
      ElementsAre("CMakeLists.txt:1:30 gpu-not-covered", "build/compile_commands.json:1:1 stale-database"));
}

TEST_F(BuildOptions, WhatTheBuildCompilesIsCheckedThoughIgnored) {
  here_.write(".gitignore", "gen/\n");
  here_.write("gen/g.cu", "__global__ void g(float* p) { *p = *p * 0.7 + p[1]; }\n");
  const test::Workspace outside;
  outside.write("e.cu", here_.read("gen/g.cu"));
  here_.run("ln -s " + outside.path() + " ext");
  EXPECT_THAT(findings("Makefile", "a:\n\tnvcc -arch=sm_80 a.cu gen/g.cu ext/e.cu\n"),
              testing::UnorderedElementsAre(HasSubstr("g.cu:1:"), HasSubstr("e.cu:1:")));
}

TEST_F(BuildOptions, AnEditThatChangesMoreThanTargetsIsNotMade) {
  const std::string rule = "\na:\n\tnvcc -arch=sm_$(SM) $(D) a.cu\n";
  for (const char* head :
       {"SM = 60\nifeq ($(SM),60)\nD = -DPASCAL\nendif", "SM = 61\nifneq ($(SM),61)\n$(error no)\nendif",
        "SM = 61\nD = -DN=$(shell ./scale $(SM))"})
    EXPECT_EQ(fixed("Makefile", head + rule, "--gpu 5090"), head + rule);
}

TEST_F(BuildOptions, AnImagesToolkitKeepsAPlainFixFromBreakingIt) {
  here_.write("Dockerfile", "FROM nvidia/cuda:11.8.0-devel\nCOPY . .\nRUN make\n");
  const std::string makefile = "a:\n\tnvcc -gencode arch=compute_86,code=sm_86 a.cu\n";
  EXPECT_EQ(fixed("Makefile", makefile, "--gpu 5090", Safety::rounding), makefile);
  EXPECT_THAT(fixed("Makefile", makefile, "--gpu 5090"), HasSubstr("sm_120"));
}

TEST_F(BuildOptions, AMakefileOfAnotherNameCountsWhereNoOtherBuildDoes) {
  EXPECT_THAT(findings("Makefile.gpu", "a:\n\tnvcc -arch=sm_35 a.cu\n"),
              ElementsAre("Makefile.gpu:2:13 target-removed"));
  EXPECT_THAT(findings("Makefile", "a:\n\tnvcc -arch=sm_80 a.cu\n"), IsEmpty());
}

TEST_F(BuildOptions, AUtf16ProjectIsReadAndStaysSo) {
  const auto project = [](const std::string& number) {
    std::string bytes = "\xFF\xFE";
    for (const char c : "<Project><ItemGroup><CudaCompile Include=\"a.cu\"><CodeGeneration>compute_" +
                            number + ",sm_" + number +
                            "</CodeGeneration></CudaCompile></ItemGroup></Project>")
      bytes += {c, '\0'};
    return bytes;
  };
  EXPECT_EQ(fixed("p.vcxproj", project("52")), project("75"));
}

TEST_F(BuildOptions, AKernelTemplateOfAnotherFileGetsItsOption) {
  here_.write("a.cu", "template <class T> __global__ void k(T);\nvoid run() { k<<<1, 1>>>(1); }\n");
  const std::string select = "--select removed-api";
  EXPECT_EQ(fixed("Makefile", "a:\n\tnvcc -arch=sm_80 a.cu\n", select),
            "a:\n\tnvcc -static-global-template-stub=false -arch=sm_80 a.cu\n");
  here_.run("rm Makefile");
  EXPECT_EQ(fixed("CMakeLists.txt", "project(p CUDA)\nadd_library(t a.cu)\n", select),
            "project(p CUDA)\nstring(APPEND CMAKE_CUDA_FLAGS \" "
            "-static-global-template-stub=false\")\nadd_library(t a.cu)\n");
}

}  // namespace
}  // namespace kernfit
