#include "run/directory.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/walk.h"
#include "machine/toolkits.h"
#include "resources/injection.h"

namespace kernfit::run {
namespace {

namespace fs = llvm::sys::fs;

constexpr llvm::StringLiteral kLibraryName = "kernfit-injection.so";

// A library cannot be loaded from a file system that is mounted noexec.
llvm::Expected<std::string> make_folder() {
  llvm::SmallString<128> temporary;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, temporary);
  for (const std::string& parent :
       {base::absolute_path(temporary), std::string("/var/tmp"), std::string("/dev/shm")}) {
    struct statvfs mount{};
    std::string folder = parent + "/kernfit-run-XXXXXX";
    if (statvfs(parent.c_str(), &mount) == 0 && !(mount.f_flag & ST_NOEXEC) && mkdtemp(folder.data()))
      return folder;
  }
  return failure("{0}: cannot make a folder there from which a library can be loaded; set TMPDIR", temporary);
}

// The newest first, as it knows the most calls.
std::string installed_cuptis() {
  std::vector<machine::InstalledToolkit> toolkits = machine::find_installed_toolkits();
  std::ranges::sort(toolkits, std::greater(), &machine::InstalledToolkit::version);
  std::vector<std::string> paths;
  for (const machine::InstalledToolkit& toolkit : toolkits)
    for (const char* folder : {"/lib64", "/lib", "/extras/CUPTI/lib64", "/../cuda_cupti/lib"})
      if (const auto found = base::list_directory(toolkit.root + folder, "libcupti.so."); !found.empty())
        paths.push_back(found.front());
  return llvm::join(paths, ":");
}

bool is_still_written(const std::string& journal) {
  const int file = open(journal.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return is_locked;
}

}  // namespace

Directory::~Directory() {
  if (!folder_.empty()) static_cast<void>(fs::remove_directories(folder_));
}

llvm::Expected<std::map<std::string, std::string>> Directory::prepare(const Settings& settings) {
  const llvm::StringRef injected = std::getenv(kInjectionVariable);
  if (!injected.empty() && !injected.ends_with(kLibraryName)) {
    other_tool_ = injected;
    return std::map<std::string, std::string>();
  }
  if (llvm::Error error = make_folder().moveInto(folder_)) return error;
  const std::string library = folder_ + "/" + kLibraryName.str();
  if (llvm::Error error = base::write_file(library, resources::injection().text(kLibraryName))) return error;
  return std::map<std::string, std::string>{
      {kInjectionVariable, library},
      {kFolderVariable, folder_},
      {kFillVariable, settings.fills ? "1" : ""},
      {kChosenCuptiVariable, settings.cupti.empty() ? "" : base::absolute_path(settings.cupti)},
      {kOtherCuptiVariable, installed_cuptis()}};
}

Observations Directory::collect() const {
  Observations seen;
  if (!other_tool_.empty()) {
    seen.gaps.push_back(formatted("nothing was watched: another tool is attached, through {0}={1}",
                                  kInjectionVariable, other_tool_));
    return seen;
  }
  for (const std::string& path : base::list_directory(folder_, kJournalPrefix)) {
    const bool is_running = is_still_written(path);
    add_journal(llvm::expectedToOptional(base::read_file(path)).value_or(""), is_running, seen);
  }
  return seen;
}

}  // namespace kernfit::run
