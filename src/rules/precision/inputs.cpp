#include "rules/precision/inputs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/splice.h"
#include "rules/precision/computations.h"
#include "rules/precision/phases.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Input;

constexpr int kMostDefinitions = 16;  // that are followed back from one input
constexpr double kMostThreads = 1024;

struct Interval {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
};

Interval range_of(const Expr& whole, const Body& body, int depth) {
  const Expr& expr = *whole.IgnoreParenImpCasts();
  if (const auto value = constant_value(expr, body)) return {*value, *value};
  Interval range;
  if (expr.isKnownToHaveBooleanValue()) return {0, 1};
  if (!expr.getType()->isIntegerType()) return range;
  const bool is_signed = expr.getType()->isSignedIntegerOrEnumerationType();
  const double count = std::ldexp(1, static_cast<int>(body.ast().getIntWidth(expr.getType())) - is_signed);
  range = {is_signed ? -count : 0, count - 1};
  if (depth >= kMostDefinitions) return range;

  Interval closer = range;
  const auto* member = dyn_cast<MemberExpr>(&expr);
  const llvm::StringRef base = member ? name_of(*member->getBase()) : "";
  const auto* binary = dyn_cast<BinaryOperator>(&expr);
  if (base == "threadIdx" || base == "blockDim") {
    closer = {0, kMostThreads};
  } else if (const VarDecl* variable = variable_of(expr); variable && body.only_value(*variable)) {
    closer = range_of(*body.only_value(*variable), body, depth + 1);
  } else if (const auto limit = binary ? constant_value(*binary->getRHS(), body) : std::nullopt; limit > 0) {
    if (binary->getOpcode() == BO_And) closer = {0, *limit};
    if (binary->getOpcode() == BO_Rem) closer = {is_signed ? 1 - *limit : 0, *limit - 1};
  }
  return closer.low >= range.low && closer.high <= range.high ? closer : range;
}

// Calls `found` with each (value, limit) of which `condition`, being `truth`, says value < limit or so.
void upper_limits(const Expr* condition, bool truth,
                  llvm::function_ref<void(const Expr&, const Expr&)> found) {
  const auto* test = condition ? dyn_cast<BinaryOperator>(condition->IgnoreParenImpCasts()) : nullptr;
  if (!test) return;
  if (test->getOpcode() == (truth ? BO_LAnd : BO_LOr)) {
    upper_limits(test->getLHS(), truth, found);
    upper_limits(test->getRHS(), truth, found);
  } else if (test->isRelationalOp()) {
    const bool left_is_less = (test->getOpcode() == BO_LT || test->getOpcode() == BO_LE) == truth;
    found(*(left_is_less ? test->getLHS() : test->getRHS()),
          *(left_is_less ? test->getRHS() : test->getLHS()));
  }
}

bool leaves(const Stmt* stmt) {
  if (const auto* block = dyn_cast<CompoundStmt>(stmt))
    return !block->body_empty() && leaves(block->body_back());
  return isa<ReturnStmt, ContinueStmt, BreakStmt>(stmt);
}

}  // namespace

Input describe_input(const Expr& core, const Body& body) {
  Input input{.name = brief_text(core, body.parsed()), .repeatable = is_repeatable(core, body.parsed())};
  if (is_double(core.getType())) input.kind = Input::Kind::wide;
  if (core.getType()->isIntegralOrEnumerationType()) {
    const Interval range = range_of(core, body, 0);
    input.kind = Input::Kind::integer;
    input.low = range.low;
    input.high = range.high;
  }
  if (const auto* call = dyn_cast<CallExpr>(&core);
      call && library_callee(*call, body.parsed()) == "__saturatef") {
    input.low = 0;
    input.high = 1;
  }
  input.grows = grows(core, body);
  return input;
}

void add_guards(const Expr& site, llvm::ArrayRef<const Expr*> sources, llvm::MutableArrayRef<Input> inputs,
                const Body& body) {
  const auto index_of = [&](const Expr& expr) -> std::optional<unsigned> {
    for (const auto [index, source] : llvm::enumerate(sources))
      if (source && inputs[index].kind == Input::Kind::integer && alike(*source, expr, body.ast()))
        return index;
    return std::nullopt;
  };
  const auto note = [&](const Expr& value, const Expr& limit) {
    const auto index = index_of(value);
    if (!index) return;
    if (const auto number = constant_value(*limit.IgnoreParenImpCasts(), body); number > 0)
      inputs[*index].guard = std::min(inputs[*index].guard, *number);
    else if (const auto other = index_of(limit))
      inputs[*index].below = other;
  };
  if (llvm::none_of(inputs, [](const Input& input) { return input.kind == Input::Kind::integer; })) return;
  for (const Stmt* inner = &site; const Stmt* outer = body.parent(*inner); inner = outer) {
    if (const auto* branch = dyn_cast<IfStmt>(outer); branch && branch->getCond() != inner)
      upper_limits(branch->getCond(), branch->getThen() == inner, note);
    if (const auto* loop = dyn_cast<ForStmt>(outer); loop && loop->getBody() == inner)
      upper_limits(loop->getCond(), true, note);
    if (!isa<CompoundStmt>(outer)) continue;
    for (const Stmt* earlier : outer->children()) {
      if (earlier == inner) break;
      if (const auto* exit = dyn_cast<IfStmt>(earlier); exit && leaves(exit->getThen()))
        upper_limits(exit->getCond(), false, note);
    }
  }
}

bool is_repeatable(const Expr& expr, const frontend::Parsed& parsed) {
  return !expr.HasSideEffects(parsed.ast, /*IncludePossibleEffects=*/false) &&
         !contains(&expr, [&](const Stmt& stmt) {
           const auto* part = dyn_cast<Expr>(&stmt);
           const auto* call = dyn_cast<CallExpr>(&stmt);
           const auto* binary = dyn_cast<BinaryOperator>(&stmt);
           const auto* unary = dyn_cast<UnaryOperator>(&stmt);
           return !part || part->getType().isVolatileQualified() ||
                  isa<CXXConstructExpr, RecoveryExpr>(part) || (binary && binary->isAssignmentOp()) ||
                  (unary && unary->isIncrementDecrementOp()) || (call && !computation_of(*call, parsed));
         });
}

}  // namespace kernfit::rules
