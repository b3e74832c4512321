#include "builds/cmake/bystanders.h"

#include "base/files.h"
#include "base/text.h"

namespace kernfit::builds::cmake {
namespace {

using llvm::StringRef;

// These change only variables, and the folder that they stand in.
constexpr StringRef kLocalCommands[] = {"if",
                                        "elseif",
                                        "else",
                                        "endif",
                                        "foreach",
                                        "endforeach",
                                        "break",
                                        "continue",
                                        "return",
                                        "set",
                                        "unset",
                                        "list",
                                        "string",
                                        "math",
                                        "message",
                                        "cmake_parse_arguments",
                                        "get_property",
                                        "get_filename_component",
                                        "add_executable",
                                        "add_custom_target",
                                        "add_dependencies",
                                        "add_test",
                                        "set_tests_properties",
                                        "include_directories",
                                        "add_definitions",
                                        "add_compile_options",
                                        "set_source_files_properties"};

bool stays_local(llvm::ArrayRef<Command> commands, const Interpreter& cmake, llvm::StringSet<>& called) {
  // The targets that they may change, as they are written.
  llvm::StringSet<> own;
  return llvm::all_of(commands, [&](const Command& command) {
    if (const auto body = cmake.body_of(command.name))
      return !called.insert(command.name).second || stays_local(*body, cmake, called);
    const StringRef first = command.arguments.empty() ? "" : command.arguments.front().text.text();
    if (command.name == "add_executable") own.insert(first);
    if (StringRef(command.name).starts_with("target_") || command.name == "set_target_properties")
      return own.contains(first);
    // A list of the programs is then only shorter.
    if (command.name == "set_property") return first == "GLOBAL" && !command.range.text().contains("FLAG");
    return llvm::is_contained(kLocalCommands, command.name) &&
           llvm::none_of(command.arguments, [](const Argument& argument) {
             return base::starts_with_any(argument.text.text(), {"CACHE", "PARENT_SCOPE", "PROPAGATE", "ENV{",
                                                                 "DIRECTORY", "TARGET_DIRECTORY"});
           });
  });
}

bool concerns_wanted_files(const Document& lists, const Reading& reading) {
  const StringRef folder = lists.directory();
  const bool has_paths = lists.text().contains('/');
  return llvm::any_of(reading.roots, [&](StringRef root) { return base::is_within(folder, root); }) ||
         llvm::any_of(reading.wanted.keys(), [&](StringRef file) {
           return base::is_within(file, folder) ||
                  (has_paths &&
                   lists.text().contains(llvm::sys::path::filename(llvm::sys::path::parent_path(file))));
         });
}

}  // namespace

bool is_bystander(const Document& lists, Interpreter& cmake) {
  if (cmake.reading.steps || cmake.reading.wanted.empty()) return false;
  const auto [concerns, is_new] = cmake.parsed.concerns_wanted_files.try_emplace(&lists);
  if (is_new) concerns->second = concerns_wanted_files(lists, cmake.reading);
  llvm::StringSet<> called;
  return !concerns->second && stays_local(cmake.parsed.script(lists).commands, cmake, called);
}

}  // namespace kernfit::builds::cmake
