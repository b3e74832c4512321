#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <map>
#include <set>

#include "analysis/card_queries.h"
#include "analysis/splice.h"
#include "frontend/passes/pass.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/unreadable_code.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

bool holds(SourceRange range, SourceLocation at, const SourceManager& sources) {
  const auto [file, offset] = sources.getDecomposedLoc(at);
  return file == sources.getFileID(range.getBegin()) && sources.getFileOffset(range.getBegin()) <= offset &&
         offset <= sources.getFileOffset(range.getEnd());
}

bool is_surely_for_host(const frontend::Function& function, const frontend::Parsed& parsed) {
  return !function.device && !function.decl->isConstexpr() && !has_unknown_specifier(*function.decl, parsed);
}

// For each guard, whether it is in a function for the host. A lambda may be handed to the device whatever it
// is marked as, so one of those around the guard settles it too.
std::map<SourceLocation, bool> in_host_functions(llvm::ArrayRef<SourceRange> guards,
                                                 const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  std::set<SourceLocation> starts;
  for (const SourceRange guard : guards) starts.insert(guard.getBegin());
  std::map<SourceLocation, bool> answers;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.decl->getBody()) continue;
    const SourceRange body =
        sources.getExpansionRange(function.decl->getBody()->getSourceRange()).getAsRange();
    for (auto at = starts.lower_bound(body.getBegin()); at != starts.end() && holds(body, *at, sources); ++at)
      answers.try_emplace(*at, true).first->second &= is_surely_for_host(function, parsed);
  }
  return answers;
}

// What of a launch stands under the guard: the launch itself, or a number that it is configured with.
std::optional<report::Note> launch_under(SourceRange guard, const Context& context) {
  const SourceManager& sources = context.parsed.ast.getSourceManager();
  const Launches& launches = context.index.get<Launches>();
  for (const Launch& launch : llvm::concat<const Launch>(launches.all(), launches.opt_ins())) {
    if (frontend::has_mark(*launch.path.front().function, "device")) continue;
    if (holds(guard, sources.getExpansionLoc(launch.call->getBeginLoc()), sources))
      return report::Note{"this launch is under it",
                          context.parsed.locate(launch.call->getCallee()->getSourceRange())};
    const auto is_guarded = [&](const Stmt& part) {
      return isa<IntegerLiteral>(part) && holds(guard, sources.getSpellingLoc(part.getBeginLoc()), sources);
    };
    for (const Expr* size : launch.size_expressions())
      if (depends_on(*size, context.index, is_guarded))
        return report::Note{"this size comes from it, so the host and the kernel may disagree",
                            context.parsed.locate(size->getSourceRange())};
  }
  return std::nullopt;
}

// The uses in host functions of numbers that are defined elsewhere, as constants or by macros without
// arguments.
struct ConstantUse {
  SourceLocation definition;
  SourceRange use;
};

std::vector<ConstantUse> constants_in_host_code(const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  std::vector<ConstantUse> uses;
  for (const frontend::Function& function : parsed.functions) {
    if (function.decl->isTemplateInstantiation() || !is_surely_for_host(function, parsed)) continue;
    walk(function.decl->getBody(), [&](const Stmt& stmt) {
      const VarDecl* variable = isa<DeclRefExpr>(stmt) ? variable_of(cast<Expr>(stmt)) : nullptr;
      if (variable && variable->hasGlobalStorage() && variable->getType().isConstQualified() &&
          variable->getType()->isIntegerType())
        uses.push_back({sources.getExpansionLoc(variable->getLocation()), stmt.getSourceRange()});
      if (isa<IntegerLiteral>(stmt) && stmt.getBeginLoc().isMacroID())
        if (const CharSourceRange name = sources.getImmediateExpansionRange(stmt.getBeginLoc());
            name.getBegin() == name.getEnd())
          uses.push_back({sources.getSpellingLoc(stmt.getBeginLoc()), stmt.getSourceRange()});
      return !isa<LambdaExpr>(stmt);
    });
  }
  return uses;
}

std::optional<report::Note> constant_under(SourceRange guard, llvm::ArrayRef<ConstantUse> uses,
                                           const frontend::Parsed& parsed) {
  const SourceManager& sources = parsed.ast.getSourceManager();
  for (const auto& [definition, use] : uses)
    if (holds(guard, definition, sources) && !holds(guard, sources.getExpansionLoc(use.getBegin()), sources))
      return report::Note{"this number comes from it, so the host and the kernels may disagree",
                          parsed.locate(use)};
  return std::nullopt;
}

Findings check(const Context& context) {
  if (context.facts->guards_that_forget_the_host.empty()) return {};
  Findings findings;
  const std::vector<ConstantUse> constants = constants_in_host_code(context.parsed);
  auto inside = in_host_functions(context.facts->guards_that_forget_the_host, context.parsed);
  for (const SourceRange guard : context.facts->guards_that_forget_the_host) {
    const bool is_inside = inside[guard.getBegin()];
    auto use = is_inside ? std::nullopt : launch_under(guard, context);
    if (!is_inside && !use) use = constant_under(guard, constants, context.parsed);
    if (!is_inside && !use) continue;
    report::Finding& finding = findings.emplace_back(
        report::Finding{.rule = report::Rule::arch_macro_in_host,
                        .message = "host code tests __CUDA_ARCH__, which is never defined there",
                        .where = context.parsed.locate(guard.getBegin()),
                        .notes = {{"the host takes the same side whatever the card; ask "
                                   "cudaDeviceGetAttribute for cudaDevAttrComputeCapabilityMajor instead"}}});
    if (!text_around(guard, context.parsed)
             .take_until([](char c) { return c == '\n'; })
             .contains("__CUDA_ARCH__"))
      finding.label = "this macro is defined by a test of it";
    if (use) finding.notes.push_back(*use);
  }
  return findings;
}

}  // namespace

Checks arch_macro_in_host() { return {.cuda = check}; }

}  // namespace kernfit::rules
