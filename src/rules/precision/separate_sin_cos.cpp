// See separate-sin-cos.md. Statements are visited from the outside in. The first that computes a sine or
// cosine of some angle on every path is an anchor: one sincos in front of it adds no work, and reads nothing
// that would not have been read. The anchor then takes every later call until the angle may have changed.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <map>

#include "analysis/splice.h"
#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/precision/clobbers.h"
#include "rules/precision/computations.h"
#include "rules/precision/inputs.h"
#include "rules/precision/sincos.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Op;

// Two values that stay in registers for longer are no gain, and the search stays linear.
constexpr size_t kMostStatementsApart = 64;

bool is_float_or_vector(QualType type) {
  const auto* vector = type->getAs<VectorType>();
  return analysis::is_float(vector ? vector->getElementType() : type);
}

std::vector<TrigCall> trig_calls_in(const FunctionDecl& function, const frontend::Parsed& parsed) {
  std::vector<TrigCall> calls;
  analysis::walk(function.getBody(), [&](const Stmt& stmt) {
    const auto* call = dyn_cast<CallExpr>(&stmt);
    if (call && call->getNumArgs() == 1 && is_float_or_vector(call->getType())) {
      const auto op = numerics::find_function(analysis::library_callee(*call, parsed));
      const bool half_turns = op == Op::sinpi || op == Op::cospi;
      if ((op == Op::sin || op == Op::cos || (half_turns && !parsed.ast.getLangOpts().OpenCL)) &&
          is_repeatable(*call->getArg(0), parsed))
        calls.push_back({call, op == Op::sin || op == Op::sinpi, half_turns});
    }
    return !isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(stmt);
  });
  return calls;
}

// The calls of each angle, in source order.
std::vector<std::vector<TrigCall>> by_angle(llvm::ArrayRef<TrigCall> calls, const Body& body) {
  std::vector<std::vector<TrigCall>> groups;
  std::map<llvm::FoldingSetNodeID, size_t> known;
  for (const TrigCall& trig : calls) {
    if (constant_value(trig.angle(), body)) continue;
    llvm::FoldingSetNodeID id;
    trig.angle().IgnoreParenImpCasts()->Profile(id, body.ast(), /*Canonical=*/true);
    id.AddBoolean(trig.half_turns);
    const auto [group, fresh] = known.try_emplace(id, groups.size());
    if (fresh) groups.emplace_back();
    groups[group->second].push_back(trig);
  }
  return groups;
}

bool may_leave(const Stmt& stmt) {
  return analysis::contains(&stmt, llvm::IsaPred<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>);
}

// Whether control can enter a statement other than at its start.
bool has_label(const Stmt& stmt) {
  bool found = false;
  analysis::walk(&stmt, [&](const Stmt& part) {
    return !(found |= isa<LabelStmt, SwitchCase>(part)) && !isa<SwitchStmt>(part);
  });
  return found;
}

class Pairing {
 public:
  Pairing(std::vector<TrigCall> calls, const Body& body)
      : body_(body), clobbers_(calls.front().angle(), body), trig_calls_(std::move(calls)) {
    for (const TrigCall& trig : trig_calls_) calls_.insert(trig.call);
  }

  std::vector<TrigGroup> groups() {
    std::vector<TrigGroup> found;
    for (llvm::ArrayRef<TrigCall> rest = trig_calls_; rest.size() >= 2;) {
      const TrigGroup group = group_from(rest);
      if (is_worth_fusing(group)) found.push_back(group);
      rest = rest.drop_front(std::max<size_t>(group.calls.size(), 1));
    }
    return found;
  }

 private:
  bool is_statement(const Stmt& stmt) const {
    const Stmt* owner = body_.parent(stmt);
    if (const auto* branch = dyn_cast_or_null<IfStmt>(owner))
      return branch->getThen() == &stmt || branch->getElse() == &stmt;
    if (const auto* loop = dyn_cast_or_null<ForStmt>(owner)) return loop->getBody() == &stmt;
    if (const auto* loop = dyn_cast_or_null<WhileStmt>(owner)) return loop->getBody() == &stmt;
    return isa_and_nonnull<CompoundStmt, SwitchCase>(owner) && !isa<SwitchCase>(stmt);
  }

  bool always_computes(const Stmt* stmt) const {
    if (!stmt || is_loop_or_switch(*stmt)) return false;
    if (calls_.contains(stmt)) return true;
    if (const auto* branch = dyn_cast<IfStmt>(stmt))
      return always_computes(branch->getCond()) ||
             (always_computes(branch->getThen()) && always_computes(branch->getElse()));
    if (const auto* choice = dyn_cast<ConditionalOperator>(stmt))
      return always_computes(choice->getCond()) ||
             (always_computes(choice->getTrueExpr()) && always_computes(choice->getFalseExpr()));
    if (const auto* logic = dyn_cast<BinaryOperator>(stmt); logic && logic->isLogicalOp())
      return always_computes(logic->getLHS());
    for (const Stmt* part : stmt->children()) {
      if (always_computes(part)) return true;
      if (part && isa<CompoundStmt>(stmt) && may_leave(*part)) break;
    }
    return false;
  }

  static bool is_loop_or_switch(const Stmt& stmt) { return analysis::is_loop(stmt) || isa<SwitchStmt>(stmt); }

  // A statement such as `a = sin(a) + cos(a);` changes the angle only after its calls.
  bool changes_angle_early(const Stmt& stmt) const {
    const auto* store = dyn_cast<BinaryOperator>(&stmt);
    if (!store || !store->isAssignmentOp()) return clobbers_.within(stmt);
    return clobbers_.within(*store->getLHS()) || clobbers_.within(*store->getRHS());
  }

  llvm::ArrayRef<const Stmt*> following(const Stmt& stmt) const {
    const auto* block = dyn_cast<CompoundStmt>(body_.parent(stmt));
    if (!block) return {};
    const auto is_passed = [&](const Stmt* other) { return body_.position(*other) <= body_.position(stmt); };
    return {llvm::partition_point(block->body(), is_passed), block->body_end()};
  }

  // The first of `calls` and those that can share a call with it, from `anchor` onwards in its block.
  TrigGroup extend(const Stmt& anchor, llvm::ArrayRef<TrigCall> calls) const {
    TrigGroup group{{}, &anchor};
    const Stmt* place = &anchor;
    while (isa<SwitchCase>(body_.parent(*place))) place = body_.parent(*place);
    llvm::SmallVector<const Stmt*> statements{&anchor};
    llvm::append_range(statements, following(*place).take_front(kMostStatementsApart));
    SourceLocation from = anchor.getBeginLoc();
    for (const Stmt* stmt : statements) {
      if (calls.empty() || has_label(*stmt) || changes_angle_early(*stmt)) break;
      // In another build, the anchor or this statement could be missing.
      if (crosses_conditional({from, stmt->getEndLoc()}, body_.parsed())) break;
      from = stmt->getEndLoc();
      while (!calls.empty() && body_.encloses(*stmt, *calls.front().call))
        group.calls.push_back(calls.consume_front());
      if (clobbers_.within(*stmt)) break;
    }
    return group;
  }

  // The largest group that starts with the first of `calls`; of equal ones, that with the innermost anchor.
  TrigGroup group_from(llvm::ArrayRef<TrigCall> calls) const {
    TrigGroup best;
    for (const Stmt* stmt = calls.front().call; stmt; stmt = body_.parent(*stmt)) {
      if (!is_statement(*stmt) || !always_computes(stmt)) continue;
      if (!best.calls.empty() && clobbers_.declared_within(*stmt)) break;
      if (TrigGroup group = extend(*stmt, calls); group.calls.size() > best.calls.size())
        best = std::move(group);
    }
    return best;
  }

  // Whether no path runs both: they lie in different arms of one branch.
  bool exclusive(const TrigCall& first, const TrigCall& second) const {
    const Stmt* arm = first.call;
    while (!body_.encloses(*body_.parent(*arm), *second.call)) arm = body_.parent(*arm);
    const Stmt* fork = body_.parent(*arm);
    if (const auto* branch = dyn_cast<IfStmt>(fork)) return branch->getThen() == arm;
    if (const auto* choice = dyn_cast<ConditionalOperator>(fork)) return choice->getTrueExpr() == arm;
    return false;
  }

  bool is_worth_fusing(const TrigGroup& group) const {
    for (const auto [index, first] : llvm::enumerate(group.calls))
      for (const TrigCall& second : llvm::drop_begin(group.calls, index + 1))
        if (first.sine != second.sine && !exclusive(first, second)) return true;
    return false;
  }

  const Body& body_;
  Clobbers clobbers_;
  std::vector<TrigCall> trig_calls_;
  llvm::DenseSet<const Stmt*> calls_;
};

report::Finding finding_for(const TrigGroup& group, const frontend::Parsed& parsed) {
  const TrigCall& first = group.calls.front();
  const TrigCall& other =
      *llvm::find_if(group.calls, [&](const TrigCall& trig) { return trig.sine != first.sine; });
  return {report::Rule::separate_sin_cos,
          "the sine and cosine of one angle are computed apart",
          parsed.locate(first.call->getSourceRange()),
          "one call would reduce the angle once, for both",
          {{formatted("the {0} is here", other.sine ? "sine" : "cosine"),
            parsed.locate(other.call->getSourceRange())}}};
}

// On the host, sincosf comes from nvcc's headers or from a C library that has it. Other compilers may read a
// plain header too, and they fuse the pair by themselves.
bool may_lack_sincos(const frontend::Function& function, const frontend::Parsed& parsed) {
  const std::string file = llvm::StringRef(parsed.locate(function.decl->getLocation()).file).lower();
  return function.host && !file.ends_with(".cu") && !file.ends_with(".cuh");
}

Findings check(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  Findings findings;
  // Fast math turns each into one instruction.
  if (context.unit.flags.fast_math) return findings;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.device || function.decl->isConstexprSpecified()) continue;
    const std::vector<TrigCall> calls = trig_calls_in(*function.decl, parsed);
    if (calls.size() < 2 || may_lack_sincos(function, parsed)) continue;
    const Body& body = context.index.body(*function.decl);
    SinCosFixer fixer(body);
    for (std::vector<TrigCall>& same_angle : by_angle(calls, body))
      for (const TrigGroup& group : Pairing(std::move(same_angle), body).groups()) {
        report::Finding& finding = findings.emplace_back(finding_for(group, parsed));
        finding.fix = fixer.fuse(group, function.host);
      }
  }
  return findings;
}

}  // namespace

Checks separate_sin_cos() { return {.cuda = check, .opencl = check}; }

}  // namespace kernfit::rules
