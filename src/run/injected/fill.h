#pragma once

// Fills new device memory with 0xFF bytes, which read as NaN in every floating-point format and as -1 in
// integers. Each call is made before the program learns the pointer, so it cannot overwrite what the program
// wrote.

#include "machine/shared_library.h"
#include "run/injected/cuda_abi.h"

namespace kernfit::run {

enum class Filled { yes, skipped, failed };

// Returns when the memory is filled.
Filled fill_now(const machine::SharedLibrary& driver, uint64_t pointer, size_t bytes);

// Queues the fill behind a stream-ordered allocation. Skips one that is being captured into a graph.
Filled fill_on_stream(const machine::SharedLibrary& driver, uint64_t pointer, size_t bytes,
                      abi::Handle stream);

}  // namespace kernfit::run
