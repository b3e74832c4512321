// Runs `kernfit check` on each file in fixtures/. A fixture is ordinary source:
//
//   // check: --select accidental-double -- -arch=sm_80     the arguments; one run for each such line
//   // needs: toolkit                                       skipped without nvcc; others get the built-in
//   headers too y = x * 0.1;  // expect: accidental-double              a finding on this line
//
// A finding that no comment expects fails the test, and so does a file that cannot be analysed in full.
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

std::vector<std::string> fixture_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/rules/fixtures")))
    if (entry.is_regular_file()) names.push_back(entry.path().filename());
  llvm::sort(names);
  return names;
}

class Fixture : public testing::TestWithParam<std::string> {};

TEST_P(Fixture, GivesTheFindingsThatItsCommentsExpect) {
  const std::string& name = GetParam();
  const std::string text = llvm::cantFail(base::read_file(source_path("tests/rules/fixtures/" + name)));
  const bool needs_toolkit = llvm::StringRef(text).contains("// needs: toolkit");
  if (needs_toolkit && !has_program("nvcc")) GTEST_SKIP() << "needs the headers of a CUDA toolkit";
  std::vector<std::string> runs, expected;
  int number = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (line.consume_front("// check:")) {
      runs.push_back("kernfit check --format json " + name + line.str());
      if (!needs_toolkit) runs.push_back("KERNFIT_HEADERS=builtin " + runs.back());
    }
    for (const llvm::StringRef rule : llvm::split(line.split("// expect: ").second, ' '))
      if (!rule.empty()) expected.push_back(formatted("{0} {1}", number, rule));
  }
  ASSERT_FALSE(runs.empty()) << "the fixture has no '// check:' line";

  const Workspace folder;
  folder.write(name, text);
  for (const std::string& command : runs) {
    const Outcome outcome = folder.run(command);
    std::vector<std::string> found;
    for (const llvm::StringRef finding : outcome.findings())
      found.push_back(
          formatted("{0} {1}", finding.split(':').second.split(':').first, finding.rsplit(' ').second));
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected)) << command;
    if (!llvm::StringRef(text).contains("expect: incomplete-analysis"))
      EXPECT_THAT(outcome.out, testing::HasSubstr("\"full\": 1")) << command;
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, Fixture, testing::ValuesIn(fixture_names()), [](const auto& fixture) {
  std::string name = fixture.param;
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name;
});

TEST(FixtureThatBuilds, IsAcceptedByNvccToo) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  const Outcome outcome = Workspace().run(
      "nvcc -arch=sm_75 -cubin " + shell_word(source_path("tests/rules/fixtures/feature_dead_code.cu")));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace kernfit::test
