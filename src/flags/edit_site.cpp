#include "flags/edit_site.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace kernfit::flags {
namespace {

// From one byte to another of the same file, if they are at most `most` bytes apart.
FileSpan between(FileSpan first, FileSpan last, size_t most) {
  if (!first || first.document != last.document) return {};
  if (last.offset < first.offset || last.offset - first.offset > most) return {};
  return {first.document, first.offset, last.end() - first.offset};
}

// Takes in the quote that closes one opened inside the range. Nowhere if it does not follow at once.
FileSpan with_closing_quote(FileSpan range) {
  for (const char quote : {'"', '\''}) {
    if (range.text().count(quote) % 2 == 0) continue;
    if (!range.after().starts_with({&quote, 1})) return {};
    ++range.length;
  }
  return range;
}

FileSpan whole_flag(const Traced& name, const Traced& value) {
  constexpr size_t kMostQuoting = 100;
  const FileSpan last = value.empty() ? FileSpan() : value.origin_at(value.size() - 1);
  const FileSpan range = between(name.origin_at(0), last, name.size() + value.size() + kMostQuoting);
  const auto digits = [](llvm::StringRef text) { return llvm::count_if(text, llvm::isDigit); };
  if (range.text().find_first_of("${%#+()") != llvm::StringRef::npos) return {};
  if (digits(range.text()) != digits(value.str())) return {};
  return !range || range.after().starts_with("$") ? FileSpan() : with_closing_quote(range);
}

// The one number in a file that all the numbers of `value` are copies of.
EditSite number_site(const Traced& value) {
  FileSpan found;
  bool listed = false;
  for (const Traced& piece : value.split("=,[]\"")) {
    const Traced number = piece.slice(piece.str().drop_until(llvm::isDigit));
    if (number.empty()) continue;
    const FileSpan range = between(number.origin_at(0), number.origin_at(number.size() - 1), number.size());
    if (!range || (found && range != found)) return {};
    found = range;
    listed = number.listed();
  }
  if (!found) return {};
  if (found.after().starts_with("+PTX"))
    return entry_site({found.document, found.offset, found.length + 4}, Notation::dotted);
  EditSite site = entry_site(found, Notation::number);
  const bool alone = !found.before().ends_with("_") && !found.after().starts_with("-");
  if (!listed || !alone) site.separator = "";
  return site;
}

}  // namespace

EditSite entry_site(FileSpan range, Notation notation, bool listed) {
  if (!range || range.document->generated()) return {};
  return {range, range.document->shared_from_this(), notation, listed};
}

EditSite flag_site(const Traced& name, const Traced& value, Notation notation) {
  const FileSpan range = whole_flag(name, value);
  return range ? entry_site(range, notation, name.listed()) : number_site(value);
}

EditSite argument_site(const Traced& name, const Traced& value) {
  return entry_site(value.empty() ? name.origin() : whole_flag(name, value), Notation::arch_flag,
                    name.listed());
}

EditSite suffixed_library_site(const Traced& name) {
  static const llvm::Regex word(R"(^-l[A-Za-z]{5}([A-Za-z0-9_]|\$[({][A-Za-z0-9_]+[)}])*$)");
  FileSpan range = name.origin_at(0);
  if (!range) return {};
  range.length = range.document->text().substr(range.offset).take_until(llvm::isSpace).size();
  return entry_site(word.match(range.text()) ? range : FileSpan(), Notation::arch_flag, name.listed());
}

EditSite pair_site(const Traced& first_name, const Traced& first_value, const Traced& last_value) {
  const FileSpan range = whole_flag(first_name, first_value + last_value);
  const bool has_two_flags =
      llvm::count_if(Traced(range.text()).split(" \t\r\n;\"'"),
                     [](const Traced& word) { return word.str().starts_with("-"); }) == 2;
  return has_two_flags ? entry_site(range, Notation::arch_flag, first_name.listed())
                       : number_site(first_value + "," + last_value);
}

EditSite site_before_flag(const Traced& name) {
  FileSpan range = name.origin_at(0);
  if (!range) return {};
  range.length = range.document->text().substr(range.offset).find_first_of(" \t\r\n\"'");
  range.length = range.text().size();
  return entry_site(range, Notation::gencode_flag, name.listed());
}

void forbid_edits(BuildTargets& targets) {
  targets.insertion = {};
  for (TargetEntry& entry : targets.entries) entry.site = {};
}

EditSite site_after(FileSpan word) {
  return insertion_site(word.back(), Notation::gencode_flag, " ", " ", "");
}

EditSite insertion_site(FileSpan range, Notation notation, std::string separator, std::string before,
                        std::string after) {
  if (!range || range.document->generated()) return {};
  return {range,
          range.document->shared_from_this(),
          notation,
          true,
          std::move(separator),
          std::move(before),
          std::move(after)};
}

}  // namespace kernfit::flags
