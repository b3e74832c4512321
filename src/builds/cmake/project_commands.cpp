// The commands that load compilers and packages, and what they define.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "builds/cmake/commands.h"
#include "builds/cmake/steps.h"
#include "builds/uses_flags.h"
#include "flags/spelling.h"
#include "report/rule_ids.h"

namespace kernfit::builds::cmake {
namespace {

struct Policy {
  llvm::StringLiteral name;
  catalog::Version since;
};

constexpr Policy kPolicies[] = {
    {"CMP0077", {3, 13}},  // option() respects a normal variable
    {"CMP0104", {3, 18}},  // CMAKE_CUDA_ARCHITECTURES gets a default
    {"CMP0126", {3, 21}},  // set(CACHE) leaves a normal variable alone
};

// No project can name such a variable by accident.
std::string policy_variable(llvm::StringRef policy) { return " policy " + policy.str(); }

std::optional<catalog::Version> read_version(llvm::StringRef text) {
  const auto [major, rest] = text.split('.');
  return catalog::parse_version((major + "." + (rest.empty() ? "0" : rest.split('.').first)).str());
}

void set_policies(Interpreter& cmake, llvm::StringRef range) {
  const auto version = read_version(range.contains("...") ? range.split("...").second : range);
  for (const Policy& policy : kPolicies)
    cmake.set(policy_variable(policy.name), version >= policy.since ? "NEW" : "");
}

void set_global(Interpreter& cmake, const llvm::Twine& name, llvm::StringRef value) {
  cmake.variables.set(name.str(), Traced(value), Variables::kGlobal);
}

// Notes the toolkit that a project points CMake to, before CMake looks for one.
void note_toolkit_root(Interpreter& cmake) {
  for (const char* name :
       {"CMAKE_CUDA_COMPILER", "ENV{CUDACXX}", "CUDA_TOOLKIT_ROOT_DIR", "CUDAToolkit_ROOT"}) {
    const Traced value = cmake.variables.get(name);
    llvm::StringRef root = value.str();
    if (!root.consume_back("/bin/nvcc") && !llvm::StringRef(name).contains("ROOT")) continue;
    if (value.certain() && value.origin_at(0) && root.starts_with("/") && cmake.model.toolkit_root.empty())
      cmake.model.toolkit_root = value.slice(root.rtrim('/'));
  }
}

// CMAKE_CUDA_ARCHITECTURES_ALL and its like: a cubin for each, and PTX for the last major one.
void define_all_architectures(Interpreter& cmake) {
  for (const auto& [name, word] : {std::pair("ALL", "all"), {"ALL_MAJOR", "all-major"}}) {
    std::vector<std::string> items;
    for (const TargetEntry& entry :
         read_cmake_architectures(Traced(word), cmake.model.platform(cmake.reading.platform)).entries)
      for (const catalog::Target pass : entry.passes)
        items.push_back(to_string(pass, "") + (pass == entry.images.back().target ? "" : "-real"));
    if (!items.empty()) set_global(cmake, kArchitectures + "_" + name, llvm::join(items, ";"));
  }
}

// CMake's variables carry nvcc's build number, which is never 0.
void define_toolkit_version(Interpreter& cmake, llvm::StringRef name, bool with_build) {
  const auto toolkit = cmake.model.platform(cmake.reading.platform).toolkit;
  const auto define = [&](llvm::StringRef suffix, const std::string& text) {
    cmake.variables.set((name + suffix).str(), toolkit ? Traced(text) : cmake.mark(Traced::kBenign),
                        Variables::kGlobal);
  };
  const catalog::Version version = toolkit.value_or(catalog::Version());
  define("", formatted("{0}.{1}{2}", version.major, version.minor, with_build ? ".50" : ""));
  define("_MAJOR", std::to_string(version.major));
  define("_MINOR", std::to_string(version.minor));
  if (!with_build) define("_STRING", formatted("{0}.{1}", version.major, version.minor));
}

// CMake takes its default from a trial compilation, which sees the flags that are set by then.
Traced detected_architectures(Interpreter& cmake) {
  const BuildTargets targets =
      read_arguments(Compiler::nvcc, split_words(cmake.variables.get("CMAKE_CUDA_FLAGS")), "/",
                     cmake.model.platform(cmake.reading.platform))
          .targets;
  std::vector<Traced> numbers;
  for (const TargetEntry& entry : targets.entries)
    for (const catalog::Target pass : entry.passes) numbers.emplace_back(std::to_string(pass.capability));
  return numbers.empty() ? cmake.mark(Traced::kBenign) : join(numbers, ";");
}

void enable_cuda(Interpreter& cmake) {
  if (cmake.model.cuda_enabled_by && cmake.variables.find("CMAKE_CUDA_COMPILER_LOADED")) return;
  if (!cmake.model.cuda_enabled_by) {
    cmake.model.cuda_enabled_by = &cmake.command();
    cmake.model.cuda_enabled_in = &cmake.directory();
  }
  note_toolkit_root(cmake);
  define_all_architectures(cmake);
  const bool clang = cmake.variables.get("CMAKE_CUDA_COMPILER").str().contains("clang");
  for (const char* name : {"CMAKE_CUDA_COMPILER_LOADED", "CMAKE_CUDA_COMPILER_WORKS"})
    set_global(cmake, name, "1");
  set_global(cmake, "CMAKE_CUDA_COMPILER_ID", clang ? "Clang" : "NVIDIA");
  if (!clang) set_global(cmake, "CMAKE_CUDA_COMPILER", kAssumedNvcc);
  define_toolkit_version(cmake, "CMAKE_CUDA_COMPILER_VERSION", /*with_build=*/true);
  if (const Traced given = cmake.variables.get("ENV{CUDAARCHS}"); !given.empty())
    set_cache(cmake, kArchitectures, given, /*force=*/false);
  if (cmake.variables.get(kArchitectures).empty() && is_policy_new(cmake, "CMP0104")) {
    cmake.model.default_architectures = detected_architectures(cmake);
    set_cache(cmake, kArchitectures, *cmake.model.default_architectures, /*force=*/false);
  }
  const Traced initial = cmake.variables.get("ENV{CUDAFLAGS}") + cmake.variables.get("CMAKE_CUDA_FLAGS_INIT");
  for (const auto& [name, value] : {std::pair("CMAKE_CUDA_FLAGS", initial),
                                    {"CMAKE_CUDA_FLAGS_RELEASE", Traced("-DNDEBUG")},
                                    {"CMAKE_CUDA_FLAGS_RELWITHDEBINFO", Traced("-DNDEBUG")}})
    if (!cmake.variables.find(name, Variables::kGlobal)) cmake.variables.set(name, value, Variables::kGlobal);
}

void load_find_cuda(Interpreter& cmake) {
  note_toolkit_root(cmake);
  set_global(cmake, "CUDA_FOUND", "TRUE");
  set_global(cmake, "CUDA_NVCC_EXECUTABLE", kAssumedNvcc);
  define_toolkit_version(cmake, "CUDA_VERSION", /*with_build=*/false);
  if (!cmake.model.find_cuda_loaded_by) cmake.model.find_cuda_loaded_by = &cmake.command();
  if (!cmake.variables.find("CUDA_NVCC_FLAGS", Variables::kGlobal)) set_global(cmake, "CUDA_NVCC_FLAGS", "");
}

void define_project(Interpreter& cmake, llvm::StringRef name, Arguments arguments) {
  const Directory& directory = cmake.directory();
  const bool is_top = &directory == &cmake.model.directories.front();
  const Arguments version = after(arguments, "VERSION");
  if (is_top) set_global(cmake, "CMAKE_PROJECT_NAME", name);
  cmake.set("PROJECT_NAME", name);
  for (const llvm::StringRef prefix : {llvm::StringRef("PROJECT"), name}) {
    const auto define = [&](llvm::StringRef suffix, llvm::StringRef value) {
      cmake.variables.set((prefix + suffix).str(), Traced(value),
                          prefix == name ? Variables::kGlobal : cmake.variables.innermost());
    };
    define("_SOURCE_DIR", directory.source);
    define("_BINARY_DIR", directory.binary);
    define("_IS_TOP_LEVEL", is_top ? "ON" : "OFF");
    if (version.empty()) continue;
    define("_VERSION", version[0].str());
    for (const auto& [suffix, part] :
         llvm::zip(std::array{"_VERSION_MAJOR", "_VERSION_MINOR", "_VERSION_PATCH"}, version[0].split(".")))
      define(suffix, part.str());
  }
}

}  // namespace

void define_platform(Interpreter& cmake) {
  for (const char* name : {"UNIX", "LINUX", "CMAKE_HOST_UNIX", "CMAKE_HOST_LINUX"}) cmake.set(name, "1");
  for (const char* name : {"CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"}) cmake.set(name, "Linux");
  for (const char* name : {"CMAKE_SYSTEM_PROCESSOR", "CMAKE_HOST_SYSTEM_PROCESSOR"})
    cmake.set(name, host_processor());
  cmake.set("CMAKE_SIZEOF_VOID_P", "8");
  cmake.set("CUDAToolkit_NVCC_EXECUTABLE", kAssumedNvcc);
  if (const auto& version = cmake.configuration.cmake_version)
    cmake.set("CMAKE_VERSION", to_string(*version));
}

bool is_policy_new(Interpreter& cmake, llvm::StringRef policy) {
  const Traced setting = cmake.variables.get(policy_variable(policy));
  return (setting.empty() ? cmake.variables.get("CMAKE_POLICY_DEFAULT_" + policy.str()) : setting)
      .str()
      .contains("NEW");
}

void run_minimum_required(Interpreter& cmake, Arguments arguments) {
  set_policies(cmake, arguments[1].str());
  if (const auto least = read_version(arguments[1].str().split("...").first))
    cmake.oldest_cmake = std::max(cmake.oldest_cmake, *least);
}

void run_policy(Interpreter& cmake, Arguments arguments) {
  if (arguments[0].str() == "VERSION")
    set_policies(cmake, arguments[1].certain() ? arguments[1].str() : "3.22");
  if (arguments.size() < 3) return;
  if (arguments[0].str() == "SET") cmake.set(policy_variable(arguments[1].str()), arguments[2].str());
  if (arguments[0].str() == "GET") cmake.variables.set(arguments[2].str(), cmake.mark(Traced::kBenign));
}

void run_project(Interpreter& cmake, Arguments arguments) {
  const bool is_first = !cmake.variables.find("CMAKE_PROJECT_NAME");
  define_project(cmake, arguments[0].str(), arguments);
  if (const Traced toolchain = cmake.get("CMAKE_TOOLCHAIN_FILE"); is_first && !toolchain.empty())
    run_include(cmake, toolchain);
  run_enable_language(cmake, arguments.drop_front());
}

void run_enable_language(Interpreter& cmake, Arguments arguments) {
  if (llvm::any_of(arguments, [](const Traced& language) { return language.assumed().str() == "CUDA"; }))
    enable_cuda(cmake);
}

void run_check_language(Interpreter& cmake, Arguments arguments) {
  const std::string name = "CMAKE_" + arguments[0].str().str() + "_COMPILER";
  if (!cmake.variables.find(name))
    set_global(cmake, name, arguments[0].str() == "CUDA" ? llvm::StringRef(kAssumedNvcc) : "NOTFOUND");
}

void run_find_package(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = arguments[0].str();
  if (!llvm::is_contained(cmake.package_prefixes, name.str() + "_") &&
      cmake.budget.spend(100 * cmake.package_prefixes.size()))
    cmake.package_prefixes.push_back(name.str() + "_");
  if (name == "CUDA") return load_find_cuda(cmake);
  const bool has_opencv = cmake.reading.steps && name == "OpenCV" && package_value("OpenCV_LIBS");
  // Its package takes only its own major version.
  if (has_opencv && arguments.size() > 1 && base::starts_with_any(arguments[1].str(), {"1", "2", "3"}) &&
      arguments[1].place())
    cmake.reading.steps->push_back({Step::Kind::package,
                                    {arguments[1], Traced("4")},
                                    "",
                                    arguments[1].place(),
                                    !has_word(arguments, "REQUIRED")});
  const bool is_known = has_opencv || llvm::is_contained({"CUDAToolkit", "Threads", "OpenMP"}, name);
  if (has_word(arguments, "REQUIRED") && !is_known)
    cmake.reading.note_unknown_step(cmake.command().range,
                                    "only CMake can tell whether it finds " + name.str());
  if (name == "CUDAToolkit") define_toolkit_version(cmake, "CUDAToolkit_VERSION", /*with_build=*/true);
  if (name == "CUDAToolkit" || name == "Threads" || has_word(arguments, "REQUIRED"))
    set_global(cmake, name + "_FOUND", "TRUE");
  static constexpr llvm::StringRef kWithoutSwitches[] = {
      "CUDAToolkit", "Threads", "OpenMP",  "MPI",       "OpenGL", "GLEW", "GLUT",
      "glfw3",       "OpenCV",  "Boost",   "Eigen3",    "GTest",  "HDF5", "ZLIB",
      "Git",         "Python",  "Python3", "PkgConfig", "Doxygen"};
  cmake.model.has_outside_switches |= !llvm::is_contained(kWithoutSwitches, name);
  // These packages add target flags of their own.
  if (llvm::is_contained({"Torch", "Caffe2", "Kokkos", "Trilinos"}, name)) {
    cmake.model.has_outside_projects = true;
    cmake.variables.append("CMAKE_CUDA_FLAGS", cmake.mark(Traced::kUnknown), " ");
    cmake.variables.append("CUDA_NVCC_FLAGS", cmake.mark(Traced::kUnknown), ";");
  }
}

void run_select_arch_flags(Interpreter& cmake, Arguments arguments) {
  std::vector<Traced> flags;
  bool known = arguments.size() > 1;
  for (Traced& item : join(arguments.drop_front(), ";").split("; \t")) {
    item.mark_listed();
    const llvm::StringRef dotted = item.str().split("+PTX").first;
    known &= item.certain() && dotted.contains('.') && catalog::parse_target(dotted).has_value();
    if (item.certain() && dotted.contains('.') && dotted.find('.') > 1) {
      cmake.reading.trace_failure(cmake.command().range);
      cmake.model.errors.push_back(
          {.rule = report::Rule::target_malformed,
           .message =
               formatted("'{0}' is not a valid target: FindCUDA takes one digit before the dot", item.str()),
           .where = location_of(item),
           .notes = {{"add it to CUDA_NVCC_FLAGS as a -gencode flag"}}});
    }
    const Traced number = item.slice(dotted).replaced(".", {});
    const Traced flag = Traced("-gencode;arch=compute_") + number;
    flags.push_back(flag + ",code=sm_" + number);
    if (dotted.size() < item.size()) flags.push_back(flag + ",code=compute_" + number);
  }
  cmake.variables.set(arguments[0].str(), known ? join(flags, ";") : cmake.mark(Traced::kUnknown));
  cmake.variables.set(arguments[0].str().str() + "_readable", cmake.mark(Traced::kBenign));
}

}  // namespace kernfit::builds::cmake
