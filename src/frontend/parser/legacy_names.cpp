#include "frontend/parser/legacy_names.h"

#include <llvm/ADT/STLExtras.h>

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

}  // namespace kernfit::frontend
