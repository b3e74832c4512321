// What the nvcc on the PATH really prints is given the rule that `check` gives the same code.

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "explain/scan/pattern.h"
#include "samples.h"
#include "support/workspace.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using testing::HasSubstr;

class Nvcc : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
  }

  test::Outcome compile(StringRef source, StringRef flags) const {
    work_.write("code.cu", source);
    return work_.run(formatted("nvcc -cubin -w {0} code.cu 2>&1", flags));
  }

 private:
  test::Workspace work_;
};

StringRef rule_expected_in(StringRef text) { return text.split("// expect: ").second.split('\n').first; }

// The errors of each line of the source, with the lines that continue them.
std::map<size_t, std::string> errors_by_line(StringRef log) {
  const Pattern location(R"(^code\.cu[(:](?P<line>\d+))");
  std::map<size_t, std::string> errors;
  size_t line = 0;
  for (const StringRef text : llvm::split(log, '\n')) {
    if (std::optional<Match> match = location.find(text)) line = std::stoul(match->captures["line"]);
    if (line > 0) errors[line] += text.str() + "\n";
  }
  return errors;
}

void expect_explained(StringRef source, StringRef flags, const test::Outcome& outcome) {
  SCOPED_TRACE(outcome.out);
  const std::string rules = rules_of(explained(outcome.out));
  EXPECT_EQ(rules == "-", outcome.status == 0) << rules;
  if (const StringRef first = rule_expected_in(source); outcome.status != 0)
    EXPECT_THAT(rules, HasSubstr(first));
  const auto lines = llvm::to_vector(llvm::split(source, '\n'));
  for (const auto& [line, errors] : errors_by_line(outcome.out)) {
    const std::string rule = rule_expected_in(lines[line - 1]).str();
    // This message names nothing, and nvcc 12.0 does not show its line, so only the target can tell.
    const bool needs_command = StringRef(errors).contains("namespace name");
    const std::string command = needs_command ? formatted("nvcc {0} -c code.cu\n", flags) : "";
    if (!rule.empty()) EXPECT_EQ(rules_of(explained(command + errors)), rule) << errors;
  }
}

// An #error ends the compilation before the errors of the code.
std::string without_failing_directives(StringRef source) {
  std::string kept;
  for (const StringRef line : llvm::split(source, '\n'))
    kept += (line.starts_with("#") && !rule_expected_in(line).empty() ? "" : line.str()) + "\n";
  return kept;
}

TEST_P(Nvcc, OnAFixtureOfCheck) {
  const std::string source = llvm::cantFail(base::read_file(test::source_path(
      formatted("tests/rules/{0}/fixtures/{1}.cu",
                StringRef(GetParam()).starts_with("removed") ? "porting" : "features", GetParam()))));
  StringRef flags = StringRef(source).split(" -- ").second.split('\n').first;
  test::Outcome outcome = compile(source, flags);
  if (StringRef(outcome.out).contains("nvcc fatal")) {
    EXPECT_EQ(rules_of(explained(outcome.out)), "target-removed") << outcome.out;
    flags = "";
    outcome = compile(source, flags);
  }
  expect_explained(source, flags, outcome);
  if (!StringRef(outcome.out).contains("#error")) return;
  const std::string rest = without_failing_directives(source);
  expect_explained(rest, flags, compile(rest, flags));
}

INSTANTIATE_TEST_SUITE_P(, Nvcc,
                         testing::Values("feature_dead_code", "feature_emitted", "feature_fallbacks",
                                         "feature_libraries", "feature_named", "feature_own_copy",
                                         "removed_api", "removed_api_old_toolkit", "toolkit_too_old"),
                         [](const auto& info) { return std::string(info.param); });

TEST_F(Nvcc, OnAMalformedTarget) {
  EXPECT_EQ(rules_of(explained(compile("", "-arch=sm_8.6").out)), "target-malformed");
}

}  // namespace
}  // namespace kernfit::explain
