#include "embedded/api_calls.h"

#include "embedded/kernels.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded {

using llvm::StringRef;
using Kind = Value::Kind;

bool ApiCalls::is_null(TokenRange range) const {
  return range.empty() ||
         (range.size() == 1 && syntax_[range.begin].is_any({"NULL", "nullptr", "0", "None"}));
}

Value supplied(llvm::StringRef code) {
  Value value{.kind = Value::Kind::text};
  value.text.add(code, {}, Piece::Kind::supplied);
  return value;
}

bool is_known(const Value& value) { return value.kind == Kind::text && !value.text.has_holes(); }

llvm::StringRef numpy_type(llvm::StringRef name) {
  static constexpr std::pair<llvm::StringRef, llvm::StringRef> kTypes[] = {{"float32", "float"},
                                                                           {"float64", "double"},
                                                                           {"bool_", "bool"},
                                                                           {"int8", "signed char"},
                                                                           {"uint8", "unsigned char"},
                                                                           {"int16", "short"},
                                                                           {"uint16", "unsigned short"},
                                                                           {"int32", "int"},
                                                                           {"uint32", "unsigned"},
                                                                           {"int64", "long"},
                                                                           {"uint64", "unsigned long"}};
  const auto* row = std::ranges::find(kTypes, name, &std::pair<llvm::StringRef, llvm::StringRef>::first);
  return row == std::end(kTypes) ? "" : row->second;
}

TokenRange ApiCalls::argument_of(size_t parenthesis, size_t position, llvm::StringRef keyword) const {
  const auto arguments = syntax_.split(syntax_.inside(parenthesis));
  for (const auto& [index, range] : llvm::enumerate(arguments)) {
    const bool is_named = syntax_[range.begin + 1].is("=");
    if (is_named ? syntax_[range.begin].is(keyword) : index == position)
      return {range.begin + (is_named ? 2 : 0), range.end};
  }
  return {};
}

void ApiCalls::visit(size_t index) {
  const Token& token = syntax_[index];
  if (token.is(",")) visit_length(index);
  if (token.kind == TokenKind::string) visit_literal(token);
  if (token.kind != TokenKind::word) return;
  if (syntax_[index - 1].is_any({".", "->"})) visit_method(index);
  if (!syntax_[index + 1].is_any({"(", "{"})) return;
  // `cl::Kernel kernel(program, "name")` calls its type.
  const bool declared = statements_.is_declared(index);
  visit_call(declared ? statements_.type_before(index) : token.text, index + 1);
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
  if (is_length_of(syntax_[number.index], source.text)) lengths_.push_back({number.index, source.text});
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

void ApiCalls::request(Creation* creation, TokenRange name) {
  const Value value = evaluator_.evaluate(name);
  if (creation == nullptr || !is_known(value) || value.text.bytes().empty()) return;
  creation->requests.push_back(
      {value.text.bytes().str(), value.text.source_of({0, value.text.bytes().size()})});
}

ApiCalls::Creation* ApiCalls::creation_of(TokenRange expression) {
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

ApiCalls::Creation* ApiCalls::receiver_of(size_t index) {
  size_t begin = index - 1;
  for (int step = 0; step < Evaluator::kMaxDepth && syntax_[begin].is_any({".", "->", "::"}); ++step) {
    begin = syntax_.previous(begin);
    if (syntax_[begin].is("(")) --begin;
    if (!syntax_[begin - 1].is_any({".", "->", "::"})) break;
    --begin;
  }
  return begin < index ? creation_of({begin, index - 1}) : nullptr;
}

// `program = build(context, source)`, with a function of the project's own.
ApiCalls::Creation* ApiCalls::creation_by_wrapper(Variable& variable) {
  const size_t parenthesis = syntax_.previous(variable.expression.end);
  if (!syntax_[parenthesis].is("(")) return nullptr;
  std::vector<Value> sources;
  for (const TokenRange argument : syntax_.split(syntax_.inside(parenthesis))) {
    Value value = evaluator_.evaluate(argument);
    if (names_kernel_file(value.text.bytes()))
      sources.emplace_back();
    else if (!evaluator_.kernel_language().find_kernels(value.text.bytes()).empty())
      sources.push_back(std::move(value));
  }
  if (sources.size() != 1) return nullptr;
  sources[0].extent = std::max(sources[0].extent, Extent::presumed);
  variable.value = {.kind = Kind::program, .index = creations_.size()};
  return &creations_.emplace_back(Creation{std::move(sources[0])});
}

Options ApiCalls::options_of(TokenRange expression) {
  if (is_null(expression)) return {.complete = true};
  const Value value = joined(evaluator_.evaluate(expression), supplied(" "));
  if (value.kind != Kind::text) return {};
  const Span where = value.text.source_of({value.text.bytes().find("arch"), 1});
  if (!value.text.has_holes()) return {value.text.bytes().str(), true, where};

  std::string marked;
  for (const Piece& piece : value.text.pieces())
    marked += piece.is_hole() ? StringRef(kUnknownName)
                              : value.text.bytes().substr(piece.bytes.offset, piece.bytes.length);
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(marked, words);
  Options options{.where = where};
  for (size_t i = 0; i < words.size(); ++i) {
    const bool takes_next = (words[i] == "-D" || words[i] == "-I") && i + 1 < words.size();
    const std::string option = takes_next ? (words[i] + words[i + 1]).str() : words[i].str();
    i += static_cast<size_t>(takes_next);
    if (!StringRef(option).contains(kUnknownName)) options.known += option + " ";
  }
  return options;
}

}  // namespace kernfit::embedded
