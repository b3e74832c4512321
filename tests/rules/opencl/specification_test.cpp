// What the OpenCL specifications refuse or do not promise, though Clang lets it pass.

#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Specification : public testing::Test {
 protected:
  Analysis check(const std::string& text, const std::string& arguments = "") const {
    here.write("k.cl", text);
    return analyse(here, arguments);
  }

  Workspace here;
};

TEST_F(Specification, AllCanOnlyBeDisabled) {
  const std::string kernel = "kernel void k(global double* x) { x[0] *= 2; }\n";
  EXPECT_THAT(check("#pragma OPENCL EXTENSION all : enable\n" + kernel, "-- -cl-std=CL1.1").places,
              ElementsAre("k.cl:1:26 opencl-extension-off", "k.cl:2:22 opencl-extension-off"));
  EXPECT_THAT(check("#pragma OPENCL EXTENSION all : disable\n" + kernel).places, IsEmpty());
}

TEST_F(Specification, OnlySomeLanguageVersionsExist) {
  const std::string kernel = "kernel void k(global float* x) { x[0] = 1; }\n";
  for (const auto& [wrong, right] : {std::pair{"CL2.1", "CL2.0"}, {"1.2", "CL1.2"}, {"cl3.0", "CL3.0"}}) {
    EXPECT_THAT(check(kernel, std::string("-- -cl-std=") + wrong).text,
                AllOf(HasSubstr("opencl-build-error"), HasSubstr(std::string("write -cl-std=") + right)));
    EXPECT_THAT(check(kernel, std::string("-- -cl-std=") + right).places, IsEmpty());
  }
}

TEST_F(Specification, TheDevicesVersionIsNotTheLanguages) {
  const std::string rest =
      " >= 200\n#define SUM(x) work_group_reduce_add(x)\n#else\n#define SUM(x) (x)\n#endif\n"
      "kernel void k(global float* x) { x[0] = SUM(x[1]); }\n";
  EXPECT_THAT(check("#if __OPENCL_VERSION__" + rest).places, ElementsAre("k.cl:6:41 opencl-extension-off"));
  EXPECT_THAT(check("#if __OPENCL_VERSION__" + rest, "--gpu 'Apple M2'").places, IsEmpty());
  EXPECT_THAT(check("#if __OPENCL_C_VERSION__" + rest).places, IsEmpty());
}

TEST_F(Specification, AnInlineFunctionNeedsStaticOrAnExternalDefinition) {
  const std::string rest =
      " float f(float v) { return v * v; }\nkernel void k(global float* x) { x[0] = f(x[1]); }\n";
  for (const char* sound :
       {"static inline", "", "float f(float); inline", "__attribute__((always_inline)) inline"})
    EXPECT_THAT(check(sound + rest).places, IsEmpty()) << sound;
  EXPECT_THAT(check("inline" + rest, "--gpu A100").places, IsEmpty());
  EXPECT_THAT(check("inline" + rest).places, ElementsAre("k.cl:1:14 opencl-inline-not-static"));
  fix(here, "", report::Safety::likely);
  EXPECT_EQ(here.read("k.cl"), "static inline" + rest);
}

TEST_F(Specification, DoublesMacrosComeOnlyWithDouble) {
  const Analysis found =
      check("kernel void k(global float* x) {\n x[0] = x[1] * 0.1;\n x[2] *= M_PI;\n}\n", "--gpu 'Iris Xe'");
  EXPECT_THAT(found.places, ElementsAre("k.cl:2:16 accidental-double", "k.cl:3:10 fp64-unavailable"));
  EXPECT_THAT(found.text, Not(HasSubstr("computed in double")));
  fix(here, "--gpu 'Iris Xe'");
  EXPECT_THAT(here.read("k.cl"), HasSubstr("x[2] *= M_PI_F;"));
}

TEST_F(Specification, RecursionIsForbidden) {
  EXPECT_THAT(check("int f(int n) { return n < 2 ? 1 : n * f(n - 1); }").places,
              ElementsAre("k.cl:1:5 opencl-build-error"));
  EXPECT_THAT(check("void g(int); void f(int n) { g(n); } void g(int n) { if (n) f(n - 1); }").text,
              HasSubstr("is recursive"));
  EXPECT_THAT(check("void g() {} void f() { g(); g(); }").places, IsEmpty());
}

TEST_F(Specification, APlainPointerGetsTheCureThatEveryDeviceTakes) {
  EXPECT_THAT(check("void g(float* p) {} kernel void k(global float* o) { g(o); }").text,
              HasSubstr("the same qualifier"));
}

TEST_F(Specification, PyopenclsSnippetsAreCheckedInTheKernelsThatItWrites) {
  here.write("a.py", R"py(from pyopencl.elementwise import ElementwiseKernel
good = ElementwiseKernel(ctx, "float a, float *x, int n", "x[i] = twice(a) + n", "good", preamble="float twice(float v) { return v + v; }")
bad = ElementwiseKernel(ctx, "float *x", "x[i] = fmax(x[i], 0.0)")
dot = ReductionKernel(ctx, np.float32, neutral="0", reduce_expr="a+b", map_expr="sqrtf(x[i])", arguments="__global float *x")
total = ReductionKernel(ctx, np.float32, neutral="0", reduce_expr="a+b", arguments="__global float *in")
)py");
  EXPECT_THAT(analyse(here).places,
              ElementsAre("a.py:3:50 opencl-build-error", "a.py:4:82 opencl-build-error"));
  fix(here);
  EXPECT_THAT(here.read("a.py"), HasSubstr("fmax(x[i], 0.0f)"));
}

TEST_F(Specification, ScansAndSnippetsWithUnknownArgumentsAreNotPassedOver) {
  here.write("a.py", R"py(import pyopencl
good = GenericScanKernel(ctx, np.int32, "int *x", "x[i]", "a + b", "0", "x[i] = item + prev_item + N")
bad = InclusiveScanKernel(ctx, np.float32, "fmax(a + b, 0.0)")
worse = ReductionKernel(ctx, np.float32, "0", "a % b", arguments="float *in")
)py");
  here.write("b.py", "import pyopencl\nunknown = ElementwiseKernel(ctx, parameters(), 'x[i] = 1')\n");
  EXPECT_THAT(analyse(here).places,
              ElementsAre("a.py:3:45 opencl-build-error", "a.py:4:50 opencl-build-error",
                          "b.py:2:49 incomplete-analysis"));
}

TEST_F(Specification, ErrorsGetTheCuresThatExplainGives) {
  for (const auto& [code, cure] :
       {std::pair{"void f() { local int a[4]; }", "at the top of the __kernel function"},
        {"kernel void k(int n) { if (n) { local int a[4]; } }", "at the top of the __kernel function"},
        {"void f(local int* p) {} kernel void k(global int* g) { f(g); }", "the same qualifier"},
        {"kernel void k(global int* g, uint n) { g[0] = max(g[1], n); }", "cast the arguments to one type"},
        {"kernel void k(global float* g) { atomic_add(g, 1.0f); }", "loop on atomic_cmpxchg"},
        {"kernel void k(global float* g) { g[0] = sqrtf(g[1]); }", "sqrt takes float too"}})
    EXPECT_THAT(check(code).text, AllOf(HasSubstr("opencl-build-error"), HasSubstr(cure)));
}

}  // namespace
}  // namespace kernfit::test
