// `kernfit run` on a real card.

#include <gmock/gmock.h>

#include "base/error.h"
#include "machine/devices.h"
#include "support/workspace.h"

namespace kernfit::run {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RealGpu : public testing::Test, public test::Workspace {
 protected:
  void SetUp() override {
    const machine::NvidiaDriver driver = machine::query_nvidia_driver();
    if (driver.gpus.empty()) GTEST_SKIP() << "needs a GPU: " << driver.problem;
    if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
    capability_ = *driver.gpus[0].capability;
  }

  void build(llvm::StringRef name, llvm::StringRef flags) {
    const test::Outcome outcome = run(formatted(
        "cp {0} . && nvcc -g {1}.cu -o {1} {2}",
        test::shell_word(test::source_path("tests/run/fixtures/" + name.str() + ".cu")), name, flags));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  void expect_unchanged(const std::string& command) {
    const test::Outcome alone = run(command);
    const test::Outcome watched = run("kernfit run --strict -- " + command);
    EXPECT_EQ(alone.status, 0) << command << alone.err;
    EXPECT_EQ(watched.status, 0) << command << watched.err;
    EXPECT_EQ(watched.out, alone.out) << command;
  }

  void expect_stale_result_caught(llvm::StringRef flags, llvm::StringRef launcher = "") {
    const int other = capability_ / 10 == 8 ? 90 : 80;
    build("stale", formatted("-gencode arch=compute_{0},code=sm_{0} {1}", other, flags));
    EXPECT_EQ(run("./stale").status, 0);
    const test::Outcome outcome = run(formatted("kernfit run -- {0} ./stale", launcher));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("nan"));
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("[gpu-not-covered]: kernel answer(float*) failed to launch 3 times"),
                      HasSubstr(formatted("stale holds a cubin for sm_{0}", other)),
                      HasSubstr(formatted("code=sm_{0}", capability_))));
    if (!flags.ends_with(" -s")) EXPECT_THAT(outcome.err, HasSubstr("stale.cu:15"));
  }

 private:
  int capability_ = 0;
};

TEST_F(RealGpu, CatchesAStaleResult) { expect_stale_result_caught("-O2"); }
TEST_F(RealGpu, CatchesItWithoutOptimisation) { expect_stale_result_caught("-O0"); }
TEST_F(RealGpu, CatchesItInAStrippedChild) { expect_stale_result_caught("-O2 -Xlinker -s", "timeout 60"); }
TEST_F(RealGpu, CatchesItUnderEagerLoading) {
  expect_stale_result_caught("", "env CUDA_MODULE_LOADING=EAGER");
}
TEST_F(RealGpu, CatchesItWithTheSharedRuntime) {
  expect_stale_result_caught(
      R"(-cudart shared -Xlinker -rpath,$(dirname $(realpath $(which nvcc)))/../lib64)");
}

TEST_F(RealGpu, LeavesCorrectProgramsAlone) {
  build("scenes", "-arch=native -lcuda");
  for (const std::string scene : {"threads", "graph", "probe", "fallback", "described"})
    expect_unchanged("./scenes " + scene);
}

TEST_F(RealGpu, FillsEveryKindOfAllocation) {
  build("scenes", "-arch=native -lcuda --default-stream per-thread");
  EXPECT_EQ(run("kernfit run -- ./scenes fresh").out, "nan\nnan\nnan\nnan\nnan\n");
  EXPECT_THAT(run("kernfit run --no-fill -- ./scenes fresh").err, Not(HasSubstr("filled")));
}

TEST_F(RealGpu, ExplainsOtherFailures) {
  build("scenes", "-arch=native -lcuda");
  for (const auto& [scene, cause] : {std::pair{"oversized", "the limit is 1024"},
                                     {"crash", "the limit is 1024"},
                                     {"registers", "registers for each thread, so a block can have at most"},
                                     {"bounded", "allow at most 256 threads"},
                                     {"no_opt_in", "MaxDynamicSharedMemorySize, 47104"},
                                     {"bad_node", "kernel add(float*, float)"},
                                     {"driver", "a size of 0"},
                                     {"borrowed", "kernel set(float*, float)"},
                                     {"bad_load", "holds PTX for compute_101a"}}) {
    const test::Outcome outcome = run(std::string("kernfit run -- ./scenes ") + scene + " || exit 1");
    EXPECT_EQ(outcome.status, 1) << scene;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(RealGpu, LeavesPyTorchAlone) {
  if (run("python3 -c 'import torch; assert torch.cuda.is_available()'").status != 0)
    GTEST_SKIP() << "needs PyTorch with CUDA";
  expect_unchanged("python3 " + test::shell_word(test::source_path("tests/run/fixtures/train.py")));
}

}  // namespace
}  // namespace kernfit::run
