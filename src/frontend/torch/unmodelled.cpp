#include "frontend/torch/unmodelled.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringSet.h>

#include "embedded/lexer.h"
#include "frontend/parser/functions.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {
namespace {

// Clang reports nothing more about what rests on an invalid declaration, so device code may be damaged by an
// error that lies elsewhere.
class DamageFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  bool VisitDecl(const clang::Decl* decl) override { return !decl->isInvalidDecl(); }
  bool VisitExpr(const clang::Expr* expr) override { return !expr->containsErrors(); }
};

bool is_damaged(const Function& function) { return !DamageFinder().TraverseDecl(function.decl); }

clang::CharSourceRange extent_of(const Function& function, const clang::SourceManager& sources) {
  return sources.getExpansionRange(function.decl->getSourceRange());
}

// The names that device code is reached by and that have no instance: of kernel templates, of the templates
// that launch them, and of their classes.
llvm::StringSet<> uninstantiated_names(const Parsed& parsed) {
  llvm::DenseSet<const clang::FunctionDecl*> instantiated;
  for (const Function& function : parsed.functions)
    if (const clang::FunctionDecl* pattern = function.decl->getTemplateInstantiationPattern())
      instantiated.insert(pattern->getCanonicalDecl());
  llvm::StringSet<> names;
  for (const Function& function : parsed.functions) {
    if (!function.decl->isDependentContext() || instantiated.contains(function.decl->getCanonicalDecl()))
      continue;
    const llvm::StringRef text = parsed.text(extent_of(function, parsed.ast.getSourceManager()));
    if (function.decl->getIdentifier() &&
        (function.kernel || !launches_in(function.decl->getBody()).empty() || text.contains("DISPATCH")))
      names.insert(function.decl->getName());
  }
  return names;
}

// Finds a call of the project's own functions whose arguments cannot fit, whatever PyTorch declares.
class MismatchFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  MismatchFinder(const Parsed& parsed, clang::SourceLocation at) : parsed_(parsed), at_(at) {}

  bool VisitRecoveryExpr(const clang::RecoveryExpr* call) override {
    const auto parts = call->subExpressions();
    const auto* name = parts.empty() ? nullptr : llvm::dyn_cast<clang::UnresolvedLookupExpr>(parts.front());
    if (!name || name->getBeginLoc() != at_ || name->getNumDecls() == 0) return true;
    return !llvm::all_of(name->decls(), [&](const clang::NamedDecl* candidate) {
      const clang::FunctionDecl* function = candidate->getAsFunction();
      return function && !function->isInvalidDecl() && parsed_.in_project(function->getLocation()) &&
             cannot_take(*function, parts.drop_front());
    });
  }

 private:
  static bool cannot_take(const clang::FunctionDecl& function, llvm::ArrayRef<const clang::Expr*> arguments) {
    if (function.isVariadic() ||
        llvm::any_of(function.parameters(), std::mem_fn(&clang::Decl::isParameterPack)))
      return false;
    if (arguments.size() < function.getMinRequiredArguments() || arguments.size() > function.getNumParams())
      return true;
    for (const auto& [argument, parameter] : llvm::zip(arguments, function.parameters())) {
      const clang::QualType from = argument->getType(), to = parameter->getType();
      if (from->isPointerType() && to->isPointerType() && to->getPointeeType()->isArithmeticType() &&
          from->getPointeeType()->isArithmeticType() &&
          !clang::ASTContext::hasSameUnqualifiedType(from->getPointeeType(), to->getPointeeType()))
        return true;
    }
    return false;
  }

  const Parsed& parsed_;
  clang::SourceLocation at_;
};

// Whether the function has a variable of nearly this name, or of this name in another block.
bool resembles_variable(llvm::StringRef name, const clang::DeclContext& function) {
  return llvm::any_of(function.decls(), [&](const clang::Decl* decl) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
    return variable && variable->getName().edit_distance(name) <= name.size() / 4;
  });
}

// Whether the first error in a host function is sure to be there with the real headers too.
bool is_own_mistake(const Problem& problem, const Function& function, llvm::ArrayRef<embedded::Token> code,
                    const Parsed& parsed) {
  if (problem.id == clang::diag::err_ovl_no_viable_function_in_call)
    return !MismatchFinder(parsed, problem.at).TraverseDecl(function.decl);
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto comes_before = [&](const Problem& other) {
    return &other < &problem && other.at.isValid() &&
           sources.isPointWithin(other.at, function.decl->getBeginLoc(), function.decl->getEndLoc());
  };
  if (llvm::any_of(parsed.problems, comes_before)) return false;
  bool may_be_called = false;
  for (const auto& [index, token] : llvm::enumerate(code.drop_back())) {
    // A macro that the model lacks may declare names, and end statements.
    if (token.text.contains('_') && token.text == token.text.upper() && code[index + 1].is("(") &&
        !parsed.preprocessor.isMacroDefined(token.text))
      return false;
    may_be_called |= token.is(problem.subject) && (code[index + 1].is_any({"(", "::"}) ||
                                                   code[index + 1].kind == embedded::TokenKind::word);
  }
  if (problem.id == clang::diag::err_undeclared_var_use)
    return !may_be_called && resembles_variable(problem.subject, *function.decl);
  return llvm::StringRef(problem.message).starts_with("expected ';'");
}

bool uses_torch_model(const Parsed& parsed) {
  return parsed.preprocessor.isMacroDefined("__KERNFIT_TORCH_MODEL");
}

}  // namespace

bool exceeds_torch_model(const Parsed& parsed) {
  const bool is_extension =
      uses_torch_model(parsed) || parsed.preprocessor.isMacroDefined("TORCH_API_INCLUDE_EXTENSION_H");
  return is_extension && !parsed.problems.empty() && llvm::none_of(parsed.problems, is_missing_header);
}

void forgive_unmodelled(Parsed& parsed) {
  const bool for_torch = uses_torch_model(parsed);
  if (parsed.problems.empty() ||
      !(for_torch || parsed.preprocessor.isMacroDefined("__KERNFIT_WINDOWS_MODEL")))
    return;
  const std::vector<Function> functions = functions_within(parsed.declarations);
  if (llvm::any_of(functions,
                   [](const Function& function) { return function.device && is_damaged(function); }))
    return;

  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const llvm::StringSet<> uninstantiated = uninstantiated_names(parsed);
  const auto is_harmless = [&](const Problem& problem) {
    // The names of the Windows API begin with a capital or an underscore.
    if (!for_torch && !(lacks_declaration(problem, parsed) &&
                        (llvm::isUpper(problem.subject[0]) || problem.subject[0] == '_')))
      return false;
    if (is_missing_header(problem) || problem.id == clang::diag::err_pp_hash_error ||
        problem.at.isInvalid() || has_toolkit_spelling(problem.subject))
      return false;
    const clang::SourceLocation at = sources.getFileLoc(problem.at);
    bool in_function = false;
    for (const Function& function : functions) {
      const clang::CharSourceRange extent = extent_of(function, sources);
      if (extent.isInvalid() || !sources.isPointWithin(at, extent.getBegin(), extent.getEnd())) continue;
      in_function = true;
      const auto is_lost = [&](const embedded::Token& token) { return uninstantiated.contains(token.text); };
      const std::vector<embedded::Token> code = embedded::code_tokens(parsed.text(extent));
      if (function.device || llvm::any_of(code, is_lost)) return false;
      if (for_torch && !code.empty() && is_own_mistake(problem, function, code, parsed)) return false;
    }
    // After a syntax error between functions, Clang may have skipped a kernel.
    return in_function || !sources.getBufferData(sources.getFileID(at)).contains("__global__") ||
           (!problem.subject.empty() && !llvm::StringRef(problem.message).starts_with("expected"));
  };
  std::vector<Problem> remaining;
  for (const Problem& problem : parsed.problems)
    (is_harmless(problem) ? parsed.unmodelled : remaining).push_back(problem);
  parsed.problems = std::move(remaining);
}

}  // namespace kernfit::frontend
