// Writes the findings for the sites of accidents.h. See accidental-double.md.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/live_code.h"
#include "base/error.h"
#include "edits/shared.h"
#include "flags/options.h"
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

// A double in the text, and what one use of that text needs of it.
struct SharedDouble {
  enum class Use {
    double_data,           // it is meant to be double here
    must_stay,             // no spelling suits this use, as for integer data
    narrowed_generically,  // this use's fix spells it with a type that is double where the data is
  };

  std::string file;
  size_t offset = 0;
  Use use{};

  bool operator==(const SharedDouble&) const = default;
};

struct Facts {
  Findings findings;
  std::vector<SharedDouble> doubles;
};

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
  std::optional<report::Fix> fix;
};

bool overlap(const report::Fix& first, const report::Fix& second) {
  return llvm::any_of(first.edits, [&](const report::Edit& a) {
    return llvm::any_of(second.edits, [&](const report::Edit& b) {
      return a != b && a.file == b.file && a.offset <= b.offset + b.length && b.offset <= a.offset + a.length;
    });
  });
}

void append_once(std::string& list, llvm::StringRef separator, llvm::StringRef items) {
  for (const llvm::StringRef item : llvm::split(items, separator))
    if (!llvm::StringRef(list).contains(item)) list += (list.empty() ? "" : separator.str()) + item.str();
}

// A line has one fix, which is as safe as its worst part. Where two parts overlap, the inner one is made in
// the next round of --fix, so it counts too.
void join(std::optional<report::Fix>& kept, std::optional<report::Fix> other) {
  if (!other || other == kept) return;
  if (!kept) return kept.swap(other);
  if (other->safety > kept->safety) kept->effect.clear();
  if (other->safety >= kept->safety) append_once(kept->effect, "; ", other->effect);
  kept->safety = std::max(kept->safety, other->safety);
  append_once(kept->assumption, ", and ", other->assumption);
  if (kept->safety != report::Safety::likely) kept->assumption.clear();
  if (overlap(*kept, *other)) return;
  append_once(other->description, "; ", kept->description);
  kept->description = other->description;
  for (const report::Edit& edit : other->edits)
    if (!llvm::is_contained(kept->edits, edit)) kept->edits.push_back(edit);
}

// Notes where a site's doubles are written, in the file and in the bodies of macros.
void note_doubles(const Site& site, SharedDouble::Use use, const frontend::Parsed& parsed, Facts& facts) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  for_each_term(site.term, [&](const Term& term) {
    if (!is_double(term.expr->getType()) ||
        (!term.operands.empty() && !llvm::isa<clang::CallExpr>(term.expr)) || term.kind == Kind::deliberate)
      return;
    const clang::SourceLocation begin = term.expr->getBeginLoc();
    for (const clang::SourceLocation at : {sources.getFileLoc(begin), sources.getSpellingLoc(begin)})
      if (const auto place = parsed.edit(clang::CharSourceRange::getCharRange(at, at), "")) {
        const SharedDouble found{place->file, place->offset, use};
        if (facts.doubles.empty() || facts.doubles.back() != found) facts.doubles.push_back(found);
      }
  });
}

void check_function(const Context& context, const Body& body, bool also_on_host, SharedAnalyses& inputs,
                    Facts& facts) {
  using Use = SharedDouble::Use;
  const flags::CompileFlags& flags = context.unit.flags;
  const bool blackwell =
      has_only_targets(context.unit, [](catalog::Target pass) { return pass.capability >= 100; });
  const bool demotes =
      has_only_targets(context.unit, [](catalog::Target pass) { return pass.capability < 13; });
  const bool is_relaxed = flags.fast_math || llvm::is_contained(flags.macros, flags::kRelaxedFloatFlag);
  const Sites sites = sites_of(body);
  const std::vector<Intent> intents =
      classify(sites, body, {!flags.device_debug, flags.fast_math, blackwell});
  std::optional<Narrower> narrower;
  llvm::MapVector<std::pair<const clang::Stmt*, unsigned>, Line> lines;
  for (const auto [site, intent] : llvm::zip(llvm::reverse(sites.all), llvm::reverse(intents))) {
    if (intent == Intent::deliberate) note_doubles(site, Use::double_data, context.parsed, facts);
    if (intent == Intent::no_floats) note_doubles(site, Use::must_stay, context.parsed, facts);
    if (intent != Intent::accidental) continue;
    if (!narrower) narrower.emplace(sites, body, inputs, Deployment{is_relaxed, demotes, also_on_host});
    Proposal proposal = narrower->propose(site);
    if (!proposal.fix) note_doubles(site, Use::must_stay, context.parsed, facts);
    Line line{finding_for(context, site), std::move(proposal.fix)};
    if (!proposal.note.empty()) line.finding.notes.push_back({proposal.note});
    const auto [found, is_new] = lines.try_emplace({site.statement, line.finding.where.line}, line);
    if (is_new) continue;
    Line& first = found->second;
    if (line.finding.where < first.finding.where) std::swap(first.finding, line.finding);
    if (!proposal.note.empty() && !llvm::is_contained(first.finding.notes, report::Note{proposal.note}))
      first.finding.notes.push_back({proposal.note});
    join(first.fix, std::move(line.fix));
  }
  for (const Site& site : sites.all)
    if (narrower && narrower->narrows_generically(site))
      note_doubles(site, Use::narrowed_generically, context.parsed, facts);
  for (Line& line : llvm::make_second_range(lines)) {
    line.finding.fix = std::move(line.fix);
    facts.findings.push_back(std::move(line.finding));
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

std::optional<Facts> gather(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  // A template is judged as it is instantiated, and as written only if it never is.
  llvm::DenseSet<clang::SourceLocation> instantiated;
  for (const frontend::Function& function : parsed.functions)
    if (!function.decl->isDependentContext()) instantiated.insert(function.decl->getBody()->getBeginLoc());

  const auto relaxed = host_constexpr_on_device(context);

  SharedAnalyses inputs(context.unit.flags);
  Facts facts;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.device && !relaxed.contains(function.decl)) continue;
    if (function.decl->isDependentContext() && instantiated.contains(function.decl->getBody()->getBeginLoc()))
      continue;
    if (has_doubles(*function.decl))
      check_function(context, context.index.body(*function.decl), function.host, inputs, facts);
  }
  return facts.findings.empty() && facts.doubles.empty() ? std::nullopt : std::optional(std::move(facts));
}

// Fixes that share an edit, through a macro or a variable, are made together or not at all. So each gets the
// level of the worst, and the assumptions of all.
void label_by_worst_sharer(Findings& findings) {
  const std::vector<unsigned> sets = edits::sets_sharing_edits(findings);
  std::map<unsigned, report::Fix> worst;
  for (const auto [finding, set] : llvm::zip(findings, sets)) {
    if (!finding.fix) continue;
    report::Fix& known = worst.try_emplace(set, *finding.fix).first->second;
    if (finding.fix->safety > known.safety) known = *finding.fix;
    if (finding.fix->safety == known.safety) append_once(known.assumption, ", and ", finding.fix->assumption);
  }
  for (const auto [finding, set] : llvm::zip(findings, sets)) {
    if (!finding.fix) continue;
    const report::Fix& known = worst.at(set);
    if (finding.fix->safety < known.safety)
      finding.fix->effect = "where the same text is used again, " + known.effect;
    finding.fix->safety = known.safety;
    finding.fix->assumption = known.assumption;
  }
}

// A template, a header or a macro is one text for several uses, and a fix must suit them all.
Findings judge(llvm::ArrayRef<const Facts*> units) {
  using Use = SharedDouble::Use;
  std::map<std::pair<llvm::StringRef, size_t>, std::set<Use>> uses;
  Findings findings;
  for (const Facts* facts : units) {
    llvm::append_range(findings, facts->findings);
    for (const SharedDouble& each : facts->doubles) uses[{each.file, each.offset}].insert(each.use);
  }
  const auto harms_another_use = [&](const report::Edit& edit) {
    return edit.growth == 0 &&
           std::any_of(uses.lower_bound({edit.file, edit.offset}),
                       uses.lower_bound({edit.file, edit.offset + edit.length}), [](const auto& place) {
                         const std::set<Use>& all = place.second;
                         return all.contains(Use::must_stay) ||
                                (all.contains(Use::double_data) && !all.contains(Use::narrowed_generically));
                       });
  };
  for (Finding& finding : findings)
    if (finding.fix && llvm::any_of(finding.fix->edits, harms_another_use))
      withdraw_fix(finding,
                   "no automatic fix: this text is also compiled with other types, which need its double");
  label_by_worst_sharer(findings);
  return findings;
}

Findings judge_project(const Project&, llvm::ArrayRef<Published<Facts>> units) {
  return judge(llvm::map_to_vector(units, [](const Published<Facts>& unit) { return &unit.facts; }));
}

Findings check_opencl(const Context& context) {
  const std::optional<Facts> facts = gather(context);
  return facts ? judge({&*facts}) : Findings();
}

}  // namespace

Checks accidental_double() { return across_files<Facts, gather, judge_project>({.opencl = check_opencl}); }

}  // namespace kernfit::rules
