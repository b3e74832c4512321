#include "builds/make/ignored.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "base/error.h"
#include "builds/edit/target_edits.h"
#include "builds/ignored_setting.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"

namespace kernfit::builds::make {
namespace {

bool names_targets(const Assignment& assignment) {
  if (has_target_flag(assignment.value.str())) return true;
  return is_target_variable(assignment.name) && !llvm::StringRef(assignment.name).ends_with("FLAGS") &&
         !assignment.value.empty();
}

bool has_default(const Unit& unit) { return unit.targets.origin == TargetOrigin::nvcc_default; }

// Passes the variable itself if it is known by then and holds nothing else; otherwise writes the flags out.
void offer_repair(report::Finding& finding, Makefile& makefile, const Assignment& setting,
                  llvm::ArrayRef<catalog::Image> meant, llvm::ArrayRef<Unit> units) {
  const Traced value = makefile.value_of(setting.name);
  const auto comes_later = [&](const Unit& unit) {
    const FileSpan place = range_of(unit.targets.insertion);
    return !has_default(unit) || !place ||
           (place.document == setting.where.document && place.offset > setting.where.offset);
  };
  const bool can_refer = has_target_flag(value.str()) &&
                         llvm::all_of(setting.value.split(), is_target_word) &&
                         llvm::all_of(units, comes_later);
  std::set<report::Edit> edits;
  for (const Unit& unit : llvm::make_filter_range(units, has_default))
    if (const Edits added = add_targets(unit.targets, meant))
      edits.insert(can_refer ? range_of(unit.targets.insertion).replaced_by(" $(" + setting.name + ")")
                             : added->front());
  if (edits.empty()) return;
  offer_fix(finding,
            can_refer ? formatted("pass $({0}) to nvcc", setting.name) : "give nvcc these targets as flags",
            {edits.begin(), edits.end()});
}

}  // namespace

std::vector<Assignment> target_settings(const Makefile& makefile) {
  std::vector<Assignment> settings;
  llvm::copy_if(makefile.assignments, std::back_inserter(settings), names_targets);
  return settings;
}

bool draws_on_any(llvm::ArrayRef<Traced> words, llvm::ArrayRef<Assignment> settings) {
  const Traced command = join(words, " ");
  return llvm::any_of(settings, [&](const Assignment& setting) {
    const FileSpan first = setting.value.origin_at(0);
    const FileSpan last = setting.value.origin_at(setting.value.size() - 1);
    return command.draws_on({first.document, first.offset, last.end() - first.offset});
  });
}

std::optional<report::Finding> find_ignored_setting(Makefile& makefile, llvm::ArrayRef<Assignment> settings,
                                                    std::vector<Unit>& units) {
  const auto affected = llvm::find_if(units, has_default);
  if (affected == units.end() || settings.empty() || !settings.back().where) return std::nullopt;
  const Assignment& setting = settings.back();
  const std::vector<catalog::Image> meant = images_meant(makefile.expand(setting.value));
  // An included file that many programs share may offer what this one does not take.
  if (meant.empty() || setting.where.document->path() != makefile.call.file) return std::nullopt;
  report::Finding finding = ignored_finding(
      setting.where.location(),
      formatted("this {0} never reaches the nvcc that compiles the code", setting.name), *affected);
  for (Unit& unit : llvm::make_filter_range(units, has_default)) unit.targets.setting_ignored = true;
  if (settings.size() == 1) offer_repair(finding, makefile, setting, meant, units);
  return finding;
}

}  // namespace kernfit::builds::make
