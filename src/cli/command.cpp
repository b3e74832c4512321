#include "cli/command.h"

#include <llvm/ADT/StringSwitch.h>

#include <cstdlib>

#include "rules/pages.h"

namespace kernfit::cli {
namespace {

bool is_set(const char* variable) { return !llvm::StringRef(std::getenv(variable)).empty(); }

}  // namespace

std::vector<std::string> Arguments::values(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>();
}

std::string Arguments::value(const std::string& name) const {
  const auto given = values(name);
  return given.empty() ? "" : given.back();
}

std::vector<Option> with_shared_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--gpu", "A card that the code must run on: a name, 8.6, sm_86 or native", Takes::values, "NAME"},
       {"--toolkit", "The CUDA toolkit to judge by, installed or not", Takes::value, "VERSION"},
       {"--driver", "The oldest driver that must work, such as 550", Takes::value, "VERSION"},
       {"--format",
        "The output format",
        Takes::value,
        "FORMAT",
        {"text", "concise", "json", "sarif", "github"}},
       {"--config", "Take the settings from this file, not from the nearest kernfit.toml or pyproject.toml",
        Takes::value, "FILE"},
       {"--no-config", "Read no settings"}});
  return own;
}

std::vector<std::string> paths_of(const Arguments& arguments) {
  if (arguments.has("--stdin-filename")) return {arguments.value("--stdin-filename")};
  return arguments.operands.empty() ? std::vector<std::string>{"."} : arguments.operands;
}

int print_report(const report::Report& report, const Arguments& arguments, llvm::raw_ostream& out) {
  using report::Format;
  const Format format = llvm::StringSwitch<Format>(arguments.value("--format"))
                            .Case("concise", Format::concise)
                            .Case("json", Format::json)
                            .Case("sarif", Format::sarif)
                            .Case("github", Format::github)
                            .Default(Format::text);
  out.enable_colors(!is_set("NO_COLOR") && (is_set("FORCE_COLOR") || out.has_colors()));
  report::print(report, format, out, {KERNFIT_VERSION, rules::summary, rules::page});
  return report.findings.empty() ? 0 : 1;
}

}  // namespace kernfit::cli
