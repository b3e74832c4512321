#include "builds/eval/documents.h"

#include <fnmatch.h>
#include <glob.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "base/error.h"
#include "base/walk.h"

namespace kernfit::builds {
namespace {

constexpr llvm::StringLiteral kWildcards = "*?[\\";

std::string with_wildcards_escaped(llvm::StringRef path) {
  std::string pattern;
  for (const char c : path) pattern += kWildcards.contains(c) ? std::string{'\\', c} : std::string(1, c);
  return pattern;
}

}  // namespace

llvm::Expected<const Document*> Documents::open(llvm::StringRef path, Dialect dialect) {
  if (!by_path_.contains(path)) {
    if (!on_disk_) return failure("{0}: no such file", path);
    auto document = read_document(store_, path);
    if (!document) return document.takeError();
    by_path_[path] = std::move(*document);
  }
  // A file of settings that both make and a script read must stay fit for the shell.
  Document& document = *by_path_[path];
  if (document.dialect() == Dialect::words) document.set_dialect(dialect);
  return &document;
}

const Document* Documents::find(llvm::StringRef path, Dialect dialect) {
  return exists(path) ? llvm::expectedToOptional(open(path, dialect)).value_or(nullptr) : nullptr;
}

void Documents::add(llvm::StringRef path, std::string bytes) {
  by_path_[path] = std::make_shared<Document>(path.str(), std::move(bytes));
}

std::vector<std::string> Documents::paths() const { return {by_path_.keys().begin(), by_path_.keys().end()}; }

bool Documents::exists(llvm::StringRef path) const {
  return by_path_.contains(path) || (on_disk_ && store_.exists(path));
}

bool Documents::has_program(llvm::StringRef name) const {
  if (name.contains('/')) return !name.starts_with("/") || exists(name);
  return on_disk_ && !name.empty() && llvm::sys::findProgramByName(name);
}

bool Documents::is_directory(llvm::StringRef path) const {
  return on_disk_ && llvm::sys::fs::is_directory(path);
}

std::vector<std::string> Documents::glob(llvm::StringRef pattern) const {
  if (!on_disk_) return {};
  llvm::StringRef folder = pattern;
  while (folder.find_first_of(kWildcards) != llvm::StringRef::npos && !is_directory(folder))
    folder = llvm::sys::path::parent_path(folder);
  if (const auto [parent, name] = pattern.rsplit('/');
      parent == folder && !name.empty() && !parent.empty() && !parent.ends_with("/"))
    return glob_in(folder, name);
  glob_t found{};
  ::glob((with_wildcards_escaped(folder) + pattern.substr(folder.size())).str().c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// Each recipe of a makefile may ask, so a folder is listed once.
std::vector<std::string> Documents::glob_in(llvm::StringRef folder, llvm::StringRef name) const {
  const auto [listing, is_new] = listings_.try_emplace(folder);
  if (is_new) listing->second = base::list_directory(folder);
  const std::string start = (folder + "/" + name.take_front(name.find_first_of(kWildcards))).str();
  const std::string name_pattern = name.str();
  std::vector<std::string> paths;
  for (auto path = llvm::lower_bound(listing->second, start);
       path != listing->second.end() && path->starts_with(start); ++path)
    if (fnmatch(name_pattern.c_str(), path->c_str() + folder.size() + 1, FNM_PERIOD) == 0)
      paths.push_back(*path);
  return paths;
}

std::vector<std::string> Documents::glob_below(llvm::StringRef pattern) const {
  const auto [folders, name] = pattern.rsplit('/');
  const std::string name_pattern = name.str();
  std::vector<std::string> paths;
  for (const std::string& folder : glob(folders)) {
    std::error_code error;
    for (llvm::sys::fs::recursive_directory_iterator at(folder, error, /*follow_symlinks=*/false), end;
         !error && at != end; at.increment(error)) {
      const std::string file = llvm::sys::path::filename(at->path()).str();
      if (file == ".git") at.no_push();
      if (at->type() != llvm::sys::fs::file_type::directory_file &&
          fnmatch(name_pattern.c_str(), file.c_str(), 0) == 0)
        paths.push_back(at->path());
    }
  }
  llvm::sort(paths);
  return paths;
}

std::vector<std::string> Documents::glob_with_double_star(llvm::StringRef pattern) const {
  const auto [folder, below] = pattern.split("/**");
  return below.empty() ? glob(pattern) : glob_below((folder + below).str());
}

}  // namespace kernfit::builds
