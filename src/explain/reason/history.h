#pragma once

#include <optional>

#include "catalog/features.h"

// The catalog's look-ups, widened by data/log_names.tsv.
namespace kernfit::explain {

// When a name came and went; absent if every toolkit has it, or none.
std::optional<catalog::Api> find_name(llvm::StringRef name);

// Whether only data/log_names.tsv dates the name.
bool is_dated_roughly(llvm::StringRef name);

// A name that some targets do not declare.
std::optional<catalog::Feature> find_declared_feature(llvm::StringRef name,
                                                      std::optional<catalog::Version> toolkit);

}  // namespace kernfit::explain
