// Exit status 0 means that the GPU code was checked.

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kClean = "__global__ void k(float* v) { v[threadIdx.x] = 1; }\n";
constexpr const char* kStray = "__global__ void k(float* v) { *v = *v * 0.7; }\n";

TEST(Skipped, GpuCodeOfOtherKindsIsCountedAndFailsARunThatReadNothingElse) {
  const Workspace work;
  work.write("a.hip", kClean);
  work.write("b.cpp", std::string("#include <hip/hip_runtime.h>\n") + kClean);
  work.write("c.py", "import triton\n@triton.jit\ndef k(x): pass\n");
  work.write("d.METAL", "kernel void k() {}\n");
  EXPECT_THAT(work.run("kernfit check --format json").findings(),
              ElementsAre("a.hip:0:0 incomplete-analysis"));

  work.write("k.cu", kClean);
  const Outcome outcome = work.run("kernfit check");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              HasSubstr("Not checked: HIP, in a.hip and 1 more file.\nNot checked: Metal, in d.METAL.\n"
                        "Not checked: Triton, in c.py.\n"));
  EXPECT_EQ(work.run("kernfit check --format json").json().getArray("skipped")->size(), 4U);
}

TEST(Skipped, ANamedFileThatIsNotReadIsAFinding) {
  const Workspace work;
  work.write("k.cu", kClean);
  work.write("a.hip", kClean);
  work.write("kernel.txt", kClean);
  work.write("plain.cpp", "int main() {}\n");
  EXPECT_THAT(work.run("truncate -s 65M big.c; yes | head -c 9000 | dd of=big.c conv=notrunc status=none; "
                       "kernfit check .")
                  .out,
              HasSubstr("larger than the limit of 64 MiB), in big.c"));
  EXPECT_THAT(work.run("kernfit check k.cu a.hip kernel.txt plain.cpp --format json").findings(),
              ElementsAre("a.hip:0:0 incomplete-analysis", "kernel.txt:0:0 incomplete-analysis"));
}

TEST(Skipped, TemplatesAndExcludedFilesAreNamed) {
  const Workspace work;
  work.write("k.cu.in", "__global__ void @NAME@() {}\n");
  work.write("old/k.cu", kStray);
  EXPECT_THAT(work.run("kernfit check --exclude old --format json").findings(),
              ElementsAre("k.cu.in:0:0 incomplete-analysis"));
  const Outcome excluded = work.run("kernfit check old/k.cu --exclude old");
  EXPECT_EQ(excluded.status, 0);
  EXPECT_THAT(excluded.out, HasSubstr("Not checked: excluded code, in old/k.cu."));
}

TEST(Skipped, AProjectWithoutGpuCodeIsClean) {
  const Workspace work;
  work.write("plain.cpp", "int main() {}\n");
  work.write("._k.cu", std::string("\0\5\26\7\0\2\0\0", 8));
  EXPECT_EQ(work.run("kernfit check").status, 0);
}

TEST(Skipped, KernelsThatAreAllIgnoredOrBehindALinkAreAFinding) {
  const Workspace work;
  work.write("real/k.cu", kStray);
  work.write("app/README", "");
  EXPECT_THAT(work.run("cd app; git init -q; ln -s ../real src; ln -s . self; kernfit check --format json")
                  .findings(),
              ElementsAre("src/k.cu:0:0 incomplete-analysis"));
  EXPECT_EQ(work.run("echo real > .gitignore; kernfit check --exclude app").status, 1);
  EXPECT_EQ(work.run("kernfit check --exclude app --exclude real").status, 0);
}

TEST(Skipped, WhatGitTracksIsCheckedAndFixedThoughItIsIgnoredOrHidden) {
  for (const std::string set_up :
       {"git init -q", "git init -q --object-format=sha256", "git init -q; git config index.version 4",
        "git init -q; git config core.splitIndex true"}) {
    const Workspace work;
    for (const char* file : {".ci/probe.cu", "lib/deep/k.cu", "lib/deep/later.cu", "lib/untracked.cu"})
      work.write(file, kStray);
    work.write(".gitignore", "lib/\n");
    const Outcome outcome = work.run(
        set_up + "; git add -f .ci lib/deep/k.cu; git add -fN lib/deep/later.cu; kernfit check --fix");
    EXPECT_THAT(outcome.out, HasSubstr("3 files:\n  .ci/probe.cu\n  lib/deep/k.cu\n  lib/deep/later.cu\n"))
        << set_up;
  }
}

TEST(Skipped, CodeThatDoesNotBuildSupportsNoTarget) {
  const Workspace work;
  work.write("k.cu", "int main() { return cudaThreadSynchronize(); }\n");
  const llvm::json::Object report = work.run("kernfit check --toolkit 13.0 --format json").json();
  const llvm::json::Array* supports = report.getArray("sources")->front().getAsObject()->getArray("supports");
  EXPECT_TRUE(!supports || supports->empty());
}

}  // namespace
}  // namespace kernfit::test
