#include "rules/precision/inputs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/splice.h"
#include "rules/precision/clobbers.h"
#include "rules/precision/constants.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Input, numerics::Op, numerics::Range;

// Of one question: the nodes that it may visit, and the statements between a guard and a use.
constexpr int kMostNodes = 128;
constexpr size_t kMostStatementsApart = 64;
constexpr double kMostThreads = 1024;
// An integer that can pass this counts as unbounded.
constexpr double kLargestSmallInteger = 2048;

llvm::FoldingSetNodeID identity_of(const Expr& expr, const ASTContext& ast) {
  llvm::FoldingSetNodeID id;
  expr.IgnoreParenImpCasts()->Profile(id, ast, /*Canonical=*/true);
  return id;
}

bool leaves(const Stmt* stmt) {
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(stmt))
    return !block->body_empty() && leaves(block->body_back());
  return isa_and_nonnull<ReturnStmt, ContinueStmt, BreakStmt>(stmt);
}

// The condition of `assert(condition)`, in glibc's expansion, or of `__builtin_assume(condition)`.
const Expr* asserted_by(const Stmt& stmt, const frontend::Parsed& parsed) {
  const auto calls = [&](const Stmt& code, llvm::StringRef prefix) {
    const auto* call = dyn_cast<CallExpr>(&code);
    return call && library_callee(*call, parsed).starts_with(prefix);
  };
  const Stmt* core = isa<Expr>(stmt) ? cast<Expr>(stmt).IgnoreParenCasts() : &stmt;
  if (calls(*core, "__builtin_assume")) return cast<CallExpr>(core)->getArg(0);
  const auto* choice = dyn_cast<ConditionalOperator>(core);
  const bool fails =
      choice && contains(choice->getFalseExpr(), [&](const Stmt& part) { return calls(part, "__assert"); });
  return fails ? choice->getCond()->IgnoreParenCasts() : nullptr;
}

Range range_of_type(QualType type, const ASTContext& ast) {
  if (type->isBooleanType()) return Range::integers(0, 1);
  if (!type->isIntegralOrEnumerationType()) return is_double(type) ? Range() : Range::floats();
  const bool is_signed = type->isSignedIntegerOrEnumerationType();
  const double count = std::ldexp(1, static_cast<int>(ast.getIntWidth(type)) - is_signed);
  return Range::integers(is_signed ? -count : 0, count - 1);
}

bool is_within(const Range& inner, const Range& outer) {
  return inner.low >= outer.low && inner.high <= outer.high && inner.least >= outer.least;
}

// The values that stand in a relation to some value of `limit`.
Range related(BinaryOperatorKind relation, const Range& limit, bool whole) {
  const double step = whole && limit.unit >= 1 && (relation == BO_LT || relation == BO_GT) ? 1 : 0;
  const auto beyond = [&](double value, double direction) {
    const bool is_strict_zero = value == 0 && (relation == BO_LT || relation == BO_GT);
    return value + direction * (is_strict_zero && !whole ? 0x1p-1074 : step);
  };
  if (relation == BO_LT || relation == BO_LE) return {.high = beyond(limit.high, -1)};
  if (relation == BO_GT || relation == BO_GE) return {.low = beyond(limit.low, 1)};
  return relation == BO_EQ ? Range{limit.low, limit.high} : Range();
}

}  // namespace

// One question, answered with or without what is only stated.
class InputAnalysis::Query {
 public:
  struct Answer {
    Range range;
    int growth = 0;
  };

  Query(const InputAnalysis& owner, bool trusts_statements)
      : owner_(owner), body_(owner.body_), trusts_statements_(trusts_statements) {}

  Answer of(const Expr& expr) {
    const Expr& core = core_of(expr);
    const Range of_type = range_of_type(core.getType(), body_.ast());
    const bool whole = core.getType()->isIntegralOrEnumerationType();
    Answer answer{of_type, whole};
    if (--budget_ < 0 || core.isTypeDependent()) return answer;
    if (const auto derived = by_definition(core)) {
      answer.growth = derived->growth;
      // Signed overflow is undefined, and nobody launches 2^31 threads to index with an int.
      const bool cannot_wrap =
          core.getType()->isSignedIntegerType() && (!isa<CastExpr>(core) || mentions_block_index(core));
      if (!whole || is_within(derived->range, {of_type.low, of_type.high}) || cannot_wrap)
        narrow(answer.range, derived->range);
    }
    for (const Guard* guard : owner_.guards_of(core)) {
      if (guard->asserted && !trusts(true)) continue;
      const Range allowed = related(guard->relation, of(*guard->limit).range, whole);
      narrow(answer.range,
             guard->on_magnitude ? Range::magnitudes(std::max(allowed.low, 0.0), allowed.high) : allowed);
    }
    if (const flags::StatedRange* stated = stated_for(core); stated && trusts(true))
      narrow(answer.range, Range::magnitudes(stated->least, stated->greatest));
    if (whole)
      answer.growth = answer.range.max_magnitude() > kLargestSmallInteger ? std::max(answer.growth, 1) : 0;
    return answer;
  }

  bool met_statement = false;  // whether trusting statements would change anything
  bool met_extreme_factor = false;

 private:
  bool trusts(bool is_statement) {
    met_statement |= is_statement;
    return !is_statement || trusts_statements_;
  }

  static void narrow(Range& range, const Range& limit) {
    if (const Range both = intersection(range, limit); !both.is_empty()) range = both;
  }

  static bool mentions_block_index(const Expr& expr) {
    return contains(&expr, [](const Stmt& part) {
      return isa<DeclRefExpr>(part) && name_of(cast<Expr>(part)) == "blockIdx";
    });
  }

  // The most specific setting wins. That for the whole project is about the data that a function reads.
  const flags::StatedRange* stated_for(const Expr& core) const {
    if (owner_.stated_.empty()) return nullptr;
    const auto* unary = dyn_cast<UnaryOperator>(&core);
    const std::string name =
        name_of(unary && unary->getOpcode() == UO_Deref ? *unary->getSubExpr() : core).str();
    const auto find = [&](const std::string& key) {
      const auto* found =
          llvm::find_if(owner_.stated_, [&](const flags::StatedRange& each) { return each.variable == key; });
      return found == owner_.stated_.end() ? nullptr : found;
    };
    if (const auto* own = name.empty() ? nullptr : find(body_.function().getNameAsString() + "::" + name))
      return own;
    if (const auto* own = name.empty() ? nullptr : find(name)) return own;
    const bool is_data = !core.getType()->isIntegralOrEnumerationType() && !isa<CastExpr>(core) &&
                         !computation_of(core, body_.parsed()) && !constant_value(core, body_);
    const VarDecl* variable = variable_of(core);
    return is_data && !(variable && body_.only_value(*variable)) ? find("") : nullptr;
  }

  std::optional<Answer> by_definition(const Expr& core) {
    if (const auto computation = computation_of(core, body_.parsed())) return computed(core, *computation);
    if (const auto value = constant_value(core, body_))
      return trusts(is_configurable(core, body_)) ? std::optional(Answer{Range::point(*value)})
                                                  : std::nullopt;
    if (core.isKnownToHaveBooleanValue()) return Answer{Range::integers(0, 1)};
    if (const auto* conversion = dyn_cast<CastExpr>(&core)) return converted(*conversion);
    if (const auto* member = dyn_cast<MemberExpr>(&core)) {
      const llvm::StringRef base = name_of(*member->getBase());
      if (base == "threadIdx" || base == "blockDim")
        return Answer{Range::integers(base == "blockDim", kMostThreads)};
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(&core)) return of_bits(*binary);
    if (const auto* call = dyn_cast<CallExpr>(&core)) return of_call(*call);
    const VarDecl* variable = variable_of(core);
    return variable ? of_variable(*variable) : std::nullopt;
  }

  static Answer rounded(Answer exact, Op op, QualType type) {
    const Range& range = exact.range;
    if (type->isIntegralOrEnumerationType())
      exact.range = Range::integers(std::trunc(range.low), std::trunc(range.high));
    else if (is_float(type))
      exact.range = rounded_to_float(range, op);
    else if (!is_double(type))
      exact.range = {range.low < 0 ? -HUGE_VAL : 0, range.high > 0 ? HUGE_VAL : 0};
    return exact;
  }

  Answer computed(const Expr& core, const Computation& computation) {
    llvm::SmallVector<Range, 3> ranges;
    llvm::SmallVector<int, 3> growths;
    for (const Expr* operand : computation.operands) {
      const auto [range, growth] = of(*operand);
      ranges.push_back(range);
      growths.push_back(growth);
      met_extreme_factor |=
          is_product(computation.op) && range.low == range.high && numerics::is_extreme(range.low);
    }
    const bool is_square = computation.op == Op::multiply && is_repeatable(core, body_.parsed()) &&
                           alike(*computation.operands[0], *computation.operands[1], body_.ast());
    Answer answer = rounded({is_square ? range_of_square(ranges[0]) : range_of(computation.op, ranges),
                             growth_of(computation.op, growths)},
                            computation.op, core.getType());
    // Once it is narrowed too, a double computation may be off by a bound of its own, and keeps only its
    // sign.
    if (is_double(core.getType()) && answer.range.low != answer.range.high)
      answer.range =
          numerics::hull({answer.range.low * 1.001, answer.range.high * 1.001, answer.range.least / 2},
                         {answer.range.low * 0.999, answer.range.high * 0.999, answer.range.least / 2});
    return answer;
  }

  std::optional<Answer> converted(const CastExpr& conversion) {
    const QualType from = core_of(*conversion.getSubExpr()).getType();
    if (conversion.getType()->isBooleanType() || (!from->isArithmeticType() && !is_narrow_float(from)))
      return std::nullopt;
    return rounded(of(*conversion.getSubExpr()), Op::copy, conversion.getType());
  }

  std::optional<Answer> of_bits(const BinaryOperator& binary) {
    const BinaryOperatorKind kind = binary.getOpcode();
    if (kind != BO_And && kind != BO_Rem && kind != BO_Shr) return std::nullopt;
    const Range left = of(*binary.getLHS()).range;
    const Range right = of(*binary.getRHS()).range;
    if (kind == BO_Rem)
      return Answer{Range::integers(left.low < 0 ? 1 - right.max_magnitude() : 0, right.max_magnitude() - 1)};
    if (right.low < 0) return std::nullopt;
    if (kind == BO_And) return Answer{Range::integers(0, right.high)};
    const double divisor = std::exp2(right.low);
    return Answer{Range::integers(std::min(std::floor(left.low / divisor), 0.0),
                                  std::max(std::floor(left.high / divisor), 0.0))};
  }

  std::optional<Answer> of_call(const CallExpr& call) const {
    const llvm::StringRef name = library_callee(call, body_.parsed());
    if (name == "__saturatef") return Answer{{0, 1}};
    if (name == "curand_uniform") return Answer{{0x1p-34, 1}};
    if (name == "__expf") return Answer{{0}};
    if (name == "__half2float" || name == "__low2float" || name == "__high2float") {
      const auto* record = call.getArg(0)->getType()->getAsRecordDecl();
      if (record && record->getName().starts_with("__half")) return Answer{{-65504, 65504, 0x1p-24, 0x1p-24}};
    }
    if (name == "get_global_id" || name == "get_group_id") return Answer{Range::integers(0, 0x1p31 - 1)};
    return std::nullopt;
  }

  // A variable has the values of all its definitions. Where those read it, it is taken not to be negative,
  // and is so if none then makes it negative.
  std::optional<Answer> of_variable(const VarDecl& variable) {
    if (const Expr* value = body_.only_value(variable)) return of(*value);
    const Uses& uses = body_.uses(variable);
    if (!body_.owns(variable) || isa<ParmVarDecl>(variable) || uses.escapes) return std::nullopt;
    const bool whole = variable.getType()->isIntegerType();
    if (const auto [entry, is_new] = in_progress_.try_emplace(&variable, false); !is_new) {
      entry->second = true;
      return Answer{{0}, whole};
    }
    Answer answer{{0}, whole && uses.stepped};
    std::optional<Range> all;
    bool holds =
        !uses.stepped || !contains(body_.parent(*body_.declaration(variable)), [&](const Stmt& part) {
          const auto* step = dyn_cast<UnaryOperator>(&part);
          return --budget_ < -kMostNodes ||
                 (step && step->isDecrementOp() && variable_of(*step->getSubExpr()) == &variable);
        });
    llvm::SmallVector<const Expr*> values;
    if (variable.hasInit()) values.push_back(variable.getInit());
    for (const BinaryOperator* assignment : uses.assignments)
      values.push_back(assignment->isCompoundAssignmentOp() ? assignment : assignment->getRHS());
    for (const Expr* value : values) {
      if (budget_ < 0) return in_progress_.erase(&variable), std::nullopt;
      const Answer defined = of(*value);
      holds &= defined.range.low >= 0;
      answer.growth = std::max(answer.growth, defined.growth);
      all = all ? hull(*all, defined.range) : defined.range;
    }
    const bool feeds_itself = in_progress_.lookup(&variable) || uses.stepped;
    in_progress_.erase(&variable);
    if (!feeds_itself && all)
      answer.range = *all;
    else if (!holds)
      answer.range = {};
    return answer;
  }

  const InputAnalysis& owner_;
  const Body& body_;
  bool trusts_statements_;
  int budget_ = kMostNodes;
  llvm::SmallDenseMap<const VarDecl*, bool> in_progress_;  // and whether its own definitions have read it
};

InputAnalysis::InputAnalysis(const Body& body, llvm::ArrayRef<flags::StatedRange> stated)
    : body_(body), stated_(stated) {
  if (body.jumps_back()) return;
  walk(body.function().getBody(), [&](const Stmt& stmt) {
    const Stmt* block = dyn_cast_or_null<CompoundStmt>(body.parent(stmt));
    if (const Expr* condition = block ? asserted_by(stmt, body.parsed()) : nullptr) {
      add_guards(condition, true, {.scope = block, .start = &stmt, .asserted = true});
    } else if (const auto* branch = dyn_cast<IfStmt>(&stmt)) {
      add_guards(branch->getCond(), true, {.scope = branch->getThen(), .start = branch->getCond()});
      add_guards(branch->getCond(), false, {.scope = branch->getElse(), .start = branch->getCond()});
      // A later `case` is entered without passing the test.
      if (leaves(branch->getThen()) && !branch->getElse() && block &&
          !isa_and_nonnull<SwitchStmt>(body.parent(*block)))
        add_guards(branch->getCond(), false, {.scope = block, .start = branch});
    } else if (const auto* choice = dyn_cast<ConditionalOperator>(&stmt)) {
      add_guards(choice->getCond(), true, {.scope = choice->getTrueExpr(), .start = choice->getCond()});
      add_guards(choice->getCond(), false, {.scope = choice->getFalseExpr(), .start = choice->getCond()});
    } else if (const auto* loop = dyn_cast<ForStmt>(&stmt)) {
      add_guards(loop->getCond(), true, {.scope = loop->getBody(), .start = loop->getCond()});
    }
    return true;
  });
}

void InputAnalysis::add_guards(const Expr* condition, bool truth, Guard where) {
  if (!condition || !where.scope) return;
  condition = condition->IgnoreParenImpCasts();
  if (const auto* negation = dyn_cast<UnaryOperator>(condition); negation && negation->getOpcode() == UO_LNot)
    return add_guards(negation->getSubExpr(), !truth, where);
  const auto* test = dyn_cast<BinaryOperator>(condition);
  if (!test) return;
  if (test->getOpcode() == (truth ? BO_LAnd : BO_LOr)) {
    add_guards(test->getLHS(), truth, where);
    add_guards(test->getRHS(), truth, where);
  }
  if ((!test->isRelationalOp() && !test->isEqualityOp()) || !is_repeatable(*test, body_.parsed())) return;
  const BinaryOperatorKind relation =
      truth ? test->getOpcode() : BinaryOperator::negateComparisonOp(test->getOpcode());
  const auto add = [&](const Expr* subject, BinaryOperatorKind kind, const Expr* limit) {
    // Compared as unsigned, a negative value is large.
    if (subject->getType()->isUnsignedIntegerType() &&
        subject->IgnoreParenImpCasts()->getType()->isSignedIntegerType() && kind != BO_LT && kind != BO_LE)
      return;
    const auto computation = computation_of(core_of(*subject), body_.parsed());
    Guard guard = where;
    guard.on_magnitude = computation && computation->op == Op::fabs;
    guard.subject = guard.on_magnitude ? computation->operands.front() : subject;
    guard.relation = kind;
    guard.limit = limit;
    if (!isa<FloatingLiteral, IntegerLiteral>(guard.subject->IgnoreParenImpCasts()))
      guards_.emplace(identity_of(*guard.subject, body_.ast()), guard);
  };
  add(test->getLHS(), relation, test->getRHS());
  add(test->getRHS(), BinaryOperator::reverseComparisonOp(relation), test->getLHS());
}

bool InputAnalysis::still_holds(const Guard& guard, const Expr& value) const {
  if (!body_.precedes(*guard.start, value) || !body_.encloses(*guard.scope, value)) return false;
  if (const VarDecl* variable = variable_of(value); variable && body_.is_unchanged(*variable)) return true;
  const Clobbers clobbers(value, body_);
  size_t passed = 0;
  for (const Stmt* inner = &value; inner != guard.scope; inner = body_.parent(*inner)) {
    const Stmt& outer = *body_.parent(*inner);
    if (is_loop(outer) && clobbers.within(outer)) return false;
    if (const auto* store = dyn_cast<BinaryOperator>(&outer); store && store->isAssignmentOp()) continue;
    for (const Stmt* earlier : outer.children()) {
      if (earlier == inner) break;
      if (earlier && body_.precedes(*guard.start, *earlier) &&
          (++passed > kMostStatementsApart || clobbers.within(*earlier)))
        return false;
    }
  }
  return true;
}

std::vector<const InputAnalysis::Guard*> InputAnalysis::guards_of(const Expr& value) const {
  std::vector<const Guard*> holding;
  if (guards_.empty() || !isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr>(value)) return holding;
  for (const auto& [subject, guard] : llvm::make_range(guards_.equal_range(identity_of(value, body_.ast()))))
    if (still_holds(guard, value)) holding.push_back(&guard);
  return holding;
}

bool InputAnalysis::is_at_most(const Expr& value, const Expr& limit) const {
  const VarDecl* variable = variable_of(limit);
  return variable && body_.is_unchanged(*variable) && llvm::any_of(guards_of(value), [&](const Guard* guard) {
           return (guard->relation == BO_LT || guard->relation == BO_LE) &&
                  variable_of(*guard->limit) == variable;
         });
}

Input InputAnalysis::describe(const Expr& value) const {
  Input input{.name = brief_text(value, body_.parsed()), .repeatable = is_repeatable(value, body_.parsed())};
  if (is_double(value.getType())) input.kind = Input::Kind::wide;
  if (value.getType()->isIntegralOrEnumerationType()) input.kind = Input::Kind::integer;
  Query certain(*this, false);
  const auto [range, growth] = certain.of(value);
  input.range = range;
  input.growth = growth;
  input.extreme = certain.met_extreme_factor;
  if (!certain.met_statement) return input;
  Query trusting(*this, true);
  const Query::Answer stated = trusting.of(value);
  input.growth = stated.growth;
  input.extreme |= trusting.met_extreme_factor;
  if (!is_within(range, stated.range)) input.stated = stated.range;
  return input;
}

bool is_repeatable(const Expr& expr, const frontend::Parsed& parsed) {
  return !expr.HasSideEffects(parsed.ast, /*IncludePossibleEffects=*/false) &&
         !contains(&expr, [&](const Stmt& stmt) {
           const auto* part = dyn_cast<Expr>(&stmt);
           const auto* call = dyn_cast<CallExpr>(&stmt);
           const auto* binary = dyn_cast<BinaryOperator>(&stmt);
           const auto* unary = dyn_cast<UnaryOperator>(&stmt);
           return !part || part->getType().isVolatileQualified() ||
                  (isa<CXXConstructExpr, RecoveryExpr>(part) && !wrapped(stmt)) ||
                  (binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp()) ||
                  (call && !wrapped(*call) && (!computation_of(*call, parsed) || is_assignment(*call)));
         });
}

}  // namespace kernfit::rules
