#include "embedded/cuda.h"

namespace kernfit::embedded::cuda {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral kQualifier = "__global__";
// A kernel takes at most 32 KiB of arguments, which no signature takes this much text to declare.
constexpr size_t kMaxSignatureBytes = 32 << 10;

bool contains_any(StringRef text, std::initializer_list<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) { return find_fast(text, word) != StringRef::npos; });
}

}  // namespace

std::optional<Kernel> kernel_at(StringRef text, size_t offset) {
  text = text.take_front(offset + kMaxSignatureBytes);
  Token last = next_token(text, offset);
  if (!last.is(kQualifier)) return std::nullopt;
  StringRef name;
  int depth = 0;
  for (Token token = next_code(text, last); token.kind != TokenKind::end && !token.is_any({";", kQualifier});
       last = std::exchange(token, next_code(text, token))) {
    if (token.is("(") && depth++ == 0 && last.kind == TokenKind::word && !last.text.starts_with("__"))
      name = last.text;
    depth -= static_cast<int>(token.is(")"));
    if (token.is("{") && depth == 0 && last.is(")")) return Kernel{offset, name};
  }
  return std::nullopt;
}

std::vector<Kernel> find_kernels(StringRef text) {
  std::vector<Kernel> kernels;
  for (size_t at = text.find(kQualifier); at != StringRef::npos; at = text.find(kQualifier, at + 1))
    if (const auto kernel = kernel_at(text, at)) kernels.push_back(*kernel);
  return kernels;
}

bool may_hold_program(StringRef text, Language host) {
  if (host == Language::python)
    return contains_any(text, {kQualifier, "ElementwiseKernel(", "ReductionKernel("});
  for (size_t at = 0; (at = find_fast(text, kQualifier, at)) != StringRef::npos; ++at) {
    const StringRef before = text.take_front(at).take_back(200);
    if (before.substr(before.rfind('\n') + 1).count('"') % 2 == 1) return true;
  }
  return contains_any(text, {kQualifier}) && contains_any(text, {"R\"", "nvrtcCreateProgram", "jitify"});
}

bool names_runtime_compiler(StringRef text) {
  return contains_any(text,
                      {"nvrtc", "cupy", "pycuda", "load_inline", "_compile_kernel", "cuda.core", "jitify"});
}

}  // namespace kernfit::embedded::cuda
