// Completion scripts, made from the same data as parsing and --help. A script never runs kernfit.

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "cli/commands.h"

namespace kernfit::cli {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

// What may stand as an operand or as an option's value.
struct Values {
  Words words;
  bool files = false;
};

Words rule_names() {
  Words names;
  for (const report::RuleInfo& rule : report::all_rules()) names.push_back(rule.name.str());
  return names;
}

Values values_of(const Option& option) {
  Values values{option.choices, llvm::is_contained({"DIR", "FILE", "PATH", "PATTERN"}, option.value_name)};
  if (option.value_name == "RULES") values.words = rule_names();
  if (option.name == "--toolkit")
    for (const catalog::Toolkit& toolkit : catalog::all_toolkits())
      values.words.push_back(to_string(toolkit.version));
  if (option.name == "--gpu") {
    values.words = {"native"};
    for (const catalog::TargetInfo& info : catalog::all_targets())
      if (info.target.suffix == catalog::Suffix::none) values.words.push_back(to_string(info.target));
  }
  return values;
}

Values operands_of(const Command& command) {
  if (command.name == "rules") return {rule_names()};
  if (command.name == "completion") return {{"bash", "zsh", "fish"}};
  return {{}, !command.operands.empty() && command.operands != "NAME"};
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back({"-h,--help", "Show the options and examples"});
  return options;
}

bool needs_value(const Option& option) {
  return option.takes == Takes::value || option.takes == Takes::values;
}

llvm::SmallVector<StringRef> spellings(const Option& option) {
  return llvm::to_vector(llvm::split(option.name, ','));
}

std::string with_backslashes(StringRef text, StringRef special) {
  std::string result;
  for (const char c : text) result += special.contains(c) ? std::string{'\\', c} : std::string{c};
  return result;
}

// With no words offered, bash falls back to file names, as `complete -o default` asks.
std::string bash_reply(const Values& values) {
  return values.files ? "return" : formatted("words='{0}'", llvm::join(values.words, " "));
}

std::string bash_script(llvm::ArrayRef<Command> commands) {
  std::string cases;
  Words names;
  for (const Command& command : commands) {
    Words flags;
    for (const Option& option : options_of(command)) {
      llvm::append_range(flags,
                         llvm::map_range(spellings(option), [](StringRef name) { return name.str(); }));
      if (option.takes == Takes::nothing) continue;
      for (const StringRef name : spellings(option))
        cases += formatted(
            needs_value(option) ? "    {0}:{1}:* | {0}:{1}=:*) {2} ;;\n" : "    {0}:{1}=:*) {2} ;;\n",
            command.name, name, bash_reply(values_of(option)));
    }
    cases += formatted("    {0}:*:-*) words='{1}' ;;\n    {0}:*) {2} ;;\n", command.name,
                       llvm::join(flags, " "), bash_reply(operands_of(command)));
    names.push_back(command.name);
  }
  return formatted(R"(_kernfit() {{
  local word=${{COMP_WORDS[COMP_CWORD]} before=${{COMP_WORDS[COMP_CWORD-1]} words=
  # Bash splits --name=value into three words.
  if [[ $word == = ]]; then before+== word=; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD-2]}=; fi
  COMPREPLY=()
  ((COMP_CWORD == 1)) && words='{0} --help --version' || case ${{COMP_WORDS[1]}:$before:$word in
{1}  esac
  compopt +o default 2>/dev/null
  local choice
  for choice in $words; do [[ $choice == "$word"* ]] && COMPREPLY+=("$choice"); done
  return 0
}
complete -o default -F _kernfit kernfit
)",
                   llvm::join(names, " "), cases);
}

std::string zsh_quoted(StringRef text) { return "'" + llvm::join(llvm::split(text, '\''), "'\\''") + "'"; }

std::string zsh_action(const Values& values) {
  return values.files ? "_files" : values.words.empty() ? " " : "(" + llvm::join(values.words, " ") + ")";
}

std::string zsh_option(const Option& option, StringRef name) {
  const std::string help = "[" + with_backslashes(option.help, "[]:\\") + "]";
  if (option.takes == Takes::nothing) return name.str() + help;
  const char* joint = !needs_value(option) ? "=-" : name.starts_with("--") ? "=" : "+";
  return formatted("{0}{1}{2}{3}{4}value:{5}", option.takes == Takes::values ? "*" : "", name, joint, help,
                   needs_value(option) ? ":" : "::", zsh_action(values_of(option)));
}

std::string zsh_script(llvm::ArrayRef<Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += "\n      " + zsh_quoted(command.name + ":" + command.summary);
    cases += formatted("    {0}) _arguments -S", command.name);
    for (const Option& option : options_of(command))
      for (const StringRef name : spellings(option))
        cases += " \\\n      " + zsh_quoted(zsh_option(option, name));
    cases += " \\\n      " + zsh_quoted("*:operand:" + zsh_action(operands_of(command))) + " ;;\n";
  }
  return formatted(R"(#compdef kernfit
_kernfit() {{
  if ((CURRENT == 2)); then
    local -a names=({0})
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{1}  esac
}
if [[ $funcstack[1] == _kernfit ]]; then _kernfit "$@"; else compdef _kernfit kernfit; fi
)",
                   names, cases);
}

std::string fish_quoted(StringRef text) { return "'" + with_backslashes(text, "'\\") + "'"; }

std::string fish_values(const Values& values) {
  return values.files ? " -F" : " -f -a " + fish_quoted(llvm::join(values.words, " "));
}

std::string fish_script(llvm::ArrayRef<Command> commands) {
  std::string script = "complete -c kernfit -f\n";
  for (const Command& command : commands) {
    script += formatted("complete -c kernfit -n __fish_use_subcommand -a {0} -d {1}\n", command.name,
                        fish_quoted(command.summary));
    const std::string start =
        formatted("complete -c kernfit -n '__fish_seen_subcommand_from {0}'", command.name);
    script += start + fish_values(operands_of(command)) + "\n";
    for (const Option& option : options_of(command)) {
      script += start;
      for (StringRef name : spellings(option))
        script += (name.starts_with("--") ? " -l " : " -s ") + name.ltrim('-').str();
      if (option.takes != Takes::nothing)
        script += (needs_value(option) ? " -r" : "") + fish_values(values_of(option));
      script += " -d " + fish_quoted(option.help) + "\n";
    }
  }
  return script;
}

llvm::Expected<int> print_completion(const Arguments& arguments) {
  const std::string shell =
      arguments.operands.size() == 1 ? StringRef(arguments.operands.front()).lower() : "";
  const auto script = shell == "bash"   ? bash_script
                      : shell == "zsh"  ? zsh_script
                      : shell == "fish" ? fish_script
                                        : nullptr;
  if (!script) return failure("completion takes one shell: bash, zsh or fish");
  llvm::outs() << script(all_commands());
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the script that completes kernfit's commands in bash, zsh or fish",
          .operands = "SHELL",
          .examples =
              "  source <(kernfit completion bash)    in ~/.bashrc\n"
              "  source <(kernfit completion zsh)     in ~/.zshrc, after compinit\n"
              "  kernfit completion fish > ~/.config/fish/completions/kernfit.fish\n",
          .run = print_completion};
}

}  // namespace kernfit::cli
