#include "builds/builds.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "builds/database.h"
#include "builds/discovery.h"
#include "builds/precedence.h"
#include "builds/readers.h"
#include "builds/shell/dockerfile.h"
#include "flags/command_line.h"
#include "flags/spelling.h"

namespace kernfit::builds {
namespace {

std::optional<Language> language_of(llvm::StringRef file) {
  const std::string extension = llvm::sys::path::extension(file).lower();
  if (extension == ".cu" || extension == ".cuh") return Language::cuda;
  if (extension == ".cl" || extension == ".ocl") return Language::opencl;
  return std::nullopt;
}

Invocation read_given(const BuildQuery& query, Language language) {
  const auto is_clang_flag = [](llvm::StringRef flag) {
    return flag.starts_with("--offload-arch") || flag.starts_with("--cuda-gpu-arch");
  };
  const Compiler compiler = language == Language::opencl               ? Compiler::opencl
                            : llvm::any_of(query.flags, is_clang_flag) ? Compiler::clang
                                                                       : Compiler::nvcc;
  const std::vector<Traced> words(query.flags.begin(), query.flags.end());
  return read_arguments(compiler, words, base::absolute_path("."), query.platform, query.store);
}

void apply_given(const Invocation& given, Unit& unit) {
  CompileFlags& flags = unit.flags;
  flags.include_dirs.insert(flags.include_dirs.begin(), given.flags.include_dirs.begin(),
                            given.flags.include_dirs.end());
  llvm::append_range(flags.system_include_dirs, given.flags.system_include_dirs);
  llvm::append_range(flags.forced_includes, given.flags.forced_includes);
  llvm::append_range(flags.macros, given.flags.macros);
  if (!given.flags.standard.empty()) flags.standard = given.flags.standard;
  for (const auto flag :
       {&CompileFlags::fast_math, &CompileFlags::device_debug, &CompileFlags::relaxed_constexpr,
        &CompileFlags::extended_lambda, &CompileFlags::relocatable, &CompileFlags::single_precision_constants,
        &CompileFlags::per_thread_stream, &CompileFlags::extensible_whole_program})
    flags.*flag |= given.flags.*flag;
  if (given.targets.origin != TargetOrigin::nvcc_default) unit.targets = given.targets;
}

llvm::Expected<std::vector<Unit>> read_databases(llvm::ArrayRef<std::string> paths, const BuildQuery& query,
                                                 const llvm::StringSet<>& wanted) {
  // A header takes its flags from a neighbour, which need not be among the files.
  const bool needs_all =
      llvm::any_of(query.files, [](llvm::StringRef file) { return file.ends_with_insensitive(".cuh"); });

  std::vector<Unit> units;
  for (const std::string& path : paths) {
    auto bytes = query.store.read(path, kMaxDatabaseBytes);
    if (!bytes) return bytes.takeError();
    const auto database = std::make_shared<Document>(path, std::move(*bytes));
    auto more = read_database(
        *database, [&](llvm::StringRef file) { return needs_all || wanted.contains(file); }, query.platform,
        query.store);
    if (!more) return more.takeError();
    std::ranges::move(*more, std::back_inserter(units));
  }
  return units;
}

// The folder of the outermost build file above `file`; empty if there is none.
llvm::StringRef project_of(llvm::StringRef file, const llvm::StringSet<>& build_folders) {
  llvm::StringRef project;
  for (llvm::StringRef folder = file; !(folder = llvm::sys::path::parent_path(folder)).empty();)
    if (build_folders.contains(folder)) project = folder;
  return project;
}

// For a CUDA file that no build compiles.
Unit unbuilt_unit(const std::string& file, llvm::StringRef project, Neighbours& neighbours) {
  bool is_included = false;
  const Unit* nearest = project.empty() ? nullptr : neighbours.nearest(file, project, is_included);
  Unit unit = nearest ? *nearest : Unit();
  unit.file = file;
  unit.flags.complete = false;
  if (!nearest || (!is_included && !llvm::StringRef(file).ends_with_insensitive(".cuh")))
    unit.targets = unknown_targets(
        "no build that kernfit can follow compiles it; give nvcc's flags after `--`, or a compile database "
        "with -p",
        {});
  return unit;
}

// A build's findings matter if it builds one of the files, or if the user named the build file.
std::vector<report::Finding> findings_that_matter(llvm::ArrayRef<Build> builds,
                                                  const llvm::StringSet<>& files) {
  std::vector<report::Finding> findings;
  for (const Build& build : builds) {
    const bool builds_a_file =
        llvm::any_of(build.units, [&](const Unit& unit) { return files.contains(unit.file); });
    for (const report::Finding& finding : build.findings)
      if (builds_a_file || files.contains(finding.where.file)) findings.push_back(finding);
  }
  return findings;
}

void keep_first_at_each_place(std::vector<report::Finding>& findings) {
  std::set<report::Location> places;
  llvm::erase_if(findings,
                 [&](const report::Finding& finding) { return !places.insert(finding.where).second; });
}

// Whether a build file that cannot be read could have to do with one of the CUDA files.
bool may_matter(const report::Finding& problem, const llvm::StringSet<>& cuda_folders,
                const llvm::StringSet<>& build_folders, Documents& documents) {
  const llvm::StringRef folder = llvm::sys::path::parent_path(problem.where.file);
  const Document* document = documents.find(problem.where.file);
  const bool mentions_cuda =
      document && (document->text().contains_insensitive("cuda") || document->text().contains("nvcc"));
  const bool is_included = !llvm::is_contained({"CMakeLists.txt", "Makefile", "makefile"},
                                               llvm::sys::path::filename(problem.where.file));
  const llvm::StringRef project = project_of(problem.where.file, build_folders);
  return cuda_folders.contains((mentions_cuda || is_included) && !project.empty() ? project : folder);
}

// The folders that have a CUDA file of the query somewhere below them.
llvm::StringSet<> folders_with_cuda(const BuildQuery& query) {
  llvm::StringSet<> folders;
  for (llvm::StringRef path : query.files)
    if (language_of(path) == Language::cuda)
      while (!(path = llvm::sys::path::parent_path(path)).empty() && folders.insert(path).second) continue;
  return folders;
}

// The folder of a script counts as a project's only if the script compiles something below it.
void add_compiling_folders(llvm::ArrayRef<Build> builds, llvm::StringSet<>& folders) {
  for (const Build& build : builds) {
    const llvm::StringRef folder = llvm::sys::path::parent_path(build.file);
    if (llvm::any_of(build.units, [&](const Unit& unit) { return base::is_within(unit.file, folder); }))
      folders.insert(folder);
  }
}

// `compiled` is sorted by file.
std::vector<Unit> units_of_files(llvm::ArrayRef<std::string> files, llvm::ArrayRef<Unit> compiled,
                                 const llvm::StringSet<>& build_folders, const base::FileStore& store) {
  std::vector<Unit> units;
  Neighbours neighbours(compiled, store);
  for (const std::string& file : files) {
    const auto own = std::ranges::equal_range(compiled, file, {}, &Unit::file);
    llvm::append_range(units, own);
    const auto language = own.empty() ? language_of(file) : std::nullopt;
    if (language == Language::opencl) units.push_back({file, Language::opencl});
    if (language == Language::cuda)
      units.push_back(unbuilt_unit(file, project_of(file, build_folders), neighbours));
  }
  return units;
}

// The units as the builds have them. `keeps_targets` is false where the query replaces their targets, and
// with them what is wrong with those.
llvm::Expected<Builds> read_projects(const BuildQuery& query, bool keeps_targets) {
  auto found = find_build_files(query);
  if (!found) return found.takeError();
  Documents documents(query.store);
  Reading reading(documents, query.platform);
  reading.wanted.insert_range(query.files);
  auto recorded = read_databases(found->databases, query, reading.wanted);
  if (!recorded) return recorded.takeError();
  std::vector<Build> builds = read_build_files(*found, reading);
  add_compiling_folders(builds, found->folders);

  Builds result{.findings = findings_that_matter(builds, reading.wanted)};
  result.units = units_of_files(query.files, rank_units(builds, std::move(*recorded), result.findings),
                                found->folders, query.store);
  if (!keeps_targets) result.findings.clear();
  keep_first_at_each_place(reading.problems);
  const llvm::StringSet<> cuda_folders = folders_with_cuda(query);
  for (const report::Finding& problem : reading.problems)
    if (may_matter(problem, cuda_folders, found->folders, documents)) result.findings.push_back(problem);
  keep_first_at_each_place(result.findings);
  for (Unit& unit : result.units) {
    const std::string& setter = unit.targets.where.file;
    if (const Document* dockerfile = is_dockerfile(setter) ? documents.find(setter) : nullptr)
      unit.targets.toolkit = shell::toolkit_of_image(*dockerfile);
  }
  result.files = documents.paths();
  return result;
}

}  // namespace

void apply_given_flags(const BuildQuery& query, Unit& unit) {
  apply_given(read_given(query, unit.language), unit);
}

llvm::Expected<Builds> read_builds(const BuildQuery& query) {
  const Invocation cuda = read_given(query, Language::cuda);
  const Invocation opencl = read_given(query, Language::opencl);
  if (!cuda.problem.empty()) return failure("{0}", cuda.problem);
  // No build file bears on OpenCL, and a large project's take longer to read than a kernel takes to check.
  const auto is_opencl = [](const std::string& file) { return language_of(file) == Language::opencl; };
  const bool only_opencl =
      query.build_dir.empty() && !query.files.empty() && llvm::all_of(query.files, is_opencl);
  llvm::Expected<Builds> builds =
      only_opencl ? Builds{.units = units_of_files(query.files, {}, {}, query.store)}
                  : read_projects(query, cuda.targets.origin == TargetOrigin::nvcc_default);
  if (!builds) return builds;
  builds->given = opencl.flags;
  for (Unit& unit : builds->units) apply_given(unit.language == Language::cuda ? cuda : opencl, unit);
  return builds;
}

}  // namespace kernfit::builds
