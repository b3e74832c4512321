#include "flags/traced.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bitset>

namespace kernfit::flags {
namespace {

bool ends_word(llvm::StringRef text, size_t index) {
  return index >= text.size() || text[index] == ';' || text[index] == ' ' || text[index] == '\t' ||
         text[index] == '\n';
}

// The length of the longest run of whole words that both start with.
size_t common_start(llvm::StringRef a, llvm::StringRef b) {
  size_t length = std::ranges::mismatch(a, b).in1 - a.begin();
  while (length > 0 && !(ends_word(a, length) && ends_word(b, length))) --length;
  return length;
}

// The same for their ends, with the separator before those words.
size_t common_end(llvm::StringRef a, llvm::StringRef b) {
  size_t length = 0;
  size_t whole = 0;
  while (length < std::min(a.size(), b.size()) && a[a.size() - length - 1] == b[b.size() - length - 1])
    if (ends_word(a, a.size() - ++length)) whole = length;
  return whole;
}

// A loop whose turns may not run would otherwise pile up the same alternative again and again.
bool repeats_part_of(llvm::StringRef alternatives, llvm::StringRef another) {
  constexpr size_t kLong = 1024;
  const size_t at = alternatives.size() > kLong ? alternatives.find(another) : llvm::StringRef::npos;
  return at != llvm::StringRef::npos && ends_word(alternatives, at + another.size());
}

}  // namespace

Traced doubtful(const Traced& value, FileSpan cause) {
  const llvm::StringRef text = value.str();
  const Traced mark(Traced::kMaybe, cause);
  Traced result;
  size_t done = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if ((at > 0 && !ends_word(text, at - 1)) || ends_word(text, at) || text[at] == Traced::kMaybe) continue;
    result.append(value, done, at - done) += mark;
    done = at;
  }
  return std::move(result.append(value, done));
}

Traced::Traced(FileSpan range) : text_(range.text()) {
  if (!empty()) segments_.push_back({range.document, uint32_t(range.offset), 0, uint32_t(size()), false});
}

Traced::Traced(Mark mark, FileSpan cause) : text_(1, mark) {
  if (cause) segments_.push_back({cause.document, uint32_t(cause.offset), 0, 1, false});
}

size_t Traced::first_mark() const {
  const auto mark = llvm::find_if(text_, [](char c) { return c >= kUnknown && c <= kMaybe; });
  return mark == text_.end() ? std::string::npos : mark - text_.begin();
}

Traced Traced::as_unknown() const {
  const bool risky = has(kUnknown) || str().contains("arch") || str().contains("code");
  return {risky ? kUnknown : kBenign, doubt()};
}

Traced Traced::assumed() const { return has(kMaybe) ? replaced("\3", {}) : *this; }

Traced& Traced::append(const Traced& other, size_t start, size_t count) {
  if (&other == this) return append(Traced(other), start, count);
  const llvm::StringRef text = other.str().substr(start, count);
  if (text.empty()) return *this;
  if (empty() && text.size() == other.size()) return *this = other;
  if (size() + text.size() > kMaxBytes) return *this = Traced(kUnknown, other.origin_at(start));
  const size_t end = start + text.size();
  const Segment* first = other.first_segment_past(start);
  const Segment* last = std::partition_point(first, other.segments_.end(),
                                             [&](const Segment& segment) { return segment.start < end; });
  const size_t known = segments_.size();
  segments_.append(first, last);
  if (first != last) {
    Segment& front = segments_[known];
    const uint32_t cut = std::max<size_t>(start, front.start) - front.start;
    front = {front.document, front.offset + cut, front.start + cut, front.length - cut, front.listed};
    segments_.back().length = std::min<size_t>(segments_.back().length, end - segments_.back().start);
    for (Segment& segment : llvm::drop_begin(segments_, known)) segment.start += size() - start;
    if (Segment* before = known > 0 ? &segments_[known - 1] : nullptr;
        before && before->document == front.document && before->start + before->length == front.start &&
        before->offset + before->length == front.offset && before->listed == front.listed) {
      before->length += front.length;
      segments_.erase(&front);
    }
  }
  text_ += text;
  return *this;
}

Traced& Traced::operator+=(llvm::StringRef text) {
  if (size() + text.size() > kMaxBytes) return *this = Traced(kUnknown, origin_at(0));
  text_ += text;
  return *this;
}

const Traced::Segment* Traced::first_segment_past(size_t index) const {
  return llvm::partition_point(
      segments_, [&](const Segment& segment) { return segment.start + segment.length <= index; });
}

Traced Traced::substr(size_t start, size_t count) const {
  Traced result;
  result.append(*this, start, count);
  return result;
}

Traced Traced::replaced(llvm::StringRef from, const Traced& to) const {
  Traced result;
  size_t done = 0;
  for (size_t at = 0; !from.empty() && (at = str().find(from, done)) != std::string::npos;) {
    if (result.size() + to.size() > kMaxBytes) return {kUnknown, to.origin_at(0)};
    result.append(*this, done, at - done) += to;
    done = at + from.size();
  }
  return std::move(result.append(*this, done));
}

std::vector<Traced> Traced::split(llvm::StringRef separators) const {
  std::vector<Traced> pieces;
  std::bitset<256> separates;
  for (const unsigned char c : separators) separates.set(c);
  for (size_t start = 0, end = 0; start < size(); start = ++end) {
    while (end < size() && !separates[static_cast<unsigned char>(text_[end])]) ++end;
    if (end > start) pieces.push_back(substr(start, end - start));
  }
  return pieces;
}

FileSpan Traced::origin_at(size_t index) const {
  const Segment* segment = first_segment_past(index);
  if (segment == segments_.end() || segment->start > index) return {};
  return {segment->document, segment->offset + index - segment->start, 1};
}

FileSpan Traced::origin() const {
  if (segments_.size() != 1 || segments_.front().length != size()) return {};
  return {segments_.front().document, segments_.front().offset, size()};
}

bool Traced::draws_on(FileSpan range) const {
  return llvm::any_of(segments_, [&](const Segment& segment) {
    return range.contains({segment.document, segment.offset, 1});
  });
}

void Traced::for_each_origin(llvm::function_ref<void(FileSpan, bool)> visit) const {
  for (const Segment& segment : segments_)
    visit({segment.document, segment.offset, segment.length}, segment.listed);
}

void Traced::mark_listed() {
  for (Segment& segment : segments_) segment.listed = true;
}

bool all_certain(llvm::ArrayRef<Traced> items) { return llvm::all_of(items, std::mem_fn(&Traced::certain)); }

Traced join(llvm::ArrayRef<Traced> items, llvm::StringRef separator) {
  Traced result;
  for (const Traced& item : items) {
    if (&item != items.begin()) result += separator;
    result += item;
  }
  return result;
}

Traced either(const Traced& first, const Traced& second, FileSpan cause, llvm::StringRef separator) {
  if (first.str() == second.str()) return first;
  const size_t start = common_start(first.str(), second.str());
  const size_t end = common_end(first.str().substr(start), second.str().substr(start));
  Traced one = doubtful(first.substr(start, first.size() - start - end), cause);
  const Traced other = doubtful(second.substr(start, second.size() - start - end), cause);
  if (repeats_part_of(other.str(), one.str())) one = {};
  Traced result = first.substr(0, start);
  result += one;
  if (!one.empty() && !ends_word(other.str(), 0)) result += separator;
  result += other;
  result.append(first, first.size() - end);
  if (result.certain()) result += Traced(Traced::kMaybe, cause);
  return result;
}

bool awaits_target(llvm::StringRef text) {
  static constexpr llvm::StringLiteral kOpenings[] = {"sm_",   "compute_",      "-arch=",        "-arch ",
                                                      "code=", "architecture=", "architecture ", " arch="};
  return llvm::any_of(kOpenings, [&](llvm::StringRef opening) { return text.ends_with(opening); });
}

}  // namespace kernfit::flags
