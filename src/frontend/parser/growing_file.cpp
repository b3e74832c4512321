#include "frontend/parser/growing_file.h"

#include <clang/Lex/Preprocessor.h>

#include "frontend/parser/nvcc_syntax.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;

constexpr char kStop = '@';

// Follows brackets, and tells those of namespaces and of `extern "C"` from all others.
class Nesting {
 public:
  explicit Nesting(std::vector<Tokens>& namespaces) : namespaces_(namespaces) {}

  void add(const Token& token) {
    if (depth_ == 0 && token.is(tok::r_brace) && !namespaces_.empty()) return namespaces_.pop_back();
    if (depth_ == 0) declaration_.push_back(token);
    if (depth_ == 0 && token.is(tok::l_brace) && opens_namespace())
      return namespaces_.push_back(std::exchange(declaration_, {}));
    depth_ += nesting_change(token);
    if (depth_ == 0 && (token.isOneOf(tok::semi, tok::r_brace) || token.isAnnotation())) declaration_.clear();
  }

  bool is_between_declarations() const { return depth_ == 0 && declaration_.empty(); }

 private:
  bool is(size_t index, llvm::StringRef word) const {
    const Token& token = declaration_[index];
    if (token.is(tok::raw_identifier)) return token.getRawIdentifier() == word;
    return token.getIdentifierInfo() && token.getIdentifierInfo()->getName() == word;
  }

  bool opens_namespace() const {
    const size_t size = declaration_.size();
    return is(0, "namespace") || (size > 2 && is(0, "inline") && is(1, "namespace")) ||
           (size == 3 && is(0, "extern") && declaration_[1].is(tok::string_literal));
  }

  std::vector<Tokens>& namespaces_;
  Tokens declaration_;  // outside its brackets
  int depth_ = 0;
};

}  // namespace

size_t boundary_before(llvm::StringRef text, size_t limit) {
  const clang::LangOptions language = raw_language();
  clang::Lexer lexer({}, language, text.begin(), text.begin(), text.end());
  std::vector<Tokens> namespaces;
  Nesting nesting(namespaces);
  size_t boundary = 0;
  bool in_directive = false;
  for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    if (token.isAtStartOfLine()) {
      const size_t offset = lexer.getCurrentBufferOffset() - token.getLength();
      const llvm::StringRef before = text.take_front(offset).rtrim(" \t");
      if (before.size() > limit) break;
      if (before.ends_with("\n") && token.isNot(tok::semi) && nesting.is_between_declarations())
        boundary = before.size();
      in_directive = token.is(tok::hash);
    }
    if (!in_directive) nesting.add(token);
  }
  return boundary;
}

class GrowingFile::Buffer : public llvm::MemoryBuffer {
 public:
  Buffer(llvm::StringRef name, size_t room) : bytes(room, ' '), name_(name) { shrink_to(room); }

  void shrink_to(size_t size) {
    bytes[size] = '\0';
    init(bytes.data(), bytes.data() + size, /*RequiresNullTerminator=*/true);
  }
  llvm::StringRef getBufferIdentifier() const override { return name_; }
  BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

  std::string bytes;

 private:
  std::string name_;
};

std::unique_ptr<llvm::MemoryBuffer> GrowingFile::make_buffer(llvm::StringRef name, size_t size) {
  constexpr size_t kSpareBytes = 8 << 10;
  auto buffer = std::make_unique<Buffer>(name, size + kSpareBytes);
  buffer_ = buffer.get();
  return buffer;
}

bool GrowingFile::continues_in(llvm::StringRef text) const {
  return text.size() < buffer_->bytes.size() && text.starts_with(buffer_->getBuffer().take_front(read_));
}

void GrowingFile::append(llvm::StringRef text, size_t end, clang::Preprocessor& preprocessor) {
  buffer_->bytes[read_] = ' ';
  llvm::copy(text.slice(read_, end), buffer_->bytes.begin() + read_);
  if (lexer_) lexer_->seek(read_, /*IsAtStartOfLine=*/true);
  read_ = end;
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  sources.getSLocEntry(sources.getMainFileID()).getFile().getContentCache().SourceLineCache = {};
}

Tokens GrowingFile::openings() const {
  Tokens tokens;
  for (const Tokens& opening : open_namespaces_) llvm::append_range(tokens, opening);
  return tokens;
}

std::optional<Tokens> GrowingFile::read_up_to(llvm::StringRef text, size_t offset,
                                              clang::Preprocessor& preprocessor) {
  if (!continues_in(text) || offset < read_) return std::nullopt;
  append(text, offset, preprocessor);
  buffer_->bytes[offset] = kStop;
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::SourceLocation stop = sources.getComposedLoc(sources.getMainFileID(), offset);
  Tokens tokens = openings();
  Nesting nesting(open_namespaces_);
  for (Token token; preprocessor.Lex(token), token.getLocation() != stop;) {
    if (token.is(tok::eof)) return std::nullopt;
    nesting.add(token);
    tokens.push_back(token);
  }
  lexer_ = static_cast<clang::Lexer*>(preprocessor.getCurrentLexer());
  if (!lexer_ || !nesting.is_between_declarations()) return std::nullopt;
  tokens.insert(tokens.end(), open_namespaces_.size(), make_token(tok::r_brace, stop));
  return tokens;
}

Tokens GrowingFile::complete(llvm::StringRef text, clang::Preprocessor& preprocessor) {
  append(text, text.size(), preprocessor);
  buffer_->shrink_to(text.size());
  return openings();
}

}  // namespace kernfit::frontend
