#include "config/nolint.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"

namespace kernfit::config {
namespace {

using llvm::StringRef;
using report::Rule;
using Naming = Silences::Naming;

size_t comment_start(StringRef line) {
  return std::min({line.find("//"), line.find("/*"), line.find('#'), line.find("<!--"),
                   line.ltrim().starts_with("* ") ? 0 : StringRef::npos});
}

bool names(StringRef pattern, StringRef rule) {
  pattern.consume_front_insensitive("kernfit-");
  return pattern.consume_back("*") ? rule.starts_with_insensitive(pattern) : rule.equals_insensitive(pattern);
}

struct Listed {
  Rule rule;
  Naming naming;
  StringRef exact_name;  // in the comment; empty if a pattern stands for the rule
};

// Takes "(a, b)" from the front of `text`. With no list every rule is meant. Other names are other tools'.
std::vector<Listed> take_rules(StringRef& text) {
  StringRef list = "*";
  if (StringRef rest = text.ltrim(' '); rest.consume_front("(")) std::tie(list, text) = rest.split(')');
  std::vector<Listed> rules;
  for (StringRef pattern : llvm::split(list, ',')) {
    pattern = pattern.trim();
    for (const report::RuleInfo& rule : report::all_rules())
      if (names(pattern, rule.name))
        rules.push_back({rule.rule, pattern == "*" ? Naming::any : Naming::by_name,
                         pattern.ends_with("*") ? "" : pattern});
  }
  return rules;
}

// The places at which a comment covers a finding.
std::vector<report::Location> places_of(const report::Finding& finding) {
  std::vector<report::Location> places{finding.where};
  if (info(finding.rule).narrows)
    for (const report::Note& note : finding.notes) places.push_back(note.where);
  std::erase_if(places, [](const report::Location& where) { return where.file.empty(); });
  for (report::Location& where : places) where.line = std::max(where.line, 1U);
  return places;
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
    const std::vector<Listed> rules = take_rules(rest);
    const bool same_line = form == "NEXTLINE" && kernel_goes_on(rest.take_front(1024));
    for (const auto& [rule, naming, name] : rules) {
      Cover& cover = covers_[{rule, naming}];
      const unsigned first = form == "NEXTLINE" && !same_line ? number + 1 : number;
      Mention mention{rule, {}, first, first};
      if (!name.empty())
        mention.where = {"", number, static_cast<unsigned>(name.data() - line.data() + 1),
                         static_cast<unsigned>(name.size())};
      if (form == "BEGIN") {
        cover.open_blocks.push_back(mention);
      } else if (form == "END") {
        // It need not repeat the names of the comment that began the block.
        const Naming other = naming == Naming::any ? Naming::by_name : Naming::any;
        end_block(cover.open_blocks.empty() ? covers_[{rule, other}] : cover, number);
      } else if (form.empty() || form == "NEXTLINE") {
        if (same_line)
          cover.lines.try_emplace(first, Lines{first, static_cast<unsigned>(line.size() - rest.size())});
        else
          cover.lines[first] = {first};
        if (mention.where.line) mentions_.push_back(mention);
      }
    }
  }
}

void Silences::end_block(Cover& cover, unsigned line) {
  if (cover.open_blocks.empty()) return;
  Mention block = cover.open_blocks.back();
  cover.open_blocks.pop_back();
  block.last_line = line;
  if (block.where.line) mentions_.push_back(block);
  if (!cover.open_blocks.empty()) return;
  cover.lines.erase(cover.lines.lower_bound(block.first_line), cover.lines.upper_bound(line));
  cover.lines[block.first_line] = {line};
}

bool Silences::covers(Rule rule, unsigned line, unsigned column, Naming naming) const {
  if (naming == Naming::any && covers(rule, line, column, Naming::by_name)) return true;
  const auto cover = covers_.find({rule, naming});
  if (cover == covers_.end()) return false;
  const auto after = cover->second.lines.upper_bound(line);
  if (after == cover->second.lines.begin()) return false;
  const Lines& lines = std::prev(after)->second;
  return line <= lines.last_line && column >= lines.first_column;
}

size_t remove_silenced(std::vector<report::Finding>& findings, const base::FileStore& store) {
  std::map<std::string, Silences> files;
  return std::erase_if(findings, [&](const report::Finding& finding) {
    const bool is_grave = severity_of(finding) == report::Severity::error ||
                          info(finding.rule).concern == report::Concern::coverage;
    return llvm::any_of(places_of(finding), [&](const report::Location& where) {
      if (!files.contains(where.file)) files.emplace(where.file, store.read_or_empty(where.file));
      return files.at(where.file)
          .covers(finding.rule, where.line, where.column, is_grave ? Naming::by_name : Naming::any);
    });
  });
}

std::vector<report::Finding> unused_silences(llvm::ArrayRef<std::string> files,
                                             llvm::ArrayRef<report::Finding> findings,
                                             const base::FileStore& store) {
  std::set<std::tuple<std::string, Rule, unsigned>> found;
  for (const report::Finding& finding : findings)
    for (const report::Location& where : places_of(finding))
      found.emplace(where.file, finding.rule, where.line);
  std::vector<report::Finding> unused;
  for (const std::string& file : files) {
    const Silences silences(store.read_or_empty(file));
    for (auto [rule, where, first, last] : silences.mentions()) {
      if (rule == Rule::unused_nolint ||
          found.lower_bound({file, rule, first}) != found.upper_bound({file, rule, last}))
        continue;
      where.file = file;
      unused.push_back({Rule::unused_nolint,
                        formatted("this comment silences no finding of {0}", info(rule).name), where});
    }
  }
  return unused;
}

}  // namespace kernfit::config
