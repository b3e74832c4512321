#include "explain/reason/compilation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <set>

#include "catalog/toolkits.h"
#include "flags/command_line.h"
#include "flags/spelling.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

// Shells, Python lists and CMake lists each quote and separate the same words in their own way.
std::vector<std::string> words_of(StringRef command) {
  llvm::SmallVector<StringRef> pieces;
  llvm::SplitString(command, pieces, " ;");
  std::vector<std::string> words;
  for (StringRef piece : pieces) {
    if (piece.starts_with("'") || piece.starts_with("\"")) piece = piece.rtrim(",").trim("'\"");
    std::erase(words.emplace_back(piece), '\\');
  }
  return words;
}

// Only these reach the flag reader, which would open any option file that the log names.
std::vector<flags::Traced> target_words(StringRef command) {
  std::vector<flags::Traced> kept;
  for (const flags::Argument& argument : flags::group_arguments(words_of(command)))
    if (argument.about == flags::Argument::About::targets)
      for (const std::string& word : argument.words) kept.emplace_back(word);
  return kept;
}

bool is_command(StringRef line) {
  if (line.contains("-gencode") || line.contains("--generate-code=") || line.contains("--gpu-architecture="))
    return true;
  const bool runs_nvcc = line.contains("nvcc ") || line.contains("nvcc'") || line.contains("nvcc\"") ||
                         line.contains_insensitive("nvcc.exe");
  return runs_nvcc && line.contains(".cu") && line.contains(" -") && !line.contains("nvcc fatal") &&
         !line.contains("nvcc warning");
}

// ptxas names nvcc's temporary file, "tmpxft_00004262_00000000-5_scan.compute_60.ptx", for "scan.cu".
std::string stem_of(StringRef file) {
  file = llvm::sys::path::filename(file, llvm::sys::path::Style::windows);
  if (file.starts_with("tmpxft_")) file = file.split('-').second.split('_').second;
  return file.split('.').first.str();
}

bool compiles(StringRef command, StringRef stem) {
  const auto has_after = [&](char before) { return command.contains(before + stem.str() + ".c"); };
  return !stem.empty() && llvm::any_of(StringRef("/\\ \"'"), has_after);
}

// The last before the message, as Make and Ninja print it, or else the first after, as MSBuild does.
const Quote* nearest(llvm::ArrayRef<const Quote*> commands, unsigned line) {
  const auto* after = llvm::find_if(commands, [&](const Quote* command) { return command->line > line; });
  if (commands.empty()) return nullptr;
  return after == commands.begin() ? *after : after[-1];
}

std::vector<catalog::Target> passes_of(const flags::BuildTargets& targets) {
  std::set<catalog::Target> passes;
  for (const flags::TargetEntry& entry : targets.entries)
    passes.insert(entry.passes.begin(), entry.passes.end());
  return {passes.begin(), passes.end()};
}

void read_command(Compilation& compilation, const Quote& command, const catalog::Platform& platform) {
  const StringRef text = command.text;
  const flags::BuildTargets targets =
      flags::read_arguments(flags::Compiler::nvcc, target_words(text), "/", platform).targets;
  compilation.by_default = targets.origin == flags::TargetOrigin::nvcc_default;
  compilation.passes = passes_of(targets);
  compilation.shown = command;
  if (compilation.by_default &&
      (text.contains("-optf") || text.contains("--options-file") || text.contains("...")))
    compilation = {};
}

void read_setting(Compilation& compilation, const Fact& setting, const catalog::Platform& platform) {
  const flags::Traced list(setting["value"]);
  compilation.passes = passes_of(list.str().contains('.') ? flags::read_dotted_list(list)
                                                          : flags::read_cmake_architectures(list, platform));
  compilation.shown = setting.quote;
}

// A temporary file's name tells the pass: that of ptxas's input, or the one in nvcc's count of errors.
std::optional<catalog::Target> named_target(const Message& message, StringRef file, const Log& log) {
  if (const auto stated = catalog::parse_target(message["target"])) return stated;
  for (const Fact* count : log.facts({Fact::failed_pass})) {
    const bool is_its_own = !file.ends_with(".cu") || stem_of(file) == stem_of((*count)["value"]);
    if (file.ends_with(".ptx") || count->quote.line < message.quote.line || !is_its_own) continue;
    file = (*count)["value"];
    break;
  }
  return catalog::parse_target(file.rsplit(".compute_").second.split('.').first);
}

}  // namespace

std::string source_file_of(const Quote& message) {
  StringRef before = StringRef(message.text).take_front(message.begin);
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(before, words, " (,:\"");
  for (const StringRef word : llvm::reverse(words)) {
    const StringRef extension = word.rsplit('.').second;
    if (llvm::is_contained({"cu", "cuh", "cl", "c", "cc", "cpp", "cxx", "h", "hpp", "inl", "ptx"}, extension))
      return word.str();
  }
  return "";
}

Compilation compilation_of(const Message& message, const Log& log) {
  const std::string file = source_file_of(message.quote);
  const std::string stem = stem_of(file);
  std::vector<const Quote*> all;
  std::vector<const Quote*> own;
  for (const Quote& command : log.commands()) {
    if (!is_command(command.text)) continue;
    all.push_back(&command);
    if (compiles(command.text, stem)) own.push_back(&command);
  }

  Compilation compilation;
  const catalog::Platform toolkit_alone{.toolkit = log.platform.toolkit};
  if (const Quote* command = nearest(own.empty() ? all : own, message.quote.line)) {
    read_command(compilation, *command, toolkit_alone);
    compilation.certain = !own.empty() || (all.size() == 1 && !StringRef(file).ends_with(".cu"));
  } else if (const Fact* setting = log.fact({Fact::build_targets})) {
    read_setting(compilation, *setting, toolkit_alone);
  }
  compilation.failing = named_target(message, file, log);
  if (compilation.failing && !llvm::is_contained(compilation.passes, *compilation.failing)) {
    const bool by_default = compilation.by_default && compilation.passes.empty();
    compilation = {
        .passes = {*compilation.failing}, .failing = compilation.failing, .by_default = by_default};
  }
  return compilation;
}

catalog::Version oldest_possible_toolkit(const Compilation& compilation, const Log& log) {
  if (log.platform.toolkit) return *log.platform.toolkit;
  catalog::Version oldest = catalog::all_toolkits().front().version;
  for (const Fact* sign : log.facts({Fact::toolkit_floor}))
    oldest = std::max(oldest, catalog::parse_version((*sign)["value"]).value_or(oldest));
  for (const catalog::Target target : compilation.passes)
    if (const catalog::TargetInfo* info = catalog::find_target(target))
      oldest = std::max(oldest, info->first_toolkit);
  return oldest;
}

}  // namespace kernfit::explain
