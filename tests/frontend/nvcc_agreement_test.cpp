// What nvcc compiles is read in full, and what it refuses is never clean.
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

struct Sample {
  const char* name;
  bool compiles;
  const char* code;
};

constexpr Sample kSamples[] = {
    {"operators_of_enumerations", true, R"(
#include <optional>
struct Both {};
namespace lib {
enum Flag { kOne = 1, kTwo };
enum Other { kOther };
enum Plain { kPlain };
Both operator|(Flag, Flag);
template <class T> Both operator+(const T&, Other);
}
template <class T> Both join(T a) { return a | a; }
Both joined[] = {lib::kOne | lib::kTwo, join(lib::kOne), 1 + lib::kOther};
static_assert((lib::kPlain | lib::kTwo) == 2 && sizeof(lib::kOne * 0.5f) == sizeof(float));
using namespace std;
bool failed() { cudaError_t status; return (status = cudaFree(0)) != cudaSuccess; })"},
    {"enumeration_from_bits", false,
     "enum Flag { kOne = 1, kTwo };\nvoid set(Flag& flag) { flag |= kTwo; }\nstruct S {} s = kOne | kTwo;"},
    {"floatn_redeclared", false, "__constant__ float logf32[256];"},
    {"floatn_functions", true,
     "#include <math.h>\nfloat wave(float x) { int sign; return sinf32(x) + lgammaf64_r(x, &sign); }"},
    {"lenient", true, R"(
typedef int word;
__device__ int first(const __restrict__ word* in) { return *in; }
template <bool B> int pick(int n);
template <bool B> static int pick(int n) { return n; }
template int pick<true>(int);
template <class T> struct A { template <int N> static __device__ T f(T x) { return x * N; } };
template <class T, int N> __device__ T g(T x) { return A<T>::f<N>(x); }
template <class T> struct Base { __device__ int get(T) { return 1; } };
template <class T> struct Derived : Base<T> { __device__ int got(T x) { return get(x); } };
template <class T> struct Unused { int n; void f() const { n = this->absent; } void g() const { n = 1; } };
__global__ void k(int* p, void* q) { p[0] = g<int, 2>(first(p)) + Derived<int>().got((int)p); q = q + 1; }
__global__ void jumps(int* p) { switch (*p) { case 1: int a = p > 0; case 2: break; } })"},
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
    {"host_branches", true, R"(#include <cstdio>
#include <nv/target>
#ifdef __CUDA_ARCH__
#define EITHER __host__ __device__
#else
#define EITHER
#endif
int on_host;
EITHER int count(int* p) {
#ifdef __CUDA_ARCH__
  return atomicAdd(p, __CUDA_ARCH__);
#else
  if (!p) throw 1;
  return fputs("a", stderr) + on_host;
#endif
}
__host__ __device__ void wait() { NV_IF_TARGET(NV_IS_DEVICE, (__syncthreads();)) }
#ifdef __CUDA_ARCH__
__device__ void only_there(int*) {}
#endif
template <class T> __global__ void k(T* p) { count(p), only_there(p); }
int f(int* p) { return k<<<1, 1>>>(p), count(p); })"},
    {"own_macros", true,
     "#define N 4\n#define real float\n#define size(a) 1\n#undef size\n#include <vector>\nstd::vector<real> "
     "v(N);"},
    {"device_pass_only", true, R"(namespace space { template <class T> __device__ void f(T) {} }
template <class T> __device__ void space::f(T* p, int n) { *p = n; }
template <class T> __host__ __device__ int get(T a) {
#ifdef __CUDA_ARCH__
  int b = a.template get<int>();
  asm("mov.u32 %0, %%laneid;" : "=r"(b));
  return b;
#endif
  return 0;
}
#ifdef __CUDA_ARCH__
template <class T> __device__ void never_instantiated(T a) { T::type b = a.get<int>(); }
#endif
inline __host__ __device__ void unused_on_host(int a) { asm("add.s32 %0, %0, 1;" : "+r"(a)); }
struct S { using type = int; template <class U> __device__ U get() { return 1; } };
__global__ void k(int* p) { space::f(p, get(S())), unused_on_host(1); }
void* launch(void* p) { return k<<<1>>>(nullptr), p + 1; })"},
    {"typename_on_device", false, R"(struct S { using type = int; };
template <class T> __global__ void k() {
#ifdef __CUDA_ARCH__
  T::type a;
#endif
}
void f() { k<S><<<1, 1>>>(); })"},
    {"template_on_device", false, R"(struct S { template <class U> __device__ void get() {} };
template <class T> __global__ void k(T a) {
#ifdef __CUDA_ARCH__
  a.get<int>();
#endif
}
void f() { k<<<1, 1>>>(S()); })"},
    {"error_on_host", false, "#if __CUDA_ARCH__ < 700\n#error needs Volta\n#endif\nvoid f() {}"},
    {"ptx_on_host", false,
     R"(__host__ __device__ void f(int a) { asm volatile("add.s32 %0, %0, 1;" : "+r"(a)); }
void g() {})"},
    {"no_configuration", false, "__global__ void k() {}\nvoid f() { k(); }"},
    {"array_size", false, "__global__ void k(int* p) { int a[*p]; a[0] = 1; *p = a[0]; }"},
    {"narrow_on_host", false, "int f(int* p) { return (int)p; }"},
    {"host_member", false, "struct S { S() {} };\nstruct T { S s; };\n__global__ void k() { T t; }"},
    {"returns_value", false, "__global__ void k() { return 1; }"},
    {"jump_on_host", false, "void f(int n) { switch (n) { case 1: int a = 1; case 2: break; } }"},
    {"no_header", false, "std::vector<int> v;"},
    {"constant_memory", false, "__constant__ char a[40000], b[40000];"},
    {"host_branch", false, "int f() {\n#ifndef __CUDA_ARCH__\n  return absent;\n#endif\n}"},
    {"host_lacks_it", false,
     "#ifdef __CUDA_ARCH__\n__device__ void f() {}\n#endif\n__global__ void k() { f(); }"},
    {"host_calls_device", false,
     "__device__ void f() {}\n__host__ __device__ void g() {\n#ifndef __CUDA_ARCH__\nf();\n#endif\n}"},
    {"old_style", true,
     "const double n = 4;\n__global__ void k(int* p) { int a[(int)n] = {}; *p = a[*p]; }\nmain() {}"},
    {"jump_on_device", false, "__global__ void k(int* p) { if (*p) goto end; int a = *p; *p = a; end:; }"},
    {"inline_twice", false, "inline __forceinline__ __device__ void f() {}"},
    {"ptx_without_semicolon", false, R"(__global__ void k(int* p) { asm("mov.b32 %0, 1" : "=r"(*p)); })"},
    {"own_max", false, "int max(int a, int b) { return a < b ? b : a; }"},
    {"microsoft_only", false, "__declspec(dllexport) void f() {}"},
    {"unroll_macro", false,
     "#define N 4\n__global__ void k(int* p) {\n#pragma unroll N\nwhile (*p) ++p;\n}\nvoid f() {}"},
    {"macro_in_library", false, "#define count 3\n#include <bitset>"},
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
    const Outcome outcome = folder.run("nvcc -arch=sm_80 -c a.cu");
    EXPECT_EQ(outcome.status == 0, sample.compiles) << sample.name << "\n" << outcome.err;
  }
}

// fixtures/restrictions.txt as a source file with the same line numbers.
struct Restrictions {
  Restrictions() {
    const std::string text =
        llvm::cantFail(base::read_file(source_path("tests/frontend/fixtures/restrictions.txt")));
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      const unsigned number = lines.size() + 1;
      if (line.starts_with("no ")) refused.insert(number);
      const bool is_case = line.consume_front("no ") || line.consume_front("ok ");
      lines.push_back(is_case ? formatted("namespace line{0}_ {{ {1} }", number, line) : line.str());
    }
  }

  std::vector<std::string> lines;
  std::set<unsigned> refused;
};

// The numbers that follow `prefix` in the lines that have an error.
std::set<unsigned> numbers_after(llvm::StringRef prefix, llvm::StringRef log) {
  std::set<unsigned> numbers;
  for (const llvm::StringRef line : llvm::split(log, '\n'))
    if (unsigned number = 0; (line.contains_insensitive("error") || line.contains("fatal")) &&
                             !line.split(prefix).second.take_while(llvm::isDigit).getAsInteger(10, number))
      numbers.insert(number);
  return numbers;
}

TEST(Restrictions, AreErrorsAtTheirLines) {
  const Restrictions cases;
  const Workspace folder;
  folder.write("a.cu", llvm::join(cases.lines, "\n"));
  const Outcome outcome = folder.run(
      "kernfit check --format concise --select incomplete-analysis -- -c -arch=sm_80 --extended-lambda");
  const std::set<unsigned> found = numbers_after("a.cu:", outcome.out);
  for (unsigned line = 1; line <= cases.lines.size(); ++line)
    EXPECT_EQ(found.contains(line), cases.refused.contains(line)) << cases.lines[line - 1];
}

// Each of nvcc's programs reports its own errors only when those before it have none.
TEST(Restrictions, AreThoseOfNvcc) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  Restrictions cases;
  const Workspace folder;
  for (;;) {
    folder.write("a.cu", llvm::join(cases.lines, "\n"));
    const Outcome outcome =
        folder.run("nvcc -w -c -arch=sm_80 --extended-lambda -Xcudafe --error_limit=999 a.cu");
    if (outcome.status == 0) break;
    // For an implicit function, nvcc may give the line of another case. The names in its message are right.
    const auto found_in = [&](llvm::StringRef prefix) { return numbers_after(prefix, outcome.err); };
    std::set<unsigned> found = found_in("__device__ function(\"line");
    if (found.empty()) found = found_in("a.cu(");
    if (found.empty()) found = found_in("line");
    ASSERT_THAT(found, testing::Not(IsEmpty())) << outcome.err;
    for (const unsigned line : found) {
      ASSERT_EQ(cases.refused.erase(line), 1) << cases.lines[line - 1] << outcome.err;
      cases.lines[line - 1].clear();
    }
  }
  EXPECT_THAT(cases.refused, IsEmpty());
}

TEST(Restrictions, MistakesInInlinePtxAreThoseOfPtxas) {
  const auto kernel = [](llvm::StringRef name, llvm::StringRef ptx) {
    return formatted(
        R"(__global__ void {0}(int* p, long* q) {{ asm volatile("{1}" : "=r"(*p), "=l"(*q) : "r"(p[1]), "l"(p)); })"
        "\n",
        name, ptx);
  };
  std::string right, wrong;
  size_t count = 0;
  for (const char* ptx : {"add.cc.u32 %0, %2, 1; addc.u32 %0, %0, 0;", "mul.wide.s32 %1, %2, %2;",
                          "mov.b64 %1, {%2, %2};", "shl.b64 %1, %3, %2;", "ld.global.u32 %1, [%3];",
                          "{ .reg .pred p; setp.eq.u32 p, %2, 0; @p mov.u32 %0, 1; selp.u32 %0, 1, 2, p; }",
                          "add .u32 %0, %2, %2;", "mad.lo.u32 %0, %2, %2, %2; // one, two"})
    right += kernel(formatted("k{0}", ++count), ptx);
  count = 0;
  for (const char* ptx : {"move.b32 %0, 1;", "mov.u32 %1, %2;", "add.u32 %0, %2;", "add %0, %2, %2;",
                          "mul.u32 %0, %2, %2;", "ld.global.u32 %0, %3;"})
    wrong += kernel(formatted("k{0}", ++count), ptx);
  const Workspace folder;
  folder.write("right.cu", right);
  folder.write("wrong.cu", wrong);
  EXPECT_THAT(check(folder, "--toolkit 13.0 -- -arch=sm_80"),
              testing::AllOf(testing::SizeIs(count), testing::Each(StartsWith("wrong.cu"))));
  if (!has_program("nvcc")) return;
  EXPECT_EQ(folder.run("nvcc -cubin -arch=sm_80 right.cu").status, 0);
  EXPECT_EQ(numbers_after("line ", folder.run("nvcc -cubin -arch=sm_80 wrong.cu").err).size(), count);
}

TEST(Restrictions, KernelParametersHaveLessRoomOnOldTargetsAndToolkits) {
  const Workspace folder;
  folder.write("a.cu", "struct S { char a[4097]; };\n__global__ void k(S) {}\n");
  EXPECT_THAT(check(folder, "--toolkit 12.1 -- -arch=sm_70"), IsEmpty());
  for (const char* old : {"--toolkit 12.0 -- -arch=sm_70", "--toolkit 12.1 -- -arch=sm_61"})
    EXPECT_THAT(check(folder, old), ElementsAre("a.cu:2:17 incomplete-analysis"));
}

TEST(Restrictions, AMissingSwitchIsAnErrorOnlyWhereTheWholeCommandIsKnown) {
  const auto findings = [](const char* build, const std::string& text, const char* arguments = "") {
    const Workspace folder;
    folder.write("a.cu", R"(constexpr int twice(int n) { return 2 * n; }
__device__ int elsewhere();
__global__ void k(int* p) { *p = twice(*p) + elsewhere(); }
void f() { [] __device__ {}; }
#ifdef __CUDACC_EXTENDED_LAMBDA__
void g() { [] __device__ {}; }
#endif
)");
    folder.write(build, text);
    return check(folder, arguments).size();
  };
  const std::string cmake = "project(p CUDA)\nadd_library(a a.cu)\n";
  EXPECT_EQ(findings("Makefile", "a.o: a.cu\n\tnvcc -c a.cu\n"), 3);
  EXPECT_EQ(findings("Makefile", "a.o: a.cu\n\tnvcc -dc --extended-lambda --expt-relaxed-constexpr a.cu\n"),
            0);
  EXPECT_EQ(findings("Makefile", "a.o: a.cu\n\tnvcc $(shell ./flags) -c a.cu\n"), 0);
  EXPECT_EQ(findings("CMakeLists.txt", cmake), 3);
  EXPECT_EQ(findings("CMakeLists.txt", "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n" + cmake), 2);
  EXPECT_EQ(findings("CMakeLists.txt", cmake + "find_package(raft)\ntarget_link_libraries(a raft::raft)\n"),
            0);
  EXPECT_EQ(findings("README", "", "-- -arch=sm_80"), 0);
  EXPECT_EQ(findings("README", "", "-- -arch=sm_80 -c"), 3);
}

TEST(NvccAgreement, BlamesTheMacroThatBreaksALibrary) {
  const Workspace folder;
  folder.write("a.cu", "// e\n#define count 3\n#include <bitset>\n");
  folder.write("b.cu", "#include <bitset>\n#define count 3\n");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:9 incomplete-analysis"));
  if (has_program("nvcc"))
    EXPECT_THAT(folder.run("kernfit check b.cu -- -DT=float").out, HasSubstr("-DT replaces a name"));
}

TEST(NvccAgreement, FindsARemovedNameThatOnlyTheHostReads) {
  const Workspace folder;
  folder.write("a.cu", "void f() {\n#ifndef __CUDA_ARCH__\n  cudaThreadSynchronize();\n#endif\n}\n");
  EXPECT_THAT(folder.run("kernfit check --format json --toolkit 13.0").findings(),
              ElementsAre("a.cu:3:3 removed-api"));
}

TEST(NvccAgreement, TheHostPassHasNeitherPrintfNorAssert) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs a toolkit's headers";
  const Workspace folder;
  const std::string host = "\nvoid f() {}\n";
  folder.write("a.cu", "__global__ void k() { printf(\"a\"); }" + host);
  folder.write("b.cu", "#include <cstdio>\n__global__ void k(int n) { assert(n); }" + host);
  folder.write(
      "c.cu",
      "#include <iostream>\n#include <cassert>\n__global__ void k(int n) { assert(printf(\"a\")); }" + host);
  folder.write("d.cu", "__global__ void k() {\n#ifdef __CUDA_ARCH__\nprintf(\"a\");\n#endif\n}" + host);
  folder.write("e.cu", "__global__ void k() { printf(\"perhaps for -ptx\"); }\n");
  for (const char* mode : {"", "KERNFIT_PARSE=plain "})
    EXPECT_THAT(folder.run(formatted("{0}kernfit check --no-cache --format json", mode)).findings(),
                ElementsAre("a.cu:1:23 incomplete-analysis", "b.cu:2:28 incomplete-analysis"));
}

TEST(NvccAgreement, CodeIsReadInItsOwnStandard) {
  const Workspace folder;
  folder.write("new.cu", "#include <type_traits>\nbool b = std::is_same_v<int, int>;\n");
  folder.write("newer.cu", "auto f() { return 1; }\n");
  folder.write("old.cu", "#include <cstddef>\nusing namespace std;\ntypedef char byte;\nbyte b;\n");
  EXPECT_THAT(check(folder, "-- -std=c++11"), ElementsAre(StartsWith("new.cu:2"), StartsWith("newer.cu:1")));
  EXPECT_THAT(check(folder, "-- -std=c++14"), ElementsAre(StartsWith("new.cu:2")));
  EXPECT_THAT(check(folder, "-- -std=c++17"), ElementsAre(StartsWith("old.cu:4")));
  folder.write("library.cu", "#include <linux/types.h>\n#include <optional>\nstd::optional<int> a;\n");
  EXPECT_THAT(check(folder, "library.cu -- -c -std=c++14"), ElementsAre(StartsWith("library.cu:3")));
}

// nvcc 13.0 refuses each line with "Bare", and compiles it with "Full".
TEST(NvccAgreement, FindsErrorsThatAriseInsideLibraryTemplates) {
  const std::string types = R"(struct Bare { Bare(int) {} };
struct Full { Full(int = 0, int = 0) {} bool operator<(const Full&) const; void operator()(int) const; };
)";
  for (const auto& [header, use] : std::initializer_list<std::pair<const char*, const char*>>{
           {"algorithm", "void f({0}* p) {{ std::min_element(p, p + 2); }"},
           {"algorithm",
            "struct F {{ void operator()(Full) {{} }; void f({0}* p) {{ std::for_each(p, p + 2, F()); }"},
           {"algorithm", "void f(Full* p, {0} value) {{ std::fill(p, p + 2, value); }"},
           {"thread", "void g(Full); void f({0} value) {{ std::thread(g, value).join(); }"},
           {"set", "void f(std::set<{0}>& s) {{ s.insert({0}(1)); }"},
           {"vector", "void f(std::vector<{0}>& v) {{ v.emplace_back(1, 2); }"}}) {
    const Workspace folder;
    for (const char* type : {"Bare", "Full"})
      folder.write(formatted("{0}.cu", type),
                   formatted("#include <{0}>\n{1}{2}", header, types, formatted(use, type)));
    EXPECT_THAT(check(folder), ElementsAre(StartsWith("Bare.cu:4"))) << use;
  }
}

TEST(NvccAgreement, ThrustNeedsAFunctorThatRunsOnTheDevice) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs a toolkit's headers";
  const Workspace folder;
  folder.write("a.cu", R"(#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
struct F { void operator()(int) {} };
void on_host(int* p) { thrust::for_each(thrust::host, p, p + 2, F()); }
void on_device(int* p) { thrust::for_each(thrust::device, p, p + 2, F()); }
)");
  EXPECT_THAT(folder.run("kernfit check --format json").findings(),
              ElementsAre("a.cu:5:69 incomplete-analysis"));
}

TEST(NvccAgreement, FlagsBringTheirHeadersAndMacros) {
  const Workspace folder;
  folder.write("a.cu",
               "#if !defined(__CUDACC_DEBUG__) || "
               "!CUDA_API_PER_THREAD_DEFAULT_STREAM\n#error\n#endif\nstd::set<int> s;\n");
  EXPECT_THAT(check(folder, "-- -include set -G --default-stream per-thread"), IsEmpty());
}

TEST(NvccAgreement, GccRefusesANarrowedConstantInHostCode) {
  const Workspace folder;
  folder.write("a.cu", R"(unsigned table[] = {-1};
void f() { int a[] = {0xffffffff}; }
__constant__ unsigned on_device[] = {-1};
__global__ void k(int n) { unsigned a{-1}; }
void g(int n) { dim3 grid{n, 1}; }
)");
  EXPECT_THAT(check(folder, "-- -c"), ElementsAre(StartsWith("a.cu:1:"), StartsWith("a.cu:2:")));
  for (const std::string flags : {"-w", "-Xcompiler -Wno-narrowing"}) {
    EXPECT_THAT(check(folder, "-- -c " + flags), IsEmpty());
    if (has_program("nvcc")) EXPECT_EQ(folder.run("nvcc -c a.cu " + flags).status, 0);
  }
  if (has_program("nvcc"))
    EXPECT_THAT(numbers_after("a.cu:", folder.run("nvcc -c a.cu").err), ElementsAre(1, 2));
}

TEST(NvccAgreement, GccRefusesAFractionForAnIntegerAndAnIncrementedBool) {
  const Workspace folder;
  folder.write("a.cu", R"(int sizes[] = {1e6, 10};
void f(bool b) { b++; }
void g(double d) { int a[] = {d, 2.0 * d}; }
__global__ void k(bool* b) { int a[] = {2.5}; ++*b; }
)");
  EXPECT_THAT(check(folder, "-- -c -std=c++17"), ElementsAre(StartsWith("a.cu:1:"), StartsWith("a.cu:2:")));
  if (has_program("nvcc"))
    EXPECT_THAT(folder.run("nvcc -c -std=c++17 a.cu 2>&1 | grep ' error: ' | cut -d: -f2").out, "1\n2\n");
}

TEST(NvccAgreement, AnInitializerListTakesNoNarrowedItem) {
  const Workspace folder;
  folder.write("a.cu", R"(#include <vector>
void a(double d) { std::vector<float> v{1.0f, d}; }
void b(size_t n) { std::vector<long> v = {n, 1}; }
void c(int i) { std::vector<unsigned> v{i}; }
void d(int i) { std::vector<double> v{i}; }
void e(unsigned u, bool b, float x, int i) {
  const double half = 0.5;
  std::vector<long> wide{u, b, i, sizeof(u)};
  std::vector<int> small{i, b};
  std::vector<float> constants{half, 0.1, 3, x};
  dim3 grid{i, 1};
}
struct Count { operator int() const; };
void f(Count count) { std::vector<float> v{count}; }
template <class T> void unused(int n) { std::vector<float> v{n}; }
)");
  EXPECT_THAT(check(folder, "-- -c"), ElementsAre(StartsWith("a.cu:2:"), StartsWith("a.cu:3:"),
                                                  StartsWith("a.cu:4:"), StartsWith("a.cu:5:")));
  EXPECT_THAT(check(folder, "-- -c --diag-suppress 2361"), IsEmpty());
  if (!has_program("nvcc")) return;
  EXPECT_EQ(folder.run("nvcc -c a.cu 2>&1 | grep '): error' | cut -d: -f1").out,
            "a.cu(2)\na.cu(3)\na.cu(4)\na.cu(5)\n");
  EXPECT_EQ(folder.run("nvcc -c a.cu --diag-suppress 2361").status, 0);
}

TEST(NvccAgreement, AKernelCallsCubsAlgorithmsOnlyInRelocatableCode) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs CUB's headers";
  const Workspace folder;
  folder.write("a.cu",
               "#include <cub/device/device_scan.cuh>\n__global__ void k(int* p, size_t n) { "
               "cub::DeviceScan::ExclusiveSum(nullptr, n, p, p, 4); }\n");
  EXPECT_THAT(check(folder, "-- -c"), ElementsAre(StartsWith("a.cu:2:")));
  EXPECT_THAT(check(folder, "-- -c -rdc=true"), IsEmpty());
}

TEST(NvccAgreement, AlgorithmsNeedWritableRangesAndFittingFunctors) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs Thrust's headers";
  const Workspace folder;
  folder.write("a.cu",
               "#include <algorithm>\n#include <vector>\nvoid f(const std::vector<int>& v) { "
               "std::fill(v.begin(), v.end(), 0); }\n");
  folder.write("b.cu",
               "#include <string>\n#include <vector>\nvoid f(std::vector<std::string>& v) { "
               "v.emplace_back(1.5f); }\n");
  folder.write("c.cu",
               "#include <thrust/functional.h>\n#include <thrust/transform.h>\nvoid f(int* p) { "
               "thrust::transform(p, p + 2, p, thrust::plus<int>()); }\n");
  EXPECT_THAT(check(folder), ElementsAre(StartsWith("a.cu"), StartsWith("b.cu"), StartsWith("c.cu")));
}

TEST(NvccAgreement, SilencingOneCauseHidesNoOther) {
  const Workspace folder;
  folder.write("a.cu", R"(__global__ void k(float* p) { *p = GENERATED; }  // NOLINT(incomplete-analysis)
__global__ void again(float* p) { *p = GENERATED; }
__global__ void typo(float* p) { p[thredIdx.x] = 1; }
__global__ void later(float* p) { *p = other; }
)");
  folder.write("b.cu", "#include \"generated.h\"  // NOLINT(incomplete-analysis)\n#include <vectr>\n");
  EXPECT_THAT(check(folder), ElementsAre(StartsWith("a.cu:3:"), StartsWith("b.cu:2:")));
  folder.run("kernfit check --baseline known.json --update-baseline");
  EXPECT_EQ(folder.run("kernfit check --baseline known.json").status, 0);
}

TEST(NvccAgreement, ReadsAWindowsProjectAsWritten) {
  const Workspace folder;
  folder.write("app.vcxproj", R"(<Project><ItemGroup Label="ProjectConfigurations">
<ProjectConfiguration Include="Release|x64"/></ItemGroup>
<ItemGroup><CudaCompile Include="k.cu"/></ItemGroup></Project>)");
  folder.write("inc/types.h",
               "typedef float real;\n__declspec(dllexport) unsigned __int64 __cdecl ticks();\n"
               "typedef int ssize_t;\ntypedef struct { void* p; } pthread_t;\ninline void* f(pthread_t t) { "
               "return t.p; }\n");
  folder.write("k.cu", R"(#include "Inc\Types.H"
#include <Windows.h>
#include <ws2tcpip.h>
typedef char address[sizeof(sockaddr) + sizeof(socklen_t)], has_short_long[sizeof(long) == 4 ? 1 : -1];
#include <iostream>
#if defined(_WIN32) && !defined(__linux__)
__global__ void k(real* p) { *p *= 0.1; }
#endif
void f(char* text) { LARGE_INTEGER t; QueryPerformanceCounter(&t); MessageBoxA(0, text); sprintf_s(text, 2, ""); }
)");
  EXPECT_THAT(check(folder), ElementsAre("k.cu:7:36 accidental-double"));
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

TEST(NvccAgreement, ReadsAHeaderThatAutoconfWouldWrite) {
  const Workspace folder;
  const std::string config = R"(/* Define to 1 if you have the <sys/time.h> header file. */
#undef HAVE_SYS_TIME_H

/* Define to 1 if you have the <windows.h> header file. */
#undef HAVE_WINDOWS_H

#undef PACKAGE_NAME
#define MAJOR @MAJOR@
)";
  folder.write("config/config.h.in", config + "typedef float real;\n");
  folder.write("src/k.cu", R"(#include <config.h>
#if HAVE_SYS_TIME_H && !defined(HAVE_WINDOWS_H)
__global__ void k(real* p) { *p *= 0.1; }
#endif
const char* name = PACKAGE_NAME + MAJOR;
)");
  EXPECT_THAT(check(folder), ElementsAre("src/k.cu:3:36 accidental-double"));
  folder.write("config/config.h.in", config + "typedef double real;\n");
  EXPECT_THAT(check(folder), IsEmpty());
}

TEST(NvccAgreement, TakesTheMacrosOfAnExtensionWithoutPyTorch) {
  const Workspace folder;
  folder.write("setup.py",
               "# build_ext runs nvcc\nsetup(ext_modules=[Extension('k', ['k.cu'], define_macros=[('REAL', "
               "'float')])])\n");
  folder.write("k.cu", "__global__ void k(REAL* p) { *p *= 0.1; }\n");
  EXPECT_THAT(check(folder), ElementsAre("k.cu:1:36 accidental-double"));
}

TEST(NvccAgreement, APermissiveHostCompilerTakesMore) {
  const Workspace folder;
  folder.write("a.cu", "struct S { void S::f(); };\nint f(int* p) { return (int)p; }\n");
  EXPECT_THAT(check(folder, "-- -Xcompiler -O2,-fpermissive"), IsEmpty());
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:20 incomplete-analysis"));
}

TEST(NvccAgreement, AHeaderOfAnotherConfigurationNeedNotStandAlone) {
  const Workspace folder;
  folder.write("a.cu", "#ifdef USE_ROCM\n#include \"rocm.cuh\"\n#endif\n");
  folder.write("rocm.cuh", "__device__ float f(float x) { return __builtin_amdgcn_rcph(x) + wavefront; }\n");
  const Outcome outcome = folder.run("kernfit check");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("Not checked.*rocm.cuh"));
  EXPECT_EQ(folder.run("kernfit check a.cu rocm.cuh").status, 1);
}

TEST(HeaderGuessing, DependsOnTheProjectAndNotOnThePathsNamed) {
  const Workspace folder;
  for (const char* project : {"a", "b"}) {
    folder.write(formatted("{0}/LICENSE", project), "");
    folder.write(formatted("{0}/gpu/k.cu", project),
                 "#include \"real.h\"\n__global__ void k(real* p) { *p *= 0.1; }\n");
  }
  folder.write("a/deep/down/real.h", "typedef float real;\n");
  for (const char* paths : {"a", "a/gpu", "a/gpu/k.cu", "a --exclude deep"})
    EXPECT_THAT(check(folder, paths), ElementsAre("a/gpu/k.cu:2:36 accidental-double")) << paths;
  EXPECT_THAT(check(folder, "a b"),
              ElementsAre("a/gpu/k.cu:2:36 accidental-double", "b/gpu/k.cu:1:11 incomplete-analysis"));
}

TEST(Causes, SilencingAMissingHeaderHidesNoErrorInDeviceCode) {
  const Workspace folder;
  const std::string include = "#include \"absent.h\" // NOLINT(incomplete-analysis)\n";
  const std::string kernel = "__global__ void k(real* p) { *p *= 0.1; }\n";
  folder.write("host.cu", include + "void f() { from_header(); }\n");
  folder.write("kernel.cu", include + kernel);
  folder.write("loud.cu", "#include \"absent.h\"\n" + kernel);
  folder.write("space.cu", include + "int f();\n__global__ void k() { f(); }\n");
  EXPECT_THAT(check(folder),
              ElementsAre("kernel.cu:2:19 incomplete-analysis", "loud.cu:1:11 incomplete-analysis",
                          "space.cu:3:23 incomplete-analysis"));
}

TEST(Causes, CountFilesAndNotTheirBuilds) {
  const Workspace folder;
  for (const char* file : {"a.cu", "b.cu"}) folder.write(file, "#include \"absent.h\"\n");
  folder.write("Makefile", "all:\n\tnvcc -c a.cu b.cu -DA\n\tnvcc -c a.cu b.cu -DB\n");
  EXPECT_THAT(folder.run("kernfit check").out, HasSubstr("this affects 2 files"));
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
