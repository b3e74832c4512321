#pragma once

// --diff, --verify and the writing of fixes, for every command that repairs.

#include "check/session.h"
#include "cli/command.h"

namespace kernfit::cli {

// `own` followed by --diff, --verify and --verify-timeout.
std::vector<Option> with_fixing_options(std::vector<Option> own);

// Fails if they contradict each other, or if an interrupted --verify has left its edits in the project.
llvm::Error check_fixing_options(const Arguments& arguments);

// Fails in that last case.
llvm::Error check_not_interrupted(const Arguments& arguments);

struct Fixed {
  check::Repair repair;  // without its snapshot, which the session has taken unless `is_preview`
  bool is_preview = false;
  size_t rejected = 0;  // these two as in check::Verified
  std::optional<std::string> still_failing;
  bool is_verified = false;
};

// Makes the fixes up to `limit`: under --diff in memory only, under --verify those that the command accepts.
llvm::Expected<Fixed> make_fixes(check::Session& session, report::Safety limit, const Arguments& arguments,
                                 bool may_fail_at_first = false);

// Tells the report what was changed, in its fields and its summary.
void add_to_report(const Fixed& fixed, report::Report& report);

// For --diff in a text format: prints the patch, with the tally on standard error. False in any other case.
bool print_patch(const Fixed& fixed, const Arguments& arguments);

}  // namespace kernfit::cli
