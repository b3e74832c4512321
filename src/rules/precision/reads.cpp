#include "rules/precision/reads.h"

#include <clang/AST/ExprCXX.h>

#include "rules/precision/aliases.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// Whether `part` is `whole`, or an element or a member of it or of what it points to. The members of a union
// overlay each other, so naming one tells something of the others.
bool is_part_of(const Stmt& part, const Expr& whole) {
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(&part)) return element->getBase() == &whole;
  if (const auto* member = dyn_cast<MemberExpr>(&part)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    return field && !field->getParent()->isUnion();
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(&part)) return unary->getOpcode() == UO_Deref;
  return isa<ParenExpr, ImplicitCastExpr>(part);
}

bool only_leads_to_store(const Expr& read, const Body& body) {
  const Expr* place = &read;
  const Stmt* user = body.parent(read);
  for (; user && is_part_of(*user, *place); user = body.parent(*user)) place = cast<Expr>(user);
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(user);
  return assignment && assignment->getOpcode() == BO_Assign && assignment->getLHS() == place;
}

// The index, if the read is the `a` of `a[3]`, and that is a floating-point number.
std::optional<double> index_read(const Expr& read, const Body& body) {
  const Stmt* user = body.parent(read);
  while (isa_and_nonnull<ParenExpr, ImplicitCastExpr>(user)) user = body.parent(*user);
  const auto* element = dyn_cast_or_null<ArraySubscriptExpr>(user);
  return element && element->getType()->isRealFloatingType() &&
                 element->getBase()->IgnoreParenImpCasts() == &read
             ? constant_index(*element, body)
             : std::nullopt;
}

struct AllReads {
  explicit AllReads(const Body& /*body*/) {}

  std::map<const VarDecl*, Reads> by_variable;
};

struct OwnMembers {
  explicit OwnMembers(const Body& body) {
    walk(body.function().getBody(), [&](const Stmt& stmt) {
      const auto* member = dyn_cast<MemberExpr>(&stmt);
      if (member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))
        by_name[name_of(*member)].push_back(member);
      return true;
    });
  }

  llvm::StringMap<std::vector<const MemberExpr*>> by_name;
};

struct GlobalUsers {
  explicit GlobalUsers(const UnitIndex& unit) {
    for (const frontend::Function& function : unit.parsed().functions) {
      if (!function.device || function.decl->isDependentContext()) continue;
      const Body& body = unit.body(*function.decl);
      for (const VarDecl* variable : llvm::make_first_range(body.all_uses()))
        if (variable->hasGlobalStorage()) by_global[variable].push_back(&body);
    }
  }

  llvm::DenseMap<const VarDecl*, std::vector<const Body*>> by_global;
};

}  // namespace

Reads::Reads(const VarDecl& variable, const Body& body) : variable_(variable), body_(body) {
  const Uses& uses = body.uses(variable);
  llvm::copy_if(uses.reads, std::back_inserter(plain_),
                [&](const Expr* read) { return !only_leads_to_store(*read, body); });
  for (const BinaryOperator* assignment : uses.assignments)
    if (assignment->isCompoundAssignmentOp())
      walk(assignment->getLHS(), [&](const Stmt& part) {
        if (isa<DeclRefExpr>(part) && variable_of(cast<Expr>(part)) == &variable)
          updated_.push_back(&cast<Expr>(part));
        return true;
      });
  // The tree holds some expressions twice.
  for (List* list : {&plain_, &updated_})
    std::ranges::stable_sort(*list, {}, [&](const Expr* read) { return body.position(*read); });
  for (const Expr* read : plain_) {
    const auto index = index_read(*read, body);
    (index ? by_index_[*index] : of_any_element_).push_back(read);
  }
}

Reads::Reached Reads::reached_among(llvm::ArrayRef<const Expr*> reads, const Stmt& definition) const {
  Reached reached;
  if (reads.empty()) return reached;
  const auto skip = [&](const auto& test) {
    reads = reads.drop_front(llvm::partition_point(reads, test) - reads.begin());
  };
  const auto loops = loops_around(definition, body_);
  const unsigned start = body_.position(loops.empty() ? definition : *loops.back());
  skip([&](const Expr* read) { return body_.position(*read) < start; });
  while (!reads.empty()) {
    const Expr& read = *reads.consume_front();
    if (const Reach reach = reach_of(definition, read, variable_, body_); reach != Reach::never) {
      reached.emplace_back(&read, reach);
      continue;
    }
    const Stmt* other = dominating_definition(read, variable_, body_);
    if (!isa_and_nonnull<BinaryOperator>(other)) continue;
    // That assignment hides this one from the rest of its block, up to this one or to a loop around it.
    unsigned end =
        body_.position(*other) > body_.position(definition) ? UINT_MAX : body_.position(definition);
    for (const Stmt* loop : loops)
      if (body_.position(*loop) > body_.position(*other)) end = body_.position(*loop);
    skip([&](const Expr* later) {
      return body_.position(*later) < end && body_.encloses(*body_.parent(*other), *later);
    });
  }
  return reached;
}

void Reads::reached_by(const Stmt& definition, const Expr* element, Visit visit) const {
  const auto index = element && base_of(*element) == &variable_ && body_.parent(*element)
                         ? constant_index(*element, body_)
                         : std::nullopt;
  Reached reached = reached_among(index ? of_any_element_ : plain_, definition);
  if (const auto same = index ? by_index_.find(*index) : by_index_.end(); same != by_index_.end()) {
    reached.append(reached_among(same->second, definition));
    std::ranges::stable_sort(reached, {}, [&](const auto& each) { return body_.position(*each.first); });
  }
  reached.append(reached_among(updated_, definition));
  for (const auto& [read, reach] : reached) visit(*read, reach);
}

const Reads& reads_of(const VarDecl& variable, const Body& body) {
  return body.get<AllReads>().by_variable.try_emplace(&variable, variable, body).first->second;
}

llvm::ArrayRef<const MemberExpr*> own_members(llvm::StringRef name, const Body& body) {
  return body.get<OwnMembers>().by_name[name];
}

llvm::ArrayRef<const Body*> device_code_using(const VarDecl& global, const UnitIndex& unit) {
  return unit.get<GlobalUsers>().by_global[&global];
}

}  // namespace kernfit::rules
