#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/kernels.h"
#include "analysis/launches.h"
#include "analysis/live_code.h"
#include "analysis/splice.h"
#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/excess.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using catalog::kSharedWithoutOptIn;
using catalog::shared_size_text;
using catalog::TargetSet;

constexpr report::Rule kRule = report::Rule::shared_memory_limit;
constexpr int64_t kLeastLimit = int64_t{16} * 1024;

int64_t size_of(const VarDecl& variable) {
  const QualType type = variable.getType();
  if (isa<ParmVarDecl>(variable) || variable.hasExternalStorage() || variable.isInvalidDecl() ||
      type->isDependentType() || type->isIncompleteType() || !type->isConstantSizeType())
    return 0;
  return variable.getASTContext().getTypeSizeInChars(type).getQuantity();
}

// The optimiser drops an array that is only written.
bool is_only_stored_to(const DeclRefExpr& use, const Body& body) {
  const Stmt* place = &use;
  while (true) {
    const Stmt* outer = body.parent(*place);
    const auto* cast = dyn_cast_or_null<ImplicitCastExpr>(outer);
    const auto* assignment = dyn_cast_or_null<BinaryOperator>(outer);
    if (assignment && assignment->getOpcode() == BO_Assign)
      return assignment->getLHS() == place && !use.getType().isVolatileQualified();
    if (!isa_and_nonnull<ParenExpr, MemberExpr, ArraySubscriptExpr>(outer) &&
        !(cast && cast->getCastKind() == CK_ArrayToPointerDecay))
      return false;
    place = outer;
  }
}

struct StaticMemory {
  int64_t bytes = 0;
  const VarDecl* largest = nullptr;
};

// Without padding, so never more than ptxas counts.
StaticMemory static_memory_of(const Kernel& kernel, const Context& context, int64_t beside = 0) {
  int64_t declared = beside;
  for (const VarDecl* variable : kernel.shared) declared += size_of(*variable);
  if (declared <= kLeastLimit) return {};
  llvm::SetVector<const VarDecl*> kept;
  context.index.live_code().walk(kernel.decl, [&](const Stmt& stmt, const FunctionDecl& within) {
    const VarDecl* variable = isa<DeclRefExpr>(stmt) ? variable_of(cast<Expr>(stmt)) : nullptr;
    if (variable && kernel.shared.contains(variable) && !kept.contains(variable) &&
        !is_only_stored_to(cast<DeclRefExpr>(stmt), context.index.body(within)))
      kept.insert(variable);
    return true;
  });
  StaticMemory memory;
  for (const VarDecl* variable : kept) {
    memory.bytes += size_of(*variable);
    if (!memory.largest || size_of(*variable) > size_of(*memory.largest)) memory.largest = variable;
  }
  return memory;
}

TargetSet cards_with(int64_t bytes) {
  return catalog::targets_whose_cards(
      [&](const catalog::DeviceLimits& limits) { return bytes <= limits.shared_opt_in; });
}

std::optional<Excess> by_static_memory(const Kernel& kernel, const Context& context) {
  const auto [bytes, largest] = static_memory_of(kernel, context);
  if (bytes <= kLeastLimit) return std::nullopt;
  TargetSet works_on;
  for (const catalog::Target target : TargetSet::all().list())
    if (bytes <= catalog::static_shared_limit(target).value_or(cards_with(bytes).empty() ? 0 : bytes))
      works_on.insert(target);
  report::Finding finding{
      .rule = kRule,
      .message = formatted("`{0}` has {1} of static shared memory", kernel.decl->getNameAsString(),
                           shared_size_text(bytes)),
      .where = context.parsed.locate(largest->getLocation()),
      .label = shared_size_text(size_of(*largest)),
      .notes = {{bytes <= kSharedWithoutOptIn ? "ptxas takes 16 KiB below sm_20"
                                              : "ptxas takes 48 KiB, whatever the card; use smaller tiles, "
                                                "or `extern __shared__` with an opt-in: " +
                                                    catalog::cards_with_shared(bytes)}}};
  if (const SourceLocation at = kernel.decl->getPointOfInstantiation(); context.parsed.in_project(at))
    finding.notes.push_back({"instantiated here", context.parsed.locate(at)});
  return Excess{std::move(finding), works_on, Excess::Stage::build};
}

std::optional<report::Fix> opt_in_fix(const Launch& launch, const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  const Body& body = context.index.body(*launch.path.front().function);
  const Stmt* whole = launch.call;
  while (isa_and_nonnull<Expr>(body.parent(*whole))) whole = body.parent(*whole);
  if (launch.kernel_expr != launch.call->getCallee() || !launch.shared_operand.expr ||
      launch.shared_operand.expr->HasSideEffects(parsed.ast, /*IncludePossibleEffects=*/false) ||
      !body.parent(*whole) || whole->getBeginLoc().isMacroID() ||
      whole->getBeginLoc() != launch.call->getBeginLoc())
    return std::nullopt;
  const auto kernel = extent_of(launch.kernel_expr->getSourceRange(), parsed);
  const auto bytes = extent_of(launch.shared_operand.expr->getSourceRange(), parsed);
  // A name whose template arguments are deduced, or that is overloaded, does not say which function it means.
  const auto* name = dyn_cast<DeclRefExpr>(launch.kernel_expr->IgnoreParenImpCasts());
  const auto* function = name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
  const TemplateArgumentList* arguments = function ? function->getTemplateSpecializationArgs() : nullptr;
  if (!kernel || !bytes ||
      (function &&
       (!function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName()).isSingleResult() ||
        (arguments && arguments->size() != name->getNumTemplateArgs()))))
    return std::nullopt;
  const std::string call = catalog::opt_in_call(text_of(*kernel, parsed), text_of(*bytes, parsed));
  const Stmt& owner = *body.parent(*whole);
  std::optional<Splices> splices =
      isa<CompoundStmt>(owner) ? std::nullopt : insert_with_braces(*whole, owner, {call + ";"}, parsed);
  if (const auto inserted =
          isa<CompoundStmt, SwitchCase>(owner) ? insert_before(*whole, {call + ";"}, parsed) : std::nullopt)
    splices = Splices{*inserted};
  auto edits = splices ? to_edits(*splices, parsed) : std::nullopt;
  if (!edits) return std::nullopt;
  report::Fix fix{.safety = report::Safety::safe, .description = call, .edits = std::move(*edits)};
  // The call would lower what another file has allowed the other launches.
  if (launch.kernel && launch.kernel->isExternallyVisible() &&
      llvm::any_of(context.index.get<Launches>().of(*launch.kernel),
                   [](const Launch* other) { return !other->shared_bytes; })) {
    fix.safety = report::Safety::likely;
    fix.assumption = "no other file opts this kernel in to more";
  }
  return fix;
}

void add_dynamic_memory(const Launch& launch, const Context& context, std::vector<Excess>& all) {
  const int64_t dynamic = launch.shared_bytes.value_or(0);
  if (dynamic <= 0) return;
  const auto& kernels = context.index.get<Kernels>().all;
  const auto kernel = std::ranges::find(kernels, launch.kernel, &Kernel::decl);
  const int64_t fixed = kernel == kernels.end() ? 0 : static_memory_of(*kernel, context, dynamic).bytes;
  const int64_t total = static_cast<int64_t>(llvm::SaturatingAdd<uint64_t>(dynamic, fixed) & INT64_MAX);
  if (total <= kLeastLimit) return;
  const bool is_launch = !launch.is_opt_in();
  report::Finding finding{
      .rule = kRule,
      .message = formatted("{0} {1} {2} of shared memory", kernel_of(launch),
                           is_launch ? "is launched with" : "opts in to", shared_size_text(total)),
      .where = context.parsed.locate(launch.shared_operand.expr->getSourceRange()),
      .label = fixed ? formatted("{0}, beside {1} of static memory", shared_size_text(dynamic),
                                 shared_size_text(fixed))
                     : ""};
  report::Finding too_much = finding;
  too_much.notes = {
      {formatted("{0}; {1}", is_launch ? "the kernel never starts" : "cudaFuncSetAttribute fails",
                 catalog::cards_with_shared(total))},
      {"use smaller tiles, or choose them by cudaDevAttrMaxSharedMemoryPerBlockOptin"}};
  if (auto excess = excess_at(launch, std::move(too_much), cards_with(total), context))
    all.push_back(std::move(*excess));

  const auto allowed = is_launch && total > kSharedWithoutOptIn && cards_with(total).contains({90})
                           ? allowance_of(launch, context.index)
                           : std::nullopt;
  if (!allowed || *allowed >= dynamic) return;
  finding.message += *allowed ? formatted(", and opts in to only {0}", shared_size_text(*allowed))
                              : ", and more than 48 KiB needs an opt-in";
  finding.notes = {{"the kernel never starts; with the opt-in, " + catalog::cards_with_shared(total)}};
  finding.fix = opt_in_fix(launch, context);
  if (!finding.fix)
    finding.notes.push_back({"before the launch, call " + catalog::opt_in_call("kernel", "bytes")});
  if (auto excess = excess_at(launch, std::move(finding), {}, context)) all.push_back(std::move(*excess));
}

std::vector<Excess> excesses(const Context& context) {
  std::vector<Excess> all;
  for (const Kernel& kernel : context.index.get<Kernels>().all)
    if (auto excess = by_static_memory(kernel, context)) all.push_back(std::move(*excess));
  const Launches& launches = context.index.get<Launches>();
  for (const Launch& launch : llvm::concat<const Launch>(launches.all(), launches.cases()))
    add_dynamic_memory(launch, context, all);
  // An opt-in that fails matters through the launches that need it, which are reported if their size is
  // known.
  for (const Launch& opt_in : launches.opt_ins())
    if (opt_in.kernel && llvm::none_of(launches.of(*opt_in.kernel), [&](const Launch* launch) {
          return launch->shared_bytes >= opt_in.shared_bytes;
        }))
      add_dynamic_memory(opt_in, context, all);
  return all;
}

Findings check_opencl(const Context& context) {
  Findings findings;
  for (const Kernel& kernel : context.index.get<Kernels>().all) {
    const auto [bytes, largest] = static_memory_of(kernel, context);
    std::vector<std::string> cards;
    for (const catalog::Gpu& gpu : context.platform.gpus)
      if (const auto limits = catalog::opencl_limits_of(gpu); limits && bytes > limits->shared_per_block)
        cards.push_back(gpu.name);
    if (!cards.empty())
      findings.push_back({.rule = kRule,
                          .message = formatted("`{0}` has {1} of local memory, too much for {2}",
                                               kernel.decl->getNameAsString(), shared_size_text(bytes),
                                               base::join_words(cards)),
                          .where = context.parsed.locate(largest->getLocation()),
                          .notes = {{"use smaller tiles, or size them by CL_DEVICE_LOCAL_MEM_SIZE"}},
                          .cards = cards});
  }
  return findings;
}

Findings check(const AllPasses& passes) { return judge_excesses(passes, kRule); }

}  // namespace

Checks shared_memory_limit() { return {.opencl = check_opencl, .excesses = excesses, .all_passes = check}; }

}  // namespace kernfit::rules
