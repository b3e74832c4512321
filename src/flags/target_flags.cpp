// What nvcc and clang make of their target flags. The rules here are those that `nvcc --dryrun` shows.

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
#include "flags/limits.h"
#include "flags/spelling.h"
#include "flags/words.h"

namespace kernfit::flags {
namespace {

using catalog::Image;
using catalog::ImageKind;
using catalog::Suffix;
using catalog::Target;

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

// -arch with -code, which no edit to either flag alone can change.
TargetEntry arch_and_code_entry(const TargetFlags& flags) {
  TargetEntry entry = entry_for(flags.arch.value_or(flags.codes.front()), Notation::arch_flag);
  std::vector<Traced> codes;
  for (const TargetFlag& flag : flags.codes) llvm::append_range(codes, flag.value.split(","));
  entry.malformed = flags.arch ? add_codes(entry, entry.spelling, codes) : "-code needs -arch";
  entry.site = {};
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

BuildTargets read_target_flags(const TargetFlags& flags, const catalog::Platform& platform) {
  if (!flags.offload_archs.empty()) return read_clang_flags(flags);
  BuildTargets targets = read_arch(flags, platform);
  if (!flags.gencodes.empty()) {
    std::vector<TargetEntry> entries;
    llvm::transform(llvm::ArrayRef(flags.gencodes).take_front(kMaxEntries + 1), std::back_inserter(entries),
                    gencode_entry);
    targets = combined(std::move(targets), known_targets(std::move(entries)));
  }
  if (flags.takes_one_target()) {
    for (TargetEntry& entry : targets.entries) {
      entry.site.separator.clear();
      if (flags.only_ptx && !entry.passes.empty()) entry.images = {{ImageKind::ptx, entry.passes.front()}};
    }
  } else if (flags.arch || !flags.gencodes.empty()) {
    targets.vacancy = site_before_flag((flags.arch ? *flags.arch : flags.gencodes.front()).name);
  }
  return targets;
}

}  // namespace kernfit::flags
