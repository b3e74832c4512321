#include "builds/shell/syntax.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "builds/eval/limits.h"

namespace kernfit::builds::shell {
namespace {

using Kind = Node::Kind;
constexpr size_t kNone = llvm::StringRef::npos;

bool opens_nested(llvm::StringRef rest) {
  return rest.starts_with("$(") || rest.starts_with("${") || llvm::StringRef("\"'`").contains(rest.front());
}

class Parser {
 public:
  explicit Parser(const Traced& text) : text_(text), chars_(text.str()) { advance(); }

  Script parse() {
    script_.root = sequence();
    if (!token_.empty()) fail(formatted("unexpected `{0}`", token_.take_front(20)));
    return std::move(script_);
  }

 private:
  void fail(std::string cause) {
    script_.error.keep_first(text_.origin_at(std::min(start_, chars_.size() - 1)), std::move(cause));
    at_ = chars_.size();
    token_ = {};
  }

  void skip_blanks() {
    for (llvm::StringRef rest = chars_.substr(at_);; rest = rest.ltrim(" \t\r")) {
      if (rest.starts_with("#")) rest = rest.substr(rest.find('\n'));
      at_ = chars_.size() - rest.size();
      if (!rest.consume_front("\\\n") && !rest.consume_front("\\\r\n") &&
          rest.ltrim(" \t\r").size() == rest.size())
        return;
    }
  }

  void skip_here_documents() {
    for (const std::string& delimiter : std::exchange(here_documents_, {})) {
      for (llvm::StringRef line = "\n"; line.trim() != delimiter && at_ < chars_.size();
           at_ += line.size() + 1)
        line = chars_.slice(at_, chars_.find('\n', at_));
    }
    at_ = std::min(at_, chars_.size());
  }

  size_t word_end() const {
    size_t end = at_;
    while (end < chars_.size()) {
      const llvm::StringRef rest = chars_.substr(end);
      const bool opens_array =
          rest.front() == '(' && end > at_ && llvm::StringRef("=@*+?!").contains(chars_[end - 1]);
      if (opens_nested(rest) || opens_array ||
          (end == at_ && (rest.starts_with("((") || rest.starts_with("<(") || rest.starts_with(">("))))
        end = skip_nested(chars_, end);
      else if (llvm::StringRef(" \t\r\n;&|()<>").contains(rest.front()))
        break;
      else
        end += rest.starts_with("\\\r\n") ? 3 : rest.front() == '\\' ? 2 : 1;
    }
    return end;
  }

  void advance() {
    skip_blanks();
    start_ = at_;
    const size_t end = word_end();
    if (end == kNone) return fail("this quotation or substitution is never closed");
    const llvm::StringRef rest = chars_.substr(at_);
    const llvm::StringRef after_number = rest.drop_while(llvm::isDigit);
    is_redirection_ =
        (after_number.starts_with("<") || after_number.starts_with(">") || rest.starts_with("&>")) &&
        !rest.substr(1).starts_with("(");
    is_word_ = end > at_ && !is_redirection_;
    size_t length = end - at_;
    if (is_redirection_) length = rest.size() - after_number.ltrim("<>&|-").size();
    if (!is_word_ && !is_redirection_)
      length = llvm::is_contained({"&&", "||", ";;", "|&", ";&"}, rest.take_front(2)) ? 2 : 1;
    token_ = rest.take_front(length);
    at_ += token_.size();
    if (token_ == "\n") skip_here_documents();
  }

  bool take(llvm::StringRef token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(llvm::StringRef token) {
    if (!take(token)) fail(formatted("expected `{0}`", token));
  }

  Traced take_word() {
    Traced word = token_.empty() ? Traced() : text_.slice(token_);
    advance();
    return word;
  }

  void skip_separators() {
    while (take("\n") || take(";") || take("&")) {
    }
  }

  bool at_end_of_list() const {
    return llvm::is_contained({"", ")", "}", ";;", ";&", "then", "else", "elif", "fi", "do", "done", "esac"},
                              token_);
  }

  Node sequence() {
    const Nested nested(depth_);
    if (nested.too_deep()) fail(formatted("commands nest deeper than {0}", kMaxNesting));
    Node list;
    for (skip_separators(); !at_end_of_list(); skip_separators()) {
      const Kind link = take("&&") ? Kind::and_then : take("||") ? Kind::or_else : Kind::sequence;
      while (take("\n")) {
      }
      list.children.push_back(link == Kind::sequence ? pipeline() : wrap(link, pipeline()));
    }
    return list;
  }

  static Node wrap(Kind kind, Node child) {
    Node node{kind};
    node.children.push_back(std::move(child));
    return node;
  }

  Node pipeline() {
    const bool negate = take("!");
    Node stages{Kind::pipeline};
    do {
      while (take("\n")) {
      }
      stages.children.push_back(command());
    } while (take("|") || take("|&"));
    Node result = stages.children.size() == 1 ? std::move(stages.children.front()) : std::move(stages);
    return negate ? wrap(Kind::negation, std::move(result)) : result;
  }

  Node enclosed(llvm::StringRef opening, llvm::StringRef closing) {
    expect(opening);
    Node body = sequence();
    expect(closing);
    return body;
  }

  Node condition() {
    const Nested nested(depth_);
    Node node = wrap(Kind::condition, sequence());
    expect("then");
    node.children.push_back(sequence());
    if (take("elif")) {
      node.children.push_back(condition());
      return node;
    }
    node.children.push_back(take("else") ? sequence() : Node());
    expect("fi");
    return node;
  }

  Node for_each() {
    Node node{Kind::for_each, {take_word()}};
    if (take("in"))
      while (is_word_ && !token_.empty()) node.words.push_back(take_word());
    skip_separators();
    node.children.push_back(token_ == "{" ? enclosed("{", "}") : enclosed("do", "done"));
    return node;
  }

  Node selection() {
    Node node{Kind::selection, {take_word()}};
    skip_separators();
    expect("in");
    for (skip_separators(); !token_.empty() && token_ != "esac"; skip_separators()) {
      Node arm{Kind::arm};
      take("(");
      do arm.words.push_back(take_word());
      while (take("|"));
      expect(")");
      arm.children.push_back(sequence());
      if (!take(";;")) take(";&");
      node.children.push_back(std::move(arm));
    }
    expect("esac");
    return node;
  }

  Node function(Traced name) {
    const Nested nested(depth_);
    if (nested.too_deep()) fail(formatted("commands nest deeper than {0}", kMaxNesting));
    if (take("(")) expect(")");
    skip_separators();
    Node node = wrap(Kind::function, command());
    node.words.push_back(std::move(name));
    return node;
  }

  std::optional<Node> compound() {
    if (token_ == "(") return wrap(Kind::subshell, enclosed("(", ")"));
    if (token_ == "{") return enclosed("{", "}");
    if (take("if")) return condition();
    if (take("for") || take("select")) return for_each();
    if (take("case")) return selection();
    if (take("function")) return function(take_word());
    if (!take("while") && !take("until")) return std::nullopt;
    Node node = wrap(Kind::loop, sequence());
    node.children.push_back(enclosed("do", "done"));
    return node;
  }

  void take_redirection(Node& node) {
    const llvm::StringRef sign = token_;
    node.silenced |= sign.ltrim("1&").starts_with(">");
    if (sign.ends_with("&-")) return advance();
    advance();
    if (sign.rtrim('-') == "<<") here_documents_.push_back(token_.trim("'\"\\").str());
    advance();
  }

  Node command() {
    std::optional<Node> block = compound();
    Node node = block ? std::move(*block) : Node{Kind::command};
    // Within [[ ]] the operators are words.
    for (bool in_test = !block && token_ == "[[";
         !token_.empty() && (in_test || is_redirection_ || (is_word_ && !block));) {
      in_test &= token_ != "]]";
      if (is_redirection_ && !in_test)
        take_redirection(node);
      else
        node.words.push_back(take_word());
    }
    if (!block && node.words.size() == 1 && token_ == "(") return function(node.words.front());
    return node;
  }

  const Traced& text_;
  llvm::StringRef chars_;
  size_t at_ = 0;
  size_t start_ = 0;
  llvm::StringRef token_;  // empty at the end
  bool is_word_ = false;
  bool is_redirection_ = false;
  std::vector<std::string> here_documents_;
  Script script_;
  int depth_ = 0;
};

}  // namespace

size_t skip_nested(llvm::StringRef text, size_t start, int depth) {
  size_t at = text.find_first_of("({\"'`", start);
  if (depth > kMaxNesting || at == kNone) return kNone;
  const char closing = text[at] == '(' ? ')' : text[at] == '{' ? '}' : text[at];
  for (++at; at < text.size();) {
    const llvm::StringRef rest = text.substr(at);
    if (rest.front() == closing) return at + 1;
    const bool is_plain = closing == '\'' || closing == '`' || (closing == '"' && rest.front() == '\'');
    if (!is_plain && (opens_nested(rest) || (closing == ')' && rest.front() == '(')))
      at = skip_nested(text, at, depth + 1);
    else if (closing == ')' && rest.front() == '#' && llvm::isSpace(text[at - 1]))
      at = text.find('\n', at);
    else
      at += rest.front() == '\\' && closing != '\'' ? 2 : 1;
  }
  return kNone;
}

Script parse(const Traced& text) { return Parser(text).parse(); }

FileSpan origin_of(const Node& node) {
  if (!node.words.empty()) return node.words.front().origin_at(0);
  return node.children.empty() ? FileSpan() : origin_of(node.children.front());
}

}  // namespace kernfit::builds::shell
