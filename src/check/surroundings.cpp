#include "check/surroundings.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "embedded/programs.h"

namespace kernfit::check {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;

bool is_source(StringRef path) {
  return embedded::host_language(path) || embedded::opencl::is_kernel_file(path);
}

}  // namespace

std::vector<std::string> sources_in(StringRef directory) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error))
    if (entry->type() == fs::file_type::regular_file && is_source(entry->path()))
      files.push_back(entry->path());
  llvm::sort(files);
  return files;
}

bool Surroundings::any(llvm::function_ref<bool(StringRef, bool)> test) {
  if (test(strings_, true)) return true;
  if (files_.empty()) {
    // The nearest first, as the search ends at the first file that will do.
    const std::string directory = llvm::sys::path::parent_path(file_).str();
    files_ = sources_in(directory);
    for (std::string& path : project_files_())
      if (is_source(path) && llvm::sys::path::parent_path(path) != directory)
        files_.push_back(std::move(path));
  }
  for (const std::string& path : files_) {
    if (path == file_) continue;
    const auto text = llvm::expectedToOptional(store_.read(path));
    if (!text || !test(*text, embedded::host_language(path).has_value())) continue;
    inputs_.try_emplace(path, base::Input{base::Input::Kind::content, base::content_hash(*text)});
    return true;
  }
  // Any new file could change this answer. No path lies below a file, so the result is never served again.
  inputs_[file_ + "/surroundings"] = {base::Input::Kind::present};
  return false;
}

bool Surroundings::defines(StringRef name) {
  return any([&](StringRef text, bool /*is_host*/) { return embedded::may_define(text, name); });
}

bool Surroundings::sets_version() {
  return any([](StringRef text, bool is_host) { return is_host && text.contains("-cl-std="); });
}

// The pragma of a file with kernels serves those kernels. One in a file without any is a preamble's.
bool Surroundings::enables(StringRef extension) {
  return any([&](StringRef text, bool /*is_host*/) {
    return embedded::opencl::enables_extension(text, extension) &&
           embedded::opencl::find_kernels(text).empty();
  });
}

}  // namespace kernfit::check
