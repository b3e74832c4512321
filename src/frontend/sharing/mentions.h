#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>

#include <vector>

namespace clang {
class IdentifierInfo;
class Preprocessor;
}  // namespace clang

namespace kernfit::frontend {

// The names in the text of some files, whichever way its conditions go, and in the macros that it names.
class Mentions {
 public:
  // A NUL must follow `text`.
  void add(llvm::StringRef path, llvm::StringRef text, clang::Preprocessor& preprocessor);

  // Each name, and whether it only ever follows `.` or `->`.
  const llvm::MapVector<clang::IdentifierInfo*, bool>& all() const { return all_; }
  // The names that stand in one file, other than as members.
  llvm::ArrayRef<const clang::IdentifierInfo*> in(llvm::StringRef path) const;

 private:
  void add(clang::IdentifierInfo* name, bool as_member, clang::Preprocessor& preprocessor);

  llvm::MapVector<clang::IdentifierInfo*, bool> all_;
  llvm::StringMap<std::vector<const clang::IdentifierInfo*>> by_path_;
};

}  // namespace kernfit::frontend
