#pragma once

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

#include "base/files.h"
#include "binary/scan.h"
#include "support/workspace.h"

namespace kernfit::binary {

inline std::string fixture_path(llvm::StringRef name) {
  return test::source_path("tests/binary/fixtures/" + name.str());
}

inline std::string fixture(llvm::StringRef name) {
  return llvm::cantFail(base::read_file(fixture_path(name)));
}

// The rows of a table of fixtures, without its comments.
inline std::vector<std::vector<std::string>> fixture_table(llvm::StringRef name) {
  std::vector<std::vector<std::string>> rows;
  const std::string text = fixture(name);
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (line.empty() || line.starts_with("#")) continue;
    rows.emplace_back();
    for (const llvm::StringRef cell : llvm::split(line, '\t')) rows.back().push_back(cell.str());
  }
  return rows;
}

// Expects the bytes to be one binary.
inline void scan_bytes(llvm::StringRef bytes, const Request& request, BinaryVisitor visit) {
  Input input = Input::of_bytes(bytes);
  int visits = 0;
  scan_input(input, "sample", request, UnpackBudget::for_file(bytes.size()), [&](const Binary& binary) {
    ++visits;
    visit(binary);
  });
  EXPECT_EQ(visits, 1);
}

}  // namespace kernfit::binary
