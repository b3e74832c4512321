#include "project.h"

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace kernfit::test {

std::vector<catalog::Image> images(llvm::StringRef names) {
  std::vector<catalog::Image> all;
  for (const llvm::StringRef name : llvm::split(names, ' '))
    all.push_back({name.starts_with("sm") ? catalog::ImageKind::cubin : catalog::ImageKind::ptx,
                   *catalog::parse_target(name)});
  return all;
}

Project::Project(const Files& files) {
  write(".git/HEAD", "");
  write("a.cu", "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n");
  for (const auto& [name, text] : files) write(name, text);
}

builds::BuildQuery Project::query() const {
  builds::BuildQuery query{.roots = {base::real_path(path())},
                           .platform = {.toolkit = catalog::Version{12, 4}}};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(query.roots.front()))
    if (entry.is_regular_file()) query.files.push_back(entry.path());
  llvm::sort(query.files);
  return query;
}

builds::Builds Project::builds() const { return llvm::cantFail(builds::read_builds(query())); }

flags::Unit Project::unit(llvm::StringRef file) const {
  std::vector<flags::Unit> units = builds().units;
  std::erase_if(units, [&](const flags::Unit& one) { return one.file != base::real_path(path(file)); });
  EXPECT_EQ(units.size(), 1U) << file.str();
  return units.at(0);
}

std::string Project::targets(llvm::StringRef file) const {
  std::vector<std::string> all;
  for (const flags::Unit& one : builds().units)
    if (one.file == base::real_path(path(file))) all.push_back(describe(one.targets));
  return llvm::join(all, " | ");
}

std::string Project::place(const report::Location& where) const {
  return formatted("{0}:{1}:{2}", llvm::StringRef(where.file).substr(base::real_path(path()).size() + 1),
                   where.line, where.column);
}

std::vector<std::string> Project::findings() const {
  std::vector<std::string> all;
  for (const report::Finding& finding : builds().findings)
    all.push_back(formatted("{0} {1}", llvm::StringRef(place(finding.where)).rsplit(':').first,
                            report::info(finding.rule).name));
  return all;
}

void Project::apply(const builds::Edits& edits) const {
  ASSERT_TRUE(edits);
  std::vector<report::Edit> ordered = *edits;
  llvm::sort(ordered);
  for (const report::Edit& edit : llvm::reverse(ordered))
    llvm::cantFail(base::write_file(
        edit.file, llvm::cantFail(base::read_file(edit.file)).replace(edit.offset, edit.length, edit.text)));
}

void Project::fix() const {
  const std::vector<report::Finding> found = builds().findings;
  ASSERT_EQ(found.size(), 1U);
  ASSERT_TRUE(found[0].fix) << found[0].message;
  apply(found[0].fix->edits);
}

void expect_targets(llvm::StringRef name, llvm::StringRef before, std::initializer_list<Case> cases,
                    llvm::StringRef after) {
  for (const Case& one : cases) {
    const std::string text = (before + one.text + "\n" + after).str();
    const Project project({{name.str(), text}});
    EXPECT_EQ(project.targets(), one.targets) << text;
    project.write(name, base::kUtf8Bom.str() + llvm::join(llvm::split(text, '\n'), "\r\n"));
    EXPECT_EQ(project.targets(), one.targets) << "with CRLF and a BOM:\n" << text;
  }
}

}  // namespace kernfit::test
