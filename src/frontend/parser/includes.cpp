#include "frontend/parser/includes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "base/walk.h"
#include "frontend/parser/configured.h"
#include "frontend/parser/dialect.h"
#include "frontend/parser/file_system.h"
#include "frontend/parser/windows.h"

namespace kernfit::frontend {
namespace {

using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

// Where projects keep shared headers, tried in the folders above a file when the listing has no match.
constexpr const char* kUsualDirs[] = {"", "/include", "/inc", "/common", "/Common", "/common/inc", "/src"};
constexpr int kLevelsUp = 4;
constexpr size_t kMaxDepth = 200;  // as in Clang and GCC
constexpr size_t kMaxLeading = 256;
constexpr size_t kLibraryHeaderBytes = 16 << 10;  // a guess, as the scan does not read them

size_t shared_depth(llvm::StringRef a, llvm::StringRef b) {
  return std::count(a.begin(), std::ranges::mismatch(a, b).in1, '/');
}

}  // namespace

const IncludeScanner::File& IncludeScanner::read(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) {
    const std::string text = store_.read_or_empty(path);
    entry->second = {entry->first(), read_directives(text), text.size()};
  }
  return entry->second;
}

const IncludeScanner::Found* IncludeScanner::find(llvm::ArrayRef<std::string> dirs, const std::string& name) {
  for (const std::string& dir : dirs) {
    const std::string path = llvm::sys::path::is_absolute(name) ? name : dir + "/" + name;
    const auto [entry, is_new] = found_.try_emplace(path);
    if (is_new && (is_builtin_header(path) || llvm::sys::fs::is_regular_file(path) || store_.overlay(path)))
      entry->second = {base::real_path(path), llvm::sys::fs::is_symlink_file(path)};
    if (!entry->second.path.empty()) return &entry->second;
  }
  return nullptr;
}

const IncludeScanner::FilesByName& IncludeScanner::files_around(const std::string& file) {
  const auto list = [&](const std::string& root) -> const FilesByName* {
    const auto [project, is_new] = projects_.try_emplace(root);
    if (is_new && !root.empty())
      for (std::string& path : base::holds_many_projects(root) ? base::list_directory(root)
                                                               : base::list_project_files(root).files)
        project->second[filename(path)].push_back(std::move(path));
    return &project->second;
  };
  const FilesByName*& files = around_[file];
  if (files) return *files;
  files = list(base::repository_root(file));
  // A file that git ignores may be a project of its own. One that is not saved yet is in no listing.
  if (files->empty() ||
      (!llvm::is_contained(files->lookup(filename(file)), file) && llvm::sys::fs::exists(file)))
    files = list(base::project_root(file));
  return *files;
}

std::optional<std::string> IncludeScanner::guess_dir(const std::string& name, const std::string& includer,
                                                     const std::string& file) {
  const FilesByName& files = files_around(file);
  // The folder of the match nearest to the includer, and of those the least deep.
  const auto nearest = [&](const std::string& wanted) -> std::optional<std::string> {
    const auto rank = [&](llvm::StringRef match) {
      return std::pair(shared_depth(match, includer), -ssize_t(match.count('/')));
    };
    std::vector<std::string> matches = files.lookup(filename(wanted));
    std::erase_if(matches, [&](const std::string& match) { return !match.ends_with("/" + wanted); });
    if (matches.empty()) return std::nullopt;
    const std::string best = std::ranges::max(matches, {}, rank);
    return best.substr(0, best.size() - wanted.size() - 1);
  };
  if (auto dir = nearest(name)) return dir;

  llvm::StringRef above = parent_path(includer);
  for (int level = 0; level <= kLevelsUp && above.count('/') > 1; ++level, above = parent_path(above))
    for (const char* usual : kUsualDirs)
      if (std::string dir = above.str() + usual; find(dir, name)) return dir;
  if (const auto dir = nearest(name + kTemplateSuffix.str())) return kConfiguredRoot.str() + *dir;
  return std::nullopt;
}

// Goes through the includes of one file in the order of the preprocessor.
class IncludeScanner::Walk {
 public:
  Walk(IncludeScanner& scanner, const std::string& file, const flags::CompileFlags& flags,
       llvm::ArrayRef<std::string> library_dirs)
      : scanner_(scanner), file_(file), flags_(flags), library_dirs_(library_dirs) {
    for (const llvm::StringRef macro : flags.macros) guards_.insert(macro.drop_front(2).split('=').first);
  }

  // `leads` says that nothing but leading headers has come before the file.
  void visit(const std::string& path, bool leads) {
    const File& file = scanner_.read(path);
    visited_.insert(&file);
    result.project_files.push_back(file.path);
    result.library_settings.insert(file.directives.library_settings.begin(),
                                   file.directives.library_settings.end());
    for (Open& outer : open_)
      outer.is_observed |=
          !outer.guard.empty() && llvm::StringRef(file.directives.conditions).contains(outer.guard);
    unclaimed_bytes_ += file.bytes;
    const size_t leading_before = result.leading.size();
    const std::string& guard = file.directives.guard;
    leads &= guard.empty() || guards_.insert(guard).second;
    open_.push_back({path, leads && !guard.empty() ? " " + guard + " " : ""});
    for (const Include& include : file.directives.includes)
      leads = follow(include, path, leads && include.leading);
    if (open_.back().is_observed) result.leading.resize(leading_before);
    open_.pop_back();
  }

  void force(const std::string& name, const std::string& file) {
    follow({name, /*quoted=*/llvm::sys::path::is_absolute(name)}, file, /*leads=*/false);
  }

  Includes result;

 private:
  struct Open {
    llvm::StringRef path;
    std::string guard;
    bool is_observed = false;  // what it includes tests its guard, and so cannot be read before it
  };

  // Returns whether the next include may lead too.
  bool follow(const Include& include, const std::string& includer, bool leads) {
    const std::string name = flags_.windows ? as_on_disk(include.name, includer) : include.name;
    const Found* found = include.quoted ? scanner_.find(parent_path(includer).str(), name) : nullptr;
    if (!found) found = scanner_.find(flags_.include_dirs, name);
    if (!found && (scanner_.find(flags_.system_include_dirs, name) || scanner_.find(library_dirs_, name)))
      return add_library_header(name, include, leads);
    if (!found) found = guess(name, includer);
    if (found && base::starts_with_any(name, kEmbeddedLibraries))
      return add_library_header(found->path, include, leads);
    // A link's own includes are sought beside the link.
    return found && enter(found->path, leads && !found->is_link);
  }

  // The name that leads to what Windows would find.
  std::string as_on_disk(const std::string& name, llvm::StringRef includer) const {
    std::vector<std::string> dirs{parent_path(includer).str()};
    llvm::append_range(dirs, flags_.include_dirs);
    for (const std::string& dir : dirs)
      if (const std::string path = resolve_as_windows(dir + "/" + name); llvm::sys::fs::is_regular_file(path))
        return llvm::StringRef(path).take_back(name.size()).str();
    return llvm::sys::path::convert_to_slash(name, llvm::sys::path::Style::windows);
  }

  bool may_be_defined(llvm::StringRef macro) const {
    const std::string word = " " + macro.str() + " ";
    return base::starts_with_any(macro, {"_", "CU"}) || guards_.contains(macro) ||
           llvm::any_of(visited_, [&](const File* file) {
             return llvm::StringRef(file->directives.defined).contains(word);
           });
  }

  bool add_library_header(const std::string& name, const Include& include, bool leads) {
    result.library_headers.insert(name);
    if (include.under.empty() || may_be_defined(include.under)) result.likely_headers.insert(name);
    if (leads) lead({name, /*of_library=*/true, kLibraryHeaderBytes});
    return leads;
  }

  const Found* guess(const std::string& name, const std::string& includer) {
    if (const Found* found = scanner_.find(result.guessed_dirs, name)) return found;
    const auto dir = scanner_.guess_dir(name, includer, file_);
    if (!dir || llvm::is_contained(result.guessed_dirs, *dir)) return nullptr;
    result.guessed_dirs.push_back(*dir);
    return scanner_.find(*dir, name);
  }

  bool enter(const std::string& path, bool leads) {
    const bool is_new = !visited_.contains(&scanner_.read(path));
    if (const auto open = std::ranges::find(open_, path, &Open::path); open != open_.end()) {
      open->is_observed = true;
      return false;
    }
    if (open_.size() >= kMaxDepth) return false;
    const size_t unclaimed_before = unclaimed_bytes_;
    if (is_new) visit(path, leads);
    if (!leads || !scanner_.read(path).directives.guarded) return false;
    lead({path, /*of_library=*/false, unclaimed_bytes_ - unclaimed_before});
    unclaimed_bytes_ = unclaimed_before;
    return true;
  }

  void lead(LeadingHeader header) {
    if (result.leading.size() < kMaxLeading &&
        !llvm::is_contained(llvm::map_range(result.leading, std::mem_fn(&LeadingHeader::name)), header.name))
      result.leading.push_back(std::move(header));
  }

  IncludeScanner& scanner_;
  const std::string& file_;
  const flags::CompileFlags& flags_;
  llvm::ArrayRef<std::string> library_dirs_;
  std::vector<Open> open_;
  llvm::DenseSet<const File*> visited_;
  llvm::StringSet<> guards_;  // a file whose guard is among these may be skipped whole
  size_t unclaimed_bytes_ = 0;
};

Includes IncludeScanner::scan(const std::string& file, const flags::CompileFlags& flags,
                              const std::vector<std::string>& library_dirs) {
  Walk walk(*this, file, flags, library_dirs);
  if (flags.extended_lambda)
    walk.result.library_headers = walk.result.likely_headers = {"functional"};  // through cuda_runtime.h
  for (const std::string& forced : flags.forced_includes) walk.force(forced, file);
  walk.visit(file, /*leads=*/true);
  return std::move(walk.result);
}

}  // namespace kernfit::frontend
