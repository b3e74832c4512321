// The findings come from check/trial. The parses only tell it what a linker would see in each CUDA file.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>

#include "analysis/syntax.h"
#include "rules/checks.h"
#include "rules/porting/symbols.h"

namespace kernfit::rules {
namespace {

using llvm::dyn_cast;

bool is_on_device(const clang::Decl& decl) {
  return llvm::any_of(std::array{"device", "shared", "constant", "managed"},
                      [&](const char* mark) { return frontend::has_mark(decl, mark); });
}

const clang::ValueDecl* named_by(const clang::Stmt& stmt) {
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&stmt))
    return name->isNonOdrUse() ? nullptr : name->getDecl();
  if (const auto* member = dyn_cast<clang::MemberExpr>(&stmt))
    return member->isNonOdrUse() ? nullptr : member->getMemberDecl();
  const auto* construction = dyn_cast<clang::CXXConstructExpr>(&stmt);
  return construction ? construction->getConstructor() : nullptr;
}

class Collector {
 public:
  explicit Collector(const Context& context) : parsed_(context.parsed), names_(parsed_.ast) {
    // Since CUDA 13.0 the code that launches a kernel has a static variable, and so needs the C++ library.
    if (context.platform.toolkit >= catalog::Version{13, 0} &&
        llvm::any_of(parsed_.functions, [](const frontend::Function& function) { return function.kernel; }))
      symbols_.needed.insert("__cxa_guard_acquire");
  }

  Symbols run() && {
    for (const frontend::Function& function : parsed_.functions) define(function);
    for (const clang::Decl* decl : parsed_.declarations) define_variables(*decl);
    while (!pending_.empty())
      for (const clang::Stmt* code : analysis::code_of(*pending_.pop_back_val()))
        analysis::walk(code, [&](const clang::Stmt& stmt) {
          if (const clang::ValueDecl* named = named_by(stmt);
              named && seen_.insert(named->getCanonicalDecl()).second)
            use(*named);
          if (llvm::isa<clang::CXXNewExpr, clang::CXXThrowExpr, clang::CXXBindTemporaryExpr>(stmt))
            symbols_.needed.insert("__gxx_personality_v0");
          // A lambda may be for the device, and a compiler drops what a constant condition rules out.
          const auto* choice = dyn_cast<clang::IfStmt>(&stmt);
          return !llvm::isa<clang::LambdaExpr>(stmt) &&
                 !(choice && choice->getCond() && !choice->getCond()->isValueDependent() &&
                   choice->getCond()->isIntegerConstantExpr(parsed_.ast));
        });
    return std::move(symbols_);
  }

 private:
  void define(const frontend::Function& function) {
    const clang::FunctionDecl& decl = *function.decl;
    if (!decl.doesThisDeclarationHaveABody() || !decl.isExternallyVisible()) return;
    if (decl.isDependentContext())
      return void(
          symbols_.templates.insert(decl.getNameAsString().substr(0, decl.getNameAsString().find('<'))));
    if (decl.isTemplateInstantiation() || decl.isInlined()) return;
    // Whether nvcc leaves a symbol for a device function depends on its flags.
    auto& symbols = (function.device && !function.host && !function.kernel) || decl.hasAttr<clang::WeakAttr>()
                        ? symbols_.weak
                        : symbols_.defined;
    symbols.insert(names_.getName(&decl));
    if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(decl))
      for (const std::string& variant : names_.getAllManglings(&decl)) symbols.insert(variant);
    if (function.host && seen_.insert(decl.getCanonicalDecl()).second) pending_.push_back(&decl);
  }

  void define_variables(const clang::Decl& decl) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      for (const clang::Decl* member : llvm::cast<clang::DeclContext>(decl).decls())
        define_variables(*member);
    const auto* variable = dyn_cast<clang::VarDecl>(&decl);
    if (variable && variable->isThisDeclarationADefinition() && variable->isExternallyVisible() &&
        !variable->isTemplated() && !variable->isInvalidDecl())
      (is_on_device(decl) || variable->isInline() || variable->hasAttr<clang::WeakAttr>() ||
               variable->getTemplateSpecializationKind() != clang::TSK_Undeclared
           ? symbols_.weak
           : symbols_.defined)
          .insert(names_.getName(variable));
  }

  void use(const clang::ValueDecl& decl) {
    if (decl.isImplicit() || decl.isInvalidDecl() || decl.isTemplated() || decl.hasAttr<clang::WeakAttr>())
      return;
    const bool is_own = parsed_.in_project(decl.getLocation());
    if (const auto* variable = dyn_cast<clang::VarDecl>(&decl)) {
      if (is_own && variable->hasExternalStorage() && !variable->hasDefinition() && !is_on_device(decl) &&
          !variable->getTLSKind())
        symbols_.needed.insert(names_.getName(variable));
    } else if (const auto* function = dyn_cast<clang::FunctionDecl>(&decl)) {
      const auto* method = dyn_cast<clang::CXXMethodDecl>(function);
      if (!is_own && function->getIdentifier() &&
          llvm::is_contained({"sqrt", "pow", "exp", "log", "log2", "log10", "sin", "cos", "tan", "atan",
                              "atan2", "acos", "asin", "tanh", "fmod"},
                             function->getName().rtrim('f')))
        symbols_.needed.insert(function->getName().str());
      if (const clang::FunctionDecl* definition = function->getDefinition()) {
        if (is_own && !frontend::is_kernel(*definition)) pending_.push_back(definition);
      } else if (is_own ? !(method && method->isVirtual()) && !function->isTemplateInstantiation()
                        : is_library_call(*function)) {
        symbols_.needed.insert(names_.getName(function));
      }
    }
  }

  // C++ libraries are left out, as the parse skips the bodies that tell whether a function is theirs to
  // define.
  static bool is_library_call(const clang::FunctionDecl& function) {
    return function.isExternC() && !function.getBuiltinID() && !is_on_device(*function.getMostRecentDecl()) &&
           !function.getName().starts_with("_") && !function.isInlined();
  }

  const frontend::Parsed& parsed_;
  clang::ASTNameGenerator names_;
  Symbols symbols_;
  llvm::DenseSet<const clang::Decl*> seen_;
  llvm::SmallVector<const clang::FunctionDecl*> pending_;
};

std::optional<Symbols> gather(const Context& context) {
  if (!context.unit.is_cuda_file() || !context.parsed.problems.empty()) return std::nullopt;
  return Collector(context).run();
}

Findings judge(const Project&, llvm::ArrayRef<Published<Symbols>>) { return {}; }

}  // namespace

Checks build_fails() { return {.publish = across_files<Symbols, gather, judge>().publish}; }

}  // namespace kernfit::rules
