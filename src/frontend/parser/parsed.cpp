#include "frontend/parser/parsed.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "base/files.h"
#include "base/span.h"
#include "base/text.h"
#include "frontend/parser/file_system.h"

namespace kernfit::frontend {
namespace {

struct FileSpan : base::Span {
  clang::FileID file;
};

std::optional<FileSpan> span_of(const clang::ASTContext& ast, clang::CharSourceRange range) {
  const clang::SourceManager& sources = ast.getSourceManager();
  range = clang::Lexer::makeFileCharRange(range, sources, ast.getLangOpts());
  if (range.isInvalid()) return std::nullopt;
  const auto [file, offset] = sources.getDecomposedLoc(range.getBegin());
  return FileSpan{base::Span::between(offset, sources.getFileOffset(range.getEnd())), file};
}

// As base::real_path gives it, but Clang asks the disk only once. Empty for text that is in no file on disk,
// such as macros from the command line.
std::string path_of(const clang::SourceManager& sources, clang::FileID file) {
  const auto entry = sources.getFileEntryRefForID(file);
  if (!entry || base::is_within(entry->getName(), kBuiltinRoot)) return "";
  return base::absolute_path(sources.getFileManager().getCanonicalName(*entry));
}

}  // namespace

bool is_in_project(clang::SourceLocation at, const clang::SourceManager& sources) {
  return at.isValid() && !sources.isInSystemHeader(at);
}

bool Parsed::in_project(clang::SourceLocation at) const { return is_in_project(at, ast.getSourceManager()); }

report::Location Parsed::locate(clang::SourceRange tokens) const {
  const clang::SourceManager& sources = ast.getSourceManager();
  if (tokens.getBegin().isInvalid()) return {};
  auto span = span_of(ast, clang::CharSourceRange::getTokenRange(tokens));
  if (!span)
    span = span_of(ast, clang::CharSourceRange::getTokenRange(sources.getFileLoc(tokens.getBegin())));
  if (!span) return {};
  if (embedding && span->file == sources.getMainFileID())
    return embedding->locate(span->offset, span->length);
  const std::string path = path_of(sources, span->file);
  if (path.empty()) return {};
  const unsigned line = sources.getLineNumber(span->file, span->offset);
  // Clang's own column takes a search of the line, if that is the file's last.
  unsigned column = span->offset - sources.getFileOffset(sources.translateLineCol(span->file, line, 1)) + 1;
  if (line == 1 && sources.getBufferData(span->file).starts_with(base::kUtf8Bom))
    column -= base::kUtf8Bom.size();
  return {path, line, column, static_cast<unsigned>(span->length)};
}

llvm::StringRef Parsed::text(clang::CharSourceRange range) const {
  const auto span = span_of(ast, range);
  return span ? ast.getSourceManager().getBufferData(span->file).substr(span->offset, span->length) : "";
}

std::optional<report::Edit> Parsed::edit(clang::CharSourceRange range, llvm::StringRef text) const {
  const clang::SourceManager& sources = ast.getSourceManager();
  const auto span = span_of(ast, range);
  if (!span || !in_project(sources.getComposedLoc(span->file, span->offset))) return std::nullopt;
  if (embedding && span->file == sources.getMainFileID())
    return embedding->edit(span->offset, span->length, text);
  const std::string path = path_of(sources, span->file);
  if (path.empty()) return std::nullopt;
  // The buffer bears the name under which the file was read, which is how `inputs` knows it.
  const auto input = inputs.find(sources.getBufferOrFake(span->file).getBufferIdentifier().str());
  if (input == inputs.end()) return std::nullopt;
  return report::Edit{path, span->offset, span->length, text.str(), input->second.hash};
}

}  // namespace kernfit::frontend
