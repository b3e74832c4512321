// A kernel with ten switches (switches.h) has thousands of instances, which take gigabytes and say the same.
// Enough of them are kept to show each statement under every setting of the switches that meet there, each
// three switches under every setting, and each place that names the kernel.
//
// Some findings are about a kernel as a whole, and so depend on all its switches at once. So every instance
// is kept of a kernel whose threads may cooperate, or whose code may depend on the target.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/ArrayRef.h>

namespace clang {
class Decl;
class FunctionDecl;
class Sema;
}  // namespace clang

namespace kernfit::frontend {

// At the end of the unit: keeps Clang from instantiating the others. They count as defined, and have no body.
void leave_repeated_instances(clang::Sema& sema, llvm::ArrayRef<const clang::Decl*> declarations,
                              llvm::ArrayRef<clang::SourceRange> target_guards);

// Whether a kernel is one of those, for which other instances stand.
bool is_repeated_instance(const clang::FunctionDecl& kernel);

}  // namespace kernfit::frontend
