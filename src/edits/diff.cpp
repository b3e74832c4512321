// The changes are known, so there is nothing to search for: each grows to whole lines, and those that lie
// close together share a hunk. As for `patch`, only a line feed ends a line.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "edits/draft.h"

namespace kernfit::edits {
namespace {

constexpr size_t kContextLines = 3;

// From one line up to another, counted from 0.
struct LineRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
};

// Lines of the original, and those that stand for them now.
struct Block {
  LineRange before;
  LineRange after;
};

class Lines {
 public:
  explicit Lines(llvm::StringRef text) : text_(text) {
    for (size_t start = 0; start < text.size(); start = std::min(text.find('\n', start), text.size() - 1) + 1)
      starts_.push_back(start);
  }

  size_t size() const { return starts_.size(); }
  llvm::StringRef operator[](size_t line) const {
    return text_.slice(starts_[line], line + 1 < size() ? starts_[line + 1] : text_.size());
  }

  // The lines that hold the first byte of a span and the byte after it.
  LineRange around(Span bytes) const {
    return {holding(bytes.offset), std::min(holding(bytes.end()) + 1, size())};
  }

 private:
  size_t holding(size_t offset) const {
    if (offset == text_.size() && (text_.empty() || text_.back() == '\n')) return size();
    return llvm::upper_bound(starts_, offset) - starts_.begin() - 1;
  }

  llvm::StringRef text_;
  std::vector<size_t> starts_;
};

// The changes in lines instead of bytes.
std::vector<Block> changed_lines(llvm::ArrayRef<Change> changes, const Lines& before, const Lines& after) {
  std::vector<Block> blocks;
  for (const Change& change : changes) {
    const Block block{before.around(change.before), after.around(change.after)};
    if (blocks.empty() || block.before.begin > blocks.back().before.end) blocks.push_back(block);
    blocks.back().before.end = block.before.end;
    blocks.back().after.end = block.after.end;
  }
  for (auto& [old, now] : blocks) {
    while (old.size() > 0 && now.size() > 0 && before[old.begin] == after[now.begin])
      ++old.begin, ++now.begin;
    while (old.size() > 0 && now.size() > 0 && before[old.end - 1] == after[now.end - 1])
      --old.end, --now.end;
  }
  llvm::erase_if(blocks, [](const Block& block) { return block.before.size() + block.after.size() == 0; });
  return blocks;
}

void append(std::string& out, char mark, const Lines& lines, LineRange span) {
  for (size_t line = span.begin; line < span.end; ++line) {
    out += mark;
    out += lines[line];
    if (out.back() != '\n') out += "\n\\ No newline at end of file\n";
  }
}

std::string hunk(llvm::ArrayRef<Block> blocks, const Lines& before, const Lines& after) {
  const size_t lead = std::min(kContextLines, blocks.front().before.begin);
  const size_t trail = std::min(kContextLines, before.size() - blocks.back().before.end);
  const auto range = [&](LineRange Block::* side) {
    const LineRange lines{(blocks.front().*side).begin - lead, (blocks.back().*side).end + trail};
    return formatted("{0},{1}", lines.begin + (lines.size() > 0), lines.size());
  };
  std::string out = formatted("@@ -{0} +{1} @@\n", range(&Block::before), range(&Block::after));
  size_t shown = blocks.front().before.begin - lead;
  for (const Block& block : blocks) {
    append(out, ' ', before, {shown, block.before.begin});
    append(out, '-', before, block.before);
    append(out, '+', after, block.after);
    shown = block.before.end;
  }
  append(out, ' ', before, {shown, shown + trail});
  return out;
}

// A name as git writes it: quoted if it holds an awkward byte, and followed by a tab if it holds a space.
std::string header_name(const std::string& name) {
  const auto awkward = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\' || c == 0x7F; };
  if (llvm::none_of(name, awkward)) return name.find(' ') == std::string::npos ? name : name + '\t';
  std::string quoted = "\"";
  for (const unsigned char c : name)
    quoted += awkward(c) ? formatted("\\{0}{1}{2}", c >> 6, (c >> 3) & 7, c & 7) : std::string(1, c);
  return quoted + '"';
}

}  // namespace

std::string unified_diff(const Draft& draft) {
  const Lines before(draft.original());
  const Lines after(draft.text());
  const std::vector<Block> blocks = changed_lines(draft.changes(), before, after);
  if (blocks.empty()) return "";
  const std::string name = base::relative_path(draft.file());
  std::string out = formatted("--- {0}\n+++ {1}\n", draft.is_new() ? "/dev/null" : header_name("a/" + name),
                              header_name("b/" + name));
  for (llvm::ArrayRef<Block> rest = blocks; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && rest[count].before.begin - rest[count - 1].before.end <= 2 * kContextLines)
      ++count;
    out += hunk(rest.take_front(count), before, after);
    rest = rest.drop_front(count);
  }
  return out;
}

}  // namespace kernfit::edits
