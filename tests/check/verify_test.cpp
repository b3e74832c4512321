#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;

constexpr const char* kKernel = R"(__global__ void k(float* v) {
  v[0] = v[8] * 0.7;
  v[1] = v[8] * 0.9;
  v[2] = v[8] * 0.3;
  v[3] = v[8] * 0.6;
}
)";

class Verify : public testing::Test {
 protected:
  void SetUp() override { work.write("k.cu", kKernel); }

  Outcome run(const std::string& command) const {
    return work.run("export XDG_STATE_HOME=$PWD/../state; " + command);
  }
  std::string narrowed() const { return work.run("grep -o '0\\.[0-9]f' k.cu | xargs").out; }

  Workspace work;
};

TEST_F(Verify, RunsTheCommandTwiceIfAllFixesPass) {
  const Outcome outcome = run("kernfit check --verify 'echo run >> ../log'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(work.read("../log"), "run\nrun\n");
  EXPECT_EQ(narrowed(), "0.7f 0.9f 0.3f 0.6f\n");
  EXPECT_EQ(run("ls ../state/kernfit").out, "");
}

TEST_F(Verify, KeepsTheFixesThatPassAndSaysWhyNotTheRest) {
  const Outcome outcome = run("kernfit check --fix --verify '! grep 0.3f k.cu'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(narrowed(), "0.7f 0.9f 0.6f\n");
  EXPECT_THAT(outcome.out, HasSubstr("the fix was not applied: with it, the command of --verify failed"));
  EXPECT_THAT(outcome.err, HasSubstr("Run 2, with all fixes: failed"));
}

TEST_F(Verify, KeepsOneOfTwoFixesThatFailOnlyTogether) {
  run("kernfit check --verify '! { grep 0.7f k.cu && grep 0.6f k.cu; }'");
  EXPECT_EQ(narrowed(), "0.7f 0.9f 0.3f\n");
}

TEST_F(Verify, ChangesNothingUnlessTheCommandPassesFirst) {
  const Outcome outcome = run("kernfit check --verify 'echo no rule for test; false'");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("must pass before any fix"));
  EXPECT_THAT(outcome.err, HasSubstr("no rule for test"));
  EXPECT_EQ(work.read("k.cu"), kKernel);
}

TEST_F(Verify, TakesBackAFixWithWhichTheCommandNeverEnds) {
  const Outcome outcome =
      run("sed -i 3,5d k.cu; kernfit check --verify-timeout 2 --verify '! grep 0.7f k.cu || sleep 600'");
  EXPECT_THAT(outcome.out, HasSubstr("ran past the limit of 2 s"));
  EXPECT_EQ(narrowed(), "\n");
}

TEST_F(Verify, AnInterruptPutsTheFilesBack) {
  const Outcome outcome =
      run("kernfit check --verify '! grep 0.7f k.cu || { kill $PPID; sleep 600; }'; echo $?");
  EXPECT_EQ(outcome.out, "143\n");
  EXPECT_EQ(work.read("k.cu"), kKernel);
  EXPECT_EQ(run("kernfit check --undo").out, "Nothing to undo.\n");
}

TEST_F(Verify, ACommandThatEditsOneFileCostsNoOther) {
  work.write("other.cu", kKernel);
  const Outcome outcome =
      run("kernfit check --verify '! grep 0.7f k.cu || { echo // formatted >> other.cu; false; }'");
  EXPECT_EQ(work.read("k.cu"), kKernel);
  EXPECT_THAT(outcome.err, HasSubstr("other.cu was edited while it held fixes"));
}

TEST_F(Verify, AKillIsUndoneLaterButNotOverTheUsersOwnEdits) {
  work.write("other.cu", kKernel);
  run("kernfit check --verify '! grep 0.7f k.cu || kill -KILL $PPID'");
  ASSERT_EQ(narrowed(), "0.7f 0.9f 0.3f 0.6f\n");
  EXPECT_THAT(run("kernfit check --fix").err, HasSubstr("kernfit check --undo"));
  const Outcome outcome = run("echo '// mine' >> other.cu; kernfit check --undo");
  EXPECT_EQ(work.read("k.cu"), kKernel);
  EXPECT_THAT(outcome.out, HasSubstr("Left other.cu as it is"));
  EXPECT_THAT(work.read("other.cu"), HasSubstr("// mine"));
}

}  // namespace
}  // namespace kernfit::test
