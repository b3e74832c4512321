// What ff.h promises about building: its languages, no FP64, the self-test, and the worked example.

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "ff/backend.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string quoted_source(llvm::StringRef relative) { return shell_word(source_path(relative)); }

TEST(FfHeader, CommandPrintsTheFile) {
  const Outcome outcome = Workspace().run("kernfit header");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, llvm::cantFail(base::read_file(source_path("include/kernfit/ff.h"))));
}

TEST(FfHeader, BuildsAsEveryOpenClVersionWithoutFp64) {
  if (!has_program("clang-22")) GTEST_SKIP() << "no clang-22";
  const Workspace workspace;
  for (const char* version : {"CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++"}) {
    const Outcome outcome = workspace.run(formatted(
        "clang-22 -target spir64 -cl-std={0} -Xclang -cl-ext=-cl_khr_fp64,-__opencl_c_fp64 -DFF_SELF_TEST "
        "-Wall -Wextra -Werror -S -emit-llvm -O0 -o - {1}",
        version, quoted_source("examples/carrier_phase/mixer.cl")));
    EXPECT_EQ(outcome.err, "") << version;
    EXPECT_THAT(outcome.out, HasSubstr("mix_ffloat"));
    EXPECT_THAT(outcome.out, Not(ContainsRegex("[ (<]double[ ,)>]"))) << version;
  }
}

TEST(FfHeader, ConvertsDoublesInOpenClWithoutFp64Arithmetic) {
  if (!has_program("clang-22")) GTEST_SKIP() << "no clang-22";
  const Workspace workspace;
  workspace.write("k.cl",
                  "__kernel void k(__global double* x) { *x = ff_to_double(ff_sqrt(ff_from_double(*x))); }");
  const Outcome outcome =
      workspace.run("kernfit header | cat - k.cl | clang-22 -x cl -target spir64 -S -emit-llvm -O0 -o - -");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, Not(ContainsRegex("(fadd|fsub|fmul|fpext|fptrunc)[^\n]*double")));
}

TEST(FfHeader, NeedsNo64BitIntegersOnTheEmbeddedProfile) {
  if (!has_program("clang-22")) GTEST_SKIP() << "no clang-22";
  const Outcome outcome = Workspace().run(
      "kernfit header | clang-22 -x cl -cl-std=CL1.1 -cl-no-stdinc -target spir -D__EMBEDDED_PROFILE__ "
      "-U__opencl_c_int64 -Ucles_khr_int64 -E -");
  EXPECT_THAT(outcome.out, HasSubstr("ff_from_words"));
  EXPECT_THAT(outcome.out, Not(ContainsRegex("\\bu?long\\b")));
}

TEST(FfHeader, HasNoFp64InstructionAndFlushesNothingInCuda) {
  if (!has_program("nvcc")) GTEST_SKIP() << "no nvcc";
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #define FF_SELF_TEST
    #include <kernfit/ff.h>
    #include "case.h"
    #include "fixtures/evaluate.h"
    __global__ void all(const Case* x, Answer* answer) { *answer = evaluate(*x); }
    __global__ void doubles(double* x, int n) { *x = double(ffloat(*x) * 0.1 + n - 2.0f); })");
  const Outcome outcome = workspace.run(formatted(
      "nvcc -ptx --use_fast_math -Werror all-warnings -I {0} -I {1} k.cu && grep -c 'fma.rn.f32' k.ptx &&"
      "! grep -F .f64 k.ptx | grep -vE '^\\s*(ld|st|mov|\\.reg)' && ! grep -E '(neg|fma)[.a-z]*ftz' k.ptx",
      quoted_source("include"), quoted_source("tests/ff")));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(FfHeader, BuildsUnderNvrtc) {
  if (!has_program("nvcc")) GTEST_SKIP() << "no nvcc";
  const Workspace workspace;
  workspace.write("build.cpp", R"(
    #include <nvrtc.h>
    int main() {
      nvrtcProgram program;
      const char* options[] = {"-I.", "-DFF_SELF_TEST"};
      nvrtcCreateProgram(&program, "#include <ff.h>", "k.cu", 0, nullptr, nullptr);
      return nvrtcCompileProgram(program, 2, options);
    })");
  if (workspace.run("nvcc build.cpp -lnvrtc -o build").status != 0) GTEST_SKIP() << "no NVRTC";
  const Outcome outcome = workspace.run("kernfit header >ff.h && ./build");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(FfHeader, GivesCheckNothingToReport) {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #include "ff.h"
    __global__ void k(float* x, double* y) {
      const ffloat a = ffloat(x[0]) * 0.1 + ff_from_double(2.5) * x[1] + y[0];
      x[0] = float(ff_sin(a) + ff_cos(a));
      y[0] = double(a);
    })");
  const Outcome outcome = workspace.run(formatted(
      "kernfit header >ff.h && kernfit check ff.h k.cu {0} --gpu 'RTX 4090' --toolkit 12.4 --format json",
      quoted_source("examples/carrier_phase")));
  EXPECT_THAT(outcome.findings(), testing::IsEmpty());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(FfHeader, IsKnownToCheckWhereItIsNotInstalled) {
  const Workspace workspace;
  const std::string body = "(float* x) {\nx[0] = ff_to_float(ff_exp(FF_PI));\nx[1] = x[1] * 0.7; }\n";
  const std::string kernel = "__kernel void k(__global " + body.substr(1);
  workspace.write("included.cu", "#include <kernfit/ff.h>\n__global__ void k" + body);
  workspace.write("included.cl", "#include <kernfit/ff.h>\n" + kernel);
  workspace.write("prepended.cl", "\n" + kernel);
  EXPECT_THAT(workspace.run("kernfit check . --gpu 'RTX 4090' --format json").findings(),
              testing::ElementsAre("included.cl:4:15 accidental-double", "included.cu:4:15 accidental-double",
                                   "prepended.cl:4:15 accidental-double"));
}

// Clang without its pragma stands for a compiler that ff.h does not know.
TEST(FfSelfTest, CatchesAnUnknownCompilerThatRegroupsAndVolatileCuresIt) {
  Backend backend = {.device = Device::opencl_cpu,
                     .build = "-cl-unsafe-math-optimizations",
                     .prelude = "#undef __clang__\n"};
  if (const auto missing = missing_for(backend)) GTEST_SKIP() << *missing;
  const std::vector<Case> self_test = {{.a = 1.0F, .op = kSelfTest}};
  EXPECT_TRUE(run_cases(backend, self_test).at(0).integer & FF_BROKEN_SUMS);
  backend.build += " -DFF_VOLATILE";
  EXPECT_EQ(run_cases(backend, self_test).at(0).integer, 0U);
}

TEST(FfExample, MixerIsAThousandTimesMoreAccurateThanFloat) {
  if (missing_for({.device = Device::opencl_cpu}) && missing_for({.device = Device::opencl_gpu}))
    GTEST_SKIP() << "no OpenCL device";
  const Outcome outcome = Workspace().run(formatted("kernfit header | cat - {0} | {1}",
                                                    quoted_source("examples/carrier_phase/mixer.cl"),
                                                    shell_word(build_path("tests/ff/carrier_phase"))));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GE(std::stod(outcome.out.substr(outcome.out.rfind(':') + 1)), 1000) << outcome.out;
}

}  // namespace
}  // namespace kernfit::test
