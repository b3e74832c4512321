#include "builds/eval/single_uses.h"

#include <llvm/ADT/STLExtras.h>

#include "builds/edit/separators.h"

namespace kernfit::builds {

void SingleUses::note(llvm::ArrayRef<Traced> values) {
  for (const Traced& value : values) {
    value.for_each_origin([&](FileSpan origin, bool listed) {
      if (origin.text().empty() || (listed && llvm::isDigit(origin.text().front()))) return;
      llvm::BitVector& noted = bytes_[origin.document];
      if (noted.empty()) noted.resize(origin.document->text().size());
      noted.set(origin.offset, origin.offset + origin.text().size());
    });
  }
}

bool SingleUses::touches(const EditSite& site) const {
  const auto noted = bytes_.find(site.document.get());
  if (noted == bytes_.end()) return false;
  const size_t margin = site.length == 0 ? 1 : 0;
  return noted->second.find_first_in(
             site.offset - std::min(margin, site.offset),
             std::min<size_t>(site.offset + site.length + margin, noted->second.size())) >= 0;
}

void SingleUses::restrict_edits(BuildTargets& targets) const {
  if (touches(targets.insertion)) targets.insertion = {};
  for (TargetEntry& entry : targets.entries)
    if (touches(entry.site)) entry.site.separator = "";
}

void restrict_loop_builds(llvm::MutableArrayRef<Unit> units) {
  const auto only_site = [](const Unit& unit) {
    const std::vector<TargetEntry>& entries = unit.targets.entries;
    const FileSpan first = entries.empty() ? FileSpan() : range_of(entries.front().site);
    return llvm::all_of(entries, [&](const TargetEntry& entry) { return range_of(entry.site) == first; })
               ? first
               : FileSpan();
  };
  const auto by_place = [&](const Unit* unit) {
    const FileSpan site = only_site(*unit);
    return std::pair(llvm::StringRef(site.document->path()), site.offset);
  };
  std::vector<Unit*> singles;
  for (Unit& unit : units)
    if (only_site(unit)) singles.push_back(&unit);
  std::ranges::sort(singles, {}, by_place);
  for (size_t i = 1; i < singles.size(); ++i)
    if (adjacent(only_site(*singles[i - 1]), only_site(*singles[i])))
      for (Unit* unit : {singles[i - 1], singles[i]})
        for (TargetEntry& entry : unit->targets.entries) entry.site.separator = "";
}

}  // namespace kernfit::builds
