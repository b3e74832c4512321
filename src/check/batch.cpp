#include "check/batch.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "base/files.h"
#include "base/jobs/serial.h"
#include "check/cuda_unit.h"
#include "check/opencl_unit.h"
#include "check/sources.h"
#include "frontend/passes/execution_spaces.h"

namespace kernfit::check {
namespace {

using base::Task;

// What a CUDA file carries from one parse to the next.
struct CudaJobState {
  CudaProgress progress;
  Record record;
};

// Each task of a CUDA file is one parse. Any other file takes one task, as does each prelude to precompile;
// those are numbered after the jobs.
class Batch {
 public:
  Batch(llvm::ArrayRef<const Job*> jobs, llvm::ArrayRef<const frontend::Prelude*> to_precompile,
        const BatchSetting& setting)
      : jobs_(jobs),
        to_precompile_(to_precompile),
        setting_(setting),
        parser_(setting.preludes, setting.store),
        supplies_(setting.store, setting.project_files) {
    // Each worker would otherwise read the project for itself.
    constexpr size_t kFewPrograms = 8;
    const auto programs = llvm::filter_to_vector(
        jobs, [](const Job* job) { return job->unit.language == flags::Language::opencl; });
    if (programs.size() <= kFewPrograms) return;
    supplies_.read_project();
    for (const Job* job : programs) supplies_.read_folder_of(job->unit.file);
  }

  std::vector<Task> first_tasks() {
    std::vector<Task> tasks;
    for (const auto& [index, job] : llvm::enumerate(jobs_))
      tasks.push_back(job->unit.is_cuda_file() ? next_task(index, {cuda_unit(index).begin()}) : Task{index});
    for (size_t count = to_precompile_.size(); count > 0; --count) tasks.push_back({tasks.size()});
    return tasks;
  }

  llvm::Error prepare(const Task& task, size_t begin, size_t end) {
    // The catalog reads its tables on first use: better here than in every process that forks from here.
    catalog::find_feature("");
    catalog::find_api("");
    return parser_.run_steps(
        cuda_unit(task.job).next_parse(base::from_bytes<CudaJobState>(task.state).progress), begin, end);
  }

  Task perform(const Task& task, size_t prepared) {
    if (const frontend::Prelude* prelude = prelude_of(task)) {
      parser_.precompile(*prelude);
      return {.job = task.job, .finished = true};
    }
    const flags::Unit& unit = jobs_[task.job]->unit;
    if (const std::string cause = unreadable_because(unit.file, setting_.store); !cause.empty())
      return fail(task.job, cause);
    return unit.is_cuda_file() ? parse_cuda(task, prepared) : parse_opencl(task.job);
  }

  Task recover(const Task& task, bool in_shared_step, llvm::StringRef cause) {
    if (prelude_of(task)) return {.job = task.job, .finished = true};
    if (jobs_[task.job]->unit.is_cuda_file() && !base::ran_out_of_time(cause))
      if (auto state = base::from_bytes<CudaJobState>(task.state);
          state.progress.needs.fall_back(in_shared_step))
        return next_task(task.job, state);
    return fail(task.job, "the parser failed: " + cause.str());
  }

 private:
  const frontend::Prelude* prelude_of(const Task& task) const {
    return task.job < jobs_.size() ? nullptr : to_precompile_[task.job - jobs_.size()];
  }

  CudaUnit cuda_unit(size_t job) const { return {jobs_[job]->unit, jobs_[job]->file, jobs_[job]->platform}; }

  Task next_task(size_t job, const CudaJobState& state) {
    return {job, parser_.steps_of(cuda_unit(job).next_parse(state.progress)), base::to_bytes(state)};
  }

  Task parse_cuda(const Task& task, size_t prepared) {
    auto state = base::from_bytes<CudaJobState>(task.state);
    const CudaUnit unit = cuda_unit(task.job);
    auto parsed = parser_.finish(unit.next_parse(state.progress), prepared);
    if (!parsed) return fail(task.job, toString(parsed.takeError()));
    if (frontend::accept_parse(*parsed, parser_.doubts(), state.progress.needs)) {
      frontend::check_execution_spaces(*parsed, parser_.facts(), unit.file.flags);
      unit.add(*parsed, parser_.facts(), state.progress);
    }
    base::merge(state.record.inputs, parser_.inputs());
    state.record.prelude_inputs.insert(parser_.prelude_inputs());
    if (state.progress.target) return next_task(task.job, state);
    state.record.analysed.outcome = std::move(state.progress.outcome);
    return finish(task.job, std::move(state.record));
  }

  Task parse_opencl(size_t job) {
    const frontend::CudaFile& file = jobs_[job]->file;
    Record record;
    record.analysed.outcome =
        analyse_opencl({file.path, file.flags, file.includes.guessed_dirs, setting_.store},
                       setting_.options.platform, supplies_, record.inputs);
    return finish(job, std::move(record));
  }

  Task fail(size_t job, const std::string& cause) const {
    return finish(job, {{failed_outcome(jobs_[job]->unit.file, cause)}});
  }

  Task finish(size_t job, Record record) const {
    Analysed& analysed = record.analysed;
    for (const auto& [path, input] : record.inputs)
      if (input.kind == base::Input::Kind::content) analysed.files_read.insert(base::real_path(path));
    merge_findings(analysed.outcome.findings);
    if (!analysed.outcome.failed) setting_.options.cache.store(jobs_[job]->key, base::to_bytes(record));
    setting_.workers.report_progress();
    return {.job = job, .state = base::to_bytes(analysed), .finished = true};
  }

  llvm::ArrayRef<const Job*> jobs_;
  llvm::ArrayRef<const frontend::Prelude*> to_precompile_;
  const BatchSetting& setting_;
  frontend::CudaParser parser_;
  SupplyIndex supplies_;
};

}  // namespace

std::vector<Analysed> run_batch(llvm::ArrayRef<const Job*> jobs,
                                llvm::ArrayRef<const frontend::Prelude*> to_precompile,
                                const BatchSetting& setting) {
  Batch batch(jobs, to_precompile, setting);
  std::vector<Analysed> results(jobs.size());
  for (const Task& last :
       base::run_tree(batch.first_tasks(), setting.workers,
                      {std::bind_front(&Batch::prepare, &batch), std::bind_front(&Batch::perform, &batch),
                       std::bind_front(&Batch::recover, &batch)}))
    if (last.job < results.size()) results[last.job] = base::from_bytes<Analysed>(last.state);
  return results;
}

}  // namespace kernfit::check
