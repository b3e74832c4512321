#include "embedded/source.h"

#include "base/files.h"
#include "embedded/edits.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;

// A fix is judged by the values in its expression, and a placeholder's value is made up.
bool depends_on_placeholder(const Text& text, const report::Edit& edit) {
  const StringRef statement = statement_around(text.bytes(), edit.offset);
  const Span span{static_cast<size_t>(statement.data() - text.bytes().data()), statement.size()};
  return llvm::any_of(text.pieces_in(span),
                      [](const Piece& piece) { return piece.kind == Piece::Kind::number; });
}

}  // namespace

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

void Source::move_fix_to_host(const Text& text, StringRef name, report::Finding& finding) const {
  std::vector<report::Edit> in_text, edits;
  for (report::Edit& one : finding.fix->edits) (one.file == name ? in_text : edits).push_back(std::move(one));
  const auto mapped = edit(text, in_text);
  if (mapped &&
      llvm::none_of(in_text, [&](const report::Edit& edit) { return depends_on_placeholder(text, edit); })) {
    llvm::append_range(edits, *mapped);
    finding.fix->edits = std::move(edits);
    return;
  }
  finding.notes.push_back({"this string cannot be edited safely, so no fix is offered"});
  finding.fix.reset();
}

}  // namespace kernfit::embedded
