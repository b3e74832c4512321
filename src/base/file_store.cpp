#include "base/file_store.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include "base/encoding.h"
#include "base/error.h"

namespace kernfit::base {

llvm::Expected<std::string> FileStore::read(llvm::StringRef path, uint64_t max_bytes) const {
  if (const std::string* text = overlay(path)) return *text;
  auto bytes = read_file(path, max_bytes);
  if (!bytes) return bytes;
  if (auto text = decode(std::move(*bytes))) return std::move(*text);
  return failure("{0}: cannot read: it starts as UTF-16 and does not go on so", display_path(path));
}

std::string FileStore::read_or_empty(llvm::StringRef path) const {
  return llvm::expectedToOptional(read(path)).value_or("");
}

// The folders above an overlay exist with it.
bool FileStore::exists(llvm::StringRef path) const {
  if (llvm::sys::fs::exists(path) || overlay(path)) return true;
  const auto next = overlays_.upper_bound(path.str() + "/");
  return next != overlays_.end() && is_within(next->first, path);
}

const std::string* FileStore::overlay(llvm::StringRef path) const {
  if (overlays_.empty()) return nullptr;
  // To follow a path takes a system call for each of its parts, and only a link has another name.
  constexpr size_t kFewOverlays = 256;
  const llvm::StringRef name = path.substr(path.rfind('/') + 1);
  const auto has_name = [&](const auto& overlay) { return llvm::StringRef(overlay.first).ends_with(name); };
  if (overlays_.size() <= kFewOverlays && llvm::none_of(overlays_, has_name) &&
      !llvm::sys::fs::is_symlink_file(path))
    return nullptr;
  const auto found = overlays_.find(real_path(path));
  return found == overlays_.end() ? nullptr : found->second.get();
}

void FileStore::set_overlay(llvm::StringRef path, std::string text) {
  overlays_[real_path(path)] = std::make_shared<const std::string>(std::move(text));
}

void FileStore::remove_overlay(llvm::StringRef path) { overlays_.erase(real_path(path)); }

}  // namespace kernfit::base
