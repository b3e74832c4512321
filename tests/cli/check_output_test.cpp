#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

constexpr const char* kStray = "__global__ void k(float* v) { *v = *v * 0.7; }\n";

class CheckOutput : public testing::Test {
 protected:
  void SetUp() override {
    work.write("a.cu", "__global__ void r(int* v) { *v = __reduce_add_sync(~0u, *v); }\n");
    work.write("b.cu", kStray);
  }

  Workspace work;
};

TEST_F(CheckOutput, EndsWithTheErrorsAVerdictAndTheNextCommand) {
  const std::string out = work.run("kernfit check --gpu 'RTX 2080' -- -arch=sm_75").out;
  EXPECT_LT(out.find("warning[accidental-double]"), out.find("error[feature-unavailable]"));
  EXPECT_THAT(out,
              EndsWith("Checked 2 files: 1 error and 1 warning, 1 fixable with --fix.\n"
                       "Next: kernfit check --fix --gpu 'RTX 2080' -- -arch=sm_75   # repairs 1 finding\n"));
  EXPECT_THAT(out, HasSubstr("a.cu: built for sm_75 (flag); the code supports sm_80 and up"));
  EXPECT_THAT(out, HasSubstr("b.cu: built for sm_75 (flag)\n"));
}

TEST_F(CheckOutput, ConciseAndQuietIsOneLineForEachFinding) {
  EXPECT_THAT(work.run("kernfit check -q --format concise -- -arch=sm_75").out,
              MatchesRegex("b.cu:1:41: warning: [^\n]* \\[accidental-double\\] \\(fix: rounding\\)\n"
                           "a.cu:1:34: error: [^\n]* \\[feature-unavailable\\]\n"));
  const Outcome clean = work.run("kernfit check a.cu --quiet -- -arch=sm_80");
  EXPECT_EQ(clean.out + clean.err, "");
}

TEST_F(CheckOutput, StatisticsCountEachRule) {
  const Outcome outcome = work.run("cp b.cu c.cu; kernfit check -q --statistics -- -arch=sm_75");
  EXPECT_EQ(outcome.out,
            "     1  error    feature-unavailable\n     2  warning  accidental-double (2 fixable)\n");
  EXPECT_EQ(outcome.status, 1);
}

TEST_F(CheckOutput, SeveralCardsGetATableOfComponents) {
  work.write("Makefile",
             "all: a b\na:\n\tnvcc -arch=sm_80 a.cu\nb:\n\tnvcc -gencode arch=compute_75,code=sm_75 b.cu\n");
  EXPECT_THAT(work.run("kernfit check --gpu 7.5 --gpu 8.0 --gpu 9.0 | tr -s ' '").out,
              HasSubstr("a.cu (Makefile:3) fails: feature-unavailable runs runs through JIT\n"
                        "b.cu (Makefile:5) runs fails: gpu-not-covered fails: gpu-not-covered\n"));
}

TEST_F(CheckOutput, StandardInputStandsInForAFileThatNeedNotExist) {
  work.write("src/gain.h", "#define GAIN 0.7\n");
  work.write("typed", "#include \"gain.h\"\n__global__ void k(float* v) { *v = *v * GAIN; }\n");
  EXPECT_THAT(work.run("kernfit check - --stdin-filename src/new.cu --format json < typed").findings(),
              ElementsAre("src/new.cu:2:41 accidental-double"));
  const Outcome fixed = work.run("sed s/0.7/0.9/ b.cu | kernfit check - --stdin-filename b.cu --fix");
  EXPECT_EQ(fixed.out, "__global__ void k(float* v) { *v = *v * 0.9f; }\n");
  EXPECT_EQ(fixed.status, 0);
  EXPECT_EQ(work.read("b.cu"), kStray);
  EXPECT_THAT(work.run("kernfit check -").err, HasSubstr("needs --stdin-filename"));
}

TEST_F(CheckOutput, ANameWithANewlineStartsNoLine) {
  work.write("x\n::error::y.cu", "#include \"absent.h\"\n");
  for (const std::string format : {"text", "concise", "github"})
    EXPECT_THAT(work.run("kernfit check x* b.cu --format " + format).out, Not(HasSubstr("\n::error::y")))
        << format;
  EXPECT_THAT(work.run("kernfit check x* --format json").findings(),
              ElementsAre("x\n::error::y.cu:1:11 incomplete-analysis"));
}

TEST_F(CheckOutput, SettingsMayStandInPyprojectAndIgnoreRulesByPath) {
  work.write("tests/c.cu", kStray);
  work.write("tests/pyproject.toml", "[project]\ndependencies = ['kernfit']\n");
  work.write("pyproject.toml",
             "[tool.other]\nx = 1\n[tool.kernfit]\nflags = ['-arch=sm_75']\n"
             "[tool.kernfit.per-file-ignores]\n'tests/' = ['accidental-double']\n'b.*' = 'target'\n");
  EXPECT_THAT(work.run("kernfit check --format json").findings(),
              ElementsAre("a.cu:1:34 feature-unavailable", "b.cu:1:41 accidental-double"));
  EXPECT_EQ(work.run("cd tests; kernfit check").status, 0);
  work.write("pyproject.toml", "[tool.kernfit]\nper-file-ignores = {a = ['acidental-double']}\n");
  EXPECT_THAT(work.run("kernfit check").err,
              HasSubstr("pyproject.toml:2: there is no rule 'acidental-double'"));
}

TEST_F(CheckOutput, TheFixSettingSaysHowFarFixGoesAndWritesNothingByItself) {
  work.write("kernfit.toml", "fix = 'safe'\n");
  EXPECT_THAT(work.run("kernfit check b.cu; kernfit check b.cu --fix").out,
              HasSubstr("Next: kernfit check --fix=rounding b.cu"));
  EXPECT_EQ(work.read("b.cu"), kStray);
  EXPECT_EQ(work.run("kernfit check b.cu --fix=likely").status, 0);
  work.write("kernfit.toml", "fix = 'unsafe'\n");
  EXPECT_THAT(work.run("kernfit check").err, HasSubstr("not one of safe, rounding and likely"));
}

}  // namespace
}  // namespace kernfit::test
