// Old code against newer libraries: names that PyTorch removed, and headers that Thrust no longer includes by
// itself.

#include "base/error.h"
#include "base/text.h"
#include "catalog/cures.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/names.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using report::Rule;

constexpr size_t kCuresShown = 6;

// One diagnosis stands for all names of its sort, with a cure for each.
void add_cure(std::optional<Diagnosis>& diagnosis, std::string headline, const Message& message,
              std::string cure) {
  if (!diagnosis) diagnosis = {Rule::removed_api, std::move(headline), message.quote};
  const auto is_same = [&](const Diagnosis::Note& note) { return note.text == cure; };
  if (diagnosis->notes.size() < kCuresShown && llvm::none_of(diagnosis->notes, is_same))
    diagnosis->say(std::move(cure));
}

}  // namespace

void diagnose_porting(const Log& log, Diagnoses& found) {
  std::optional<Diagnosis> removed;
  std::optional<Diagnosis> not_included;
  for (const Message* message : log.messages({Message::device_name, Message::host_name, Message::header})) {
    const std::string name =
        message->kind == Message::header ? "<" + qualified_name(*message) + ">" : qualified_name(*message);
    const auto removal = catalog::library_removal(name);
    if (removal && (!removal->is_ambiguous || log.fact({Fact::pytorch, Fact::wheel})))
      add_cure(
          removed, formatted("{0} removed {1}", removal->library, name), *message,
          removal->replacement.empty()
              ? formatted(
                    "{0} has no direct replacement: rewrite that code with at::Tensor and ATen's functions",
                    name)
              : formatted("for {0}, write {1}", name, removal->replacement));
    if (const llvm::StringRef header = catalog::header_declaring(name); header.starts_with("thrust/"))
      add_cure(
          not_included,
          formatted("the header that declares {0} is not included; older Thrust brought it in through others",
                    name),
          *message, formatted("add #include <{0}>", header));
  }
  for (std::optional<Diagnosis>* diagnosis : {&removed, &not_included}) {
    if (!*diagnosis) continue;
    (*diagnosis)->suggest_port(log);
    found.push_back(std::move(**diagnosis));
  }
}

}  // namespace kernfit::explain
