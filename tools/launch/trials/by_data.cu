#include "launch/fixtures/by_data.cu"
#include "trial.h"

std::vector<Trial> trials() {
  return {
      {"own_element", reported,
       [] {
         std::vector<int> numbers(32);
         std::iota(numbers.begin(), numbers.end(), 0);
         const auto result = result_of(numbers, [](int* p) { own_element<<<1, 32>>>(p); });
         return !result.empty() && result[2] == 2 + 3;
       }},
      SUMS_TO(32 * 256, 32, silent, agreed_on, 1, 32, p),
      SUMS_TO(64 + 32 * 496, 64, reported, compacted, 1, 32, p),
      SUMS_TO(64 + 32 * 496, 64, silent, compacted_and_synchronised, 1, 32, p),
      SUMS_TO(1, 2, silent, chosen_lane, 1, 32, p),
      SUMS_TO(32, 32, reported, broadcast, 1, 32, p, 7),
      SUMS_TO(64, 32, silent, broadcast_and_synchronised, 1, 32, p, 7),
  };
}
