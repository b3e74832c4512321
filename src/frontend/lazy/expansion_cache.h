// Libraries begin most declarations with macros that take a dozen others to expand, such as
// _LIBCUDACXX_HIDE_FROM_ABI. This remembers what a macro without parameters comes to.
#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <llvm/ADT/DenseMap.h>

#include "frontend/parser/tokens.h"

namespace clang {
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace kernfit::frontend {

class ExpansionCache : public clang::PPCallbacks {
 public:
  explicit ExpansionCache(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  // Puts the expansion of a name that was lexed unexpanded into `tokens`, last token first. That token may be
  // the name of a macro that is still to be called. Does nothing, and returns false, if Clang would be as
  // quick.
  bool expand(const clang::Token& name, Tokens& tokens);

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange range, const clang::MacroArgs* arguments) override;

 private:
  // A name, and the macro that it must still be, if any.
  using Premise = std::pair<const clang::IdentifierInfo*, const clang::MacroInfo*>;
  struct Entry {
    unsigned misses = 0;
    std::vector<Premise> premises;
    Tokens tokens;  // located in `text`
    clang::SourceLocation text;
    unsigned length = 0;
  };

  bool holds(const Entry& entry) const;
  Tokens expand_afresh(const clang::Token& name, std::vector<Premise>& premises);
  void keep(Entry& entry, Tokens tokens, std::vector<Premise> premises) const;

  clang::Preprocessor& preprocessor_;
  llvm::DenseMap<const clang::MacroInfo*, Entry> entries_;
  std::vector<Premise>* recording_ = nullptr;
};

}  // namespace kernfit::frontend
