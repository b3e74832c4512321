#include "builds/precedence.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/edit/target_edits.h"
#include "builds/ignored_setting.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "report/rule_ids.h"

namespace kernfit::builds {
namespace {

namespace path = llvm::sys::path;
using catalog::BuildSystem;

using UnitsByFile = llvm::StringMap<std::vector<Unit>>;

bool is_cmake(const Unit& unit) {
  return unit.targets.system == BuildSystem::cmake || unit.targets.system == BuildSystem::find_cuda;
}

// Someone has set targets in a Visual Studio project that FindCUDA generated.
void report_generated_setting(const Unit& generated, Unit& source, std::vector<report::Finding>& findings) {
  auto meant = llvm::to_vector(images_of(generated.targets));
  BuildTargets& targets = source.targets;
  if (generated.targets.origin != TargetOrigin::build_file || targets.origin == TargetOrigin::unknown) return;
  if (targets.origin == TargetOrigin::build_file && builds_all(targets, meant)) return;
  targets.setting_ignored = targets.origin == TargetOrigin::nvcc_default;
  const auto same_place = [&](const report::Finding& known) { return known.where == targets.where; };
  if (llvm::any_of(findings, same_place)) return;
  report::Finding finding = ignored_finding(
      targets.where,
      "the targets set in Visual Studio have no effect: FindCUDA runs nvcc itself, with CUDA_NVCC_FLAGS",
      source);
  finding.notes.push_back(
      {"CMake generated this project, and its CUDA settings are never read", generated.targets.where});
  llvm::erase_if(meant, [&](const catalog::Image& image) {
    return targets.origin == TargetOrigin::build_file && builds_all(targets, image);
  });
  if (Edits edits = add_targets(targets, meant))
    offer_fix(finding, "name these targets in CUDA_NVCC_FLAGS", std::move(*edits));
  findings.push_back(std::move(finding));
}

// A generated project names its files by paths of the machine that generated it, so only their names count.
void add_generated(std::vector<Build>& builds, UnitsByFile& by_file, std::vector<report::Finding>& findings) {
  llvm::StringMap<std::vector<Unit*>> by_name;
  for (auto& [file, units] : by_file)
    for (Unit& unit : units)
      if (is_cmake(unit)) by_name[path::filename(file)].push_back(&unit);
  std::vector<Unit> kept;
  for (Build& build : llvm::make_filter_range(builds, std::mem_fn(&Build::generated))) {
    for (Unit& unit : build.units) {
      const std::vector<Unit*> sources = by_name.lookup(path::filename(unit.file));
      for (Unit* source : sources)
        if (source->targets.system == BuildSystem::find_cuda &&
            unit.targets.system == BuildSystem::visual_studio)
          report_generated_setting(unit, *source, findings);
      forbid_edits(unit.targets);
      if (sources.empty()) kept.push_back(std::move(unit));
    }
  }
  for (Unit& unit : kept) by_file[unit.file].push_back(std::move(unit));
}

bool is_older(const std::string& file, const std::string& other) {
  llvm::sys::fs::file_status first;
  llvm::sys::fs::file_status second;
  return !llvm::sys::fs::status(file, first) && !llvm::sys::fs::status(other, second) &&
         first.getLastModificationTime() < second.getLastModificationTime();
}

// Points a database's targets into the build file. Only a build file that agrees with it may be edited.
void locate(Unit& own, llvm::ArrayRef<Unit> written, std::vector<report::Finding>& findings) {
  if (written.empty()) return;
  BuildTargets& recorded = own.targets;
  for (Setting& setting : own.settings)
    for (const Setting& twin : written.front().settings)
      if (twin.kind == setting.kind && twin.value == setting.value) setting = twin;
  const std::string database = base::display_path(recorded.where.file);
  for (const Unit& unit : written) {
    if (recorded.origin == TargetOrigin::unknown || !same_images(recorded, unit.targets)) continue;
    const std::optional<catalog::Version> toolkit = recorded.toolkit;
    recorded = unit.targets;
    if (toolkit) recorded.toolkit = toolkit;
    return;
  }
  const BuildTargets& source = written.front().targets;
  if (source.origin == TargetOrigin::build_file && is_older(recorded.where.file, source.where.file)) {
    findings.push_back({.rule = report::Rule::stale_database,
                        .message = formatted("this compile database is older than {0}, and has other targets",
                                             base::display_path(source.where.file)),
                        .where = {recorded.where.file, 1, 1},
                        .notes = {{"the targets set here are the ones that were checked", source.where},
                                  {"configure the build again"}}});
    recorded = source;
    return;
  }
  recorded.system = source.system;
  recorded.configuration = formatted("as {0} records", database);
  if (source.where.file.empty()) return;
  recorded.where = source.where;
  for (TargetEntry& entry : recorded.entries) {
    const auto twin =
        llvm::find_if(source.entries, [&](const TargetEntry& other) { return other.passes == entry.passes; });
    entry.where = twin != source.entries.end() ? twin->where : source.where;
  }
}

bool repeats(const Unit& a, const Unit& b) {
  return a.flags == b.flags && a.targets.where == b.targets.where && same_images(a.targets, b.targets);
}

}  // namespace

std::vector<Unit> rank_units(std::vector<Build>& builds, std::vector<Unit> recorded,
                             std::vector<report::Finding>& findings) {
  UnitsByFile by_file;
  for (Build& build : builds)
    if (!build.generated)
      for (Unit& unit : build.units) by_file[unit.file].push_back(std::move(unit));
  add_generated(builds, by_file, findings);

  UnitsByFile ranked;
  for (Unit& unit : recorded) {
    std::vector<Unit>& written = by_file[unit.file];
    std::ranges::stable_partition(written, is_cmake);
    locate(unit, written, findings);
    ranked[unit.file].push_back(std::move(unit));
  }
  for (auto& [file, written] : by_file) {
    std::vector<Unit>& units = ranked[file];
    const std::optional<BuildSystem> recorded_system =
        units.empty() ? std::nullopt : std::optional(units.front().targets.system);
    for (Unit& unit : written)
      if (unit.targets.system != recorded_system) units.push_back(std::move(unit));
  }

  std::vector<Unit> result;
  for (auto& [file, units] : ranked) {
    const size_t first = result.size();
    for (Unit& unit : units)
      if (llvm::none_of(llvm::ArrayRef(result).drop_front(first),
                        [&](const Unit& kept) { return repeats(kept, unit); }))
        result.push_back(std::move(unit));
    restrict_loop_builds(llvm::MutableArrayRef(result).drop_front(first));
  }
  std::ranges::stable_sort(result, {}, &Unit::file);
  return result;
}

// The names of the files that `file` includes, also through other CUDA sources.
const llvm::StringSet<>& Neighbours::included_by(const std::string& file) {
  const auto [entry, is_new] = included_.try_emplace(file);
  llvm::StringSet<>& names = entry->second;
  for (std::vector<std::string> pending(is_new ? 1 : 0, file); !pending.empty();) {
    const std::string includer = std::move(pending.back());
    pending.pop_back();
    const std::string source = store_.read_or_empty(includer);
    for (llvm::StringRef rest = source; !(rest = rest.split("#include").second).empty();) {
      const llvm::StringRef name =
          rest.ltrim(" \t\"<").take_until([](char c) { return c == '"' || c == '>' || c == '\n'; });
      if (names.insert(path::filename(name)).second && name.ends_with(".cu"))
        pending.push_back(base::absolute_path(name, path::parent_path(includer)));
    }
  }
  return names;
}

const Unit* Neighbours::nearest(llvm::StringRef file, llvm::StringRef project, bool& includes_it) {
  constexpr size_t kMostRead = 64;
  for (llvm::StringRef folder = path::parent_path(file); !folder.empty() && base::is_within(folder, project);
       folder = path::parent_path(folder)) {
    const auto from = [&](char after) {
      return llvm::partition_point(
          units_, [&, bound = folder.str() + after](const Unit& unit) { return unit.file < bound; });
    };
    const llvm::ArrayRef<Unit> below(from('/'), from('/' + 1));
    if (below.empty()) continue;
    for (const Unit& unit : below.take_front(kMostRead)) {
      includes_it = included_by(unit.file).contains(path::filename(file));
      if (includes_it) return &unit;
    }
    return llvm::min_element(below.take_front(kMostRead), [](const Unit& a, const Unit& b) {
      return llvm::count(a.file, '/') < llvm::count(b.file, '/');
    });
  }
  return nullptr;
}

}  // namespace kernfit::builds
