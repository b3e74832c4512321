// Threads that skip a synchronisation and then leave the kernel are not waited for, which is why an early
// return is harmless. Those that go on to wait somewhere else are the fault.

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/lane_masks.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// The threads that a call waits for, and that surely went the other way.
Threads missing_at(const Synchronisation& sync, const Guard& guard, size_t count) {
  Threads missing = guard.absent & ~sync.present;
  for (size_t thread = 0; !sync.is_barrier && thread < count; ++thread)
    if (!(sync.mask.value_or(0) >> (thread % kWarpSize) & 1) || !lanes_of(sync.present, thread / kWarpSize))
      missing.reset(thread);
  return missing;
}

bool is_split_by_bound(const Synchronisation& sync, const Guard& guard) {
  return sync.is_barrier ? guard.bound != Varies::by_block
                         : guard.bound == Varies::by_lane && sync.mask == UINT32_MAX;
}

const Guard* guard_of(const Synchronisation& sync, const Stmt* branch) {
  const auto found = std::ranges::find(sync.guards, branch, &Guard::branch);
  return found == sync.guards.end() ? nullptr : &*found;
}

llvm::StringRef name_of(const Synchronisation& sync) { return sync.call->getDirectCallee()->getName(); }

// Calls of one kind pair up wherever they stand.
bool pair_up(const Synchronisation& first, const Synchronisation& second) {
  return first.is_barrier ? second.is_barrier : name_of(first) == name_of(second);
}

bool other_side_synchronises(const Synchronisation& sync, const Guard& guard, const Trace& trace) {
  return llvm::any_of(trace.synchronisations, [&](const Synchronisation& other) {
    const Guard* same = guard_of(other, guard.branch);
    return same && (same->side != guard.side || same->is_jump != guard.is_jump) && pair_up(sync, other);
  });
}

// Where those that skipped `sync` wait next.
const Synchronisation* next_wait(const Synchronisation& sync, const Guard& guard, const Threads& missing,
                                 const Trace& trace) {
  for (const Synchronisation& later :
       llvm::drop_begin(trace.synchronisations, &sync - trace.synchronisations.data() + 1)) {
    if (guard_of(later, guard.branch) || (missing.any() && (missing & later.present).none())) continue;
    if (later.is_barrier) return &later;
    if (later.mask == UINT32_MAX && guard.varies == Varies::by_lane)
      return name_of(later) == "__syncwarp" && pair_up(sync, later) ? nullptr : &later;
  }
  return nullptr;
}

// The call itself, or the statement that leads to it in the function of the branch.
const Stmt& seen_from(const Guard& guard, const Synchronisation& sync, const Trace& trace) {
  int step = sync.step;
  while (step >= 0 && trace.steps[step].function != guard.function) step = trace.steps[step].parent;
  return step < 0 || step == sync.step ? *sync.call : *trace.steps[step].stmt;
}

std::optional<report::Fix> narrower_mask(const Synchronisation& sync, const Trace& trace,
                                         const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  if (sync.mask != UINT32_MAX) return std::nullopt;
  LaneMask mask = context.index.get<LaneMasks>().at(*sync.call, *trace.steps[sync.step].function);
  const Expr* written =
      sync.call->getNumArgs() && !sync.call->getArg(0)->isDefaultArgument() ? sync.call->getArg(0) : nullptr;
  auto extent = extent_of(written ? written->getSourceRange() : sync.call->getRParenLoc(), parsed);
  if (!extent || mask.text == kFullMask || sync.call->getRParenLoc().isMacroID()) return std::nullopt;
  if (!written) extent->end = extent->begin;
  mask.needs.splices.push_back({*extent, mask.text});
  mask.needs.assumptions.insert("no result depends on the lanes that skip the call");
  return mask.needs.fix("the mask " + mask.text, parsed);
}

std::optional<report::Finding> judge(const Synchronisation& sync, const Guard& guard, const Trace& trace,
                                     const Context& context) {
  const Threads missing = missing_at(sync, guard, trace.threads);
  if ((missing.none() && !is_split_by_bound(sync, guard)) ||
      (!guard.is_jump && trace.exits.contains(guard.branch)))
    return std::nullopt;
  const Synchronisation* wait = next_wait(sync, guard, missing, trace);
  const bool is_undefined = sync.is_barrier && missing.any() && !guard.is_jump;
  if ((!wait && !is_undefined) || other_side_synchronises(sync, guard, trace)) return std::nullopt;

  const frontend::Parsed& parsed = context.parsed;
  const Stmt& place = seen_from(guard, sync, trace);
  const char* who = sync.is_barrier ? "threads of the block" : "lanes in its mask";
  report::Finding finding{
      .rule = report::Rule::divergent_sync,
      .message = formatted("`{0}` waits for {1} that {2} reach it", name_of(sync), who,
                           missing.any() ? "do not" : "may not"),
      .where = parsed.locate(place.getSourceRange()),
      .notes = {{missing.any() ? "the thread's index decides this"
                               : "this splits them unless the bound happens to fall between " +
                                     std::string(sync.is_barrier ? "blocks" : "warps"),
                 parsed.locate(guard.condition->getSourceRange())}}};
  if (&place != sync.call)
    finding.notes.push_back({"the call is here", parsed.locate(sync.call->getSourceRange())});
  if (!wait)
    finding.notes.push_back(
        {"a barrier under a condition that differs within a block is undefined; move it out of the branch"});
  else
    finding.notes.push_back({pair_up(sync, *wait) ? "the others wait here, so the two calls pair up wrongly"
                                                  : "the others wait here, which can hang the kernel",
                             parsed.locate(wait->call->getSourceRange())});
  if (!sync.is_barrier) finding.fix = narrower_mask(sync, trace, context);
  return finding;
}

Findings check(const Context& context) {
  Findings findings;
  llvm::DenseSet<Place> reported;
  for (const KernelTrace& traced : context.index.get<QuickTraces>().all)
    for (const Synchronisation& sync : traced.trace.synchronisations)
      for (const Guard& guard : sync.guards) {
        if (reported.contains(place_of(*guard.branch))) break;
        if (auto finding = judge(sync, guard, traced.trace, context)) {
          reported.insert(place_of(*guard.branch));
          findings.push_back(std::move(*finding));
          break;
        }
      }
  return findings;
}

}  // namespace

Checks divergent_sync() { return {.cuda = check, .opencl = check}; }

}  // namespace kernfit::rules
