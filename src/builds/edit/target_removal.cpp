// Takes targets out of a list together with what joins them, so that the list stays well formed.

#include <llvm/ADT/STLExtras.h>

#include "builds/edit/target_edits.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/separators.h"

namespace kernfit::builds {
namespace {

// Where no second entry can stand, something counts on there being one. So does a call of append().
bool can_remove(const EditSite& site) {
  if (!site.document || llvm::StringRef(site.separator).contains("append(")) return false;
  // A shell variable that holds just this flag may as well be empty.
  const bool is_whole_value = site.notation != Notation::number &&
                              site.document->dialect() == Dialect::shell &&
                              range_of(site).before().ends_with("=");
  return !site.separator.empty() || is_whole_value;
}

// What to delete with an entry that has no neighbour: its quotes, its separator, its line. Nowhere if a
// command would be left an argument short.
Range with_its_padding(Range range) {
  const auto grow = [&](llvm::StringRef before, llvm::StringRef after) {
    const bool fits = range.before().ends_with(before) && range.after().starts_with(after);
    if (fits)
      range = {range.document, range.offset - before.size(), range.length + before.size() + after.size()};
    return fits;
  };
  if (grow("\\;", "") || grow("", "\\;") || grow(";", "") || grow("", ";")) return range;
  const Dialect dialect = range.document->dialect();
  const bool is_counted = dialect == Dialect::cmake && !is_in_list_command(range);
  if (is_counted && !is_quoted(range)) return {};
  // The value of an attribute or a key needs its quotes even when it is empty.
  const llvm::StringRef lead = range.before().rtrim("\"'").rtrim(' ');
  const bool is_value = is_counted || lead.ends_with("=") || lead.ends_with("\":");
  const bool quoted = !is_value && (grow("\"", "\"") || grow("'", "'"));
  if (quoted && dialect != Dialect::cmake && grow("", ",")) grow("", " ");
  if (range.before().rtrim().ends_with("\\") && !grow("", " \\")) return range;
  if (const Range lines = range.with_its_lines(); lines != range) return lines;
  if (!range.before().ends_with(", ") && !grow(" ", "")) grow("", " ");
  return range;
}

// Whether a Python tuple would be left with one item and no comma, and so be no tuple.
bool undoes_tuple(Range survivor, llvm::ArrayRef<Range> dropped) {
  if (!survivor || survivor.document->dialect() != Dialect::python) return false;
  Range all = survivor;
  for (const Range range : llvm::reverse(dropped))
    if (adjacent(range, all)) all = {all.document, range.offset, all.end() - range.offset};
  for (const Range range : dropped)
    if (adjacent(all, range)) all.length = range.end() - all.offset;
  return all.text().count(',') > survivor.text().count(',') &&
         survivor.text().find_first_of("\"'") == llvm::StringRef::npos &&
         all.before().rtrim(" \t\r\n\"'").ends_with("(") && all.after().ltrim(" \t\r\n\"'").starts_with(")");
}

// What to delete for a run of entries, which takes in the separator on one side of it.
Range with_a_separator(Range run, llvm::ArrayRef<Range> kept) {
  for (const Range next : kept)
    if (adjacent(run, next)) return {run.document, run.offset, next.offset - run.offset};
  for (const Range previous : kept)
    if (adjacent(previous, run)) return {run.document, previous.end(), run.end() - previous.end()};
  return with_its_padding(run);
}

}  // namespace

Edits remove_targets(const BuildTargets& targets, llvm::ArrayRef<const TargetEntry*> entries) {
  std::vector<Range> kept;
  std::vector<Range> dropped;
  bool drops_from_list = false;
  bool keeps_list = false;
  for (const TargetEntry& entry : targets.entries) {
    const bool drop = llvm::is_contained(entries, &entry);
    if (drop && !can_remove(entry.site)) return std::nullopt;
    // An empty list would bring CMake's default back.
    if (entry.site.notation == Notation::cmake) (drop ? drops_from_list : keeps_list) = true;
    (drop ? dropped : kept).push_back(range_of(entry.site));
  }
  if (kept.empty() || dropped.empty() || (drops_from_list && !keeps_list)) return std::nullopt;
  std::ranges::sort(dropped, {}, [](Range range) {
    return std::pair(std::string_view(range.document->path()), range.offset);
  });
  dropped.erase(llvm::unique(dropped), dropped.end());
  for (const Range range : kept)
    if (llvm::is_contained(dropped, range) || undoes_tuple(range, dropped)) return std::nullopt;
  std::vector<report::Edit> edits;
  for (size_t i = 0; i < dropped.size(); ++i) {
    Range run = dropped[i];
    while (i + 1 < dropped.size() && adjacent(run, dropped[i + 1]))
      run.length = dropped[++i].end() - run.offset;
    const Range deleted = with_a_separator(run, kept);
    if (!deleted) return std::nullopt;
    edits.push_back(deleted.replaced_by(""));
  }
  return edits;
}

}  // namespace kernfit::builds
