#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/card_queries.h"
#include "frontend/passes/pass.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

bool holds(SourceRange range, SourceLocation at, const SourceManager& sources) {
  const auto [file, offset] = sources.getDecomposedLoc(at);
  return file == sources.getFileID(range.getBegin()) && sources.getFileOffset(range.getBegin()) <= offset &&
         offset <= sources.getFileOffset(range.getEnd());
}

// A lambda may be handed to the device whatever it is marked as, so one of those settles it too.
bool is_in_host_function(SourceLocation at, const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  bool found = false;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.decl->getBody() ||
        !holds(sources.getExpansionRange(function.decl->getBody()->getSourceRange()).getAsRange(), at,
               sources))
      continue;
    if (function.device || function.decl->isConstexpr()) return false;
    found = true;
  }
  return found;
}

// What of a launch stands under the guard: the launch itself, or a number that it is configured with.
std::optional<report::Note> launch_under(SourceRange guard, const Context& context) {
  const SourceManager& sources = context.parsed.ast.getSourceManager();
  for (const Launch& launch : context.index.get<Launches>().all()) {
    if (frontend::has_mark(*launch.path.front().function, "device")) continue;
    if (holds(guard, sources.getExpansionLoc(launch.call->getBeginLoc()), sources))
      return report::Note{"this launch is under it",
                          context.parsed.locate(launch.call->getCallee()->getSourceRange())};
    const auto is_guarded = [&](const Stmt& part) {
      return isa<IntegerLiteral>(part) && holds(guard, sources.getSpellingLoc(part.getBeginLoc()), sources);
    };
    for (const Expr* size : {launch.grid_expr, launch.block_expr, launch.shared_expr})
      if (size && depends_on(*size, context.index, is_guarded))
        return report::Note{"this size comes from it, so the host and the kernel may disagree",
                            context.parsed.locate(size->getSourceRange())};
  }
  return std::nullopt;
}

Findings check(const Context& context) {
  Findings findings;
  for (const SourceRange guard : context.facts->guards_that_forget_the_host) {
    const bool is_inside = is_in_host_function(guard.getBegin(), context.parsed);
    const auto launch = is_inside ? std::nullopt : launch_under(guard, context);
    if (!is_inside && !launch) continue;
    report::Finding& finding = findings.emplace_back(
        report::Finding{.rule = report::Rule::arch_macro_in_host,
                        .message = "host code tests __CUDA_ARCH__, which is never defined there",
                        .where = context.parsed.locate(guard.getBegin()),
                        .notes = {{"the host takes the same side whatever the card; ask "
                                   "cudaDeviceGetAttribute for cudaDevAttrComputeCapabilityMajor instead"}}});
    if (launch) finding.notes.push_back(*launch);
  }
  return findings;
}

}  // namespace

Checks arch_macro_in_host() { return {.cuda = check}; }

}  // namespace kernfit::rules
