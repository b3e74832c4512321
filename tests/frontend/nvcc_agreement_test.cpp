// What nvcc compiles is read in full, and what it refuses is never clean.
#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Sample {
  const char* name;
  bool compiles;
  const char* code;
};

constexpr Sample kSamples[] = {
    {"lenient", true, R"(
typedef int word;
__device__ int first(const __restrict__ word* in) { return *in; }
template <bool B> int pick(int n);
template <bool B> static int pick(int n) { return n; }
template int pick<true>(int);
template <class T> struct A { template <int N> static __device__ T f(T x) { return x * N; } };
template <class T, int N> __device__ T g(T x) { return A<T>::f<N>(x); }
__global__ void k(int* p) { p[0] = g<int, 2>(first(p)); })"},
    {"both_sides", true, R"(#include <cstdio>
#include <cmath>
#include <utility>
constexpr int twice(int n) { return 2 * n; }
int host_only();
const int n = twice(2);
struct Plain { Plain() = default; int n; };
__host__ __device__ int either() { return 1; }
__global__ void k(float* p) {
  Plain plain;
  auto add = [](float x) { return x + 1; };
  p[sizeof(host_only())] = add(std::sqrt(p[n])) + std::abs(either()) + std::move(p[1]) + std::isnan(p[2]);
  printf("%p", memset(malloc(4), 0, 4));
}
void launch() { k<<<1, either()>>>(nullptr); })"},
    {"host_call", false, "int f() { return 1; }\n__device__ int unused() { return f(); }"},
    {"library_call", false, "#include <cstdlib>\n__global__ void k(int* p) { *p = rand(); }"},
    {"device_call", false, "__device__ int f() { return 1; }\nint g() { return f(); }"},
    {"host_variable", false, "int n;\n__global__ void k(int* p) { *p = n; }"},
    {"no_configuration", false, "__global__ void k() {}\nvoid f() { k(); }"},
    {"host_table", false, "constexpr int t[] = {1, 2};\n__global__ void k(int* p) { *p = t[*p]; }"},
    {"shared_value", false, "__global__ void k(int* p) { __shared__ int s = 0; *p = s; }"},
    {"array_size", false, "__global__ void k(int* p) { int a[*p]; a[0] = 1; *p = a[0]; }"},
    {"exception", false, "__global__ void k() { throw 1; }"},
    {"no_header", false, "std::vector<int> v;"},
    {"kernel_result", false, "__global__ int k() { return 1; }"},
};

TEST(NvccAgreement, AFileIsCleanOnlyIfItCompiles) {
  const Workspace folder;
  for (const Sample& sample : kSamples) folder.write(formatted("{0}.cu", sample.name), sample.code);
  const std::string found = llvm::join(check(folder, "-- -arch=sm_80"), "\n");
  for (const Sample& sample : kSamples)
    EXPECT_EQ(found.find(formatted("{0}.cu", sample.name)) == std::string::npos, sample.compiles)
        << sample.name << "\n"
        << found;
}

TEST(NvccAgreement, NvccGivesTheSameVerdicts) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  const Workspace folder;
  for (const Sample& sample : kSamples) {
    folder.write("a.cu", sample.code);
    const Outcome outcome = folder.run(
        formatted("nvcc -arch=sm_80 {0} a.cu", sample.name == std::string("device_call") ? "-c" : "-ptx"));
    EXPECT_EQ(outcome.status == 0, sample.compiles) << sample.name << "\n" << outcome.err;
  }
}

TEST(NvccAgreement, FlagsBringTheirHeadersAndMacros) {
  const Workspace folder;
  folder.write("a.cu",
               "#if !defined(__CUDACC_DEBUG__) || "
               "!CUDA_API_PER_THREAD_DEFAULT_STREAM\n#error\n#endif\nstd::set<int> s;\n");
  EXPECT_THAT(check(folder, "-- -include set -G --default-stream per-thread"), IsEmpty());
}

TEST(NvccAgreement, ReadsAWindowsProjectAsWritten) {
  const Workspace folder;
  folder.write("app.vcxproj", R"(<Project><ItemGroup Label="ProjectConfigurations">
<ProjectConfiguration Include="Release|x64"/></ItemGroup>
<ItemGroup><CudaCompile Include="k.cu"/></ItemGroup></Project>)");
  folder.write("inc/types.h",
               "typedef float real;\n__declspec(dllexport) unsigned __int64 __cdecl ticks();\n");
  folder.write("k.cu", R"(#include "Inc\Types.H"
#include <Windows.h>
#include <iostream>
#if defined(_WIN32) && !defined(__linux__)
__global__ void k(real* p) { *p *= 0.1; }
#endif
void f(char* text) { LARGE_INTEGER t; QueryPerformanceCounter(&t); MessageBoxA(0, text); sprintf_s(text, 2, ""); }
)");
  EXPECT_THAT(check(folder), ElementsAre("k.cu:5:36 accidental-double"));
}

TEST(NvccAgreement, ReadsAHeaderThatCMakeWouldWrite) {
  const Workspace folder;
  folder.write("CMakeLists.txt",
               "project(p CUDA)\nset(REAL float)\nconfigure_file(config.h.in gen/config.h)\n"
               "add_library(k k.cu)\ntarget_include_directories(k PRIVATE ${CMAKE_BINARY_DIR}/gen)\n");
  folder.write("config.h.in", "typedef @REAL@ real;\n");
  folder.write("k.cu", "#include \"config.h\"\n__global__ void k(real* p) { *p *= 0.1; }\n");
  EXPECT_THAT(check(folder), ElementsAre("k.cu:2:36 accidental-double"));
}

TEST(Causes, AMissingHeaderIsOneFindingAndHidesNoSyntaxError) {
  const Workspace folder;
  folder.write("a.cu", "#include \"absent.h\"\nvoid f(int n) { OPEN n = 1; }\n");
  folder.write("b.cu", "#include \"absent.h\"\nvoid f(int* o) { o[0] = 1 +; }\n");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:11 incomplete-analysis", "b.cu:2:28 incomplete-analysis"));
  EXPECT_THAT(folder.run("kernfit check").out, HasSubstr("this affects 2 files"));
}

TEST(Limits, AreReachedAndRefusedByName) {
  const Workspace folder;
  folder.write("a.cu", "int deep = " + std::string(2000, '(') + "1" + std::string(2000, ')') + ";\n");
  EXPECT_THAT(check(folder), IsEmpty());
  folder.write("a.cu", "#include \"big.h\"\n");
  EXPECT_THAT(folder.run("truncate -s 65M big.h; kernfit check a.cu").out, HasSubstr("64 MiB"));
}

TEST(CheckCache, SeesALinkThatLeadsElsewhere) {
  const Workspace folder;
  for (const char* header : {"one.h", "two.h"}) folder.write(header, kKernel);
  folder.write("a.cu", "#include \"link.h\"\n");
  folder.run("ln -s one.h link.h");
  EXPECT_THAT(check(folder, "a.cu"), ElementsAre("one.h:1:38 accidental-double"));
  folder.run("ln -sf two.h link.h");
  EXPECT_THAT(check(folder, "a.cu"), ElementsAre("two.h:1:38 accidental-double"));
}

}  // namespace
}  // namespace kernfit::test
