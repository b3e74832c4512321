// Nearly all of a large log matches nothing, so this loop sets the speed of `explain`. Each counting
// character becomes a 6-bit code, shifted into a word that holds the last ten. One table look-up on the
// last five says whether any anchor ends this way; only then are the codes before it compared. The loop
// branches on nothing else but the end of a line and an escape.

#include "explain/scan/anchors.h"

#include <cassert>

#include "explain/scan/clean.h"

namespace kernfit::explain {
namespace {

constexpr unsigned kCodeBits = 6;
constexpr uint32_t kTailMask = (1U << (kCodeBits * AnchorFinder::kShortest)) - 1;
constexpr size_t kCodesInWord = 10;
constexpr unsigned kFilterBits = 15;
constexpr uint8_t kIgnored = 0;
constexpr uint8_t kInterrupts = 0xFF;

constexpr std::array<uint8_t, 256> kCodes = [] {
  std::array<uint8_t, 256> codes{};
  uint8_t next = 1;
  for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789-")) codes[c] = next++;
  for (char c = 'A'; c <= 'Z'; ++c) codes[c] = codes[c - 'A' + 'a'];
  codes['\n'] = codes['\r'] = codes['\x1B'] = kInterrupts;
  return codes;
}();

// The factor's two low zero bits push out what lies above the tail.
uint32_t slot_of(uint64_t tail) { return (static_cast<uint32_t>(tail) * 0x9E3779B4U) >> (32 - kFilterBits); }

}  // namespace

AnchorFinder::AnchorFinder(llvm::ArrayRef<std::string> anchors)
    : muted_(anchors.size()), filter_(size_t{1} << kFilterBits) {
  for (const std::string& anchor : anchors) {
    std::string codes;
    uint64_t tail = 0;
    for (const unsigned char c : anchor) {
      if (kCodes[c] == kIgnored) continue;
      codes += static_cast<char>(kCodes[c]);
      tail = (tail << kCodeBits) | kCodes[c];
    }
    assert(codes.size() >= kShortest);
    filter_[slot_of(tail)] = 1;
    const uint64_t mask = (uint64_t{1} << (kCodeBits * std::min(codes.size(), kCodesInWord))) - 1;
    by_tail_[tail & kTailMask].push_back({tail & mask, mask, anchors_.size()});
    anchors_.push_back(llvm::StringRef(codes).take_back(kLongest).str());
  }
}

// Stops before a byte that interrupts, or after one that may end an anchor, which sets `suspect`.
size_t AnchorFinder::scan_plain(llvm::StringRef text, size_t at, size_t end, bool& suspect) {
  const uint8_t* const filter = filter_.data();
  uint64_t tail = tail_;
  uint8_t next = next_;
  uint8_t ends_anchor = 0;
  for (; at < end && !ends_anchor; ++at) {
    const uint8_t code = kCodes[text.bytes_begin()[at]];
    if (code == kInterrupts) break;
    const uint8_t counts = code != kIgnored;
    seen_[next] = code;
    next += counts;
    tail = (tail << (counts * kCodeBits)) | code;
    ends_anchor = filter[slot_of(tail)] & counts;
  }
  tail_ = tail;
  next_ = next;
  suspect = ends_anchor;
  return at;
}

bool AnchorFinder::just_saw(llvm::StringRef codes) const {
  uint8_t at = next_;
  return llvm::all_of(llvm::reverse(codes), [&](uint8_t code) { return seen_[--at] == code; });
}

size_t AnchorFinder::scan(llvm::StringRef text, size_t begin, size_t end,
                          llvm::function_ref<void(Hit)> found) {
  size_t at = begin;
  while (at < end) {
    if (text[at] == '\n' || text[at] == '\r') {
      at += text.substr(at).starts_with("\r\n") ? 2 : 1;
      ++line_;
      at_line_start_ = true;
    } else if (std::exchange(at_line_start_, false) && !text.substr(at + 1).starts_with("\n")) {
      at += prefix_length(text.substr(at));
    } else if (text[at] == '\x1B') {
      at += escape_length(text.substr(at));
    } else {
      bool suspect = false;
      at = scan_plain(text, at, end, suspect);
      const auto candidates = suspect ? by_tail_.find(tail_ & kTailMask) : by_tail_.end();
      if (candidates == by_tail_.end()) continue;
      for (const auto& [tail, mask, anchor] : candidates->second)
        if ((tail_ & mask) == tail && !muted_[anchor] &&
            (anchors_[anchor].size() <= kCodesInWord || just_saw(anchors_[anchor])))
          found({anchor, at, line_});
    }
  }
  return at;
}

}  // namespace kernfit::explain
