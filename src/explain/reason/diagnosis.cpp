#include "explain/reason/diagnosis.h"

#include "base/error.h"
#include "base/text.h"
#include "catalog/advice.h"

namespace kernfit::explain {

void Diagnosis::show(std::string text, const MatchedLine* line) {
  const auto is_same = [&](const Note& old) { return old.quote && old.quote->line == line->quote.line; };
  if (!line || line->quote.line == quote.line || llvm::any_of(notes, is_same)) return;
  notes.push_back({std::move(text), line->quote});
}

void Diagnosis::suggest_port(const Log& log) {
  const auto card = log.card({});
  say(
      formatted("`kernfit port{0}` in the project's folder repairs what it can of this and of the errors "
                "that would follow, and lists the rest",
                card ? " --gpu " + catalog::capability_string(*card) : ""));
}

void Diagnosis::show_toolkit(const Log& log) {
  if (log.toolkit_shown) show("the toolkit is CUDA " + to_string(*log.platform.toolkit), log.toolkit_shown);
}

void Diagnosis::show_gpu(const Log& log) { show("the card is shown here", log.gpu_shown); }

void Diagnosis::show_targets(const Compilation& compilation, std::optional<catalog::Target> target) {
  if (!compilation.shown || compilation.shown->line == quote.line) return;
  Quote command = *compilation.shown;
  for (const char* prefix : {"sm_", "compute_"}) {
    const std::string spelling = target ? to_string(*target, prefix) : "nvcc";
    if (const size_t at = command.text.find(spelling); at != std::string::npos) {
      command.begin = at;
      command.length = spelling.size();
    }
  }
  llvm::SmallVector<std::string> names;
  for (const catalog::Target pass : compilation.passes) names.push_back(to_string(pass));
  if (compilation.by_default)
    notes.push_back({"this command names no target", std::move(command)});
  else if (!names.empty())
    notes.push_back({"the build is for " + base::join_words(names), std::move(command)});
}

std::string setting_for(llvm::ArrayRef<catalog::Target> targets, const Log& log) {
  return catalog::placed_setting(targets, log.system);
}

}  // namespace kernfit::explain
