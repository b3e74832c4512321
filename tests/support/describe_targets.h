#pragma once

#include <llvm/ADT/StringExtras.h>

#include <set>

#include "flags/unit.h"

namespace kernfit::test {

// "compute_86 sm_86"; "default", "unknown", or "malformed:SPELLING".
inline std::string describe(const flags::BuildTargets& targets) {
  if (targets.origin == flags::TargetOrigin::unknown) return "unknown";
  if (targets.origin == flags::TargetOrigin::nvcc_default) return "default";
  std::set<std::string> names;
  for (const flags::TargetEntry& entry : targets.entries) {
    if (!entry.malformed.empty()) names.insert("malformed:" + entry.spelling);
    for (const auto& [kind, target, isa, toolkit, zstd] : entry.images)
      names.insert(to_string(target, kind == catalog::ImageKind::cubin ? "sm_"
                                     : kind == catalog::ImageKind::ptx ? "compute_"
                                                                       : "lto_"));
  }
  return llvm::join(names, " ");
}

}  // namespace kernfit::test
