#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/target.h"
#include "explain/reason/compilation.h"
#include "explain/reason/log.h"
#include "report/rule.h"

namespace kernfit::explain {

// One cause, with its cure and the lines of the log that show it.
struct Diagnosis {
  struct Note {
    std::string text;
    std::optional<Quote> quote;
  };

  report::Rule rule{};
  std::string message;
  Quote quote;
  std::vector<Note> notes;  // the cure first
  std::optional<int> needs;
  std::vector<catalog::Target> targets;
  std::vector<report::Rule> yields_to;  // beside another diagnosis of such a rule, this one is its symptom

  void say(std::string text) { notes.push_back({std::move(text)}); }
  // Adds the line, if there is one and it is not shown already.
  void show(std::string text, const MatchedLine* line);
  // For a failure of old code or an old build under a newer toolkit.
  void suggest_port(const Log& log);
  void show_toolkit(const Log& log);
  void show_gpu(const Log& log);
  // Adds the command, pointing at `target` in it.
  void show_targets(const Compilation& compilation, std::optional<catalog::Target> target);
};

using Diagnoses = std::vector<Diagnosis>;

// "set(CMAKE_CUDA_ARCHITECTURES 86) (before project())": how this log's build would ask for the targets.
std::string setting_for(llvm::ArrayRef<catalog::Target> targets, const Log& log);

// Each reads the kinds of message that it knows, and appends what they show.
void diagnose_features(const Log& log, Diagnoses& found);
void diagnose_porting(const Log& log, Diagnoses& found);
void diagnose_targets(const Log& log, Diagnoses& found);
void diagnose_loading(const Log& log, Diagnoses& found);
void diagnose_driver(const Log& log, Diagnoses& found);
void diagnose_demands(const Log& log, Diagnoses& found);
void diagnose_toolchain(const Log& log, Diagnoses& found);
void diagnose_opencl(const Log& log, Diagnoses& found);
void diagnose_precision(const Log& log, Diagnoses& found);
void diagnose_from_answers(const Log& log, Diagnoses& found);
// These two run last, and add a cause only where the others have found none.
void diagnose_by_versions(const Log& log, Diagnoses& found);
void diagnose_failed_kernel(const Log& log, Diagnoses& found);

}  // namespace kernfit::explain
