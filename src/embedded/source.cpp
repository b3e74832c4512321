#include "embedded/source.h"

#include "base/files.h"
#include "embedded/edits.h"

namespace kernfit::embedded {

Source::Source(std::string path, llvm::StringRef text, HostFile file)
    : path_(std::move(path)),
      text_(text),
      hash_(base::content_hash(text)),
      lines_(text),
      file_(std::move(file)) {}

llvm::Expected<Source> Source::read(std::string path, llvm::StringRef text, const KernelLanguage& language) {
  auto file = read_host_file(text, host_language(path).value_or(Language::c), language);
  if (!file) return file.takeError();
  return Source(std::move(path), text, std::move(*file));
}

report::Location Source::locate(Span span) const {
  const base::Position position = lines_.position(span.offset);
  return {path_, position.line, position.column, static_cast<unsigned>(span.length)};
}

report::Edit Source::edit(Span span, std::string text) const {
  return {path_, span.offset, span.length, std::move(text), hash_};
}

std::optional<std::vector<report::Edit>> Source::edit(const Text& text,
                                                      llvm::ArrayRef<report::Edit> edits) const {
  auto mapped = host_edits(text_, file_, text, edits);
  if (!mapped) return std::nullopt;
  for (report::Edit& edit : *mapped) {
    edit.file = path_;
    edit.file_hash = hash_;
  }
  return mapped;
}

}  // namespace kernfit::embedded
