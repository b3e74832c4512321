#include "launch/fixtures/index_overflow.cu"
#include "trial.h"

constexpr size_t kLarge = (size_t{1} << 32) + 1024;
constexpr unsigned kBlocks = kLarge / 1024;

// Whether the last of `count` bytes is written. Those before the array take the writes at negative indices.
bool reaches_end(size_t count, void (*launch)(char*)) {
  constexpr size_t kBefore = size_t{1} << 31;
  char* memory = nullptr;
  char last = 0;
  cudaMalloc(&memory, kBefore + count);
  cudaMemset(memory, 0, kBefore + count);
  launch(memory + kBefore);
  wait_for_kernel();
  cudaMemcpy(&last, memory + kBefore + count - 1, 1, cudaMemcpyDeviceToHost);
  cudaFree(memory);
  return last == 1;
}

#define CASE(verdict, kernel, count, grid, block, ...) \
  {#kernel, verdict,                                   \
   [] { return reaches_end(count, [](char* p) { kernel<<<grid, block>>>(p, __VA_ARGS__); }); }}

// Each gets the most that its parameters and its launch allow, or else more than 2^32 elements.
std::vector<Trial> trials() {
  return {
      CASE(reported, widened_late, kLarge, kBlocks, 1024, kLarge),
      CASE(reported, narrow_index, kLarge, kBlocks, 1024, kLarge),
      CASE(reported, row_offset, kLarge, kBlocks, 1024, 1024),
      CASE(reported, loop, kLarge, 1 << 22, 1024, kLarge),
      CASE(silent, widened_first, kLarge, kBlocks, 1024, kLarge),
      CASE(silent, all_narrow, INT32_MAX, 1 << 21, 1024, INT32_MAX, 1),
      CASE(silent, narrow_size, INT32_MAX, 1 << 21, 1024, INT32_MAX),
      CASE(silent, short_axis, 65535 * 1024, dim3(1, 65535), dim3(1, 1024), 65535 * 1024),
      CASE(silent, capped_grid, kLarge, 4096, 256, kLarge),
  };
}
