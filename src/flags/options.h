#pragma once

// The options of nvcc, clang and OpenCL compilers that bear on how a file is read, or that take a value.

#include <llvm/ADT/StringRef.h>

#include <optional>

#include "catalog/version.h"

namespace kernfit::flags {

// Among a unit's macros, this says that the host compiler has -fpermissive.
inline constexpr llvm::StringLiteral kPermissiveMacro = "KERNFIT_PERMISSIVE";
// And this, that it takes a narrowing conversion in braces.
inline constexpr llvm::StringLiteral kNarrowingMacro = "KERNFIT_NARROWING";
// The number by which --diag-suppress and its pragma name that conversion.
inline constexpr llvm::StringLiteral kNarrowingDiagnostic = "2361";
// Likewise, that float arithmetic has a part of fast math, such as -ftz=true or -prec-div=false.
inline constexpr llvm::StringLiteral kRelaxedFloatFlag = "-DKERNFIT_RELAXED_FLOAT";

enum class OptionKind {
  // These take a value, and the first four name targets.
  arch,
  code,
  gencode,
  offload_arch,
  define,
  undefine,
  include_dir,
  system_dir,
  forced_include,
  standard,
  opencl_standard,
  host_options,
  option_file,
  language,
  rdc,
  no_clang_ptx,
  default_stream,
  host_compiler,
  flush_to_zero,
  precise_float,
  other_value,
  // These do not.
  fast_math,
  relaxed_float,
  device_debug,
  relaxed_constexpr,
  extended_lambda,
  relocatable,
  single_precision,
  ptx,
  cubin,
  lto,
  preprocess,
  extensible,
  forward_unknown,
  compile_only,
};

inline bool takes_value(OptionKind kind) { return kind <= OptionKind::other_value; }
inline bool names_targets(OptionKind kind) { return kind <= OptionKind::offload_arch; }

// The length of the option's name that `word` starts with, and its kind.
std::optional<std::pair<size_t, OptionKind>> match_option(llvm::StringRef word);

// An option that nvcc once had.
struct RemovedOption {
  llvm::StringLiteral names;  // separated by spaces
  catalog::Version since;     // this toolkit and all later ones refuse it
  llvm::StringLiteral purpose;
  bool takes_value = false;
};

// Null for any other word. It may have "=VALUE".
const RemovedOption* find_removed_option(llvm::StringRef word);

// Whether the name of a library starts as those of the toolkit and its old SDK do.
bool may_be_toolkit_library(llvm::StringRef name);

// From CUDA 13, a kernel template links across files only with this option.
inline constexpr llvm::StringLiteral kLinkTemplateKernels = "-static-global-template-stub=false";

// Whether a word is a common option of GCC that nvcc has never had.
bool is_host_option(llvm::StringRef word);

}  // namespace kernfit::flags
