#include "builds/database.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "builds/eval/units.h"
#include "flags/command_line.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"

namespace kernfit::builds {
namespace {

std::optional<std::vector<Traced>> words_of(const llvm::json::Object& entry) {
  const llvm::json::Array* arguments = entry.getArray("arguments");
  if (!arguments) return split_words(Traced(*entry.getString("command")));
  std::vector<Traced> words;
  for (const llvm::json::Value& argument : *arguments) {
    if (!argument.getAsString()) return std::nullopt;
    words.emplace_back(*argument.getAsString());
  }
  return words;
}

const char* missing_member(const llvm::json::Object* entry) {
  if (!entry || !entry->getString("file")) return "\"file\"";
  if (!entry->getString("directory")) return "\"directory\"";
  if (!entry->getString("command") && !entry->getArray("arguments")) return "\"command\" or \"arguments\"";
  return nullptr;
}

// Saves splitting the commands, often most, that compile host code.
bool may_be_cuda(const llvm::json::Object& entry) {
  const auto command = entry.getString("command");
  return !command || entry.getString("file")->ends_with(".cu") || command->contains("-x");
}

std::optional<Invocation> read_entry(llvm::ArrayRef<Traced> words, llvm::StringRef directory,
                                     const catalog::Platform& platform, const base::FileStore& store) {
  if (auto invocation = read_command(words, directory, platform, store)) return invocation;
  // A wrapper script of the user's, which takes nvcc's flags.
  if (words.empty() || words.front().str().contains("hipcc")) return std::nullopt;
  Invocation invocation = read_arguments(Compiler::nvcc, words.drop_front(), directory, platform, store);
  if (invocation.targets.origin == TargetOrigin::nvcc_default)
    invocation.targets =
        unknown_targets(formatted("{0} is not nvcc, and may set them itself", words.front().str()), {});
  return invocation;
}

std::string spellings_of(const BuildTargets& targets) {
  std::string all;
  for (const TargetEntry& entry : targets.entries) all += entry.spelling + " ";
  return all;
}

Unit recorded_unit(llvm::StringRef file, Invocation invocation, FileSpan entry) {
  invocation.flags.complete = invocation.exact;
  invocation.targets.where = {};
  for (TargetEntry& target : invocation.targets.entries) target.where = {};
  forbid_edits(invocation.targets);
  return make_unit(file, invocation, catalog::BuildSystem::nvcc, entry);
}

}  // namespace

llvm::Expected<std::vector<Unit>> read_database(const Document& database,
                                                llvm::function_ref<bool(llvm::StringRef)> is_wanted,
                                                const catalog::Platform& platform,
                                                const base::FileStore& store) {
  auto json = base::parse_json(database.text(), database.path());
  if (!json) return json.takeError();
  const std::string name = base::display_path(database.path());
  if (!json->getAsArray()) return failure("{0}: not a compile database: expected a JSON array", name);
  constexpr llvm::StringLiteral kKey = "\"file\"";
  std::vector<Unit> units;
  llvm::StringMap<FileSpan> places;
  size_t offset = 0;
  for (const auto& [index, value] : llvm::enumerate(*json->getAsArray())) {
    const llvm::json::Object* entry = value.getAsObject();
    if (const char* member = missing_member(entry))
      return failure("{0}: not a compile database: entry {1} has no {2}", name, index + 1, member);
    offset = std::min(database.text().size(), database.text().find(kKey, offset + 1));
    if (!may_be_cuda(*entry)) continue;
    const std::string directory = base::absolute_path(*entry->getString("directory"), database.directory());
    std::string file = base::real_path(base::absolute_path(*entry->getString("file"), directory));
    if (!is_wanted(file)) continue;
    auto words = words_of(*entry);
    if (!words) return failure("{0}: entry {1} has an argument that is not a string", name, index + 1);
    words->emplace_back(file);
    auto invocation = read_entry(*words, directory, platform, store);
    if (!invocation || invocation->cuda_inputs.empty() || invocation->only_preprocesses) continue;
    // Commands with the same targets point at the first of them, so that a fault is reported once.
    const FileSpan place =
        places.try_emplace(spellings_of(invocation->targets), FileSpan{&database, offset, kKey.size()})
            .first->second;
    units.push_back(recorded_unit(file, std::move(*invocation), place));
  }
  return units;
}

}  // namespace kernfit::builds
