#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "base/files.h"
#include "edits/draft.h"
#include "edits/selection.h"
#include "support/workspace.h"

namespace kernfit::edits {
namespace {

using report::Edit;
using testing::HasSubstr;

report::Fix fix_of(std::vector<Edit> edits) { return {.edits = std::move(edits)}; }

std::vector<std::string> texts(const Selection& selection) {
  std::vector<std::string> result;
  for (const auto& [file, edits] : selection.by_file())
    for (const Edit& edit : edits) result.push_back(edit.text);
  return result;
}

TEST(Selection, MakesASharedEditOnce) {
  Selection selection;
  EXPECT_TRUE(selection.add(fix_of({{"h", 4, 3, "0.1f"}})));
  EXPECT_TRUE(selection.add(fix_of({{"h", 4, 3, "0.1f"}})));
  EXPECT_TRUE(selection.add(fix_of({{"h", 4, 3, "0.1f"}, {"h", 0, 1, "a"}})));
  EXPECT_THAT(texts(selection), testing::ElementsAre("a", "0.1f"));
}

TEST(Selection, TakesAllOfAFixOrNothing) {
  Selection selection;
  EXPECT_TRUE(selection.add(fix_of({{"a", 10, 5, "first"}})));
  EXPECT_FALSE(selection.add(fix_of({{"b", 0, 1, "other file"}, {"a", 14, 2, "overlaps"}})));
  EXPECT_FALSE(selection.add(fix_of({{"a", 12, 0, "inside"}})));
  EXPECT_FALSE(selection.add(fix_of({{"a", 5, 20, "around"}})));
  EXPECT_FALSE(selection.add(fix_of({{"a", 0, 3, "with"}, {"a", 1, 3, "itself"}})));
  EXPECT_TRUE(selection.add(fix_of({{"a", 15, 1, "after"}, {"a", 10, 0, "before"}})));
  EXPECT_THAT(texts(selection), testing::ElementsAre("before", "first", "after"));
}

TEST(Selection, OnlyStatementsShareAnInsertionPoint) {
  Selection selection;
  EXPECT_TRUE(selection.add(fix_of({{"a", 3, 0, "float a;"}})));
  EXPECT_TRUE(selection.add(fix_of({{"a", 3, 0, "float b;\n"}})));
  EXPECT_FALSE(selection.add(fix_of({{"a", 3, 0, "(float)"}})));
}

TEST(Selection, AddsUpTheGrowthOfAString) {
  Selection selection;
  const Edit length{.file = "a", .offset = 50, .length = 3, .text = "214", .growth = 1};
  EXPECT_TRUE(selection.add(fix_of({{"a", 1, 0, "f"}, length})));
  EXPECT_TRUE(selection.add(fix_of({{"a", 1, 0, "f"}, length})));
  EXPECT_TRUE(selection.add(fix_of({{"a", 9, 0, "f"}, length})));
  EXPECT_THAT(texts(selection), testing::ElementsAre("f", "f", "215"));
}

struct DraftTest : testing::Test {
  Drafts edited(const std::string& name, size_t offset, size_t length, const std::string& text) const {
    Draft draft = llvm::cantFail(Draft::open(workspace.path(name)));
    llvm::cantFail(draft.apply(Edit{draft.file(), offset, length, text, base::content_hash(draft.text())}));
    return {{draft.file(), draft}};
  }

  test::Workspace workspace;
};

TEST_F(DraftTest, KeepsEveryOtherByteTheModeAndTheLink) {
  workspace.write("real.cu", "\xEF\xBB\xBFx*0.1; // \xE9\r\n");
  workspace.run("chmod 750 real.cu && ln -s real.cu link.cu");
  llvm::cantFail(write(edited("link.cu", 5, 3, "0.1f")));
  EXPECT_EQ(workspace.read("real.cu"), "\xEF\xBB\xBFx*0.1f; // \xE9\r\n");
  EXPECT_EQ(workspace.run("stat -c %a real.cu; readlink link.cu; ls -A").out,
            "750\nreal.cu\nlink.cu\nreal.cu\n");
}

TEST_F(DraftTest, RefusesEditsMadeForOtherBytes) {
  workspace.write("a.cu", "new text");
  Draft draft = llvm::cantFail(Draft::open(workspace.path("a.cu")));
  EXPECT_THAT(
      llvm::toString(draft.apply(Edit{draft.file(), 0, 3, "x", base::content_hash("old text")}).takeError()),
      HasSubstr("a.cu: the file changed"));
  EXPECT_EQ(draft.text(), "new text");
}

TEST_F(DraftTest, WritesNothingIfAnyFileChangedMeanwhile) {
  workspace.write("a.cu", "one");
  workspace.write("b.cu", "two");
  Drafts drafts = edited("a.cu", 0, 1, "O");
  drafts.merge(edited("b.cu", 0, 1, "T"));
  workspace.write("b.cu", "saved from an editor");
  EXPECT_THAT(llvm::toString(write(drafts)), HasSubstr("b.cu: the file changed"));
  EXPECT_EQ(workspace.read("a.cu"), "one");
  EXPECT_EQ(workspace.read("b.cu"), "saved from an editor");
}

std::string random_text(std::mt19937& random, size_t most) {
  const char* const pieces[] = {"a", "b ", "\n", "\n", "\r\n", "c\n", "\xE9", "-- ", "\r"};
  std::string text;
  for (size_t count = random() % most; count > 0; --count) text += pieces[random() % std::size(pieces)];
  return text;
}

TEST_F(DraftTest, GitAndPatchTurnTheDiffIntoTheDraft) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto previous = std::filesystem::current_path();
  std::filesystem::current_path(workspace.path());
  std::string diff;
  std::map<std::string, std::string> expected;
  for (int trial = 0; trial < 150; ++trial) {
    const std::string name = std::to_string(trial) + (trial == 1 ? " b.cu" : trial == 2 ? "\"\t.cu" : ".cu");
    const std::string original = random_text(random, trial % 5 == 0 ? 4 : 120);
    for (const std::string folder : {"", "git/", "patch/"}) workspace.write(folder + name, original);
    Draft draft = llvm::cantFail(Draft::open(base::absolute_path(name)));
    for (int round = 0; round < 3; ++round) {
      Selection selection;
      for (int count = 0; count < 2; ++count) {
        const size_t offset = random() % (draft.text().size() + 1);
        const size_t length = std::min<size_t>(random() % 6, draft.text().size() - offset);
        selection.add(
            fix_of({{name, offset, length, random_text(random, 4), base::content_hash(draft.text())}}));
      }
      llvm::cantFail(draft.apply(selection.by_file()[name]));
    }
    diff += unified_diff(draft);
    expected[name] = draft.text();
  }
  std::filesystem::current_path(previous);
  workspace.write("all.diff", diff);
  const auto outcome = workspace.run(
      "(cd git && git init -q && git apply --whitespace=nowarn ../all.diff) && "
      "patch -d patch -p1 -s -F0 --binary < all.diff");
  ASSERT_EQ(outcome.status, 0) << outcome.err << outcome.out;
  for (const auto& [name, text] : expected) {
    EXPECT_EQ(workspace.read("git/" + name), text) << name;
    EXPECT_EQ(workspace.read("patch/" + name), text) << name;
  }
}

}  // namespace
}  // namespace kernfit::edits
