#include "base/files.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "base/text.h"
#include "support/workspace.h"

namespace kernfit::base {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, PrintableReplacesWhatSteersATerminal) {
  EXPECT_EQ(printable("a\x1b[2Jb\xff\té\u202e\n"), "a\uFFFD[2Jb\uFFFD\té\uFFFD\n");
}

TEST(Text, NearWordsComeNearestFirst) {
  EXPECT_THAT(near_words("toolkt", {"driver", "toolkits", "Toolkit"}), ElementsAre("Toolkit", "toolkits"));
}

TEST(LineIndex, CountsEveryLineEndingAndNoByteOrderMark) {
  const LineIndex lines("\xEF\xBB\xBFone\r\ntwo\rsix\nten");
  EXPECT_EQ(lines.position(4).column, 2U);
  EXPECT_EQ(lines.position(8).line, 2U);
  EXPECT_EQ(lines.line(1), "one");
  EXPECT_EQ(lines.line(3), "six");
  EXPECT_EQ(lines.line(4), "ten");
  EXPECT_EQ(lines.line(5), "");
}

TEST(Files, WritingKeepsLinksAndPermissions) {
  const test::Workspace folder;
  folder.run("echo old > real; chmod 750 real; ln -s real link");
  EXPECT_EQ(llvm::toString(write_file(folder.path("link"), "new")), "");
  EXPECT_EQ(folder.run("readlink link; stat -c %a real; cat real; ls -A | wc -l").out, "real\n750\nnew2\n");
}

TEST(Files, AWriteThatRunsOutOfRoomLeavesTheFileAsItWas) {
  const test::Workspace folder;
  folder.write("file", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{4, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string message = llvm::toString(write_file(folder.path("file"), "longer than the limit"));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(message, HasSubstr("file: cannot write: File too large"));
  EXPECT_EQ(folder.run("ls -A; cat file").out, "file\nold");
}

TEST(Files, AFolderMayHaveAPercentSignInItsName) {
  const test::Workspace folder;
  folder.write("my%20code/file", "old");
  EXPECT_EQ(llvm::toString(write_file(folder.path("my%20code/file"), "new")), "");
  EXPECT_EQ(folder.read("my%20code/file"), "new");
}

TEST(Files, AnAbsolutePathHasNoDots) {
  EXPECT_EQ(absolute_path("../c/./d/", "/a/b"), "/a/c/d");
  EXPECT_EQ(absolute_path("/c", "/a"), "/c");
  EXPECT_EQ(absolute_path("c", "/"), "/c");
  EXPECT_EQ(absolute_path("", "/a"), "/a");
  EXPECT_EQ(absolute_path("c", "b"), absolute_path(".") + "/b/c");
}

TEST(Files, ReadingNamesTheFileAndTheCause) {
  const test::Workspace folder;
  folder.write("big", std::string(2 << 20, 'x'));
  EXPECT_THAT(llvm::toString(read_file(folder.path("absent")).takeError()),
              HasSubstr("absent: cannot read: No such file"));
  EXPECT_THAT(llvm::toString(read_file(folder.path("big"), 1 << 20).takeError()),
              HasSubstr("limit of 1 MiB"));
}

TEST(Files, WithinComparesWholeComponents) {
  EXPECT_TRUE(is_within("/a/b/c", "/a/b"));
  EXPECT_TRUE(is_within("/a", "/"));
  EXPECT_FALSE(is_within("/a/bc", "/a/b"));
}

}  // namespace
}  // namespace kernfit::base
