#include "analysis/splice.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace kernfit::analysis {
namespace {

using namespace clang;

constexpr size_t kBriefBytes = 160;

// In order, and each once: a macro's argument is in the AST as often as the macro uses it.
void tidy(Splices& splices) {
  std::ranges::stable_sort(splices, {}, [](const Splice& splice) {
    return std::tuple(splice.extent.file, splice.extent.begin, splice.extent.end);
  });
  splices.erase(llvm::unique(splices), splices.end());
}

// The length of the rest of a line, if that is a comment, which should stay on its line. Otherwise 0.
size_t comment_after(FileID file, unsigned offset, const SourceManager& sources) {
  const llvm::StringRef rest =
      sources.getBufferData(file).drop_front(offset).take_until(isVerticalWhitespace);
  return rest.ltrim().starts_with("//") && !rest.ends_with("\\") ? rest.size() : 0;
}

}  // namespace

std::optional<Extent> extent_of(SourceRange tokens, const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  const CharSourceRange range =
      Lexer::makeFileCharRange(CharSourceRange::getTokenRange(tokens), sources, parsed.ast.getLangOpts());
  if (range.isInvalid()) return std::nullopt;
  const auto [file, begin] = sources.getDecomposedLoc(range.getBegin());
  return Extent{file, begin, sources.getFileOffset(range.getEnd())};
}

std::optional<Extent> extent_in_private_macro(SourceRange tokens, const UnitIndex& unit) {
  const frontend::Parsed& parsed = unit.parsed();
  const SourceManager& sources = parsed.ast.getSourceManager();
  const LangOptions& language = parsed.ast.getLangOpts();
  SourceLocation begin = tokens.getBegin();
  SourceLocation end = tokens.getEnd();
  // Steps out of each macro that the tokens fill, such as M_PI, to the body that names it.
  while (begin.isMacroID() && sources.getFileID(begin) == sources.getFileID(end)) {
    const unsigned length = Lexer::MeasureTokenLength(sources.getSpellingLoc(end), sources, language);
    SourceLocation outer_begin;
    SourceLocation outer_end;
    if (sources.isMacroArgExpansion(begin)) {
      begin = sources.getImmediateSpellingLoc(begin);
      end = sources.getImmediateSpellingLoc(end);
    } else if (sources.isAtStartOfImmediateMacroExpansion(begin, &outer_begin) &&
               sources.isAtEndOfImmediateMacroExpansion(end.getLocWithOffset(static_cast<int>(length)),
                                                        &outer_end)) {
      begin = outer_begin;
      end = outer_end;
    } else {
      const auto extent = extent_of({sources.getSpellingLoc(begin), sources.getSpellingLoc(end)}, parsed);
      const bool own = extent && extent->file == sources.getMainFileID() &&
                       unit.is_private_macro(Lexer::getImmediateMacroName(begin, sources, language));
      return own ? extent : std::nullopt;
    }
  }
  return std::nullopt;
}

llvm::StringRef text_of(const Extent& extent, const frontend::Parsed& parsed) {
  return parsed.ast.getSourceManager().getBufferData(extent.file).slice(extent.begin, extent.end);
}

std::string spliced_text(const Extent& extent, Splices splices, const frontend::Parsed& parsed) {
  tidy(splices);
  std::string text;
  Extent rest = extent;
  for (const Splice& splice : splices) {
    if (!rest.holds(splice.extent)) continue;
    text += text_of({extent.file, rest.begin, splice.extent.begin}, parsed);
    text += splice.text;
    rest.begin = splice.extent.end;
  }
  return text + text_of(rest, parsed).str();
}

llvm::StringRef text_around(SourceRange tokens, const frontend::Parsed& parsed) {
  return parsed.text(parsed.ast.getSourceManager().getExpansionRange(tokens));
}

bool crosses_conditional(SourceRange tokens, const frontend::Parsed& parsed) {
  const llvm::StringRef code = text_around(tokens, parsed);
  return code.empty() || llvm::any_of(llvm::drop_begin(llvm::split(code, '#')), [](llvm::StringRef rest) {
           return llvm::any_of(std::array{"if", "el", "endif"},
                               [&](const char* word) { return rest.ltrim().starts_with(word); });
         });
}

size_t count_word(llvm::StringRef code, llvm::StringRef word) {
  const auto in_word = [&](size_t at) { return at < code.size() && isAsciiIdentifierContinue(code[at]); };
  size_t count = 0;
  for (size_t at = code.find(word); at != llvm::StringRef::npos; at = code.find(word, at + 1))
    count += !in_word(at - 1) && !in_word(at + word.size());
  return count;
}

std::string brief(llvm::StringRef code) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(code, words);
  const std::string line = llvm::join(words, " ");
  return line.size() > kBriefBytes ? line.substr(0, kBriefBytes) + "..." : line;
}

std::string brief_text(const Expr& expr, const frontend::Parsed& parsed) {
  if (const auto extent = extent_of(expr.getSourceRange(), parsed)) return brief(text_of(*extent, parsed));
  std::string text;
  llvm::raw_string_ostream out(text);
  expr.printPretty(out, nullptr, parsed.ast.getPrintingPolicy());
  return brief(text);
}

std::optional<Splice> insert_before(const Stmt& next, llvm::ArrayRef<std::string> statements,
                                    const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  SourceLocation at = next.getBeginLoc();
  // A loop's `#pragma unroll` belongs to it, and begins with a '#' that the AST leaves out.
  const bool pragma = isa<AttributedStmt>(next) && at.isFileID();
  if (at.isMacroID() && !Lexer::isAtStartOfMacroExpansion(at, sources, parsed.ast.getLangOpts(), &at))
    return std::nullopt;
  auto [file, offset] = sources.getDecomposedLoc(at);
  const llvm::StringRef before = sources.getBufferData(file).take_front(offset);
  const size_t line = before.find_last_of("\r\n") + 1;
  const llvm::StringRef indent = before.drop_front(line).take_while(isHorizontalWhitespace);
  if (pragma && before.drop_front(line + indent.size()).starts_with("#")) offset = line + indent.size();

  std::string gap = " ";
  if (line > 0 && line + indent.size() == offset)
    gap = (before.take_front(line).ends_with("\r\n") ? "\r\n" : before.substr(line - 1, 1).str()) +
          indent.str();
  return Splice{{file, offset, offset}, llvm::join(statements, gap) + gap};
}

std::optional<Splices> surround(const Stmt& stmt, const Stmt& owner, llvm::ArrayRef<std::string> before,
                                llvm::ArrayRef<std::string> after, const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  const LangOptions& language = parsed.ast.getLangOpts();
  const auto separator = insert_before(stmt, {""}, parsed);
  SourceLocation last = stmt.getEndLoc();
  if (!separator || (last.isMacroID() && !Lexer::isAtEndOfMacroExpansion(last, sources, language, &last)))
    return std::nullopt;
  // The range of an expression or a jump leaves out its semicolon.
  const auto next = Lexer::findNextToken(last, sources, language);
  const char final_byte = *sources.getCharacterData(sources.getSpellingLoc(stmt.getEndLoc()));
  const bool has_semicolon = next && next->is(tok::semi);
  const Extent start = separator->extent;
  if ((!has_semicolon && final_byte != '}' && final_byte != ';') || sources.getFileID(last) != start.file)
    return std::nullopt;
  unsigned close = sources.getFileOffset(
      has_semicolon ? next->getEndLoc() : Lexer::getLocForEndOfToken(last, 0, sources, language));
  const std::string& gap = separator->text;
  if (gap != " ") close += comment_after(start.file, close, sources);

  Splices splices;
  // A #pragma is often not indented.
  const auto* marked = dyn_cast<AttributedStmt>(&stmt);
  const std::string gap_behind =
      marked ? insert_before(*marked->getSubStmt(), {""}, parsed).value_or(*separator).text : gap;
  std::string behind = after.empty() ? "" : gap_behind + llvm::join(after, gap_behind);
  if (!isa<CompoundStmt>(owner)) {
    const auto head = Lexer::findPreviousToken(sources.getComposedLoc(start.file, start.begin), sources,
                                               language, /*IncludeComments=*/false);
    if (!owner.getBeginLoc().isFileID() || !head || !head->isOneOf(tok::r_paren, tok::raw_identifier) ||
        text_of({start.file, sources.getFileOffset(owner.getBeginLoc()), close}, parsed).contains('#'))
      return std::nullopt;
    const unsigned open = sources.getFileOffset(head->getEndLoc());
    splices.push_back({{start.file, open, open}, " {"});
    behind += gap == " " ? " }"
                         : llvm::StringRef(gap).take_while(isVerticalWhitespace).str() +
                               Lexer::getIndentationForLine(owner.getBeginLoc(), sources).str() + "}";
  }
  if (!before.empty()) splices.push_back({start, llvm::join(before, gap) + gap});
  splices.push_back({{start.file, close, close}, behind});
  return splices;
}

std::optional<Splices> insert_with_braces(const Stmt& next, const Stmt& owner,
                                          llvm::ArrayRef<std::string> statements,
                                          const frontend::Parsed& parsed) {
  return isa<Expr, ReturnStmt>(next) ? surround(next, owner, statements, {}, parsed) : std::nullopt;
}

std::optional<Splice> insert_at_start(const CompoundStmt& block, const std::string& statement,
                                      const frontend::Parsed& parsed) {
  const auto model = block.body_empty() ? std::nullopt : insert_before(*block.body_front(), {""}, parsed);
  if (!model || !block.getLBracLoc().isFileID()) return std::nullopt;
  const SourceManager& sources = parsed.ast.getSourceManager();
  auto [file, offset] = sources.getDecomposedLoc(block.getLBracLoc().getLocWithOffset(1));
  if (model->text != " ") offset += comment_after(file, offset, sources);
  return Splice{{file, offset, offset}, model->text + statement};
}

std::optional<std::vector<report::Edit>> to_edits(Splices splices, const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  tidy(splices);
  std::vector<report::Edit> edits;
  for (const auto& [extent, text] : splices) {
    auto edit = parsed.edit(CharSourceRange::getCharRange(sources.getComposedLoc(extent.file, extent.begin),
                                                          sources.getComposedLoc(extent.file, extent.end)),
                            text);
    if (!edit) return std::nullopt;
    edits.push_back(std::move(*edit));
  }
  return edits;
}

}  // namespace kernfit::analysis
