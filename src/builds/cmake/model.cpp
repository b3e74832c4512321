#include "builds/cmake/model.h"

#include <llvm/ADT/STLExtras.h>

namespace kernfit::builds::cmake {

void Properties::change(llvm::StringRef name, Traced value, How how, const Guards& guards) {
  FileSpan doubt;
  for (const auto& [index, guard] : llvm::enumerate(guards)) {
    const bool shared = index < created_under.size() && created_under[index].id == guard.id;
    if (shared && created_under[index].side != guard.side) return;
    if (!shared) doubt = guard.cause;
  }
  Traced& current = values[name];
  if (how == How::replace) {
    current = doubt ? either(current, value, doubt, ";") : std::move(value);
    return;
  }
  const Traced added = doubt ? doubtful(value, doubt) : std::move(value);
  const llvm::StringRef separator = current.empty() || how == How::append_string ? "" : ";";
  if (how == How::prepend)
    current = added + separator + current;
  else
    (current += separator) += added;
}

bool Model::is_default(const Traced& architectures) const {
  return default_architectures && architectures.str() == default_architectures->str() &&
         architectures.origin_at(0) == default_architectures->origin_at(0);
}

catalog::Platform Model::platform(const catalog::Platform& given) const {
  return platform_for({.toolkit = toolkit_in_path(toolkit_root.str())}, given);
}

std::vector<Traced> split_list(const Traced& list, bool keep_empty) {
  std::vector<Traced> items;
  const llvm::StringRef text = list.str();
  if (text.empty()) return items;
  items.reserve(text.count(';') + 1);
  const bool has_escapes = text.contains('\\');
  size_t start = 0;
  int brackets = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size()) {
      brackets += int{text[i] == '['} - int{text[i] == ']'};
      if (text[i] != ';' || brackets != 0 || (i > 0 && text[i - 1] == '\\')) continue;
    }
    Traced item = list.substr(start, i - start);
    if (has_escapes) item = item.replaced("\\;", Traced(";"));
    if (keep_empty || !item.empty()) items.push_back(std::move(item));
    start = i + 1;
  }
  return items;
}

bool is_false_constant(llvm::StringRef text) {
  static constexpr llvm::StringLiteral kFalse[] = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"};
  return text.ends_with("-NOTFOUND") ||
         llvm::any_of(kFalse, [&](llvm::StringRef word) { return text.equals_insensitive(word); });
}

bool is_true_constant(llvm::StringRef text) {
  return llvm::is_contained({"1", "ON", "YES", "TRUE", "Y"}, text.upper());
}

}  // namespace kernfit::builds::cmake
