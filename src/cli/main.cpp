#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstring>
#include <functional>

#include "base/text.h"
#include "cli/commands.h"

namespace kernfit::cli {
namespace {

int complain(llvm::StringRef message) {
  llvm::errs() << "kernfit: " << base::printable(message) << '\n';
  return kUsageOrInputError;
}

std::string key_of(const Option& option) { return option.name.substr(option.name.rfind(',') + 1); }

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  if (!command.examples.empty()) parser->footer("Examples:\n" + command.examples);
  if (!command.operands.empty()) parser->add_option(command.operands, arguments.operands)->type_name("");
  for (const Option& option : command.options) {
    const bool is_flag = option.takes == Takes::nothing || option.takes == Takes::optional_value;
    CLI::Option* added = is_flag ? parser->add_flag(option.name, option.help)
                                 : parser->add_option(option.name, option.help)->type_name(option.value_name);
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option.takes == Takes::nothing) added->disable_flag_override();
    if (!is_flag && !option.choices.empty())
      added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  }
}

int run(const Command& command, const CLI::App& parser, Arguments& arguments) {
  for (const Option& option : command.options) {
    std::vector<std::string> given = parser.get_option(key_of(option))->results();
    if (given.empty()) continue;
    if (option.takes == Takes::optional_value) {
      std::erase(given, "true");  // how CLI11 records a flag without a value
      for (const std::string& value : given)
        if (!llvm::is_contained(option.choices, value))
          return complain(key_of(option) + " takes no value, or " + base::join_words(option.choices, "or"));
    }
    arguments.options[key_of(option)] = std::move(given);
  }
  if (llvm::Error error = add_settings(command, arguments)) return complain(llvm::toString(std::move(error)));
  llvm::Expected<int> status = command.run(arguments);
  return status ? *status : complain(llvm::toString(status.takeError()));
}

// What was probably meant by a word that fits nowhere. `command` is null before any is named.
std::string hint_for(llvm::StringRef word, const Command* command, llvm::ArrayRef<Command> commands) {
  std::vector<std::string> known;
  if (command)
    llvm::append_range(known, llvm::map_range(command->options, key_of));
  else
    llvm::append_range(known, llvm::map_range(commands, std::mem_fn(&Command::name)));
  if (command && word.starts_with("-") && !word.starts_with("--") && !command->after_dashes.empty())
    return "Put " + command->after_dashes + " after --.";
  const std::vector<std::string> near = base::near_words(word.split('=').first, known, 1);
  return near.empty() ? "Run with --help for usage." : "Did you mean " + near.front() + "?";
}

int parse_and_run(int argc, char** argv) {
  CLI::App app(
      "Tells whether CUDA and OpenCL code, its precision, build, toolkit, driver and card fit together.",
      "kernfit");
  app.set_version_flag("--version", "kernfit " KERNFIT_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with `kernfit check`. Each command has its own --help, with examples.");
  Arguments arguments;
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) declare(app, command, arguments);

  char** const end = argv + argc;
  char** const dashes =
      std::find_if(argv, end, [](const char* word) { return std::strcmp(word, "--") == 0; });
  if (dashes != end) arguments.after_dashes.assign(dashes + 1, end);
  if (argc > 1) arguments.words.assign(argv + 2, end);
  const auto chosen = [&]() -> const Command* {
    const auto found =
        llvm::find_if(commands, [&](const Command& each) { return app.got_subcommand(each.name); });
    return found == commands.end() ? nullptr : &*found;
  };
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ExtrasError& error) {
    const std::vector<std::string> extras = app.remaining(/*recurse=*/true);
    return complain(std::string(error.what()) + "\n" +
                    hint_for(extras.empty() ? "" : extras.front(), chosen(), commands));
  } catch (const CLI::ParseError& error) {
    return complain(std::string(error.what()) + "\nRun with --help for usage.");
  }
  if (const Command* command = chosen()) return run(*command, *app.get_subcommand(command->name), arguments);
  llvm::errs() << app.help();
  return kUsageOrInputError;
}

}  // namespace
}  // namespace kernfit::cli

int main(int argc, char** argv) {
  const int status = kernfit::cli::parse_and_run(argc, argv);
  llvm::raw_fd_ostream& out = llvm::outs();
  out.flush();
  if (!out.has_error()) return status;
  const std::string cause = out.error().message();
  out.clear_error();
  return kernfit::cli::complain("cannot write the output: " + cause);
}
