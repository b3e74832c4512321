#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <compare>
#include <map>
#include <optional>
#include <vector>

namespace kernfit::binary {

// Where FP64 instructions come from.
struct Origin {
  llvm::StringRef file;  // empty without line information
  unsigned line = 0;
  llvm::StringRef routine;  // the library routine that holds them; empty for the function's own

  bool operator<(const Origin& other) const {
    return std::tie(file, line, routine) < std::tie(other.file, other.line, other.routine);
  }
};

// What a cubin records of a kernel. For PTX the driver decides these when it compiles.
struct Resources {
  uint32_t registers = 0;     // for each thread
  uint32_t shared_bytes = 0;  // static, without what the driver reserves
  uint32_t local_bytes = 0;   // of stack, for each thread
  uint32_t launch_bound = 0;  // the most threads that its source allows; 0 if it sets none
};

// A kernel, or a device function that was not inlined, as the reader of an image hands it over. Its strings
// last only for that call.
struct Function {
  llvm::StringRef symbol;
  bool is_kernel = false;
  bool counted = false;
  std::map<Origin, unsigned> fp64;
  unsigned atomics = 0;  // on doubles; these run in the memory system, not on the FP64 units
  std::optional<Resources> resources;
};

using FunctionVisitor = llvm::function_ref<void(const Function&)>;

// Each includes those before it.
enum class Detail { names, resources, fp64 };

// The slow path that sinf, cosf, tanf and the Bessel functions take for a huge argument. It is always
// inlined.
inline constexpr llvm::StringRef kFloatTrigReduction = "sinf/cosf/tanf (huge arguments only)";

// The name of the library routine behind a symbol such as "$kernel$__internal_accurate_pow"; empty if the
// symbol is the user's own.
inline llvm::StringRef library_routine(llvm::StringRef symbol) {
  const llvm::StringRef name = symbol.substr(symbol.rfind('$') + 1);
  const bool is_library =
      name.starts_with("__internal_") || name.starts_with("__cuda_sm") || name.starts_with("__nv_");
  return is_library && !name.starts_with("__nv_static_") ? name : "";
}

}  // namespace kernfit::binary
