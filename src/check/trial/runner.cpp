#include "check/trial/runner.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/jobs/serial.h"
#include "base/jobs/workers.h"

namespace kernfit::check::trial {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

// A tree of links to the real files, but for the overlays. Each folder above a file of the project is a real
// one, so that ".." never leads out of the tree.
void lay_out(const std::string& mirror, const base::FileStore& store, llvm::ArrayRef<std::string> files) {
  std::set<StringRef> folders;
  for (StringRef path : llvm::concat<const std::string>(files, llvm::make_first_range(store.overlays())))
    while (!(path = llvm::sys::path::parent_path(path)).empty() && folders.insert(path).second) continue;
  std::error_code ignored;
  for (const StringRef folder : folders) fs::create_directories(mirror + folder.str(), ignored);
  for (const auto& [path, text] : store.overlays())
    llvm::consumeError(base::write_file(mirror + path, *text));
  for (const StringRef folder : folders)
    for (fs::directory_iterator entry(folder.str(), ignored), end; entry != end; entry.increment(ignored)) {
      const std::string path = entry->path();
      fs::create_symlink(entry->is_symlink(ignored) ? mirror + base::real_path(path) : path, mirror + path,
                         ignored);
    }
}

}  // namespace

llvm::Expected<std::unique_ptr<Runner>> Runner::create(unsigned width) {
  llvm::SmallString<64> folder;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("kernfit-trial", folder))
    return failure("cannot make a temporary folder: {0}", error.message());
  return std::unique_ptr<Runner>(new Runner(folder.str().str(), width));
}

Runner::~Runner() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Runner::use(const base::FileStore& store, llvm::ArrayRef<std::string> files) {
  std::map<std::string, uint64_t> overlays;
  for (const auto& [path, text] : store.overlays()) overlays[path] = base::content_hash(*text);
  if (overlays == overlays_) return;
  std::vector<std::pair<std::string, uint64_t>> changed;
  std::ranges::set_symmetric_difference(overlays, overlays_, std::back_inserter(changed));
  std::erase_if(results_, [&](const auto& entry) {
    return entry.first.reads_sources && llvm::any_of(changed, [&](const auto& file) {
             const StringRef name = llvm::sys::path::filename(file.first);
             return entry.second.headers.empty() || name.contains(' ') ||
                    StringRef(entry.second.headers).contains(name);
           });
  });
  std::error_code ignored;
  fs::remove_all(folder_ + "/mirror", ignored);
  overlays_ = std::move(overlays);
  if (!overlays_.empty()) lay_out(mirror(), store, files);
}

// In a worker.
Runner::Result Runner::execute(const Command& command, llvm::ArrayRef<std::string> ending,
                               const std::string& name) const {
  Result result{.output = name + ".o"};
  std::vector<std::string> words{command.words.front()};
  for (const std::string& word : llvm::drop_begin(command.words))
    words.push_back(word == kOutput                                  ? result.output
                    : word == kInput                                 ? name + ".input"
                    : command.reads_sources && word.starts_with('/') ? mirror() + word
                                                                     : word);
  llvm::append_range(words, ending);
  if (command.reads_sources) llvm::append_range(words, std::array<std::string, 2>{"-MF", name + ".d"});
  if (!command.input.empty()) llvm::consumeError(base::write_file(name + ".input", command.input));
  setenv("LC_ALL", "C", /*replace=*/1);
  const std::string log = name + ".log";
  result.has_passed = chdir(folder_.c_str()) == 0 &&
                      llvm::sys::ExecuteAndWait(
                          words.front(), std::vector<StringRef>(words.begin(), words.end()), std::nullopt,
                          {StringRef(), log, log}, base::kMaxJobSeconds - 1, 0, &result.messages) == 0;
  const base::FileStore disk;
  result.messages += disk.read_or_empty(log);
  if (!mirror().empty()) result.messages = llvm::join(llvm::split(result.messages, mirror()), "");
  result.headers = disk.read_or_empty(name + ".d");
  return result;
}

std::vector<const Runner::Result*> Runner::run(llvm::ArrayRef<Command> commands) {
  std::vector<const Result*> results;
  std::vector<const Command*> pending;
  for (const Command& command : commands) {
    const auto [entry, is_new] = results_.try_emplace(command);
    results.push_back(&entry->second);
    if (is_new) pending.push_back(&command);
  }
  if (!pending.empty())
    base::Workers(width_).run(
        pending.size(),
        [&](size_t index) {
          Result result;
          for (const auto& [turn, ending] : llvm::enumerate(pending[index]->endings))
            if (!result.has_passed)
              result =
                  execute(*pending[index], ending, formatted("{0}/{1}.{2}", folder_, runs_ + index, turn));
          return base::to_bytes(result);
        },
        [&](size_t index, llvm::Expected<std::string> bytes) {
          results_[*pending[index]] = bytes ? base::from_bytes<Result>(*bytes)
                                            : Result{.messages = llvm::toString(bytes.takeError())};
        });
  runs_ += pending.size();
  return results;
}

}  // namespace kernfit::check::trial
