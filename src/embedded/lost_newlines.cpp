// Adjacent literals and backslash continuations join their parts without a newline, so
//
//     "#define N 16"
//     "__kernel void f() {}"
//
// is one long directive. Yet a #define written over several literals is often meant to be one line. The
// evidence is in the seams: the places where the host file starts a new literal or line and the text does
// not. A directive or comment has swallowed code if it is complete at a seam and what follows is code that
// cannot belong to it.

#include "embedded/lost_newlines.h"

#include <algorithm>
#include <optional>

namespace kernfit::embedded {
namespace {

using llvm::ArrayRef;
using llvm::StringRef;
using Cause = LostNewline::Cause;

// How far past its start a directive or comment is examined.
constexpr size_t kMaxLineBytes = 16 << 10;

bool is_directive_name(StringRef word) {
  return llvm::is_contained(
      {"pragma", "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif"}, word);
}

bool ends_operand(const Token& token) {
  return token.kind != TokenKind::symbol || token.is_any({")", "]", "}", ";"});
}

class Finder {
 public:
  Finder(const Text& text, const KernelLanguage& language) : bytes_(text.bytes()), language_(language) {
    const ArrayRef<Piece> pieces = text.pieces();
    for (size_t i = 1; i < pieces.size(); ++i) {
      const Piece& before = pieces[i - 1];
      if (before.kind == Piece::Kind::unknown) unknowns_.push_back(before.bytes.offset);
      if (pieces[i].is_hole() || before.kind == Piece::Kind::unknown) continue;
      const bool same_literal = before.quoting.literal == pieces[i].quoting.literal;
      if (!same_literal || before.source.end() != pieces[i].source.offset)
        seams_.push_back(pieces[i].bytes.offset);
    }
  }

  std::vector<LostNewline> run() const {
    std::vector<LostNewline> lost;
    bool line_start = true;
    bool in_directive = false;
    for (Token token = token_at(0); token.kind != TokenKind::end;) {
      std::optional<LostNewline> found;
      if (!in_directive && starts_directive(token.offset)) {
        if (!line_start && follows_seam(token.offset))
          lost.push_back({Cause::late_directive,
                          {token.offset, token_at(token.end()).end() - token.offset},
                          seam_before(token.offset)});
        found = in_directive_at(token.offset);
        in_directive = true;
      } else if (bytes_.substr(token.offset).starts_with("//")) {
        found = in_comment_at(token.offset);
      }
      const bool ends_line = found || token.kind == TokenKind::line_end;
      line_start = ends_line || (line_start && token.kind == TokenKind::comment);
      in_directive &= !ends_line;
      if (found) lost.push_back(*found);
      token = token_at(found ? found->offset : resume_after(token));
    }
    return lost;
  }

 private:
  static size_t first_after(const std::vector<size_t>& offsets, size_t offset) {
    const auto found = std::ranges::upper_bound(offsets, offset);
    return found == offsets.end() ? StringRef::npos : *found;
  }

  // A word, number or `//` comment ends at a seam, as "enable" "__kernel" was not meant as one word.
  Token token_at(size_t offset) const {
    const size_t start = std::min(bytes_.size(), bytes_.find_first_not_of(" \t", offset));
    const bool runs_on = bytes_.substr(start).starts_with("/*") || bytes_.substr(start).starts_with("\"");
    const size_t seam = first_after(seams_, start);
    const Token token = next_token(runs_on ? bytes_ : bytes_.take_front(seam), start);
    return token.kind == TokenKind::end ? next_token(bytes_, start) : token;
  }

  size_t resume_after(const Token& token) const {
    return token.text.starts_with("//") ? next_token(bytes_, token.offset).end() : token.end();
  }

  size_t seam_before(size_t offset) const { return *std::prev(std::ranges::upper_bound(seams_, offset)); }

  bool follows_seam(size_t offset) const {
    const size_t blank = bytes_.take_front(offset).rtrim(" \t").size();
    return blank > 0 && first_after(seams_, blank - 1) <= offset;
  }

  bool starts_directive(size_t offset) const {
    return bytes_.substr(offset).starts_with("#") && is_directive_name(token_at(offset + 1).text);
  }

  // The rest of the line, as far as no unknown text could end it.
  StringRef line_at(size_t offset) const {
    const StringRef rest = bytes_.slice(offset, first_after(unknowns_, offset)).take_front(kMaxLineBytes);
    return rest.substr(0, std::min(rest.find('\n'), rest.find('\r')));
  }

  bool looks_like_code(size_t offset) const {
    const StringRef part = line_at(offset).take_front(first_after(seams_, offset) - offset);
    const StringRef code = part.substr(0, std::min(part.find("//"), part.find("/*"))).trim();
    if (code.empty()) return false;
    const size_t start = code.data() - bytes_.data();
    if (starts_directive(start) || language_.kernel_at(bytes_, start) ||
        StringRef(";{}").contains(code.back()))
      return true;
    const Token first = token_at(start);
    const bool controls = first.is_any({"if", "for", "while", "switch"}) && token_at(first.end()).is("(");
    const bool has_body = code.ends_with(")") && token_at(offset + part.size()).is("{");
    return controls || has_body || first.is_any({"__global", "__local", "__constant"});
  }

  std::optional<LostNewline> in_comment_at(size_t start) const {
    const StringRef line = line_at(start);
    const auto lost_at = [&](size_t offset) {
      return LostNewline{Cause::comment, {start, bytes_.slice(start, offset).rtrim().size()}, offset};
    };
    size_t previous = start;
    for (size_t seam = first_after(seams_, start); seam < start + line.size();
         seam = first_after(seams_, seam)) {
      // "//" "x = 1;" and "// f(a," "b);" comment code out on purpose.
      const StringRef part = bytes_.slice(previous, seam).trim();
      const StringRef comment = bytes_.slice(start, seam);
      const bool goes_on =
          part == "//" ||
          (previous == start && part.contains(" = ") && StringRef("=+*").contains(part.back())) ||
          (comment.count('(') > comment.count(')') && line.count('(') == line.count(')') &&
           statement_start(start, seam) == seam);
      if (!goes_on && looks_like_code(seam)) return lost_at(statement_start(start, seam));
      previous = seam;
    }
    // A program on one line has no seams to go by.
    if (line.size() != bytes_.trim().size() || !line.contains(';')) return std::nullopt;
    const std::vector<Kernel> kernels = language_.find_kernels(line);
    if (kernels.empty() || line.take_front(kernels[0].offset).trim("/ ").empty()) return std::nullopt;
    return lost_at(start + kernels[0].offset);
  }

  // The code at `seam` may go on from parts before it: "// sum" "x = a +" "b;".
  size_t statement_start(size_t comment, size_t seam) const {
    for (size_t before = 0; first_after(seams_, comment) < seam; seam = before) {
      before = seam_before(seam - 1);
      const StringRef part = bytes_.slice(before, seam).trim();
      if (part.starts_with("//") || (!part.empty() && part.find_first_of("=(*") == StringRef::npos)) break;
    }
    return seam;
  }

  // Those of a directive, up to its line's end or the `#` of the next directive.
  std::vector<Token> tokens_of(size_t start) const {
    const size_t end = start + line_at(start).size();
    std::vector<Token> tokens;
    for (Token token = token_at(start); token.offset < end; token = token_at(token.end())) {
      if (token.kind != TokenKind::comment) tokens.push_back(token);
      if (token.offset > start && starts_directive(token.offset)) break;
    }
    return tokens;
  }

  // The number of tokens in a directive whose grammar fixes it; 0 for the others.
  static size_t fixed_size(ArrayRef<Token> tokens) {
    const auto is = [&](size_t i, StringRef text) { return i < tokens.size() && tokens[i].is(text); };
    if (is(1, "else") || is(1, "endif")) return 2;
    if (is(1, "include") && is(2, "<"))
      return std::ranges::find(tokens, StringRef(">"), &Token::text) - tokens.begin() + 1;
    if (is(1, "include")) return tokens.size() > 2 && tokens[2].kind == TokenKind::string ? 3 : 0;
    if (is(1, "ifdef") || is(1, "ifndef") || is(1, "undef")) return 3;
    if (is(1, "pragma") && is(2, "OPENCL")) return is(3, "EXTENSION") ? 7 : 5;
    return 0;
  }

  std::optional<LostNewline> in_directive_at(size_t start) const {
    const std::vector<Token> tokens = tokens_of(start);
    if (tokens.size() < 3) return std::nullopt;
    const size_t fixed = fixed_size(tokens);
    const size_t size = fixed > 0                ? end_of_fixed(tokens, fixed)
                        : tokens[1].is("define") ? end_of_define(tokens)
                                                 : end_of_other(tokens);
    if (size == 0) return std::nullopt;
    const size_t end = tokens[size - 1].end();
    const size_t seam = first_after(seams_, end - 1);
    const size_t next = tokens[size].offset;
    return LostNewline{Cause::directive, {start, end - start}, seam <= next ? seam : next};
  }

  // Each end_of function gives the number of tokens that were meant, or 0 if all were.
  static size_t end_of_fixed(ArrayRef<Token> tokens, size_t size) {
    if (size < tokens.size() && tokens[size].is(";")) ++size;
    const auto is_code = [](const Token& token) {
      return token.is_any({";", "{", "}", "#", "(", "__kernel"});
    };
    return size < tokens.size() && llvm::any_of(tokens.drop_front(size), is_code) ? size : 0;
  }

  // The tokens from `first` on before which a directive could end: at a seam, with nothing left open.
  std::vector<size_t> breaks(ArrayRef<Token> tokens, size_t first) const {
    std::vector<size_t> found;
    int depth = 0;
    for (size_t i = 1; i < tokens.size(); ++i) {
      const Token& last = tokens[i - 1];
      depth +=
          static_cast<int>(last.is_any({"(", "[", "{"})) - static_cast<int>(last.is_any({")", "]", "}"}));
      const bool directive = starts_directive(tokens[i].offset);
      const bool starts_code = tokens[i].kind == TokenKind::word || tokens[i].is("}") || directive;
      const bool at_seam = first_after(seams_, last.end() - 1) <= tokens[i].offset;
      if (i >= first && depth == 0 && at_seam && starts_code && ends_operand(last)) found.push_back(i);
      if (directive) break;
    }
    return found;
  }

  // #if, #elif, and pragmas such as `unroll 4`.
  size_t end_of_other(ArrayRef<Token> tokens) const {
    if (tokens[2].is("unroll")) {
      const auto* loop =
          llvm::find_if(tokens, [](const Token& token) { return token.is_any({"for", "while", "do"}); });
      if (loop != tokens.end()) return loop - tokens.begin();
    }
    for (const size_t i : breaks(tokens, 3))
      if (!tokens[i - 1].is("defined") && looks_like_code(tokens[i].offset)) return i;
    return 0;
  }

  size_t end_of_define(ArrayRef<Token> tokens) const {
    const Token& name = tokens[2];
    size_t body = 3;
    if (tokens.size() > 3 && tokens[3].is("(") && tokens[3].offset == name.end())
      body = std::ranges::find(tokens, StringRef(")"), &Token::text) - tokens.begin() + 1;
    if (body >= tokens.size()) return 0;
    const ArrayRef<Token> parameters = tokens.slice(3, body - 3);
    const std::vector<size_t> candidates = breaks(tokens, body);
    if (candidates.empty()) return 0;
    // A macro that is used in its own body, or by nothing after it, was not meant to be this long.
    const StringRef after = bytes_.substr(tokens.back().end());
    const bool suspect = llvm::is_contained(llvm::map_range(tokens.drop_front(body),
                                                            [](const Token& token) { return token.text; }),
                                            name.text) ||
                         (unknowns_.empty() &&
                          !language_.find_kernels(bytes_.slice(name.offset, tokens.back().end())).empty() &&
                          !mentions(after, name.text));
    for (const size_t i : candidates) {
      const size_t offset = tokens[i].offset;
      if (starts_directive(offset)) return i;
      if (i == body && !parameters.empty()) continue;
      if (tokens[i - 1].kind == TokenKind::number && looks_like_code(offset)) return i;
      if (!suspect || tokens[i].is_any({"else", "while"})) continue;
      if (language_.kernel_at(bytes_, offset) ||
          (i > body && !continues_body(tokens.drop_front(i), parameters, tokens[i - 1])))
        return i;
    }
    return 0;
  }

  // Whether a further statement uses the macro's parameters, as in "t = a;" "a = b;".
  bool continues_body(ArrayRef<Token> rest, ArrayRef<Token> parameters, const Token& last) const {
    if (!last.is_any({";", "}"})) return false;
    const size_t seam = first_after(seams_, rest.front().offset);
    return llvm::any_of(rest.take_while([&](const Token& token) { return token.offset < seam; }),
                        [&](const Token& token) {
                          return token.kind == TokenKind::word &&
                                 std::ranges::find(parameters, token.text, &Token::text) != parameters.end();
                        });
  }

  StringRef bytes_;
  const KernelLanguage& language_;
  std::vector<size_t> seams_;
  std::vector<size_t> unknowns_;
};

}  // namespace

std::vector<LostNewline> find_lost_newlines(const Text& text, const KernelLanguage& language) {
  return Finder(text, language).run();
}

Text with_newlines(const Text& text, ArrayRef<LostNewline> lost) {
  Text result;
  size_t done = 0;
  for (const LostNewline& place : lost) {
    result.add(text, {done, place.offset - done});
    result.add("\n", {text.source_of({place.offset - 1, 1}).end(), 0}, Piece::Kind::supplied);
    done = place.offset;
  }
  result.add(text, text.from(done));
  return result;
}

}  // namespace kernfit::embedded
