#include <algorithm>

#include "base/error.h"
#include "embedded/edits.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Edit;
using report::Safety;

// A directive on one line, without its continuations and comments.
std::string one_line(StringRef directive) {
  std::string line;
  size_t end = 0;
  for (const embedded::Token& token : embedded::code_tokens(directive)) {
    line += (token.offset > end ? " " : "") + token.text.str();
    end = token.end();
  }
  return line;
}

// "cl_khr_fp64" for a pragma that enables it; empty for any other directive.
StringRef enabled_extension(StringRef directive) {
  const std::vector<embedded::Token> tokens = embedded::code_tokens(directive);
  return tokens.size() > 4 && embedded::opencl::enables_extension(directive, tokens[4].text) ? tokens[4].text
                                                                                             : "";
}

// Whether a program may need an extension, going by its words.
bool may_need(const embedded::Program& program, StringRef extension) {
  const StringRef text = program.text.bytes();
  if (program.extent == embedded::Extent::fragment || text.contains("#include")) return true;
  const auto has = [&](StringRef word) {
    return llvm::any_of(embedded::code_tokens(text),
                        [&](const embedded::Token& token) { return token.text.contains(word); }) ||
           llvm::any_of(program.builds, [&](const embedded::Options& options) {
             return StringRef(options.known).contains(word);
           });
  };
  if (extension.ends_with("_fp64")) return has("double");
  if (extension.ends_with("_fp16")) return has("half");
  return !extension.ends_with("_atomics") || has("atom");
}

// With its line, if nothing else stands there.
Edit removal(const embedded::Source& source, embedded::Span span) {
  const size_t start = source.text().take_front(span.offset).rtrim(" \t").size();
  const StringRef rest = source.text().substr(span.end()).ltrim(" \t");
  const size_t ending = embedded::line_end_length(rest);
  if (ending == 0) return source.edit(span, "");
  return source.edit({start, source.text().size() - rest.size() + ending - start}, "");
}

std::optional<report::Fix> move_into_kernels(const embedded::Source& source,
                                             const embedded::StrayDirective& stray) {
  const std::string pragma = one_line(source.text(stray.span));
  const StringRef extension = enabled_extension(pragma);
  // FP_CONTRACT and its kin change what a working program computes.
  report::Fix fix{extension.empty() ? Safety::unsafe : Safety::safe,
                  extension.empty() ? "the kernel has so far run without it" : "",
                  "move it into the kernel",
                  {removal(source, stray.span)}};
  for (const embedded::Program& program : source.file().programs) {
    const StringRef text = program.text.bytes();
    if (!extension.empty() &&
        (embedded::opencl::enables_extension(text, extension) || !may_need(program, extension)))
      continue;
    const auto edits = source.edit(
        program.text, embedded::prepend_directive(text, embedded::opencl::guarded(text, pragma, extension)));
    if (!edits) return std::nullopt;
    llvm::append_range(fix.edits, *edits);
  }
  std::ranges::sort(fix.edits);
  fix.edits.erase(llvm::unique(fix.edits), fix.edits.end());
  if (fix.edits.size() == 1) fix.description = "remove it, as no kernel here lacks it";
  return fix;
}

// Behind a `\n`, a directive no longer begins a line of the host file, and does begin one of the string.
report::Fix hide_from_host(const embedded::Source& source, const embedded::StrayDirective& stray) {
  const StringRef directive = source.text(stray.span);
  const bool was_broken =
      !enabled_extension(directive).empty() || directive.contains("define") || directive.contains("unroll");
  report::Fix fix{was_broken ? Safety::safe : Safety::unsafe,
                  was_broken ? "" : "the kernel has so far run without it",
                  "put it between two \\n, so that it reaches the kernel"};
  for (const embedded::Span span :
       llvm::concat<const embedded::Span>(llvm::ArrayRef(stray.span), stray.companions)) {
    const std::string for_host =
        stray.host_needs_it ? (source.text(span) + base::line_ending(source.text())).str() : "";
    fix.edits.push_back(source.edit(span, for_host + "\\n" + one_line(source.text(span)) + "\\n"));
  }
  return fix;
}

bool has_fixed_length(const embedded::Source& source, embedded::Span span) {
  return llvm::any_of(source.file().lengths, [&](const embedded::Length& length) {
    return llvm::any_of(length.literals,
                        [&](embedded::Span literal) { return literal.contains(span.offset); });
  });
}

Findings check(const HostFile& host) {
  const auto& [source, platform] = host;
  Findings findings;
  const embedded::HostFile& file = source.file();
  for (const embedded::StrayDirective& stray : file.stray_directives) {
    report::Finding& finding = findings.emplace_back(report::Finding{
        report::Rule::opencl_pragma_in_host,
        "the host compiler reads this directive, so it never reaches the kernel", source.locate(stray.span),
        stray.stringified ? "a stringifying macro drops it" : "this is host code"});
    if (enabled_extension(source.text(stray.span)).ends_with("_fp64") && any_lacks_fp64(platform))
      finding.notes.push_back({"remove it: on a device without double it helps nowhere"});
    else if (stray.stringified && !has_fixed_length(source, stray.span))
      finding.fix = hide_from_host(source, stray);
    else if (!stray.stringified && !file.programs.empty() && file.kernel_files.empty())
      finding.fix = move_into_kernels(source, stray);
    if (!finding.fix && finding.notes.empty())
      finding.notes.push_back(
          {file.kernel_files.empty()
               ? "it belongs in the kernel's own text, on a line of its own"
               : "it belongs in the kernel's file; if it is there already, delete it here"});
  }
  return findings;
}

}  // namespace

Checks opencl_pragma_in_host() { return {.host_file = check}; }

}  // namespace kernfit::rules
