#pragma once

#include <clang/Basic/FileEntry.h>
#include <llvm/ADT/StringSet.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

// nvcc includes these in every file, but only in its device pass.
inline constexpr llvm::StringRef kDevicePassHeaders[] = {"stdio.h", "assert.h"};
// This one gives every file that includes it a kernel of CUB's.
inline constexpr llvm::StringRef kCubKernelHeader = "cub/util_device.cuh";
inline constexpr llvm::StringRef kWatchedHeaders[] = {kDevicePassHeaders[0], kDevicePassHeaders[1],
                                                      kCubKernelHeader};

// How the headers of a prelude depend on each other, without those that nvcc includes in every file. Headers
// are numbered. Serialised by base/jobs/serial.h, beside a precompiled header.
struct HeaderGraph {
  using Numbers = std::vector<unsigned>;
  struct Header {
    Numbers includes;
    Numbers consults;  // its conditions found macros of these defined, and could go another way without them
  };

  std::vector<Header> headers;
  std::map<std::string, unsigned> by_path;
  // For each macro that a condition found undefined, or defined only to configure a library, the headers that
  // asked.
  std::map<std::string, Numbers> askers;
  std::set<std::string> configuration;      // the names of the latter macros
  std::map<std::string, Numbers> bringers;  // for each of kWatchedHeaders, the headers that bring it

  std::optional<unsigned> find(clang::FileEntryRef file) const;
};

// Fills `graph` whenever `recording` is true. Headers that have been read before this call stay out of it.
void record_headers(clang::Preprocessor& preprocessor, HeaderGraph& graph, const bool& recording);

// Adds to `included` those of kWatchedHeaders that are included from now on. A missing header may bring
// any of kDevicePassHeaders.
void watch_headers(clang::Preprocessor& preprocessor, llvm::StringSet<>& included);

}  // namespace kernfit::frontend
