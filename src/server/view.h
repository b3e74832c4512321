#pragma once

#include <llvm/Support/JSON.h>

#include <map>

#include "base/file_store.h"
#include "edits/draft.h"
#include "server/text.h"

namespace kernfit::server {

// The files as the editor has them, for one message: puts findings and edits in the protocol's terms.
class View {
 public:
  // `uris` are those of the open files, by real path: the editor may know one under the name of a link.
  View(const base::FileStore& store, const std::map<std::string, std::string>& uris)
      : store_(store), uris_(uris) {}

  const Text& text(const std::string& file);
  std::string uri(const std::string& file) const;

  llvm::json::Object diagnostic(const report::Finding& finding);

  // Nothing if the edits clash, or were made for other text.
  std::optional<llvm::json::Object> workspace_edit(const report::Fix& fix);
  llvm::json::Object workspace_edit(const edits::Drafts& drafts);

 private:
  const base::FileStore& store_;
  const std::map<std::string, std::string>& uris_;
  std::map<std::string, Text> texts_;
};

}  // namespace kernfit::server
