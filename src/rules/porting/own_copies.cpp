#include "rules/porting/own_copies.h"

#include <llvm/Support/Regex.h>

#include "base/error.h"
#include "catalog/features.h"
#include "catalog/guards.h"
#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Finding, report::Rule;
constexpr size_t kNone = SourceText::kNone;

// Of the functions that old code writes for itself.
constexpr StringRef kCopiedPrefixes[] = {"atomic", "__shfl", "__ldg"};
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

// Whether the name of a type stands before one of them.
bool may_define_a_copy(StringRef text) {
  for (const StringRef prefix : kCopiedPrefixes)
    for (size_t at = text.find(prefix); at != StringRef::npos; at = text.find(prefix, at + 1))
      for (const StringRef type : {"double", "float", "int", "long", "unsigned", "short"})
        if (text.take_front(at).rtrim().ends_with(type)) return true;
  return false;
}

// The toolkit's function that a definition at file scope repeats.
std::optional<catalog::Feature> builtin_defined_at(const SourceText& source, size_t name,
                                                   catalog::Version toolkit) {
  const size_t close = source.closing(name + 1);
  if (!base::starts_with_any(source[name], kCopiedPrefixes) || source.tokens()[name].braces > 0 ||
      source[name + 1] != "(" || close == kNone || source[close + 1] != "{" ||
      source.tokens()[name].directive != kNone || source[source.statement_start(name)] == "template")
    return std::nullopt;
  std::vector<std::string> types;
  for (auto [begin, end] : source.arguments(name + 1)) {
    for (size_t i = begin; i < end; ++i)
      if (source[i] == "=") end = i;
    types.push_back(source.text({begin, end - (end - begin > 1 && source.is_word(end - 1))}).str());
  }
  // Those for half exist only where their header is included.
  if (types.empty() || StringRef(types.front()).contains("half") ||
      StringRef(types.front()).contains("bfloat"))
    return std::nullopt;
  return catalog::find_feature(source[name], types, toolkit);
}

// The host pass declares the functions of every target.
void find_in_host_pass(ProjectText& project, const SourceText& source, catalog::Version toolkit,
                       Findings& findings) {
  for (size_t i = 0; i < source.tokens().size(); ++i) {
    const auto builtin = builtin_defined_at(source, i, toolkit);
    if (!builtin) continue;
    const report::Location where = source.locate({i, i + 1});
    // Where the toolkit lacks an old shuffle, its calls become the _sync form, which takes every type.
    const catalog::TargetSet lacking = source[i].starts_with("__shfl")
                                           ? catalog::TargetSet()
                                           : catalog::TargetSet::all() - builtin->declared;
    if (project.compiled(source, i) == Compiled::always && llvm::none_of(findings, [&](const Finding& each) {
          return each.rule == Rule::builtin_redefined && each.where == where;
        }))
      findings.push_back(
          {.rule = Rule::builtin_redefined,
           .message = formatted("the toolkit defines `{0}` too in nvcc's host pass", builtin->name),
           .where = where,
           .notes = {{"that pass sees the functions of every target; __CUDA_ARCH__ is undefined there, and "
                      "counts as 0"}},
           .fix = own_copy_fix(lacking.empty() ? "" : catalog::guard_condition(lacking))});
  }
}

bool has_own_lines(const SourceText& source, SourceText::Run run) {
  const auto starts_line = [&](size_t token) {
    return token == 0 || token == source.tokens().size() ||
           source.bytes().slice(source.end_offset(token - 1), source.offset(token)).contains('\n');
  };
  return starts_line(run.begin) && starts_line(run.end);
}

// For a parse that stopped at `typedef unsigned long long uint64_t;`.
std::optional<Finding> own_integer_type(ProjectText& project, const Finding& unread) {
  if (unread.rule != Rule::incomplete_analysis ||
      !StringRef(unread.message).contains("typedef redefinition") || !is_c_family(unread.where.file))
    return std::nullopt;
  const SourceText& source = project.file(unread.where.file);
  const size_t name = source.token_at(unread.where);
  if (!llvm::Regex("^u?int(8|16|32|64|ptr)_t$").match(source[name]) || source[name + 1] != ";")
    return std::nullopt;
  const size_t first = source.statement_start(name);
  if (source[first] != "typedef" || source.tokens()[name].braces > 0 ||
      source.text({first, name}).contains(',') || !has_own_lines(source, {first, name + 2}))
    return std::nullopt;
  return Finding{.rule = Rule::builtin_redefined,
                 .message = formatted("the C library defines `{0}` too, as another type", source[name]),
                 .where = unread.where,
                 .fix = report::Fix{report::Safety::likely,
                                    "",
                                    "include <stdint.h> in its place",
                                    {source.replace({first, name + 2}, "#include <stdint.h>")},
                                    "the code means the standard type"}};
}

}  // namespace

report::Fix own_copy_fix(StringRef condition) {
  return {.safety = report::Safety::likely,
          .description = condition.empty() ? "delete this copy" : (kGuarded + kOnDevice + condition).str(),
          .assumption = "this copy computes what the toolkit's function does"};
}

void repair_own_copies(ProjectText& project, Findings& findings) {
  if (const auto toolkit = project.project().platform.toolkit; toolkit && toolkit->major >= 9)
    for (const std::string& file : project.project().cuda_users)
      if (may_define_a_copy(project.project().store.read_or_empty(file)))
        find_in_host_pass(project, project.file(file), *toolkit, findings);
  for (Finding& finding : findings) {
    if (finding.rule != Rule::builtin_redefined || !finding.fix) continue;
    const SourceText& source = project.file(finding.where.file);
    StringRef condition = finding.fix->description;
    finding.fix->edits =
        edits_for(source, source.token_at(finding.where), condition.consume_front(kGuarded) ? condition : "");
    if (finding.fix->edits.empty()) finding.fix.reset();
  }
  Findings types;
  for (const Finding& finding : findings)
    if (std::optional<Finding> type = own_integer_type(project, finding)) types.push_back(std::move(*type));
  llvm::append_range(findings, types);
}

}  // namespace kernfit::rules
