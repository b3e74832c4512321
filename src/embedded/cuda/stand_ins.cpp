// A program that is put together at run time is not C++ until then:
//
//     __global__ void scale({{type}}* x) { x[threadIdx.x % {{n}}] *= SIZE_0(x); }
//
// Each gap is filled by what its place calls for: float where a type stands, and a number elsewhere.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

#include "base/error.h"
#include "embedded/cuda.h"
#include "embedded/placeholders.h"

namespace kernfit::embedded::cuda {
namespace {

using llvm::ArrayRef;
using llvm::StringRef;

constexpr size_t kMaxNameBytes = 200;

const Token& token_at(ArrayRef<Token> tokens, size_t index) {
  static constexpr Token kOutside;
  return index < tokens.size() ? tokens[index] : kOutside;
}

// Whether the tokens around a name show that it is a type.
bool stands_for_type(ArrayRef<Token> tokens, size_t index) {
  const Token& before = token_at(tokens, index - 1);
  const Token& after = token_at(tokens, index + 1);
  const Token& next = token_at(tokens, index + 2);
  if (before.is_any({"const", "typedef", "__shared__", "__device__", "__constant__"}) ||
      token_at(tokens, index - 2).text.ends_with("_cast") || token_at(tokens, index - 3).is("using"))
    return true;
  const bool starts_declaration =
      before.kind == TokenKind::end ||
      before.is_any({"(", ",", ";", "{", "}", "inline", "static", "__forceinline__"});
  if (after.kind == TokenKind::word) return starts_declaration;
  if (after.is("*") && next.is_any({")", "*", "const", "__restrict__"})) return true;
  // `(T) x`, and `T* p =` at the start of a statement.
  if (before.is("(") && after.is(")") && token_at(tokens, index - 2).kind != TokenKind::word)
    return next.kind == TokenKind::word || next.kind == TokenKind::number || next.is("(");
  if (!starts_declaration || !after.is_any({"*", "&"})) return false;
  if (!before.is_any({"(", ","})) return true;
  // A parameter, if the parentheses are followed by a body and follow no keyword.
  size_t open = index;
  while (open > 0 && index - open < 1000 && !tokens[open].is_any({"(", ";", "{"})) --open;
  return token_at(tokens, open - 2).is_any({"void", "float", "double", "int", "bool", ")"}) &&
         token_at(tokens, open - 1).kind == TokenKind::word &&
         !token_at(tokens, open - 1).is_any({"if", "while", "for"});
}

class Completer {
 public:
  Completer(const Program& program, StringRef host)
      : written_(program.written),
        host_(host),
        tokens_(code_tokens(written_.bytes())),
        // With no sign of float anywhere in the file, the type is more likely double, in which nothing is
        // accidental.
        type_(host.contains("float32") || host.contains("<float") || host.contains("'float'") ||
                      host.contains("\"float\"") || !host.contains("double")
                  ? "float"
                  : "double") {}

  TranslationUnit run(bool may_lack_macros) && {
    std::string preamble = own_integer_types();
    if (may_lack_macros) preamble += missing_macros();
    const StringRef code = written_.bytes();
    if ((code.contains("torch::") || code.contains("at::Tensor")) && !code.contains("<torch/") &&
        !code.contains("<ATen/"))
      preamble += "#include <torch/types.h>\n";
    if (mentions(code, "assert")) preamble += "#include <assert.h>\n";
    if (may_lack_macros && code.contains("curand") && !code.contains("curand_kernel.h"))
      preamble += "#include <curand_kernel.h>\n";
    if (mentions(code, "printf")) preamble += "#include <stdio.h>\n";
    if (mentions(code, "half") && written_.has_holes()) preamble += "#include <cuda_fp16.h>\n";
    result_.assumes_types |= code.contains("__cupy_instantiate");
    result_.names_other_types =
        host_.count("double") > host_.count("accidental-double") ||
        llvm::any_of(std::array{"float64", "float16", "half", "int8", "uint8", "int16", "uint16"},
                     [&](StringRef type) { return mentions(host_, type); });
    result_.text.add(preamble, {written_.source_of({0, 1}).offset, 0}, Piece::Kind::supplied);

    // A placeholder that is a type in one place is a type in all, unless it is as nameless as "%s".
    llvm::StringSet<> types;
    for (const Piece& piece : written_.pieces())
      if (const auto index = token_of(piece);
          index && spelling(piece).size() > 2 &&
          (stands_for_type(tokens_, *index) || spelling(piece).contains_insensitive("type")))
        types.insert(spelling(piece));
    for (const Piece& piece : written_.pieces())
      result_.text.add(piece.is_hole() ? stand_in(piece, types) : bytes_of(piece), piece.source, piece.kind,
                       piece.quoting);
    if (const std::string uses = template_instances(); !uses.empty())
      result_.text.add("\nvoid __instantiate() {\n" + uses + "}\n",
                       {written_.source_of(written_.from(written_.bytes().size())).end(), 0},
                       Piece::Kind::supplied);
    return std::move(result_);
  }

 private:
  StringRef spelling(const Piece& piece) const {
    return host_.substr(piece.source.offset, piece.source.length);
  }
  StringRef bytes_of(const Piece& piece) const {
    return written_.bytes().substr(piece.bytes.offset, piece.bytes.length);
  }

  StringRef type_for(StringRef name) const {
    const std::string lower = name.lower();
    const bool is_integer = llvm::any_of(std::array{"index", "idx", "int_", "itype", "size_"},
                                         [&](StringRef word) { return StringRef(lower).contains(word); });
    return is_integer ? "int" : type_;
  }

  // The token that a hole is the whole of.
  std::optional<size_t> token_of(const Piece& piece) const {
    if (piece.kind != Piece::Kind::unknown) return std::nullopt;
    const auto found = std::ranges::lower_bound(tokens_, piece.bytes.offset, {}, &Token::offset);
    if (found == tokens_.end() || found->offset != piece.bytes.offset || !found->is(kUnknownName))
      return std::nullopt;
    return found - tokens_.begin();
  }

  // Outside functions, what is missing shows as errors if the kernels need it.
  void note_missing_code(const Piece& hole) {
    if (result_.missing_code) return;
    const StringRef before = written_.bytes().take_front(hole.bytes.offset);
    if (before.count('{') > before.count('}')) result_.missing_code = hole.source;
  }

  StringRef stand_in(const Piece& hole, const llvm::StringSet<>& types) {
    const auto index = token_of(hole);
    if (index && (types.contains(spelling(hole)) || stands_for_type(tokens_, *index))) {
      result_.assumes_types = true;
      const bool names_typedef = token_at(tokens_, *index - 1).is("typedef");
      return type_for(names_typedef ? token_at(tokens_, *index + 1).text : spelling(hole));
    }
    result_.assumes_values = true;
    if (bytes_of(hole) == "\n") note_missing_code(hole);
    if (index) {
      const Token& before = token_at(tokens_, *index - 1);
      const Token& after = token_at(tokens_, *index + 1);
      const bool fills_line = written_.bytes().take_front(hole.bytes.offset).rtrim(" \t").ends_with("\n") &&
                              written_.bytes().substr(hole.bytes.end()).ltrim(" \t").starts_with("\n");
      if (fills_line && !before.is_any({"(", ",", "=", "return"})) {
        note_missing_code(hole);
        return "";
      }
      // An operator, as in `x[i] ${op} y`.
      if (before.is("]") && (after.kind == TokenKind::word || after.kind == TokenKind::number)) return "+";
      const bool is_declared = token_at(tokens_, *index - 1).kind == TokenKind::word &&
                               !token_at(tokens_, *index - 1).is_any({"return", "case", "if", "unroll"}) &&
                               !token_at(tokens_, *index - 2).is("define");
      return is_declared || token_at(tokens_, *index + 1).is("(") ? bytes_of(hole)
                                                                  : StringRef(kAssumedNumber);
    }
    // The digits of a literal, as in `{scale}f` and `{n}.0f`, or else a part of a name.
    const StringRef before = written_.bytes().take_front(hole.bytes.offset);
    const StringRef suffix = written_.bytes().substr(hole.bytes.end()).take_while([](char c) {
      return is_word_byte(c) || c == '.';
    });
    // The suffix that chooses a library function's precision, as in `curand_uniform%(suffix)s(&state)`.
    const StringRef stem = before.substr(before.find_last_not_of("abcdefghijklmnopqrstuvwxyz_") + 1);
    if (bytes_of(hole) == kUnknownName && suffix.empty() &&
        (stem.starts_with("curand_") ||
         llvm::is_contained({"sin", "cos", "tan", "exp", "log", "pow", "sqrt", "fabs"}, stem))) {
      result_.assumes_types = true;
      return stem.starts_with("curand_") ? "" : "f";
    }
    if (bytes_of(hole) != kUnknownName || (!before.empty() && is_word_byte(before.back())))
      return bytes_of(hole);
    if (suffix.equals_insensitive("f")) return "7.0";
    return suffix.starts_with(".") || suffix.trim("uUlL").empty() ? StringRef(kAssumedNumber)
                                                                  : bytes_of(hole);
  }

  // NVRTC instantiates a kernel template for the names that the host gives it, such as "scale<float>". Where
  // the host spells none out, arguments are made up.
  std::string template_instances() {
    std::string uses;
    for (const Kernel& kernel : find_kernels(written_.bytes())) {
      if (kernel.name.empty() || written_.bytes().contains(kernel.name.str() + "<")) continue;
      const std::vector<std::string> guessed = guessed_arguments(kernel);
      if (guessed.empty()) continue;
      const size_t before = uses.size();
      const std::string opening = kernel.name.str() + "<";
      for (size_t at = host_.find(opening); at != StringRef::npos; at = host_.find(opening, at + 1)) {
        const StringRef name =
            host_.substr(at, kMaxNameBytes).take_until([](char c) { return c == '"' || c == '\''; });
        if (at > 0 && !is_word_byte(host_[at - 1]) && name.ends_with(">") &&
            name.find_first_of("{%$\n") == StringRef::npos)
          uses += formatted("(void)&{0};\n", name);
      }
      if (uses.size() > before) continue;
      uses += formatted("(void)&{0}<{1}>;\n", kernel.name, llvm::join(guessed, ", "));
      result_.assumes_types = true;
      result_.assumes_values |= llvm::is_contained(guessed, "1");
    }
    return uses;
  }

  // One for each parameter of the `template <...>` in front of a kernel.
  std::vector<std::string> guessed_arguments(const Kernel& kernel) const {
    const size_t end = std::ranges::lower_bound(tokens_, kernel.offset, {}, &Token::offset) - tokens_.begin();
    size_t begin = end;
    while (begin > 0 && !token_at(tokens_, begin).is_any({"template", ";", "{", "}"})) --begin;
    std::vector<std::string> arguments;
    for (size_t i = begin + 1; token_at(tokens_, begin).is("template") && i < end; ++i) {
      if (!tokens_[i].is_any({"<", ","})) continue;
      const StringRef name = token_at(tokens_, i + 2).text;
      arguments.emplace_back(!token_at(tokens_, i + 1).is_any({"class", "typename"}) ? "1"
                             : name == "I"                                           ? "int"
                                                                                     : type_for(name));
    }
    return arguments;
  }

  // NVRTC has no <stdint.h>, so programs declare these types themselves, and not always as the host does.
  std::string own_integer_types() const {
    std::string renames;
    bool in_typedef = false;
    for (const auto& [index, token] : llvm::enumerate(tokens_)) {
      in_typedef = token.is("typedef") || (in_typedef && !token.is(";"));
      const bool is_declared =
          (in_typedef && token_at(tokens_, index + 1).is(";")) || token_at(tokens_, index - 1).is("using");
      if (is_declared && token.text.ends_with("_t") &&
          base::starts_with_any(token.text, {"int", "uint", "size_", "ptrdiff_"}))
        renames += formatted("#define {0} __own_{0}\n", token.text);
    }
    return renames;
  }

  // Stand-ins for the names in capitals that the text never declares. Constants and types go in a namespace
  // of their own, so that a local of the same name hides them.
  std::string missing_macros() {
    struct Role {
      bool is_declared = false;
      bool is_type = false;
      bool is_called = false;
    };
    llvm::MapVector<StringRef, Role> roles;
    bool in_enum = false;
    for (const auto& [index, token] : llvm::enumerate(tokens_)) {
      in_enum = token.is("enum") || (in_enum && !token.is("}"));
      const Token& before = token_at(tokens_, index - 1);
      const Token& after = token_at(tokens_, index + 1);
      if (token.kind != TokenKind::word || !base::looks_like_macro(token.text) ||
          token.text.starts_with("_") || token.text.contains(kUnknownName) ||
          base::starts_with_any(token.text,
                                {"CUDA", "CUPY_", "FLT_", "DBL_", "INT_", "M_", "AT_", "C10_", "TORCH_"}) ||
          token.is_any({"NULL", "NAN", "INFINITY", "C"}))
        continue;
      Role& role = roles[token.text];
      role.is_declared |= in_enum || before.is_any({".", "->", "::"}) || after.is_any({"=", "["}) ||
                          (before.kind == TokenKind::word &&
                           !before.is_any({"return", "else", "case", "const", "typedef", "__shared__"}));
      role.is_type |= stands_for_type(tokens_, index);
      role.is_called |= after.is("(");
    }
    std::string text;
    for (const auto& [name, role] : roles) {
      if (role.is_declared) continue;
      (role.is_type ? result_.assumes_types : result_.assumes_values) = true;
      // `VALUE_4(tensor, n, c, y, x)` is how several projects write an element.
      text += formatted(
          "#ifndef {0}\n{1}\n#endif\n", name,
          role.is_type ? formatted("namespace __assumed {{ using {0} = {1}; }", name, type_for(name))
          : !role.is_called
              ? formatted("namespace __assumed {{ constexpr int {0} = {1}; }", name, kAssumedNumber)
          : name.starts_with("VALUE") ? formatted("#define {0}(array, ...) (array)[threadIdx.x]", name)
                                      : formatted("#define {0}(...) {1}", name, kAssumedNumber));
    }
    return text.empty() ? text : text + "namespace __assumed {}\nusing namespace __assumed;\n";
  }

  const Text& written_;
  StringRef host_;
  std::vector<Token> tokens_;
  StringRef type_;
  TranslationUnit result_;
};

}  // namespace

TranslationUnit complete(const Program& program, const Options& options, StringRef host) {
  return Completer(program, host).run(program.extent != Extent::whole || !options.complete);
}

}  // namespace kernfit::embedded::cuda
