#pragma once

// What a launch may ask of a card, from data/limits.tsv, and the words in which every command says so.

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <cstdint>

#include "catalog/gpu.h"
#include "catalog/target_set.h"

namespace kernfit::catalog {

using Dim3 = std::array<int64_t, 3>;

constexpr int kWarpSize = 32;
constexpr int64_t kSharedWithoutOptIn = int64_t{48} * 1024;

struct DeviceLimits {
  int threads_per_block = 0;
  Dim3 block{};
  Dim3 grid{};
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  int registers_per_block = 0;
  int registers_per_thread = 0;
  // In bytes, static and dynamic together.
  int64_t shared_per_block = 0;
  int64_t shared_opt_in = 0;  // with cudaFuncAttributeMaxDynamicSharedMemorySize
  int64_t shared_per_multiprocessor = 0;
};

// Null for a capability that the catalog has no limits for.
const DeviceLimits* limits_of(int capability);

// Every capability from 3.0 has the limits on dimensions that these have.
const DeviceLimits& modern_limits();

// What a work-group may have: only the members for a block are set, and there is no opt-in. For other makers
// than NVIDIA, it is the most that any driver gives the family.
std::optional<DeviceLimits> opencl_limits_of(const Gpu& gpu);

// The static shared memory that ptxas takes. Only a target such as sm_90a gets more than 48 KiB.
std::optional<int64_t> static_shared_limit(Target target);

// The most threads in a block of a kernel that uses so many registers, as cuda_occupancy.h counts them.
int largest_block(const DeviceLimits& limits, int registers_per_thread);

// Why the card refuses a launch of these dimensions: "a block of 2048 threads, and the limit is 1024".
// Pass 1 for one that is not known.
std::optional<std::string> oversized_block(const Dim3& block, const DeviceLimits& limits);
std::optional<std::string> oversized_grid(const Dim3& grid, const DeviceLimits& limits);

// The targets whose cards pass the test, and those whose limits are unknown.
TargetSet targets_whose_cards(llvm::function_ref<bool(const DeviceLimits&)> test);

// "64 KiB", or "70144 bytes" if it is no whole number of them.
std::string shared_size_text(int64_t bytes);

// Which capabilities from 7.0 give a block so much shared memory, or that none does.
std::string cards_with_shared(int64_t bytes);

// The call that lets a kernel have more than 48 KiB, without a semicolon.
std::string opt_in_call(llvm::StringRef kernel, llvm::StringRef bytes);

}  // namespace kernfit::catalog
