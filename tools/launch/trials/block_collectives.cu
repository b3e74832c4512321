#include "launch/fixtures/block_collectives.cu"
#include "trial.h"

// Only the first thread gets the result of a reduction.
Trial reduction(const char* name, Verdict verdict, void (*kernel)(int*, int)) {
  return {name, verdict, [=] {
            const auto first_of = [=](int n) {
              return result_of(std::vector<int>(256, 1), [=](int* p) { kernel<<<1, 256>>>(p, n); }).at(0);
            };
            return first_of(256) == 256 && first_of(100) == 100;
          }};
}

std::vector<Trial> trials() {
  return {
      reduction("some_have_left", reported, some_have_left),
      reduction("told_how_many", silent, told_how_many),
      SUMS_TO(256, 256, reported, by_rank, 1, 256, p),
      SUMS_TO(-255 * 128 - 43 * 22, 300, reported, total_in_an_uneven_loop, 1, 256, p, 300),
      SUMS_TO(257 * 128 + 45 * 22, 300, silent, prefix_alone, 1, 256, p, 300),
  };
}
