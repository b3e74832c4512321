#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string report_on(const std::string& name, const std::string& text) {
  const Workspace folder;
  folder.write(name, text + "\n__global__ void k(int* p) { *p = 1; }\n");
  return analyse(folder, "--toolkit 13.0", Headers::builtin).text;
}

TEST(IncompleteAnalysis, SaysWhereACommonHeaderComesFrom) {
  EXPECT_THAT(report_on("a.cu", "#include <helper_math.h>"), HasSubstr("NVIDIA/cuda-samples"));
  EXPECT_THAT(report_on("a.cu", "#include <torch/absent.h>"), HasSubstr("comes with PyTorch"));
  EXPECT_THAT(report_on("a.cu", "#include <absent.h>"),
              AllOf(HasSubstr("-I DIR"), Not(HasSubstr("comes with"))));
}

TEST(IncompleteAnalysis, AsksForNoFlagsWhereTheToolkitHasRemovedTheName) {
  EXPECT_THAT(report_on("a.cu", "#include <nvToolsExt.h>"),
              AllOf(HasSubstr("removed in CUDA 12.9"), HasSubstr("nvtx3/"), Not(HasSubstr("-I DIR"))));
  EXPECT_THAT(report_on("a.cu", "int status = cusparseSdense2csr();"),
              AllOf(HasSubstr("removed in CUDA 12.0"), HasSubstr("[removed-api]"), Not(HasSubstr("FLAGS"))));
}

TEST(IncompleteAnalysis, ASlipInATemplateCountsWhereNvccReadsIt) {
  const std::string generic = "template <class T> __device__ T f(T v) { return v + misspelt; }\n";
  const std::string use = "__device__ int g() { return f(1); }\n";
  EXPECT_THAT(report_on("a.cu", generic), HasSubstr("misspelt"));
  EXPECT_THAT(report_on("a.cu", "#ifdef __CUDA_ARCH__\n" + generic + use + "#endif"), HasSubstr("misspelt"));
  EXPECT_THAT(report_on("a.cu", "#ifdef __CUDA_ARCH__\n" + generic + "#endif"), HasSubstr("no findings"));
}

TEST(IncompleteAnalysis, AsksForAToolkitWhereTheBuiltInHeadersLackAName) {
  const Workspace folder;
  folder.write("a.cu", "cudaIpcMemHandle_t handle;\n");
  EXPECT_THAT(analyse(folder, "", Headers::builtin).text, HasSubstr("no CUDA toolkit is in use"));
}

TEST(IncompleteAnalysis, SaysThatAHeaderWasReadAlone) {
  EXPECT_THAT(report_on("a.cuh", "int n = kFromIncluder;"), HasSubstr("read alone"));
  EXPECT_THAT(report_on("A.CUH", "int n = kFromIncluder;"), HasSubstr("read alone"));
  EXPECT_THAT(report_on("a.cu", "int n = kFromIncluder;"), Not(HasSubstr("read alone")));
}

}  // namespace
}  // namespace kernfit::test
