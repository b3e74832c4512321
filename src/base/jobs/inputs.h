#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Chrono.h>

#include <cstdint>
#include <map>
#include <string>

#include "base/file_store.h"

namespace kernfit::base {

// What a job saw at one path. A header that was looked for and not found counts too: creating it later
// changes the result.
struct Input {
  enum class Kind { absent, present, stamp, content };

  Kind kind = Kind::absent;
  uint64_t hash = 0;   // stamp_hash for a library's file, base::content_hash for the project's
  uint64_t place = 0;  // place_hash, where a link that is turned to an equal file would move findings

  bool operator==(const Input&) const = default;
};

using Inputs = std::map<std::string, Input>;

// Adds `more`. Where both have a path, the more exact kind of record is kept.
void merge(Inputs& inputs, const Inputs& more);

uint64_t stamp_hash(uint64_t size, llvm::sys::TimePoint<> modified);

// Identifies the file that a path leads to.
uint64_t place_hash(llvm::StringRef path);

// Tells whether a stored result still holds. Looks at each path once, however many results name it.
class InputChecker {
 public:
  explicit InputChecker(const FileStore& store) : store_(store) {}

  bool unchanged(const Inputs& inputs);

 private:
  Input look(const std::string& path, Input::Kind kind) const;

  const FileStore& store_;
  llvm::StringMap<Input> seen_[4];  // by the kind asked for
};

}  // namespace kernfit::base
