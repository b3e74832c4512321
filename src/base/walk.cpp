#include "base/walk.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <map>

#include "base/files.h"
#include "base/text.h"

namespace kernfit::base {
namespace {

namespace fs = llvm::sys::fs;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

// The AppleDouble files that macOS adds to archives and foreign disks have the extension of the real one.
bool is_scratch(llvm::StringRef name) {
  return name.starts_with("._") || llvm::is_contained({".git", "CMakeFiles", "__pycache__"}, name);
}

struct Entries {
  explicit Entries(const std::string& directory) {
    for (fs::directory_iterator entry(directory, error, /*follow_symlinks=*/false), end;
         !error && entry != end; entry.increment(error))
      all.push_back(*entry);
  }

  bool has(llvm::StringRef name) const {
    return llvm::any_of(all, [&](const fs::directory_entry& entry) {
      llvm::StringRef path = entry.path();
      return path.consume_back(name) && path.ends_with("/") && fs::exists(entry.path());
    });
  }

  std::error_code error;
  std::vector<fs::directory_entry> all;
};

}  // namespace

class Walker {
 public:
  Walker(const std::string& directory, IgnoreList excluded, bool takes_ignored = false)
      : excluded_(std::move(excluded)),
        takes_ignored_(takes_ignored),
        top_{directory, repository_root(directory)} {
    if (!top_.repository.empty()) {
      read_patterns(exclude_file(top_.repository), top_.repository);
      if (directory != top_.repository) read_patterns_down_to(parent_path(directory));
      // Whoever names an ignored folder wants what is in it.
      if (ignored_.covers(directory + "/?")) ignored_ = {};
    }
    read_patterns(directory + "/.gitignore", directory);
  }

  Listing list() && {
    walk(top_, Entries(top_.path));
    llvm::sort(listing_.files);
    listing_.files.erase(llvm::unique(listing_.files), listing_.files.end());
    return std::move(listing_);
  }

  ProjectFolder::Standing standing_of(llvm::StringRef file) {
    using enum ProjectFolder::Standing;
    if (!is_within(file, top_.path)) return outside;
    const llvm::scope_exit forget([this, outer = ignored_.size()] { ignored_.truncate(outer); });
    std::optional<Folder> folder = top_;
    for (size_t end = top_.path.size(); folder && (end = file.find('/', end + 1)) != llvm::StringRef::npos;)
      folder = enter(*folder, file.take_front(end).str(),
                     [&](llvm::StringRef name) { return fs::exists(file.take_front(end + 1) + name); });
    if (!folder || visibility(*folder, file.str(), /*is_directory=*/false) == Visibility::hidden)
      return left_out;
    return top_.repository.empty() || folder->repository == top_.repository ? listed : in_submodule;
  }

 private:
  struct Folder {
    std::string path;
    std::string repository;
    bool only_tracked = false;  // it is ignored, but git tracks something in it
  };

  enum class Visibility { hidden, tracked, plain };

  void read_patterns(const std::string& file, llvm::StringRef base) {
    ignored_.add(llvm::expectedToOptional(read_file(file)).value_or(""), base);
  }

  void read_patterns_down_to(llvm::StringRef directory) {
    if (directory != top_.repository) read_patterns_down_to(parent_path(directory));
    read_patterns(directory.str() + "/.gitignore", directory);
  }

  Visibility visibility(const Folder& parent, const std::string& path, bool is_directory) {
    const llvm::StringRef name = llvm::StringRef(path).rsplit('/').second;
    if (is_scratch(name) || excluded_.ignores(path, is_directory)) return Visibility::hidden;
    const bool is_ignored = parent.only_tracked ||
                            (is_directory && (name.starts_with(".") || name == "node_modules")) ||
                            (!takes_ignored_ && ignored_.ignores(path, is_directory));
    if (!is_ignored) return Visibility::plain;
    if (parent.repository.empty()) return Visibility::hidden;
    const auto [tracked, is_new] = tracked_.try_emplace(parent.repository);
    if (is_new) tracked->second = tracked_files(parent.repository);
    const std::string wanted = is_directory ? path + "/" : path;
    const auto next = llvm::lower_bound(tracked->second, wanted);
    return next != tracked->second.end() && (is_directory ? next->starts_with(wanted) : *next == wanted)
               ? Visibility::tracked
               : Visibility::hidden;
  }

  // Adds the folder's ignore patterns, which the caller takes away again. `has` tells of the names in it.
  std::optional<Folder> enter(const Folder& parent, const std::string& path,
                              llvm::function_ref<bool(llvm::StringRef)> has) {
    const Visibility seen = visibility(parent, path, /*is_directory=*/true);
    if (seen == Visibility::hidden || has("pyvenv.cfg") || has("conda-meta")) return std::nullopt;
    if (has(".gitignore")) read_patterns(path + "/.gitignore", path);
    return Folder{path, has(".git") ? path : parent.repository, seen == Visibility::tracked};
  }

  void walk(const Folder& folder, const Entries& entries) {
    if (entries.error) listing_.unreadable.push_back({folder.path, entries.error.message()});
    for (const fs::directory_entry& entry : entries.all) {
      const std::string& path = entry.path();
      const bool is_link = entry.type() == fs::file_type::symlink_file;
      // One link is followed on any way down, and never back up, so that the walk ends.
      const bool follows = is_link && takes_ignored_ && fs::is_directory(path) &&
                           real_path(folder.path) == folder.path && !is_within(folder.path, real_path(path));
      if (entry.type() == fs::file_type::directory_file || follows) {
        const size_t outer_patterns = ignored_.size();
        std::optional<Entries> inside;
        const auto has = [&](llvm::StringRef name) {
          return (inside ? *inside : inside.emplace(path)).has(name);
        };
        if (const auto inner = enter(folder, path, has)) walk(*inner, inside.value());
        ignored_.truncate(outer_patterns);
      } else if ((is_link ? fs::is_regular_file(path) : entry.type() == fs::file_type::regular_file) &&
                 visibility(folder, path, /*is_directory=*/false) != Visibility::hidden) {
        listing_.files.push_back(is_link ? real_path(path) : path);
      }
    }
  }

  IgnoreList excluded_;
  bool takes_ignored_;
  Folder top_;
  IgnoreList ignored_;
  std::map<std::string, std::vector<std::string>> tracked_;  // by repository
  Listing listing_;
};

Listing list_project_files(const std::string& directory, const IgnoreList& excluded) {
  return Walker(directory, excluded).list();
}

Listing list_ignored_files_too(const std::string& directory, const IgnoreList& excluded) {
  return Walker(directory, excluded, /*takes_ignored=*/true).list();
}

ProjectFolder::ProjectFolder(const std::string& directory, const IgnoreList& excluded)
    : walker_(std::make_unique<Walker>(directory, excluded)) {}
ProjectFolder::ProjectFolder(ProjectFolder&&) noexcept = default;
ProjectFolder::~ProjectFolder() = default;

ProjectFolder::Standing ProjectFolder::standing_of(llvm::StringRef file) {
  return walker_->standing_of(file);
}

std::vector<std::string> list_directory(llvm::StringRef directory, llvm::StringRef prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    if (filename(entry->path()).starts_with(prefix)) paths.push_back(entry->path());
  llvm::sort(paths);
  return paths;
}

bool holds_many_projects(llvm::StringRef directory) {
  llvm::SmallString<128> home;
  const auto permissions = llvm::sys::fs::getPermissions(directory);
  return directory == "/" || (llvm::sys::path::home_directory(home) && directory == home) ||
         (permissions && (*permissions & llvm::sys::fs::sticky_bit));
}

std::string project_root(llvm::StringRef file) {
  const auto marks_project = [](llvm::StringRef entry) {
    const std::string name = llvm::sys::path::filename(entry).lower();
    return name.ends_with(".sln") ||
           starts_with_any(name, {"makefile", "cmakelists.txt", "configure", "setup.py", "pyproject.toml",
                                  "meson.build", "kernfit.toml", "license", "licence", "copying"});
  };
  const std::string working = real_path(".");
  llvm::StringRef marked;
  llvm::StringRef unmarked = llvm::sys::path::parent_path(file);
  for (llvm::StringRef folder = unmarked;
       !folder.empty() && !holds_many_projects(folder) && !llvm::sys::fs::exists(folder + "/.git");
       folder = llvm::sys::path::parent_path(folder)) {
    if (llvm::any_of(list_directory(folder), marks_project)) marked = folder;
    if (folder == working) unmarked = folder;
  }
  return (marked.empty() ? unmarked : marked).str();
}

}  // namespace kernfit::base
