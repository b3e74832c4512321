#include "launch/fixtures/early_exit.cu"
#include "trial.h"

// Leaves other numbers than zeros in the shared memory of each multiprocessor.
__global__ void soil() {
  __shared__ volatile int s[1024];
  s[threadIdx.x] = 1000;
  (void)s[threadIdx.x];
}

int* after_soiling(int* p) {
  soil<<<1024, 1024>>>();
  return p;
}

#define CASE(verdict, kernel, n) SUMS_TO(129 + n, 129, verdict, kernel, 2, 64, after_soiling(p), p + 128, n)

std::vector<Trial> trials() {
  return {
      CASE(reported, slots_of_those_that_left, 100),
      CASE(silent, reads_are_tested, 100),
      CASE(silent, cleared_before_leaving, 100),
      CASE(silent, counted_reads, 100),
      CASE(silent, only_earlier_slots, 100),
      CASE(silent, whole_blocks, 128),
      SUMS_TO(8 + 5, 8, silent, by_columns, 1, dim3(8, 2), after_soiling(p), p, 5),
  };
}
