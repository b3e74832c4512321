#include "explain/reason/case.h"

#include <llvm/ADT/STLExtras.h>

#include "catalog/toolkits.h"
#include "explain/reason/numbers.h"

namespace kernfit::explain {
namespace {

using catalog::BuildSystem;
using llvm::StringRef;

// The more telling sign first: a PyTorch extension may be built by CMake, and CMake by Visual Studio or Make.
constexpr std::pair<llvm::StringLiteral, BuildSystem> kSystems[] = {
    {"pytorch", BuildSystem::pytorch}, {"find-cuda", BuildSystem::find_cuda},
    {"cmake", BuildSystem::cmake},     {"visual-studio", BuildSystem::visual_studio},
    {"eclipse", BuildSystem::eclipse}, {"make", BuildSystem::make}};

std::vector<const Clue*> of_kinds(llvm::ArrayRef<Clue> clues, llvm::ArrayRef<StringRef> kinds) {
  std::vector<const Clue*> found;
  for (const Clue& clue : clues)
    if (llvm::is_contained(kinds, clue.kind)) found.push_back(&clue);
  return found;
}

const Clue* first_of(llvm::ArrayRef<const Clue*> clues) { return clues.empty() ? nullptr : clues.front(); }

// Lines that name different toolkits name none.
const Clue* unanimous(llvm::ArrayRef<const Clue*> clues) {
  const auto values = llvm::map_range(clues, [](const Clue* clue) { return (*clue)["value"]; });
  return llvm::all_equal(values) ? first_of(clues) : nullptr;
}

// The card that a program asks for is not one that the machine has.
bool is_demanded(const catalog::Gpu& gpu, unsigned line, const Evidence& evidence) {
  return llvm::any_of(evidence.messages, [&](const Clue& message) {
    const auto needs = target_in(message["needs"]);
    return message.quote.line == line && needs && needs->capability == gpu.capability;
  });
}

}  // namespace

Case::Case(const Evidence& evidence, const catalog::Platform& given) : platform(given), evidence_(evidence) {
  find_toolkit();
  find_driver();
  find_gpus();
  find_system();
}

std::vector<const Clue*> Case::messages(llvm::ArrayRef<StringRef> kinds) const {
  const auto is_exact_there = [&](const Clue& statement) {
    return llvm::any_of(evidence_.messages, [&](const Clue& other) {
      return !other.own_words && other.quote.line == statement.quote.line &&
             !llvm::is_contained({"build-failure", "kernel-error"}, other.kind);
    });
  };
  std::vector<const Clue*> found = of_kinds(evidence_.messages, kinds);
  std::erase_if(found, [&](const Clue* clue) {
    return clue->own_words && (!with_statements_ || is_exact_there(*clue));
  });
  return found;
}

const Clue* Case::fullest(StringRef kind, StringRef group) const {
  const std::vector<const Clue*> all = messages({kind});
  const auto found = llvm::find_if(all, [&](const Clue* message) { return !(*message)[group].empty(); });
  return found == all.end() ? first_of(all) : *found;
}

std::optional<int> Case::card(const Clue& message) const {
  if (const auto stated = target_in(message["capability"])) return stated->capability;
  for (const catalog::Gpu& gpu : platform.gpus)
    if (gpu.capability) return gpu.capability;
  return std::nullopt;
}

const Clue* Case::message(llvm::ArrayRef<StringRef> kinds) const { return first_of(messages(kinds)); }

std::vector<const Clue*> Case::facts(llvm::ArrayRef<StringRef> kinds) const {
  return of_kinds(evidence_.facts, kinds);
}

const Clue* Case::fact(llvm::ArrayRef<StringRef> kinds) const { return first_of(facts(kinds)); }

std::optional<catalog::Version> Case::version(StringRef fact_kind) const {
  const Clue* clue = fact({fact_kind});
  return clue ? catalog::parse_version((*clue)["value"]) : std::nullopt;
}

void Case::find_toolkit() {
  const Clue* shown = unanimous(facts({"toolkit"}));
  // The distribution's nvcc has nothing to do with the versioned folders that the same log may mention.
  if (!shown && !platform.toolkit && !fact({"system-nvcc"}))
    shown = unanimous(facts({"toolkit", "toolkit-hint"}));
  const auto stated = shown ? catalog::parse_version((*shown)["value"]) : std::nullopt;
  if (!stated || (!catalog::find_toolkit(*stated) && !catalog::is_newer_than_catalog(*stated))) return;
  platform.toolkit = stated;
  toolkit_shown = shown;
}

void Case::find_driver() {
  if (const auto stated = version("driver")) {
    platform.driver = stated;
    driver_shown = fact({"driver"});
  }
}

// One card is often shown twice, by name and by capability.
void Case::find_gpus() {
  std::vector<catalog::Gpu> gpus;
  for (const StringRef kind : {"gpu", "capability"})
    for (const Clue* clue : facts({kind})) {
      auto gpu = llvm::expectedToOptional(catalog::find_gpu((*clue)["value"]));
      if (!gpu || is_demanded(*gpu, clue->quote.line, evidence_)) continue;
      if (llvm::any_of(gpus, [&](const auto& old) { return old.capability == gpu->capability; })) continue;
      if (gpus.empty()) gpu_shown = clue;
      gpus.push_back(std::move(*gpu));
    }
  for (const catalog::Gpu& given : platform.gpus)
    if (llvm::none_of(gpus, [&](const auto& old) { return old.capability == given.capability; }))
      gpus.push_back(given);
  platform.gpus = std::move(gpus);
}

void Case::find_system() {
  const auto* found = llvm::find_if(kSystems, [&](const auto& row) { return fact({row.first}); });
  if (found != std::end(kSystems)) system = found->second;
}

}  // namespace kernfit::explain
