#include "builds/builds.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "builds/database.h"
#include "builds/discovery.h"
#include "builds/plans.h"
#include "builds/precedence.h"
#include "builds/readers.h"
#include "builds/shell/dockerfile.h"
#include "flags/command_line.h"
#include "flags/options.h"
#include "flags/spelling.h"

namespace kernfit::builds {
namespace {

std::optional<Language> language_of(llvm::StringRef file) {
  const std::string extension = llvm::sys::path::extension(file).lower();
  if (extension == ".cu" || extension == ".cuh") return Language::cuda;
  if (extension == ".cl" || extension == ".ocl") return Language::opencl;
  return std::nullopt;
}

bool is_under_a_root(llvm::StringRef path, const BuildQuery& query) {
  return llvm::any_of(query.roots, [&](const std::string& root) { return base::is_within(path, root); });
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
  for (Setting setting : given.settings) {
    if (setting.kind == Setting::Kind::standard)
      llvm::erase_if(unit.settings, [&](const Setting& own) { return own.kind == setting.kind; });
    // Users pass on host flags too, for which their build has -Xcompiler.
    if (is_host_option(setting.value)) continue;
    setting.where = {unit.file, 1, 1};
    unit.settings.push_back(std::move(setting));
  }
  for (const auto flag :
       {&CompileFlags::fast_math, &CompileFlags::device_debug, &CompileFlags::relaxed_constexpr,
        &CompileFlags::extended_lambda, &CompileFlags::relocatable, &CompileFlags::single_precision_constants,
        &CompileFlags::per_thread_stream, &CompileFlags::extensible_whole_program})
    flags.*flag |= given.flags.*flag;
  // With -c or the like they are a whole command, and otherwise may be only what the user thought to matter.
  flags.switches_known |= given.flags.switches_known && !given.links;
  flags.device_only |= given.flags.device_only;
  if (given.targets.origin != TargetOrigin::nvcc_default) unit.targets = given.targets;
}

llvm::Expected<std::vector<Unit>> read_databases(llvm::ArrayRef<std::string> paths, const BuildQuery& query,
                                                 Reading& reading) {
  // A header takes its flags from a neighbour, which need not be among the files.
  const bool needs_all =
      llvm::any_of(query.files, [](llvm::StringRef file) { return file.ends_with_insensitive(".cuh"); });

  std::vector<Unit> units;
  for (const std::string& path : paths) {
    auto bytes = query.store.read(path, kMaxDatabaseBytes);
    if (!bytes) return bytes.takeError();
    const auto database = std::make_shared<Document>(path, std::move(*bytes));
    const auto is_wanted = [&](llvm::StringRef file) {
      return needs_all || reading.wanted.contains(file) || is_under_a_root(file, query);
    };
    auto more = read_database(*database, is_wanted, query.roots, reading);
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
  unit.flags.switches_known = false;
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

// The files under the roots that a build compiles, though they are ignored or behind a link. Adds them to
// `wanted`.
std::vector<std::string> files_left_out(const BuildQuery& query, llvm::ArrayRef<Unit> compiled,
                                        llvm::StringSet<>& wanted) {
  std::vector<std::string> files;
  for (const Unit& unit : compiled)
    if (!wanted.contains(unit.file) &&
        (is_under_a_root(unit.file, query) || is_under_a_root(unit.path_in_build, query)) &&
        query.store.exists(unit.file) && wanted.insert(unit.file).second)
      files.push_back(unit.file);
  return files;
}

// Those in a build file that the user named, or that sets the targets of a file that is checked.
std::vector<Unit> other_commands_that_matter(std::vector<Build>& builds, llvm::ArrayRef<Unit> units,
                                             const BuildQuery& query) {
  llvm::StringSet<> files;
  llvm::StringSet<> stems;
  for (const std::string& file : query.files) {
    files.insert(file);
    stems.insert(llvm::sys::path::stem(file));
  }
  for (const Unit& unit : units) files.insert(unit.targets.where.file);
  std::vector<Unit> commands;
  for (Build& build : builds)
    for (Unit& command : build.other_commands) {
      // The project may bring a library of that name along.
      llvm::erase_if(command.settings, [&](const Setting& setting) {
        return setting.kind == Setting::Kind::library && stems.contains("lib" + setting.value);
      });
      if (!build.generated && files.contains(command.file)) commands.push_back(std::move(command));
    }
  return commands;
}

bool mentions_cuda_files(const Document* build) {
  return build && build->text().contains(".cu") &&
         llvm::any_of(llvm::split(build->text(), '\n'),
                      [](llvm::StringRef line) { return line.split('#').first.contains(".cu"); });
}

// Where a build file gave no unit at all, the files below it point to it as the build that was not read.
void blame_unread_builds(const BuildFiles& found, llvm::ArrayRef<Unit> compiled, std::vector<Unit>& units,
                         Documents& documents) {
  llvm::StringMap<llvm::StringRef> by_folder;
  for (const auto* list : {&found.unread, &found.cmake_lists, &found.makefiles, &found.setup_scripts})
    for (const std::string& file : *list)
      if (list == &found.unread || mentions_cuda_files(documents.find(file)))
        by_folder.try_emplace(llvm::sys::path::parent_path(file), file);
  // A folder of a CMake project that gave no unit is one that an option leaves out.
  for (const std::string& list :
       llvm::drop_begin(found.cmake_lists, std::min<size_t>(1, found.cmake_lists.size())))
    if (base::is_within(list, llvm::sys::path::parent_path(found.cmake_lists.front())))
      by_folder.erase(llvm::sys::path::parent_path(list));
  llvm::StringSet<> read;
  for (const Unit& unit : compiled)
    for (llvm::StringRef path = unit.file;
         !(path = llvm::sys::path::parent_path(path)).empty() && read.insert(path).second;)
      continue;
  for (Unit& unit : units) {
    if (unit.targets.origin != TargetOrigin::unknown || !unit.targets.where.file.empty() ||
        !llvm::StringRef(unit.file).ends_with(".cu"))
      continue;
    for (llvm::StringRef folder = unit.file;
         !(folder = llvm::sys::path::parent_path(folder)).empty() && !read.contains(folder);)
      if (const auto build = by_folder.find(folder); build != by_folder.end())
        unit.targets.where = {build->second.str(), 1, 1};
  }
}

// A Dockerfile's base image is the toolkit of the commands in it, and nothing on this machine bears on them.
void apply_dockerfile(Unit& unit, Documents& documents) {
  llvm::erase_if(unit.settings, [](const Setting& setting) {
    return is_dockerfile(setting.where.file) && setting.is_absent;
  });
  const std::string& setter = unit.targets.where.file;
  if (const Document* dockerfile = is_dockerfile(setter) ? documents.find(setter) : nullptr)
    unit.targets.toolkit = shell::toolkit_of_image(*dockerfile);
}

// The project may be built in a container, or else on this machine. So the image's toolkit does not judge
// these units, but a fix must not break it in silence.
void note_images(llvm::ArrayRef<std::string> scripts, Documents& documents, std::vector<Unit>& units) {
  for (const std::string& script : scripts) {
    const Document* dockerfile = is_dockerfile(script) ? documents.find(script) : nullptr;
    const auto toolkit =
        dockerfile && shell::runs_a_build(*dockerfile) ? shell::toolkit_of_image(*dockerfile) : std::nullopt;
    if (!toolkit) continue;
    llvm::StringRef project = dockerfile->directory();
    if (llvm::sys::path::filename(project).contains_insensitive("docker"))
      project = llvm::sys::path::parent_path(project);
    for (Unit& unit : units)
      if (!unit.targets.toolkit && base::is_within(unit.file, project))
        unit.settings.push_back({Setting::Kind::toolkit, to_string(*toolkit), {script, 1, 1}});
  }
}

// The units as the builds have them. `keeps_targets` is false where the query replaces their targets, and
// with them what is wrong with those.
llvm::Expected<Builds> read_projects(const BuildQuery& query, bool keeps_targets) {
  auto found = find_build_files(query);
  if (!found) return found.takeError();
  Documents documents(query.store);
  Reading reading(documents, query.platform);
  reading.wanted.insert_range(query.files);
  if (query.traces) reading.traces.emplace();
  reading.varies_cmake = query.varies_cmake;
  auto recorded = read_databases(found->databases, query, reading);
  if (!recorded) return recorded.takeError();
  std::vector<Build> builds = read_build_files(*found, reading);
  add_compiling_folders(builds, found->folders);

  std::vector<std::string> files;
  for (const Build& build : builds)
    llvm::append_range(files, files_left_out(query, build.units, reading.wanted));
  llvm::append_range(files, files_left_out(query, *recorded, reading.wanted));
  llvm::append_range(files, query.files);
  Builds result{.findings = findings_that_matter(builds, reading.wanted)};
  const std::vector<Unit> compiled = rank_units(builds, std::move(*recorded), result.findings);
  result.units = units_of_files(files, compiled, found->folders, query.store);
  blame_unread_builds(*found, compiled, result.units, documents);
  result.other_commands = other_commands_that_matter(builds, result.units, query);
  if (!keeps_targets) {
    result.findings.clear();
    for (Unit& command : result.other_commands) command.targets = {};
  }
  llvm::append_range(result.findings, reading.database_findings);
  keep_first_at_each_place(reading.problems);
  const llvm::StringSet<> cuda_folders = folders_with_cuda(query);
  for (const report::Finding& problem : reading.problems)
    if (may_matter(problem, cuda_folders, found->folders, documents)) result.findings.push_back(problem);
  keep_first_at_each_place(result.findings);
  for (Unit& unit : llvm::concat<Unit>(result.units, result.other_commands))
    apply_dockerfile(unit, documents);
  note_images(found->scripts, documents, result.units);
  for (Unit& unit : result.units)
    if (const auto own = platform_for(unit.targets, query.platform).toolkit; own != query.platform.toolkit)
      (unit.targets.configuration += unit.targets.configuration.empty() ? "CUDA " : ", CUDA ") +=
          to_string(*own);
  if (reading.traces) result.traces = std::move(*reading.traces);
  result.variants = std::move(reading.variants);
  result.files = documents.paths();
  return result;
}

}  // namespace

void apply_given_flags(const BuildQuery& query, Unit& unit) {
  apply_given(read_given(query, unit.language), unit);
}

Plans read_plans(const BuildQuery& query) {
  Plans plans{std::make_unique<Documents>(query.store)};
  Reading reading(*plans.documents, query.platform);
  reading.wanted.insert_range(query.files);
  reading.steps.emplace();
  for (Build& build :
       read_build_files(llvm::expectedToOptional(find_build_files(query)).value_or(BuildFiles()), reading))
    if (build.units.empty() ? llvm::any_of(build.steps, uses_cuda) : !build.steps.empty())
      plans.builds.push_back(std::move(build.steps));
  return plans;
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
