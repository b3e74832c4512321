#pragma once

#include <memory>

#include "analysis/body.h"
#include "report/finding.h"
#include "rules/precision/float_type.h"
#include "rules/precision/sites.h"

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
  Narrower(const Sites& sites, const Body& body, const Conditions& conditions)
      : sites_(sites), body_(body), finder_(body), conditions_(conditions) {}

  // Sites that share a double local get the same edits.
  Proposal propose(const Site& site);

 private:
  const Sites& sites_;
  const Body& body_;
  FloatTypeFinder finder_;
  Conditions conditions_;
  llvm::DenseMap<const Site*, std::shared_ptr<const Proposal>> proposals_;
};

}  // namespace kernfit::rules
