#pragma once

// Evaluates a setup.py without running it. Values live in a table. A variable holds their numbers as words of
// a traced string, and so does a list, which lets variables.h merge the sides of an undecided `if`: the
// result is a variable with several candidates, or a list with doubtful items.

#include <deque>

#include "builds/eval/reading.h"
#include "builds/eval/variables.h"
#include "builds/python/syntax.h"

namespace kernfit::builds::python {

struct Value {
  enum class Kind { unknown, none, boolean, number, text, version, list, dictionary, function, module };

  Kind kind = Kind::unknown;
  Traced text;  // a mark if unknown; "1" or "" for a boolean; the dotted name of something imported
  const Node* definition = nullptr;
};

// The numbers of the values that something may be.
using Handle = Traced;

struct Call {
  const Node& node;
  std::vector<Handle> arguments;
  llvm::StringMap<Handle> keywords;

  // Empty if it is not given.
  Handle argument(size_t position, llvm::StringRef name = "") const {
    return position < arguments.size() ? arguments[position] : keywords.lookup(name);
  }
};

// A CUDAExtension, or the sources of a JIT load().
struct Extension {
  Range where;
  Range doubt;  // the undecided condition that it is made under
  std::string name;
  std::vector<Traced> sources;
  std::vector<Traced> flags;  // for nvcc, with its macros and include folders
};

class Interpreter {
 public:
  Interpreter(const Document& script, Reading& reading, const llvm::StringMap<Traced>& environment);

  void run(const Node& module) { execute(module); }
  // Empty if it is not set.
  Traced environment(llvm::StringRef name) const { return variables_.get(("env " + name).str()); }

  std::vector<Extension> extensions;
  // Whether a switch such as USE_CUDA that the environment lacks is unknown, not unset.
  bool doubts_switches = false;
  Budget budget;

 private:
  using Kind = Value::Kind;

  // interpreter.cpp
  void execute(const Node& statement);
  void execute_block(llvm::ArrayRef<Node> statements);
  void execute_choice(const Node& choice);
  void execute_assignment(const Node& assignment);
  void run_either(Range cause, Variables::Body first, Variables::Body second);
  std::string variable_named(const Node& name) const;
  void for_each(const Node& variable, const Handle& list, llvm::function_ref<void(Range doubt)> body);
  void assign(const Node& target, const Handle& value);
  Handle evaluate(const Node& node);
  Handle evaluate_name(const Node& node);
  Handle evaluate_collection(const Node& node);
  Handle evaluate_operation(const Node& node);
  Handle evaluate_call(const Node& node);
  Handle call_defined(const Node& function, const Call& call);

  // values.cpp
  Handle make(Kind kind, Traced text = {}, const Node* definition = nullptr);
  Handle make_text(Traced text) { return make(Kind::text, std::move(text)); }
  Handle make_truth(Truth truth, Range where);
  Handle make_unknown(Range where, Traced::Mark mark = Traced::kUnknown) {
    return make(Kind::unknown, {mark, where});
  }
  Handle make_list(const Handle& items);
  Handle make_list_of_texts(llvm::ArrayRef<Traced> texts);
  bool is_environment(const Handle& handle) const;
  // The one value, or an unknown one if there are several candidates.
  Value value_of(const Handle& handle) const;
  Traced text_of(const Handle& handle) const;
  Truth truth_of(const Handle& handle) const;
  // The items of a list, doubtful where the list or the item is.
  Handle items_of(const Handle& list) const;
  std::vector<Traced> texts_of(const Handle& list) const;
  void extend(const Handle& list, const Handle& items);
  void set_member(const Handle& dictionary, llvm::StringRef key, const Handle& value);
  Handle element(const Handle& container, const Handle& key, Range where);
  Truth compare(const Handle& left, llvm::StringRef sign, const Handle& right) const;
  Handle combine(const Handle& left, llvm::StringRef sign, const Handle& right, Range where);

  // library.cpp
  Handle attribute(const Handle& owner, const Node& node);
  std::optional<Handle> call_method(const Handle& owner, llvm::StringRef name, const Call& call);
  std::optional<Handle> call_text_method(const Traced& text, llvm::StringRef name, const Call& call);
  std::optional<Handle> call_library(llvm::StringRef name, const Call& call);
  std::optional<Handle> call_path_function(llvm::StringRef name, const Call& call);
  Handle read_environment(llvm::StringRef function, const Call& call);
  Handle toolkit_version(const Call& call);
  Handle glob(const Traced& pattern);
  void add_extension(const Call& call);

  const Document& script_;
  Reading& reading_;
  std::deque<Value> values_;
  Variables variables_;
  Handle returned_;
  Range doubt_;
  std::string frame_;  // what the names of the current function's variables start with
  size_t frames_ = 0;
  int depth_ = 0;
};

}  // namespace kernfit::builds::python
