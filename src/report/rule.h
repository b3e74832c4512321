#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace kernfit::report {

// The one vocabulary of every command: a row of rules/rules.def. The enumerators are in rule_ids.h, so that a
// new row recompiles only the files that name a rule.
enum class Rule : uint8_t;

enum class Severity { warning, error };

// What goes wrong if a finding is left alone.
enum class Concern {
  build,     // the program does not build, load or launch
  result,    // it runs, and may give wrong answers
  hygiene,   // it is right today, and would hide a failure
  speed,     // it is slower than it could be
  coverage,  // nothing is known: kernfit could not read the code
};

// Which findings at one place count as the same one, seen through another includer or pass.
enum class OnePer {
  place,
  message,  // for rules that can say two things of one place, such as about two cards
};

// All that the pipeline needs to know about a rule.
struct RuleInfo {
  Rule rule;
  llvm::StringLiteral name;
  Severity severity = Severity::error;
  Concern concern = Concern::build;
  OnePer one_per = OnePer::place;
  // It stands for an error of the parser. A fix that leads to more of these is taken back.
  bool is_parse_error = false;
  // Its fix brings to light code that was never compiled, so new errors do not count against the fix.
  bool uncovers_code = false;
  // Its fix changes types, and may edit a constant or macro that other findings share. Its notes show those
  // definitions, and a comment that silences it there covers all their uses.
  bool narrows = false;
  // It is reported only if it is selected by name.
  bool opt_in = false;
};

llvm::ArrayRef<RuleInfo> all_rules();
const RuleInfo& info(Rule rule);
std::optional<Rule> find_rule(llvm::StringRef name);

llvm::StringRef to_string(Severity severity);

}  // namespace kernfit::report
