#include "base/git.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "base/walk.h"

namespace kernfit::base {
namespace {

constexpr uint64_t kMaxIndexBytes = uint64_t{1} << 30;
constexpr size_t kMaxNameBytes = 4096;

std::string contents(const std::string& path) {
  return llvm::expectedToOptional(read_file(path, kMaxIndexBytes)).value_or("");
}

// In a submodule or a linked work tree, .git is a file that names the folder.
std::string git_directory(llvm::StringRef repository) {
  const std::string link = contents(repository.str() + "/.git");
  llvm::StringRef target = link;
  return absolute_path(target.consume_front("gitdir:") ? target.trim() : ".git", repository);
}

// What linked work trees share.
std::string common_directory(llvm::StringRef repository) {
  const std::string own = git_directory(repository);
  return absolute_path(llvm::StringRef(contents(own + "/commondir")).trim(), own);
}

}  // namespace

std::string repository_root(llvm::StringRef path) {
  for (; !path.empty(); path = llvm::sys::path::parent_path(path))
    if (llvm::sys::fs::exists(path + "/.git")) return path.str();
  return "";
}

std::string exclude_file(llvm::StringRef repository) {
  return common_directory(repository) + "/info/exclude";
}

std::vector<std::string> tracked_files(llvm::StringRef repository) {
  const std::string directory = git_directory(repository);
  const bool is_sha256 = llvm::StringRef(contents(common_directory(repository) + "/config"))
                             .contains_insensitive("objectformat = sha256");
  // A split index keeps most of its entries in a second file.
  std::vector<std::string> indexes = list_directory(directory, "sharedindex.");
  indexes.push_back(directory + "/index");
  std::vector<std::string> files;
  for (const std::string& index : indexes)
    for (const std::string& name : names_in_index(contents(index), is_sha256 ? 32 : 20))
      files.push_back(repository.rtrim('/').str() + "/" + name);
  llvm::sort(files);
  return files;
}

std::vector<std::string> names_in_index(llvm::StringRef index, size_t hash_bytes) {
  constexpr uint32_t kSignature = 0x44495243;  // "DIRC"
  constexpr size_t kStatBytes = 40;
  constexpr uint16_t kHasMoreFlags = 0x4000;
  const llvm::DataExtractor data(index, /*IsLittleEndian=*/false, /*AddressSize=*/0);
  llvm::DataExtractor::Cursor at(0);
  const bool is_index = data.getU32(at) == kSignature;
  const uint32_t version = data.getU32(at);
  std::vector<std::string> names;
  std::string name;
  for (uint32_t left = data.getU32(at); at && is_index && left > 0; --left) {
    const uint64_t start = at.tell();
    data.skip(at, kStatBytes + hash_bytes);
    if (data.getU16(at) & kHasMoreFlags) data.skip(at, 2);
    // Version 4 says how much of the last name to drop, seven bits at a time.
    size_t dropped = name.size();
    if (version >= 4) {
      uint8_t byte = data.getU8(at);
      for (dropped = byte & 0x7F; byte & 0x80; dropped = ((dropped + 1) << 7) | (byte & 0x7F))
        byte = data.getU8(at);
    }
    name.resize(name.size() - std::min(dropped, name.size()));
    name += data.getCStrRef(at);
    if (!at || name.size() > kMaxNameBytes) break;
    names.push_back(name);
    if (version < 4) at.seek(start + llvm::alignTo(at.tell() - start, 8));
  }
  llvm::consumeError(at.takeError());
  return names;
}

}  // namespace kernfit::base
