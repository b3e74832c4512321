#include "edits/draft.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <set>

#include "base/encoding.h"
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

Draft Draft::create(const std::string& file) {
  Draft draft(file, "");
  draft.is_new_ = true;
  return draft;
}

llvm::Expected<std::vector<Span>> Draft::apply(llvm::ArrayRef<report::Edit> edits) {
  const uint64_t hash = base::content_hash(text_);
  std::string text;
  std::vector<Change> made;
  std::vector<Span> places;
  size_t copied = 0;
  for (const report::Edit& edit : edits) {
    if ((edit.creates ? !text_.empty() : edit.file_hash != hash) || edit.offset < copied ||
        edit.offset + edit.length > text_.size())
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

llvm::Expected<std::vector<base::FileContent>> contents_to_write(const Drafts& wanted, const Drafts& now) {
  std::map<std::string, const Draft*> files;
  for (const Drafts* drafts : {&wanted, &now})
    for (const auto& [file, draft] : *drafts) files.emplace(file, &draft);
  std::vector<base::FileContent> contents;
  for (const auto& [file, any] : files) {
    const auto text_in = [&](const Drafts& drafts) -> std::optional<std::string> {
      if (drafts.contains(file)) return drafts.at(file).text();
      return any->is_new() ? std::nullopt : std::optional(any->original());
    };
    const std::optional<std::string> before = text_in(now);
    const std::optional<std::string> after = text_in(wanted);
    if (before == after) continue;
    const auto bytes = llvm::expectedToOptional(base::read_file(file));
    if (before ? !bytes || base::decode(*bytes) != before : llvm::sys::fs::exists(file))
      return changed_meanwhile(file);
    if (base::is_read_only(file))
      return failure("{0}: the file is read-only, so nothing was fixed", base::display_path(file));
    contents.push_back(
        {file, after ? std::optional(base::encode_like(*after, bytes.value_or(""))) : std::nullopt});
  }
  return contents;
}

llvm::Error write(const Drafts& drafts) {
  auto contents = contents_to_write(drafts);
  if (!contents) return contents.takeError();
  if (llvm::Error error = base::write_files(*contents))
    return failure("{0}; nothing was fixed", llvm::toString(std::move(error)));
  return llvm::Error::success();
}

}  // namespace kernfit::edits
