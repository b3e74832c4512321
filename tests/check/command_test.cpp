#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(CheckCommand, ShowsTheLineTheCauseAndTheDefinition) {
  const Workspace folder;
  folder.write("a.cu", "#define GAIN 0.7\n__global__ void k(float* p) {\n\t/* é */ p[0] = p[1] * GAIN;\n}\n");
  const Outcome outcome = folder.run("kernfit check --gpu 'RTX 4090' --select accidental-double");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              HasSubstr(R"(warning[accidental-double]: float in, float out, but computed in double
  --> a.cu:3:25
   |
 3 |     /* é */ p[0] = p[1] * GAIN;
   |                           ^^^^ this macro brings in a double
   = `GAIN` is defined here
  --> a.cu:1:14
)"));
  EXPECT_THAT(outcome.out, HasSubstr("RTX 4090 runs double at 1/64 of its float rate"));
}

TEST(CheckCommand, ColoursOnRequestAndNeverPassesOnAnEscape) {
  const Workspace folder;
  folder.write("a.cu", "__global__ void k(float* p) { *p *= 0.1; }  // \x1b]0;title\x07\n");
  EXPECT_THAT(folder.run("kernfit check").out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(folder.run("NO_COLOR= FORCE_COLOR=1 kernfit check").out,
              AllOf(HasSubstr("\x1b["), Not(HasSubstr("\x1b]"))));
}

TEST(CheckCommand, ExitStatusFollowsTheFindingsShown) {
  const Workspace folder;
  folder.write("a.cu", kKernel);
  EXPECT_EQ(folder.run("kernfit check").status, 1);
  EXPECT_EQ(folder.run("kernfit check --exit-zero").status, 0);
  EXPECT_EQ(folder.run("kernfit check --ignore accidental-double").status, 0);
  EXPECT_EQ(folder.run("kernfit check --select opencl,target").status, 0);
}

TEST(CheckCommand, BadInputIsNamedWithItsCause) {
  const Workspace folder;
  folder.write("a.cu", kKernel);
  folder.write("binary.cu", std::string(64, '\0'));
  folder.write("wide.cu", std::string("\xFF\xFEi\0n", 5));
  folder.write("db/compile_commands.json", "[{");
  for (const auto& [arguments, message] : {std::pair{"absent.cu", "absent.cu: cannot read: No such file"},
                                           {"binary.cu", "binary.cu: a binary file"},
                                           {"wide.cu", "wide.cu: cannot read: it starts as UTF-16"},
                                           {"-p db a.cu", "compile_commands.json"},
                                           {"-j none a.cu", "'none' is not a number"},
                                           {"--select acidental-double", "did you mean accidental-double?"},
                                           {"--frobnicate", "--frobnicate"}}) {
    const Outcome outcome = folder.run(std::string("kernfit check --format json ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_THAT(outcome.out, IsEmpty());
  }
}

TEST(CheckCommand, ABinaryFileInAFolderFailsAlone) {
  const Workspace folder;
  folder.write("a.cu", std::string(64, '\0'));
  folder.write("b.cu", kKernel);
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:1 incomplete-analysis", "b.cu:1:38 accidental-double"));
}

TEST(CheckCommand, OutputThatCannotBeWrittenIsAnError) {
  const Workspace folder;
  folder.write("a.cu", kKernel);
  const Outcome outcome = folder.run("kernfit check > /dev/full");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write the output: No space left"));
}

TEST(CheckCommand, OrderDoesNotDependOnJobsOrArguments) {
  const Workspace folder;
  for (const char* file : {"a.cu", "b.cu", "c/d.cu"}) folder.write(file, kKernel);
  EXPECT_EQ(folder.run("kernfit check -q -j3 c b.cu a.cu a.cu").out,
            folder.run("kernfit check -q -j1 .").out);
}

TEST(CheckCommand, OneReadOnlyFileStopsEveryFix) {
  const Workspace folder;
  for (const char* file : {"a.cu", "b.cu"}) folder.write(file, kKernel);
  const Outcome outcome = folder.run("chmod a-w b.cu; kernfit check --fix");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("b.cu: the file is read-only"));
  EXPECT_EQ(folder.read("a.cu"), kKernel);
}

TEST(CheckCommand, FixesThatAreKilledOrRacedLeaveEveryFileWhole) {
  const Workspace folder;
  const Outcome outcome = folder.run(R"(
    restore() { for i in {1..6}; do echo '__global__ void k(float* p) { *p *= 0.1; }' > k$i.cu; done; }
    whole() { cat k*.cu | grep -cxE '__global__ void k\(float\* p\) \{ \*p \*= 0.1f?; \}'; }
    restore; kernfit check --fix >&2 & kernfit check --fix >&2; wait; whole
    for delay in 0.005 0.01 0.02 0.04; do restore; timeout -s KILL $delay kernfit check --fix >&2; whole; done)");
  EXPECT_EQ(outcome.out, "6\n6\n6\n6\n6\n") << outcome.err;
}

TEST(RulesCommand, EveryRuleHasAPage) {
  const Workspace folder;
  const llvm::json::Object report = folder.run("kernfit rules --format json").json();
  ASSERT_GT(report.getArray("rules")->size(), 25U);
  for (const llvm::json::Value& value : *report.getArray("rules")) {
    const llvm::json::Object& rule = *value.getAsObject();
    EXPECT_THAT(
        rule.getString("documentation")->str(),
        AllOf(testing::StartsWith("# " + rule.getString("name")->str() + "\n\n"), HasSubstr("## Why")));
  }
  EXPECT_EQ(folder.run("kernfit rules no-such-rule").status, 2);
}

TEST(RulesCommand, TheManualsReferenceIsCurrent) {
  const Workspace folder;
  const Outcome outcome =
      folder.run("python3 -B " + shell_word(source_path("tools/docs/generate_docs.py")) +
                 " kernfit . && diff rules.md " + shell_word(source_path("docs/rules.md")));
  EXPECT_EQ(outcome.status, 0) << "run `make docs`\n" << outcome.out << outcome.err;
}

}  // namespace
}  // namespace kernfit::test
