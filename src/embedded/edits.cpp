#include "embedded/edits.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using report::Edit;
using Style = Quoting::Style;

// MSVC refuses a longer literal.
constexpr size_t kMaxLiteralBytes = 16380;

bool has_bare_comma(StringRef code) {
  int depth = 0;
  for (const char c : code) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth <= 0) return true;
  }
  return false;
}

// A raw Python string has no escapes, so a newline on one line needs a literal of its own.
std::string raw_python_newline(StringRef source, const Quoting& quoting) {
  const StringRef opening = source.substr(quoting.literal.offset).take_while(is_word_byte);
  return quoting.quote + (R"( "\n" )" + opening.str()) + quoting.quote;
}

std::optional<std::string> escaped(StringRef text, const Quoting& quoting, StringRef source) {
  const bool stringified = quoting.style == Style::stringified;
  const bool raw = quoting.style == Style::c_raw || quoting.style == Style::python_raw;
  if (stringified && (text.contains("//") || (!quoting.takes_commas && has_bare_comma(text))))
    return std::nullopt;
  if (raw && (text.contains(quoting.quote) || text.contains('\\'))) return std::nullopt;
  // At the start of a line, the host's preprocessor would take the directive.
  std::string result = stringified && text.starts_with("#") ? "\\n" : "";
  for (const char c : text) {
    if (c == '\n' && (quoting.style == Style::c_raw || quoting.triple))
      result += base::line_ending(source);
    else if (c == '\n')
      result += raw ? raw_python_newline(source, quoting) : "\\n";
    else if ((c == '\\' || c == quoting.quote) && !stringified)
      result += {'\\', c};
    else
      result.append((quoting.percent && c == '%') || (quoting.braces && (c == '{' || c == '}')) ? 2 : 1, c);
  }
  return result;
}

// Without the bytes at either end that stay the same.
Edit trimmed(const Edit& edit, StringRef text) {
  StringRef old = text.substr(edit.offset, edit.length);
  StringRef now = edit.text;
  for (; !old.empty() && !now.empty() && old.front() == now.front(); now = now.drop_front())
    old = old.drop_front();
  for (; !old.empty() && !now.empty() && old.back() == now.back(); now = now.drop_back())
    old = old.drop_back();
  return {.offset = static_cast<size_t>(old.data() - text.data()), .length = old.size(), .text = now.str()};
}

bool is_written(const Piece& piece) {
  return piece.kind == Piece::Kind::copied || piece.kind == Piece::Kind::escape;
}

// Gives a line that is put in front of a C literal a line and a literal of its own, where the layout allows.
std::string literal_break(StringRef source, const Piece& piece) {
  const Span literal = piece.quoting.literal;
  if (piece.quoting.style != Style::c || piece.source.offset != literal.offset + 1) return "";
  const StringRef before = source.take_front(literal.offset).rtrim(" \t");
  if (!before.ends_with("\n") || before.rtrim().ends_with("\\")) return "";
  return ("\"" + base::line_ending(source) + source.slice(before.size(), literal.offset) + "\"").str();
}

class Mapper {
 public:
  Mapper(StringRef source, const Text& text) : source_(source), text_(text) {}

  bool add(const Edit& edit) {
    if (edit.length == 0) return edit.text.empty() || insert(edit.offset, edit.text);
    // The first piece takes the new text, and the others lose theirs. What joins them stays.
    const Span part{edit.offset, edit.length};
    StringRef replacement = edit.text;
    for (const Piece& whole : text_.pieces_in(part)) {
      const Piece piece = clipped(whole, part);
      if (!is_written(piece) || (piece.kind == Piece::Kind::escape && piece.bytes != whole.bytes))
        return false;
      if (!replace(piece, std::exchange(replacement, ""))) return false;
    }
    return true;
  }

  std::optional<std::vector<Edit>> finish(const HostFile& file) && {
    std::map<Span, int> numbers;
    for (const Length& length : file.lengths) {
      int growth = 0;
      for (const auto& [literal, bytes] : growth_)
        if (std::ranges::binary_search(length.literals, literal)) growth += bytes;
      if (growth == 0 || (growth < 0 && length.capacity)) continue;
      if (length.number.length == 0) return std::nullopt;
      numbers.try_emplace(length.number, growth);
    }
    for (const auto& [number, growth] : numbers) {
      int64_t value = 0;
      if (source_.substr(number.offset, number.length).getAsInteger(10, value) || value + growth <= 0)
        return std::nullopt;
      edits_.push_back({.offset = number.offset,
                        .length = number.length,
                        .text = std::to_string(value + growth),
                        .growth = growth});
    }
    std::ranges::sort(edits_);
    return std::move(edits_);
  }

 private:
  // Goes at the end of the piece before, so that a newline ends the literal it belongs to.
  bool insert(size_t offset, StringRef text) {
    if (offset > 0) {
      const Span last{offset - 1, 1};
      Piece piece = clipped(text_.pieces_in(last).back(), last);
      // A digit would become part of an escape such as \x20.
      const bool extends_escape = piece.kind == Piece::Kind::escape && piece.source.length > 2 &&
                                  llvm::isHexDigit(text[0]) && source_[piece.source.offset] == '\\';
      if (is_written(piece)) {
        piece.source = {piece.source.end(), 0};
        piece.bytes.length = 0;
        return !extends_escape && replace(piece, text);
      }
      // What a hole holds may run on into the new text.
      if (piece.is_hole() && !text.starts_with("\n"))
        return text_.bytes()[offset - 1] == '\n' && insert(offset, "\n" + text.str());
    }
    const Span first{offset, 1};
    if (offset >= text_.bytes().size()) return false;
    Piece piece = clipped(text_.pieces_in(first).back(), first);
    piece.source.length = piece.bytes.length = 0;
    if (!is_written(piece) || !replace(piece, text)) return false;
    if (text.ends_with("\n")) edits_.back().text += literal_break(source_, piece);
    return true;
  }

  bool replace(const Piece& piece, StringRef text) {
    const Quoting& quoting = piece.quoting;
    const auto written = escaped(text, quoting, source_);
    const bool is_character = quoting.style == Style::c && quoting.quote == '\'';
    // Python keeps a backslash that escapes nothing, and it would escape what came to follow it.
    const bool python = quoting.style == Style::python || quoting.style == Style::python_raw;
    const StringRef before = source_.take_front(piece.source.offset);
    const bool after_backslash = python && (before.size() - before.rtrim('\\').size()) % 2 == 1;
    if (!written || is_character || after_backslash) return false;
    const int growth = growth_[quoting.literal] +=
        static_cast<int>(text.size()) - static_cast<int>(piece.bytes.length);
    const bool limited = quoting.style == Style::c || quoting.style == Style::c_raw;
    if (limited && quoting.literal.length <= kMaxLiteralBytes &&
        quoting.literal.length + growth > kMaxLiteralBytes)
      return false;
    edits_.push_back({.offset = piece.source.offset, .length = piece.source.length, .text = *written});
    return true;
  }

  StringRef source_;
  const Text& text_;
  std::vector<Edit> edits_;
  std::map<Span, int> growth_;  // of each literal's value
};

}  // namespace

std::optional<std::vector<Edit>> host_edits(StringRef source, const HostFile& file, const Text& text,
                                            llvm::ArrayRef<Edit> edits) {
  Mapper mapper(source, text);
  for (const Edit& edit : edits)
    if (edit.offset + edit.length > text.bytes().size() || !mapper.add(trimmed(edit, text.bytes())))
      return std::nullopt;
  return std::move(mapper).finish(file);
}

Edit prepend_directive(StringRef text, StringRef directive) {
  const size_t start = base::bom_length(text);
  size_t line = start;
  Token token = next_token(text, start);
  for (; token.kind == TokenKind::comment || token.kind == TokenKind::line_end;
       token = next_token(text, token.end()))
    if (token.kind == TokenKind::line_end) line = token.end();
  const StringRef indent = text.substr(line).take_while([](char c) { return c == ' ' || c == '\t'; });
  Edit edit{.offset = line};
  for (const StringRef part : llvm::split(directive, '\n'))
    edit.text += (indent + part + base::line_ending(text)).str();
  return edit;
}

}  // namespace kernfit::embedded
