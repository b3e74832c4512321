#include "report/rule.h"

#include "report/rule_ids.h"

namespace kernfit::report {
namespace {

using enum Severity;
using enum Concern;
using enum OnePer;

constexpr RuleInfo kRules[] = {
#define RULE(id, text, ...) {.rule = Rule::id, .name = text, __VA_ARGS__},
#include "rules/rules.def"
};

}  // namespace

llvm::ArrayRef<RuleInfo> all_rules() { return kRules; }

const RuleInfo& info(Rule rule) {
  assert(rule != Rule::none);
  return kRules[static_cast<size_t>(rule) - 1];
}

std::optional<Rule> find_rule(llvm::StringRef name) {
  for (const RuleInfo& row : kRules)
    if (row.name.equals_insensitive(name.trim())) return row.rule;
  return std::nullopt;
}

llvm::StringRef to_string(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

}  // namespace kernfit::report
