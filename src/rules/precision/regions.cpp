#include "rules/precision/regions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/splice.h"
#include "base/error.h"
#include "frontend/opencl/opencl.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// Expressions are handled by recursion, and a judgement costs time for each node.
constexpr size_t kMostNodes = 4000;

bool is_half(QualType type) {
  const auto* record = type.getNonReferenceType()->getAsRecordDecl();
  return type->isHalfType() || type->isFloat16Type() ||
         (record && (record->getName() == "__half" || record->getName() == "__nv_bfloat16"));
}

class Grouper {
 public:
  explicit Grouper(const Body& body) : body_(body) {}

  Group run(const Expr& site) && {
    if (llvm::Error error = gather(site)) group_.obstacle = llvm::toString(std::move(error));
    llvm::sort(group_.regions, [&](const Region& a, const Region& b) {
      return body_.position(*a.root) < body_.position(*b.root);
    });
    return std::move(group_);
  }

 private:
  llvm::Error gather(const Expr& site) {
    const Expr* shuffled = shuffled_by(core_of(site), body_.parsed());
    for (pending_.push_back(shuffled ? shuffled : &site); !pending_.empty();) {
      const Expr& root = root_above(*pending_.pop_back_val());
      if (!roots_.insert(&root).second) continue;
      auto region = region_at(root);
      if (!region) return region.takeError();
      group_.regions.push_back(*region);
      if (llvm::Error error = take_operands(root)) return error;
      if (region->variable)
        if (llvm::Error error = take_variable(*region->variable)) return error;
    }
    return llvm::Error::success();
  }

  // The node that uses the value of `expr`, and its child on the way there.
  std::pair<const Stmt*, const Expr*> user_of(const Expr& expr) const {
    const Expr* used = &expr;
    const Stmt* user = body_.parent(expr);
    for (; user && wrapped(*user); user = body_.parent(*user)) used = cast<Expr>(user);
    return {user, used};
  }

  const Expr& root_above(const Expr& site) const {
    for (const Expr* root = &core_of(site);;) {
      const auto [user, used] = user_of(*root);
      const auto* above = dyn_cast_or_null<Expr>(user);
      const auto* choice = dyn_cast_or_null<ConditionalOperator>(user);
      const auto computation = above ? computation_of(*above, body_.parsed()) : std::nullopt;
      if (!computation || !is_double(computation->type) || isa<CompoundAssignOperator>(root)) return *root;
      const auto* test = dyn_cast<BinaryOperator>(root);
      const bool truth = (choice && choice->getCond() == used) || (test && test->isComparisonOp());
      if (truth && !(choice && is_extremum(*choice, body_.ast()))) return *root;
      root = above;
    }
  }

  llvm::Expected<Region> region_at(const Expr& root) const {
    const auto [user, used] = user_of(root);
    const auto* own = dyn_cast<BinaryOperator>(&root);
    if (own && own->isComparisonOp()) return Region{&root, Sink::truth};
    if (own && own->isCompoundAssignmentOp()) return stored(root, *own, own->getType());
    if (const VarDecl* variable = body_.initialised_by(*used); variable && is_double(variable->getType()))
      return Region{&root, Sink::variable, variable, user};
    if (const auto* assignment = dyn_cast_or_null<BinaryOperator>(user);
        assignment && assignment->getOpcode() == BO_Assign && !assignment->isTypeDependent())
      return stored(root, *assignment, assignment->getType());
    const auto* expr = dyn_cast_or_null<Expr>(user);
    // A shuffle takes its type from the value, and passes it on unchanged.
    if (expr && shuffled_by(*expr, body_.parsed()) == used && is_narrowed_at_once(*expr))
      return Region{&root};
    if (expr && (isa<CastExpr>(expr) || frontend::is_opencl_conversion(*expr) || is_half(expr->getType())) &&
        !is_double(expr->getType()))
      return converted(root, expr->getType());
    if (isa_and_nonnull<ReturnStmt>(user) && body_.function().getDeclaredReturnType()->getContainedAutoType())
      return Region{&root};
    // In a template as written, the instantiations show where the value goes.
    if (body_.function().isDependentContext()) return Region{&root};
    return stays_double();
  }

  bool is_narrowed_at_once(const Expr& value) const {
    const auto* conversion = dyn_cast_or_null<CastExpr>(user_of(value).first);
    return conversion && is_float(conversion->getType());
  }

  llvm::Expected<Region> converted(const Expr& root, QualType type) const {
    if (is_float(type) || type->isDependentType() || type->isVectorType()) return Region{&root};
    if (is_half(type)) return Region{&root, Sink::half};
    if (type->isBooleanType()) return Region{&root, Sink::truth};
    if (type->isIntegerType()) return Region{&root, Sink::integer};
    return stays_double();
  }

  llvm::Expected<Region> stored(const Expr& root, const BinaryOperator& assignment, QualType type) const {
    if (!is_double(type)) return converted(root, type);
    const VarDecl* variable = variable_of(*assignment.getLHS());
    if (!variable || isa_and_nonnull<Expr>(user_of(assignment).first)) return stays_double();
    return Region{&root, Sink::variable, variable, &assignment};
  }

  static llvm::Error stays_double() {
    return failure("the value is stored or passed on as a double; make that place float first");
  }

  llvm::Error take_operands(const Expr& root) {
    for (llvm::SmallVector<const Expr*> parts{&root}; !parts.empty();) {
      const Expr& part = core_of(*parts.pop_back_val());
      if (++nodes_ > kMostNodes) return failure("the computation has more than {0} steps", kMostNodes);
      if (const auto computation = computation_of(part, body_.parsed())) {
        llvm::append_range(parts, computation->operands);
        continue;
      }
      if (!is_double(part.getType()) || constant_value(part, body_)) continue;
      if (isa<ExplicitCastExpr>(part)) return failure("a cast asks for double in the same computation");
      if (shuffled_by(part, body_.parsed())) return failure("the computation goes on in another thread");
      // A cast around such a call would hide the finding, and leave the double where it is.
      if (const auto* call = dyn_cast<CallExpr>(&part);
          call && !library_callee(*call, body_.parsed()).empty())
        return failure("the error of '{0}' in float cannot be judged", library_callee(*call, body_.parsed()));
      if (const FunctionDecl* generic = template_given_doubles(part))
        return failure("'{0}' takes its precision from its arguments; make those float", generic->getName());
      const VarDecl* variable = variable_of(part);
      if (variable && !isa<ParmVarDecl>(variable) && body_.owns(*variable))
        if (llvm::Error error = take_variable(*variable)) return error;
    }
    return llvm::Error::success();
  }

  static llvm::Error type_must_stay(const VarDecl& variable) {
    return failure("the type of '{0}' cannot be changed without changing other code", variable.getName());
  }

  llvm::Error check_hidden_uses(const VarDecl& variable, const DeclStmt& declaration) const {
    if (!body_.may_hide_uses()) return llvm::Error::success();
    const SourceRange scope(variable.getLocation(), body_.parent(declaration)->getEndLoc());
    const llvm::StringRef text = text_around(scope, body_.parsed());
    const Uses& uses = body_.uses(variable);
    if (count_word(text, variable.getName()) <= 1 + uses.reads.size() + uses.assignments.size())
      return llvm::Error::success();
    if (crosses_conditional(scope, body_.parsed()))
      return failure("'{0}' is also used in code that this build leaves out", variable.getName());
    return text.contains("decltype") ? type_must_stay(variable) : llvm::Error::success();
  }

  llvm::Error take_variable(const VarDecl& variable) {
    if (!group_.variables.insert(&variable)) return llvm::Error::success();
    const Uses& uses = body_.uses(variable);
    const DeclStmt* declaration = body_.declaration(variable);
    if (!declaration || !body_.owns(variable) || !is_double(variable.getType()) || uses.escapes ||
        uses.type_is_used || uses.stepped)
      return type_must_stay(variable);
    if (llvm::Error error = check_hidden_uses(variable, *declaration)) return error;
    if (variable.hasInit()) pending_.push_back(variable.getInit());
    for (const BinaryOperator* assignment : uses.assignments)
      pending_.push_back(assignment->isCompoundAssignmentOp() ? assignment : assignment->getRHS());
    llvm::append_range(pending_, uses.reads);
    // In `double a, b;` one word is the type of both.
    for (const Decl* decl : declaration->decls())
      if (const auto* sibling = dyn_cast<VarDecl>(decl))
        if (llvm::Error error = take_variable(*sibling)) return error;
    return llvm::Error::success();
  }

  const Body& body_;
  Group group_;
  llvm::SmallVector<const Expr*> pending_;
  llvm::DenseSet<const Expr*> roots_;
  size_t nodes_ = 0;
};

}  // namespace

Group group_around(const Expr& site, const Body& body) { return Grouper(body).run(site); }

}  // namespace kernfit::rules
