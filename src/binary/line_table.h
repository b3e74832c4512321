#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <string>
#include <vector>

namespace kernfit::binary {

// Where a relocated address points.
struct CodeAddress {
  uint32_t section = 0;
  uint32_t offset = 0;

  auto operator<=>(const CodeAddress&) const = default;
};

// A cubin's .debug_line, which is DWARF 2 or 3. Each function's code starts at address 0 of its own section,
// so only the relocations tell which function a line belongs to. LLVM's reader is not used because it cannot
// stop at a number of rows: a 12 MiB section can make it take 500 MiB.
class LineTable {
 public:
  struct Line {
    llvm::StringRef file;
    unsigned number = 0;
  };

  LineTable() = default;
  // `relocations` is keyed by offset in `section`. Keeps what it read before any damage.
  LineTable(llvm::StringRef section, const std::map<uint64_t, CodeAddress>& relocations);

  // The innermost inlined line; empty where there is none.
  Line find(CodeAddress address) const;

 private:
  struct Row {
    CodeAddress address;
    uint32_t file = 0;
    uint32_t line = 0;
  };
  class UnitReader;

  std::vector<std::string> files_;
  std::vector<Row> rows_;
};

}  // namespace kernfit::binary
