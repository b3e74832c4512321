#include "explain/scan/notation.h"

#include <llvm/ADT/StringExtras.h>

#include "catalog/table.h"

namespace kernfit::explain {

llvm::StringRef first_token(llvm::StringRef source) {
  if (source.front() == '\\') return source.take_front(source[1] == 'x' ? 4 : 2);
  if (source.front() == '{') return source.take_front(source.find('}') + 1);
  if (source.front() != '[') return source.take_front();
  size_t end = 1;
  while (end < source.size() && source[end] != ']') end += source[end] == '\\' ? 2 : 1;
  return source.take_front(end + 1);
}

bool names_class(llvm::StringRef source) { return source.starts_with("{") && llvm::isAlpha(source[1]); }

const llvm::StringMap<std::string>& class_sources() {
  static const auto sources = [] {
    llvm::StringMap<std::string> all;
    catalog::for_each_row("log_words.tsv", [&](const catalog::Row& row) {
      std::string& source = all[row["class"]];
      if (!row["words"].empty()) source += R"(|\b(?:)" + row["words"].str() + R"()\b)";
      if (!row["signs"].empty()) source += "|" + row["signs"].str();
    });
    for (auto& entry : all) entry.second.erase(0, 1);
    return all;
  }();
  return sources;
}

}  // namespace kernfit::explain
