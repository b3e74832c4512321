// Where a value that was stored in a variable may be read again.
#pragma once

#include <map>

#include "rules/precision/definitions.h"

namespace kernfit::rules {

// The reads of one variable in one function, among them the left sides of `+=` and the like. The `a` of
// `a[i] = x` is none, as it takes nothing out of the array.
class Reads {
 public:
  Reads(const clang::VarDecl& variable, const Body& body);

  bool empty() const { return plain_.empty() && updated_.empty(); }
  auto all() const { return llvm::concat<const clang::Expr* const>(plain_, updated_); }

  // Visits, in the same order, those that may see what `definition` has put into the variable, or into the
  // `element` of it that is given. It passes over most others without looking at them.
  using Visit = llvm::function_ref<void(const clang::Expr&, Reach)>;
  void reached_by(const clang::Stmt& definition, const clang::Expr* element, Visit visit) const;

 private:
  using List = std::vector<const clang::Expr*>;  // by position
  using Reached = llvm::SmallVector<std::pair<const clang::Expr*, Reach>>;

  Reached reached_among(llvm::ArrayRef<const clang::Expr*> reads, const clang::Stmt& definition) const;

  const clang::VarDecl& variable_;
  const Body& body_;
  List plain_;
  List updated_;
  // The plain ones again: those like `a[3]` by their index, and the rest.
  std::map<double, List> by_index_;
  List of_any_element_;
};

const Reads& reads_of(const clang::VarDecl& variable, const Body& body);

// The mentions of a member of the function's own object.
llvm::ArrayRef<const clang::MemberExpr*> own_members(llvm::StringRef name, const Body& body);

// The device functions that name a global.
llvm::ArrayRef<const Body*> device_code_using(const clang::VarDecl& global, const UnitIndex& unit);

}  // namespace kernfit::rules
