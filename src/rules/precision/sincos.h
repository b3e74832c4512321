#pragma once

#include <llvm/ADT/StringMap.h>

#include <optional>
#include <string>
#include <vector>

#include "analysis/body.h"
#include "report/finding.h"
#include "rules/precision/float_type.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// A float sine or cosine from the library.
struct TrigCall {
  const clang::CallExpr* call = nullptr;
  bool sine = false;
  bool half_turns = false;  // sinpi or cospi

  const clang::Expr& angle() const { return *call->getArg(0); }
};

// Sines and cosines of one angle, which cannot change from the start of `anchor` to the last of them.
struct TrigGroup {
  std::vector<TrigCall> calls;
  const clang::Stmt* anchor = nullptr;  // the statement that holds the first, and computes one on every path
};

// Writes the fixes of one function, whose new variables all get different names.
class SinCosFixer {
 public:
  explicit SinCosFixer(const Body& body) : body_(body), finder_(body) {}

  // Nothing where the calls or the statement come from a macro, or the angle is declared in that statement.
  std::optional<report::Fix> fuse(const TrigGroup& group, bool runs_on_host);

 private:
  const Body& body_;
  FloatTypeFinder finder_;
  llvm::StringMap<int> numbers_;  // the next one to try after each name
};

}  // namespace kernfit::rules
