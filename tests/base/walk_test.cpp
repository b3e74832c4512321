#include "base/walk.h"

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::base {
namespace {

std::string listed(const test::Workspace& folder, llvm::StringRef directory = "") {
  std::string text;
  for (const std::string& file : list_project_files(folder.path(directory)).files)
    text += file.substr(folder.path().size() + 1) + "\n";
  return text;
}

TEST(Walk, IgnoresWhatGitIgnores) {
  const test::Workspace folder;
  for (const char* file : {"a.cu",
                           "a.o",
                           "keep.o",
                           "build/x.cu",
                           "src/build",
                           "src/gen/a.cu",
                           "src/deep/er/gen/b.cu",
                           "top.cu",
                           "src/top.cu",
                           "doc/a/b/c.tmp",
                           "doc/c.tmp",
                           "c.tmp",
                           "#x",
                           "t ",
                           "out/a",
                           "out/b",
                           "src/local.cu",
                           "local.cu",
                           "v1.cu",
                           "vx.cu"})
    folder.write(file, "");
  folder.write(".gitignore",
               "\xEF\xBB\xBF*.o\r\n!keep.o\nbuild/\n**/gen\n/top.cu  \ndoc/**/*.tmp\n# a.cu\n\\#x\nt\\ "
               "\nout/**\n!out/b\nv[0-9].cu\n");
  folder.write("src/.gitignore", "local.cu\n");
  const std::string git =
      folder.run("git init -q . && git ls-files -o --exclude-standard | LC_ALL=C sort").out;
  EXPECT_THAT(git, testing::HasSubstr("keep.o"));
  EXPECT_EQ(listed(folder), git);
  EXPECT_EQ(listed(folder, "src"), "src/.gitignore\nsrc/build\nsrc/top.cu\n");
  EXPECT_EQ(listed(folder, "build"), "build/x.cu\n");
}

TEST(Walk, SurvivesLinkLoopsAndSkipsEnvironments) {
  const test::Workspace folder;
  for (const char* file :
       {"src/a.cu", "env/pyvenv.cfg", "env/lib/b.cu", "b/CMakeFiles/id.cu", ".hidden/c.cu"})
    folder.write(file, "");
  folder.run("ln -s .. src/up; ln -s self.cu self.cu; ln -s src/a.cu alias.cu; mkfifo pipe.cu");
  EXPECT_EQ(listed(folder), "src/a.cu\n");
}

}  // namespace
}  // namespace kernfit::base
