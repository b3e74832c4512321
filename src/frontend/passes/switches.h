// A switch is a template parameter of type bool or of an enumeration that only expressions at run time read,
// as in `if (periodic)`, or that is handed on to be another function's switch. Instances that differ only in
// switches have the same types and the same errors. They differ in which statements can run.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <set>

namespace clang {
class FunctionTemplateDecl;
}

namespace kernfit::frontend {

// Template parameters, with a bit for each position.
using Parameters = uint64_t;

struct Switches {
  Parameters all = 0;
  // For each statement, also of the functions that it calls: the parameters in it and in the conditions
  // around it.
  std::set<Parameters> meetings;
};

class SwitchFinder {
 public:
  Switches of(const clang::FunctionTemplateDecl& generic);

 private:
  llvm::DenseMap<const clang::FunctionTemplateDecl*, Switches> known_;
};

}  // namespace kernfit::frontend
