#include "rules/porting/own_copies.h"

#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Finding, report::Rule;
constexpr size_t kNone = SourceText::kNone;

constexpr StringRef kGuarded = "put it under #if ";
constexpr StringRef kOnDevice = "defined(__CUDA_ARCH__) && ";

// None if the function is written by a macro, or shares its lines.
std::vector<report::Edit> edits_for(const SourceText& source, size_t name, StringRef condition) {
  const size_t open = source.call_bracket(name);
  if (open == kNone || source.tokens()[name].directive != kNone) return {};
  const size_t after = source.closing(open) + 1, last = source[after] == "{" ? source.closing(after) : after;
  if (last == kNone || (source[last] != "}" && source[last] != ";")) return {};
  const size_t first = source.statement_start(name);
  if (condition.empty()) return {source.erase({first, last + 1})};

  // `#if __CUDA_ARCH__ < 600` around nothing else only lacks its first half.
  const size_t branch = source.tokens()[name].branch;
  if (branch != kNone && source[last + 2] == "endif") {
    const SourceText::Directive& guard = source.directives()[source.branches()[branch].directive];
    if (guard.name == "if" && guard.tokens.end == first &&
        source.text(guard.tokens).contains("__CUDA_ARCH__"))
      return {source.replace({guard.tokens.begin + 2, guard.tokens.end}, condition)};
  }
  return {source.insert_above(first, "#if " + condition.str() + "\n"),
          source.insert_below(last + (source[last + 1] == ";"), "#endif\n")};
}

void find_in_host_pass(ProjectText& project, const SourceText& source, Findings& findings) {
  for (size_t i = 0; i < source.tokens().size(); ++i) {
    if (source[i] != "atomicAdd" || source[i - 1] != "double" || source[i + 2] != "double" ||
        source.tokens()[i].braces > 0 || source.call_bracket(i) == kNone ||
        source[source.closing(i + 1) + 1] != "{" || source.tokens()[i].branch == kNone)
      continue;
    const report::Location where = source.locate({i, i + 1});
    const auto& guard = source.directives()[source.branches()[source.tokens()[i].branch].directive];
    if ((source.text(guard.tokens).contains("__CUDA_ARCH__") || guard.name == "else") &&
        project.compiled(source, i) == Compiled::always && llvm::none_of(findings, [&](const Finding& each) {
          return each.rule == Rule::builtin_redefined && each.where == where;
        }))
      findings.push_back(
          {.rule = Rule::builtin_redefined,
           .message = "the toolkit defines `atomicAdd(double*, double)` too in nvcc's host pass",
           .where = where,
           .notes = {{"__CUDA_ARCH__ is undefined in that pass, and counts as 0 in a comparison"}},
           .fix = own_copy_fix("__CUDA_ARCH__ < 600")});
  }
}

}  // namespace

report::Fix own_copy_fix(StringRef condition) {
  return {.safety = report::Safety::likely,
          .description = condition.empty() ? "delete this copy" : (kGuarded + kOnDevice + condition).str(),
          .assumption = "this copy computes what the toolkit's function does"};
}

void repair_own_copies(ProjectText& project, Findings& findings) {
  if (project.project().platform.toolkit >= catalog::Version{8, 0})
    for (const std::string& file : project.project().cuda_users)
      if (StringRef(project.project().store.read_or_empty(file)).contains("double atomicAdd"))
        find_in_host_pass(project, project.file(file), findings);
  for (Finding& finding : findings) {
    if (finding.rule != Rule::builtin_redefined || !finding.fix) continue;
    const SourceText& source = project.file(finding.where.file);
    StringRef condition = finding.fix->description;
    finding.fix->edits =
        edits_for(source, source.token_at(finding.where), condition.consume_front(kGuarded) ? condition : "");
    if (finding.fix->edits.empty()) finding.fix.reset();
  }
}

}  // namespace kernfit::rules
