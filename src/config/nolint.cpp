#include "config/nolint.h"

#include <llvm/ADT/StringExtras.h>

#include "base/text.h"

namespace kernfit::config {
namespace {

using llvm::StringRef;
using report::Rule;

// Split, so that clang-tidy does not take this file's strings for its own comments.
constexpr llvm::StringLiteral kMark =
    "NO"
    "LINT";

size_t comment_start(StringRef line) {
  return std::min({line.find("//"), line.find("/*"), line.find('#'), line.find("<!--"),
                   line.ltrim().starts_with("* ") ? 0 : StringRef::npos});
}

bool names(StringRef pattern, StringRef rule) {
  pattern.consume_front_insensitive("kernfit-");
  return pattern.consume_back("*") ? rule.starts_with_insensitive(pattern) : rule.equals_insensitive(pattern);
}

// Takes "(a, b)" from the front of `text`. With no list every rule is meant. Other names are other tools'.
std::vector<Rule> take_rules(StringRef& text) {
  StringRef list = "*";
  if (StringRef rest = text.ltrim(' '); rest.consume_front("(")) std::tie(list, text) = rest.split(')');
  std::vector<Rule> rules;
  for (const report::RuleInfo& rule : report::all_rules())
    if (llvm::any_of(llvm::split(list, ','),
                     [&](StringRef pattern) { return names(pattern.trim(), rule.name); }))
      rules.push_back(rule.rule);
  return rules;
}

// In a string, the kernel's next line may follow a written "\n" on the same line of the host file.
bool kernel_goes_on(StringRef after) { return llvm::any_of(after.split("\\n").second, llvm::isAlnum); }

}  // namespace

Silences::Silences(StringRef text) {
  if (!text.contains(kMark)) return;
  const base::LineIndex lines(text);
  for (unsigned number = 1, last = lines.position(text.size()).line; number <= last; ++number)
    read_line(lines.line(number), number);
}

void Silences::read_line(StringRef line, unsigned number) {
  for (StringRef rest = line.substr(comment_start(line)); rest.contains(kMark);) {
    rest = rest.split(kMark).second;
    const StringRef form = rest.take_while(base::is_word_byte);
    rest = rest.drop_front(form.size());
    const std::vector<Rule> rules = take_rules(rest);
    const bool same_line = form == "NEXTLINE" && kernel_goes_on(rest.take_front(1024));
    for (const Rule rule : rules) {
      if (form.empty()) spans_[rule][number] = {number};
      if (same_line)
        spans_[rule].try_emplace(number, Lines{number, static_cast<unsigned>(line.size() - rest.size())});
      if (form == "NEXTLINE" && !same_line) spans_[rule][number + 1] = {number + 1};
      if (form == "BEGIN") begin_block(rule, number);
      if (form == "END") end_block(rule, number);
    }
  }
}

void Silences::begin_block(Rule rule, unsigned line) {
  Block& block = open_[rule];
  if (block.depth++ == 0) block.first_line = line;
}

void Silences::end_block(Rule rule, unsigned line) {
  Block& block = open_[rule];
  if (block.depth == 0) return;
  if (--block.depth > 0) return;
  auto& spans = spans_[rule];
  spans.erase(spans.lower_bound(block.first_line), spans.upper_bound(line));
  spans[block.first_line] = {line};
}

bool Silences::covers(Rule rule, unsigned line, unsigned column) const {
  const auto spans = spans_.find(rule);
  if (spans == spans_.end()) return false;
  const auto after = spans->second.upper_bound(line);
  if (after == spans->second.begin()) return false;
  const Lines& span = std::prev(after)->second;
  return line <= span.last_line && column >= span.first_column;
}

size_t remove_silenced(std::vector<report::Finding>& findings, const base::FileStore& store) {
  std::map<std::string, Silences> files;
  const auto is_silent = [&](Rule rule, const report::Location& where) {
    if (where.file.empty()) return false;
    if (!files.contains(where.file)) files.emplace(where.file, store.read_or_empty(where.file));
    return files.at(where.file).covers(rule, std::max(where.line, 1U), where.column);
  };
  return std::erase_if(findings, [&](const report::Finding& finding) {
    const auto at_definition = [&](const report::Note& note) { return is_silent(finding.rule, note.where); };
    return is_silent(finding.rule, finding.where) ||
           (info(finding.rule).narrows && llvm::any_of(finding.notes, at_definition));
  });
}

}  // namespace kernfit::config
