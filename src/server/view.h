#pragma once

#include <llvm/Support/JSON.h>

#include <map>

#include "base/file_store.h"
#include "edits/draft.h"
#include "server/text.h"

namespace kernfit::server {

// The editor's name for an open file, which may be that of a link, and the version of its text.
struct Buffer {
  std::string uri;
  int64_t version = 0;
};

// By real path.
using Buffers = std::map<std::string, Buffer>;

// The files as the editor has them, for one message: puts findings and edits in the protocol's terms.
class View {
 public:
  // With `takes_versions`, the editor can tell that an edit was made for an earlier text.
  View(const base::FileStore& store, const Buffers& buffers, bool takes_versions)
      : store_(store), buffers_(buffers), takes_versions_(takes_versions) {}

  const Text& text(const std::string& file);
  // A file that is not open is named through the same link to a folder as one that is.
  std::string uri(const std::string& file) const;

  llvm::json::Object diagnostic(const report::Finding& finding);

  // Nothing if the edits clash, or were made for other text.
  std::optional<llvm::json::Object> workspace_edit(const report::Fix& fix);
  llvm::json::Object workspace_edit(const edits::Drafts& drafts);

 private:
  const base::FileStore& store_;
  const Buffers& buffers_;
  bool takes_versions_;
  std::map<std::string, Text> texts_;
};

// The path that a URI names, as the editor spells it.
std::string path_of(const lsp::URIForFile& uri);

}  // namespace kernfit::server
