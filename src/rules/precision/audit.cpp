#include "rules/precision/audit.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/syntax.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

bool is_mismatch(const clang::CastExpr& cast) {
  if (clang::isa<clang::ImplicitCastExpr>(cast))
    return is_double(cast.getType()) && is_float(cast.getSubExpr()->getType());
  return is_double(cast.getSubExprAsWritten()->getType()) && !cast.isTypeDependent() &&
         !is_float(cast.getType()) && !is_double(cast.getType());
}

class MismatchFinder {
 public:
  // Each place, with the start of the innermost written cast around it.
  llvm::SetVector<std::pair<clang::SourceLocation, clang::SourceLocation>> places;

  explicit MismatchFinder(const clang::SourceManager& sources) : sources_(sources) {}

  void search(const clang::Stmt* code, clang::SourceLocation outer_cast = {}) {
    walk(code, [&](const clang::Stmt& stmt) {
      const auto* cast = clang::dyn_cast<clang::CastExpr>(&stmt);
      if (cast && is_mismatch(*cast)) note_operands(*cast->IgnoreParenImpCasts(), outer_cast);
      if (!clang::isa<clang::ExplicitCastExpr>(stmt)) return true;
      search(cast->getSubExpr(), cast->getBeginLoc());
      return false;
    });
  }

 private:
  void note_operands(const clang::Expr& value, clang::SourceLocation outer_cast) {
    walk(&value, [&](const clang::Stmt& part) {
      // A fix may have written a macro's body, or the name of a macro that is a type.
      places.insert({sources_.getSpellingLoc(part.getBeginLoc()), sources_.getSpellingLoc(outer_cast)});
      places.insert({sources_.getFileLoc(part.getBeginLoc()), sources_.getFileLoc(outer_cast)});
      const auto* binary = clang::dyn_cast<clang::BinaryOperator>(&part);
      return binary ? !binary->isAssignmentOp() : clang::isa<clang::ParenExpr>(part);
    });
  }

  const clang::SourceManager& sources_;
};

}  // namespace

void audit(const frontend::Parsed& parsed, Audit& result) {
  for (const frontend::Problem& problem : parsed.problems) result.errors.push_back(problem.where);

  MismatchFinder finder(parsed.ast.getSourceManager());
  for (const frontend::Function& function : parsed.functions)
    if (function.device) finder.search(function.decl->getBody());
  const auto place_of = [&](clang::SourceLocation at) {
    return at.isValid() ? parsed.edit(clang::CharSourceRange::getCharRange(at, at), "") : std::nullopt;
  };
  for (const auto& [at, outer_cast] : finder.places) {
    const auto place = place_of(at);
    if (!place) continue;
    const auto cast = place_of(outer_cast);
    const bool is_before = cast && cast->file == place->file && cast->offset < place->offset;
    result.misfits.push_back(
        {place->file, place->offset, is_before ? std::optional<size_t>(cast->offset) : std::nullopt});
  }
}

}  // namespace kernfit::rules
