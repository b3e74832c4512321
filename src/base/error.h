#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/FormatVariadic.h>

#include <string>

namespace kernfit {

// llvm::formatv as a string: formatted("{0} needs {1}", name, capability). Write "{{" for a brace.
template <class... Values>
std::string formatted(const char* pattern, const Values&... values) {
  return llvm::formatv(pattern, values...).str();
}

// An error for the user to read. It should name the file or option at fault, and the cause.
template <class... Values>
llvm::Error failure(const char* pattern, const Values&... values) {
  return llvm::createStringError(formatted(pattern, values...));
}

}  // namespace kernfit
