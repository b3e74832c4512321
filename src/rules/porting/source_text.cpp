#include "rules/porting/source_text.h"

#include <clang/Lex/Lexer.h>

#include "base/files.h"
#include "frontend/parser/nvcc_syntax.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;

bool opens(StringRef token) { return token == "(" || token == "[" || token == "{"; }
bool closes(StringRef token) { return token == ")" || token == "]" || token == "}"; }

}  // namespace

SourceText::SourceText(std::string path, std::string bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)), hash_(base::content_hash(bytes_)), lines_(bytes_) {
  lex();
  read_directives();
}

void SourceText::lex() {
  const clang::LangOptions language = frontend::raw_language();
  const StringRef all = bytes_;
  clang::Lexer lexer({}, language, all.begin(), all.begin(), all.end());
  clang::Token token;
  size_t directive = kNone;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    StringRef text(lexer.getBufferLocation() - token.getLength(), token.getLength());
    // A token at the start of a continued line includes the backslash before it.
    while (token.needsCleaning() && text.size() > 1 && text.consume_front("\\")) text = text.ltrim();
    if (token.isAtStartOfLine()) {
      directive = token.is(clang::tok::hash) ? directives_.size() : kNone;
      if (directive != kNone) directives_.push_back({.tokens = {tokens_.size()}});
    }
    for (; text.size() > 1 && text.find_first_not_of("<>") == StringRef::npos; text = text.drop_front())
      tokens_.push_back({text.take_front(), directive});
    tokens_.push_back({text, directive});
    if (directive != kNone) directives_.back().tokens.end = tokens_.size();
  }
}

// Each branch of an #if starts with the brackets that were open at the #if.
void SourceText::read_directives() {
  struct Open {
    size_t token, outer;
    int braces;
  };
  std::vector<Open> opened;  // a tree, so that a state is one index
  std::vector<size_t> at_conditions;
  size_t innermost = kNone, outside_directive = kNone, branch = kNone;
  partners_.assign(tokens_.size(), kNone);
  for (size_t i = 0; i < tokens_.size(); ++i) {
    Token& token = tokens_[i];
    Directive* directive = token.directive == kNone ? nullptr : &directives_[token.directive];
    token.branch = branch;
    token.braces = innermost == kNone ? 0 : opened[innermost].braces;
    if (directive && i == directive->tokens.begin) outside_directive = innermost;
    if (opens(token.text)) {
      opened.push_back({i, innermost, token.braces + (token.text == "{")});
      innermost = opened.size() - 1;
    } else if (closes(token.text) && innermost != (directive ? outside_directive : kNone)) {
      partners_[i] = opened[innermost].token;
      partners_[partners_[i]] = i;
      innermost = opened[innermost].outer;
    }
    if (!directive || i + 1 != directive->tokens.end) continue;

    innermost = outside_directive;
    const auto [begin, end] = directive->tokens;
    if (end - begin > 1) directive->name = (*this)[begin + 1];
    if (end - begin > 2) directive->operand = (*this)[begin + 2];
    if (directive->name == "include" && end - begin > 2)
      directive->operand =
          text({begin + 2, end}).drop_front().take_until([](char c) { return c == '"' || c == '>'; });
    if (directive->name.starts_with("if")) {
      at_conditions.push_back(innermost);
      const bool tests_absence = directive->name == "ifndef" || text({begin + 2, end}).starts_with("!");
      const bool is_guard = tests_absence && (*this)[end] == "#" && (*this)[end + 1] == "define" &&
                            (*this)[end + 2] == (*this)[end - ((*this)[end - 1] == ")" ? 2 : 1)] &&
                            begin <= 3;
      branches_.push_back({token.directive, branch, kNone, is_guard});
      branch = branches_.size() - 1;
    } else if (branch != kNone && directive->name.starts_with("el")) {
      innermost = at_conditions.back();
      branches_.push_back({token.directive, branches_[branch].parent, branch});
      branch = branches_.size() - 1;
    } else if (branch != kNone && directive->name == "endif") {
      at_conditions.pop_back();
      branch = branches_[branch].parent;
    }
  }
}

StringRef SourceText::text(Run run) const {
  return run.begin < run.end ? bytes().slice(offset(run.begin), end_offset(run.end - 1)) : "";
}

bool SourceText::is_word(size_t token) const {
  const StringRef word = (*this)[token];
  return !word.empty() && !llvm::isDigit(word.front()) && llvm::all_of(word, base::is_word_byte);
}

llvm::ArrayRef<size_t> SourceText::occurrences(StringRef word) const {
  if (occurrences_.empty())
    for (size_t token = 0; token < tokens_.size(); ++token)
      occurrences_[tokens_[token].text].push_back(token);
  const auto found = occurrences_.find(word);
  return found == occurrences_.end() ? llvm::ArrayRef<size_t>() : found->second;
}

StringRef SourceText::macro_around(size_t token) const {
  const size_t directive = tokens_[token].directive;
  return directive != kNone && directives_[directive].name == "define" ? directives_[directive].operand : "";
}

size_t SourceText::token_at(size_t offset) const {
  return llvm::partition_point(
             tokens_, [&](const Token& each) { return each.text.begin() < bytes_.data() + offset; }) -
         tokens_.begin();
}

size_t SourceText::token_at(const report::Location& where) const {
  return token_at(lines_.offset({where.line, where.column}));
}

report::Location SourceText::locate(Run run) const {
  const base::Position position = lines_.position(offset(run.begin));
  return {path_, position.line, position.column, static_cast<unsigned>(text(run).size())};
}

// Whether both are in the same directive, or in none.
bool SourceText::is_beside(size_t token, size_t other) const {
  return other < tokens_.size() && tokens_[token].directive == tokens_[other].directive;
}

size_t SourceText::closing(size_t open) const {
  if (opens((*this)[open])) return partners_[open];
  if ((*this)[open] != "<") return kNone;
  int depth = 0;
  for (size_t i = open; is_beside(open, i); i = opens((*this)[i]) ? std::max(partners_[i], i + 1) : i + 1) {
    const StringRef token = (*this)[i];
    depth += (token == "<") - (token == ">");
    if (depth == 0) return i;
    if (token == ";" || token == "{" || (closes(token) && partners_[i] < open)) break;
  }
  return kNone;
}

size_t SourceText::opening(size_t close) const { return closes((*this)[close]) ? partners_[close] : kNone; }

std::vector<SourceText::Run> SourceText::arguments(size_t open) const {
  const size_t close = closing(open);
  if (close == kNone || close == open + 1) return {};
  std::vector<Run> runs{{open + 1, close}};
  for (size_t i = open + 1; i < close; ++i) {
    if (const size_t partner = closing(i); partner < close) {
      i = partner;
    } else if ((*this)[i] == ",") {
      runs.back().end = i;
      runs.push_back({i + 1, close});
    }
  }
  return runs;
}

size_t SourceText::call_bracket(size_t name) const {
  const auto is_triple = [&](size_t at, StringRef bracket) {
    return (*this)[at] == bracket && (*this)[at + 1] == bracket && (*this)[at + 2] == bracket;
  };
  size_t at = name + 1;
  if ((*this)[at] == "<" && !is_triple(at, "<")) {
    if (closing(at) == kNone) return kNone;
    at = closing(at) + 1;
  }
  if (is_triple(at, "<")) {
    while (is_beside(name, at) && (*this)[at] != ";" && !(is_triple(at, ">") && (*this)[at + 3] != ">")) ++at;
    at += 3;
  }
  return is_beside(name, at) && (*this)[at] == "(" && partners_[at] != kNone ? at : kNone;
}

size_t SourceText::statement_start(size_t token) const {
  size_t first = token;
  while (is_beside(token, first - 1) && !llvm::is_contained({";", "{", "}"}, (*this)[first - 1])) --first;
  if (macro_around(token).empty()) return first;
  const size_t name = directives_[tokens_[token].directive].tokens.begin + 2;
  const bool has_parameters = (*this)[name + 1] == "(" && offset(name + 1) == end_offset(name);
  return std::min(token, std::max(first, (has_parameters ? partners_[name + 1] : name) + 1));
}

size_t SourceText::statement_end(size_t token) const {
  size_t last = token;
  while ((*this)[last] != ";" && (*this)[last] != "}" && is_beside(token, last + 1))
    last = opens((*this)[last]) && partners_[last] != kNone
               ? std::min(partners_[last] + 1, tokens_.size() - 1)
               : last + 1;
  return last;
}

size_t SourceText::outermost_start(size_t token) const {
  while (tokens_[token].braces > 0) --token;
  if (const size_t directive = tokens_[token].directive; directive != kNone)
    return directives_[directive].tokens.begin;
  return statement_start(token);
}

bool SourceText::is_inside(size_t token, size_t branch) const {
  size_t around = tokens_[token].branch;
  while (around != kNone && around != branch) around = branches_[around].parent;
  return around == branch;
}

bool SourceText::is_guarded_by_version(size_t token) const {
  for (size_t branch = tokens_[token].branch; branch != kNone;) {
    const Branch& here = branches_[branch];
    const Directive& condition = directives_[here.directive];
    const StringRef words = text(condition.tokens);
    if (!here.is_include_guard && (words.contains("VERSION") || words.contains("_VER_") ||
                                   (condition.operand == "0" && branch == tokens_[token].branch)))
      return true;
    branch = here.previous != kNone ? here.previous : here.parent;
  }
  return false;
}

size_t SourceText::line_start(size_t offset) const {
  return lines_.offset({lines_.position(offset).line, 1});
}

size_t SourceText::next_line(size_t offset) const {
  const size_t end = std::min(bytes().find_first_of("\r\n", offset), bytes_.size());
  return std::min(end + (bytes().substr(end).starts_with("\r\n") ? 2 : 1), bytes_.size());
}

report::Edit SourceText::edit(size_t begin, size_t end, StringRef text) const {
  std::string written;
  for (const auto& [index, c] : llvm::enumerate(text))
    written += c == '\n' && !text.take_front(index).ends_with("\r") ? base::line_ending(bytes_).str()
                                                                    : std::string(1, c);
  return {path_, begin, end - begin, written, hash_};
}

report::Edit SourceText::replace(Run run, StringRef text) const {
  return edit(offset(run.begin), end_offset(run.end - 1), text);
}

report::Edit SourceText::insert(size_t offset, StringRef text) const { return edit(offset, offset, text); }

report::Edit SourceText::erase(Run run) const {
  const size_t begin = offset(run.begin), end = end_offset(run.end - 1);
  const StringRef rest = bytes().slice(end, next_line(end)).trim();
  if (bytes().slice(line_start(begin), begin).trim().empty() && (rest.empty() || rest.starts_with("//"))) {
    // A paragraph takes one of the blank lines around it along.
    const size_t after = next_line(end);
    const bool is_paragraph = lines_.position(begin).line > 1 &&
                              lines_.line(lines_.position(begin).line - 1).trim().empty() &&
                              bytes().slice(after, next_line(after)).trim().empty();
    return edit(line_start(begin), is_paragraph ? next_line(after) : after, "");
  }
  return edit(begin, std::min(bytes().find_first_not_of(" \t", end), bytes_.size()), "");
}

report::Edit SourceText::insert_above(size_t token, StringRef lines) const {
  const size_t start = offset(token);
  if (token == 0 && bytes().slice(line_start(start), start).trim().empty())
    return insert(line_start(start), lines);
  // Only comments and white space lie between two tokens.
  const size_t previous = token == 0 ? start : end_offset(token - 1);
  const size_t below = next_line(previous);
  if (below > start ||
      bytes().slice(previous, below).count("/*") > bytes().slice(previous, below).count("*/"))
    return insert(start, "\n" + lines.str());
  return insert(line_start(bytes().find_first_not_of(" \t\r\n", below)), lines);
}

report::Edit SourceText::insert_below(size_t token, StringRef lines) const {
  const StringRef rest = bytes().slice(end_offset(token), next_line(end_offset(token)));
  const bool ends_its_line = rest.ends_with("\n") && rest.count("/*") == rest.count("*/") &&
                             token_at(rest.end() - bytes_.data()) == token + 1;
  return ends_its_line ? insert(rest.end() - bytes_.data(), lines)
                       : insert(end_offset(token), "\n" + lines.str());
}

report::Edit SourceText::include_before(size_t token, StringRef header) const {
  const std::string line = "#include " + header.str() + "\n";
  const size_t start = outermost_start(token);
  // The end of the first run of includes, so that the project's macros cannot disturb the header.
  size_t after = kNone;
  for (const Directive& directive : directives_) {
    const auto [begin, end] = directive.tokens;
    if (begin >= start || (after != kNone && begin != after)) break;
    if (directive.name == "include" && tokens_[begin].braces == 0 && is_inside(token, tokens_[begin].branch))
      after = end;
  }
  if (after != kNone) return insert_below(after - 1, line);
  const bool is_guarded = !branches_.empty() && branches_.front().is_include_guard && is_inside(token, 0);
  const size_t top = is_guarded ? directives_[branches_.front().directive + 1].tokens.end
                     : (*this)[1] == "pragma" && (*this)[2] == "once" ? 3
                                                                      : 0;
  return insert_above(std::min(top, start), line + "\n");
}

}  // namespace kernfit::rules
