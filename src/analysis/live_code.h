// The code that nvcc emits. Inline PTX anywhere else never reaches ptxas, and a double there costs nothing.
//
// A walk starts at a function and follows every function of the project that it names. Like nvcc's
// optimiser, it carries constant integer arguments into callees and unchanging locals, and leaves out what
// those rule out: `if (use_async)` is dead in a function that is only ever called with false.
#pragma once

#include "analysis/control_flow.h"

namespace kernfit::analysis {

class LiveCode {
 public:
  // Returns false to end the walk. A statement is visited before its parts, and once for each set of
  // constants that its function is called with, up to 16.
  using Visitor = llvm::function_ref<bool(const clang::Stmt&, const clang::FunctionDecl& within)>;

  // `optimised` is false under -G, which folds only what the language calls constant.
  LiveCode(const UnitIndex& unit, bool optimised) : unit_(unit), optimised_(optimised) {}

  // Returns false if the visitor ended the walk.
  bool walk(llvm::ArrayRef<const clang::FunctionDecl*> roots, Visitor visit);

  // Whether some call of `function` can run the statement. One that nothing calls may get any arguments.
  bool is_live(const clang::Stmt& statement, const clang::FunctionDecl& function);

 private:
  // A function's definition, with the constant arguments of a call.
  using Instance = std::pair<const clang::FunctionDecl*, Constants>;
  struct Contents {
    Statements dead;
    std::vector<const clang::Stmt*> live;
    std::vector<Instance> callees;
  };
  using Reached = llvm::DenseMap<const clang::FunctionDecl*, std::vector<const Contents*>>;

  const Contents& contents_of(const Instance& instance);
  // Nothing if the visitor ended the walk.
  std::optional<Reached> reach(llvm::ArrayRef<const clang::FunctionDecl*> roots, Visitor visit);

  const UnitIndex& unit_;
  bool optimised_;
  std::map<Instance, Contents> contents_;
  std::optional<Reached> whole_unit_;
};

}  // namespace kernfit::analysis
