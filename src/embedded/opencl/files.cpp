#include <llvm/ADT/STLExtras.h>

#include <array>

#include "embedded/evaluator.h"
#include "embedded/opencl.h"

namespace kernfit::embedded::opencl {

using llvm::StringRef;

bool is_kernel_file(StringRef path) {
  return path.ends_with_insensitive(".cl") || path.ends_with_insensitive(".ocl");
}

bool may_hold_program(StringRef text) {
  for (size_t at = 0; (at = find_fast(text, "kernel", at)) != StringRef::npos; ++at) {
    const StringRef after = text.substr(at + 6);
    if (!after.empty() && is_word_byte(after[0])) continue;
    StringRef next = after.take_front(200).ltrim();
    if (next.consume_front("\\n")) next = next.ltrim(" \t\r\n\"'\\");
    if (text.take_front(at).ends_with("__") || next.starts_with("void") || next.starts_with("__attribute"))
      return true;
    if (!next.empty() && is_word_byte(next[0]) && text.take_front(at).rtrim().ends_with("void")) return true;
  }
  return llvm::any_of(std::array{"OPENCL EXTENSION", "OPENCL FP_CONTRACT", "clBuildProgram", "pyopencl",
                                 "-cl-", ".cl\"", ".cl'", ".ocl"},
                      [&](StringRef mark) { return find_fast(text, mark) != StringRef::npos; });
}

bool is_quoted_program(StringRef text) {
  const Syntax syntax(text, Language::c);
  size_t first = 0;
  while (syntax[first].kind == TokenKind::directive) first = syntax.next(first);
  if (syntax[first].kind == TokenKind::string) return true;
  const Evaluator evaluator(syntax, language());
  for (size_t i = first; i < syntax.size(); i = syntax.next(i)) {
    if (syntax[i].is_any({"__kernel", "kernel", "{"})) return false;
    const bool is_constant =
        syntax[i].is("=") && syntax[i + 1].kind == TokenKind::string && syntax[i + 1].text.contains("kernel");
    if (is_constant || evaluator.stringified_at(i)) return true;
  }
  return false;
}

}  // namespace kernfit::embedded::opencl
