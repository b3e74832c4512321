#pragma once

#include "rules/precision/terms.h"

namespace kernfit::rules {

// The settings that decide which double operations nvcc turns into float ones by itself.
struct Optimiser {
  bool enabled = true;  // not under -G
  bool fast_math = false;
  bool blackwell = false;  // from sm_100 on nvcc uses a newer LLVM
};

// Whether the compiler computes `(float)term` in float, because that gives the same bits.
bool is_narrowed(const Term& term, const Optimiser& optimiser);

// Whether it compares the two in float or as integers.
bool is_narrowed_comparison(const Term& left, const Term& right, const Optimiser& optimiser);

}  // namespace kernfit::rules
