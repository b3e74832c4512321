#include "frontend/parser/launches.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using llvm::dyn_cast;
using TokenRange = llvm::ArrayRef<Token>;

constexpr llvm::StringLiteral kConfigure = "__kernfit_launch";  // declared in builtin/nvcc.h

// How many of the first tokens spell `<<<`; 0 if they do not.
size_t opening_length(TokenRange tokens) {
  size_t length = 0;
  int angles = 0;
  for (; length < tokens.size() && opening_angles(tokens[length]) > 0; ++length)
    angles += opening_angles(tokens[length]);
  return angles == 3 ? length : 0;
}

struct Configuration {
  Tokens tokens;
  clang::SourceLocation closing;  // of the last token of `>>>`
  TokenRange arguments;           // with their parentheses
};

// `tokens` follow a `<<<`.
std::optional<Configuration> read_configuration(TokenRange tokens) {
  size_t end = 0;
  int angles = 0;
  for (int depth = 0; end < tokens.size() && (angles < 3 || tokens[end].isNot(tok::l_paren)); ++end) {
    depth += nesting_change(tokens[end]);
    if (depth < 0 || (depth == 0 && tokens[end].is(tok::semi))) return std::nullopt;
    angles = depth == 0 && closing_angles(tokens[end]) > 0 ? angles + closing_angles(tokens[end]) : 0;
  }
  size_t last = end;
  for (int depth = 0; last < tokens.size() && (depth += nesting_change(tokens[last])) > 0;) ++last;
  if (last == tokens.size()) return std::nullopt;

  Configuration result{tokens.take_front(end), tokens[end - 1].getLocation(),
                       tokens.slice(end, last + 1 - end)};
  // In `size<int>>>>`, the first bracket is the template's.
  const clang::SourceLocation surplus = tokens[end - 1].getLocation();
  while (!result.tokens.empty() && closing_angles(result.tokens.back()) > 0) result.tokens.pop_back();
  result.tokens.insert(result.tokens.end(), angles - 3, make_token(tok::greater, surplus));
  return result;
}

bool configures_launch(const clang::CallExpr& call) {
  const clang::Expr* callee = call.getCallee()->IgnoreImplicit();
  clang::DeclarationName name;
  if (const auto* resolved = dyn_cast<clang::DeclRefExpr>(callee)) name = resolved->getNameInfo().getName();
  if (const auto* unresolved = dyn_cast<clang::UnresolvedLookupExpr>(callee)) name = unresolved->getName();
  return name.getAsIdentifierInfo() && name.getAsIdentifierInfo()->getName() == kConfigure;
}

const clang::Expr* written_argument(const clang::CallExpr& call, unsigned index) {
  return index < call.getNumArgs() && !call.getArg(index)->isDefaultArgument() ? call.getArg(index) : nullptr;
}

}  // namespace

void rewrite_launches(Tokens& tokens, clang::Preprocessor& preprocessor) {
  Tokens result;
  const Token* copied = tokens.data();
  for (size_t at = 1; at < tokens.size(); ++at) {
    if (opening_angles(tokens[at]) == 0 || opening_angles(tokens[at - 1]) > 0 ||
        tokens[at - 1].is(tok::kw_operator))
      continue;
    const size_t opening = opening_length(TokenRange(tokens).drop_front(at));
    auto found = opening ? read_configuration(TokenRange(tokens).drop_front(at + opening)) : std::nullopt;
    if (!found) continue;
    Token name = make_token(tok::identifier, tokens[at].getLocation());
    name.setIdentifierInfo(preprocessor.getIdentifierInfo(kConfigure));
    llvm::append_range(result, TokenRange(copied, &tokens[at]));
    llvm::append_range(result, found->arguments);
    result.insert(result.end(), {make_token(tok::comma, found->closing), name,
                                 make_token(tok::l_paren, name.getLocation())});
    llvm::append_range(result, found->tokens);
    result.push_back(found->arguments.back());
    copied = found->arguments.end();
    at = copied - tokens.data();
  }
  if (result.empty()) return;
  llvm::append_range(result, TokenRange(copied, TokenRange(tokens).end()));
  tokens = std::move(result);
}

std::vector<Launch> launches_in(const clang::Stmt* code) {
  std::vector<Launch> launches;
  // A kernel's call and its configuration end with the same parenthesis, and the call is visited first.
  llvm::DenseMap<clang::SourceLocation, const clang::CallExpr*> calls;
  for (llvm::SmallVector<const clang::Stmt*> stack{code}; !stack.empty();) {
    const clang::Stmt* statement = stack.pop_back_val();
    if (!statement || llvm::isa<clang::LambdaExpr>(statement)) continue;
    if (const auto* call = dyn_cast<clang::CallExpr>(statement)) {
      const clang::CallExpr*& kernel = calls[call->getRParenLoc()];
      if (!configures_launch(*call))
        kernel = call;
      else if (kernel && call->getNumArgs() >= 2)
        launches.push_back({kernel, call->getArg(0), call->getArg(1), written_argument(*call, 2),
                            written_argument(*call, 3), call->getBeginLoc()});
    }
    const size_t first = stack.size();
    llvm::append_range(stack, statement->children());
    std::reverse(stack.begin() + first, stack.end());
  }
  return launches;
}

}  // namespace kernfit::frontend
