// The calls that create an OpenCL program, build it and take kernels from it: in the C API, the C++ bindings,
// Boost.Compute and PyOpenCL.

#include "base/error.h"
#include "embedded/api_calls.h"
#include "embedded/literals.h"
#include "embedded/opencl.h"
#include "embedded/opencl/stray_directives.h"

namespace kernfit::embedded::opencl {
namespace {

using llvm::ArrayRef;
using llvm::StringRef;
using Kind = Value::Kind;

// PyOpenCL gives a program's kernels as its attributes, beside these.
bool is_program_attribute(StringRef name) {
  return name.starts_with("_") || name.starts_with("get_") || name.starts_with("set_") ||
         name.starts_with("num_") ||
         llvm::is_contained({"build", "compile", "all_kernels", "binaries", "binary_sizes", "context",
                             "devices", "il", "int_ptr", "kernel_names", "reference_count", "source"},
                            name);
}

// Whether the file has what OpenCL C cannot have, and so is no header of a kernel.
bool shows_host_code(const Syntax& syntax) {
  for (size_t i = 0; i < syntax.size(); ++i)
    if ((syntax[i].is("main") && syntax[i + 1].is("(")) ||
        (syntax[i].is_any({"std", "cl"}) && syntax[i + 1].is("::")))
      return true;
  return false;
}

// PyOpenCL's "float a, float *x", in which every pointer is to global memory.
std::string global_parameters(StringRef list) {
  std::string parameters;
  for (const StringRef parameter : llvm::split(list, ','))
    parameters +=
        (parameter.contains('*') && !parameter.contains("global") ? "__global " : "") + parameter.str() + ",";
  return parameters;
}

// A class of PyOpenCL that writes a kernel around snippets.
struct Generator {
  StringRef name;
  StringRef parameters;  // after the context, in order
};

constexpr Generator kGenerators[] = {
    {"ElementwiseKernel", "arguments operation"},
    {"ReductionKernel", "dtype_out neutral reduce_expr map_expr arguments"},
    {"GenericScanKernel",
     "dtype arguments input_expr scan_expr neutral output_statement is_segment_start_expr"},
    {"InclusiveScanKernel", "dtype scan_expr neutral"},
    {"ExclusiveScanKernel", "dtype scan_expr neutral"}};

class Calls : public ApiCalls {
 public:
  using ApiCalls::ApiCalls;

  void finish(HostFile& file, ArrayRef<Stringified> macros) override {
    file.kernel_files = std::move(kernel_files_);
    if (!file.programs.empty() || calls_api_ || !file.loaded.empty() || shows_host_code(syntax_))
      file.stray_directives = host_pragmas(syntax_, macros);
    llvm::append_range(file.stray_directives, stringified_directives(syntax_, macros));
  }

 private:
  bool names_kernel_file(StringRef text) const override {
    return is_kernel_file(text) && text.rfind('.') > 0 && text.find_first_of(" \n*") == StringRef::npos;
  }

  void visit_literal(const Token& token) override {
    if (!is_kernel_file(token.text.drop_back())) return;
    const Text name = decode_literal(token, syntax_.language());
    if (names_kernel_file(name.bytes())) kernel_files_.push_back(name.bytes().str());
  }

  void visit_call(StringRef function, size_t parenthesis) override;
  void visit_method(size_t index) override;
  void create_from_strings(ArrayRef<TokenRange> arguments, size_t parenthesis);
  void create_from_snippets(const Generator& generator, size_t parenthesis);
  void create_from_argument(ArrayRef<TokenRange> arguments, size_t parenthesis);

  std::vector<std::string> kernel_files_;
  bool calls_api_ = false;
};

void Calls::visit_call(StringRef function, size_t parenthesis) {
  for (const Generator& generator : kGenerators)
    if (function == generator.name && syntax_.text().contains("pyopencl"))
      return create_from_snippets(generator, parenthesis);
  const bool creates =
      function == "Program" || function == "create_with_source" || function == "build_with_source";
  const bool requests = function == "clCreateKernel" ||
                        llvm::is_contained({"Kernel", "kernel", "KernelFunctor", "make_kernel"}, function);
  if (!creates && !requests && !function.starts_with("cl")) return;
  const auto arguments = syntax_.split(syntax_.inside(parenthesis));
  if (arguments.empty()) return;
  calls_api_ |=
      function.starts_with("clCreate") || function.starts_with("clGet") || function == "clBuildProgram";

  if (function == "clCreateProgramWithSource" && arguments.size() == 5)
    create_from_strings(arguments, parenthesis);
  if (creates) create_from_argument(arguments, parenthesis);
  if (function == "build_with_source")
    creations_.back().builds.push_back(options_of(arguments.size() > 2 ? arguments[2] : TokenRange{}));
  if (function == "Program" && syntax_[arguments.back().begin].is_any({"true", "CL_TRUE"}))
    creations_.back().builds.push_back(options_of({}));
  if ((function == "clBuildProgram" || function == "clCompileProgram") && arguments.size() > 3)
    if (Creation* creation = creation_of(arguments[0])) creation->builds.push_back(options_of(arguments[3]));
  if (requests && arguments.size() > 1) request(creation_of(arguments[0]), arguments[1]);
}

void Calls::visit_method(size_t index) {
  const StringRef name = syntax_[index].text;
  if (creations_.empty() || (!syntax_.python() && name != "build" && name != "create_kernel")) return;
  Creation* creation = receiver_of(index);
  if (creation == nullptr) return;

  const auto arguments =
      syntax_[index + 1].is("(") ? syntax_.split(syntax_.inside(index + 1)) : llvm::SmallVector<TokenRange>();
  if (name == "create_kernel" && !arguments.empty()) return request(creation, arguments[0]);
  if (syntax_.python() && !is_program_attribute(name) && !syntax_[index + 1].is("="))
    creation->requests.push_back({name.str(), {syntax_[index].offset, name.size()}});
  if (name != "build") return;
  // The options come first or after the devices, and only a string's type would tell the two apart.
  Options options = options_of({});
  for (TokenRange argument : arguments) {
    const bool keyword = syntax_[argument.begin + 1].is("=");
    if (keyword && !syntax_[argument.begin].is("options")) continue;
    if (keyword) argument.begin += 2;
    const bool devices = !syntax_.python() && (syntax_[argument.begin].is("{") ||
                                               syntax_[argument.begin].text.contains_insensitive("dev"));
    if (devices) continue;
    options = options_of(argument);
    break;
  }
  creation->builds.push_back(options);
}

void Calls::create_from_strings(ArrayRef<TokenRange> arguments, size_t parenthesis) {
  Value source = evaluator_.evaluate(arguments[2]);
  size_t count = 0;
  if (const Value number = evaluator_.evaluate(arguments[1]); number.kind == Kind::number)
    StringRef(syntax_[number.index].text).consumeInteger(0, count);
  if (count > 0 && count < source.items.size()) source.items.resize(count);

  const Value lengths = evaluator_.evaluate(arguments[3]);
  const ArrayRef<Value> strings = source.kind == Kind::list ? ArrayRef(source.items) : ArrayRef(source);
  const ArrayRef<Value> numbers = lengths.kind == Kind::list ? ArrayRef(lengths.items) : ArrayRef(lengths);
  for (const auto& [string, number] : llvm::zip(strings, numbers))
    if (number.kind == Kind::number && !syntax_[number.index].is("0"))
      lengths_.push_back({number.index, string.text});
  const Token& name = syntax_[arguments[3].end - 1];
  if (!is_null(arguments[3]) && name.kind == TokenKind::word &&
      !syntax_[arguments[3].end - 2].is_any({".", "->"}) &&
      evaluator_.variables().find(name.text, parenthesis) == nullptr)
    lengths_.push_back({Syntax::kNone, joined(source).text});
  create(source, parenthesis);
}

void Calls::create_from_snippets(const Generator& generator, size_t parenthesis) {
  const auto arguments = syntax_.split(syntax_.inside(parenthesis));
  // The first argument is the context, where CuPy's and PyCUDA's classes of the same names take a string.
  if (arguments.empty() || evaluator_.evaluate(arguments[0]).kind == Kind::text) return;
  const auto in_order = llvm::to_vector(llvm::split(generator.parameters, ' '));
  const auto find = [&](StringRef keyword) {
    const auto* place = llvm::find(in_order, keyword);
    const TokenRange value =
        argument_of(parenthesis, place == in_order.end() ? kNamed : place - in_order.begin() + 1, keyword);
    return !value.empty() && syntax_[value.begin].is("None") ? TokenRange() : value;
  };

  Value source{.kind = Kind::list};
  const auto supply = [&](StringRef code) { source.items.push_back(supplied(code)); };
  const auto add = [&](StringRef before, StringRef keyword, StringRef after) {
    if (find(keyword).empty()) return;
    supply(before);
    source.items.push_back(evaluator_.evaluate(find(keyword)));
    supply(after);
  };
  std::string declared;
  if (const TokenRange list = find("arguments"); !list.empty()) {
    const Value parameters = evaluator_.evaluate(list);
    if (is_known(parameters))
      declared = global_parameters(parameters.text.bytes());
    else
      source.extent = Extent::fragment;
  }
  if (StringRef(declared).contains("cfloat_t") || StringRef(declared).contains("cdouble_t"))
    supply("#include <pyopencl-complex.h>\n");
  supply("#define PYOPENCL_ELWISE_CONTINUE return\n");
  add("", "preamble", "\n");
  const TokenRange dtype = find(in_order.front());
  const StringRef type = numpy_type(dtype.empty() ? "" : syntax_[dtype.end - 1].text);
  supply("__kernel void pyopencl_kernel(" + declared +
         "long pyopencl_n) {\n{\nconst long n = pyopencl_n;\nlong i = get_global_id(0);\n");
  // A type that is chosen at run time is read as int, which gives no finding about precision.
  if (type.empty() && in_order.front() != "arguments") source.extent = Extent::fragment;
  supply(formatted("typedef {0} out_type;\n", type.empty() ? "int" : type));
  for (const StringRef combining : {"reduce_expr", "scan_expr"})
    add("{ out_type a = 0, b = 0; bool across_seg_boundary = false; a = (", combining, "\n); }\n");
  supply("{\n");
  add("", "loop_prep", "\n;\n");
  for (const StringRef expression : {"map_expr", "input_expr", "is_segment_start_expr"})
    add("(void)(", expression, "\n);\n");
  add("", "operation", "\n;\n");
  add("const long N = n; out_type item = 0, prev_item = 0, last_item = 0;\n", "output_statement", "\n;\n");
  supply("}}}\n");
  create(source, parenthesis);
  creations_.back().builds.push_back(options_of(find("options")));
}

void Calls::create_from_argument(ArrayRef<TokenRange> arguments, size_t parenthesis) {
  for (const TokenRange argument : arguments.take_front(2))
    if (const Value source = evaluator_.evaluate(argument);
        source.kind == Kind::text || source.kind == Kind::list)
      return create(source, parenthesis);
  create({}, parenthesis);
}

bool may_hold_kernel(StringRef literal) {
  return llvm::any_of(std::array{"kernel ", "__kernel", "kernel\\n", "kernel\n", "kernel\r"},
                      [&](StringRef mark) { return literal.contains(mark); });
}

}  // namespace

const KernelLanguage& language() {
  static constexpr KernelLanguage kOpencl{may_hold_kernel, kernel_at, find_kernels,
                                          [](Statements& statements) -> std::unique_ptr<ApiCalls> {
                                            return std::make_unique<Calls>(statements);
                                          }};
  return kOpencl;
}

}  // namespace kernfit::embedded::opencl
