#include "frontend/lazy/floatn_functions.h"

#include <clang/Lex/Preprocessor.h>

#include "frontend/lazy/token_source.h"

namespace kernfit::frontend {

void FloatnFunctions::FileChanged(clang::SourceLocation at, FileChangeReason reason,
                                  clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) {
  if (reason != EnterFile || !clang::SrcMgr::isSystem(kind) ||
      !preprocessor_.getSourceManager().getFilename(at).ends_with("/bits/mathcalls.h"))
    return;
  const clang::MacroInfo* is_floatn =
      preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("__MATH_DECLARING_FLOATN"));
  if (!is_floatn || is_floatn->getNumTokens() != 1 ||
      preprocessor_.getSpelling(is_floatn->getReplacementToken(0)) != "1")
    return;
  clang::Lexer& lexer = *file_lexer(preprocessor_);
  declarations_ = lexer.getBuffer();
  lexer.seek(declarations_.size(), /*IsAtStartOfLine=*/true);
}

bool FloatnFunctions::may_declare(llvm::StringRef name) const {
  name.consume_back("_r");
  name.consume_back("x");
  if (llvm::none_of(std::array{"f16", "f32", "f64", "f128"},
                    [&](const char* width) { return name.consume_back(width); }))
    return false;
  const std::string stem = name.ltrim('_').str();
  return !stem.empty() &&
         (declarations_.contains("(" + stem + ",") || declarations_.contains(" " + stem + ","));
}

}  // namespace kernfit::frontend
