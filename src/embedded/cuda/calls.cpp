// The calls that compile CUDA at run time. Some take a whole program. Others take parts, such as the
// parameters and the body of an element-wise kernel, which are put together here much as their library does
// it.

#include <llvm/ADT/StringSwitch.h>

#include <set>

#include "base/error.h"
#include "embedded/api_calls.h"
#include "embedded/cuda.h"

namespace kernfit::embedded::cuda {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

Value concatenated(std::initializer_list<Value> parts) {
  return joined({.kind = Kind::list, .items = parts});
}

// The C++ type for a name of NumPy's.
std::string type_named(StringRef name) {
  // CUDA's atomics take `long long`.
  return llvm::StringSwitch<StringRef>(name)
      .Case("int64", "long long")
      .Case("uint64", "unsigned long long")
      .Case("complex64", "complex<float>")
      .Case("complex128", "complex<double>")
      .Default(numpy_type(name).empty() ? name : numpy_type(name))
      .str();
}

// What a kernel's code shows of one of its parameters.
struct ParameterUse {
  bool is_array = false;
  bool is_integer = false;
};

ParameterUse use_of(StringRef name, llvm::ArrayRef<Token> code) {
  const auto needs_integers = [&](size_t at) { return at < code.size() && code[at].is_any({"%", "^", "|"}); };
  ParameterUse use;
  bool is_named = false;
  for (const auto& [index, token] : llvm::enumerate(code)) {
    if (!token.is(name)) continue;
    size_t after = index + 1;
    const bool is_subscripted = after < code.size() && code[after].is("[");
    use.is_array |= is_subscripted || (after < code.size() && code[after].is("."));
    is_named = true;
    for (int depth = 0; is_subscripted && after < code.size() && (depth > 0 || code[after].is("[")); ++after)
      depth += code[after].is("[") - code[after].is("]");
    use.is_integer |= needs_integers(index - 1) || needs_integers(after);
  }
  use.is_array |= !is_named;
  return use;
}

// CuPy's parameters, such as "raw T x, float32 y", in C++.
struct CupyParameters {
  std::vector<Token> code;  // that uses them
  std::string declarations;
  std::set<std::string> generic_types;   // which are single letters
  std::string integer_types = "IJKLMN";  // by custom, these stand for the types of indices
  std::string last_type;

  void add(StringRef list, StringRef qualifier) {
    for (const StringRef parameter : llvm::split(list, ',')) {
      llvm::SmallVector<StringRef> words;
      llvm::SplitString(parameter, words);
      if (words.size() < 2) continue;
      const StringRef type = words[words.size() - 2];
      if (type.size() == 1) generic_types.insert(type.str());
      const ParameterUse use = use_of(words.back(), code);
      if (type.size() == 1 && use.is_integer) integer_types += type;
      last_type = type_named(type);
      // A raw input that the caller gives a number is that number.
      declarations += words[0] == "raw" && (use.is_array || qualifier.empty())
                          ? formatted("CArray<{0}> {1}, ", last_type, words.back())
                          : formatted("{0} {1}& {2}, ", qualifier, last_type, words.back());
    }
  }

  std::string instance_of(StringRef letter, StringRef real) const {
    return StringRef(integer_types).contains(letter) ? "int"
           : letter == "C"                           ? formatted("complex<{0}>", real)
                                                     : real.str();
  }

  // A kernel with this body. A generic one is instantiated for float and for double.
  Value kernel(const Value& preamble, const Value& body) const {
    const std::string signature =
        formatted("__global__ void __cupy_kernel({0}CIndexer<1> _ind) {{\n", declarations);
    const Value library = supplied("#include <cupy/carray.cuh>\n");
    if (generic_types.empty())
      return concatenated({library, preamble, supplied("\n" + signature), body, supplied(";\n}\n")});
    // The preamble may use the types too.
    std::string typedefs;
    std::vector<std::string> floats, doubles;
    for (const std::string& letter : generic_types) {
      typedefs += formatted("typedef {0} {1};\n", floats.emplace_back(instance_of(letter, "float")), letter);
      doubles.push_back(instance_of(letter, "double"));
    }
    return concatenated(
        {library, supplied(typedefs), preamble,
         supplied("\ntemplate <class " + llvm::join(generic_types, ", class ") + "> " + signature), body,
         supplied(formatted(
             ";\n}\nvoid __cupy_instantiate() {{ (void)&__cupy_kernel<{0}>, (void)&__cupy_kernel<{1}>; }\n",
             llvm::join(floats, ", "), llvm::join(doubles, ", ")))});
  }
};

class Calls : public ApiCalls {
 public:
  using ApiCalls::ApiCalls;

 private:
  void visit_call(StringRef function, size_t parenthesis) override {
    if (!syntax_[parenthesis].is("(") || syntax_[parenthesis - 2].is_any({"def", "class"})) return;
    parenthesis_ = parenthesis;
    const bool python = syntax_.python();
    if (function == "RawKernel" || function == "RawModule")
      add(text(0, "code"), argument(function == "RawKernel" ? 2 : kNamed, "options"));
    else if (function == "compile_with_cache")
      add(text(0, "source"), argument(1, "options"));
    else if (function == "SourceModule" || function == "DynamicSourceModule")
      add(text(0, "source"), argument(2, "options"));
    else if (function == "_compile_kernel")
      add(text(0, "kernel_source"), argument(kNamed, "nvcc_options"));
    else if (function == "load_inline")
      add_inline_extension();
    else if (function == "nvrtcCreateProgram")
      create(text(python ? 0 : 1, "src"), parenthesis);
    else if (function == "nvrtcCompileProgram" && !creations_.empty())
      creations_.back().builds.push_back(options_of(argument(2, "options")));
    else if (function == "ElementwiseKernel" || function == "ReductionKernel")
      add_generated(function);
  }

  void visit_method(size_t /*index*/) override {}

  // Of the call that is being read. Empty if it is not given.
  TokenRange argument(size_t position, StringRef keyword) const {
    return argument_of(parenthesis_, position, keyword);
  }

  Value text(size_t position, StringRef keyword) {
    const TokenRange range = argument(position, keyword);
    return is_null(range) ? supplied("") : joined(evaluator_.evaluate(range), supplied("\n"));
  }

  void add(const Value& source, TokenRange options) {
    create(source, parenthesis_);
    creations_.back().builds.push_back(options_of(options));
  }

  // The C++ sources follow the CUDA ones, since they hold the checks of the tensors, and then the bindings
  // that PyTorch writes for `functions`.
  void add_inline_extension() {
    Value source = text(2, "cuda_sources");
    if (source.kind != Kind::text || find_kernels(source.text.bytes()).empty()) return;
    source = concatenated({supplied("#include <torch/types.h>\n#include <cuda.h>\n"), source});
    if (const Value host = text(1, "cpp_sources"); is_known(host)) {
      source = concatenated({source, supplied("\n#include <torch/extension.h>\n"), host});
      std::string bindings;
      if (const Value functions = text(kNamed, "functions"); is_known(functions))
        for (const Token& name : code_tokens(functions.text.bytes()))
          bindings += formatted("m.def(\"{0}\", {0}); ", name.text);
      append(source, supplied("\nstatic void __torch_bindings(pybind11::module_& m) { " + bindings + "}\n"));
    }
    add(source, argument(kNamed, "extra_cuda_cflags"));
    creations_.back().is_torch_extension = true;
  }

  // PyOpenCL has classes of the same names, whose first argument is a context.
  void add_generated(StringRef function) {
    const bool is_pycuda =
        syntax_.text().contains("pycuda") && !syntax_[parenthesis_ - 3].is_any({"cp", "cupy"});
    if (syntax_.text().contains("pyopencl") && !syntax_.text().contains("cupy") && !is_pycuda) return;
    const bool reduces = function == "ReductionKernel";
    const Value source = is_pycuda ? pycuda_kernel(reduces) : cupy_kernel(reduces);
    // A kernel whose parts cannot be followed is all hole, so that it is not passed over in silence.
    Value hole{.kind = Kind::text};
    hole.text.add_hole({syntax_[parenthesis_ - 1].offset, function.size()});
    add(source.kind == Kind::text
            ? source
            : concatenated({supplied("__global__ void __unknown() {\n"), hole, supplied("\n}")}),
        argument(kNamed, "options"));
  }

  Value cupy_kernel(bool reduces) {
    const Value inputs = text(0, "in_params");
    const Value outputs = text(1, "out_params");
    const Value operation = text(2, reduces ? "map_expr" : "operation");
    if (!is_known(inputs) || !is_known(outputs) || operation.kind != Kind::text) return {};
    const Value all_code = concatenated(
        {operation, supplied("\n"), text(kNamed, "loop_prep"), supplied("\n"), text(kNamed, "after_loop")});
    CupyParameters parameters{code_tokens(all_code.text.bytes())};
    parameters.add(inputs.text.bytes(), "const");
    parameters.add(outputs.text.bytes(), "");
    const Value preamble = text(kNamed, "preamble");
    if (!reduces)
      return parameters.kernel(
          preamble, concatenated({text(kNamed, "loop_prep"), supplied(";\nCUPY_FOR(i, _ind.size()) {\n"),
                                  operation, supplied(";\n}\n"), text(kNamed, "after_loop")}));
    const Value type = text(kNamed, "reduce_type");
    return parameters.kernel(
        preamble,
        concatenated({supplied("typedef "),
                      type.text.pieces().empty() ? supplied(parameters.last_type) : type,
                      supplied(" _type_reduce;\nconst CIndexer<1> _in_ind = _ind, _out_ind = _ind;\n"
                               "const int _i = threadIdx.x, _j = _i, _J = _i;\nconst _type_reduce _mapped("),
                      operation, supplied(");\n{ _type_reduce a = _mapped, b = _mapped;\na = "),
                      text(3, "reduce_expr"), supplied(";\n"), text(4, "post_map_expr"), supplied("; }")}));
  }

  Value pycuda_kernel(bool reduces) {
    const Value parameters = text(reduces ? 4 : 0, "arguments");
    Value body = text(reduces ? 3 : 1, reduces ? "map_expr" : "operation");
    if (parameters.kind != Kind::text || parameters.text.bytes().empty() || body.kind != Kind::text)
      return {};
    if (reduces) {
      const bool is_float = syntax_[argument(0, "dtype_out").end - 1].is("float32");
      body = concatenated({supplied(formatted("typedef {0} out_type;\nconst out_type _mapped = ",
                                              is_float ? "float" : "double")),
                           body.text.bytes().empty() ? supplied("0") : body,
                           supplied(";\n{ const out_type a = _mapped, b = _mapped;\n*(out_type*)_out = "),
                           text(2, "reduce_expr"), supplied("; }")});
    }
    return concatenated(
        {supplied(syntax_.text().contains("complex") ? "#include <pycuda-complex.hpp>\n" : ""),
         text(kNamed, "preamble"), supplied("\n__global__ void __pycuda_kernel("), parameters,
         supplied(", void* _out) {\nconst unsigned long n = gridDim.x;\nunsigned i = threadIdx.x;\n"),
         text(kNamed, "loop_prep"), supplied(";\n"), body, supplied(";\n}\n")});
  }

  size_t parenthesis_ = 0;
};

}  // namespace

const KernelLanguage& language() {
  static constexpr KernelLanguage kCuda{[](StringRef literal) { return literal.contains("__global__"); },
                                        kernel_at, find_kernels,
                                        [](Statements& statements) -> std::unique_ptr<ApiCalls> {
                                          return std::make_unique<Calls>(statements);
                                        }};
  return kCuda;
}

}  // namespace kernfit::embedded::cuda
