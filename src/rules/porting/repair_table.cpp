#include "rules/porting/repair_table.h"

#include "catalog/table.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;

constexpr StringRef kDispatch = "AT_DISPATCH_";

bool is_placeholder(StringRef token) { return token.size() == 1 && llvm::isUpper(token.front()); }

RepairRow read_row(const catalog::Row& cells) {
  RepairRow row{cells["name"].str(), {}, 0, cells["new"], cells["needs"], cells["assumes"], cells["library"],
                cells["unless"]};
  for (StringRef rest = cells["old"]; !rest.empty(); rest = rest.ltrim()) {
    size_t length = rest.take_while(base::is_word_byte).size();
    if (rest.starts_with("<") && row.old.empty()) length = rest.size();
    if (rest.starts_with(kDispatch)) ++length;
    if (length == 0) length = rest.starts_with("::") ? 2 : 1;
    row.old.push_back(rest.take_front(length).str());
    rest = rest.drop_front(length);
  }
  // The last part of the first name.
  if (row.old.front() == "." || row.old.front() == "extern") row.anchor = 1;
  const size_t first = row.anchor;
  while (row.anchor + 2 < row.old.size() && row.old[row.anchor + 1] == "::") row.anchor += 2;
  if (row.name.empty())
    row.name = llvm::join(llvm::ArrayRef(row.old).slice(first, row.anchor + 1 - first), "");
  return row;
}

// The end of the shortest argument that `next` follows.
size_t argument_end(const SourceText& source, size_t begin, StringRef next, StringRef after_next) {
  for (size_t i = begin;
       i < source.tokens().size() && source.tokens()[i].directive == source.tokens()[begin].directive; ++i) {
    if (i > begin && source[i] == next && (next != "." || source[i + 1] == after_next)) return i;
    if (llvm::is_contained({",", ";", ")", "]", "}"}, source[i])) break;
    if (const size_t close = source.closing(i); close != SourceText::kNone) i = close;
  }
  return SourceText::kNone;
}

}  // namespace

bool RepairRow::is_member() const { return old.size() == 1 && StringRef(name).ends_with("::" + old.front()); }

llvm::ArrayRef<RepairRow> rows_for(StringRef word) {
  static const auto rows = [] {
    llvm::StringMap<std::vector<RepairRow>> by_anchor;
    for (RepairRow& row : catalog::read_table("features/repairs.tsv", read_row))
      by_anchor[StringRef(row.old[row.anchor]).rtrim('*')].push_back(row);
    return by_anchor;
  }();
  const auto found = rows.find(word.starts_with(kDispatch) ? kDispatch : word);
  return found == rows.end() ? llvm::ArrayRef<RepairRow>() : llvm::ArrayRef(found->second);
}

std::optional<Match> match_row(const RepairRow& row, const SourceText& source, size_t anchor) {
  if (anchor < row.anchor) return std::nullopt;
  Match match{{anchor - row.anchor}};
  size_t at = match.tokens.begin;
  const auto wanted_at = [&](size_t index) {
    return index < row.old.size() ? StringRef(row.old[index]) : "";
  };
  for (size_t index = 0; index < row.old.size(); ++index, ++at) {
    const StringRef wanted = row.old[index];
    if (wanted == "S") {
      if (!source[at].starts_with("\"")) return std::nullopt;
      match.parts[wanted] = source[at].trim('"');
    } else if (is_placeholder(wanted)) {
      const size_t end = argument_end(source, at, wanted_at(index + 1), wanted_at(index + 2));
      if (end == SourceText::kNone) return std::nullopt;
      match.parts[wanted] = source.text({at, end});
      at = end - 1;
    } else if (wanted.size() > 1 && wanted.ends_with("*")) {
      match.parts[wanted.drop_back()] = source[at];
    } else if (source[at] != wanted) {
      return std::nullopt;
    }
  }
  match.tokens.end = at;
  return match;
}

std::string replacement_for(const RepairRow& row, const Match& match) {
  std::string text;
  for (StringRef rest = row.replacement; !rest.empty();) {
    const StringRef piece = rest.take_front(std::max<size_t>(1, rest.take_while(base::is_word_byte).size()));
    rest = rest.drop_front(piece.size());
    const auto part = match.parts.find(piece);
    text += part == match.parts.end() ? piece : part->second;
    if (piece == "M" || piece == kDispatch) rest = rest.drop_front();
  }
  return text;
}

}  // namespace kernfit::rules
