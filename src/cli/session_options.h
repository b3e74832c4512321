#pragma once

// The options that every command on a check::Session shares.

#include "check/session.h"
#include "cli/command.h"

namespace kernfit::cli {

// `own` followed by those that say what to analyse and which findings count, and by the shared ones.
std::vector<Option> with_session_options(std::vector<Option> own);

// `will_return` says that the same files will be analysed many times. `wanted` narrows the user's choice of
// rules.
llvm::Expected<check::Session> session_of(const Arguments& arguments, bool will_return,
                                          llvm::function_ref<bool(const report::RuleInfo&)> wanted = nullptr);

}  // namespace kernfit::cli
