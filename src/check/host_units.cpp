#include "check/host_units.h"

#include "check/cuda_strings.h"

namespace kernfit::check {

using flags::Place;
using flags::Unit;

std::vector<Analysed> analyse_with_hosts(const std::vector<Unit>& units, base::FileStore store,
                                         const catalog::Platform& platform, const ProjectFiles& project_files,
                                         const Analyse& analyse) {
  std::vector<Analysed> results(units.size());
  std::vector<std::unique_ptr<CudaStrings>> strings(units.size());
  std::vector<Unit> files;
  std::vector<size_t> owners;  // for each of `files`, its index in `units`
  for (const auto& [index, unit] : llvm::enumerate(units)) {
    if (unit.language != flags::Language::cuda || unit.place != Place::strings) {
      files.push_back(unit);
      if (unit.place == Place::elsewhere) files.back().place = Place::file;
    } else if (llvm::Error error = CudaStrings::read(unit, platform, store).moveInto(strings[index])) {
      results[index].outcome = failed_outcome(unit.file, toString(std::move(error)));
    } else {
      llvm::append_range(files, strings[index]->units());
    }
    owners.resize(files.size(), index);
  }

  std::vector<Analysed> analysed = analyse(files, store);
  std::set<std::pair<size_t, llvm::StringRef>> included;
  for (auto&& [file, result] : llvm::zip(files, analysed))
    if (result.includer) included.emplace(*(result.includer = owners[*result.includer]), file.file);
  for (size_t next = 0; next < files.size();) {
    const size_t index = owners[next];
    const size_t count = strings[index] ? strings[index]->units().size() : 1;
    results[index] = strings[index]
                         ? strings[index]->gather(llvm::MutableArrayRef(analysed).slice(next, count),
                                                  platform, store, project_files)
                         : std::move(analysed[next]);
    // What nvcc would say of a wrapper does not count, but the CUDA files that only it includes do.
    if (units[index].place == Place::elsewhere)
      llvm::erase_if(results[index].outcome.findings, [&](const report::Finding& finding) {
        return !included.contains({index, finding.where.file});
      });
    next += count;
  }
  return results;
}

}  // namespace kernfit::check
