#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/platform.h"
#include "catalog/target.h"
#include "explain/scan/evidence.h"

namespace kernfit::explain {

// A log's evidence, and what follows from it about the machine that wrote the log. What the log states
// outranks what the user gave, which outranks what the log only hints at. This machine is never consulted.
class Case {
 public:
  Case(const Evidence& evidence, const catalog::Platform& given);

  // The messages or facts of any of these kinds, in the log's order; or the first of them, or null.
  std::vector<const Clue*> messages(llvm::ArrayRef<llvm::StringRef> kinds) const;
  const Clue* message(llvm::ArrayRef<llvm::StringRef> kinds) const;
  std::vector<const Clue*> facts(llvm::ArrayRef<llvm::StringRef> kinds) const;
  const Clue* fact(llvm::ArrayRef<llvm::StringRef> kinds) const;
  std::optional<catalog::Version> version(llvm::StringRef fact_kind) const;

  // The message that says the most: the first with this group, or else the first of all.
  const Clue* fullest(llvm::StringRef kind, llvm::StringRef group) const;

  // Until this is called, only exact messages count.
  void admit_statements() { with_statements_ = true; }

  // The capability of the card that the message names, or else of the first that is known.
  std::optional<int> card(const Clue& message) const;

  llvm::ArrayRef<Quote> commands() const { return evidence_.commands; }

  catalog::Platform platform;
  catalog::BuildSystem system = catalog::BuildSystem::nvcc;
  // The lines that show the toolkit, the driver and the first card; null where no line does.
  const Clue* toolkit_shown = nullptr;
  const Clue* driver_shown = nullptr;
  const Clue* gpu_shown = nullptr;

 private:
  void find_toolkit();
  void find_driver();
  void find_gpus();
  void find_system();

  const Evidence& evidence_;
  bool with_statements_ = false;
};

}  // namespace kernfit::explain
