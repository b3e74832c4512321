#include "frontend/parser/functions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

namespace kernfit::frontend {
namespace {

using llvm::dyn_cast;

bool is_marked(const clang::FunctionDecl& function, llvm::StringRef mark) {
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  return has_mark(*function.getMostRecentDecl(), mark) || (pattern && has_mark(*pattern, mark));
}

// Walks declarations only: local classes and lambdas are members of their function's context.
class Collector {
 public:
  void visit(const clang::Decl* decl) {
    if (!decl || !seen_.insert(decl).second) return;
    if (const auto* friend_decl = dyn_cast<clang::FriendDecl>(decl)) {
      if (const clang::NamedDecl* named = friend_decl->getFriendDecl(); named && named->getAsFunction())
        visit(named);
    } else if (const auto* function_template = dyn_cast<clang::FunctionTemplateDecl>(decl)) {
      visit_template(*function_template);
    } else if (const auto* class_template = dyn_cast<clang::ClassTemplateDecl>(decl)) {
      visit_template(*class_template);
    } else if (const auto* context = dyn_cast<clang::DeclContext>(decl)) {
      if (const auto* function = dyn_cast<clang::FunctionDecl>(decl); function && !function->isImplicit())
        found.push_back(classify(*function));
      for (const clang::Decl* member : context->decls()) visit(member);
    }
  }

  std::vector<Function> found;

 private:
  template <class Template>
  void visit_template(const Template& decl) {
    visit(decl.getTemplatedDecl());
    for (const auto* specialization : decl.specializations())
      for (const clang::Decl* redeclaration : specialization->redecls()) visit(redeclaration);
  }

  llvm::DenseSet<const clang::Decl*> seen_;
};

}  // namespace

Function classify(const clang::FunctionDecl& function) {
  Function result{&function, is_kernel(function)};
  if (function.getASTContext().getLangOpts().OpenCL) {
    result.device = true;
    return result;
  }
  result.device = result.kernel || is_marked(function, "device");
  result.host = !result.device || is_marked(function, "host");
  // An unmarked lambda runs where the function around it does.
  if (!result.device && clang::isLambdaCallOperator(&function))
    if (const auto* outer =
            llvm::dyn_cast_or_null<clang::FunctionDecl>(function.getParentFunctionOrMethod())) {
      const Function around = classify(*outer);
      result.device = around.device;
      result.host = around.host;
    }
  return result;
}

bool is_in_body(clang::SourceLocation at, const Function& function) {
  const clang::SourceManager& sources = function.decl->getASTContext().getSourceManager();
  const clang::CharSourceRange body = sources.getExpansionRange(function.decl->getBody()->getSourceRange());
  return body.isValid() && sources.isPointWithin(sources.getExpansionLoc(at), body.getBegin(), body.getEnd());
}

bool has_mark(const clang::Decl& decl, llvm::StringRef mark) {
  return llvm::any_of(decl.specific_attrs<clang::AnnotateAttr>(), [&](const clang::AnnotateAttr* attribute) {
    return attribute->getAnnotation() == mark;
  });
}

bool is_kernel(const clang::FunctionDecl& function) {
  return function.hasAttr<clang::DeviceKernelAttr>() || is_marked(function, "global");
}

std::vector<Function> functions_within(llvm::ArrayRef<const clang::Decl*> declarations) {
  Collector collector;
  for (const clang::Decl* decl : declarations) collector.visit(decl);
  return std::move(collector.found);
}

}  // namespace kernfit::frontend
