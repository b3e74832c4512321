#pragma once

#include "check/trial/graph.h"
#include "check/trial/runner.h"
#include "rules/porting/symbols.h"

namespace kernfit::check::trial {

// One complaint of a compiler or linker.
struct Error {
  enum class Kind { other, missing_header, missing_library, undefined, defined_twice };

  Kind kind = Kind::other;
  std::string message;
  std::string subject;     // the header, library or mangled symbol; or a header that the compiler suggests
  report::Location where;  // in a source file, if anywhere
};

std::vector<Error> read_errors(llvm::StringRef messages);

// How an attempt differs from the build as it is written.
struct Change {
  std::map<size_t, std::vector<std::string>> options;  // more of them, by node
  bool optimises = false;                              // otherwise all is compiled at -O0
};

// Makes nodes of a graph, with all that they take.
class Attempt {
 public:
  // The symbols of a stand-in. Null where they are not known.
  using SymbolsOf = llvm::function_ref<const rules::Symbols*(const Node&)>;

  struct Outcome {
    bool has_run = false;  // or else one of its inputs could not be made
    std::vector<Error> errors;
    std::string output;
  };

  Attempt(const Graph& graph, const Surroundings& surroundings, Runner& runner, SymbolsOf symbols_of,
          Change change = {})
      : graph_(graph),
        surroundings_(surroundings),
        runner_(runner),
        symbols_of_(symbols_of),
        change_(std::move(change)) {}

  void make(llvm::ArrayRef<size_t> nodes);
  const Outcome& outcome(size_t node) const { return outcomes_.at(node); }

  // The errors that a node has with another change. An input that then fails counts as many.
  std::vector<Error> errors_with(size_t node, Change change) const;

  // The node and all that it takes, in order.
  std::set<size_t> closure(llvm::ArrayRef<size_t> nodes) const;

 private:
  std::optional<Runner::Command> command_of(size_t index) const;
  void excuse_stand_ins(size_t link, std::vector<Error>& errors) const;

  const Graph& graph_;
  const Surroundings& surroundings_;
  Runner& runner_;
  SymbolsOf symbols_of_;
  Change change_;
  std::map<size_t, Outcome> outcomes_;
};

}  // namespace kernfit::check::trial
