#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "catalog/gpu.h"
#include "flags/unit.h"
#include "frontend/parser/parser.h"

namespace clang {
class Expr;
}

namespace kernfit::frontend {

// A .cl file, or a program that was decoded from a host file.
struct OpenclProgram {
  std::string path;
  flags::CompileFlags flags;
  std::vector<std::string> guessed_dirs;
  base::FileStore store;
  const Embedding* embedding = nullptr;  // with `text`, for a decoded program
  std::string text;
};

// The OpenCL compiler to stand in for. It has every extension, unless the cards are known to lack some.
struct OpenclCompiler {
  int version = 120;         // of OpenCL C, as in __OPENCL_C_VERSION__
  int device_version = 300;  // of OpenCL, as in __OPENCL_VERSION__
  bool fp64 = true;
  std::string vendor;    // whose own extensions it has; if empty, those that Clang knows
  std::string preamble;  // directives to read first
};

// The version that "CL2.0" names; 120, as for clBuildProgram, if `standard` is empty.
int opencl_version(llvm::StringRef standard);

// "NVIDIA", "AMD", "Intel" and so on; empty unless all the cards have one maker.
std::string opencl_vendor(llvm::ArrayRef<catalog::Gpu> gpus);

// The newest OpenCL that the driver of any of the cards offers; with no card, that of today's drivers.
int opencl_device_version(llvm::ArrayRef<catalog::Gpu> gpus);

// Whether a card's driver offers no more than OpenCL C 1.1, where double is an extension like any other.
bool has_only_opencl_1_1(const catalog::Gpu& gpu);

// Whether the specification defines this macro only for devices with double: M_PI, DBL_MAX, HUGE_VAL.
bool is_double_macro(llvm::StringRef name);

// Whether this is a call such as convert_float(x) or convert_uchar_sat(x), which rounds as a cast does.
bool is_opencl_conversion(const clang::Expr& expr);

// A `#pragma OPENCL EXTENSION` that the preprocessor has met.
struct ExtensionPragma {
  std::string extension;
  bool enable = false;
  clang::SourceLocation at;
};

// Takes a few milliseconds: built-in functions are declared only as they are used.
llvm::Error parse_opencl(const OpenclProgram& program, const OpenclCompiler& compiler, base::Inputs& inputs,
                         llvm::function_ref<void(Parsed&, llvm::ArrayRef<ExtensionPragma>)> use);

}  // namespace kernfit::frontend
