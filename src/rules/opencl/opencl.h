#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "embedded/source.h"
#include "frontend/opencl/opencl.h"
#include "frontend/opencl/opencl_errors.h"
#include "rules/context.h"

// The rules for OpenCL alone. Each is defined in the file of its name.
namespace kernfit::rules {

// These read the host file, and need no compiler.

Findings opencl_pragma_in_host(const embedded::Source& source, const catalog::Platform& platform);
Findings opencl_swallowed_code(const embedded::Source& source);
// `text` is that of the program, which `program_name` describes.
Findings opencl_unknown_kernel(const embedded::Source& source, const embedded::Program& program,
                               llvm::StringRef text, llvm::StringRef program_name);

// The rest compare what different compilers say about one program. Their edits are to the program's text.

// What is known of a program beyond its text.
struct OpenclSetting {
  embedded::Extent extent = embedded::Extent::presumed;
  bool options_complete = false;
  // Whether another file or string of the project could define this name for the program.
  llvm::function_ref<bool(llvm::StringRef)> defined_elsewhere;
};

// The first use of an extension that needs a pragma and has none.
struct ExtensionUse {
  std::string extension;
  std::string what;    // "the type 'half'"
  std::string reason;  // why the pragma is needed, where not every compiler needs it
  report::Location where;
  std::optional<report::Edit> pragma;
};

// The uses that Clang lets pass and other compilers do not.
std::vector<ExtensionUse> unenabled_extensions(const Context& context, int version,
                                               llvm::ArrayRef<frontend::ExtensionPragma> pragmas);
// The edit that enables an extension at the top of the program.
std::optional<report::Edit> enabling_edit(const frontend::Parsed& parsed, llvm::StringRef extension);
report::Finding opencl_extension_off(const ExtensionUse& use);
// For `errors` that OpenCL C `needed` does not have.
report::Finding opencl_version_off(llvm::ArrayRef<frontend::OpenclError> errors, int needed,
                                   llvm::StringRef standard);

// For `errors` that only a compiler without double has.
Findings opencl_fp64_unavailable(llvm::ArrayRef<frontend::OpenclError> errors,
                                 const catalog::Platform& platform);
// Whether some card is known to lack double, or all are.
bool any_lacks_fp64(const catalog::Platform& platform);
bool all_lack_fp64(const catalog::Platform& platform);

// Marks the errors that come of mixing float and double, and gives them their fixes.
void explain_mixed_precision(const frontend::Parsed& parsed,
                             llvm::MutableArrayRef<frontend::OpenclError> errors);

// opencl-build-error for the errors that are certain, and incomplete-analysis if there are others.
Findings opencl_build_error(llvm::ArrayRef<frontend::OpenclError> errors, const OpenclSetting& setting);

}  // namespace kernfit::rules
