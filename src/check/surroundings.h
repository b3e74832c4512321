#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringSet.h>

#include <functional>
#include <string>
#include <vector>

#include "base/jobs/inputs.h"

namespace kernfit::check {

// The host and OpenCL files in a folder, as real paths.
std::vector<std::string> sources_in(llvm::StringRef directory);

// What the project's files could supply to a program in another: names, pragmas and options. Each file is
// read once, and only when a question needs it.
class SupplyIndex {
 public:
  SupplyIndex(const base::FileStore& store, std::function<std::vector<std::string>()> project_files)
      : store_(store), list_project_(std::move(project_files)) {}

  struct Supplier {
    std::string path;
    uint64_t hash = 0;  // of its content
    bool in_project = false;
  };

  // A file other than `asking`, in its folder or in the project, that supplies `key`; or null.
  const Supplier* find(llvm::StringRef key, llvm::StringRef asking);

  // Reads the whole project now, for the workers that are about to be forked to share.
  void read_project();
  void read_folder_of(llvm::StringRef file);

 private:
  Supplier& read(const std::string& path);
  bool read_next_project_file();

  const base::FileStore& store_;
  std::function<std::vector<std::string>()> list_project_;
  std::optional<std::vector<std::string>> unread_;  // of the project's files
  llvm::StringSet<> folders_;
  llvm::StringMap<Supplier> files_;
  llvm::DenseMap<uint64_t, llvm::SmallVector<const Supplier*, 1>> suppliers_;  // by the hash of a key
};

// The rest of the project, asked whether it could supply what an OpenCL program lacks: a macro, a function,
// a pragma or an option. May read files, so ask only before reporting an error.
class Surroundings {
 public:
  Surroundings(std::string file, SupplyIndex& index, base::Inputs& inputs)
      : file_(std::move(file)), index_(index), inputs_(inputs) {}

  // `strings` are those of a host file that are in none of its programs.
  void add_own_strings(llvm::StringRef strings);

  bool defines(llvm::StringRef name);
  bool sets_version();
  bool enables(llvm::StringRef extension);

 private:
  bool supplies(llvm::StringRef key);

  std::string file_;
  SupplyIndex& index_;
  base::Inputs& inputs_;
  llvm::StringSet<> own_;
};

}  // namespace kernfit::check
