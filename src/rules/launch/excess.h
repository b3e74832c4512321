// What launch-too-large and shared-memory-limit share: something that is too much for some cards.
#pragma once

#include "catalog/target_set.h"
#include "rules/context.h"

namespace kernfit::analysis {
struct Launch;
}

namespace kernfit::rules {

struct AllPasses;

// It passes through base/jobs/serial.h.
struct Excess {
  enum class Stage {
    build,   // ptxas refuses it
    launch,  // the card does
    tuning,  // ptxas warns, and ignores it
  };

  report::Finding finding;  // its message lacks who refuses
  catalog::TargetSet works_on;
  Stage stage = Stage::launch;
  catalog::TargetSet seen_on;
};

// "`blur`", or "a kernel" if it is not known.
std::string kernel_of(const analysis::Launch& launch);

// Something at a launch that only these targets' cards take. Nothing if the host lets no other card get
// there.
std::optional<Excess> excess_at(const analysis::Launch& launch, report::Finding finding,
                                catalog::TargetSet works_on, const Context& context);

// Those of one rule that matter to the named cards, or else to the build's targets, or else to all of the
// toolkit's.
Findings judge_excesses(const AllPasses& passes, report::Rule rule);

}  // namespace kernfit::rules
