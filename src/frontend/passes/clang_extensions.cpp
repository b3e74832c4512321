#include "frontend/passes/clang_extensions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include "flags/options.h"
#include "frontend/parser/functions.h"

namespace kernfit::frontend {
namespace {

namespace diag = clang::diag;

struct Extension {
  unsigned id;
  const char* message;
  bool is_in_later_standard = true;
};

constexpr const char* kLacksTypename =
    "a type that depends on a template parameter needs `typename` before it";
constexpr Extension kExtensions[] = {
    {diag::err_typename_missing, kLacksTypename, false},
    {diag::err_typename_missing_template, kLacksTypename, false},
    {diag::compat_pre_cxx20_implicit_typename, kLacksTypename},
    {diag::ext_using_enum_declaration, "`using enum` needs -std=c++20"},
    {diag::ext_defaulted_comparison, "a defaulted comparison needs -std=c++20"},
    {diag::ext_operator_overload_static, "an operator cannot be static before C++23"},
    {diag::ext_init_list_constant_narrowing,
     "GCC takes no constant in braces that its type cannot hold; cast it"}};

// PyTorch's default depends on its release.
bool is_standard_known(const Restrictions& restrictions) {
  return !restrictions.flags.standard.empty() ||
         (restrictions.flags.switches_known &&
          !restrictions.parsed.preprocessor.isMacroDefined("TORCH_API_INCLUDE_EXTENSION_H"));
}

// nvcc looks into the class for the type in `A<T>::type A<T>::member`.
bool is_type_of_member_definition(clang::SourceLocation at, const clang::Decl* decl) {
  if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
    return llvm::any_of(llvm::cast<clang::DeclContext>(decl)->noload_decls(),
                        [&](const clang::Decl* inner) { return is_type_of_member_definition(at, inner); });
  return decl->isOutOfLine() &&
         decl->getASTContext().getSourceManager().isPointWithin(at, decl->getBeginLoc(), decl->getLocation());
}

// nvcc's own front end only warns of narrowing, so it takes GCC to see the code, with its warnings on.
bool gcc_sees_narrowing(clang::SourceLocation at, const Restrictions& restrictions) {
  const Parsed& parsed = restrictions.parsed;
  const llvm::StringRef standard = restrictions.flags.standard;
  if (!restrictions.flags.switches_known || !restrictions.facts.like_host || !parsed.in_project(at) ||
      standard.ends_with("03") || parsed.preprocessor.isMacroDefined(flags::kNarrowingMacro) ||
      parsed.preprocessor.isMacroDefined(flags::kPermissiveMacro))
    return false;
  const auto around = llvm::make_filter_range(parsed.functions, std::bind_front(is_in_body, at));
  if (!around.empty())
    return llvm::all_of(around, [](const Function& function) {
      return function.host && !function.kernel && !function.decl->isTemplated();
    });
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  return llvm::any_of(parsed.declarations, [&](const clang::Decl* decl) {
    const clang::CharSourceRange extent = sources.getExpansionRange(decl->getSourceRange());
    return llvm::isa<clang::VarDecl>(decl) && !decl->hasAttr<clang::AnnotateAttr>() &&
           sources.isPointWithin(sources.getExpansionLoc(at), extent.getBegin(), extent.getEnd());
  });
}

template <class Name>
bool has_type_or_no_arguments(const Name& name, clang::SourceLocation at, const clang::CallExpr& call) {
  return name.getTemplateKeywordLoc() == at &&
         (call.getNumArgs() == 0 ||
          llvm::any_of(name.template_arguments(), [](const clang::TemplateArgumentLoc& argument) {
            return argument.getArgument().getKind() == clang::TemplateArgument::Type;
          }));
}

}  // namespace

bool is_clang_extension(const Problem& problem) {
  return std::ranges::find(kExtensions, problem.id, &Extension::id) != std::end(kExtensions);
}

void refuse_clang_extensions(const Restrictions& restrictions,
                             llvm::function_ref<bool(clang::SourceLocation)> is_read) {
  const Parsed& parsed = restrictions.parsed;
  for (const Problem& problem : restrictions.facts.extensions) {
    const Extension& extension = *std::ranges::find(kExtensions, problem.id, &Extension::id);
    if (problem.id == diag::ext_init_list_constant_narrowing && !gcc_sees_narrowing(problem.at, restrictions))
      continue;
    if ((!extension.is_in_later_standard || is_standard_known(restrictions)) && is_read(problem.at) &&
        !passes_through_library_macro(problem.at, parsed.ast.getSourceManager()) &&
        llvm::none_of(parsed.declarations, [&](const clang::Decl* decl) {
          return is_type_of_member_definition(problem.at, decl);
        }))
      restrictions.refuse(problem.at, extension.message);
  }
}

bool lacks_template_keyword(const clang::CallExpr& call) {
  if (const auto* member = llvm::dyn_cast<clang::CXXDependentScopeMemberExpr>(call.getCallee()))
    return has_type_or_no_arguments(*member, member->getMemberLoc(), call);
  const auto* name = llvm::dyn_cast<clang::DependentScopeDeclRefExpr>(call.getCallee());
  return name && has_type_or_no_arguments(*name, name->getLocation(), call);
}

}  // namespace kernfit::frontend
