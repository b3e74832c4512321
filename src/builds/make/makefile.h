#pragma once

// Reads a makefile as GNU make does before it builds anything: variables, conditionals, includes and rules.
// $(shell) is followed by shell::Shell, which runs nothing. An undecided conditional merges both its sides.

#include "builds/eval/reading.h"
#include "builds/eval/variables.h"
#include "builds/make/syntax.h"

namespace kernfit::builds::make {

struct RecipeLine {
  Traced text;
  FileSpan where;
  FileSpan doubt;  // the undecided conditional that it stands in
};

struct Rule {
  std::vector<std::string> targets;
  std::vector<std::string> prerequisites;
  std::string target_pattern;  // of a static pattern rule
  std::vector<RecipeLine> recipe;
  FileSpan doubt;
  bool adds_recipe = false;  // written with "::", and so not replacing an earlier one
};

struct Assignment {
  std::string name;
  std::string operation;  // "=", ":=", "+=", "?=" or "!="
  Traced value;
  FileSpan where;
  bool overrides = false;
};

// How make is started.
struct MakeCall {
  std::string directory;
  std::string file;
  std::map<std::string, Traced> arguments;  // NAME=VALUE
  std::map<std::string, Traced> environment;
  std::vector<std::string> goals;
};

class Makefile {
 public:
  Makefile(const MakeCall& call, Reading& reading, Budget& budget);

  Traced expand(const Traced& text);
  Traced value_of(llvm::StringRef name);
  void assign(const Assignment& assignment);
  // Defines a variable in the innermost scope, as text that is not expanded again.
  void bind(llvm::StringRef name, const Traced& value);
  std::string path_of(llvm::StringRef name) const;
  // What a make that a recipe starts finds in its environment.
  std::map<std::string, Traced> exported();

  const MakeCall& call;
  Reading& reading;
  Budget& budget;
  Variables variables;
  std::deque<Rule> rules;
  std::vector<std::pair<std::string, Assignment>> target_assignments;  // by target or pattern
  std::vector<Assignment> assignments;                                 // the others that took place
  std::vector<std::pair<std::string, std::string>> search_paths;       // vpath's patterns and folders
  llvm::StringSet<> tested;      // the variables that conditionals found to be off
  Switches switches;             // only where the reading has traces
  llvm::StringSet<> referenced;  // the variables that were expanded since someone last cleared this
  Gaps gaps;
  bool has_one_shell = false;  // for all lines of a recipe

 private:
  struct Alternatives {
    Traced first;
    Traced second;
    FileSpan cause;
  };

  void include(const Document& document, FileSpan from);
  void run(const Traced& text);
  void run(const Script& script, size_t begin, size_t end);

  void run_statement(const Line& line);
  void run_assignment(Assignment assignment);
  llvm::StringRef origin_of(const std::string& name) const;
  bool run_directive(const Line& line);
  void run_include(const Traced& names, bool optional, FileSpan where);
  void run_rule(const Line& line);
  void stop(FileSpan where, const std::string& cause);

  void run_conditional(const Script& script, size_t index);
  Truth evaluate(const Traced& condition);
  // Expands one side of a condition, and gives the variables in it that a user may set.
  std::pair<Traced, std::vector<std::string>> expand_tested(const Traced& text);
  Traced merge(const Traced& first, const Traced& second, FileSpan cause);

  Traced expand_reference(const Traced& inner, llvm::StringRef so_far);
  std::optional<Traced> call_function(llvm::StringRef name, const Traced& arguments);
  std::optional<Traced> call_control_function(llvm::StringRef name, llvm::ArrayRef<Traced> arguments);
  Traced call_variable(llvm::ArrayRef<Traced> arguments);
  Traced run_shell(const Traced& command);

  llvm::StringSet<> simple_;
  llvm::StringSet<> overridden_;
  llvm::StringSet<> exported_;
  llvm::StringSet<> expanding_;
  bool exports_all_ = false;
  bool has_stray_line_ = false;
  std::deque<Alternatives> alternatives_;
  std::vector<const Document*> open_files_;
  Rule* current_rule_ = nullptr;
  FileSpan doubt_;
  int depth_ = 0;
  size_t undefined_reads_ = 0;
};

// make's functions on text, whose arguments are expanded. Nothing for another name.
std::optional<Traced> call_text_function(llvm::StringRef name, llvm::ArrayRef<Traced> arguments,
                                         Makefile& makefile);

// How many arguments a function takes at most; 0 if `name` is none.
size_t arity_of(llvm::StringRef name);

}  // namespace kernfit::builds::make
