#include "rules/precision/lift.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <numbers>

#include "analysis/splice.h"
#include "rules/precision/clobbers.h"
#include "rules/precision/constants.h"
#include "rules/precision/definitions.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using clang::dyn_cast, clang::isa;
using numerics::Op;

constexpr size_t kMostInlinedNodes = 4000;

// What takes a value.
enum class Role {
  root,       // the site's sink, or the ?: of a minimum or maximum: it may be a comparison or an assignment
  in_double,  // an operation in double
  in_float,   // any other; a double computation below that is a site of its own, and only its value counts
};

class Lifter {
 public:
  Lifter(const Group& group, const Sites& sites, const Body& body, const InputAnalysis& analysis,
         LiftOptions options)
      : group_(group), sites_(sites), body_(body), analysis_(analysis), options_(options) {}

  Lifted run() && {
    for (const Site* site : group_.sites) lifted_.roots.push_back(lift(root_of(*site, body_), Role::root));
    order_inputs();
    if (group_.sites.size() == 1) mark_updated_input(*group_.sites.front());
    return std::move(lifted_);
  }

 private:
  numerics::Expr lift(const clang::Expr& expr, Role role) {
    const clang::Expr& core = core_of(expr);
    const auto computation = computation_of(core, body_.parsed());
    numerics::Expr node{.wide = role != Role::in_float && !is_float(core.getType())};
    Origin source{&core, {}, is_retyped(core)};
    if (const auto value = keeps_its_parts(core) ? std::nullopt : constant_value(core, body_)) {
      node.value = *value;
      node.named = has_name(core, *value);
      lifted_.is_configurable |= node.named && is_configurable(core, body_);
    } else if (const clang::Expr* argument = role == Role::in_double && !options_.opaque_floats
                                                 ? double_argument(computation)
                                                 : nullptr) {
      node = numerics::apply(computation->op, {lift(*argument, Role::in_double)});
      source.operands.push_back(*node[0].origin);
    } else if (computation && is_transparent(*computation, core, role)) {
      node.op = computation->op;
      node.wide = is_double(computation->type);
      for (const clang::Expr* operand : computation->operands) {
        node.operands.push_back(lift(*operand, node.wide ? role_in_double(core, *operand) : Role::in_float));
        source.operands.push_back(*node.operands.back().origin);
      }
    } else {
      node.op = Op::input;
      node.wide |= options_.opaque_floats && role != Role::in_float;
      node.input = input_for(core);
    }
    node.origin = lifted_.origins.size();
    lifted_.origins.push_back(std::move(source));
    return node;
  }

  // In 1.0 + tanhf(0.8 * x), the argument is a double computation of its own. But the stable form of the sum
  // rewrites it, so the two are taken together.
  const clang::Expr* double_argument(const std::optional<Computation>& call) const {
    if (!call || (call->op != Op::tanh && call->op != Op::erf)) return nullptr;
    const auto* narrowing = dyn_cast<clang::ImplicitCastExpr>(&core_of(*call->operands.front()));
    if (!narrowing || narrowing->getCastKind() != clang::CK_FloatingCast) return nullptr;
    const Site* site = sites_.containing.lookup(&core_of(*narrowing->getSubExpr()));
    if (!site) return nullptr;
    const Group group = group_around(*site, sites_, body_);
    return group.obstacle.empty() && group.variables.empty() ? narrowing->getSubExpr() : nullptr;
  }

  Role role_in_double(const clang::Expr& user, const clang::Expr& operand) const {
    const auto* choice = dyn_cast<clang::ConditionalOperator>(&user);
    if (!choice || choice->getCond() != &operand) return Role::in_double;
    return is_extremum(*choice, body_.ast()) ? Role::root : Role::in_float;
  }

  bool is_transparent(const Computation& computation, const clang::Expr& core, Role role) const {
    if (isa<clang::CompoundAssignOperator>(core)) return role == Role::root;
    // As a number, a comparison is an integer.
    if (numerics::is_comparison(computation.op) && role == Role::in_double) return false;
    if (is_float(computation.type)) return !options_.opaque_floats;
    return is_double(computation.type) && role != Role::in_float &&
           (!options_.keeps_uniforms || numerics::is_comparison(computation.op) || !is_uniform(core));
  }

  bool is_retyped(const clang::Expr& core) const { return group_.variables.contains(variable_of(core)); }

  bool reads_retyped(const clang::Expr& core) const {
    return !group_.variables.empty() && contains(&core, [&](const clang::Stmt& stmt) {
      return isa<clang::DeclRefExpr>(stmt) && is_retyped(clang::cast<clang::Expr>(stmt));
    });
  }

  // With `float dt = 0.01f;`, 0.5 * dt is a constant to the compiler, but reads better as 0.5f * dt.
  bool keeps_its_parts(const clang::Expr& core) const {
    return reads_retyped(core) || contains(&core, [&](const clang::Stmt& stmt) {
             const auto* name = dyn_cast<clang::DeclRefExpr>(&stmt);
             return name && isa<clang::VarDecl>(name->getDecl()) && !is_double(name->getType()) &&
                    !name->getType().isConstQualified();
           });
  }

  bool is_uniform(const clang::Expr& expr) const {
    const clang::Expr& core = core_of(expr);
    if (reads_retyped(core)) return false;
    if (const auto computation = computation_of(core, body_.parsed());
        computation && is_double(computation->type))
      return !isa<clang::CompoundAssignOperator>(core) &&
             llvm::all_of(computation->operands, [&](const clang::Expr* part) { return is_uniform(*part); });
    return is_double(core.getType()) || constant_value(core, body_);
  }

  // Such as `2 * M_PI` or TWO_PI, but not `M_PI * N`.
  bool is_multiple_of_pi(const clang::Expr& core, double value) const {
    const double steps = value / std::numbers::pi * 256;
    if (value == 0 || std::abs(steps - std::round(steps)) > 1e-11) return false;
    const std::string text = llvm::StringRef(brief_text(core, body_.parsed())).lower();
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(text, words, "*/-() ");
    return llvm::all_of(words,
                        [](llvm::StringRef word) { return word.contains("pi") || llvm::isDigit(word[0]); });
  }

  // Whether the constant has a name behind which another build could put another value. Pi has but one.
  bool has_name(const clang::Expr& core, double value) const {
    if (is_multiple_of_pi(core, value)) return false;
    const clang::SourceManager& sources = body_.ast().getSourceManager();
    return contains(&core, [&](const clang::Stmt& stmt) {
      return !isa<clang::FloatingLiteral, clang::IntegerLiteral, clang::ParenExpr, clang::ImplicitCastExpr,
                  clang::UnaryOperator, clang::BinaryOperator>(stmt) ||
             sources.getFileLoc(stmt.getBeginLoc()) != sources.getSpellingLoc(stmt.getBeginLoc());
    });
  }

  void mark_updated_input(const Site& site) {
    const clang::Stmt* user = site.expr;
    if (const auto* conversion = clang::dyn_cast_or_null<clang::CastExpr>(user_of(*site.expr, body_));
        conversion && !is_assignment(*user))
      user = user_of(*conversion, body_);
    const auto* assignment = clang::dyn_cast_or_null<clang::BinaryOperator>(user);
    if (!assignment || !assignment->isAssignmentOp()) return;
    for (const auto [input, source] : llvm::zip(lifted_.inputs, sources_))
      input.is_updated = alike(*assignment->getLHS(), *source, body_.ast());
  }

  // `if (i < n)` keeps i / n below 1.
  void order_inputs() {
    constexpr size_t kMostInputs = 32;
    if (sources_.size() > kMostInputs) return;
    for (const auto [own, input, source] : llvm::enumerate(lifted_.inputs, sources_))
      for (const auto [index, limit] : llvm::enumerate(sources_)) {
        const auto is_limited = [&](const auto& reread) {
          return analysis_.is_at_most(*reread.second, *limit);
        };
        if (input.range.low >= 0 && index != own && analysis_.is_at_most(*source, *limit) &&
            llvm::all_of(llvm::make_range(rereads_.equal_range(own)), is_limited))
          input.below = index;
      }
  }

  // Whether something may assign to a value between two reads of it, in different statements of the group.
  bool may_differ(const clang::Expr& first, const clang::Expr& second) const {
    if (group_.sites.size() == 1 || is_retyped(first)) return false;
    if (const clang::VarDecl* variable = variable_of(first); variable && body_.is_unchanged(*variable))
      return false;
    const clang::Stmt* both = &first;
    while (both && !body_.encloses(*both, second)) both = body_.parent(*both);
    if (!both || isa<clang::Expr, clang::DeclStmt>(both)) return !both;
    const Clobbers clobbers(first, body_);
    return llvm::any_of(both->children(), [&](const clang::Stmt* part) {
      if (!part || body_.precedes(*part, first) || body_.precedes(second, *part)) return false;
      // The assignment that holds the second read stores only afterwards.
      return !(is_assignment(*part) && body_.encloses(*part, second)) && clobbers.within(*part);
    });
  }

  unsigned input_for(const clang::Expr& core) {
    // float(i) is the integer i, rounded.
    const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&core);
    const bool converted =
        cast && is_float(cast->getType()) && cast->getSubExprAsWritten()->getType()->isIntegerType();
    const clang::Expr& source = converted ? core_of(*cast->getSubExprAsWritten()) : core;
    llvm::FoldingSetNodeID id;
    source.Profile(id, body_.ast(), /*Canonical=*/true);
    const numerics::Input here = analysis_.describe(source);
    if (const auto known = known_.find(id);
        known != known_.end() && !may_differ(*sources_[known->second], source)) {
      // Other conditions may hold at this read than at the last.
      numerics::Input& input = lifted_.inputs[known->second];
      if (input.stated || here.stated)
        input.stated = hull(input.stated.value_or(input.range), here.stated.value_or(here.range));
      input.range = hull(input.range, here.range);
      rereads_.emplace(known->second, &source);
      return known->second;
    }
    lifted_.inputs.push_back(here);
    sources_.push_back(&source);
    if (here.repeatable) known_[id] = sources_.size() - 1;
    return sources_.size() - 1;
  }

  const Group& group_;
  const Sites& sites_;
  const Body& body_;
  const InputAnalysis& analysis_;
  LiftOptions options_;
  Lifted lifted_;
  std::vector<const clang::Expr*> sources_;  // of each input
  std::multimap<unsigned, const clang::Expr*> rereads_;
  std::map<llvm::FoldingSetNodeID, unsigned> known_;
};

class Inliner {
 public:
  llvm::ArrayRef<numerics::Expr> roots;
  const Lifted& lifted;
  const Group& group;
  const Body& body;
  std::vector<numerics::Input>& inputs;
  size_t nodes = 0;
  bool carried = false;

  numerics::Expr expand(numerics::Expr expr) {
    if (++nodes > kMostInlinedNodes) return expr;
    for (numerics::Expr& operand : expr.operands) operand = expand(std::move(operand));
    if (expr.op != Op::input || !lifted.origins[*expr.origin].retyped) return expr;
    std::optional<numerics::Expr> value;
    for (const size_t definition : definitions_reaching(*lifted.origins[*expr.origin].core)) {
      numerics::Expr defined = expand(roots[definition]);
      value =
          value ? numerics::apply(Op::select, {branch(), std::move(defined), std::move(*value)}) : defined;
    }
    if (!value) return expr;
    const bool is_deduced =
        variable_of(*lifted.origins[*expr.origin].core)->getType()->getContainedAutoType();
    return is_deduced ? *value : numerics::apply(Op::copy, {std::move(*value)});
  }

 private:
  numerics::Expr branch() {
    inputs.push_back(
        {.name = "branch", .kind = numerics::Input::Kind::integer, .range = numerics::Range::integers(0, 1)});
    return numerics::input(inputs.size() - 1);
  }

  std::vector<size_t> definitions_reaching(const clang::Expr& read) {
    const clang::VarDecl* variable = variable_of(read);
    std::vector<size_t> found;
    for (const auto [index, site] : llvm::enumerate(group.sites)) {
      if (site->variable != variable) continue;
      const Reach reach = reach_of(*site->definition, read, *variable, body);
      carried |= reach == Reach::next_iteration;
      if (reach == Reach::forwards) found.push_back(index);
    }
    return found;
  }
};

}  // namespace

Lifted lift(const Group& group, const Sites& sites, const Body& body, const InputAnalysis& analysis,
            LiftOptions options) {
  return Lifter(group, sites, body, analysis, options).run();
}

std::optional<numerics::Expr> inline_variables(size_t root, llvm::ArrayRef<numerics::Expr> roots,
                                               const Lifted& lifted, const Group& group, const Body& body,
                                               std::vector<numerics::Input>& inputs) {
  Inliner inliner{roots, lifted, group, body, inputs};
  numerics::Expr expr = inliner.expand(roots[root]);
  if (inliner.nodes > kMostInlinedNodes || inliner.carried) return std::nullopt;
  return expr;
}

}  // namespace kernfit::rules
