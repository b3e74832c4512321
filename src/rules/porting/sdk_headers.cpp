#include "rules/porting/sdk_headers.h"

#include <llvm/Support/Path.h>

#include "base/error.h"
#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Finding, report::Rule;

// Empty for any other header.
StringRef stand_in_for(StringRef header) {
  header = llvm::sys::path::filename(header);
  if (header == "cutil_math.h" || header == "helper_math.h") return "sdk_math.h";
  return llvm::is_contained({"cutil.h", "cutil_inline.h", "cutil_inline_runtime.h", "helper_cuda.h",
                             "helper_functions.h", "helper_timer.h", "helper_string.h"},
                            header)
             ? "sdk_helpers.h"
             : "";
}

struct Include {
  const SourceText* source;
  const SourceText::Directive* directive;
};

// Whether some unit's flags lead to a copy outside the project.
bool is_installed(const Project& project, StringRef header) {
  return llvm::any_of(project.units, [&](const flags::Unit& unit) {
    return llvm::any_of(
        llvm::concat<const std::string>(unit.flags.include_dirs, unit.flags.system_include_dirs),
        [&](const std::string& folder) { return project.store.exists(folder + "/" + header.str()); });
  });
}

// A copy in another program's folder is of no use to a build that looks for the header in an SDK that is
// gone.
bool is_within_reach(ProjectText& project, const SourceText& source, StringRef header) {
  const std::string copy = project.resolve(source, header);
  if (copy.empty()) return is_installed(project.project(), header);
  if (llvm::sys::path::parent_path(copy) == llvm::sys::path::parent_path(source.path())) return true;
  const base::FileStore& store = project.project().store;
  return llvm::none_of(project.project().units, [&](const flags::Unit& unit) {
    const auto is_lost_sdk = [&](const std::string& folder) {
      return StringRef(folder).ends_with("common/inc") && !store.exists(folder);
    };
    return unit.file == source.path() && llvm::any_of(unit.flags.include_dirs, is_lost_sdk) &&
           llvm::none_of(unit.flags.include_dirs, [&](const std::string& folder) {
             return store.exists(folder + "/" + header.str());
           });
  });
}

std::vector<Include> missing_includes(ProjectText& project) {
  std::vector<Include> includes;
  for (const std::string& file : project.project().cuda_users) {
    const std::string text = project.project().store.read_or_empty(file);
    if (!StringRef(text).contains("cutil") && !StringRef(text).contains("helper_")) continue;
    const SourceText& source = project.file(file);
    for (const SourceText::Directive& directive : source.directives())
      if (directive.name == "include" && !stand_in_for(directive.operand).empty() &&
          !is_within_reach(project, source, directive.operand) &&
          !source.is_guarded_by_version(directive.tokens.begin))
        includes.push_back({&source, &directive});
  }
  return includes;
}

}  // namespace

// A program's files pass timers to each other, so one fix covers them all.
void repair_sdk_headers(ProjectText& project, Findings& findings) {
  const std::vector<Include> includes = missing_includes(project);
  std::vector<std::string> users;
  std::set<std::pair<StringRef, unsigned>> lines;
  for (const auto& [source, directive] : includes) {
    users.push_back(source->path());
    lines.emplace(source->path(), source->locate(directive->tokens).line);
  }
  auto owner = llvm::find_if(findings, [&](const Finding& finding) {
    return (finding.rule == Rule::removed_api || finding.rule == Rule::incomplete_analysis) &&
           lines.contains({finding.where.file, finding.where.line});
  });
  if (owner == findings.end()) {
    // Until CUDA 5.0, the helper headers came with the SDK, which the machine that builds will have.
    if (const auto toolkit = project.project().platform.toolkit; toolkit && toolkit->major < 5) return;
    const auto needed = llvm::find_if(includes, [&](const Include& each) {
      return project.compiled(*each.source, each.directive->tokens.begin) == Compiled::always;
    });
    if (needed == includes.end()) return;
    owner = findings.insert(
        findings.end(),
        {Rule::incomplete_analysis, formatted("header '{0}' was not found", needed->directive->operand),
         needed->source->locate({needed->directive->tokens.begin + 2, needed->directive->tokens.end})});
  }

  std::set<report::Edit> edits;
  std::set<std::string> names;
  std::map<std::pair<const SourceText*, StringRef>, size_t>
      branches;  // in which a file has included each so far
  for (const auto& [source, directive] : includes) {
    const auto [begin, end] = directive->tokens;
    const StringRef name = stand_in_for(directive->operand);
    const auto [header, creation] = project.support_header(name, *source, users);
    if (creation) edits.insert(*creation);
    names.insert(name.str());
    const auto [earlier, is_first] = branches.try_emplace({source, name}, source->tokens()[begin].branch);
    edits.insert(!is_first && source->is_inside(begin, earlier->second)
                     ? source->erase({begin, end})
                     : source->replace({begin + 2, end}, header));
  }
  const report::Location where = owner->where;
  for (Finding& finding : findings)
    if (finding.where == where &&
        (finding.rule == Rule::removed_api || finding.rule == Rule::incomplete_analysis))
      finding.fix = {report::Safety::likely,
                     "",
                     formatted("write {0} in place of NVIDIA's helper headers",
                               base::join_words(std::vector(names.begin(), names.end()))),
                     {edits.begin(), edits.end()},
                     "the build has no copy of NVIDIA's helper headers, and the program does not depend on "
                     "their messages"};
}

}  // namespace kernfit::rules
