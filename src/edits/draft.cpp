#include "edits/draft.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "base/files.h"

namespace kernfit::edits {
namespace {

llvm::Error changed_meanwhile(llvm::StringRef file) {
  return failure("{0}: the file changed while it was being checked, so nothing was fixed; run again",
                 base::display_path(file));
}

// The changes from the first text to the third, given those to the second and those from it.
std::vector<Change> compose(llvm::ArrayRef<Change> earlier, llvm::ArrayRef<Change> later) {
  std::vector<Change> result;
  // What to add to an offset in the second text, between changes, to get one in the first or the third.
  // They wrap around when negative.
  size_t to_first = 0;
  size_t to_third = 0;
  while (!earlier.empty() || !later.empty()) {
    const size_t begin = std::min(earlier.empty() ? SIZE_MAX : earlier.front().after.offset,
                                  later.empty() ? SIZE_MAX : later.front().before.offset);
    const size_t first = begin + to_first;
    const size_t third = begin + to_third;
    size_t end = begin;
    for (;;) {
      if (!earlier.empty() && earlier.front().after.offset <= end) {
        const Change& change = earlier.consume_front();
        end = std::max(end, change.after.end());
        to_first = change.before.end() - change.after.end();
      } else if (!later.empty() && later.front().before.offset <= end) {
        const Change& change = later.consume_front();
        end = std::max(end, change.before.end());
        to_third = change.after.end() - change.before.end();
      } else {
        break;
      }
    }
    result.push_back({Span::between(first, end + to_first), Span::between(third, end + to_third)});
  }
  return result;
}

}  // namespace

llvm::Expected<Draft> Draft::open(const std::string& file, const base::FileStore& store) {
  auto bytes = store.read(file);
  if (!bytes) return bytes.takeError();
  return Draft(file, std::move(*bytes));
}

llvm::Expected<std::vector<Span>> Draft::apply(llvm::ArrayRef<report::Edit> edits) {
  const uint64_t hash = base::content_hash(text_);
  std::string text;
  std::vector<Change> made;
  std::vector<Span> places;
  size_t copied = 0;
  for (const report::Edit& edit : edits) {
    if (edit.file_hash != hash || edit.offset < copied || edit.offset + edit.length > text_.size())
      return changed_meanwhile(file_);
    text.append(text_, copied, edit.offset - copied);
    places.push_back({text.size(), edit.text.size()});
    text += edit.text;
    copied = edit.offset + edit.length;
    made.push_back({{edit.offset, edit.length}, places.back()});
  }
  text_ = text.append(text_, copied);
  changes_ = compose(changes_, made);
  return places;
}

size_t Draft::original_offset(size_t offset) const {
  const auto next =
      llvm::partition_point(changes_, [&](const Change& change) { return change.after.offset <= offset; });
  if (next == changes_.begin()) return offset;
  const Change& last = *std::prev(next);
  return offset < last.after.end() ? last.before.offset : last.before.end() + (offset - last.after.end());
}

llvm::Error Draft::check_unchanged() const {
  auto bytes = base::read_file(file_);
  if (!bytes) return bytes.takeError();
  if (*bytes != original_) return changed_meanwhile(file_);
  if (base::is_read_only(file_))
    return failure("{0}: the file is read-only, so nothing was fixed", base::display_path(file_));
  return llvm::Error::success();
}

llvm::Error write(const Drafts& drafts) {
  for (const Draft& draft : llvm::make_second_range(drafts))
    if (llvm::Error error = draft.check_unchanged()) return error;
  for (const Draft& draft : llvm::make_second_range(drafts))
    if (draft.text() != draft.original())
      if (llvm::Error error = base::write_file(draft.file(), draft.text())) return error;
  return llvm::Error::success();
}

}  // namespace kernfit::edits
