#include "builds/make/syntax.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kernfit::builds::make {
namespace {

using Kind = Line::Kind;
constexpr size_t kNone = llvm::StringRef::npos;

// Takes the next line with its continuations, which become single spaces.
Traced take_line(const Traced& text, size_t& at) {
  Traced line;
  for (bool first = true, continued = true; continued && at < text.size(); first = false) {
    llvm::StringRef physical = text.str().slice(at, text.str().find('\n', at));
    at += physical.size() + 1;
    physical.consume_back("\r");
    continued = (physical.size() - physical.rtrim('\\').size()) % 2 == 1;
    if (continued) physical = physical.drop_back().rtrim(" \t");
    if (!first) line += " ";
    line += text.slice(first ? physical : physical.ltrim(" \t"));
  }
  return line;
}

Traced without_comment(const Traced& line) {
  size_t hash = find_outside(line.str(), "#");
  while (hash != kNone && hash > 0 && line.str()[hash - 1] == '\\')
    hash = find_outside(line.str(), "#", hash + 1);
  return line.slice(line.str().take_front(hash).ltrim());
}

FileSpan rest_of_line(FileSpan start) {
  constexpr size_t kLongestUnderline = 1000;
  if (!start) return start;
  const llvm::StringRef rest = start.front().after().take_front(kLongestUnderline);
  return {start.document, start.offset, rest.split('\n').first.rtrim('\r').size()};
}

bool starts_definition(llvm::StringRef text) {
  for (llvm::StringRef word; is_modifier(word = first_word(text));) {
    text = text.substr(word.size()).ltrim();
    if (word == "define") return !text.starts_with("=");
  }
  return false;
}

class Parser {
 public:
  explicit Parser(const Traced& text) : text_(text) {}

  Script parse() {
    while (at_ < text_.size() && !script_.error) read_line();
    if (!open_.empty())
      script_.error.keep_first(script_.lines[open_.back()].where, "this conditional has no endif");
    return std::move(script_);
  }

 private:
  void read_body(Line& line) {
    for (int depth = 1; at_ < text_.size();) {
      const Traced next = take_line(text_, at_);
      depth += int{starts_definition(next.str().ltrim())} - int{first_word(next.str().ltrim()) == "endef"};
      if (depth == 0) return;
      (line.command += line.command.empty() ? "" : "\n") += next;
    }
    script_.error.keep_first(line.where, "this define has no endef");
  }

  void read_else_or_endif(Line& line, llvm::StringRef word) {
    if (open_.empty()) return script_.error.keep_first(line.where, "this line belongs to no conditional");
    line = {
        word == "else" ? Kind::otherwise : Kind::end, line.text.substr(word.size()).trim(), {}, line.where};
    script_.lines[open_.back()].partner = script_.lines.size();
    open_.back() = script_.lines.size();
    if (line.kind == Kind::end) open_.pop_back();
  }

  void note_statement(llvm::StringRef text) {
    after_rule_ = find_outside(text, ":") != kNone && find_outside(text, "=") == kNone;
    if (!text.starts_with(".RECIPEPREFIX")) return;
    const llvm::StringRef value = text.split('=').second.ltrim();
    recipe_prefix_ = !value.empty() && value.front() != '$'        ? value.front()
                     : text.ends_with("=") && !text.contains("+=") ? '\t'
                                                                   : ' ';
  }

  void read_line() {
    const Traced full = take_line(text_, at_);
    Line line{.text = without_comment(full)};
    if (line.text.str().trim().empty()) return;
    line.where = rest_of_line(line.text.origin_at(0));
    const llvm::StringRef word = first_word(line.text.str());
    const bool has_prefix = full.str().front() == recipe_prefix_;
    if (has_prefix) line.command = full.substr(1);
    // After a rule, a tab starts a command even if a directive's name follows.
    const bool may_be_directive = !has_prefix || !after_rule_;
    if (may_be_directive && starts_definition(line.text.str())) {
      line = {Kind::definition, line.text.trim(), {}, line.where};
      read_body(line);
    } else if (may_be_directive && llvm::is_contained({"ifeq", "ifneq", "ifdef", "ifndef"}, word)) {
      line.kind = Kind::condition;
      open_.push_back(script_.lines.size());
    } else if (may_be_directive && (word == "else" || word == "endif")) {
      read_else_or_endif(line, word);
    } else if (!has_prefix) {
      note_statement(line.text.str());
    }
    script_.lines.push_back(std::move(line));
  }

  const Traced& text_;
  size_t at_ = 0;
  Script script_;
  std::vector<size_t> open_;
  bool after_rule_ = false;
  char recipe_prefix_ = '\t';
};

}  // namespace

Script parse(const Traced& text) { return Parser(text).parse(); }

size_t closing_bracket(llvm::StringRef text, size_t open) {
  const char closing = text[open] == '(' ? ')' : '}';
  int depth = 0;
  for (size_t i = open; i < text.size(); ++i) {
    depth += int{text[i] == text[open]} - int{text[i] == closing};
    if (depth == 0) return i;
  }
  return kNone;
}

size_t find_outside(llvm::StringRef text, llvm::StringRef characters, size_t from) {
  for (size_t i = from; i < text.size(); ++i) {
    if (llvm::is_contained(characters, text[i])) return i;
    if (text[i] != '$' || i + 1 == text.size()) continue;
    ++i;
    if (text[i] == '(' || text[i] == '{') i = std::min(text.size(), closing_bracket(text, i));
  }
  return kNone;
}

std::optional<llvm::StringRef> match_stem(llvm::StringRef pattern, llvm::StringRef word) {
  if (!pattern.contains('%')) return pattern == word ? std::optional(word.take_front(0)) : std::nullopt;
  const auto [prefix, suffix] = pattern.split('%');
  return word.consume_front(prefix) && word.consume_back(suffix) ? std::optional(word) : std::nullopt;
}

Traced with_stem(const Traced& pattern, const Traced& stem) {
  const size_t percent = pattern.str().find('%');
  return percent == kNone ? pattern : pattern.substr(0, percent) + stem + pattern.substr(percent + 1);
}

llvm::StringRef first_word(llvm::StringRef text) {
  return text.take_until([](char c) { return llvm::isSpace(c) || c == '(' || c == '#'; });
}

bool is_modifier(llvm::StringRef word) { return llvm::is_contained({"override", "export", "define"}, word); }

}  // namespace kernfit::builds::make
