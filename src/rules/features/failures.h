// What the feature rules share: which targets to blame for an obstacle, and what to advise.
#pragma once

#include "rules/features/feature_facts.h"

namespace kernfit::rules {

// An obstacle that the build's targets or the named cards run into.
struct Failure {
  catalog::Feature feature;     // its `targets` are those that work
  catalog::TargetSet works_on;  // among those whose passes saw the code
  std::string targets;          // those that fail, in words
  report::Finding finding;      // all but its rule, message and label
};

std::vector<Failure> failures(const AllPasses& passes, FeatureFacts::Kind kind);

// The finding of a failure of kind `feature`.
report::Finding as_unavailable(Failure failure, report::Rule rule);

// removed-api or toolkit-too-old, for a name that the toolkit lacks.
report::Finding missing_api(const catalog::Api& api, catalog::Version toolkit, report::Location where);

// The uses of names that came after the toolkit, or else of those that went before it.
Findings missing_apis(const AllPasses& passes, report::Rule rule);

// One finding a line is enough for one cause: that with the highest need, for all the failing targets.
Findings one_per_line(const Findings& findings);

}  // namespace kernfit::rules
