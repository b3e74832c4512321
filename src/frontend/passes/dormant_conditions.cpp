#include "frontend/passes/dormant_conditions.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringMap.h>

#include "base/text.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using llvm::StringRef;

void for_each_word(StringRef text, llvm::function_ref<void(StringRef)> use) {
  while (!(text = text.drop_until(base::is_word_byte)).empty()) {
    const StringRef word = text.take_while(base::is_word_byte);
    use(word);
    text = text.drop_front(word.size());
  }
}

// The word stands in a buffer that ends with a NUL.
bool goes_on_in_next_line(StringRef word) {
  const char* next = word.end();
  if (*next++ != '\\') return false;
  if (*next == '\r') ++next;
  return *next == '\n' && base::is_word_byte(next[1]);
}

}  // namespace

std::optional<DormantCondition> read_dormant_condition(clang::SourceLocation opening,
                                                       const clang::Preprocessor& preprocessor) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const auto [file, begin] = sources.getDecomposedLoc(opening);
  const StringRef text = sources.getBufferData(file);
  clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), text.begin(),
                     text.begin() + begin, text.end());
  clang::Token token;
  const auto next_word = [&] {
    lexer.LexFromRawLexer(token);
    return token.is(tok::raw_identifier) ? token.getRawIdentifier() : StringRef();
  };
  DormantCondition condition;
  for (int depth = 0;;) {
    const StringRef directive = next_word();
    if (directive.starts_with("if")) {
      ++depth;
    } else if (directive == "define" || directive == "undef") {
      // A reserved name is meant for a library or the compiler.
      if (const StringRef name = condition.macros.emplace_back(next_word());
          name.empty() || name.starts_with("__"))
        return std::nullopt;
    } else if (directive == "endif") {
      if (--depth == 0) break;
    } else if (!directive.starts_with("el")) {
      return std::nullopt;
    }
    do next_word();
    while (!token.isAtStartOfLine() && token.isNot(tok::eof));
    if (token.isNot(tok::hash)) return std::nullopt;
  }
  condition.text = text.slice(begin, sources.getFileOffset(token.getLocation()));
  return condition;
}

void wake_dormant_conditions(const clang::Preprocessor& preprocessor, catalog::Target pass, bool all,
                             PassFacts& facts) {
  llvm::StringMap<llvm::SmallVector<const DormantCondition*, 1>> by_macro;
  for (const DormantCondition& condition : facts.dormant_conditions)
    for (const StringRef macro : condition.macros) by_macro[macro].push_back(&condition);
  if (by_macro.empty()) return;

  llvm::DenseSet<const DormantCondition*> awake;
  for (const clang::FileID file : facts.project_files)
    for_each_word(preprocessor.getSourceManager().getBufferData(file), [&](StringRef word) {
      all |= goes_on_in_next_line(word);
      const auto found = by_macro.find(word);
      if (found == by_macro.end()) return;
      llvm::erase_if(found->second, [&](const DormantCondition* condition) {
        const bool is_outside = word.data() < condition->text.begin() || word.data() >= condition->text.end();
        if (is_outside) awake.insert(condition);
        return is_outside;
      });
    });
  // A name may also be pasted together, or stand in a library's macro.
  const auto was_expanded = [&](StringRef name) {
    const clang::MacroDirective* latest =
        preprocessor.getLocalMacroDirectiveHistory(preprocessor.getIdentifierInfo(name));
    for (; latest; latest = latest->getPrevious())
      if (const clang::MacroInfo* macro = latest->getMacroInfo(); macro && macro->isUsed()) return true;
    return false;
  };
  for (const DormantCondition& condition : facts.dormant_conditions)
    if (all || awake.contains(&condition) || condition.library_headers < facts.library_headers.size() ||
        llvm::any_of(condition.macros, was_expanded)) {
      facts.split(condition.holds, pass);
      facts.like_host &= condition.like_host;
    }
}

}  // namespace kernfit::frontend
