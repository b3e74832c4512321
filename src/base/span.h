#pragma once

#include <compare>
#include <cstddef>

namespace kernfit::base {

// Consecutive bytes of a text or a binary.
struct Span {
  size_t offset = 0;
  size_t length = 0;

  static Span between(size_t begin, size_t end) { return {begin, end - begin}; }

  size_t end() const { return offset + length; }
  bool contains(size_t at) const { return at >= offset && at < end(); }
  bool contains(Span other) const { return offset <= other.offset && other.end() <= end(); }
  auto operator<=>(const Span&) const = default;
};

}  // namespace kernfit::base
