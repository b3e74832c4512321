#include "edits/shared.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace kernfit::edits {

using report::Finding;

std::vector<unsigned> sets_sharing_edits(llvm::ArrayRef<Finding> findings) {
  llvm::IntEqClasses sets(findings.size());
  std::map<std::pair<llvm::StringRef, size_t>, unsigned> first_user;
  for (const auto [index, finding] : llvm::enumerate(findings))
    for (const report::Edit& edit :
         finding.fix ? llvm::ArrayRef(finding.fix->edits) : llvm::ArrayRef<report::Edit>())
      // An insertion, such as an #include, changes no computation by itself.
      if (edit.length > 0 && edit.growth == 0)
        sets.join(first_user.try_emplace({edit.file, edit.offset}, index).first->second, index);
  std::vector<unsigned> numbers(findings.size());
  for (const auto [index, number] : llvm::enumerate(numbers)) number = sets.findLeader(index);
  return numbers;
}

void withdraw_fixes_shared_with_hidden(llvm::ArrayRef<Finding> all, std::vector<Finding>& shown) {
  const auto narrows = [](const Finding& finding) { return finding.fix && info(finding.rule).narrows; };
  std::set<report::Location> fixable;
  for (const Finding& finding : llvm::make_filter_range(shown, narrows)) fixable.insert(finding.where);
  const std::vector<unsigned> sets = sets_sharing_edits(all);
  std::map<report::Location, unsigned> set_at;
  std::set<unsigned> blocked;
  for (const auto [finding, set] : llvm::zip(all, sets)) {
    if (!narrows(finding)) continue;
    set_at[finding.where] = set;
    if (!fixable.contains(finding.where)) blocked.insert(set);
  }
  for (Finding& finding : shown)
    if (narrows(finding) && blocked.contains(set_at.at(finding.where)))
      withdraw_fix(finding, "no automatic fix: it would also change a computation whose finding is silenced");
}

}  // namespace kernfit::edits
