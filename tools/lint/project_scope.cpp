// A plugin that keeps clang-tidy's checks to this project's declarations. Otherwise they load and walk all of
// a precompiled header for each file, which takes most of their time and can give no finding.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

class Narrower : public clang::ASTConsumer {
 public:
  void HandleTranslationUnit(clang::ASTContext& ast) override {
    std::vector<clang::Decl*> own;
    for (clang::Decl* decl : ast.getTranslationUnitDecl()->noload_decls())
      if (!decl->isFromASTFile() && !ast.getSourceManager().isInSystemHeader(decl->getLocation()))
        own.push_back(decl);
    ast.setTraversalScope(own);
  }
};

class ProjectScope : public clang::PluginASTAction {
 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<Narrower>();
  }
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<ProjectScope> kPlugin("project-scope", "");

}  // namespace
