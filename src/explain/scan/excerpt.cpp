#include "explain/scan/excerpt.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstring>

#include "explain/scan/clean.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

constexpr size_t kBytesBefore = 600;
constexpr size_t kBytesAfter = 1200;
constexpr size_t kLinesBefore = 2;
constexpr size_t kLinesAfter = 6;
constexpr ptrdiff_t kLastWords = 2;  // lines that may follow a program's final message
constexpr size_t kNarrowestConsole = 60;
constexpr size_t kWidestConsole = 320;

// The lines next to one that lies inside `log`. They are absent at its ends.
std::optional<StringRef> line_after(StringRef log, StringRef line) {
  const size_t end = line.end() - log.begin();
  const size_t begin = end + (log.substr(end).starts_with("\r\n") ? 2 : 1);
  if (begin >= log.size()) return std::nullopt;
  return line_around(log, begin);
}

std::optional<StringRef> line_before(StringRef log, StringRef line) {
  const size_t begin = line.begin() - log.begin();
  if (begin == 0) return std::nullopt;
  return line_around(log, begin - (log.take_front(begin).ends_with("\r\n") ? 2 : 1));
}

StringRef around(StringRef log, size_t position, size_t before, size_t after) {
  return log.slice(position - std::min(position, before), position + after);
}

// A console's wrap shows only in the line's width, which is a default width or the same as a neighbour's.
bool continues(StringRef log, StringRef line) {
  if (line.ends_with(" \\")) return true;
  if (line.size() < kNarrowestConsole || line.size() > kWidestConsole) return false;
  const auto next = line_after(log, line);
  if (!next || next->empty() || next->size() > line.size()) return false;
  const auto previous = line_before(log, line);
  const bool repeats = next->size() == line.size() || (previous && previous->size() == line.size());
  return repeats || llvm::is_contained({79U, 80U, 119U, 120U}, line.size());
}

Sentence::Mark mark_of(StringRef raw) {
  if (words("error").occurs_in(raw)) return Sentence::Mark::error;
  if (words("failure").occurs_in(raw)) return Sentence::Mark::failure;
  return words("warning").occurs_in(raw) ? Sentence::Mark::warning : Sentence::Mark::none;
}

}  // namespace

StringRef line_around(StringRef log, size_t position, size_t reach) {
  StringRef before = around(log, position, reach, 0);
  StringRef after = around(log, position, 0, reach);
  for (const char ending : {'\n', '\r'}) {
    if (const void* found = memrchr(before.data(), ending, before.size()))
      before = before.drop_front(static_cast<const char*>(found) - before.data() + 1);
    after = after.take_front(after.find(ending));
  }
  return {before.data(), before.size() + after.size()};
}

StringRef long_line_around(StringRef log, size_t position) {
  const StringRef near = around(log, position, kReach, kReach);
  StringRef first = line_around(log, position);
  StringRef last = first;
  for (auto line = line_before(near, first); line && continues(near, *line); line = line_before(near, first))
    first = *line;
  for (auto line = line_after(near, last); line && continues(near, last); line = line_after(near, last))
    last = *line;
  return log.slice(first.begin() - log.begin(), last.end() - log.begin());
}

std::string rejoin_long_line(StringRef raw) {
  std::string joined;
  const StringRef prefix = raw.take_front(prefix_length(raw));
  for (std::optional line = line_around(raw, 0, raw.size()); line; line = line_after(raw, *line)) {
    // A prefix may stand on every line or on the first alone, and a space just after a wrap is no prefix.
    const StringRef own = line->take_front(std::min(prefix_length(*line), prefix.size()));
    const StringRef text = own.trim().empty() == prefix.trim().empty() ? line->drop_front(own.size()) : *line;
    joined += text.drop_back(text.ends_with(" \\"));
  }
  return clean_line(joined);
}

Excerpt::Excerpt(StringRef log, size_t position, unsigned line) {
  const StringRef near = around(log, position, kBytesBefore, kBytesAfter);
  const StringRef centre = line_around(near, log.data() + position - near.data());
  std::vector<StringRef> raw{centre};
  for (auto more = line_before(near, centre); more && raw.size() <= kLinesBefore;
       more = line_before(near, *more))
    raw.insert(raw.begin(), *more);
  centre_ = raw.size() - 1;
  for (auto more = line_after(near, centre); more && raw.size() <= centre_ + kLinesAfter;
       more = line_after(near, *more))
    raw.push_back(*more);
  for (const StringRef text : raw) lines_.push_back({clean_line(text), text});
  near_ = near;
  ends_log_ = log.drop_front(raw.back().end() - log.begin()).ltrim().empty();
  first_line_ = line - centre_;
  column_ = clean_line(centre.take_front(log.data() + position - centre.data())).size();
}

std::optional<MatchedLine> Excerpt::match(const Pattern& pattern) const {
  if (auto found = match(pattern, /*rejoin=*/false)) return found;
  return match(pattern, /*rejoin=*/true);
}

std::optional<MatchedLine> Excerpt::match(const Pattern& pattern, bool rejoin) const {
  std::string text;
  std::vector<size_t> starts;
  for (const auto [index, line] : llvm::enumerate(lines_)) {
    starts.push_back(text.size());
    text += line.text;
    const bool is_full = index + 1 < lines_.size() &&
                         line.raw.size() >= std::max(kNarrowestConsole, lines_[index + 1].raw.size());
    if (!rejoin || !is_full) text += '\n';
  }
  const size_t position = starts[centre_] + column_;
  std::optional<Match> match = pattern.find(text);
  while (match && match->end < position) match = pattern.find(text, std::max(match->end, match->begin + 1));
  if (!match || match->begin >= position) return std::nullopt;

  const size_t first = std::ranges::upper_bound(starts, match->begin) - starts.begin() - 1;
  const size_t end = std::min(text.find('\n', position), text.size());
  Quote quote{static_cast<unsigned>(first_line_ + first), text.substr(starts[first], end - starts[first]),
              match->begin - starts[first], std::min(match->end, end) - match->begin};
  std::ranges::replace(quote.text, '\n', ' ');
  return MatchedLine{std::move(quote), std::move(match->captures)};
}

// Whether a program, such as CMake, broke this line at a space: it is long, ends in a word, and the next has
// the same indent and starts no sentence or path.
bool Excerpt::is_reflowed(size_t line) const {
  if (line + 1 >= lines_.size()) return false;
  const StringRef text = lines_[line].text;
  const StringRef next = StringRef(lines_[line + 1].text).split(' ').first;
  const StringRef prefix = lines_[line].raw.take_front(prefix_length(lines_[line].raw));
  if (prefix.contains(']') || prefix.size() != prefix_length(lines_[line + 1].raw)) return false;
  if (text.size() < kNarrowestConsole || next.empty() || next.find_first_of(":/[") != StringRef::npos)
    return false;
  return (llvm::isAlnum(text.back()) || text.back() == ',') &&
         (llvm::isAlnum(next.front()) || next.front() == '(') &&
         (next.size() == 1 || !llvm::isUpper(next[0]) || !llvm::isLower(next[1]));
}

Sentence Excerpt::sentence() const {
  const auto is_wrapped = [&](size_t line) {
    return line + 1 < lines_.size() && continues(near_, lines_[line].raw);
  };
  size_t first = centre_;
  size_t last = centre_;
  while (first > 0 && (is_wrapped(first - 1) || is_reflowed(first - 1))) --first;
  while (is_wrapped(last) || is_reflowed(last)) ++last;

  Sentence sentence;
  std::string& text = sentence.quote.text;
  if (first > 0 && StringRef(lines_[first - 1].text).ends_with(":")) {
    text = lines_[first - 1].text + " ";
    sentence.mark = mark_of(lines_[first - 1].raw);
  }
  sentence.quote.line = first_line_ + first;
  sentence.quote.begin = text.size();
  for (size_t line = first; line <= last; ++line) {
    const bool in_word = line > first && is_wrapped(line - 1) && !lines_[line - 1].raw.ends_with(" ") &&
                         !lines_[line].raw.starts_with(" ");
    text += (line == first || in_word ? "" : " ") + lines_[line].text;
    sentence.mark = std::max(sentence.mark, mark_of(lines_[line].raw));
  }
  const llvm::ArrayRef<Line> after = llvm::ArrayRef(lines_).drop_front(last + 1);
  const auto said_after = llvm::count_if(after, [](const Line& line) { return !line.text.empty(); });
  sentence.ends_log = ends_log_ && said_after <= kLastWords;
  const auto* next = llvm::find_if(after, [](const Line& line) { return !line.text.empty(); });
  sentence.precedes_failure =
      next != after.end() && (words("trace").occurs_in(next->text) ||
                              (next == after.begin() && mark_of(next->raw) >= Sentence::Mark::failure));
  return sentence;
}

}  // namespace kernfit::explain
