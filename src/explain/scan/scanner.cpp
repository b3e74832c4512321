// A log can be gigabytes long, and a regular expression reads some tens of megabytes a second. So the raw
// bytes pass only through AnchorFinder; where it finds a pattern's anchor, the few lines around are cleaned
// and given to that one pattern. A broken build may still print one message a million times, so each pattern
// has a budget that grows with the log, and after its first few lines spends it only on wordings that it has
// not seen.
//
// Statements have no fixed words, so they are found by cues such as "requires" and "too old". Healthy logs
// are full of those, so their budget is small, and is renewed for the log's end, where programs complain.
//
// Command lines are long and most belong to files that compiled. They are only located, and copied when a
// message turns up near them.

#include "explain/scan/scanner.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

#include "catalog/table.h"
#include "explain/scan/clean.h"
#include "explain/scan/lookalikes.h"
#include "explain/scan/statements.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kAlwaysExamined = 50;
constexpr size_t kFirstBudget = 500;
constexpr size_t kBytesPerExamination = 64 << 10;
constexpr size_t kLargestBudget = 5000;
constexpr size_t kCueBudget = 50;
constexpr size_t kRestBytes = 4 << 10;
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

llvm::ArrayRef<Scanner::Watch> Scanner::watches() {
  static const auto all = [] {
    std::vector<Watch> rows = catalog::read_table("log_messages.tsv", [](const catalog::Row& row) {
      return Watch{Role::message, row["kind"], Pattern(row["pattern"].str()), ""};
    });
    catalog::for_each_row("log_facts.tsv", [&](const catalog::Row& row) {
      const StringRef kind = row["kind"];
      const Role role = llvm::StringSwitch<Role>(kind)
                            .Case("command", Role::command)
                            .Case("cue", Role::cue)
                            .Default(Role::fact);
      rows.push_back({role, kind, Pattern(row["pattern"].str()), row["value"]});
    });
    return rows;
  }();
  return all;
}

const AnchorFinder& Scanner::fresh_finder() {
  static const AnchorFinder finder(
      llvm::map_to_vector(watches(), [](const Watch& watch) { return watch.pattern.anchor(); }));
  return finder;
}

Scanner::Scanner() : accounts_(watches().size()), finder_(fresh_finder()) {}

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
  for (const auto& [index, watch] : llvm::enumerate(watches())) {
    if (watch.role != Role::cue) continue;
    accounts_[index] = {};
    finder_.mute(index, false);
  }
  scan_to(buffer_.size());
  for (auto* clues : {&evidence_.messages, &evidence_.facts})
    llvm::stable_sort(*clues, [](const Clue& a, const Clue& b) { return a.quote.line < b.quote.line; });
  return std::move(evidence_);
}

void Scanner::scan_to(size_t end) {
  scanned_ = finder_.scan(buffer_, scanned_, end, [&](AnchorFinder::Hit hit) {
    if (watches()[hit.anchor].role == Role::command)
      note_command(hit);
    else if (can_afford(hit))
      examine(hit);
  });
}

bool Scanner::can_afford(AnchorFinder::Hit hit) {
  const Role role = watches()[hit.anchor].role;
  Account& account = accounts_[hit.anchor];
  const size_t offset = discarded_ + hit.end;
  if (offset < account.resting_until || (role == Role::cue && offset <= read_to_)) return false;
  const size_t budget = role == Role::cue && !in_tail_
                            ? kCueBudget
                            : std::min(kLargestBudget, kFirstBudget + offset / kBytesPerExamination);
  if (account.examined >= budget) {
    evidence_.flooded |= role != Role::fact && account.matched;
    finder_.mute(hit.anchor, role == Role::cue);
    return false;
  }
  if (role != Role::cue || is_about_gpus(line_around(buffer_, hit.end, kStatementReach))) {
    const uint64_t wording = (llvm::xxh3_64bits(wording_at(buffer_, hit.end)) + hit.anchor) >> 1;
    if (wordings_.insert(wording).second || account.examined < kAlwaysExamined) return true;
  }
  // Deep in a log, a fact or a cue that every line repeats is only sampled.
  if (role != Role::message && offset > kBatchBytes && !in_tail_) account.resting_until = offset + kRestBytes;
  return false;
}

void Scanner::examine(AnchorFinder::Hit hit) {
  const Watch& watch = watches()[hit.anchor];
  ++accounts_[hit.anchor].examined;
  const Passage passage(buffer_, hit.end, hit.line);
  if (watch.role == Role::cue) {
    read_to_ = discarded_ + (line_around(buffer_, hit.end, kStatementReach).end() - buffer_.data());
    if (auto statement = read_statement(passage.sentence())) keep(hit.anchor, std::move(*statement));
  } else if (auto found = passage.match(watch.pattern)) {
    keep(hit.anchor, {watch.kind, std::move(found->quote), std::move(found->captures)});
  }
}

void Scanner::keep(size_t index, Clue clue) {
  const Watch& watch = watches()[index];
  const bool is_message = watch.role != Role::fact;
  accounts_[index].matched = true;
  if (is_message && !may_matter(clue)) return;
  if (!is_message) clue.captures.emplace("value", watch.value.empty() ? clue.quote.matched() : watch.value);
  if (!is_message && !clue["minor"].empty()) clue.captures["value"] += "." + clue["minor"].str();
  std::vector<Clue>& clues = is_message ? evidence_.messages : evidence_.facts;
  const auto repeats = [&](const Clue& old) {
    return old.kind == clue.kind && old.captures == clue.captures && old.own_words == clue.own_words &&
           old.fails == clue.fails;
  };
  if (llvm::any_of(clues, repeats)) return;
  if (++accounts_[index].kept > kKeptPerPattern) {
    evidence_.flooded |= is_message;
    return;
  }
  clues.push_back(std::move(clue));
  if (!is_message) return;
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
