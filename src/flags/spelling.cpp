#include "flags/spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
#include "flags/limits.h"

namespace kernfit::flags {
namespace {

using catalog::ImageKind;
using catalog::Target;

TargetEntry refused(const Traced& spelling, std::string why) {
  return {.spelling = spelling.str().str(), .where = location_of(spelling), .malformed = std::move(why)};
}

TargetEntry all_targets_entry(const Traced& word, catalog::Version toolkit) {
  TargetEntry entry{.spelling = word.str().str(), .where = location_of(word)};
  Target last_major;
  for (const Target target : catalog::targets_of(toolkit)) {
    const bool major = target.capability % 10 == 0;
    if (target.suffix != catalog::Suffix::none) continue;
    if (word.str() == "all-major" && !major && !entry.passes.empty()) continue;
    entry.passes.push_back(target);
    entry.images.push_back({ImageKind::cubin, target});
    if (major) last_major = target;
  }
  entry.images.push_back({ImageKind::ptx, last_major});
  return entry;
}

TargetEntry cmake_entry(const Traced& item) {
  llvm::StringRef name = item.str();
  const bool real = name.consume_back("-real");
  const bool only_virtual = !real && name.consume_back("-virtual");
  const auto target = catalog::parse_target(name);
  TargetEntry entry = target && catalog::to_string(*target, "") == name
                          ? simple_entry(item, *target, !only_virtual, !real)
                          : refused(item, "CMake takes bare numbers, such as 86 or 75-real;86");
  entry.site = entry_site(item.origin(), Notation::cmake);
  return entry;
}

// PyTorch's names. Blackwell is left out: its meaning differs between releases.
llvm::StringRef named_architecture(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::StringRef>(name)
      .Case("Kepler+Tesla", "3.7")
      .Case("Kepler", "3.5+PTX")
      .Case("Maxwell+Tegra", "5.3")
      .Case("Maxwell", "5.0 5.2+PTX")
      .Case("Pascal", "6.0 6.1+PTX")
      .Case("Volta+Tegra", "7.2")
      .Case("Volta", "7.0+PTX")
      .Case("Turing", "7.5+PTX")
      .Case("Ampere+Tegra", "8.7")
      .Case("Ampere", "8.0 8.6+PTX")
      .Case("Ada", "8.9+PTX")
      .Case("Hopper", "9.0+PTX")
      .Default(name);
}

TargetEntry dotted_entry(const Traced& item) {
  TargetEntry entry{.spelling = item.str().str(), .where = location_of(item)};
  for (llvm::StringRef name : llvm::split(named_architecture(item.str()), ' ')) {
    const bool ptx = name.consume_back("+PTX");
    const auto target = catalog::parse_target(name);
    if (!target || !name.contains('.') || !llvm::isDigit(name.front())) {
      entry.malformed = "this list takes dotted numbers, such as 7.5;8.6+PTX";
      break;
    }
    const TargetEntry part = simple_entry(item, *target, true, ptx);
    llvm::append_range(entry.passes, part.passes);
    llvm::append_range(entry.images, part.images);
  }
  entry.site = entry_site(item.origin(), Notation::dotted);
  return entry;
}

TargetEntry code_generation_entry(const Traced& item) {
  const std::vector<Traced> parts = item.split(", ");
  TargetEntry entry = refused(item, "Code Generation takes pairs, such as compute_86,sm_86");
  if (parts.size() == 2) {
    // Visual Studio's CUDA integration always asks for the PTX as well.
    const Traced codes = parts[0].str() == parts[1].str() ? parts[0] : parts[1] + "," + parts[0];
    TargetFlags flags;
    flags.gencodes.push_back({{}, Traced("arch=") + parts[0] + ",code=[" + codes + "]"});
    TargetEntry read = read_target_flags(flags, {}).entries.front();
    entry.passes = std::move(read.passes);
    entry.images = std::move(read.images);
    entry.malformed = std::move(read.malformed);
  }
  entry.site = entry_site(item.origin(), Notation::msbuild);
  return entry;
}

BuildTargets read_list(const Traced& list, llvm::StringRef separators, TargetEntry (*read)(const Traced&)) {
  if (!list.certain()) return unknown_targets(list);
  std::vector<TargetEntry> entries;
  for (const Traced& item : list.split(separators))
    if (!item.trim().empty() && entries.size() <= kMaxEntries) entries.push_back(read(item.trim()));
  return known_targets(std::move(entries));
}

}  // namespace

report::Location location_of(const Traced& value) {
  if (const Range whole = value.origin()) return whole.location();
  const llvm::StringRef number = value.str().drop_until(llvm::isDigit).take_while(llvm::isAlnum);
  const Traced part = number.empty() ? value : value.slice(number);
  return part.place().location();
}

TargetEntry simple_entry(const Traced& spelling, Target target, bool cubin, bool ptx) {
  TargetEntry entry{.spelling = spelling.str().str(), .where = location_of(spelling)};
  entry.passes = {catalog::virtual_target(target)};
  if (cubin) entry.images.push_back({ImageKind::cubin, target});
  if (ptx) entry.images.push_back({ImageKind::ptx, entry.passes.front()});
  return entry;
}

std::optional<BuildTargets> read_target_word(const Traced& word, const catalog::Platform& platform) {
  const bool native = word.str() == "native";
  if (!native && word.str() != "all" && word.str() != "all-major") return std::nullopt;
  const catalog::Version since = native ? catalog::Version{11, 6} : catalog::Version{11, 5};
  if (platform.toolkit && *platform.toolkit < since)
    return known_targets({refused(word, formatted("nvcc has it only since CUDA {0}", to_string(since)))});
  const Range where = word.place();
  if (native) return unknown_targets("`native` means the cards of the machine that builds", where);
  if (!platform.toolkit || catalog::is_newer_than_catalog(*platform.toolkit))
    return unknown_targets(formatted("`{0}` depends on the toolkit; name it with --toolkit", word.str()),
                           where);
  return known_targets({all_targets_entry(word, *platform.toolkit)});
}

BuildTargets read_cmake_architectures(const Traced& list, const catalog::Platform& platform) {
  // For a toolkit that lacks these words, CMake spells out the list itself.
  const bool spelt_out = platform.toolkit && *platform.toolkit < catalog::Version{11, 6};
  if (spelt_out && list.str().starts_with("all"))
    return known_targets({all_targets_entry(list, *platform.toolkit)});
  if (auto targets = read_target_word(list, spelt_out ? catalog::Platform() : platform)) return *targets;
  return read_list(list, ";", cmake_entry);
}

BuildTargets read_dotted_list(const Traced& list) {
  if (list.str().contains("Blackwell") || list.str().trim() == "native")
    return unknown_targets("what it names depends on PyTorch's release or on the machine", list.origin_at(0));
  return read_list(list, "; \t", dotted_entry);
}

BuildTargets read_code_generation(const Traced& list) {
  // The property page escapes a semicolon that is typed into it.
  return read_list(list.replaced("%3b", Traced(";")).replaced("%3B", Traced(";")), ";",
                   code_generation_entry);
}

BuildTargets default_targets(const catalog::Platform& platform) {
  BuildTargets targets{.origin = TargetOrigin::nvcc_default};
  if (!platform.toolkit) return targets;
  const Target target = catalog::nearest_toolkit(*platform.toolkit).default_target;
  targets.entries = {simple_entry(Traced(to_string(target)), target, true, true)};
  return targets;
}

BuildTargets known_targets(std::vector<TargetEntry> entries) {
  if (entries.size() > kMaxEntries)
    return unknown_targets(formatted("more than {0} are named", kMaxEntries), {});
  BuildTargets targets{.origin = TargetOrigin::flags, .entries = std::move(entries)};
  if (!targets.entries.empty()) targets.where = targets.entries.front().where;
  return targets;
}

BuildTargets unknown_targets(std::string reason, Range cause) {
  return {.where = cause.location(), .unknown_reason = std::move(reason)};
}

BuildTargets unknown_targets(const Traced& value) {
  const Range cause = value.doubt();
  if (!cause) return unknown_targets("they depend on the machine that builds", cause);
  return unknown_targets(formatted("they depend on {0}, which only a build can evaluate", cause.describe()),
                         cause);
}

BuildTargets combined(BuildTargets first, BuildTargets second) {
  if (first.origin == TargetOrigin::unknown || second.origin == TargetOrigin::nvcc_default) return first;
  if (second.origin == TargetOrigin::unknown || first.origin == TargetOrigin::nvcc_default) return second;
  llvm::append_range(first.entries, second.entries);
  return first;
}

}  // namespace kernfit::flags
