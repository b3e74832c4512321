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
class Log {
 public:
  Log(const Evidence& evidence, const catalog::Platform& given);

  // The messages or facts of any of these kinds, in the log's order; or the first of them, or null.
  std::vector<const Message*> messages(llvm::ArrayRef<Message::Kind> kinds) const;
  const Message* message(llvm::ArrayRef<Message::Kind> kinds) const;
  std::vector<const Fact*> facts(llvm::ArrayRef<Fact::Kind> kinds) const;
  const Fact* fact(llvm::ArrayRef<Fact::Kind> kinds) const;
  std::optional<catalog::Version> version(Fact::Kind kind) const;

  // The CUDA that the running program was built with: by its own words, its wheel's tag, or else the toolkit.
  std::optional<catalog::Version> runtime() const;

  // Whether the program is Python, whose libraries most often come built, from pip or conda.
  bool is_python() const { return fact({Fact::wheel, Fact::python, Fact::runtime_tag}); }

  // The message that says the most: the first with this group, or else the first of all.
  const Message* fullest(Message::Kind kind, llvm::StringRef group) const;

  // Until this is called, only exact messages count.
  void admit_statements() { with_statements_ = true; }

  // The capability of the card that the message names, or else of the first that is known.
  std::optional<int> card(const Message& message) const;

  llvm::ArrayRef<Quote> commands() const { return evidence_.commands; }

  catalog::Platform platform;
  catalog::BuildSystem system = catalog::BuildSystem::nvcc;
  // The lines that show the toolkit, the driver and the first card; null where no line does.
  const Fact* toolkit_shown = nullptr;
  const Fact* driver_shown = nullptr;
  const Fact* gpu_shown = nullptr;

 private:
  void find_toolkit();
  void find_driver();
  void find_gpus();
  void find_system();

  const Evidence& evidence_;
  bool with_statements_ = false;
};

}  // namespace kernfit::explain
