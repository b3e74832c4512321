#include "frontend/parser/libraries.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/ToolChain.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/TargetParser/Host.h>

#include "base/files.h"
#include "frontend/parser/ff_header.h"
#include "frontend/parser/file_system.h"
#include "frontend/torch/model.h"
#include "machine/toolkits.h"

namespace kernfit::frontend {
namespace {

// Clang's driver knows where each distribution keeps libstdc++ and libc. It needs no Clang on the disk.
std::vector<std::string> host_include_dirs(const std::string& triple) {
  clang::DiagnosticOptions options;
  clang::IgnoringDiagConsumer silence;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &silence, false);
  clang::driver::Driver driver("/usr/bin/clang++", triple, diagnostics);
  const std::unique_ptr<clang::driver::Compilation> compilation(
      driver.BuildCompilation({"clang++", "--no-default-config", "-nobuiltininc", "--driver-mode=g++"}));
  llvm::opt::ArgStringList arguments;
  compilation->getDefaultToolChain().AddClangCXXStdlibIncludeArgs(compilation->getArgs(), arguments);
  arguments.push_back(kClangHeaders.begin());
  compilation->getDefaultToolChain().AddClangSystemIncludeArgs(compilation->getArgs(), arguments);

  std::vector<std::string> dirs;
  for (const llvm::StringRef argument : arguments)
    if (argument == kClangHeaders || (argument.starts_with("/") && llvm::sys::fs::is_directory(argument)))
      dirs.push_back(base::real_path(argument));
  return dirs;
}

std::optional<machine::InstalledToolkit> choose_toolkit(std::optional<catalog::Version> wanted) {
  if (llvm::StringRef(std::getenv("KERNFIT_HEADERS")) == "builtin") return std::nullopt;
  if (wanted)
    for (machine::InstalledToolkit& toolkit : machine::find_installed_toolkits())
      if (toolkit.version.major == wanted->major && toolkit.version.minor == wanted->minor) return toolkit;
  return machine::find_installed_toolkit();
}

}  // namespace

bool holds_library(llvm::StringRef dir) {
  return base::is_within(dir, "/usr/include") || base::is_within(dir, "/usr/local/include") ||
         base::is_within(dir, "/usr/lib") || dir.contains("/site-packages/") ||
         dir.contains("/dist-packages/");
}

Libraries find_libraries(std::optional<catalog::Version> wanted) {
  Libraries libraries{.triple = llvm::sys::getProcessTriple()};
  const std::vector<std::string> host = host_include_dirs(libraries.triple);
  if (const auto toolkit = choose_toolkit(wanted)) {
    libraries.toolkit = toolkit->version;
    // /usr/include must keep its place behind libstdc++, whose headers use #include_next.
    for (const std::string& dir : toolkit->include_dirs)
      if (!llvm::is_contained(host, base::real_path(dir)))
        libraries.include_dirs.push_back(base::real_path(dir));
  } else {
    libraries.include_dirs.push_back((kBuiltinRoot + "/toolkit").str());
  }
  libraries.include_dirs.push_back(kTorchIncludeDir.str());
  // GCC reads these, and environment modules on clusters set them. Another toolkit's must not mix with this
  // one.
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    for (const llvm::StringRef dir : llvm::split(std::getenv(variable), ':'))
      if (dir.starts_with("/") && llvm::sys::fs::is_directory(dir) &&
          !llvm::is_contained(host, base::real_path(dir)) && !llvm::sys::fs::exists(dir + "/cuda_runtime.h"))
        libraries.include_dirs.push_back(base::real_path(dir));
  llvm::append_range(libraries.include_dirs, host);
  // Builds find these through pkg-config or CMake packages, which kernfit does not run.
  for (const char* dir : {"/usr/local/include/opencv4", "/usr/include/opencv4", "/usr/local/include/eigen3",
                          "/usr/include/eigen3"})
    if (llvm::sys::fs::is_directory(dir)) libraries.include_dirs.emplace_back(dir);
  libraries.include_dirs.push_back((kBuiltinRoot + "/fallback").str());
  libraries.include_dirs.push_back(kFfIncludeDir.str());
  return libraries;
}

flags::CompileFlags sort_include_dirs(flags::CompileFlags flags, const Libraries& libraries,
                                      const std::string& file) {
  const auto is_redundant = [&](const std::string& dir) {
    return llvm::is_contained(libraries.include_dirs, base::real_path(dir)) ||
           llvm::sys::fs::exists(dir + "/crt/host_defines.h");
  };
  llvm::erase_if(flags.system_include_dirs, is_redundant);
  llvm::erase_if(flags.include_dirs, is_redundant);
  const auto libraries_start = std::ranges::stable_partition(flags.include_dirs, [&](const std::string& dir) {
                                 return !holds_library(dir) || base::is_within(file, dir);
                               }).begin();
  flags.system_include_dirs.insert(flags.system_include_dirs.begin(), libraries_start,
                                   flags.include_dirs.end());
  flags.include_dirs.erase(libraries_start, flags.include_dirs.end());
  return flags;
}

}  // namespace kernfit::frontend
