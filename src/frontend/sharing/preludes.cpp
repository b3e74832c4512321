#include "frontend/sharing/preludes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "base/files.h"
#include "base/jobs/serial.h"
#include "base/text.h"

namespace kernfit::frontend {
namespace {

using base::to_bytes;

constexpr size_t kMaxKnown = 16;
// For more files than this, loading a prelude costs more than parsing it.
constexpr size_t kMostLoaders = 12;
// Beside parsing this many files, precompiling costs little.
constexpr size_t kManyFiles = 100;

using base::starts_with_any;

// Template libraries, which would slow the start of every file that does not use them.
bool is_heavy(llvm::StringRef header) {
  return starts_with_any(header, {"thrust/", "cub/", "cuda/", "ATen/", "c10/", "torch/", "pybind11/",
                                  "Eigen/", "boost/", "opencv2/", "gtest/", "cutlass/", "cute/"});
}

struct Known {
  Headers headers;
  uint64_t inputs_id = 0;
};

Headers all_headers(const Prelude& prelude) {
  Headers headers;
  for (const Headers& layer : prelude.layers) headers.insert(layer.begin(), layer.end());
  return headers;
}

// The key of the list of precompiled preludes that could stand in for this one, the newest first.
std::string index_key(const Prelude& prelude) {
  return "preludes" + to_bytes(*prelude.dialect, llvm::any_of(all_headers(prelude), is_heavy));
}

std::string inputs_key(uint64_t id) { return "inputs" + to_bytes(id); }

std::vector<Known> known_like(const Prelude& prelude, const base::Cache& cache) {
  const base::Cache::Entry entry = cache.load(index_key(prelude));
  return entry ? base::from_bytes<std::vector<Known>>(entry.bytes) : std::vector<Known>();
}

}  // namespace

// Headers that are slow to parse, and harmless to a file that did not ask for them. Those of POSIX, X11 and
// OpenGL are not: they define macros with everyday names, or must come in a certain order.
bool belongs_in_prelude(llvm::StringRef header) {
  const bool standard_cxx = header.find_first_of("./") == llvm::StringRef::npos;
  return standard_cxx || is_heavy(header) || header.ends_with("mmintrin.h") ||
         starts_with_any(header, {"cuda_pipeline.h", "cooperative_groups", "mma.h"}) ||
         is_nvidia_c_header(header);
}

bool is_nvidia_c_header(llvm::StringRef header) {
  return starts_with_any(header, {"cuda.h", "cuda_fp", "cuda_bf16.h", "cublas_v2.h", "cublasLt.h", "curand",
                                  "cufft.h", "cusparse", "cusolver", "cudnn.h", "nccl.h", "npp"});
}

uint64_t Preludes::keep_inputs(const base::Inputs& inputs) const {
  const std::string list = to_bytes(inputs);
  const uint64_t id = base::content_hash(list);
  cache_.store(inputs_key(id), list);
  return id;
}

bool Preludes::is_current(uint64_t inputs_id) {
  const auto [verdict, is_new] = current_.try_emplace(inputs_id);
  if (is_new) {
    const base::Cache::Entry entry = cache_.load(inputs_key(inputs_id));
    verdict->second = entry && checker_.unchanged(base::from_bytes<base::Inputs>(entry.bytes));
  }
  return verdict->second;
}

void Preludes::keep_precompiled(const Prelude& prelude, llvm::StringRef bytes, uint64_t inputs_id) const {
  const Known made{all_headers(prelude), inputs_id};
  cache_.store(to_bytes(*prelude.dialect, made), bytes);
  std::vector<Known> known = known_like(prelude, cache_);
  known.insert(known.begin(), made);
  known.resize(std::min(known.size(), kMaxKnown));
  cache_.store(index_key(prelude), to_bytes(known));
}

// The smallest that has all the wanted headers.
const Prelude* Preludes::find_precompiled(const Prelude& wanted) {
  std::vector<Known> candidates = known_like(wanted, cache_);
  std::ranges::stable_sort(candidates, {}, [](const Known& known) { return known.headers.size(); });
  const Headers headers = all_headers(wanted);
  for (const Known& known : candidates) {
    if (!std::ranges::includes(known.headers, headers) || !is_current(known.inputs_id)) continue;
    if (base::Cache::Entry entry = cache_.load(to_bytes(*wanted.dialect, known)))
      return &preludes_.emplace_back(wanted.dialect, std::vector<Headers>(),
                                     loaded_.emplace_back(std::move(entry)).bytes, known.inputs_id);
  }
  return nullptr;
}

// An empty list of known preludes records that one was asked for.
bool Preludes::is_time_to_precompile(const Prelude& prelude, size_t files) {
  if (precompile_at_once_ || files >= kManyFiles) return cache_.keeps();
  const std::string key = index_key(prelude);
  if (!cache_.load(key) && first_asked_now_.insert(key).second)
    cache_.store(key, to_bytes(std::vector<Known>()));
  return !first_asked_now_.contains(key);
}

void Preludes::expect(PreludeNeed need) {
  Layers& layers = layers_[need.dialect];
  for (const std::string& header : llvm::make_filter_range(*need.library_headers, belongs_in_prelude))
    (is_heavy(header) ? layers.heavy : layers.light).insert(header);
}

PreludePlan Preludes::plan(const std::vector<PreludeNeed>& needs) {
  std::map<std::pair<const Dialect*, bool>, std::vector<size_t>> groups;
  for (const auto& [index, need] : llvm::enumerate(needs))
    groups[{need.dialect, llvm::any_of(*need.library_headers, is_heavy)}].push_back(index);
  PreludePlan plan{.for_needs = std::vector<const Prelude*>(needs.size())};
  for (const auto& [group, users] : groups) {
    const auto [dialect, heavy] = group;
    const Layers& layers = layers_.at(dialect);
    Prelude wanted{dialect, {layers.light, heavy ? layers.heavy : Headers()}};
    llvm::erase(wanted.layers, Headers());
    const Prelude* precompiled = find_precompiled(wanted);
    const Prelude* prelude = precompiled && users.size() <= kMostLoaders
                                 ? precompiled
                                 : &preludes_.emplace_back(std::move(wanted));
    if (!precompiled && is_time_to_precompile(*prelude, users.size())) plan.to_precompile.push_back(prelude);
    for (const size_t user : users) plan.for_needs[user] = prelude;
  }
  return plan;
}

}  // namespace kernfit::frontend
