#include "frontend/lazy/token_source.h"

#include <clang/Lex/Preprocessor.h>

#include "frontend/lazy/private_switches.h"
#include "frontend/parser/skipping.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;

class LibraryWatcher : public clang::PPCallbacks {
 public:
  explicit LibraryWatcher(bool& in_library) : in_library_(in_library) {}

  void FileChanged(clang::SourceLocation /*at*/, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    in_library_ = clang::SrcMgr::isSystem(kind);
  }

 private:
  bool& in_library_;
};

}  // namespace

clang::Lexer* file_lexer(const clang::Preprocessor& preprocessor) {
  return static_cast<clang::Lexer*>(preprocessor.getCurrentLexer());
}

TokenSource::TokenSource(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {
  auto history = std::make_unique<MacroHistory>(preprocessor);
  history_ = history.get();
  preprocessor.addPPCallbacks(std::move(history));
  preprocessor.addPPCallbacks(std::make_unique<LibraryWatcher>(in_library_));
  auto expansions = std::make_unique<ExpansionCache>(preprocessor);
  expansions_ = expansions.get();
  preprocessor.addPPCallbacks(std::move(expansions));
  always_expand_in_directives(preprocessor);
  ignore_library_pragmas(preprocessor);
}

void TokenSource::lex_in_library() {
  while (true) {
    if (expanded_.empty()) {
      preprocessor_.LexUnexpandedToken(token_);
    } else {
      token_ = expanded_.back();
      expanded_.pop_back();
      if (!expanded_.empty()) return;
    }
    const clang::IdentifierInfo* name = token_.isAnnotation() ? nullptr : token_.getIdentifierInfo();
    if (!name || !name->hasMacroDefinition() || token_.isExpandDisabled()) return;
    if (!(in_library_ && expansions_->expand(token_, expanded_)) && preprocessor_.HandleIdentifier(token_))
      return;
  }
}

void TokenSource::advance() {
  if (in_library_)
    lex_in_library();
  else
    preprocessor_.Lex(token_);
  if (token_.getLocation() == replay_end_) token_ = make_token(tok::eof, replay_end_);
}

std::optional<clang::Token> TokenSource::skip_group() {
  clang::Lexer* lexer = file_lexer(preprocessor_);
  if (!in_library_ || !expanded_.empty() || !lexer || lexer->isPragmaLexer() ||
      lexer->getSourceLocation() != token_.getEndLoc())
    return std::nullopt;
  const unsigned begin = lexer->getCurrentBufferOffset();
  const llvm::StringRef text = lexer->getBuffer().substr(begin);
  const bool is_parenthesis = token_.is(tok::l_paren);
  const auto length = end_of_group(text, is_parenthesis ? '(' : '{');
  if (!length || *length == 0) return std::nullopt;
  if (is_parenthesis &&
      (text.starts_with("*") || text.starts_with("&") || text.substr(*length + 1).ltrim().starts_with("(")))
    return std::nullopt;
  lexer->seek(begin + *length, /*IsAtStartOfLine=*/false);
  return placeholder_for({lexer->getFileID(), begin, lexer->getSourceLocation(), time()});
}

clang::Token TokenSource::placeholder_for(const Skipped& text) {
  clang::Token placeholder = make_token(tok::eof, token_.getLocation());
  placeholder.setEofData(new (memory_) Skipped(text));
  return placeholder;
}

// The empty file below the replays stops one that overruns its end.
void TokenSource::in_the_past(llvm::function_ref<void()> use) {
  const clang::FileID floor = preprocessor_.getSourceManager().createFileID(
      llvm::MemoryBuffer::getMemBuffer("", "<replay>"), clang::SrcMgr::C_System);
  preprocessor_.EnterSourceFile(floor, nullptr, {});
  use();
  history_->go_to_present();
  advance();
}

void TokenSource::replay(const Skipped& text, llvm::function_ref<void()> read) {
  history_->go_to(text.time);
  preprocessor_.EnterSourceFile(text.file, nullptr, text.closing);
  file_lexer(preprocessor_)->seek(text.begin, /*IsAtStartOfLine=*/false);
  replay_end_ = text.closing;
  advance();
  read();
  if (token_.getLocation() != std::exchange(replay_end_, {}))
    llvm::report_fatal_error("a library's macro hides a bracket", /*gen_crash_diag=*/false);
  preprocessor_.RemoveTopOfLexerStack();
}

}  // namespace kernfit::frontend
