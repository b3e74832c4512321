// This file is compiled without access control.
#include "frontend/lazy/private_switches.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

class ProjectPragma : public clang::PragmaHandler {
 public:
  explicit ProjectPragma(clang::PragmaHandler* handler)
      : PragmaHandler(handler->getName()), handler_(handler) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& first) override {
    if (!preprocessor.getSourceManager().isInSystemHeader(introducer.Loc))
      handler_->HandlePragma(preprocessor, introducer, first);
  }

 private:
  std::unique_ptr<clang::PragmaHandler> handler_;
};

}  // namespace

void always_expand_in_directives(clang::Preprocessor& preprocessor) {
  preprocessor.MacroExpansionInDirectivesOverride = true;
}

void ignore_library_pragmas(clang::Preprocessor& preprocessor) {
  for (const char* compiler : {"GCC", "clang"})
    for (const char* name : {"diagnostic", "system_header"}) {
      clang::PragmaNamespace& pragmas = *preprocessor.PragmaHandlers->FindHandler(compiler)->getIfNamespace();
      clang::PragmaHandler* handler = pragmas.FindHandler(name);
      pragmas.RemovePragmaHandler(handler);
      pragmas.AddPragma(new ProjectPragma(handler));
    }
}

}  // namespace kernfit::frontend
