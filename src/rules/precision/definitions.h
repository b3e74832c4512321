// Which assignments a read of a local variable can see.
#pragma once

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

enum class Reach {
  never,
  forwards,
  next_iteration,  // only by way of a loop's back edge
};

// How the value that `definition`, a declaration or an assignment, gives to `variable` can get to `read`.
Reach reach_of(const clang::Stmt& definition, const clang::Stmt& read, const clang::VarDecl& variable,
               const Body& body);

// The last plain assignment that every path to `read` passes, or else the declaration. Null for a parameter,
// for a variable that other code may change, and where a goto leads back.
const clang::Stmt* dominating_definition(const clang::Stmt& read, const clang::VarDecl& variable,
                                         const Body& body);

// The loops that repeat a statement, from the inside out. With a backward goto, the function's body is one.
llvm::SmallVector<const clang::Stmt*> loops_around(const clang::Stmt& stmt, const Body& body);

// Whether the text of the variable's scope names it more often than the AST does, and has an #if to hide
// that.
bool is_used_in_skipped_code(const clang::VarDecl& variable, const Body& body);
// Likewise for a decltype.
bool is_used_in_decltype(const clang::VarDecl& variable, const Body& body);

// Whether a branch that the preprocessor skipped, in the function's file or the main one, may call it.
bool is_named_in_skipped_code(const Body& body);

}  // namespace kernfit::rules
