#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/syntax.h"
#include "analysis/unit_index.h"

namespace kernfit::analysis {

// Bytes of one file.
struct Extent {
  clang::FileID file;
  unsigned begin = 0;
  unsigned end = 0;

  bool holds(const Extent& other) const {
    return file == other.file && begin <= other.begin && other.end <= end;
  }
  bool operator==(const Extent&) const = default;
};

// New text for an extent.
struct Splice {
  Extent extent;
  std::string text;

  bool operator==(const Splice&) const = default;
};

using Splices = std::vector<Splice>;

// Where these tokens are written. Nothing if they start or end inside a macro's body.
std::optional<Extent> extent_of(clang::SourceRange tokens, const frontend::Parsed& parsed);

// Where these tokens stand in the body of a macro that only this file's device code uses.
std::optional<Extent> extent_in_private_macro(clang::SourceRange tokens, const UnitIndex& unit);

llvm::StringRef text_of(const Extent& extent, const frontend::Parsed& parsed);

// The text of an extent after those of the splices that lie in it.
std::string spliced_text(const Extent& extent, Splices splices, const frontend::Parsed& parsed);

// Whether an #if, #else, #endif or the like lies between two places, or they are in different files.
bool crosses_conditional(clang::SourceRange tokens, const frontend::Parsed& parsed);

// The text from the first of these tokens to the last, taking in the whole of any macro at either end.
llvm::StringRef text_around(clang::SourceRange tokens, const frontend::Parsed& parsed);

// How often an identifier occurs in some code, comments and skipped branches included.
size_t count_word(llvm::StringRef code, llvm::StringRef word);

// Code on one line, and short enough for a message.
std::string brief(llvm::StringRef code);
std::string brief_text(const clang::Expr& expr, const frontend::Parsed& parsed);

// Puts statements in front of another, on lines of their own if that one begins its line.
std::optional<Splice> insert_before(const clang::Stmt& next, llvm::ArrayRef<std::string> statements,
                                    const frontend::Parsed& parsed);

// The same for the body of an `if` or a loop, which has no braces yet.
std::optional<Splices> insert_with_braces(const clang::Stmt& next, const clang::Stmt& owner,
                                          llvm::ArrayRef<std::string> statements,
                                          const frontend::Parsed& parsed);

// Puts statements before and after another, and braces round them all unless it stands in a block. The last
// splice is the one behind it.
std::optional<Splices> surround(const clang::Stmt& stmt, const clang::Stmt& owner,
                                llvm::ArrayRef<std::string> before, llvm::ArrayRef<std::string> after,
                                const frontend::Parsed& parsed);

// Puts a statement at the start of a block, ahead of any preprocessor directive there.
std::optional<Splice> insert_at_start(const clang::CompoundStmt& block, const std::string& statement,
                                      const frontend::Parsed& parsed);

// Nothing if one of them is not in the project's files.
std::optional<std::vector<report::Edit>> to_edits(Splices splices, const frontend::Parsed& parsed);

}  // namespace kernfit::analysis
