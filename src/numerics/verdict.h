#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

#include "numerics/tape.h"
#include "report/finding.h"

namespace kernfit::numerics {

// Why float can lose the answer.
enum class Hazard {
  none,
  cancellation,
  chosen_double,  // cancellation of a double or a 64-bit integer that someone declared
  overflow,
  underflow,
  constant_range,
  extreme_constant,
  large_integer,
  comparison,
  step,           // floor, fmod, a conversion to integer
  growing_phase,  // of a sine or cosine
  singularity,
  amplification,
  negative_base,  // of a power, under fast math
  inexact,        // the value changes, and one of its uses cannot take that
};

// Inputs at which the two forms differ.
struct Witness {
  std::vector<std::pair<unsigned, double>> values;  // by input
  double written = 0;
  double narrowed = 0;
  bool is_truth = false;
};

// A proved limit on the change in a result.
struct Bound {
  unsigned ulps = 0;         // 0 for the same bits
  bool of_term = false;      // they are ulps of the largest term, not of the result
  bool in_tail = false;      // most of them come from the far tail of an exponential
  bool moves_guard = false;  // the x of 1 / (x + 1e-8) counts as moved by one ulp

  void include(const Bound& other);
};

struct Verdict {
  report::Safety safety = report::Safety::safe;
  Bound bound;
  bool uses_stated_ranges = false;
  std::vector<std::string> assumptions;  // of a `likely` fix
  Hazard hazard = Hazard::none;          // of an `unsafe` one
  std::string use;                       // for Hazard::inexact: "becomes an index on line 7"
  std::optional<Witness> witness;

  // Makes a fix at best `likely`.
  void assume(const std::string& assumption);
};

// What holds for two results together.
Verdict worse(Verdict first, const Verdict& second);

// "within 2 ulp of the largest term", or the hazard with its witness.
std::string describe(const Verdict& verdict, llvm::ArrayRef<Input> inputs);

// What to do about a hazard instead of narrowing. May be empty.
llvm::StringRef advice(Hazard hazard);

}  // namespace kernfit::numerics
