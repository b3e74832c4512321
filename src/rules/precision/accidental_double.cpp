// Writes the findings for the sites of accidents.h. See accidental-double.md.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "analysis/live_code.h"
#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/precision/accidents.h"
#include "rules/precision/narrow.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using Kind = Term::Kind;
using Sink = Site::Sink;
using report::Finding;

// The first part that is a double in its own right, rather than by contact with another.
const Term* origin_of(const Term& term) {
  if (!term.expr->getType()->isDoubleType() && !term.computes()) return nullptr;
  if (term.kind == Kind::variable || (term.kind == Kind::constant && term.operands.empty())) return &term;
  for (const Term& operand : term.operands)
    if (const Term* origin = origin_of(operand)) return origin;
  return llvm::isa<clang::CallExpr>(term.expr) ? &term : nullptr;
}

bool has_float_source(const Term& term) {
  return term.kind == Kind::promoted || llvm::any_of(term.operands, has_float_source);
}

std::string message_for(const Site& site) {
  const bool floats_in = has_float_source(site.term);
  switch (site.sink) {
    case Sink::narrow_float:
      return floats_in ? "float in, float out, but computed in double"
                       : "a float result is computed in double";
    case Sink::comparison:
      return floats_in ? "a float is compared in double" : "float code compares in double";
    case Sink::integer:
      return "float code computes an integer through double";
    case Sink::deduced_result:
      return "float in, but the result is deduced as double";
    default:
      return "computed in double, though only float results depend on it";
  }
}

// The innermost macro whose body holds this token, and the outermost, which is what the user wrote.
void explain_macro(const frontend::Parsed& parsed, clang::SourceLocation at, Finding& finding) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  while (sources.isMacroArgExpansion(at)) at = sources.getImmediateSpellingLoc(at);
  if (!at.isMacroID()) return;
  const llvm::StringRef macro = clang::Lexer::getImmediateMacroName(at, sources, parsed.ast.getLangOpts());
  const report::Location definition = parsed.locate(sources.getSpellingLoc(at));
  finding.label = "this macro brings in a double";
  finding.notes.push_back({formatted(definition.line ? "`{0}` is defined here"
                                                     : "`{0}` is a double given by the compiler or its flags",
                                     macro),
                           definition});
}

void explain_origin(const frontend::Parsed& parsed, const Term& origin, Finding& finding) {
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(origin.expr)) {
    finding.label = formatted("with these arguments `{0}` is the double function",
                              call->getDirectCallee()->getNameAsString());
  } else if (origin.decl) {
    const char* what = origin.kind == Kind::constant                ? "constant"
                       : llvm::isa<clang::ParmVarDecl>(origin.decl) ? "parameter"
                       : llvm::isa<clang::FieldDecl>(origin.decl)   ? "member"
                                                                    : "variable";
    finding.label = formatted("this {0} is a double", what);
    finding.notes.push_back({formatted("`{0}` is declared here", origin.decl->getNameAsString()),
                             parsed.locate(origin.decl->getLocation())});
  } else {
    finding.label = "this literal is a double";
  }
  explain_macro(parsed, origin.expr->getExprLoc(), finding);
}

void explain_cost(const catalog::Platform& platform, Finding& finding) {
  const auto slowest = std::ranges::max_element(platform.gpus, {}, &catalog::Gpu::fp64_ratio);
  if (slowest != platform.gpus.end() && slowest->fp64_ratio)
    finding.notes.push_back(
        {formatted("{0} runs double at 1/{1} of its float rate", slowest->name, *slowest->fp64_ratio)});
}

Finding finding_for(const Context& context, const Site& site) {
  const Term* origin = origin_of(site.term);
  const clang::Expr& culprit = origin ? *origin->expr : *site.expr;
  Finding finding{report::Rule::accidental_double, message_for(site),
                  context.parsed.locate(culprit.getSourceRange())};
  if (origin) explain_origin(context.parsed, *origin, finding);
  explain_cost(context.platform, finding);
  return finding;
}

bool has_only_targets(const flags::Unit& unit, llvm::function_ref<bool(catalog::Target)> test) {
  const auto passes = [&](const flags::TargetEntry& entry) {
    return !entry.passes.empty() && llvm::all_of(entry.passes, test);
  };
  return !unit.targets.entries.empty() && llvm::all_of(unit.targets.entries, passes);
}

// The sites on one line of one statement, which are one expression to the reader.
struct Line {
  Finding finding{report::Rule::accidental_double};
  Proposal proposal;
};

bool overlap(const report::Fix& first, const report::Fix& second) {
  return llvm::any_of(first.edits, [&](const report::Edit& a) {
    return llvm::any_of(second.edits, [&](const report::Edit& b) {
      return a.file == b.file && a.offset <= b.offset + b.length && b.offset <= a.offset + a.length;
    });
  });
}

// The line's fix takes the safest edits; the others come up again once those are made. But edits that other
// lines share must show their worst here, or one of those lines would make them.
void join(Proposal& kept, Proposal other) {
  if (!other.fix || other.fix == kept.fix) return;
  if (!kept.fix || other.fix->safety < kept.fix->safety) std::swap(kept, other);
  if (!other.fix) return;
  const bool is_riskier = other.fix->safety > kept.fix->safety;
  if (is_riskier && !other.is_shared) return;
  if (overlap(*kept.fix, *other.fix)) {
    if (is_riskier) kept = std::move(other);
    return;
  }
  kept.is_shared |= other.is_shared;
  kept.fix->safety = other.fix->safety;
  if (other.fix->effect != kept.fix->effect) kept.fix->effect += "; " + other.fix->effect;
  kept.fix->description += "; " + other.fix->description;
  llvm::append_range(kept.fix->edits, other.fix->edits);
}

void check_function(const Context& context, const analysis::Body& body, bool also_on_host,
                    Findings& findings) {
  const flags::CompileFlags& flags = context.unit.flags;
  const bool blackwell =
      has_only_targets(context.unit, [](catalog::Target pass) { return pass.capability >= 100; });
  const Sites sites = sites_of(body);
  const auto accidents = accidental_sites(sites, body, {!flags.device_debug, flags.fast_math, blackwell});
  const bool demotes =
      has_only_targets(context.unit, [](catalog::Target pass) { return pass.capability < 13; });
  Narrower narrower(sites, body, {flags.fast_math, demotes, also_on_host});
  llvm::MapVector<std::pair<const clang::Stmt*, unsigned>, Line> lines;
  for (const Site& site : llvm::make_pointee_range(accidents)) {
    Line line{finding_for(context, site), narrower.propose(site)};
    if (!line.proposal.note.empty()) line.finding.notes.push_back({line.proposal.note});
    const auto [found, is_new] = lines.try_emplace({site.statement, line.finding.where.line}, line);
    if (is_new) continue;
    Line& first = found->second;
    if (line.finding.where < first.finding.where) std::swap(first, line);
    join(first.proposal, std::move(line.proposal));
  }
  for (Line& line : llvm::make_second_range(lines)) {
    line.finding.fix = std::move(line.proposal.fix);
    findings.push_back(std::move(line.finding));
  }
}

// Most device code has none, and then needs no index.
bool has_doubles(const clang::FunctionDecl& function) {
  const auto is_double = [](const clang::Stmt& stmt) {
    const auto* expr = llvm::dyn_cast<clang::Expr>(&stmt);
    return expr && analysis::is_double(expr->getType());
  };
  return llvm::any_of(analysis::code_of(function),
                      [&](const clang::Stmt* code) { return analysis::contains(code, is_double); });
}

// Under --expt-relaxed-constexpr, device code may call a constexpr function that has no __device__.
llvm::DenseSet<const clang::FunctionDecl*> host_constexpr_on_device(const Context& context) {
  llvm::DenseSet<const clang::FunctionDecl*> relaxed;
  if (!context.unit.flags.relaxed_constexpr) return relaxed;
  std::vector<const clang::FunctionDecl*> kernels;
  for (const frontend::Function& function : context.parsed.functions)
    if (function.kernel && !function.decl->isDependentContext()) kernels.push_back(function.decl);
  context.index.live_code().walk(kernels, [&](const clang::Stmt& stmt, const clang::FunctionDecl& within) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(&stmt);
    const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    // A constexpr function may itself be running at compile time only.
    const bool runs = !within.isConstexpr() || relaxed.contains(&within);
    if (runs && callee && callee->isConstexpr() && !call->isValueDependent() &&
        !call->isEvaluatable(context.parsed.ast))
      relaxed.insert(callee->getDefinition());
    return true;
  });
  return relaxed;
}

Findings check(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  // A template is judged as it is instantiated, and as written only if it never is.
  llvm::DenseSet<clang::SourceLocation> instantiated;
  for (const frontend::Function& function : parsed.functions)
    if (!function.decl->isDependentContext()) instantiated.insert(function.decl->getBody()->getBeginLoc());

  const auto relaxed = host_constexpr_on_device(context);

  Findings findings;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.device && !relaxed.contains(function.decl)) continue;
    if (function.decl->isDependentContext() && instantiated.contains(function.decl->getBody()->getBeginLoc()))
      continue;
    if (has_doubles(*function.decl))
      check_function(context, context.index.body(*function.decl), function.host, findings);
  }
  return findings;
}

}  // namespace

Checks accidental_double() { return {.cuda = check, .opencl = check}; }

}  // namespace kernfit::rules
