#pragma once

#include "embedded/programs.h"

// CUDA in strings: for CuPy, PyCUDA, PyTorch's load_inline and NVRTC.
namespace kernfit::embedded::cuda {

const KernelLanguage& language();

// Whether `read_host_file` could find anything.
bool may_hold_program(llvm::StringRef text, Language host);
// Whether the file names a library that compiles CUDA at run time.
bool names_runtime_compiler(llvm::StringRef text);

// As in KernelLanguage.
std::optional<Kernel> kernel_at(llvm::StringRef text, size_t offset);
std::vector<Kernel> find_kernels(llvm::StringRef text);

// A program as a translation unit for the front end.
struct TranslationUnit {
  Text text;
  bool names_other_types = false;    // the host file does, so that float may not be the only one
  bool assumes_types = false;        // some are chosen at run time, and were taken to be float
  bool assumes_values = false;       // some were made up
  std::optional<Span> missing_code;  // in the host file, a placeholder for statements
};

// Gives each placeholder, and each macro that only the build can define, a stand-in that suits its place, and
// puts in front what the program's library would. `host` is the text of the host file.
TranslationUnit complete(const Program& program, const Options& options, llvm::StringRef host);

}  // namespace kernfit::embedded::cuda
