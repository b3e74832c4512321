#pragma once

#include "catalog/features.h"
#include "frontend/passes/pass.h"
#include "rules/context.h"

namespace kernfit::rules {

// A place where the project uses something that not every target has.
struct FeatureUse {
  catalog::Feature feature;  // its `targets` are those on which this very use compiles
  report::Location where;
  report::Location instantiated_at;  // if it stands in a template
};

struct ApiUse {
  catalog::Api api;
  report::Location where;
};

struct FeatureUses {
  size_t code_size = 0;  // in statements and expressions
  bool has_legacy_warp_operation = false;
  std::vector<FeatureUse> features;
  std::vector<ApiUse> apis;               // only those that the toolkit lacks
  std::vector<FeatureUse> redefinitions;  // the project's definitions of what these targets declare too
};

// What one parse uses. An undeclared name counts wherever nvcc's front end reads it, which is everywhere but
// in a template that is never instantiated. Anything else counts only in code that nvcc emits.
FeatureUses find_uses(const Context& context, const frontend::PassFacts& facts);

}  // namespace kernfit::rules
