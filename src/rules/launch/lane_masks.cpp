#include "rules/launch/lane_masks.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// Whether it gives the same when it is evaluated again, whatever other lanes do meanwhile.
bool is_repeatable(const Expr& condition, const ASTContext& ast) {
  return !condition.HasSideEffects(ast) && !contains(&condition, [](const Stmt& part) {
    const auto* load = dyn_cast<ImplicitCastExpr>(&part);
    if (!load || load->getCastKind() != CK_LValueToRValue) return false;
    const Expr* place = load->getSubExpr()->IgnoreParens();
    for (const MemberExpr* member = nullptr; (member = dyn_cast<MemberExpr>(place)) && !member->isArrow();)
      place = member->getBase();
    const VarDecl* variable = variable_of(*place);
    return !place->getType().isConstQualified() &&
           (!variable || is_shared(*variable) || variable->getType()->isReferenceType());
  });
}

}  // namespace

void WarpEdits::add(const WarpEdits& other) {
  for (const Splice& splice : other.splices)
    if (!llvm::is_contained(splices, splice)) splices.push_back(splice);
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
}

std::optional<report::Fix> WarpEdits::fix(std::string description, const frontend::Parsed& parsed) const {
  auto edits = to_edits(splices, parsed);
  if (!edits || edits->empty()) return std::nullopt;
  return report::Fix{.safety = assumptions.empty() ? report::Safety::safe : report::Safety::likely,
                     .description = std::move(description),
                     .edits = std::move(*edits),
                     .assumption = llvm::join(assumptions, ", and ")};
}

LaneMask active_mask() {
  return {"__activemask()", {{}, {"the lanes that come this way arrive together, as they did before Volta"}}};
}

bool can_declare_before(const Stmt& stmt, const Body& body) {
  const Stmt* owner = body.parent(stmt);
  if (!owner || isa<SwitchCase, LabelStmt>(owner) || isa_and_nonnull<SwitchStmt>(body.parent(*owner)))
    return false;
  return llvm::none_of(owner->children(),
                       [](const Stmt* sibling) { return isa_and_nonnull<LabelStmt>(sibling); });
}

bool LaneMasks::is_regular(const Stmt& stmt) const {
  const auto found = traces_.convergence.find(place_of(stmt));
  return found != traces_.convergence.end() && !found->second.is_irregular;
}

bool LaneMasks::add_ballot(const IfStmt& test, bool side, const Body& body, LaneMask& mask) {
  const frontend::Parsed& parsed = unit_.parsed();
  const Expr& condition = *test.getCond()->IgnoreImplicit();
  const auto extent = extent_of(condition.getSourceRange(), parsed);
  if (!extent || !test.getBeginLoc().isFileID() || test.getInit() || test.getConditionVariable() ||
      !is_regular(test) || !isa_and_nonnull<CompoundStmt>(body.parent(test)) ||
      !can_declare_before(test, body) || !is_repeatable(*test.getCond(), parsed.ast) ||
      crosses_conditional({test.getBeginLoc(), test.getRParenLoc()}, parsed))
    return false;
  std::string predicate = text_of(*extent, parsed).str();
  if (!side || !condition.isKnownToHaveBooleanValue())
    predicate = formatted(side ? "({0}) != 0" : "!({0})", predicate);
  std::string& name = names_[{place_of(test), side}];
  if (name.empty())
    name = body.fresh_name(
        "lanes", next_numbers_.try_emplace(body.function().getBody()->getBeginLoc(), 1).first->second);
  const auto declaration = insert_before(
      test, {formatted("const unsigned {0} = __ballot_sync({1}, {2});", name, mask.text, predicate)}, parsed);
  if (!declaration) return false;
  mask.needs.splices.push_back(*declaration);
  mask.text = name;
  return true;
}

LaneMask LaneMasks::at(const Stmt& stmt, const FunctionDecl& function) {
  const SourceLocation start = function.getBody()->getBeginLoc();
  if (traces_.unfinished.contains(start)) return active_mask();
  const uint32_t lanes = traces_.shape_unknown.contains(start)
                             ? 0
                             : traces_.convergence.lookup(place_of(stmt)).lanes.value_or(0);
  const std::string literal = formatted("{0:x8}", lanes);
  LaneMask otherwise =
      lanes
          ? LaneMask{literal,
                     {{},
                      {formatted("the lanes that come this way are always {0}, as with this file's launches",
                                 literal)}}}
          : active_mask();
  if (!is_regular(stmt)) return otherwise;
  const Body& body = unit_.body(function);
  std::vector<std::pair<const IfStmt*, bool>> branches;
  for (const Stmt* inner = &stmt; const Stmt* outer = body.parent(*inner); inner = outer)
    if (const auto* test = dyn_cast<IfStmt>(outer); test &&
                                                    (inner == test->getThen() || inner == test->getElse()) &&
                                                    traces_.convergence.lookup(place_of(*test)).splits_warp)
      branches.emplace_back(test, inner == test->getThen());
  LaneMask mask{kFullMask.str()};
  for (const auto& [test, side] : llvm::reverse(branches))
    if (!add_ballot(*test, side, body, mask)) return otherwise;

  if (traces_.shape_unknown.contains(start) && traces_.convergence.lookup(place_of(stmt)).rests_on_shape)
    mask.needs.assumptions.insert("a block is a whole number of warps wide");
  const SourceManager& sources = unit_.parsed().ast.getSourceManager();
  if (!frontend::is_kernel(function) &&
      (unit_.is_entry_point(function) || !sources.isInMainFile(sources.getExpansionLoc(start))))
    mask.needs.assumptions.insert(
        formatted("all lanes of a warp call `{0}` together", function.getNameAsString()));
  return mask;
}

}  // namespace kernfit::rules
