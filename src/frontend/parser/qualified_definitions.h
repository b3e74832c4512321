#pragma once

#include <llvm/ADT/DenseSet.h>

#include "frontend/parser/tokens.h"

namespace kernfit::frontend {

// nvcc lets `__device__ void space::f(int) {...}` add an overload to `space`, where C++ wants it declared
// there first. This rewrites such a definition at the top level as `namespace space { __device__ void f(int)
// {...} }`.
class QualifiedDefinitions {
 public:
  // For each piece of a translation unit in turn.
  void move_into_namespaces(Tokens& tokens);

 private:
  llvm::DenseSet<const clang::IdentifierInfo*> namespaces_;
};

}  // namespace kernfit::frontend
