#include "base/json.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace kernfit::base {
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

void JsonError::log(llvm::raw_ostream& out) const {
  out << display_path(path) << ':' << line << ": " << cause;
}

llvm::Expected<llvm::json::Value> parse_json(llvm::StringRef text, const std::string& path) {
  text = text.substr(bom_length(text));
  if (too_deep(text))
    return llvm::make_error<JsonError>(path, 1, formatted("JSON nested deeper than {0} levels", kMaxDepth));
  auto value =
      llvm::json::isUTF8(text) ? llvm::json::parse(text) : llvm::json::parse(llvm::json::fixUTF8(text));
  if (value) return value;
  // LLVM writes "[line:column, byte=offset]: cause".
  const std::string message = llvm::toString(value.takeError());
  unsigned line = 1;
  llvm::StringRef(message).substr(1).consumeInteger(10, line);
  return llvm::make_error<JsonError>(path, line,
                                     "not valid JSON: " + llvm::StringRef(message).split("]: ").second.str());
}

}  // namespace kernfit::base
