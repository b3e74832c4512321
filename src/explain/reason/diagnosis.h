#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/target.h"
#include "explain/reason/case.h"
#include "explain/scan/compilation.h"
#include "report/rule.h"

namespace kernfit::explain {

// One cause, with its cure and the lines of the log that show it.
struct Diagnosis {
  struct Remark {
    std::string text;
    std::optional<Quote> quote;
  };

  report::Rule rule{};
  std::string message;
  Quote quote;
  std::vector<Remark> remarks;  // the cure first
  std::optional<int> needs;
  std::vector<catalog::Target> targets;
  std::vector<report::Rule> yields_to;  // beside another diagnosis of such a rule, this one is its symptom

  void say(std::string text) { remarks.push_back({std::move(text)}); }
  // Adds the line, if there is one and it is not shown already.
  void show(std::string text, const Clue* line);
  void show_toolkit(const Case& log);
  void show_gpu(const Case& log);
  // Adds the command, pointing at `target` in it.
  void show_targets(const Compilation& compilation, std::optional<catalog::Target> target);
};

using Diagnoses = std::vector<Diagnosis>;

// "set(CMAKE_CUDA_ARCHITECTURES 86) (before project())": how this log's build would ask for the targets.
std::string setting_for(llvm::ArrayRef<catalog::Target> targets, const Case& log);

// The reasoners, each in a file of its own. Each reads the kinds of message that it knows.
void diagnose_features(const Case& log, Diagnoses& found);
void diagnose_targets(const Case& log, Diagnoses& found);
void diagnose_loading(const Case& log, Diagnoses& found);
void diagnose_driver(const Case& log, Diagnoses& found);
void diagnose_demands(const Case& log, Diagnoses& found);
void diagnose_toolchain(const Case& log, Diagnoses& found);
void diagnose_opencl(const Case& log, Diagnoses& found);
void diagnose_precision(const Case& log, Diagnoses& found);
void diagnose_from_answers(const Case& log, Diagnoses& found);
// These two run last, as they speak only where no other has found a cause.
void diagnose_by_versions(const Case& log, Diagnoses& found);
void diagnose_failed_kernel(const Case& log, Diagnoses& found);

}  // namespace kernfit::explain
