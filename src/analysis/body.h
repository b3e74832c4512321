#pragma once

#include <clang/AST/ParentMap.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

#include <vector>

#include "analysis/syntax.h"
#include "analysis/unit_index.h"

namespace kernfit::analysis {

// What a function does with one variable.
struct Uses {
  std::vector<const clang::DeclRefExpr*> reads;
  std::vector<const clang::BinaryOperator*> assignments;  // = and the compound ones
  std::vector<const clang::Expr*>
      writes;                 // all that may change it or a member, in order; a use, where it escapes
  bool stepped = false;       // by ++ or --
  bool escapes = false;       // into a pointer or a reference
  bool type_is_used = false;  // by sizeof, or by a lambda that captures it

  bool changes() const { return !assignments.empty() || stepped || escapes; }
};

// A function's body, indexed: where each statement stands, and what becomes of each variable. Costs one pass.
class Body {
 public:
  Body(const UnitIndex& unit, const clang::FunctionDecl& function);

  const UnitIndex& unit() const { return unit_; }
  const frontend::Parsed& parsed() const { return unit_.parsed(); }
  const clang::ASTContext& ast() const { return parsed().ast; }
  const clang::FunctionDecl& function() const { return function_; }

  const clang::Stmt* parent(const clang::Stmt& stmt) const { return parents_.getParent(&stmt); }
  bool encloses(const clang::Stmt& outer, const clang::Stmt& inner) const;
  // Rises in the order in which statements begin.
  unsigned position(const clang::Stmt& stmt) const { return starts_.lookup(&stmt); }
  // Whether the first ends before the second begins.
  bool precedes(const clang::Stmt& first, const clang::Stmt& second) const;

  // False if jumps or constants, those that callers pass among them, keep it from ever running.
  bool is_live(const clang::Stmt& stmt) const;

  // Whether a goto leads to an earlier label, so that any statement may be in a loop.
  bool jumps_back() const { return jumps_back_; }
  // Whether the text may name variables where the tree does not: under an #if, or in a decltype.
  bool may_hide_uses() const;

  // A parameter or automatic variable of this very function, and no reference.
  bool owns(const clang::VarDecl& variable) const;
  const Uses& uses(const clang::VarDecl& variable) const;
  const llvm::MapVector<const clang::VarDecl*, Uses>& all_uses() const { return uses_; }
  const clang::DeclStmt* declaration(const clang::VarDecl& variable) const {
    return declarations_.lookup(&variable);
  }
  // The variable whose initialiser this is, if any.
  const clang::VarDecl* initialised_by(const clang::Stmt& expr) const { return initialised_.lookup(&expr); }
  // Whether the function owns the variable, and it keeps its first value.
  bool is_unchanged(const clang::VarDecl& variable) const {
    return owns(variable) && !uses(variable).changes();
  }
  // The initialiser of a local that is never changed.
  const clang::Expr* only_value(const clang::VarDecl& variable) const;

  // `wanted`, numbered if need be, such that it hides and is hidden by nothing here. Tries numbers from
  // `number` on, where 1 stands for none, and advances it.
  std::string fresh_name(const std::string& wanted, int& number) const;
  std::string fresh_name(const std::string& wanted) const;

  // Any other index of this function, made on first use as `Analysis(*this)`.
  template <class Analysis>
  Analysis& get() const {
    return others_.get<Analysis>(*this);
  }

 private:
  void note_use(const clang::DeclRefExpr& use, const clang::VarDecl& variable);
  // The text shows the names in branches that the preprocessor skipped, the tree those that macros brought.
  const llvm::StringSet<>& names() const;

  const UnitIndex& unit_;
  const clang::FunctionDecl& function_;
  clang::ParentMap parents_;
  llvm::DenseMap<const clang::Stmt*, unsigned> starts_;
  llvm::MapVector<const clang::VarDecl*, Uses> uses_;
  llvm::DenseMap<const clang::VarDecl*, const clang::DeclStmt*> declarations_;
  llvm::DenseMap<const clang::Stmt*, const clang::VarDecl*> initialised_;
  Uses unused_;
  bool jumps_back_ = false;
  mutable std::optional<bool> may_hide_uses_;
  mutable std::optional<llvm::StringSet<>> names_;
  mutable Analyses others_;
};

}  // namespace kernfit::analysis
