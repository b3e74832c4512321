#include "rules/precision/constants.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "numerics/expression.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

class Suffixer {
 public:
  explicit Suffixer(const Body& body) : body_(body), parsed_(body.parsed()) {}

  // The value of the expression once its literals are floats.
  std::optional<double> visit(const Expr& expr) {
    const Expr& core = core_of(expr);
    if (const auto* literal = dyn_cast<FloatingLiteral>(&core); literal && is_double(core.getType()))
      return suffix(*literal);
    // A name may stand for another value in another build, for which float could fold differently.
    if (isa<FloatingLiteral, IntegerLiteral>(core) && is_spelt_here(core))
      return numerics::to_float(*constant_value(core, body_));
    const auto computation = computation_of(core, parsed_);
    if (!computation || !isa<UnaryOperator, BinaryOperator>(core) || !computation->type->isFloatingType())
      return std::nullopt;
    const auto left = visit(*computation->operands.front());
    const auto right = computation->operands.size() == 2 ? visit(*computation->operands.back()) : left;
    if (!left || !right) return std::nullopt;
    return numerics::to_float(numerics::operation(computation->op).value({*left, *right}));
  }

  Splices splices;

 private:
  bool is_spelt_here(const Expr& literal) const {
    const SourceManager& sources = body_.ast().getSourceManager();
    return sources.getFileLoc(literal.getBeginLoc()) == sources.getSpellingLoc(literal.getBeginLoc());
  }

  std::optional<double> suffix(const FloatingLiteral& literal) {
    auto extent = extent_of(literal.getSourceRange(), parsed_);
    if (!extent && !in_named_constant(literal))
      extent = extent_in_private_macro(literal.getSourceRange(), body_.unit());
    if (!extent) return std::nullopt;
    const llvm::StringRef text = text_of(*extent, parsed_);
    if (has_float_twin(literal, text, parsed_)) {
      splices.push_back({*extent, text.str() + "_F"});
      return numerics::to_float(literal.getValueAsApproximateDouble());
    }
    std::string digits = text.str();
    llvm::erase(digits, '\'');
    llvm::APFloat value(llvm::APFloat::IEEEsingle());
    if (!llvm::isDigit(text[0]) && text[0] != '.') return std::nullopt;
    const auto status =
        llvm::expectedToOptional(value.convertFromString(digits, llvm::RoundingMode::NearestTiesToEven));
    if (!status || (*status & (llvm::APFloat::opOverflow | llvm::APFloat::opUnderflow))) return std::nullopt;
    splices.push_back({*extent, text.str() + "f"});
    return value.convertToDouble();
  }

  // A macro that is wholly a constant gets a cast where it is used, and keeps its definition.
  bool in_named_constant(const Expr& literal) const {
    for (const Stmt* outer = body_.parent(literal); isa_and_nonnull<Expr>(outer);
         outer = body_.parent(*outer)) {
      if (!constant_value(*cast<Expr>(outer), body_)) break;
      if (extent_of(outer->getSourceRange(), parsed_)) return true;
    }
    return false;
  }

  const Body& body_;
  const frontend::Parsed& parsed_;
};

// Whether the definition at `at` lies under an #if, #ifndef or #else, as a default or a variant does.
bool is_conditional_definition(SourceLocation at, const frontend::Parsed& parsed) {
  constexpr size_t kMostBytesBack = 2048;
  const SourceManager& sources = parsed.ast.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(at);
  if (!sources.getFileEntryRefForID(file)) return sources.isWrittenInCommandLineFile(at);
  if (!parsed.in_project(at)) return false;
  llvm::StringRef next_line;
  int depth = 0;
  const llvm::StringRef text = sources.getBufferData(file);
  for (llvm::StringRef before = text.take_front(text.find('\n', offset)).take_back(kMostBytesBack);
       !before.empty();) {
    const size_t start = before.rfind('\n') + 1;
    llvm::StringRef line = before.drop_front(start).trim();
    before = before.take_front(start ? start - 1 : 0);
    if (!line.consume_front("#")) continue;
    line = line.ltrim();
    if (line.starts_with("endif")) ++depth;
    if (line.starts_with("el") && depth == 0) return true;
    if (line.starts_with("if") && depth-- == 0) {
      // An include guard defines its own name, as nothing.
      llvm::StringRef name = line;
      return !(name.consume_front("ifndef") && next_line.consume_front("define") &&
               next_line.trim() == name.trim());
    }
    next_line = line;
  }
  return false;
}

}  // namespace

bool is_configurable(const Expr& constant, const Body& body) {
  const SourceManager& sources = body.ast().getSourceManager();
  return contains(&constant, [&](const Stmt& part) {
    if (isa<SubstNonTypeTemplateParmExpr>(part)) return true;
    const SourceLocation at = part.getBeginLoc();
    if (isa<FloatingLiteral, IntegerLiteral>(part))
      return sources.getFileLoc(at) != sources.getSpellingLoc(at) &&
             is_conditional_definition(sources.getSpellingLoc(at), body.parsed());
    const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_of(cast<Expr>(part)) : nullptr;
    if (const Expr* assigned = variable ? only_assignment(*variable, body) : nullptr)
      return assigned != &constant && constant_value(*assigned, body) && is_configurable(*assigned, body);
    if (!variable || !variable->getAnyInitializer()) return false;
    return (variable->hasGlobalStorage() &&
            is_conditional_definition(sources.getFileLoc(variable->getLocation()), body.parsed())) ||
           (variable->getAnyInitializer() != &constant &&
            is_configurable(*variable->getAnyInitializer(), body));
  });
}

bool has_float_twin(const Expr& constant, llvm::StringRef text, const frontend::Parsed& parsed) {
  return parsed.ast.getLangOpts().OpenCL && isa<FloatingLiteral>(constant) && text.starts_with("M_") &&
         !parsed.in_project(parsed.ast.getSourceManager().getSpellingLoc(constant.getBeginLoc()));
}

std::optional<Splices> float_spelling(const Expr& constant, double value, const Body& body) {
  Suffixer suffixer(body);
  const bool same = is_double(constant.getType()) && suffixer.visit(constant) == numerics::to_float(value);
  return same ? std::optional(std::move(suffixer.splices)) : std::nullopt;
}

}  // namespace kernfit::rules
