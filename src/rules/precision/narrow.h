#pragma once

#include <memory>

#include "report/finding.h"
#include "rules/precision/consumers.h"
#include "rules/precision/float_type.h"
#include "rules/precision/group.h"

namespace kernfit::rules {

// Where and how the narrowed code will run.
struct Deployment {
  bool fast_math = false;
  bool demotes_double = false;  // every target computes double as float anyway
  bool also_on_host = false;
};

struct Proposal {
  std::optional<report::Fix> fix;
  std::string note;         // what to do where the fix is unsafe, or there is none
  bool is_generic = false;  // it names a type such as T, and so leaves a double instantiation in double
};

// Proposes the fixes that make one function compute in float.
class Narrower {
 public:
  Narrower(const Sites& sites, const Body& body, SharedAnalyses& inputs, const Deployment& deployment)
      : sites_(sites), body_(body), inputs_(inputs), deployment_(deployment), finder_(body) {}

  // Sites that share a double local get the same edits. Ask for outer sites before those inside them.
  Proposal propose(const Site& site);

  // Whether a fix proposed so far spells this site's doubles with a type such as T.
  bool narrows_generically(const Site& site) const {
    const auto proposal = proposals_.lookup(&site);
    return proposal && proposal->fix && proposal->is_generic;
  }

 private:
  class Forms;

  // Adds to `absorbed` the sites inside the group's own that its fix narrows too.
  Proposal best_proposal(const Group& group, std::vector<const Site*>& absorbed);

  const Sites& sites_;
  const Body& body_;
  SharedAnalyses& inputs_;
  Deployment deployment_;
  FloatTypeFinder finder_;
  llvm::DenseMap<const Site*, std::shared_ptr<const Proposal>> proposals_;
};

}  // namespace kernfit::rules
