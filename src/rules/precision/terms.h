#pragma once

#include <llvm/ADT/DenseSet.h>

#include "rules/precision/computations.h"

namespace kernfit::rules {

// An expression of type double, as a tree whose leaves say where each value comes from.
struct Term {
  enum class Kind {
    constant,
    promoted,    // a float or half that is converted implicitly
    integer,     // likewise an integer
    variable,    // a local, a parameter, or a member that is passed like one
    deliberate,  // double data, or a cast to double
    operation,   // `op` on `operands`; those of ?: are its two arms
    call,        // a function with no error model, which is double only because an argument is
  };

  Kind kind = Kind::deliberate;
  const clang::Expr* expr = nullptr;       // without parentheses and implicit conversions
  std::optional<double> value;             // of a constant, where known
  const clang::ValueDecl* decl = nullptr;  // of a variable or a named constant
  std::vector<Term> operands;              // a constant keeps those that it was folded from
  numerics::Op op = numerics::Op::input;

  bool computes() const { return kind >= Kind::operation; }
  bool is(numerics::Op wanted) const { return kind == Kind::operation && op == wanted; }
};

// Calls `visit` for a term and for each term inside it.
void for_each_term(const Term& term, llvm::function_ref<void(const Term&)> visit);

// Builds the terms of one function.
class TermBuilder {
 public:
  // `visit` is called for each subexpression that is not a double, as it may hold further doubles.
  TermBuilder(const Body& body, std::function<void(const clang::Stmt*)> visit);

  // `expr` is a double, or an arithmetic value that is about to become one.
  Term build(const clang::Expr& expr);
  // For an operation that need not yield a double: a comparison or a compound assignment.
  Term build(const clang::Expr& expr, const Computation& computation);

  // Whether this is a double local or parameter whose uses are all visible, and that is no accumulator.
  bool is_plain_variable(const clang::ValueDecl& decl) const;

 private:
  Term build_converted(const clang::Expr& expr);
  Term build_name(const clang::Expr& expr, const clang::ValueDecl& decl);
  Term build_call(const clang::CallExpr& call);
  Term build_shuffle(const clang::CallExpr& shuffle, const clang::Expr& value);
  Term with_operands(Term term, llvm::ArrayRef<const clang::Expr*> operands);
  Term deliberate(const clang::Expr& expr);

  const Body& body_;
  std::function<void(const clang::Stmt*)> visit_;
  llvm::DenseSet<const clang::VarDecl*> accumulators_;
};

}  // namespace kernfit::rules
