#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <string>
#include <vector>

#include "base/jobs/inputs.h"

namespace kernfit::frontend {

// Folders that exist only inside the program: Clang's own headers, and the tree of src/frontend/builtin.
inline constexpr llvm::StringLiteral kBuiltinRoot = "/<kernfit>";
inline constexpr llvm::StringLiteral kClangHeaders = "/<kernfit>/clang";

bool is_builtin_header(llvm::StringRef path);

// A file that only the front end sees. Its name is below kBuiltinRoot, and a NUL follows its text.
struct MemoryFile {
  std::string path;
  llvm::StringRef text;
};

struct FileView {
  base::FileStore store;
  std::vector<MemoryFile> memory_files;
  std::vector<std::string> installed_dirs;  // files below these are recorded by stamp, not by content
  bool cuda = false;                        // see without_nvcc_syntax
  bool windows = false;                     // see windows.h
};

// The disk as Clang sees it. Every path that is looked up on disk is recorded in `inputs`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(const FileView& view, base::Inputs& inputs);

}  // namespace kernfit::frontend
