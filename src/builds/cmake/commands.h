#pragma once

// CMake's own commands, other than those that steer the flow. Each is given at least the arguments that the
// table in commands.cpp asks for.

#include "builds/cmake/interpreter.h"

namespace kernfit::builds::cmake {

// Runs a command that the project did not define. One that is not modelled makes its likely outputs unknown.
void run_builtin(Interpreter& cmake, Arguments arguments);

// variable_commands.cpp
void run_set(Interpreter& cmake, Arguments arguments);
void run_unset(Interpreter& cmake, Arguments arguments);
void run_option(Interpreter& cmake, Arguments arguments);
void run_dependent_option(Interpreter& cmake, Arguments arguments);
void run_parse_arguments(Interpreter& cmake, Arguments arguments);
void run_math(Interpreter& cmake, Arguments arguments);
void set_cache(Interpreter& cmake, llvm::StringRef name, const Traced& value, bool force);
// Records the current command if `name` is a variable that holds targets.
void note_assignment(Interpreter& cmake, llvm::StringRef name, const Traced& value,
                     Assignment::Effect effect = Assignment::Effect::done);

// list_commands.cpp, string_commands.cpp
void run_list(Interpreter& cmake, Arguments arguments);
void run_string(Interpreter& cmake, Arguments arguments);
void run_separate_arguments(Interpreter& cmake, Arguments arguments);
Traced replace_regex(Interpreter& cmake, const Traced& pattern, const Traced& replacement,
                     const Traced& input);

// file_commands.cpp
void run_file(Interpreter& cmake, Arguments arguments);
void run_configure_file(Interpreter& cmake, Arguments arguments);
void run_get_filename_component(Interpreter& cmake, Arguments arguments);
void run_aux_source_directory(Interpreter& cmake, Arguments arguments);
void run_include(Interpreter& cmake, Arguments arguments);
void run_add_subdirectory(Interpreter& cmake, Arguments arguments);

// project_commands.cpp
void define_platform(Interpreter& cmake);
void run_minimum_required(Interpreter& cmake, Arguments arguments);
void run_policy(Interpreter& cmake, Arguments arguments);
void run_project(Interpreter& cmake, Arguments arguments);
void run_enable_language(Interpreter& cmake, Arguments arguments);
void run_check_language(Interpreter& cmake, Arguments arguments);
void run_find_package(Interpreter& cmake, Arguments arguments);
void run_select_arch_flags(Interpreter& cmake, Arguments arguments);
bool is_policy_new(Interpreter& cmake, llvm::StringRef policy);

// target_commands.cpp
void run_add_target(Interpreter& cmake, Arguments arguments);
void run_find_cuda_target(Interpreter& cmake, Arguments arguments);
void run_target_usage(Interpreter& cmake, Arguments arguments);
void run_directory_usage(Interpreter& cmake, Arguments arguments);
void run_remove_definitions(Interpreter& cmake, Arguments arguments);
void run_find_cuda_library(Interpreter& cmake, Arguments arguments);
void run_set_property(Interpreter& cmake, Arguments arguments);
void run_set_properties(Interpreter& cmake, Arguments arguments);
void run_get_property(Interpreter& cmake, Arguments arguments);
void run_get_target_property(Interpreter& cmake, Arguments arguments);

// The index of the first argument that is `word`, or their number.
size_t position_of(Arguments arguments, llvm::StringRef word);
inline bool has_word(Arguments arguments, llvm::StringRef word) {
  return position_of(arguments, word) < arguments.size();
}
// The arguments that follow `word`; none if it is absent.
Arguments after(Arguments arguments, llvm::StringRef word);
// Nothing unless the text is a whole number.
std::optional<int64_t> to_integer(const Traced& text);

}  // namespace kernfit::builds::cmake
