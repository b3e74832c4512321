#include "embedded/evaluator.h"

#include "embedded/literals.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;

Value text_value(Text text, Extent extent = Extent::whole) {
  return {.kind = Kind::text, .text = std::move(text), .extent = extent};
}

Value formatted(const Value& value, Format format) {
  if (value.kind != Kind::text) return {};
  return text_value(with_holes(value.text, format), value.extent);
}

// Functions and methods that give their string back, changed at most in its margins.
bool passes_through(StringRef name) {
  return llvm::is_contained(
      {"string",      "string_view", "String",           "QString", "QByteArray", "dedent",
       "cleandoc",    "bytes",       "Template",         "strdup",  "make_pair",  "move",
       "static_cast", "const_cast",  "reinterpret_cast", "c_str",   "data",       "str",
       "getvalue",    "encode",      "decode",           "strip",   "lstrip",     "rstrip",
       "get",         "build"},
      name);
}

}  // namespace

Value Evaluator::unknown(TokenRange range, Piece::Kind kind) const {
  Value value;
  const size_t start = syntax_[range.begin].offset;
  value.text.add_hole({start, range.empty() ? 0 : std::max(start, syntax_[range.end - 1].end()) - start},
                      kind);
  return value;
}

Name Evaluator::name_at(size_t index) const {
  Name name{syntax_[index].text.str(), index + 1};
  while (syntax_[name.end].is_any({"::", ".", "->"}) && syntax_[name.end + 1].kind == TokenKind::word) {
    const bool qualifies = syntax_[name.end].is("::");
    if (!qualifies && syntax_[name.end + 2].is("(")) break;
    const bool own = name.key == "self" || name.key == "this";
    name.key = (qualifies || own ? "" : name.key + ".") + syntax_[name.end + 1].text.str();
    name.end += 2;
  }
  return name;
}

void Evaluator::define_macro(size_t index) {
  const TokenRange parameters = syntax_.inside(index + 3);
  const TokenRange body{parameters.end + 1, syntax_.inside(index).end};
  Macro macro{.variadic = syntax_[parameters.end - 1].is("...")};
  for (size_t i = body.begin; i < body.end; ++i) {
    const auto inner = macros_.find(syntax_[i].text);
    // A macro that is not defined yet may well stringify.
    const bool forwards = syntax_[i].kind == TokenKind::word && syntax_[i + 1].is("(") &&
                          (inner == macros_.end() || inner->second.stringifies);
    macro.stringifies |= syntax_[i].is("#") || forwards;
    macro.expands |= forwards;
  }
  macro.plain = body.size() == 2 && syntax_[body.begin].is("#") && syntax_.split(parameters).size() == 1;
  macros_[syntax_[index + 2].text] = macro;
}

std::optional<Stringified> Evaluator::stringified_at(size_t index) const {
  if (syntax_.python() || syntax_[index].kind != TokenKind::word || !syntax_[index + 1].is("("))
    return std::nullopt;
  const StringRef name = syntax_[index].text;
  const auto defined = macros_.find(name);
  const bool is_boosts = name == "BOOST_COMPUTE_STRINGIZE_SOURCE";
  const Macro macro =
      defined != macros_.end() ? defined->second : Macro{true, is_boosts, is_boosts, !is_boosts};
  if (!macro.stringifies || syntax_[index - 1].is("define")) return std::nullopt;

  Stringified call{syntax_.inside(index + 1), macro.variadic, macro.plain, macro.expands};
  bool evident = macro.plain || name.contains("STRINGIF") || name.contains("STRINGIZ");
  for (size_t i = call.arguments.begin; i < call.arguments.end && !evident; i = syntax_.next(i))
    evident =
        syntax_[i].kind == TokenKind::word &&
        language_.kernel_at(syntax_.text(), syntax_[i].offset + static_cast<size_t>(syntax_[i - 1].is("\\")));
  if (!evident) return std::nullopt;
  // As in DEFINE_PROGRAM(name, code).
  if (!macro.plain && syntax_[call.arguments.begin + 1].is(",")) call.arguments.begin += 2;
  call.takes_commas |= syntax_.split(call.arguments).size() > 1;
  return call;
}

Value Evaluator::evaluate(TokenRange range) {
  if (range.empty() || depth_ >= kMaxDepth || exhausted()) return unknown(range);
  ++depth_;
  Value value = sum(range);
  --depth_;
  return value;
}

Value Evaluator::sum(TokenRange range) {
  for (size_t i = range.begin; i < range.end; i = syntax_.next(i))
    if (syntax_[i].is_any({"?", "if", "for", "or", "and"})) return unknown(range);
  const auto terms = syntax_.split(range, "+");
  Value total = term(terms.front());
  for (const TokenRange next : llvm::ArrayRef(terms).drop_front()) {
    Value more = term(next);
    if (total.kind == Kind::list && more.kind == Kind::list)
      llvm::append_range(total.items, more.items);
    else if (total.kind == Kind::list)
      total.items.emplace_back();
    else if (total.kind == Kind::text || more.kind == Kind::text)
      append(total, more);
    else if (total.kind != Kind::number || more.kind != Kind::number)
      total = unknown(range);
  }
  return total;
}

Value Evaluator::term(TokenRange range) {
  const TokenRange all = range;
  const auto is_cast = [&](size_t i) {
    const size_t after = syntax_.next(i);
    return !syntax_.python() && syntax_[i].is("(") && after < range.end &&
           !syntax_[after].is_any({".", "[", "-", "*"});
  };
  while (!range.empty() && (syntax_[range.begin].is("&") || is_cast(range.begin)))
    range.begin = syntax_.next(range.begin);
  if (range.empty()) return unknown(all);

  Value value = primary(range);
  while (!range.empty() && !exhausted()) {
    const Token& token = syntax_[range.begin];
    if (token.is("%") && syntax_.python()) return formatted(value, Format::percent);
    if (token.is_any({".", "->"}) && syntax_[range.begin + 2].is("(")) {
      value = method(std::move(value), range);
    } else if (token.kind == TokenKind::string || token.kind == TokenKind::directive ||
               (token.kind == TokenKind::word && !syntax_.python())) {
      append(value, primary(range));
    } else {
      return unknown(all);
    }
  }
  return value.kind == Kind::unknown && value.text.pieces().empty() ? unknown(all) : value;
}

Value Evaluator::primary(TokenRange& range) {
  const size_t index = range.begin;
  const Token& token = syntax_[index];
  if (token.kind == TokenKind::word) return named(range);
  range.begin = syntax_.next(index);
  if (token.kind == TokenKind::string || token.kind == TokenKind::character) {
    if (syntax_[index + 1].is_any({"s", "sv"}) && syntax_[index + 1].offset == token.end()) ++range.begin;
    memory_ += token.text.size();
    return text_value(decode_literal(token, syntax_.language()));
  }
  if (token.kind == TokenKind::number) {
    Value number = unknown({index, index + 1}, Piece::Kind::number);
    number.kind = Kind::number;
    number.index = index;
    return number;
  }
  if (token.kind == TokenKind::directive) {
    if (syntax_.endif_of(index) == Syntax::kNone) return text_value({});
    range.begin = syntax_.next(syntax_.endif_of(index));
  }
  const TokenRange inside = syntax_.inside(index);
  const bool is_tuple =
      token.is("(") && syntax_.python() && syntax_.expression_at(inside.begin).end < inside.end;
  if (is_tuple || token.is(syntax_.python() ? "[" : "{")) return list(inside);
  return token.is("(") ? evaluate(inside) : unknown({index, range.begin});
}

Value Evaluator::named(TokenRange& range) {
  const size_t index = range.begin;
  if (const auto macro = stringified_at(index)) {
    range.begin = syntax_.next(index + 1);
    Extent extent = macro->plain ? Extent::whole : Extent::presumed;
    for (size_t i = macro->arguments.begin; i < macro->arguments.end; ++i)
      if (syntax_.directive_name(i).starts_with("if")) extent = Extent::fragment;
    Value value = text_value(stringify(syntax_, macro->arguments, macro->takes_commas), extent);
    memory_ += value.memory();
    return value;
  }
  const Name name = name_at(index);
  range.begin = name.end;
  if (StringRef(name.key).ends_with("_cast"))
    while (range.begin < range.end && !syntax_[range.begin].is("(")) range.begin = syntax_.next(range.begin);
  if (!range.empty() && syntax_[range.begin].is("(")) {
    const size_t parenthesis = std::exchange(range.begin, syntax_.next(range.begin));
    return call(name.key, parenthesis);
  }
  if (name.key == "endl") {
    Text newline;
    newline.add("\n", {syntax_[index].offset, 0}, Piece::Kind::supplied);
    return text_value(newline);
  }
  const Variable* variable = variables_.find(name.key, index);
  if (variable == nullptr || variable->value.kind == Kind::unknown) return unknown({index, name.end});
  memory_ += variable->value.memory();
  return exhausted() ? Value{} : variable->value;
}

Value Evaluator::call(StringRef function, size_t parenthesis) {
  if (const auto program = programs_.find(parenthesis); program != programs_.end())
    return {.kind = Kind::program, .index = program->second};
  const TokenRange first = syntax_.expression_at(parenthesis + 1);
  if (function == "to_string")
    return unknown({parenthesis - 1, syntax_.next(parenthesis)}, Piece::Kind::number);
  if (function == "format") return formatted(evaluate(first), Format::braces);
  if (const Variable* result = variables_.find((function + "()").str(), parenthesis)) {
    memory_ += result->value.memory();
    return exhausted() ? Value{} : result->value;
  }
  if (function == "StringIO") return text_value({});
  return passes_through(function) ? evaluate(first) : Value{};
}

Value Evaluator::method(Value value, TokenRange& range) {
  const StringRef name = syntax_[range.begin + 1].text;
  const size_t parenthesis = range.begin + 2;
  range.begin = syntax_.next(parenthesis);
  const TokenRange first = syntax_.expression_at(parenthesis + 1);
  memory_ += value.memory();
  if (value.kind == Kind::unknown)
    return programs_.contains(parenthesis) || llvm::is_contained({"dedent", "encode", "Template"}, name)
               ? call(name, parenthesis)
               : Value{};
  if (passes_through(name)) return value;
  if (value.kind != Kind::text) return {};
  if (name == "format" || name == "format_map") return formatted(value, Format::braces);
  if (name.ends_with("substitute") || name == "render") return formatted(value, Format::templates);
  if (name == "replace") return replaced(value, first);
  if (name != "join") return {};
  const Value items = evaluate(first);
  memory_ += value.memory() * items.items.size();
  return items.kind == Kind::list && !exhausted() ? joined(items, value) : Value{};
}

Value Evaluator::list(TokenRange range) {
  Value result{.kind = Kind::list};
  for (const TokenRange part : syntax_.split(range)) {
    Value item = evaluate(part);
    // An inner list is a pair of a string and its length, or a row of some table.
    if (item.kind == Kind::list)
      item = item.items.size() == 2 && item.items[1].kind != Kind::text ? Value(item.items[0]) : Value{};
    // Commas within an #if mix its branches.
    for (size_t i = part.begin; i < part.end; i = syntax_.next(i))
      if (syntax_[i].kind == TokenKind::directive) item = {};
    if (!syntax_[part.begin].is_any({"NULL", "nullptr"})) result.items.push_back(std::move(item));
  }
  return result;
}

Value Evaluator::replaced(const Value& value, TokenRange pattern) {
  const Value old = evaluate(pattern);
  const StringRef needle = old.text.bytes();
  if (old.kind != Kind::text || needle.empty()) return text_value(value.text, Extent::fragment);
  Text text;
  size_t done = 0;
  for (size_t at = 0; (at = value.text.bytes().find(needle, done)) != StringRef::npos;
       done = at + needle.size()) {
    text.add(value.text, {done, at - done});
    text.add_hole(value.text.source_of({at, needle.size()}));
  }
  text.add(value.text, value.text.from(done));
  return text_value(text, value.extent);
}

}  // namespace kernfit::embedded
