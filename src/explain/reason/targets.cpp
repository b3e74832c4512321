// nvcc says "Unsupported gpu architecture" of a target that is too new for it, of one that it has dropped,
// and of one that never existed. The toolkit's version decides. Without it the target's own history often
// does, as one that every toolkit since its first accepts cannot have been dropped.

#include <llvm/ADT/SmallVectorExtras.h>

#include "base/error.h"
#include "catalog/advice.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/numbers.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::Refusal;
using catalog::Target;
using catalog::Version;
using llvm::StringRef;
using report::Rule;

// Toolkits older than this are too rare to be why a target is refused, unless the log shows one.
constexpr Version kOldestSuspected{9, 2};
constexpr Version kOldestOnOldSystems{7, 5};

Rule rule_of(Refusal::Kind kind) {
  if (kind == Refusal::Kind::malformed) return Rule::target_malformed;
  return kind == Refusal::Kind::too_new ? Rule::target_too_new : Rule::target_removed;
}

// The targets of the cards that are known, or else `otherwise`.
std::vector<Target> card_targets(const Log& log, std::optional<Target> otherwise = {}) {
  std::vector<Target> targets;
  for (const catalog::Gpu& gpu : log.platform.gpus)
    if (const auto target =
            gpu.capability ? catalog::target_for(*gpu.capability, log.platform.toolkit) : std::nullopt)
      targets.push_back(*target);
  if (targets.empty() && otherwise) targets.push_back(*otherwise);
  return targets;
}

std::string name_the_target(const Log& log, StringRef whose) {
  const std::vector<Target> targets = card_targets(log);
  if (!targets.empty()) return "name the card's target: " + setting_for(targets, log);
  return formatted("name the target of {0}, which `kernfit gpu NAME` gives; for capability 8.6 that is {1}",
                   whose, setting_for(Target{86}, log));
}

// The target that a spelling stands for, if a compiler could accept that spelling.
std::optional<Target> well_formed(StringRef spelling) {
  const auto target = catalog::parse_target(spelling);
  if (!target ||
      (spelling != to_string(*target) && spelling != to_string(catalog::virtual_target(*target), "compute_")))
    return std::nullopt;
  return target;
}

Diagnosis of_malformed(const Message& message, const Log& log) {
  const StringRef spelling = message["target"];
  Diagnosis diagnosis{Rule::target_malformed, formatted("'{0}' is not a target", spelling), message.quote};
  StringRef value = spelling;
  if (!value.consume_front("compute_")) value.consume_front("sm_");
  const auto meant = catalog::parse_target(value.split('+').first.split('-').first.trim());
  if (meant && catalog::find_target(*meant))
    diagnosis.say(
        formatted("each build system has its own spelling; here write {0}", setting_for(*meant, log)));
  else
    diagnosis.say(name_the_target(log, "your card"));
  if (value.empty())
    diagnosis.say("the variable that should hold the number is empty, perhaps because no card was detected");
  if (value == "native" || value.starts_with("all"))
    diagnosis.say(value == spelling ? formatted("nvcc takes `{0}` from CUDA {1}", value,
                                                value == "native" ? "11.6" : "11.5")
                                    : formatted("the word `{0}` was pasted where a number belongs, by the "
                                                "project's own code or by a CMake older than 3.24",
                                                value));
  diagnosis.show_gpu(log);
  return diagnosis;
}

bool is_likely_dropped(const catalog::TargetInfo& target, const Log& log) {
  const Version suspected = log.fact({Fact::old_system}) ? kOldestOnOldSystems : kOldestSuspected;
  return target.last_toolkit && target.first_toolkit <= std::max(oldest_possible_toolkit({}, log), suspected);
}

// nvcc names the first target that it refuses. One before it that was dropped no later shows an old toolkit.
bool follows_older_target(const catalog::TargetInfo& refused, const Compilation& compilation) {
  if (!compilation.shown) return false;
  const StringRef before =
      StringRef(compilation.shown->text).split(to_string(refused.target, "compute_")).first;
  return llvm::any_of(compilation.passes, [&](Target other) {
    const catalog::TargetInfo* info = catalog::find_target(other);
    return info && other < refused.target && info->last_toolkit &&
           info->last_toolkit <= refused.last_toolkit && before.contains(to_string(other, "compute_")) &&
           llvm::is_contained(compilation.passes, refused.target);
  });
}

// With no version to go by, the cure is worded for the likelier cause, and the other is named if it is
// possible.
Diagnosis of_unknown_toolkit(const Message& message, Target target, const Compilation& compilation,
                             const Log& log) {
  const catalog::TargetInfo* info = catalog::find_target(target);
  if (!info)
    return {Rule::target_too_new,
            formatted("the compiler does not know {0}, and nor does kernfit", to_string(target)),
            message.quote,
            {{"if `kernfit gpu` gives this target for your card, use the newest toolkit; otherwise correct "
              "the number"}}};
  const Version oldest = oldest_possible_toolkit({}, log);
  if (!is_likely_dropped(*info, log) || follows_older_target(*info, compilation)) {
    Diagnosis diagnosis{
        Rule::target_too_new,
        formatted("{0} ({1}) is newer than the compiler that ran", to_string(target), info->architecture),
        message.quote};
    diagnosis.say(formatted("use {0}, or drop the target if no card of yours needs it",
                            catalog::toolkit_range(target)));
    if (const auto lower = catalog::target_for(
            target.capability,
            catalog::nearest_toolkit({info->first_toolkit.major, info->first_toolkit.minor - 1}).version);
        lower && *lower != target && target.suffix == catalog::Suffix::none)
      diagnosis.say(
          "as a stopgap, the PTX of a lower target that the compiler knows runs on those cards too, such "
          "as " +
          setting_for(*lower, log));
    return diagnosis;
  }
  const auto dropped = llvm::find_if(
      catalog::all_toolkits(), [&](const auto& toolkit) { return toolkit.version > *info->last_toolkit; });
  const Refusal refusal = catalog::refusal(target, dropped->version).value();
  Diagnosis diagnosis{
      Rule::target_removed,
      formatted("the toolkit seems to have dropped {0} ({1}); the last that has it is CUDA {2}",
                to_string(target), info->architecture, to_string(*info->last_toolkit)),
      message.quote,
      {{refusal.cure}}};
  if (oldest < info->first_toolkit && info->first_toolkit > kOldestOnOldSystems)
    diagnosis.say(formatted("a toolkit older than CUDA {0} gives the same message for the opposite reason",
                            to_string(info->first_toolkit)));
  return diagnosis;
}

// The build's list without what the toolkit refuses, if the log shows the list.
void suggest_list(Diagnosis& diagnosis, Target refused, std::optional<Target> replacement,
                  const Compilation& compilation, const Log& log) {
  std::vector<Target> cards = card_targets(log);
  std::erase(cards, refused);
  // A toolkit that has dropped one target has dropped all that went no later, and so for those that are too
  // new.
  const catalog::TargetInfo* known = catalog::find_target(refused);
  const auto others = llvm::filter_to_vector(compilation.passes, [&](Target target) {
    const catalog::TargetInfo* info = catalog::find_target(target);
    if (log.platform.toolkit || !info || !known) return target != refused;
    return diagnosis.rule == Rule::target_removed
               ? !info->last_toolkit || info->last_toolkit > known->last_toolkit
               : info->first_toolkit < known->first_toolkit;
  });
  std::vector<Target> kept = catalog::buildable_together(cards, others, log.platform.toolkit);
  if (kept.empty() && replacement) kept.push_back(*replacement);
  if (!kept.empty()) diagnosis.say("without it: " + setting_for(kept, log));
  if (log.system == catalog::BuildSystem::visual_studio)
    diagnosis.say("a single file can have a Code Generation of its own");
}

void say_which_compiler(Diagnosis& diagnosis, Target target, const Message& message, const Log& log) {
  if (log.fact({Fact::triton}) && message.kind == Message::refused_by_ptxas)
    return diagnosis.say(
        "Triton runs a ptxas of its own: update Triton, or name another in TRITON_PTXAS_PATH");
  if (log.fact({Fact::xla, Fact::jit}) && message.kind == Message::refused_by_ptxas) {
    diagnosis.notes = {
        {formatted("the program runs ptxas itself, for the card that it finds: choose {0} in its settings or "
                   "packages",
                   catalog::find_target(target) ? catalog::toolkit_range(target) : "the newest CUDA")},
        {"it often brings its own ptxas, so changing the system's toolkit may not help"}};
    return;
  }
  if (log.platform.toolkit) return diagnosis.show_toolkit(log);
  diagnosis.say("`nvcc --version` gives the version, and --toolkit fits this advice to it");
  diagnosis.show("this is the distribution's nvcc, which may hide a newer one: see `which -a nvcc`",
                 log.fact({Fact::system_nvcc}));
}

// nvcc checks a target before it runs ptxas, so a ptxas that has dropped the target is newer than that nvcc.
Diagnosis of_newer_ptxas(const Message& message, Target target, const Log& log) {
  Diagnosis diagnosis{Rule::mixed_toolkits,
                      formatted("an old nvcc is running the ptxas of a newer toolkit, which has dropped {0}",
                                to_string(target)),
                      message.quote};
  diagnosis.say(
      log.system == catalog::BuildSystem::cmake
          ? "name the new toolkit's nvcc, as in -DCMAKE_CUDA_COMPILER=/usr/local/cuda/bin/nvcc, in a fresh "
            "build directory"
          : "put one toolkit's bin folder first on the PATH; `which -a nvcc ptxas` shows what is there");
  if (log.fact({Fact::compiler_test}))
    diagnosis.say("the target is the old nvcc's default, so leave the project's targets alone");
  else
    diagnosis.say(formatted("a program that runs ptxas without nvcc needs the ptxas of {0}",
                            catalog::toolkit_range(target)));
  diagnosis.show("this is the distribution's nvcc", log.fact({Fact::system_nvcc}));
  return diagnosis;
}

Diagnosis of_refusal(const Message& message, const Log& log) {
  const auto target = message.is_free_text ? target_in(message["target"]) : well_formed(message["target"]);
  if (!target) return of_malformed(message, log);
  const bool by_ptxas = message.kind == Message::refused_by_ptxas;
  const bool is_jit = log.fact({Fact::triton, Fact::xla, Fact::jit});
  std::optional<Version> toolkit = catalog::parse_version(message["toolkit"]);
  if (!toolkit && !(by_ptxas && is_jit)) toolkit = log.platform.toolkit;
  const Compilation compilation = compilation_of(Message{{message.quote}, message.kind}, log);
  const auto refusal = catalog::refusal(*target, toolkit);
  Diagnosis diagnosis =
      refusal ? Diagnosis{rule_of(refusal->kind), refusal->why, message.quote, {{refusal->cure}}}
              : of_unknown_toolkit(message, *target, compilation, log);
  const bool would_accept = toolkit && !refusal;
  const bool is_removed = diagnosis.rule == Rule::target_removed;
  const bool shows_nvcc = log.fact({Fact::compiler_test, Fact::system_nvcc}) || compilation.shown;
  if (by_ptxas && !is_jit &&
      ((is_removed && shows_nvcc) || (would_accept && log.fact({Fact::compiler_test}))))
    return of_newer_ptxas(message, *target, log);
  if (by_ptxas && !is_jit && is_removed)
    diagnosis.say("if nvcc ran this ptxas, the two are from different toolkits: see `which -a nvcc ptxas`");
  if (would_accept && catalog::find_target(*target))
    diagnosis.say(formatted(
        "CUDA {0} accepts it, so the compiler that ran is from another toolkit: see `which -a nvcc ptxas`",
        to_string(*toolkit)));
  diagnosis.targets = {*target};
  if (!would_accept && !by_ptxas)
    suggest_list(diagnosis, *target, refusal ? refusal->replacement : std::nullopt, compilation, log);
  if (is_removed && !by_ptxas && !would_accept) diagnosis.suggest_port(log);
  say_which_compiler(diagnosis, *target, message, log);
  if (llvm::is_contained(compilation.passes, *target)) diagnosis.show_targets(compilation, target);
  return diagnosis;
}

Diagnosis of_nvrtc(const Message& message, const Log& log) {
  Diagnosis diagnosis{Rule::target_too_new, "the NVRTC library that the program loads does not know the card",
                      message.quote};
  const std::optional<int> card = log.card(message);
  const catalog::TargetInfo* info = card ? catalog::find_target({*card}) : nullptr;
  if (info && is_likely_dropped(*info, log)) diagnosis.rule = Rule::target_removed;
  const auto built_with = log.runtime();
  const bool is_another_copy = info && built_with && catalog::accepts(*built_with, info->target);
  const std::string needed =
      info ? catalog::toolkit_range(info->target) : "a newer CUDA; `kernfit gpu` says which the card needs";
  if (is_another_copy)
    diagnosis.say(formatted("CUDA {0} knows the card, so the program loads another copy of NVRTC",
                            to_string(*built_with)));
  else
    diagnosis.say("install a build of the program made with " + needed);
  diagnosis.say(
      "`LD_DEBUG=libs PROGRAM 2>&1 | grep 'init.*libnvrtc'` shows the copy that is loaded: if it is the "
      "system's, put the "
      "right one's folder first in LD_LIBRARY_PATH; if it is in site-packages, upgrade the nvidia-cuda-nvrtc "
      "package that holds it");
  diagnosis.show_gpu(log);
  return diagnosis;
}

Diagnosis of_framework_table(const Message& message, const Log& log) {
  const StringRef spelling = message["target"];
  const auto target = catalog::parse_target(spelling.split('+').first);
  if (!target || !spelling.contains('.') || !catalog::find_target(*target)) return of_malformed(message, log);
  Diagnosis diagnosis{Rule::target_too_new,
                      formatted("the build's own table of targets predates {0}", spelling), message.quote};
  diagnosis.say(
      "update PyTorch, or CMake for FindCUDA; or name a lower target that it knows with +PTX, as in "
      "TORCH_CUDA_ARCH_LIST=\"7.5+PTX\"");
  diagnosis.say("a newer toolkit alone does not help");
  diagnosis.targets = {*target};
  return diagnosis;
}

Diagnosis of_no_gpu(const Message& message, const Log& log) {
  Diagnosis diagnosis{Rule::target_unset,
                      "the build takes its target from the machine's card, and this machine shows none",
                      message.quote};
  diagnosis.say(name_the_target(log, "the card where the code will run"));
  if (message.quote.matched().contains("-arch=native"))
    diagnosis.say("nvcc went on with its default target, so the program may not suit that card");
  diagnosis.say("image builds, CI runners and login nodes have no card, and need none to compile");
  return diagnosis;
}

}  // namespace

void diagnose_targets(const Log& log, Diagnoses& found) {
  for (const Message* message :
       log.messages({Message::refused_target, Message::refused_by_ptxas, Message::refused_by_torch})) {
    Diagnosis diagnosis = message->kind == Message::refused_by_torch ? of_framework_table(*message, log)
                                                                     : of_refusal(*message, log);
    if (llvm::none_of(found, [&](const Diagnosis& old) { return old.rule == diagnosis.rule; }))
      found.push_back(std::move(diagnosis));
  }
  if (const Message* message = log.message({Message::refused_by_nvrtc}))
    found.push_back(of_nvrtc(*message, log));
  if (const Message* message = log.message({Message::no_gpu_to_detect}))
    found.push_back(of_no_gpu(*message, log));
}

}  // namespace kernfit::explain
