#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "base/text.h"
#include "report/finding.h"

namespace kernfit::flags {

// The largest build file that is read. Compile databases have a limit of their own.
inline constexpr uint64_t kMaxBuildFileBytes = 16 << 20;

// The language that a build file was read as, which decides how an edit must be quoted. Makefiles, option
// files and CMake's cache are plain `words`.
enum class Dialect { words, cmake, shell, python, json, xml };

// A build file in memory. Always owned by a shared_ptr, so that whoever may edit it later can keep it.
class Document : public std::enable_shared_from_this<Document> {
 public:
  Document(std::string path, std::string bytes);

  const std::string& path() const { return path_; }
  llvm::StringRef directory() const;
  Dialect dialect() const { return dialect_; }
  llvm::StringRef text() const { return bytes_; }
  // The line ending that the file uses.
  llvm::StringRef newline() const { return newline_; }
  // Whether the file says that a tool wrote it. Such a file is never edited.
  bool generated() const;
  const base::LineIndex& lines() const;

 private:
  friend class Documents;

  std::string path_;
  std::string bytes_;
  llvm::StringRef newline_;
  Dialect dialect_ = Dialect::words;
  mutable std::optional<base::LineIndex> lines_;
  mutable std::optional<bool> generated_;
};

// Some bytes of a document, which must outlive the range. The default value is nowhere.
struct Range {
  const Document* document = nullptr;
  size_t offset = 0;
  size_t length = 0;

  explicit operator bool() const { return document != nullptr; }
  bool operator==(const Range&) const = default;

  size_t end() const { return offset + length; }
  bool contains(Range other) const {
    return document == other.document && offset <= other.offset && other.end() <= end();
  }
  llvm::StringRef text() const;
  // The text of the document on either side.
  llvm::StringRef before() const { return document->text().take_front(offset); }
  llvm::StringRef after() const { return document->text().substr(end()); }
  // The empty ranges at its two ends.
  Range front() const { return {document, offset, 0}; }
  Range back() const { return {document, end(), 0}; }
  // The range of `part`, which points into text().
  Range slice(llvm::StringRef part) const {
    return {document, offset + (part.data() - text().data()), part.size()};
  }
  // The underline stops at the end of the first line.
  report::Location location() const;
  // "src/CMakeLists.txt:12", for messages.
  std::string describe() const;
  // The white space that the first line starts with.
  llvm::StringRef indentation() const;
  // The whole lines, with their ending, if nothing else stands on them; otherwise the range itself.
  Range with_its_lines() const;
  report::Edit replaced_by(std::string replacement) const;
};

// All of a document but its byte order mark.
Range whole(const Document& document);

// The first thing that a parser finds wrong with a text.
struct SyntaxError {
  Range where;
  std::string cause;  // empty if the text is well formed

  explicit operator bool() const { return !cause.empty(); }
  void keep_first(Range place, std::string why) {
    if (!*this) *this = {place, std::move(why)};
  }
};

// The readers' only way to the disk. Reads each build file once.
class Documents {
 public:
  enum class Source { disk, memory };

  explicit Documents(base::FileStore store = {}, Source source = Source::disk)
      : store_(std::move(store)), on_disk_(source == Source::disk) {}

  // The error names the file and the cause.
  llvm::Expected<const Document*> open(llvm::StringRef path, Dialect dialect = Dialect::words);
  // Null if the file is absent or unreadable.
  const Document* find(llvm::StringRef path, Dialect dialect = Dialect::words);
  // Makes `bytes` the content of `path`, whatever the disk holds.
  void add(llvm::StringRef path, std::string bytes);

  // Of all that have been read.
  std::vector<std::string> paths() const;

  bool exists(llvm::StringRef path) const;
  bool is_directory(llvm::StringRef path) const;
  // The paths that an absolute shell pattern matches, sorted. A folder that exists stands for itself,
  // whatever its name holds.
  std::vector<std::string> glob(llvm::StringRef pattern) const;
  // The same, where the last part of the pattern may match in any folder below the others too.
  std::vector<std::string> glob_below(llvm::StringRef pattern) const;
  // The one or the other, as the pattern has a "**" or not.
  std::vector<std::string> glob_with_double_star(llvm::StringRef pattern) const;

 private:
  base::FileStore store_;
  bool on_disk_;
  llvm::StringMap<std::shared_ptr<Document>> by_path_;
};

}  // namespace kernfit::flags
