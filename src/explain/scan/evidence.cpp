#include "explain/scan/evidence.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/ErrorHandling.h>

#include "catalog/table.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

llvm::StringMap<uint16_t> numbered(llvm::ArrayRef<StringRef> names) {
  llvm::StringMap<uint16_t> numbers;
  for (const auto [number, name] : llvm::enumerate(names)) {
    std::string spelling = name.str();
    std::ranges::replace(spelling, '_', '-');
    numbers.try_emplace(spelling, number);
  }
  return numbers;
}

uint16_t number_of(StringRef name, const llvm::StringMap<uint16_t>& numbers) {
  const auto found = numbers.find(name);
  if (found == numbers.end()) llvm::reportFatalInternalError("unknown kind of log line: " + name);
  return found->second;
}

}  // namespace

Message::Kind Message::kind_named(StringRef name) {
  static const auto numbers = [] {
    std::vector<StringRef> names{
#define MESSAGE(id) #id,
#define FACT(id)
#include "explain/scan/kinds.def"
    };
    catalog::for_each_row("log_answers.tsv", [&](const catalog::Row& row) { names.push_back(row["kind"]); });
    return numbered(names);
  }();
  return static_cast<Kind>(number_of(name, numbers));
}

Fact::Kind Fact::kind_named(StringRef name) {
  static const auto numbers = numbered({
#define MESSAGE(id)
#define FACT(id) #id,
#include "explain/scan/kinds.def"
  });
  return static_cast<Kind>(number_of(name, numbers));
}

}  // namespace kernfit::explain
