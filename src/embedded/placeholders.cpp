#include "embedded/placeholders.h"

#include <optional>

#include "embedded/lexer.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Kind = Piece::Kind;

// No placeholder is longer. The bound keeps a text of unclosed ones from taking quadratic time.
constexpr size_t kMaxPlaceholder = 400;

// A placeholder or, with the kind `escape`, a doubled byte that stands for itself.
struct Match {
  size_t length = 0;
  Kind kind = Kind::unknown;
};

std::optional<Match> through(StringRef text, StringRef closing) {
  const size_t end = text.find(closing, 1);
  if (end == StringRef::npos) return std::nullopt;
  return Match{end + closing.size()};
}

std::optional<Match> match_percent(StringRef text) {
  StringRef rest = text;
  if (!rest.consume_front("%")) return std::nullopt;
  if (rest.starts_with("%")) return Match{2, Kind::escape};
  if (rest.starts_with("(")) rest = rest.split(')').second;
  rest = rest.ltrim("-+#0123456789.*$").ltrim("hlzjL");
  if (rest.empty() || !StringRef("diuxXofFeEgGaAcsr%").contains(rest[0])) return std::nullopt;
  return Match{text.size() - rest.size() + 1,
               StringRef("diu").contains(rest[0]) ? Kind::number : Kind::unknown};
}

std::optional<Match> match_braces(StringRef text) {
  if (text.starts_with("{{") || text.starts_with("}}")) return Match{2, Kind::escape};
  if (text[0] != '{') return std::nullopt;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == '{') - static_cast<int>(text[i] == '}');
    if (depth == 0) return Match{i + 1};
  }
  return std::nullopt;
}

// Mako's control lines, such as `% if x:` and `%endfor`.
bool is_control_line(StringRef text) {
  const StringRef word = text.drop_front().ltrim(' ').take_while(is_word_byte);
  return llvm::is_contained({"if", "elif", "else", "endif", "for", "endfor"}, word);
}

std::optional<Match> match_template(StringRef text) {
  if (text.starts_with("${")) return through(text, "}");
  if (text.starts_with("{%")) return through(text, "%}");
  if (text.starts_with("<%") || text.starts_with("</%")) return through(text, ">");
  if (text.starts_with("{{")) {
    // Not `{{1, 2}, {3, 4}}` or `{{0}}`.
    const auto field = through(text, "}}");
    const StringRef inside = field ? text.slice(2, field->length - 2).trim(' ') : "";
    const bool is_name =
        !inside.empty() && llvm::isAlpha(inside[0]) && inside.find_first_of(",;{}\n") == inside.npos;
    return is_name ? field : std::nullopt;
  }
  if (text[0] == '%' && is_control_line(text))
    return Match{text.take_until([](char c) { return c == '\n'; }).size()};
  if (text[0] != '$' && text[0] != '@') return std::nullopt;
  const size_t name = text.drop_front().take_while(is_word_byte).size();
  if (name == 0) return std::nullopt;
  if (text[0] == '$') return Match{name + 1};
  return text.substr(name + 1).starts_with("@") ? std::optional(Match{name + 2}) : std::nullopt;
}

std::optional<Match> match(StringRef text, Format format) {
  if (!StringRef("%{}$@<").contains(text[0])) return std::nullopt;
  text = text.take_front(kMaxPlaceholder);
  if (format == Format::percent) return match_percent(text);
  return format == Format::braces ? match_braces(text) : match_template(text);
}

bool is_operand_end(const Token& token) {
  if (token.kind == TokenKind::word) return !token.is_any({"__global", "__local", "const", "void", "return"});
  return token.kind == TokenKind::number || token.is_any({")", "]", "++", "--"});
}

// Whether the `%` at `index` cannot be a remainder.
bool is_evident_percent(StringRef text, llvm::ArrayRef<Token> tokens, size_t index) {
  const StringRef rest = text.substr(tokens[index].offset, kMaxPlaceholder);
  const auto found = match_percent(rest);
  if (!found) return false;
  const bool is_macro_value = index >= 2 && tokens[index - 2].is("define");
  return rest[1] == '%' || rest[1] == '(' || index == 0 || is_macro_value ||
         !is_operand_end(tokens[index - 1]);
}

std::optional<Format> evident_format(StringRef text) {
  const std::vector<Token> tokens = code_tokens(text);
  std::optional<Format> format;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != TokenKind::symbol) continue;
    const StringRef rest = text.substr(tokens[i].offset);
    const bool initialises = i > 0 && tokens[i - 1].is("=") && rest.starts_with("{{");
    if (match(rest, Format::templates) && !initialises) return Format::templates;
    if (tokens[i].is("%") && is_evident_percent(text, tokens, i)) format = Format::percent;
    if (rest.starts_with("{{") && i > 0 && tokens[i - 1].is(")") && !format) format = Format::braces;
  }
  return format;
}

std::string stand_in(StringRef before, StringRef after, Kind kind) {
  const auto glues = [](char c) { return is_word_byte(c) || c == '.'; };
  const bool glued = (!before.empty() && glues(before.back())) || (!after.empty() && glues(after.front()));
  if (kind == Kind::number && !glued) return kAssumedNumber.str();
  const StringRef last = before.take_back(kMaxPlaceholder).rtrim();
  const bool starts_statement =
      last.empty() || StringRef(";{}").contains(last.back()) || before.ends_with("\n");
  after = after.take_front(kMaxPlaceholder).ltrim(" \t");
  if (after.starts_with("__kernel") || after.starts_with("kernel "))
    return kind == Kind::number ? kAssumedNumber.str() + " " : "\n";
  const bool stands_alone = after.empty() || StringRef("\n#}").contains(after[0]) ||
                            llvm::is_contained({"typedef", "extern", "template", "namespace", "using"},
                                               after.take_while(is_word_byte));
  return starts_statement && stands_alone ? "\n" : kUnknownName.str();
}

}  // namespace

Text with_holes(const Text& text, Format format) {
  const StringRef bytes = text.bytes();
  Text result;
  size_t done = 0;
  for (size_t i = 0; i < bytes.size();) {
    const auto found = match(bytes.substr(i), format);
    if (!found) {
      ++i;
      continue;
    }
    result.add(text, {done, i - done});
    const Span placeholder{i, found->length};
    result.add(found->kind == Kind::escape ? bytes.substr(i, 1) : "", text.source_of(placeholder),
               found->kind, text.pieces_in(placeholder).back().quoting);
    done = i = placeholder.end();
  }
  result.add(text, text.from(done));
  if (format != Format::templates)
    result.set_quoting(format == Format::percent ? &Quoting::percent : &Quoting::braces);
  return result;
}

Text with_evident_holes(const Text& text) {
  const auto format = evident_format(text.bytes());
  return format ? with_holes(text, *format) : text;
}

bool is_template(StringRef text) {
  // A string that runs over lines is for some script to make C of.
  const auto opens_string = [](const Token& token) { return token.text.rtrim() == "\""; };
  return evident_format(text) || llvm::any_of(code_tokens(text), opens_string);
}

Text with_stand_ins(const Text& text) {
  Text result;
  // A hole that was written nowhere borrows the place of its neighbour.
  const auto* first =
      llvm::find_if(text.pieces(), [](const Piece& piece) { return piece.source.offset > 0; });
  size_t place = first == text.pieces().end() ? 0 : first->source.offset;
  for (Piece piece : text.pieces()) {
    if (piece.source == Span{}) piece.source.offset = place;
    place = piece.source.end();
    const StringRef rest = text.bytes().substr(piece.bytes.offset);
    result.add(piece.is_hole() ? stand_in(result.bytes(), rest, piece.kind)
                               : rest.take_front(piece.bytes.length).str(),
               piece.source, piece.kind, piece.quoting);
  }
  return result;
}

}  // namespace kernfit::embedded
