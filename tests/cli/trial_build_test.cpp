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
  makefile("app: main.o k.o\n\tnvcc -arch=sm_90 $^ -o app");
  folder.write("main.c", "int main() { return nothing; }\n");
  expect_left("main.c:1:21: the host compiler refuses this: 'nothing' undeclared");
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
  EXPECT_THAT(preview.out,
              AllOf(HasSubstr("cudaDeviceSynchronize"), HasSubstr(" -I/"), HasSubstr(" -lcudart")));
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
