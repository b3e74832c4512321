#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/python/syntax.h"

namespace kernfit::builds::python {
namespace {

using Kind = Token::Kind;

class Tokenizer {
 public:
  explicit Tokenizer(Range source) : source_(source), rest_(source.text()) {}

  Tokens run() {
    start_line();
    while (!(rest_ = rest_.ltrim(" \t\r\f")).empty()) read_token();
    if (!brackets_.empty()) fail(brackets_.back(), "this bracket is never closed");
    add(Kind::newline, 0);
    for (; indents_.size() > 1; indents_.pop_back()) add(Kind::dedent, 0);
    add(Kind::end, 0);
    return std::move(result_);
  }

 private:
  void add(Kind kind, size_t length) {
    result_.tokens.push_back({kind, source_.slice(rest_.take_front(length))});
    rest_ = rest_.substr(length);
  }

  void fail(Range where, const char* cause) {
    result_.error.keep_first(where, cause);
    rest_ = rest_.take_back(0);
  }

  void start_line() {
    const size_t width = rest_.size() - rest_.ltrim(" \t").size();
    const llvm::StringRef line = rest_.substr(width);
    if (line.empty() || llvm::StringRef("#\r\n").contains(line.front())) return;
    if (width > indents_.back()) {
      indents_.push_back(width);
      add(Kind::indent, 0);
    }
    for (; width < indents_.back(); indents_.pop_back()) add(Kind::dedent, 0);
  }

  void read_string(llvm::StringRef prefix) {
    const Range start = source_.slice(rest_.take_front());
    rest_ = rest_.substr(prefix.size());
    const llvm::StringRef quote =
        rest_.take_front(rest_.starts_with("\"\"\"") || rest_.starts_with("'''") ? 3 : 1);
    rest_ = rest_.substr(quote.size());
    size_t end = 0;
    while (end < rest_.size() && !rest_.substr(end).starts_with(quote) &&
           (quote.size() == 3 || rest_[end] != '\n'))
      end += rest_.substr(end).starts_with("\\\r\n") ? 3 : rest_[end] == '\\' ? 2 : 1;
    if (!rest_.substr(end).starts_with(quote)) return fail(start, "this string is never closed");
    add(Kind::string, end);
    result_.tokens.back().formatted = prefix.contains_insensitive("f");
    rest_ = rest_.substr(quote.size());
  }

  void read_symbol() {
    const bool is_pair = llvm::is_contained(
        {"==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "|=", "**", "//", "->", ":=", "<<", ">>"},
        rest_.take_front(2));
    if (llvm::StringRef("([{").contains(rest_.front()))
      brackets_.push_back(source_.slice(rest_.take_front()));
    if (llvm::StringRef(")]}").contains(rest_.front()) && !brackets_.empty()) brackets_.pop_back();
    add(Kind::symbol, is_pair ? 2 : 1);
  }

  void read_token() {
    const llvm::StringRef word =
        rest_.take_while([](char c) { return base::is_word_byte(c) || !llvm::isASCII(c); });
    const llvm::StringRef next = rest_.substr(word.size(), 1);
    if (rest_.consume_front("\\\n") || rest_.consume_front("\\\r\n")) return;
    if (rest_.front() == '#') {
      rest_ = rest_.substr(rest_.find('\n'));
    } else if (rest_.consume_front("\n")) {
      if (!brackets_.empty()) return;
      if (!result_.tokens.empty() && result_.tokens.back().kind != Kind::newline) add(Kind::newline, 0);
      start_line();
    } else if ((next == "\"" || next == "'") && word.trim("rRbBfFuU").empty()) {
      read_string(word);
    } else if (llvm::isDigit(rest_.front())) {
      add(Kind::number, rest_.take_while([](char c) { return llvm::isAlnum(c) || c == '.'; }).size());
    } else if (!word.empty()) {
      add(Kind::name, word.size());
    } else {
      read_symbol();
    }
  }

  Range source_;
  llvm::StringRef rest_;
  std::vector<size_t> indents_{0};
  std::vector<Range> brackets_;
  Tokens result_;
};

}  // namespace

Tokens tokenize(Range source) { return Tokenizer(source).run(); }

}  // namespace kernfit::builds::python
