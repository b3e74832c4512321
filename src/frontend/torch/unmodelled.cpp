#include "frontend/torch/unmodelled.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/DiagnosticLex.h>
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
      if (function.device || llvm::any_of(embedded::code_tokens(parsed.text(extent)), is_lost)) return false;
    }
    // After a syntax error between functions, Clang may have skipped a kernel.
    return in_function || !sources.getBufferData(sources.getFileID(at)).contains("__global__") ||
           (!problem.subject.empty() && !llvm::StringRef(problem.message).starts_with("expected"));
  };
  const auto forgiven = std::ranges::stable_partition(parsed.problems, std::not_fn(is_harmless));
  parsed.unmodelled.assign(forgiven.begin(), forgiven.end());
  parsed.problems.erase(forgiven.begin(), forgiven.end());
}

}  // namespace kernfit::frontend
