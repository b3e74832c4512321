#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <string>
#include <vector>

#include "base/jobs/inputs.h"

namespace kernfit::check {

// The host and OpenCL files in a folder, as real paths.
std::vector<std::string> sources_in(llvm::StringRef directory);

// The rest of the project, asked whether it could supply what an OpenCL program lacks: a macro, a function,
// a pragma or an option. Reads files, so ask only before reporting an error.
class Surroundings {
 public:
  Surroundings(std::string file, const base::FileStore& store,
               const std::function<std::vector<std::string>()>& project_files, base::Inputs& inputs)
      : file_(std::move(file)), store_(store), project_files_(project_files), inputs_(inputs) {}

  // `strings` are those of a host file that are in none of its programs.
  void add_own_strings(llvm::StringRef strings) { strings_ = strings; }

  bool defines(llvm::StringRef name);
  bool sets_version();
  bool enables(llvm::StringRef extension);

 private:
  bool any(llvm::function_ref<bool(llvm::StringRef text, bool is_host)> test);

  std::string file_;
  const base::FileStore& store_;
  const std::function<std::vector<std::string>()>& project_files_;
  base::Inputs& inputs_;
  llvm::StringRef strings_;
  std::vector<std::string> files_;
};

}  // namespace kernfit::check
