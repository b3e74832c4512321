#include "check/opencl_unit.h"

#include <llvm/Support/Path.h>

#include "base/files.h"
#include "check/opencl_hosts.h"
#include "check/opencl_program.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "embedded/placeholders.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

using embedded::Extent;
using llvm::StringRef;

// Stands for the file in edits to a program's text, until they are mapped to the host file.
constexpr llvm::StringLiteral kProgramText = "<program>";

// The directives that were meant for the kernels but that the host compiler consumes.
std::string stray_preamble(const embedded::Source& source) {
  std::string preamble;
  for (const embedded::StrayDirective& stray : source.file().stray_directives)
    if (stray.companions.empty()) preamble += source.text(stray.span).str() + "\n";
  return preamble;
}

llvm::Expected<rules::Findings> analyse_embedded(const embedded::Source& source,
                                                 const embedded::Program& program, OpenclJob job,
                                                 const catalog::Platform& platform,
                                                 Surroundings& surroundings, base::Inputs& inputs) {
  const frontend::Embedding embedding{
      [&](size_t offset, size_t length) { return source.locate(program.text.source_of({offset, length})); },
      [](size_t offset, size_t length, StringRef text) {
        return report::Edit{kProgramText.str(), offset, length, text.str()};
      }};
  job.program.embedding = &embedding;
  job.program.text = program.text.bytes();
  job.extent = program.extent;
  auto findings = analyse_opencl_program(job, platform, surroundings, inputs);
  if (findings)
    for (report::Finding& finding : *findings)
      if (finding.fix) source.move_fix_to_host(program.text, kProgramText, finding);
  return findings;
}

llvm::Expected<rules::Findings> analyse_host(const frontend::OpenclProgram& file, StringRef text,
                                             const catalog::Platform& platform, Surroundings& surroundings,
                                             base::Inputs& inputs) {
  auto source = embedded::Source::read(file.path, text, embedded::opencl::language());
  if (!source) return source.takeError();
  surroundings.add_own_strings(source->file().strings);
  rules::Findings findings = rules::check_host_file({*source, platform});

  OpenclJob job{.program = file, .preamble = stray_preamble(*source)};
  job.program.guessed_dirs.push_back(llvm::sys::path::parent_path(file.path).str());
  for (const embedded::Program& program : source->file().programs) {
    if (program.extent != Extent::fragment)
      llvm::append_range(
          findings, rules::check_kernel_requests({*source, program, program.text.bytes(), "the program"}));
    for (const embedded::Options& options : program.builds) {
      job.program.flags = flags_from_host(*source, options, file.flags, platform);
      job.options_complete = options.complete;
      auto found = analyse_embedded(*source, program, job, platform, surroundings, inputs);
      if (!found) return found.takeError();
      llvm::append_range(findings, *found);
    }
  }
  keep_first_incomplete(findings);
  return findings;
}

// A file with no function in it is a snippet that the host pastes into one.
Extent extent_of_file(StringRef text) {
  return embedded::is_template(text) || !embedded::mentions(text, "void") ? Extent::fragment
                                                                          : Extent::presumed;
}

}  // namespace

Outcome analyse_opencl(const frontend::OpenclProgram& file, const catalog::Platform& platform,
                       SupplyIndex& index, base::Inputs& inputs) {
  auto text = file.store.read(file.path);
  if (!text) return failed_outcome(file.path, toString(text.takeError()));
  inputs[file.path] = {base::Input::Kind::content, base::content_hash(*text)};

  Surroundings surroundings(file.path, index, inputs);
  auto findings = embedded::host_language(file.path) || embedded::opencl::is_quoted_program(*text)
                      ? analyse_host(file, *text, platform, surroundings, inputs)
                      : analyse_opencl_program({file, extent_of_file(*text)}, platform, surroundings, inputs);
  if (!findings) return failed_outcome(file.path, toString(findings.takeError()));
  for (report::Finding& finding : *findings)
    if (finding.where.file.empty()) finding.where = {file.path, 1, 1};
  return {std::move(*findings)};
}

}  // namespace kernfit::check
