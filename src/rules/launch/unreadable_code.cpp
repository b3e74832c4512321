#include "rules/launch/unreadable_code.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/splice.h"

namespace kernfit::rules {
namespace {

// From the start of the statement or declaration.
llvm::StringRef text_before(clang::SourceLocation at, const frontend::Parsed& parsed) {
  if (at.isInvalid()) return "";
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto [file, offset] = sources.getDecomposedExpansionLoc(at);
  const llvm::StringRef text = sources.getBufferData(file).take_front(offset);
  return text.substr(text.find_last_of(";{}") + 1);
}

}  // namespace

bool has_unknown_specifier(const clang::FunctionDecl& function, const frontend::Parsed& parsed) {
  const llvm::StringRef head = parsed.problems.empty() ? "" : text_before(function.getLocation(), parsed);
  return llvm::any_of(parsed.problems, [&](const frontend::Problem& problem) {
    const llvm::StringRef name = problem.subject;
    return name.size() > 1 && head.contains(name) && name == name.upper();
  });
}

bool has_unreadable_launch(const clang::FunctionDecl& kernel, const frontend::Parsed& parsed) {
  return kernel.getIdentifier() && llvm::any_of(parsed.problems, [&](const frontend::Problem& problem) {
           const llvm::StringRef statement = text_before(problem.at, parsed);
           return statement.contains("<<<") && analysis::count_word(statement, kernel.getName());
         });
}

}  // namespace kernfit::rules
