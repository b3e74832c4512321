#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/file_store.h"
#include "base/span.h"
#include "base/text.h"
#include "report/finding.h"

namespace kernfit::flags {

// The largest build file that is read. Compile databases have a limit of their own.
inline constexpr uint64_t kMaxBuildFileBytes = 16 << 20;

// The language that a build file was read as, which decides how an edit must be quoted. Makefiles, option
// files and CMake's cache are plain `words`.
enum class Dialect { words, cmake, shell, python, json, xml };

// A piece of literal text, without its quotes, as the parser of its file found it: an argument of a CMake
// command, a Python string, part of a shell word. Edits take their quoting and separators from it.
struct Literal : base::Span {
  char quote = 0;
  // What ends it and starts a further item of the same list, such as " " or "', '". Empty where no item can
  // be added: in an assignment, or among arguments that count by position.
  std::string next;
};

// A build file in memory. Always owned by a shared_ptr, so that whoever may edit it later can keep it.
class Document : public std::enable_shared_from_this<Document> {
 public:
  Document(std::string path, std::string bytes);

  const std::string& path() const { return path_; }
  llvm::StringRef directory() const;
  Dialect dialect() const { return dialect_; }
  void set_dialect(Dialect dialect) { dialect_ = dialect; }
  llvm::StringRef text() const { return bytes_; }
  // The line ending that the file uses.
  llvm::StringRef newline() const { return newline_; }
  // Whether the file says that a tool wrote it. Such a file is never edited.
  bool generated() const;
  const base::LineIndex& lines() const;

  // The first record of any bytes stands: text that is parsed again, as by `eval`, keeps its outer quoting.
  void record(Literal literal) const;
  // Null if none was recorded there.
  const Literal* literal_at(size_t offset) const;

 private:
  std::string path_;
  std::string bytes_;
  llvm::StringRef newline_;
  Dialect dialect_ = Dialect::words;
  mutable std::optional<base::LineIndex> lines_;
  mutable std::optional<bool> generated_;
  mutable std::map<size_t, Literal> literals_;  // by offset
};

// Some bytes of a document, which must outlive the range. The default value is nowhere.
struct FileSpan : base::Span {
  const Document* document = nullptr;

  FileSpan() = default;
  FileSpan(const Document* document, size_t offset, size_t length)
      : Span{offset, length}, document(document) {}

  explicit operator bool() const { return document != nullptr; }
  bool operator==(const FileSpan&) const = default;

  bool contains(FileSpan other) const { return document == other.document && Span::contains(other); }
  llvm::StringRef text() const;
  // The text of the document on either side.
  llvm::StringRef before() const { return document->text().take_front(offset); }
  llvm::StringRef after() const { return document->text().substr(end()); }
  // The empty ranges at its two ends.
  FileSpan front() const { return {document, offset, 0}; }
  FileSpan back() const { return {document, end(), 0}; }
  // The range of `part`, which points into text().
  FileSpan slice(llvm::StringRef part) const {
    return {document, offset + (part.data() - text().data()), part.size()};
  }
  // The underline stops at the end of the first line.
  report::Location location() const;
  // "src/CMakeLists.txt:12", for messages.
  std::string describe() const;
  // The white space that the first line starts with.
  llvm::StringRef indentation() const;
  // The whole lines, with their ending, if nothing else stands on them; otherwise the range itself.
  FileSpan with_its_lines() const;
  report::Edit replaced_by(std::string replacement) const;
};

// For parsers: see Literal. Does nothing if `text` is nowhere.
void record_literal(FileSpan text, char quote, std::string next = "");

// All of a document but its byte order mark.
FileSpan whole(const Document& document);

// The first thing that a parser finds wrong with a text.
struct SyntaxError {
  FileSpan where;
  std::string cause;  // empty if the text is well formed

  explicit operator bool() const { return !cause.empty(); }
  void keep_first(FileSpan place, std::string why) {
    if (!*this) *this = {place, std::move(why)};
  }
};

// Reads a build file or an option file. The error names the file and the cause.
llvm::Expected<std::shared_ptr<Document>> read_document(const base::FileStore& store, llvm::StringRef path);

}  // namespace kernfit::flags
