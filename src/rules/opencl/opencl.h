#pragma once

// What the hooks of the OpenCL rules are given, and the helpers that gather it from a parse.

#include <llvm/ADT/STLFunctionalExtras.h>

#include "embedded/source.h"
#include "frontend/opencl/opencl.h"
#include "frontend/opencl/opencl_errors.h"
#include "rules/checks.h"

namespace kernfit::rules {

struct HostFile {
  const embedded::Source& source;
  const catalog::Platform& platform;
};

// A program, with the names that the host passes to clCreateKernel.
struct KernelRequests {
  const embedded::Source& source;
  const embedded::Program& program;
  llvm::StringRef text;         // of the program, which may have come from files
  llvm::StringRef description;  // "blur.cl", or "the program"
};

// The first use of an extension that needs a pragma and has none.
struct ExtensionUse {
  std::string extension;
  std::string what;    // "the type 'half'"
  std::string reason;  // why the pragma is needed, where not every compiler needs it
  report::Location where;
  std::optional<report::Edit> pragma;
};

// The errors that go away in a later version of OpenCL C.
struct VersionNeed {
  int version = 0;
  std::vector<frontend::OpenclError> errors;
};

// The errors of one program, sorted by cause. Edits are to the program's text.
struct OpenclBuild {
  const catalog::Platform& platform;
  embedded::Extent extent = embedded::Extent::presumed;
  bool options_complete = false;
  llvm::StringRef standard;  // as -cl-std gives it
  // Whether another file or string of the project could define this name for the program.
  llvm::function_ref<bool(llvm::StringRef)> defined_elsewhere;

  std::vector<ExtensionUse> extensions_off;
  std::vector<VersionNeed> versions_off;
  std::vector<frontend::OpenclError> without_fp64;  // that only a compiler without double gives
  std::vector<frontend::OpenclError> errors;        // the rest
};

// The uses that Clang lets pass and other compilers do not.
std::vector<ExtensionUse> unenabled_extensions(const Context& context, int version,
                                               llvm::ArrayRef<frontend::ExtensionPragma> pragmas);
// The edit that enables an extension at the top of the program.
std::optional<report::Edit> enabling_edit(const frontend::Parsed& parsed, llvm::StringRef extension);

// Marks the errors that come of mixing float and double, and gives them their fixes.
void explain_mixed_precision(const frontend::Parsed& parsed,
                             llvm::MutableArrayRef<frontend::OpenclError> errors);

// Whether some card is known to lack double, or all are.
bool any_lacks_fp64(const catalog::Platform& platform);
bool all_lack_fp64(const catalog::Platform& platform);

// For a parse without double: gives each error for a macro such as M_PI the fix to M_PI_F.
void offer_float_macros(const frontend::Parsed& parsed, llvm::MutableArrayRef<frontend::OpenclError> errors);
// Where no card has double, nothing is computed in it. Rewords the findings that say so, or drops them where
// the line does not build at all.
void restate_without_fp64(Findings& findings, const OpenclBuild& build);

// The OpenCL half of fp64-unavailable.
Findings check_opencl_fp64(const OpenclBuild& build);

}  // namespace kernfit::rules
