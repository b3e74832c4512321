#include "analysis/size_growth.h"

#include <clang/AST/ExprCXX.h>

#include <bit>

#include "analysis/card_queries.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

// One side of real data is seldom longer.
constexpr int64_t kLargestInput = int64_t{1} << 24;
constexpr int64_t kSmallInput = 16;
constexpr std::array<int64_t, 2> kFallbacks{1, 1024};

// Whether the function is given the object, rather than building it.
bool comes_from_outside(const Expr& whole, const FunctionDecl& outermost, const UnitIndex& unit) {
  const Expr& place = *whole.IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(&place))
    return member->isArrow() || comes_from_outside(*member->getBase(), outermost, unit);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(&place))
    return comes_from_outside(*element->getBase(), outermost, unit);
  const VarDecl* variable = variable_of(place);
  const auto* owner =
      variable ? dyn_cast_or_null<FunctionDecl>(variable->getParentFunctionOrMethod()) : nullptr;
  if (!owner || !owner->getBody()) return false;
  const bool is_parameter = isa<ParmVarDecl>(variable);
  if (!variable->getType()->isIntegerType())
    return is_parameter && (owner == &outermost || !variable->getType()->isRecordType());
  // A number that a call fills in, or whose address is passed to the kernel, is not followed further.
  const Uses& uses = unit.body(*owner).uses(*variable);
  return uses.assignments.empty() && !uses.stepped &&
         (is_parameter ? owner == &outermost || !uses.writes.empty() : !variable->hasInit());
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
  return comes_from_outside(expr, outermost, unit) && !depends_on(expr, unit, names_card_property);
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
      : evaluators_(launch.path, unit), sites_(launch.path.size()), inputs_(std::move(inputs)) {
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

  IntegerEvaluator& at(size_t site, int64_t number, int64_t fallback) {
    number_ = number;
    for (size_t each = site; each < sites_; ++each) evaluators_[each].fallback = fallback;
    return evaluators_[site];
  }

  const std::vector<const Expr*>& inputs() const { return inputs_; }

  bool is_among_inputs(const Expr& expr, const UnitIndex& unit) const {
    return llvm::any_of(inputs_, [&](const Expr* input) {
      return input == &expr || (input->getStmtClass() == expr.getStmtClass() &&
                                root_of(*input) == root_of(expr) && alike(*input, expr, unit.parsed().ast));
    });
  }

 private:
  PathEvaluators evaluators_;
  size_t sites_;
  std::vector<const Expr*> inputs_;
  int64_t number_ = 0;
};

std::optional<SizeGrowth> growth_in(Trial&& trial, llvm::ArrayRef<Operand> factors, int64_t limit) {
  const auto size_at = [&](int64_t number) -> std::optional<double> {
    std::optional<double> least;
    for (const int64_t fallback : kFallbacks) {
      double product = 1;
      for (const Operand& factor : factors) {
        const auto value = factor.value(trial.at(0, number, fallback));
        if (!value) return std::nullopt;
        product *= static_cast<double>(*value);
      }
      least = std::min(product, least.value_or(product));
    }
    return least;
  };
  // It goes up in steps, as a product of several large inputs would wrap.
  int64_t fits = 0;
  int64_t fails = kSmallInput;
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

// Whether a test may keep the inputs below `large`.
bool is_bound(const Test& test, const Body& body, int64_t large,
              llvm::function_ref<std::optional<int64_t>(const Expr*, int64_t number)> value_at) {
  const auto grows = [&](const Expr* expr) { return value_at(expr, large) != value_at(expr, kSmallInput); };
  const auto compares_input = [&](const Stmt& part) {
    const auto* order = dyn_cast<BinaryOperator>(&part);
    if (!order || !order->isComparisonOp()) return false;
    // Two sizes that must be equal may both be large.
    const auto is_fixed = [&](const Expr* side) {
      return order->isRelationalOp() || integer_value(*side, body);
    };
    return (grows(order->getLHS()) && is_fixed(order->getRHS())) ||
           (grows(order->getRHS()) && is_fixed(order->getLHS()));
  };
  const auto value = value_at(test.condition, large);
  return (!value || test.side != (*value != 0)) &&
         (grows(test.condition) || contains(test.condition, compares_input));
}

// Each launch of a function comes after the tests of all earlier ones, and most have the same inputs.
class KnownBounds {
 public:
  explicit KnownBounds(const UnitIndex& unit) : ast_(unit.parsed().ast) {}

  // By a test's condition and side.
  using Answers = llvm::DenseMap<std::pair<const Expr*, int>, bool>;

  Answers& in(llvm::ArrayRef<Site> path, llvm::ArrayRef<const Expr*> inputs, int64_t large) {
    llvm::FoldingSetNodeID trial;
    trial.AddInteger(large);
    for (const Expr* input : inputs) {
      trial.AddPointer(root_of(*input));
      input->Profile(trial, ast_, /*Canonical=*/true);
    }
    return answers_[{chain_of(path), trial}];
  }

 private:
  const ASTContext& ast_;
  std::map<std::pair<CallChain, llvm::FoldingSetNodeID>, Answers> answers_;
};

// Whether a branch or an assertion on the way to the launch may keep the inputs at or below `most`.
bool is_kept_small(const Launch& launch, const SizeGrowth& growth, const UnitIndex& unit) {
  Trial trial(launch, unit, growth.inputs);
  // A power of two passes the tests of alignment.
  const auto large = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(growth.most) + 1));
  for (const auto& [index, site] : llvm::enumerate(launch.path)) {
    const auto value_at = [&](const Expr* expr, int64_t number) {
      return trial.at(index, number, kFallbacks.back()).value_of(expr);
    };
    auto& answers =
        unit.get<KnownBounds>().in(llvm::ArrayRef(launch.path).drop_front(index), growth.inputs, large);
    for (const Test& test : tests_before(site, unit)) {
      const auto [known, is_new] = answers.try_emplace({test.condition, test.side ? *test.side : -1});
      if (is_new) known->second = is_bound(test, unit.body(*site.function), large, value_at);
      if (known->second) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<SizeGrowth> growth_of(const Launch& launch, llvm::ArrayRef<Operand> factors, int64_t limit,
                                    const UnitIndex& unit) {
  auto together = growth_in(Trial(launch, unit), factors, limit);
  if (!together || together->levels_at || !is_kept_small(launch, *together, unit)) return together;
  for (const Expr* input : together->inputs)
    if (auto alone = together->inputs.size() > 1 ? growth_in(Trial(launch, unit, {input}), factors, limit)
                                                 : std::nullopt;
        alone && !alone->levels_at && !is_kept_small(launch, *alone, unit))
      return alone;
  return std::nullopt;
}

}  // namespace kernfit::analysis
