#include "explain/scan/false_matches.h"

#include "catalog/cures.h"
#include "explain/reason/names.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;

// A compiler that quotes the name of an error code, or a line of source that handles it, reports no such
// error.
bool quotes_error_code(const Message& message) {
  const StringRef line = message.quote.text;
  return !is_about_a_name(message) && !message.quote.matched().trim().contains(' ') &&
         (words("quoted-code").occurs_in(line) ||
          (words("source-code").occurs_in(line) && !message.is_free_text && !words("error").occurs_in(line)));
}

// Clang words a missing name alike for host and device code, so only the file tells which it compiled.
bool is_intrinsic_in_host_file(const Message& message) {
  const StringRef line = message.quote.text;
  return message.quote.matched().starts_with("use of undeclared") && message["name"].starts_with("__") &&
         words("host-file").occurs_in(line) && !line.contains(".cu.");
}

// A build that says what it will do without has not failed.
bool is_optional_part(const Message& message) {
  const StringRef line = message.quote.text;
  const std::string around = line.str().erase(message.quote.begin, message.quote.length);
  return !message.is_free_text &&
         llvm::is_contained({Message::old_toolkit, Message::no_nvcc, Message::cmake_no_nvcc}, message.kind) &&
         !line.contains_insensitive("error") && words("carries-on").occurs_in(around);
}

}  // namespace

bool is_relevant(const Message& message) {
  if (message.kind == Message::unknown_builtin) return !catalog::opencl_builtin_cure(message["name"]).empty();
  // Programs that can do without a card say so in a warning.
  if (message.kind == Message::no_driver && words("warning").occurs_in(message.quote.text)) return false;
  if (is_about_a_name(message) && !misses_cuda_itself(message) && !mixes_float_and_double(message)) {
    const Subject subject = subject_of(message);
    if (!subject.feature && !subject.api && !is_left_behind(message)) return false;
  }
  return !words("stranger").occurs_in(message.quote.text) && !quotes_error_code(message) &&
         !is_intrinsic_in_host_file(message) && !is_optional_part(message);
}

}  // namespace kernfit::explain
