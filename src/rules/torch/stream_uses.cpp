// Finds the work that a function puts on the default stream, and the edits that move it to PyTorch's.

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>

#include "base/error.h"
#include "rules/include_places.h"
#include "rules/torch/function_code.h"

namespace kernfit::rules::torch {
namespace {

using analysis::Splice;
using clang::CallExpr;
using clang::Expr;
using llvm::StringRef;

constexpr llvm::StringLiteral kCurrentStream = "at::cuda::getCurrentCUDAStream()";

// Whether the variable only ever gives its value.
bool is_only_read(const clang::VarDecl& variable, const FunctionCode& code) {
  return llvm::all_of(code.uses(variable), [&](const Expr* use) {
    const auto* cast = llvm::dyn_cast_or_null<clang::ImplicitCastExpr>(code.parent(*use));
    return cast && cast->getCastKind() == clang::CK_LValueToRValue;
  });
}

// 0, cudaStreamLegacy, cudaStreamPerThread, or a local that is set to one of them.
bool is_default(const Expr* stream, const FunctionCode& code) {
  if (!stream || llvm::isa<clang::CXXDefaultArgExpr>(stream)) return true;
  if (llvm::isa<clang::IntegerLiteral, clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr>(
          stream->IgnoreParenCasts()))
    return true;
  const clang::VarDecl* variable = analysis::variable_of(*stream);
  return variable && llvm::is_contained(code.locals, variable) && variable->getInit() &&
         is_only_read(*variable, code) && !analysis::variable_of(*variable->getInit()) &&
         is_default(variable->getInit(), code);
}

// Libraries and blocking copies, which work on the default stream unless they are told otherwise.
bool implies_default_stream(const CallExpr& call, const FunctionCode& code) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (!callee || code.parsed().in_project(callee->getLocation())) return false;
  const StringRef name = callee_name(call);
  if (name == "cublasCreate_v2" || name.starts_with("cufftExec") || name == "cudnnCreate" ||
      name == "cusparseCreate")
    return true;
  for (const auto& [argument, parameter] : llvm::zip(call.arguments(), callee->parameters()))
    if (is_stream(parameter->getType())) return is_default(argument, code);
  const std::string qualified = callee->getQualifiedNameAsString();
  const auto names_stream = [](const clang::Stmt& part) {
    return llvm::isa<Expr>(part) && is_stream(llvm::cast<Expr>(part).getType());
  };
  return name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset") ||
         (qualified.starts_with("thrust::") && !llvm::isa<clang::CXXMethodDecl>(callee) &&
          call.getNumArgs() > 1 && !analysis::contains(&call, names_stream));
}

// As a synchronise under `if (debug)` is.
bool is_conditional(const clang::Stmt& stmt, const FunctionCode& code) {
  for (const clang::Stmt* part = &stmt; part; part = code.parent(*part))
    if (const auto* choice = llvm::dyn_cast_or_null<clang::IfStmt>(code.parent(*part)))
      if (part == choice->getThen() || part == choice->getElse()) return true;
  return false;
}

class Finder {
 public:
  explicit Finder(const FunctionCode& code) : code_(code) {
    const auto is_current = [](const clang::Stmt& part) {
      return llvm::isa<CallExpr>(part) && callee_name(llvm::cast<CallExpr>(part)) == "getCurrentCUDAStream";
    };
    for (const clang::VarDecl* local : code.locals)
      if (is_stream(local->getType()) && analysis::contains(local->getInit(), is_current) &&
          code.parent(*code.parent(*local->getInit())) == code.function.getBody())
        current_streams_.push_back(local);
  }

  std::vector<DefaultStreamUse> run() && {
    for (const frontend::Launch& launch : code_.launches) {
      if (!is_default(launch.stream, code_)) continue;
      const std::string stream = stream_at(launch.opening);
      add(*launch.call->getCallee(), "this launch", stream,
          launch.stream         ? replace(*launch.stream, stream)
          : launch.shared_bytes ? append(*launch.shared_bytes, ", " + stream)
                                : append(*launch.block, ", 0, " + stream));
    }
    for (const CallExpr* call : code_.calls)
      if (implies_default_stream(*call, code_)) add_call(*call);
    const auto first =
        std::ranges::min_element(starts_, [&](auto a, auto b) { return code_.is_before(a, b); });
    if (first != starts_.end() && synchronises_before(code_, *first))
      for (DefaultStreamUse& use : uses_) use = {use.where, use.what, /*is_reported=*/false};
    return std::move(uses_);
  }

 private:
  void add_call(const CallExpr& call) {
    const StringRef name = callee_name(call);
    const std::string what = formatted("`{0}`", name);
    const std::string stream = stream_at(call.getBeginLoc());
    const Expr& callee = *call.getCallee();
    if (name == "cudaMemset") {
      const auto renamed = replace(callee, "cudaMemsetAsync");
      add(callee, what, stream, renamed ? append(*call.getArg(2), ", " + stream) : std::nullopt, renamed);
    } else if (name == "cudaMemsetAsync" || name == "cudaMemcpyAsync") {
      const Expr& last = *call.getArg(call.getNumArgs() - 1);
      add(callee, what, stream,
          llvm::isa<clang::CXXDefaultArgExpr>(last)
              ? append(*call.getArg(call.getNumArgs() - 2), ", " + stream)
              : replace(last, stream));
    } else {
      starts_.push_back(call.getBeginLoc());
      uses_.push_back({code_.parsed().locate(callee.getSourceRange()), what, /*is_reported=*/false});
      places_.insert(uses_.back().where);
    }
  }

  void add(const Expr& callee, std::string what, const std::string& stream, std::optional<Splice> splice,
           const std::optional<Splice>& other = std::nullopt) {
    const report::Location where = code_.parsed().locate(callee.getSourceRange());
    if (!places_.insert(where).second) return;
    report::Fix fix{report::Safety::safe, "", "pass " + stream};
    const bool is_current = stream == kCurrentStream;
    const bool brings_torch = is_current && !holds_torch_code(splice);
    if (brings_torch) {
      fix.safety = report::Safety::likely;
      fix.assumption = "this file is only ever built with PyTorch's headers";
    }
    auto made = code_.make_fix(std::move(fix), std::move(splice), is_current ? "c10/cuda/CUDAStream.h" : "",
                               {"ATen/cuda/CUDAContext.h", "c10/cuda/CUDAGuard.h"});
    if (made && other) {
      const auto more = code_.make_fix({}, other);
      if (more) llvm::append_range(made->edits, more->edits);
      if (!more) made.reset();
    }
    starts_.push_back(callee.getBeginLoc());
    uses_.push_back({where, std::move(what), /*is_reported=*/true, std::move(made), brings_torch});
  }

  bool holds_torch_code(const std::optional<Splice>& splice) const {
    const auto is_included = [&](StringRef folder) {
      return splice && code_.context.index.get<IncludePlaces>().mentions(splice->extent.file, folder);
    };
    return llvm::any_of(code_.function.parameters(),
                        [](const clang::ParmVarDecl* one) { return is_tensor(one->getType()); }) ||
           llvm::any_of(std::array{"<torch/", "<ATen/", "<c10/"}, is_included);
  }

  // The stream that the function has at hand, if it has just one: a parameter, or PyTorch's current stream in
  // a variable of its outermost block.
  std::string stream_at(clang::SourceLocation at) const {
    std::vector<const clang::VarDecl*> streams;
    for (const clang::ParmVarDecl* parameter : code_.function.parameters())
      if (is_stream(parameter->getType()) && parameter->getIdentifier()) streams.push_back(parameter);
    for (const clang::VarDecl* local : current_streams_)
      if (code_.is_before(local->getLocation(), at)) streams.push_back(local);
    return streams.size() == 1 ? streams[0]->getNameAsString() : kCurrentStream.str();
  }

  std::optional<Splice> replace(const Expr& expr, std::string text) const {
    const auto extent = analysis::extent_of(expr.getSourceRange(), code_.parsed());
    return extent ? std::optional(Splice{*extent, std::move(text)}) : std::nullopt;
  }

  std::optional<Splice> append(const Expr& expr, std::string text) const {
    auto splice = replace(expr, std::move(text));
    if (!splice) return std::nullopt;
    // The argument of a macro may be used elsewhere too; what follows it shows that it ends the list here.
    const StringRef after = code_.parsed()
                                .ast.getSourceManager()
                                .getBufferData(splice->extent.file)
                                .substr(splice->extent.end)
                                .ltrim();
    const bool ends_list =
        after.starts_with(">") || (after.starts_with(")") && !StringRef(splice->text).starts_with(", 0") &&
                                   llvm::none_of(code_.launches, [&](const frontend::Launch& launch) {
                                     return launch.shared_bytes == &expr;
                                   }));
    splice->extent.begin = splice->extent.end;
    return ends_list ? splice : std::nullopt;
  }

  const FunctionCode& code_;
  std::vector<DefaultStreamUse> uses_;
  std::set<report::Location> places_;  // of those
  std::vector<const clang::VarDecl*> current_streams_;
  std::vector<clang::SourceLocation> starts_;
};

}  // namespace

bool synchronises_before(const FunctionCode& code, clang::SourceLocation at) {
  return llvm::any_of(code.calls, [&](const CallExpr* call) {
    const StringRef name = callee_name(*call);
    return (name.ends_with_insensitive("synchronize") || name == "getDefaultCUDAStream" ||
            name == "cudaStreamWaitEvent") &&
           code.is_before(call->getBeginLoc(), at) && !is_conditional(*call, code);
  });
}

std::vector<DefaultStreamUse> default_stream_uses(const FunctionCode& code) { return Finder(code).run(); }

}  // namespace kernfit::rules::torch
