#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/launch_limits.h"
#include "binary/summary.h"

namespace kernfit::binary {
namespace {

using catalog::ImageKind;
using Row = std::vector<std::string>;

constexpr size_t kMostKernels = 20;
constexpr size_t kMostSites = 5;
constexpr size_t kLineWidth = 100;

std::string one_line(std::string text) {
  llvm::replace(text, '\n', ' ');
  return text;
}

// Every column but a row's last is padded.
std::string table(llvm::ArrayRef<Row> rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (const auto& [i, cell] : llvm::enumerate(row))
      line += "  " + cell + std::string(i + 1 < row.size() ? widths[i] - cell.size() : 0, ' ');
    text += one_line(llvm::StringRef(line).rtrim().str()) + "\n";
  }
  return text;
}

std::string images_text(const Binary& binary) {
  constexpr const char* kHeadings[] = {"cubins", "PTX", "LTO-IR", "unknown kind"};
  std::vector<Row> rows;
  std::optional<ImageKind> kind;
  size_t embedded = 0;
  const auto counts = count_images(binary);
  const bool has_repeats = llvm::any_of(counts, [](const auto& row) { return row.second.total > 1; });
  for (const auto& [key, count] : counts) {
    std::string cell = target_name(key);
    if (has_repeats) cell += formatted(" x{0}", count.total);
    if (count.newest_isa) cell += formatted(" (ISA {0})", to_string(*count.newest_isa));
    if (kind != key.first)
      rows.push_back({kHeadings[static_cast<size_t>(key.first)], cell});
    else if (rows.back()[1].size() + cell.size() > kLineWidth)
      rows.push_back({"", cell});
    else
      rows.back()[1] += ", " + cell;
    kind = key.first;
    embedded += count.embedded;
  }
  if (embedded > 0)
    rows.push_back({"", formatted("{0} of these {1} among its data, to be loaded by its own code", embedded,
                                  embedded == 1 ? "lies" : "lie")});
  return rows.empty() ? (binary.problems.empty() ? "  no device code\n" : "  could not be read\n")
                      : table(rows);
}

std::string share_text(const Coverage& coverage) {
  if (coverage.loaded == 0 || coverage.loaded == coverage.containers) return "";
  return formatted("{0} of {1} containers load", coverage.loaded, coverage.containers);
}

std::string verdicts_text(const Inventory& inventory, const catalog::Platform& platform) {
  std::vector<Row> rows;
  for (const catalog::Gpu& gpu : platform.gpus) {
    const Coverage coverage = judge(inventory, *gpu.capability, platform.driver);
    std::string reason = coverage.reason;
    if (const std::string share = share_text(coverage); !share.empty()) reason = share + "; " + reason;
    if (coverage.driver && coverage.misses.empty() && !platform.driver)
      reason += formatted("; needs driver {0} or newer", *coverage.driver);
    rows.push_back({describe(gpu), to_string(coverage.result).str(), reason});
  }
  return table(rows);
}

// Neighbouring capabilities with the same answer share a row.
std::string generations_text(const Inventory& inventory, std::optional<catalog::Version> driver) {
  std::vector<Row> rows{{"Generation", "Capability", "Result", "Oldest driver", ""}};
  for (const Generation& generation : generations_for(inventory)) {
    const Coverage coverage = judge(inventory, generation.capability, driver);
    const auto oldest = oldest_driver(coverage, generation);
    const Row row{generation.architecture.str(), catalog::capability_string(generation.capability),
                  to_string(coverage.result).str(), oldest ? std::to_string(*oldest) : "-",
                  share_text(coverage)};
    Row& last = rows.back();
    if (llvm::ArrayRef(row).drop_front(2) != llvm::ArrayRef(last).drop_front(2)) {
      rows.push_back(row);
      continue;
    }
    for (const size_t column : {0, 1}) {
      const std::string first = llvm::StringRef(last[column]).split(" to ").first.str();
      last[column] = first == row[column] ? first : first + " to " + row[column];
    }
  }
  return table(rows);
}

void add_sites(const Kernel& kernel, bool all, std::vector<Row>& rows) {
  std::vector<Site> sites = kernel.sites;
  std::ranges::sort(sites, [](const Site& one, const Site& other) {
    return one.fp64 != other.fp64 ? one.fp64 > other.fp64 : one.origin < other.origin;
  });
  for (const auto& [origin, count] : llvm::ArrayRef(sites).take_front(all ? sites.size() : kMostSites)) {
    std::string place =
        origin.line == 0 ? "" : formatted("{0}:{1} ", base::display_path(origin.file), origin.line);
    if (!origin.routine.empty()) place += "in " + origin.routine.str();
    rows.push_back({"", "", "", formatted("{0,5}  {1}", count, place)});
  }
  if (!all && sites.size() > kMostSites) rows.push_back({"", "", "", "  ..."});
}

// Each kernel is shown once, for the target on which it has the most, and from machine code if there is any.
std::vector<const Kernel*> distinct_counted_kernels(const Binary& binary) {
  std::vector<const Kernel*> kernels = ranked_kernels(binary);
  llvm::DenseSet<llvm::StringRef> in_cubin;
  llvm::DenseSet<llvm::StringRef> shown;
  for (const Kernel* kernel : kernels)
    if (kernel->counted && kernel->kind == ImageKind::cubin) in_cubin.insert(kernel->symbol);
  std::erase_if(kernels, [&](const Kernel* kernel) {
    const bool is_outdone = kernel->kind != ImageKind::cubin && in_cubin.contains(kernel->symbol);
    return !kernel->counted || is_outdone || !shown.insert(kernel->symbol).second;
  });
  return kernels;
}

std::string fp64_text(const Binary& binary, bool all) {
  const std::vector<const Kernel*> kernels = distinct_counted_kernels(binary);
  std::vector<Row> rows{{"FP64", "In library", "Target", "Kernel"}};
  size_t with_fp64 = 0;
  for (const Kernel* kernel : kernels) {
    if (kernel->fp64 == 0 && kernel->atomics == 0) continue;
    if (++with_fp64 > kMostKernels && !all) continue;
    std::string name = all ? demangled(kernel->symbol) : brief_name(kernel->symbol);
    if (!kernel->is_kernel) name += " [device function]";
    if (kernel->atomics > 0) name += formatted(" [and {0}]", base::counted(kernel->atomics, "FP64 atomic"));
    rows.push_back({std::to_string(kernel->fp64), std::to_string(kernel->library),
                    target_name({kernel->kind, kernel->target}), name});
    add_sites(*kernel, all, rows);
  }
  std::string text = with_fp64 > 0 ? table(rows) : "";
  if (!kernels.empty())
    text += formatted("  FP64 in {0} of {1} counted{2}\n", with_fp64, base::counted(kernels.size(), "kernel"),
                      with_fp64 > kMostKernels && !all ? "; --all lists every one" : "");
  for (const auto& [what, count] : count_uncounted(binary))
    text += formatted("  FP64 not counted in {0} for {1}: {2}\n", base::counted(count, "image"),
                      target_name(what.first), what.second);
  return text.empty() ? "  FP64 not counted: there is no kernel, or none that loads\n" : text;
}

Row resources_row(const LoadedKernel& loaded, bool all) {
  const auto& [kernel, limits] = loaded;
  Row row{"-",
          "-",
          "-",
          "-",
          "-",
          target_name({kernel->kind, kernel->target}),
          all ? demangled(kernel->symbol) : brief_name(kernel->symbol)};
  if (const auto& used = kernel->resources) {
    row[0] = std::to_string(used->registers);
    row[1] = std::to_string(used->shared_bytes);
    row[2] = std::to_string(used->local_bytes);
  }
  if (limits) {
    row[3] = std::to_string(limits->largest_block) +
             (limits->limited_by == "card" ? "" : formatted(" ({0})", limits->limited_by));
    row[4] = std::to_string(limits->dynamic_shared);
  }
  return row;
}

std::string resources_text(const Binary& binary, std::optional<int> capability, bool all) {
  const std::vector<LoadedKernel> kernels = loaded_kernels(binary, capability);
  if (kernels.empty()) return "  no kernel was read in code that loads\n";
  std::vector<Row> rows{
      {"Registers", "Shared", "Stack", "Largest block", "Most dynamic shared", "Target", "Kernel"}};
  for (const LoadedKernel& kernel : llvm::ArrayRef(kernels).take_front(all ? kernels.size() : kMostKernels))
    rows.push_back(resources_row(kernel, all));
  std::string text = table(rows);
  if (rows.size() <= kernels.size())
    text += formatted("  {0} of {1} kernels; --all lists every one\n", kMostKernels, kernels.size());
  if (llvm::any_of(kernels, [](const LoadedKernel& one) { return !one.kernel->resources; }))
    text += "  \"-\": not decided until the driver compiles the PTX, or the relocatable code is linked\n";
  return text;
}

std::string resources_text(const Binary& binary, const Request& request) {
  std::string text =
      request.platform.gpus.empty() ? "\n" + resources_text(binary, std::nullopt, request.all_names) : "";
  for (const catalog::Gpu& gpu : request.platform.gpus)
    text += formatted("\n  On {0}\n{1}", describe(gpu),
                      resources_text(binary, gpu.capability, request.all_names));
  for (const auto& [what, count] : count_uncounted(binary))
    if (!request.fp64)
      text += formatted("  {0} for {1} not read: {2}\n", base::counted(count, "image"),
                        target_name(what.first), what.second);
  return text;
}

}  // namespace

std::string summary_text(const Binary& binary, const Inventory& inventory, const Request& request) {
  std::string text = one_line(binary.name) + "\n" + images_text(binary);
  if (inventory.groups.empty()) return base::printable(text + "\n");
  if (inventory.selects) text += "  It picks its code at run time, so not every container has to load.\n";
  if (!inventory.has_code) text += "  It holds no kernels.\n";
  if (!request.platform.gpus.empty())
    text += "\n" + verdicts_text(inventory, request.platform);
  else if (!request.lists_kernels())
    text += "\n" + generations_text(inventory, request.platform.driver);
  if (request.resources) text += resources_text(binary, request);
  if (request.fp64) text += "\n" + fp64_text(binary, request.all_names);
  return base::printable(text + "\n");
}

void Fp64Leaders::add(const Binary& binary) {
  const std::vector<const Kernel*> kernels = distinct_counted_kernels(binary);
  const auto own = [](const Kernel* kernel) { return kernel->fp64 - kernel->library; };
  const auto leading = llvm::ArrayRef(kernels).take_front(kMostKernels).take_while(own);
  binaries_ += !leading.empty();
  for (const Kernel* kernel : leading) {
    rows_.insert({own(kernel),
                  {std::to_string(kernel->fp64), std::to_string(kernel->library),
                   formatted("{0} in {1}", brief_name(kernel->symbol), binary.name)}});
    if (rows_.size() > kMostKernels) rows_.erase(std::prev(rows_.end()));
  }
}

std::string Fp64Leaders::text() const {
  if (binaries_ < 2) return "";
  std::vector<Row> rows{{"FP64", "In library", "Kernel"}};
  llvm::append_range(rows, llvm::make_second_range(rows_));
  return "Most FP64 over all files\n" + table(rows) + "\n";
}

}  // namespace kernfit::binary
