// Failures of a program that built, but has no code that the card can run.

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "catalog/advice.h"
#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::Image;
using catalog::Target;
using llvm::StringRef;
using report::Rule;

// No card has a tenth of this, and a program that only ran out of memory seldom asks for so much at once.
constexpr unsigned kAbsurdGib = 10'000;

// "sm_80 compute_90" as PyTorch lists them, or "520,610" as __CUDA_ARCH_LIST__ does.
std::vector<Image> listed_images(const Fact* list) {
  llvm::SmallVector<StringRef> words;
  if (list) llvm::SplitString((*list)["value"], words, " ,");
  std::vector<Image> images;
  for (const StringRef word : words)
    if (const auto target = catalog::parse_target(llvm::isDigit(word.front()) ? word.drop_back() : word))
      images.push_back(
          {word.starts_with("compute_") ? catalog::ImageKind::ptx : catalog::ImageKind::cubin, *target});
  return images;
}

// PyTorch's wheels are tagged by their CUDA, and those up to cu126 keep Maxwell, Pascal and Volta.
std::string cure_for_pytorch(int card, bool is_older) {
  constexpr int kMaxwell = 50;
  constexpr int kTuring = 75;
  if (is_older)
    return formatted(
        "this PyTorch has dropped such cards: install {0}, whose torch.cuda.get_arch_list() covers {1}",
        card >= kMaxwell && card < kTuring
            ? "its wheel for an older CUDA, cu126 or before, or else an older release"
            : "an older release, or one for an older CUDA",
        to_string(Target{card}));
  const catalog::TargetInfo* info = catalog::find_target({card});
  if (!info) return "install a PyTorch built with the newest CUDA";
  // A cubin runs on the later cards of its generation.
  const catalog::TargetInfo* first = info->tegra ? info : catalog::find_target({card / 10 * 10});
  const catalog::Version toolkit = (first ? first : info)->first_toolkit;
  return formatted(
      "install a PyTorch built with CUDA {0} or newer: a wheel tagged cu{1}{2} or higher, with torchvision "
      "and the like from the same index",
      to_string(toolkit), toolkit.major, toolkit.minor);
}

// The innermost package of a traceback is the last to appear in it.
std::string cure_for_package(const Message& message, int card, const Log& log) {
  std::string package = "the package whose kernel failed";
  for (const Fact* wheel : log.facts({Fact::wheel}))
    if (wheel->quote.line <= message.quote.line) package = (*wheel)["value"].str();
  const std::string range = catalog::toolkit_range({card});
  return formatted(
      "install a build of {0} that covers {1}{2}; `kernfit inspect SITE_PACKAGES --gpu {3}` names every "
      "library that lacks it",
      package == "torch" ? "PyTorch, or of the extension that ran just before," : package,
      to_string(Target{card}), range.empty() ? "" : ", made with " + range, catalog::capability_string(card));
}

// Such kernels use instructions that no other generation has, so no rebuild brings them to it.
std::optional<Diagnosis> of_hopper_kernel(const Message& message, const Log& log) {
  constexpr int kHopper = 90;
  if (!words("hopper-source").occurs_in(message.quote.text) || log.card(message) == kHopper)
    return std::nullopt;
  Diagnosis diagnosis{Rule::gpu_not_covered,
                      "a library launches a kernel that is written for Hopper cards only", message.quote};
  diagnosis.say(
      "install a newer release of that library, which chooses another kernel on this card; or turn its "
      "Hopper kernel "
      "(FlashAttention 3) off, or uninstall the library if it is optional, as xformers often is");
  diagnosis.say("rebuilding it for this card does not help, and nor does another PyTorch, toolkit or driver");
  diagnosis.show_gpu(log);
  return diagnosis;
}

Diagnosis of_no_image(const Message& message, const Log& log) {
  const std::optional<int> card = log.card(message);
  const Fact* list = log.fact({Fact::program_targets});
  const std::vector<Image> images = listed_images(list);
  const bool listed = card && !images.empty();
  const bool covered =
      listed && message["capability"].empty() && catalog::best_load(images, *card) < catalog::Load::unknown;
  const bool blames_pytorch =
      card && !covered && StringRef((list ? list->quote : message.quote).text).contains("PyTorch");
  Diagnosis diagnosis{
      Rule::gpu_not_covered,
      formatted("{0} has no code for {1}", blames_pytorch ? "this build of PyTorch" : "the program",
                card ? "a card of capability " + catalog::capability_string(*card) : "this card"),
      message.quote};
  if (blames_pytorch) {
    diagnosis.say(cure_for_pytorch(*card, listed ? *card < images.front().target.capability
                                                 : StringRef(message.quote.text).contains("no longer")));
  } else if (card && log.is_python()) {
    diagnosis.say(cure_for_package(message, *card, log));
    diagnosis.say("or build it from source, with no cached wheel; " +
                  catalog::coverage_cure(*card, log.platform.toolkit, log.system));
  } else if (card) {
    diagnosis.say(formatted("rebuild it from clean; {0} ({1})",
                            catalog::coverage_cure(*card, log.platform.toolkit, log.system),
                            catalog::setting_place(log.system)));
    diagnosis.say(formatted(
        "if several libraries hold kernels, `kernfit inspect FOLDER --gpu {0}` finds the one at fault",
        catalog::capability_string(*card)));
  } else {
    diagnosis.say(
        "the log does not name the card: on that machine `kernfit inspect PROGRAM --gpu native` compares it "
        "with the targets of the program or of a folder of libraries, and gives the flags to rebuild with");
  }
  if (log.fact({Fact::wheel, Fact::python}) || blames_pytorch)
    diagnosis.say("a wheel brings its own code, so a newer driver or system toolkit does not help it");
  if (listed)
    diagnosis.show(covered ? "these targets cover the card, so another library is at fault"
                           : "it was built for these targets",
                   list);
  diagnosis.show_gpu(log);
  diagnosis.yields_to = {Rule::empty_kernel};
  return diagnosis;
}

// PyTorch warns of any card above its highest target, though that target's cubin may load on it.
bool is_outside_range(const Message& message, const Log& log) {
  const auto card = log.card(message);
  const auto low = catalog::parse_target(message["low"]);
  const auto high = catalog::parse_target(message["high"]);
  if (!card || !low || !high) return false;
  const Image highest{catalog::ImageKind::cubin, *high};
  return *card < low->capability ||
         (*card > high->capability && catalog::best_load(highest, *card) == catalog::Load::none);
}

Diagnosis of_range(const Message& message, const Log& log) {
  const int card = *log.card(message);
  return {Rule::gpu_not_covered,
          formatted("this build of PyTorch has no code for a card of capability {0}",
                    catalog::capability_string(card)),
          message.quote,
          {{cure_for_pytorch(card, card < catalog::parse_target(message["low"])->capability)}}};
}

Diagnosis of_empty_kernel(const Message& message, const Log& log) {
  const auto built = catalog::parse_target(message["built"]);
  const std::string kernel = message["name"].empty() ? "a kernel" : "kernel " + message["name"].str();
  Diagnosis diagnosis{
      Rule::empty_kernel,
      formatted("the card runs code built for {0}, for which a guard leaves {1} without a body",
                built ? to_string(*built) : "a low target", kernel),
      message.quote};
  if (built) diagnosis.targets = {*built};
  const auto card = log.card(message);
  diagnosis.say(card
                    ? "rebuild from clean; " + catalog::coverage_cure(*card, log.platform.toolkit, log.system)
                    : "rebuild from clean for the card's own target, which `kernfit gpu` gives");
  diagnosis.say(
      "the message gives the build's target; only if the card's is as low must you do without this kernel");
  diagnosis.show_gpu(log);
  return diagnosis;
}

bool is_absurd(const Message* message) {
  uint64_t gib = 0;
  return (*message)["gib"].getAsInteger(10, gib) || gib >= kAbsurdGib;
}

Diagnosis of_absurd_allocation(const Message& message) {
  Diagnosis diagnosis{
      Rule::unchecked_launch,
      "a request this far beyond any card's memory suggests a size that a failed kernel never wrote",
      message.quote};
  diagnosis.say(
      "see whether the extension covers the card with `kernfit inspect FOLDER --gpu native`, and if not "
      "rebuild it from clean, without cached wheels");
  diagnosis.say(
      "`kernfit run -- PROGRAM` confirms it by naming any launch that fails; if none does, look for a wrong "
      "shape");
  diagnosis.yields_to = {Rule::gpu_not_covered, Rule::ptx_too_new, Rule::empty_kernel};
  return diagnosis;
}

}  // namespace

void diagnose_loading(const Log& log, Diagnoses& found) {
  const Message* range = log.message({Message::torch_range});
  if (const Message* message = log.fullest(Message::no_image, "capability");
      range && is_outside_range(*range, log) && !log.fact({Fact::program_targets}))
    found.push_back(of_range(*range, log));
  else if (message)
    found.push_back(of_hopper_kernel(*message, log).value_or(of_no_image(*message, log)));
  if (const Message* message = log.message({Message::empty_kernel}))
    found.push_back(of_empty_kernel(*message, log));
  const auto allocations = log.messages({Message::huge_allocation});
  if (const auto absurd = llvm::find_if(allocations, is_absurd); absurd != allocations.end())
    found.push_back(of_absurd_allocation(**absurd));
}

}  // namespace kernfit::explain
