#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <optional>
#include <vector>

#include "analysis/syntax.h"

namespace kernfit::analysis {

// What takes a pass over a whole translation unit to find out. Each pass is made once, on first use.
class UnitIndex {
 public:
  struct Call {
    const clang::FunctionDecl* caller;
    const clang::CallExpr* call;
  };

  explicit UnitIndex(const frontend::Parsed& parsed) : parsed_(parsed) {}

  const frontend::Parsed& parsed() const { return parsed_; }

  // Those in device code, with each caller's together.
  llvm::ArrayRef<Call> calls_of(const clang::FunctionDecl& function) const;

  // Whether only device functions use this macro of the main file, which no other file includes.
  bool is_private_macro(llvm::StringRef name) const;

 private:
  const frontend::Parsed& parsed_;
  mutable std::optional<llvm::DenseMap<const clang::Decl*, std::vector<Call>>> calls_;
  mutable std::optional<llvm::StringMap<int>> outside_device_code_;  // how often each name occurs there
};

}  // namespace kernfit::analysis
