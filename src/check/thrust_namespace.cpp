#include "check/thrust_namespace.h"

#include <llvm/Support/Regex.h>

#include "base/error.h"
#include "base/jobs/serial.h"
#include "report/rule_ids.h"
#include "rules/porting/symbols.h"

namespace kernfit::check {

std::string arch_list_of(const flags::Unit& unit) {
  std::set<int> capabilities;
  for (const flags::TargetEntry& entry : unit.targets.entries)
    for (const catalog::Target pass : entry.passes) capabilities.insert(pass.capability);
  std::string list;
  for (const int capability : capabilities) list += formatted("{0}{1}0", list.empty() ? "" : ",", capability);
  return list;
}

bool has_thrust_namespace(llvm::StringRef symbol) {
  return symbol.contains("_SM_") && (symbol.contains("THRUST_") || symbol.contains("CUB_"));
}

std::string with_arch_list(llvm::StringRef symbol, std::string arch_list) {
  static const llvm::Regex space("([0-9]+)((THRUST|CUB)_[0-9]+_SM_)");
  std::ranges::replace(arch_list, ',', '_');
  std::string result;
  for (llvm::SmallVector<llvm::StringRef> parts;
       has_thrust_namespace(symbol) && space.match(symbol, &parts);) {
    size_t length = 0;
    parts[1].getAsInteger(10, length);
    const llvm::StringRef old =
        symbol.substr(parts[2].data() - symbol.data(), std::max(length, parts[2].size()));
    const std::string name = (parts[2] + arch_list + (old.ends_with("_NS") ? "_NS" : "")).str();
    result += formatted("{0}{1}{2}", symbol.take_front(parts[0].data() - symbol.data()), name.size(), name);
    symbol = symbol.drop_front(old.end() - symbol.data());
  }
  return result + symbol.str();
}

std::set<std::pair<std::string, std::string>> files_tied_by_thrust(const Snapshot& snapshot) {
  std::map<std::string, std::set<std::string>> definers, users;
  for (const auto& [unit, result] : llvm::zip_equal(snapshot.sources.units, snapshot.results))
    for (const auto& [rule, bytes] : result.outcome.facts) {
      if (rule != report::Rule::build_fails || !has_thrust_namespace(bytes)) continue;
      const auto symbols = base::from_bytes<rules::Symbols>(bytes);
      for (const std::string& symbol : symbols.defined) definers[symbol].insert(unit.file);
      for (const std::string& symbol : symbols.needed)
        if (has_thrust_namespace(symbol)) users[symbol].insert(unit.file);
    }
  std::set<std::pair<std::string, std::string>> pairs;
  for (const auto& [symbol, files] : users)
    for (const std::string& user : files)
      for (const std::string& definer : definers[symbol]) pairs.emplace(definer, user);
  return pairs;
}

}  // namespace kernfit::check
