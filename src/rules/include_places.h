#pragma once

#include <llvm/ADT/StringMap.h>

#include <map>

#include "analysis/splice.h"
#include "analysis/unit_index.h"
#include "rules/porting/source_text.h"

namespace kernfit::rules {

// Where a fix adds an #include to the files of one parse. Use UnitIndex::get.
class IncludePlaces {
 public:
  explicit IncludePlaces(const analysis::UnitIndex& unit) : parsed_(unit.parsed()) {}

  // Includes `<header>` beside the file's other headers, so that it is in force at the offset.
  analysis::Splice include_before(clang::FileID file, unsigned offset, llvm::StringRef header);

  // Whether the file's text names a header, or a folder of them, before an offset.
  bool mentions(clang::FileID file, llvm::StringRef name, size_t before = SIZE_MAX);

 private:
  const frontend::Parsed& parsed_;
  std::map<clang::FileID, SourceText> texts_;
  std::map<clang::FileID, llvm::StringMap<size_t>> first_mentions_;
};

}  // namespace kernfit::rules
