#include "rules/precision/group.h"

#include <clang/AST/ASTContext.h>

#include "base/error.h"
#include "rules/precision/definitions.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// Expressions are handled by recursion, and a proof costs time for each node.
constexpr size_t kMostTerms = 4000;

class GroupBuilder {
 public:
  GroupBuilder(const Sites& sites, const Body& body) : sites_(sites), body_(body) {}

  Group run(const Site& first) && {
    add(first);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (size_t next = 0; next < found_.size(); ++next) {
      const Site& site = *found_[next];
      if (site.sink == Site::Sink::stays_double)
        refuse("the value is stored or passed on as a double; make that place float first");
      for_each_term(site.term, [&](const Term& term) { add_term(term, site); });
      if (site.variable) add_variable(*site.variable);
    }
    group_.sites.assign(found_.begin(), found_.end());
    std::ranges::sort(group_.sites, {}, [&](const Site* site) { return body_.position(*site->expr); });
    return std::move(group_);
  }

 private:
  void refuse(const std::string& why) {
    if (group_.obstacle.empty()) group_.obstacle = why;
  }

  void refuse_retyping(const VarDecl& variable) {
    refuse(formatted("the type of '{0}' cannot be changed without changing other code", variable.getName()));
  }

  // The comparison in `a < b ? a : b` is fixed as a part of that minimum.
  void add(const Site& site) {
    const auto* choice = dyn_cast_or_null<ConditionalOperator>(user_of(*site.expr, body_));
    const Site* outer =
        choice && is_extremum(*choice, body_.ast()) ? sites_.containing.lookup(choice) : nullptr;
    found_.insert(outer ? outer : &site);
  }

  void add_term(const Term& term, const Site& site) {
    if (++terms_ == kMostTerms) refuse(formatted("the computation has more than {0} steps", kMostTerms));
    if (term.kind == Term::Kind::deliberate) refuse("the same variables hold a double that was asked for");
    if (term.kind == Term::Kind::call) check_call(*cast<CallExpr>(term.expr), site);
    const auto* variable = term.kind == Term::Kind::variable ? dyn_cast<VarDecl>(term.decl) : nullptr;
    if (variable && !isa<ParmVarDecl>(variable) && body_.owns(*variable)) add_variable(*variable);
  }

  // A cast around such a call would hide the finding, and leave the double where it is.
  void check_call(const CallExpr& call, const Site& site) {
    const llvm::StringRef name = call.getDirectCallee()->getName();
    if (shuffled_by(call, body_.parsed())) {
      if (&call != site.term.expr || !analysis::is_float(site.destination))
        refuse("the computation goes on in another thread");
    } else if (!library_callee(call, body_.parsed()).empty()) {
      refuse(formatted("the error of '{0}' in float has no known bound", name));
    } else {
      refuse(formatted("'{0}' takes its precision from its arguments; make those float", name));
    }
  }

  void add_variable(const VarDecl& variable) {
    if (!group_.variables.insert(&variable)) return;
    const Uses& uses = body_.uses(variable);
    const DeclStmt* declaration = body_.declaration(variable);
    const auto definitions = sites_.definitions.lookup(&variable);
    if (!declaration || !body_.owns(variable) || !is_double(variable.getType()) || uses.escapes ||
        uses.type_is_used || uses.stepped ||
        definitions.size() != variable.hasInit() + uses.assignments.size())
      return refuse_retyping(variable);
    if (group_.obstacle.empty() && is_used_in_skipped_code(variable, body_))
      refuse(formatted("'{0}' is also used in code that this build leaves out", variable.getName()));
    if (group_.obstacle.empty() && is_used_in_decltype(variable, body_)) refuse_retyping(variable);
    for (const Site* definition : definitions) add(*definition);
    for (const DeclRefExpr* read : uses.reads) {
      const Site* site = sites_.containing.lookup(read);
      site ? add(*site) : refuse_retyping(variable);
    }
    // In `double a, b;` one word is the type of both.
    for (const Decl* decl : declaration->decls())
      if (const auto* sibling = dyn_cast<VarDecl>(decl)) add_variable(*sibling);
  }

  const Sites& sites_;
  const Body& body_;
  Group group_;
  llvm::SetVector<const Site*> found_;
  size_t terms_ = 0;
};

}  // namespace

Group group_around(const Site& site, const Sites& sites, const Body& body) {
  return GroupBuilder(sites, body).run(site);
}

const Expr& root_of(const Site& site, const Body& body) {
  const Expr* shuffled = shuffled_by(core_of(*site.expr), body.parsed());
  return core_of(shuffled ? *shuffled : *site.expr);
}

}  // namespace kernfit::rules
