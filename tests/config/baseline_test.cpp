#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string kernel(const std::string& body) {
  return "__global__ void k(float* v, int i) {\n" + body + "}\n";
}

class BaselineFile : public testing::Test {
 protected:
  void SetUp() override {
    work.write("kernfit.toml", "baseline = 'ci/accepted.json'\nselect = 'accidental-double'\n");
    work.write("ci/.keep", "");
    work.write("src/a.cu", kernel("  ++i;\n  v[i] *= 0.7;\n"));
    ASSERT_EQ(work.run("kernfit check --update-baseline").status, 0);
  }

  std::vector<std::string> found(const std::string& before = "") const {
    return work.run(before + "kernfit check --format json").findings();
  }

  test::Workspace work;
};

TEST_F(BaselineFile, SurvivesMovedLinesNewSpacingAndAnotherWorkingDirectory) {
  EXPECT_THAT(work.read("ci/accepted.json"),
              HasSubstr(R"({"file": "../src/a.cu", "rule": "accidental-double", "code": "v[i] *= 0.7;")"));
  work.write("src/a.cu", "// new\r\n\r\n" + kernel("  i = 3;\r\n\tv[i]*=0.7;\r\n"));
  EXPECT_THAT(found("cd src; "), IsEmpty());
  const test::Outcome outcome = work.run("kernfit check");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("accepts 1 finding"));
}

TEST(Baseline, OneThatRelease010StoredStillAcceptsItsFindings) {
  const test::Workspace work;
  work.write("a.cu", "#include \"absent.h\"\n__global__ void k(float* p) { *p *= 0.1; }\n");
  work.write("Makefile", "a:\n\tnvcc -arch=sm_35 a.cu\n");
  work.write("stored.json", R"json({
  "version": 1,
  "accepted": [
    {"file": "Makefile", "rule": "target-removed", "code": "nvcc -arch=sm_35 a.cu", "after": "3f9abcfc"},
    {"file": "a.cu", "rule": "accidental-double", "code": "__global__ void k(float* p) { *p *= 0.1; }", "after": "cb2f3e1e"},
    {"file": "a.cu", "rule": "incomplete-analysis", "code": "#include \"absent.h\"", "after": "2d068005"}
  ]
}
)json");
  const test::Outcome outcome = work.run("kernfit check --toolkit 12.4 --baseline stored.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("accepts 3 findings"));
}

TEST_F(BaselineFile, ReportsTheNewOneOfTwoEqualLines) {
  work.write("src/a.cu", kernel("  v[i] *= 0.7;\n  ++i;\n  v[i] *= 0.7;\n"));
  EXPECT_THAT(found(), ElementsAre("src/a.cu:2:11 accidental-double"));
}

TEST_F(BaselineFile, FollowsARenamedFileButNotACopy) {
  EXPECT_THAT(found("cp src/a.cu src/b.cu; "), ElementsAre("src/b.cu:3:11 accidental-double"));
  EXPECT_THAT(found("rm src/a.cu; "), IsEmpty());
  EXPECT_THAT(found("sed -i s/++i/--i/ src/b.cu; "), ElementsAre("src/b.cu:3:11 accidental-double"));
}

TEST_F(BaselineFile, AnUpdateTouchesOnlyWhatWasChecked) {
  work.write("lib/b.cu", kernel("  v[i] *= 0.9;\n"));
  work.run("kernfit check lib --update-baseline");
  EXPECT_THAT(found(), IsEmpty());
  work.write("src/a.cu", kernel(""));
  work.run("kernfit check --update-baseline --select empty-kernel");
  EXPECT_THAT(work.read("ci/accepted.json"), HasSubstr("0.7"));
  work.run("kernfit check --update-baseline");
  EXPECT_THAT(work.read("ci/accepted.json"), testing::Not(HasSubstr("0.7")));
}

TEST_F(BaselineFile, AnUpdateKeepsTheEntriesOfPathsThatWereLeftOut) {
  work.write("lib/b.cu", kernel("  v[i] *= 0.9;\n"));
  work.run(
      "kernfit check --update-baseline; kernfit check --update-baseline --exclude lib/;"
      "echo lib > .gitignore; kernfit check --update-baseline");
  EXPECT_THAT(work.read("ci/accepted.json"), HasSubstr("lib/b.cu"));
}

TEST(Baseline, DoesNotHideANewErrorBehindAnOldGap) {
  const test::Workspace work;
  work.write("k.cu", "#include \"absent.h\"\n__global__ void k(float* p) { *p = from_absent(); }\n");
  const std::string check = "kernfit check --baseline b.json";
  EXPECT_EQ(work.run(check + " --update-baseline; sed -i '1a int fine;' k.cu; " + check).status, 0);
  const test::Outcome outcome = work.run("echo '__global__ void q(float* o) { o[0] = ; }' >> k.cu; " + check);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("k.cu:4:"));
}

TEST(Baseline, DoesNotHideANewlyNamedCard) {
  const test::Workspace work;
  work.write("k.cu", "__global__ void k() {}\n");
  work.write("Makefile", "k:\n\tnvcc -arch=sm_90 k.cu\n");
  const std::string check = "kernfit check --baseline b.json --gpu T4";
  EXPECT_EQ(work.run(check + " --update-baseline; " + check + " --gpu H100").status, 0);
  EXPECT_EQ(work.run(check + " --gpu A100").status, 1);
}

TEST_F(BaselineFile, OneThatCannotBeUsedIsAnErrorAndIsLeftAlone) {
  for (const auto& [text, cause] : {std::pair{R"({"version": 2})", "version 2"},
                                    {"<<<<<<< ours", "not valid JSON"},
                                    {R"({"version": 1, "findings": []})", "not a baseline"},
                                    {R"({"version": 1, "accepted": [3]})", "entry 1"}}) {
    work.write("ci/accepted.json", text);
    const test::Outcome outcome = work.run("kernfit check --update-baseline");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(work.read("ci/accepted.json"), text);
  }
  EXPECT_THAT(work.run("kernfit check --baseline absent.json").err, HasSubstr("--update-baseline makes it"));
  EXPECT_THAT(work.run("kernfit check --no-config --update-baseline").err, HasSubstr("needs a file"));
}

}  // namespace
}  // namespace kernfit::config
