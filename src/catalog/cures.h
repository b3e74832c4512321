#pragma once

// Cures that do not depend on targets, which `check`, `run` and `explain` give in the same words.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace kernfit::catalog {

// The cure, and the caution if there is one, in the row of data/log_answers.tsv for this kind.
std::vector<std::string> cures_for(llvm::StringRef kind);

// How to get a built-in function that plain OpenCL C 1.2 lacks; empty for any other name.
llvm::StringRef opencl_builtin_cure(llvm::StringRef name);

// What to write for a name that people bring to OpenCL from CUDA or C; empty for any other name.
std::string opencl_equivalent(llvm::StringRef name);

// A name or a <header> that a library other than CUDA has removed, by data/features/repairs.tsv.
struct LibraryRemoval {
  llvm::StringRef library;      // "PyTorch 1.11"
  llvm::StringRef replacement;  // empty if there is none
  bool is_ambiguous = false;    // another library has the same name
};
std::optional<LibraryRemoval> library_removal(llvm::StringRef name);

// The header that declares a common name of Thrust or the standard library, such as "thrust/sort.h" for
// "thrust::sort"; empty if unknown.
llvm::StringRef header_declaring(llvm::StringRef name);

// For Clang's message that a call to a built-in function is ambiguous or matches nothing; empty for any
// other.
llvm::StringRef opencl_call_cure(llvm::StringRef message);

}  // namespace kernfit::catalog
