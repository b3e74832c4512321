// fp64-unavailable for OpenCL. The evidence is what a compiler without cl_khr_fp64 refuses, so code that
// tests for the extension is judged by the branch that such a device takes.

#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using frontend::OpenclError;

bool lacks_fp64(const catalog::Gpu& gpu) { return gpu.fp64 == false; }

bool is_about_double(const OpenclError& error) {
  return error.kind == OpenclError::Kind::error_directive ||
         llvm::StringRef(error.message).contains("double");
}

}  // namespace

bool any_lacks_fp64(const catalog::Platform& platform) { return llvm::any_of(platform.gpus, lacks_fp64); }

bool all_lack_fp64(const catalog::Platform& platform) {
  return !platform.gpus.empty() && llvm::all_of(platform.gpus, lacks_fp64);
}

Findings check_opencl_fp64(const OpenclBuild& build) {
  std::vector<std::string> cards;
  for (const catalog::Gpu& gpu : llvm::make_filter_range(build.platform.gpus, lacks_fp64))
    cards.push_back(catalog::describe(gpu));
  const std::string who = base::join_words(cards) + (cards.size() == 1 ? " has" : " have");

  Findings findings;
  for (const OpenclError& error : llvm::make_filter_range(build.without_fp64, is_about_double)) {
    if (!findings.empty() && findings.back().where.file == error.where.file &&
        findings.back().where.line == error.where.line)
      continue;
    report::Finding& finding = findings.emplace_back(
        report::Finding{report::Rule::fp64_unavailable, formatted("this needs double, and {0} none", who),
                        error.where, "the program does not build there"});
    if (findings.size() == 1)
      finding.notes.push_back(
          {"use float where that is enough, and change the host's buffers and arguments with it; "
           "where it is not, use the float-float type in kernfit/ff.h (`kernfit header` prints it)"});
  }
  return findings;
}

}  // namespace kernfit::rules
