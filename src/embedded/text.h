#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "base/span.h"

namespace kernfit::embedded {

using base::Span;

// The literal that some bytes were written in, which decides how new text must be escaped there.
struct Quoting {
  enum class Style : uint8_t { c, c_raw, stringified, python, python_raw };

  Span literal;  // in the host file, with prefix and quotes; for a stringifying macro, its arguments
  Style style = Style::c;
  char quote = '"';
  bool triple = false;
  bool takes_commas = true;  // false for a stringifying macro that may have just one parameter
  bool percent = false;      // a printf format: % is written %%
  bool braces = false;       // an f-string or str.format: { and } are written twice

  bool operator==(const Quoting&) const = default;
};

// A run of a text's bytes that have one origin.
struct Piece {
  enum class Kind : uint8_t {
    copied,    // byte for byte
    escape,    // written otherwise: \n, %%, or a gap between stringified tokens
    supplied,  // written nowhere in the literal: a repair
    number,    // a hole: a number that is known only at run time
    unknown,   // a hole: any text, perhaps many lines
  };

  Span bytes;   // in the text; empty for a hole that has no stand-in
  Span source;  // in the host file
  Kind kind = Kind::copied;
  Quoting quoting;

  bool is_hole() const { return kind == Kind::number || kind == Kind::unknown; }
};

// The value of a host string as far as it is known, with the place in the host file of every byte.
// Look-ups take logarithmic time.
class Text {
 public:
  llvm::StringRef bytes() const { return bytes_; }
  llvm::ArrayRef<Piece> pieces() const { return pieces_; }
  bool has_holes() const;
  // What a copy takes.
  size_t memory() const { return bytes_.size() + pieces_.size() * sizeof(Piece); }

  void add(llvm::StringRef bytes, Span source, Piece::Kind kind, const Quoting& quoting = {});
  void add_hole(Span source, Piece::Kind kind = Piece::Kind::unknown) { add("", source, kind); }
  // Adds the bytes of `other` in `part`, and the holes from its start to just before its end. A part that
  // runs past the last byte takes the last holes too.
  void add(const Text& other, Span part);
  void add(const Text& other) { add(other, other.from(0)); }
  Span from(size_t offset) const { return {offset, bytes_.size() + 1 - offset}; }
  // Records that the text is used as a format.
  void set_quoting(bool Quoting::* format);

  // The pieces that `add(*this, part)` would take from.
  llvm::ArrayRef<Piece> pieces_in(Span part) const;
  // Where `part` was written. If it runs over several literals, the first of them.
  Span source_of(Span part) const;

 private:
  std::string bytes_;
  std::vector<Piece> pieces_;
};

// What lies of `piece` within `part` of its text.
Piece clipped(Piece piece, Span part);

}  // namespace kernfit::embedded
