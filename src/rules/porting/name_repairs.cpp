#include "rules/porting/name_repairs.h"

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/features/failures.h"
#include "rules/porting/name_uses.h"
#include "rules/porting/repair_table.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Edit, report::Finding, report::Rule;

bool is_about_a_name(const Finding& finding) {
  return finding.rule == Rule::removed_api || finding.rule == Rule::toolkit_too_old;
}

Finding finding_for(const NameUse& use, const SourceText& source, catalog::Version toolkit) {
  const report::Location where = source.locate({use.token, use.token + 1});
  if (use.library.empty()) return missing_api(use.api, toolkit, where);
  Finding finding{Rule::removed_api, formatted("`{0}` was removed in {1}", use.api.name, use.library), where};
  if (!use.fix)
    finding.notes.push_back(
        {"use at::Tensor and the functions of ATen, such as data_ptr<T>(), at::addmm and at::bmm"});
  return finding;
}

// The includes and helper functions that a file's repairs need, each placed once.
class Preamble {
 public:
  explicit Preamble(const SourceText& source) : source_(source) {}

  // Uses come in the file's order.
  void add(const NameUse& use) {
    for (const StringRef need : use.needs) {
      std::vector<Placed>& placed = placed_[need];
      if (find(need, use.token) || is_there(need, use.token)) continue;
      const size_t start = source_.outermost_start(use.token);
      placed.push_back({source_.tokens()[start].branch,
                        need.starts_with("<")
                            ? source_.include_before(use.token, need)
                            : source_.insert_above(start, support_text(need.str() + ".inc").str() + "\n")});
      all_.push_back(placed.back().edit);
    }
  }

  // Fixes that insert at one place share one edit, so that they can be applied together.
  void complete(const NameUse& use, std::vector<Edit>& edits) {
    for (const StringRef need : use.needs)
      if (const Edit* own = find(need, use.token))
        llvm::copy_if(all_, std::back_inserter(edits),
                      [&](const Edit& edit) { return edit.offset == own->offset; });
  }

 private:
  struct Placed {
    size_t branch;
    Edit edit;
  };

  const Edit* find(StringRef need, size_t token) {
    const auto found = llvm::find_if(
        placed_[need], [&](const Placed& each) { return source_.is_inside(token, each.branch); });
    return found == placed_[need].end() ? nullptr : &found->edit;
  }

  bool is_there(StringRef need, size_t token) const {
    const auto becomes_it = [&](const SourceText::Directive& each) {
      return each.name == "include" &&
             llvm::any_of(rows_for("<" + each.operand.str() + ">"),
                          [&](const RepairRow& row) { return row.replacement == need; });
    };
    const StringRef mark = need.starts_with("<")
                               ? need.trim("<>")
                               : support_text(need.str() + ".inc").split('\n').first.rsplit(' ').second;
    return llvm::any_of(source_.directives(), [&](const SourceText::Directive& each) {
      return (each.operand == mark || becomes_it(each)) && each.tokens.begin < token &&
             source_.is_inside(token, source_.tokens()[each.tokens.begin].branch);
    });
  }

  const SourceText& source_;
  std::map<StringRef, std::vector<Placed>> placed_;
  std::vector<Edit> all_;
};

void absorb(std::optional<report::Fix>& whole, const report::Fix& part) {
  if (!whole) {
    whole = part;
    return;
  }
  // A repair inside another waits for the next round.
  for (const Edit& edit : part.edits)
    if (llvm::any_of(whole->edits, [&](const Edit& other) {
          return edit != other && edit.file == other.file && edit.offset < other.offset + other.length &&
                 other.offset < edit.offset + edit.length;
        }))
      return;
  llvm::append_range(whole->edits, part.edits);
  if (part.safety <= whole->safety) return;
  whole->safety = part.safety;
  whole->assumption = part.assumption;
}

class Repairer {
 public:
  Repairer(ProjectText& project, Findings& findings)
      : project_(project),
        findings_(findings),
        toolkit_(project.project().platform.toolkit.value()),
        names_(project, toolkit_) {
    for (const auto& [index, finding] : llvm::enumerate(findings))
      if (is_about_a_name(finding)) {
        by_line_[{finding.where.file, finding.where.line}].push_back(index);
        by_message_[finding.message].push_back(index);
        parsed_files_.insert(finding.where.file);
      }
  }

  void run() {
    std::set<std::string> files = parsed_files_;
    for (const std::string& file : project_.project().cuda_users)
      if (!files.contains(file) && names_.may_be_in(project_.project().store.read_or_empty(file)))
        files.insert(file);
    for (const std::string& file : files) read(project_.file(file));
    for (Finding& finding : findings_)
      if (is_about_a_name(finding) && finding.fix) finding.fix->edits = joined(std::move(finding.fix->edits));
  }

 private:
  // A parse reports a name in a macro's body where the macro is used.
  std::vector<size_t> reported_at_expansions(const SourceText& source, const NameUse& use,
                                             const Finding& own) {
    if (source.macro_around(use.token).empty()) return {};
    const StringRef name = source[use.token];
    std::vector<size_t> found;
    llvm::copy_if(by_message_[own.message], std::back_inserter(found), [&](size_t index) {
      const report::Location& where = findings_[index].where;
      const SourceText& user = project_.file(where.file);
      return !user[user.token_at(where)].contains(name) &&
             llvm::is_contained(project_.closure(user), &source);
    });
    return found;
  }

  // The findings that stand for this use, if it counts. Adds one where no parse has.
  std::vector<size_t> findings_for(const SourceText& source, const NameUse& use) {
    Finding own = finding_for(use, source, toolkit_);
    std::vector<size_t>& on_line = by_line_[{source.path(), own.where.line}];
    if (llvm::any_of(on_line, [&](size_t index) { return findings_[index].message == own.message; }))
      return on_line;
    if (std::vector<size_t> found = reported_at_expansions(source, use, own); !found.empty()) return found;
    if (!use.is_certain || use.library.ends_with("deprecated")) return {};

    // What a parse passed over in a CUDA file is not part of its build.
    const Compiled compiled = project_.compiled(source, use.token);
    const StringRef macro = source.macro_around(use.token);
    if (compiled == Compiled::never ||
        (compiled == Compiled::perhaps && is_cuda_source(source.path()) && use.library.empty()) ||
        (!macro.empty() && !project_.is_expanded(macro)))
      return {};
    if (compiled == Compiled::perhaps) {
      own.severity = use.fix ? std::nullopt : std::optional(report::Severity::warning);
      own.notes.push_back({"it is under a condition that may be false in your build"});
    }
    if (on_line.empty()) {
      on_line.push_back(findings_.size());
      findings_.push_back(std::move(own));
    }
    return on_line;
  }

  void read(const SourceText& source) {
    std::vector<std::pair<NameUse, std::vector<size_t>>> uses;
    // A repair that is made anyway also covers that name, or that library, where it is not reported.
    std::map<std::string, std::vector<size_t>> first_repairs;
    const auto kind_of = [](const NameUse& use) {
      return use.library.empty() ? use.api.name : use.library.split(' ').first.str();
    };
    for (NameUse& use : names_.in(source)) {
      std::vector<size_t> owners = findings_for(source, use);
      if (use.fix && !owners.empty()) first_repairs.try_emplace(kind_of(use), owners);
      if (use.fix) uses.emplace_back(std::move(use), std::move(owners));
    }
    Preamble preamble(source);
    for (auto& [use, owners] : uses) {
      const auto& on_line = by_line_[{source.path(), source.locate({use.token, use.token + 1}).line}];
      if (owners.empty() && use.is_certain && use.fix->safety == report::Safety::safe &&
          !source.is_guarded_by_version(use.token) && first_repairs.contains(kind_of(use)))
        owners = on_line.empty() ? first_repairs[kind_of(use)] : on_line;
      if (!owners.empty()) preamble.add(use);
    }
    for (auto& [use, owners] : uses) {
      preamble.complete(use, use.fix->edits);
      for (const size_t index : owners) absorb(findings_[index].fix, *use.fix);
    }
  }

  ProjectText& project_;
  Findings& findings_;
  catalog::Version toolkit_;
  NameUses names_;
  std::map<std::pair<std::string, unsigned>, std::vector<size_t>> by_line_;
  std::map<std::string, std::vector<size_t>> by_message_;  // only those of parses
  std::set<std::string> parsed_files_;
};

}  // namespace

std::vector<Edit> joined(std::vector<Edit> edits) {
  std::set<Edit> seen;
  llvm::erase_if(edits, [&](const Edit& edit) { return !seen.insert(edit).second; });
  std::ranges::stable_sort(edits, {},
                           [](const Edit& edit) { return std::tie(edit.file, edit.offset, edit.length); });
  std::vector<Edit> result;
  for (Edit& edit : edits) {
    if (!result.empty() && result.back().file == edit.file && result.back().offset == edit.offset &&
        edit.length == 0)
      result.back().text += edit.text;
    else
      result.push_back(std::move(edit));
  }
  return result;
}

void repair_names(ProjectText& project, Findings& findings) {
  if (project.project().platform.toolkit) Repairer(project, findings).run();
}

}  // namespace kernfit::rules
