// The mask to write for a `_sync` call at some statement, and the fix that such calls make up.
//
// Where no branch splits a warp it is 0xffffffff. Under an `if` that may, it is a ballot of the condition,
// taken before the `if`, which unlike __activemask() does not depend on how lanes are scheduled. Anywhere
// else it is a constant, if the lanes are always the same, or else __activemask().
#pragma once

#include <set>

#include "analysis/splice.h"
#include "analysis/threads/traces.h"

namespace kernfit::rules {

constexpr llvm::StringLiteral kFullMask = "0xffffffff";

// Edits, and what they rest on.
struct WarpEdits {
  analysis::Splices splices;
  std::set<std::string> assumptions;

  void add(const WarpEdits& other);
  // `safe` if it assumes nothing, and otherwise `likely`.
  std::optional<report::Fix> fix(std::string description, const frontend::Parsed& parsed) const;
};

struct LaneMask {
  std::string text;
  WarpEdits needs;  // the declarations of ballots
};

LaneMask active_mask();

// Use UnitIndex::get, so that all fixes agree on the names of ballots.
class LaneMasks {
 public:
  explicit LaneMasks(const analysis::UnitIndex& unit)
      : unit_(unit), traces_(unit.get<analysis::FullTraces>()) {}

  // For a statement or a call, and for the place just after it.
  LaneMask at(const clang::Stmt& stmt, const clang::FunctionDecl& function);

 private:
  bool is_regular(const clang::Stmt& stmt) const;
  bool add_ballot(const clang::IfStmt& test, bool side, const analysis::Body& body, LaneMask& mask);

  const analysis::UnitIndex& unit_;
  const analysis::FullTraces& traces_;
  std::map<std::pair<analysis::Place, bool>, std::string> names_;
  llvm::DenseMap<clang::SourceLocation, int> next_numbers_;  // by function
};

// Whether a declaration may stand before this statement without a jump passing it by.
bool can_declare_before(const clang::Stmt& stmt, const analysis::Body& body);

}  // namespace kernfit::rules
