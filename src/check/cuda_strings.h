#pragma once

#include "check/analyser.h"
#include "embedded/cuda.h"
#include "embedded/source.h"

namespace kernfit::check {

// The CUDA programs in the strings of one host file. Each is analysed as a file of its own that exists only
// in memory, so that it shares library headers and the cache like any other, and its results are then moved
// to the host file.
class CudaStrings {
 public:
  // Puts the programs in `store`.
  static llvm::Expected<std::unique_ptr<CudaStrings>> read(const flags::Unit& host,
                                                           const catalog::Platform& platform,
                                                           base::FileStore& store);

  // One for each program and each way in which it is built.
  const std::vector<flags::Unit>& units() const { return units_; }

  // The result for the host file, given those for `units`.
  Analysed gather(llvm::MutableArrayRef<Analysed> results, const catalog::Platform& platform,
                  const base::FileStore& store, const ProjectFiles& project_files) const;

 private:
  report::Location in_host(size_t program, const report::Location& where) const;
  // False if the finding rests on what was made up.
  bool move_to_host(size_t program, report::Finding& finding) const;

  std::string text_;
  std::optional<embedded::Source> source_;
  std::vector<flags::Unit> units_;
  std::vector<embedded::cuda::TranslationUnit> programs_;
};

}  // namespace kernfit::check
