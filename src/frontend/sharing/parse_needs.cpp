#include "frontend/sharing/parse_needs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticSema.h>

#include "frontend/parser/legacy_names.h"
#include "frontend/passes/execution_spaces.h"

namespace kernfit::frontend {
namespace {

// Requests the macros of legacy_names.h that mend these errors. Returns whether any request is new.
bool ask_for_legacy(const Parsed& parsed, ParseNeeds& needs) {
  const size_t before = needs.legacy.size();
  for (const Problem& problem : parsed.problems)
    for (const auto& macro : {legacy_macro_for(problem, parsed), macro_for_posix_port(problem, parsed)})
      if (macro) needs.legacy.insert(*macro);
  return needs.legacy.size() > before;
}

class DoubleFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  bool VisitExpr(const clang::Expr* expr) override {
    const auto* call = llvm::dyn_cast<clang::UnresolvedLookupExpr>(expr);
    if (call && call->getName().isIdentifier() && call->getName().getAsIdentifierInfo()->isStr("pow"))
      return false;
    return expr->getType().isNull() || !expr->getType()->isDoubleType();
  }
};

// A generic functor or lambda that only a library calls, such as thrust::transform, gets its types from a
// body that the quick parse skips. That matters only if there is a double in it.
bool awaits_library_instantiation(const Function& function) {
  const clang::FunctionTemplateDecl* generic = function.decl->getDescribedFunctionTemplate();
  if (!function.device || !generic || function.decl->getOverloadedOperator() != clang::OO_Call ||
      function.decl->getParent()->isDependentContext())
    return false;
  const bool instantiated = llvm::any_of(generic->specializations(),
                                         [](const clang::FunctionDecl* made) { return made->hasBody(); });
  return !instantiated && !DoubleFinder().TraverseStmt(function.decl->getBody());
}

// A library's header is read ahead without knowing whether it has a guard.
bool may_blame_leading_headers(const Problem& problem) { return problem.message.starts_with("redefinition"); }

}  // namespace

void ParseNeeds::include(const ParseNeeds& other) {
  legacy.insert(other.legacy.begin(), other.legacy.end());
  libraries.bodies |= other.libraries.bodies;
  leniency.static_redeclarations |= other.leniency.static_redeclarations;
  leniency.missing_template |= other.leniency.missing_template;
  leniency.unmatched_definitions |= other.leniency.unmatched_definitions;
}

bool ParseNeeds::fall_back(bool in_shared_step) {
  return (in_shared_step && std::exchange(shared, false)) || std::exchange(libraries.lazy, false);
}

bool accept_parse(const Parsed& parsed, ParseDoubts doubts, ParseNeeds& needs) {
  if (ask_for_legacy(parsed, needs)) return false;
  if (doubts.lacks_a_name && std::exchange(needs.libraries.lazy, false)) return false;
  if (doubts.macro_clash && (doubts.lazy || !needs.libraries.bodies)) {
    needs.libraries = {.bodies = true};
    needs.shared = false;
    return false;
  }
  if (!needs.libraries.bodies &&
      (doubts.library_misuse || llvm::any_of(parsed.functions, awaits_library_instantiation))) {
    needs.libraries.bodies = true;
    needs.shared = false;
    return false;
  }
  if (needs.shared && (doubts.unfaithful || llvm::any_of(parsed.problems, may_blame_leading_headers))) {
    needs.shared = false;
    return false;
  }
  // After a missing header, errors are to be expected. Any others that are not certain are confirmed by a
  // lenient parse, and by a full one unless the file is known not to compile and they are all its own.
  if (llvm::count_if(parsed.problems, is_nvcc_error) + doubts.unknown_names == parsed.problems.size() ||
      llvm::any_of(parsed.problems, is_missing_header))
    return true;
  const auto has_error = [&](unsigned id) {
    return llvm::any_of(parsed.problems, [&](const Problem& problem) { return problem.id == id; });
  };
  const Leniency before = needs.leniency;
  needs.leniency = {
      .static_redeclarations = before.static_redeclarations || has_error(clang::diag::err_static_non_static),
      .missing_template = true,
      .unmatched_definitions =
          before.unmatched_definitions || has_error(clang::diag::err_member_decl_does_not_match)};
  const bool needs_full_parse =
      doubts.lazy && (doubts.unknown_names == 0 || llvm::any_of(parsed.problems, [&](const Problem& problem) {
                        return problem.at.isValid() && !parsed.in_project(problem.at);
                      }));
  if (needs_full_parse) needs.libraries.lazy = false;
  return !needs_full_parse && needs.leniency == before;
}

ParseNeeds first_needs() {
  if (llvm::StringRef(std::getenv("KERNFIT_PARSE")) == "plain")
    return {.libraries = {}, .exhaustive = true, .shared = false};
  return {};
}

}  // namespace kernfit::frontend
