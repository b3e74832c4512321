#include "flags/spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <set>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
#include "flags/words.h"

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
  std::vector<TargetEntry> entries;
  for (const Traced& item : list.split(separators))
    if (!item.trim().empty() && item.certain() && entries.size() <= kMaxEntries)
      entries.push_back(read(item.trim()));
  BuildTargets known = known_targets(std::move(entries));
  return list.certain() ? known : combined(unknown_targets(list), std::move(known));
}

using catalog::Image;
using catalog::Suffix;

// From here on: what nvcc and clang make of their target flags, as `nvcc --dryrun` shows it.

// "sm_86", "compute_86" or "lto_86", spelt exactly so.
std::optional<Image> read_name(llvm::StringRef name) {
  const auto target = catalog::parse_target(name);
  if (!target) return std::nullopt;
  if (name == to_string(*target)) return Image{ImageKind::cubin, *target};
  if (name == to_string(*target, "compute_")) return Image{ImageKind::ptx, *target};
  if (name == to_string(*target, "lto_")) return Image{ImageKind::lto, *target};
  return std::nullopt;
}

std::string not_a_name(llvm::StringRef name) {
  return formatted("'{0}' is not an architecture; nvcc writes them as sm_86 or compute_86", name);
}

bool can_yield(Target arch, const Image& code) {
  if (code.kind == ImageKind::ptx) return code.target == arch;
  if (arch.suffix == Suffix::arch && code.target.suffix == Suffix::none) return false;
  if (arch.suffix == Suffix::family && code.target.capability / 10 != arch.capability / 10) return false;
  return code.target.capability >= arch.capability;
}

TargetEntry entry_for(const TargetFlag& flag, Notation notation) {
  TargetEntry entry{.spelling = flag.value.str().str(), .where = location_of(flag.value)};
  if (entry.where.file.empty()) entry.where = location_of(flag.name);
  entry.site = flag_site(flag.name, flag.value, notation);
  return entry;
}

// Fills in what one virtual architecture and its list of codes give. Returns why nvcc refuses them.
std::string add_codes(TargetEntry& entry, llvm::StringRef arch_name, llvm::ArrayRef<Traced> codes) {
  const auto arch = read_name(arch_name);
  if (!arch) return not_a_name(arch_name);
  if (arch->kind == ImageKind::cubin)
    return formatted("with code named too, the architecture must be virtual: {0}",
                     to_string(arch->target, "compute_"));
  std::vector<Image> images;
  for (const Traced& name : codes) {
    auto code = read_name(name.str());
    if (!code) return not_a_name(name.str());
    if (!can_yield(arch->target, *code))
      return formatted("{0} cannot be made from {1}", name.str(), arch_name);
    if (arch->target.suffix == Suffix::family && code->target.suffix == Suffix::none)
      code->target.suffix = Suffix::family;
    images.push_back(*code);
  }
  if (images.empty()) return "it names no code";
  entry.passes = {arch->target};
  entry.images = std::move(images);
  return "";
}

TargetEntry gencode_entry(const TargetFlag& flag) {
  TargetEntry entry = entry_for(flag, Notation::gencode_flag);
  std::optional<Traced> arch;
  std::optional<Traced> code;
  for (const Traced& pair : split_commas(flag.value, /*brackets=*/true)) {
    const auto [key, value] = pair.str().ltrim(" \"").split('=');
    std::optional<Traced>& slot = key == "arch" ? arch : code;
    if ((key != "arch" && key != "code") || slot) {
      entry.malformed = "-gencode takes one arch= and one code=; several codes go in square brackets";
      return entry;
    }
    slot = value.empty() ? Traced() : pair.slice(value).trim("\"[] ");
  }
  entry.malformed =
      arch && code ? add_codes(entry, arch->str(), code->split(",")) : "-gencode needs both arch= and code=";
  return entry;
}

TargetEntry arch_entry(const TargetFlags& flags) {
  TargetEntry entry = entry_for(*flags.arch, Notation::arch_flag);
  const auto arch = read_name(entry.spelling);
  if (!arch) {
    entry.malformed = not_a_name(entry.spelling);
    return entry;
  }
  const Target pass = catalog::virtual_target(arch->target);
  // A suffixed -arch also gives plain PTX, from a pass of its own, for the cards that the suffix shuts out.
  if (pass.suffix != Suffix::none && !flags.single_image) {
    entry.passes.push_back({pass.capability});
    entry.images.push_back({ImageKind::ptx, {pass.capability}});
  }
  entry.passes.push_back(pass);
  if (flags.lto || arch->kind == ImageKind::lto)
    entry.images.push_back({ImageKind::lto, pass});
  else if (arch->kind == ImageKind::cubin)
    entry.images.push_back(*arch);
  if (arch->kind != ImageKind::lto && !flags.single_image) entry.images.push_back({ImageKind::ptx, pass});
  return entry;
}

// -arch with -code, which an edit must change together.
TargetEntry arch_and_code_entry(const TargetFlags& flags) {
  TargetEntry entry = entry_for(flags.arch.value_or(flags.codes.front()), Notation::arch_flag);
  std::vector<Traced> codes;
  for (const TargetFlag& flag : flags.codes) llvm::append_range(codes, flag.value.split(","));
  entry.malformed = flags.arch ? add_codes(entry, entry.spelling, codes) : "-code needs -arch";
  entry.site = flags.arch && flags.codes.size() == 1 && entry.malformed.empty()
                   ? pair_site(flags.arch->name, flags.arch->value, flags.codes.front().value)
                   : EditSite();
  return entry;
}

BuildTargets read_clang_flags(const TargetFlags& flags) {
  std::vector<TargetEntry> entries;
  for (const TargetFlag& flag : flags.offload_archs) {
    const std::vector<Traced> names = flag.value.split(",");
    for (const Traced& name : names) {
      if (name.str() == "native") return *read_target_word(name, {});
      if (flag.name.str().starts_with("--no-")) {
        llvm::erase_if(entries,
                       [&](auto& entry) { return name.str() == "all" || entry.spelling == name.str(); });
        continue;
      }
      TargetEntry& entry = entries.emplace_back(entry_for({flag.name, name}, Notation::clang_flag));
      if (names.size() > 1) entry.site = flag_site({}, name, Notation::clang_flag);
      const auto image = read_name(name.str());
      if (!image || image->kind != ImageKind::cubin) {
        entry.malformed = "clang writes architectures as sm_86";
        continue;
      }
      TargetEntry made = simple_entry(name, image->target, true, flags.clang_ptx);
      entry.passes = std::move(made.passes);
      entry.images = std::move(made.images);
    }
  }
  return known_targets(std::move(entries));
}

// Why nvcc refuses well-formed targets together with its other flags; empty if it does not.
std::string conflict_of(const TargetFlags& flags, const BuildTargets& targets) {
  std::set<Target> passes;
  std::set<Image> images;
  for (const TargetEntry& entry : targets.entries) {
    passes.insert(entry.passes.begin(), entry.passes.end());
    images.insert(entry.images.begin(), entry.images.end());
  }
  const auto has = [&](ImageKind kind) {
    return llvm::any_of(images, [&](const Image& image) { return image.kind == kind; });
  };
  const bool names_code = !flags.gencodes.empty() || !flags.codes.empty();
  if (flags.lto && names_code)
    return "-dlto cannot go with -gencode or -code; write code=lto_NN in its place";
  if (flags.lto && flags.single_image) return "-dlto cannot go with -ptx or -cubin";
  if (flags.lto && flags.device_debug) return "-dlto cannot go with -G";
  if (names_code && has(ImageKind::lto) && !flags.relocatable) return "code=lto_NN needs -rdc=true or -dc";
  if (flags.only_ptx && passes.size() > 1) return "-ptx takes only one virtual architecture";
  if (flags.single_image && !flags.only_ptx && !passes.empty() && (images.size() != 1 || has(ImageKind::ptx)))
    return "-cubin takes only one target, and a real one such as sm_86";
  return "";
}

BuildTargets read_arch(const TargetFlags& flags, const catalog::Platform& platform) {
  if (!flags.codes.empty()) return known_targets({arch_and_code_entry(flags)});
  if (!flags.arch) return default_targets(platform);
  std::optional<BuildTargets> named = read_target_word(flags.arch->value, platform);
  if (!named) return known_targets({arch_entry(flags)});
  for (TargetEntry& entry : named->entries)
    entry.site = flag_site(flags.arch->name, flags.arch->value, Notation::arch_flag);
  return *named;
}

}  // namespace

report::Location location_of(const Traced& value) {
  if (const FileSpan whole = value.origin()) return whole.location();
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
  const FileSpan where = word.place();
  if (native) return targets_of_machine("`native` means the cards of the machine that builds", where);
  if (!platform.toolkit)
    return unknown_targets(formatted("`{0}` depends on the toolkit; name it with --toolkit", word.str()),
                           where);
  return known_targets({all_targets_entry(word, catalog::nearest_toolkit(*platform.toolkit).version)});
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

BuildTargets unknown_targets(std::string reason, FileSpan cause) {
  return {.where = cause.location(), .unknown_reason = std::move(reason)};
}

BuildTargets targets_of_machine(std::string reason, FileSpan cause) {
  BuildTargets targets = unknown_targets(std::move(reason), cause);
  targets.follows_machine = true;
  return targets;
}

BuildTargets unknown_targets(const Traced& value) {
  const FileSpan cause = value.doubt();
  if (!cause) return unknown_targets("they depend on the machine that builds", cause);
  return unknown_targets(formatted("they depend on {0}, which only a build can evaluate", cause.describe()),
                         cause);
}

BuildTargets combined(BuildTargets first, BuildTargets second) {
  if (second.origin == TargetOrigin::nvcc_default) return first;
  if (first.origin == TargetOrigin::nvcc_default) return second;
  llvm::append_range(first.entries, second.entries);
  if (first.conflict.empty()) first.conflict = second.conflict;
  if (first.origin == TargetOrigin::unknown || second.origin != TargetOrigin::unknown) return first;
  second.entries = std::move(first.entries);
  return second;
}

BuildTargets read_target_flags(const TargetFlags& flags, const catalog::Platform& platform) {
  if (!flags.offload_archs.empty()) return read_clang_flags(flags);
  BuildTargets targets = read_arch(flags, platform);
  if (!flags.gencodes.empty()) {
    std::vector<TargetEntry> entries;
    llvm::transform(llvm::ArrayRef(flags.gencodes).take_front(kMaxEntries + 1), std::back_inserter(entries),
                    gencode_entry);
    targets = combined(std::move(targets), known_targets(std::move(entries)));
  }
  if (targets.origin == TargetOrigin::flags) targets.conflict = conflict_of(flags, targets);
  if (flags.takes_one_target()) {
    for (TargetEntry& entry : targets.entries) {
      entry.site.separator = "";
      if (flags.only_ptx && !entry.passes.empty()) entry.images = {{ImageKind::ptx, entry.passes.front()}};
    }
  } else if (flags.arch || !flags.gencodes.empty()) {
    targets.insertion = site_before_flag((flags.arch ? *flags.arch : flags.gencodes.front()).name);
  }
  return targets;
}

}  // namespace kernfit::flags
