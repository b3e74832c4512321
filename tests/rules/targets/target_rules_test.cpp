#include <gmock/gmock.h>

#include "base/error.h"
#include "support/analysis.h"

namespace kernfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kNeedsCapability80 =
    "__global__ void sum(int* p) { *p = __reduce_add_sync(~0u, *p); }\n";

// A CMake project of two files, whose second line sets the targets.
class TargetRules : public testing::Test {
 protected:
  TargetRules() {
    here_.write("a.cu", "__global__ void a() {}\n");
    here_.write("b.cu", "__global__ void b() {}\n");
  }

  static std::string project(llvm::StringRef targets) {
    return formatted(
        "cmake_minimum_required(VERSION 3.24)\nset(CMAKE_CUDA_ARCHITECTURES {0})\nproject(p CUDA)\n"
        "add_library(p a.cu b.cu)\n",
        targets);
  }

  std::vector<std::string> findings(llvm::StringRef options) const { return analyse(here_, options).places; }

  std::vector<std::string> findings(llvm::StringRef targets, llvm::StringRef options) const {
    here_.write("CMakeLists.txt", project(targets));
    return findings(options);
  }

  // The targets after --fix. Every other byte must be as it was.
  std::string fixed(llvm::StringRef targets, llvm::StringRef options,
                    report::Safety limit = report::Safety::rounding) const {
    here_.write("CMakeLists.txt", project(targets));
    fix(here_, options, limit);
    const std::string text = here_.read("CMakeLists.txt");
    std::string result = llvm::StringRef(text).split("ARCHITECTURES ").second.split(')').first.str();
    EXPECT_EQ(text, project(result));
    return result;
  }

  test::Workspace here_;
};

TEST_F(TargetRules, EachPointsAtTheSettingOnce) {
  EXPECT_THAT(findings("86 61 70", "--toolkit 13.0"), ElementsAre("CMakeLists.txt:2:33 target-removed"));
  EXPECT_THAT(findings("86 120", "--toolkit 12.4"), ElementsAre("CMakeLists.txt:2:33 target-too-new"));
  EXPECT_THAT(findings("75 8.6", "--toolkit 12.4"), ElementsAre("CMakeLists.txt:2:33 target-malformed"));
  EXPECT_THAT(findings("80-real", "--toolkit 12.4 --gpu H100 --gpu T4"),
              ElementsAre("CMakeLists.txt:2:30 gpu-not-covered"));
  EXPECT_THAT(findings("80", "--toolkit 12.8 --gpu H100 --driver 535"),
              ElementsAre("CMakeLists.txt:2:30 ptx-too-new"));
  EXPECT_THAT(findings("80", "--toolkit 13.0 --gpu H100 --driver 535"),
              ElementsAre("CMakeLists.txt:2:30 driver-too-old"));
}

TEST_F(TargetRules, QuietWhereAllFits) {
  EXPECT_THAT(findings("80-real", "--toolkit 12.8 --gpu 4090 --driver 525"), IsEmpty());
  EXPECT_THAT(findings("75", "--toolkit 12.4 --gpu 5090 --gpu orin"), IsEmpty());
  EXPECT_THAT(findings("native", "--toolkit 12.4 --gpu H100"), IsEmpty());
  EXPECT_THAT(findings("70 90", "--toolkit 12.8 --gpu V100 --gpu 5090 --driver 535"), IsEmpty());
  EXPECT_THAT(findings("101", "--toolkit 12.9 --gpu 'Jetson Thor' --driver 540"), IsEmpty());
  EXPECT_THAT(findings("86", "--toolkit 12.4 --gpu 3090 --gpu 'Apple M1'"), IsEmpty());
}

TEST_F(TargetRules, WithoutABuildTheTargetIsUnknown) {
  EXPECT_THAT(findings("--gpu '9800 GT' -- -DX=1"), IsEmpty());
  EXPECT_THAT(findings("--gpu H100 -- -gencode arch=compute_80,code=sm_80"),
              ElementsAre("a.cu:1:1 gpu-not-covered"));
  EXPECT_THAT(findings("--gpu 'Arc A770'"), ElementsAre("a.cu:1:1 gpu-not-covered"));
}

TEST_F(TargetRules, ACompileDatabaseGetsOneFinding) {
  here_.write("compile_commands.json",
              formatted(R"([{{"directory": "{0}", "file": "a.cu", "command": "nvcc -arch=sm_35 -c a.cu"},
                            {{"directory": "{0}", "file": "b.cu", "command": "nvcc -arch=sm_35 -c b.cu"}])",
                        here_.path()));
  EXPECT_THAT(findings("--toolkit 12.0"), ElementsAre(testing::EndsWith("target-removed")));
}

TEST_F(TargetRules, TegraOnAnotherCubinIsAWarning) {
  here_.write("CMakeLists.txt", project("80-real"));
  EXPECT_THAT(analyse(here_, "--toolkit 12.4 --gpu 'Orin NX'").text, HasSubstr("warning[gpu-not-covered]"));
}

TEST_F(TargetRules, RemovedTargetsGoWithoutLosingLaterCards) {
  EXPECT_EQ(fixed("61 70 75 86", "--toolkit 13.0"), "75 86");
  EXPECT_EQ(fixed("61 70 86", "--toolkit 13.0"), "75 86");
  EXPECT_EQ(fixed("61-real 86", "--toolkit 13.0"), "86");
  EXPECT_EQ(fixed("35", "--toolkit 12.4"), "50");
  EXPECT_EQ(fixed("35", "--toolkit 12.4 --gpu 4090"), "50 89");
  EXPECT_EQ(fixed("61 86", "--toolkit 13.0 --gpu 'GTX 1080'"), "61 86");
  EXPECT_EQ(fixed("86 101", "--toolkit 13.0"), "86 110");
}

TEST_F(TargetRules, ATargetThatIsTooNewStaysUnlessNobodyNeedsIt) {
  EXPECT_EQ(fixed("86 120", "--toolkit 12.4"), "86 120");
  EXPECT_EQ(fixed("86 120", "--toolkit 12.4 --gpu 5090"), "86 120");
  EXPECT_EQ(fixed("86 120", "--toolkit 12.4 --gpu 3090"), "86");
  EXPECT_EQ(fixed("120", "--toolkit 12.4", report::Safety::unsafe), "90");
}

TEST_F(TargetRules, SpellingIsCorrectedButNeverGuessed) {
  EXPECT_EQ(fixed("sm_75 8.6", "--toolkit 12.4"), "75 86");
  EXPECT_EQ(fixed("80a", "--toolkit 12.4"), "80");
  EXPECT_EQ(fixed("85", "--toolkit 12.4"), "85");
}

TEST_F(TargetRules, CardsAreAddedWhereTheyCanBe) {
  EXPECT_EQ(fixed("80-real", "--toolkit 12.4 --gpu H100"), "80-real 90-real");
  EXPECT_EQ(fixed("61-real", "--toolkit 13.0 --gpu H100"), "90-real");
  EXPECT_EQ(fixed("61-real", "--toolkit 13.0 --gpu H100 --gpu T4"), "75-real 90-real");
  EXPECT_EQ(fixed("80-real", "--toolkit 12.4 --gpu 5090"), "80-real 90");
  EXPECT_EQ(fixed("80", "--toolkit 12.8 --gpu H100 --driver 535"), "80 90");
  EXPECT_EQ(fixed("80", "--toolkit 13.0 --gpu V100"), "80");
  here_.write("b.cu", kNeedsCapability80);
  EXPECT_EQ(fixed("80", "--toolkit 12.4 --gpu T4"), "80");
}

TEST_F(TargetRules, ATargetThatTheCodeCannotDoGoesOnlyIfTheCardsAllowIt) {
  here_.write("b.cu", kNeedsCapability80);
  EXPECT_EQ(fixed("75 86", "--toolkit 12.4"), "75 86");
  EXPECT_EQ(fixed("75 86", "--toolkit 12.4 --gpu T4"), "75 86");
  EXPECT_EQ(fixed("75 86", "--toolkit 12.4 --gpu 3090"), "80 86");
  EXPECT_EQ(fixed("75 86", "--toolkit 12.4", report::Safety::unsafe), "80 86");
}

TEST_F(TargetRules, AListThatMakesABuildOfEachItemIsNotExtended) {
  here_.write("b.sh", "for s in 75 80; do nvcc -gencode arch=compute_$s,code=sm_$s a.cu b.cu -o $s; done\n");
  EXPECT_THAT(fix(here_, "--toolkit 13.0 --gpu H100").places, IsEmpty());
  EXPECT_THAT(here_.read("b.sh"),
              HasSubstr("75 80; do nvcc -gencode=arch=compute_90,code=sm_90 -gencode arch"));
}

TEST_F(TargetRules, AnUnsetTargetIsSetAndTheDefaultKept) {
  here_.write("Makefile", "all: a.cu b.cu\n\tnvcc -c a.cu b.cu\n");
  EXPECT_THAT(findings("--toolkit 13.0"), ElementsAre(testing::MatchesRegex("Makefile:2:.* target-unset")));
  EXPECT_THAT(fix(here_, "--toolkit 13.0 --gpu H100").places, IsEmpty());
  EXPECT_THAT(here_.read("Makefile"),
              testing::AllOf(HasSubstr("code=sm_75"), HasSubstr("code=sm_90"), HasSubstr("code=compute_90")));
  if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is needed to build the result";
  EXPECT_EQ(here_.run("make").status, 0);
}

TEST_F(TargetRules, KeepAGoalThatIsThereForOldCards) {
  const std::string old_goal = "kepler:\n\tnvcc -arch=sm_35 a.cu\n";
  const std::string both = old_goal + "ampere:\n\tnvcc -arch=sm_80 a.cu\n";
  here_.write("Makefile", both);
  EXPECT_THAT(fix(here_, "--toolkit 13.0").text, HasSubstr("is for old cards"));
  EXPECT_EQ(here_.read("Makefile"), both);
  here_.write("Makefile", old_goal);
  fix(here_, "--toolkit 13.0");
  EXPECT_THAT(here_.read("Makefile"), HasSubstr("sm_75"));
}

TEST_F(TargetRules, KeepATargetThatTheProjectsOwnToolkitBuilds) {
  here_.write("cuda/include/cuda_runtime_api.h", "#define CUDART_VERSION 13000\n");
  here_.write("cuda/include/cuda_runtime.h", "");
  here_.write("p.vcxproj", R"xml(<Project>
  <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 11.8.props" />
  <ItemDefinitionGroup><CudaCompile><CodeGeneration>compute_52,sm_52</CodeGeneration></CudaCompile></ItemDefinitionGroup>
  <ItemGroup><CudaCompile Include="a.cu" /></ItemGroup>
</Project>)xml");
  const test::ScopedVariable toolkit("CUDA_HOME", here_.path("cuda"));
  const auto fix = [&](llvm::StringRef options) {
    return test::fix(here_, options, report::Safety::rounding, test::Headers::builtin).text;
  };
  EXPECT_THAT(fix(""), HasSubstr("no findings"));
  EXPECT_THAT(here_.read("p.vcxproj"), HasSubstr("sm_52"));
  const std::string dockerfile = "FROM nvidia/cuda:11.8.0-devel\nCOPY . .\nRUN nvcc -arch=sm_52 b.cu\n";
  here_.write("Dockerfile", dockerfile);
  EXPECT_THAT(fix(""), HasSubstr("Dockerfile:3"));
  EXPECT_EQ(here_.read("Dockerfile"), dockerfile);
  test::fix(here_, "--toolkit 13.0", report::Safety::likely, test::Headers::builtin);
  EXPECT_THAT(here_.read("p.vcxproj"), HasSubstr("CUDA 13.0.props"));
  EXPECT_THAT(here_.read("Dockerfile"), HasSubstr("sm_75"));
  EXPECT_THAT(here_.read("p.vcxproj"), HasSubstr("sm_75"));
}

TEST_F(TargetRules, LeaveACompileAloneWhoseLinkWouldNotFollow) {
  const std::string makefile =
      "p: a.o\n\tnvcc -arch=sm_75 a.o -o p\na.o: a.cu\n\tnvcc -arch=sm_75 -dc a.cu\n";
  here_.write("Makefile", makefile);
  EXPECT_THAT(fix(here_, "--toolkit 12.4 --gpu 6.1").text, HasSubstr("get the same targets"));
  EXPECT_EQ(here_.read("Makefile"), makefile);
  fix(here_, "--toolkit 12.4 --gpu 6.1", report::Safety::likely);
  EXPECT_EQ(llvm::StringRef(here_.read("Makefile")).count("code=sm_61"), 2U);
}

TEST_F(TargetRules, GiveTheLinkOfRelocatableCodeTheTargetThatItsCompileGains) {
  here_.write("Makefile",
              "ARCH = sm_20\nCOMPILE = -arch=$(ARCH)\nLINK = -arch=$(ARCH)\n"
              "p: a.o\n\tnvcc $(LINK) a.o -o p\na.o: a.cu\n\tnvcc $(COMPILE) -dc a.cu\n");
  fix(here_, "--toolkit 13.0 --gpu 9.0");
  EXPECT_THAT(
      here_.read("Makefile"),
      testing::StartsWith("ARCH = sm_75\nCOMPILE = -gencode=arch=compute_90,code=sm_90 -arch=$(ARCH)\n"
                          "LINK = -gencode=arch=compute_90,code=sm_90 -arch=$(ARCH)\n"));
}

TEST_F(TargetRules, AddNoTargetWhereTheCodeTakesTheirListForANumber) {
  const std::string makefile = "p: a.cu\n\tnvcc -gencode arch=compute_75,code=sm_75 a.cu -o p\n";
  here_.write("Makefile", makefile);
  here_.write("a.cu", "#include \"version.h\"\n__global__ void k() {}\n");
  here_.write("version.h",
              "#include <stdio.h>\nvoid show() { printf(\"%d %s\", __CUDA_ARCH_LIST__, __DATE__); }\n");
  EXPECT_THAT(fix(here_, "--toolkit 13.0 --gpu 9.0").text,
              HasSubstr("version.h uses __CUDA_ARCH_LIST__ as one"));
  EXPECT_EQ(here_.read("Makefile"), makefile);
  here_.write("version.h", "#ifdef __CUDA_ARCH_LIST__\nint built[] = {__CUDA_ARCH_LIST__};\n#endif\n");
  fix(here_, "--toolkit 13.0 --gpu 9.0");
  EXPECT_THAT(here_.read("Makefile"), HasSubstr("sm_90"));
}

TEST(ByProducts, AGoalThatOnlyMakesACubinOfTheSameCodeNeedNotCoverTheCard) {
  const test::Workspace folder;
  folder.write("a.cu", "__global__ void k(float* v) { *v = 1; }\n");
  folder.write("Makefile",
               "F = -arch=sm_75\na.o: a.cu\n\tnvcc -c $(F) a.cu\ninspect:\n\tnvcc -cubin $(F) a.cu\n");
  EXPECT_THAT(test::analyse(folder, "--gpu H100 --toolkit 13.0").places, testing::IsEmpty());
  folder.write("Makefile", "F = -arch=sm_75\ninspect:\n\tnvcc -cubin $(F) a.cu\n");
  EXPECT_THAT(test::analyse(folder, "--gpu H100 --toolkit 13.0").places,
              testing::ElementsAre("Makefile:1:11 gpu-not-covered"));
}

}  // namespace
}  // namespace kernfit
