#include "builds/python/syntax.h"

#include <llvm/ADT/STLExtras.h>

#include "builds/eval/limits.h"
#include "embedded/lexer.h"

namespace kernfit::builds::python {
namespace {

using Kind = Node::Kind;

// From the loosest to the tightest.
constexpr llvm::StringLiteral kOperators[] = {" or ", " and ", " == != < > <= >= in is not ",
                                              " | & ^ << >> + - ", " * / // % ** "};
constexpr size_t kComparisons = 2;

// A token of the lexer, or one for the layout of lines.
struct Token {
  enum class Kind { name, number, string, symbol, newline, indent, dedent, end };

  Kind kind = Kind::end;
  FileSpan text;           // of a string, what stands between the quotes
  bool formatted = false;  // an f-string
};

Token string_token(FileSpan literal, SyntaxError& error) {
  const llvm::StringRef prefix = literal.text().take_while(base::is_word_byte);
  llvm::StringRef body = literal.text().substr(prefix.size());
  const llvm::StringRef quotes = body.take_front(body.starts_with(std::string(3, body[0])) ? 3 : 1);
  if (!body.consume_front(quotes) || !body.consume_back(quotes) ||
      (body.size() - body.rtrim('\\').size()) % 2 == 1)
    error.keep_first(literal.slice(literal.text().take_front()), "this string is never closed");
  return {Token::Kind::string, literal.slice(body), prefix.contains_insensitive("f")};
}

// The last token is `end`.
std::vector<Token> tokenize(FileSpan source, SyntaxError& error) {
  using Lexed = embedded::TokenKind;
  const llvm::StringRef text = source.text();
  std::vector<Token> tokens;
  std::vector<size_t> indents{0};
  std::vector<FileSpan> brackets;
  for (embedded::Token token{.kind = Lexed::line_end}; token.kind != Lexed::end;) {
    const size_t previous_end = token.end();
    token = embedded::next_token(text, previous_end, embedded::Language::python);
    const FileSpan place = source.slice(text.substr(token.offset, token.text.size()));
    const bool starts_line = tokens.empty() || tokens.back().kind == Token::Kind::newline;
    if (token.kind == Lexed::line_end && brackets.empty() && !starts_line)
      tokens.push_back({Token::Kind::newline, place.front()});
    if (token.kind == Lexed::line_end || token.kind == Lexed::comment || token.kind == Lexed::end) continue;
    if (const size_t width = token.offset - previous_end; starts_line) {
      if (width > indents.back()) {
        indents.push_back(width);
        tokens.push_back({Token::Kind::indent, place.front()});
      }
      for (; width < indents.back(); indents.pop_back())
        tokens.push_back({Token::Kind::dedent, place.front()});
    }
    if (token.is_any({"(", "[", "{"})) brackets.push_back(place);
    if (token.is_any({")", "]", "}"}) && !brackets.empty()) brackets.pop_back();
    tokens.push_back(token.kind == Lexed::string   ? string_token(place, error)
                     : token.kind == Lexed::word   ? Token{Token::Kind::name, place}
                     : token.kind == Lexed::number ? Token{Token::Kind::number, place}
                                                   : Token{Token::Kind::symbol, place});
  }
  if (!brackets.empty()) error.keep_first(brackets.back(), "this bracket is never closed");
  tokens.push_back({Token::Kind::newline, source.back()});
  tokens.insert(tokens.end(), indents.size() - 1, {Token::Kind::dedent, source.back()});
  tokens.push_back({Token::Kind::end, source.back()});
  return tokens;
}

template <class... Children>
Node make(Kind kind, FileSpan text, Children... children) {
  Node node{kind, text};
  (node.children.push_back(std::move(children)), ...);
  return node;
}

class Parser {
 public:
  Parser(llvm::ArrayRef<Token> tokens, int& depth) : tokens_(tokens), depth_(depth) {}

  Node statements() {
    Node block{Kind::block};
    while (!at(Token::Kind::end) && !take(Token::Kind::dedent)) block.children.push_back(statement());
    return block;
  }

  Node expression() {
    const Nested nested(depth_);
    if (nested.too_deep()) return {Kind::unknown, next().text};
    if (take("*") || take("**")) return make(Kind::starred, here(), expression());
    if (take("lambda")) {
      while (!at(Token::Kind::end) && next().text.text() != ":") {
      }
      return {Kind::unknown, expression().text};
    }
    Node value = binary(0);
    if (!take("if")) return value;
    const FileSpan where = here();
    Node condition = binary(0);
    take("else");
    return make(Kind::choice, where, std::move(condition), std::move(value), expression());
  }

 private:
  FileSpan here() const { return tokens_.front().text; }
  bool at(Token::Kind kind) const { return tokens_.front().kind == kind; }
  bool at(llvm::StringRef text) const { return !at(Token::Kind::string) && here().text() == text; }
  bool at_line_end() const { return at(Token::Kind::newline) || at(Token::Kind::end) || at(";"); }
  const Token& next() { return tokens_.size() > 1 ? tokens_.consume_front() : tokens_.front(); }
  bool take(auto what) { return at(what) && (next(), true); }

  // Each link of a chain such as a + b + c nests the tree one level deeper.
  Node linked(Node node, size_t& links) {
    return ++links > kMaxNesting ? Node{Kind::unknown, node.text} : std::move(node);
  }

  Node binary(size_t rank) {
    if (rank == std::size(kOperators)) return postfix();
    if (rank == kComparisons && at("not")) {
      const Nested nested(depth_);
      const FileSpan sign = next().text;
      return nested.too_deep() ? Node{Kind::unknown, sign} : make(Kind::operation, sign, binary(rank));
    }
    Node left = binary(rank + 1);
    for (size_t links = 0;
         !at(Token::Kind::string) && kOperators[rank].contains(" " + here().text().str() + " ");) {
      FileSpan sign = next().text;
      if ((sign.text() == "not" && at("in")) || (sign.text() == "is" && at("not")))
        sign.length = next().text.end() - sign.offset;
      left = linked(make(Kind::operation, sign, std::move(left), binary(rank + 1)), links);
    }
    return left;
  }

  Node postfix() {
    Node value = atom();
    for (size_t links = 0;; value = linked(std::move(value), links)) {
      const FileSpan where = here();
      if (take(".")) {
        value = make(Kind::attribute, next().text, std::move(value));
      } else if (take("(")) {
        Node call = items(")", where);
        if (call.kind == Kind::comprehension) call = make(Kind::list, where, std::move(call));
        call.children.insert(call.children.begin(), std::move(value));
        value = {Kind::call, where, std::move(call.children)};
      } else if (take("[")) {
        value = subscript(std::move(value), where);
      } else {
        return value;
      }
    }
  }

  // What follows the `[`.
  Node subscript(Node container, FileSpan where) {
    Node first = at(":") ? Node{Kind::absent} : expression();
    if (take("]")) return make(Kind::subscript, where, std::move(container), std::move(first));
    if (take(":")) {
      Node second = at("]") || at(":") ? Node{Kind::absent} : expression();
      if (take("]"))
        return make(Kind::slice, where, std::move(container), std::move(first), std::move(second));
    }
    take(",");
    items("]", where);
    return {Kind::unknown, where};
  }

  // Each `name as alias` of an import is an assignment. Other imported names stand for themselves.
  Node imports() {
    Node block{Kind::block};
    for (FileSpan name; !at_line_end(); name = next().text)
      if (name && take("as"))
        block.children.push_back(
            make(Kind::assignment, {}, Node{Kind::name, here()}, Node{Kind::name, name}));
    return block;
  }

  Node loop_variable() {
    Node names{Kind::list, here()};
    do names.children.push_back(postfix());
    while (take(","));
    take("in");
    return names.children.size() == 1 ? std::move(names.children[0]) : std::move(names);
  }

  // What stands between brackets.
  Node items(llvm::StringRef closing, FileSpan where) {
    Node list{Kind::list, where};
    for (last_had_comma_ = false; !at(Token::Kind::end) && !take(closing);) {
      if (take(":")) {
        list.kind = closing == "}" ? Kind::dictionary : Kind::unknown;
      } else if (take("for")) {
        list.kind =
            list.kind == Kind::list && list.children.size() == 1 ? Kind::comprehension : Kind::unknown;
        list.children.push_back(loop_variable());
        list.children.push_back(binary(0));
        while (take("if")) list.children.push_back(binary(0));
      } else if (at(Token::Kind::name) && tokens_.size() > 2 && tokens_[1].kind == Token::Kind::symbol &&
                 tokens_[1].text.text() == "=") {
        const FileSpan name = next().text;
        next();
        list.children.push_back(make(Kind::keyword, name, expression()));
      } else {
        list.children.push_back(expression());
      }
      last_had_comma_ = take(",");
    }
    return list;
  }

  void add_string_parts(Node& string, const Token& token) {
    llvm::StringRef rest = token.text.text();
    while (!rest.empty()) {
      const size_t open = token.formatted ? std::min(rest.size(), rest.find('{')) : rest.size();
      string.children.push_back({Kind::literal, token.text.slice(rest.take_front(open))});
      const llvm::StringRef field = rest.substr(open + 1).take_until([](char c) { return c == '}'; });
      if (SyntaxError ignored; open < rest.size())
        string.children.push_back(Parser(tokenize(token.text.slice(field), ignored), depth_).expression());
      rest = rest.substr(open + field.size() + 2);
    }
  }

  Node atom() {
    const FileSpan where = here();
    if (at(Token::Kind::string)) {
      Node string{Kind::string, where};
      while (at(Token::Kind::string)) add_string_parts(string, next());
      return string;
    }
    if (take(Token::Kind::name)) return {Kind::name, where};
    if (take(Token::Kind::number)) return {Kind::number, where};
    const Nested nested(depth_);
    if (at(Token::Kind::end) || (at(Token::Kind::newline) && tokens_.size() <= 2))
      return next(), Node{Kind::unknown, where};
    next();
    if (nested.too_deep()) return {Kind::unknown, where};
    if (where.text() == "-" && at(Token::Kind::number))
      return {Kind::number, {where.document, where.offset, next().text.end() - where.offset}};
    if (!llvm::is_contained({"(", "[", "{"}, where.text())) return {Kind::unknown, where};
    Node inner = items(where.text() == "(" ? ")" : where.text() == "[" ? "]" : "}", where);
    if (where.text() == "{" && inner.children.empty()) inner.kind = Kind::dictionary;
    const bool only_groups =
        where.text() == "(" && inner.kind == Kind::list && inner.children.size() == 1 && !last_had_comma_;
    return only_groups ? std::move(inner.children[0]) : std::move(inner);
  }

  Node expression_list() {
    Node first = expression();
    if (!at(",")) return first;
    Node list{Kind::list, first.text};
    list.children.push_back(std::move(first));
    while (take(",") && !at_line_end() && !at("=")) list.children.push_back(expression());
    return list;
  }

  // Skips to the colon of a compound statement, and reads its block.
  Node body() {
    while (!at_line_end() && !take(":")) expression();
    if (!take(Token::Kind::newline)) {
      Node line{Kind::block};
      do line.children.push_back(statement());
      while (!at(Token::Kind::end) && ended_by_semicolon_);
      return line;
    }
    return take(Token::Kind::indent) ? statements() : Node{Kind::block};
  }

  Node condition() {
    const Nested nested(depth_);
    const FileSpan where = here();
    Node test = expression();
    Node taken = body();
    Node otherwise = !nested.too_deep() && take("elif") ? condition()
                     : take("else")                     ? body()
                                                        : Node{Kind::block};
    return make(Kind::choice, where, std::move(test), std::move(taken), std::move(otherwise));
  }

  std::optional<Node> compound() {
    const FileSpan where = here();
    if (take("if")) return condition();
    if (take("try") || take("with") || take("finally") || take("else")) return body();
    const Node unknown{Kind::unknown, where};
    if (take("except")) return make(Kind::choice, where, unknown, body(), Node{Kind::block});
    // A `while` is read as one iteration that may or may not happen.
    if (take("while"))
      return make(Kind::loop, where, unknown, unknown,
                  make(Kind::choice, where, unknown, body(), Node{Kind::block}));
    if (take("class")) return make(Kind::unknown, where, body());
    if (take(Token::Kind::indent)) return statements();
    if (take("for")) {
      Node variable = loop_variable();
      Node list = expression_list();
      Node loop = make(Kind::loop, where, std::move(variable), std::move(list), body());
      if (!take("else")) return loop;
      return make(Kind::block, where, std::move(loop),
                  make(Kind::choice, where, unknown, body(), Node{Kind::block}));
    }
    if (!take("def")) return std::nullopt;
    const FileSpan name = next().text;
    Node parameters = take("(") ? items(")", name) : Node();
    return make(Kind::function, name, std::move(parameters), body());
  }

  Node simple_statement() {
    const FileSpan where = here();
    if (take("raise")) return {Kind::failure, where};
    if (take("break") || take("continue")) return {Kind::jump, where};
    if (take("del")) return make(Kind::assignment, {}, expression(), Node{Kind::unknown, where});
    if (take("global")) return make(Kind::global, where, loop_variable());
    if (take("return"))
      return make(Kind::result, where, at_line_end() ? Node{Kind::unknown, where} : expression_list());
    if (at("import") || at("from")) return imports();
    if (at_line_end() || llvm::is_contained({"assert", "pass", "@"}, where.text())) return {Kind::block};
    Node target = expression_list();
    if (take(":")) expression();
    if (at_line_end() || !here().text().ends_with("=")) return target;
    const FileSpan sign = next().text;
    Node assignment = make(Kind::assignment, sign, std::move(target), expression_list());
    // In `a = b = value`, the value comes second and the further targets follow it.
    while (take("=")) {
      assignment.children.push_back(expression_list());
      std::swap(assignment.children[1], assignment.children.back());
    }
    return assignment;
  }

  Node statement() {
    const Nested nested(depth_);
    if (nested.too_deep()) return {Kind::unknown, next().text};
    if (std::optional<Node> node = compound()) return std::move(*node);
    Node node = simple_statement();
    while (!at_line_end()) next();
    ended_by_semicolon_ = take(";");
    if (take(Token::Kind::newline)) ended_by_semicolon_ = false;
    return node;
  }

  llvm::ArrayRef<Token> tokens_;
  int& depth_;
  bool last_had_comma_ = false;
  bool ended_by_semicolon_ = false;
};

}  // namespace

Node parse(FileSpan source, SyntaxError& error) {
  int depth = 0;
  return Parser(tokenize(source, error), depth).statements();
}

}  // namespace kernfit::builds::python
