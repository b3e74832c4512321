// Library headers cost far more to read than the files that include them. So those of all files with one
// dialect are read together, and each file starts from that prelude, whatever order it includes them in. It
// sees only its own (visibility.h).
//
// Files fork from the process that has read the prelude. When the same few files are checked again and again,
// they load it from the cache instead, as a precompiled header. That starts at once, but making one takes a
// parse of every declaration, and most CI jobs never see their cache again. So it waits for the third run.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/jobs/cache.h"
#include "base/jobs/inputs.h"
#include "frontend/parser/dialect.h"
#include "frontend/parser/includes.h"

namespace kernfit::frontend {

// Whether a prelude has this header for every file that asks for it.
bool belongs_in_prelude(llvm::StringRef header);

// Headers that are read in one step.
struct Layer {
  std::set<std::string> headers;
  std::set<std::string> settings;  // what the project defines to configure them, as in Includes
};

struct Prelude {
  const Dialect* dialect = nullptr;
  std::vector<Layer> layers;  // to read in this order, unless it is precompiled

  // Of the files that start from it in this run.
  std::set<llvm::StringRef> project_files;
  std::set<std::string> macros;
  size_t users = 0;

  llvm::StringRef precompiled;
  llvm::StringRef header_graph;  // of `precompiled`, serialised
  uint64_t inputs_id = 0;        // likewise; see Preludes::keep_inputs
};

struct PreludeNeed {
  const Dialect* dialect = nullptr;
  const Includes* includes = nullptr;
  const std::vector<std::string>* macros = nullptr;
};

struct PreludePlan {
  std::vector<const Prelude*> for_needs;
  std::vector<const Prelude*> to_precompile;
};

class Preludes {
 public:
  // `precompile_at_once` is for a caller who knows that the same headers will be needed many times.
  Preludes(const base::Cache& cache, base::InputChecker& checker, bool precompile_at_once)
      : cache_(cache), checker_(checker), precompile_at_once_(precompile_at_once) {}

  // Makes room for a file in precompiled headers, whether or not it has to be parsed in this run.
  void expect(PreludeNeed need);

  // For expected files. The preludes stay valid while this object and what the needs point to live.
  PreludePlan plan(const std::vector<PreludeNeed>& needs);

  // Stores the list of the library files that were read, once for all files, and names it.
  uint64_t keep_inputs(const base::Inputs& inputs) const;
  // Whether the files of such a list, from this run or an earlier one, are still as they were.
  bool is_current(uint64_t inputs_id);

  void keep_precompiled(const Prelude& prelude, llvm::StringRef bytes, llvm::StringRef header_graph,
                        uint64_t inputs_id) const;
  void give_up_precompiling(const Prelude& prelude) const;

 private:
  // Template libraries are in a second layer, which only the files that use one have. Those that configure
  // them in different ways cannot share it.
  using Settings = std::optional<std::set<std::string>>;
  struct Headers {
    std::set<std::string> light;
    std::map<Settings, std::set<std::string>> heavy;

    void add(const Includes& includes);
    std::vector<Layer> layers(const Settings& settings) const;
  };

  static Settings settings_of(const Includes& includes);
  bool load_precompiled(Prelude& prelude);
  bool is_time_to_precompile(const Prelude& prelude) const;

  const base::Cache& cache_;
  base::InputChecker& checker_;
  bool precompile_at_once_;
  std::map<const Dialect*, Headers> expected_;
  std::deque<Prelude> preludes_;
  std::vector<base::Cache::Entry> loaded_;
  std::map<uint64_t, bool> current_;
};

}  // namespace kernfit::frontend
