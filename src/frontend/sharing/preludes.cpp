#include "frontend/sharing/preludes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/jobs/serial.h"
#include "base/text.h"

namespace kernfit::frontend {
namespace {

using base::starts_with_any;
using base::to_bytes;

constexpr size_t kMaxKnown = 16;
// For more files than this, loading a precompiled header costs more than reading the prelude.
constexpr size_t kMostLoaders = 4;
constexpr size_t kRunsToPrecompile = 3;
// So many files without template libraries fork from a prelude that has them for less than one more prelude
// costs.
constexpr size_t kMostGuests = 8;

// clang-format off
constexpr llvm::StringRef kTemplateLibraries[] = {
    "thrust/", "cub/", "cuda/", "cooperative_groups", "ATen/", "c10/", "torch/", "pybind11/", "Eigen/", "glm/",
    "boost/", "opencv2/", "gtest/", "cutlass/", "cute/", "bits/stdc++.h"};
constexpr llvm::StringRef kPlainHeaders[] = {
    "ctype.h", "errno.h", "fcntl.h", "float.h", "inttypes.h", "limits.h", "malloc.h", "memory.h", "pthread.h",
    "signal.h", "stdarg.h", "stdbool.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "time.h", "unistd.h",
    "sys/stat.h", "sys/time.h", "sys/types.h", "omp.h", "cuda.h", "cuda_fp", "cuda_bf16.h", "cuda_pipeline.h",
    "cuda_profiler_api.h", "cuComplex.h", "math_constants.h", "mma.h", "cublas_v2.h", "cublasLt.h", "curand",
    "cufft.h", "cusparse", "cusolver", "cudnn.h", "nccl.h", "npp", "nvtx3/nvToolsExt"};
// clang-format on

// These would slow every file that does not use them. A full path is that of a library inside the project.
bool is_heavy(llvm::StringRef header) {
  return starts_with_any(header, kTemplateLibraries) || header.starts_with("/") ||
         llvm::is_contained({".hpp", ".hxx", ".hh", ".cuh"}, llvm::sys::path::extension(header));
}

struct Precompiled {
  std::set<std::string> headers;
  uint64_t inputs_id = 0;
};

std::set<std::string> all_headers(const Prelude& prelude) {
  std::set<std::string> headers;
  for (const Layer& layer : prelude.layers) headers.insert(layer.headers.begin(), layer.headers.end());
  return headers;
}

// Equal for preludes of which the larger can stand in for the smaller.
std::string family_of(const Prelude& prelude) {
  return to_bytes(*prelude.dialect, llvm::any_of(all_headers(prelude), is_heavy),
                  prelude.layers.empty() ? std::set<std::string>() : prelude.layers.back().settings);
}

std::string inputs_key(uint64_t id) { return "inputs" + to_bytes(id); }

template <class Value>
Value load_or_empty(const base::Cache& cache, const std::string& key) {
  const base::Cache::Entry entry = cache.load(key);
  return entry ? base::from_bytes<Value>(entry.bytes) : Value();
}

}  // namespace

// Other headers, such as those of X11 and OpenGL, must come in a certain order, or have no guard.
bool belongs_in_prelude(llvm::StringRef header) {
  const bool standard_cxx = header.find_first_of("./") == llvm::StringRef::npos && header != "cassert";
  return standard_cxx || is_heavy(header) || header.ends_with("mmintrin.h") ||
         starts_with_any(header, kPlainHeaders);
}

uint64_t Preludes::keep_inputs(const base::Inputs& inputs) const {
  if (!cache_.keeps()) return 0;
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

void Preludes::keep_precompiled(const Prelude& prelude, llvm::StringRef bytes, llvm::StringRef header_graph,
                                uint64_t inputs_id) const {
  const std::string family = family_of(prelude);
  const Precompiled made{all_headers(prelude), inputs_id};
  cache_.store("precompiled" + to_bytes(family, made), bytes);
  cache_.store("graph" + to_bytes(family, made), header_graph);
  auto known = load_or_empty<std::vector<Precompiled>>(cache_, "preludes" + family);
  known.insert(known.begin(), made);
  known.resize(std::min(known.size(), kMaxKnown));
  cache_.store("preludes" + family, to_bytes(known));
  cache_.store("runs" + family, to_bytes(std::set<pid_t>()));
}

// Takes the smallest that has all the headers.
bool Preludes::load_precompiled(Prelude& prelude) {
  const std::string family = family_of(prelude);
  auto candidates = load_or_empty<std::vector<Precompiled>>(cache_, "preludes" + family);
  std::ranges::stable_sort(candidates, {}, [](const Precompiled& known) { return known.headers.size(); });
  const std::set<std::string> headers = all_headers(prelude);
  for (const Precompiled& known : candidates) {
    if (!std::ranges::includes(known.headers, headers) || !is_current(known.inputs_id)) continue;
    base::Cache::Entry bytes = cache_.load("precompiled" + to_bytes(family, known));
    base::Cache::Entry graph = cache_.load("graph" + to_bytes(family, known));
    if (!bytes || !graph) continue;
    prelude.precompiled = loaded_.emplace_back(std::move(bytes)).bytes;
    prelude.header_graph = loaded_.emplace_back(std::move(graph)).bytes;
    prelude.inputs_id = known.inputs_id;
    return true;
  }
  return false;
}

// Runs are told apart by their process, as --fix analyses a file several times. A prelude that has errors is
// tried only once.
bool Preludes::is_time_to_precompile(const Prelude& prelude) const {
  const std::string tried = "tried" + to_bytes(*prelude.dialect, prelude.layers);
  if (!cache_.keeps() || cache_.load(tried)) return false;
  const std::string key = "runs" + family_of(prelude);
  auto runs = load_or_empty<std::set<pid_t>>(cache_, key);
  runs.insert(getpid());
  if (precompile_at_once_ || runs.size() >= kRunsToPrecompile) return true;
  cache_.store(key, to_bytes(runs));
  return false;
}

void Preludes::give_up_precompiling(const Prelude& prelude) const {
  cache_.store("tried" + to_bytes(*prelude.dialect, prelude.layers), "");
}

Preludes::Settings Preludes::settings_of(const Includes& includes) {
  return llvm::any_of(includes.likely_headers, is_heavy) ? Settings(includes.library_settings) : std::nullopt;
}

void Preludes::Headers::add(const Includes& includes) {
  const Settings settings = settings_of(includes);
  for (const std::string& header : llvm::make_filter_range(includes.likely_headers, belongs_in_prelude))
    (is_heavy(header) ? heavy[settings] : light).insert(header);
}

std::vector<Layer> Preludes::Headers::layers(const Settings& settings) const {
  std::vector<Layer> result;
  if (!light.empty()) result.push_back({light});
  if (settings) result.push_back({heavy.at(settings), *settings});
  return result;
}

void Preludes::expect(PreludeNeed need) { expected_[need.dialect].add(*need.includes); }

PreludePlan Preludes::plan(const std::vector<PreludeNeed>& needs) {
  std::map<const Dialect*, Headers> needed;
  std::map<std::pair<const Dialect*, Settings>, std::vector<size_t>> groups;
  for (const auto& [index, need] : llvm::enumerate(needs)) {
    needed[need.dialect].add(*need.includes);
    groups[{need.dialect, settings_of(*need.includes)}].push_back(index);
  }
  for (const Dialect* dialect : llvm::make_first_range(needed)) {
    const auto light = groups.find({dialect, std::nullopt});
    const auto heavy = groups.find({dialect, std::set<std::string>()});
    if (light == groups.end() || heavy == groups.end() || light->second.size() > kMostGuests) continue;
    llvm::append_range(heavy->second, light->second);
    groups.erase(light);
  }
  PreludePlan plan{.for_needs = std::vector<const Prelude*>(needs.size())};
  for (const auto& [group, users] : groups) {
    const auto& [dialect, settings] = group;
    Prelude& prelude = preludes_.emplace_back(dialect, needed.at(dialect).layers(settings));
    prelude.users = users.size();
    std::set<std::vector<llvm::StringRef>> files;  // the builds of one file mostly share a parse
    for (const size_t user : users) {
      files.insert(needs[user].includes->project_files);
      plan.for_needs[user] = &prelude;
      prelude.project_files.insert(needs[user].includes->project_files.begin(),
                                   needs[user].includes->project_files.end());
      prelude.macros.insert(needs[user].macros->begin(), needs[user].macros->end());
    }
    if (files.size() > kMostLoaders || load_precompiled(prelude)) continue;
    const Prelude& for_all = preludes_.emplace_back(dialect, expected_.at(dialect).layers(settings));
    if (is_time_to_precompile(for_all)) plan.to_precompile.push_back(&for_all);
  }
  return plan;
}

}  // namespace kernfit::frontend
