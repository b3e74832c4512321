// One device pass of nvcc, and what its parse says about the passes that were not parsed.
//
// Library headers see one fixed target and their own toolkit's version. The project's files see those of the
// pass: the macros change whenever the preprocessor crosses from one kind of file into the other.
//
// Each condition on the target that the project's files meet is evaluated for every target in the catalog.
// Those that take the same side of all of them read the same tokens, so one parse covers them all. Likewise
// the host pass needs a parse of its own only if it takes another side than each of those.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <optional>
#include <vector>

#include "catalog/target_set.h"
#include "catalog/version.h"
#include "frontend/parser/parsed.h"

namespace clang {
class IdentifierInfo;
}  // namespace clang

namespace kernfit::frontend {

struct Pass {
  catalog::Target target;
  catalog::TargetSet built;                 // what __CUDA_ARCH_LIST__ names, if `target` is among them
  std::optional<catalog::Version> toolkit;  // what the version macros say; absent for the headers' own
  bool windows = false;  // the project's files see the macros of Visual C++, and libraries those of GCC
  bool host = false;     // it is nvcc's host pass, in which the project's files see no target
};

struct MacroUse {
  const clang::IdentifierInfo* name = nullptr;
  clang::SourceLocation at;
};

// See dormant_conditions.h.
struct DormantCondition {
  llvm::StringRef text;  // from its #if to its #endif
  std::vector<llvm::StringRef> macros;
  catalog::TargetSet holds;
  bool like_host = true;
  size_t library_headers = 0;  // how many the project had included before it
};

// What the preprocessor met in the project's files. Ranges reach from an #if to its #endif.
struct PassFacts {
  catalog::TargetSet alike = catalog::TargetSet::all();  // the targets that this parse covers
  std::vector<catalog::TargetSet> conditions;            // where each condition on the target holds
  bool like_host = true;                                 // the host pass reads the same tokens
  std::vector<DormantCondition> dormant_conditions;
  std::vector<clang::FileID> project_files;
  size_t project_bytes = 0;
  std::vector<clang::SourceRange> target_guards;
  std::vector<clang::SourceRange> device_guards;  // those too that hold on every target, but not on the host
  // Those of the target guards that put the host with the old targets, or never ask whether there is a
  // target.
  std::vector<clang::SourceRange> guards_that_forget_the_host;
  // Guards that nvcc may take the other way. Some ask a library, which answers for another target or toolkit
  // than those of the pass. Some ask for a macro that a missing header may define.
  std::vector<clang::SourceRange> doubtful_guards;
  std::vector<MacroUse> library_macros;
  std::vector<MacroUse> library_headers;        // each named as "<cuda/barrier>"
  std::vector<llvm::StringRef> absent_on_host;  // those of kDevicePassHeaders that the file does not include
  bool has_cub_kernel = false;                  // the file includes kCubKernelHeader, as most of Thrust does
  bool uses_target_value = false;               // a target macro was expanded outside a directive

  // Errors that are no gap in the analysis, taken out of Parsed::problems.
  std::vector<Problem> refusals;                       // #error or static_assert on the target
  std::vector<Problem> extensions;                     // see clang_extensions.h
  std::vector<const clang::FunctionDecl*> own_copies;  // of functions that some toolkits or targets have

  // Keeps in `alike` the targets on the same side of a condition as `pass`.
  void split(catalog::TargetSet holds, catalog::Target pass);
};

// Makes the target and version macros have the values of `pass` in the project's files.
void define_pass_macros(clang::Preprocessor& preprocessor, const Pass& pass);

// Fills `facts` while the preprocessor runs.
void watch_conditions(clang::Preprocessor& preprocessor, const Pass& pass, PassFacts& facts);

// Narrows `facts.alike` by what C++ code does with the number of the target, as in `if constexpr`.
void follow_target_values(const Parsed& parsed, catalog::Target pass, PassFacts& facts);

// For the host pass, at the end of the unit: keeps Clang from instantiating what only the device runs.
void leave_device_templates(clang::ASTContext& ast);

// Moves from `parsed.problems` into `facts` the errors that are about the pass.
void take_pass_problems(Parsed& parsed, const Pass& pass, PassFacts& facts);

// Whether a name is spelt as the toolkit's are, and a project's are not: cudaMalloc, __shfl,
// textureReference.
bool has_toolkit_spelling(llvm::StringRef name);

// Whether the error says that its subject is not declared, and no missing header may be what declares it.
bool lacks_declaration(const Problem& problem, const Parsed& parsed);

// Whether code stands between the #if and the #endif of one of the guards.
bool is_inside(clang::SourceLocation at, llvm::ArrayRef<clang::SourceRange> guards, const Parsed& parsed);

// Whether a library's macro wrote this token, or took it as an argument.
bool passes_through_library_macro(clang::SourceLocation at, const clang::SourceManager& sources);

// Whether this is in a header that stands in for a missing one. Such a header is judged where it is
// included, not at each of its names.
bool is_stand_in(clang::SourceLocation at, const clang::SourceManager& sources);

// The types of a function's parameters, as catalog::find_feature takes them.
std::vector<std::string> parameter_types(const clang::FunctionDecl& function);

// The target macro that a number was expanded from, or null.
const clang::IdentifierInfo* target_macro_at(clang::SourceLocation number, clang::Preprocessor& preprocessor);

}  // namespace kernfit::frontend
