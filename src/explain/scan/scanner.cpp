// A log can be gigabytes long, and a regular expression reads some tens of megabytes a second. So the raw
// bytes pass only through AnchorFinder; where it finds a pattern's anchor, the few lines around are cleaned
// and given to that one pattern. A broken build may still print one message a million times, so each pattern
// has a budget that grows with the log, and after its first few lines spends it only on wordings that it has
// not seen.
//
// Statements have no fixed words, so they are found by keywords such as "requires" and "too old". Healthy
// logs are full of those, so their budget is small, and is renewed for the log's end, where programs
// complain.
//
// Command lines are long and most belong to files that compiled. They are only located, and copied when a
// message turns up near them.

#include "explain/scan/scanner.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

#include "catalog/table.h"
#include "explain/scan/clean.h"
#include "explain/scan/false_matches.h"
#include "explain/scan/statements.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kAlwaysExamined = 50;
constexpr size_t kFirstBudget = 500;
constexpr size_t kBytesPerExamination = 64 << 10;
constexpr size_t kLargestBudget = 5000;
constexpr size_t kKeywordBudget = 50;
constexpr size_t kSampleBytes = 4 << 10;
constexpr size_t kStatementReach = 300;
constexpr size_t kTailBytes = 8 << 10;
constexpr size_t kKeptPerPattern = 64;
constexpr size_t kCommandsBefore = 64;
constexpr size_t kCommandsAfter = 8;
constexpr size_t kCommandBytes = 8 << 20;

// The message at a position, without the time and the source location that differ between its repeats.
StringRef wording_at(StringRef log, size_t position) {
  StringRef line = line_around(log, position, /*reach=*/160);
  const auto* colon =
      static_cast<const char*>(memrchr(line.data(), ':', log.data() + position - line.data()));
  return line.drop_front(colon ? colon - line.data() : prefix_length(line));
}

}  // namespace

llvm::ArrayRef<Scanner::Row> Scanner::rows() {
  static const auto all = [] {
    std::vector<Row> rows = catalog::read_table("log_messages.tsv", [](const catalog::Row& row) {
      return Row{Message::kind_named(row["kind"]), Pattern(row["pattern"].str()), ""};
    });
    catalog::for_each_row("log_facts.tsv", [&](const catalog::Row& row) {
      rows.push_back({Fact::kind_named(row["kind"]), Pattern(row["pattern"].str()), row["value"]});
    });
    return rows;
  }();
  return all;
}

const AnchorFinder& Scanner::fresh_finder() {
  static const AnchorFinder finder(
      llvm::map_to_vector(rows(), [](const Row& row) { return row.pattern.anchor(); }));
  return finder;
}

Scanner::Scanner() : usage_(rows().size()), finder_(fresh_finder()) {}

void Scanner::feed(StringRef bytes) {
  for (; !bytes.empty(); bytes = bytes.substr(kBatchBytes)) {
    buffer_ += bytes.take_front(kBatchBytes);
    if (buffer_.size() < kBatchBytes) continue;
    scan_to(buffer_.size() - kReach);
    copy_commands();
    const size_t done = scanned_ - kReach;
    buffer_.erase(0, done);
    discarded_ += done;
    scanned_ -= done;
  }
}

Evidence Scanner::finish() && {
  scan_to(buffer_.size() - std::min(buffer_.size(), kTailBytes));
  in_tail_ = true;
  for (const auto& [index, row] : llvm::enumerate(rows())) {
    if (!row.is(Fact::keyword)) continue;
    usage_[index] = {};
    finder_.mute(index, false);
  }
  scan_to(buffer_.size());
  const auto line_of = [](const MatchedLine& match) { return match.quote.line; };
  std::ranges::stable_sort(evidence_.messages, {}, line_of);
  std::ranges::stable_sort(evidence_.facts, {}, line_of);
  return std::move(evidence_);
}

void Scanner::scan_to(size_t end) {
  scanned_ = finder_.scan(buffer_, scanned_, end, [&](AnchorFinder::Hit hit) {
    if (rows()[hit.anchor].is(Fact::command))
      note_command(hit);
    else if (within_budget(hit))
      examine(hit);
  });
}

bool Scanner::within_budget(AnchorFinder::Hit hit) {
  const Row& row = rows()[hit.anchor];
  const bool is_keyword = row.is(Fact::keyword);
  Usage& usage = usage_[hit.anchor];
  const size_t offset = discarded_ + hit.end;
  if (offset < usage.skip_until || (is_keyword && offset <= read_to_)) return false;
  const size_t budget = is_keyword && !in_tail_
                            ? kKeywordBudget
                            : std::min(kLargestBudget, kFirstBudget + offset / kBytesPerExamination);
  if (usage.examined >= budget) {
    evidence_.over_budget |= usage.matched;
    finder_.mute(hit.anchor, is_keyword);
    return false;
  }
  if (!is_keyword || is_about_gpus(line_around(buffer_, hit.end, kStatementReach))) {
    const uint64_t wording = (llvm::xxh3_64bits(wording_at(buffer_, hit.end)) + hit.anchor) >> 1;
    if (wordings_.insert(wording).second || usage.examined < kAlwaysExamined) return true;
  }
  // Deep in a log, a fact or a keyword that every line repeats is only sampled.
  if (std::holds_alternative<Fact::Kind>(row.kind) && offset > kBatchBytes && !in_tail_)
    usage.skip_until = offset + kSampleBytes;
  return false;
}

void Scanner::examine(AnchorFinder::Hit hit) {
  const Row& row = rows()[hit.anchor];
  ++usage_[hit.anchor].examined;
  const Excerpt excerpt(buffer_, hit.end, hit.line);
  if (row.is(Fact::keyword)) {
    read_to_ = discarded_ + (line_around(buffer_, hit.end, kStatementReach).end() - buffer_.data());
    if (auto statement = read_statement(excerpt.sentence())) keep(hit.anchor, std::move(*statement));
  } else if (auto found = excerpt.match(row.pattern)) {
    if (row.gives_facts())
      keep(hit.anchor, Fact{std::move(*found), std::get<Fact::Kind>(row.kind)});
    else
      keep(hit.anchor, Message{std::move(*found), std::get<Message::Kind>(row.kind)});
  }
}

void Scanner::keep(size_t row, Fact fact) {
  const StringRef value = rows()[row].value;
  fact.captures.emplace("value", value.empty() ? fact.quote.matched() : value);
  if (!fact["minor"].empty()) fact.captures["value"] += "." + fact["minor"].str();
  const auto repeats = [&](const Fact& old) {
    return old.kind == fact.kind && old.captures == fact.captures;
  };
  if (llvm::none_of(evidence_.facts, repeats) && ++usage_[row].kept <= kKeptPerPattern)
    evidence_.facts.push_back(std::move(fact));
}

void Scanner::keep(size_t row, Message message) {
  usage_[row].matched = true;
  const auto repeats = [&](const Message& old) {
    return old.kind == message.kind && old.captures == message.captures &&
           old.is_free_text == message.is_free_text && old.fails == message.fails;
  };
  if (!is_relevant(message) || llvm::any_of(evidence_.messages, repeats)) return;
  if (++usage_[row].kept > kKeptPerPattern) {
    evidence_.over_budget = true;
    return;
  }
  evidence_.messages.push_back(std::move(message));
  keep_commands();
  commands_wanted_ = kCommandsAfter;
}

void Scanner::note_command(AnchorFinder::Hit hit) {
  if (std::exchange(last_command_line_, hit.line) == hit.line) return;
  command_hits_.push_back(hit);
  if (command_hits_.size() > kCommandsBefore) command_hits_.pop_front();
  if (commands_wanted_ == 0) return;
  --commands_wanted_;
  keep_commands();
}

void Scanner::copy_commands() {
  for (const AnchorFinder::Hit hit : std::exchange(command_hits_, {})) {
    if (discarded_ + hit.end <= copied_to_) continue;  // a wrapped command has hits on several lines
    const StringRef raw = long_line_around(buffer_, hit.end);
    const size_t begin = raw.data() - buffer_.data();
    copied_to_ = discarded_ + begin + raw.size();
    const unsigned wraps = raw.take_front(hit.end - begin).count('\n');
    recent_commands_.push_back({hit.line - wraps, raw.str()});
    if (recent_commands_.size() > kCommandsBefore) recent_commands_.pop_front();
  }
}

void Scanner::keep_commands() {
  copy_commands();
  for (const Quote& raw : std::exchange(recent_commands_, {})) {
    command_bytes_ += raw.text.size();
    if (command_bytes_ <= kCommandBytes) evidence_.commands.push_back({raw.line, rejoin_long_line(raw.text)});
  }
}

}  // namespace kernfit::explain
