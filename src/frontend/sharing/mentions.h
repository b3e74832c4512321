#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

#include "frontend/parser/tokens.h"

namespace clang {
class Preprocessor;
}  // namespace clang

namespace kernfit::frontend {

// The names in the text of some files, whichever way its conditions go, and in the macros that it names.
class Mentions {
 public:
  // A NUL must follow `text`. Returns its raw tokens, which point into it, and those of the macros that no
  // earlier text has named. They last until the next call.
  llvm::ArrayRef<clang::Token> add(llvm::StringRef path, llvm::StringRef text,
                                   clang::Preprocessor& preprocessor);

  // Each name, and whether it only ever follows `.` or `->`.
  const llvm::MapVector<clang::IdentifierInfo*, bool>& all() const { return all_; }
  // The names that follow `#define`, but for reserved ones.
  const llvm::StringSet<>& defined() const { return defined_; }
  // Whether the name stands in a file, other than as a member.
  bool in(llvm::StringRef path, const clang::IdentifierInfo& name) const;
  // Whether it does so after `::` or before `<`, as a library's template would.
  bool as_template_in(llvm::StringRef path, const clang::IdentifierInfo& name) const;

 private:
  void add(clang::IdentifierInfo* name, bool as_member, clang::Preprocessor& preprocessor);

  Tokens tokens_;
  Tokens from_macros_;
  llvm::MapVector<clang::IdentifierInfo*, bool> all_;
  llvm::StringSet<> defined_;
  llvm::StringMap<llvm::DenseMap<const clang::IdentifierInfo*, bool>> by_path_;  // true for a template
};

}  // namespace kernfit::frontend
