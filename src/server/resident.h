// Keeps the parse of the file that is being typed in, so that a keystroke costs only what follows it.
//
// One process has read the file's #include lines. Its child has read on to the declaration that was edited
// last, and is replaced when another one is. Each review is forked from that child.
//
//   server ── includes ── declarations before the cursor ── the rest of the file, and the rules
#pragma once

#include "server/background.h"
#include "server/document.h"

namespace kernfit::server {

size_t first_difference(llvm::StringRef before, llvm::StringRef after);

class Resident {
 public:
  // Starts to read. `parses` are those of the document's latest review, and `edited_at` is where its text in
  // `store` last changed.
  Resident(Document& document, std::vector<frontend::ParseRecipe> parses, const base::FileStore& store,
           size_t edited_at);

  // Whether it has read the includes. It never has if that failed.
  bool is_ready();

  // Whether it is of use for this text, which is parsed in these ways.
  bool suits(llvm::ArrayRef<frontend::ParseRecipe> parses, llvm::StringRef text) const;

  // The process answers with the bytes of a Review. It ends instead if the text has outgrown it.
  const Background& review(llvm::StringRef text) const;

 private:
  std::vector<frontend::ParseRecipe> parses_;
  std::string start_;  // the text that the first process has read
  std::optional<Background> process_;
  std::optional<bool> has_started_;
};

}  // namespace kernfit::server
