#include "check/sources.h"

#include <llvm/Support/FileSystem.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/walk.h"
#include "check/cuda_hosts.h"
#include "check/opencl_hosts.h"
#include "report/rule_ids.h"
#include "rules/porting/project_text.h"

namespace kernfit::check {
namespace {

// Text may have a stray NUL in a comment; programs, archives and pictures have many near their start.
bool looks_binary(llvm::StringRef bytes) { return bytes.take_front(8192).count('\0') > 4; }

// A header or .cpp file that the user names is CUDA if it reads like it, whatever the build says.
void add_named_cuda_files(Sources& sources, const flags::CompileFlags& flags, const base::FileStore& store) {
  std::set<std::string> known;
  for (const flags::Unit& unit : sources.units) known.insert(unit.file);
  for (const std::string& root : sources.roots) {
    const llvm::StringRef extension = llvm::StringRef(root).rsplit('.').second;
    if (known.contains(root) ||
        !llvm::is_contained({"h", "hh", "hpp", "hxx", "inl", "c", "cc", "cpp", "cxx"}, extension))
      continue;
    const std::string text = store.read_or_empty(root);
    if (text.find("__global__") != std::string::npos || text.find("__device__") != std::string::npos)
      sources.units.push_back({root, flags::Language::cuda, flags});
  }
}

}  // namespace

std::string unreadable_because(const std::string& file, const base::FileStore& store) {
  auto bytes = store.read(file);
  if (!bytes) return llvm::toString(bytes.takeError());
  return looks_binary(*bytes)
             ? base::display_path(file) + ": a binary file, not source code; try `kernfit inspect`"
             : "";
}

bool Sources::is_named(llvm::StringRef file) const {
  return llvm::any_of(roots, [&](const std::string& root) { return base::is_within(file, root); });
}

llvm::Expected<Sources> find_sources(builds::BuildQuery query, const base::IgnoreList& excluded) {
  Sources sources;
  for (const std::string& named : query.roots) {
    const std::string& root = sources.roots.emplace_back(base::real_path(named));
    if (llvm::sys::fs::is_directory(root)) {
      const base::Listing listing = base::list_project_files(root, excluded);
      llvm::append_range(sources.files, listing.files);
      for (const auto& [directory, cause] : listing.unreadable) {
        if (directory == root) return failure("{0}: cannot read: {1}", named, cause);
        sources.findings.push_back(
            {report::Rule::incomplete_analysis, "this folder cannot be read: " + cause, {directory}});
      }
    } else if (const std::string cause = unreadable_because(named, query.store); !cause.empty()) {
      return failure("{0}", cause);
    } else if (!excluded.covers(root)) {
      sources.files.push_back(root);
    }
  }
  llvm::sort(sources.files);
  sources.files.erase(llvm::unique(sources.files), sources.files.end());

  query.roots = sources.roots;
  query.files = sources.files;
  auto builds = builds::read_builds(query);
  if (!builds) return builds.takeError();
  sources.units = std::move(builds->units);
  // A build may compile files that the walk left out.
  llvm::erase_if(sources.units, [&](const flags::Unit& unit) {
    return !llvm::binary_search(sources.files, unit.file) &&
           (excluded.covers(unit.file) ||
            (!unit.path_in_build.empty() && excluded.covers(unit.path_in_build)));
  });
  sources.other_commands = std::move(builds->other_commands);
  sources.build_files = std::move(builds->files);
  llvm::append_range(sources.findings, builds->findings);
  add_named_cuda_files(sources, builds->given, query.store);
  add_opencl_hosts(sources, builds->given, query);
  add_cuda_hosts(sources, query);
  llvm::copy_if(sources.files, std::back_inserter(sources.cuda_users), [&](const std::string& file) {
    return rules::is_cuda_source(file) ||
           (rules::is_c_family(file) && rules::mentions_cuda(query.store.read_or_empty(file)));
  });
  std::ranges::stable_sort(sources.units, {}, &flags::Unit::file);
  return sources;
}

std::vector<std::string> files_around(const Sources& sources) {
  std::set<std::string> repositories;
  for (const std::string& root : sources.roots) repositories.insert(base::repository_root(root));
  std::vector<std::string> files = sources.files;
  for (const std::string& repository : repositories)
    if (!repository.empty() && !llvm::is_contained(sources.roots, repository))
      llvm::append_range(files, base::list_project_files(repository).files);
  return files;
}

}  // namespace kernfit::check
