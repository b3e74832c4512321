#include "catalog/gpu.h"

#include <fnmatch.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/gpu_name.h"
#include "catalog/table.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

using Match = CardName::Match;

constexpr int kFirstWithDouble = 13;
constexpr size_t kMaxNameBytes = 256;
constexpr size_t kMostCandidates = 12;

struct Card {
  Gpu gpu;
  std::string vendor;
  std::vector<CardName> names;
};

Card read_card(const Row& row, Gpu gpu, llvm::StringRef vendor) {
  gpu.name = row["name"];
  gpu.fp64_ratio = row.number("ratio");
  Card card{std::move(gpu), vendor.lower(), {CardName(row["name"])}};
  for (const llvm::StringRef alias : row.list("aliases")) card.names.emplace_back(alias);
  return card;
}

std::vector<Card> read_cards() {
  std::vector<Card> cards = read_table("cuda-gpus.tsv", [](const Row& row) {
    const int capability = parse_target(row["capability"])->capability;
    return read_card(row, {.capability = capability, .fp64 = capability >= kFirstWithDouble}, "nvidia");
  });
  for_each_row("opencl-gpus.tsv", [&](const Row& row) {
    cards.push_back(read_card(row, {.fp64 = row.yes_no("fp64")}, row["name"].split(' ').first));
  });
  return cards;
}

const std::vector<Card>& all_cards() {
  static const std::vector<Card> cards = read_cards();
  return cards;
}

// The cards that fit the first reading that any fits well, or else those that fit a later reading in part.
std::vector<Gpu> cards_named(const TypedName& typed) {
  std::vector<Gpu> partial;
  for (const auto& words : typed.readings) {
    std::map<Match, std::vector<Gpu>> found;
    for (const Card& card : all_cards()) {
      if (!typed.vendor.empty() && typed.vendor != card.vendor) continue;
      Match best = Match::none;
      for (const CardName& name : card.names) best = std::max(best, name.match(words));
      if (best != Match::none || (words.empty() && !typed.vendor.empty()))
        found[std::max(best, Match::partial)].push_back(card.gpu);
    }
    if (found.empty()) continue;
    auto& [match, gpus] = *found.rbegin();
    if (match == Match::model && gpus.size() > 1) llvm::append_range(gpus, found[Match::partial]);
    if (match != Match::partial) return gpus;
    if (partial.empty()) partial = std::move(gpus);
  }
  return partial;
}

std::vector<Gpu> cards_of_cloud_machine(llvm::StringRef machine) {
  machine.consume_front_insensitive("ml.");  // SageMaker's names for EC2 machines
  std::vector<Gpu> gpus;
  for_each_row("cloud-gpus.tsv", [&](const Row& row) {
    for (const llvm::StringRef pattern : row.list("patterns"))
      if (fnmatch(pattern.str().c_str(), machine.str().c_str(), FNM_CASEFOLD) == 0)
        gpus = cards_named(read_typed_name(row["card"]));
  });
  return gpus;
}

// "Tesla" is left to mean the data-centre brand.
std::vector<Gpu> capabilities_of_architecture(const TypedName& typed) {
  const std::string name = llvm::join(typed.readings.back(), " ");
  std::vector<Gpu> gpus;
  for (const TargetInfo& info : all_targets())
    if (name != "tesla" && info.target.suffix == Suffix::none && info.architecture.equals_insensitive(name))
      gpus.push_back(gpu_of_capability(info.target.capability));
  return gpus;
}

// Cards that share every fact are as good as one.
llvm::Expected<Gpu> only_one(llvm::StringRef name, std::vector<Gpu> gpus) {
  const auto facts = [](const Gpu& gpu) { return std::tuple(gpu.capability, gpu.fp64, gpu.fp64_ratio); };
  std::set<decltype(facts(gpus.front()))> kinds;
  std::vector<std::string> first_of_kind;
  std::vector<std::string> others;
  for (const Gpu& gpu : gpus)
    (kinds.insert(facts(gpu)).second ? first_of_kind : others).push_back(describe(gpu));
  if (kinds.size() == 1) {
    if (gpus.size() > 1) gpus.front().name = base::printable(name);
    return gpus.front();
  }
  llvm::append_range(first_of_kind, others);
  const auto shown = llvm::ArrayRef(first_of_kind).take_front(kMostCandidates);
  return failure("the GPU name '{0}' is ambiguous; it could be:\n  {1}{2}", name, llvm::join(shown, "\n  "),
                 shown.size() < gpus.size() ? formatted("\n  and {0} more", gpus.size() - shown.size()) : "");
}

// Cards whose model ends the typed name, as in "GTX 3080", or else those a slip of the finger away.
std::vector<std::string> near_cards(const TypedName& typed) {
  constexpr size_t kShortestModel = 3;
  const std::string wanted = llvm::join(typed.readings.back(), "");
  std::vector<std::string> spellings;
  std::map<std::string, std::string> card_spelt;
  std::multimap<size_t, std::string, std::greater<>> same_model;
  for (const Card& card : all_cards()) {
    if (wanted.empty() || (!typed.vendor.empty() && typed.vendor != card.vendor)) continue;
    for (const std::string& spelling : {card.names.front().whole(), card.names.front().model()}) {
      llvm::StringRef before = wanted;
      const bool ends_name = spelling.size() >= kShortestModel && before.consume_back(spelling);
      if (ends_name && (before.empty() || !llvm::isDigit(before.back())))
        same_model.emplace(spelling.size(), card.gpu.name);
      if (card_spelt.emplace(spelling, card.gpu.name).second) spellings.push_back(spelling);
    }
  }
  llvm::SetVector<llvm::StringRef> near;
  for (const auto& [length, name] : same_model) near.insert(name);
  if (near.empty())
    for (const std::string& spelling : base::near_words(wanted, spellings)) near.insert(card_spelt[spelling]);
  return {near.begin(), near.end()};
}

llvm::Error unknown_card(llvm::StringRef name, const TypedName& typed) {
  const auto near = near_cards(typed);
  return failure(
      "unknown GPU '{0}'{1}\nA compute capability such as 8.6 also works; this prints a card's: nvidia-smi "
      "--query-gpu=compute_cap --format=csv",
      name, near.empty() ? "" : formatted("; did you mean {0}?", base::join_words(near, "or")));
}

std::optional<Target> read_capability(llvm::StringRef text) {
  for (const char* word : {"compute", "capability", "cc", "sm"})
    if (text.consume_front_insensitive(word)) text = text.ltrim(" _-");
  return parse_target(text);
}

llvm::Error unknown_capability(llvm::StringRef name) {
  std::vector<std::string> known;
  for (const TargetInfo& info : all_targets())
    if (info.target.suffix == Suffix::none) known.push_back(capability_string(info.target.capability));
  return failure("unknown GPU '{0}': the compute capabilities are {1}", name, base::join_words(known));
}

}  // namespace

llvm::Expected<Gpu> find_gpu(llvm::StringRef name) {
  name = name.trim();
  if (name.size() > kMaxNameBytes) return failure("a GPU name may have at most {0} bytes", kMaxNameBytes);
  // A number such as 980 reads as a capability too, but no such capability exists.
  const auto target = read_capability(name);
  if (target && find_target({target->capability})) return gpu_of_capability(target->capability);
  if (target && (name.size() == 2 || name.contains('.') || name.starts_with_insensitive("sm")))
    return unknown_capability(name);

  const TypedName typed = read_typed_name(name);
  std::vector<Gpu> gpus = cards_of_cloud_machine(name);
  if (gpus.empty()) gpus = capabilities_of_architecture(typed);
  if (gpus.empty()) gpus = cards_named(typed);
  if (!gpus.empty()) return only_one(name, std::move(gpus));
  return unknown_card(name, typed);
}

Gpu gpu_of_capability(int capability) {
  std::set<int> ratios;
  const std::string cell = capability_string(capability);
  for_each_row("cuda-gpus.tsv", [&](const Row& row) {
    if (row["capability"] == cell && row.number("ratio")) ratios.insert(*row.number("ratio"));
  });
  return {.name = to_string(Target{capability}),
          .capability = capability,
          .fp64 = capability >= kFirstWithDouble,
          .fp64_ratio = ratios.size() == 1 ? std::optional(*ratios.begin()) : std::nullopt};
}

std::vector<Gpu> all_gpus() {
  std::vector<Gpu> gpus;
  for (const Card& card : all_cards()) gpus.push_back(card.gpu);
  return gpus;
}

std::string describe(const Gpu& gpu) {
  if (!gpu.capability) return gpu.name;
  const std::string capability = "capability " + capability_string(*gpu.capability);
  return gpu.name == to_string(Target{*gpu.capability}) ? capability
                                                        : formatted("{0} ({1})", gpu.name, capability);
}

}  // namespace kernfit::catalog
