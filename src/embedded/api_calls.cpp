#include "embedded/api_calls.h"

#include "embedded/kernels.h"
#include "embedded/placeholders.h"
#include "embedded/recognise.h"

namespace kernfit::embedded {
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

bool is_null(const Syntax& syntax, Range range) {
  return range.empty() || (range.size() == 1 && syntax[range.begin].is_any({"NULL", "nullptr", "0", "None"}));
}

bool is_string(const Value& value) { return value.kind == Kind::text || value.kind == Kind::list; }

}  // namespace

bool names_kernel_file(StringRef text) {
  return is_kernel_file(text) && text.rfind('.') > 0 && text.find_first_of(" \n*") == StringRef::npos;
}

void ApiCalls::visit(size_t index) {
  const Token& token = syntax_[index];
  if (token.is(",")) visit_length(index);
  if (token.kind != TokenKind::word) return;
  if (syntax_[index - 1].is_any({".", "->"})) visit_method(index);
  if (!syntax_[index + 1].is_any({"(", "{"})) return;
  // `cl::Kernel kernel(program, "name")` calls its type.
  const bool declared = statements_.is_declared(index);
  visit_call(declared ? statements_.type_before(index) : token.text, index + 1);
}

void ApiCalls::visit_call(StringRef function, size_t parenthesis) {
  const bool creates =
      function == "Program" || function == "create_with_source" || function == "build_with_source";
  const bool requests = function == "clCreateKernel" ||
                        llvm::is_contained({"Kernel", "kernel", "KernelFunctor", "make_kernel"}, function);
  if (!creates && !requests && !function.starts_with("cl")) return;
  const auto arguments = syntax_.split(syntax_.inside(parenthesis));
  if (arguments.empty()) return;
  any_ |= function.starts_with("clCreate") || function.starts_with("clGet") || function == "clBuildProgram";

  if (function == "clCreateProgramWithSource" && arguments.size() == 5)
    create_from_strings(arguments, parenthesis);
  if (creates) create_from_argument(arguments, parenthesis);
  if (function == "build_with_source")
    creations_.back().builds.push_back(options_of(arguments.size() > 2 ? arguments[2] : Range{}));
  if (function == "Program" && syntax_[arguments.back().begin].is_any({"true", "CL_TRUE"}))
    creations_.back().builds.push_back(options_of({}));
  if ((function == "clBuildProgram" || function == "clCompileProgram") && arguments.size() > 3)
    if (Creation* creation = creation_of(arguments[0])) creation->builds.push_back(options_of(arguments[3]));
  if (requests && arguments.size() > 1) request(creation_of(arguments[0]), arguments[1]);
}

void ApiCalls::visit_method(size_t index) {
  const StringRef name = syntax_[index].text;
  if (creations_.empty() || (!syntax_.python() && name != "build" && name != "create_kernel")) return;
  size_t begin = index - 1;
  for (int step = 0; step < Evaluator::kMaxDepth && syntax_[begin].is_any({".", "->", "::"}); ++step) {
    begin = syntax_.previous(begin);
    if (syntax_[begin].is("(")) --begin;
    if (!syntax_[begin - 1].is_any({".", "->", "::"})) break;
    --begin;
  }
  Creation* creation = begin < index ? creation_of({begin, index - 1}) : nullptr;
  if (creation == nullptr) return;

  const auto arguments =
      syntax_[index + 1].is("(") ? syntax_.split(syntax_.inside(index + 1)) : llvm::SmallVector<Range>();
  if (name == "create_kernel" && !arguments.empty()) return request(creation, arguments[0]);
  if (syntax_.python() && !is_program_attribute(name) && !syntax_[index + 1].is("="))
    creation->requests.push_back({name.str(), {syntax_[index].offset, name.size()}});
  if (name != "build") return;
  // The options come first or after the devices, and only a string's type would tell the two apart.
  Options options = options_of({});
  for (Range argument : arguments) {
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

// `(source, 213)`, as in a pair, a std::string or a memcpy.
void ApiCalls::visit_length(size_t index) {
  const Token& last = syntax_[index - 1];
  if (syntax_.python() || (last.kind != TokenKind::word && last.kind != TokenKind::string)) return;
  if (!syntax_[index + 2].is_any({",", ")", "}"})) return;
  const Value number = evaluator_.evaluate({index + 1, index + 2});
  // No kernel is shorter than ten bytes, and most such numbers are.
  if (number.kind != Kind::number || syntax_[number.index].text.size() < 2) return;
  const Value source = evaluator_.evaluate(syntax_.expression_around(index - 1));
  if (is_length_of(syntax_[number.index], source.text)) measures_.push_back({number.index, source.text});
}

void ApiCalls::create_from_strings(ArrayRef<Range> arguments, size_t parenthesis) {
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
      measures_.push_back({number.index, string.text});
  const Token& name = syntax_[arguments[3].end - 1];
  if (!is_null(syntax_, arguments[3]) && name.kind == TokenKind::word &&
      !syntax_[arguments[3].end - 2].is_any({".", "->"}) &&
      evaluator_.variables().find(name.text, parenthesis) == nullptr)
    measures_.push_back({Syntax::kNone, joined(source).text});
  create(source, parenthesis);
}

void ApiCalls::create_from_argument(ArrayRef<Range> arguments, size_t parenthesis) {
  for (const Range argument : arguments.take_front(2))
    if (const Value source = evaluator_.evaluate(argument); is_string(source))
      return create(source, parenthesis);
  create({}, parenthesis);
}

void ApiCalls::create(const Value& source, size_t parenthesis) {
  const size_t program = creations_.size();
  const size_t function = parenthesis - 1;
  evaluator_.define_program(parenthesis, program);
  size_t target = function;
  if (statements_.is_declared(function)) {
    evaluator_.variables().set(syntax_[function].text, {.value = {.kind = Kind::program, .index = program},
                                                        .scope_end = syntax_.block_end(function)});
  } else {
    while (syntax_[target - 1].is_any({".", "::"})) target -= 2;
    target = syntax_[target - 1].is("=") ? target - 2 : Syntax::kNone;
  }
  creations_.push_back({joined(source), syntax_[target].text.str()});
}

void ApiCalls::request(Creation* creation, Range name) {
  const Value value = evaluator_.evaluate(name);
  if (creation == nullptr || value.kind != Kind::text || value.text.has_holes() || value.text.bytes().empty())
    return;
  creation->requests.push_back(
      {value.text.bytes().str(), value.text.source_of({0, value.text.bytes().size()})});
}

ApiCalls::Creation* ApiCalls::creation_of(Range expression) {
  if (syntax_[expression.end - 1].is(")") && syntax_[expression.end - 2].is("(") && expression.size() == 3)
    expression.end -= 2;
  if (const Value value = evaluator_.evaluate(expression); value.kind == Kind::program)
    return &creations_[value.index];
  const Name name = evaluator_.name_at(expression.begin);
  if (name.end != expression.end) return nullptr;
  Variable* variable = evaluator_.variables().find(name.key, expression.begin);
  if (variable != nullptr && !variable->expression.empty())
    return syntax_.python() ? nullptr : creation_by_wrapper(*variable);
  // A global or member that another function set. A parameter may be any program.
  const bool is_parameter = variable != nullptr && variable->expression.end > 0;
  const bool only = creations_.size() == 1 && creations_[0].target == syntax_[name.end - 1].text;
  return only && !is_parameter ? creations_.data() : nullptr;
}

// `program = build(context, source)`, with a function of the project's own.
ApiCalls::Creation* ApiCalls::creation_by_wrapper(Variable& variable) {
  const size_t parenthesis = syntax_.previous(variable.expression.end);
  if (!syntax_[parenthesis].is("(")) return nullptr;
  std::vector<Value> sources;
  for (const Range argument : syntax_.split(syntax_.inside(parenthesis))) {
    Value value = evaluator_.evaluate(argument);
    if (names_kernel_file(value.text.bytes()))
      sources.emplace_back();
    else if (!find_kernels(value.text.bytes()).empty())
      sources.push_back(std::move(value));
  }
  if (sources.size() != 1) return nullptr;
  sources[0].extent = std::max(sources[0].extent, Extent::presumed);
  variable.value = {.kind = Kind::program, .index = creations_.size()};
  return &creations_.emplace_back(Creation{std::move(sources[0])});
}

Options ApiCalls::options_of(Range expression) {
  if (is_null(syntax_, expression)) return {.complete = true};
  Value space{.kind = Kind::text};
  space.text.add(" ", {}, Piece::Kind::supplied);
  const Value value = joined(evaluator_.evaluate(expression), space);
  if (value.kind != Kind::text) return {};
  if (!value.text.has_holes()) return {value.text.bytes().str(), true};

  std::string marked;
  for (const Piece& piece : value.text.pieces())
    marked += piece.is_hole() ? StringRef(kUnknownName)
                              : value.text.bytes().substr(piece.bytes.offset, piece.bytes.length);
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(marked, words);
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool takes_next = (words[i] == "-D" || words[i] == "-I") && i + 1 < words.size();
    const std::string option = takes_next ? (words[i] + words[i + 1]).str() : words[i].str();
    i += static_cast<size_t>(takes_next);
    if (!StringRef(option).contains(kUnknownName)) options.known += option + " ";
  }
  return options;
}

}  // namespace kernfit::embedded
