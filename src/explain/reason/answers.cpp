#include "binary/demangle.h"
#include "catalog/table.h"
#include "explain/reason/diagnosis.h"

namespace kernfit::explain {
namespace {

// "{name}" becomes what the group of that name caught. ptxas's hexadecimal sizes become decimal, and its
// symbols readable.
std::string filled(llvm::StringRef text, const Clue& clue) {
  std::string result;
  while (!text.empty()) {
    const auto [plain, rest] = text.split('{');
    const auto [group, after] = rest.split('}');
    const llvm::StringRef value = clue[group];
    uint64_t number = 0;
    result += plain;
    result += value.starts_with("0x") && !value.getAsInteger(0, number) ? std::to_string(number)
              : value.starts_with("_Z")                                 ? binary::brief_name(value)
                                                                        : value.str();
    text = after;
  }
  return result;
}

}  // namespace

void diagnose_from_answers(const Case& log, Diagnoses& found) {
  catalog::for_each_row("log_answers.tsv", [&](const catalog::Row& row) {
    const Clue* clue = log.message({row["kind"]});
    if (!clue || (!row["given"].empty() && !log.fact({row["given"]}))) return;
    Diagnosis diagnosis{report::find_rule(row["rule"]).value(), filled(row["message"], *clue), clue->quote};
    for (const char* column : {"cure", "caution"})
      if (!row[column].empty()) diagnosis.say(filled(row[column], *clue));
    for (const llvm::StringRef rule : row.list("yields_to"))
      diagnosis.yields_to.push_back(report::find_rule(rule).value());
    // Of two answers that would each yield to the other's rule, the earlier row stands.
    const auto is_rival = [&](const Diagnosis& old) {
      return old.rule == diagnosis.rule && llvm::is_contained(old.yields_to, old.rule) &&
             llvm::is_contained(diagnosis.yields_to, old.rule);
    };
    if (llvm::none_of(found, is_rival)) found.push_back(std::move(diagnosis));
  });
}

}  // namespace kernfit::explain
