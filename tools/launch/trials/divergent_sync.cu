#include "launch/fixtures/divergent_sync.cu"
#include "trial.h"

#define CASE(verdict, kernel, threads, n, sum) SUMS_TO(sum, 128, verdict, kernel, 1, threads, p, n)

std::vector<Trial> trials() {
  return {
      CASE(reported, shuffle_at_the_border, 32, 9, 169),
      CASE(reported, half_a_warp, 32, 0, 128),
      CASE(reported, barrier_in_a_branch, 64, 0, 128),
      CASE(reported, barrier_in_an_uneven_loop, 64, 10, 202),
      CASE(reported, lanes_at_two_barriers, 64, 2, 288),
      CASE(silent, early_return, 64, 10, 148),
      CASE(silent, all_under_one_test, 64, 10, 148),
      CASE(silent, whole_warps, 64, 1, 512),
      CASE(silent, both_sides, 64, 0, 128),
      CASE(silent, warps_at_two_barriers, 64, 2, 288),
      CASE(silent, the_others_leave, 64, 0, 128),
      CASE(silent, bound_is_tested, 32, 64, 192),
      CASE(silent, bound_is_divided, 32, 64, 192),
      CASE(silent, bound_is_a_multiple, 32, 64, 192),
      CASE(silent, bound_is_the_block, 32, 32, 160),
  };
}
