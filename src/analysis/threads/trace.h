// Follows the threads of one block through a kernel and its callees, all at once.
//
// Both sides of a branch are run, each with the threads that may take it. A loop is run as written for its
// first iterations, and then with unknowns for what changes, until that covers all later ones. The result
// says who reaches each statement and each synchronisation, and which accesses to shared memory depend on
// lanes keeping in step.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "analysis/integers.h"
#include "analysis/threads/intrinsics.h"
#include "analysis/threads/values.h"

namespace kernfit::analysis {

// A branch that keeps some threads from the code at hand.
struct Guard {
  const clang::FunctionDecl* function = nullptr;
  const clang::Stmt* branch = nullptr;
  const clang::Expr* condition = nullptr;
  bool side = true;
  bool is_jump = false;  // the others have left by break, continue, a loop's test or a callee's return
  bool is_certain = false;
  Varies varies = Varies::by_block;
  Varies bound = Varies::by_block;  // as in Condition
  Threads absent;                   // those that surely went the other way
  std::vector<Slope> slopes;        // as in Condition
};

// One execution of a statement.
struct Step {
  const clang::Stmt* stmt = nullptr;
  const clang::FunctionDecl* function = nullptr;
  int parent = -1;  // for a function's body, the step that calls it
};

struct Synchronisation {
  const clang::CallExpr* call = nullptr;
  int step = 0;
  bool is_barrier = false;
  std::optional<uint32_t> mask;
  Threads present;
  std::vector<Guard> guards;
};

struct Access {
  const clang::Expr* place = nullptr;
  int step = 0;
};

// Two lanes of one warp use a slot of shared memory with nothing in between to order them.
struct Hazard {
  Access first;
  Access second;
  bool is_exchange = false;    // a write and then a read, rather than a read and then a write
  bool crosses_warps = false;  // the read also takes what another warp wrote
  int first_lane = 0;
  int second_lane = 0;
};

// A read of what threads would have written, had they not left the kernel.
struct Unfilled {
  Access read;
  Guard exit;
};

// Who runs a statement, over all its executions. Threads that have left the kernel do not count.
struct Convergence {
  bool splits_warp = false;  // of an `if`: lanes of one warp may take different sides
  // The lanes, if they are known and the same in every warp that comes here; otherwise 0.
  std::optional<uint32_t> lanes;
  bool is_irregular = false;  // lanes may be missing for another reason than such an `if` of its own function
  bool rests_on_shape =
      false;  // it is under a condition that only the block's shape keeps from splitting a warp
};

// Instances of a template share their places.
using Place = std::pair<clang::SourceLocation, clang::SourceLocation>;
inline Place place_of(const clang::Stmt& stmt) { return {stmt.getBeginLoc(), stmt.getEndLoc()}; }

struct Trace {
  size_t threads = 0;  // that were followed
  std::vector<Step> steps;
  std::vector<Synchronisation> synchronisations;
  std::vector<Hazard> hazards;
  std::optional<Unfilled> unfilled;                            // the first
  llvm::DenseSet<const clang::Stmt*> own_loads;                // that give each lane an element of its own
  llvm::DenseSet<const clang::Stmt*> exits;                    // branches of which one side leaves the kernel
  llvm::DenseSet<const clang::Stmt*> unfinished;               // branches that it was in when it was given up
  std::vector<int> last_read = std::vector<int>(threads, -1);  // each thread's, of shared memory, as a step
  bool is_complete = true;  // false after a goto, code with errors, or too many steps
};

struct TraceRequest {
  const clang::FunctionDecl& function;  // a kernel; any other is entered by whole warps with any arguments
  catalog::Dim3 block;
  std::vector<int> warps;  // to follow
  Constants arguments;
  // Where given, this is added to, hazards of both kinds are sought, and far more steps are allowed.
  llvm::DenseMap<Place, Convergence>* convergence = nullptr;
};

Trace trace_threads(const TraceRequest& request, const frontend::Parsed& parsed);

// The last step that holds two others, and its children on the way to each. A child is -1 for the step
// itself.
struct Fork {
  int common = -1;
  int first = -1;
  int second = -1;
};

Fork fork_of(int first, int second, llvm::ArrayRef<Step> steps);

// Whether an earlier and a later step stand on the two sides of an `if`, so that no thread takes both.
bool are_alternatives(int first, int second, llvm::ArrayRef<Step> steps);

}  // namespace kernfit::analysis
