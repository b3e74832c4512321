#include "frontend/parser/legacy_names.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {
namespace {

// clang-format off
// Prefixes of the names that legacy.h always declares. Any error about one counts, since for some it only adds
// an overload.
constexpr llvm::StringRef kReservedPrefixes[] = {
    "__shfl", "cudaConfigureCall", "cudaSetupArgument", "cudaLaunch", "cudaOutputMode", "cudaKeyValuePair",
    "cudaCSV", "cudaDevicePropDontCare", "textureReference", "surfaceReference", "cudaBind", "cudaUnbindTexture",
    "cudaGetTextureAlignmentOffset", "cudaGetTextureReference", "cudaGetSurfaceReference", "cudaThread",
    "cudaSetDoubleFor", "cudaCooperativeLaunchMultiDevice", "cudaDevAttrCooperativeMultiDeviceLaunch",
    "cudaDevAttrMaxTimelineSemaphoreInteropSupported", "cudaMemPrefetchAsync", "cudaMemAdvise", "cuCtxCreate",
    "cudaGraphAddDependencies", "cudaGraphRemoveDependencies", "cudaGraphGetEdges", "cudaGraphNodeGetDependen",
    "cudaGraphAddNode", "cudaStreamUpdateCaptureDependencies", "cudaStreamGetCaptureInfo"};

// Names that a project may use for its own things. Each is declared only where it is found missing.
constexpr llvm::StringRef kOrdinaryNames[] = {
    "texture", "surface", "mulhi", "mul64hi", "mul24", "umul24", "float_as_int", "int_as_float", "float_as_uint",
    "uint_as_float", "saturate", "float2int", "float2uint", "int2float", "uint2float", "thrust::unary_function",
    "thrust::binary_function", "thrust::identity", "cub::Sum", "cub::Max", "cub::Min", "cub::Equality",
    "cub::TransformInputIterator", "cub::CountingInputIterator", "cub::ConstantInputIterator"};

// Prefixes of the names that Visual C++ lacks, and glibc's standard headers bring.
constexpr llvm::StringRef kPosixPrefixes[] = {
    "pthread_", "PTHREAD_", "sched_", "SCHED_", "ssize_t", "useconds_t", "suseconds_t", "pid_t", "mode_t", "uid_t",
    "gid_t", "clockid_t", "sigset_t", "timespec", "timeval", "timezone", "gettimeofday", "clock_gettime", "nanosleep",
    "usleep", "sleep", "getline", "getdelim", "strndup", "strsep", "strcasecmp", "strncasecmp", "random", "srandom",
    "drand48", "lrand48", "srand48", "posix_memalign", "asprintf", "vasprintf", "setenv", "socklen_t"};
// clang-format on

}  // namespace

std::optional<std::string> legacy_macro_for(const Problem& problem, const Parsed& parsed) {
  if (base::starts_with_any(problem.subject, kReservedPrefixes)) return "KERNFIT_LEGACY";
  if (!llvm::is_contained(kOrdinaryNames, problem.subject) || !lacks_declaration(problem, parsed))
    return std::nullopt;
  std::string macro = "KERNFIT_WANTS_" + problem.subject;
  if (const size_t at = macro.find("::"); at != std::string::npos) macro.replace(at, 2, "_");
  return macro;
}

std::optional<std::string> macro_for_posix_port(const Problem& problem, const Parsed& parsed) {
  namespace diag = clang::diag;
  if (!llvm::is_contained<unsigned>(
          {diag::err_redefinition, diag::err_redefinition_different_typedef,
           diag::err_redefinition_different_kind, diag::err_redefinition_of_enumerator,
           diag::err_static_non_static, diag::err_conflicting_types, diag::err_ovl_diff_return_type,
           diag::err_different_language_linkage},
          problem.id) ||
      !parsed.preprocessor.isMacroDefined("_MSC_VER") || !parsed.in_project(problem.at))
    return std::nullopt;
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(problem.at);
  const llvm::StringRef name = sources.getBufferData(file).substr(offset).take_while(base::is_word_byte);
  if (!base::starts_with_any(name, kPosixPrefixes)) return std::nullopt;
  return formatted("{0}=__own_{0}", name);
}

}  // namespace kernfit::frontend
