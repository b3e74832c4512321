#include "base/file_store.h"

#include <llvm/Support/FileSystem.h>

namespace kernfit::base {

llvm::Expected<std::string> FileStore::read(llvm::StringRef path, uint64_t max_bytes) const {
  if (const std::string* text = overlay(path)) return *text;
  return read_file(path, max_bytes);
}

std::string FileStore::read_or_empty(llvm::StringRef path) const {
  return llvm::expectedToOptional(read(path)).value_or("");
}

bool FileStore::exists(llvm::StringRef path) const { return llvm::sys::fs::exists(path) || overlay(path); }

const std::string* FileStore::overlay(llvm::StringRef path) const {
  if (overlays_.empty()) return nullptr;
  const auto found = overlays_.find(real_path(path));
  return found == overlays_.end() ? nullptr : found->second.get();
}

void FileStore::set_overlay(llvm::StringRef path, std::string text) {
  overlays_[real_path(path)] = std::make_shared<const std::string>(std::move(text));
}

void FileStore::remove_overlay(llvm::StringRef path) { overlays_.erase(real_path(path)); }

}  // namespace kernfit::base
