#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include "frontend/parser/tokens.h"

namespace clang {
class Lexer;
class Preprocessor;
}  // namespace clang

namespace kernfit::frontend {

// The last start of a line, up to `limit`, that seems to lie between two declarations outside all classes and
// functions. Zero if there is none. A NUL must follow `text`.
size_t boundary_before(llvm::StringRef text, size_t limit);

// A main file whose start is read before its end is known. Clang gets a buffer with room to spare, in which
// a stray character stops the lexer where the text ends for now.
class GrowingFile {
 public:
  // Makes the buffer that Clang is to read for the file `name`, whose text is about `size` bytes.
  std::unique_ptr<llvm::MemoryBuffer> make_buffer(llvm::StringRef name, size_t size);

  // Whether the text begins with what has been read, and has room.
  bool continues_in(llvm::StringRef text) const;

  // The tokens up to `offset`, with the namespaces closed that are open there. Nothing if the offset is not
  // between two declarations; the file is then of no further use.
  std::optional<Tokens> read_up_to(llvm::StringRef text, size_t offset, clang::Preprocessor& preprocessor);

  // Lets the preprocessor go on to the end of the text. Returns the tokens that open the namespaces again.
  Tokens complete(llvm::StringRef text, clang::Preprocessor& preprocessor);

 private:
  class Buffer;

  void append(llvm::StringRef text, size_t end, clang::Preprocessor& preprocessor);
  Tokens openings() const;

  Buffer* buffer_ = nullptr;  // Clang owns both
  clang::Lexer* lexer_ = nullptr;
  size_t read_ = 0;
  std::vector<Tokens> open_namespaces_;
};

}  // namespace kernfit::frontend
