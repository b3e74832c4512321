#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(FrontEnd, ReadsEverySpellingOfALaunch) {
  const Workspace folder;
  folder.write("a.cu", R"(#include <vector>
template <class T, int N = 1> __global__ void k(T* p) { *p *= 0.1; }
template <class T> constexpr int size = 1;
struct S { template <class T> friend S& operator<< (S&, T); };
#define LAUNCH(kernel, ...) kernel<<<1, 32>>>(__VA_ARGS__)
void f(float* p, std::vector<std::vector<std::vector<int>>>& v, int n) {
  const char* text = "<<<";  // >>>
  k<float, 2><<<n >> 1, dim3(1, 2), size<int>>>>(p);
  k << <1,
        32 >> > (p);
  LAUNCH(k, p);
}
)");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:63 accidental-double"));
}

TEST(FrontEnd, ReadsALaunchsConfiguration) {
  const Workspace folder;
  folder.write("a.cu", "__global__ void k() {}\nvoid f() { k<<<1, threads>>>(); }\n");
  folder.write("b.cu", "__global__ void k() {}\nvoid f(float* p) { k<<<1, 1, 0, p>>>(); }\n");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:19 incomplete-analysis", "b.cu:2:21 incomplete-analysis"));
}

TEST(FrontEnd, FindsLibrariesThroughCpath) {
  const Workspace library;
  library.write("far/away.h", "typedef float real;\n");
  const Workspace folder;
  folder.write("a.cu", "#include <far/away.h>\n__global__ void k(real*) {}\n");
  EXPECT_EQ(folder.run("kernfit check").status, 1);
  EXPECT_EQ(folder.run("CPATH=/absent:" + library.path() + " kernfit check").status, 0);
}

TEST(FrontEnd, AcceptsWhatOnlyNvccAccepts) {
  const Workspace folder;
  folder.write("a.cu", R"(#include <omp.h>
#define UNROLL #pragma unroll
__device__ void clear(float* p) {
  UNROLL
  for (int i = 0; i < 4; ++i) p[i] = 0;
}
#ifndef __NVCC__
#error not nvcc
#endif
template <class T> struct Box { template <int N> __device__ T get(int); };
template <class T> __device__ T first(Box<T> box) { return box.get<0>(1); }
__noinline__ __device__ void store(unsigned* p, unsigned v) { asm("st.u32 [%1], %0;" ::"r"(v) "l"(p)); }
extern "C"__global__ void outer(float* p) { int narrowed[] = {p[0]}; _Pragma("unroll") *p = 0; }
__global__ void count(int* p) { switch (*p) { case 0: int one = 1; default: __nv_atomic_add(p, 1, 0); } }
int host(int n, float x) { register int r = min(n, 1); return isfinite(x) + max(r, omp_get_max_threads()); }
)");
  EXPECT_THAT(check(folder), IsEmpty());
}

TEST(FrontEnd, FindsTheProjectsHeadersAndReportsEachPlaceOnce) {
  const Workspace folder;
  folder.write("include/lib/math.cuh",
               "#include \"scale.h\"\n__device__ inline float f(float x) { return x * SCALE; }\n");
  folder.write("config/scale.h", "#define SCALE 0.1\n");
  folder.write("config/cuda.h", "#error only for files beside it\n");
  for (const char* file : {"src/a.cu", "src/b.cu"})
    folder.write(file, "#include <cuda.h>\n#include <lib/math.cuh>\n");
  EXPECT_THAT(check(folder), ElementsAre("include/lib/math.cuh:2:49 accidental-double"));
}

TEST(FrontEnd, ReadsAPartThroughTheFileThatIncludesIt) {
  const Workspace folder;
  folder.write("main.cu", "typedef float value;\n#include \"part.cu\"\n");
  folder.write("part.cu", "__global__ void k(value* p) { *p *=  0.1; }\n");
  EXPECT_THAT(check(folder), ElementsAre("part.cu:1:38 accidental-double"));
  EXPECT_THAT(folder.run("kernfit check").out, HasSubstr("Checked 2 files: 1 warning"));
}

TEST(FrontEnd, AnotherFilesHeadersDoNotGetInTheWay) {
  const Workspace folder;
  folder.write("a.cu", "#include <cuda_fp16.h>\n");
  folder.write("b.cu", std::string(kKernel) + "struct half { int own; };\n");
  EXPECT_THAT(check(folder), ElementsAre("b.cu:1:38 accidental-double"));
}

TEST(FrontEnd, GoesOnAfterAMissingHeaderOrAnError) {
  const Workspace folder;
  const std::string rest =
      "template <class T> __global__ void k(T* p) { *p *= 0.1; }\nauto* use = k<float>;\n";
  folder.write("a.cu", "#include \"absent.h\"\n" + rest);
  folder.write("b.cu", "int broken = ;\n" + rest);
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:11 incomplete-analysis", "a.cu:2:52 accidental-double",
                                         "b.cu:1:14 incomplete-analysis", "b.cu:2:52 accidental-double"));
  EXPECT_THAT(folder.run("kernfit check").out, HasSubstr("(0 in full, 2 in part, 0 not at all)"));
}

TEST(FrontEnd, ACrashInsideClangLosesOneFile) {
  const Workspace folder;
  folder.write("a.cu", "#pragma clang __debug crash\n");
  folder.write("b.cu", kKernel);
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:1 incomplete-analysis", "b.cu:1:38 accidental-double"));
}

TEST(FrontEnd, AnEndlessHeaderIsRefused) {
  const Workspace folder;
  folder.write("a.cu", "#include \"/dev/zero\"\n");
  EXPECT_THAT(check(folder), ElementsAre(HasSubstr("incomplete-analysis")));
}

TEST(FrontEnd, AFileAsEditorsSaveItReadsTheSame) {
  const Workspace folder;
  folder.write("with space/ünï.CU",
               "\xEF\xBB\xBF__global__ void k(float* p) { *p *=  0.1; }  // caf\xE9\r\n");
  EXPECT_THAT(check(folder), ElementsAre("with space/ünï.CU:1:38 accidental-double"));
}

TEST(FrontEnd, BuiltInHeadersGiveTheFindingsOfAToolkit) {
  const Workspace folder;
  for (const char* name : {"double_narrowing.cu", "double_sources.cu"})
    folder.run("cp " + shell_word(source_path("tests/rules/precision/fixtures/") + "/" + name) + " .");
  folder.write("ordinary.cu", R"(#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <math_constants.h>
__global__ void k(float4* v, __half* h, float* sum) {
  __shared__ float tile[32];
  tile[threadIdx.x] = __shfl_down_sync(~0U, __ldg(&v->x), 1) * rsqrtf(__half2float(h[0] + h[1]));
  __syncthreads();
  atomicAdd(sum, __expf(tile[0]) * CUDART_PI);
  h[2] = __float2half(min(tile[1], CUDART_INF_F));
}
#if defined(__DRIVER_TYPES_H__) && defined(__CUDA_RUNTIME_H__)
bool is_usable(int mode) { return mode != cudaComputeModeProhibited; }
#endif
int main() {
  cudaTextureDesc texture{.filterMode = cudaFilterModeLinear, .normalizedCoords = is_usable(0)};
  float* sum;
  cudaMalloc(&sum, 4);
  k<<<dim3(1), 32>>>(nullptr, nullptr, sum);
  return cudaGetLastError() != cudaSuccess;
}
)");
  const std::vector<std::string> expected = check(folder);
  EXPECT_THAT(expected, testing::Contains("ordinary.cu:8:36 accidental-double"));
  EXPECT_EQ(folder.run("KERNFIT_HEADERS=builtin kernfit check --format json --select accidental,incomplete")
                .findings(),
            expected);
}

TEST(FrontEnd, FindingsAgreeWithNvccsPtx) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  for (const auto& [name, flags] : {std::pair{"double_narrowing.cu", "--expt-relaxed-constexpr"},
                                    {"double_fast_math.cu", "--use_fast_math"}}) {
    const Workspace folder;
    const Outcome outcome =
        folder.run(formatted("cp {0} . && python3 -B {1} . --kernfit kernfit -- -arch=sm_80 {2}",
                             shell_word(source_path("tests/rules/precision/fixtures") + "/" + name),
                             shell_word(source_path("bench/compare_fp64.py")), flags));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, testing::Not(HasSubstr("found: 0")));
  }
}

}  // namespace
}  // namespace kernfit::test
