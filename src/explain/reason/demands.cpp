// A program's own checks of the card and of the toolkit. What it demands is compared with what the log shows:
// a demand that is met is only a notice, or else a sign that the program looks at something else.

#include "base/error.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/names.h"
#include "explain/reason/numbers.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::Version;
using report::Rule;

// A program that refuses a card or toolkit from these on more likely predates it than has dropped it.
constexpr int kRecentCard = 86;
constexpr Version kRecentToolkit{12};

bool all_cards_reach(int capability, const Log& log) {
  const auto& gpus = log.platform.gpus;
  return !gpus.empty() &&
         llvm::all_of(gpus, [&](const catalog::Gpu& gpu) { return gpu.capability >= capability; });
}

std::optional<Diagnosis> of_card_demand(const Message& message, const Log& log) {
  const std::optional<catalog::Target> needs = stated_need(message);
  const bool is_met = needs && all_cards_reach(needs->capability, log);
  if ((is_met && !message.fails) || (!needs && !message["needs"].empty())) return std::nullopt;
  const bool is_floor = !message.is_free_text || !message["onward"].empty();
  Diagnosis diagnosis{Rule::feature_unavailable,
                      formatted("{0} needs a card of {1}",
                                message["what"].empty() ? "this part of the program" : message["what"],
                                needs ? "capability " + catalog::capability_string(needs->capability) +
                                            (is_floor ? " or higher" : "")
                                      : "a higher capability"),
                      message.quote};
  if (is_met) {
    diagnosis.say(
        "the card is no older than that, so the program's check does not know it, or sees another card: "
        "update the "
        "program, or choose another implementation in its options");
  } else {
    if (needs) diagnosis.needs = needs->capability;
    diagnosis.say(
        message["what"] == "triton"
            ? "turn torch.compile off in the program's options or with TORCHDYNAMO_DISABLE=1, or use a newer "
              "card"
            : "choose another data type or implementation in the program's options, or use a newer card");
    diagnosis.say(log.platform.gpus.empty()
                      ? "`kernfit gpu` gives your card's capability; if that is enough, the program does not "
                        "know or see the card"
                      : "the program asked the card itself, so no driver or toolkit helps");
  }
  diagnosis.show_gpu(log);
  return diagnosis;
}

std::optional<Diagnosis> of_refused_card(const Message& message, const Log& log) {
  const std::optional<int> card = log.card(message);
  Diagnosis diagnosis{
      Rule::gpu_not_covered,
      formatted("the program has no code for {0}",
                card ? "a card of capability " + catalog::capability_string(*card) : "this card"),
      message.quote};
  if (!card)
    diagnosis.say(
        "compare what `kernfit gpu` gives with the cards that the program supports: a new card needs a newer "
        "release, and an old card an older one");
  else if (*card >= kRecentCard)
    diagnosis.say(
        "use a newer release of the program, or one built for this card, or another implementation in its "
        "options");
  else
    diagnosis.say(
        "use an older release of the program, another implementation in its options, or a newer card");
  diagnosis.say("the program refuses the card itself, so a newer driver does not help");
  diagnosis.show_gpu(log);
  diagnosis.yields_to = {Rule::feature_unavailable, Rule::gpu_not_covered, Rule::target_too_new,
                         Rule::target_removed};
  return diagnosis;
}

std::optional<Diagnosis> of_toolkit_demand(const Message& message, const Log& log) {
  std::optional<Version> needs = version_in(message["toolkit"]);
  if (needs && !catalog::find_toolkit(*needs) && !catalog::is_newer_than_catalog(*needs)) return std::nullopt;
  const std::optional<Version> stated = version_in(message["found"]);
  const std::optional<Version> in_use = stated ? stated : log.platform.toolkit;
  // An error despite a toolkit that is new enough means that the build finds another, unless it names this
  // one.
  if (needs && in_use >= needs &&
      (stated || !message.fails || (message.is_free_text && message["onward"].empty())))
    return std::nullopt;
  Diagnosis diagnosis{
      Rule::toolkit_too_old,
      needs ? formatted("the project needs CUDA {0} or newer, and the build finds an older toolkit",
                        to_string(*needs))
            : "the project needs a newer toolkit than the one that it finds",
      message.quote};
  diagnosis.say(
      "install one, or if it is installed put its bin folder first on the PATH, set CUDA_HOME, and build "
      "from "
      "clean; `which -a nvcc` shows what is found");
  diagnosis.say("the \"CUDA Version\" of nvidia-smi is the driver's limit, not the toolkit's version");
  diagnosis.show_toolkit(log);
  return diagnosis;
}

std::optional<Diagnosis> of_refused_toolkit(const Message& message, const Log& /*log*/) {
  const std::optional<Version> refused = version_in(message["found"]);
  if (!refused || !catalog::find_toolkit(*refused) || *refused >= kRecentToolkit) return std::nullopt;
  return Diagnosis{
      .rule = Rule::toolkit_too_old,
      .message = formatted("the project refuses CUDA {0}, probably as too old", to_string(*refused)),
      .quote = message.quote,
      .notes =
          {{"use a toolkit that the project lists; `which -a nvcc` shows whether an old one hides a new one"},
           {"a project older than that toolkit says the same; then update the project"}},
      .yields_to = {Rule::toolkit_too_old, Rule::mixed_toolkits}};
}

}  // namespace

void diagnose_demands(const Log& log, Diagnoses& found) {
  const auto add = [&](Message::Kind kind, llvm::StringRef group, auto reason) {
    const Message* message = log.fullest(kind, group);
    if (const std::optional<Diagnosis> diagnosis = message ? reason(*message, log) : std::nullopt)
      found.push_back(*diagnosis);
  };
  add(Message::card_lacks, "needs", of_card_demand);
  add(Message::card_refused, "capability", of_refused_card);
  add(Message::old_toolkit, "toolkit", of_toolkit_demand);
  add(Message::refused_toolkit, "found", of_refused_toolkit);
}

}  // namespace kernfit::explain
