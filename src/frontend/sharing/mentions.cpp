#include "frontend/sharing/mentions.h"

#include <clang/Lex/ExternalPreprocessorSource.h>
#include <clang/Lex/Preprocessor.h>

#include "frontend/parser/nvcc_syntax.h"

namespace kernfit::frontend {

namespace tok = clang::tok;

llvm::ArrayRef<clang::Token> Mentions::add(llvm::StringRef path, llvm::StringRef text,
                                           clang::Preprocessor& preprocessor) {
  tokens_.clear();
  const clang::LangOptions language = raw_language();
  clang::Lexer lexer({}, language, text.begin(), text.begin(), text.end());
  auto& own = by_path_[path];
  const clang::IdentifierInfo* last = nullptr;
  bool in_include = false;
  clang::Token token;
  for (tok::TokenKind previous = tok::unknown; lexer.LexFromRawLexer(token), token.isNot(tok::eof);
       previous = token.getKind()) {
    in_include &= !token.isAtStartOfLine();
    if (token.is(tok::less) && previous == tok::raw_identifier && last) own[last] = true;
    if (in_include) continue;
    tokens_.push_back(token);
    if (token.isNot(tok::raw_identifier)) continue;
    in_include = previous == tok::hash && token.getRawIdentifier() == "include";
    clang::IdentifierInfo* name = preprocessor.getIdentifierInfo(token.getRawIdentifier());
    tokens_.back().setIdentifierInfo(name);
    tokens_.back().setKind(name->getTokenID());
    if (previous == tok::raw_identifier && last && last->isStr("define") && !name->getName().starts_with("_"))
      defined_.insert(name->getName());
    const bool as_member = previous == tok::period || previous == tok::arrow;
    if (as_member || own.try_emplace(name).second) add(name, as_member, preprocessor);
    last = as_member ? nullptr : name;
    if (previous == tok::coloncolon) own[name] = true;
  }
  llvm::append_range(tokens_, std::exchange(from_macros_, {}));
  return tokens_;
}

void Mentions::add(clang::IdentifierInfo* name, bool as_member, clang::Preprocessor& preprocessor) {
  const auto [entry, is_new] = all_.try_emplace(name, as_member);
  entry->second &= as_member;
  if (!is_new) return;
  if (name->isOutOfDate()) preprocessor.getExternalSource()->updateOutOfDateIdentifier(*name);
  const clang::MacroInfo* macro = preprocessor.getMacroInfo(name);
  if (!macro) return;
  from_macros_.push_back(make_token(tok::semi, {}));
  llvm::append_range(from_macros_, macro->tokens());
  for (const clang::Token& token : macro->tokens())
    if (token.is(tok::identifier) && !llvm::is_contained(macro->params(), token.getIdentifierInfo()))
      add(token.getIdentifierInfo(), /*as_member=*/false, preprocessor);
}

bool Mentions::in(llvm::StringRef path, const clang::IdentifierInfo& name) const {
  const auto found = by_path_.find(path);
  return found != by_path_.end() && found->second.contains(&name);
}

bool Mentions::as_template_in(llvm::StringRef path, const clang::IdentifierInfo& name) const {
  const auto found = by_path_.find(path);
  return found != by_path_.end() && found->second.lookup(&name);
}

}  // namespace kernfit::frontend
