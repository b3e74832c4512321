#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "report/selection.h"

namespace kernfit::cli {
namespace {

bool has_option(const Command& command, const std::string& option) {
  return llvm::any_of(command.options,
                      [&](const Option& own) { return llvm::StringRef(own.name).ends_with(option); });
}

// A command that reads a project follows the one that it is pointed at; the others, the one that they run in.
std::string settings_file(const Command& command, const Arguments& arguments, const base::FileStore& store) {
  if (arguments.has("--no-config")) return "";
  if (arguments.has("--config")) return arguments.value("--config");
  return config::find_settings(
      has_option(command, "--build-dir") ? paths_of(arguments) : std::vector<std::string>{"."}, store);
}

bool takes(const Command& command, const std::string& option) {
  // With no card named, `gpu` is about those in this machine. Patterns to exclude keep their own base.
  if ((command.name == "gpu" && option == "--gpu") || option == "--exclude") return false;
  return has_option(command, option);
}

// Judged here, so that the error can name the file and the line.
llvm::Error validate(const std::string& option, const std::vector<std::string>& values) {
  if (llvm::is_contained({"--select", "--extend-select", "--ignore", "--per-file-ignores"}, option))
    return report::select_rules(values, {}).takeError();
  if (option == "--fix" && !llvm::is_contained({"safe", "rounding", "likely"}, values.front()))
    return failure("fix: '{0}' is not one of safe, rounding and likely", values.front());
  return platform_of({.options = {{option, values}}}).takeError();
}

}  // namespace

llvm::Error add_settings(const Command& command, Arguments& arguments, const base::FileStore& store) {
  const std::string file = takes(command, "--config") && !command.reads_settings_itself
                               ? settings_file(command, arguments, store)
                               : "";
  if (file.empty()) return llvm::Error::success();
  if (llvm::Error error = config::read_settings(file, store).moveInto(arguments.settings)) return error;

  // Rules that the command line selects are reported, whatever the file ignores; those it ignores add to the
  // file's.
  const bool selects = arguments.has("--select");
  for (const auto& [key, entry] : arguments.settings.entries) {
    const std::string option = "--" + key;
    const bool adds = key == "ignore" || key == "extend-select";
    const bool is_option =
        takes(command, option) && key != "fix";  // `fix` says how far --fix goes, not to fix
    if (is_option && (adds ? selects : arguments.has(option))) continue;
    std::vector<std::string> values = entry.values;
    for (const auto& [pattern, list] : entry.table) llvm::append_range(values, list);
    if (values.empty()) continue;
    if (llvm::Error error = validate(option, values))
      return failure("{0}:{1}: {2}", base::display_path(arguments.settings.file), entry.line,
                     llvm::StringRef(llvm::toString(std::move(error))).ltrim('-'));
    if (is_option) llvm::append_range(arguments.options[option], entry.values);
  }
  return llvm::Error::success();
}

}  // namespace kernfit::cli
