#include "analysis/size_growth.h"

#include <clang/AST/ExprCXX.h>

#include <bit>

#include "analysis/card_queries.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

// One side of real data is seldom longer.
constexpr int64_t kLargestInput = int64_t{1} << 24;

// Whether the function is given the object, rather than building it.
bool comes_from_outside(const Expr& whole, const FunctionDecl& outermost, const UnitIndex& unit) {
  const Expr& place = *whole.IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(&place))
    return member->isArrow() || comes_from_outside(*member->getBase(), outermost, unit);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(&place))
    return comes_from_outside(*element->getBase(), outermost, unit);
  const auto* parameter = dyn_cast_or_null<ParmVarDecl>(variable_of(place));
  if (!parameter) return false;
  if (parameter->getDeclContext() != &outermost) return parameter->getType()->isPointerType();
  return !parameter->getType()->isIntegerType() || unit.body(outermost).is_unchanged(*parameter);
}

bool is_input(const Expr& expr, const FunctionDecl& outermost, const UnitIndex& unit) {
  if (!isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CXXMemberCallExpr>(expr) ||
      !expr.getType()->isIntegerType() || expr.getType()->isBooleanType() || expr.getType()->isEnumeralType())
    return false;
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(&expr)) {
    const CXXMethodDecl* method = call->getMethodDecl();
    const llvm::StringRef name = method && method->getIdentifier() ? method->getName() : "";
    return (name.ends_with_insensitive("size") && name != "element_size" && name != "itemsize") ||
           llvm::is_contained({"numel", "shape", "rows", "cols", "width", "height", "length"}, name);
  }
  const auto* member = dyn_cast<MemberExpr>(&expr);
  if (member && (!isa<FieldDecl>(member->getMemberDecl()) || name_of(*member).size() == 1)) return false;
  return comes_from_outside(expr, outermost, unit) && !names_card_property(expr);
}

// `alike` takes the parameters of two functions for the same.
const VarDecl* root_of(const Expr& expr) {
  const VarDecl* root = nullptr;
  contains(&expr, [&](const Stmt& part) {
    return isa<DeclRefExpr>(part) && (root = variable_of(cast<Expr>(part)));
  });
  return root;
}

// Evaluates along a launch's path, with a trial number for the inputs.
class Trial {
 public:
  Trial(const Launch& launch, const UnitIndex& unit, std::vector<const Expr*> inputs = {})
      : evaluators_(launch.path, unit), inputs_(std::move(inputs)) {
    const bool collects = inputs_.empty();
    const FunctionDecl& outermost = *launch.path.back().function;
    for (size_t site = 0; site < launch.path.size(); ++site)
      evaluators_[site].assumed = [this, collects, &outermost,
                                   &unit](const Expr& expr) -> std::optional<int64_t> {
        if (is_among_inputs(expr, unit)) return number_;
        if (!collects || !is_input(expr, outermost, unit)) return std::nullopt;
        inputs_.push_back(&expr);
        return number_;
      };
  }

  IntegerEvaluator& at(size_t site, int64_t number) { return number_ = number, evaluators_[site]; }
  const std::vector<const Expr*>& inputs() const { return inputs_; }

  bool is_among_inputs(const Expr& expr, const UnitIndex& unit) const {
    return llvm::any_of(inputs_, [&](const Expr* input) {
      return input == &expr || (input->getStmtClass() == expr.getStmtClass() &&
                                root_of(*input) == root_of(expr) && alike(*input, expr, unit.parsed().ast));
    });
  }

 private:
  PathEvaluators evaluators_;
  std::vector<const Expr*> inputs_;
  int64_t number_ = 0;
};

}  // namespace

std::optional<SizeGrowth> growth_of(const Launch& launch, llvm::ArrayRef<Operand> factors, int64_t limit,
                                    const UnitIndex& unit) {
  Trial trial(launch, unit);
  const auto size_at = [&](int64_t number) -> std::optional<double> {
    double product = 1;
    for (const Operand& factor : factors) {
      const auto value = factor.value(trial.at(0, number));
      if (!value) return std::nullopt;
      product *= static_cast<double>(*value);
    }
    return product;
  };
  // It goes up in steps, as a product of several large inputs would wrap.
  int64_t fits = 0;
  int64_t fails = 16;
  for (; true; fits = std::exchange(fails, fails * 4)) {
    const auto size = size_at(fails);
    if (!size || trial.inputs().empty()) return std::nullopt;
    if (*size > static_cast<double>(limit)) break;
    if (fails == kLargestInput) return SizeGrowth{trial.inputs(), fails, static_cast<int64_t>(*size)};
  }
  while (fails - fits > 1) {
    const int64_t middle = (fits + fails) / 2;
    (size_at(middle) > static_cast<double>(limit) ? fails : fits) = middle;
  }
  return SizeGrowth{trial.inputs(), fits};
}

bool is_kept_small(const Launch& launch, const SizeGrowth& growth, const UnitIndex& unit) {
  Trial trial(launch, unit, growth.inputs);
  // A power of two passes the tests of alignment.
  const auto large = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(growth.most) + 1));
  for (const auto& [index, site] : llvm::enumerate(launch.path))
    for (const Test& test : tests_before(site, unit)) {
      if (const auto value = trial.at(index, large).value_of(test.condition)) {
        if (test.side != (*value != 0)) return true;
        continue;
      }
      // With an unknown on the other side, an order may be a bound.
      if (contains(test.condition, [&](const Stmt& part) {
            const auto* order = dyn_cast<BinaryOperator>(&part);
            return order && order->isRelationalOp() && !trial.at(index, large).value_of(order) &&
                   llvm::any_of(std::array{order->getLHS(), order->getRHS()}, [&](const Expr* side) {
                     return trial.at(index, large).value_of(side) != trial.at(index, 1).value_of(side);
                   });
          }))
        return true;
    }
  return false;
}

}  // namespace kernfit::analysis
