#include "server/view.h"

#include <llvm/Support/Path.h>

#include "edits/selection.h"
#include "report/report.h"

namespace kernfit::server {

using llvm::json::Array;
using llvm::json::Object;

const Text& View::text(const std::string& file) {
  const auto found = texts_.find(file);
  return found != texts_.end() ? found->second
                               : texts_.try_emplace(file, store_.read_or_empty(file)).first->second;
}

std::string path_of(const lsp::URIForFile& uri) {
  llvm::StringRef path = uri.file();
  path.consume_front("//localhost");
  return path.str();
}

std::string View::uri(const std::string& file) const {
  using llvm::sys::path::parent_path;
  if (const auto open = buffers_.find(file); open != buffers_.end()) return open->second.uri;
  std::string path = file;
  for (const auto& [real, buffer] : buffers_) {
    const std::string spelt = path_of(llvm::cantFail(lsp::URIForFile::fromURI(buffer.uri)));
    for (llvm::StringRef folder = parent_path(spelt); spelt != real && path == file && !folder.empty();
         folder = parent_path(folder))
      if (const std::string target = base::real_path(folder);
          target != folder && base::is_within(file, target))
        path = folder.str() + file.substr(target.size());
  }
  return llvm::expectedToOptional(lsp::URIForFile::fromFile(path)).value_or(lsp::URIForFile()).uri().str();
}

Object View::diagnostic(const report::Finding& finding) {
  const auto range_of = [&](const report::Location& where) {
    return text(where.file).range(text(where.file).span(where));
  };
  Array related;
  for (const report::Note& note : finding.notes)
    if (note.where.line)
      related.push_back(
          Object{{"location", Object{{"uri", uri(note.where.file)}, {"range", range_of(note.where)}}},
                 {"message", report::json_text(note.text)}});
  const auto severity = severity_of(finding) == report::Severity::error ? lsp::DiagnosticSeverity::Error
                                                                        : lsp::DiagnosticSeverity::Warning;
  return Object{{"range", range_of(finding.where)},
                {"severity", static_cast<int>(severity)},
                {"source", "kernfit"},
                {"code", info(finding.rule).name},
                {"message", full_message(finding)},
                {"relatedInformation", std::move(related)}};
}

std::optional<Object> View::workspace_edit(const report::Fix& fix) {
  edits::Selection selection;
  if (!selection.add(fix)) return std::nullopt;
  edits::Drafts drafts;
  for (const auto& [file, list] : selection.by_file()) {
    auto draft = list.front().creates && !store_.exists(file)
                     ? edits::Draft::create(file)
                     : llvm::expectedToOptional(edits::Draft::open(file, store_));
    if (!draft || !llvm::expectedToOptional(draft->apply(list))) return std::nullopt;
    drafts.emplace(file, std::move(*draft));
  }
  return workspace_edit(drafts);
}

// Only the longer form can create a file or name a version, and every editor takes the shorter.
Object View::workspace_edit(const edits::Drafts& drafts) {
  Object changes;
  Array document_changes;
  for (const auto& [file, draft] : drafts) {
    Array edits;
    for (const auto& [before, after] : draft.changes())
      edits.push_back(Object{
          {"range", text(file).range(before)},
          {"newText", report::json_text(llvm::StringRef(draft.text()).substr(after.offset, after.length))}});
    const auto version = buffers_.contains(file) ? std::optional(buffers_.at(file).version) : std::nullopt;
    if (draft.is_new()) document_changes.push_back(Object{{"kind", "create"}, {"uri", uri(file)}});
    document_changes.push_back(
        Object{{"textDocument", Object{{"uri", uri(file)}, {"version", version}}}, {"edits", Array(edits)}});
    changes[uri(file)] = std::move(edits);
  }
  if (takes_versions_ || document_changes.size() > changes.size())
    return Object{{"documentChanges", std::move(document_changes)}};
  return Object{{"changes", std::move(changes)}};
}

}  // namespace kernfit::server
