#include "embedded/statements.h"

#include "embedded/placeholders.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Kind = Value::Kind;
using Origin = Variable::Origin;

// How many tokens a declaration's type may take.
constexpr size_t kMaxTypeTokens = 24;

bool is_string_type(StringRef type) {
  return type.ends_with_insensitive("string") || type.ends_with("stringstream") || type == "string_view";
}
bool is_list_type(StringRef type) { return type == "Sources" || type == "vector"; }

// Functions and methods that take a string and leave it as it is.
bool only_reads(StringRef name) {
  return name.starts_with("cl") || name.ends_with("printf") || name.ends_with("_with_source") ||
         llvm::is_contained({"Program", "program", "Sources", "build",     "sizeof",    "strlen",  "strcat",
                             "strcpy",  "puts",    "string",  "make_pair", "push_back", "append",  "c_str",
                             "data",    "size",    "length",  "str",       "empty",     "reserve", "find"},
                            name);
}

// "source" for `source_len`, `sourceLength` and `source_size`.
StringRef measured_name(StringRef name) {
  for (const StringRef suffix : {"len", "length", "size"})
    if (name.ends_with_insensitive(suffix)) return name.drop_back(suffix.size()).rtrim('_');
  return "";
}

}  // namespace

void Statements::visit(size_t index) {
  while (!pending_.empty() && pending_.back().variable.expression.end <= index)
    finish(pending_.pop_back_val());
  if (syntax_.directive_name(index) == "define") {
    const Token& name = syntax_[index + 2];
    if (syntax_[index + 3].is("(") && syntax_[index + 3].offset == name.end())
      evaluator_.define_macro(index);
    else if (const TokenRange body{index + 3, syntax_.inside(index).end}; !body.empty())
      assign(name.text.str(),
             {.origin = Origin::assigned, .scope_end = syntax_.block_end(index), .expression = body});
  }
  if (syntax_.python() && syntax_[index].is("def")) function_ = syntax_[index + 1].text;
  if (syntax_.python() && syntax_[index].is("return")) visit_return(index);
  const bool in_directive = syntax_[syntax_.parent(index)].kind == TokenKind::directive;
  if (syntax_[index].kind == TokenKind::word && !syntax_[index - 1].is_any({".", "->", "::"}) &&
      !in_directive)
    visit_name(index);
}

// What a Python function returns is kept as the variable "name()", unless it has several `return` statements.
void Statements::visit_return(size_t index) {
  const std::string name = (function_ + "()").str();
  const bool is_first = evaluator_.variables().find(name, index) == nullptr;
  assign(name, {.scope_end = Syntax::kNone,
                .expression = is_first ? syntax_.expression_at(index + 1) : TokenRange{index, index}});
}

StringRef Statements::type_before(size_t index) const {
  size_t i = index - 1;
  int depth = 0;
  for (; index - i < kMaxTypeTokens; --i) {
    const Token& token = syntax_[i];
    depth += static_cast<int>(token.is(">")) - static_cast<int>(token.is("<"));
    if (token.is_any({";", "{", "}", "(", ")", "="})) return "";
    if (depth > 0 || token.is_any({"<", "*", "&", "const"})) continue;
    return token.kind == TokenKind::word && depth == 0 ? token.text : "";
  }
  return "";
}

bool Statements::is_declared(size_t index) const {
  const StringRef type = syntax_.python() ? "" : type_before(index);
  return !type.empty() &&
         !llvm::is_contained({"return", "else", "do", "case", "new", "delete", "throw", "sizeof"}, type);
}

// Whether the statement at `index` is the body, without braces, of a branch or loop.
bool Statements::is_controlled(size_t index) const {
  if (!syntax_[index - 1].is(")")) return syntax_[index - 1].is("else");
  return syntax_[syntax_.previous(index) - 1].is_any({"if", "constexpr", "for", "while"});
}

// Where the effect of the statement at `index` stops being certain.
size_t Statements::scope_of(size_t index) const {
  const size_t bracket = syntax_.parent(index);
  if (syntax_[bracket].is("(")) {
    // A parameter lives through the body.
    size_t body = syntax_.next(bracket);
    if (syntax_.python()) return syntax_.block_end(syntax_.expression_at(body).end + 1);
    while (syntax_[body].is_any({"const", "noexcept", "override"})) ++body;
    return syntax_[body].is("{") ? syntax_.next(body) : body;
  }
  const bool conditional = is_controlled(index) || (syntax_[index - 1].is(":") && !is_declared(index));
  return conditional ? syntax_.expression_at(syntax_.expression_at(index).end + 1).end
                     : syntax_.block_end(index);
}

void Statements::visit_name(size_t index) {
  const Name name = evaluator_.name_at(index);
  if (is_declared(index)) return visit_declaration(index, name);
  if (visit_append(index, name) || visit_c_function(index, name)) return;
  if (syntax_.python()) return visit_python_name(index, name);
  if (!syntax_[name.end].is("=")) return visit_use(index, name);
  const bool conditional = syntax_[syntax_.parent(index)].is("(");
  const TokenRange value = syntax_.expression_at(name.end + 1);
  assign(name.key, {.origin = Origin::assigned,
                    .scope_end = conditional ? syntax_.block_end(index) : scope_of(index),
                    .expression = value,
                    .may_change = true});
}

void Statements::visit_python_name(size_t index, const Name& name) {
  const size_t bracket = syntax_.parent(index);
  const bool parameter = syntax_[bracket - 2].is("def") && syntax_[index - 1].is_any({"(", ","});
  if (parameter) {
    evaluator_.variables().set(name.key, {.scope_end = scope_of(index)});
    return;
  }
  size_t equals = name.end;
  const bool starts_statement = index == 0 || syntax_[index - 1].kind == TokenKind::line_end;
  if (starts_statement && syntax_[equals].is(":") && syntax_[equals + 1].kind == TokenKind::word &&
      name.key != "else")
    equals = syntax_.expression_at(equals).end;
  const bool is_target = syntax_[index - 1].is_any({"for", "as"}) || syntax_[equals].is_any({"%=", "="}) ||
                         (starts_statement && syntax_[equals].is(","));
  if (bracket != Syntax::kNone || !is_target) return visit_use(index, name);
  const bool plain = starts_statement && syntax_[equals].is("=");
  assign(name.key,
         {.origin = Origin::assigned,
          .scope_end = syntax_.block_end(index),
          .expression = plain ? syntax_.expression_at(equals + 1) : TokenRange{name.end, name.end}});
}

void Statements::visit_declaration(size_t index, const Name& name) {
  const StringRef type = type_before(index);
  Variable variable{.scope_end = scope_of(index)};
  size_t after = name.end;
  const bool is_array = syntax_[after].is("[");
  const bool is_pointer = syntax_[index - 1].is("*") || syntax_[index - 2].is("*");
  if (is_array && type == "char" && !is_pointer)
    variable.capacity = evaluator_.evaluate(syntax_.inside(after)).index;
  while (syntax_[after].is("[")) after = syntax_.next(after);

  bool constant = false;
  for (size_t i = index - 1;
       index - i < kMaxTypeTokens && i < index && !syntax_[i].is_any({";", "{", "}", "(", ","}); --i)
    constant |= syntax_[i].is_any({"const", "constexpr"});
  variable.may_change = !constant && (is_array || !is_pointer);

  const bool is_parameter = syntax_[syntax_.parent(index)].is("(");
  const bool constructs = syntax_[after].is("(") && (is_string_type(type) || is_list_type(type));
  if (is_parameter) {
    variable.expression = {after, after};
  } else if (syntax_[after].is_any({"=", "{"})) {
    variable.expression = syntax_.expression_at(syntax_[after].is("=") ? after + 1 : after);
    // The braces of `char text[] = {"..."}` and `string text{"..."}` make no list.
    const bool single = type == "char" ? is_array != is_pointer : is_string_type(type) && !is_array;
    if (single && syntax_[variable.expression.begin].is("{"))
      variable.expression = syntax_.expression_at(variable.expression.begin + 1);
  } else if (constructs) {
    const auto arguments = syntax_.split(syntax_.inside(after));
    if (!arguments.empty()) variable.expression = is_list_type(type) ? arguments.back() : arguments.front();
  } else if (syntax_[after].is(";")) {
    variable.value.kind = is_string_type(type) ? Kind::text : is_list_type(type) ? Kind::list : Kind::unknown;
  }
  assign(name.key, std::move(variable));
}

// A call may change a string, and a subscript or loop may take a list apart.
void Statements::visit_use(size_t index, const Name& name) {
  Variable* variable = evaluator_.variables().find(name.key, index);
  if (variable == nullptr) return;
  const size_t bracket = syntax_.parent(index);
  const Token& after = syntax_[name.end];
  const bool measured = syntax_[bracket - 1].is_any({"sizeof", "strlen"});
  variable->iterated |= !measured && (after.is("[") || syntax_[index - 1].is_any({":", "in"}));
  if (!variable->may_change || variable->value.kind == Kind::unknown || variable->value.kind == Kind::program)
    return;
  const bool passed = syntax_[bracket].is("(") && after.is_any({",", ")", "+"}) &&
                      !syntax_[index - 1].is("+") && !only_reads(syntax_[bracket - 1].text) &&
                      !only_reads(type_before(bracket - 1));
  const bool called = after.is(".") && !only_reads(syntax_[name.end + 1].text);
  const bool stored_to = after.is("[") && syntax_[syntax_.next(name.end)].is("=");
  if (variable->value.kind == Kind::number) return;
  if (passed || called || stored_to) extend(index, name.key, {}, {index, name.end});
}

bool Statements::visit_append(size_t index, const Name& name) {
  const Token& after = syntax_[name.end];
  if (after.is("+=")) {
    const TokenRange expression = syntax_.expression_at(name.end + 1);
    extend(index, name.key, evaluator_.evaluate(expression), expression);
    return true;
  }
  const bool starts_statement = !syntax_[syntax_.parent(index)].is("(") &&
                                (syntax_[index - 1].is_any({";", "{", "}"}) || is_controlled(index));
  if (after.is("<<") && starts_statement && !llvm::is_contained({"cout", "cerr", "clog"}, name.key)) {
    for (const TokenRange part : syntax_.split(syntax_.expression_at(name.end + 1), "<<"))
      extend(index, name.key, evaluator_.evaluate(part), part);
    return true;
  }
  size_t dot = name.end;
  for (; syntax_[dot].is(".") && syntax_[dot + 1].is_any({"append", "push_back", "emplace_back", "write"}) &&
         syntax_[dot + 2].is("(");
       dot = syntax_.next(dot + 2)) {
    const TokenRange first = syntax_.expression_at(dot + 3);
    const Value more = evaluator_.evaluate(first);
    // `append(1, c)` repeats a character, and `push_back({text, length})` adds one text.
    extend(index, name.key,
           more.kind == Kind::number ? Value{}
           : more.items.empty()      ? more
                                     : more.items.front(),
           first);
  }
  return dot != name.end;
}

bool Statements::visit_c_function(size_t index, const Name& name) {
  const bool appends = name.key == "strcat";
  const bool formats =
      name.key == "sprintf" || name.key == "snprintf" || name.key == "sprintf_s" || name.key == "asprintf";
  if ((!appends && !formats && name.key != "strcpy") || !syntax_[name.end].is("(")) return false;
  const auto arguments = syntax_.split(syntax_.inside(name.end));
  const size_t source = name.key == "snprintf" ? 2 : 1;
  if (arguments.size() <= source) return false;
  const Name target =
      evaluator_.name_at(arguments[0].begin + static_cast<size_t>(syntax_[arguments[0].begin].is("&")));
  Value value = evaluator_.evaluate(arguments[source]);
  if (formats && value.kind == Kind::text) value.text = with_holes(value.text, Format::percent);
  if (source == 2)
    if (const Value size = evaluator_.evaluate(arguments[1]); size.kind == Kind::number)
      lengths_.push_back({size.index, value.text});

  const Variable* old = evaluator_.variables().find(target.key, index);
  if (appends || target.end != arguments[0].end)
    extend(index, target.key, value, arguments[source]);
  else
    evaluator_.variables().set(target.key, {.value = std::move(value),
                                            .origin = Origin::assigned,
                                            .scope_end = scope_of(index),
                                            .expression = arguments[source],
                                            .capacity = old != nullptr ? old->capacity : Syntax::kNone,
                                            .may_change = true});
  return true;
}

void Statements::assign(const std::string& name, Variable variable) {
  Assignment assignment{name, std::move(variable)};
  if (assignment.variable.expression.empty())
    finish(std::move(assignment));
  else
    pending_.push_back(std::move(assignment));
}

void Statements::finish(Assignment assignment) {
  Variable& variable = assignment.variable;
  if (!variable.expression.empty()) variable.value = evaluator_.evaluate(variable.expression);
  const size_t at = variable.expression.begin;
  if (variable.value.kind == Kind::number)
    if (const Variable* measured = evaluator_.variables().find(measured_name(assignment.name), at))
      if (const Text& text = measured->value.text; is_length_of(syntax_[variable.value.index], text))
        lengths_.push_back({variable.value.index, text});
  // Looking the name up drops any earlier value whose block has ended.
  evaluator_.variables().find(assignment.name, at);
  evaluator_.variables().set(assignment.name, std::move(variable));
}

void Statements::extend(size_t index, const std::string& name, const Value& more, TokenRange expression) {
  Variable* variable = evaluator_.variables().find(name, index);
  const size_t scope = syntax_[syntax_.parent(index)].is("(") ? syntax_.block_end(index) : scope_of(index);
  if (variable == nullptr || variable->scope_end > scope) {
    Variable inner{.origin = Origin::appended, .scope_end = scope, .may_change = true};
    if (variable != nullptr) inner.capacity = variable->capacity;
    variable = &evaluator_.variables().set(name, std::move(inner));
  }
  variable->expression = expression;
  if (variable->value.kind != Kind::list)
    append(variable->value, more);
  else if (more.kind == Kind::list)
    llvm::append_range(variable->value.items, more.items);
  else
    variable->value.items.push_back(more);
}

}  // namespace kernfit::embedded
