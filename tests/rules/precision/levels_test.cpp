// What decides the level of a narrowing beyond its own formula: the ranges of its inputs, the uses of its
// value, and the other ways in which its text is compiled.
#include <gmock/gmock.h>

#include "base/error.h"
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
struct Cell { int i; __device__ Cell(float x) : i(x) {} };
__global__ void made(float x, int* n) { n[0] = Cell(x * 1.05).i; }  // unsafe: an integer
struct Late { float u; int i; __device__ Late(float x) : u(x) { i = u; } };
__global__ void member(float x, int* n) { n[0] = Late(x * 1.05).i; }  // unsafe: an integer
__global__ void overlaid(float x, int* n) { union { float f; int i; } u; u.f = x * 1.05; n[0] = u.i; }  // unsafe: bits
__global__ void ptx(float x, int* n) { float u = x * 1.05; asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(*n) : "f"(u)); }  // likely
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
  for (int i = 0; i < n; ++i) sum += c[i] * 0.1;  // unsafe: its own next iteration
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

TEST(Levels, AValueIsFollowedToADifference) {
  expect_levels(
      R"(__device__ float metres(float feet) { return feet * 0.3048; }  // likely: difference on line 7
__device__ float2 operator-(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }
__global__ void k(float* y, float a, float b) {
  float p = a * 0.3048;  // likely: difference on line 6 keeps at least 1%
  float q = b * 0.3048;  // likely: difference on line 6
  y[0] = (p - q) * 1000;
  y[1] = metres(a) - metres(b);
  float lost = b * -0.3048;  // likely: difference
  float kept = a * 0.3048;  // likely: difference
  y[2] = kept + lost;
  float fused = a * 0.3;  // likely: difference
  y[3] = fmaf(fused, b, -a);
  float intrinsic = a * 0.3;  // likely: difference
  y[4] = __fsub_rn(intrinsic, b);
  float2 vector = {(float)(a * 0.3), b};  // likely: difference on line 2
  y[5] = (vector - float2{b, a}).x;
  float level = a * 0.3;  // likely: difference
  y[6] = level + 101325.0f;
  float residual = a * 0.1 - b;  // likely: difference
  y[7] = residual * 1e6f;
  float term = a * 0.7;  // rounding
  y[8] = term + b;
  float small = sinf(a) * 0.1;  // rounding
  y[9] = 1 - small;
})");
}

TEST(Levels, AValueIsFollowedToWhatMagnifiesIt) {
  expect_levels(R"(__global__ void k(float* y, float a, float b) {
  float daily = 1.0 + fabsf(a) / 365.0;  // likely: exponent on line 3
  y[0] = powf(daily, b);
  float exponent = a * 0.7 + b;  // likely: exponent on line 5
  y[1] = __expf(exponent);
  float slope = fminf(fabsf(a), 90) * 0.017453292519943295;  // likely: within 1.5 radians
  y[2] = tanf(slope);
  float latitude = fminf(fabsf(a), 90) * 0.017453292519943295;  // likely: clear of zero
  y[3] = b / cosf(latitude);
  float share = 1.0 / (1.0 + a * a);  // likely: edge of its function's domain
  y[4] = log1pf(-share);
  float price = a * a + 0.1;  // likely: ratio on line 13
  y[5] = logf(price / b);
  float gain = exp(-a * 0.001);  // likely: does not compound
  for (int step = 0; step < 1000000; ++step) b *= gain;
  y[6] = b;
})");
}

TEST(Levels, AValueIsFollowedIntoLaterLaunches) {
  expect_levels(R"(template <class T> void swap(T& a, T& b);
__global__ void scale(float* y, float x) { y[threadIdx.x] = x * 0.1; }  // likely: do not matter on line 3
__global__ void count(const float* y, int* n) { ++n[(int)y[threadIdx.x]]; }
__global__ void last(float* y, float x) { y[threadIdx.x] = x * 0.1; }  // rounding
__global__ void smooth(const float* u, float* v) { v[1] = (u[0] + u[2]) * 0.49; }  // likely: do not matter
__global__ void timed(const float* u, float* v) { v[1] = (u[0] + u[2]) * 0.49; }  // rounding
void run(float* y, float* u, float* v, float* w, int* n) {
  scale<<<1, 32>>>(y, 1);
  count<<<1, 32>>>(y, n);
  last<<<1, 32>>>(y, 1);
  for (int step = 0; step < 1000000; ++step) {
    smooth<<<1, 1>>>(u, v);
    swap(u, v);
  }
  for (int round = 0; round < 100; ++round) timed<<<1, 1>>>(u, w);
})");
}

TEST(Levels, CodeThatWasNotReadMayNeedAValuesLastDigits) {
  expect_levels(R"(extern __device__ int bin(float x);
__global__ void k(int* n, float x) { n[0] = bin(x * 0.1); }  // likely: the code that line 2 runs
__device__ float scaled(float x) { return x * 0.1; }  // likely: code elsewhere
__device__ float other(float x) { return x * 0.1; }  // rounding
__global__ void branches(float* y) {
#ifdef BINS
  y[(int)scaled(y[0])] = 1;
#else
  y[0] = other(y[0]);
#endif
})");
}

TEST(Levels, ExactFormsSuitEveryUse) {
  expect_levels(R"(__global__ void k(float* y, int* n, double limit, int width) {
  n[0] = y[0] < limit;  // safe
  float x = fmin(y[1] * 1.0, width - 1.0);  // likely: integers are below 16777216
  n[1] = x;
  double best = 1e40, second = 1e40;
  for (int i = 0; i < width; ++i)
    if (y[i] < best) {  // rounding: the same bits for finite inputs
      second = best;
      best = y[i];
    }
  y[2] = second;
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
  n[1] = y[0] > LIMIT;  // rounding: in this configuration
  y[1] = fmax(y[2], LIMIT);  // rounding: in this configuration
})");
}

TEST(Levels, EachPartOfFastMathCounts) {
  const std::string code = "__global__ void k(float* y, unsigned char b) { y[0] /= b + 0.5; }  // ";
  expect_levels(code + "safe", R"(flags = ["-ftz=false", "--prec-div", "true"])");
  for (const char* flags : {R"(["-prec-div=false"])", R"(["--ftz", "true"])"})
    expect_levels(code + "rounding", std::string("flags = ") + flags);
}

TEST(Levels, AResidualIsNotAnUpdate) {
  expect_levels(R"(__global__ void k(float* a, float* b, float* c, float* d, float x, float y, int ticks) {
  a[0] -= 0.01 * x;  // rounding
  b[0] = b[0] - 0.01 * x;  // rounding
  c[0] = y - 0.3048 * x;  // likely: `y - 0.3048 * x` keeps
  c[1] = ticks * 0.001 - y;  // likely: keeps
  c[2] = x / 1000.0 - y * y;  // likely: keeps
  c[3] = 100.0 * x / y - 100.0;  // likely: keeps
  c[4] = x / 656.28 - 1.0;  // likely: keeps
  c[5] = x + 0.001 - y;  // likely: keeps
  d[0] = x / 255.0 - 0.5;  // rounding
})");
}

TEST(Levels, ArithmeticIsRoundedTheWayThatItIsCut) {
  expect_levels(R"(__global__ void k(int* n, unsigned char* c, float x, float y, int width) {
  n[0] = floor(x + 0.5);  // safe
  c[0] = x * 255.0 + 0.5;  // safe
  n[1] = x + 0.5;  // likely: `x + 0.5` is below 16777216
  n[2] = x / y + width / 2.0;  // likely: double does not round
  n[3] = x * 0.1 + 0.5;  // unsafe
  n[4] = ceil(width * 1.5);  // unsafe
}
__host__ __device__ int nearest(float x) { return floor(x + 0.5); }  // unsafe
)");
}

TEST(Levels, AWrapperMustMeanTheSameForFloat) {
  expect_levels(R"(template <class T> __device__ T power(T x);
template <> __device__ double power(double x) { return exp(x); }
template <> __device__ float power(float x) { return expf(x); }
template <class T> __device__ T rough(T x) { return exp(x); }
template <> __device__ float rough(float x) { return __expf(x); }
__global__ void k(float* y, float x) {
  y[0] = power(0.1 * x);  // rounding
  y[1] = rough(0.1 * x);  // none: takes its precision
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

TEST(Levels, EachValueOfALongSumIsFollowedToItsEnd) {
  std::string sums;
  for (int i = 0; i < 300; ++i) sums += "  s += x * 0.1;  // unsafe: becomes an integer (line 303)\n";
  expect_levels("__global__ void k(int* n, float x) {\n  float s = 0;\n" + sums + "  n[0] = s;\n}");
}

TEST(Levels, APossibleUseTooFarToFollowHidesNoCertainOne) {
  std::string chain;
  for (int i = 0; i < 4000; ++i) chain += formatted("  float t{0} = t{1} * x * x * x * x;\n", i + 1, i);
  expect_levels(R"(__device__ void put(float* out, int* n, int k, float x) {
  float v = x * 0.1;  // unsafe
  n[0] = v;
  out[k] = v;
}
__global__ void k(float* y, float* b, int* n, int j, float x) {
  put(b, n, j, x);
  float t0 = b[n[1]];
)" + chain + "  y[0] = t4000;\n}");
}

TEST(Levels, ValuesThatGoTheSameWayKeepTheirOwnLevels) {
  expect_levels(R"(__global__ void k(float* y, int* n, float x, int m) {
  float last, l[2];
  for (int i = 0; i < m; ++i) {
    last = x * 0.7;  // rounding
    y[i + m] = last;
    last = x * 0.1;  // unsafe: becomes an integer (line 7)
    n[i] = last;
    last = x * 0.3;  // rounding
  }
  l[0] = x * 0.1;  // rounding
  l[1] = x * 0.3;  // unsafe: becomes an integer (line 13)
  y[0] = l[0];
  n[m] = l[1];
})");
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
