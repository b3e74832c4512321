// Which files --fix may write, and that it writes all of them or none.

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kHeader = "__device__ float f(float x) { return x * 0.7; }\n";
constexpr const char* kKernel = "__global__ void k(float* v) { *v = *v * 0.7; }\n";

class Scope : public testing::Test {
 protected:
  // A repository in app/ whose kernel includes `header`.
  void project(const std::string& header, const std::string& set_up = "") {
    work.write("app/k.cu",
               "#include \"" + header + "\"\n__global__ void k(float* v) { *v = f(*v) * 0.7; }\n");
    ASSERT_EQ(work.run("cd app; git init -q; " + set_up).status, 0);
  }

  Workspace work;
};

TEST_F(Scope, LeavesWhatALinkOrAnIncludeFolderReachesOutsideTheRepository) {
  work.write("lib/lib.h", kHeader);
  project("vendor/lib.h", "ln -s ../lib vendor");
  work.write("app/other.cu", "#include <lib.h>\n__global__ void o(float* v) { *v = f(*v); }\n");
  EXPECT_EQ(work.run("cd app; kernfit check --diff -- -I../lib | git apply --check").status, 0);
  const Outcome outcome = work.run("cd app; kernfit check --fix -- -I../lib");
  EXPECT_EQ(work.read("lib/lib.h"), kHeader);
  EXPECT_THAT(outcome.out, HasSubstr("../lib/lib.h is outside the project"));
  EXPECT_THAT(outcome.out, HasSubstr("Fixed 1 finding in 1 file:\n  k.cu\n"));
}

TEST_F(Scope, EditsAnIgnoredFolderOrASubmoduleOnlyIfItIsNamed) {
  for (const char* set_up : {"echo deps > .gitignore", "rm .gitignore; git init -q deps"}) {
    work.write("app/deps/lib.h", kHeader);
    project("deps/lib.h", set_up);
    const Outcome report = work.run("cd app; kernfit check --fix --format json");
    EXPECT_EQ(work.read("app/deps/lib.h"), kHeader) << set_up;
    EXPECT_THAT(report.out, Not(HasSubstr("\"edits\""))) << set_up;
    work.run("cd app; kernfit check k.cu deps --fix");
    EXPECT_THAT(work.read("app/deps/lib.h"), HasSubstr("0.7f")) << set_up;
  }
}

TEST_F(Scope, EditsAHeaderOfTheRepositoryThatWasNotNamed) {
  work.write("app/inc/lib.h", kHeader);
  project("inc/lib.h");
  work.run("cd app; kernfit check k.cu --fix");
  EXPECT_THAT(work.read("app/inc/lib.h"), HasSubstr("0.7f"));
}

TEST_F(Scope, LeavesAFileWithAnotherHardLink) {
  work.write("a.cu", kKernel);
  EXPECT_THAT(work.run("ln a.cu a.txt; kernfit check --fix").out, HasSubstr("has other hard links"));
  EXPECT_EQ(work.run("test a.cu -ef a.txt").status, 0);
}

TEST_F(Scope, KeepsExtendedAttributes) {
  work.write("a.cu", kKernel);
  if (work.run("python3 -c 'import os; os.setxattr(\"a.cu\", \"user.note\", b\"kept\")'").status != 0)
    GTEST_SKIP() << "this file system has no extended attributes";
  EXPECT_EQ(
      work.run("kernfit check --fix >&2; python3 -c 'import os; print(os.getxattr(\"a.cu\", \"user.note\"))'")
          .out,
      "b'kept'\n");
  EXPECT_THAT(work.read("a.cu"), HasSubstr("0.7f"));
}

TEST_F(Scope, WritesNoFileIfOneHasNoRoom) {
  work.write("a.cu", kKernel);
  work.write("z.cu", kKernel + std::string(8192, '\n'));
  const Outcome outcome = work.run("trap '' XFSZ; ulimit -f 4; kernfit check --fix --no-cache");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("z.cu: cannot write"));
  EXPECT_EQ(work.read("a.cu"), kKernel);
  EXPECT_EQ(work.run("ls -A").out, "a.cu\nz.cu\n");
}

TEST_F(Scope, KeepsUtf16InEitherByteOrder) {
  for (const std::string encoding : {"UTF-16LE", "UTF-16BE"}) {
    work.write("plain.txt", std::string("\xEF\xBB\xBF// \xE6\xB3\xA2 \xF0\x9F\x8C\x8A\r\n") + kKernel);
    const std::string encode = "iconv -f UTF-8 -t " + encoding;
    EXPECT_THAT(work.run(encode + " plain.txt > a.cu; kernfit check --format json").findings(),
                testing::ElementsAre("a.cu:2:41 accidental-double"));
    EXPECT_EQ(work.run("kernfit check --fix; sed s/0.7/0.7f/ plain.txt | " + encode + " | cmp - a.cu").status,
              0);
  }
}

}  // namespace
}  // namespace kernfit::test
