// Every program words its own check of the card, driver or toolkit differently, but from a small vocabulary:
// "needs sm_80+", "only supported on Ampere or newer" and "compute capability below 8.0 is unsupported" all
// put a word for a demand near a word for a target. So a statement is a few classes of words in some order.
//
// The same words fill READMEs, source listings and the notices of healthy builds. What tells a complaint from
// those is not what is said but how: beside an error or as the program's last words, not under an "if", and
// with no promise to carry on.

#include "explain/scan/statements.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "catalog/table.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using Mark = Sentence::Mark;

struct Statement {
  Message::Kind kind;
  StringRef when;
  llvm::SmallVector<StringRef> with;
  llvm::SmallVector<StringRef> unless;
  llvm::SmallVector<StringRef> reads;
  Pattern says;
};

llvm::ArrayRef<Statement> statements() {
  static const auto all = catalog::read_table("log_statements.tsv", [](const catalog::Row& row) {
    return Statement{Message::kind_named(row["kind"]),
                     row["when"],
                     row.list("with"),
                     row.list("unless"),
                     row.list("reads"),
                     Pattern(row["says"].str())};
  });
  return all;
}

// The folders of a path say nothing, whatever their names. They become spaces, so that columns stay.
std::string without_folders(StringRef text) {
  std::string plain = text.str();
  for (const StringRef word : llvm::split(text, ' ')) {
    const size_t end = word.find_last_of("/\\");
    if (end != word.find_first_of("/\\")) plain.replace(word.data() - text.data(), end + 1, end + 1, ' ');
  }
  return plain;
}

// Whether the line is what a program said, and no mere notice. A traceback that is cut short ends in source.
bool is_complaint(StringRef line, const Sentence& sentence) {
  if (words("source-code").occurs_in(line) || (!sentence.ends_log && words("raising").occurs_in(line)))
    return false;
  return sentence.mark == Mark::error || !words("carries-on").occurs_in(line);
}

bool counts(StringRef when, const Sentence& sentence) {
  if (when.empty() || sentence.mark >= Mark::failure) return true;
  return when != "failing" && (sentence.ends_log || sentence.precedes_failure ||
                               (when == "warning" && sentence.mark == Mark::warning));
}

Captures captures_of(const Statement& statement, StringRef text, const Match& said) {
  Captures captures;
  for (const StringRef read : statement.reads) {
    const auto [group, name] = read.split('=');
    std::optional<Match> match = words(name).find(text, said.begin);
    // What a program names after its demand is most often the way out, as in "use float16 instead".
    if (!match || (group == "what" && match->begin >= said.end)) match = words(name).find(text);
    if (match) captures[group.str()] = text.slice(match->begin, match->end);
  }
  return captures;
}

}  // namespace

bool is_about_gpus(StringRef line) { return words("topic").occurs_in(line); }

std::optional<Message> read_statement(const Sentence& sentence) {
  const size_t start = sentence.quote.begin;
  const StringRef line = StringRef(sentence.quote.text).drop_front(start);
  const std::string text = without_folders(sentence.quote.text);
  if (!is_about_gpus(text) || !is_complaint(line, sentence)) return std::nullopt;

  const auto holds = [&](StringRef name) { return words(name).occurs_in(text); };
  for (const Statement& statement : statements()) {
    if (!counts(statement.when, sentence)) continue;
    if (!llvm::all_of(statement.with, holds)) continue;
    const std::optional<Match> said = statement.says.find(text, start);
    if (!said || llvm::any_of(statement.unless, holds) ||
        words("supposes").occurs_in(StringRef(text).take_front(said->begin)))
      continue;
    return Message{{{sentence.quote.line, line.str(), said->begin - start, said->end - said->begin},
                    captures_of(statement, text, *said)},
                   statement.kind,
                   /*is_free_text=*/true,
                   /*fails=*/sentence.mark >= Mark::failure};
  }
  return std::nullopt;
}

}  // namespace kernfit::explain
