// Threads that skip a synchronisation and then leave the kernel are not waited for, which is why an early
// return is harmless. Those that go on to wait somewhere else are the fault, as are those that read shared
// memory without having waited. Whole warps may meet at different barriers; the lanes of one warp may not.
// A return does harm only where others count on the thread's share; analysis/threads/departures.h finds that.

#include <clang/AST/ASTContext.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/card_queries.h"
#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/lane_masks.h"
#include "rules/launch/unreadable_code.h"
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

// Whether each lane decides by an element of its own, which no call may have made the same for all.
bool is_split_by_data(const Synchronisation& sync, const Guard& guard, const Trace& trace,
                      const Context& context) {
  const auto may_agree = [&](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    const Body& body = context.index.body(*guard.function);
    if (body.parent(part) && body.precedes(*guard.condition, part)) return false;
    return isa<AsmStmt>(part) ||
           (call && (!call->getDirectCallee() ||
                     classify(*call->getDirectCallee(), context.parsed) != Intrinsic::pure));
  };
  return guard.varies == Varies::by_lane && !guard.is_certain &&
         (sync.is_barrier || sync.mask == UINT32_MAX) &&
         depends_on(*guard.condition, context.index,
                    [&](const Stmt& part) { return trace.own_loads.contains(&part); }) &&
         !depends_on(*guard.condition, context.index, may_agree);
}

// Whether the text begins by dividing into whole warps, as `/ 128` and `/ 2 / 64` do.
bool divides_into_warps(llvm::StringRef text) {
  uint64_t divisor = 1;
  for (uint64_t number = 0; text.consume_front("/") && !(text = text.ltrim()).consumeInteger(10, number);
       text = text.ltrim())
    divisor *= number;
  return divisor % kWarpSize == 0;
}

// Whether the function tests or rounds the name by `%` or `&`, or is a kernel that takes it to divide evenly.
// The text has assertions that NDEBUG takes from the tree.
bool treats_as_multiple(const FunctionDecl& function, llvm::StringRef name, const frontend::Parsed& parsed) {
  const llvm::StringRef code = text_around(function.getBody()->getSourceRange(), parsed);
  for (size_t at = code.find(name); !name.empty() && at != llvm::StringRef::npos;
       at = code.find(name, at + 1)) {
    const llvm::StringRef next = code.drop_front(at + name.size()).ltrim();
    if (at && !isAsciiIdentifierContinue(code[at - 1]) &&
        (next.starts_with("%") || (frontend::is_kernel(function) && divides_into_warps(next)) ||
         (next.starts_with("&") && !next.starts_with("&&"))))
      return true;
  }
  return false;
}

// Whether a launch's argument is a multiple of a warp, is tested for being one, or sizes the block.
bool is_chosen_to_fit(const Expr& argument, const Launch& launch, const Context& context) {
  const Body& host = context.index.body(*launch.path.front().function);
  return depends_on(argument, context.index, [&](const Stmt& part) {
    if (const auto* product = dyn_cast<BinaryOperator>(&part); product && product->getOpcode() == BO_Mul)
      return integer_value(*product->getLHS(), host).value_or(1) % kWarpSize == 0 ||
             integer_value(*product->getRHS(), host).value_or(1) % kWarpSize == 0;
    const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_of(cast<Expr>(part)) : nullptr;
    return variable && (treats_as_multiple(host.function(), name_of(cast<Expr>(part)), context.parsed) ||
                        contains(launch.block_operands[0].expr, [&](const Stmt& size) {
                          return isa<DeclRefExpr>(size) && cast<DeclRefExpr>(size).getDecl() == variable;
                        }));
  });
}

// As in `n + blockDim.x - n % blockDim.x`.
bool is_remainder_of_block(const Stmt& part) {
  const auto* remainder = dyn_cast<BinaryOperator>(&part);
  const auto* size = remainder && remainder->getOpcode() == BO_Rem
                         ? dyn_cast<MemberExpr>(remainder->getRHS()->IgnoreParenCasts())
                         : nullptr;
  return size && name_of(*size->getBase()) == "blockDim";
}

// Whether the code shows that its author keeps the bound between warps or blocks, or may do so where it
// cannot be read.
bool is_bound_looked_after(const Guard& guard, const FunctionDecl& kernel, const Context& context) {
  return depends_on(*guard.condition, context.index, [&](const Stmt& part) {
    if (is_remainder_of_block(part)) return true;
    const auto* parameter =
        isa<DeclRefExpr>(part) ? dyn_cast<ParmVarDecl>(cast<DeclRefExpr>(part).getDecl()) : nullptr;
    const auto* member = dyn_cast<MemberExpr>(&part);
    if (!parameter && (!member || name_of(*member).size() < 2)) return false;  // not threadIdx.x
    const llvm::StringRef name = name_of(cast<Expr>(part));
    if (treats_as_multiple(*guard.function, name, context.parsed) ||
        treats_as_multiple(kernel, name, context.parsed))
      return true;
    if (parameter && has_unreadable_launch(kernel, context.parsed)) return true;
    return parameter && llvm::any_of(context.index.get<Launches>().of(kernel), [&](const Launch* launch) {
             if (launch->kernel_expr != launch->call->getCallee()) return false;
             // A helper's parameter may come from any of the kernel's.
             return llvm::any_of(llvm::zip(kernel.parameters(), launch->call->arguments()),
                                 [&](const auto& passed) {
                                   const auto& [own, argument] = passed;
                                   return (own == parameter ||
                                           (guard.function != &kernel && own->getType()->isIntegerType())) &&
                                          is_chosen_to_fit(*argument, *launch, context);
                                 });
           });
  });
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

const Synchronisation* partner_on_other_side(const Synchronisation& sync, const Guard& guard,
                                             const Trace& trace) {
  const auto found = llvm::find_if(trace.synchronisations, [&](const Synchronisation& other) {
    const Guard* same = guard_of(other, guard.branch);
    return same && (same->side != guard.side || same->is_jump != guard.is_jump) && pair_up(sync, other);
  });
  return found == trace.synchronisations.end() ? nullptr : &*found;
}

// Whether those that skip `sync` can get to a later step. The trace also has the ways that other blocks take.
bool can_go_on_to(int later, const Synchronisation& sync, const Guard& guard, const Trace& trace) {
  const std::vector<Step>& steps = trace.steps;
  int branch = sync.step;
  while (branch >= 0 && steps[branch].stmt != guard.branch) branch = steps[branch].parent;
  if (branch < 0) branch = sync.step;
  const int common = fork_of(branch, later, steps).common;
  if (common == branch) return true;
  if (are_alternatives(branch, later, steps)) return false;
  for (int step = branch + 1; step < later; ++step) {
    const bool leaves = isa<ReturnStmt>(steps[step].stmt) ||
                        (isa<BreakStmt>(steps[step].stmt) && isa<SwitchStmt>(steps[common].stmt));
    if (leaves && steps[step].function == steps[common].function && steps[step].parent != branch &&
        fork_of(branch, step, steps).common == steps[step].parent)
      return false;
  }
  return true;
}

bool reads_afterwards(const Threads& threads, const Synchronisation& sync, const Guard& guard,
                      const Trace& trace) {
  for (size_t thread = 0; thread < trace.threads; ++thread)
    if (const int read = trace.last_read[thread];
        threads[thread] && read > sync.step && can_go_on_to(read, sync, guard, trace))
      return true;
  return false;
}

// Where those that skipped `sync` wait next.
const Synchronisation* next_wait(const Synchronisation& sync, const Guard& guard, const Threads& missing,
                                 const Trace& trace) {
  for (const Synchronisation& later :
       llvm::drop_begin(trace.synchronisations, &sync - trace.synchronisations.data() + 1)) {
    if (guard_of(later, guard.branch) || (missing.any() && (missing & later.present).none()) ||
        !can_go_on_to(later.step, sync, guard, trace))
      continue;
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

std::optional<report::Finding> judge(const Synchronisation& sync, const Guard& guard,
                                     const KernelTrace& traced, const Context& context) {
  const auto& [kernel, knows_shape, trace] = traced;
  const Threads missing = missing_at(sync, guard, trace.threads);
  const bool is_by_data = missing.none() && !is_split_by_bound(sync, guard);
  if ((is_by_data && !is_split_by_data(sync, guard, trace, context)) ||
      (!guard.is_jump && trace.exits.contains(guard.branch)) || trace.unfinished.contains(guard.branch))
    return std::nullopt;
  const Synchronisation* partner = partner_on_other_side(sync, guard, trace);
  const bool splits_warp = guard.varies == Varies::by_lane && guard.is_certain && !guard.is_jump;
  if (partner && !(sync.is_barrier && splits_warp && knows_shape)) return std::nullopt;
  const Synchronisation* wait = partner ? partner : next_wait(sync, guard, missing, trace);
  if (!wait && !(sync.is_barrier && reads_afterwards(missing, sync, guard, trace))) return std::nullopt;
  if (missing.none() && !is_by_data && is_bound_looked_after(guard, *kernel, context)) return std::nullopt;

  const frontend::Parsed& parsed = context.parsed;
  const Stmt& place = seen_from(guard, sync, trace);
  const char* who = sync.is_barrier ? "threads of the block" : "lanes in its mask";
  report::Finding finding{
      .rule = report::Rule::divergent_sync,
      .message = formatted("`{0}` waits for {1} that {2} reach it", name_of(sync), who,
                           missing.any() ? "do not" : "may not"),
      .where = parsed.locate(place.getSourceRange()),
      .notes = {{missing.any() ? "the thread's index decides this"
                 : is_by_data  ? "each thread's own data decides this"
                               : "this splits them unless the bound happens to fall between " +
                                     std::string(sync.is_barrier ? "blocks" : "warps"),
                 parsed.locate(guard.condition->getSourceRange())}}};
  if (&place != sync.call)
    finding.notes.push_back({"the call is here", parsed.locate(sync.call->getSourceRange())});
  if (!wait)
    finding.notes.push_back(
        {"the others go on to read shared memory without waiting; move the barrier out of the branch"});
  else
    finding.notes.push_back({!partner && pair_up(sync, *wait)
                                 ? "the others wait here, so the two calls pair up wrongly"
                                 : "the others wait here, which can hang the kernel",
                             parsed.locate(wait->call->getSourceRange())});
  // A shuffle may need the very lanes that are missing, and a helper has other callers.
  if (!sync.is_barrier && &place == sync.call && !(missing.any() && name_of(sync).starts_with("__shfl")))
    finding.fix = narrower_mask(sync, trace, context);
  return finding;
}

// `(n + 255) / 256` and its other spellings.
bool rounds_up(const Stmt& part) {
  if (const auto* call = dyn_cast<CallExpr>(&part))
    return analysis::name_of(*call->getCallee()).contains_insensitive("ceil");
  const auto* outer = dyn_cast<BinaryOperator>(&part);
  const auto* inner = outer ? dyn_cast<BinaryOperator>(outer->getLHS()->IgnoreParenCasts()) : nullptr;
  return inner &&
         (outer->getOpcode() == BO_Div ? inner->isAdditiveOp()
                                       : outer->getOpcode() == BO_Add && inner->getOpcode() == BO_Div);
}

// Whether a block may be cut by the bound of an exit, which can also be a mere precaution.
bool may_cut_block(const Guard& exit, const FunctionDecl& kernel, const Context& context) {
  const auto launches = context.index.get<Launches>().of(kernel);
  if (is_bound_looked_after(exit, kernel, context)) return false;
  if (is_loop(*exit.branch)) return true;
  if (launches.empty())
    return depends_on(*exit.condition, context.index, [](const Stmt& part) {
      return isa<DeclRefExpr>(part) &&
             llvm::is_contained({"blockIdx", "get_global_id"}, analysis::name_of(cast<Expr>(part)));
    });
  return llvm::any_of(launches, [&](const Launch* launch) {
    return launch->grid[0] || depends_on(*launch->grid_operands[0].expr, context.index, rounds_up);
  });
}

std::optional<report::Finding> judge_exit(const KernelTrace& traced, const Context& context) {
  const auto& unfilled = traced.trace.unfilled;
  if (!unfilled || !may_cut_block(unfilled->exit, *traced.kernel, context)) return std::nullopt;
  return report::Finding{
      .rule = report::Rule::divergent_sync,
      .message = isa<CallExpr>(unfilled->read.place)
                     ? "this call takes a value from every thread of the block, and some may not reach it"
                     : "this reads shared memory that threads which have returned never filled",
      .where = context.parsed.locate(unfilled->read.place->getSourceRange()),
      .notes = {{"unless this bound falls between blocks, some threads leave here",
                 context.parsed.locate(unfilled->exit.condition->getSourceRange())},
                {"their slots hold what an earlier block left; let them stay and give a neutral value, such "
                 "as 0 for a sum"}}};
}

Findings check(const Context& context) {
  Findings findings;
  llvm::DenseSet<Place> reported;
  for (const KernelTrace& traced : context.index.get<QuickTraces>().all) {
    if (auto finding = judge_exit(traced, context);
        finding && reported.insert(place_of(*traced.trace.unfilled->exit.branch)).second)
      findings.push_back(std::move(*finding));
    for (const Synchronisation& sync : traced.trace.synchronisations)
      for (const Guard& guard : sync.guards) {
        if (reported.contains(place_of(*guard.branch))) break;
        if (auto finding = judge(sync, guard, traced, context)) {
          reported.insert(place_of(*guard.branch));
          findings.push_back(std::move(*finding));
          break;
        }
      }
  }
  return findings;
}

}  // namespace

Checks divergent_sync() { return {.cuda = check, .opencl = check}; }

}  // namespace kernfit::rules
