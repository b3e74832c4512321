#pragma once

// What a file's name says about its language. The lists are separated by spaces.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace kernfit::base {

inline constexpr llvm::StringLiteral kKernelExtensions = "cu cl ocl";
inline constexpr llvm::StringLiteral kCExtensions = "c cc cpp cxx c++";
inline constexpr llvm::StringLiteral kHeaderExtensions = "cuh clh h hh hpp hxx inc inl ipp tpp";
inline constexpr llvm::StringLiteral kPythonExtensions = "py pyx";

// In any letter case.
inline bool has_extension(llvm::StringRef file, llvm::StringRef extensions) {
  const std::string extension = llvm::sys::path::extension(file).substr(1).lower();
  return llvm::is_contained(llvm::split(extensions, ' '), extension);
}

inline bool is_c_like(llvm::StringRef file) {
  return has_extension(file, kKernelExtensions) || has_extension(file, kCExtensions) ||
         has_extension(file, kHeaderExtensions);
}

}  // namespace kernfit::base
