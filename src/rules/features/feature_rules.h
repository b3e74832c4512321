// The rules that weigh code against targets and toolkits: feature-unavailable, fp64-unavailable, removed-api,
// toolkit-too-old, builtin-redefined and empty-kernel. They gather facts from each pass of a file and judge
// them at the end, because the cure for one target depends on what the others do.
#pragma once

#include <map>

#include "rules/features/feature_uses.h"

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

// What the passes of one file have shown so far. It passes through base/jobs/serial.h.
struct FeatureFacts {
  enum class Kind { feature, refusal, own_copy, idle_kernel };

  // One thing at one place that rules out some targets.
  struct Obstacle {
    FeatureUse use;
    catalog::TargetSet seen_on;
    catalog::TargetSet fails_on;
  };

  catalog::TargetSet parsed;
  catalog::TargetSet unreadable;
  std::map<std::tuple<report::Location, Kind, std::string>, Obstacle> obstacles;
  Findings api_findings;
  size_t code_size = 0;  // the largest Uses::code_size

  // Whether a kernel has done nothing in every pass so far.
  bool has_idle_kernel() const;
};

class FeatureRules {
 public:
  FeatureRules(const flags::Unit& unit, const catalog::Platform& platform, FeatureFacts& known)
      : unit_(unit), platform_(platform), demands_(demands_of(unit, platform)), known_(known) {}

  // Takes in the parse that stands for `facts.alike`.
  void add(const Context& context, const frontend::PassFacts& facts);

  Findings findings() const;
  Support support() const;

 private:
  using Kind = FeatureFacts::Kind;
  using Obstacle = FeatureFacts::Obstacle;

  void add(Kind kind, const FeatureUse& use, catalog::TargetSet seen_on);
  // Nothing for a kernel that is idle on every target, which is what its author meant.
  catalog::TargetSet failing(Kind kind, const Obstacle& obstacle) const;
  // The targets that a finding names: the build's, or else the cards', or else all of the toolkit's.
  catalog::TargetSet blamed(Kind kind, const catalog::Feature& feature, catalog::TargetSet fails_on) const;
  std::optional<report::Finding> judge(Kind kind, const Obstacle& obstacle) const;
  void advise(Kind kind, const catalog::Feature& feature, const Obstacle& obstacle,
              report::Finding& finding) const;

  const flags::Unit& unit_;
  const catalog::Platform& platform_;
  Demands demands_;
  FeatureFacts& known_;
};

}  // namespace kernfit::rules
