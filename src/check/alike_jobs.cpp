#include "check/alike_jobs.h"

#include <llvm/ADT/MapVector.h>

#include "base/jobs/serial.h"
#include "base/text.h"
#include "rules/features/feature_facts.h"

namespace kernfit::check {
namespace {

class NameSearch {
 public:
  explicit NameSearch(const base::FileStore& store) : store_(store) {}

  // Also if it is only part of a longer name.
  bool occurs(llvm::StringRef name, const frontend::CudaFile& file) {
    const auto in_file = [&](llvm::StringRef path) {
      const auto [entry, is_new] = found_.try_emplace({path, name.str()});
      if (is_new) entry->second = llvm::StringRef(store_.read_or_empty(path)).contains(name);
      return entry->second;
    };
    const auto in_value = [&](llvm::StringRef macro) { return macro.split('=').second.contains(name); };
    return llvm::any_of(file.includes.project_files, in_file) || llvm::any_of(file.flags.macros, in_value);
  }

 private:
  const base::FileStore& store_;
  std::map<std::pair<llvm::StringRef, std::string>, bool> found_;
};

std::string reading_of(const Job& job, llvm::ArrayRef<const Job*> others, NameSearch& search) {
  const frontend::CudaFile& file = job.file;
  std::vector<std::string> macros = frontend::project_macros(file.flags);
  llvm::erase_if(macros, [&](llvm::StringRef macro) {
    const llvm::StringRef name = macro.drop_front(2).take_while(base::is_word_byte);
    const auto has_it = [&](const Job* other) { return llvm::is_contained(other->file.flags.macros, macro); };
    if (llvm::all_of(others, has_it)) return false;
    return !search.occurs(name, file) && !(name == "NDEBUG" && search.occurs("assert", file));
  });
  const catalog::TargetSet built = search.occurs("__CUDA_ARCH_LIST__", file)
                                       ? rules::demands_of(job.unit, job.platform).built
                                       : catalog::TargetSet();
  return base::to_bytes(*file.dialect, macros, built, job.platform.toolkit, file.flags.include_dirs,
                        file.flags.forced_includes, file.includes.guessed_dirs, file.flags.extended_lambda);
}

}  // namespace

std::vector<JobNumbers> group_alike_jobs(llvm::ArrayRef<const Job*> jobs, const base::FileStore& store) {
  std::vector<JobNumbers> groups;
  llvm::MapVector<llvm::StringRef, JobNumbers> by_file;
  for (const auto& [number, job] : llvm::enumerate(jobs))
    (job->unit.is_cuda_file() ? by_file[job->unit.file] : groups.emplace_back()).push_back(number);
  NameSearch search(store);
  for (const JobNumbers& numbers : llvm::make_second_range(by_file)) {
    std::vector<const Job*> builds;
    for (const size_t number : numbers) builds.push_back(jobs[number]);
    std::map<std::string, JobNumbers> by_reading;
    for (const size_t number : numbers)
      by_reading[numbers.size() > 1 ? reading_of(*jobs[number], builds, search) : ""].push_back(number);
    llvm::append_range(groups, llvm::make_second_range(by_reading));
  }
  return groups;
}

}  // namespace kernfit::check
