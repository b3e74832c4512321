#include <gmock/gmock.h>

#include "base/files.h"
#include "report/report.h"
#include "report/rule_ids.h"
#include "support/workspace.h"

namespace kernfit::report {
namespace {

using testing::HasSubstr;

constexpr char kSource[] = "\xEF\xBB\xBF// \u00E9\r\n/* \u00E9 */ v = a * 0.7;\r\n";

Report report_on(const test::Workspace& work, const std::string& name) {
  work.write(name, kSource);
  const std::string file = base::real_path(work.path(name));
  Finding finding{Rule::accidental_double, "100% of {f}[i](x)\r\n::error::two\x1B", {file, 2, 18, 3}};
  finding.notes = {{"defined here", {file, 1, 1}}};
  finding.fix = Fix{Safety::rounding, "1 ulp", "0.7f", {{file, std::string(kSource).find(';'), 0, "f"}}};
  return {{finding, {Rule::driver_too_old, "no file"}}};
}

std::string printed(const Report& report, Format format) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print(report, format, out);
  return text;
}

TEST(Github, EachFindingIsOneCommandWhateverItsTextHolds) {
  const test::Workspace work;
  const std::string text = printed(report_on(work, "a,b:c%.cu"), Format::github);
  EXPECT_EQ(std::ranges::count(text, '\n'), 2);
  EXPECT_THAT(text, testing::StartsWith("::warning file="));
  EXPECT_THAT(text,
              HasSubstr("a%2Cb%3Ac%25.cu,line=2,col=17,endColumn=20,title=kernfit (accidental-double)::"));
  EXPECT_THAT(text, HasSubstr("a,b:c%25.cu:2:18: 100%25 of {f}[i](x)%0A::error::two\uFFFD%0Adefined here ("));
  EXPECT_THAT(text, testing::EndsWith(
                        "%0Afix (rounding, 1 ulp): 0.7f\n::error title=kernfit (driver-too-old)::no file\n"));
}

TEST(Github, PathsStartAtTheWorkspace) {
  const test::Workspace work;
  work.write("sub/log", "Driver/library version mismatch\n");
  EXPECT_THAT(work.run("export GITHUB_WORKSPACE=$PWD; cd sub; kernfit explain log --format github").out,
              testing::StartsWith("::error file=sub/log,line=1,"));
}

TEST(Sarif, CountsColumnsInCharactersAndKeepsTextPlain) {
  const test::Workspace work;
  const llvm::json::Value log =
      llvm::cantFail(llvm::json::parse(printed(report_on(work, "a b#.cu"), Format::sarif)));
  std::string compact;
  llvm::raw_string_ostream(compact) << log;
  EXPECT_THAT(compact,
              HasSubstr(R"(/a%20b%23.cu"},"region":{"endColumn":20,"startColumn":17,"startLine":2})"));
  EXPECT_THAT(
      compact,
      HasSubstr(
          R"("deletedRegion":{"endColumn":20,"endLine":2,"startColumn":20,"startLine":2},"insertedContent":{"text":"f"})"));
  EXPECT_THAT(compact, HasSubstr(R"(100% of {{f}}\\[i\\](x))"));
  EXPECT_THAT(compact, HasSubstr(R"("ruleId":"driver-too-old","ruleIndex":1)"));
}

TEST(Sarif, DescribesTheRulesThatItUses) {
  const test::Workspace work;
  work.write("log", "Driver/library version mismatch\n");
  const test::Outcome outcome = work.run("kernfit explain log --format sarif");
  EXPECT_EQ(outcome.json().getString("version"), "2.1.0");
  EXPECT_THAT(outcome.out, HasSubstr(R"("markdown": "# driver-mismatch)"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("uri": "log")"));
}

TEST(Sarif, FitsTheStandardsSchema) {
  if (!test::has_program("jsonschema")) GTEST_SKIP() << "needs jsonschema, which scripts/setup.sh installs";
  const test::Workspace work;
  work.write("awkward.sarif", printed(report_on(work, "a b.cu"), Format::sarif));
  work.write("empty.sarif", printed({}, Format::sarif));
  work.run("kernfit check --toolkit 12.4 --gpu H100 --format sarif " +
           test::shell_word(test::source_path("examples")) + " >real.sarif");
  for (const char* member : {"\"fixes\"", "\"targets\"", "\"help\""})
    EXPECT_THAT(work.read("real.sarif"), HasSubstr(member));
  const std::string validate =
      "jsonschema " + test::shell_word(test::source_path("tests/report/fixtures/sarif-schema-2.1.0.json"));
  EXPECT_EQ(work.run("sed s/startLine/line/ real.sarif >wrong.sarif; " + validate + " -i wrong.sarif").status,
            1);
  const test::Outcome outcome = work.run(validate + " -i awkward.sarif -i empty.sarif -i real.sarif");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace kernfit::report
