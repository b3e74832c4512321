#pragma once

// What the injected library tells the command. Each process that uses CUDA maps one Journal from a file in
// the run's folder, so that what it has written outlives any crash, and a failure that repeats costs only a
// count.

#include <cstdint>

namespace kernfit::run {

// The driver loads the library named here, and calls its InitializeInjection.
inline constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";
inline constexpr const char* kFolderVariable = "KERNFIT_RUN_FOLDER";
inline constexpr const char* kFillVariable = "KERNFIT_RUN_FILL";
// Paths of CUPTI with colons between them: the user's choice, and those to try after the program's own.
inline constexpr const char* kChosenCuptiVariable = "KERNFIT_RUN_CUPTI";
inline constexpr const char* kOtherCuptiVariable = "KERNFIT_RUN_OTHER_CUPTI";
inline constexpr const char* kJournalPrefix = "journal-";

// Strings end with a NUL, and are cut to fit.
using Path = char[1024];
using Word = char[128];

// An address as the module's own symbol table counts it.
struct Address {
  uint32_t module;  // from 1 in Journal::modules; 0 if there is none
  uint64_t offset;

  bool operator==(const Address&) const = default;
};

struct Shape {
  uint32_t grid[3];
  uint32_t block[3];
  uint64_t shared_bytes;
};

// What the driver says of a kernel, where the call had its handle.
struct KernelAttributes {
  int32_t registers;  // 0 if the driver was not asked
  int32_t largest_block;
  int32_t static_shared;
  int32_t dynamic_shared;  // the most that it has been allowed
};

enum class Call : uint32_t { runtime_launch, driver_launch, graph, load };

inline constexpr int kMostFrames = 12;

// All failures of one call with one error, kernel and call stack.
struct Failure {
  Call call;
  int32_t error;
  uint64_t count;
  uint64_t noticed;  // of them, those whose error the program fetched, described or recovered from
  Word function;     // of the API
  Word error_text;
  char kernel[4096];            // mangled, where CUPTI or the driver knows it
  Address stub;                 // the kernel's function on the host
  Address frames[kMostFrames];  // the innermost first, from outside the driver and CUPTI
  uint32_t has_shape;
  Shape shape;  // of the first
  KernelAttributes attributes;
  Path python_file;  // of the first
  int32_t python_line;
  Path image;  // a file with the code that did not load
  Word card;
  int32_t capability;
};

enum class Watch : uint32_t { starting, watching, no_cupti, taken, interrupted };

inline constexpr uint32_t kMostFailures = 128;
inline constexpr uint32_t kMostModules = 64;

// A thread has a count to itself while there are enough, as an atomic addition would slow every launch. The
// last is shared by the rest.
struct alignas(64) LaunchCount {
  uint64_t count;
};
inline constexpr uint32_t kLaunchCounts = 256;

struct Journal {
  Watch watch;
  int32_t cuda_version;  // the newest that the driver supports: 13000 for 13.0
  Path program;
  Path problem;  // why it is not watching
  LaunchCount launches[kLaunchCounts];
  uint64_t filled;    // allocations
  uint64_t unfilled;  // those where filling failed
  uint64_t dropped;   // failures for which there was no room
  uint32_t failure_count;
  uint32_t module_count;
  Path modules[kMostModules];
  Failure failures[kMostFailures];
};

}  // namespace kernfit::run
