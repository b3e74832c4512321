// The code that nvcc emits. Inline PTX anywhere else never reaches ptxas, and so fails nowhere.
//
// The walk starts at a function and follows every function of the project that it names. Like nvcc's
// optimiser, it carries constant integer arguments into callees and unchanging locals, and leaves out what
// those rule out: `if (use_async)` is dead in a function that is only ever called with false.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "frontend/parser/parsed.h"

namespace clang {
class Stmt;
class VarDecl;
}  // namespace clang

namespace kernfit::analysis {

// Whether a statement is itself a jump, so that control never passes from it to the next.
bool is_jump(const clang::Stmt& statement);

// Whether a loop's body may `break` or `continue`, and so reach what follows the loop.
bool has_loop_exit(const clang::Stmt* body);

class LiveCode {
 public:
  // Returns false to end the walk. A statement is visited before its parts, and once for each set of
  // constants that its function is called with, up to 16.
  using Visitor = llvm::function_ref<bool(const clang::Stmt&, const clang::FunctionDecl& within)>;

  // `optimised` is false under -G, which folds only what the language calls constant.
  LiveCode(const frontend::Parsed& parsed, bool optimised) : parsed_(parsed), optimised_(optimised) {}

  // Returns false if the visitor ended the walk.
  bool walk(llvm::ArrayRef<const clang::FunctionDecl*> roots, Visitor visit);

 private:
  class Walk;

  // How a function's body treats a variable.
  struct Mentions {
    int all = 0;
    int reads = 0;
  };
  Mentions mentions(const clang::VarDecl& variable, const clang::FunctionDecl& function);

  const frontend::Parsed& parsed_;
  bool optimised_;
  llvm::DenseMap<const clang::FunctionDecl*, llvm::DenseMap<const clang::VarDecl*, Mentions>> mentions_;
};

}  // namespace kernfit::analysis
