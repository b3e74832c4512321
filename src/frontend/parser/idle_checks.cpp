// Clang does some work only to give warnings, even when all are off, and some only to tell host from device,
// which is not its job here. That is a tenth of a parse. The linker sends those calls to this file:
// CMakeLists.txt passes each name that follows `__wrap_` to `--wrap`.
#include <clang/Basic/Cuda.h>
#include <clang/Sema/Sema.h>

namespace kernfit::frontend {

using clang::Expr;
using clang::Sema;
using clang::SourceLocation;

// A name must stay in one piece.
// clang-format off
void clangs_check_completed_expr(Sema&, Expr*, SourceLocation, bool) asm(
    "__real__ZN5clang4Sema18CheckCompletedExprEPNS_4ExprENS_14SourceLocationEb");
void check_completed_expr(Sema& sema, Expr* expr, SourceLocation at, bool is_constexpr) asm(
    "__wrap__ZN5clang4Sema18CheckCompletedExprEPNS_4ExprENS_14SourceLocationEb");
void check_array_access(Sema&, const Expr*) asm("__wrap__ZN5clang4Sema16CheckArrayAccessEPKNS_4ExprE");
void check_argument_alignment(Sema&, SourceLocation, clang::NamedDecl*, llvm::StringRef, clang::QualType, clang::QualType) asm(
    "__wrap__ZN5clang4Sema17CheckArgAlignmentENS_14SourceLocationEPNS_9NamedDeclEN4llvm9StringRefENS_8QualTypeES6_");
std::optional<llvm::StringRef> correct_attribute(const clang::AttributeCommonInfo&, llvm::StringRef, llvm::StringRef, const clang::TargetInfo&, const clang::LangOptions&) asm(
    "__wrap__ZNK5clang19AttributeCommonInfo23tryGetCorrectedAttrNameEN4llvm9StringRefES2_RKNS_10TargetInfoERKNS_11LangOptionsE");
clang::CUDAFunctionTarget clangs_identify_target(clang::SemaCUDA&, const clang::FunctionDecl*, bool) asm(
    "__real__ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb");
clang::CUDAFunctionTarget identify_target(clang::SemaCUDA&, const clang::FunctionDecl*, bool) asm(
    "__wrap__ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb");
// clang-format on

// Some conversions of OpenCL's are errors.
void check_completed_expr(Sema& sema, Expr* expr, SourceLocation at, bool is_constexpr) {
  if (sema.getLangOpts().OpenCL) clangs_check_completed_expr(sema, expr, at, is_constexpr);
}

void check_array_access(Sema& /*sema*/, const Expr* /*access*/) {}

void check_argument_alignment(Sema& /*sema*/, SourceLocation /*at*/, clang::NamedDecl* /*function*/,
                              llvm::StringRef /*parameter*/, clang::QualType /*given*/,
                              clang::QualType /*wanted*/) {}

std::optional<llvm::StringRef> correct_attribute(const clang::AttributeCommonInfo& /*unknown*/,
                                                 llvm::StringRef /*scope*/, llvm::StringRef /*name*/,
                                                 const clang::TargetInfo& /*target*/,
                                                 const clang::LangOptions& /*options*/) {
  return std::nullopt;
}

// Clang declares `operator new` once for each side.
clang::CUDAFunctionTarget identify_target(clang::SemaCUDA& cuda, const clang::FunctionDecl* function,
                                          bool ignore_implicit) {
  const bool has_sides = function && function->isImplicit() && !llvm::isa<clang::CXXMethodDecl>(function);
  return has_sides ? clangs_identify_target(cuda, function, ignore_implicit)
                   : clang::CUDAFunctionTarget::Host;
}

}  // namespace kernfit::frontend
