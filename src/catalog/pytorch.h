#pragma once

// What the releases of PyTorch take in TORCH_CUDA_ARCH_LIST. Where the release is not known, what any takes
// counts.

#include <optional>
#include <string>

#include "catalog/version.h"

namespace kernfit::catalog {

// Whether a number, such as "8.6" or "9.0a", is taken.
bool pytorch_takes(llvm::StringRef number, std::optional<Version> torch);

// What a name such as "Ampere" stands for: "8.0;8.6+PTX". Empty if the name is not taken. Nothing if that
// differs between releases and the release is not known.
std::optional<std::string> pytorch_architecture(llvm::StringRef name, std::optional<Version> torch);

// The newest release that the table was checked against.
inline constexpr Version kNewestPytorch{2, 16};

}  // namespace kernfit::catalog
