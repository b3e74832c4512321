#include "rules/precision/later_launches.h"

#include <llvm/ADT/DenseSet.h>

#include "analysis/launches.h"
#include "rules/precision/aliases.h"
#include "rules/precision/definitions.h"
#include "rules/precision/reads.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using analysis::Launch;

bool is_plain(const Launch& launch) {
  return launch.kernel && launch.kernel_expr == launch.call->getCallee();
}

llvm::FoldingSetNodeID spelling_of(const Expr& pointer, const ASTContext& ast) {
  llvm::FoldingSetNodeID spelling;
  pointer.IgnoreParenImpCasts()->Profile(spelling, ast, /*Canonical=*/true);
  // The profile takes a lambda's parameters for those of its function.
  spelling.AddPointer(base_of(pointer));
  return spelling;
}

// The pointers that each host function gives to kernels, grouped by how they are written.
class LaunchedArrays {
 public:
  explicit LaunchedArrays(const UnitIndex& unit) : unit_(unit) {
    size_t order = 0;
    for (const Launch& launch : unit.get<analysis::Launches>().all()) {
      if (!is_plain(launch) || !launch.kernel->getBody()) continue;
      for (const auto [parameter, argument] :
           llvm::zip(launch.kernel->parameters(), launch.call->arguments())) {
        if (!argument->getType()->isPointerType()) continue;
        Array& array = hosts_[launch.path.front().function].arrays[spelling_of(*argument, unit.parsed().ast)];
        array.pointer = argument;
        array.uses.push_back({order++, &launch, parameter});
      }
    }
  }

  struct Use {
    size_t order;
    const Launch* launch;
    const ParmVarDecl* parameter;
  };

  // Those uses in the function that may get the same array as `pointer`, and that read it. In order.
  const std::vector<Use>& sharing(const Expr& pointer, const Body& body) {
    Host& host = hosts_[&body.function()];
    const auto [known, is_new] = host.sharers.try_emplace(spelling_of(pointer, body.ast()));
    std::vector<Use>& sharers = known->second;
    if (!is_new) return sharers;
    if (!host.swaps) host.swaps = swaps_in(body);
    for (const Array& array : llvm::make_second_range(host.arrays))
      if (may_share_array(pointer, *array.pointer, *host.swaps, body))
        llvm::copy_if(array.uses, std::back_inserter(sharers), [&](const Use& use) {
          return !reads_of(*use.parameter, unit_.body(*use.launch->kernel)).empty();
        });
    std::ranges::sort(sharers, {}, &Use::order);
    return sharers;
  }

 private:
  struct Array {
    const Expr* pointer = nullptr;
    std::vector<Use> uses;
  };

  struct Host {
    std::map<llvm::FoldingSetNodeID, Array> arrays;
    std::map<llvm::FoldingSetNodeID, std::vector<Use>> sharers;
    std::optional<std::vector<const CallExpr*>> swaps;
  };

  const UnitIndex& unit_;
  std::map<const FunctionDecl*, Host> hosts_;
};

}  // namespace

std::vector<Reader> later_readers(const ParmVarDecl& array, const Body& kernel) {
  const UnitIndex& unit = kernel.unit();
  const unsigned index = array.getFunctionScopeIndex();
  std::vector<Reader> readers;
  llvm::DenseSet<const ParmVarDecl*> taken;
  for (const Launch* first : unit.get<analysis::Launches>().of(kernel.function())) {
    if (!is_plain(*first) || index >= first->call->getNumArgs() ||
        !first->call->getArg(index)->getType()->isPointerType())
      continue;
    const Body& host = unit.body(*first->path.front().function);
    const auto loops = loops_around(*first->call, host);
    for (const auto& [order, next, parameter] :
         unit.get<LaunchedArrays>().sharing(*first->call->getArg(index), host)) {
      // Launching a kernel twice is no iteration.
      if ((next->kernel == &kernel.function() && loops.empty()) || taken.contains(parameter)) continue;
      if (host.precedes(*first->call, *next->call) ||
          (!loops.empty() && host.encloses(*loops.back(), *next->call))) {
        taken.insert(parameter);
        readers.emplace_back(&unit.body(*next->kernel), parameter);
      }
    }
  }
  return readers;
}

}  // namespace kernfit::rules
