// Checks and repairs each fixture in tests/rules/GROUP/fixtures. A fixture is a file, or a folder of files,
// of ordinary source. Its comments, which begin with `//` or `#`, say what must happen:
//
//   // check: --toolkit 12.9 -- -arch=sm_80    the arguments; one run for each such line
//   // needs: toolkit                          skipped without nvcc; others also run on the built-in headers
//   // broken: why                             until it is fixed, it cannot be analysed in full
//   y = x * 0.1;  // expect: accidental-double  the findings on this line; any other fails the test
//   // fix: likely                             the level at which NAME.EXT must become NAME.fixed.EXT
//   // then: nvcc -c NAME.cu                   a command that must succeed after those fixes, given nvcc
//
// Every fixture also has all its fixes applied, whatever their safety. The result must parse, and need no
// further fix. NAME.fixed.EXT is optional; a fixture that has it may leave out every `expect`. With
// KERNFIT_UPDATE_GOLDEN=1, such files are rewritten. A file with no `check` line belongs to another test.
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "support/analysis.h"

namespace kernfit::test {
namespace {

namespace fs = std::filesystem;
using report::Safety;

std::string contents(const fs::path& file) { return llvm::cantFail(base::read_file(file.string())); }

bool is_golden(const fs::path& file) {
  return file.stem().extension() == ".fixed" || file.extension() == ".fixed";
}

fs::path golden_of(fs::path file) { return file.replace_extension(".fixed" + file.extension().string()); }

Safety safety_named(llvm::StringRef name) {
  for (auto level = Safety::safe; level != Safety::unsafe; level = Safety(static_cast<int>(level) + 1))
    if (to_string(level) == name) return level;
  EXPECT_EQ(name, "unsafe");
  return Safety::unsafe;
}

struct Fixture {
  std::map<std::string, std::string> files;  // by their names in the workspace
  std::map<std::string, fs::path> goldens;   // for the same names; they need not be among `files`
  std::vector<std::string> runs, commands;
  std::vector<std::string> expected;  // "file:line rule"
  bool needs_toolkit = false;
  bool is_broken = false;
  Safety level = Safety::rounding;

  explicit Fixture(const fs::path& path) {
    if (!fs::is_directory(path)) {
      add(path.filename(), path);
      return;
    }
    for (const fs::path& file : fs::recursive_directory_iterator(path)) {
      std::string name = fs::relative(file, path);
      if (is_golden(file))
        goldens[name.erase(name.rfind(".fixed"), std::strlen(".fixed"))] = file;
      else if (!fs::is_directory(file))
        add(name, file);
    }
  }

  void add(const std::string& name, const fs::path& file) {
    if (fs::exists(golden_of(file))) goldens[name] = golden_of(file);
    const llvm::Regex directive("(//|#) (check|needs|broken|expect|fix|then):(.*)");
    int number = 0;
    for (const llvm::StringRef line : llvm::split(files[name] = contents(file), '\n')) {
      ++number;
      llvm::SmallVector<llvm::StringRef> parts;
      if (!directive.match(line, &parts)) continue;
      const llvm::StringRef key = parts[2], value = parts[3].trim();
      if (key == "check") runs.emplace_back(value);
      if (key == "needs") needs_toolkit = true;
      if (key == "broken") is_broken = true;
      if (key == "fix") level = safety_named(value);
      if (key == "then") commands.emplace_back(value);
      if (key == "expect")
        for (const llvm::StringRef rule : llvm::split(value, ' '))
          expected.push_back(formatted("{0}:{1} {2}", name, number, rule));
    }
  }

  void copy_to(const Workspace& folder) const {
    for (const auto& [name, text] : files) folder.write(name, text);
  }
};

// As "GROUP/fixtures/NAME".
std::vector<std::string> fixture_names() {
  std::vector<std::string> names;
  const fs::path root = source_path("tests/rules");
  for (const fs::path& group : fs::directory_iterator(root))
    if (fs::is_directory(group / "fixtures"))
      for (const fs::path& path : fs::directory_iterator(group / "fixtures"))
        if (!is_golden(path) && !Fixture(path).runs.empty()) names.push_back(fs::relative(path, root));
  llvm::sort(names);
  return names;
}

class Fixtures : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (fixture.needs_toolkit && !has_program("nvcc")) GTEST_SKIP() << "needs the headers of a CUDA toolkit";
  }

  void expect_findings(const Analysis& analysis) const {
    std::vector<std::string> found;
    found.reserve(analysis.places.size());
    for (const llvm::StringRef place : analysis.places)
      found.push_back(formatted("{0} {1}", place.rsplit(':').first, place.rsplit(' ').second));
    if (!fixture.expected.empty() || fixture.goldens.empty())
      EXPECT_THAT(found, testing::UnorderedElementsAreArray(fixture.expected)) << analysis.text;
    if (!fixture.is_broken && llvm::none_of(fixture.expected, [](llvm::StringRef each) {
          return each.ends_with("incomplete-analysis");
        }))
      EXPECT_EQ(analysis.incomplete, 0U) << analysis.text;
  }

  void expect_goldens(const Workspace& folder, const Analysis& left) const {
    for (const auto& [name, golden] : fixture.goldens) {
      if (std::getenv("KERNFIT_UPDATE_GOLDEN"))
        llvm::cantFail(base::write_file(golden.string(), folder.read(name)));
      EXPECT_EQ(folder.read(name), contents(golden)) << left.text;
    }
    if (!fixture.goldens.empty())
      for (const std::string& name : left.edited)
        EXPECT_TRUE(fixture.goldens.contains(name) || !fixture.files.contains(name))
            << name << " was edited, and has no .fixed file";
  }

  const Fixture fixture{source_path("tests/rules/" + GetParam())};
};

TEST_P(Fixtures, GiveTheirFindingsAndFixes) {
  for (const std::string& arguments : fixture.runs) {
    SCOPED_TRACE("check " + arguments);
    const Workspace folder;
    fixture.copy_to(folder);
    const Analysis before = analyse(folder, arguments);
    expect_findings(before);
    if (!fixture.needs_toolkit) expect_findings(analyse(folder, arguments, Headers::builtin));

    if (arguments == fixture.runs.front()) {
      expect_goldens(folder, fix(folder, arguments, fixture.level));
      for (const std::string& command : has_program("nvcc") ? fixture.commands : std::vector<std::string>()) {
        const Outcome outcome = folder.run(command);
        EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
      }
    }
    const Analysis left = fix(folder, arguments, Safety::unsafe);
    EXPECT_LE(left.incomplete, before.incomplete) << left.text;
    EXPECT_THAT(left.text, testing::Not(testing::HasSubstr("would not compile")));
    EXPECT_THAT(fix(folder, arguments, Safety::unsafe).edited, testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, Fixtures, testing::ValuesIn(fixture_names()), [](const auto& fixture) {
  std::string name = fixture.param;
  name.erase(name.find("fixtures/"), std::strlen("fixtures/"));
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name;
});

}  // namespace
}  // namespace kernfit::test
