#include "explain/reason/history.h"

#include <llvm/ADT/StringMap.h>

#include "catalog/table.h"

namespace kernfit::explain {
namespace {

using catalog::TargetSet;
using llvm::StringRef;

// The oldest toolkit whose targets the catalog has probed.
constexpr catalog::Version kOldestProbed{12};

struct History {
  std::optional<catalog::Version> added;
  std::optional<catalog::Version> removed;
  StringRef targets;
};

History history_of(StringRef name) {
  static const auto histories = [] {
    llvm::StringMap<History> all;
    catalog::for_each_row("log_names.tsv", [&](const catalog::Row& row) {
      const History history{row.version("added"), row.version("removed"), row["targets"]};
      for (const StringRef pattern : row.list("names", ' ')) {
        const auto [before, after] = pattern.split('*');
        if (after.empty())
          all[pattern] = history;
        else
          for (const char type : StringRef("SDCZ")) all[before.str() + type + after.str()] = history;
      }
    });
    return all;
  }();
  return histories.lookup(name);
}

}  // namespace

std::optional<catalog::Api> find_name(StringRef name) {
  if (auto api = catalog::find_api(name)) return api;
  const History history = history_of(name);
  if (!history.added && !history.removed) return std::nullopt;
  return catalog::Api{name.str(), history.added, history.removed};
}

bool is_dated_roughly(StringRef name) { return !catalog::find_api(name) && find_name(name); }

std::optional<catalog::Feature> find_declared_feature(StringRef name,
                                                      std::optional<catalog::Version> toolkit) {
  // Where a name is declared on every target, "undefined" means a missing header.
  if (auto feature = catalog::find_feature(name, {}, toolkit);
      feature && feature->declared != TargetSet::all())
    return feature;
  const StringRef targets = history_of(name).targets;
  if (targets.empty() || toolkit >= kOldestProbed) return std::nullopt;
  return catalog::Feature{.name = name.str(),
                          .targets = TargetSet::parse(targets).value(),
                          .alternative = "convert to float; CUDA 12 and newer have it for every target"};
}

}  // namespace kernfit::explain
