#pragma once

// Evaluates a CMake project without running anything. What only a real configure step can learn, such as the
// result of find_package or execute_process, is a marked value (see traced.h). An if() that depends on one
// runs both its sides and merges them (see variables.h).

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>

#include "builds/cmake/model.h"
#include "builds/eval/reading.h"
#include "builds/eval/variables.h"
#include "catalog/version.h"

namespace re2 {
class RE2;
}

namespace kernfit::builds::cmake {

using Arguments = llvm::ArrayRef<Traced>;

// Parsed files and compiled patterns, kept from one configuration to the next.
class ParseCache {
 public:
  ParseCache();
  ~ParseCache();

  const Script& script(const Document& document);
  // Null if the pattern is not valid.
  const re2::RE2* regex(llvm::StringRef pattern);

 private:
  std::map<const Document*, Script> scripts_;
  llvm::StringMap<std::unique_ptr<re2::RE2>> patterns_;
};

// What is decided before CMake starts.
struct Configuration {
  std::string name;
  llvm::StringMap<Traced> cache;
  llvm::StringMap<Traced> environment;
  std::string binary_directory;
  std::optional<catalog::Version> cmake_version;
};

// How a run of commands ended.
struct Flow {
  enum class Kind { next, continue_loop, break_loop, leave };

  Kind kind = Kind::next;
  FileSpan doubt;  // if set, it may also have reached its end
};

class Interpreter {
 public:
  Interpreter(Reading& reading, ParseCache& parsed, const Configuration& configuration);

  // Evaluates the project whose top CMakeLists.txt is in `source`.
  Model configure(llvm::StringRef source) &&;

  // The rest is for the commands.
  Reading& reading;
  ParseCache& parsed;
  const Configuration& configuration;
  Variables variables;
  Model model;
  Guards guards;
  Budget budget;
  Properties global_properties;
  std::vector<std::string> package_prefixes;  // "opencv_": variables that a package may have defined
  catalog::Version oldest_cmake{3, 22};

  const Command& command() const { return *command_; }
  FileSpan outermost_call() const { return outermost_call_; }
  Directory& directory() const { return *directory_; }
  bool defines_command(llvm::StringRef name) const { return functions_.contains(name.lower()); }

  // Nothing if the variable is not defined.
  std::optional<Traced> lookup(llvm::StringRef name);
  Traced get(llvm::StringRef name) { return lookup(name).value_or(Traced()); }
  void set(llvm::StringRef name, llvm::StringRef text) { variables.set(name, Traced(text)); }
  Traced mark(Traced::Mark kind) const { return {kind, command_->range}; }
  // `path` from the current source folder. It keeps its marks.
  Traced absolute(const Traced& path) const;
  Traced expand(const Argument& argument);
  std::vector<Traced> expand(const Command& command);

  // For arguments of the current command that count by their position. A variable that gives one must not
  // grow into a list.
  void note_counted(Arguments arguments);

  void include(const Document& document);
  void add_subdirectory(const std::string& source, const std::string& binary);

 private:
  struct Function {
    const Script* script;
    size_t index;  // of function() or macro()
    std::vector<Traced> parameters;
  };
  using Body = llvm::function_ref<Flow()>;

  Traced expand_reference(FileSpan text, size_t& at, llvm::StringRef so_far);
  Flow run(const Script& script, size_t begin, size_t end, bool ends_scope = false);
  Flow run_one(const Script& script, size_t index);
  Flow call(const Function& function, Arguments arguments);
  void capture_directory_flags();
  void stop(FileSpan where, const std::string& cause);

  Flow run_if(const Script& script, size_t index);
  Flow run_foreach(const Script& script, size_t index);
  Flow run_while(const Script& script, size_t index);
  Flow run_block(const Script& script, size_t index);
  Flow run_return();
  Flow run_either(FileSpan cause, Body first, Body second);
  Flow run_maybe(FileSpan cause, Body body);
  // Runs one turn of a loop, whose state is `loop`. False if no other follows.
  bool run_iteration(Flow& loop, FileSpan doubt, Body body);
  void note_guarded_default(const Script& script, size_t index);

  llvm::StringMap<Function> functions_;
  const llvm::StringMap<Traced>* macro_arguments_ = nullptr;
  std::vector<const Document*> open_files_;
  const Command* command_ = nullptr;
  const Script* directory_script_ = nullptr;
  Directory* directory_ = nullptr;
  FileSpan outermost_call_;
  bool flags_captured_ = false;
  size_t next_guard_ = 0;
  int depth_ = 0;
};

// The arguments of if(), elseif() or while().
Truth evaluate_condition(Interpreter& cmake, const Command& command);
Truth evaluate_condition(Interpreter& cmake, Arguments words);

// Searches `text` from `start` and sets CMAKE_MATCH_<n>. Returns the groups, the whole match first, which
// point into `text`; none if it does not match.
std::vector<llvm::StringRef> match_regex(Interpreter& cmake, llvm::StringRef pattern, const Traced& text,
                                         size_t start = 0);

// Sets CMAKE_MATCH_<n> for a search whose outcome is not known.
void set_unknown_matches(Interpreter& cmake, const Traced& mark);

}  // namespace kernfit::builds::cmake
