#include "builds/edit/separators.h"

#include <llvm/ADT/StringExtras.h>

namespace kernfit::builds {
namespace {

using llvm::StringRef;

// An entry within its literal.
struct Entry {
  FileSpan range;
  Notation notation;
  Literal literal = literal_of(range);
  StringRef lead = range.before().substr(literal.offset);  // the part of the literal before the entry

  bool beside(StringRef text) const {
    return range.before().ends_with(text) || range.after().starts_with(text);
  }
  bool fills_quotes() const {
    return literal.quote && lead.empty() && range.after().starts_with({&literal.quote, 1});
  }
  bool is_flag() const {
    return notation == Notation::arch_flag || notation == Notation::gencode_flag ||
           notation == Notation::clang_flag;
  }
  // The line break before the entry's line, and that line's indentation.
  std::string new_line() const {
    const StringRef above = range.before().take_front(range.before().rfind('\n') + 1);
    return (base::line_ending(above.take_back(2)) + range.indentation()).str();
  }
};

// What parts the numbers of a string such as "70, 80". Only whoever splits it knows what else would do.
StringRef gap_between_numbers(FileSpan range) {
  const StringRef left = range.before().rtrim(" ,;");
  const StringRef right = range.after().ltrim(" ,;");
  if (!left.empty() && llvm::isDigit(left.back())) return range.before().substr(left.size());
  return !right.empty() && llvm::isDigit(right.front()) ? range.after().drop_back(right.size()) : "";
}

std::string cmake_separator(const Entry& entry, bool listed) {
  const bool quoted = entry.literal.quote != 0;
  const bool in_list = !entry.literal.next.empty();
  if (entry.is_flag() && entry.lead.contains("$<IF:")) return "";  // a comma would end the parameter
  if (in_list && listed && entry.range.with_its_lines() != entry.range) return entry.new_line();
  if (entry.beside(";")) return quoted || in_list ? ";" : "\\;";
  if (!listed) return quoted ? " " : "\\ ";
  if (!quoted) return !in_list ? "\\;" : entry.lead.ends_with(":") ? ";" : " ";
  const StringRef text = entry.range.text();
  if (entry.notation != Notation::cmake && (entry.beside(" ") || (text.contains(' ') && !text.contains('"'))))
    return " ";
  return entry.is_flag() && entry.fills_quotes() && in_list ? entry.literal.next : ";";
}

std::string python_separator(const Entry& entry) {
  if (entry.beside(";") || (entry.notation == Notation::dotted && !entry.beside(" "))) return ";";
  if (!entry.literal.quote || entry.fills_quotes()) return entry.literal.next;
  return entry.beside(" ") ? " " : "";
}

// For makefiles, scripts, presets and the command lines of IDE projects.
std::string word_separator(const Entry& entry) {
  if (entry.literal.quote) {
    if (entry.notation == Notation::cmake || (entry.notation == Notation::dotted && !entry.beside(" ")))
      return ";";
    return entry.is_flag() && entry.fills_quotes() && !entry.literal.next.empty() ? entry.literal.next : " ";
  }
  // Without quotes, a space would end an assignment.
  const bool is_assigned = entry.literal.next.empty() || entry.lead.contains('=');
  if (entry.notation == Notation::cmake || (entry.notation == Notation::dotted && is_assigned)) return "\\;";
  return is_assigned ? "" : " ";
}

}  // namespace

Literal literal_of(FileSpan text) {
  const Literal* recorded = text.document->literal_at(text.offset);
  return recorded ? *recorded : Literal{text, 0, text.document->dialect() == Dialect::python ? "" : " "};
}

std::string separator_of(const EditSite& site) {
  if (!site.document || site.separator) return site.separator.value_or("");
  const Entry entry{range_of(site), site.notation};
  const Dialect dialect = site.document->dialect();
  if (site.notation == Notation::msbuild) return ";";
  if (site.notation == Notation::eclipse) return entry.new_line();
  if (const StringRef gap = gap_between_numbers(entry.range);
      site.notation == Notation::number && (entry.literal.quote ? !gap.empty() : gap == ","))
    return gap.str();
  if (dialect == Dialect::python) return python_separator(entry);
  // An entry that starts a continued line gets the next one.
  const StringRef above = entry.range.before().rtrim(" \t");
  if (above.ends_with("\\\n") || above.ends_with("\\\r\n")) return " \\" + entry.new_line();
  return dialect == Dialect::cmake ? cmake_separator(entry, site.listed) : word_separator(entry);
}

bool adjacent(FileSpan first, FileSpan second) {
  if (!first || first.document != second.document || first.end() > second.offset) return false;
  const llvm::StringRef gap = first.after().take_front(second.offset - first.end());
  return gap.find_first_not_of(" \t\r\n;,\\\"'") == llvm::StringRef::npos && gap.count('"') % 2 == 0 &&
         gap.count('\'') % 2 == 0;
}

}  // namespace kernfit::builds
