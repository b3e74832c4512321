#include "frontend/parser/configured.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/text.h"

namespace kernfit::frontend {
namespace {

using llvm::StringRef;

// autoheader says in the comment above each name what the script tests for it.
std::string definition_of(StringRef name, StringRef comment) {
  if (comment.contains("> header file"))
    return formatted("#if __has_include(<{0}>)\n#define {1} 1\n#endif",
                     comment.split('<').second.split('>').first, name);
  if (name.starts_with("PACKAGE") || name == "VERSION") return formatted("#define {0} \"\"", name);
  const bool is_on = name.ends_with("_CUDA") || name == "STDC_HEADERS" ||
                     (name.starts_with("HAVE_") && comment.contains("' function"));
  return is_on ? formatted("#define {0} 1", name) : "";
}

std::string without_placeholders(StringRef line) {
  std::string result;
  for (size_t at; (at = line.find('@')) != StringRef::npos;) {
    const size_t end = at + 1 + line.substr(at + 1).take_while(base::is_word_byte).size();
    const bool is_placeholder = end > at + 1 && line.substr(end).starts_with("@");
    result += is_placeholder ? line.take_front(at).str() + "0" : line.take_front(end).str();
    line = line.drop_front(end + is_placeholder);
  }
  return result + line.str();
}

}  // namespace

std::string configured_header(StringRef text) {
  std::string header;
  std::string comment;
  for (const StringRef line : llvm::split(text, '\n')) {
    StringRef rest = line.trim();
    const bool is_directive = rest.consume_front("#");
    const auto [directive, operands] = llvm::getToken(rest);
    const StringRef name = llvm::getToken(operands).first;
    if (is_directive && (directive == "undef" || directive == "cmakedefine" || directive == "mesondefine"))
      header += definition_of(name, comment);
    else if (is_directive && directive == "cmakedefine01")
      header += formatted("#define {0} {1}", name, name.ends_with("_CUDA") ? 1 : 0);
    else
      header += without_placeholders(line);
    header += '\n';
    if (is_directive || rest.empty())
      comment.clear();
    else
      comment += " " + rest.str();
  }
  return header;
}

}  // namespace kernfit::frontend
