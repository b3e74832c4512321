#include "frontend/opencl/opencl_errors.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>

#include "embedded/lexer.h"

namespace kernfit::frontend {
namespace {

namespace diag = clang::diag;
using Kind = OpenclError::Kind;

// How far to either side of an error its line is read.
constexpr size_t kMaxContextBytes = 300;

Kind kind_of(unsigned id) {
  switch (id) {
    case diag::err_pp_file_not_found:
    case diag::err_pp_expects_filename:
      return Kind::missing_header;
    case diag::err_pp_hash_error:
      return Kind::error_directive;
    case diag::err_undeclared_var_use:
    case diag::err_undeclared_use:
      return Kind::unknown_name;
    case diag::err_unknown_typename:
      return Kind::unknown_type;
    default:
      return id < diag::DIAG_START_AST ? Kind::syntax : Kind::other;
  }
}

struct Line {
  llvm::StringRef before;  // the error
  llvm::StringRef after;
};

Line line_around(const clang::SourceManager& sources, clang::SourceLocation at) {
  if (at.isInvalid()) return {};
  const auto [file, offset] = sources.getDecomposedLoc(sources.getFileLoc(at));
  const llvm::StringRef text = sources.getBufferData(file);
  const llvm::StringRef before = text.take_front(offset).take_back(kMaxContextBytes);
  return {before.substr(before.find_last_of("\n;") + 1),
          text.substr(offset, kMaxContextBytes).split('\n').first};
}

// An undefined macro need not show as an unknown name: `void ATTRIBUTE f()`, `float x ALIGNED;`.
std::string undefined_macro_near(const Parsed& parsed, const Line& line) {
  std::vector<embedded::Token> tokens = embedded::code_tokens(line.before);
  tokens.erase(tokens.begin(), tokens.end() - std::min<size_t>(1, tokens.size()));
  llvm::append_range(tokens, llvm::ArrayRef(embedded::code_tokens(line.after)).take_front(2));
  for (const embedded::Token& token : tokens) {
    const llvm::StringRef name = token.text;
    if (token.kind == embedded::TokenKind::word && name.size() > 2 && base::looks_like_macro(name) &&
        !parsed.preprocessor.isMacroDefined(name))
      return name.str();
  }
  return "";
}

// Under `#ifndef SIZE`, text that is no code serves as an #error.
std::string undefined_macro_guarding(const Parsed& parsed, clang::SourceLocation at) {
  if (at.isInvalid()) return "";
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(sources.getFileLoc(at));
  const llvm::StringRef before = sources.getBufferData(file).take_front(offset).take_back(kMaxContextBytes);
  const std::vector<embedded::Token> tokens = embedded::code_tokens(before.rsplit('#').second);
  const bool asks_if_undefined = tokens.size() > 1 && tokens[0].is("ifndef");
  const bool negates =
      tokens.size() > 3 && tokens[0].is("if") && tokens[1].is("!") && tokens[2].is("defined");
  if (!asks_if_undefined && !negates) return "";
  const auto name =
      std::find_if(tokens.begin() + (negates ? 3 : 1), tokens.end(),
                   [](const embedded::Token& token) { return token.kind == embedded::TokenKind::word; });
  const bool is_first_statement =
      llvm::none_of(tokens, [](const embedded::Token& token) { return token.is_any({";", "{"}); });
  return name != tokens.end() && is_first_statement ? name->text.str() : "";
}

OpenclError error_of(const Parsed& parsed, const Problem& problem) {
  OpenclError error{kind_of(problem.id), problem.message, problem.subject, problem.where, problem.id};
  const Line line = line_around(parsed.ast.getSourceManager(), problem.at);
  if (error.kind == Kind::unknown_name) {
    error.is_size = line.before.count('[') > line.before.count(']');
    // `real x` within a function.
    const std::vector<embedded::Token> tokens = embedded::code_tokens(line.after);
    const bool declares =
        tokens.size() > 1 && tokens[0].is(error.name) &&
        (tokens[1].kind == embedded::TokenKind::word || (tokens[1].is("*") && line.before.trim().empty()));
    if (declares) error.kind = Kind::unknown_type;
    const llvm::StringRef before = line.before.rtrim();
    error.is_value =
        problem.at.isFileID() && !before.empty() && llvm::StringRef("=+-*/%<>[").contains(before.back());
  } else if (error.kind == Kind::syntax || problem.id == diag::err_typecheck_decl_incomplete_type) {
    error.name = undefined_macro_near(parsed, line);
    if (error.name.empty()) error.name = undefined_macro_guarding(parsed, problem.at);
  } else if (error.kind == Kind::other) {
    error.name.clear();
  }
  return error;
}

}  // namespace

std::vector<OpenclError> opencl_errors(const Parsed& parsed) {
  std::vector<OpenclError> errors;
  errors.reserve(parsed.problems.size());
  for (const Problem& problem : parsed.problems) errors.push_back(error_of(parsed, problem));
  return errors;
}

}  // namespace kernfit::frontend
