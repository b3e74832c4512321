#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>

#include "catalog/features.h"
#include "flags/options.h"
#include "frontend/parser/file_system.h"
#include "frontend/parser/functions.h"
#include "frontend/parser/legacy_names.h"
#include "frontend/passes/clang_extensions.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {
namespace {

namespace diag = clang::diag;

bool refuses_target(const Problem& problem, const Parsed& parsed, const PassFacts& facts) {
  const bool asserts = problem.id == diag::err_static_assert_failed ||
                       problem.id == diag::err_static_assert_requirement_failed;
  if (!asserts && problem.id != diag::err_pp_hash_error) return false;
  return target_macro_at(problem.at, parsed.preprocessor) ||
         is_inside(problem.at, facts.target_guards, parsed);
}

std::vector<Function> functions_around(const Problem& problem, const Parsed& parsed) {
  std::vector<Function> around;
  llvm::copy_if(parsed.functions, std::back_inserter(around), std::bind_front(is_in_body, problem.at));
  return around;
}

// nvcc's own front end only warns of these. GCC refuses all but arithmetic on `void*` without -fpermissive,
// but never sees device code. For that and for a narrowing cast Clang loses the expression, and in a template
// it would lose the whole instantiation.
bool is_tolerated(const Problem& problem, const Pass& pass, const Parsed& parsed) {
  if (problem.id == diag::warn_duplicate_declspec || problem.id == diag::ext_warn_duplicate_declspec)
    return !llvm::is_contained({"inline", "static"}, problem.subject) || pass.windows ||
           (pass.toolkit && *pass.toolkit < catalog::Version{13});
  if (problem.id == diag::err_goto_into_protected_scope) return pass.windows;
  // C headers assert so that `long` has 32 bits, which it has on Windows and not here.
  if (problem.id == diag::err_decl_negative_array_size)
    return pass.windows && functions_around(problem, parsed).empty();
  const bool is_void_arithmetic = problem.id == diag::err_typecheck_pointer_arith_void_type;
  const bool is_recovered = llvm::is_contained<unsigned>(
      {diag::err_found_in_dependent_base, diag::err_switch_into_protected_scope,
       diag::err_member_extra_qualification, diag::err_typecheck_ordered_comparison_of_pointer_and_zero,
       diag::ext_in_class_initializer_float_type_cxx11},
      problem.id);
  if (!is_recovered && problem.id != diag::err_bad_reinterpret_cast_small_int && !is_void_arithmetic)
    return false;
  const bool is_permissive = pass.windows || parsed.preprocessor.isMacroDefined(flags::kPermissiveMacro);
  const std::vector<Function> around = functions_around(problem, parsed);
  if (around.empty()) return is_permissive && is_recovered;
  return llvm::all_of(around, [&](const Function& function) {
    const bool is_template = function.decl->isDependentContext();
    return is_recovered ? is_permissive || function.device || is_template
                        : !is_template && (is_permissive || !function.host || is_void_arithmetic);
  });
}

// An instantiation that failed has no body, and so is not among the functions.
bool has_used_instance(const clang::FunctionDecl& member, const clang::CXXRecordDecl& owner) {
  const clang::ClassTemplateDecl* generic = owner.getDescribedClassTemplate();
  return generic && llvm::any_of(generic->specializations(), [&](const clang::CXXRecordDecl* made) {
           return llvm::any_of(made->lookup(member.getDeclName()),
                               [](const clang::NamedDecl* same) { return same->isUsed(); });
         });
}

// Whether an error in a construction is in `Type(1, 2)`, and not in `Type name(1, 2)`.
bool makes_temporary(const Problem& problem, const Parsed& parsed) {
  return llvm::none_of(functions_around(problem, parsed), [&](const Function& function) {
    return llvm::any_of(function.decl->decls(),
                        [&](const clang::Decl* local) { return local->getLocation() == problem.at; });
  });
}

// nvcc's device pass reads a template's body only to instantiate it. Its host pass reads every body, but does
// not see what stands under __CUDA_ARCH__, and leaves the members of a class template for an instantiation.
bool is_never_read(const Problem& problem, const Parsed& parsed, const PassFacts& facts) {
  const bool is_absence = problem.id == diag::err_undeclared_var_use || problem.id == diag::err_no_member;
  const bool waits_for_instance =
      problem.id == diag::err_typecheck_assign_const || problem.id == diag::err_access ||
      (problem.id == diag::err_ovl_no_viable_oper && problem.subject == "=") ||
      (problem.id == diag::err_ovl_no_viable_function_in_init && makes_temporary(problem, parsed));
  if (!is_absence && !waits_for_instance) return false;
  const bool is_guarded = is_inside(problem.at, facts.device_guards, parsed);
  if ((problem.id == diag::err_undeclared_var_use && !is_guarded) || legacy_macro_for(problem, parsed))
    return false;
  bool found = false;
  for (const Function& function : functions_around(problem, parsed)) {
    const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.decl->getDeclContext());
    if (is_absence && !is_guarded &&
        !(owner && llvm::StringRef(problem.message).contains(owner->getNameAsString() + "<")))
      return false;
    if (owner && function.decl->isDependentContext() && has_used_instance(*function.decl, *owner))
      return false;
    if (!function.decl->isDependentContext()) return false;
    if (const clang::FunctionTemplateDecl* generic = function.decl->getDescribedFunctionTemplate();
        generic && llvm::any_of(generic->specializations(), [](const clang::FunctionDecl* made) {
          return made->isInvalidDecl() && made->isUsed();
        }))
      return false;
    found = true;
  }
  return found;
}

// The project's definition that collided with a library's, if that is one which nvcc may not have declared.
const clang::FunctionDecl* own_copy(const Problem& problem, const Parsed& parsed) {
  if (!llvm::is_contained<unsigned>(
          {diag::err_redefinition, diag::err_ovl_diff_return_type, diag::err_static_non_static,
           diag::err_param_default_argument_redefinition},
          problem.id))
    return nullptr;
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  for (const clang::Decl* decl : parsed.declarations) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(decl);
    if (!function || !sources.isPointWithin(problem.at, function->getBeginLoc(), function->getEndLoc()))
      continue;
    const std::string name = function->getNameAsString();
    if (catalog::find_api(name) || catalog::find_feature(name, parameter_types(*function))) return function;
  }
  return nullptr;
}

}  // namespace

bool has_toolkit_spelling(llvm::StringRef name) {
  return name.starts_with_insensitive("cu") || name.starts_with("__") || name.ends_with("eReference");
}

bool lacks_declaration(const Problem& problem, const Parsed& parsed) {
  if (llvm::is_contained<unsigned>({diag::err_no_member, diag::err_no_member_template,
                                    diag::err_typename_nested_not_found, diag::err_unknown_template_name},
                                   problem.id))
    return llvm::StringRef(problem.subject).contains("::");
  if (problem.id == diag::err_no_template) return true;
  if (problem.id != diag::err_undeclared_var_use && problem.id != diag::err_unknown_typename) return false;
  if (problem.subject == "texture" || problem.subject == "surface") return false;  // some variable
  return has_toolkit_spelling(problem.subject) || llvm::none_of(parsed.problems, is_missing_header);
}

bool is_inside(clang::SourceLocation at, llvm::ArrayRef<clang::SourceRange> guards, const Parsed& parsed) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  return at.isValid() && llvm::any_of(guards, [&](clang::SourceRange guard) {
           return sources.isPointWithin(sources.getExpansionLoc(at), guard.getBegin(), guard.getEnd());
         });
}

bool passes_through_library_macro(clang::SourceLocation at, const clang::SourceManager& sources) {
  for (; at.isMacroID(); at = sources.getImmediateExpansionRange(at).getBegin())
    if (sources.isInSystemHeader(sources.getSpellingLoc(at)) ||
        (sources.isMacroArgExpansion(at) &&
         passes_through_library_macro(sources.getImmediateSpellingLoc(at), sources)))
      return true;
  return false;
}

bool is_stand_in(clang::SourceLocation at, const clang::SourceManager& sources) {
  return sources.getFilename(sources.getExpansionLoc(at)).starts_with((kBuiltinRoot + "/fallback/").str());
}

std::vector<std::string> parameter_types(const clang::FunctionDecl& function) {
  std::vector<std::string> types;
  for (const clang::ParmVarDecl* parameter : function.parameters())
    types.push_back(
        parameter->getType().getCanonicalType().getAsString(function.getASTContext().getPrintingPolicy()));
  return types;
}

void leave_device_templates(clang::ASTContext& ast) {
  std::vector<const clang::Decl*> declarations;
  llvm::copy_if(
      ast.getTranslationUnitDecl()->noload_decls(), std::back_inserter(declarations),
      [&](const clang::Decl* decl) { return is_in_project(decl->getLocation(), ast.getSourceManager()); });
  for (const Function& function : functions_within(declarations))
    if (const clang::FunctionDecl& decl = *function.decl;
        !function.host && decl.isDependentContext() && decl.doesThisDeclarationHaveABody() &&
        !decl.isConstexpr() && !decl.getReturnType()->getContainedAutoType())
      const_cast<clang::FunctionDecl&>(decl).setHasSkippedBody();
}

void take_pass_problems(Parsed& parsed, const Pass& pass, PassFacts& facts) {
  llvm::copy_if(parsed.problems, std::back_inserter(facts.extensions), is_clang_extension);
  llvm::erase_if(parsed.problems, is_clang_extension);
  // Libraries are read for the device, and what their macros bring to the host pass proves nothing.
  if (pass.host && !parsed.problems.empty())
    if (const clang::SourceLocation at = parsed.problems.front().at;
        passes_through_library_macro(at, parsed.ast.getSourceManager()) ||
        is_inside(at, facts.doubtful_guards, parsed))
      parsed.problems.clear();
  llvm::erase_if(parsed.problems, [&](const Problem& problem) {
    if (refuses_target(problem, parsed, facts)) return facts.refusals.push_back(problem), true;
    if (is_never_read(problem, parsed, facts) || is_tolerated(problem, pass, parsed)) return true;
    // A copy with another return type stands beside the library's function, and every call finds both.
    const auto is_subject = [&](const clang::FunctionDecl* own) {
      return own->getNameAsString() == problem.subject;
    };
    if (problem.id == diag::err_ovl_ambiguous_call) return llvm::any_of(facts.own_copies, is_subject);
    const clang::FunctionDecl* copy = own_copy(problem, parsed);
    if (copy) facts.own_copies.push_back(copy);
    return copy != nullptr;
  });
}

}  // namespace kernfit::frontend
