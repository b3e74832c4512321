#include "base/walk.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/files.h"

namespace kernfit::base {
namespace {

namespace fs = llvm::sys::fs;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

bool holds_no_sources(llvm::StringRef name) {
  return name.starts_with(".") || llvm::is_contained({"CMakeFiles", "node_modules", "__pycache__"}, name);
}

struct Walker {
  const IgnoreList& excluded;
  IgnoreList ignored;
  Listing listing;

  void read_patterns(const std::string& file, llvm::StringRef base) {
    ignored.add(llvm::expectedToOptional(read_file(file)).value_or(""), base);
  }

  void read_patterns_down_to(llvm::StringRef directory, llvm::StringRef repository) {
    if (directory != repository) read_patterns_down_to(parent_path(directory), repository);
    read_patterns(directory.str() + "/.gitignore", directory);
  }

  void walk(const std::string& directory, bool is_top) {
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error, /*follow_symlinks=*/false), end;
         !error && entry != end; entry.increment(error))
      entries.push_back(*entry);
    if (error) listing.unreadable.push_back({directory, error.message()});
    const auto holds = [&](llvm::StringRef name) {
      return llvm::any_of(entries,
                          [&](const fs::directory_entry& entry) { return filename(entry.path()) == name; });
    };
    if (!is_top && (holds("pyvenv.cfg") || holds("conda-meta"))) return;

    const size_t outer_patterns = ignored.size();
    if (holds(".gitignore")) read_patterns(directory + "/.gitignore", directory);
    for (const fs::directory_entry& entry : entries) visit(entry.path(), entry.type());
    ignored.truncate(outer_patterns);
  }

  void visit(const std::string& path, fs::file_type type) {
    const bool is_directory = type == fs::file_type::directory_file;
    if (ignored.ignores(path, is_directory) || excluded.ignores(path, is_directory)) return;
    if (is_directory && !holds_no_sources(filename(path))) walk(path, /*is_top=*/false);
    if (type == fs::file_type::regular_file) listing.files.push_back(path);
    if (type == fs::file_type::symlink_file && fs::is_regular_file(path))
      listing.files.push_back(real_path(path));
  }
};

}  // namespace

Listing list_project_files(const std::string& directory, const IgnoreList& excluded) {
  Walker walker{excluded};
  if (const std::string repository = repository_root(directory); !repository.empty()) {
    walker.read_patterns(repository + "/.git/info/exclude", repository);
    if (directory != repository) walker.read_patterns_down_to(parent_path(directory), repository);
    // Whoever names an ignored folder wants what is in it.
    if (walker.ignored.covers(directory + "/?")) walker.ignored = {};
  }
  walker.walk(directory, /*is_top=*/true);
  std::vector<std::string>& files = walker.listing.files;
  llvm::sort(files);
  files.erase(llvm::unique(files), files.end());
  return std::move(walker.listing);
}

std::vector<std::string> list_directory(llvm::StringRef directory, llvm::StringRef prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    if (filename(entry->path()).starts_with(prefix)) paths.push_back(entry->path());
  llvm::sort(paths);
  return paths;
}

std::string repository_root(llvm::StringRef path) {
  for (; !path.empty(); path = parent_path(path))
    if (fs::exists(path + "/.git")) return path.str();
  return "";
}

}  // namespace kernfit::base
