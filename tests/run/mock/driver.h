#pragma once

#include "run/injected/cuda_abi.h"

// A driver with one H100 whose memory is the host's.
namespace mock {

// Loads the injected library, as cuInit does.
void start();

// Makes the call of that name as CUPTI shows it: a callback, `inside`, and a callback with the result.
void call(const char* name, const void* parameters, int result, const char* symbol = nullptr,
          void (*inside)() = nullptr);

// Work on this stream is being captured into a graph.
extern int capturing_stream;

// As a profiler inside the program can.
void finalize_cupti();

}  // namespace mock
