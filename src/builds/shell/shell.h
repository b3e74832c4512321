#pragma once

// Follows shell commands without running any: those of scripts, of Dockerfiles and of make's recipes.
// Variables that the script does not set are taken to be unset, and its arguments to be none.

#include <functional>
#include <memory>

#include "builds/eval/reading.h"
#include "builds/eval/variables.h"
#include "builds/shell/syntax.h"

namespace kernfit::builds::shell {

// What a program prints and whether it succeeds.
struct Result {
  Traced output;
  Truth success;
};

using Bindings = std::vector<std::pair<std::string, Variables::Value>>;

class Shell {
 public:
  // Told of each program that the commands would start, with the words as written too.
  using Observer = std::function<void(llvm::ArrayRef<Traced> words, const Node& written, Shell& shell)>;

  Shell(Reading& reading, Budget& budget, llvm::StringRef directory, Observer observer = nullptr);

  // A syntax error is left in `error`, and nothing runs.
  Result run(const Traced& text);
  // One word with its quotes removed and its references replaced.
  Traced expand_word(const Traced& word);
  std::string directory() const { return variables.get("PWD").assumed().str().str(); }
  // The absolute path, on this machine, of a file that a command names.
  std::string resolve(llvm::StringRef name) const;
  // A command with the flags that nvcc takes from NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, if it runs nvcc.
  std::vector<Traced> with_nvcc_environment(llvm::ArrayRef<Traced> words) const;

  Variables variables;
  SyntaxError error;
  // Turns the path of a container into one of this machine.
  std::function<std::string(llvm::StringRef)> translate;
  // In the current command, a word that is only a reference to a variable that is not set.
  FileSpan unset_word;
  // The condition that the current command runs under, if it is undecided.
  FileSpan doubt;

 private:
  Result run(const Node& node, const Traced& input);
  Result run_sequence(llvm::ArrayRef<Node> steps, const Traced& input);
  Result run_either(FileSpan cause, llvm::function_ref<Result()> first, llvm::function_ref<Result()> second);
  Result run_for_each(const Node& node);
  Result run_selection(const Node& node, const Traced& subject, size_t arm);

  Result run_command(const Node& node, const Traced& input);
  std::optional<Result> run_builtin(llvm::ArrayRef<Traced> words);
  Result call(const Node& body, llvm::ArrayRef<Traced> arguments);
  Result source(llvm::StringRef name);
  void change_directory(llvm::StringRef program, llvm::StringRef operand);
  bool assign(const Traced& word);
  void declare(llvm::ArrayRef<Traced> words);

  std::vector<Traced> expand_words(llvm::ArrayRef<Traced> words);
  void expand_fields(const Traced& word, bool split, std::vector<Traced>& fields);
  std::string field_separators() const;
  Traced substitute(const Traced& reference, llvm::StringRef so_far);
  Traced expand_parameter(const Traced& inner, llvm::StringRef so_far);

  Reading& reading_;
  Budget& budget_;
  Observer observer_;
  llvm::StringMap<std::shared_ptr<const Node>> functions_;  // a body may redefine its own function
  Bindings* locals_ = nullptr;                              // what the current function has hidden
  Truth last_success_ = true;
  int depth_ = 0;
};

// What one of the small programs that builds consult would print, such as uname, dirname or `nvcc --version`
// with the filters after it. Nothing for any other program.
std::optional<Result> model_program(llvm::ArrayRef<Traced> words, const Traced& input,
                                    llvm::StringRef directory, const Reading& reading);

// What a text filter such as sed or cut makes of `input`. Nothing if its arguments are not understood.
std::optional<Traced> apply_filter(llvm::StringRef program, llvm::ArrayRef<Traced> arguments,
                                   const Traced& input);

bool matches_pattern(llvm::StringRef pattern, llvm::StringRef text);

}  // namespace kernfit::builds::shell
