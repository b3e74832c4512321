// Takes a value one step towards its uses, and tells what that step asks of it. consumers.h joins the steps.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "rules/precision/consumers.h"

namespace kernfit::rules {

// What has happened to the value on its way, each stage further from the site than the one before.
enum class Stage : uint8_t {
  copied,
  scaled,      // multiplied, or put through a function that keeps its relative error
  added,       // to something that may cancel it
  subtracted,  // likewise, in a difference
  compared,    // it is now a truth value
};

// An expression that holds the value, or an aggregate or a pointer that leads to it.
struct Flow {
  using Calls = llvm::SmallVector<std::pair<const clang::CallExpr*, const Body*>, 2>;

  const clang::Expr* expr = nullptr;
  const Body* body = nullptr;
  Stage stage = Stage::copied;
  bool came_round = false;        // `expr` is reached only in a later iteration than the store
  bool is_possible_only = false;  // it left its function in some element of an array, and may not be this one
  bool in_later_launch = false;   // there it is data like any other, and only exact uses count
  const clang::Expr* stored_in =
      nullptr;  // the member or element that holds it, while `expr` only leads there
  const clang::ParmVarDecl* left_in =
      nullptr;  // without `expr`: the array that holds it when its kernel ends
  Calls calls;  // that were entered

  Flow at(const clang::Expr& next, Stage least = Stage::copied) const {
    Flow flow = *this;
    flow.expr = &next;
    flow.stage = std::max(stage, least);
    return flow;
  }
};

// What is assumed of an exact use that a flow only possibly reaches.
inline constexpr llvm::StringLiteral kPossibleUse =
    "its last digits do not matter on {0}, which may read it from an array";

// A global, a kernel's array or a call's argument. A site's value is followed through each only once.
using Outlet = std::pair<const void*, unsigned>;

struct Step {
  struct Assumption {
    llvm::StringRef text;  // with a place for the line of the first use, and for the number of others
    const clang::Expr* at = nullptr;
    bool only_if_cancelled = false;
  };

  std::vector<Flow> next;
  Demands demands;
  const clang::Expr* exact_use = nullptr;  // the place of `demands.use`
  std::vector<Assumption> assumptions;
  // Any site takes the same step, if the flow's user is not that site, and it has passed these outlets.
  bool is_reusable = true;
  std::vector<Outlet> passed;
};

// One site's value, as it is being followed.
struct Trail {
  const Site& site;
  const Body& body;
  SharedAnalyses& inputs;
  const clang::Expr& root = core_of(*site.expr);
  llvm::DenseSet<Outlet> passed;
};

Step first_step(Trail& trail);
Step step_from(const Flow& flow, Trail& trail);
// The step that gives up, and takes the use to be exact.
Step last_step(const Flow& flow, Trail& trail);

}  // namespace kernfit::rules
