// A result that moves by an ulp is harmless in most places, and fatal in a few: it changes an index, keeps a
// loop from ending, or grows with every iteration. This follows a value forwards to all its uses, through
// arithmetic, variables, arrays, members, calls, returns and later launches, as far as the translation unit
// shows them.
#pragma once

#include "flags/unit.h"
#include "numerics/error_bound.h"
#include "rules/precision/inputs.h"
#include "rules/precision/sites.h"

namespace kernfit::rules {

// What the uses of a site's value ask of a fix that changes it.
struct Demands {
  numerics::Demand demand = numerics::Demand::bounded;
  std::string use;                // that demands exactness: "becomes an integer on line 7"
  bool is_truncated = false;      // that use converts this very value to an integer
  bool is_growing_phase = false;  // that use is a sine or cosine
  bool minds_sign = false;        // it is compared with zero, or gives a sign
  bool is_added = false;          // as it is, so that the compiler may fuse a product into that sum
  bool updates_in_place = false;  // it is stored in an array that was read, for a later launch to read again
};

// With what the fix must assume of those uses.
struct Consumers : Demands {
  std::vector<std::string> assumptions;
  std::vector<std::string> assumptions_if_cancelled;  // needed only if the value's sign may change
};

class FlowGraph;

// What the sites of a unit share, each made on first use.
class SharedAnalyses {
 public:
  explicit SharedAnalyses(const flags::CompileFlags& flags);
  ~SharedAnalyses();

  Consumers consumers_of(const Site& site, const Body& body);
  const InputAnalysis& of(const Body& body) { return known_.try_emplace(&body, body, stated_).first->second; }
  const numerics::Input& describe(const clang::Expr& value, const Body& body);
  // The virtual calls of device code, and those through pointers.
  llvm::ArrayRef<UnitIndex::Call> indirect_calls(const frontend::Parsed& parsed);
  // Whether other translation units can call the function.
  bool is_linked(const clang::FunctionDecl& function) const { return relocatable_ && is_exported(function); }

 private:
  std::vector<flags::StatedRange> stated_;
  bool relocatable_;
  std::map<const Body*, InputAnalysis> known_;
  std::map<std::pair<const clang::Expr*, const Body*>, numerics::Input> described_;
  std::optional<std::vector<UnitIndex::Call>> indirect_calls_;
  std::unique_ptr<FlowGraph> flows_;
};

}  // namespace kernfit::rules
