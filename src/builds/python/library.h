#pragma once

#include "builds/eval/reading.h"
#include "builds/python/values.h"

namespace kernfit::builds::python {

struct Call {
  const Node& node;
  FileSpan doubt;  // the undecided condition that it is made under
  std::vector<Value> arguments;
  Members keywords;
  bool has_unknown_arguments = false;  // from a `*` or `**`

  // Null if it is not given.
  const Value* find(size_t position, llvm::StringRef name) const;
  // None if it is not given.
  Value argument(size_t position, llvm::StringRef name = "") const;
  Value keyword(llvm::StringRef name) const { return argument(SIZE_MAX, name); }
};

// A call that has PyTorch build an extension, or setuptools, which the script has then taught to run nvcc.
struct Extension {
  enum class Kind { setuptools, load, load_inline, without_torch };

  Kind kind = Kind::setuptools;
  FileSpan where;
  FileSpan doubt;  // the undecided condition that it is made under
  std::string name;
  Traced arch_list;  // TORCH_CUDA_ARCH_LIST at the call
  std::vector<Traced> sources;
  std::vector<Traced> flags;               // those that the script gives for nvcc
  std::vector<Traced> preprocessor_flags;  // from its macros and include folders
};

// The parts of Python's library and of PyTorch that setup scripts use. A call gives nothing if it is not
// known.
class Library {
 public:
  // With `unknown_switches`, a variable such as USE_CUDA that the environment lacks is unknown, not unset.
  Library(const Document& script, Reading& reading, Heap& heap, Budget& budget, bool unknown_switches)
      : script_(script),
        reading_(reading),
        heap_(heap),
        budget_(budget),
        unknown_switches_(unknown_switches) {}

  // The names that a script may use without defining them.
  Members predefined() const;
  Value attribute(const Value& owner, FileSpan name) const;
  std::optional<Value> call_method(const Value& owner, llvm::StringRef name, const Call& call);
  std::optional<Value> call_function(llvm::StringRef dotted, const Call& call);

  std::vector<Extension> extensions;

 private:
  std::optional<Value> call_path_method(const Traced& text, llvm::StringRef name, const Call& call);
  std::optional<Value> call_path_function(llvm::StringRef name, const Call& call);
  Value read_environment(llvm::StringRef function, const Call& call);
  std::optional<Value> run_command(const Call& call) const;
  Value list_folder(const Traced& folder, bool walks, FileSpan where);
  Value glob(const Traced& pattern);
  void add_extension(Extension::Kind kind, const Call& call);
  void add_jit_extension(bool is_inline, const Call& call);
  void add(Extension extension, const Call& call, const Value& include_dirs);

  const Document& script_;
  Reading& reading_;
  Heap& heap_;
  Budget& budget_;
  bool unknown_switches_;
};

}  // namespace kernfit::builds::python
