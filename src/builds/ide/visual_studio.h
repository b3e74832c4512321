#pragma once

// What the old and the new project format share.

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builds/eval/reading.h"

namespace kernfit::builds::ide {

// The file that a Windows path names, whatever its letter case. Relative paths start at `directory`.
std::string resolve_windows_path(llvm::StringRef path, llvm::StringRef directory, const Documents& documents);

// The nearest folder at or above the project's that holds a solution, or else the project's own.
std::string solution_directory(const Document& project, const Documents& documents);

// Replaces each $(NAME) and %(NAME). `lookup` is given the sign and the name in lower case.
Traced expand_macros(const Traced& text,
                     llvm::function_ref<Traced(char sign, llvm::StringRef name, FileSpan where)> lookup);

// The words of a command line for cmd.exe, with forward slashes.
std::vector<Traced> split_windows_words(const Traced& command);

// Adds -D and -I for the items of two lists.
void add_macros_and_folders(std::vector<Traced>& words, const Traced& macros, const Traced& folders,
                            llvm::StringRef directory, const Documents& documents);

// The run of nvcc in a custom build step.
std::optional<Invocation> read_custom_step(const Traced& commands, llvm::StringRef directory,
                                           Reading& reading);

bool is_generated_by_cmake(const Document& project, const Documents& documents);

// If a file's own targets stop short of the project's, says so, with a fix that deletes `setting`.
void check_file_override(Build& build, const Unit& unit, const BuildTargets& project_targets,
                         FileSpan setting, const catalog::Platform& platform);

}  // namespace kernfit::builds::ide
