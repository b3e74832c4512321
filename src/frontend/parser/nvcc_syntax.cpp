#include "frontend/parser/nvcc_syntax.h"

namespace kernfit::frontend {

clang::LangOptions raw_language() {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
  language.LineComment = language.RawStringLiterals = true;
  return language;
}

std::optional<std::string> without_nvcc_syntax(llvm::StringRef text) {
  std::optional<std::string> result;
  constexpr llvm::StringLiteral kPragma = "#pragma unroll";
  for (size_t at = text.find(kPragma); at != llvm::StringRef::npos; at = text.find(kPragma, at + 1)) {
    llvm::StringRef before = text.slice(text.rfind('\n', at) + 1, at).ltrim();
    if (!before.consume_front("#") || !before.ltrim().starts_with("define") || before.contains('"')) continue;
    if (!result) result = text.str();
    const size_t length = text.slice(at, text.find_first_of("\r\n/\\", at)).size();
    result->replace(at, length, length, ' ');
  }
  constexpr llvm::StringLiteral kLinkage = "extern \"C\"_";
  for (size_t at = text.find(kLinkage); at != llvm::StringRef::npos; at = text.find(kLinkage, at + 1)) {
    if (!result) result = text.str();
    result->replace(at, kLinkage.size(), "extern\"C\" _");
  }
  return result;
}

}  // namespace kernfit::frontend
