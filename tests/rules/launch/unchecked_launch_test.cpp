// The rule looks at a whole program, so each case is one.

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/analysis.h"

namespace kernfit {
namespace {

constexpr const char* kPreamble = R"(#include <assert.h>
#include <stdio.h>
#define GUARD struct Guard { ~Guard() { if (cudaGetLastError()) puts(""); } }
__global__ void k() {}
)";

struct Program {
  const char* name;
  const char* definitions;
  const char* main;
};

// The names of the programs that get the finding. Any other finding fails the test.
std::vector<std::string> reported(llvm::ArrayRef<Program> programs) {
  const test::Workspace here;
  for (const Program& program : programs)
    here.write(formatted("{0}.cu", program.name),
               formatted("{0}{1}\nint main() {{\n{2}\n}\n", kPreamble, program.definitions, program.main));
  std::vector<std::string> names;
  for (const llvm::StringRef finding : analyse(here, "-- -DNDEBUG").places) {
    EXPECT_TRUE(finding.ends_with("unchecked-launch")) << finding.str();
    names.push_back(finding.split(".cu").first.str());
  }
  return names;
}

TEST(UncheckedLaunch, ReportsWhatNothingCanNotice) {
  const Program programs[] = {
      {"bare", "", "k<<<1, 1>>>(); printf(\"done\");"},
      {"ignored_results", "", "k<<<1, 1>>>(); cudaDeviceSynchronize(); (void)cudaGetLastError();"},
      {"checked_before", "", "if (cudaGetLastError()) return 1;\nk<<<1, 1>>>();"},
      {"second_launch", "", "k<<<1, 1>>>(); if (cudaGetLastError()) return 1;\nk<<<1, 1>>>();"},
      {"other_branch", "bool gpu;", "if (gpu) k<<<1, 1>>>(); else return cudaGetLastError();"},
      {"in_a_helper", "void run() { k<<<1, 1>>>(); }\nvoid show() { puts(\"\"); }", "run(); show();"},
      {"in_a_template", "template <class T> void run() { k<<<1, 1>>>(); }", "run<int>(); run<char>();"},
      {"in_a_lambda", "", "auto run = [] { k<<<1, 1>>>(); }; run();"},
      {"recursive", "void run(int n) { k<<<1, 1>>>(); if (n) run(n - 1); }", "run(3);"},
      {"commented_out", "", "k<<<1, 1>>>();\n// CHECK(cudaGetLastError());"},
      {"timed", "", "k<<<1, 1>>>();\n#ifdef TIMING\ncudaDeviceSynchronize();\n#endif"},
      {"checker_not_called", "void check() { if (cudaGetLastError()) puts(\"\"); }", "k<<<1, 1>>>();"},
      {"destructor_of_nothing", "GUARD;", "k<<<1, 1>>>();"},
      {"launch_call", "", "cudaLaunchKernel((void*)k, 1, 1, nullptr, 0, 0);"}};
  std::vector<std::string> all;
  for (const Program& program : programs) all.emplace_back(program.name);
  EXPECT_THAT(reported(programs), testing::UnorderedElementsAreArray(all));
}

TEST(UncheckedLaunch, QuietOnEveryOrdinaryCheck) {
  const Program programs[] = {
      {"last_error", "", "k<<<1, 1>>>(); cudaError_t e = cudaGetLastError(); return e;"},
      {"printed", "", "k<<<1, 1>>>(); puts(cudaGetErrorString(cudaPeekAtLastError()));"},
      {"synchronise", "", "k<<<1, 1>>>(); if (cudaDeviceSynchronize() != cudaSuccess) return 1;"},
      {"copy", "", "k<<<1, 1>>>(); return cudaMemcpy(0, 0, 0, cudaMemcpyDefault);"},
      {"macro", "#define OK(x) do { if (x) return 1; } while (0)", "k<<<1, 1>>>(); OK(cudaGetLastError());"},
      {"launch_macro", "#define RUN(f) f<<<1, 1>>>(); if (cudaGetLastError()) return 1", "RUN(k);"},
      {"release_macro", "#define SAFE(x) x", "k<<<1, 1>>>(); SAFE(cudaDeviceSynchronize());"},
      {"empty_macro", "#define CHECK_KERNEL()", "k<<<1, 1>>>(); CHECK_KERNEL();"},
      {"bare_empty_macro", "#define CUDA_POST_KERNEL_CHECK", "k<<<1, 1>>>(); CUDA_POST_KERNEL_CHECK;"},
      {"empty_macro_of_any_name",
       "#ifdef DEBUG\n#define AFTER() assert(!cudaGetLastError())\n#else\n#define AFTER()\n#endif",
       "k<<<1, 1>>>(); AFTER();"},
      {"assertion", "", "k<<<1, 1>>>(); assert(cudaGetLastError() == cudaSuccess);"},
      {"debug_only", "", "k<<<1, 1>>>();\n#ifdef DEBUG\nif (cudaGetLastError()) return 1;\n#endif"},
      {"debug_helper", "void after() {\n#ifdef DEBUG\nif (cudaGetLastError()) puts(\"\");\n#endif\n}",
       "k<<<1, 1>>>(); after();"},
      {"helper", "int inner() { return cudaGetLastError(); }\nvoid outer() { if (inner()) puts(\"\"); }",
       "k<<<1, 1>>>(); outer();"},
      {"other_file", "void finish();", "k<<<1, 1>>>(); finish();"},
      {"pointer", "void (*finish)();", "k<<<1, 1>>>(); finish();"},
      {"virtual", "struct Hook { virtual void done() {} };\nHook* hook;", "k<<<1, 1>>>(); hook->done();"},
      {"caller", "void inner() { k<<<1, 1>>>(); }\nvoid outer() { inner(); }",
       "outer(); return cudaGetLastError();"},
      {"callback", "template <class F> int timed(F f) { f(); return cudaGetLastError(); }",
       "timed([] { k<<<1, 1>>>(); });"},
      {"next_iteration", "", "for (;;) { if (cudaGetLastError()) break; k<<<1, 1>>>(); }"},
      {"loop_condition", "", "while (!cudaGetLastError()) k<<<1, 1>>>();"},
      {"jump_back", "", "again: if (cudaGetLastError()) return 1;\nk<<<1, 1>>>(); goto again;"},
      {"destructor", "GUARD;", "Guard guard; k<<<1, 1>>>();"},
      {"global_destructor", "GUARD guard;", "k<<<1, 1>>>();"},
      {"destructor_of_a_member", "GUARD; struct Owner { Guard parts[2]; };", "Owner owner; k<<<1, 1>>>();"},
      {"destructor_of_an_aggregate", "GUARD;", "Guard guard{}; k<<<1, 1>>>();"},
      {"destructor_of_a_result", "GUARD; Guard make() { return {}; }", "auto guard = make(); k<<<1, 1>>>();"},
      {"destructor_behind_a_pointer", "#include <memory>\nGUARD;",
       "auto guard = std::make_unique<Guard>(); k<<<1, 1>>>();"},
      {"default_argument", "void after(int e = cudaGetLastError()) { if (e) puts(\"\"); }",
       "k<<<1, 1>>>(); after();"},
      {"default_member", "struct Status { int e = cudaGetLastError(); };",
       "k<<<1, 1>>>(); Status status; return status.e;"},
      {"statement_expression", "", "k<<<1, 1>>>(); return ({ cudaGetLastError(); });"},
      {"at_exit", "void report() { if (cudaGetLastError()) puts(\"\"); }", "atexit(report); k<<<1, 1>>>();"},
      {"callers_unseen", "void run() { k<<<1, 1>>>(); }", ""},
      {"launch_call", "", "return cudaLaunchKernel((void*)k, 1, 1, nullptr, 0, 0);"}};
  EXPECT_THAT(reported(programs), testing::IsEmpty());
}

}  // namespace
}  // namespace kernfit
