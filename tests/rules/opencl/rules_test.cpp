#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Opencl : public testing::Test {
 protected:
  std::vector<std::string> check(const std::string& arguments = "") const {
    return analyse(here, arguments).places;
  }

  // The body begins on line 2.
  std::vector<std::string> check_body(const std::string& body, const std::string& arguments = "") const {
    here.write("k.cl", "kernel void k(global float* v, global half* h, global long* n) {\n" + body + "\n}\n");
    return check(arguments);
  }

  std::string fixed(const std::string& file, const std::string& arguments = "") const {
    fix(here, arguments);
    return here.read(file);
  }

  // A host that builds `source`, which stands on line 1 from column 18.
  void write_host(const std::string& source, const std::string& options,
                  const std::string& kernel = "k") const {
    here.write("main.c", "const char* s = \"" + source + "\";\nvoid f() {\n" +
                             "  cl_program p = clCreateProgramWithSource(c, 1, &s, NULL, NULL);\n" +
                             "  clBuildProgram(p, 1, &d, " + options + ", NULL, NULL);\n" +
                             "  clCreateKernel(p, \"" + kernel + "\", NULL);\n}\n");
  }

  Workspace here;
};

TEST_F(Opencl, HalfNeedsItsPragmaUnlessItIsOnlyStored) {
  EXPECT_THAT(check_body("vstore_half(vload_half(0, h) * 2, 1, h);"), IsEmpty());
  EXPECT_THAT(check_body("half x = h[0]; h[1] = x;"), ElementsAre("k.cl:2:6 opencl-extension-off"));
  EXPECT_THAT(fixed("k.cl"), testing::StartsWith("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel"));
  EXPECT_THAT(check(), IsEmpty());
}

TEST_F(Opencl, NonsenseUnderAMissingMacroAsksForThatMacro) {
  for (const std::string guard : {"#ifndef WIDTH", "#if !defined(WIDTH)"}) {
    here.write("k.cl", guard + "\n42\n#endif\nkernel void k(global int* v) { v[0] = 1; }\n");
    EXPECT_THAT(check(), ElementsAre("k.cl:2:1 incomplete-analysis"));
    EXPECT_THAT(analyse(here).text, HasSubstr("'WIDTH' is not defined here"));
    EXPECT_THAT(check("-- -DWIDTH=3"), IsEmpty());
  }
  here.write("k.cl", "#ifndef K_CL\n#define K_CL\n42\n#endif\nkernel void k(global int* v) { v[0] = 1; }\n");
  EXPECT_THAT(check(), ElementsAre("k.cl:3:1 opencl-build-error"));
}

TEST_F(Opencl, ABraceMayCloseInALaterStringifiedPiece) {
  here.write("main.c", R"c(#define TEXT(...) #__VA_ARGS__
const char* s = TEXT(kernel void k(global float* v) {)
TEXT(v[0] *= 0.1; });
)c");
  EXPECT_THAT(check(), ElementsAre("main.c:3:14 accidental-double"));
}

TEST_F(Opencl, APieceOfASumOfStringifiedCodeIsNoWholeProgram) {
  here.write("main.cpp", R"cpp(#define TEXT(...) std::string(" " #__VA_ARGS__ " ")
                               std::string source() {
  return TEXT(int twice(int n) {
    return 2 * n; }) +
         "\n#ifdef WIDE\n" + TEXT(kernel void k(global long* v) {) +
         "\n#else\n" + TEXT(kernel void k(global int* v) {) +
         "\n#endif\n" + TEXT(v[0] = twice(1); }) +
         TEXT(kernel void other(global float* v) {
      v[0] = v[twice(1)]; });
}
  )cpp");
  EXPECT_THAT(check(), testing::AllOf(Not(IsEmpty()), testing::Each(HasSubstr("incomplete-analysis"))));
}

TEST_F(Opencl, APreambleMayHoldThePragma) {
  here.write("common.cl", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
  EXPECT_THAT(check_body("half x = h[0];"), IsEmpty());
}

TEST_F(Opencl, AtomicsNeedTheirExtensionsByWidthAndVersion) {
  EXPECT_THAT(check_body("atom_max(n, 1L);"), ElementsAre("k.cl:2:1 opencl-extension-off"));
  EXPECT_THAT(fixed("k.cl"), HasSubstr("cl_khr_int64_extended_atomics : enable"));
  EXPECT_THAT(check_body("atom_inc((global int*)n);"), IsEmpty());
  EXPECT_THAT(check("-- -cl-std=CL1.0"), ElementsAre("k.cl:2:1 opencl-extension-off"));
}

TEST_F(Opencl, DoubleNeedsItsPragmaOnlyForAnOldVersionOrCard) {
  here.write("k.cl", "kernel void k(global double* v) { v[0] *= 2; }\n");
  EXPECT_THAT(check(), IsEmpty());
  EXPECT_THAT(check("--gpu 8.6"), IsEmpty());
  EXPECT_THAT(check("-- -cl-std=CL1.1"), ElementsAre("k.cl:1:22 opencl-extension-off"));
  EXPECT_THAT(check("--gpu 'GT 540M'"), ElementsAre("k.cl:1:22 opencl-extension-off"));
}

TEST_F(Opencl, ACardWithoutDoubleIsNeverToldToAddThePragma) {
  here.write(
      "k.cl",
      "kernel void k(global double* v) { v[0] *= 2; }\n#ifdef cl_khr_fp64\nconstant double a = 1;\n#endif\n");
  EXPECT_THAT(check("--gpu 'Apple M2' -- -cl-std=CL1.1"), ElementsAre("k.cl:1:22 fp64-unavailable"));
  const std::string text = analyse(here, "--gpu 'Apple M2'").text;
  EXPECT_THAT(text, HasSubstr("kernfit header"));
  EXPECT_THAT(text, Not(HasSubstr("pragma")));
}

TEST_F(Opencl, TheVersionComesFromTheFlagsOrTheHost) {
  EXPECT_THAT(check_body("v[0] = work_group_reduce_add(v[1]);"),
              ElementsAre("k.cl:2:8 opencl-extension-off"));
  EXPECT_THAT(check("-- -cl-std=CL2.0"), IsEmpty());
  here.write("main.py", "p = cl.Program(c, open('k.cl').read()).build('-cl-std=CL' + version)\n");
  EXPECT_THAT(check(), IsEmpty());
  here.write("main.py", "p = cl.Program(c, open('k.cl').read()).build('-cl-std=CL1.2')\n");
  EXPECT_THAT(check(), ElementsAre("k.cl:2:8 opencl-extension-off"));
}

TEST_F(Opencl, AnUnknownMacroIsAnErrorOnlyWhereAllOptionsAreKnown) {
  const std::string source = "kernel void k(global int* v) { *v = N; }";
  write_host(source, "\"-D N=4\"");
  EXPECT_THAT(check(), IsEmpty());
  write_host(source, "NULL");
  EXPECT_THAT(check(), ElementsAre("main.c:1:54 opencl-build-error"));
  EXPECT_THAT(check("-- -DN=4"), IsEmpty());
  write_host(source, "options");
  EXPECT_THAT(check(), ElementsAre("main.c:1:54 incomplete-analysis"));
}

TEST_F(Opencl, HeadersAreFoundThroughTheHostsOptions) {
  here.write("inc/a.h", "#define N 4\n");
  write_host(R"(#include \"a.h\"\nkernel void k(global int* v) { *v = N; })", "\"-I inc\"");
  EXPECT_THAT(check(), IsEmpty());
}

TEST_F(Opencl, SlipsAreErrorsUnlessTheProjectDefinesTheName) {
  EXPECT_THAT(check_body("v[0] = 1\nv[1] = 2;"), ElementsAre("k.cl:2:9 opencl-build-error"));
  EXPECT_THAT(check_body("v[0] = sqrtf(v[1]);\nv[1] = sqrtf(v[2]);"),
              ElementsAre("k.cl:2:8 opencl-build-error"));
  EXPECT_THAT(check_body("v[0] = helper(v[1]);"), ElementsAre("k.cl:2:8 opencl-build-error"));
  here.write("common.cl", "float helper(float x) { return x; }\n");
  EXPECT_THAT(check(), ElementsAre("k.cl:2:8 incomplete-analysis"));
}

TEST_F(Opencl, PiecesAndTemplatesRaiseNoBuildError) {
  for (const char* body :
       {"real x = 1; v[0] = x + twice(x);", "FOR_EACH(i) { v[i] = 0; }", "float x ALIGNED;",
        "v[0] = ${value};", "UNROLL for (;;) {}", "\n#error define N\n",
        "v[0] = intel_sub_group_shuffle(v[0], 1);", "\n#include \"generated.h\"\nv[0] = x;"})
    EXPECT_THAT(check_body(body), ElementsAre(HasSubstr("incomplete-analysis"))) << body;
}

TEST_F(Opencl, FragmentsAndPlaceholdersRaiseNoBuildError) {
  here.write("a.c", R"(const char* head = "__kernel void k(__global %s* v) { v[0] = %f;";)");
  here.write("b.py",
             "s = f'kernel void k(global {t}* v) {{ {body} }}'\nt = 'kernel void j(global int* v) { *v = %d; "
             "}' % 4\n");
  EXPECT_THAT(check(), ElementsAre(HasSubstr("incomplete-analysis"), HasSubstr("incomplete-analysis")));
}

TEST_F(Opencl, MixedPrecisionIsRepairedInTheVariablesType) {
  EXPECT_THAT(check_body("v[0] = fmax(v[1], -1.0);\nfloat4 q = v[0]; q = q * M_PI;"),
              ElementsAre("k.cl:2:8 opencl-build-error", "k.cl:3:24 opencl-build-error"));
  EXPECT_THAT(check("--gpu 'Apple M2'"), ElementsAre("k.cl:3:26 fp64-unavailable"));
  EXPECT_THAT(check("-- -cl-single-precision-constant"), IsEmpty());
  EXPECT_THAT(fixed("k.cl"), HasSubstr("fmax(v[1], -1.0f);\nfloat4 q = v[0]; q = q * M_PI_F;"));
  check_body("typedef float real; real x = v[0]; v[0] = fmin(x, 1.0); v[1] = fmax(v[1], 1e-300);");
  EXPECT_THAT(fixed("k.cl"), HasSubstr("fmin(x, (real)1.0); v[1] = fmax(v[1], 1e-300);"));
}

TEST_F(Opencl, PrecisionFixesLandInEachKindOfString) {
  here.write("a.c",
             "#define S(x) #x\nconst char* a = S(kernel void a(global float* v, float x) { *v = sin(x) + "
             "cos(x); });\n"
             "char b[60] = \"kernel void b(global float* v) {\"\n  \"*v = *v * 0.\" \"3 + 0.7; }\";\n");
  here.write("b.py",
             "s = f'''kernel void {name}(global float* v) {{\n  *v = *v * M_PI + 0.7;\n}}'''\n"
             "t = 'kernel void k(global float* v) { *v = *v * 0.3 * %d; }' % n\n");
  EXPECT_THAT(check(), ElementsAre("a.c:2:66 separate-sin-cos", "a.c:4:14 accidental-double",
                                   "b.py:2:13 accidental-double", "b.py:4:49 accidental-double"));
  const std::string c = fixed("a.c");
  EXPECT_THAT(c, HasSubstr("sincos(x, &cos_x);"));
  EXPECT_THAT(
      c,
      HasSubstr("char b[62] = \"kernel void b(global float* v) {\"\n  \"*v = *v * 0.\" \"3f + 0.7f; }\";"));
  EXPECT_THAT(here.read("b.py"), HasSubstr("*v * M_PI_F + 0.7f;"));
  EXPECT_THAT(here.read("b.py"), HasSubstr("0.3 * %d"));
}

TEST_F(Opencl, AnArrayOfUnknownSizeIsStillChecked) {
  EXPECT_THAT(check_body("local float t[TILE];\nv[0] = t[0] * 0.3;\nv[1] = v[2] * 0.3 / TILE;"),
              ElementsAre("k.cl:2:15 incomplete-analysis", "k.cl:3:15 accidental-double",
                          "k.cl:4:15 accidental-double"));
  EXPECT_THAT(fixed("k.cl"), HasSubstr("t[0] * 0.3f;\nv[1] = v[2] * 0.3 / TILE;"));
}

TEST_F(Opencl, KernelNamesAreLookedUpInStringsAndFiles) {
  write_host("kernel void add() {}", "NULL", "ad");
  EXPECT_THAT(check(), ElementsAre("main.c:5:22 opencl-unknown-kernel"));
  EXPECT_THAT(analyse(here).text, HasSubstr("did you mean 'add'?"));
  here.write("main.c",
             "void f() { cl_program p = load(c, \"k.cl\");\nclCreateKernel(p, \"k\", 0); clCreateKernel(p, "
             "\"j\", 0); }\n");
  EXPECT_THAT(check_body(""), ElementsAre("main.c:2:47 opencl-unknown-kernel"));
}

TEST_F(Opencl, TheQualifierMayFollowVoid) {
  here.write("main.cpp", "auto s = \"void kernel k(global float* v) { *v *= 0.1; }\";\n");
  EXPECT_THAT(fixed("main.cpp"), HasSubstr("0.1f;"));
  write_host("void kernel k() {}", "NULL");
  EXPECT_THAT(check(), IsEmpty());
  write_host("void __kernel k() {}", "NULL", "j");
  EXPECT_THAT(check(), ElementsAre("main.c:5:22 opencl-unknown-kernel"));
  write_host(R"(#define N 4" "void kernel k() {})", "NULL");
  EXPECT_THAT(fixed("main.c"), HasSubstr(R"(4\n" "void kernel)"));
}

TEST_F(Opencl, TheQualifierMayHaveALineToItself) {
  here.write("a.c", R"(char* s = "kernel\n" "void k(global float* v) { *v *= 0.1; }";)");
  here.write("b.py", "s = '''kernel\nvoid k(global float* v) { *v *= 0.1; }'''\n");
  EXPECT_THAT(fixed("a.c"), HasSubstr("0.1f;"));
  EXPECT_THAT(here.read("b.py"), HasSubstr("0.1f;"));
}

TEST_F(Opencl, APragmaIsStrayInAHostFileWithoutKernelsButNotInAHeader) {
  const std::string pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  here.write("common.h", pragma + "typedef double real;\n");
  here.write("main.c", pragma + "int main() { return run(); }\n");
  EXPECT_THAT(check(), ElementsAre("main.c:1:1 opencl-pragma-in-host"));
}

TEST_F(Opencl, ASwallowedKernelIsReportedOnceAtItsCause) {
  write_host("#pragma OPENCL EXTENSION cl_khr_fp64 : enable kernel void k() {}", "NULL");
  EXPECT_THAT(check(), ElementsAre("main.c:1:18 opencl-swallowed-code"));
}

TEST_F(Opencl, AMovedPragmaGoesOnlyWhereItIsNeededAndKeepsCrlf) {
  here.write("a.cpp",
             "\xEF\xBB\xBF#pragma OPENCL EXTENSION cl_khr_fp16 : enable\r\nauto a = R\"(\r\n  kernel void "
             "a(global half* h) { *h += 1; })\";\r\n"
             "auto b = \"kernel void b() {}\";\r\n");
  EXPECT_THAT(check(), ElementsAre("a.cpp:1:1 opencl-pragma-in-host"));
  EXPECT_EQ(fixed("a.cpp"),
            "\xEF\xBB\xBF"
            "auto a = R\"(\r\n  #pragma OPENCL EXTENSION cl_khr_fp16 : enable\r\n"
            "  kernel void a(global half* h) { *h += 1; })\";\r\nauto b = \"kernel void b() {}\";\r\n");
}

TEST_F(Opencl, AnOclFileIsReadIfItHoldsAKernel) {
  here.write("k.ocl", "kernel void k(global float* v) { v[0] *= 0.3; }\n");
  here.write("model.ocl", "context Person inv: self.age >= 0\n");
  EXPECT_THAT(check(), ElementsAre("k.ocl:1:42 accidental-double"));
}

TEST_F(Opencl, ACudaFileMayHoldAKernelInAString) {
  here.write("both.cu", "const char* s = \"kernel void k(global float* v) { v[0] *= 0.3; }\";\n");
  here.write("ported.cu", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\nint main() {}\n");
  EXPECT_THAT(check(), ElementsAre("both.cu:1:59 accidental-double"));
  EXPECT_THAT(fixed("both.cu"), HasSubstr("0.3f;"));
}

TEST_F(Opencl, AQuotedFileIsHostCodeAndLispIsNoOpencl) {
  here.write("quoted.cl", "R\"(\nkernel void k(global int* v) { *v = 1 }\n)\"\n");
  here.write("lisp.cl", ";;; a package\n(defun f (x) x)\n");
  EXPECT_THAT(check(), ElementsAre("quoted.cl:2:38 opencl-build-error"));
}

}  // namespace
}  // namespace kernfit::test
