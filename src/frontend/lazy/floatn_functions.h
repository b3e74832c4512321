// glibc's <math.h> declares each function once more for each of _Float32, _Float64x and their like, through
// macros that paste its name together. That is an eighth of all that nvcc includes in every file.
#pragma once

#include <clang/Lex/PPCallbacks.h>

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

// Makes the preprocessor pass over those declarations.
class FloatnFunctions : public clang::PPCallbacks {
 public:
  explicit FloatnFunctions(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  // Whether one of them may have this name, such as `sinf32` or `lgammaf64x_r`.
  bool may_declare(llvm::StringRef name) const;

  void FileChanged(clang::SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID previous) override;

 private:
  clang::Preprocessor& preprocessor_;
  llvm::StringRef declarations_;  // as in `__MATHCALL (acos,, (_Mdouble_ __x));`
};

}  // namespace kernfit::frontend
