// The trace gives pairs of accesses by different lanes. Each pair is ordered by a __syncwarp in the innermost
// block that holds both, after the statement that holds the first. A statement that reads other lanes' slots
// and then writes its own, as `s[t] += s[t + 16]` does, is split in two.

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "base/error.h"
#include "frontend/passes/pass.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/feature_facts.h"
#include "rules/launch/lane_masks.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

constexpr int kVolta = 70;

// Code for an older target keeps its lanes in step on any card, but is about to be rebuilt if a newer card is
// named.
bool runs_lanes_apart(const Context& context) {
  const catalog::TargetSet built = demands_of(context.unit, context.platform).built;
  catalog::TargetSet wanted = built.empty() ? catalog::TargetSet::all() : built;
  if (built.empty() && context.platform.toolkit && context.platform.toolkit->major < 9) return false;
  if (built.empty() && !context.platform.gpus.empty()) wanted = {};
  for (const catalog::Gpu& gpu : context.platform.gpus)
    if (gpu.capability) wanted.insert({*gpu.capability});
  return llvm::any_of((wanted & context.facts->alike).list(),
                      [](catalog::Target target) { return target.capability >= kVolta; });
}

// The function that has to order the two accesses.
SourceLocation function_of(const Hazard& hazard, const Trace& trace) {
  return trace.steps[fork_of(hazard.first.step, hazard.second.step, trace.steps).common]
      .function->getBody()
      ->getBeginLoc();
}

// Puts a statement after one of several in a macro's body.
std::optional<Splice> after_in_macro(const Stmt& stmt, llvm::StringRef text, const ASTContext& ast) {
  const SourceManager& sources = ast.getSourceManager();
  SourceLocation end = stmt.getEndLoc();
  while (sources.isMacroArgExpansion(end)) end = sources.getImmediateExpansionRange(end).getEnd();
  if (!end.isMacroID()) return std::nullopt;
  const SourceLocation last = sources.getSpellingLoc(end);
  const auto [file, offset] = sources.getDecomposedLoc(last);
  const llvm::StringRef buffer = sources.getBufferData(file);
  llvm::StringRef rest = buffer.substr(offset + Lexer::MeasureTokenLength(last, sources, ast.getLangOpts()));
  if (buffer[offset] != '}') {
    rest = rest.ltrim(" \t");
    if (!rest.consume_front(";")) return std::nullopt;
  }
  const auto at = static_cast<unsigned>(buffer.size() - rest.size());
  return Splice{{file, at, at}, " " + text.str()};
}

// The repair of all the hazards of one function.
class Repair {
 public:
  explicit Repair(const Context& context) : context_(context), parsed_(context.parsed) {}

  bool needs_barrier = false;

  void add(const Hazard& hazard, const KernelTrace& traced) {
    const std::vector<Step>& steps = traced.trace.steps;
    const Fork fork = fork_of(hazard.first.step, hazard.second.step, steps);
    const Step& common = steps[fork.common];
    needs_barrier |= hazard.crosses_warps && traced.knows_shape;
    if (hazard.crosses_warps)
      edits_.assumptions.insert("a block is one warp; a larger one needs __syncthreads");
    if (fork.first >= 0 && steps[fork.first].function == common.function &&
        (isa<CompoundStmt>(common.stmt) || is_loop(*common.stmt))) {
      const Stmt* stmt = steps[fork.first].stmt;
      if (const auto* body = dyn_cast<CompoundStmt>(stmt); body && is_loop(*common.stmt))
        stmt = body->body_back();
      if (const auto* block = dyn_cast<CompoundStmt>(common.stmt); block && fork.second >= 0)
        stmt = last_chance(*block, *stmt, *steps[fork.second].stmt);
      change_of(*stmt, *common.function).syncs_after = true;
    } else if (hazard.is_exchange) {
      is_possible_ = false;
    } else if (const Expr* source = sides_of(*common.stmt).second;
               source && (fork.first < 0 || fork.second < 0) && !is_in(hazard.second.place, source) &&
               (fork.first >= 0 || is_in(hazard.first.place, source))) {
      change_of(*common.stmt, *common.function).splits = true;
    } else {
      assume_reads_first();
    }
  }

  void assume_reads_first() {
    edits_.assumptions.insert(
        "in one statement all lanes read before any writes, or the order does not matter");
  }

  std::optional<report::Fix> fix() && {
    // Inner statements first, as their braces close first.
    std::vector<Change> changes(llvm::make_second_range(changes_).begin(),
                                llvm::make_second_range(changes_).end());
    std::ranges::stable_sort(changes, {}, [&](const Change& change) {
      return std::pair(change.stmt->getEndLoc(),
                       -static_cast<int64_t>(change.stmt->getBeginLoc().getRawEncoding()));
    });
    if (needs_barrier || !is_possible_ ||
        !llvm::all_of(changes, [&](const Change& change) { return write(change); }))
      return std::nullopt;
    edits_.add({own_});
    return edits_.fix("__syncwarp between the writes and the reads", parsed_);
  }

 private:
  struct Change {
    const Stmt* stmt;
    const FunctionDecl* function;
    bool splits = false;
    bool syncs_after = false;
  };

  static bool is_in(const Expr* part, const Expr* whole) {
    return contains(whole, [&](const Stmt& stmt) { return &stmt == part; });
  }

  Change& change_of(const Stmt& stmt, const FunctionDecl& function) {
    return changes_.try_emplace(place_of(stmt), &stmt, &function).first->second;
  }

  // One __syncwarp just before the second statement serves all the accesses before it.
  const Stmt* last_chance(const CompoundStmt& block, const Stmt& first, const Stmt& second) const {
    const auto& convergence = context_.index.get<FullTraces>().convergence;
    const Stmt* chosen = &first;
    for (const Stmt* stmt :
         llvm::make_range(llvm::find(block.body(), &first), llvm::find(block.body(), &second))) {
      if (const auto* const known = changes_.find(place_of(*stmt));
          known != changes_.end() && known->second.syncs_after)
        return stmt;
      if (convergence.lookup(place_of(*stmt)).is_irregular !=
              convergence.lookup(place_of(first)).is_irregular ||
          crosses_conditional({first.getEndLoc(), stmt->getEndLoc()}, parsed_))
        break;
      if (!isa<DeclStmt>(stmt) && stmt->getEndLoc().isFileID()) chosen = stmt;
    }
    return chosen;
  }

  // Moves the right side into a statement of its own, which is returned.
  std::optional<std::string> split(const Change& change, const Body& body) {
    const Expr& source = *sides_of(*change.stmt).second;
    const auto extent = extent_of(source.getSourceRange(), parsed_);
    if (!extent || change.stmt->getBeginLoc().isMacroID() || !can_declare_before(*change.stmt, body) ||
        crosses_conditional(change.stmt->getSourceRange(), parsed_))
      return std::nullopt;
    const llvm::StringRef text = text_of(*extent, parsed_);
    const Expr* inner = sides_of(source).first;
    const VarDecl* variable = inner ? variable_of(*inner) : nullptr;
    const bool has_local = variable && !is_shared(*variable);
    const std::string name =
        has_local ? variable->getNameAsString() : body.fresh_name("partial", next_number_);
    own_.push_back({*extent, name});
    return has_local ? text.str() + ";" : formatted("const auto {0} = {1};", name, text);
  }

  bool write(const Change& change) {
    const Body& body = context_.index.body(*change.function);
    const LaneMask mask = context_.index.get<LaneMasks>().at(*change.stmt, *change.function);
    const std::string sync = formatted("__syncwarp({0});", mask.text == kFullMask ? "" : mask.text);
    std::vector<std::string> before, after;
    if (change.syncs_after) after = {sync};
    if (const auto read = change.splits ? split(change, body) : std::nullopt)
      before = {*read, sync};
    else if (change.splits)
      assume_reads_first();
    if (before.empty() && after.empty()) return true;
    const Stmt* owner = body.parent(*change.stmt);
    // A #pragma and its loop are one statement.
    const Stmt* stmt = change.stmt;
    if (isa_and_nonnull<AttributedStmt>(owner)) stmt = std::exchange(owner, body.parent(*owner));
    auto splices = owner ? surround(*stmt, *owner, before, after, parsed_) : std::nullopt;
    if (!splices && before.empty() && mask.needs.splices.empty() && isa_and_nonnull<CompoundStmt>(owner))
      if (const std::optional<Splice> inside = after_in_macro(*stmt, sync, parsed_.ast)) {
        splices = {*inside};
        edits_.assumptions.insert("the same lanes take part wherever the macro is used");
      }
    if (!splices) return false;
    edits_.add(mask.needs);
    for (const Splice& splice : *splices) {
      if (const auto same = std::ranges::find(own_, splice.extent, &Splice::extent); same != own_.end())
        same->text += splice.text;
      else if (!splice.text.empty())
        own_.push_back(splice);
    }
    return true;
  }

  const Context& context_;
  const frontend::Parsed& parsed_;
  llvm::MapVector<Place, Change> changes_;
  Splices own_;
  WarpEdits edits_;
  int next_number_ = 1;
  bool is_possible_ = true;
};

// The full traces in which each function has an exchange, by where its body starts.
struct Exchanges {
  explicit Exchanges(const UnitIndex& unit) {
    for (const KernelTrace& traced : unit.get<FullTraces>().all)
      for (const Hazard& hazard : traced.trace.hazards)
        if (hazard.is_exchange) in[function_of(hazard, traced.trace)].insert(&traced);
  }

  std::map<SourceLocation, llvm::SetVector<const KernelTrace*>> in;
};

report::Finding finding_for(const Hazard& hazard, const Trace& trace, const Context& context) {
  const SourceLocation function = function_of(hazard, trace);
  const Fork fork = fork_of(hazard.first.step, hazard.second.step, trace.steps);
  // An access in a callee is shown by the statement that leads to it.
  const auto shown = [&](const Access& access, int branch) {
    const bool is_here = trace.steps[access.step].function == trace.steps[fork.common].function;
    const bool has_statement =
        branch >= 0 && trace.steps[branch].function == trace.steps[fork.common].function;
    return (is_here ? access.place : trace.steps[has_statement ? branch : fork.common].stmt)
        ->getSourceRange();
  };
  const frontend::Parsed& parsed = context.parsed;
  report::Finding finding{
      .rule = report::Rule::warp_lockstep,
      .message = "lanes exchange data through shared memory with no synchronisation",
      .where = parsed.locate(shown(hazard.second, fork.second)),
      .label = formatted("lane {0} reads what lane {1} wrote", hazard.second_lane, hazard.first_lane),
      .notes = {{"written here, with no __syncwarp or __syncthreads in between",
                 parsed.locate(shown(hazard.first, fork.first))},
                {hazard.second.place->getType().isVolatileQualified()
                     ? "from capability 7.0 the lanes of a warp need not keep in step, and volatile does not "
                       "make them"
                     : "the compiler may keep these values in registers, and from capability 7.0 the lanes "
                       "of a warp need not keep in step"}}};
  Repair repair(context);
  auto& exchanges = context.index.get<Exchanges>().in;
  for (const KernelTrace* traced : exchanges[function])
    for (const Hazard& other : traced->trace.hazards) {
      const SourceLocation owner = function_of(other, traced->trace);
      if (owner == function) repair.add(other, *traced);
      if (!exchanges[owner].contains(traced)) repair.assume_reads_first();
    }
  if (repair.needs_barrier)
    finding.notes.push_back({"other warps take part too, so this needs __syncthreads"});
  if (!context.platform.toolkit || context.platform.toolkit->major >= 9)
    finding.fix = std::move(repair).fix();
  return finding;
}

Findings check(const Context& context) {
  if (!runs_lanes_apart(context)) return {};
  Findings findings;
  llvm::DenseSet<SourceLocation> reported;
  for (const KernelTrace& traced : context.index.get<QuickTraces>().all)
    for (const Hazard& hazard : traced.trace.hazards)
      if (reported.insert(function_of(hazard, traced.trace)).second)
        findings.push_back(finding_for(hazard, traced.trace, context));
  return findings;
}

}  // namespace

Checks warp_lockstep() { return {.cuda = check}; }

}  // namespace kernfit::rules
