#include "embedded/text.h"

#include <algorithm>

namespace kernfit::embedded {

bool Text::has_holes() const { return std::ranges::any_of(pieces_, &Piece::is_hole); }

void Text::add(llvm::StringRef bytes, Span source, Piece::Kind kind, const Quoting& quoting) {
  const Piece piece{{bytes_.size(), bytes.size()}, source, kind, quoting};
  if (bytes.empty() && !piece.is_hole()) return;
  bytes_ += bytes;
  if (kind == Piece::Kind::copied && !pieces_.empty()) {
    Piece& last = pieces_.back();
    if (last.kind == kind && last.source.end() == source.offset && last.quoting == quoting) {
      last.bytes.length += bytes.size();
      last.source.length += source.length;
      return;
    }
  }
  pieces_.push_back(piece);
}

void Text::add(const Text& other, Span part) {
  for (const Piece& whole : other.pieces_in(part)) {
    const Piece piece = clipped(whole, part);
    add(other.bytes().substr(piece.bytes.offset, piece.bytes.length), piece.source, piece.kind,
        piece.quoting);
  }
}

void Text::set_quoting(bool Quoting::* format) {
  for (Piece& piece : pieces_) piece.quoting.*format = true;
}

llvm::ArrayRef<Piece> Text::pieces_in(Span part) const {
  const auto first = std::ranges::partition_point(pieces_, [&](const Piece& piece) {
    return piece.bytes.offset < part.offset && piece.bytes.end() <= part.offset;
  });
  const auto last = std::partition_point(first, pieces_.end(),
                                         [&](const Piece& piece) { return piece.bytes.offset < part.end(); });
  return pieces().slice(first - pieces_.begin(), last - first);
}

Span Text::source_of(Span part) const {
  if (bytes_.empty()) return {};
  part = {std::min(part.offset, bytes_.size() - 1), std::max<size_t>(part.length, 1)};
  const auto within = pieces_in(part).drop_while([](const Piece& piece) { return piece.bytes.length == 0; });
  Span span = clipped(within.front(), part).source;
  for (const Piece& piece : within.drop_front()) {
    if (piece.quoting.literal != within.front().quoting.literal || piece.source.offset < span.end()) break;
    span.length = clipped(piece, part).source.end() - span.offset;
  }
  return span;
}

Piece clipped(Piece piece, Span part) {
  const size_t begin = std::max(piece.bytes.offset, part.offset);
  const size_t length = std::min(piece.bytes.end(), part.end()) - begin;
  if (piece.kind == Piece::Kind::copied)
    piece.source = {piece.source.offset + begin - piece.bytes.offset, length};
  piece.bytes = {begin, length};
  return piece;
}

}  // namespace kernfit::embedded
