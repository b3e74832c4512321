// Host programs are compiled, and run on PoCL, before and after --fix.

#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kOnPocl = "OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$PWD/.pocl ";

class Pocl : public testing::Test {
 protected:
  void SetUp() override {
    if (here.run("ls /etc/OpenCL/vendors/pocl.icd && cc --version").status != 0)
      GTEST_SKIP() << "needs PoCL and a C compiler";
  }

  Outcome build_and_run(const std::string& file) const {
    return here.run("cc -w -I " + shell_word(source_path("tests/rules/opencl/fixtures")) + " " + file +
                    " -lOpenCL && " + kOnPocl + "./a.out");
  }

  void fix(const std::string& file) const {
    const Analysis left = test::fix(here, file, report::Safety::likely);
    EXPECT_TRUE(left.findings.empty()) << left.text;
  }

  Workspace here;
};

TEST_F(Pocl, BothMistakesOfTheExampleAreFoundAndFixed) {
  here.run("cp " + shell_word(source_path("examples/opencl_double/main.c")) + " .");
  EXPECT_THAT(analyse(here, "main.c").places,
              ElementsAre("main.c:12:1 opencl-pragma-in-host", "main.c:21:6 opencl-swallowed-code"));
  EXPECT_THAT(build_and_run("main.c").out, HasSubstr("difference: clCreateKernel failed with -46"));
  fix("main.c");
  EXPECT_THAT(here.read("main.c"),
              HasSubstr("kSum =\n    \"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\\n\"\n    \"__kernel"));
  EXPECT_EQ(build_and_run("main.c").out,
            "sum: 1.000000000000909 (right)\ndifference: 0.999999999999091 (right)\n");
}

TEST_F(Pocl, LengthsGrowWithSeveralFixesAndStringifiedDirectivesArrive) {
  here.write("main.c", R"c(#include "run_kernel.h"
#define TEXT(...) #__VA_ARGS__
const char* parts[] = {
    "#define A 2" "#define B 1",
    "__kernel void k(__global double* v) { // add" "v[0] += A * B * v[1]; }"};
const size_t lengths[] = {22, 67};
const char* stringified = TEXT(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define FOUR 4  // comment
    __kernel void k(__global double* v) { v[0] += FOUR * v[1]; });
int main(void) {
  cl_context context = open_context();
  run_kernel(context, clCreateProgramWithSource(context, 2, parts, lengths, NULL));
  run_kernel(context, clCreateProgramWithSource(context, 1, &stringified, NULL, NULL));
}
)c");
  EXPECT_EQ(build_and_run("main.c").out, "no kernel\nno kernel\n");
  fix("main.c");
  EXPECT_THAT(here.read("main.c"), HasSubstr("{24, 68}"));
  EXPECT_EQ(build_and_run("main.c").out, "0x1p-39\n0x1p-38\n");
}

TEST_F(Pocl, PythonGivesTheRepairedText) {
  here.write("kernel.py", R"py(import json
name = "k"
source = (r"#pragma OPENCL EXTENSION cl_khr_fp64 : enable"
          f"__kernel void {name}(__global double* v) {{ // float and double"
          'float x = v[1]; v[0] += fmax(x, 0.0); }')
print(json.dumps(source))
)py");
  here.write("main.c", R"c(#include "run_kernel.h"
const char* source =
#include "source.inc"
;
int main(void) {
  cl_context context = open_context();
  run_kernel(context, clCreateProgramWithSource(context, 1, &source, NULL, NULL));
}
)c");
  fix("kernel.py");
  here.run("python3 kernel.py > source.inc");
  EXPECT_EQ(build_and_run("main.c").out, "0x1p-40\n");
}

TEST_F(Pocl, PrecisionFixesSpeakOpenclAndBuild) {
  here.run("cp " + shell_word(source_path("tests/rules/opencl/fixtures/precision.cl")) + " .");
  fix("precision.cl");
  const std::string text = here.read("precision.cl");
  for (const char* line :
       {"x * M_PI_F;", "pow(x * 0.3f, 2.5f);", "fmax(x * 0.3f, 0.0f);", "log1p(x);",
        "clamp(x * 0.3f, 0.0f, 1.0f);", "mix(x * 0.3f, y * 0.3f, 0.4f);", "mad(x * 0.3f, 0.2f, y * 0.1f);",
        "smoothstep(0.1f, 0.9f, x * 0.3f);", "convert_float(x * 0.3f);", "fmin(fmax(x, 0.0f), 1.0f);",
        "(v[1].y * 0.3f, 0.1,", "v[2] * 0.3f;", "= sincos(angle, &", "pow(x, 2);",
        "native_sin(y) + native_cos(y);", "d[1] * 0.3 + x;"})
    EXPECT_THAT(text, HasSubstr(line));
  const Outcome built =
      here.run(std::string(kOnPocl) + shell_word(build_path("bench/opencl/opencl_build")) + " precision.cl");
  EXPECT_EQ(built.status, 0) << built.err;
}

}  // namespace
}  // namespace kernfit::test
