// "identifier "x" is undefined" has five causes: a target too low for x, one too high, a toolkit that does
// not have x yet, one that no longer has it, and a typo in the code. The catalog says which targets and
// toolkits have x; the log says, fully or in part, which were in use. A cause is reported only if some
// toolkit and target that fit the log would print the message, and a name that the catalog does not know is a
// typo.

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "catalog/feature_advice.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/history.h"
#include "explain/reason/names.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::Api;
using catalog::Feature;
using catalog::TargetSet;
using catalog::Version;
using llvm::StringRef;
using report::Rule;

// With no version in the log, a toolkit older than this is less likely than a missing #include.
constexpr Version kOldestInUse{9};
constexpr size_t kNamesShown = 6;

// Features that the same change of target brings. The first message is that of the most demanding.
struct MissingFeature {
  Feature feature;
  const Message* message;
  Compilation compilation;
  bool guessed = false;
  std::vector<std::string> others;

  TargetSet failing() const { return TargetSet(compilation.passes) - feature.targets; }
  bool too_low() const {
    const auto needs = feature.needs();
    if (failing().empty()) return needs && feature.targets.contains(TargetSet::all().list().back());
    return needs && failing().lowest()->capability < *needs;
  }
};

// Names that the toolkit lacks, by the version that added or removed them.
using MissingNames = std::map<Version, std::vector<std::pair<Api, const Message*>>>;

struct Causes {
  std::vector<MissingFeature> lacks;
  MissingNames too_new;
  MissingNames removed;
  std::vector<const Message*> uncatalogued;
};

std::string listed(std::vector<std::string> names) {
  if (names.size() > kNamesShown) {
    const std::string rest = formatted("{0} more", names.size() - kNamesShown + 1);
    names.resize(kNamesShown);
    names.back() = rest;
  }
  return base::join_words(names);
}

void add(std::vector<MissingFeature>& lacks, MissingFeature lack) {
  const auto joined = llvm::find_if(lacks, [&](const MissingFeature& old) {
    return old.too_low() == lack.too_low() && !(old.feature.targets & lack.feature.targets).empty();
  });
  if (joined == lacks.end()) return lacks.push_back(std::move(lack));
  const bool demands_more = !(joined->feature.targets - lack.feature.targets).empty();
  if (joined->guessed == lack.guessed ? demands_more : joined->guessed) std::swap(*joined, lack);
  lack.others.push_back(lack.feature.name);
  for (const std::string& name : lack.guessed ? std::vector<std::string>() : lack.others)
    if (name != joined->feature.name && !llvm::is_contained(joined->others, name))
      joined->others.push_back(name);
}

void add(MissingNames& names, Version version, const Api& api, const Message& message) {
  auto& group = names[version];
  if (llvm::none_of(group, [&](const auto& old) { return old.first.name == api.name; }))
    group.emplace_back(api, &message);
}

// Whether a toolkit that fits the log and declares the name has a target without the feature.
bool some_target_could_fail(const Subject& subject, const Compilation& compilation, const Log& log) {
  const Version oldest = oldest_possible_toolkit(compilation, log);
  return llvm::any_of(catalog::all_toolkits(), [&](const catalog::Toolkit& toolkit) {
    const bool fits =
        log.platform.toolkit ? &toolkit == &catalog::nearest_toolkit(oldest) : toolkit.version >= oldest;
    if (!fits || (subject.api && !subject.api->in(toolkit.version))) return false;
    return !(TargetSet(catalog::targets_of(toolkit.version)) - subject.feature->targets).empty();
  });
}

// Messages that much ordinary C++ gives too count only where the log shows a target that explains them.
bool is_plausible_guess(const MissingFeature& lack, const Log& log) {
  const Message& message = *lack.message;
  if (message.kind == Message::half_operator) {
    // PyTorch hides the operators by macros.
    const std::optional<Quote>& command = lack.compilation.shown;
    return command ? !StringRef(command->text).contains("-D__CUDA_NO_") : !log.fact({Fact::pytorch});
  }
  return message.kind == Message::overload || !lack.failing().empty() || message["name"].contains("frag") ||
         StringRef(source_file_of(message.quote)).contains_insensitive("mma");
}

bool blame_target(const Subject& subject, const Message& message, Compilation compilation, const Log& log,
                  Causes& causes) {
  if (!subject.feature) return false;
  const bool stated = stated_need(message) || message.kind == Message::double_demoted;
  MissingFeature lack{*subject.feature, &message, std::move(compilation), subject.guessed};
  if (lack.failing().empty()) {
    const bool all_pass =
        lack.compilation.failing || (lack.compilation.certain && !lack.compilation.passes.empty());
    if (!stated && (all_pass || !some_target_could_fail(subject, lack.compilation, log))) return false;
    if (!lack.compilation.passes.empty()) lack.compilation = {};
  }
  if (lack.guessed && !is_plausible_guess(lack, log)) return false;
  add(causes.lacks, std::move(lack));
  return true;
}

void blame_name(const Message& message, const Log& log, Causes& causes) {
  const Subject subject = subject_of(message, log.platform.toolkit);
  const Compilation compilation = compilation_of(message, log);
  const std::optional<Version> toolkit = log.platform.toolkit;
  const std::optional<Api>& api = subject.api;
  const bool may_be_too_new = api && api->added && oldest_possible_toolkit(compilation, log) < *api->added;
  if (toolkit && may_be_too_new) return add(causes.too_new, *api->added, *api, message);
  if (api && api->removed && (!toolkit || *toolkit >= *api->removed))
    return add(causes.removed, *api->removed, *api, message);
  if (blame_target(subject, message, compilation, log, causes)) return;
  if (may_be_too_new && *api->added >= kOldestInUse) add(causes.too_new, *api->added, *api, message);
}

// For sm_1x every toolkit writes PTX 1.4, so a later ISA may be a matter of the target and not of the
// toolkit.
void blame_isa(const Message& message, const Log& log, Causes& causes) {
  constexpr int kFermi = 20;
  const auto isa = catalog::parse_version(message["isa"]);
  const catalog::Toolkit* first = isa ? catalog::toolkit_for_ptx(*isa) : nullptr;
  if (!first) return causes.uncatalogued.push_back(&message);
  Compilation compilation = compilation_of(message, log);
  const bool toolkit_is_older = log.platform.toolkit && *log.platform.toolkit < first->version;
  if (toolkit_is_older || first->default_target.capability >= kFermi)
    return add(causes.too_new, first->version, Api{message["what"].str(), first->version}, message);
  const Feature from_fermi{message["what"].str(), TargetSet::parse("20+").value()};
  MissingFeature lack{subject_of(message).feature.value_or(from_fermi), &message, std::move(compilation)};
  if (lack.failing().empty()) lack.compilation = {};
  add(causes.lacks, std::move(lack));
}

// An old PTX ISA asks for a higher target, and a second message says that a later ISA has it on this target.
bool is_matter_of_isa(const Message& message, const Log& log) {
  return llvm::any_of(log.messages({Message::needs_isa}), [&](const Message* other) {
    return (*other)["what"].starts_with(message["what"].str() + " on sm_");
  });
}

// Whether ptxas was run by a program that compiles for the card that it finds, so that no flag sets the
// target.
bool is_from_jit(const Message& message, const Log& log) {
  return message.kind == Message::needs_target && !message.is_free_text &&
         log.fact({Fact::triton, Fact::xla, Fact::jit}) &&
         !llvm::StringRef(message.quote.text).contains("tmpxft_");
}

Diagnosis for_jit(Diagnosis diagnosis, const Log& log) {
  diagnosis.say(
      "the program compiles for the card that it finds, so no flag helps: choose another data type in its "
      "options, such as float16 for bfloat16 or fp8, or use a newer card");
  diagnosis.show_gpu(log);
  return diagnosis;
}

// For an instruction that the catalog does not know.
Diagnosis of_uncatalogued(const Message& message, const Log& log) {
  const std::string what = message["what"].empty() ? "an instruction" : message["what"].str();
  if (message.kind == Message::needs_isa)
    return {Rule::toolkit_too_old,
            formatted("{0} needs PTX ISA {1}, which the toolkit does not write", what, message["isa"]),
            message.quote,
            {{"use a newer toolkit"}}};
  const auto target = compilation_of(message, log).failing;
  Diagnosis diagnosis{
      Rule::feature_unavailable,
      formatted("{0} does not exist on {1}", what, target ? to_string(*target) : "the target that was built"),
      message.quote};
  if (target) diagnosis.targets = {*target};
  const catalog::Target variant{target ? target->capability : 0, catalog::Suffix::arch};
  if (catalog::find_target(variant) && target != variant)
    diagnosis.say(formatted("many instructions need the variant {0}, with no plain pass: {1}",
                            to_string(variant), setting_for(variant, log)));
  else
    diagnosis.say("build for a target that has it; such instructions often need an a suffix, as in sm_90a");
  diagnosis.say("the \"Target ISA Notes\" of the instruction in NVIDIA's PTX manual list its targets");
  diagnosis.yields_to = {Rule::feature_unavailable, Rule::toolkit_too_old};
  return diagnosis;
}

void blame_instruction(const Message& message, const Log& log, Causes& causes) {
  const Subject subject = subject_of(message);
  if ((message.is_free_text && !subject.feature) || is_matter_of_isa(message, log)) return;
  if (message.kind != Message::unknown_instruction) {
    if (!blame_target(subject, message, compilation_of(message, log), log, causes))
      causes.uncatalogued.push_back(&message);
    return;
  }
  const auto first = subject.feature ? subject.feature->first_toolkit : std::nullopt;
  if (first && (!log.platform.toolkit || *log.platform.toolkit < *first))
    add(causes.too_new, *first, Api{message["what"].str(), first}, message);
}

std::string headline(const MissingFeature& lack) {
  const std::string where = to_string(lack.feature.targets);
  if (lack.guessed) return formatted("probably {0}, which needs {1}", lack.feature.name, where);
  std::vector<std::string> failing;
  for (const catalog::Target target : lack.failing().list()) failing.push_back(to_string(target));
  if (!failing.empty())
    return formatted("{0} needs {1}, but is compiled for {2}", lack.feature.name, where, listed(failing));
  return formatted("{0} needs {1}, but is compiled for {2} target", lack.feature.name, where,
                   lack.too_low() ? "a lower" : "another");
}

Diagnosis of_lack(const MissingFeature& lack, const Log& log) {
  Diagnosis diagnosis{lack.feature.fp64 ? Rule::fp64_unavailable : Rule::feature_unavailable, headline(lack),
                      lack.message->quote};
  if (lack.too_low() && (!lack.guessed || lack.message->kind == Message::half_operator))
    diagnosis.needs = lack.feature.needs();
  diagnosis.targets = lack.failing().list();
  if (lack.too_low() && !lack.compilation.shown && is_from_jit(*lack.message, log))
    return for_jit(std::move(diagnosis), log);
  if (lack.guessed)
    diagnosis.say(
        "the log does not show what the code uses: read that line, or run `kernfit check` on the file");
  const catalog::FailedBuild build{TargetSet(lack.compilation.passes), lack.compilation.by_default,
                                   log.system};
  for (std::string& note : catalog::feature_advice(lack.feature, build, log.platform).notes)
    diagnosis.say(std::move(note));
  if (lack.message->kind == Message::half_operator && !lack.compilation.shown)
    diagnosis.say("if the command has -D__CUDA_NO_HALF_OPERATORS__ or its like, that is the cause instead");
  if (lack.message->kind == Message::double_demoted)
    diagnosis.say(
        "if the code was meant to be all float, a constant such as 2.0 or M_PI is the double: `kernfit check "
        "--fix` retypes it");
  if (StringRef(lack.feature.alternative).contains("the _sync form") && !lack.too_low())
    diagnosis.suggest_port(log);
  if (!lack.others.empty()) diagnosis.say("the same change brings " + listed(lack.others));
  if (lack.too_low() && lack.compilation.passes.empty() && !lack.compilation.by_default)
    diagnosis.say(
        "the log does not show the targets: the lowest may be nvcc's default or one entry in a list, and "
        "`kernfit check` finds where it is set");
  diagnosis.show_targets(lack.compilation, lack.failing().lowest());
  diagnosis.show_gpu(log);
  return diagnosis;
}

Diagnosis of_missing_names(Rule rule, Version version, llvm::ArrayRef<std::pair<Api, const Message*>> group,
                           const Log& log) {
  const bool removed = rule == Rule::removed_api;
  std::vector<std::string> names;
  for (const auto& [api, message] : group) names.push_back(api.name);
  Diagnosis diagnosis{rule,
                      formatted(removed ? "CUDA {0} removed {1}" : "{1} came with CUDA {0}",
                                to_string(version), listed(names)),
                      group.front().second->quote};
  // The catalog dates these by the toolkit that each cuDNN came with.
  if (removed && StringRef(names[0]).starts_with_insensitive("cudnn"))
    diagnosis.message = formatted("cuDNN {0} removed {1}", version.major < 12 ? 8 : 9, listed(names));
  if (!removed)
    diagnosis.message += log.platform.toolkit ? ", and the toolkit is " + to_string(*log.platform.toolkit)
                                              : ", and the toolkit seems older";
  std::vector<std::string> cures;
  for (const auto& [api, message] : group.take_front(kNamesShown)) {
    const std::string cure =
        catalog::api_cure(api, log.platform.toolkit.value_or(removed ? version : Version{}));
    if (!llvm::is_contained(cures, cure))
      diagnosis.say(group.size() > 1 && removed ? formatted("for {0}, {1}", api.name, cure) : cure);
    cures.push_back(cure);
  }
  if (removed) {
    diagnosis.say("no target or flag brings it back");
    diagnosis.suggest_port(log);
  }
  if (is_dated_roughly(names[0]))
    diagnosis.say("that version may be a release or two off; the library's release notes have the exact one");
  if (group.front().second->kind == Message::needs_isa)
    diagnosis.say("`which -a nvcc` shows whether an old toolkit, which wrote this PTX, hides a new one");
  else if (!log.platform.toolkit)
    diagnosis.say(
        formatted("`nvcc --version` confirms it; with {0} the cause is a missing #include, -I or -l",
                  removed ? "an older toolkit" : "CUDA " + to_string(version) + " or newer"));
  diagnosis.show_toolkit(log);
  if (log.message({Message::mixed_headers, Message::mixed_nvcc_headers}))
    diagnosis.yields_to = {Rule::mixed_toolkits};
  return diagnosis;
}

}  // namespace

void diagnose_features(const Log& log, Diagnoses& found) {
  Causes causes;
  const auto names = log.messages({Message::device_name, Message::host_name, Message::linker_name,
                                   Message::host_only, Message::overload, Message::header,
                                   Message::hidden_name, Message::hidden_type, Message::half_operator});
  const bool is_cuda =
      llvm::none_of(names, [](const Message* message) { return misses_cuda_itself(*message); });
  if (is_cuda)
    for (const Message* message : names) blame_name(*message, log, causes);
  for (const Message* message :
       log.messages({Message::needs_target, Message::wrong_target, Message::suffix_at_run_time,
                     Message::double_demoted, Message::unknown_instruction}))
    blame_instruction(*message, log, causes);
  for (const Message* message : log.messages({Message::needs_isa})) blame_isa(*message, log, causes);

  // The newest toolkit that is asked for brings the names of the others too.
  if (!causes.too_new.empty())
    found.push_back(of_missing_names(Rule::toolkit_too_old, causes.too_new.rbegin()->first,
                                     causes.too_new.rbegin()->second, log));
  for (const auto& [version, group] : causes.removed)
    found.push_back(of_missing_names(Rule::removed_api, version, group, log));
  for (const MissingFeature& lack : causes.lacks) found.push_back(of_lack(lack, log));
  if (!causes.uncatalogued.empty()) found.push_back(of_uncatalogued(*causes.uncatalogued.front(), log));
}

}  // namespace kernfit::explain
