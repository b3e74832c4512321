#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <vector>

#include "catalog/platform.h"
#include "config/settings.h"
#include "report/report.h"

namespace kernfit::cli {

inline constexpr int kUsageOrInputError = 2;  // the exit status

enum class Takes {
  nothing,
  value,           // --name VALUE
  values,          // the same, repeatable
  optional_value,  // --name or --name=VALUE
};

struct Option {
  std::string name;  // "--select", or "-j,--jobs"; the last spelling names it in Arguments
  std::string help;
  Takes takes = Takes::nothing;
  std::string value_name;
  std::vector<std::string> choices;
};

// A parsed command line, with the options that kernfit.toml adds to it.
struct Arguments {
  std::map<std::string, std::vector<std::string>> options;
  std::vector<std::string> operands;
  std::vector<std::string> after_dashes;
  config::Settings settings;
  std::vector<std::string> words;  // as they were typed, after the name of the command

  bool has(const std::string& name) const { return options.contains(name); }
  std::vector<std::string> values(const std::string& name) const;
  // The last value given; empty if there was none.
  std::string value(const std::string& name) const;
};

// A command is data, from which parsing, --help and shell completion all come.
struct Command {
  std::string name;
  std::string summary;
  std::string operands;      // "PATH", or empty if it takes none
  std::string after_dashes;  // what it takes there, for the user who left the dashes out
  std::string examples;
  std::vector<Option> options;
  // Returns the exit status. An error is printed and becomes status 2.
  llvm::Expected<int> (*run)(const Arguments&) = nullptr;
  bool reads_settings_itself = false;
};

// `own` followed by --gpu, --toolkit, --driver, --format, --config and --no-config.
std::vector<Option> with_shared_options(std::vector<Option> own);

// Reads kernfit.toml, and adds what it sets for the command and the command line does not.
llvm::Error add_settings(const Command& command, Arguments& arguments, const base::FileStore& store = {});

// The files and folders to check: the operands, with --stdin-filename in place of "-", or else ".".
std::vector<std::string> paths_of(const Arguments& arguments);

// What --gpu, --toolkit and --driver say.
llvm::Expected<catalog::Platform> platform_of(const Arguments& arguments);

// Prints in the format asked for, and returns the exit status: 1 with findings, else 0.
int print_report(const report::Report& report, const Arguments& arguments,
                 llvm::raw_ostream& out = llvm::outs());

}  // namespace kernfit::cli
