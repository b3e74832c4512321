#include "run/observations.h"

#include <llvm/Support/Path.h>

#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "catalog/toolkits.h"

namespace kernfit::run {
namespace {

template <size_t kSize>
std::string text_of(const char (&field)[kSize]) {
  return {field, strnlen(field, kSize)};
}

ModuleOffset place_of(Address address, const Journal& journal) {
  if (address.module == 0 || address.module > kMostModules) return {};
  return {text_of(journal.modules[address.module - 1]), address.offset};
}

FailedCall call_of(const Failure& failure, const Journal& journal) {
  FailedCall call{.call = failure.call,
                  .error = failure.error,
                  .count = failure.count,
                  .noticed = std::min(failure.noticed, failure.count),
                  .function = text_of(failure.function),
                  .error_text = text_of(failure.error_text),
                  .kernel = text_of(failure.kernel),
                  .stub = place_of(failure.stub, journal),
                  .image = text_of(failure.image),
                  .gpu = {text_of(failure.card)}};
  for (const Address frame : failure.frames)
    if (frame.module != 0) call.frames.push_back(place_of(frame, journal));
  if (failure.has_shape) call.shape = failure.shape;
  if (failure.attributes.registers > 0) call.attributes = failure.attributes;
  if (failure.python_line > 0)
    call.python = {text_of(failure.python_file), static_cast<unsigned>(failure.python_line), 1};
  if (failure.capability >= 10 && failure.capability < 1000) call.gpu.capability = failure.capability;
  const catalog::Toolkit* toolkit =
      catalog::find_toolkit({journal.cuda_version / 1000, journal.cuda_version % 1000 / 10});
  if (toolkit) call.driver = catalog::Version{toolkit->driver};
  return call;
}

// Completes "the program ...".
std::string gap_of(const Journal& journal, bool is_running) {
  const std::string problem = text_of(journal.problem);
  switch (journal.watch) {
    case Watch::watching:
      break;
    case Watch::no_cupti:
      return formatted(
          "was not watched: {0}. Install the toolkit's CUPTI or the nvidia-cuda-cupti wheel, or name "
          "the library with --cupti",
          problem.empty() ? "CUPTI was not found" : problem);
    case Watch::taken:
      return "was not watched: another profiler is attached, and CUPTI serves only one";
    case Watch::interrupted:
      return "was not watched to its end: a profiler inside it took CUPTI over";
    default:
      return "was not watched: it ended while CUDA was starting";
  }
  if (journal.dropped > 0)
    return formatted("failed in more than {0} different ways, and {1} went unrecorded", kMostFailures,
                     base::counted(journal.dropped, "failure"));
  if (is_running) return "was still running when the command ended";
  if (journal.unfilled > 0)
    return formatted("made {0} that could not be filled", base::counted(journal.unfilled, "allocation"));
  return "";
}

void add_gap(const std::string& gap, Observations& seen) {
  if (!llvm::is_contained(seen.gaps, gap)) seen.gaps.push_back(gap);
}

}  // namespace

void add_journal(llvm::StringRef bytes, bool is_running, Observations& seen) {
  ++seen.processes;
  if (bytes.size() != sizeof(Journal))
    return add_gap("a process was not watched: it could not write its journal", seen);
  const auto journal = std::make_unique<Journal>();
  std::memcpy(journal.get(), bytes.data(), bytes.size());
  for (const LaunchCount& thread : journal->launches) seen.launches += thread.count;
  seen.filled += journal->filled;
  for (const Failure& failure : llvm::ArrayRef(journal->failures).take_front(journal->failure_count))
    if (failure.count > 0) seen.failures.push_back(call_of(failure, *journal));
  if (const std::string gap = gap_of(*journal, is_running); !gap.empty())
    add_gap(llvm::sys::path::filename(text_of(journal->program)).str() + " " + gap, seen);
}

}  // namespace kernfit::run
