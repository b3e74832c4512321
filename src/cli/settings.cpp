#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "report/selection.h"

namespace kernfit::cli {
namespace {

// `check` follows the project that it is pointed at; the other commands, the one that they are run in.
std::string settings_file(const Command& command, const Arguments& arguments) {
  if (arguments.has("--no-config")) return "";
  if (arguments.has("--config")) return arguments.value("--config");
  const bool by_operands = command.name == "check" && !arguments.operands.empty();
  return config::find_settings(by_operands ? arguments.operands : std::vector<std::string>{"."});
}

bool takes(const Command& command, const std::string& option) {
  // With no card named, `gpu` is about those in this machine. Patterns to exclude keep their own base.
  if ((command.name == "gpu" && option == "--gpu") || option == "--exclude") return false;
  return llvm::any_of(command.options,
                      [&](const Option& own) { return llvm::StringRef(own.name).ends_with(option); });
}

// Judged here, so that the error can name the file and the line.
llvm::Error validate(const std::string& option, const std::vector<std::string>& values) {
  if (option == "--select" || option == "--ignore") return report::select_rules(values, {}).takeError();
  return platform_of({.options = {{option, values}}}).takeError();
}

}  // namespace

llvm::Error add_settings(const Command& command, Arguments& arguments) {
  const std::string file = takes(command, "--config") ? settings_file(command, arguments) : "";
  if (file.empty()) return llvm::Error::success();
  if (llvm::Error error = config::read_settings(file).moveInto(arguments.settings)) return error;

  // Rules that the command line selects are reported, whatever the file ignores; those it ignores add to the
  // file's.
  const bool selects = arguments.has("--select");
  for (const auto& [key, entry] : arguments.settings.entries) {
    const std::string option = "--" + key;
    if (!takes(command, option) || entry.values.empty() ||
        (key == "ignore" ? selects : arguments.has(option)))
      continue;
    if (llvm::Error error = validate(option, entry.values))
      return failure("{0}:{1}: {2}", base::display_path(arguments.settings.file), entry.line,
                     llvm::StringRef(llvm::toString(std::move(error))).ltrim('-'));
    llvm::append_range(arguments.options[option], entry.values);
  }
  return llvm::Error::success();
}

}  // namespace kernfit::cli
