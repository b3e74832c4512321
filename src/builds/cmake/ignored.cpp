// Finds the commands that name targets to no effect. Values keep their origin, so a command took effect
// exactly if some target's final flags draw on its text.

#include "builds/cmake/ignored.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/edit/target_edits.h"
#include "builds/ignored_setting.h"

namespace kernfit::builds::cmake {
namespace {

using Effect = Assignment::Effect;
using report::Finding;

bool has_default(const CudaTarget& target) {
  return target.units.front().targets.origin == TargetOrigin::nvcc_default;
}

bool uses_find_cuda(const CudaTarget& target) { return target.target->find_cuda_flags.has_value(); }

// Whether the target's way of running nvcc reads this variable.
bool reads(const CudaTarget& target, const Assignment& assignment) {
  if (uses_find_cuda(target)) return assignment.variable == "CUDA_NVCC_FLAGS";
  const bool is_property = llvm::StringRef(assignment.command->name).contains("propert");
  return is_property || assignment.variable == kArchitectures || assignment.variable == "CMAKE_CUDA_FLAGS";
}

// Whether the commands mean the same earlier in the file: they refer to no variable but their own.
bool is_movable(const Assignment& assignment, const Script& script) {
  const FileSpan block = assignment.block;
  const std::string own = "${" + assignment.variable + "}";
  if (block.document->generated() || block.text().count('$') != block.text().count(own)) return false;
  if (assignment.effect != Effect::skipped_by_guard) return true;
  const auto about_it = [&](const Command& command) {
    const bool has_others = command.range.text().contains(" AND ") || command.range.text().contains(" OR ");
    return !block.contains(command.range) || llvm::is_contained({"message", "else", "endif"}, command.name) ||
           (llvm::is_contained({"if", "set"}, command.name) &&
            command.range.text().contains(assignment.variable) && !has_others);
  };
  return llvm::all_of(script.commands, about_it);
}

// The block with a comment that ends its last line.
FileSpan with_trailing_comment(FileSpan block) {
  const llvm::StringRef rest = block.after().take_until([](char c) { return c == '\r' || c == '\n'; });
  if (rest.ltrim().starts_with("#") && !rest.contains("#[")) block.length += rest.size();
  return block;
}

// Whether the assignment runs exactly when the command at `anchor` does.
bool shares_block(const Assignment& assignment, FileSpan anchor, const Script& script) {
  const auto starts_at = [&](size_t offset) {
    return llvm::find_if(script.commands, [&](const Command& c) { return c.range.offset == offset; });
  };
  const auto moved = starts_at(assignment.block.offset);
  const auto fixed = starts_at(anchor.offset);
  if (moved == script.commands.end() || fixed == script.commands.end() || moved->depth != fixed->depth)
    return false;
  return std::all_of(std::min(moved, fixed), std::max(moved, fixed),
                     [&](const Command& c) { return c.depth >= fixed->depth; });
}

// Why it may do harm to put the assignment into effect for `target`; empty if it does none.
llvm::StringRef risk_of(const Assignment& assignment, const CudaTarget& target) {
  if (!has_clear_meaning(assignment.value))
    return "the setting may stop the build, as `native` does without a card";
  if (!llvm::StringRef(assignment.variable).ends_with("FLAGS")) return "";
  const FileSpan command = assignment.command->range;
  const auto changes_results = [&](const Traced& word) {
    return word.draws_on(command) && !is_target_word(word);
  };
  if (llvm::any_of(assignment.value.split("; \t\r\n"), changes_results))
    return "its other flags take effect too";
  const bool replaces =
      assignment.command->name == "set" && !command.text().contains("${" + assignment.variable + "}");
  const bool has_flags = uses_find_cuda(target) && !target.target->find_cuda_flags->trim("; ").empty();
  return replaces && has_flags ? "it replaces the flags that apply now" : "";
}

class Checker {
 public:
  Checker(const Model& model, std::vector<CudaTarget>& targets, ParseCache& parsed)
      : model_(model), targets_(targets), parsed_(parsed) {}

  std::optional<Finding> check(const Assignment& assignment) {
    // A loop, or several commands, may add to one list.
    std::vector<catalog::Image> meant;
    for (const Assignment& other : model_.assignments)
      if (&other == &assignment ||
          (other.variable == assignment.variable && other.directory == assignment.directory &&
           other.command->name != "set" && assignment.command->name != "set") ||
          other.command == assignment.command)
        llvm::append_range(meant, images_meant(other.value));
    // A command that only passes on a variable's value leaves no text of its own.
    const bool passes_on = assignment.effect != Effect::skipped_by_guard &&
                           !assignment.value.draws_on(assignment.command->range);
    const FileSpan text = passes_on ? assignment.value.origin_at(0) : assignment.command->range;
    const auto draws_on_it = [&](const CudaTarget& target) { return target.settings.draws_on(text); };
    // The target that it is meant for is nearly always the next one.
    const auto next = std::ranges::lower_bound(targets_, assignment.targets_before, {}, &CudaTarget::index);
    const bool took_effect =
        std::any_of(next, targets_.end(), draws_on_it) || std::any_of(targets_.begin(), next, draws_on_it);
    if (took_effect && (assignment.targets_before == 0 || assignment.effect != Effect::done))
      return std::nullopt;
    for (CudaTarget& target : targets_) {
      if ((took_effect || passes_on) && !has_default(target)) continue;
      const BuildTargets& built = target.units.front().targets;
      if (built.origin == TargetOrigin::unknown ||
          !base::is_within(target.target->directory->source, assignment.directory->source))
        continue;
      if (!has_default(target) && builds_all(built, meant)) continue;
      std::optional<Finding> finding = reads(target, assignment) ? misplaced(assignment, target)
                                       : took_effect             ? std::nullopt
                                                                 : foreign(assignment, target, meant);
      if (!finding) continue;
      for (CudaTarget& affected : targets_)
        if (has_default(affected) &&
            base::is_within(affected.target->directory->source, assignment.directory->source))
          for (Unit& unit : affected.units) unit.targets.setting_ignored = true;
      return finding;
    }
    return std::nullopt;
  }

 private:
  static Finding finding_for(const Assignment& assignment, const CudaTarget& target, const std::string& why) {
    return ignored_finding(assignment.command->range.location(),
                           formatted("this {0} has no effect: {1}", assignment.variable, why),
                           target.units.front());
  }

  // Offers to move the assignment before the command at `anchor`.
  void offer_move(Finding& finding, const Assignment& assignment, const CudaTarget& target, FileSpan anchor,
                  llvm::StringRef anchor_name) const {
    const std::string cure = formatted("move it before {0}", anchor_name);
    const Script& script = parsed_.script(*assignment.block.document);
    if (anchor.document != assignment.block.document || !is_movable(assignment, script) ||
        !shares_block(assignment, anchor, script)) {
      finding.notes.push_back({cure, anchor.location()});
      return;
    }
    const FileSpan moved = with_trailing_comment(assignment.block);
    const std::string text = (moved.text() + anchor.document->newline() + anchor.indentation()).str();
    offer_fix(finding, cure, {anchor.front().replaced_by(text), moved.with_its_lines().replaced_by("")});
    if (const llvm::StringRef risk = risk_of(assignment, target); !risk.empty())
      mark_unsafe(finding, risk.str());
  }

  std::optional<Finding> misplaced(const Assignment& assignment, const CudaTarget& target) const {
    if (assignment.effect == Effect::done) return too_late(assignment, target);
    return has_default(target) ? behind_cache(assignment, target) : std::nullopt;
  }

  std::optional<Finding> behind_cache(const Assignment& assignment, const CudaTarget& target) const {
    const Command* loader = uses_find_cuda(target) ? model_.find_cuda_loaded_by : model_.cuda_enabled_by;
    // A subproject is right to put its default before its own project().
    const llvm::StringRef rest = assignment.block.after();
    if (!loader ||
        (loader->range.document != assignment.block.document && rest.contains_insensitive("project(")))
      return std::nullopt;
    const std::string name = loader->name + "()";
    Finding finding =
        finding_for(assignment, target, formatted("{0} has already put its own value into the cache", name));
    offer_move(finding, assignment, target, loader->range, name);
    finding.notes.push_back({"a build folder keeps the old value: configure it again with `cmake --fresh`"});
    return finding;
  }

  // Architectures, and FindCUDA's flags, are copied into a target as it is made.
  std::optional<Finding> too_late(const Assignment& assignment, const CudaTarget& target) const {
    const bool is_copied = assignment.variable == kArchitectures || assignment.variable == "CUDA_NVCC_FLAGS";
    if (!is_copied || target.index >= assignment.targets_before) return std::nullopt;
    if (target.target->directory != assignment.directory && !has_default(target)) return std::nullopt;
    const std::string name = formatted("{0}({1})", target.target->command->name, target.target->name);
    Finding finding = finding_for(assignment, target, formatted("{0} has already taken its targets", name));
    FileSpan anchor = target.target->call;
    const Directory* below = target.target->directory;
    for (; below && below != assignment.directory; below = below->parent) anchor = below->added_by;
    if (below && below != target.target->directory)
      offer_move(finding, assignment, target, anchor, "add_subdirectory()");
    else
      offer_move(finding, assignment, target, target.target->call, name);
    if (!has_default(target)) mark_unsafe(finding, "the targets that are built now may be dropped");
    return finding;
  }

  std::optional<Finding> foreign(const Assignment& assignment, const CudaTarget& target,
                                 llvm::ArrayRef<catalog::Image> meant) const {
    const bool read_by_others = model_.has_outside_projects || model_.gaps.skipped_at;
    const bool is_standard =
        assignment.variable == kArchitectures || assignment.variable == "CUDA_NVCC_FLAGS";
    if (meant.empty() || (read_by_others && !has_default(target))) return std::nullopt;
    if (!has_default(target) && (!is_standard || model_.variables_read.contains(assignment.variable)))
      return std::nullopt;
    Finding finding = finding_for(assignment, target,
                                  uses_find_cuda(target)
                                      ? "FindCUDA takes targets only from CUDA_NVCC_FLAGS"
                                      : "CMake's CUDA language takes targets from CMAKE_CUDA_ARCHITECTURES");
    if (Edits edits = add_targets(target.units.front().targets,
                                  with_ptx_of_default(meant, target.units.front().targets)))
      offer_fix(
          finding,
          formatted("name these targets in {0}", uses_find_cuda(target) ? "CUDA_NVCC_FLAGS" : kArchitectures),
          std::move(*edits));
    return finding;
  }

  const Model& model_;
  std::vector<CudaTarget>& targets_;
  ParseCache& parsed_;
};

}  // namespace

std::vector<Finding> find_ignored_settings(const Model& model, std::vector<CudaTarget>& targets,
                                           ParseCache& parsed) {
  std::vector<Finding> findings;
  Checker checker(model, targets, parsed);
  llvm::SmallPtrSet<const Command*, 8> seen;
  for (const Assignment& assignment : model.assignments)
    if (seen.insert(assignment.command).second)
      if (auto finding = checker.check(assignment)) findings.push_back(std::move(*finding));
  return findings;
}

}  // namespace kernfit::builds::cmake
