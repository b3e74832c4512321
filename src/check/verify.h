#pragma once

// --verify: the user's own command decides which fixes stay. All are tried at once; if the command fails,
// each half is tried on top of what has passed so far. So k bad fixes among n cost about 2k log n runs.

#include <chrono>
#include <functional>

#include "check/repair.h"

namespace kernfit::check {

struct Verification {
  std::string command;
  std::chrono::seconds limit;  // for each run
  // The project need not pass before it is repaired, as an old one that is being ported does not.
  bool may_fail_at_first = false;
  std::function<void(llvm::StringRef)> progress;
};

struct Verified {
  Repair repair;  // what is now on disk
  size_t runs = 0;
  size_t rejected = 0;  // findings whose fix made the command fail
  // The end of its output, if it failed before the fixes and still does. Then all of them are kept.
  std::optional<std::string> still_failing;
};

// `repair` makes the fixes of these findings in memory, or with null all. On an error or an interrupt the
// files are put back as they were.
llvm::Expected<Verified> write_verified(
    llvm::function_ref<llvm::Expected<Repair>(const std::set<FindingId>*)> repair,
    const Verification& verification);

}  // namespace kernfit::check
