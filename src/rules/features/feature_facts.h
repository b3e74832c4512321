// What the passes of a file show about the targets and toolkits that it needs. The feature rules judge these
// facts after the last pass, because the cure for one target depends on what the others do.
#pragma once

#include <map>

#include "rules/features/feature_uses.h"
#include "rules/launch/excess.h"

namespace kernfit::rules {

// The targets for which a file has to work.
struct Demands {
  catalog::TargetSet built;  // nvcc's passes
  catalog::TargetSet cards;  // those of the named cards that nothing in the build loads on

  catalog::TargetSet all() const { return built | cards; }
};

Demands demands_of(const flags::Unit& unit, const catalog::Platform& platform);

struct Support {
  catalog::TargetSet targets;  // among those that a pass stood for
  report::Location floor;      // the line that rules out the target just below the lowest
};

// It passes through base/jobs/serial.h.
struct FeatureFacts {
  enum class Kind {
    feature,
    refusal,  // an #error or static_assert on the target
    redefinition,
    empty_kernel,
  };

  // One thing at one place that rules out some targets.
  struct Obstacle {
    FeatureUse use;
    catalog::TargetSet seen_on;
    catalog::TargetSet fails_on;
    catalog::TargetSet spared;  // the host keeps their cards from it
  };

  catalog::TargetSet parsed;
  catalog::TargetSet unreadable;
  std::map<std::tuple<report::Location, Kind, std::string>, Obstacle> obstacles;
  std::vector<ApiUse> missing_apis;
  std::map<report::Location, report::Fix> fixes;  // for the findings at these places
  std::map<std::tuple<report::Location, std::string, std::vector<catalog::Target>>, Excess> excesses;
  size_t code_size = 0;  // the largest FeatureUses::code_size

  // Takes in the parse that stands for `facts.alike`.
  void add(const Context& context, const frontend::PassFacts& facts);

  // Whether a kernel has done nothing in every pass so far.
  bool has_idle_kernel() const;
  Support support() const;
};

// Nothing for a kernel that is empty on every target, which is what its author meant.
catalog::TargetSet failing_targets(FeatureFacts::Kind kind, const FeatureFacts::Obstacle& obstacle);

// What a rule is given after the last pass of a file.
struct AllPasses {
  const flags::Unit& unit;
  const catalog::Platform& platform;
  const FeatureFacts& facts;
};

}  // namespace kernfit::rules
