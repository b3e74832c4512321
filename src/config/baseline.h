#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Error.h>

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "report/finding.h"

namespace kernfit::config {

// The findings that a project has accepted for now. One is known by its file, its rule and the text of its
// line, never by a line number, so it stays accepted when code above it changes or it is indented anew.
class Baseline {
 public:
  struct Entry {
    std::string file;  // absolute here, and relative to the baseline's folder on disk
    std::string rule;
    std::string code;   // the line, with its spacing made plain
    std::string after;  // a hash of the line above, which tells apart equal lines
    // The cards, targets and hidden errors that it stands for. A finding about any other is new. Absent in
    // the entries of release 0.1, which accept whatever stands on their line.
    std::optional<std::set<std::string>> about;

    auto operator<=>(const Entry&) const = default;
  };

  // An empty one, which `write` puts at `path`.
  explicit Baseline(const std::string& path);
  static llvm::Expected<Baseline> read(const std::string& path);
  static llvm::Expected<Baseline> parse(const std::string& text, const std::string& path);

  // Removes the findings that it accepts, one for each entry, and returns how many.
  size_t remove_accepted(std::vector<report::Finding>& findings, const base::FileStore& store) const;

  // Accepts these findings, in place of the entries that `checked` says this run would have found again.
  void replace(const std::vector<report::Finding>& findings, const base::FileStore& store,
               llvm::function_ref<bool(const Entry&)> checked);

  llvm::Error write() const;
  const std::string& path() const { return path_; }
  size_t size() const { return entries_.size(); }

 private:
  std::string path_;
  std::vector<Entry> entries_;
};

}  // namespace kernfit::config
