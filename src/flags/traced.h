#pragma once

// A build passes a target through variables, lists and functions before nvcc sees it, and some of what it
// passes cannot be known without running it. Every reader therefore computes with strings that remember which
// bytes of which file they came from, and that hold a mark in place of what is not known. Both survive
// concatenation and slicing, so the final command line still points at the "86" that the user typed.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <string>
#include <vector>

#include "flags/document.h"

namespace kernfit::flags {

inline constexpr llvm::StringLiteral kSpaces = " \t\r\n";

class Traced {
 public:
  enum Mark : char {
    kUnknown = '\1',  // stands for any text
    kBenign = '\2',   // stands for text that holds no target flag, such as a path on the build machine
    kMaybe = '\3',    // the word that it starts may be absent
  };
  // A longer value turns unknown, which bounds what a build that doubles a variable in a loop can cost.
  static constexpr size_t kMaxBytes = 4 << 20;

  Traced() = default;
  // Text that stands in no file.
  explicit Traced(llvm::StringRef text) : text_(text) {}
  explicit Traced(FileSpan range);
  // `cause` is the construct that could not be followed.
  Traced(Mark mark, FileSpan cause);

  // SmallVector does not promise that moving it never throws, and without that a growing vector would copy.
  Traced(Traced&&) noexcept = default;
  Traced& operator=(Traced&&) noexcept = default;
  Traced(const Traced&) = default;
  Traced& operator=(const Traced&) = default;
  ~Traced() = default;

  llvm::StringRef str() const { return text_; }
  size_t size() const { return text_.size(); }
  bool empty() const { return text_.empty(); }
  bool has(Mark mark) const { return str().contains(mark); }
  // Whether it holds no mark.
  bool certain() const { return first_mark() == std::string::npos; }
  // Where the first mark came from.
  FileSpan doubt() const { return origin_at(first_mark()); }
  // The mark that stands for the result of an unmodelled operation on this value.
  Traced as_unknown() const;
  // The value on the assumption that all its doubtful words are present.
  Traced assumed() const;

  Traced& append(const Traced& other, size_t start = 0, size_t count = std::string::npos);
  Traced& operator+=(const Traced& other) { return append(other); }
  Traced& operator+=(Traced&& other) { return empty() ? *this = std::move(other) : append(other); }
  Traced& operator+=(llvm::StringRef text);
  Traced substr(size_t start, size_t count = std::string::npos) const;
  // `part` points into str().
  Traced slice(llvm::StringRef part) const { return substr(part.data() - text_.data(), part.size()); }
  Traced trim(llvm::StringRef characters = kSpaces) const { return slice(str().trim(characters)); }
  Traced replaced(llvm::StringRef from, const Traced& to) const;
  // The pieces between any of the separators, without the empty ones.
  std::vector<Traced> split(llvm::StringRef separators = kSpaces) const;

  // The one byte that this byte was copied from, or for a mark its cause.
  FileSpan origin_at(size_t index) const;
  // The bytes that the whole text was copied from, if they stand together in one file.
  FileSpan origin() const;
  // For pointing at the text: that, or else its first byte.
  FileSpan place() const { return origin() ? origin() : origin_at(0); }
  // Visits each run of bytes that was copied from one place.
  void for_each_origin(llvm::function_ref<void(FileSpan, bool listed)> visit) const;

  // Whether any byte was copied from within `range`.
  bool draws_on(FileSpan range) const;

  // Notes that the text is one item of a list that a loop walks, so that more items may be put beside it.
  void mark_listed();
  bool listed() const { return !segments_.empty() && segments_.front().listed; }

 private:
  struct Segment {
    const Document* document;
    uint32_t offset;  // in the document
    uint32_t start;   // in the text
    uint32_t length : 31;
    uint32_t listed : 1;
  };

  size_t first_mark() const;
  const Segment* first_segment_past(size_t index) const;

  std::string text_;
  llvm::SmallVector<Segment, 1> segments_;
};

inline Traced operator+(Traced left, const Traced& right) { return std::move(left += right); }
inline Traced operator+(Traced left, llvm::StringRef right) { return std::move(left += right); }

bool all_certain(llvm::ArrayRef<Traced> items);

Traced join(llvm::ArrayRef<Traced> items, llvm::StringRef separator);

// `value` where it may also be empty.
Traced doubtful(const Traced& value, FileSpan cause);

// A value that is `first` or `second`, as a condition at `cause` decides. The words that both start and end
// with stay certain; the others become doubtful.
Traced either(const Traced& first, const Traced& second, FileSpan cause, llvm::StringRef separator);

// Whether what follows `text` would be the value of a target flag, as after "-arch=sm_". A variable that is
// not defined there is taken to come from the user's command line.
bool awaits_target(llvm::StringRef text);

}  // namespace kernfit::flags
