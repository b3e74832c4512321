#include "embedded/literals.h"

#include <llvm/Support/ConvertUTF.h>

#include "embedded/placeholders.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;
using Kind = Piece::Kind;
using Style = Quoting::Style;

struct Escape {
  size_t length;
  std::string value;
};

std::string utf8(unsigned code) {
  char buffer[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char* end = buffer;
  return llvm::ConvertCodePointToUTF8(code, end) ? std::string(buffer, end) : "?";
}

// An escape of `skip` bytes followed by up to `most` digits.
Escape numeric_escape(StringRef text, size_t skip, unsigned radix, size_t most, bool code_point) {
  const StringRef digits =
      text.substr(skip, most).take_while([&](char c) { return llvm::hexDigitValue(c) < radix; });
  unsigned code = '?';
  digits.getAsInteger(radix, code);
  return {skip + digits.size(), code_point ? utf8(code) : std::string(1, static_cast<char>(code))};
}

// `text` begins with a backslash, and has a byte after it.
Escape read_escape(StringRef text, bool python) {
  if (const size_t ending = line_end_length(text.drop_front())) return {1 + ending, ""};
  if (const size_t length = continuation_length(text); length > 0 && !python) return {length, ""};
  const char c = text[1];
  if (const size_t i = StringRef("ntrabfv\\'\"").find(c); i != StringRef::npos)
    return {2, {"\n\t\r\a\b\f\v\\'\""[i]}};
  if (c >= '0' && c <= '7') return numeric_escape(text, 1, 8, 3, python);
  if (c == 'x') return numeric_escape(text, 2, 16, python ? 2 : StringRef::npos, python);
  if (c == 'u' || c == 'U') return numeric_escape(text, 2, 16, c == 'u' ? 4 : 8, true);
  return python ? Escape{1, "\\"} : Escape{2, {c}};
}

Text decode_body(StringRef body, size_t offset, const Quoting& quoting) {
  const bool raw = quoting.style == Style::c_raw || quoting.style == Style::python_raw;
  Text text;
  while (!body.empty()) {
    size_t length = std::min(body.size(), body.find_first_of(raw ? "\r" : "\r\\"));
    if (length > 0 || body == "\\") {
      length = std::max<size_t>(length, 1);
      text.add(body.take_front(length), {offset, length}, Kind::copied, quoting);
    } else {
      const Escape escape = body[0] == '\r' ? Escape{line_end_length(body), "\n"}
                                            : read_escape(body, quoting.style == Style::python);
      length = escape.length;
      text.add(escape.value, {offset, length}, Kind::escape, quoting);
    }
    body = body.drop_front(length);
    offset += length;
  }
  return text;
}

}  // namespace

Text decode_literal(const Token& token, Language language) {
  const std::string prefix = token.text.take_while(is_word_byte).lower();
  StringRef body = token.text.drop_front(prefix.size());
  const bool raw = StringRef(prefix).contains('r');
  const bool python = language == Language::python;
  Quoting quoting{.literal = {token.offset, token.text.size()}, .quote = body[0]};
  quoting.style = python ? (raw ? Style::python_raw : Style::python) : (raw ? Style::c_raw : Style::c);
  quoting.triple = python && body.starts_with(std::string(3, body[0]));

  size_t opening = quoting.triple ? 3 : 1;
  std::string closing = body.take_front(opening).str();
  if (const size_t open = body.find('('); quoting.style == Style::c_raw && open != StringRef::npos) {
    opening = open + 1;
    closing = ")" + body.slice(1, open).str() + closing;
  }
  body = body.drop_front(opening);
  body.consume_back(closing);
  const Text text = decode_body(body, token.offset + prefix.size() + opening, quoting);
  return StringRef(prefix).contains('f') ? with_holes(text, Format::braces) : text;
}

Text stringify(const Syntax& syntax, TokenRange arguments, bool takes_commas) {
  const size_t start = syntax[arguments.begin - 1].end();
  const Quoting quoting{.literal = {start, std::max(start, syntax[arguments.end].offset) - start},
                        .style = Style::stringified,
                        .takes_commas = takes_commas};
  Text text;
  size_t last_end = StringRef::npos;
  for (size_t i = arguments.begin; i < arguments.end; ++i) {
    const Token& token = syntax[i];
    if (token.kind == TokenKind::directive) {
      i = syntax.next(i) - 1;
      continue;
    }
    if (last_end < token.offset) {
      const bool one_space = syntax.text().slice(last_end, token.offset) == " ";
      text.add(" ", {last_end, token.offset - last_end}, one_space ? Kind::copied : Kind::escape, quoting);
    }
    const size_t from = last_end != StringRef::npos ? std::max(last_end, token.offset) : token.offset;
    last_end = token.end();
    if (token.is("\\") && syntax[i + 1].kind == TokenKind::word && syntax[i + 1].offset == last_end) {
      text.add(read_escape(syntax.text().substr(from, 2), false).value, {from, 2}, Kind::escape, quoting);
      ++last_end;
    } else {
      text.add(syntax.text().slice(from, last_end), {from, last_end - from}, Kind::copied, quoting);
    }
  }
  return text;
}

}  // namespace kernfit::embedded
