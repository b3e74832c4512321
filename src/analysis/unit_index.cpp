#include "analysis/unit_index.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "embedded/opencl.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

llvm::StringMap<int> count_names_outside_device_code(const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  std::vector<SourceRange> device_code;
  for (const frontend::Function& function : parsed.functions)
    if (function.device)
      device_code.push_back(sources.getExpansionRange(function.decl->getSourceRange()).getAsRange());
  std::ranges::sort(device_code, std::less<SourceLocation>(), &SourceRange::getBegin);

  const FileID file = sources.getMainFileID();
  Lexer lexer(file, sources.getBufferOrFake(file), sources, parsed.ast.getLangOpts());
  llvm::StringMap<int> counts;
  llvm::ArrayRef<SourceRange> ahead = device_code;
  Token token;
  for (bool last = false; !last;) {
    last = lexer.LexFromRawLexer(token);
    const SourceLocation at = token.getLocation();
    ahead = ahead.drop_while([&](SourceRange range) { return range.getEnd() < at; });
    if (token.is(tok::raw_identifier) && (ahead.empty() || at < ahead.front().getBegin()))
      ++counts[token.getRawIdentifier()];
  }
  return counts;
}

}  // namespace

llvm::ArrayRef<UnitIndex::Call> UnitIndex::calls_of(const FunctionDecl& function) const {
  if (!calls_) {
    calls_.emplace();
    for (const frontend::Function& caller : parsed_.functions)
      walk(caller.device ? caller.decl->getBody() : nullptr, [&](const Stmt& stmt) {
        if (const auto* call = dyn_cast<CallExpr>(&stmt); call && call->getDirectCallee())
          (*calls_)[call->getDirectCallee()->getCanonicalDecl()].push_back({caller.decl, call});
        return true;
      });
  }
  const auto found = calls_->find(function.getCanonicalDecl());
  return found == calls_->end() ? llvm::ArrayRef<Call>() : llvm::ArrayRef(found->second);
}

bool UnitIndex::is_private_macro(llvm::StringRef name) const {
  const SourceManager& sources = parsed_.ast.getSourceManager();
  const llvm::StringRef file = sources.getBufferOrFake(sources.getMainFileID()).getBufferIdentifier();
  if (!parsed_.embedding && !file.ends_with_insensitive(".cu") && !embedded::opencl::is_kernel_file(file))
    return false;
  if (!outside_device_code_) outside_device_code_ = count_names_outside_device_code(parsed_);
  return outside_device_code_->lookup(name) == 1;  // its definition
}

}  // namespace kernfit::analysis
