#include "analysis/threads/traces.h"

#include <llvm/ADT/Sequence.h>

#include "analysis/launches.h"

namespace kernfit::analysis {
namespace {

using catalog::Dim3;
using namespace clang;

constexpr int kQuickInstances = 3;
constexpr int kMostThreads = Threads().size();

struct Shapes {
  std::vector<Dim3> blocks;
  bool are_known = false;
  Constants arguments;  // that all launches agree on
};

int64_t threads_in(const Dim3& block) { return block[0] * block[1] * block[2]; }
int warps_in(const Dim3& block) { return static_cast<int>((threads_in(block) + kWarpSize - 1) / kWarpSize); }

bool is_valid(const Dim3& block) {
  return llvm::all_of(block, [](int64_t size) { return size > 0 && size <= kMostThreads; }) &&
         threads_in(block) <= kMostThreads;
}

// A guessed shape, with the sides that all launches agree on.
Dim3 with_known_sides(const Dim3& guess, llvm::ArrayRef<const Launch*> launches) {
  Dim3 block = guess;
  for (size_t axis = 0; axis < block.size() && !launches.empty(); ++axis) {
    const std::optional<int64_t> side = launches.front()->block[axis];
    if (side && llvm::all_of(launches, [&](const Launch* launch) { return launch->block[axis] == side; }))
      block[axis] = *side;
  }
  return is_valid(block) ? block : guess;
}

// Largest first.
Shapes shapes_of(const Kernel& kernel, const UnitIndex& unit) {
  if (const auto required = required_block_of(*kernel.decl); required && is_valid(*required))
    return {{*required}, true};
  const auto launches = unit.get<Launches>().of(*kernel.decl);
  Shapes shapes{.are_known = !launches.empty(),
                .arguments = launches.empty() ? Constants() : launches.front()->arguments};
  for (const Launch* launch : launches) {
    const Dim3 block{launch->block[0].value_or(0), launch->block[1].value_or(0),
                     launch->block[2].value_or(0)};
    shapes.are_known &= is_valid(block);
    if (is_valid(block) && !llvm::is_contained(shapes.blocks, block)) shapes.blocks.push_back(block);
    std::erase_if(shapes.arguments,
                  [&](const auto& argument) { return !llvm::is_contained(launch->arguments, argument); });
  }
  std::ranges::stable_sort(shapes.blocks, std::greater(), threads_in);
  if (shapes.are_known) return shapes;
  const auto bounds = launch_bounds_of(*kernel.decl);
  const int64_t threads = bounds ? std::clamp<int64_t>(bounds->threads, kWarpSize, kMostThreads) : 256;
  const auto usual =
      kernel.dimensions == 1
          ? std::array<Dim3, 2>{{{threads, 1, 1}, {kWarpSize, 1, 1}}}
          : std::array<Dim3, 2>{{{kWarpSize, threads / kWarpSize, 1}, {16, 8, kernel.dimensions - 1}}};
  for (const Dim3& block : usual) shapes.blocks.push_back(with_known_sides(block, launches));
  return shapes;
}

SourceLocation start_of(const FunctionDecl& function) { return function.getBody()->getBeginLoc(); }

}  // namespace

QuickTraces::QuickTraces(const UnitIndex& unit) {
  llvm::MapVector<SourceLocation, std::vector<const Kernel*>> templates;
  for (const Kernel& kernel : unit.get<Kernels>().all)
    if (!kernel.shared.empty() || kernel.synchronises) templates[start_of(*kernel.decl)].push_back(&kernel);
  for (const std::vector<const Kernel*>& instances : llvm::make_second_range(templates)) {
    const size_t count = std::min<size_t>(instances.size(), kQuickInstances);
    for (size_t index = 0; index < count; ++index) {
      // The first, the last and some between.
      const Kernel& kernel = *instances[index * (instances.size() - 1) / std::max<size_t>(count - 1, 1)];
      const Shapes shapes = shapes_of(kernel, unit);
      const Dim3& block = shapes.blocks.front();
      std::vector<int> warps{0};
      if (warps_in(block) > 1 && (shapes.are_known || kernel.dimensions == 1))
        warps.push_back(shapes.are_known ? warps_in(block) - 1 : 1);
      all.push_back({kernel.decl, shapes.are_known,
                     trace_threads({*kernel.decl, block, warps, shapes.arguments}, unit.parsed())});
    }
  }
}

FullTraces::FullTraces(const UnitIndex& unit) {
  const auto add = [&](const Kernel& kernel) {
    const Shapes shapes = shapes_of(kernel, unit);
    for (const Dim3& block : shapes.blocks) {
      const auto warps = llvm::seq(warps_in(block));
      // Arguments are left unknown, so that a fix stays right when they change.
      Trace trace =
          trace_threads({*kernel.decl, block, {warps.begin(), warps.end()}, {}, &convergence}, unit.parsed());
      for (const FunctionDecl* function : kernel.functions) {
        if (!trace.is_complete) unfinished.insert(start_of(*function));
        if (!shapes.are_known) shape_unknown.insert(start_of(*function));
      }
      if (&block == &shapes.blocks.front()) all.push_back({kernel.decl, shapes.are_known, std::move(trace)});
    }
  };
  llvm::DenseSet<const FunctionDecl*> reached;
  for (const Kernel& written : unit.get<Kernels>().all) {
    const Kernel kernel = summarise(*written.decl, unit);
    reached.insert_range(kernel.functions);
    if (!kernel.shared.empty() || kernel.synchronises || kernel.has_legacy_warp_operation) add(kernel);
  }
  for (const frontend::Function& function : unit.parsed().functions)
    if (function.device && !function.decl->isDependentContext() && !reached.contains(function.decl) &&
        unit.is_entry_point(*function.decl))
      if (const Kernel alone = summarise(*function.decl, unit); alone.has_legacy_warp_operation) add(alone);
}

}  // namespace kernfit::analysis
