#include "embedded/kernels.h"

#include "embedded/lexer.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;

// OpenCL promises 1024 bytes of arguments, which no signature takes this much text to declare.
constexpr size_t kMaxSignatureBytes = 32 << 10;
// How far along its line a declaration's name is looked for.
constexpr size_t kMaxDeclarationBytes = 200;

bool is_qualifier(const Token& token) { return token.is_any({"__kernel", "kernel"}); }

// Among a stringifying macro's arguments, `\n` is a line end too.
Token next_code(StringRef text, const Token& token) {
  for (size_t offset = token.end();;) {
    const Token next = next_token(text, offset);
    const bool escaped = text.substr(next.offset).starts_with("\\n");
    if (next.kind != TokenKind::comment && next.kind != TokenKind::line_end && !escaped) return next;
    offset = next.end() + static_cast<size_t>(escaped);
  }
}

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

bool is_c_word(StringRef word) {
  return looks_like_macro(word) || word.contains('_') || llvm::any_of(word, llvm::isDigit) ||
         llvm::is_contained({"typedef", "struct", "union", "enum", "static", "inline", "const", "constant",
                             "extern", "unsigned", "void", "int", "uint", "long", "float", "double", "half"},
                            word);
}

// `test` gets the text before and after each mention.
bool any_mention(StringRef text, StringRef word, bool (*test)(StringRef, StringRef)) {
  for (size_t at = text.find(word); at != StringRef::npos; at = text.find(word, at + 1)) {
    const StringRef before = text.take_front(at);
    const StringRef after = text.substr(at + word.size());
    const bool starts = before.empty() || !is_word_byte(before.back()) || before.ends_with("-D");
    if (starts && (after.empty() || !is_word_byte(after[0])) && test(before, after)) return true;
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
  while (is_attribute(token) || (token.kind == TokenKind::word && looks_like_macro(token.text)))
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

bool is_prose(StringRef text) {
  int plain_words = 0;
  for (Token token = next_code(text, {}); token.kind != TokenKind::end; token = next_code(text, token)) {
    if (token.is_any({":", "`"}) || (token.is(".") && plain_words > 0)) return true;
    if (token.is_any({"#", "(", "{", ";", "=", "__kernel"})) break;
    plain_words = token.kind == TokenKind::word && !is_c_word(token.text) ? plain_words + 1 : 0;
    if (plain_words == 3) return true;
  }
  return false;
}

bool mentions(StringRef text, StringRef word) {
  return any_mention(text, word, [](StringRef, StringRef) { return true; });
}

bool may_define(StringRef text, StringRef name) {
  return any_mention(text, name, [](StringRef before, StringRef after) {
    if (before.rtrim(' ').ends_with("-D") || before.rtrim(" \t").ends_with("define")) return true;
    if (!before.empty() && StringRef("\"'").contains(before.back()) && after.starts_with(before.take_back()))
      return true;
    StringRef line = before.take_back(kMaxDeclarationBytes);
    line = line.substr(line.find_last_of("\n\"") + 1);
    const bool at_margin = line.empty() ? after.starts_with("(") : is_word_byte(line[0]) || line[0] == '}';
    return at_margin && line.find_first_of("(=/") == StringRef::npos;
  });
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
      open_ended_ |= looks_like_macro(kernel->name);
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

StringRef statement_around(StringRef text, size_t offset) {
  return text.slice(text.find_last_of(";{}", offset) + 1, text.find_first_of(";{}", offset));
}

bool enables_extension(StringRef text, StringRef extension) {
  return any_mention(text, extension, [](StringRef before, StringRef after) {
    before = before.rtrim(" \t");
    after = after.ltrim(" \t");
    if (!before.consume_back("EXTENSION") || !after.consume_front(":")) return false;
    const StringRef line = before.take_back(kMaxDeclarationBytes);
    return after.ltrim(" \t").starts_with("enable") && !line.substr(line.rfind('\n') + 1).contains("//");
  });
}

}  // namespace kernfit::embedded
