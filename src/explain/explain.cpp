#include "explain/explain.h"

#include "base/error.h"
#include "base/text.h"
#include "explain/reason/diagnosis.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using report::Rule;

bool is_symptom(const Diagnosis& diagnosis, const Diagnoses& all) {
  return llvm::any_of(all, [&](const Diagnosis& other) {
    const bool yields_back = llvm::is_contained(other.yields_to, diagnosis.rule);
    return &other != &diagnosis && !yields_back && llvm::is_contained(diagnosis.yields_to, other.rule);
  });
}

// A broken toolchain or a target that nobody chose causes other errors, and errors matter more than warnings.
int rank_of(Rule rule) {
  if (llvm::is_contained(
          {Rule::host_compiler_unsupported, Rule::mixed_toolkits, Rule::driver_mismatch, Rule::target_unset},
          rule))
    return 0;
  return report::info(rule).severity == report::Severity::error ? 1 : 2;
}

Diagnoses causes_in(const Log& log) {
  Diagnoses all;
  for (auto* diagnose :
       {diagnose_targets, diagnose_features, diagnose_porting, diagnose_loading, diagnose_driver,
        diagnose_demands, diagnose_toolchain, diagnose_opencl, diagnose_precision, diagnose_from_answers,
        diagnose_by_versions, diagnose_failed_kernel})
    diagnose(log, all);
  // ROCm builds of CUDA programs keep their wordings.
  if (log.fact({Fact::amd}) && !log.fact({Fact::gpu}))
    std::erase_if(all, [](const Diagnosis& one) {
      return llvm::is_contained({Rule::gpu_not_covered, Rule::feature_unavailable, Rule::driver_too_old},
                                one.rule);
    });
  Diagnoses causes;
  llvm::copy_if(all, std::back_inserter(causes), [&](const Diagnosis& one) { return !is_symptom(one, all); });
  llvm::stable_sort(causes, [](const Diagnosis& a, const Diagnosis& b) {
    return std::pair(rank_of(a.rule), a.quote.line) < std::pair(rank_of(b.rule), b.quote.line);
  });
  return causes;
}

// Exact messages outrank what a program says in its own words, which is often its guess at the same cause.
Diagnoses causes_in(const Evidence& evidence, const catalog::Platform& given) {
  Log log(evidence, given);
  Diagnoses causes = causes_in(log);
  const auto is_vague = [](const Diagnosis& cause) { return cause.rule == Rule::opencl_build_error; };
  if (!llvm::all_of(causes, is_vague)) return causes;
  log.admit_statements();
  return causes_in(log);
}

// One line may be quoted twice, differently rejoined; the first text stands, and is then not underlined
// again.
report::Location place(const Quote& quote, llvm::StringRef log_name, report::QuotedLines& quoted) {
  const std::string& text = quoted.try_emplace({log_name.str(), quote.line}, quote.text).first->second;
  if (llvm::StringRef(text).substr(quote.begin, quote.length) != quote.matched())
    return {log_name.str(), quote.line, 1};
  return {log_name.str(), quote.line, static_cast<unsigned>(quote.begin + 1),
          static_cast<unsigned>(quote.length)};
}

std::string summary_of(const report::Report& report, const Evidence& evidence) {
  std::string summary = report.findings.empty()
                            ? "Nothing was recognised: the log shows no problem of target, toolkit, driver "
                              "or precision that kernfit knows.\n"
                            : formatted("Found {0}.\n", base::counted(report.findings.size(), "cause"));
  if (evidence.over_budget)
    summary +=
        "Some messages came in too many variations to examine them all; mend the first errors and try "
        "again.\n";
  return summary;
}

}  // namespace

report::Report explain(const Evidence& evidence, const catalog::Platform& given, llvm::StringRef log_name) {
  report::Report report;
  if (!evidence.messages.empty())
    for (const Diagnosis& cause : causes_in(evidence, given)) {
      report::Finding finding{.rule = cause.rule,
                              .message = cause.message,
                              .where = place(cause.quote, log_name, report.quoted),
                              .needs = cause.needs,
                              .targets = cause.targets};
      for (const Diagnosis::Note& note : cause.notes)
        finding.notes.push_back(
            {note.text, note.quote ? place(*note.quote, log_name, report.quoted) : report::Location{}});
      report.findings.push_back(std::move(finding));
    }
  report.fields["complete"] = !evidence.over_budget;
  report.summary = summary_of(report, evidence);
  return report;
}

}  // namespace kernfit::explain
