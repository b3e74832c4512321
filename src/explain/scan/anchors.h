#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace kernfit::explain {

// Finds many fixed phrases in a raw log at once, at a cost per byte that does not depend on their number.
// Only letters, digits and '-' count, in either case, so a phrase is found however it was wrapped,
// coloured, quoted or prefixed.
class AnchorFinder {
 public:
  // How many counting characters a phrase needs, and how many of its last are compared.
  static constexpr size_t kShortest = 5;
  static constexpr size_t kLongest = 20;

  struct Hit {
    size_t anchor;  // its index
    size_t end;     // just past its last byte in the text
    unsigned line;
  };

  explicit AnchorFinder(llvm::ArrayRef<std::string> anchors);

  // Scans `text` from `begin` to `end`, or a little past it, and returns where the next call must begin.
  size_t scan(llvm::StringRef text, size_t begin, size_t end, llvm::function_ref<void(Hit)> found);

  // Stops, or resumes, reporting an anchor.
  void mute(size_t anchor, bool muted) { muted_[anchor] = muted; }

 private:
  // The last ten codes of an anchor, or all that it has, as they stand in `tail_`.
  struct Candidate {
    uint64_t tail;
    uint64_t mask;
    size_t anchor;
  };

  size_t scan_plain(llvm::StringRef text, size_t at, size_t end, bool& suspect);
  bool just_saw(llvm::StringRef codes) const;

  std::vector<std::string> anchors_;  // as codes
  std::vector<bool> muted_;
  std::vector<uint8_t> filter_;  // by the hash of an anchor's tail
  llvm::DenseMap<uint32_t, llvm::SmallVector<Candidate, 1>> by_tail_;
  std::array<uint8_t, 256> seen_{};  // a ring of the last codes
  uint8_t next_ = 0;
  uint64_t tail_ = 0;
  unsigned line_ = 1;
  bool at_line_start_ = true;
};

}  // namespace kernfit::explain
