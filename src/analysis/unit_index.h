#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <map>
#include <memory>

#include "frontend/parser/parsed.h"

namespace clang {
class CallExpr;
}

namespace kernfit::analysis {

class Body;
class ControlFlow;
class LiveCode;

// Holds one analysis of each type, which is made from `subject` on first use.
class Analyses {
 public:
  template <class Analysis, class Subject>
  Analysis& get(const Subject& subject) {
    static char key;
    std::shared_ptr<void>& analysis = all_[&key];
    if (!analysis) analysis = std::make_shared<Analysis>(subject);
    return *static_cast<Analysis*>(analysis.get());
  }

 private:
  std::map<const void*, std::shared_ptr<void>> all_;
};

// The analyses of one parse, which all rules share. Each is made once, on first use, and lives as long as
// this.
class UnitIndex {
 public:
  struct Call {
    const clang::FunctionDecl* caller;
    const clang::CallExpr* call;
  };

  // `relocatable` is nvcc's -rdc, under which other files may call this one's device functions.
  explicit UnitIndex(const frontend::Parsed& parsed, bool relocatable = false);
  ~UnitIndex();

  const frontend::Parsed& parsed() const { return parsed_; }

  // `function` is a definition.
  const Body& body(const clang::FunctionDecl& function) const;
  const ControlFlow& control_flow(const clang::FunctionDecl& function) const;

  // What runs, and what nvcc emits; under -G it emits what `optimised = false` gives.
  LiveCode& live_code(bool optimised = true) const;

  // Any other analysis that rules share, made as `Analysis(*this)`.
  template <class Analysis>
  Analysis& get() const {
    return others_.get<Analysis>(*this);
  }

  // Those in device code, with each caller's together.
  llvm::ArrayRef<Call> calls_of(const clang::FunctionDecl& function) const;

  // Whether `calls_of` may lack callers: for a kernel, an exported function, or one that nothing calls.
  bool is_entry_point(const clang::FunctionDecl& function) const;

  // Whether only device functions use this macro of the main file, which no other file includes.
  bool is_private_macro(llvm::StringRef name) const;

 private:
  struct Results;

  const frontend::Parsed& parsed_;
  bool relocatable_;
  std::unique_ptr<Results> results_;
  mutable Analyses others_;
};

// Whether another translation unit could call the function.
bool is_exported(const clang::FunctionDecl& function);

}  // namespace kernfit::analysis
