#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/span.h"
#include "catalog/platform.h"
#include "catalog/target.h"
#include "report/finding.h"

namespace kernfit::flags {

class Document;

// How targets are written at some place in a build file.
enum class Notation {
  arch_flag,     // -arch=sm_86
  gencode_flag,  // -gencode arch=compute_86,code=sm_86
  clang_flag,    // --cuda-gpu-arch=sm_86
  number,        // the 86 that a variable carries into a flag
  cmake,         // 86-real
  dotted,        // 8.6+PTX, for PyTorch and FindCUDA
  msbuild,       // compute_86,sm_86
  eclipse,       // <sass major="8" minor="6"/>
};

// Bytes of a build file that target_edits.h may rewrite.
struct EditSite : base::Span {
  std::shared_ptr<const Document> document;  // null where no edit is safe
  Notation notation = Notation::gencode_flag;
  bool listed = true;  // the entry reaches the compiler as an item of a list, not as part of a string
  // Joins a further entry; empty where only one may stand. If absent, builds/edit/separators.h works it out.
  std::optional<std::string> separator;
  std::string before;  // what a new setting needs around its entries
  std::string after;
};

// One request for device code: a -gencode, an entry of CMAKE_CUDA_ARCHITECTURES, and so on.
struct TargetEntry {
  std::string spelling;                 // as the user wrote it
  report::Location where;               // of that spelling, where it stands in a file
  std::vector<catalog::Target> passes;  // virtual architectures compiled; -arch=sm_90a has 90 and 90a
  std::vector<catalog::Image> images;   // what ends up in the binary
  std::string malformed;                // why nvcc refuses the spelling; then both lists are empty
  EditSite site;
};

enum class TargetOrigin { unknown, nvcc_default, flags, build_file };

// The targets that a file is built for, and who says so.
struct BuildTargets {
  TargetOrigin origin = TargetOrigin::unknown;
  catalog::BuildSystem system = catalog::BuildSystem::nvcc;
  report::Location where;  // the setting; for nvcc's default, the place that lacks one
  // The toolkit's default, if that applies and is known. If the origin is unknown, those that are certain.
  std::vector<TargetEntry> entries;
  std::string unknown_reason;    // with the command that would tell
  std::string configuration;     // such as "Debug|x64" or "-DUSE_CUDA=ON"; empty for the default one
  bool setting_ignored = false;  // target-ignored reports a setting that was meant to replace this default
  bool follows_machine = false;  // unknown because they are the cards of the machine that builds
  std::string conflict;          // why nvcc refuses these entries together, or with the other flags
  std::optional<catalog::Version> toolkit;  // where the build file names the one that it is for
  EditSite insertion;                       // where targets can go if no entry takes a neighbour
};

// A header that the build would write, as CMake's configure_file does, and that is not on the disk yet.
struct GeneratedHeader {
  std::string path;
  std::string text;  // a value that only a build can tell is 0, or a feature that is off

  bool operator==(const GeneratedHeader&) const = default;
};

// What a compiler's command line says about how to read a file. Paths are absolute.
struct CompileFlags {
  std::vector<std::string> include_dirs;
  std::vector<std::string> system_include_dirs;
  std::vector<std::string> forced_includes;
  std::vector<std::string> macros;  // "-DNAME=VALUE" and "-UNAME", in order
  std::string standard;             // "c++17" or "CL2.0"; empty for the compiler's default
  bool fast_math = false;           // --use_fast_math, -cl-fast-relaxed-math
  bool device_debug = false;        // -G, which turns off the compiler's own narrowing
  bool relaxed_constexpr = false;
  bool extended_lambda = false;
  bool relocatable = false;                 // -rdc=true, -dc
  bool single_precision_constants = false;  // -cl-single-precision-constant
  bool complete = false;                    // a real command line, so no include folder needs guessing
  bool windows = false;                     // a Visual Studio project builds it
  bool per_thread_stream = false;           // --default-stream per-thread
  bool extensible_whole_program = false;    // -ewp
  bool device_only = false;                 // -ptx, -cubin or NVRTC, which have no host pass
  bool switches_known = false;  // the compiler is nvcc, and surely lacks the switches that are off
  std::vector<GeneratedHeader> generated_headers;

  bool operator==(const CompileFlags&) const = default;
};

// An argument of a build's command that a toolkit may refuse, with the places to change it.
struct Setting {
  enum class Kind {
    toolkit,        // the folder or version of a toolkit that the build names
    host_compiler,  // of -ccbin
    standard,       // "c++14"
    library,        // of -l
    option,         // one that some nvcc does not take
  };

  Kind kind = Kind::option;
  std::string value;
  report::Location where;
  EditSite value_site;
  EditSite site;           // of the whole argument
  bool is_absent = false;  // it names a file or program that this machine lacks
};

// The language of a unit's kernels.
enum class Language { cuda, opencl };

// Where they stand: in the file as such, in strings of a C, C++ or Python file, or elsewhere, for the C++
// file that wraps them for Python.
enum class Place { file, strings, elsewhere };

// One file as one build compiles it. A file in two builds is two units.
struct Unit {
  std::string file;  // as base::real_path gives it
  Language language = Language::cuda;
  CompileFlags flags;
  BuildTargets targets;
  Place place = Place::file;
  std::vector<Setting> settings;
  std::string path_in_build;  // where the build names the file through a link

  bool is_cuda_file() const { return language == Language::cuda && place == Place::file; }
};

// `platform` with the toolkit that a build names, unless the user named one.
inline catalog::Platform platform_for(const BuildTargets& targets, catalog::Platform platform) {
  if (targets.toolkit && (platform.toolkit_assumed || !platform.toolkit)) platform.toolkit = targets.toolkit;
  return platform;
}

}  // namespace kernfit::flags
