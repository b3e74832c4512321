#include "catalog/table.h"

#include <cassert>

#include "resources/data.h"

namespace kernfit::catalog {

llvm::StringRef Row::operator[](llvm::StringRef column) const {
  const size_t index = llvm::find(columns_, column) - columns_.begin();
  assert(index < columns_.size() && "the table has no such column");
  return index < cells_.size() && cells_[index] != "-" ? cells_[index] : "";
}

std::optional<int> Row::number(llvm::StringRef column) const {
  int value = 0;
  if (!(*this)[column].getAsInteger(10, value)) return value;
  assert((*this)[column].empty() && "the cell is not a number");
  return std::nullopt;
}

std::optional<Version> Row::version(llvm::StringRef column) const {
  const auto value = parse_version((*this)[column]);
  assert((value || (*this)[column].empty()) && "the cell is not a version");
  return value;
}

std::optional<bool> Row::yes_no(llvm::StringRef column) const {
  const llvm::StringRef cell = (*this)[column];
  if (cell.empty()) return std::nullopt;
  assert((cell == "yes" || cell == "no") && "the cell is neither yes nor no");
  return cell == "yes";
}

llvm::SmallVector<llvm::StringRef> Row::list(llvm::StringRef column, char separator) const {
  llvm::SmallVector<llvm::StringRef> items;
  (*this)[column].split(items, separator, -1, /*KeepEmpty=*/false);
  for (llvm::StringRef& item : items) item = item.trim();
  return items;
}

void for_each_row(llvm::StringRef file, llvm::function_ref<void(const Row&)> visit) {
  llvm::StringRef rest = resources::data().text(file);
  assert(!rest.empty() && "data/ has no such table");
  llvm::SmallVector<llvm::StringRef, 16> columns;
  llvm::SmallVector<llvm::StringRef, 16> cells;
  while (!rest.empty()) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    line = line.rtrim('\r');
    if (line.empty() || line.starts_with("#")) continue;
    if (columns.empty()) {
      line.split(columns, '\t');
      continue;
    }
    cells.clear();
    line.split(cells, '\t');
    visit(Row(columns, cells));
  }
}

}  // namespace kernfit::catalog
