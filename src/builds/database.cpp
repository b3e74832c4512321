#include "builds/database.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "base/git.h"
#include "base/json.h"
#include "builds/eval/units.h"
#include "builds/ide/visual_studio.h"
#include "flags/command_line.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"
#include "report/rule_ids.h"

namespace kernfit::builds {
namespace {

namespace path = llvm::sys::path;

bool is_windows_path(llvm::StringRef text) {
  return path::is_absolute(text, path::Style::windows) && !text.starts_with("/");
}

// Turns the paths of the machine that wrote a database into those of this one.
struct PathMap {
  std::string theirs;  // a folder, with forward slashes
  std::string ours;

  std::string operator()(llvm::StringRef text, bool windows) const {
    std::string result = windows ? path::convert_to_slash(text, path::Style::windows) : text.str();
    const size_t at = windows ? llvm::StringRef(result).find_insensitive(theirs) : result.find(theirs);
    if (ours.empty() || at == std::string::npos) return result;
    // The folder is the whole text, or follows an option such as -I.
    const llvm::StringRef before = llvm::StringRef(result).take_front(at);
    const llvm::StringRef after = llvm::StringRef(result).substr(at + theirs.size());
    if (before.contains('/') || (!after.empty() && !after.starts_with("/")) ||
        (theirs.empty() && !after.starts_with("/")))
      return result;
    return (before + ours + after).str();
  }
};

// The file of an entry, as the machine that wrote it has it.
std::string recorded_file(const llvm::json::Object& entry, llvm::StringRef database_folder) {
  const llvm::StringRef directory = *entry.getString("directory");
  const llvm::StringRef file = *entry.getString("file");
  if (!is_windows_path(directory))
    return base::absolute_path(file, base::absolute_path(directory, database_folder));
  llvm::SmallString<256> full(is_windows_path(file) ? file.str() : (directory + "/" + file).str());
  path::remove_dots(full, /*remove_dot_dot=*/true, path::Style::windows_slash);
  return std::string(full);
}

// The identity if any of the files is in one of the `tops`. Otherwise the map under which most of the first
// files exist, each by its longest ending that does. Nothing if there is none.
std::optional<PathMap> find_path_map(llvm::ArrayRef<std::string> files, const std::set<std::string>& tops,
                                     const base::FileStore& store) {
  constexpr size_t kMostSampled = 100;
  for (const std::string& file : files)
    for (const std::string& top : tops)
      if (file.starts_with("/") && base::is_within(base::real_path(file), top) && store.exists(file))
        return PathMap();
  std::map<std::pair<std::string, std::string>, int> votes;
  for (size_t i = 0; i < files.size(); i += 1 + files.size() / kMostSampled) {
    const std::string& file = files[i];
    for (size_t slash = file.find('/'); slash != std::string::npos; slash = file.find('/', slash + 1)) {
      const auto top =
          llvm::find_if(tops, [&](const std::string& one) { return store.exists(one + file.substr(slash)); });
      if (top == tops.end()) continue;
      ++votes[{file.substr(0, slash), *top}];
      break;
    }
  }
  if (votes.empty()) return std::nullopt;
  const auto& [theirs, ours] = llvm::max_element(votes, llvm::less_second())->first;
  return PathMap{theirs, ours};
}

// The folders that may be the top of the project that a database is for.
std::set<std::string> tops_around(const Document& database, llvm::ArrayRef<std::string> roots,
                                  const Documents& documents) {
  std::set<std::string> tops{database.directory().str()};
  if (!documents.exists(database.directory().str() + "/.git"))
    tops.insert(path::parent_path(database.directory()).str());
  for (const std::string& root : roots) {
    tops.insert(documents.is_directory(root) ? root : path::parent_path(root).str());
    tops.insert(base::repository_root(root));
  }
  tops.erase("");
  tops.erase("/");
  return tops;
}

std::optional<std::vector<Traced>> words_of(const llvm::json::Object& entry, bool windows) {
  const llvm::json::Array* arguments = entry.getArray("arguments");
  if (!arguments)
    return (windows ? ide::split_windows_words : split_words)(Traced(*entry.getString("command")));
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
  invocation.settings.clear();
  invocation.flags.switches_known = false;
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
  for (Setting& setting : invocation.settings) setting = {setting.kind, setting.value};
  llvm::erase_if(invocation.settings,
                 [](const Setting& setting) { return setting.kind == Setting::Kind::toolkit; });
  invocation.targets.where = {};
  for (TargetEntry& target : invocation.targets.entries) target.where = {};
  forbid_edits(invocation.targets);
  return make_unit(file, invocation, catalog::BuildSystem::nvcc, entry);
}

}  // namespace

llvm::Expected<std::vector<Unit>> read_database(const Document& database,
                                                llvm::function_ref<bool(llvm::StringRef)> is_wanted,
                                                llvm::ArrayRef<std::string> roots, Reading& reading) {
  auto json = base::parse_json(database.text(), database.path());
  if (!json) return json.takeError();
  const std::string name = base::display_path(database.path());
  if (!json->getAsArray()) return failure("{0}: not a compile database: expected a JSON array", name);
  std::vector<std::string> files;
  for (const llvm::json::Value& value : *json->getAsArray()) {
    if (const char* member = missing_member(value.getAsObject()))
      return failure("{0}: not a compile database: entry {1} has no {2}", name, files.size() + 1, member);
    files.push_back(recorded_file(*value.getAsObject(), database.directory()));
  }
  const base::FileStore& store = reading.documents.store();
  const std::optional<PathMap> map =
      find_path_map(files, tops_around(database, roots, reading.documents), store);
  if (!map && !files.empty())
    reading.database_findings.push_back(
        {.rule = report::Rule::stale_database,
         .message = "no entry of this compile database names a file of the project",
         .where = {database.path(), 1, 1},
         .notes = {{formatted("the first is for {0}", files.front())},
                   {"configure the build again, or delete the database"}}});

  constexpr llvm::StringLiteral kKey = "\"file\"";
  std::vector<Unit> units;
  llvm::StringMap<FileSpan> places;
  size_t offset = 0;
  for (const auto& [index, value] : llvm::enumerate(*json->getAsArray())) {
    const llvm::json::Object* entry = value.getAsObject();
    offset = std::min(database.text().size(), database.text().find(kKey, offset + 1));
    if (!may_be_cuda(*entry)) continue;
    const bool windows = is_windows_path(*entry->getString("directory"));
    const auto here = [&, paths = map.value_or(PathMap())](llvm::StringRef text) {
      return paths(text, windows);
    };
    const std::string directory =
        base::absolute_path(here(*entry->getString("directory")), database.directory());
    const std::string file = here(files[index]);
    if (!is_wanted(base::real_path(file)) && !is_wanted(file)) continue;
    auto words = words_of(*entry, windows);
    if (!words) return failure("{0}: entry {1} has an argument that is not a string", name, index + 1);
    for (Traced& word : *words) word = Traced(here(word.str()));
    words->emplace_back(file);
    auto invocation = read_entry(*words, directory, reading.platform, store);
    if (!invocation || invocation->cuda_inputs.empty() || invocation->only_preprocesses) continue;
    // Commands with the same targets point at the first of them, so that a fault is reported once.
    const FileSpan place =
        places.try_emplace(spellings_of(invocation->targets), FileSpan{&database, offset, kKey.size()})
            .first->second;
    units.push_back(recorded_unit(file, std::move(*invocation), place));
    units.back().flags.windows = windows;
  }
  return units;
}

}  // namespace kernfit::builds
