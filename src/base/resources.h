#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

namespace kernfit::base {

// A file built into the program by cmake/Embed.cmake. A NUL follows its last byte.
struct Resource {
  const char* name;
  const char* begin;
  const char* end;

  llvm::StringRef text() const { return {begin, static_cast<size_t>(end - begin)}; }
};

struct Resources {
  llvm::ArrayRef<Resource> files;

  // The text of the file with this name; empty if there is none.
  llvm::StringRef text(llvm::StringRef name) const {
    for (const Resource& file : files)
      if (name == file.name) return file.text();
    return {};
  }
};

}  // namespace kernfit::base
