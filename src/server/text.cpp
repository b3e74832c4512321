#include "server/text.h"

namespace kernfit::server {
namespace {

// Those of the character that a byte of UTF-8 begins.
int code_units(unsigned char byte) { return byte >= 0xF0 ? 2 : (byte & 0xC0) != 0x80; }

}  // namespace

size_t Text::offset(lsp::Position position) const {
  const unsigned number = std::max(position.line, 0) + 1U;
  int64_t left = position.character;
  const llvm::StringRef before =
      lines_.line(number).take_while([&](char byte) { return (left -= code_units(byte)) >= 0; });
  return lines_.offset({number, 1}) + before.size();
}

lsp::Position Text::position(size_t offset) const {
  const auto [line, column] = lines_.position(offset);
  int character = 0;
  for (const char byte : bytes().substr(lines_.offset({line, 1}), column - 1)) character += code_units(byte);
  return {static_cast<int>(line - 1), character};
}

base::Span Text::span(const report::Location& where) const {
  const size_t start = lines_.offset({std::max(where.line, 1U), where.column});
  const llvm::StringRef rest = bytes().substr(start);
  return {start, std::min(rest.size(), where.length ? where.length : rest.find_first_of("\r\n"))};
}

std::string changed(std::string text, const lsp::TextDocumentContentChangeEvent& change) {
  if (!change.range) return change.text;
  const Text before(text);
  const size_t start = before.offset(change.range->start);
  text.replace(start, std::max(before.offset(change.range->end), start) - start, change.text);
  return text;
}

}  // namespace kernfit::server
