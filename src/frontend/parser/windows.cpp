#include "frontend/parser/windows.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace kernfit::frontend {

namespace fs = llvm::sys::fs;

llvm::StringRef windows_header_text(llvm::StringRef path) {
  // clang-format off
  constexpr llvm::StringRef kSystem[] = {
      "windows.h", "winbase.h", "windef.h", "mmsystem.h", "psapi.h",
      "shlwapi.h", "shellapi.h", "strsafe.h", "wincrypt.h", "bcrypt.h", "conio.h", "direct.h", "io.h", "process.h",
      "tchar.h", "intrin.h", "crtdbg.h", "sys/utime.h"};
  // clang-format on
  if (!path.consume_front(kWindowsIncludeDir) || !path.consume_front("/")) return "";
  if (path.equals_insensitive("sdkddkver.h")) return "\n";
  if (llvm::is_contained({"winsock2.h", "winsock.h", "ws2tcpip.h"}, llvm::StringRef(path.lower())))
    return "#include <kernfit_winsock.h>\n";
  return llvm::is_contained(kSystem, path.lower()) ? "#include <kernfit_win32.h>\n" : "";
}

std::string resolve_as_windows(llvm::StringRef path, llvm::function_ref<void(const std::string&)> listed) {
  std::string slashed = llvm::sys::path::convert_to_slash(path, llvm::sys::path::Style::windows);
  const llvm::StringRef parent = llvm::sys::path::parent_path(slashed);
  if (parent.empty() || fs::exists(slashed)) return slashed;
  const std::string folder = resolve_as_windows(parent, listed);
  const llvm::StringRef name = llvm::sys::path::filename(slashed);
  if (std::string exact = folder + "/" + name.str(); fs::exists(exact)) return exact;
  if (listed) listed(folder);
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    if (llvm::sys::path::filename(entry->path()).equals_insensitive(name)) return entry->path();
  return slashed;
}

}  // namespace kernfit::frontend
