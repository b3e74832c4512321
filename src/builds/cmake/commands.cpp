#include "builds/cmake/commands.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/files.h"

namespace kernfit::builds::cmake {
namespace {

void run_nothing(Interpreter&, Arguments) {}

void run_outside_project(Interpreter& cmake, Arguments arguments) {
  cmake.model.has_outside_projects = true;
  cmake.reading.note_unknown_step(cmake.command().range, "CMake fetches another project here");
  for (const Traced& name :
       arguments.take_front(cmake.command().name == "fetchcontent_makeavailable" ? arguments.size() : 1))
    cmake.package_prefixes.push_back(name.str().str() + "_");
}

// find_library() and its like keep a value that is already there.
void run_find_one(Interpreter& cmake, Arguments arguments) {
  if (!is_false_constant(cmake.variables.get(arguments[0].str()).str())) return;
  const bool is_nvcc = cmake.command().name == "find_program" && has_word(arguments, "nvcc");
  cmake.variables.set(arguments[0].str(), is_nvcc ? Traced(kAssumedNvcc) : cmake.mark(Traced::kBenign),
                      Variables::kGlobal);
}

void run_path(Interpreter& cmake, Arguments arguments) {
  const Arguments output = after(arguments, "OUTPUT_VARIABLE");
  const llvm::StringRef verb = arguments[0].str();
  const bool answers_last =
      verb == "GET" || verb == "COMPARE" || verb.starts_with("HAS_") || verb.starts_with("IS_");
  const Traced& result = !output.empty() ? output[0] : answers_last ? arguments.back() : arguments[1];
  cmake.variables.set(result.str(), cmake.mark(Traced::kBenign));
}

// execute_process(), try_run() and try_compile().
void run_probe(Interpreter& cmake, Arguments arguments) {
  if (cmake.command().name != "execute_process")
    for (const Traced& result : arguments.take_front(cmake.command().name == "try_run" ? 2 : 1))
      cmake.variables.set(result.str(), cmake.mark(Traced::kBenign));
  for (size_t i = 0; i + 1 < arguments.size(); ++i)
    if (arguments[i].str().ends_with("_VARIABLE"))
      cmake.variables.set(arguments[i + 1].str(), cmake.mark(Traced::kUnknown));
}

void run_custom_command(Interpreter& cmake, Arguments arguments) {
  const auto is_keyword = [](const Traced& word) {
    return llvm::is_contained(
        {"COMMAND", "DEPENDS", "OUTPUT", "COMMENT", "WORKING_DIRECTORY", "MAIN_DEPENDENCY",
         "IMPLICIT_DEPENDS", "BYPRODUCTS", "VERBATIM", "SOURCES", "COMMAND_EXPAND_LISTS"},
        word.str());
  };
  const Arguments folder = after(arguments, "WORKING_DIRECTORY");
  const std::string directory =
      base::absolute_path(folder.empty() ? "" : folder[0].str(), cmake.directory().binary);
  while (!(arguments = after(arguments, "COMMAND")).empty()) {
    const Arguments words = arguments.take_until(is_keyword);
    const bool names_cuda =
        llvm::any_of(words, [](const Traced& word) { return word.str().ends_with(".cu"); });
    if (names_cuda && words[0].str().contains("nvcc") && cmake.budget.spend(2'000))
      cmake.model.custom_commands.push_back({split_list(join(words, ";")), directory, cmake.command().range});
  }
}

struct Builtin {
  llvm::StringLiteral names;  // separated by spaces
  void (*run)(Interpreter&, Arguments);
  size_t least_arguments;
};

constexpr Builtin kBuiltins[] = {
    {"set", run_set, 1},
    {"unset", run_unset, 1},
    {"option", run_option, 1},
    {"cmake_dependent_option", run_dependent_option, 5},
    {"cmake_parse_arguments", run_parse_arguments, 4},
    {"math", run_math, 3},
    {"list", run_list, 2},
    {"string", run_string, 2},
    {"separate_arguments", run_separate_arguments, 1},
    {"file", run_file, 2},
    {"configure_file", run_configure_file, 2},
    {"cmake_path", run_path, 2},
    {"get_filename_component", run_get_filename_component, 3},
    {"aux_source_directory", run_aux_source_directory, 2},
    {"include", run_include, 1},
    {"add_subdirectory subdirs", run_add_subdirectory, 1},
    {"cmake_minimum_required", run_minimum_required, 2},
    {"cmake_policy", run_policy, 2},
    {"project", run_project, 1},
    {"enable_language", run_enable_language, 1},
    {"check_language", run_check_language, 1},
    {"find_package pkg_check_modules pkg_search_module", run_find_package, 1},
    {"cuda_select_nvcc_arch_flags", run_select_arch_flags, 1},
    {"add_executable add_library pybind11_add_module nanobind_add_module python_add_library "
     "python3_add_library qt_add_executable",
     run_add_target, 1},
    {"cuda_add_executable cuda_add_library cuda_compile cuda_compile_ptx cuda_compile_cubin "
     "cuda_compile_fatbin cuda_wrap_srcs",
     run_find_cuda_target, 2},
    {"target_sources target_include_directories target_compile_definitions target_compile_options "
     "target_compile_features target_link_libraries target_link_options target_link_directories",
     run_target_usage, 2},
    {"include_directories cuda_include_directories add_definitions add_compile_definitions "
     "add_compile_options link_libraries link_directories add_link_options",
     run_directory_usage, 1},
    {"cuda_add_cublas_to_target cuda_add_cufft_to_target", run_find_cuda_library, 1},
    {"remove_definitions", run_remove_definitions, 1},
    {"set_property", run_set_property, 3},
    {"set_target_properties set_source_files_properties", run_set_properties, 3},
    {"get_property", run_get_property, 4},
    {"get_target_property", run_get_target_property, 3},
    {"add_custom_command add_custom_target", run_custom_command, 2},
    {"find_library find_path find_file find_program", run_find_one, 1},
    {"execute_process try_run try_compile", run_probe, 1},
    {"fetchcontent_makeavailable fetchcontent_populate fetchcontent_getproperties cpmaddpackage "
     "externalproject_add",
     run_outside_project, 1},
    {"install export add_test enable_testing set_tests_properties "
     "add_dependencies mark_as_advanced source_group target_precompile_headers define_property "
     "fetchcontent_declare cuda_build_clean_target "
     "set_directory_properties feature_summary add_feature_info set_package_properties cmake_print_variables",
     run_nothing, 0},
};

// Whether a command's arguments reach the build other than through a variable or the flags of a CUDA file.
bool has_effects(llvm::StringRef name) {
  return name.starts_with("try_") || name.ends_with("definitions") ||
         (name.starts_with("add_") && name != "add_compile_options") ||
         llvm::is_contained(
             {"execute_process", "file", "target_sources", "target_link_libraries", "externalproject_add"},
             name);
}

const Builtin* find_builtin(llvm::StringRef name) {
  static const llvm::StringMap<const Builtin*> by_name = [] {
    llvm::StringMap<const Builtin*> map;
    for (const Builtin& builtin : kBuiltins)
      for (const llvm::StringRef one : llvm::split(builtin.names, ' ')) map[one] = &builtin;
    return map;
  }();
  return by_name.lookup(name);
}

// A command from a module that is not here. Any name that it is given may be a result, and if its own name
// speaks of CUDA, it may choose the targets.
void run_unknown(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = cmake.command().name;
  if (!name.starts_with("check_") && !name.contains("package") && cmake.guards.empty())
    cmake.reading.note_unknown_step(cmake.command().range, "kernfit does not know the command " + name.str());
  const bool about_cuda = !name.starts_with("check_") && (name.contains("cuda") || name.contains("nvcc") ||
                                                          name.contains("gpu") || name.contains("_arch"));
  const Traced result =
      cmake.mark(about_cuda || name == "cmake_language" ? Traced::kUnknown : Traced::kBenign);
  if (about_cuda || name == "cmake_language") cmake.model.gaps.skipped_at = cmake.command().range;
  cmake.model.has_outside_switches |= !name.starts_with("check_");
  const bool names_targets = name == "cmake_language" && cmake.command().range.text().contains("CUDA_ARCH");
  if (names_targets || (about_cuda && name.contains("arch"))) cmake.variables.set(kArchitectures, result);
  for (const Traced& argument : arguments) {
    const llvm::StringRef word = argument.str();
    if (const auto targets = cmake.model.targets_by_name.find(word);
        targets != cmake.model.targets_by_name.end()) {
      if (!about_cuda) continue;
      for (Target* target : targets->second) target->properties.values["CUDA_ARCHITECTURES"] = result;
    } else if (!word.empty() && llvm::all_of(word, base::is_word_byte) && !llvm::isDigit(word.front()) &&
               word != "CUDA" && (about_cuda || !cmake.variables.find(word))) {
      cmake.variables.set(word, result);
    }
  }
}

}  // namespace

void run_builtin(Interpreter& cmake, Arguments arguments) {
  // A project that overrides a command reaches the original with an underscore.
  const Builtin* builtin = find_builtin(llvm::StringRef(cmake.command().name).ltrim('_'));
  if (cmake.reading.traces && (!builtin || has_effects(cmake.command().name)))
    cmake.reading.trace_arguments(join(arguments, " ").split("; \t\r\n"));
  if (!builtin) return run_unknown(cmake, arguments);
  if (arguments.size() >= builtin->least_arguments) builtin->run(cmake, arguments);
}

size_t position_of(Arguments arguments, llvm::StringRef word) {
  return llvm::find_if(arguments, [&](const Traced& argument) { return argument.str() == word; }) -
         arguments.begin();
}

Arguments after(Arguments arguments, llvm::StringRef word) {
  return arguments.drop_front(std::min(arguments.size(), position_of(arguments, word) + 1));
}

std::optional<int64_t> to_integer(const Traced& text) {
  int32_t number = 0;
  return text.str().trim().getAsInteger(10, number) ? std::nullopt : std::optional<int64_t>(number);
}

}  // namespace kernfit::builds::cmake
