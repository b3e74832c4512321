#include "report/excerpts.h"

#include <llvm/ADT/STLExtras.h>

namespace kernfit::report {

llvm::StringRef Excerpts::line(const Location& where) {
  if (where.line == 0) return {};
  if (quoted_)
    if (const auto found = quoted_->find({where.file, where.line}); found != quoted_->end())
      return found->second;
  return open(where.file).line(where.line);
}

base::Position Excerpts::position(const std::string& file, size_t offset) {
  return open(file).position(offset);
}

unsigned Excerpts::character_column(const Location& where, unsigned bytes) {
  const unsigned column = std::max(where.column, 1U) + bytes;
  return column -
         llvm::count_if(line(where).take_front(column - 1), [](char c) { return (c & 0xC0) == 0x80; });
}

const base::LineIndex& Excerpts::open(const std::string& file) {
  constexpr size_t kMostFiles = 4;
  const auto held = std::ranges::find(files_, file, &File::path);
  if (held != files_.end())
    files_.splice(files_.begin(), files_, held);
  else
    files_.emplace_front(file, store_.read_or_empty(file));
  if (files_.size() > kMostFiles) files_.pop_back();
  return files_.front().lines;
}

}  // namespace kernfit::report
