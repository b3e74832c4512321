#include <llvm/ADT/DenseMap.h>

#include "base/files.h"
#include "binary/demangle.h"
#include "binary/findings.h"
#include "binary/launch_limits.h"
#include "binary/summary.h"
#include "report/report.h"

namespace kernfit::binary {
namespace {

using llvm::json::OStream;
using report::json_text;

void write_key(OStream& json, ImageKey key) {
  constexpr const char* kKinds[] = {"cubin", "ptx", "lto", "unknown"};
  json.attribute("kind", kKinds[static_cast<size_t>(key.first)]);
  json.attribute("target", target_name(key));
}

template <class Range, class Write>
void write_objects(OStream& json, llvm::StringRef name, const Range& range, Write write) {
  json.attributeArray(name, [&] {
    for (const auto& item : range) json.object([&] { write(item); });
  });
}

void write_coverage(OStream& json, int capability, const Coverage& coverage) {
  json.attribute("capability", catalog::capability_string(capability));
  json.attribute("result", to_string(coverage.result));
  json.attribute("reason", coverage.reason);
  json.attribute("containers", coverage.containers);
  json.attribute("loaded", coverage.loaded);
}

void write_verdict(OStream& json, const catalog::Gpu& gpu, const Inventory& inventory,
                   const catalog::Platform& platform) {
  const Coverage coverage = judge(inventory, *gpu.capability, platform.driver);
  json.attribute("gpu", gpu.name);
  write_coverage(json, *gpu.capability, coverage);
  if (coverage.driver) json.attribute("driver", *coverage.driver);
  if (coverage.misses.empty()) return;
  json.attribute("cure", cure_for(coverage.misses.front().verdict, *gpu.capability, platform.toolkit));
  const Affected affected = affected_kernels(coverage.misses);
  json.attributeArray("affected", [&] {
    for (const llvm::StringRef symbol : affected.symbols) json.value(json_text(demangled(symbol)));
  });
  json.attribute("affected_complete", affected.is_complete);
}

void write_kernel(OStream& json, const Kernel& kernel) {
  json.attribute("name", json_text(demangled(kernel.symbol)));
  json.attribute("symbol", json_text(kernel.symbol));
  write_key(json, {kernel.kind, kernel.target});
  if (!kernel.is_kernel) json.attribute("device_function", true);
  if (!kernel.counted) return json.attribute("fp64", nullptr);
  json.attribute("fp64", kernel.fp64);
  json.attribute("fp64_library", kernel.library);
  json.attribute("fp64_atomics", kernel.atomics);
  if (kernel.sites.empty()) return;
  write_objects(json, "sites", kernel.sites, [&](const Site& site) {
    if (site.origin.line != 0) {
      json.attribute("file", json_text(base::display_path(site.origin.file)));
      json.attribute("line", site.origin.line);
    }
    if (!site.origin.routine.empty()) json.attribute("routine", json_text(site.origin.routine));
    json.attribute("fp64", site.fp64);
  });
}

// The limits of each kernel, on each card that loads it.
using CardLimits =
    llvm::DenseMap<const Kernel*, llvm::SmallVector<std::pair<const catalog::Gpu*, LaunchLimits>, 1>>;

void write_resources(OStream& json, const Kernel& kernel, const CardLimits& by_kernel) {
  const auto write = [&](llvm::StringRef name, uint32_t Resources::* field) {
    json.attribute(name, kernel.resources ? llvm::json::Value((*kernel.resources).*field) : nullptr);
  };
  write("registers", &Resources::registers);
  write("shared_memory", &Resources::shared_bytes);
  write("stack", &Resources::local_bytes);
  const auto cards = by_kernel.lookup(&kernel);
  std::optional<int> largest;
  for (const auto& [gpu, limits] : cards) largest = std::min(largest.value_or(INT_MAX), limits.largest_block);
  json.attribute("largest_block", largest);
  if (cards.empty() || !cards.front().first) return;
  write_objects(json, "limits", cards, [&](const auto& card) {
    json.attribute("gpu", card.first->name);
    json.attribute("largest_block", card.second.largest_block);
    json.attribute("limited_by", card.second.limited_by);
    json.attribute("dynamic_shared_memory", card.second.dynamic_shared);
  });
}

void write_kernels(OStream& json, const Binary& binary, const Request& request) {
  CardLimits limits;
  const auto add = [&](const catalog::Gpu* gpu) {
    for (const LoadedKernel& loaded : loaded_kernels(binary, gpu ? gpu->capability : std::nullopt))
      if (loaded.limits) limits[loaded.kernel].emplace_back(gpu, *loaded.limits);
  };
  for (const catalog::Gpu& gpu : request.platform.gpus) add(&gpu);
  if (request.platform.gpus.empty()) add(nullptr);
  write_objects(json, "kernels", ranked_kernels(binary), [&](const Kernel* one) {
    write_kernel(json, *one);
    if (one->is_kernel) write_resources(json, *one, limits);
  });
  write_objects(json, "not_counted", count_uncounted(binary), [&](const auto& row) {
    write_key(json, row.first.first);
    json.attribute("count", row.second);
    json.attribute("reason", json_text(row.first.second));
  });
}

}  // namespace

void write_summary(OStream& json, const Binary& binary, const Inventory& inventory, const Request& request) {
  const catalog::Platform& platform = request.platform;
  json.attribute("file", json_text(base::display_path(base::absolute_path(binary.name))));
  write_objects(json, "images", count_images(binary), [&](const auto& row) {
    const auto& [key, count] = row;
    write_key(json, key);
    json.attribute("count", count.total);
    json.attribute("embedded", count.embedded);
    if (count.newest_isa) json.attribute("isa", to_string(*count.newest_isa));
  });
  json.attribute("selects_at_run_time", inventory.selects);
  write_objects(json, "verdicts", platform.gpus,
                [&](const catalog::Gpu& gpu) { write_verdict(json, gpu, inventory, platform); });
  if (platform.gpus.empty() && !inventory.groups.empty())
    write_objects(json, "generations", generations_for(inventory), [&](const Generation& generation) {
      const Coverage coverage = judge(inventory, generation.capability, platform.driver);
      json.attribute("architecture", generation.architecture);
      write_coverage(json, generation.capability, coverage);
      if (const auto driver = oldest_driver(coverage, generation)) json.attribute("driver", *driver);
    });
  if (request.lists_kernels()) write_kernels(json, binary, request);
}

}  // namespace kernfit::binary
