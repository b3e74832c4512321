#pragma once

#include <memory>

#include "analysis/body.h"
#include "report/finding.h"
#include "rules/precision/precision.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// Where and how the narrowed code will run.
struct Conditions {
  bool fast_math = false;
  bool demotes_double = false;  // every target computes double as float anyway
  bool also_on_host = false;
};

struct Proposal {
  std::optional<report::Fix> fix;  // judged for its numbers
  std::string note;                // what to do where the fix is unsafe, or there is none
  bool is_shared = false;          // it edits a macro or a variable, which other sites may use too
};

// Proposes the fixes that make one function compute in float. An ordinary site costs about 0.2 ms.
class Narrower {
 public:
  Narrower(const Body& body, const Conditions& conditions)
      : body_(body), finder_(body), conditions_(conditions) {}

  // `site` is any part of a double computation. Sites that share a double local get the same edits.
  Proposal propose(const clang::Expr& site);

 private:
  const Body& body_;
  PrecisionFinder finder_;
  Conditions conditions_;
  llvm::DenseMap<const clang::Expr*, std::shared_ptr<const Proposal>> proposals_;  // by each region's root
};

}  // namespace kernfit::rules
