#include "catalog/target_set.h"

#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

std::optional<size_t> index_of(Target target) {
  const TargetInfo* info = find_target(target);
  return info ? std::optional<size_t>(info - all_targets().data()) : std::nullopt;
}

TargetSet between(int lowest, int highest) {
  TargetSet set;
  for (const TargetInfo& info : all_targets())
    if (info.target.capability >= lowest && info.target.capability <= highest) set.insert(info.target);
  return set;
}

std::optional<TargetSet> parse_item(llvm::StringRef item) {
  const bool open = item.consume_back("+");
  const auto [from, to] = item.split('-');
  const auto first = parse_target(from);
  const auto last = to.empty() ? first : parse_target(to);
  if (!first || !last) return std::nullopt;
  if (open) return between(first->capability, INT_MAX);
  return to.empty() ? TargetSet(*first) : between(first->capability, last->capability);
}

}  // namespace

TargetSet::TargetSet(llvm::ArrayRef<Target> targets) {
  for (const Target target : targets) insert(target);
}

TargetSet TargetSet::all() { return TargetSet(~Bits() >> (Bits().size() - all_targets().size())); }

std::optional<TargetSet> TargetSet::parse(llvm::StringRef text) {
  if (text == "*") return all();
  TargetSet set;
  if (text == "-") return set;
  for (const llvm::StringRef item : llvm::split(text, ',')) {
    const auto part = parse_item(item);
    if (!part) return std::nullopt;
    set |= *part;
  }
  return set;
}

void TargetSet::insert(Target target) {
  if (const auto index = index_of(target)) bits_.set(*index);
}

bool TargetSet::contains(Target target) const {
  const auto index = index_of(target);
  return index && bits_[*index];
}

std::vector<Target> TargetSet::list() const {
  std::vector<Target> targets;
  for (const auto& [index, info] : llvm::enumerate(all_targets()))
    if (bits_[index]) targets.push_back(info.target);
  return targets;
}

std::optional<Target> TargetSet::lowest() const {
  if (empty()) return std::nullopt;
  return list().front();
}

std::string to_string(TargetSet set) {
  if (set.empty()) return "no target";
  if (set == TargetSet::all()) return "every target";
  const llvm::ArrayRef<TargetInfo> all = all_targets();
  std::vector<std::string> parts;
  for (size_t first = 0; first < all.size(); ++first) {
    if (!set.contains(all[first].target)) continue;
    size_t last = first;
    while (last + 1 < all.size() && set.contains(all[last + 1].target)) ++last;
    const std::string name = to_string(all[first].target);
    const bool is_range = all[first].target.suffix == Suffix::none && last > first + 1;
    if (is_range && last + 1 == all.size())
      parts.push_back(name + " and up");
    else if (is_range)
      parts.push_back(name + " to " + to_string(all[last].target));
    else
      parts.push_back(name);
    if (is_range) first = last;
  }
  return base::join_words(parts);
}

}  // namespace kernfit::catalog
