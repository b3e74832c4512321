// Library headers cost far more to parse than the files that include them: 0.2 s for cuda_runtime.h and 1 s
// for Thrust, against 10 ms for a typical kernel. So the library headers of all files with one dialect are
// parsed together, and each file starts from that prelude, whatever order it includes them in.
//
// Many files fork from the process that has parsed it. A few load it from the cache, precompiled: that starts
// at once, but each file pays for the declarations that it loads. Precompiling takes nearly as long as
// parsing, and most CI jobs never see their cache again, so a small project waits for a second run to ask for
// the prelude.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/jobs/cache.h"
#include "base/jobs/inputs.h"
#include "frontend/parser/dialect.h"

namespace kernfit::frontend {

using Headers = std::set<std::string>;

// Whether a prelude has this header for every file that asks for it.
bool belongs_in_prelude(llvm::StringRef header);

// Whether it is one of NVIDIA's C libraries. Helper headers test their guards to see which are in use.
bool is_nvidia_c_header(llvm::StringRef header);

// The name of the text that includes a prelude's headers.
inline constexpr llvm::StringLiteral kPrelude = "<prelude>";

struct Prelude {
  const Dialect* dialect = nullptr;
  std::vector<Headers> layers;  // to parse in this order, unless it is precompiled
  llvm::StringRef precompiled;
  uint64_t inputs_id = 0;  // of `precompiled`; see Preludes::keep_inputs
};

struct PreludeNeed {
  const Dialect* dialect = nullptr;
  const Headers* library_headers = nullptr;
};

struct PreludePlan {
  std::vector<const Prelude*> for_needs;
  std::vector<const Prelude*> to_precompile;
};

class Preludes {
 public:
  // `precompile_at_once` is for a caller who knows that the same headers will soon be needed again.
  Preludes(const base::Cache& cache, base::InputChecker& checker, bool precompile_at_once)
      : cache_(cache), checker_(checker), precompile_at_once_(precompile_at_once) {}

  // Makes room in the preludes for a file, whether or not it has to be parsed in this run.
  void expect(PreludeNeed need);

  // For expected files. The preludes stay valid while this object and the dialects live.
  PreludePlan plan(const std::vector<PreludeNeed>& needs);

  // Stores the list of the library files that were read, once for all files, and names it.
  uint64_t keep_inputs(const base::Inputs& inputs) const;
  // Whether the files of such a list, from this run or an earlier one, are still as they were.
  bool is_current(uint64_t inputs_id);

  void keep_precompiled(const Prelude& prelude, llvm::StringRef bytes, uint64_t inputs_id) const;

 private:
  // A template library is in a second layer, for the files that use one.
  struct Layers {
    Headers light;
    Headers heavy;
  };

  const Prelude* find_precompiled(const Prelude& wanted);
  bool is_time_to_precompile(const Prelude& prelude, size_t files);

  const base::Cache& cache_;
  base::InputChecker& checker_;
  bool precompile_at_once_;
  std::map<const Dialect*, Layers> layers_;
  std::set<std::string> first_asked_now_;
  std::deque<Prelude> preludes_;
  std::vector<base::Cache::Entry> loaded_;
  std::map<uint64_t, bool> current_;
};

}  // namespace kernfit::frontend
