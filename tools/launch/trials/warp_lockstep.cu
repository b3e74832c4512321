#include "launch/fixtures/warp_lockstep.cu"
#include "trial.h"

#define CASE(verdict, kernel) SUMS_TO(128, 65, verdict, kernel, 1, 64, p, p + 64)

std::vector<Trial> trials() {
  return {
      CASE(reported, in_a_loop),
      CASE(reported, in_a_helper),
      CASE(reported, barrier_left_out),
      CASE(reported, scan),
      CASE(silent, synchronised),
      CASE(silent, own_slots),
      CASE(silent, same_value_from_all),
      SUMS_TO(32, 32, reported, through_members, 1, 32, reinterpret_cast<float*>(p)),
      SUMS_TO(32, 32, reported, histogram, 1, 32, p),
      SUMS_TO(1, 33, silent, own_counts, 1, 32, p),
  };
}
