// For `status != cudaSuccess`, Clang tries a built-in operator for each pair of arithmetic types. In code
// that checks every call that is up to a third of the parse. The linker sends operators here, as in
// idle_checks.cpp.
#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

namespace kernfit::frontend {

using clang::Expr;
using clang::QualType;
using clang::Sema;

// clang-format off
clang::ExprResult clangs_binary_operator(Sema&, clang::SourceLocation, clang::BinaryOperatorKind, const clang::UnresolvedSetImpl&, Expr*, Expr*, bool, bool, clang::FunctionDecl*) asm(
    "__real__ZN5clang4Sema21CreateOverloadedBinOpENS_14SourceLocationENS_18BinaryOperatorKindERKNS_17UnresolvedSetImplEPNS_4ExprES7_bbPNS_12FunctionDeclE");
clang::ExprResult binary_operator(Sema&, clang::SourceLocation, clang::BinaryOperatorKind, const clang::UnresolvedSetImpl&, Expr*, Expr*, bool, bool, clang::FunctionDecl*) asm(
    "__wrap__ZN5clang4Sema21CreateOverloadedBinOpENS_14SourceLocationENS_18BinaryOperatorKindERKNS_17UnresolvedSetImplEPNS_4ExprES7_bbPNS_12FunctionDeclE");
// clang-format on

namespace {

bool is_number(const Expr* operand) {
  return !operand->isTypeDependent() && (operand->getType()->isIntegralOrUnscopedEnumerationType() ||
                                         operand->getType()->isRealFloatingType());
}

// Where no operand has a class, an operator counts only if it has a parameter for one of the enumerations.
bool may_take(const clang::NamedDecl* candidate, llvm::ArrayRef<Expr*> operands) {
  const clang::FunctionDecl* function = candidate->getUnderlyingDecl()->getAsFunction();
  if (!function) return true;
  bool takes_one = false;
  for (const clang::ParmVarDecl* parameter : function->parameters()) {
    const QualType type = parameter->getType().getNonReferenceType().getCanonicalType();
    // No number gives the arguments of `optional<T>`.
    if (type->isDependentType() && type->getAs<clang::TemplateSpecializationType>()) return false;
    takes_one |= type->isDependentType() || llvm::any_of(operands, [&](const Expr* operand) {
                   return type->isEnumeralType() &&
                          clang::ASTContext::hasSameUnqualifiedType(type, operand->getType());
                 });
  }
  return takes_one;
}

bool may_be_overloaded(Sema& sema, clang::SourceLocation at, clang::BinaryOperatorKind kind,
                       const clang::UnresolvedSetImpl& visible, llvm::ArrayRef<Expr*> operands) {
  clang::ADLResult associated;
  const clang::OverloadedOperatorKind written = clang::BinaryOperator::getOverloadedOperator(kind);
  for (const auto name : {written, clang::getRewrittenOverloadedOperator(written)})
    if (name != clang::OO_None)
      sema.ArgumentDependentLookup(sema.Context.DeclarationNames.getCXXOperatorName(name), at, operands,
                                   associated);
  const auto fits = [&](const clang::NamedDecl* candidate) { return may_take(candidate, operands); };
  return llvm::any_of(visible, fits) || llvm::any_of(associated, fits);
}

}  // namespace

clang::ExprResult binary_operator(Sema& sema, clang::SourceLocation at, clang::BinaryOperatorKind kind,
                                  const clang::UnresolvedSetImpl& visible, Expr* left, Expr* right,
                                  bool by_arguments, bool rewrites, clang::FunctionDecl* defaulted) {
  if (is_number(left) && is_number(right) && !defaulted &&
      !may_be_overloaded(sema, at, kind, visible, {left, right}))
    return sema.CreateBuiltinBinOp(at, kind, left, right);
  return clangs_binary_operator(sema, at, kind, visible, left, right, by_arguments, rewrites, defaulted);
}

}  // namespace kernfit::frontend
