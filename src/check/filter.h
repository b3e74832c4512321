#pragma once

#include <llvm/Support/Error.h>

#include <optional>
#include <set>
#include <vector>

#include "base/ignore.h"
#include "config/baseline.h"
#include "edits/scope.h"
#include "report/report.h"

namespace kernfit::check {

// How many findings a filter hid, apart from those of other rules and paths.
struct Hidden {
  size_t by_comments = 0;
  size_t by_baseline = 0;
};

// Decides which findings the user sees and has fixed: by rule, by path, by comment and by baseline.
struct Filter {
  std::set<report::Rule> rules;
  base::IgnoreList excluded;
  std::vector<std::pair<base::IgnoreList, std::set<report::Rule>>> ignored_by_path;
  edits::Scope scope;
  std::optional<config::Baseline> baseline;
  bool updates_baseline = false;

  bool reports(report::Rule rule, llvm::StringRef file) const;

  // Removes what is not to be shown, and the fixes that are out of scope. `store` has the text that the
  // findings point into.
  Hidden apply(std::vector<report::Finding>& findings, const base::FileStore& store);

  // Filters the report of a run over `checked`, a sorted list of files, and tells it how many findings are
  // hidden. If the baseline is to be updated, moves the findings into it and writes it.
  llvm::Error finish(report::Report& report, llvm::ArrayRef<std::string> checked);
};

}  // namespace kernfit::check
