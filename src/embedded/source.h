#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "embedded/programs.h"
#include "report/finding.h"

namespace kernfit::embedded {

// A host file and what was found in it, for making findings and fixes. The text must outlive it.
class Source {
 public:
  static llvm::Expected<Source> read(std::string path, llvm::StringRef text, const KernelLanguage& language);

  const std::string& path() const { return path_; }
  llvm::StringRef text() const { return text_; }
  llvm::StringRef text(Span span) const { return text_.substr(span.offset, span.length); }
  const HostFile& file() const { return file_; }

  report::Location locate(Span span) const;
  report::Edit edit(Span span, std::string text) const;
  // See host_edits.
  std::optional<std::vector<report::Edit>> edit(const Text& text, llvm::ArrayRef<report::Edit> edits) const;
  // Turns the fix's edits of `text`, whose file is `name`, into edits of the host file, or else withdraws the
  // fix.
  void move_fix_to_host(const Text& text, llvm::StringRef name, report::Finding& finding) const;

 private:
  Source(std::string path, llvm::StringRef text, HostFile file);

  std::string path_;
  llvm::StringRef text_;
  uint64_t hash_;
  base::LineIndex lines_;
  HostFile file_;
};

}  // namespace kernfit::embedded
