#include "embedded/opencl.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded::opencl {
namespace {

using llvm::StringRef;

// OpenCL promises 1024 bytes of arguments, which no signature takes this much text to declare.
constexpr size_t kMaxSignatureBytes = 32 << 10;
// How far back along its line a pragma is searched for a `//`.
constexpr size_t kMaxPragmaBytes = 200;

bool is_qualifier(const Token& token) { return token.is_any({"__kernel", "kernel"}); }

// The token after a word and the parentheses that follow it, if any do.
Token after_attribute(StringRef text, Token token) {
  token = next_code(text, token);
  for (int depth = 0; (depth > 0 || token.is("(")) && token.kind != TokenKind::end && !is_qualifier(token);
       token = next_code(text, token))
    depth += static_cast<int>(token.is("(")) - static_cast<int>(token.is(")"));
  return token;
}

bool is_attribute(const Token& token) { return token.text.starts_with("__attribute"); }

// From the `(` of the parameters. Metal's kernels differ in their [[attributes]].
bool reaches_body(StringRef text, Token token) {
  bool may_open = false;
  for (; token.kind != TokenKind::end && !token.is(";") && !is_qualifier(token);
       token = next_code(text, token)) {
    if (token.is("{")) return may_open;
    if (text.substr(token.offset).starts_with("[[")) return false;
    may_open = token.is_any({")", "endif"}) || token.text.ends_with(kUnknownName);
  }
  return false;
}

}  // namespace

std::optional<Kernel> kernel_at(StringRef text, size_t offset) {
  text = text.take_front(offset + kMaxSignatureBytes);
  Token token = next_token(text, offset);
  const bool void_first = token.is("void");
  if (!void_first && !is_qualifier(token)) return std::nullopt;
  token = next_code(text, token);
  while (is_attribute(token) || (token.kind == TokenKind::word && base::looks_like_macro(token.text)))
    token = after_attribute(text, token);
  if (void_first ? !is_qualifier(token) : !token.is("void")) return std::nullopt;
  token = next_code(text, token);
  while (is_attribute(token)) token = after_attribute(text, token);
  Token name;
  for (; token.kind == TokenKind::word || token.is("##"); token = next_code(text, token)) {
    if (is_qualifier(token)) return std::nullopt;
    name = token;
  }
  if (name.text.empty() || !token.is("(") || !reaches_body(text, token)) return std::nullopt;
  return Kernel{offset, name.text};
}

std::vector<Kernel> find_kernels(StringRef text) {
  std::vector<Kernel> kernels;
  for (size_t at = text.find("kernel"); at != StringRef::npos; at = text.find("kernel", at + 1)) {
    // For want of a newline, `__kernel` may be glued to the word before it.
    const bool underscores = text.take_front(at).ends_with("__");
    if (!underscores && at > 0 && is_word_byte(text[at - 1])) continue;
    const size_t qualifier = underscores ? at - 2 : at;
    std::optional<Kernel> kernel = kernel_at(text, qualifier);
    if (StringRef before = text.take_front(qualifier).rtrim(); !kernel && before.consume_back("void"))
      kernel = kernel_at(text, before.size());
    if (kernel) kernels.push_back(*kernel);
  }
  return kernels;
}

KernelIndex::KernelIndex(StringRef text) {
  const std::vector<Token> tokens = code_tokens(text);
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto before = [&](size_t back) { return back <= i ? tokens[i - back].text : StringRef(";"); };
    open_ended_ |= tokens[i].is("##") || (tokens[i].is("include") && before(1) == "#");
    if (tokens[i].kind != TokenKind::word) continue;
    if (const auto kernel = is_qualifier(tokens[i]) ? kernel_at(text, tokens[i].offset) : std::nullopt) {
      if (std::exchange(words_[kernel->name], KernelLookup::present) != KernelLookup::present)
        names_.push_back(kernel->name.str());
      open_ended_ |= base::looks_like_macro(kernel->name);
    }
    // Any other use of a name may be a macro's argument.
    const bool plain_function =
        before(1) == "void" && llvm::is_contained({";", "}", "static", "inline"}, before(2));
    words_.try_emplace(tokens[i].text, plain_function ? KernelLookup::not_a_kernel : KernelLookup::unknown);
  }
}

KernelLookup KernelIndex::look_up(StringRef name) const {
  const KernelLookup found = words_.lookup(name);
  return open_ended_ && found != KernelLookup::present ? KernelLookup::unknown : found;
}

bool enables_extension(StringRef text, StringRef extension) {
  return any_mention(text, extension, [](StringRef before, StringRef after) {
    before = before.rtrim(" \t");
    after = after.ltrim(" \t");
    if (!before.consume_back("EXTENSION") || !after.consume_front(":")) return false;
    const StringRef line = before.take_back(kMaxPragmaBytes);
    return after.ltrim(" \t").starts_with("enable") && !line.substr(line.rfind('\n') + 1).contains("//");
  });
}

std::string guarded(StringRef text, StringRef pragma, StringRef extension) {
  if (extension.empty() || !text.contains("#if")) return pragma.str();
  return ("#ifdef " + extension + "\n" + pragma + "\n#endif").str();
}

}  // namespace kernfit::embedded::opencl
