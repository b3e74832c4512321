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
  return error.kind == OpenclError::Kind::error_directive || frontend::is_double_macro(error.name) ||
         llvm::StringRef(error.message).contains("double");
}

report::Finding for_macro(const OpenclError& error, llvm::StringRef who, const catalog::Platform& platform) {
  report::Finding finding{report::Rule::fp64_unavailable,
                          formatted("OpenCL promises {0} only with double, and {1} none", error.name, who),
                          error.where};
  finding.severity = report::Severity::warning;
  finding.notes.push_back({"a compiler for such a device leaves it undefined, or rounds it to float"});
  // On a card with double the fix would change results.
  if (all_lack_fp64(platform)) finding.fix = error.fix;
  if (!finding.fix) finding.notes.push_back({"write its float form, such as M_PI_F or FLT_MAX"});
  return finding;
}

}  // namespace

void offer_float_macros(const frontend::Parsed& parsed, llvm::MutableArrayRef<OpenclError> errors) {
  for (const auto& [problem, error] : llvm::zip(parsed.problems, errors)) {
    if (!frontend::is_double_macro(error.name) || !error.name.starts_with("M_")) continue;
    if (auto edit = parsed.edit(clang::CharSourceRange::getTokenRange(problem.at), error.name + "_F"))
      error.fix = {report::Safety::safe, "", "write " + edit->text, {*edit}};
  }
}

void restate_without_fp64(Findings& findings, const OpenclBuild& build) {
  llvm::erase_if(findings, [&](const report::Finding& finding) {
    return finding.rule == report::Rule::accidental_double &&
           llvm::any_of(build.without_fp64, [&](const OpenclError& error) {
             const report::Location& at = error.where;
             return at.file == finding.where.file && at.line == finding.where.line &&
                    (!frontend::is_double_macro(error.name) || at.column == finding.where.column);
           });
  });
  for (report::Finding& finding : findings) {
    if (finding.rule != report::Rule::accidental_double) continue;
    finding.message = "a double constant, for a device without double";
    finding.notes.insert(
        finding.notes.begin(),
        {"its compiler rounds the constant to float or refuses it; a device with double computes in double"});
  }
}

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
    if (frontend::is_double_macro(error.name)) {
      findings.push_back(for_macro(error, who, build.platform));
      continue;
    }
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
  for (report::Finding& finding : findings)
    for (const catalog::Gpu& gpu : llvm::make_filter_range(build.platform.gpus, lacks_fp64))
      finding.cards.push_back(gpu.name);
  return findings;
}

}  // namespace kernfit::rules
