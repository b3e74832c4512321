#pragma once

#include <clang/Basic/FileEntry.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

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
  std::set<std::string> configuration;  // the names of the latter macros

  std::optional<unsigned> find(clang::FileEntryRef file) const;
};

// Fills `graph` whenever `recording` is true. Headers that have been read before this call stay out of it.
void record_headers(clang::Preprocessor& preprocessor, HeaderGraph& graph, const bool& recording);

}  // namespace kernfit::frontend
