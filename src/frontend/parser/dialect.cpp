#include "frontend/parser/dialect.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "frontend/parser/windows.h"
#include "frontend/torch/model.h"

namespace kernfit::frontend {
namespace {

// Macros that change what a library declares, and so must be seen by the prelude. Those that differ between a
// project's configurations, such as NDEBUG and _DEBUG, change only function bodies and `assert`.
constexpr llvm::StringRef kLibraryPrefixes[] = {
    "__",      "_GLIBCXX",  "_FILE_OFFSET", "_TIME_BITS",  "_CG_",
    "_CCCL_",  "CCCL_",     "_LIBCUDACXX_", "LIBCUDACXX_", "CUB_",
    "THRUST_", "CUDA_API_", "CUDA_NO_",     "CUDA_FORCE_", "CUDA_ENABLE_DEPRECATED",
    "EIGEN_",  "GLM_",      "BOOST_",       "C10_",        "AT_"};

// Projects take reserved names for switches of their own too, such as __USE_GPU.
bool is_projects_switch(llvm::StringRef name) {
  return name.starts_with("__") && !name.ends_with("__") && llvm::none_of(name, llvm::isLower) &&
         !base::starts_with_any(name, {"__CU", "__NV", "__SM_", "__STDC", "__GLIBC", "__GXX", "__ARM"});
}

bool configures_library(llvm::StringRef argument) {
  const llvm::StringRef name = argument.drop_front(2).split('=').first;
  return base::starts_with_any(name, kLibraryPrefixes) && !is_ignored_by_libraries(name) &&
         !is_projects_switch(name);
}

// nvcc hands -std=c++17 to a host compiler that keeps its GNU extensions switched on.
std::string standard_argument(llvm::StringRef standard, bool at_least_17) {
  const llvm::StringRef year = standard.substr(standard.rfind('+') + 1);
  if (llvm::is_contained({"20", "2a", "23", "2b", "26"}, year)) return "-std=gnu++" + year.str();
  if (at_least_17 || !llvm::is_contained({"98", "03", "0x", "11", "1y", "14"}, year)) return "-std=gnu++17";
  return year == "14" || year == "1y" ? "-std=gnu++14" : "-std=gnu++11";
}

// Thrust and PyTorch have moved on from older standards. A file that includes them is read as it will be once
// its build has followed; standard-too-old asks for that.
bool needs_cxx17(llvm::StringRef header) {
  return is_torch_header(header) ||
         base::starts_with_any(header, {"thrust/", "cub/", "cuda/", "pybind11/", "cupy/",
                                        "cooperative_groups", "cuda_awbarrier", "cuda_pipeline"});
}

// A CMake package may raise the standard of what links to it.
bool may_come_from_package(llvm::StringRef header) {
  return header.contains('/') && !base::starts_with_any(header, {"sys/", "nvtx3/"});
}

}  // namespace

Dialect cuda_dialect(const flags::CompileFlags& flags, const std::set<std::string>& library_headers,
                     const Libraries& libraries, catalog::Version toolkit) {
  const bool at_least_17 = flags.windows || llvm::any_of(library_headers, needs_cxx17) ||
                           (!flags.switches_known && llvm::any_of(library_headers, may_come_from_package));
  const catalog::Version headers = libraries.toolkit.value_or(toolkit);
  Dialect dialect{{
      "-triple",
      libraries.triple,
      // CUDA mode only for its syntax: attributes on lambdas, and __noinline__. No function has a real
      // target.
      "-x",
      "cuda",
      "-fno-cuda-host-device-constexpr",
      standard_argument(flags.standard, at_least_17),
      flags.windows ? "-fdeclspec" : "-fno-declspec",
      "-fno-cxx-modules",  // nvcc has none, and Clang would ask their reader about every name
      "-fgnuc-version=12.2.0",
      "-fexceptions",
      "-fcxx-exceptions",
      "-D_GNU_SOURCE",
      formatted("-D__CUDA_ARCH__={0}", headers < catalog::Version{12, 8} ? 900 : 1000),
      formatted("-D__CUDACC_VER_MAJOR__={0}", headers.major),
      formatted("-D__CUDACC_VER_MINOR__={0}", headers.minor),
  }};

  llvm::copy_if(flags.macros, std::back_inserter(dialect.arguments), configures_library);
  for (const llvm::StringRef prefix : kEmbeddedLibraries)
    dialect.arguments.push_back(("--system-header-prefix=" + prefix).str());
  std::vector<std::string> dirs = flags.system_include_dirs;
  llvm::copy_if(dirs, std::back_inserter(dialect.installed_dirs), holds_library);
  llvm::append_range(dialect.installed_dirs, libraries.include_dirs);
  llvm::append_range(dirs, libraries.include_dirs);
  dialect.windows = flags.windows;
  if (flags.windows) {
    dialect.arguments.emplace_back("-fms-extensions");
    dirs.push_back(kWindowsIncludeDir.str());
  }
  for (const std::string& dir : dirs) dialect.arguments.insert(dialect.arguments.end(), {"-isystem", dir});
  return dialect;
}

std::vector<std::string> project_macros(const flags::CompileFlags& flags) {
  std::vector<std::string> macros = flags.macros;
  llvm::erase_if(macros, configures_library);
  if (flags.relocatable) macros.emplace_back("-D__CUDACC_RDC__");
  if (flags.device_debug) macros.emplace_back("-D__CUDACC_DEBUG__");
  if (flags.extensible_whole_program) macros.emplace_back("-D__CUDACC_EWP__");
  if (flags.per_thread_stream) macros.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
  // builtin/nvcc.h defines these for libraries, whatever the flags.
  if (flags.switches_known && !flags.extended_lambda) macros.emplace_back("-U__CUDACC_EXTENDED_LAMBDA__");
  if (flags.switches_known && !flags.relaxed_constexpr) macros.emplace_back("-U__CUDACC_RELAXED_CONSTEXPR__");
  return macros;
}

bool is_ignored_by_libraries(llvm::StringRef macro) {
  return macro.contains("_IGNORE_DEPRECATED_") ||
         llvm::is_contained({"NDEBUG", "DEBUG", "_DEBUG", "__CUDACC_RDC__", "__CUDACC_DEBUG__",
                             "__CUDACC_EWP__", "CUDA_API_PER_THREAD_DEFAULT_STREAM", "_GLIBCXX_ASSERTIONS"},
                            macro);
}

}  // namespace kernfit::frontend
