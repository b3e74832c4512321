#include "report/selection.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/text.h"

namespace kernfit::report {
namespace {

llvm::Error unknown_rule(llvm::StringRef name) {
  std::vector<std::string> names;
  for (const RuleInfo& rule : all_rules()) names.push_back(rule.name.str());
  const std::vector<std::string> near = base::near_words(name, names);
  return failure(
      "there is no rule '{0}'; {1}", name,
      near.empty() ? "`kernfit rules` lists them" : "did you mean " + base::join_words(near, "or") + "?");
}

llvm::Expected<std::set<Rule>> rules_named(llvm::ArrayRef<std::string> lists) {
  std::set<Rule> result;
  for (const std::string& list : lists)
    for (const llvm::StringRef item : llvm::split(list, ',')) {
      const std::string name = item.trim().lower();
      bool known = name.empty();
      for (const RuleInfo& rule : all_rules())
        if (name == "all" || rule.name == name || rule.name.split('-').first == name) {
          result.insert(rule.rule);
          known = true;
        }
      if (!known) return unknown_rule(item.trim());
    }
  return result;
}

}  // namespace

llvm::Expected<std::set<Rule>> select_rules(llvm::ArrayRef<std::string> selected,
                                            llvm::ArrayRef<std::string> ignored) {
  auto result = rules_named(selected);
  if (!result) return result;
  for (const RuleInfo& rule : all_rules())
    if (selected.empty() && !rule.opt_in) result->insert(rule.rule);
  auto dropped = rules_named(ignored);
  if (!dropped) return dropped;
  for (const Rule rule : *dropped) result->erase(rule);
  return result;
}

}  // namespace kernfit::report
