#include "builds/python/arch_list.h"

#include "base/error.h"
#include "catalog/pytorch.h"
#include "flags/spelling.h"
#include "report/rule_ids.h"

namespace kernfit::builds::python {
namespace {

constexpr llvm::StringLiteral kSeparators = "; ";

TargetEntry entry_for(const Traced& item, llvm::StringRef numbers, std::optional<catalog::Version> torch) {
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
  for (const Traced& item : list.split(kSeparators)) {
    const auto numbers = catalog::pytorch_architecture(item.str(), torch);
    if (!numbers)
      return unknown_targets(formatted("what `{0}` names depends on PyTorch's release", item.str()),
                             item.place());
    if (entries.size() <= kMaxEntries) entries.push_back(entry_for(item, *numbers, torch));
  }
  return known_targets(std::move(entries));
}

std::optional<report::Finding> find_empty_item(const Traced& list) {
  const std::string items = join(list.split(kSeparators), ";").str().str();
  if (!list.certain() || items.size() == list.size()) return std::nullopt;
  report::Finding finding{
      report::Rule::target_malformed,
      formatted("'{0}' is not a valid TORCH_CUDA_ARCH_LIST: it has an empty item", list.str()),
      location_of(list)};
  finding.notes.push_back(
      {"PyTorch splits it at each space and each semicolon, and stops with \"Unknown CUDA arch ()\""});
  // The first of each run of separators stays, as the other kind may mean something to a shell.
  std::string mended;
  for (const char c : list.str().trim(kSeparators))
    if (!kSeparators.contains(c) || !kSeparators.contains(mended.back())) mended += c;
  if (list.origin() && !list.origin().document->generated())
    finding.fix = report::Fix{report::Safety::safe, "", mended, {list.origin().replaced_by(mended)}};
  return finding;
}

}  // namespace kernfit::builds::python
