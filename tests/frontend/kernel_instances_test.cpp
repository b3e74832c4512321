// Of a kernel with many switches only some instances are read. No finding may depend on that.
#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSwitches = "template <bool a, bool b, bool c, bool d, bool e, bool f, bool g, bool h>";

// The kernel has 256 instances, and `helper` has the same switches the other way round.
std::vector<std::string> findings(const std::string& helper, const std::string& kernel,
                                  const std::string& shared_bytes = "0") {
  const Workspace folder;
  folder.write("a.cu",
               formatted("{0} __device__ void helper(float* p) {{\n{1}\n}\n"
                         "{0} __global__ void k(float* p) {{ helper<h, g, f, e, d, c, b, a>(p);\n{2}\n}\n",
                         kSwitches, helper, kernel) +
                   R"(template <bool... chosen> void choose(float* p, const bool* wanted) {
  if constexpr (sizeof...(chosen) == 8) k<chosen...><<<1, 1, BYTES>>>(p);
  else if (*wanted) choose<chosen..., true>(p, wanted + 1);
  else choose<chosen..., false>(p, wanted + 1);
}
cudaError_t run(float* p, const bool* wanted) { choose<>(p, wanted); return cudaGetLastError(); }
)");
  const std::string command =
      "kernfit check --no-cache --format json -- -arch=sm_80 '-DBYTES=" + shared_bytes + "'";
  const Outcome quick = folder.run(command);
  EXPECT_EQ(quick.out, folder.run("KERNFIT_PARSE=plain " + command).out);
  return quick.findings();
}

TEST(KernelInstances, CodeThatOneSettingRunsIsRead) {
  for (const char* code : {"if (a && !b && c && d && !e && f && !g && h) *p *= 0.1;",
                           "if (a) if (!b) { if (c) {} else if (d && e) for (; f;) if (g != h) *p *= 0.1; }",
                           "if (a || !b || c) return; if (d || !e || f) return; if (g && !h) *p *= 0.1;"}) {
    EXPECT_THAT(findings(code, ""), ElementsAre(HasSubstr("accidental-double"))) << code;
    EXPECT_THAT(findings("", code), ElementsAre(HasSubstr("accidental-double"))) << code;
  }
}

TEST(KernelInstances, SharedMemoryAddsUpOverAllSwitches) {
  std::string code;
  for (const char* setting : {"a", "!b", "c", "d", "!e", "f", "!g", "h"})
    code += formatted("if ({0}) {{ __shared__ float s[1600]; s[threadIdx.x] = *p; *p = s[1]; }\n", setting);
  EXPECT_THAT(findings(code, ""), testing::Contains(HasSubstr("shared-memory-limit")));
}

TEST(KernelInstances, EveryLaunchIsJudged) {
  for (const char* bytes :
       {"(0 + ... + chosen) * 6400", "(8 - (0 + ... + chosen)) * 6400", "((0 + ... + chosen) == 3) * 60000"})
    EXPECT_THAT(findings("", "if (a) *p = 1;", bytes), ElementsAre(HasSubstr("shared-memory-limit")))
        << bytes;
}

TEST(KernelInstances, AnErrorInOneInstanceIsFound) {
  const std::string rare = "(a && !b && c && d && !e && f && !g && h)";
  for (const std::string& code :
       {"static_assert(!" + rare + ");", "float local[" + rare + " ? -1 : 1];",
        "const int size = " + rare + " ? -1 : 1; float local[size];",
        "if constexpr " + rare + " static_assert(b);", "switch (1) { case " + rare + ": case 1:; }"}) {
    EXPECT_THAT(findings(code, ""), ElementsAre(HasSubstr("incomplete-analysis"))) << code;
    EXPECT_THAT(findings("", code), ElementsAre(HasSubstr("incomplete-analysis"))) << code;
  }
}

}  // namespace
}  // namespace kernfit::test
