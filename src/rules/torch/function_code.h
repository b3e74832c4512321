#pragma once

#include <clang/AST/ExprCXX.h>

#include "analysis/body.h"
#include "analysis/splice.h"
#include "rules/torch/host_functions.h"

namespace kernfit::rules::torch {

// The code of a host function and of its lambdas, in which the dispatch macros put most launches.
class FunctionCode {
 public:
  // `parts` are the function and then its lambdas.
  FunctionCode(const Context& context, llvm::ArrayRef<const clang::FunctionDecl*> parts);

  const frontend::Parsed& parsed() const { return context.parsed; }
  const clang::Stmt* parent(const clang::Stmt& stmt) const { return parents_.lookup(&stmt); }
  // The outermost expression that is only a conversion, a copy or parentheses around `expr`.
  const clang::Expr& with_wrappers(const clang::Expr& expr) const;
  llvm::ArrayRef<const clang::DeclRefExpr*> uses(const clang::VarDecl& variable) const;
  const frontend::Launch* launch_of(const clang::Stmt* call) const;
  bool is_before(clang::SourceLocation first, clang::SourceLocation second) const;

  // A fix with these changes. Nothing if one is absent or cannot be made. It also includes `header`, unless
  // the file mentions one of the `signs` that it has what it needs.
  std::optional<report::Fix> make_fix(report::Fix fix, std::optional<analysis::Splice> splice,
                                      llvm::StringRef header = "",
                                      llvm::ArrayRef<llvm::StringRef> signs = {}) const;
  std::optional<analysis::Splice> insert_at_start(const std::string& statement) const;

  const Context& context;
  const clang::FunctionDecl& function;
  std::vector<frontend::Launch> launches;
  std::vector<const clang::CallExpr*> calls;  // not those of kernels
  std::vector<const clang::CXXConstructExpr*> constructions;
  std::vector<const clang::VarDecl*> locals;

 private:
  llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> parents_;
  llvm::DenseMap<const clang::VarDecl*, std::vector<const clang::DeclRefExpr*>> uses_;
};

bool is_tensor(clang::QualType type);
bool is_stream(clang::QualType type);

// The name of the function or method that is called, if it has a plain one.
llvm::StringRef callee_name(const clang::CallExpr& call);

// In tensor_uses.cpp. Fills in `summary.tensors`, and what `calls`, the project's calls by their expression,
// are given. Returns the first parameter whose data goes to a kernel or a call, if any does.
const clang::ParmVarDecl* follow_tensors(const FunctionCode& code, HostFunction& summary,
                                         const llvm::DenseMap<const clang::Stmt*, HostCall*>& calls);

// In stream_uses.cpp.
std::vector<DefaultStreamUse> default_stream_uses(const FunctionCode& code);
// Whether the function waits for the GPU, or chooses the default stream, before this place.
bool synchronises_before(const FunctionCode& code, clang::SourceLocation at);

}  // namespace kernfit::rules::torch
