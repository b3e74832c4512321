#include <gmock/gmock.h>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;

constexpr const char* kThreeLevels = R"(__global__ void k(float* y, int* n) {
  n[0] = y[0] > 0.1;
  y[1] = y[0] * 0.1;
  n[1] = y[0] + 0.3;
}
)";

struct Flow : testing::Test {
  Outcome check(const std::string& arguments) const {
    return folder.run("kernfit check " + arguments + " -- -arch=sm_80");
  }

  Workspace folder;
};

TEST_F(Flow, EachOptionAppliesItsLevels) {
  folder.write("a.cu", kThreeLevels);
  EXPECT_EQ(check("--fix=safe a.cu").status, 1);
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr(">= 0.1f;"), HasSubstr("* 0.1;")));
  const Outcome plain = check("--fix a.cu --format json");
  EXPECT_THAT(plain.findings(), testing::ElementsAre("a.cu:4:17 accidental-double"));
  EXPECT_EQ(plain.json().getObject("fixed")->getInteger("findings"), 1);
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr("* 0.1f;"), HasSubstr("+ 0.3;")));
  EXPECT_EQ(check("--fix --unsafe-fixes a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("+ 0.3f;"));
}

TEST_F(Flow, ALineHasOneFixWithTheLevelOfItsWorstPart) {
  folder.write("a.cu", "__global__ void k(float* y) { y[0] = y[1] > 0.1 ? 1 : float(y[2] * 0.3); }\n");
  EXPECT_EQ(check("--fix=safe a.cu").status, 1);
  EXPECT_THAT(check("a.cu").out, HasSubstr("fix (rounding, within 2 ulp): y[1] >= 0.1f; y[2] * 0.3f"));
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("y[1] >= 0.1f ? 1 : float(y[2] * 0.3f);"));
}

TEST_F(Flow, ContradictoryOptionsAreRefused) {
  folder.write("a.cu", kThreeLevels);
  for (const char* options : {"--unsafe-fixes", "--fix=safe --unsafe-fixes", "--fix=all",
                              "--diff --format sarif", "--diff --baseline b.json --update-baseline"})
    EXPECT_EQ(check(std::string(options) + " a.cu").status, 2) << options;
  EXPECT_EQ(folder.read("a.cu"), kThreeLevels);
}

TEST_F(Flow, TheDiffIsWhatFixWrites) {
  const std::string source =
      "__global__ void k(float* y, char x) {\n  y[0] = sin(x * 0.1) * cos(x * 0.1);\n}";
  folder.write("a.cu", source);
  const Outcome diff = check("--diff a.cu");
  EXPECT_EQ(diff.status, 1);
  EXPECT_EQ(folder.read("a.cu"), source);
  folder.write("copy/a.cu", source);
  folder.write("copy/a.diff", diff.out);
  EXPECT_EQ(folder.run("cd copy && patch -p1 < a.diff").status, 0);
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_EQ(folder.read("a.cu"), folder.read("copy/a.cu"));
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("sincosf(x * 0.1f, &sine, &cosine);"));
  EXPECT_EQ(check("--diff a.cu").out, "");
}

TEST_F(Flow, NewLinesFollowTheFile) {
  folder.write("real.cu",
               "\xEF\xBB\xBF// \xE9\r\n__global__ void k(float* y, float a) {\r\n\ty[0] = sinf(a) * cosf(a) "
               "* 0.1;\r\n}");
  folder.run("chmod 640 real.cu && ln -s real.cu link.cu");
  EXPECT_EQ(check("--fix link.cu").status, 0);
  EXPECT_EQ(folder.read("real.cu"),
            "\xEF\xBB\xBF// \xE9\r\n__global__ void k(float* y, float a) {\r\n\tfloat sin_a, cos_a;\r\n"
            "\tsincosf(a, &sin_a, &cos_a);\r\n\ty[0] = sin_a * cos_a * 0.1f;\r\n}");
  EXPECT_EQ(folder.run("stat -c %a real.cu; readlink link.cu").out, "640\nreal.cu\n");
}

TEST_F(Flow, ASilencedLineStaysWhenLinesAreAddedAboveIt) {
  folder.write("a.cu", R"(__global__ void k(float* y, float a) {
  y[0] = sinf(a) * cosf(a);
  y[1] = a * 0.1;  // NOLINT(accidental-double)
}
)");
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr("sincosf"), HasSubstr("a * 0.1;")));
}

TEST_F(Flow, ASilencedLineIsNotChangedThroughAVariable) {
  const std::string source = R"(__global__ void k(float* y, float a) {
  double t = a * 0.1;  // NOLINT(accidental-double)
  y[0] = t * 0.3;
}
)";
  folder.write("a.cu", source);
  check("--fix a.cu");
  EXPECT_EQ(folder.read("a.cu"), source);
}

TEST_F(Flow, CodeThatAnotherBuildCompilesIsNotBroken) {
  const std::string source = R"(__global__ void k(float* y, float a) {
  double t = a * 0.1;
#ifndef OTHER
  y[0] = sinf(a) * t;
#else
  y[0] = modf(a, &t);
#endif
  y[1] = cosf(a);
}
)";
  folder.write("a.cu", source);
  EXPECT_THAT(check("--fix a.cu").out, HasSubstr("'t' is also used in code that this build leaves out"));
  EXPECT_EQ(folder.read("a.cu"), source);
}

TEST_F(Flow, AVariableWhoseTypeIsBorrowedKeepsIt) {
  const std::string source = R"(__global__ void k(float* y, double* d) {
  double t = y[0] * 0.1;
  decltype(t) precise = d[0];
  d[1] = precise;
  y[1] = t * t;
}
)";
  folder.write("a.cu", source);
  EXPECT_THAT(check("--fix a.cu").out, HasSubstr("the type of 't' cannot be changed"));
  EXPECT_EQ(folder.read("a.cu"), source);
}

TEST_F(Flow, SincosLeavesTheProjectsOwnTypeToItsVariables) {
  folder.write("a.cu", R"(typedef float real;
__global__ void k(real* y, float a) {
  real s = sinf(a);
  real c = cosf(a);
  y[0] = s * c;
}
)");
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("real s = sin_a;\n  real c = cos_a;"));
}

TEST_F(Flow, NoDeclarationFollowsALabelInOpenCl) {
  const std::string source =
      "kernel void k(global float* y, float a, int n) { switch (n) { case 0: *y = sin(a) * cos(a); } }\n";
  folder.write("a.cl", source);
  EXPECT_THAT(folder.run("kernfit check --fix").out, HasSubstr("separate-sin-cos"));
  EXPECT_EQ(folder.read("a.cl"), source);
}

TEST_F(Flow, OnlyOpenClsOwnConstantsHaveAFloatTwin) {
  folder.write("a.cl", "#define M_LOW 0.1\nkernel void k(global float* y) { y[0] = fmax(y[1], M_LOW); }\n");
  EXPECT_EQ(folder.run("kernfit check --fix").status, 0);
  EXPECT_THAT(folder.read("a.cl"), HasSubstr("fmax(y[1], (float)(M_LOW))"));
}

TEST_F(Flow, AShuffledValueIsNarrowedWhereItEndsAsAFloat) {
  folder.write("a.cu", "__global__ void k(float* y) { y[0] = __shfl_sync(~0U, y[1] * 0.1, 0); }\n");
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), HasSubstr("y[1] * 0.1f, 0"));
}

TEST_F(Flow, AVeryLongChainOfVariablesGetsFindingsWithoutEdits) {
  std::string source = "__global__ void k(float* y) {\ndouble t0 = y[0] * 0.1;\n";
  for (int n = 0; n < 400; ++n) source += formatted("double t{0} = t{1} * 0.9;\n", n + 1, n);
  folder.write("a.cu", source + "y[0] = t400;\n}\n");
  EXPECT_THAT(check("a.cu").out, HasSubstr("too many statements share its double variables"));
}

TEST_F(Flow, AFunctionThatCannotBeJudgedIsNotHiddenUnderACast) {
  const std::string source = "__global__ void k(float* y) { y[0] = 2.0 * lgamma(y[1] * 0.1); }\n";
  folder.write("a.cu", source);
  EXPECT_EQ(check("--fix --unsafe-fixes a.cu").status, 1);
  EXPECT_EQ(folder.read("a.cu"), source);
}

TEST_F(Flow, ASharedHeaderIsEditedOnce) {
  folder.write("scale.cuh", "__device__ inline float scale(float x) { return x * 0.1; }\n");
  for (const char* name : {"a.cu", "b.cu"})
    folder.write(name, "#include \"scale.cuh\"\n__global__ void k(float* y) { y[0] = scale(y[1]); }\n");
  EXPECT_THAT(check("--fix .").out, HasSubstr("Fixed 1 finding in 1 file"));
  EXPECT_EQ(folder.read("scale.cuh"), "__device__ inline float scale(float x) { return x * 0.1f; }\n");
}

TEST_F(Flow, AHeaderIsLeftIfAnotherIncluderNeedsItsDoubles) {
  const std::string header = "__device__ inline void damp(Body& body) { body.speed = body.speed * 0.1; }\n";
  folder.write("damp.cuh", header);
  folder.write("a.cu", "struct Body { float speed; };\n#include \"damp.cuh\"\n");
  folder.write("b.cu", "struct Body { double speed; };\n#include \"damp.cuh\"\n");
  folder.run("git init -q");
  for (const char* named : {".", "a.cu damp.cuh"}) {
    const Outcome outcome = check(std::string("--fix ") + named);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out,
                testing::ContainsRegex("with other types|does not suit the way in which b.cu uses"))
        << named;
    EXPECT_EQ(folder.read("damp.cuh"), header);
  }
}

TEST_F(Flow, AReportWeighsTheIncludersThatWereNotNamed) {
  folder.write("scale.cuh", "__device__ inline float scale(float x) { return x * 0.1; }\n");
  folder.write("a.cu", "#include \"scale.cuh\"\n__global__ void a(float* y) { y[0] = scale(y[1]); }\n");
  folder.write("b.cu", "#include \"scale.cuh\"\n__global__ void b(int* n, float x) { n[0] = scale(x); }\n");
  folder.run("git init -q");
  EXPECT_THAT(check("a.cu scale.cuh").out, HasSubstr("fix (unsafe, "));
  EXPECT_THAT(check("a.cu").out, HasSubstr("unless you name scale.cuh or its folder, as b.cu includes it"));
  for (const std::string named : {"a.cu", "a.cu scale.cuh"})
    EXPECT_THAT(check("--diff " + named).out, testing::Not(HasSubstr("0.1f")));
}

TEST_F(Flow, ATargetOnWhichTheCodeFailsIsNotOffered) {
  folder.write("Makefile", "k: k.cu\n\tnvcc -gencode arch=compute_80,code=sm_80 -o $@ $<\n");
  folder.write("k.cu", "__global__ void __launch_bounds__(1024, 2) k(float* y) { y[0] = 1; }\n");
  EXPECT_THAT(folder.run("kernfit check --gpu 12.0 --toolkit 13.0 .").out,
              HasSubstr("no fix is offered: the new target would lead to"));
}

TEST_F(Flow, ABuildEditMustSuitEverySwitch) {
  folder.write("k.cu", "__global__ void k() {}\n");
  const auto offered = [&](const std::string& more) {
    folder.write("Makefile", "SM = 35\n" + more + "k: k.cu\n\tnvcc -arch=sm_$(SM) $(D) -o $@ $<\n");
    return folder.run("kernfit check --toolkit 13.0 .").out;
  };
  EXPECT_THAT(offered("ifdef DEBUG\nD = -G\nendif\n"), HasSubstr("fix (safe"));
  EXPECT_THAT(offered("ifdef DEBUG\nD = -DSM=$(SM)\nendif\n"),
              HasSubstr("no fix is offered: under `DEBUG=1`"));
  EXPECT_THAT(offered("ptx: k\n\tmv k.sm_35.ptx k.ptx\n"), HasSubstr("you rename `k.sm_35.ptx`"));
  // The same edit also cures gpu-not-covered.
  offered("sass: k\n\tcuobjdump -arch sm_35 -sass k\n");
  EXPECT_THAT(folder.run("kernfit check --toolkit 13.0 --gpu H100 .").out,
              testing::AllOf(HasSubstr("you rename `sm_35`"), testing::Not(HasSubstr("fix (safe"))));
  folder.write("pack.sh", "cp k lib/$SM/k\n");
  EXPECT_THAT(offered("export SM\npack: k\n\t./pack.sh\n"), HasSubstr("no fix is offered"));
}

TEST_F(Flow, ABuildEditMustNotRenameALibrary) {
  folder.write("k.cu", "__global__ void k() {}\n");
  folder.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
project(p CUDA)
set(SM 35)
add_library(k k.cu)
set_target_properties(k PROPERTIES CUDA_ARCHITECTURES ${SM} OUTPUT_NAME k${SM})
)");
  EXPECT_THAT(folder.run("kernfit check --toolkit 13.0 .").out, HasSubstr("would lose `k35`"));
}

TEST_F(Flow, AFixThatWouldNotCompileIsTakenBackAlone) {
  folder.write("a.cu", R"(__global__ void k(float* y, int log1pf, int logf) {
  y[0] = log(1.0 + y[1]);
  y[2] = y[3] * 0.1;
}
)");
  EXPECT_THAT(check("--fix a.cu").out, HasSubstr("with it, a.cu would not compile"));
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr("log(1.0 + y[1])"), HasSubstr("* 0.1f")));
}

TEST_F(Flow, AConstantFollowsTheMacroThatTypesItsDestination) {
  folder.write("a.cu", R"(#ifdef PRECISE
#define REAL double
#else
#define REAL float
#endif
__device__ REAL third(int n) { return n / 3.0; }
__device__ void take(float, const REAL& value) {}
__global__ void k(int n) {
  const REAL seventh = n / 7.0;
  take(n / 9.0, n / 11.0);
}
)");
  EXPECT_EQ(check("--fix a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr("n / REAL(3.0)"), HasSubstr("n / REAL(7.0)"),
                                                  HasSubstr("take(n / 9.0f, n / REAL(11.0))")));
}

TEST_F(Flow, AFactorThatMixesFloatAndDoubleIsConvertedWhole) {
  folder.write("a.cu", R"(__global__ void k(float* y, double decay) {
  y[4] = (1.0f - decay) * y[5];
  y[0] = 3.0f / (4.0f * M_PI) * y[1];
  y[2] = y[3] / sqrt(2.0f * M_PI);
}
)");
  EXPECT_EQ(check("--fix=likely a.cu").status, 0);
  EXPECT_THAT(folder.read("a.cu"), testing::AllOf(HasSubstr("(float)(3.0f / (4.0f * M_PI)) * y[1]"),
                                                  HasSubstr("y[3] / (float)sqrt(2.0f * M_PI)")));
}

TEST_F(Flow, NoCastHidesATemplateThatStillComputesInDouble) {
  const std::string source = R"(template <class T> __device__ T square(T v) { return v * v * 1; }
template <class Real> __global__ void k(Real* y) {
  y[0] = square(y[1] * 0.1);
  y[2] = 0.3 * square(y[3] * 0.1);
}
template __global__ void k(float*);
)";
  folder.write("a.cu", source);
  const Outcome outcome = check("--fix --unsafe-fixes a.cu");
  EXPECT_EQ(folder.read("a.cu"), source);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("'square' takes its precision from its arguments"),
                                          testing::Not(HasSubstr("= fix"))));
}

TEST_F(Flow, AMacroChangesOnlyIfEveryUseMay) {
  const std::string source = R"(#define SHARED(x) ((x) * 0.1)
#define STEPPED(x) ((x) * 0.3)
#define ON_ONE_LINE(x) ((x) * 0.7)
double host(double x) { return SHARED(x); }
__global__ void k(float* y, int* n) {
  y[0] = SHARED(y[1]);
  y[2] = STEPPED(y[3]);
  n[0] = STEPPED(y[4]);
  y[5] = float(ON_ONE_LINE(y[6])) + int(ON_ONE_LINE(y[7]));
}
)";
  folder.write("a.cu", source);
  EXPECT_EQ(check("--fix a.cu").status, 1);
  EXPECT_EQ(folder.read("a.cu"), source);
}

}  // namespace
}  // namespace kernfit::test
