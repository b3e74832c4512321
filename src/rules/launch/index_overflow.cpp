// Three things must hold: a 32-bit product can pass its type's limit as the grid grows; the code widens it,
// or compares it with a 64-bit size; and nothing in sight keeps it small. An offset that lacks only the
// second is left to unbounded-index.

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

#include "analysis/card_queries.h"
#include "analysis/splice.h"
#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/grid_bounds.h"
#include "rules/launch/narrow_indices.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

constexpr int kMostDepth = 12;
constexpr int kMostSources = 48;  // variables and parameters, one behind the other
constexpr size_t kMostCalls = 3;  // of one function

// "blockIdx.x" and the like; empty for anything else.
std::string built_in_name(const Stmt& stmt) {
  const auto* member = dyn_cast<MemberExpr>(&stmt);
  const VarDecl* variable = member ? variable_of(*member->getBase()) : nullptr;
  if (!variable || variable->hasLocalStorage() ||
      !llvm::is_contained({"blockIdx", "blockDim", "gridDim", "threadIdx"}, name_of(*member->getBase())))
    return "";
  return (variable->getName() + "." + name_of(*member)).str();
}

bool is_grid_width(const Stmt& stmt) { return built_in_name(stmt) == "gridDim.x"; }

// How large a value may get.
struct Size {
  double most = 0;
  bool grows = false;       // with the block index or the grid
  bool has_stride = false;  // a factor is known only at run time, so the value is more than a thread's number
};

// Whether the test holds for something that is passed as this parameter of a device function.
bool is_passed(const Stmt& part, const UnitIndex& unit, llvm::function_ref<bool(const Expr&)> test) {
  const auto* parameter =
      isa<DeclRefExpr>(part) ? dyn_cast<ParmVarDecl>(cast<DeclRefExpr>(part).getDecl()) : nullptr;
  const auto* function = parameter ? dyn_cast<FunctionDecl>(parameter->getDeclContext()) : nullptr;
  return function &&
         llvm::any_of(unit.calls_of(*function).take_front(kMostCalls), [&](const UnitIndex::Call& call) {
           const unsigned index = parameter->getFunctionScopeIndex() +
                                  (isa<CXXOperatorCallExpr>(call.call) && function->isCXXInstanceMember());
           return index < call.call->getNumArgs() && test(*call.call->getArg(index));
         });
}

// Which values differ between blocks, by any way: a quotient, a table or a parameter. Use UnitIndex::get.
class BlockDependence {
 public:
  explicit BlockDependence(const UnitIndex& unit) : unit_(unit) {}

  bool differs(const Expr& value) {
    return depth_ < kMostSources &&
           contains(
               &value,
               [&](const Stmt& part) {
                 if (built_in_name(part).starts_with("blockIdx")) return true;
                 const auto* name = dyn_cast<DeclRefExpr>(&part);
                 if (!name) return false;
                 if (const auto [known, is_new] = names_.try_emplace(name->getDecl()); !is_new)
                   return known->second;
                 const llvm::SaveAndRestore depth(depth_, depth_ + 1);
                 const bool result = differs_at_source(*name);
                 return names_[name->getDecl()] = result;
               });
  }

 private:
  bool differs_at_source(const DeclRefExpr& name) {
    const VarDecl* variable = variable_of(name);
    if (isa_and_nonnull<ParmVarDecl>(variable))
      return is_passed(name, unit_, [&](const Expr& argument) { return differs(argument); });
    if (!variable || !variable->hasLocalStorage()) return false;
    if (variable->hasInit()) return differs(*variable->getInit());
    const auto* owner = dyn_cast_or_null<FunctionDecl>(variable->getParentFunctionOrMethod());
    return owner && owner->getBody() &&
           llvm::any_of(unit_.body(*owner).uses(*variable).assignments,
                        [&](const BinaryOperator* assignment) { return differs(*assignment->getRHS()); });
  }

  const UnitIndex& unit_;
  llvm::DenseMap<const Decl*, bool> names_;
  int depth_ = 0;
};

class Finder {
 public:
  Finder(const UnitIndex& unit, const FunctionDecl& function)
      : unit_(unit),
        ast_(unit.parsed().ast),
        function_(function),
        body_(unit.body(function)),
        launches_(unit.get<Launches>().of(function)) {
    walk(function.getBody(), [&](const Stmt& stmt) {
      if (const std::string name = built_in_name(stmt); !name.empty()) built_ins_.insert(name);
      return true;
    });
  }

  void find(NarrowIndices& found, llvm::DenseSet<SourceLocation>& macro_texts) {
    // A macro that writes a hundred kernels has one fault.
    const auto is_first_use = [&](SourceLocation at, report::Finding& finding) {
      const SourceManager& sources = ast_.getSourceManager();
      if (finding.fix || !sources.isMacroBodyExpansion(at)) return true;
      finding.notes.push_back(
          {"every use of this macro has the fault", unit_.parsed().locate(sources.getSpellingLoc(at))});
      return macro_texts.insert(sources.getSpellingLoc(at)).second;
    };
    Findings& findings = found.against_intent;
    const size_t first = findings.size();
    const Expr* last_sum = nullptr;
    walk(function_.getBody(), [&](const Stmt& stmt) {
      if (const auto* conversion = dyn_cast<ImplicitCastExpr>(&stmt))
        if (auto finding = judge_narrowing(*conversion)) findings.push_back(std::move(*finding));
      const auto* product = dyn_cast<BinaryOperator>(&stmt);
      if (!is_narrow_product(product)) return !isa<LambdaExpr>(stmt);
      auto finding = judge(*product);
      if (!finding) return true;
      if (finding->rule == report::Rule::unbounded_index)
        return found.others.push_back(std::move(*finding)), false;
      if (!is_first_use(product->getOperatorLoc(), *finding)) return false;
      // The stride of a loop over the grid is one fault with its start, as are the terms of one sum.
      const bool is_step = findings.size() > first && contains(product, is_grid_width);
      const Expr* sum = &sum_around(*product);
      const bool is_next_term = std::exchange(last_sum, sum) == sum && has_bits(sum->getType(), 64);
      if (!(is_step || is_next_term) || !findings.back().fix || !finding->fix)
        return findings.push_back(std::move(*finding)), false;
      llvm::append_range(findings.back().fix->edits, finding->fix->edits);
      findings.back().notes.push_back(
          {is_next_term ? "so is this term" : "so is the stride", finding->where});
      return false;
    });
    if (findings.size() > first || !built_ins_.contains("gridDim.x")) return;
    walk(function_.getBody(), [&](const Stmt& stmt) {
      if (auto finding = isa<ForStmt>(stmt) ? judge_counter(cast<ForStmt>(stmt)) : std::nullopt;
          finding && is_first_use(stmt.getBeginLoc(), *finding))
        findings.push_back(std::move(*finding));
      return !isa<Expr>(stmt);
    });
  }

 private:
  bool has_bits(QualType type, unsigned bits) const {
    return type->isIntegerType() && !type->isEnumeralType() && ast_.getIntWidth(type) == bits;
  }

  bool is_narrow_product(const BinaryOperator* product) const {
    return product && (product->getOpcode() == BO_Mul || product->getOpcode() == BO_Shl) &&
           !product->containsErrors() && has_bits(product->getType(), 32);
  }

  const GridBounds& bounds() const {
    if (!bounds_) bounds_ = grid_bounds_of(function_, built_ins_.contains("gridDim.x"), unit_);
    return *bounds_;
  }

  Size size_of(const Expr& whole, int depth = 0) const {
    const Expr& expr = *whole.IgnoreParenCasts();
    if (const auto known = sizes_.find(&expr); known != sizes_.end()) return known->second;
    const Size size = find_size(expr, depth);
    return sizes_[&expr] = size;
  }

  Size find_size(const Expr& expr, int depth) const {
    if (expr.isValueDependent() && isa<DeclRefExpr, UnaryExprOrTypeTraitExpr>(expr)) return {1};
    if (const auto value = integers_.value_of(&expr)) return {std::abs(static_cast<double>(*value))};
    if (const std::string name = built_in_name(expr); !name.empty()) {
      const size_t axis = std::min<size_t>(llvm::StringRef("xyz").find(name.back()), 2);
      if (name.starts_with("blockIdx") || name.starts_with("gridDim"))
        return {axis == 0 ? static_cast<double>(bounds().blocks) : 65535, true};
      return {static_cast<double>(bounds().block[axis])};
    }
    const VarDecl* variable = variable_of(expr);
    if (variable && variable->hasInit() && !isa<ParmVarDecl>(variable) && body_.owns(*variable) &&
        depth < kMostDepth)
      return size_of(*variable->getInit(), depth + 2);
    const auto* binary = depth < kMostDepth ? dyn_cast<BinaryOperator>(&expr) : nullptr;
    if (!binary || !(binary->isAdditiveOp() || is_narrow_product(binary))) return {INT32_MAX, false, true};
    const Size left = size_of(*binary->getLHS(), depth + 1);
    const Size right = size_of(*binary->getRHS(), depth + 1);
    if (binary->getOpcode() == BO_Shl)
      return {left.most * std::exp2(std::min(right.most, 32.0)), left.grows && !right.has_stride,
              left.has_stride};
    if (binary->getOpcode() == BO_Mul)
      return {left.most * right.most, left.grows || right.grows,
              left.has_stride || right.has_stride || (left.grows && right.grows)};
    return left.grows == right.grows
               ? Size{left.most + right.most, left.grows, left.has_stride || right.has_stride}
           : left.grows ? left
                        : right;
  }

  // A size that is 64 bits from its origin, and not a constant or a widened `int`.
  bool is_wide_size(const Expr& whole) const {
    const Expr& size = *whole.IgnoreParenImpCasts();
    if (!has_bits(size.getType(), 64) || integers_.value_of(&size)) return false;
    if (const auto* binary = dyn_cast<BinaryOperator>(&size))
      return is_wide_size(*binary->getLHS()) || is_wide_size(*binary->getRHS()) ||
             isa<ExplicitCastExpr>(binary->getLHS()->IgnoreParenImpCasts());
    const VarDecl* variable = variable_of(size);
    if (const Expr* value = variable ? body_.only_value(*variable) : nullptr)
      return body_.precedes(*value, size) && is_wide_size(*value);
    const auto* parameter = dyn_cast_or_null<ParmVarDecl>(variable);
    return !parameter || launches_.empty() || llvm::any_of(launches_, [&](const Launch* launch) {
      const unsigned index = parameter->getFunctionScopeIndex();
      if (const auto known = launch->arguments.find(parameter); known != launch->arguments.end())
        return known->second > INT32_MAX;
      return launch->kernel_expr != launch->call->getCallee() || index >= launch->call->getNumArgs() ||
             has_bits(launch->call->getArg(index)->IgnoreParenImpCasts()->getType(), 64);
    });
  }

  // The sum that a value is a term of, with its conversions.
  const Expr& sum_around(const Expr& term) const {
    const Expr* sum = &term;
    while (const auto* outer = dyn_cast_or_null<Expr>(body_.parent(*sum))) {
      const auto* binary = dyn_cast<BinaryOperator>(outer);
      if (!outer->getType()->isIntegerType() ||
          !(isa<ParenExpr, CastExpr>(outer) ||
            (binary && (binary->isAdditiveOp() || binary->getOpcode() == BO_Mul))))
        break;
      sum = outer;
    }
    return *sum;
  }

  // Not a part of an array, of shared memory or not, whose size is small.
  bool may_be_global(const Expr& pointer, int depth = 0) const {
    return !contains(&pointer, [&](const Stmt& part) {
      const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_of(cast<Expr>(part)) : nullptr;
      if (variable && variable->getType()->isPointerType() && depth < kMostDepth &&
          is_passed(part, unit_, [&](const Expr& argument) { return !may_be_global(argument, depth + 6); }))
        return true;
      if (!variable || !variable->isLocalVarDecl()) return false;
      return variable->getType()->isArrayType()
                 ? !variable->getType()->getPointeeOrArrayElementType()->isPointerType()
                 : variable->getType()->isPointerType() && variable->hasInit() && depth < kMostDepth &&
                       !may_be_global(*variable->getInit(), depth + 4);
    });
  }

  // Whether the test holds for a node between a term and its sum, given the child that leads to the term.
  bool any_step(const Expr& term, const Expr& sum,
                llvm::function_ref<bool(const Stmt& outer, const Stmt& inner)> test) const {
    for (const Stmt* inner = &term; inner != &sum; inner = body_.parent(*inner))
      if (test(*body_.parent(*inner), *inner)) return true;
    return false;
  }

  // The same for the operators, given their other operand.
  bool any_operation(const Expr& term, const Expr& sum,
                     llvm::function_ref<bool(const BinaryOperator&, const Expr& other)> test) const {
    return any_step(term, sum, [&](const Stmt& outer, const Stmt& inner) {
      const auto* binary = dyn_cast<BinaryOperator>(&outer);
      return binary && test(*binary, *(binary->getLHS() == &inner ? binary->getRHS() : binary->getLHS()));
    });
  }

  bool is_cast(const Expr& product, const Expr& sum) const {
    return any_step(product, sum, [&](const Stmt& outer, const Stmt&) {
      return isa<ExplicitCastExpr>(outer) && has_bits(cast<Expr>(outer).getType(), 64);
    });
  }

  // Whether a widened value is multiplied by a stride, so that it counts rows rather than elements.
  bool is_scaled_in_64_bits(const Expr& product, const Expr& sum) const {
    return any_operation(product, sum, [&](const BinaryOperator& outer, const Expr& other) {
      return outer.getOpcode() == BO_Mul && has_bits(outer.getType(), 64) && !integer_value(other, body_);
    });
  }

  // Whether another term has 64 bits and finds the block's slice, so that the product only moves within that.
  bool is_within_a_slice(const Expr& product, const Expr& sum) const {
    return any_operation(product, sum, [&](const BinaryOperator& outer, const Expr& other) {
      return outer.isAdditiveOp() && has_bits(other.IgnoreParenImpCasts()->getType(), 64) &&
             differs_between_blocks(other);
    });
  }

  bool is_multiplied(const Expr& value, const Expr& sum) const {
    return any_operation(value, sum,
                         [](const BinaryOperator& outer, const Expr&) { return !outer.isAdditiveOp(); });
  }

  // As the last subscript of `volume[z][y][x]` does.
  static bool moves_along_one_side(const ArraySubscriptExpr& element) {
    const Expr& base = *element.getBase()->IgnoreParenImpCasts();
    return isa<ArraySubscriptExpr>(base) && !base.getType()->isPointerType();
  }

  // Whether this very value is multiplied by a size that is known only at run time.
  bool is_factor(const Expr& value) const {
    return any_operation(value, sum_around(value), [&](const BinaryOperator& outer, const Expr& other) {
      return outer.getOpcode() == BO_Mul && !integers_.value_of(&other) &&
             (outer.getLHS()->IgnoreParenCasts() == &value || outer.getRHS()->IgnoreParenCasts() == &value);
    });
  }

  // Whether the function also multiplies by this size, as by the width of a matrix.
  bool is_stride(const Expr& size) const {
    const VarDecl* variable = variable_of(size);
    return variable &&
           llvm::any_of(body_.uses(*variable).reads, [&](const DeclRefExpr* use) { return is_factor(*use); });
  }

  struct Purpose {
    const Expr* wide_size = nullptr;  // that it is compared with
    bool has_narrow_bound = false;
    bool is_offset = false;
    bool is_returned = false;
    bool counts_rows = false;  // a stride is applied to it
  };

  void add_use(const Expr& value, Purpose& purpose) const {
    const Expr& sum = sum_around(value);
    const Stmt* user = body_.parent(sum);
    const auto* binary = dyn_cast_or_null<BinaryOperator>(user);
    const auto* element = dyn_cast_or_null<ArraySubscriptExpr>(user);
    if (element ? !moves_along_one_side(*element) : binary && binary->getType()->isPointerType())
      purpose.is_offset |= may_be_global(element ? *element->getBase() : *binary->getLHS());
    purpose.counts_rows |= variable_of(value) && is_factor(value);
    purpose.is_returned |= isa_and_nonnull<ReturnStmt>(user);
    const bool is_step = binary && binary->getOpcode() == BO_AddAssign && binary->getRHS() == &sum;
    const VarDecl* next = is_step                      ? variable_of(*binary->getLHS())
                          : !is_multiplied(value, sum) ? body_.initialised_by(sum)
                                                       : nullptr;
    if (next && next != variable_of(value) && (!is_step || has_bits(next->getType(), 64)) &&
        followed_.size() < kMostDepth && followed_.insert(next).second)
      for (const DeclRefExpr* use : body_.uses(*next).reads) add_use(*use, purpose);
    if (!binary || !binary->isRelationalOp()) return;
    const Expr& other = *(binary->getLHS() == &sum ? binary->getRHS() : binary->getLHS());
    if (!is_wide_size(other))
      purpose.has_narrow_bound |= integers_.value_of(&other).value_or(INT32_MAX) > 1;
    else if (!variable_of(value) || !is_multiplied(value, sum))  // or else that product has the fault
      purpose.wide_size = &other;
  }

  Purpose purpose_of(const Expr& value, const VarDecl* variable) const {
    Purpose purpose;
    followed_.clear();
    if (!variable) return add_use(value, purpose), purpose;
    for (const DeclRefExpr* use : body_.uses(*variable).reads) add_use(*use, purpose);
    return purpose;
  }

  // `i < rows * columns`, where `i` numbers the threads of the grid and is an offset.
  bool bounds_an_offset(const Expr& count) const {
    const auto* test = dyn_cast_or_null<BinaryOperator>(body_.parent(count));
    const VarDecl* index =
        test && test->isRelationalOp() && test->getRHS() == &count ? variable_of(*test->getLHS()) : nullptr;
    return index && !built_ins_.contains("blockIdx.y") && size_of(*test->getLHS()).grows &&
           purpose_of(count, index).is_offset;
  }

  // A 32-bit counter that steps by the grid towards a 64-bit size overflows however small the grid is.
  std::optional<report::Finding> judge_counter(const ForStmt& loop) const {
    const auto* step = dyn_cast_or_null<CompoundAssignOperator>(loop.getInc());
    const auto* test = dyn_cast_or_null<BinaryOperator>(loop.getCond());
    const VarDecl* counter = step && test && test->isRelationalOp() ? variable_of(*step->getLHS()) : nullptr;
    if (!counter || !has_bits(counter->getType(), 32) || variable_of(*test->getLHS()) != counter ||
        built_ins_.contains("blockIdx.y") || !is_wide_size(*test->getRHS()) ||
        !size_of(*step->getRHS()).grows || !depends_on(*step->getRHS(), unit_, [](const Stmt& part) {
          return built_in_name(part) == "blockDim.x";
        }))
      return std::nullopt;
    const frontend::Parsed& parsed = unit_.parsed();
    return report::Finding{
        .rule = report::Rule::index_overflow,
        .message = "this index has 32 bits, and is compared with a 64-bit size",
        .where = parsed.locate(counter->getLocation()),
        .notes = {{"this size has 64 bits", parsed.locate(test->getRHS()->getSourceRange())}},
        .fix = widening(nullptr, counter, test->getRHS()->getType())};
  }

  // `int offset = blockIdx.x * stride`, where the stride has 64 bits or the block index is cast to them.
  std::optional<report::Finding> judge_narrowing(const ImplicitCastExpr& conversion) const {
    const VarDecl* variable =
        has_bits(conversion.getType(), 32) && has_bits(conversion.getSubExpr()->getType(), 64)
            ? body_.initialised_by(conversion)
            : nullptr;
    const Expr* stride = nullptr;
    const auto find_stride = [&](const Stmt& part) {
      const auto* product = dyn_cast<BinaryOperator>(&part);
      if (product && product->getOpcode() == BO_Mul)
        for (const auto& [count, step] : {std::pair(product->getLHS(), product->getRHS()),
                                          std::pair(product->getRHS(), product->getLHS())}) {
          if (is_wide_size(*step) && !size_of(*step).grows && size_of(*count).grows) stride = step;
          if (isa<ExplicitCastExpr>(count->IgnoreParenImpCasts()) && has_bits(count->getType(), 64) &&
              built_in_name(*count->IgnoreParenCasts()) == "blockIdx.x" && bounds().blocks > 65535)
            stride = count;
        }
      return isa<ParenExpr, ImplicitCastExpr>(part) ||
             (product && (product->isAdditiveOp() || product->getOpcode() == BO_Mul));
    };
    if (variable) walk(&conversion, find_stride);
    if (!stride) return std::nullopt;
    if (const Purpose purpose = purpose_of(conversion, variable);
        !(purpose.is_offset || purpose.wide_size) || purpose.has_narrow_bound)
      return std::nullopt;
    const frontend::Parsed& parsed = unit_.parsed();
    return report::Finding{.rule = report::Rule::index_overflow,
                           .message = "this offset is computed in 64 bits, and then cut to 32",
                           .where = parsed.locate(variable->getLocation()),
                           .notes = {{"this factor has 64 bits", parsed.locate(stride->getSourceRange())}},
                           .fix = widening(nullptr, variable, conversion.getSubExpr()->getType())};
  }

  std::optional<report::Finding> judge(const BinaryOperator& product) {
    const Expr& sum = sum_around(product);
    const VarDecl* variable = body_.initialised_by(sum);
    if (const auto* assignment = dyn_cast_or_null<BinaryOperator>(body_.parent(sum));
        assignment && assignment->getOpcode() == BO_Assign)
      variable = variable_of(*assignment->getLHS());
    const bool is_wide = has_bits(sum.getType(), 64);
    if (!reads_block_index() && !differs_between_blocks(product)) return std::nullopt;
    const Size size = size_of(product);
    const bool spans_two_sizes =
        size_of(*product.getLHS()).has_stride && size_of(*product.getRHS()).has_stride;
    if (!(size.grows || spans_two_sizes) || is_scaled_in_64_bits(product, sum) ||
        size.most <= (is_wide && product.getType()->isUnsignedIntegerType() ? UINT32_MAX : INT32_MAX))
      return std::nullopt;

    // Who keeps a grid's x small for a loop does so with its y too.
    if (contains(&product, is_grid_width) && bounds().blocks <= 65535 && !differs_between_blocks(product))
      return std::nullopt;

    const Purpose purpose = purpose_of(product, variable);
    if (!is_wide && !variable && spans_two_sizes && !size.grows && bounds_an_offset(sum))
      return report::Finding{.rule = report::Rule::unbounded_index,
                             .message =
                                 "this number of elements is computed in 32 bits from sizes that "
                                 "nothing in sight limits",
                             .where = unit_.parsed().locate(product.getSourceRange()),
                             .label = "overflows at 2^31",
                             .notes = {{"widen it, and the index that is compared with it"}}};
    const bool is_kept = variable || purpose.is_returned;
    // One side of an image or a matrix is not as long as its type allows.
    const bool has_two_axes = built_ins_.contains("blockIdx.y");
    const bool is_one_side =
        (!size.has_stride && (has_two_axes || (purpose.wide_size && is_stride(*purpose.wide_size)))) ||
        (!is_wide && purpose.wide_size && (purpose.counts_rows || (has_two_axes && is_along_x_alone(sum))));
    if (is_one_side || (purpose.has_narrow_bound && !purpose.wide_size)) return std::nullopt;
    // A subscript that has 64 bits only by another of its terms, such as a size_t counter, shows no intent.
    const bool is_wide_on_purpose =
        is_wide && (is_kept || is_cast(product, sum)) && !is_within_a_slice(product, sum);
    const bool is_wide_offset =
        is_wide_on_purpose &&
        (purpose.is_offset || purpose.is_returned ? size.has_stride || scales_directly(product)
                                                  : variable && !size.has_stride && scales_directly(product));
    // A row that a table, a quotient or a caller gives counts only where its offset is declared with 64 bits.
    const bool is_meant_wide = size.grows ? (is_wide || variable) && (purpose.wide_size || is_wide_offset)
                                          : is_wide_offset && is_kept && differs_between_blocks(product);

    const frontend::Parsed& parsed = unit_.parsed();
    if (!is_meant_wide) {
      if (!purpose.is_offset || !size.has_stride || !reported_sums_.insert(&sum).second) return std::nullopt;
      return report::Finding{
          .rule = report::Rule::unbounded_index,
          .message = "this offset is computed in 32 bits from sizes that nothing in sight limits",
          .where = parsed.locate(product.getSourceRange()),
          .label = product.getType()->isUnsignedIntegerType() ? "wraps at 2^32" : "overflows at 2^31",
          .fix = widening(&product, is_wide ? nullptr : variable, is_wide ? sum.getType() : ast_.LongLongTy)};
    }
    report::Finding finding{
        .rule = report::Rule::index_overflow,
        .message = is_wide ? "this product is computed in 32 bits, and widened only after it has wrapped"
                           : "this index has 32 bits, and is compared with a 64-bit size",
        .where = parsed.locate(product.getSourceRange()),
        .label =
            is_wide && product.getType()->isUnsignedIntegerType() ? "wraps at 2^32" : "overflows at 2^31"};
    if (purpose.wide_size)
      finding.notes.push_back({"this size has 64 bits", parsed.locate(purpose.wide_size->getSourceRange())});
    finding.fix = widening(&product, is_wide ? nullptr : variable,
                           is_wide && variable ? variable->getType()
                           : is_wide           ? sum.getType()
                                               : purpose.wide_size->getType());
    return finding;
  }

  // `blockIdx.x * blockDim.x` itself, rather than a multiple of a variable that a test may have bounded.
  static bool scales_directly(const BinaryOperator& product) {
    return contains(&product, [](const Stmt& part) { return built_in_name(part) == "blockIdx.x"; });
  }

  static bool is_along_x_alone(const Expr& sum) {
    return contains(&sum, [](const Stmt& part) { return built_in_name(part) == "blockIdx.x"; }) &&
           !contains(&sum, [](const Stmt& part) {
             return llvm::is_contained({"blockIdx.y", "blockIdx.z", "gridDim.y"}, built_in_name(part));
           });
  }

  bool differs_between_blocks(const Expr& value) const { return unit_.get<BlockDependence>().differs(value); }

  bool reads_block_index() const {
    return built_ins_.contains("blockIdx.x") || built_ins_.contains("blockIdx.y") ||
           built_ins_.contains("blockIdx.z");
  }

  // As in the hash `(i * 2654435761u) >> 16`, whose upper bits would come down.
  bool may_wrap_on_purpose(const DeclRefExpr& use) const {
    const Expr& sum = sum_around(use);
    const Stmt* user = body_.parent(sum);
    const auto* binary = dyn_cast_or_null<BinaryOperator>(user);
    if (isa_and_nonnull<UnaryOperator>(user) || (binary && binary->getOpcode() == BO_Shl)) return true;
    const bool keeps_low_bits_or_offset = isa_and_nonnull<ArraySubscriptExpr, DeclStmt>(user) ||
                                          (binary && (binary->isComparisonOp() || binary->isAssignmentOp() ||
                                                      binary->getType()->isPointerType()));
    return !keeps_low_bits_or_offset &&
           any_operation(use, sum, [&](const BinaryOperator& outer, const Expr&) {
             return has_bits(outer.getType(), 32) &&
                    (outer.getOpcode() == BO_Mul ||
                     (outer.getOpcode() == BO_Sub && outer.getType()->isUnsignedIntegerType()));
           });
  }

  // Whether the variable is only computed with, so that no overload, template or format depends on its type.
  bool can_retype(const VarDecl& variable) const {
    const Uses& uses = body_.uses(variable);
    const DeclStmt* declaration = body_.declaration(variable);
    return declaration && declaration->isSingleDecl() && !uses.escapes && !uses.type_is_used &&
           !body_.may_hide_uses() && llvm::all_of(uses.reads, [&](const DeclRefExpr* use) {
             return !isa_and_nonnull<CallExpr, CXXConstructExpr, InitListExpr, AsmStmt,
                                     MaterializeTemporaryExpr>(body_.parent(sum_around(*use))) &&
                    !may_wrap_on_purpose(*use);
           });
  }

  // Also retypes the variables that begin as a sum with this one, where they can be.
  bool retype(const VarDecl& variable, const std::string& type, Splices& splices, size_t depth = 0) const {
    const TypeLoc written = variable.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
    const auto place = extent_of(written.getSourceRange(), unit_.parsed());
    if (!place || !can_retype(variable) || variable.getType()->getAs<SubstTemplateTypeParmType>() ||
        text_of(*place, unit_.parsed()).contains("const"))
      return false;
    splices.push_back({*place, type});
    for (const DeclRefExpr* use : body_.uses(variable).reads) {
      const auto* statement = dyn_cast_or_null<DeclStmt>(body_.parent(sum_around(*use)));
      const auto* next = statement ? dyn_cast<VarDecl>(*statement->decl_begin()) : nullptr;
      if (next && next != &variable && depth < kMostCalls && !is_multiplied(*use, sum_around(*use)) &&
          has_bits(next->getType(), 32) &&
          next->getType()->isSignedIntegerType() == variable.getType()->isSignedIntegerType())
        retype(*next, type, splices, depth + 1);
    }
    return true;
  }

  bool may_be_negative(const Expr& whole, int depth = 0) const {
    const Expr& term = *whole.IgnoreParenImpCasts();
    if (const auto value = integers_.value_of(&term)) return *value < 0;
    const VarDecl* variable = variable_of(term);
    if (const Expr* value = variable && depth < kMostDepth ? body_.only_value(*variable) : nullptr)
      return term.getType()->isSignedIntegerType() && may_be_negative(*value, depth + 1);
    const auto* binary = dyn_cast<BinaryOperator>(&term);
    if (!binary) return term.getType()->isSignedIntegerType() || isa<UnaryOperator>(term);
    // The stride of a block's number is taken to be positive.
    if (is_narrow_product(binary) && size_of(term).grows) return false;
    return binary->getOpcode() == BO_Sub || may_be_negative(*binary->getLHS(), depth) ||
           may_be_negative(*binary->getRHS(), depth);
  }

  // As `threadIdx.x + step` does for a step of -1, so that only 32 bits give the sum that was meant.
  bool may_wrap_below_zero(const Expr& sum) const {
    return contains(&sum, [&](const Stmt& part) {
      const auto* binary = dyn_cast<BinaryOperator>(&part);
      return binary && binary->isAdditiveOp() && has_bits(binary->getType(), 32) &&
             binary->getType()->isUnsignedIntegerType() && may_be_negative(*binary);
    });
  }

  // Widens the first factor of each 32-bit product that grows.
  bool widen(const Expr& whole, const std::string& type, Splices& splices) const {
    const auto* binary = dyn_cast<BinaryOperator>(whole.IgnoreParenImpCasts());
    if (binary && has_bits(binary->getType(), 32) &&
        (is_narrow_product(binary) || binary->getOpcode() == BO_Add)) {
      const auto has_product = [&](const Expr* side) {
        return contains(side,
                        [&](const Stmt& part) { return is_narrow_product(dyn_cast<BinaryOperator>(&part)); });
      };
      const bool right =
          binary->getOpcode() != BO_Shl && has_product(binary->getRHS()) && size_of(*binary->getRHS()).grows;
      const bool left = !right || has_product(binary->getLHS());
      return (!left || widen(*binary->getLHS(), type, splices)) &&
             (!right || widen(*binary->getRHS(), type, splices));
    }
    auto extent = extent_of(whole.getSourceRange(), unit_.parsed());
    if (!extent) extent = extent_in_private_macro(whole.getSourceRange(), unit_);
    if (extent)
      splices.push_back(
          {*extent, formatted("static_cast<{0}>({1})", type, text_of(*extent, unit_.parsed()))});
    return extent.has_value();
  }

  std::optional<report::Fix> widening(const BinaryOperator* product, const VarDecl* retyped,
                                      QualType wide) const {
    const frontend::Parsed& parsed = unit_.parsed();
    // In an instance, the name of a template's parameter is gone.
    const bool is_generic = wide->getAs<SubstTemplateTypeParmType>() ||
                            (function_.isTemplateInstantiation() && !wide->getAs<TypedefType>());
    const std::string spelling = wide.getUnqualifiedType().getAsString(ast_.getPrintingPolicy());
    const bool is_usual = !is_generic && llvm::is_contained({"size_t", "int64_t", "uint64_t", "std::size_t",
                                                             "std::int64_t", "ptrdiff_t"},
                                                            llvm::StringRef(spelling));
    // A signed variable stays signed.
    const bool is_signed = (retyped ? retyped->getType() : wide)->isSignedIntegerType();
    const std::string type = is_usual && is_signed == wide->isSignedIntegerType() ? spelling
                             : is_signed                                          ? "long long"
                                                                                  : "size_t";
    Splices splices;
    if (product && !widen(*product, type, splices)) return std::nullopt;
    const auto extent = product ? extent_of(product->getSourceRange(), parsed) : std::nullopt;
    report::Fix fix{.safety = report::Safety::safe,
                    .description = !product ? "declare it " + type
                                            : brief(extent ? spliced_text(*extent, splices, parsed)
                                                           : splices.front().text)};
    if (retyped) {
      if (!retype(*retyped, type, splices)) return std::nullopt;
      fix.assumption = formatted("what is computed from `{0}` is kept in 64 bits too", retyped->getName());
    } else if (product && may_wrap_below_zero(sum_around(*product))) {
      fix.assumption = "the expression is not meant to wrap below zero";
    }
    if (!fix.assumption.empty()) fix.safety = report::Safety::likely;
    auto edits = to_edits(splices, parsed);
    if (edits) fix.edits = std::move(*edits);
    return edits ? std::optional(fix) : std::nullopt;
  }

  const UnitIndex& unit_;
  const ASTContext& ast_;
  const FunctionDecl& function_;
  const Body& body_;
  llvm::ArrayRef<const Launch*> launches_;
  llvm::StringSet<> built_ins_;
  mutable IntegerEvaluator integers_{unit_, function_};
  mutable llvm::DenseMap<const Expr*, Size> sizes_;
  mutable std::optional<GridBounds> bounds_;
  mutable llvm::DenseSet<const VarDecl*> followed_;
  llvm::DenseSet<const Expr*> reported_sums_;
};

}  // namespace

NarrowIndices::NarrowIndices(const UnitIndex& unit) {
  // Instances of a template mostly differ in other things than their integers.
  std::set<std::pair<SourceLocation, std::vector<uint64_t>>> seen;
  // A template without instances, as in a header that is checked alone, is judged as it is written.
  llvm::DenseSet<SourceLocation> instantiated;
  llvm::DenseSet<SourceLocation> macro_texts;
  for (const frontend::Function& function : unit.parsed().functions)
    if (function.decl->isTemplateInstantiation())
      instantiated.insert(function.decl->getBody()->getBeginLoc());
  for (const frontend::Function& function : unit.parsed().functions) {
    if (!function.device || (function.decl->isDependentContext() &&
                             instantiated.contains(function.decl->getBody()->getBeginLoc())))
      continue;
    std::vector<uint64_t> widths;
    for (const ParmVarDecl* parameter : function.decl->parameters())
      if (const QualType type = parameter->getType(); type->isIntegerType())
        widths.push_back(unit.parsed().ast.getIntWidth(type));
    if (seen.emplace(function.decl->getBody()->getBeginLoc(), std::move(widths)).second &&
        contains(function.decl->getBody(), [](const Stmt& part) {
          const auto* product = dyn_cast<BinaryOperator>(&part);
          return product && (product->getOpcode() == BO_Mul || product->getOpcode() == BO_Shl) &&
                 product->getType()->isIntegerType();
        }))
      Finder(unit, *function.decl).find(*this, macro_texts);
  }
}

Checks index_overflow() {
  return {.cuda = [](const Context& context) { return context.index.get<NarrowIndices>().against_intent; }};
}

}  // namespace kernfit::rules
