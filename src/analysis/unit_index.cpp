#include "analysis/unit_index.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "analysis/live_code.h"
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

struct UnitIndex::Results {
  llvm::DenseMap<const FunctionDecl*, std::unique_ptr<Body>> bodies;
  llvm::DenseMap<const FunctionDecl*, std::unique_ptr<ControlFlow>> control_flows;
  std::map<bool, LiveCode> live_code;
  std::optional<llvm::DenseMap<const Decl*, std::vector<Call>>> calls;
  std::optional<llvm::StringMap<int>> outside_device_code;  // how often each name occurs there
};

UnitIndex::UnitIndex(const frontend::Parsed& parsed, bool relocatable)
    : parsed_(parsed), relocatable_(relocatable), results_(std::make_unique<Results>()) {}

UnitIndex::~UnitIndex() = default;

const Body& UnitIndex::body(const FunctionDecl& function) const {
  std::unique_ptr<Body>& body = results_->bodies[&function];
  if (!body) body = std::make_unique<Body>(*this, function);
  return *body;
}

const ControlFlow& UnitIndex::control_flow(const FunctionDecl& function) const {
  std::unique_ptr<ControlFlow>& flow = results_->control_flows[&function];
  if (!flow) flow = std::make_unique<ControlFlow>(function);
  return *flow;
}

LiveCode& UnitIndex::live_code(bool optimised) const {
  return results_->live_code.try_emplace(optimised, *this, optimised).first->second;
}

llvm::ArrayRef<UnitIndex::Call> UnitIndex::calls_of(const FunctionDecl& function) const {
  auto& calls = results_->calls;
  if (!calls) {
    calls.emplace();
    for (const frontend::Function& caller : parsed_.functions)
      walk(caller.device ? caller.decl->getBody() : nullptr, [&](const Stmt& stmt) {
        if (const auto* call = dyn_cast<CallExpr>(&stmt); call && call->getDirectCallee())
          (*calls)[call->getDirectCallee()->getCanonicalDecl()].push_back({caller.decl, call});
        return true;
      });
  }
  const auto found = calls->find(function.getCanonicalDecl());
  return found == calls->end() ? llvm::ArrayRef<Call>() : llvm::ArrayRef(found->second);
}

bool is_exported(const FunctionDecl& function) {
  return function.isExternallyVisible() && !function.isInlined() &&
         function.getTemplateSpecializationKind() != TSK_ImplicitInstantiation;
}

bool UnitIndex::is_entry_point(const FunctionDecl& function) const {
  return frontend::is_kernel(function) || (relocatable_ && is_exported(function)) ||
         calls_of(function).empty();
}

bool UnitIndex::is_private_macro(llvm::StringRef name) const {
  const SourceManager& sources = parsed_.ast.getSourceManager();
  const llvm::StringRef file = sources.getBufferOrFake(sources.getMainFileID()).getBufferIdentifier();
  if (!parsed_.embedding && !file.ends_with_insensitive(".cu") && !embedded::opencl::is_kernel_file(file))
    return false;
  auto& counts = results_->outside_device_code;
  if (!counts) counts = count_names_outside_device_code(parsed_);
  return counts->lookup(name) == 1;  // its definition
}

}  // namespace kernfit::analysis
