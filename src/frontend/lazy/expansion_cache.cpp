#include "frontend/lazy/expansion_cache.h"

#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

using clang::Token;

// Most macros are used once or twice. Some never come to the same again.
constexpr unsigned kMissesBeforeKeeping = 2;
constexpr unsigned kMostMisses = 6;

bool names_macro(const Token& token) {
  return !token.isAnnotation() && token.getIdentifierInfo() &&
         token.getIdentifierInfo()->hasMacroDefinition();
}

bool is_balanced(llvm::ArrayRef<Token> tokens) {
  int depth = 0;
  for (const Token& token : tokens)
    depth += int{token.is(clang::tok::l_paren)} - int{token.is(clang::tok::r_paren)};
  return depth == 0;
}

}  // namespace

bool ExpansionCache::expand(const Token& name, Tokens& tokens) {
  const clang::MacroInfo* macro = preprocessor_.getMacroInfo(name.getIdentifierInfo());
  if (!macro || macro->isFunctionLike() || !macro->isEnabled() || llvm::none_of(macro->tokens(), names_macro))
    return false;
  Entry& entry = entries_[macro];
  if (holds(entry)) {
    // Clang's parser tells tokens apart by their location.
    const clang::SourceLocation start = preprocessor_.getSourceManager().createExpansionLoc(
        entry.text, name.getLocation(), name.getLocation(), entry.length);
    for (const Token& token : llvm::reverse(entry.tokens))
      tokens.emplace_back(token).setLocation(
          start.getLocWithOffset(token.getLocation().getRawEncoding() - entry.text.getRawEncoding()));
    return true;
  }
  ++entry.misses;
  if (entry.misses <= kMissesBeforeKeeping || entry.misses > kMostMisses || !is_balanced(macro->tokens()))
    return false;
  std::vector<Premise> premises;
  Tokens fresh = expand_afresh(name, premises);
  llvm::append_range(tokens, llvm::reverse(fresh));
  keep(entry, std::move(fresh), std::move(premises));
  return true;
}

bool ExpansionCache::holds(const Entry& entry) const {
  return !entry.premises.empty() && llvm::all_of(entry.premises, [&](const Premise& premise) {
    const auto& [name, macro] = premise;
    return preprocessor_.getMacroInfo(name) == macro && (!macro || macro->isEnabled());
  });
}

Tokens ExpansionCache::expand_afresh(const Token& name, std::vector<Premise>& premises) {
  const std::array input{name, make_token(clang::tok::eof, name.getLocation())};
  preprocessor_.EnterTokenStream(input, /*DisableMacroExpansion=*/false, /*IsReinject=*/true);
  recording_ = &premises;
  Tokens tokens;
  for (Token token; preprocessor_.Lex(token), token.isNot(clang::tok::eof);) tokens.push_back(token);
  recording_ = nullptr;
  preprocessor_.RemoveTopOfLexerStack();
  return tokens;
}

// Keeps nothing that comes of __LINE__, _Pragma and their like, or in which a macro's name is left.
void ExpansionCache::keep(Entry& entry, Tokens tokens, std::vector<Premise> premises) const {
  const auto is_builtin = [](const Premise& premise) { return premise.second->isBuiltinMacro(); };
  if (llvm::any_of(premises, is_builtin) || llvm::any_of(tokens, names_macro)) {
    entry.misses = kMostMisses;
    return;
  }
  std::string text;
  std::vector<size_t> offsets;
  for (const Token& token : tokens) {
    if (const clang::IdentifierInfo* name = token.getIdentifierInfo()) premises.emplace_back(name, nullptr);
    offsets.push_back(text.size());
    text += preprocessor_.getSpelling(token) + " ";
  }
  Token written = make_token(clang::tok::unknown, {});
  preprocessor_.CreateString(text, written);
  for (auto&& [token, offset] : llvm::zip_equal(tokens, offsets))
    token.setLocation(written.getLocation().getLocWithOffset(static_cast<int>(offset)));
  llvm::sort(premises);
  premises.erase(llvm::unique(premises), premises.end());
  entry = {entry.misses, std::move(premises), std::move(tokens), written.getLocation(), written.getLength()};
}

void ExpansionCache::MacroExpands(const Token& name, const clang::MacroDefinition& definition,
                                  clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) {
  if (recording_) recording_->emplace_back(name.getIdentifierInfo(), definition.getMacroInfo());
}

}  // namespace kernfit::frontend
