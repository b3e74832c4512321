#pragma once

// data/features/repairs.tsv, whose first lines explain its columns.

#include <llvm/ADT/StringMap.h>

#include "rules/porting/source_text.h"

namespace kernfit::rules {

struct RepairRow {
  std::string name;
  std::vector<std::string> old;  // tokens; a header is one
  size_t anchor = 0;             // the token by which the row is found
  llvm::StringRef replacement, needs, assumes, library, unless;

  bool is_member() const;
  bool is_deprecation() const { return library.ends_with("deprecated"); }
};

// The rows that this word, or a header in angle brackets, is the anchor of.
llvm::ArrayRef<RepairRow> rows_for(llvm::StringRef word);

struct Match {
  SourceText::Run tokens;
  llvm::StringMap<std::string> parts;  // by their placeholders
};

std::optional<Match> match_row(const RepairRow& row, const SourceText& source, size_t anchor);

// The row's replacement, with its placeholders filled in.
std::string replacement_for(const RepairRow& row, const Match& match);

}  // namespace kernfit::rules
