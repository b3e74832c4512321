#include "check/batch.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "base/files.h"
#include "base/jobs/serial.h"
#include "check/alike_jobs.h"
#include "check/cuda_unit.h"
#include "check/opencl_unit.h"
#include "check/sources.h"

namespace kernfit::check {
namespace {

using base::Task;

// What the builds of a CUDA file that read it alike carry from one parse to the next.
struct CudaState {
  struct Build {
    CudaProgress progress;
    Record record;
  };

  std::vector<Build> builds;
  frontend::ParseNeeds needs = frontend::first_needs();

  // The one whose target is parsed next; past the end if none has a target left.
  size_t leader() const {
    return llvm::find_if(builds, [](const Build& build) { return build.progress.target.has_value(); }) -
           builds.begin();
  }
};

// The tree's jobs are the groups of alike jobs, and after them the preludes to precompile. Each task of a
// CUDA file is one parse. Anything else takes one task.
class Batch {
 public:
  Batch(llvm::ArrayRef<const Job*> jobs, llvm::ArrayRef<const frontend::Prelude*> to_precompile,
        const BatchSetting& setting)
      : jobs_(jobs),
        groups_(group_alike_jobs(jobs, setting.store)),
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

  std::vector<Analysed> run() {
    // The catalog reads its tables on first use: better here than in every process that forks from here.
    if (llvm::any_of(jobs_, [](const Job* job) { return job->unit.is_cuda_file(); })) {
      catalog::find_feature("");
      catalog::find_api("");
    }
    std::vector<Analysed> results(jobs_.size());
    for (const Task& last : base::run_tree(
             first_tasks(), setting_.workers,
             {std::bind_front(&Batch::prepare, this), std::bind_front(&Batch::perform, this),
              std::bind_front(&Batch::recover, this), std::bind_front(&Batch::stop_sharing, this)})) {
      if (prelude_of(last)) continue;
      for (auto&& [job, result] :
           llvm::zip(groups_[last.job], base::from_bytes<std::vector<Analysed>>(last.state)))
        results[job] = std::move(result);
    }
    return results;
  }

 private:
  std::vector<Task> first_tasks() {
    std::vector<Task> tasks;
    for (size_t group = 0; group < groups_.size(); ++group) {
      CudaState state;
      for (size_t build = 0; unit_of(group).is_cuda_file() && build < groups_[group].size(); ++build)
        state.builds.push_back({cuda_unit(group, build).begin()});
      tasks.push_back(state.builds.empty() ? Task{group} : next_task(group, state));
    }
    for (size_t count = to_precompile_.size(); count > 0; --count) tasks.push_back({tasks.size()});
    return tasks;
  }

  llvm::Error prepare(const Task& task, size_t begin, size_t end) {
    return parser_.run_steps(next_parse(task.job, base::from_bytes<CudaState>(task.state)), begin, end);
  }

  Task perform(const Task& task, size_t prepared) {
    if (const frontend::Prelude* prelude = prelude_of(task)) {
      parser_.precompile(*prelude);
      return {.job = task.job, .finished = true};
    }
    const flags::Unit& unit = unit_of(task.job);
    if (const std::string cause = unreadable_because(unit.file, setting_.store); !cause.empty())
      return fail(task.job, cause);
    return unit.is_cuda_file() ? parse_cuda(task, prepared) : parse_opencl(task.job);
  }

  Task recover(const Task& task, bool in_shared_step, llvm::StringRef cause) {
    if (prelude_of(task)) return {.job = task.job, .finished = true};
    if (unit_of(task.job).is_cuda_file() && !base::ran_out_of_time(cause))
      if (auto state = base::from_bytes<CudaState>(task.state); state.needs.fall_back(in_shared_step))
        return next_task(task.job, state);
    return fail(task.job, "the parser failed: " + cause.str());
  }

  // A prelude has the headers of all files, and in full they take long to parse.
  void stop_sharing(Task& task) {
    auto state = base::from_bytes<CudaState>(task.state);
    if (state.needs.libraries.lazy) return;
    state.needs.shared = false;
    task = next_task(task.job, state);
  }

  const frontend::Prelude* prelude_of(const Task& task) const {
    return task.job < groups_.size() ? nullptr : to_precompile_[task.job - groups_.size()];
  }

  const flags::Unit& unit_of(size_t group) const { return jobs_[groups_[group].front()]->unit; }

  CudaUnit cuda_unit(size_t group, size_t build) const {
    const Job& job = *jobs_[groups_[group][build]];
    return {job.unit, job.file, job.platform, job.examines_all_targets};
  }

  frontend::CudaParse next_parse(size_t group, const CudaState& state) const {
    const CudaUnit unit = cuda_unit(group, state.leader());
    return {unit.file, unit.next_pass(state.builds[state.leader()].progress), state.needs};
  }

  std::optional<frontend::Preambles::Match> preamble_of(const frontend::CudaParse& parse) const {
    return setting_.options.preambles ? setting_.options.preambles->find(parse) : std::nullopt;
  }

  Task next_task(size_t group, const CudaState& state) {
    const frontend::CudaParse parse = next_parse(group, state);
    return {group, preamble_of(parse) ? std::vector<base::Step>() : parser_.steps_of(parse),
            base::to_bytes(state)};
  }

  Task parse_cuda(const Task& task, size_t prepared) {
    auto state = base::from_bytes<CudaState>(task.state);
    const auto preamble = preamble_of(next_parse(task.job, state));
    if (preamble) {
      state.needs.include(preamble->needs);
      preamble->parser.parser().allow(state.needs.leniency);
    }
    frontend::CudaParser& parser = preamble ? preamble->parser : parser_;
    const frontend::CudaParse parse = next_parse(task.job, state);
    auto parsed = preamble ? parser.finish(parse) : parser.finish(parse, prepared);
    if (!parsed) return fail(task.job, toString(parsed.takeError()));
    const bool accepted = frontend::accept_parse(*parsed, parser.doubts(), state.needs);
    const catalog::Target target = parse.pass.target;
    const frontend::PassFacts& facts = parser.facts();
    for (auto&& [number, build] : llvm::enumerate(state.builds)) {
      const std::optional<catalog::Target> wanted = build.progress.target;
      if (!wanted || build.progress.host_is_next != parse.pass.host ||
          (wanted != target && (facts.uses_target_value || !facts.alike.contains(*wanted))))
        continue;
      if (accepted) cuda_unit(task.job, number).add(*parsed, facts, build.progress);
      base::merge(build.record.inputs, parser.inputs());
      build.record.prelude_inputs.insert(parser.prelude_inputs());
      if (accepted && setting_.options.will_return && wanted == target)
        build.record.analysed.parses.push_back(frontend::recipe_of(parse));
    }
    if (state.leader() < state.builds.size()) return next_task(task.job, state);
    std::vector<Record> records;
    for (auto& [progress, record] : state.builds) {
      record.analysed.outcome = std::move(progress.outcome);
      records.push_back(std::move(record));
    }
    return finish(task.job, std::move(records));
  }

  Task parse_opencl(size_t group) {
    const frontend::CudaFile& file = jobs_[groups_[group].front()]->file;
    std::vector<Record> records(1);
    records[0].analysed.outcome =
        analyse_opencl({file.path, file.flags, file.includes.guessed_dirs, setting_.store},
                       setting_.options.platform, supplies_, records[0].inputs);
    return finish(group, std::move(records));
  }

  Task fail(size_t group, const std::string& cause) const {
    return finish(group,
                  std::vector<Record>(groups_[group].size(), {{failed_outcome(unit_of(group).file, cause)}}));
  }

  Task finish(size_t group, std::vector<Record> records) const {
    std::vector<Analysed> results;
    for (auto&& [job, record] : llvm::zip_equal(groups_[group], records)) {
      Analysed& analysed = record.analysed;
      for (const auto& [path, input] : record.inputs)
        if (input.kind == base::Input::Kind::content) analysed.files_read.insert(base::real_path(path));
      merge_findings(analysed.outcome.findings);
      if (!analysed.outcome.failed) setting_.options.cache.store(jobs_[job]->key, base::to_bytes(record));
      setting_.workers.report_progress();
      results.push_back(std::move(analysed));
    }
    return {.job = group, .state = base::to_bytes(results), .finished = true};
  }

  llvm::ArrayRef<const Job*> jobs_;
  std::vector<JobNumbers> groups_;
  llvm::ArrayRef<const frontend::Prelude*> to_precompile_;
  const BatchSetting& setting_;
  frontend::CudaParser parser_;
  SupplyIndex supplies_;
};

}  // namespace

std::vector<Analysed> run_batch(llvm::ArrayRef<const Job*> jobs,
                                llvm::ArrayRef<const frontend::Prelude*> to_precompile,
                                const BatchSetting& setting) {
  return Batch(jobs, to_precompile, setting).run();
}

}  // namespace kernfit::check
