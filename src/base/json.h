#pragma once

#include <llvm/Support/JSON.h>

namespace kernfit::base {

// The error of parse_json. Its message is "path:line: cause".
struct JsonError : llvm::ErrorInfo<JsonError> {
  static inline char ID;  // NOLINT(readability-identifier-naming): LLVM asks for this name
  std::string path;
  unsigned line;
  std::string cause;

  JsonError(std::string path, unsigned line, std::string cause)
      : path(std::move(path)), line(line), cause(std::move(cause)) {}
  void log(llvm::raw_ostream& out) const override;
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

// Parses the text of the file at `path`, which may start with a byte order mark and nest 100 deep.
llvm::Expected<llvm::json::Value> parse_json(llvm::StringRef text, const std::string& path);

}  // namespace kernfit::base
