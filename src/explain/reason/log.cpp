#include "explain/reason/log.h"

#include <llvm/ADT/STLExtras.h>

#include "catalog/toolkits.h"
#include "explain/reason/numbers.h"

namespace kernfit::explain {
namespace {

using catalog::BuildSystem;
using llvm::StringRef;

// The more telling sign first: a PyTorch extension may be built by CMake, and CMake by Visual Studio or Make.
constexpr std::pair<Fact::Kind, BuildSystem> kSystems[] = {
    {Fact::pytorch, BuildSystem::pytorch}, {Fact::find_cuda, BuildSystem::find_cuda},
    {Fact::cmake, BuildSystem::cmake},     {Fact::visual_studio, BuildSystem::visual_studio},
    {Fact::eclipse, BuildSystem::eclipse}, {Fact::make, BuildSystem::make}};

template <class Line>
std::vector<const Line*> of_kinds(const std::vector<Line>& lines, llvm::ArrayRef<typename Line::Kind> kinds) {
  std::vector<const Line*> found;
  for (const Line& line : lines)
    if (llvm::is_contained(kinds, line.kind)) found.push_back(&line);
  return found;
}

template <class Line>
const Line* first_of(const std::vector<const Line*>& lines) {
  return lines.empty() ? nullptr : lines.front();
}

// Null if the facts disagree.
const Fact* unanimous(const std::vector<const Fact*>& facts) {
  const auto values = llvm::map_range(facts, [](const Fact* fact) { return (*fact)["value"]; });
  return llvm::all_equal(values) ? first_of(facts) : nullptr;
}

// The card that a program asks for is not one that the machine has.
bool is_demanded(const catalog::Gpu& gpu, unsigned line, const Evidence& evidence) {
  return llvm::any_of(evidence.messages, [&](const Message& message) {
    const auto needs = target_in(message["needs"]);
    return message.quote.line == line && needs && needs->capability == gpu.capability;
  });
}

}  // namespace

Log::Log(const Evidence& evidence, const catalog::Platform& given) : platform(given), evidence_(evidence) {
  find_toolkit();
  find_driver();
  find_gpus();
  find_system();
}

std::vector<const Message*> Log::messages(llvm::ArrayRef<Message::Kind> kinds) const {
  const auto is_exact_there = [&](const Message& statement) {
    return llvm::any_of(evidence_.messages, [&](const Message& other) {
      return !other.is_free_text && other.quote.line == statement.quote.line &&
             !llvm::is_contained({Message::build_failure, Message::kernel_error}, other.kind);
    });
  };
  std::vector<const Message*> found = of_kinds(evidence_.messages, kinds);
  std::erase_if(found, [&](const Message* line) {
    return line->is_free_text && (!with_statements_ || is_exact_there(*line));
  });
  return found;
}

const Message* Log::fullest(Message::Kind kind, StringRef group) const {
  const std::vector<const Message*> all = messages({kind});
  const auto found = llvm::find_if(all, [&](const Message* message) { return !(*message)[group].empty(); });
  return found == all.end() ? first_of(all) : *found;
}

std::optional<int> Log::card(const Message& message) const {
  if (const auto stated = target_in(message["capability"])) return stated->capability;
  for (const catalog::Gpu& gpu : platform.gpus)
    if (gpu.capability) return gpu.capability;
  return std::nullopt;
}

const Message* Log::message(llvm::ArrayRef<Message::Kind> kinds) const { return first_of(messages(kinds)); }

std::vector<const Fact*> Log::facts(llvm::ArrayRef<Fact::Kind> kinds) const {
  return of_kinds(evidence_.facts, kinds);
}

const Fact* Log::fact(llvm::ArrayRef<Fact::Kind> kinds) const { return first_of(facts(kinds)); }

std::optional<catalog::Version> Log::version(Fact::Kind kind) const {
  const Fact* line = fact({kind});
  return line ? catalog::parse_version((*line)["value"]) : std::nullopt;
}

std::optional<catalog::Version> Log::runtime() const {
  if (const auto stated = version(Fact::runtime)) return stated;
  if (const auto tag = version(Fact::runtime_tag)) return catalog::Version{tag->major / 10, tag->major % 10};
  return platform.toolkit;
}

void Log::find_toolkit() {
  const Fact* shown = unanimous(facts({Fact::toolkit}));
  // The distribution's nvcc has nothing to do with the versioned folders that the same log may mention.
  if (!shown && !platform.toolkit && !fact({Fact::system_nvcc}))
    shown = unanimous(facts({Fact::toolkit, Fact::toolkit_hint}));
  const auto stated = shown ? catalog::parse_version((*shown)["value"]) : std::nullopt;
  if (!stated || (!catalog::find_toolkit(*stated) && !catalog::is_newer_than_catalog(*stated))) return;
  platform.toolkit = stated;
  toolkit_shown = shown;
}

void Log::find_driver() {
  if (const auto stated = version(Fact::driver)) {
    platform.driver = stated;
    driver_shown = fact({Fact::driver});
  }
}

// One card is often shown twice, by name and by capability.
void Log::find_gpus() {
  std::vector<catalog::Gpu> gpus;
  for (const Fact::Kind kind : {Fact::gpu, Fact::capability})
    for (const Fact* line : facts({kind})) {
      auto gpu = llvm::expectedToOptional(catalog::find_gpu((*line)["value"]));
      if (!gpu || is_demanded(*gpu, line->quote.line, evidence_)) continue;
      if (llvm::any_of(gpus, [&](const auto& old) { return old.capability == gpu->capability; })) continue;
      if (gpus.empty()) gpu_shown = line;
      gpus.push_back(std::move(*gpu));
    }
  for (const catalog::Gpu& given : platform.gpus)
    if (llvm::none_of(gpus, [&](const auto& old) { return old.capability == given.capability; }))
      gpus.push_back(given);
  platform.gpus = std::move(gpus);
}

void Log::find_system() {
  const auto* found = llvm::find_if(kSystems, [&](const auto& row) { return fact({row.first}); });
  if (found != std::end(kSystems)) system = found->second;
}

}  // namespace kernfit::explain
