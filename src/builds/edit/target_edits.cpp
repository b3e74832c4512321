#include "builds/edit/target_edits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <map>

#include "base/error.h"
#include "builds/edit/separators.h"
#include "builds/uses_flags.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"

namespace kernfit::builds {
namespace {

using catalog::ImageKind;
using catalog::Target;

struct Wanted {
  Target target;
  bool cubin = true;
  bool ptx = true;
};

std::vector<Wanted> group_by_target(llvm::ArrayRef<catalog::Image> images) {
  std::map<Target, Wanted> groups;
  for (const catalog::Image& image : images) {
    Wanted& wanted = groups.try_emplace(image.target, image.target, false, false).first->second;
    (image.kind == ImageKind::ptx ? wanted.ptx : wanted.cubin) = true;
  }
  const auto values = llvm::make_second_range(groups);
  return {values.begin(), values.end()};
}

std::string compute_name(Target target) { return to_string(catalog::virtual_target(target), "compute_"); }

// Writes entries like `model`, the text of an existing one, which may be empty.
struct Writer {
  Notation notation;
  llvm::StringRef model;
  llvm::StringRef separator;

  // The model's flag, with whatever quoting it has, around another value.
  std::string flag(llvm::StringRef plain_name, llvm::StringRef value) const {
    const size_t name_end = model.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
    if (name_end == llvm::StringRef::npos) return (plain_name + value).str();
    const llvm::StringRef head = model.take_front(model.find_first_not_of("=;, \t\r\n\\\"'", name_end));
    const bool opens_quote = head.count('"') % 2 == 1 || head.count('\'') % 2 == 1;
    return (head + value + (opens_quote ? model.take_back() : "")).str();
  }

  std::string gencodes(const Wanted& wanted) const {
    const std::string arch = "arch=" + compute_name(wanted.target) + ",code=";
    std::vector<std::string> flags;
    if (wanted.cubin) flags.push_back(flag("-gencode=", arch + to_string(wanted.target)));
    if (wanted.ptx) flags.push_back(flag("-gencode=", arch + compute_name(wanted.target)));
    return llvm::join(flags, separator);
  }

  std::string elements(const Wanted& wanted) const {
    const auto element = [&](const char* name) {
      return formatted("<{0} major=\"{1}\" minor=\"{2}\"/>", name, wanted.target.capability / 10,
                       wanted.target.capability % 10);
    };
    if (wanted.cubin && wanted.ptx) return element("sass") + separator.str() + element("ptx");
    return element(wanted.cubin ? "sass" : "ptx");
  }

  std::string entry(const Wanted& wanted) const {
    const Target target = wanted.target;
    const std::string name = wanted.cubin ? to_string(target) : compute_name(target);
    switch (notation) {
      case Notation::arch_flag:
        return flag("-arch=", name);
      case Notation::gencode_flag:
        return gencodes(wanted);
      case Notation::clang_flag:
        return flag("--offload-arch=", to_string(target));
      case Notation::number:
        return model.contains('.') ? dotted(target) : to_string(target, "");
      case Notation::cmake:
        return to_string(target, "") + (!wanted.cubin ? "-virtual" : wanted.ptx ? "" : "-real");
      case Notation::dotted:
        return dotted(target) + (wanted.ptx ? "+PTX" : "");
      case Notation::eclipse:
        return elements(wanted);
      case Notation::msbuild:
        return compute_name(target) + "," + name;
    }
    llvm_unreachable("every notation is handled");
  }

  std::string entries(llvm::ArrayRef<Wanted> all) const {
    return llvm::join(llvm::map_range(all, [&](const Wanted& wanted) { return entry(wanted); }), separator);
  }
};

bool has_image(const TargetEntry& entry, ImageKind kind) {
  return llvm::any_of(entry.images, [&](const catalog::Image& image) { return image.kind == kind; });
}

Edits one_edit(FileSpan range, std::string text) { return std::vector{range.replaced_by(std::move(text))}; }

Edits insert_at(const EditSite& site, const std::string& text) {
  if (site.document && site.separator) return one_edit(range_of(site), site.before + text + site.after);
  // A site with no separator of its own is the name of a flag.
  const std::string separator = separator_of(site);
  return separator.empty() ? std::nullopt : one_edit(range_of(site).front(), text + separator);
}

Edits add_after(const BuildTargets& targets, const EditSite& site, std::vector<Wanted> wanted) {
  const FileSpan range = range_of(site);
  const std::string separator = separator_of(site);
  Writer writer{site.notation, range.text(), separator};
  // CMake drops a repeated "-gencode" from a target's options, so the one-word form is the safe one there.
  const bool first_of_two = range.document->dialect() == Dialect::cmake &&
                            llvm::count_if(targets.entries, [](const TargetEntry& entry) {
                              return entry.site.document && entry.site.notation == Notation::gencode_flag;
                            }) == 1;
  if (site.notation == Notation::arch_flag || (site.notation == Notation::gencode_flag && first_of_two))
    writer = {Notation::gencode_flag, "", separator};
  // Eclipse compiles each cubin from the nearest PTX that is ticked.
  if (site.notation == Notation::eclipse || (site.notation == Notation::cmake && !range.text().contains('-')))
    for (Wanted& one : wanted) one.ptx = true;
  return one_edit(range.back(), separator + writer.entries(wanted));
}

// `text` with the number after each "sm_", "compute_" and "lto_" changed.
std::string renumbered(llvm::StringRef text, Target target) {
  std::string result;
  for (size_t at = text.find('_'); at != llvm::StringRef::npos; at = text.find('_')) {
    result += text.take_front(at + 1);
    result +=
        to_string(llvm::StringRef(result).ends_with("sm_") ? target : catalog::virtual_target(target), "");
    text = text.substr(at + 1).drop_while(llvm::isAlnum);
  }
  return result + text.str();
}

Edits rewrite(const TargetEntry& entry, llvm::ArrayRef<Target> targets) {
  const EditSite& site = entry.site;
  if (!site.document || targets.empty()) return std::nullopt;
  const FileSpan range = range_of(site);
  const llvm::StringRef spelling = entry.spelling;
  // The variable holds "8.6" where a flag needs 86, or 86 where it needs the whole name.
  if (site.notation == Notation::number && !entry.malformed.empty() && targets.size() == 1)
    return one_edit(range, to_string(targets.front(), spelling.contains('_') ? "" : "sm_"));
  const bool is_gencode = site.notation == Notation::gencode_flag;
  Wanted kinds{.cubin = has_image(entry, ImageKind::cubin), .ptx = has_image(entry, ImageKind::ptx)};
  if (!entry.malformed.empty()) {
    kinds.cubin = !spelling.ends_with_insensitive("virtual");
    kinds.ptx = is_gencode                          ? spelling.split("code=").second.contains("compute")
                : site.notation == Notation::dotted ? spelling.contains_insensitive("ptx")
                                                    : !spelling.ends_with_insensitive("real");
  }
  std::vector<Wanted> wanted;
  for (const Target target : targets) wanted.push_back({target, kinds.cubin, kinds.ptx});
  const std::string separator = separator_of(site);
  Writer writer{site.notation, range.text(), separator};
  if (site.notation == Notation::arch_flag && wanted.size() > 1)
    writer = {Notation::gencode_flag, "", separator};
  if (separator.empty() && (wanted.size() > 1 || (is_gencode && kinds.ptx))) return std::nullopt;
  return one_edit(range, writer.entries(wanted));
}

// An entry that takes no neighbour is a single value, which its reader needs. So is the argument of append().
bool can_remove(const EditSite& site) {
  const std::string separator = separator_of(site);
  if (!site.document || llvm::StringRef(separator).contains("append(")) return false;
  // A shell variable that holds just this flag may as well be empty.
  const bool is_whole_value = site.notation != Notation::number &&
                              site.document->dialect() == Dialect::shell &&
                              range_of(site).before().ends_with("=");
  return !separator.empty() || is_whole_value;
}

// What to delete with an entry that has no neighbour: its quotes, its separator, its line. Nowhere if a
// command would be left an argument short.
FileSpan with_its_padding(FileSpan range) {
  const auto grow = [&](llvm::StringRef before, llvm::StringRef after) {
    const bool fits = range.before().ends_with(before) && range.after().starts_with(after);
    if (fits)
      range = {range.document, range.offset - before.size(), range.length + before.size() + after.size()};
    return fits;
  };
  if (grow("\\;", "") || grow("", "\\;") || grow(";", "") || grow("", ";")) return range;
  const Dialect dialect = range.document->dialect();
  const Literal literal = literal_of(range);
  const bool is_counted = dialect == Dialect::cmake && literal.next.empty();
  if (is_counted && !literal.quote) return {};
  // The value of an attribute or a key needs its quotes even when it is empty.
  const llvm::StringRef lead = range.before().rtrim("\"'").rtrim(' ');
  const bool is_value = is_counted || lead.ends_with("=") || lead.ends_with("\":");
  const bool quoted = !is_value && (grow("\"", "\"") || grow("'", "'"));
  if (quoted && dialect != Dialect::cmake && grow("", ",")) grow("", " ");
  if (range.before().rtrim().ends_with("\\") && !grow("", " \\")) return range;
  if (const FileSpan lines = range.with_its_lines(); lines != range) return lines;
  if (!range.before().ends_with(", ") && !grow(" ", "")) grow("", " ");
  return range;
}

// The whole line of `deleted` if what is left of it would only append nothing to a variable.
FileSpan with_empty_append(FileSpan deleted) {
  static const RE2 kAppendsNothing(
      R"re((?i)\s*(?:\w+\s*\+=|list\s*\(\s*APPEND\s+\w+\s*\)|set\s*\(\s*(\w+)\s+"?\$\{(\w+)\}\s*"?\s*\))\s*)re");
  const llvm::StringRef head = deleted.before().substr(deleted.before().rfind('\n') + 1);
  const llvm::StringRef tail = deleted.after().take_until([](char c) { return c == '\r' || c == '\n'; });
  std::string assigned;
  std::string read;
  if (deleted.document->dialect() == Dialect::python ||
      !RE2::FullMatch((head + tail).str(), kAppendsNothing, &assigned, &read) || assigned != read)
    return deleted;
  return FileSpan(deleted.document, deleted.offset - head.size(), head.size() + deleted.length + tail.size())
      .with_its_lines();
}

// Whether a Python tuple would be left with one item and no comma, and so be no tuple.
bool undoes_tuple(FileSpan survivor, llvm::ArrayRef<FileSpan> dropped) {
  if (!survivor || survivor.document->dialect() != Dialect::python) return false;
  FileSpan all = survivor;
  for (const FileSpan range : llvm::reverse(dropped))
    if (adjacent(range, all)) all = {all.document, range.offset, all.end() - range.offset};
  for (const FileSpan range : dropped)
    if (adjacent(all, range)) all.length = range.end() - all.offset;
  return all.text().count(',') > survivor.text().count(',') &&
         survivor.text().find_first_of("\"'") == llvm::StringRef::npos &&
         all.before().rtrim(" \t\r\n\"'").ends_with("(") && all.after().ltrim(" \t\r\n\"'").starts_with(")");
}

// What to delete for a run of entries, which takes in the separator on one side of it.
FileSpan with_a_separator(FileSpan run, llvm::ArrayRef<FileSpan> kept) {
  for (const FileSpan next : kept)
    if (adjacent(run, next)) return {run.document, run.offset, next.offset - run.offset};
  for (const FileSpan previous : kept)
    if (adjacent(previous, run)) return {run.document, previous.end(), run.end() - previous.end()};
  return with_its_padding(run);
}

}  // namespace

Edits add_targets(const BuildTargets& targets, llvm::ArrayRef<catalog::Image> images) {
  const std::vector<Wanted> wanted = group_by_target(images);
  if (wanted.empty() || targets.origin == TargetOrigin::unknown) return std::nullopt;
  // FindCUDA's list of dotted numbers takes one digit before the dot.
  const auto is_too_short = [&](const EditSite& site) {
    return site.notation == Notation::number && site.document->dialect() == Dialect::cmake &&
           range_of(site).text().contains('.') && wanted.back().target.capability >= 100;
  };
  for (const TargetEntry& entry : llvm::reverse(targets.entries))
    if (!separator_of(entry.site).empty() && !is_too_short(entry.site))
      return add_after(targets, entry.site, wanted);
  const EditSite& site = targets.insertion;
  const std::string separator = separator_of(site);
  if (separator.empty() && wanted.size() > 1) return std::nullopt;
  return insert_at(site, Writer{site.notation, "", separator}.entries(wanted));
}

Edits replace_target(const TargetEntry& entry, Target target) {
  const FileSpan range = range_of(entry.site);
  // -arch=sm_90a would add a pass for plain compute_90, which the code may not do.
  if (target.suffix != catalog::Suffix::none && entry.malformed.empty() &&
      entry.spelling.starts_with("sm_") && entry.site.notation != Notation::clang_flag &&
      target.suffix != entry.passes.back().suffix && entry.site.notation != Notation::eclipse) {
    if (!range || entry.site.notation != Notation::arch_flag) return std::nullopt;
    return one_edit(range, Writer{Notation::gencode_flag}.entry({target, true, false}));
  }
  const auto has_one_number = [&](const catalog::Image& image) {
    return image.target == entry.images.front().target;
  };
  if (range && entry.malformed.empty() && range.text().contains('_') &&
      llvm::all_of(entry.images, has_one_number))
    return one_edit(range, renumbered(range.text(), target));
  return rewrite(entry, target);
}

std::vector<Target> intended_targets(const TargetEntry& entry) {
  std::vector<Target> targets;
  for (const Traced& part : Traced(entry.spelling).split(" ,;=[]\"'+-")) {
    const std::string lower = part.str().lower();
    llvm::StringRef word = lower;
    if (llvm::is_contained({"arch", "code", "real", "virtual", "ptx", "sm", "compute"}, word)) continue;
    while (word.consume_front("sm") || word.consume_front("compute") || word.consume_front("_")) {
    }
    const auto target = catalog::parse_target(word);
    if (!target || !catalog::find_target(*target)) return {};
    if (!llvm::is_contained(targets, *target)) targets.push_back(*target);
  }
  // Two numbers in one pair contradict each other.
  const bool is_pair =
      llvm::StringRef(entry.spelling).count("arch=") == 1 || entry.site.notation == Notation::msbuild;
  return is_pair && targets.size() > 1 ? std::vector<Target>() : targets;
}

Edits respell_target(const TargetEntry& entry) {
  Edits edits = rewrite(entry, intended_targets(entry));
  if (edits && edits->front().text == range_of(entry.site).text()) return std::nullopt;
  return edits;
}

Edits remove_targets(const BuildTargets& targets, llvm::ArrayRef<const TargetEntry*> entries) {
  std::vector<FileSpan> kept;
  std::vector<FileSpan> dropped;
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
  std::ranges::sort(dropped, {}, [](FileSpan range) {
    return std::pair(std::string_view(range.document->path()), range.offset);
  });
  dropped.erase(llvm::unique(dropped), dropped.end());
  for (const FileSpan range : kept)
    if (llvm::is_contained(dropped, range) || undoes_tuple(range, dropped)) return std::nullopt;
  std::vector<report::Edit> edits;
  for (size_t i = 0; i < dropped.size(); ++i) {
    FileSpan run = dropped[i];
    while (i + 1 < dropped.size() && adjacent(run, dropped[i + 1]))
      run.length = dropped[++i].end() - run.offset;
    const FileSpan deleted = with_a_separator(run, kept);
    if (!deleted) return std::nullopt;
    edits.push_back(with_empty_append(deleted).replaced_by(""));
  }
  return edits;
}

Edits add_option(const Unit& unit, const std::string& option) {
  for (const Setting& setting : unit.settings)
    if (setting.kind == Setting::Kind::option && setting.value.empty())
      return insert_at(setting.site, option);
  const EditSite& site = unit.targets.insertion;
  return site.notation == Notation::gencode_flag ? insert_at(site, option) : std::nullopt;
}

Edits remove_setting(const Setting& setting) {
  const FileSpan deleted = setting.site.document ? with_its_padding(range_of(setting.site)) : FileSpan();
  if (!deleted || (deleted.document->dialect() == Dialect::python && !can_remove(setting.site)))
    return std::nullopt;
  return one_edit(with_empty_append(deleted), "");
}

Edits replace_setting(const Setting& setting, llvm::ArrayRef<std::string> values) {
  if (values.size() == 1 && setting.value_site.document) {
    const FileSpan written = range_of(setting.value_site);
    // The part of the value that is not written there must stay as it is.
    llvm::StringRef value = values.front();
    if (!value.consume_front(llvm::StringRef(setting.value).drop_back(written.length))) return std::nullopt;
    return one_edit(written, value.str());
  }
  const std::string separator = separator_of(setting.site);
  const FileSpan written = range_of(setting.site);
  if (!written || (values.size() > 1 && separator.empty())) return std::nullopt;
  const auto with_value = [&](const std::string& value) {
    return Traced(written.text()).replaced(setting.value, Traced(value)).str().str();
  };
  return one_edit(written, llvm::join(llvm::map_range(values, with_value), separator));
}

}  // namespace kernfit::builds
