// A journal is a folder with one file:
//
//   {"version": 1, "files": {"<path, in hexadecimal>": {"original": "<bytes, in hexadecimal>" or null,
//                                                       "states": ["<hash of bytes that kernfit wrote>",
//                                                       ...]}}}
#include "edits/journal.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/walk.h"

namespace kernfit::edits {
namespace {

namespace fs = llvm::sys::fs;
using llvm::json::Object;

constexpr const char* kPrefix = "undo-";

std::string state_directory() { return base::user_directory("XDG_STATE_HOME", ".local/state"); }

std::string file_of(const std::string& folder) { return folder + "/journal.json"; }

std::optional<std::string> bytes_of(const std::string& file) {
  return llvm::expectedToOptional(base::read_file(file));
}

std::string state_of(const std::optional<std::string>& bytes) {
  return bytes ? llvm::utohexstr(base::content_hash(*bytes)) : "absent";
}

// A descriptor, or -1 if the folder is locked already.
int lock(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

// The files of each journal that no run holds, and that names a file of the project; by the journal's folder.
std::map<std::string, Object> abandoned_journals(llvm::StringRef project) {
  std::map<std::string, Object> journals;
  for (const std::string& folder : base::list_directory(state_directory(), kPrefix)) {
    const int descriptor = lock(folder);
    if (descriptor < 0) continue;
    close(descriptor);
    const std::string text =
        llvm::expectedToOptional(base::read_file(file_of(folder), UINT64_MAX)).value_or("");
    auto json = llvm::expectedToOptional(llvm::json::parse(text));
    Object* files = json && json->getAsObject() ? json->getAsObject()->getObject("files") : nullptr;
    if (files && llvm::any_of(*files, [&](const auto& file) {
          return base::is_within(llvm::fromHex(file.first), project);
        }))
      journals.emplace(folder, std::move(*files));
  }
  return journals;
}

// Removes the journal once its files are back.
llvm::Error restore(const std::string& folder, const Object& files, Undone& undone) {
  std::vector<base::FileContent> originals;
  for (const auto* file : llvm::json::sortedElements(files)) {
    const Object* entry = file->second.getAsObject();
    const llvm::json::Array* states = entry ? entry->getArray("states") : nullptr;
    if (!states) return failure("{0}: the journal is damaged", file_of(folder));
    base::FileContent original{llvm::fromHex(file->first)};
    if (const auto hex = entry->getString("original")) original.bytes = llvm::fromHex(*hex);
    const std::optional<std::string> now = bytes_of(original.path);
    if (now == original.bytes) continue;
    const bool is_ours = llvm::is_contained(*states, llvm::json::Value(state_of(now)));
    (is_ours ? undone.restored : undone.kept).push_back(original.path);
    if (is_ours) originals.push_back(std::move(original));
  }
  if (llvm::Error error = base::write_files(originals)) return error;
  static_cast<void>(fs::remove_directories(folder));
  return llvm::Error::success();
}

}  // namespace

llvm::Expected<Journal> Journal::begin() {
  const std::string directory = state_directory();
  std::string folder = directory + "/" + kPrefix + "XXXXXX";
  if (directory.empty() || fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all) ||
      !mkdtemp(folder.data()))
    return failure("cannot keep the originals in '{0}'; set XDG_STATE_HOME to a folder that can be written",
                   directory);
  return Journal(folder, lock(folder));
}

Journal::Journal(Journal&& other) noexcept
    : folder_(std::move(other.folder_)), lock_(std::exchange(other.lock_, -1)) {}

Journal::~Journal() {
  if (lock_ >= 0) close(lock_);
}

llvm::Error Journal::write(const Drafts& drafts) {
  auto contents = contents_to_write(drafts, written_);
  if (!contents) return contents.takeError();
  for (const auto& [path, bytes] : *contents) {
    const std::string key = llvm::toHex(path);
    if (!files_.get(key)) {
      const std::optional<std::string> original = bytes_of(path);
      files_[key] = Object{{"original", original ? llvm::json::Value(llvm::toHex(*original)) : nullptr},
                           {"states", llvm::json::Array()}};
    }
    files_.getObject(key)->getArray("states")->push_back(state_of(bytes));
  }
  const llvm::json::Value journal = Object{{"version", 1}, {"files", Object(files_)}};
  if (llvm::Error error = base::write_file(file_of(folder_), formatted("{0}", journal))) return error;
  if (llvm::Error error = base::write_files(*contents)) return error;
  written_ = drafts;
  return llvm::Error::success();
}

void Journal::finish() { static_cast<void>(fs::remove_directories(folder_)); }

llvm::Expected<Undone> Journal::roll_back() {
  Undone undone;
  if (llvm::Error error = restore(folder_, files_, undone)) return error;
  return undone;
}

bool is_interrupted(llvm::StringRef project) { return !abandoned_journals(project).empty(); }

llvm::Expected<Undone> undo(llvm::StringRef project) {
  Undone undone;
  for (const auto& [folder, files] : abandoned_journals(project))
    if (llvm::Error error = restore(folder, files, undone)) return error;
  return undone;
}

}  // namespace kernfit::edits
