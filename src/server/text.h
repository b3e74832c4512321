#pragma once

#include <llvm/Support/LSP/Protocol.h>

#include "base/span.h"
#include "base/text.h"
#include "report/finding.h"

namespace kernfit::server {

namespace lsp = llvm::lsp;

// A file's text, with the protocol's positions in it: lines from 0, and columns in UTF-16 code units.
class Text {
 public:
  explicit Text(std::string bytes) : bytes_(std::move(bytes)) {}
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;

  llvm::StringRef bytes() const { return bytes_; }
  const base::LineIndex& lines() const { return lines_; }

  // A position past the end of its line stands for that end.
  size_t offset(lsp::Position position) const;
  lsp::Position position(size_t offset) const;
  lsp::Range range(base::Span span) const { return {position(span.offset), position(span.end())}; }

  // What to underline for a finding. One without a length gets the rest of its line.
  base::Span span(const report::Location& where) const;

 private:
  std::string bytes_;
  base::LineIndex lines_{bytes_};
};

// The text after one of the editor's changes.
std::string changed(std::string text, const lsp::TextDocumentContentChangeEvent& change);

}  // namespace kernfit::server
