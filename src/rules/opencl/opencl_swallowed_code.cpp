#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using Cause = embedded::LostNewline::Cause;

// `places` belong to one directive or comment: a directive may lack a newline at both ends.
report::Finding finding_for(const embedded::Source& source, const embedded::Text& text,
                            llvm::ArrayRef<embedded::LostNewline> places) {
  const embedded::LostNewline& last = places.back();
  const char* subject = last.cause == Cause::comment ? "comment" : "directive";
  report::Finding finding{report::Rule::opencl_swallowed_code,
                          formatted("this {0} swallows the code after it", subject),
                          source.locate(text.source_of(last.culprit)), "no newline ends it"};
  if (last.cause == Cause::late_directive) {
    finding.message = "this directive does not begin its line in the kernel, so it is read as code";
    finding.label = "no newline comes before it";
  }
  finding.notes.push_back(
      {"adjacent literals and backslash continuations are joined with nothing between them"});

  std::vector<report::Edit> newlines;
  for (const embedded::LostNewline& place : places)
    newlines.push_back({.offset = place.offset, .text = "\n"});
  if (auto edits = source.edit(text, newlines))
    finding.fix = {report::Safety::safe, "", "insert the newline", std::move(*edits)};
  else
    finding.notes.push_back({"add \\n by hand, and mind any length that is hard-coded for this string"});
  return finding;
}

Findings check(const HostFile& host) {
  Findings findings;
  for (const embedded::Program& program : host.source.file().programs) {
    for (llvm::ArrayRef rest = program.lost_newlines; !rest.empty();) {
      const auto places = rest.take_while([&](const embedded::LostNewline& place) {
        return place.culprit.offset == rest.front().culprit.offset;
      });
      findings.push_back(finding_for(host.source, program.written, places));
      rest = rest.drop_front(places.size());
    }
  }
  return findings;
}

}  // namespace

Checks opencl_swallowed_code() { return {.host_file = check}; }

}  // namespace kernfit::rules
