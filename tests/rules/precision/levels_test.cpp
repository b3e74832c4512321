// What decides the level of a narrowing beyond its own formula: the ranges of its inputs, the uses of its
// value, and the other ways in which its text is compiled.
#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kArguments = "--select accidental-double -- -arch=sm_80";

// Each line of `code` that has a finding ends in a comment with its level, and perhaps words of its fix.
void expect_levels(const std::string& code, const std::string& settings = "") {
  const Workspace folder;
  folder.write("a.cu", code);
  if (!settings.empty()) folder.write("kernfit.toml", settings);
  const Analysis analysis = analyse(folder, kArguments, Headers::builtin);
  EXPECT_EQ(analysis.incomplete, 0U);
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(code).split(lines, '\n');
  EXPECT_EQ(analysis.findings.size(), llvm::StringRef(code).count("// ")) << analysis.text;
  for (const report::Finding& finding : analysis.findings) {
    const llvm::StringRef line = lines[finding.where.line - 1];
    const auto [level, words] = line.split("// ").second.split(": ");
    EXPECT_EQ(finding.fix ? to_string(finding.fix->safety).str() : "none", level.str()) << line.str();
    EXPECT_THAT(finding.fix ? heading_of(*finding.fix) : finding.notes.back().text, HasSubstr(words.str()))
        << line.str();
  }
}

TEST(Levels, AValueIsFollowedToAnInteger) {
  expect_levels(R"(struct Ray { float t, u; };
__device__ float scaled(float x) { return x * 0.1; }  // unsafe: becomes an integer
__device__ void scale(float x, float& out) { out = x * 0.1; }  // unsafe: becomes an integer
__device__ int bin(float x) { return x; }
__global__ void k(float* y, int* n, float x) {
  float direct = x * 0.1;  // unsafe: becomes an integer (line 7)
  n[0] = y[int(direct + 1)];
  n[1] = scaled(x);
  float through;
  scale(x, through);
  n[2] = through;
  n[3] = bin(x * 0.3);  // unsafe: becomes an integer
  Ray ray;
  ray.t = x * 0.1;  // unsafe: becomes an integer
  ray.u = x * 0.3;  // rounding
  n[4] = __float2int_rn(ray.t);
  __shared__ float tile[64];
  tile[threadIdx.x] = x * 0.1;  // unsafe: becomes an integer
  n[5] = floorf(tile[0]);
  float reused = x * 0.1;  // rounding
  y[1] = reused + ray.u;
  reused = x;
  n[6] = reused;
})");
}

TEST(Levels, AValueIsFollowedThroughAliasesAndIndirectCalls) {
  expect_levels(R"(#include <string.h>
__device__ float g;
__device__ void set(float x) { g = x * 1.05; }  // unsafe: becomes an integer
__global__ void global(float x, int* n) { set(x); n[0] = g; }
__device__ float up(float x) { return x * 1.05; }  // unsafe: becomes an integer
__global__ void pointer(float x, int* n) { float (*f)(float) = up; n[0] = f(x); }
struct Base { __device__ virtual float f(float x, int) { return x; } };
struct Derived : Base { __device__ float f(float x, int) override { return x * 1.05; } };  // unsafe: an integer
__global__ void dispatch(Base* b, float x, int* n) { n[0] = b->f(x, 0); }
__global__ void reference(float x, float* o, int* n) { float& r = o[1]; r = x * 1.05; n[0] = o[1]; }  // unsafe
__global__ void alias(float x, float* o, int* n) { float* p = o + 1; p[0] = x * 1.05; n[0] = o[1]; }  // unsafe
__global__ void earlier(float x, float* o, int* n) { float* p = o + 1; o[1] = x * 1.05; n[0] = *p; }  // unsafe
__global__ void atomic(float x, float* o, int* n) { atomicAdd(&o[1], x * 1.05); n[0] = o[1]; }  // unsafe
__global__ void copy(float x, int* n) { float u = x * 1.05, v; memcpy(&v, &u, 4); n[0] = v; }  // unsafe
__global__ void bits(float x, int* n) { n[0] = __float_as_int(x * 1.05) & 255; }  // unsafe: bits
__global__ void greatest(float x, int* n) { atomicMax(n, __float_as_int(x * 1.05)); }  // rounding
__global__ void sign(float x, float* o) { float u = x * 1.05; o[0] = copysignf(1, u - o[1]); }  // likely: either way
__global__ void loop(float* o, int n) { float* p = o; while (n--) p[0] = o[0] * 0.9; }  // unsafe: next iteration
__global__ void decay(float* o) { o[threadIdx.x] *= 0.9999999; }  // likely: later launches
__global__ void rows(float* o, int n) {
  for (int i = 0; i < n; ++i) {
    float* row = o + i * n;
    for (int j = 0; j < n; ++j) row[j] *= 0.9;  // rounding
  }
})");
}

TEST(Levels, AValueIsFollowedRoundALoop) {
  expect_levels(R"(__device__ float decay(float v) { return v * 0.9; }  // unsafe: its own next iteration
__global__ void k(float* a, float* b, float* c, float* u, float* v, float x, int n) {
  for (int s = 0; s < n; ++s) x = decay(x);
  for (int i = threadIdx.x; i < n; i += 32) a[i] *= 0.9;  // rounding
  for (int s = 0; s < n; ++s)
    for (int i = 0; i < n; ++i) b[i] *= 0.9;  // unsafe: its own next iteration
  for (int s = 0; s < n; ++s) {
    v[threadIdx.x] = u[threadIdx.x] * 0.9;  // unsafe: its own next iteration
    float* old = u;
    u = v;
    v = old;
  }
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += c[i] * 0.1;  // likely: running total
  c[0] = sum;
}
__global__ void ends(const float* in, float* out, int n) {
  bool done = false;
  for (int i = 0; !done; ++i) {
    float error = in[i] * 0.1;  // unsafe: decides when a loop ends
    if (error < 1e-3f) done = true;
  }
  for (int i = 0; i < n; ++i) {
    float limit = in[i] * 0.3;  // unsafe: decides when a loop ends
    if (limit > 1) break;
    float level = in[i] * 0.7;  // likely: the comparison on line 27
    out[i] = level > 1 ? 2 : 3;
    float clamped = in[i] * 0.9;  // rounding
    if (clamped > 1) clamped = 1;
    out[i + n] = clamped;
  }
})");
}

TEST(Levels, AValueIsFollowedToASingularity) {
  expect_levels(R"(__global__ void k(float* y, float a, float b) {
  float cosine = a * 0.1;  // unsafe: edge of a function's domain
  y[0] = acosf(cosine);
  float beta = a * 0.3;  // unsafe: reaches a pole
  y[1] = sqrtf(1 - beta * beta);
  float gap = a * 0.1 - b;  // unsafe: can reach a pole
  y[2] = 1 / gap;
  float softened = a * a + 0.1;  // rounding
  y[3] = 1 / softened;
  float angle = a * 0.7;  // likely: within 100 radians
  y[4] = sinf(angle);
  float same = a * 0.9;  // unsafe: tested for equality
  y[5] = same == b;
})");
}

TEST(Levels, GuardsAndAssertionsGiveRanges) {
  expect_levels(R"(#include <cassert>
__global__ void k(float* y, float x, float z, int n) {
  y[0] = sin(x * 0.1);  // likely: within 100 radians
  if (fabsf(x) < 50) y[1] = sin(x * 0.1);  // rounding
  y[2] = sin(fminf(fabsf(x), 50) * 0.1);  // rounding
  if (n > 0 && n < 1000) y[3] = ceil(n / 2.0);  // safe
  double angle;
  if (fabsf(x) < 50)
    angle = x * 0.1;  // likely: within 100 radians
  else
    angle = x * 0.3;  // likely
  y[7] = sin(angle);  // likely
  assert(z >= 0);
  y[4] = 1.0 / (z + 0.3);  // rounding: in the stated ranges
  if (fabsf(y[5]) < 50) {
    y[5] = 1000 * x;
    y[6] = sin(y[5] * 0.1);  // likely: within 100 radians
  }
})");
}

TEST(Levels, TheSettingsStateRanges) {
  const auto code = [](const std::string& first, const std::string& second) {
    return "__global__ void pull(float* y, const float* mass, float r) {\n"
           "  y[0] = 6.674e-11 * mass[0] * mass[1] / (r * r);  // " +
           first +
           "\n"
           "  y[1] = sqrt(9.81 * r);  // " +
           second + "\n}";
  };
  expect_levels(code("unsafe: very large or small constant", "likely: between 1e-9 and 1e9"));
  expect_levels(code("rounding: in the stated ranges", "rounding"), "range = [1e-3, 1_000_000]");
  expect_levels(code("unsafe", "rounding"), "range = [1e-3, 1e6]\n[ranges]\nmass = [1e20, 2e30]");
  expect_levels(code("unsafe", "rounding"), "[ranges]\n\"pull::r\" = [1, 1e12]");
  expect_levels(code("unsafe", "likely"), "[ranges]\n\"other::r\" = [1, 1e12]");
}

TEST(Levels, SafeHoldsInEveryConfiguration) {
  expect_levels(R"(#ifndef LIMIT
#define LIMIT 0.1
#endif
#define FIXED 0.1
__global__ void k(float* y, int* n) {
  n[0] = y[0] > FIXED;  // safe
  n[1] = y[0] > LIMIT;  // likely: either way
  y[1] = fmax(y[2], LIMIT);  // rounding: in this configuration
})");
}

TEST(Levels, SharedTextIsLabelledByItsWorstUse) {
  expect_levels(R"(#define TENTH(x) ((x) * 0.1)
#define THIRD(x) ((x) * 0.3)
template <class T> __device__ T damp(T x) { return x * 0.9; }  // none: other types
__global__ void k(float* y, int* n, double* d) {
  y[0] = TENTH(y[1]);  // unsafe: where the same text is used again
  n[0] = TENTH(y[2]);  // unsafe
  y[3] = THIRD(y[4]);  // none: other types
  d[0] = THIRD(d[1]);
  y[5] = damp(y[6]);
}
__global__ void whole(int* n) { n[0] = damp(n[1]); })");
}

TEST(Levels, AFixThatWouldChangeASilencedLineIsNotOffered) {
  const Analysis analysis = analyse_snippet(R"(#define TENTH(x) ((x) * 0.1)
__global__ void k(float* y, float a) {
  y[0] = TENTH(a);  // NOLINT(accidental-double)
  y[1] = TENTH(y[2]);
})",
                                            kArguments);
  EXPECT_THAT(analysis.findings, ElementsAre(testing::Field(&report::Finding::fix, std::nullopt)));
}

TEST(Levels, ATemplateInAPartlyReadFileIsNotEdited) {
  const Workspace folder;
  const std::string code = R"(#include "missing.h"
template <class T> __global__ void k(T* y) { y[0] = y[1] / (y[2] + 1e-8); }
template __global__ void k(float*);
template __global__ void k(Unknown*);
)";
  folder.write("a.cu", code);
  EXPECT_THAT(fix(folder, kArguments, report::Safety::unsafe).text,
              HasSubstr("could not be analysed, and may use this code"));
  EXPECT_EQ(folder.read("a.cu"), code);
}

}  // namespace
}  // namespace kernfit::test
