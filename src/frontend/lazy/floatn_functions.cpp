#include "frontend/lazy/floatn_functions.h"

#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

class FloatnSkipper : public clang::PPCallbacks {
 public:
  explicit FloatnSkipper(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void FileChanged(clang::SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID /*previous*/) override {
    if (reason != EnterFile || !clang::SrcMgr::isSystem(kind) ||
        !preprocessor_.getSourceManager().getFilename(at).ends_with("/bits/mathcalls.h"))
      return;
    const clang::MacroInfo* is_floatn =
        preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("__MATH_DECLARING_FLOATN"));
    if (!is_floatn || is_floatn->getNumTokens() != 1 ||
        preprocessor_.getSpelling(is_floatn->getReplacementToken(0)) != "1")
      return;
    auto& lexer = *static_cast<clang::Lexer*>(preprocessor_.getCurrentLexer());
    lexer.seek(lexer.getBuffer().size(), /*IsAtStartOfLine=*/true);
  }

 private:
  clang::Preprocessor& preprocessor_;
};

}  // namespace

void leave_out_floatn_functions(clang::Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<FloatnSkipper>(preprocessor));
}

bool may_be_floatn_function(llvm::StringRef name) {
  name.consume_back("_r");
  name.consume_back("x");
  return name.ends_with("f16") || name.ends_with("f32") || name.ends_with("f64") || name.ends_with("f128");
}

}  // namespace kernfit::frontend
