#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>

namespace kernfit::frontend {

// Looks for names in the text of libraries. It reads many megabytes, so it is no lexer.
class WordSearch {
 public:
  void add(llvm::StringRef name);

  // Whether the header at this path may have one of the names.
  bool may_find_in(llvm::StringRef path) const;

  // Visits each word outside comments, strings and includes that may be one of the names, and says whether a
  // directive defines or tests it. A NUL must follow `text`.
  void search(llvm::StringRef text,
              llvm::function_ref<void(llvm::StringRef word, bool in_directive)> visit) const;

 private:
  std::array<uint64_t, 256> lengths_{};  // for each first byte, a bit for each length that a name has
  bool has_names_ = false;
  bool has_lower_case_ = false;
};

}  // namespace kernfit::frontend
