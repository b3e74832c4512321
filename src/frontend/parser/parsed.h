#pragma once

#include <clang/Basic/SourceLocation.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/jobs/inputs.h"
#include "report/finding.h"

namespace clang {
class ASTContext;
class CallExpr;
class Decl;
class Expr;
class FunctionDecl;
class Preprocessor;
class SourceManager;
class Stmt;
}  // namespace clang

namespace kernfit::frontend {

// A function of the project that has a body. Templates appear once as written, where
// `decl->isDependentContext()`, and once for each instantiation. A lambda is a function of its own.
struct Function {
  const clang::FunctionDecl* decl = nullptr;
  bool kernel = false;
  bool device = false;  // may run on the GPU; true of kernels
  bool host = false;    // may run on the CPU
};

// Whether a declaration has the CUDA specifier __device__ ("device"), __shared__ ("shared"), and so on.
bool has_mark(const clang::Decl& decl, llvm::StringRef mark);

bool is_kernel(const clang::FunctionDecl& function);

// `kernel<<<grid, block, shared_bytes, stream>>>(arguments)`. In the AST it is the comma expression
// `kernel(arguments), __kernfit_launch(grid, ...)`, whose source range is that of the whole launch. Outside
// templates, the four expressions include their conversions to dim3, size_t and cudaStream_t.
struct Launch {
  const clang::CallExpr* call = nullptr;  // a plain call of the kernel
  const clang::Expr* grid = nullptr;
  const clang::Expr* block = nullptr;
  const clang::Expr* shared_bytes = nullptr;  // null if it is not written
  const clang::Expr* stream = nullptr;        // likewise
  clang::SourceLocation opening;              // of `<<<`
};

// The launches in some code, in source order, without those in its lambdas. Walks all of the code.
std::vector<Launch> launches_in(const clang::Stmt* code);

// Whether code is the project's, rather than a library's. A macro counts where it is used.
bool is_in_project(clang::SourceLocation at, const clang::SourceManager& sources);

// An error from Clang, or a header that was not found. Parsing goes on after either.
struct Problem {
  unsigned id = 0;  // of clang::diag
  std::string message;
  std::string subject;  // the header, or the first name that the message mentions
  clang::SourceLocation at;
  report::Location where;
};

bool is_missing_header(const Problem& problem);

// For a main file that is really a string inside another file: where its bytes come from.
struct Embedding {
  std::function<report::Location(size_t offset, size_t length)> locate;
  std::function<std::optional<report::Edit>(size_t offset, size_t length, llvm::StringRef text)> edit;
};

// One translation unit, as rules see it. Bodies of functions in library headers are absent.
struct Parsed {
  clang::ASTContext& ast;
  clang::Preprocessor& preprocessor;
  const base::Inputs& inputs;
  const Embedding* embedding = nullptr;
  std::vector<const clang::Decl*> declarations;  // of the project, at the top level
  std::vector<Function> functions;
  std::vector<Problem> problems;
  std::vector<Problem> unmodelled;  // errors in host code that only show the limits of a built-in model

  bool in_project(clang::SourceLocation at) const;

  // Where these tokens stand in a file. A macro's body maps to the macro's use, its arguments to themselves.
  report::Location locate(clang::SourceRange tokens) const;

  // The text of a range. Empty if it starts or ends inside a macro's body.
  llvm::StringRef text(clang::CharSourceRange range) const;

  // An edit that replaces a range, or inserts at an empty one. Nothing if the range starts or ends inside a
  // macro's body, or is not the project's. To edit a macro's definition, pass spelling locations.
  std::optional<report::Edit> edit(clang::CharSourceRange range, llvm::StringRef text) const;
};

}  // namespace kernfit::frontend
