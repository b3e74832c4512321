// Host code that asks the card before it launches.
//
// Each condition on the way to a launch that looks at the card, or at the launch's own sizes, is evaluated
// for each capability. `major >= 8` lets 8.6 through, though it has less shared memory than 8.0. A condition
// that cannot be evaluated is taken to keep the card out.
#pragma once

#include "analysis/launches.h"

namespace kernfit::analysis {

// A condition that has to come out as `side` for some code to run.
struct Test {
  const clang::Expr* condition;
  std::optional<bool> side;  // a switch has none
  bool encloses;             // rather than leaves before it
};

// The branches around a site, and the early exits and assertions before it.
std::vector<Test> tests_before(const Site& site, const UnitIndex& unit);

// The targets whose cards may get as far as the launch. Empty if constants rule it out.
catalog::TargetSet cards_reaching(const Launch& launch, const UnitIndex& unit);

bool is_about_card(const Decision& decision, const UnitIndex& unit);

// How many statements and names those two have examined. It grows with the code, and not with the launches
// that pass through it.
size_t card_query_steps(const UnitIndex& unit);

// Whether `test` holds for a part of an expression, or of what its variables and the project's functions
// compute it from.
bool depends_on(const clang::Expr& expr, const UnitIndex& unit,
                llvm::function_ref<bool(const clang::Stmt&)> test);

// By its name, a property of the card or a call that asks for one.
bool names_card_property(const clang::Stmt& stmt);

}  // namespace kernfit::analysis
