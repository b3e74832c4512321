#pragma once

#include <llvm/ADT/StringMap.h>

#include <string>

#include "embedded/kernels.h"

// What can be told of OpenCL C, and of the files that hold it, without a parser.
namespace kernfit::embedded::opencl {

const KernelLanguage& language();

// Whether a file holds OpenCL C, by its name.
bool is_kernel_file(llvm::StringRef path);

// Whether `read_host_file` could find anything. A few passes of memmem.
bool may_hold_program(llvm::StringRef text);

// Whether a .cl file is really host code, a literal or macro call that a C file #includes.
bool is_quoted_program(llvm::StringRef text);

// As in KernelLanguage.
std::optional<Kernel> kernel_at(llvm::StringRef text, size_t offset);
std::vector<Kernel> find_kernels(llvm::StringRef text);

enum class KernelLookup { absent, present, not_a_kernel, unknown };

// The kernels of a program, in whichever branch of an #if.
class KernelIndex {
 public:
  explicit KernelIndex(llvm::StringRef text);

  // Unknown where a macro or a header could define the kernel.
  KernelLookup look_up(llvm::StringRef name) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  llvm::StringMap<KernelLookup> words_;
  std::vector<std::string> names_;
  bool open_ended_ = false;
};

// Whether the text has a `#pragma OPENCL EXTENSION` that enables `extension`.
bool enables_extension(llvm::StringRef text, llvm::StringRef extension);

// A pragma that enables `extension`, within an #ifdef if the program's `text` has conditions, as it may then
// do without the extension.
std::string guarded(llvm::StringRef text, llvm::StringRef pragma, llvm::StringRef extension);

}  // namespace kernfit::embedded::opencl
