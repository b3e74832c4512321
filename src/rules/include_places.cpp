#include "rules/include_places.h"

#include <clang/AST/ASTContext.h>

namespace kernfit::rules {

analysis::Splice IncludePlaces::include_before(clang::FileID file, unsigned offset, llvm::StringRef header) {
  if (!texts_.contains(file))
    texts_.try_emplace(file, "", parsed_.ast.getSourceManager().getBufferData(file).str());
  const SourceText& text = texts_.at(file);
  const report::Edit edit = text.include_before(text.token_at(offset), ("<" + header + ">").str());
  const auto place = static_cast<unsigned>(edit.offset);
  return {{file, place, place}, edit.text};
}

bool IncludePlaces::mentions(clang::FileID file, llvm::StringRef name, size_t before) {
  const auto [first, is_new] = first_mentions_[file].try_emplace(name);
  if (is_new) first->second = parsed_.ast.getSourceManager().getBufferData(file).find(name);
  return first->second < before;
}

}  // namespace kernfit::rules
