#include "binary/demangle.h"
#include "catalog/table.h"
#include "explain/reason/diagnosis.h"

namespace kernfit::explain {
namespace {

// "{name}" becomes what the group of that name caught. ptxas's hexadecimal sizes become decimal, and its
// symbols readable.
std::string filled(llvm::StringRef text, const Message& message) {
  std::string result;
  while (!text.empty()) {
    const auto [plain, rest] = text.split('{');
    const auto [group, after] = rest.split('}');
    const llvm::StringRef value = message[group];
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

void diagnose_from_answers(const Log& log, Diagnoses& found) {
  catalog::for_each_row("log_answers.tsv", [&](const catalog::Row& row) {
    const Message* message = log.message({Message::kind_named(row["kind"])});
    if (!message || (!row["given"].empty() && !log.fact({Fact::kind_named(row["given"])}))) return;
    Diagnosis diagnosis{report::find_rule(row["rule"]).value(), filled(row["message"], *message),
                        message->quote};
    for (const char* column : {"cure", "caution"})
      if (!row[column].empty()) diagnosis.say(filled(row[column], *message));
    if (llvm::is_contained({"removed-api", "builtin-redefined"}, row["rule"])) diagnosis.suggest_port(log);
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
