#include "machine/packages.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include "base/files.h"
#include "base/text.h"

namespace kernfit::machine {

std::optional<std::string> ask_pkg_config(llvm::ArrayRef<std::string> arguments) {
  constexpr unsigned kMostSeconds = 10;
  const auto is_query = [](llvm::StringRef word) {
    return !word.contains('/') &&
           (!word.starts_with("-") ||
            base::starts_with_any(word, {"--cflags", "--libs", "--modversion", "--exists", "--static"}));
  };
  const auto program = llvm::sys::findProgramByName("pkg-config");
  llvm::SmallString<64> output;
  if (!program || !program->starts_with('/') || !llvm::all_of(arguments, is_query) ||
      llvm::sys::fs::createTemporaryFile("kernfit", "txt", output))
    return std::nullopt;
  const llvm::FileRemover remover(output);
  std::vector<llvm::StringRef> words{*program};
  llvm::append_range(words, arguments);
  if (llvm::sys::ExecuteAndWait(*program, words, std::nullopt,
                                {llvm::StringRef(), output.str(), llvm::StringRef()}, kMostSeconds) != 0)
    return std::nullopt;
  return llvm::expectedToOptional(base::read_file(output));
}

}  // namespace kernfit::machine
