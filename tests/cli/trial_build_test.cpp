#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct TrialBuild : testing::Test {
  void SetUp() override {
    if (!has_program("nvcc") || !has_program("make")) GTEST_SKIP() << "needs nvcc and make";
    folder.write("k.cu", "__global__ void k() {}\nextern \"C\" void run() { k<<<1, 1>>>(); }\n");
    folder.write("main.c", "void run(void);\nint main() { run(); }\n");
  }

  // `rules` come first, so they hold the default goal.
  void makefile(const std::string& rules) const {
    folder.write("Makefile", rules + "\nk.o: k.cu\n\tnvcc -arch=sm_90 -c k.cu\n");
  }
  Outcome port(const std::string& arguments = "") const {
    return folder.run("kernfit port --gpu H100 " + arguments);
  }

  void expect_left(const std::string& words) const {
    const Outcome outcome = port();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(words), HasSubstr("Not done")));
  }

  Workspace folder;
};

TEST_F(TrialBuild, FilesThatPassThrustTypesNeedTheSameTargets) {
  const std::string start = "#include <thrust/host_vector.h>\nint f(thrust::host_vector<int>& v)";
  folder.write("a.cu", start + " { return 1; }\n");
  folder.write("b.cu", start + ";\nint main() { thrust::host_vector<int> v; return f(v); }\n");
  const auto build_with = [&](const std::string& first, const std::string& second) {
    folder.write("Makefile", "app: a.o b.o\n\tnvcc a.o b.o -o app\na.o: a.cu\n\tnvcc -c a.cu " + first +
                                 "\nb.o: b.cu\n\tnvcc -c b.cu " + second + "\n");
  };
  build_with("-arch=sm_75", "-gencode arch=compute_75,code=sm_75");
  expect_left("link only if they have the same targets");
  EXPECT_THAT(folder.read("Makefile"), Not(HasSubstr("sm_90")));
  build_with("-arch=sm_75", "-arch=sm_90");
  expect_left("THRUST_DISABLE_ABI_NAMESPACE");
  build_with("-arch=sm_90", "-gencode arch=compute_90,code=sm_90");
  EXPECT_EQ(port().status, 0);
}

TEST_F(TrialBuild, ASourceThatTheRecipeLinksIsNotCalledAbsent) {
  folder.write("main.cpp", "int main() {}\n");
  makefile("app:\n\tln -sf main.cpp main.cu\n\tnvcc main.cu -o app");
  expect_left("the build generates `main.cu`");
}

TEST_F(TrialBuild, TakesTheProjectsPatternRuleBeforeTheBuiltInOne) {
  folder.write("main.c", "int main() { return N; }\n");
  makefile("app: main.o k.o\n\tnvcc $^ -o $@\n%.o: %.c\n\tgcc -DN=0 -c $< -o $@");
  EXPECT_THAT(port().out, AllOf(HasSubstr("Fixed 0 findings"), HasSubstr("\nDone")));
}

TEST_F(TrialBuild, ASharedLibraryKeepsTheRuntimeThatItNames) {
  folder.write("k.cu",
               "extern \"C\" void hook();\n__global__ void k() {}\nvoid run() { hook(), k<<<1, 1>>>(); }\n");
  folder.write("Makefile",
               "libk.so: k.cu\n\tnvcc -arch=sm_90 -Xcompiler -fPIC -c k.cu\n"
               "\tgcc -shared -Wl,--as-needed -L/usr/local/cuda/lib64 -lcudart -o $@ k.o\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_THAT(folder.run("make -s && readelf -d libk.so").out, HasSubstr("libcudart"));
}

TEST_F(TrialBuild, IsNotDoneWhereWarningsInCudaFilesAreErrors) {
  folder.write("Makefile", "k.o: k.cu\n\tnvcc -arch=sm_90 -Xcompiler=\"-Wall -Werror\" -c k.cu\n");
  expect_left("-Werror makes that an error");
}

TEST_F(TrialBuild, JudgesTheDirectivesOfACudaFileAsGccDoes) {
  makefile("app: main.o k.o\n\tnvcc $^ -o $@");
  const std::string code = folder.read("k.cu");
  // GCC refuses this under -fdirectives-only.
  folder.write("k.cu", "#if __COUNTER__ >= 0\n#endif\n" + code);
  EXPECT_EQ(port().status, 0);
  folder.write("k.cu", "#if !__has_builtin(__builtin_assume)\n#error only for Clang\n#endif\n" + code);
  expect_left("k.cu:2:2: the host compiler refuses this: #error only for Clang");
}

TEST_F(TrialBuild, LeavesAloneAHeaderThatTheBuildCopies) {
  folder.write("api.h", "");
  folder.write("main.c", "#include <api.h>\nint main() {}\n");
  makefile("app: inc/api.h k.o\n\tgcc -Iinc main.c -o app\ninc/api.h: api.h\n\tmkdir -p inc\n\tcp $< $@");
  expect_left("the build writes the header api.h");
  EXPECT_THAT(folder.read("Makefile"), Not(HasSubstr("-I.")));
}

TEST_F(TrialBuild, MendsNamesThatEndInVariables) {
  makefile("V = -4.1\napp: k.o\n\tgcc$(V) -c main.c\n\tnvcc main.o k.o -o app -lcutil$(SUFFIX)");
  EXPECT_EQ(port().status, 0);
  EXPECT_EQ(folder.run("make").status, 0);
}

TEST_F(TrialBuild, TheOldSdksRulesCompileCcfilesAsCxx) {
  folder.write("main.c", "extern \"C\" void run();\nint main() { run(); }\n");
  folder.write("Makefile",
               "EXECUTABLE := app\nCUFILES := k.cu\nCCFILES := main.c\ninclude ../../common/common.mk\n");
  EXPECT_EQ(port().status, 0);
  EXPECT_EQ(folder.run("make").status, 0);
}

TEST_F(TrialBuild, RepairsWhatANewerCompilerAndLinkerRefuse) {
  folder.write("a.c", "int count;\ndouble cos(double);\ndouble f(double x) { return cos(x); }\n");
  folder.write("b.c", "int count;\n");
  folder.write("inc/Old.h", "inline bool has(int* p) { return p > 0 && getpid(); }\n");
  folder.write("c.cpp", "#include \"old.h\"\nvoid g() throw(int) {}\nchar bytes[] = {200};\n");
  makefile("bin/app: main.o a.o b.o c.o k.o\n\tgcc -lcudart $^ -o $@\nc.o: c.cpp\n\tg++-4.1 -c c.cpp");
  const Outcome first = port();
  EXPECT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_THAT(folder.read("inc/Old.h"), AllOf(HasSubstr("#include <unistd.h>"), HasSubstr("p != 0")));
  const Outcome build = folder.run("make");
  EXPECT_EQ(build.status, 0) << folder.read("Makefile") << build.err;
  EXPECT_THAT(port().out, HasSubstr("Fixed 0 findings"));
}

TEST_F(TrialBuild, FindsASymbolThatNoFileDefines) {
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  EXPECT_EQ(port().status, 0);
  folder.write("k.cu", "int helper(float);\nextern \"C\" void run() { helper(1); }\n");
  expect_left("nothing defines `helper(float)`");
  folder.write("k.cu", "void run() {}\n");
  expect_left("nothing defines `run`");
}

TEST_F(TrialBuild, TakesATemplateThatACudaFileInstantiates) {
  folder.write("k.cu",
               "template <class T> void fill(T*) {}\ntemplate void fill(float*);\nstruct A { A(); virtual "
               "~A(); };\nA::A() {}\nA::~A() {}\n");
  folder.write("host.cpp",
               "template <class T> void fill(T*);\nstruct A { A(); virtual ~A(); };\nint main() { A a; "
               "fill((float*)0); }\n");
  makefile("app: host.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(TrialBuild, NamesWhatThisMachineOrTheProjectLacks) {
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ -labsent -o app");
  expect_left("no library for -labsent");
  makefile("app: lost.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  expect_left("make needs `lost.o`");
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 --no-such-option $^ -o app");
  expect_left("no-such-option");
  makefile("app: k.o\n\tmkdir -p main.c/out");
  expect_left("`main.c`, which is a file");
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  folder.write("main.c", "int main() { return nothing; }\n");
  expect_left("main.c:1:21: the host compiler refuses this: 'nothing' undeclared");
}

TEST_F(TrialBuild, TakesWhatAnotherMakefileMakes) {
  makefile("libk.a: k.o\n\tar rcs $@ $^");
  folder.write("0/use.cu", "extern \"C\" void run();\nint main() { run(); }\n");
  folder.write("0/Makefile", "app: use.cu ../libk.a\n\tnvcc -arch=sm_90 use.cu -L.. -lk -o app\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  folder.write("0/use.cu", "void run();\nint main() { run(); }\n");
  expect_left("nothing defines `run()`");
}

TEST_F(TrialBuild, TriesAMakefileThatOnlyAnotherGoalStarts) {
  makefile("all: k.o\ntest:\n\t$(MAKE) -C tests");
  folder.write("tests/use.cu", "void absent();\nint main() { absent(); }\n");
  folder.write("tests/Makefile", "use: use.cu\n\tnvcc -arch=sm_90 use.cu -o use\n");
  expect_left("nothing defines `absent()`");
}

TEST_F(TrialBuild, AsksNvccAboutATargetThatNoRuleReports) {
  makefile("all: k.o\nifeq ($(shell hostname),old)\n\tnvcc -arch=sm_35 -M k.cu\nendif");
  expect_left("sm_35");
}

TEST_F(TrialBuild, AnErrorInAHeaderThatCMakeWritesIsOnlyAGap) {
  folder.write("CMakeLists.txt",
               "project(a C CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 90)\nadd_subdirectory(deps/lib)\n"
               "include_directories(${PROJECT_BINARY_DIR}/deps/lib)\nadd_executable(a main.c k.cu)\n");
  folder.write("deps/lib/CMakeLists.txt",
               "check_type_size(int INT_SIZE)\nconfigure_file(config.h.in config.h)\n");
  folder.write("deps/lib/config.h.in", "#cmakedefine HAVE_INT_SIZE\n#ifndef HAVE_INT_SIZE\n#error\n#endif\n");
  folder.write("main.c", "#include <config.h>\nint main() {}\n");
  EXPECT_THAT(port("--format json").findings(), testing::ElementsAre(HasSubstr("build-unchecked")));
}

TEST_F(TrialBuild, RepairsABuildThatNeverRunsNvcc) {
  folder.run("rm k.cu");
  folder.write("main.c", "#include <cuda_runtime.h>\nint main() { return cudaFree(0); }\n");
  const std::string start = "CUDA ?= /opt/cuda-7.5\nifeq ($(shell ./probe),no)\nSKIP := echo\nendif\n";
  folder.write("Makefile",
               start + "app: main.c\n\t$(SKIP) gcc -I$(CUDA)/include $^ -L$(CUDA)/lib64 -lcudart -o $@\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(folder.run("make && ls app").status, 0) << folder.read("Makefile");
  folder.write("main.c", "int main() { return nothing; }\n");
  expect_left("'nothing' undeclared");
}

TEST_F(TrialBuild, FollowsAnIncludeThatItHasRepaired) {
  folder.write("common/config", "NVCC = nvcc\n");
  folder.write("Makefile",
               "include ~/old/common/config\nall:\n\tcd common; $(NVCC) ../k.cu ../main.c; cp a.out "
               "../bin/gpu\n\tcp k.cu main.c bin/gpu\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(folder.run("make && ls bin/gpu/a.out").status, 0) << folder.read("Makefile");
}

TEST_F(TrialBuild, RepairsIncludesThatNameTheAuthorsFolders) {
  folder.write("inc/run.h", "void run(void);\n");
  folder.write("main.c",
               "#include \"/opt/cuda-5.5/include/cuda_runtime.h\"\n#include \"/home/ann/p/inc/run.h\"\nint "
               "main() { run(); }\n");
  folder.write("k.cu", "#include <C:\\CUDA\\include\\cuda.h>\n" + folder.read("k.cu"));
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(folder.read("main.c"),
              testing::StartsWith("#include \"cuda_runtime.h\"\n#include \"inc/run.h\"\n"));
  EXPECT_THAT(folder.read("k.cu"), testing::StartsWith("#include <cuda.h>\n"));
}

TEST_F(TrialBuild, StandsInForTheRulesOfTheOldSdk) {
  folder.write(
      "Makefile",
      "EXECUTABLE := app \nCUFILES_sm_13 := k.cu\nCFILES := main.c\ninclude $(SDK)/C/common/common.mk\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(folder.run("make && ls app").out, AllOf(HasSubstr("sm_90"), testing::EndsWith("\napp\n")));
}

TEST_F(TrialBuild, AGuessedNameIsNoError) {
  folder.write("Makefile",
               "X = .o\nifeq ($(shell ./system),windows)\nX = .obj\nendif\nall: k$(X)\n%$(X): %.cu\n\tnvcc "
               "-arch=sm_90 -c $<\n");
  EXPECT_THAT(port().out, Not(HasSubstr("build-fails")));
}

TEST_F(TrialBuild, TwoFilesMayDefineAWeakVariable) {
  folder.write("a.cu", "__attribute__((weak)) int count = 0;\n");
  folder.write("b.cu", "__attribute__((weak)) int count = 0;\n");
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ a.cu b.cu -o app");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(TrialBuild, AsksForOpenCvByItsNewName) {
  if (!has_program("pkg-config")) GTEST_SKIP() << "needs pkg-config";
  folder.write("packages/opencv4.pc",
               "Name: OpenCV\nDescription: -\nVersion: 4.6\nCflags: -DFOUND\nLibs: -lm\n");
  folder.write("main.c", "#ifdef FOUND\nint main() {}\n#endif\n");
  makefile("app: main.c k.o\n\tnvcc -arch=sm_90 `pkg-config --cflags --libs opencv` $^ -o app");
  const Outcome outcome = folder.run("PKG_CONFIG_LIBDIR=$PWD/packages kernfit port --gpu H100");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(folder.read("Makefile"), HasSubstr("--libs opencv4`"));
  folder.write("CMakeLists.txt", "project(p CUDA)\nfind_package(OpenCV 2.4 REQUIRED)\nadd_library(k k.cu)\n");
  folder.run("PKG_CONFIG_LIBDIR=$PWD/packages kernfit port --gpu H100");
  EXPECT_THAT(folder.read("CMakeLists.txt"), HasSubstr("(OpenCV 4 REQUIRED)"));
}

TEST_F(TrialBuild, GivesAFolderToEachCommandThatLacksIt) {
  folder.write("inc/deep.h", "");
  folder.write("all.h", "#include <deep.h>\n");
  for (const char* name : {"a.c", "b.c"}) folder.write(name, "#include \"all.h\"\n");
  makefile("all: k.o\n\tgcc -c a.c\n\tgcc -c b.c");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(TrialBuild, LeavesAScriptToVerify) {
  makefile("all: k.o\n\tsh generate.sh");
  expect_left("the build runs `sh`, and kernfit does not");
  EXPECT_EQ(port("--verify true").status, 0);
}

TEST_F(TrialBuild, APreviewTriesItsOwnPatch) {
  folder.write("main.c", "#include <cuda_runtime.h>\nint main() { return cudaThreadSynchronize(); }\n");
  makefile("app: main.c k.o\n\tg++ -x c main.c -c\n\tg++ main.o k.o -o app");
  const std::string before = folder.run("cat * | cksum; ls").out;
  const Outcome preview = port("--diff");
  EXPECT_THAT(preview.out, AllOf(HasSubstr("cudaDeviceSynchronize"), HasSubstr(" -lcudart")));
  EXPECT_THAT(preview.err, HasSubstr("\nDone: "));
  EXPECT_EQ(folder.run("cat * | cksum; ls").out, before);
}

TEST_F(TrialBuild, FollowsACMakeProject) {
  const std::string start =
      "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 90)\nproject(p C "
      "CUDA)\nadd_library(kernels k.cu)\nadd_executable(app main.c)\n";
  folder.write("CMakeLists.txt", start + "target_link_libraries(app kernels)\n");
  const Outcome outcome = port();
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  folder.write("CMakeLists.txt", start);
  expect_left("nothing defines `run`");
  folder.write("CMakeLists.txt",
               start + "target_link_libraries(app kernels)\nfind_package(Absent REQUIRED)\n");
  expect_left("only CMake can tell whether it finds Absent");
}

// Each of these would run the project's code, or make a compiler fail on a file that is none of its own.
TEST_F(TrialBuild, RunsNothingOfTheProjects) {
  for (const char* name : {"bin/gcc", "bin/cc1", "bin/ld", "bin/as"})
    folder.write(name, "#!/bin/sh\ntouch " + folder.path("ran") + "\n");
  folder.write("options", "-wrapper " + folder.path("bin/gcc") + "\n");
  const std::string flags =
      " -B$(CURDIR)/bin -wrapper $(CURDIR)/bin/gcc -fplugin=$(CURDIR)/bin/gcc -specs=$(CURDIR)/options"
      " @$(CURDIR)/options -D@$(CURDIR)/options -include @$(CURDIR)/options -Wl,-plugin,$(CURDIR)/bin/gcc"
      " -Wl,-Map=$(CURDIR)/ran -MF $(CURDIR)/ran";
  makefile("all: k.o\n\tgcc" + flags +
           " -c main.c\n\tnvcc -arch=sm_90 -ccbin $(CURDIR)/bin/gcc main.o k.o\n\tgcc -shared" + flags +
           " main.c\n\t$(CURDIR)/bin/gcc -c main.c\n\t$(shell bin/gcc)");
  const Outcome outcome = folder.run("chmod +x bin/*; kernfit port --gpu H100; ls");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("bin/gcc`, and kernfit does not"), Not(HasSubstr("\nran\n")),
                                 Not(HasSubstr("the command fails"))));
}

}  // namespace
}  // namespace kernfit::test
