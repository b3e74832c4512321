#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "base/span.h"
#include "report/finding.h"

namespace kernfit::edits {

using base::Span;

// Bytes of the original, and what stands for them now.
struct Change {
  Span before;
  Span after;
};

// One file's edited text, held in memory.
class Draft {
 public:
  static llvm::Expected<Draft> open(const std::string& file, const base::FileStore& store = {});

  // For a file that does not exist yet.
  static Draft create(const std::string& file);

  // Applies edits, as Selection orders them, to the present text, and returns where each one's text now lies.
  // Fails, changing nothing, if they were made for other bytes.
  llvm::Expected<std::vector<Span>> apply(llvm::ArrayRef<report::Edit> edits);

  // Where a byte of the present text was in the original. New bytes map to the start of what they replaced.
  size_t original_offset(size_t offset) const;

  const std::string& file() const { return file_; }
  bool is_new() const { return is_new_; }
  const std::string& original() const { return original_; }
  const std::string& text() const { return text_; }
  llvm::ArrayRef<Change> changes() const { return changes_; }

 private:
  Draft(std::string file, std::string bytes)
      : file_(std::move(file)), original_(bytes), text_(std::move(bytes)) {}

  std::string file_;
  bool is_new_ = false;
  std::string original_;
  std::string text_;
  std::vector<Change> changes_;  // in order
};

using Drafts = std::map<std::string, Draft>;

// What the files must hold for the disk to go from the state `now` to the state `wanted`. Both are drafts of
// the same originals. Fails if a file has changed in any other way, or is read-only.
llvm::Expected<std::vector<base::FileContent>> contents_to_write(const Drafts& wanted,
                                                                 const Drafts& now = {});

// Writes all drafts, or none.
llvm::Error write(const Drafts& drafts);

// The draft's changes as `git apply` and `patch -p1` take them from the working directory.
std::string unified_diff(const Draft& draft);

}  // namespace kernfit::edits
