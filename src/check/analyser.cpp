#include "check/analyser.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/Path.h>

#include <numeric>
#include <random>

#include "base/jobs/serial.h"
#include "check/batch.h"
#include "check/cuda_unit.h"
#include "check/host_units.h"
#include "frontend/torch/model.h"

namespace kernfit::check {
namespace {

using flags::Unit;

// The rules that run in workers name build files but never edit them.
std::string key_of(const flags::BuildTargets& build) {
  std::string key = base::to_bytes(build.origin, build.system, build.where, build.configuration);
  for (const flags::TargetEntry& entry : build.entries)
    key += base::to_bytes(entry.spelling, entry.where, entry.passes, entry.images, entry.malformed);
  return key;
}

// Headers, and kernels that a project includes from its main file, often do not stand alone.
bool may_be_fragment(const Unit& unit) {
  const std::string extension = llvm::sys::path::extension(unit.file).lower();
  return unit.place == flags::Place::file && (extension == ".cuh" || !unit.flags.complete);
}

bool fails_on_a_target(const Analysed& result) {
  return llvm::any_of(result.outcome.findings, [](const report::Finding& finding) {
    return finding.needs && !finding.targets.empty();
  });
}

frontend::PreludeNeed need_of(const frontend::CudaFile& file) {
  return {file.dialect, &file.includes, &file.flags.macros};
}

std::function<void(size_t)> progress_counter(const AnalysisOptions& options, size_t total) {
  if (!options.progress) return nullptr;
  // A file is counted twice if its worker dies after finishing it.
  return [&options, total, done = size_t{0}](size_t more) mutable {
    options.progress(done = std::min(done + more, total), total);
  };
}

}  // namespace

class Analyser::Run {
 public:
  Run(const Analyser& analyser, const std::vector<Unit>& units, const base::FileStore& store,
      const ProjectFiles& project_files, bool examines_all_targets)
      : options_(analyser.options_),
        units_(units),
        store_(store),
        project_files_(project_files),
        scanner_(store),
        checker_(store),
        preludes_(options_.cache, checker_, options_.will_return),
        workers_(options_.width, progress_counter(options_, units.size())),
        results_(units.size()) {
    const frontend::Libraries& libraries = analyser.libraries_;
    for (const Unit& unit : units) {
      const catalog::Platform platform = flags::platform_for(unit.targets, options_.platform);
      frontend::CudaFile file{unit.file, frontend::sort_include_dirs(unit.flags, libraries, unit.file)};
      file.includes = scanner_.scan(unit.file, file.flags, libraries.include_dirs);
      frontend::add_torch_flags(file.flags, file.includes.library_headers);
      file.dialect = &*dialects_
                           .insert(frontend::cuda_dialect(file.flags, file.includes.library_headers,
                                                          libraries, toolkit_of(platform)))
                           .first;
      std::string key = base::to_bytes(unit.file, unit.language, unit.place, key_of(unit.targets), platform,
                                       file.flags, file.includes.guessed_dirs, *file.dialect,
                                       examines_all_targets, options_.will_return);
      if (unit.is_cuda_file()) preludes_.expect(need_of(file));
      jobs_.push_back({unit, platform, std::move(file), std::move(key), examines_all_targets});
    }
  }

  // A file that another may include is put off to a later batch, and skipped if that one did include it.
  std::vector<Analysed> all() && {
    std::vector<size_t> waiting(units_.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    while (!waiting.empty()) {
      llvm::DenseSet<llvm::StringRef> may_be_included;
      for (const size_t index : waiting)
        for (const llvm::StringRef file : jobs_[index].file.includes.project_files)
          if (file != units_[index].file) may_be_included.insert(file);
      std::vector<size_t> batch, later;
      for (const size_t index : waiting)
        (may_be_fragment(units_[index]) && may_be_included.contains(units_[index].file) ? later : batch)
            .push_back(index);
      if (batch.empty()) std::swap(batch, later);  // they include each other
      analyse(batch);
      waiting = not_included_by(batch, later);
    }
    leave_out_unused_headers();
    // Trimming visits every cache entry, which costs more than checking a few files. So small runs seldom
    // trim.
    constexpr size_t kFewFiles = 32;
    if (has_precompiled_ || stored_ > std::random_device()() % kFewFiles) options_.cache.trim();
    return std::move(results_);
  }

 private:
  // One that a file includes only under a condition that is off need not stand alone.
  void leave_out_unused_headers() {
    llvm::DenseMap<llvm::StringRef, size_t> includers;
    for (const auto& [index, job] : llvm::enumerate(jobs_))
      if (!results_[index].includer && results_[index].outcome.coverage() == Coverage::full)
        for (const llvm::StringRef file : job.file.includes.project_files) includers.try_emplace(file, index);
    llvm::DenseSet<size_t> needed;
    for (const Analysed& result : results_)
      if (result.includer) needed.insert(*result.includer);
    for (auto&& [index, unit, result] : llvm::enumerate(units_, results_))
      if (result.outcome.coverage() == Coverage::partial &&
          llvm::StringRef(unit.file).ends_with_insensitive(".cuh") && includers.contains(unit.file) &&
          !needed.contains(index))
        result = {.includer = includers[unit.file], .left_out = true};
  }

  std::vector<size_t> not_included_by(const std::vector<size_t>& batch,
                                      const std::vector<size_t>& candidates) {
    std::map<llvm::StringRef, size_t> includers;
    for (const size_t index : batch)
      for (const std::string& file : results_[index].files_read) {
        size_t& includer = includers.try_emplace(file, index).first->second;
        if (results_[index].outcome.coverage() < results_[includer].outcome.coverage()) includer = index;
      }
    std::vector<size_t> rest;
    for (const size_t index : candidates) {
      if (const auto found = includers.find(units_[index].file); found != includers.end())
        finish(index, {.includer = found->second});
      else
        rest.push_back(index);
    }
    return rest;
  }

  void analyse(const std::vector<size_t>& batch) {
    std::vector<size_t> missed;
    llvm::copy_if(batch, std::back_inserter(missed), [&](size_t index) { return !take_from_cache(index); });
    const std::vector<const frontend::Prelude*> to_precompile = provide_preludes(missed);
    const auto jobs = llvm::map_to_vector(missed, [&](size_t index) -> const Job* { return &jobs_[index]; });
    for (auto&& [index, result] : llvm::zip(
             missed, run_batch(jobs, to_precompile, {options_, store_, project_files_, workers_, preludes_})))
      results_[index] = std::move(result);
    stored_ += missed.size();
    has_precompiled_ |= !to_precompile.empty();
  }

  bool take_from_cache(size_t index) {
    const base::Cache::Entry entry = options_.cache.load(jobs_[index].key);
    if (!entry) return false;
    auto record = base::from_bytes<Record>(entry.bytes);
    if (!checker_.unchanged(record.inputs)) return false;
    if (!llvm::all_of(record.prelude_inputs, [&](uint64_t id) { return preludes_.is_current(id); }))
      return false;
    finish(index, std::move(record.analysed));
    return true;
  }

  // Gives each file its prelude. Returns the preludes to precompile.
  std::vector<const frontend::Prelude*> provide_preludes(std::vector<size_t> indices) {
    llvm::erase_if(indices, [&](size_t index) { return !units_[index].is_cuda_file(); });
    std::vector<frontend::PreludeNeed> needs;
    needs.reserve(indices.size());
    for (const size_t index : indices) needs.push_back(need_of(jobs_[index].file));
    frontend::PreludePlan plan = preludes_.plan(needs);
    for (const auto& [index, prelude] : llvm::zip(indices, plan.for_needs))
      jobs_[index].file.prelude = prelude;
    return std::move(plan.to_precompile);
  }

  void finish(size_t index, Analysed analysed) {
    results_[index] = std::move(analysed);
    workers_.report_progress();
  }

  const AnalysisOptions& options_;
  const std::vector<Unit>& units_;
  const base::FileStore& store_;
  const ProjectFiles& project_files_;
  frontend::IncludeScanner scanner_;
  base::InputChecker checker_;
  frontend::Preludes preludes_;
  base::Workers workers_;
  std::set<frontend::Dialect> dialects_;
  std::vector<Job> jobs_;
  std::vector<Analysed> results_;
  size_t stored_ = 0;
  bool has_precompiled_ = false;
};

Analyser::Analyser(AnalysisOptions options)
    : options_(std::move(options)), libraries_(frontend::find_libraries(options_.platform.toolkit)) {}

void Analyser::resume_from(frontend::Preambles& preambles) {
  options_.preambles = &preambles;
  options_.cache = base::Cache();
}

std::vector<Analysed> Analyser::analyse(const std::vector<Unit>& units, const base::FileStore& store,
                                        const ProjectFiles& project_files) const {
  const Analyse run = [&](const std::vector<Unit>& some, const base::FileStore& files) {
    base::FileStore complete = files;
    for (const Unit& unit : some)
      complete = frontend::with_generated_headers(std::move(complete), unit.flags);
    std::vector<Analysed> results = Run(*this, some, complete, project_files, false).all();
    // One file that fails on a target may move its build to others, which all of the files must then support.
    if (llvm::none_of(results, fails_on_a_target)) return results;
    std::vector<Unit> again;
    std::vector<Analysed*> replaced;
    for (auto&& [unit, result] : llvm::zip(some, results))
      if (result.outcome.may_examine_more) {
        again.push_back(unit);
        replaced.push_back(&result);
      }
    for (auto&& [old, result] : llvm::zip(replaced, Run(*this, again, complete, project_files, true).all()))
      if (!result.includer) *old = std::move(result);
    return results;
  };
  return analyse_with_hosts(
      units, store, options_.platform, project_files,
      [&](const auto& some, const auto& files) { return analyse_with_torch(some, files, run); });
}

}  // namespace kernfit::check
