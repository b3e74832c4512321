#include "frontend/passes/clang_extensions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include "base/error.h"
#include "flags/options.h"
#include "frontend/parser/functions.h"

namespace kernfit::frontend {
namespace {

namespace diag = clang::diag;

struct Extension {
  unsigned id;
  const char* message;
  bool is_in_later_standard = true;
  bool is_left_to_gcc = false;  // nvcc's own front end only warns of it
};

constexpr const char* kLacksTypename =
    "a type that depends on a template parameter needs `typename` before it";
constexpr const char* kNarrowsConstant = "GCC takes no constant in braces that its type cannot hold; cast it";
constexpr Extension kExtensions[] = {
    {diag::err_typename_missing, kLacksTypename, false},
    {diag::err_typename_missing_template, kLacksTypename, false},
    {diag::compat_pre_cxx20_implicit_typename, kLacksTypename},
    {diag::ext_using_enum_declaration, "`using enum` needs -std=c++20"},
    {diag::ext_defaulted_comparison, "a defaulted comparison needs -std=c++20"},
    {diag::ext_operator_overload_static, "an operator cannot be static before C++23"},
    {diag::ext_increment_bool, "C++17 has no `++` for a bool; assign true", true, true},
    {diag::ext_init_list_constant_narrowing, kNarrowsConstant, true, true},
    {diag::ext_init_list_type_narrowing, kNarrowsConstant, true, true}};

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

// Whether GCC compiles this code, and with its warnings on.
bool gcc_is_strict_at(clang::SourceLocation at, const Restrictions& restrictions) {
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

bool narrows(const clang::ImplicitCastExpr& conversion, const clang::ASTContext& ast) {
  const clang::Expr& value = *conversion.getSubExpr();
  const clang::QualType from = value.getType(), to = conversion.getType();
  if (value.isValueDependent() || !from->isBuiltinType()) return false;
  if (const auto* inner = llvm::dyn_cast<clang::CastExpr>(&value);
      inner && inner->getCastKind() == clang::CK_UserDefinedConversion)
    return false;
  if (conversion.getCastKind() == clang::CK_FloatingToIntegral) return true;
  if (value.isEvaluatable(ast)) return false;
  switch (conversion.getCastKind()) {
    case clang::CK_IntegralToFloating:
      return true;
    case clang::CK_FloatingCast:
      return ast.getFloatingTypeOrder(from, to) > 0;
    case clang::CK_IntegralCast:
      return (from->isSignedIntegerType() && !to->isSignedIntegerType()) ||
             ast.getIntWidth(from) - from->isSignedIntegerType() >
                 ast.getIntWidth(to) - to->isSignedIntegerType();
    default:
      return false;
  }
}

// PyTorch's model need not have the very types of the real functions.
bool may_allow_narrowing(clang::SourceLocation at, const Parsed& parsed) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  return parsed.preprocessor.isMacroDefined(flags::kNarrowingMacro) ||
         parsed.preprocessor.isMacroDefined("TORCH_CHECK") ||
         sources.getBufferData(sources.getDecomposedExpansionLoc(at).first)
             .contains(flags::kNarrowingDiagnostic);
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
    if (extension.is_left_to_gcc && !gcc_is_strict_at(problem.at, restrictions)) continue;
    if ((!extension.is_in_later_standard || is_standard_known(restrictions)) && is_read(problem.at) &&
        !passes_through_library_macro(problem.at, parsed.ast.getSourceManager()) &&
        llvm::none_of(parsed.declarations, [&](const clang::Decl* decl) {
          return is_type_of_member_definition(problem.at, decl);
        }))
      restrictions.refuse(problem.at, extension.message);
  }
}

std::optional<Narrowing> narrowing_in(const clang::CXXStdInitializerListExpr& list, const Parsed& parsed) {
  const auto* items = llvm::dyn_cast<clang::InitListExpr>(list.getSubExpr()->IgnoreImplicit());
  if (!items) return std::nullopt;
  for (const clang::Expr* item : items->inits())
    if (const auto* conversion = llvm::dyn_cast_or_null<clang::ImplicitCastExpr>(item);
        conversion && narrows(*conversion, parsed.ast) && !may_allow_narrowing(item->getBeginLoc(), parsed))
      return Narrowing{item->getBeginLoc(),
                       formatted("nvcc does not narrow '{0}' to '{1}' in an initializer list; cast it",
                                 conversion->getSubExpr()->getType().getCanonicalType().getAsString(),
                                 item->getType().getCanonicalType().getUnqualifiedType().getAsString())};
  return std::nullopt;
}

bool lacks_template_keyword(const clang::CallExpr& call) {
  if (const auto* member = llvm::dyn_cast<clang::CXXDependentScopeMemberExpr>(call.getCallee()))
    return has_type_or_no_arguments(*member, member->getMemberLoc(), call);
  const auto* name = llvm::dyn_cast<clang::DependentScopeDeclRefExpr>(call.getCallee());
  return name && has_type_or_no_arguments(*name, name->getLocation(), call);
}

}  // namespace kernfit::frontend
