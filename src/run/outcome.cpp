#include "run/outcome.h"

#include <llvm/Support/Path.h>

#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/coverage.h"
#include "binary/demangle.h"
#include "report/rule_ids.h"
#include "run/causes.h"

namespace kernfit::run {
namespace {

using report::json_text;

// NVIDIA's libraries check every status that is returned to them.
uint64_t unnoticed(const LocatedCall& located) {
  return binary::is_nvidia_library(located.module) ? 0 : located.call.count - located.call.noticed;
}

std::string headline(const FailedCall& call) {
  const std::string times = call.count > 1 ? formatted(" {0} times", call.count) : "";
  if (call.call == Call::load)
    return formatted("a module failed to load{0}: {1}", times, describe_error(call));
  const std::string subject = call.call == Call::graph ? "a graph"
                              : call.kernel.empty()    ? "a kernel"
                                                       : "kernel " + binary::brief_name(call.kernel);
  return formatted("{0} failed to launch{1}: {2}", subject, times, describe_error(call));
}

std::string caller_of(const LocatedCall& located) {
  const std::string module = llvm::sys::path::filename(located.module).str();
  return located.caller.empty() ? module : formatted("{0} in {1}", located.caller, module);
}

report::Finding finding_of(const LocatedCall& located, const Cause& cause) {
  const FailedCall& call = located.call;
  report::Finding finding{
      .rule = cause.rule.value_or(report::Rule::unchecked_launch),
      .message = headline(call),
      .where = call.python.line     ? call.python
               : located.where.line ? located.where
                                    : report::Location{located.module},
      .targets = cause.targets,
      .severity = unnoticed(located) ? report::Severity::error : report::Severity::warning};
  if (!located.module.empty())
    finding.notes.push_back(
        {"called from " + caller_of(located) +
         (located.where.line || call.python.line ? "" : " (a build with -g gives the line)")});
  if (call.python.line && located.where.line)
    finding.notes.push_back({"the native call is here", located.where});
  for (const std::string& note : cause.notes) finding.notes.push_back({note});
  if (unnoticed(located) == 0)
    finding.notes.push_back({"the program saw this error, which may be why it failed"});
  else if (call.call == Call::runtime_launch)
    finding.notes.push_back(
        {"the program never asked for this error, and went on without the kernel's results: "
         "call cudaGetLastError() after the launch"});
  else
    finding.notes.push_back(
        {formatted("nothing shows that the program checked what {0} returned", call.function)});
  return finding;
}

// A library's probe is no concern of the user's, but the program's own may be.
std::string handled_text(const LocatedCall& located, Causes& causes) {
  std::string text = formatted("handled by {0}: {1}\n", caller_of(located), headline(located.call));
  if (llvm::sys::path::filename(located.module).contains(".so")) return text;
  for (const std::string& note : causes.of(located).notes) text += "   = " + note + "\n";
  return text;
}

llvm::json::Object json_of(const LocatedCall& located) {
  const FailedCall& call = located.call;
  return llvm::json::Object{{"call", json_text(call.function)},
                            {"kernel", json_text(binary::demangled(call.kernel))},
                            {"error", call.error},
                            {"count", call.count},
                            {"unnoticed", unnoticed(located)},
                            {"caller", json_text(located.caller)},
                            {"module", json_text(base::display_path(located.module))}};
}

std::vector<std::string> gaps_of(const Observations& seen, llvm::StringRef no_gpu) {
  if (!seen.gaps.empty() || seen.launches > 0 || !seen.failures.empty()) return seen.gaps;
  if (!no_gpu.empty()) return {"nothing was checked: this machine shows no GPU, as " + no_gpu.str()};
  if (seen.processes > 0) return {"nothing was checked: the program found no card, or launched no kernel"};
  return {
      "nothing was checked: the program never started CUDA, or a profiler was attached instead. If it "
      "should have, `kernfit inspect PROGRAM --gpu native` tells whether the driver is too old for it"};
}

std::string summary_of(const Observations& seen, const Outcome& outcome, ExitStatus ending, uint64_t failed) {
  std::string text =
      formatted("kernfit run: {0} launch{1} watched, ", seen.launches, seen.launches == 1 ? "" : "es");
  if (failed > 0)
    text += base::counted(failed, "call") + (outcome.has_failure ? " failed" : " failed, all handled");
  else
    text += outcome.is_complete ? "none failed" : "so this run is not known to be clean";
  if (seen.filled > 0) text += formatted("; {0} filled with NaN", base::counted(seen.filled, "allocation"));
  if (ending.signal != 0)
    text += formatted("; the program died of signal {0} ({1})", ending.signal, strsignal(ending.signal));
  return text + ".\n";
}

}  // namespace

Outcome judge_run(const Observations& seen, ExitStatus ending, llvm::StringRef no_gpu,
                  std::optional<catalog::Version> toolkit) {
  Outcome outcome;
  report::Report& report = outcome.report;
  Causes causes(toolkit);
  llvm::json::Array failures;
  uint64_t failed = 0;
  for (const LocatedCall& located : locate(seen.failures)) {
    failures.push_back(json_of(located));
    failed += located.call.count;
    if (unnoticed(located) > 0 || ending.status != 0)
      report.findings.push_back(finding_of(located, causes.of(located)));
    else
      report.summary += handled_text(located, causes);
  }
  outcome.has_failure = !report.findings.empty();

  const std::vector<std::string> gaps = gaps_of(seen, no_gpu);
  for (const std::string& gap : gaps)
    report.findings.push_back({.rule = report::Rule::incomplete_analysis, .message = gap});
  outcome.is_complete = gaps.empty();
  report.summary += summary_of(seen, outcome, ending, failed);
  report.fields["run"] = llvm::json::Object{{"status", ending.status},     {"complete", outcome.is_complete},
                                            {"processes", seen.processes}, {"launches", seen.launches},
                                            {"filled", seen.filled},       {"failures", std::move(failures)}};
  return outcome;
}

}  // namespace kernfit::run
