#include "flags/json_file.h"

#include "base/error.h"

namespace kernfit::flags {
namespace {

// LLVM's parser recurses, so the depth is checked first.
constexpr int kMaxDepth = 100;

bool too_deep(llvm::StringRef text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
  }
  return depth > kMaxDepth;
}

}  // namespace

std::optional<llvm::json::Value> parse_json(const Document& document, SyntaxError& error) {
  const llvm::StringRef text = whole(document).text();
  if (too_deep(text)) {
    error = {whole(document).front(), formatted("JSON nested deeper than {0} levels", kMaxDepth)};
    return std::nullopt;
  }
  auto value =
      llvm::json::isUTF8(text) ? llvm::json::parse(text) : llvm::json::parse(llvm::json::fixUTF8(text));
  if (value) return std::move(*value);
  // LLVM writes "[line:column, byte=offset]: cause".
  const std::string message = llvm::toString(value.takeError());
  unsigned line = 1;
  llvm::StringRef(message).substr(1).consumeInteger(10, line);
  error = {{&document, document.lines().offset({line, 1}), 1},
           "not valid JSON: " + llvm::StringRef(message).split("]: ").second.str()};
  return std::nullopt;
}

llvm::Expected<llvm::json::Value> parse_json(const Document& document) {
  SyntaxError error;
  if (auto value = parse_json(document, error)) return std::move(*value);
  return failure("{0}: {1}", error.where.describe(), error.cause);
}

}  // namespace kernfit::flags
