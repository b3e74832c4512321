#include "builds/python/arch_list.h"

#include "base/error.h"
#include "catalog/pytorch.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"

namespace kernfit::builds::python {
namespace {

constexpr llvm::StringLiteral kSeparators = "; ";

TargetEntry entry_for(const Traced& item, llvm::StringRef numbers, std::optional<catalog::Version> torch) {
  if (item.str().find_first_of("; \t") != llvm::StringRef::npos)
    return {
        .spelling = item.str().str(),
        .where = location_of(item),
        .malformed = "PyTorch splits this list at each space and each semicolon, and refuses an empty item",
        .site = entry_site(item.origin(), Notation::dotted)};
  const BuildTargets read = read_dotted_list(item);
  TargetEntry entry = read.entries.empty()
                          ? TargetEntry{.spelling = item.str().str(), .where = location_of(item)}
                          : read.entries.front();
  if (!numbers.empty()) {
    entry.malformed.clear();
    entry.passes.clear();
    entry.images.clear();
    for (const TargetEntry& part : read_dotted_list(Traced(numbers)).entries) {
      llvm::append_range(entry.passes, part.passes);
      llvm::append_range(entry.images, part.images);
    }
    return entry;
  }
  llvm::StringRef number = item.str();
  number.consume_back("+PTX");
  // A later release than the table knows may take more.
  if (!entry.malformed.empty() || catalog::pytorch_takes(number, torch) || torch > catalog::kNewestPytorch)
    return entry;
  const bool others_take_it = catalog::pytorch_takes(number, std::nullopt) ||
                              catalog::pytorch_architecture(number, std::nullopt) != "";
  return {.spelling = entry.spelling,
          .where = entry.where,
          .malformed = formatted("PyTorch{0} stops at it with \"Unknown CUDA arch\"; nvcc's own -gencode "
                                 "flags can ask for any target",
                                 others_take_it ? " " + to_string(*torch) : "")};
}

}  // namespace

BuildTargets read_arch_list(const Traced& list, std::optional<catalog::Version> torch) {
  if (!list.certain()) return unknown_targets(list);
  if (list.str() == "native")
    return unknown_targets("`native` means the cards of the machine that builds", list.place());
  std::vector<TargetEntry> entries;
  for (size_t begin = 0, end = 0; begin < list.size(); begin = end + 1) {
    // An item takes in the separators that are too many: those before it, and those that end the list.
    const llvm::StringRef text = list.str();
    end = std::min(text.size(), text.find_first_of(kSeparators, text.find_first_not_of(kSeparators, begin)));
    if (text.substr(end).ltrim(kSeparators).empty()) end = text.size();
    const Traced item = list.substr(begin, end - begin);
    const auto numbers = catalog::pytorch_architecture(item.str(), torch);
    if (!numbers)
      return unknown_targets(formatted("what `{0}` names depends on PyTorch's release", item.str()),
                             item.place());
    if (entries.size() <= kMaxEntries) entries.push_back(entry_for(item, *numbers, torch));
  }
  return known_targets(std::move(entries));
}

}  // namespace kernfit::builds::python
