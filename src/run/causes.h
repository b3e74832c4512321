#pragma once

#include <map>

#include "binary/contents.h"
#include "run/symbolize.h"

namespace kernfit::run {

struct Cause {
  std::optional<report::Rule> rule;  // absent where no rule names the cause
  std::vector<std::string> notes;    // why, and then the cure
  std::vector<catalog::Target> targets;
};

// Works out why calls failed: from the launch's shape, or by inspecting the code that did not load.
class Causes {
 public:
  explicit Causes(std::optional<catalog::Version> toolkit) : toolkit_(toolkit) {}

  // Reads each file once for each card.
  Cause of(const LocatedCall& located);

 private:
  // Containers that do not load, for one reason.
  struct Refusal {
    std::vector<std::string> kernels;  // sorted symbols
    Cause cause;
  };

  const std::vector<Refusal>& refusals_in(const std::string& file, const FailedCall& call);
  // From the driver, or else from the cubin that the card loads.
  std::optional<KernelAttributes> attributes_of(const LocatedCall& located);
  std::optional<Cause> from_code(const LocatedCall& located);

  std::optional<catalog::Version> toolkit_;
  std::map<std::pair<std::string, int>, std::vector<Refusal>> refusals_;
  std::map<std::pair<std::string, int>, llvm::StringMap<KernelAttributes>> attributes_;  // by symbol
};

// "no kernel image is available for execution on the device (error 209)".
std::string describe_error(const FailedCall& call);

}  // namespace kernfit::run
