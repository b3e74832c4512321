#pragma once

#include <list>
#include <map>
#include <string>

#include "base/file_store.h"
#include "base/text.h"
#include "report/finding.h"

namespace kernfit::report {

// Lines that cannot be read again from disk, such as those of a piped log, by file and line number.
using QuotedLines = std::map<std::pair<std::string, unsigned>, std::string>;

// The text that findings point into. Findings come in file order and their notes point into a few
// headers, so it holds only the files that were last used.
class Excerpts {
 public:
  explicit Excerpts(const base::FileStore& store, const QuotedLines* quoted = nullptr)
      : store_(store), quoted_(quoted) {}
  Excerpts(const Excerpts&) = delete;
  Excerpts& operator=(const Excerpts&) = delete;

  // Empty if the line cannot be had. Valid until the next call.
  llvm::StringRef line(const Location& where);
  base::Position position(const std::string& file, size_t offset);
  // The column `bytes` after `where`, counted in characters as editors count. In bytes if the line cannot be
  // had.
  unsigned character_column(const Location& where, unsigned bytes = 0);

 private:
  struct File {
    std::string path;
    std::string text;
    base::LineIndex lines{text};
  };

  const base::LineIndex& open(const std::string& file);

  const base::FileStore& store_;
  const QuotedLines* quoted_;
  std::list<File> files_;  // the one last used comes first
};

}  // namespace kernfit::report
