#include "builds/eval/units.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "flags/spelling.h"

namespace kernfit::builds {
namespace {

std::set<std::string> refused_spellings(const BuildTargets& targets) {
  std::set<std::string> spellings;
  for (const TargetEntry& entry : targets.entries)
    if (!entry.malformed.empty()) spellings.insert(entry.spelling);
  return spellings;
}

}  // namespace

std::set<catalog::Image> images_of(const BuildTargets& targets) {
  std::set<catalog::Image> images;
  for (const TargetEntry& entry : targets.entries) images.insert(entry.images.begin(), entry.images.end());
  return images;
}

Unit make_unit(llvm::StringRef file, const Invocation& invocation, catalog::BuildSystem system,
               FileSpan where) {
  Unit unit{base::real_path(file), Language::cuda, invocation.flags, invocation.targets};
  BuildTargets& targets = unit.targets;
  targets.system = system;
  if (unit.file != file) unit.path_in_build = file;
  unit.settings = invocation.settings;
  for (Setting& setting : unit.settings)
    if (setting.where.file.empty()) setting.where = where.location();
  unit.flags.windows = system == catalog::BuildSystem::visual_studio;
  if (targets.origin == TargetOrigin::flags) targets.origin = TargetOrigin::build_file;
  if (targets.where.file.empty()) targets.where = where.location();
  for (TargetEntry& entry : targets.entries)
    if (entry.where.file.empty()) entry.where = where.location();
  return unit;
}

bool same_images(const BuildTargets& a, const BuildTargets& b) {
  return (a.origin == TargetOrigin::unknown) == (b.origin == TargetOrigin::unknown) &&
         images_of(a) == images_of(b) && refused_spellings(a) == refused_spellings(b);
}

void add_configuration(std::vector<Unit>& units, std::vector<Unit> more, llvm::StringRef name) {
  llvm::StringMap<llvm::SmallVector<size_t, 1>> by_file;
  for (const auto& [index, unit] : llvm::enumerate(units)) by_file[unit.file].push_back(index);
  for (Unit& unit : more) {
    // The same targets written in another place are another setting to repair.
    const auto repeats = [&](size_t index) {
      const BuildTargets& known = units[index].targets;
      return known.where == unit.targets.where && same_images(known, unit.targets);
    };
    if (llvm::any_of(by_file[unit.file], repeats)) continue;
    if (unit.targets.configuration.empty()) unit.targets.configuration = name;
    units.push_back(std::move(unit));
  }
}

void settle_alternatives(std::vector<Unit>& units, llvm::ArrayRef<FileSpan> doubts) {
  llvm::StringMap<std::vector<size_t>> doubtful_units;
  for (size_t i = 0; i < units.size(); ++i)
    if (doubts[i]) doubtful_units[units[i].file].push_back(i);
  for (const auto& [file, indices] : doubtful_units) {
    const size_t first = indices.front();
    if (llvm::all_of(indices, [&](size_t i) { return same_images(units[i].targets, units[first].targets); }))
      continue;
    BuildTargets unknown = unknown_targets(Traced(Traced::kUnknown, doubts[first]));
    unknown.system = units[first].targets.system;
    for (const size_t i : indices) units[i].targets = unknown;
  }
}

void allow_for_gaps(Invocation& invocation, const Gaps& gaps, bool are_set, llvm::StringRef command) {
  invocation.flags.switches_known &= !gaps.error_at && !gaps.skipped_at;
  BuildTargets& targets = invocation.targets;
  const std::optional<catalog::Version> toolkit = targets.toolkit;
  if (gaps.error_at)
    targets = unknown_targets(formatted("{0} cannot be read", gaps.error_at.describe()), gaps.error_at);
  else if (gaps.skipped_at && !are_set)
    targets = unknown_targets(Traced(Traced::kUnknown, gaps.skipped_at));
  targets.toolkit = toolkit;
  if (targets.origin == TargetOrigin::unknown &&
      !llvm::StringRef(targets.unknown_reason).contains("--toolkit"))
    targets.unknown_reason += command.empty() ? "; give nvcc's flags after `--`"
                                              : formatted("; run `{0}` for a database that tells", command);
}

}  // namespace kernfit::builds
