#include "rules/launch/grid_bounds.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/card_queries.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

constexpr int64_t kCappedGrid = 65535;
constexpr int64_t kLargestBlock = 1024;
constexpr size_t kMostCallers = 16;
// With room for rounding up to whole blocks.
constexpr int64_t kLargestInt = INT32_MAX - (1 << 20);

// Those of the kernels that call the function; none if it may have another caller.
std::vector<const Launch*> launches_reaching(const FunctionDecl& function, const UnitIndex& unit) {
  std::vector<const Launch*> found;
  llvm::SmallSetVector<const FunctionDecl*, 4> callers;
  callers.insert(&function);
  for (size_t next = 0; next < callers.size(); ++next) {
    const auto launches = unit.get<Launches>().of(*callers[next]);
    llvm::append_range(found, launches);
    if (!launches.empty()) continue;
    if (callers.size() > kMostCallers || frontend::is_kernel(*callers[next]) ||
        unit.calls_of(*callers[next]).empty())
      return {};
    for (const UnitIndex::Call& call : unit.calls_of(*callers[next])) callers.insert(call.caller);
  }
  return found;
}

// Whether the number of blocks is capped or taken from the card; or, for a loop over the grid, chosen out of
// sight.
bool is_capped(const Launch& launch, bool loops_over_grid, const UnitIndex& unit) {
  return depends_on(*launch.grid_operands[0].expr, unit, [&](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    const Expr* source = sides_of(part).second;
    return names_card_property(part) ||
           (callee && callee->getIdentifier() && callee->getName().ends_with_insensitive("min")) ||
           (callee && !callee->hasBody() && !isa<CXXMethodDecl>(callee) && loops_over_grid &&
            unit.parsed().in_project(callee->getLocation())) ||
           isa<ConditionalOperator>(part) ||
           (source && !source->isValueDependent() && source->getType()->isIntegerType() &&
            isa<IntegerLiteral, DeclRefExpr>(source->IgnoreParenImpCasts()));
  });
}

// The most blocks that `(count + 255) / 256` gives where the host holds the count in 32 bits.
std::optional<int64_t> blocks_for_narrow_count(const Launch& launch, const UnitIndex& unit) {
  const ASTContext& ast = unit.parsed().ast;
  llvm::SmallPtrSet<const Expr*, 2> counts;
  depends_on(*launch.grid_operands[0].expr, unit, [&](const Stmt& part) {
    const auto* quotient = dyn_cast<BinaryOperator>(&part);
    if (quotient && quotient->getOpcode() == BO_Div && !quotient->isValueDependent() &&
        quotient->getType()->isIntegerType() && ast.getIntWidth(quotient->getType()) == 32 &&
        !quotient->getLHS()->isEvaluatable(ast))
      counts.insert(quotient->getLHS()->IgnoreParens());
    return false;
  });
  if (counts.empty()) return std::nullopt;
  const PathEvaluators evaluators(launch.path, unit);
  for (size_t site = 0; site < launch.path.size(); ++site) {
    evaluators[site].assumed = [&](const Expr& expr) {
      return counts.contains(&expr) ? std::optional(kLargestInt) : std::nullopt;
    };
    // A block of unknown size counts as the largest, here as in the kernel.
    if (!launch.block[0]) evaluators[site].fallback = kLargestBlock;
  }
  const auto blocks = launch.grid_operands[0].value(evaluators[0]);
  // A product of two such quotients wraps, and is no bound.
  return blocks > kCappedGrid && counts.size() == 1 ? blocks : std::nullopt;
}

int64_t most_blocks_of(const Launch& launch, bool loops_over_grid, const UnitIndex& unit) {
  if (launch.grid[0]) return *launch.grid[0];
  return is_capped(launch, loops_over_grid, unit) ? kCappedGrid
                                                  : blocks_for_narrow_count(launch, unit).value_or(INT32_MAX);
}

// With a thread for each of a 64-bit number of elements, a fixed grid is only today's use of the kernel.
bool has_fixed_grid_by_chance(const FunctionDecl& function, const UnitIndex& unit) {
  // Handles, as of textures, are 64-bit numbers too.
  const auto is_wide = [&](const ParmVarDecl* parameter) {
    const QualType type = parameter->getType();
    const auto* alias = type->getAs<TypedefType>();
    return type->isIntegerType() && unit.parsed().ast.getIntWidth(type) == 64 &&
           !(alias && alias->getDecl()->getName().contains("Object"));
  };
  return llvm::any_of(function.parameters(), is_wide) &&
         llvm::all_of(unit.get<Launches>().of(function),
                      [](const Launch* launch) { return launch->grid[0] && launch->arguments.empty(); });
}

}  // namespace

GridBounds grid_bounds_of(const FunctionDecl& function, bool loops_over_grid, const UnitIndex& unit) {
  const std::vector<const Launch*> launches = launches_reaching(function, unit);
  if (launches.empty() ||
      (!loops_over_grid && frontend::is_kernel(function) && has_fixed_grid_by_chance(function, unit)))
    return {loops_over_grid ? kCappedGrid : INT32_MAX, {kLargestBlock, kLargestBlock, kLargestBlock}};
  GridBounds bounds;
  for (const Launch* launch : launches) {
    bounds.blocks = std::max(bounds.blocks, most_blocks_of(*launch, loops_over_grid, unit));
    for (auto [most, size] : llvm::zip(bounds.block, launch->block))
      most = std::max(most, size.value_or(kLargestBlock));
  }
  return bounds;
}

}  // namespace kernfit::rules
