#include "check/cuda_strings.h"

#include <llvm/Support/Path.h>

#include "base/error.h"
#include "flags/command_line.h"
#include "flags/words.h"
#include "report/rule_ids.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

using flags::Unit;
using report::Rule;

constexpr llvm::StringLiteral kCure = "to have all of it checked, write the finished program to a .cu file";

// The unit of an inline extension has its flags from the reader of Python builds. Other programs have their
// options, and what the user gave.
Unit unit_for(const Unit& host, const embedded::Program& program, const embedded::Options& options,
              const report::Location& where, const catalog::Platform& platform,
              const base::FileStore& store) {
  Unit unit = host;
  unit.place = flags::Place::file;
  if (program.is_torch_extension && llvm::is_contained(host.flags.macros, "-DTORCH_API_INCLUDE_EXTENSION_H"))
    return unit;
  const flags::Invocation given =
      flags::read_arguments(flags::Compiler::nvcc, flags::split_words(flags::Traced(options.known)),
                            llvm::sys::path::parent_path(host.file), platform, store);
  unit.flags = given.flags;
  unit.flags.switches_known = false;
  unit.flags.device_only = !program.is_torch_extension;
  llvm::append_range(unit.flags.macros, host.flags.macros);
  llvm::append_range(unit.flags.include_dirs, host.flags.include_dirs);
  if (!host.flags.standard.empty()) unit.flags.standard = host.flags.standard;
  if (given.targets.origin == flags::TargetOrigin::flags &&
      host.targets.origin != flags::TargetOrigin::flags) {
    unit.targets = given.targets;
    unit.targets.origin = flags::TargetOrigin::build_file;
    unit.targets.where = where;
    for (flags::TargetEntry& entry : unit.targets.entries) entry.where = where;
  }
  return unit;
}

// These do not depend on the values of constants.
bool holds_for_any_values(Rule rule) {
  return llvm::is_contained(
      {Rule::accidental_double, Rule::separate_sin_cos, Rule::feature_unavailable, Rule::fp64_unavailable,
       Rule::removed_api, Rule::toolkit_too_old, Rule::incomplete_analysis, Rule::torch_default_stream,
       Rule::torch_device_guard, Rule::torch_non_contiguous},
      rule);
}

}  // namespace

llvm::Expected<std::unique_ptr<CudaStrings>> CudaStrings::read(const Unit& host,
                                                               const catalog::Platform& platform,
                                                               base::FileStore& store) {
  auto strings = std::make_unique<CudaStrings>();
  if (llvm::Error error = store.read(host.file).moveInto(strings->text_)) return error;
  if (llvm::Error error = embedded::Source::read(host.file, strings->text_, embedded::cuda::language())
                              .moveInto(strings->source_))
    return error;
  for (const embedded::Program& program : strings->source_->file().programs)
    for (const embedded::Options& options : program.builds) {
      const report::Location where = strings->source_->locate(
          options.where.length > 0 ? options.where : program.written.source_of({0, 1}));
      Unit& unit = strings->units_.emplace_back(unit_for(host, program, options, where, platform, store));
      unit.file = formatted("{0}.string{1}.cu", host.file, strings->units_.size());
      strings->programs_.push_back(embedded::cuda::complete(program, options, strings->text_));
      store.set_overlay(unit.file, strings->programs_.back().text.bytes().str());
    }
  return strings;
}

report::Location CudaStrings::in_host(size_t program, const report::Location& where) const {
  if (where.file != units_[program].file) return where;
  const embedded::Text& text = programs_[program].text;
  const size_t offset =
      where.line == 0 ? 0 : base::LineIndex(text.bytes()).offset({where.line, where.column});
  return source_->locate(text.source_of({offset, where.length}));
}

bool CudaStrings::move_to_host(size_t program, report::Finding& finding) const {
  const embedded::cuda::TranslationUnit& unit = programs_[program];
  if (unit.assumes_values && finding.where.file == units_[program].file &&
      !holds_for_any_values(finding.rule))
    return false;
  finding.where = in_host(program, finding.where);
  for (report::Note& note : finding.notes) note.where = in_host(program, note.where);
  for (report::Location& other : finding.also_at) other = in_host(program, other);
  if (finding.rule == Rule::incomplete_analysis && (unit.assumes_types || unit.assumes_values))
    finding.notes = {{"this program is put together at run time, and its placeholders were guessed"},
                     {kCure.str()}};
  if (finding.fix) source_->move_fix_to_host(unit.text, units_[program].file, finding);
  if (!unit.assumes_types || !info(finding.rule).narrows) return true;
  finding.notes.push_back({"the types that are chosen at run time are taken to be float"});
  if (finding.fix && finding.fix->safety <= report::Safety::likely) {
    finding.fix->safety = unit.names_other_types ? report::Safety::unsafe : report::Safety::likely;
    finding.fix->assumption +=
        (finding.fix->assumption.empty() ? "" : ", and ") + std::string("those types are always float");
  }
  return true;
}

Analysed CudaStrings::gather(llvm::MutableArrayRef<Analysed> results, const catalog::Platform& platform,
                             const base::FileStore& store, const ProjectFiles& project_files) const {
  Analysed all{.files_read = {source_->path()}};
  for (auto&& [program, unit, result] : llvm::enumerate(units_, results)) {
    Outcome& outcome = result.outcome;
    // A program is a whole project by itself.
    const rules::Project project{platform, unit, store, {}, {}, {}, project_files, outcome.findings};
    llvm::append_range(outcome.findings, rules::check_project(project, {&outcome.facts}));
    rules::check_builds(project, {&outcome.supports}, outcome.findings);
    for (report::Finding& finding : outcome.findings)
      if (move_to_host(program, finding)) all.outcome.findings.push_back(std::move(finding));
    for (const report::Location& error : outcome.audit.errors)
      all.outcome.audit.errors.push_back(in_host(program, error));
    if (const auto missing = programs_[program].missing_code)
      all.outcome.findings.push_back(
          {.rule = Rule::incomplete_analysis,
           .message = "this part of a kernel is only known at run time, so it is not checked",
           .where = source_->locate(*missing),
           .notes = {{kCure.str()}}});
    result.files_read.erase(unit.file);
    all.files_read.merge(result.files_read);
    if (program == 0 || !outcome.supports)
      all.outcome.supports = outcome.supports;
    else if (all.outcome.supports)
      llvm::erase_if(*all.outcome.supports,
                     [&](catalog::Target target) { return !llvm::is_contained(*outcome.supports, target); });
  }
  merge_findings(all.outcome.findings);
  keep_first_incomplete(all.outcome.findings);
  return all;
}

}  // namespace kernfit::check
