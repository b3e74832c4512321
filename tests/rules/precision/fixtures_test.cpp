// nvcc says whether the fixed fixtures compile, and whether their doubles are gone.
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "support/analysis.h"

namespace kernfit::test {
namespace {

using report::Safety;
using testing::HasSubstr;
using testing::IsEmpty;

std::string fixture(const std::string& name) {
  return llvm::cantFail(base::read_file(source_path("tests/rules/precision/fixtures/" + name)));
}

// The one product in double is how sinf and cosf reduce a huge angle. The library's own functions show in
// the kernels that call them.
std::vector<std::string> kernels_with_doubles(const Workspace& folder, const std::string& file,
                                              const char* flags) {
  const Outcome outcome = folder.run(formatted(
      "nvcc {1} -ptx {0} -o out.ptx && awk '/\\.entry/ {{ name = $3 } /\\.func.*__internal/ {{ name = 0 } "
      "name && /\\.f64/ && "
      "!/\\.reg|\\.s64|3BF921FB54442D19|"
      "cvt\\.rn\\.f32\\.f64/ {{ print name }' out.ptx | uniq | tr -d '(' | c++filt | cut -d'(' -f1",
      file, flags));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  llvm::SmallVector<llvm::StringRef> names;
  llvm::SplitString(outcome.out, names, "\n");
  return {names.begin(), names.end()};
}

class PrecisionFixture : public testing::TestWithParam<std::string> {};

TEST_P(PrecisionFixture, LosesItsDoublesWhenFixed) {
  if (!has_program("nvcc")) GTEST_SKIP() << "needs nvcc";
  const Workspace folder;
  folder.write("a.cu", fixture(GetParam() + ".fixed.cu"));
  EXPECT_THAT(kernels_with_doubles(folder, "a.cu", "-arch=sm_80"),
              testing::Each(testing::StartsWith("kept_")));
}

INSTANTIATE_TEST_SUITE_P(Fixes, PrecisionFixture,
                         testing::Values("spelling", "stable", "types", "sincos", "mixer"),
                         [](const auto& each) { return each.param; });

TEST(Withheld, FixesGiveAReasonAndAnInputAndWaitToBeAskedFor) {
  const Workspace folder;
  folder.write("a.cu", fixture("withheld.cu"));
  const Analysis left = fix(folder, "-- -arch=sm_80");
  EXPECT_EQ(folder.read("a.cu"), fixture("withheld.cu"));
  ASSERT_EQ(left.findings.size(), 10U);
  for (const report::Finding& finding : left.findings) {
    ASSERT_TRUE(finding.fix);
    EXPECT_EQ(finding.fix->safety, Safety::unsafe);
    EXPECT_THAT(finding.fix->effect, testing::ContainsRegex(": at .* = .* becomes "));
  }

  if (!has_program("nvcc")) GTEST_SKIP() << "the rest needs nvcc";
  EXPECT_EQ(kernels_with_doubles(folder, "a.cu", "-arch=sm_80").size(), 9U);
  EXPECT_THAT(fix(folder, "a.cu -- -arch=sm_80", Safety::unsafe).places, IsEmpty());
  EXPECT_THAT(kernels_with_doubles(folder, "a.cu", "-arch=sm_80"), testing::IsEmpty());
}

TEST(Mixer, KeepsItsPhaseInDoubleUnlessTheTargetDemotesIt) {
  const Workspace folder;
  folder.write("a.cu", fixture("mixer.cu"));
  const Analysis modern = analyse(folder, "-- -arch=sm_80");
  EXPECT_THAT(modern.text, HasSubstr("fix (unsafe, the phase grows with an index"));
  EXPECT_THAT(modern.text, HasSubstr("kernfit/ff.h"));

  EXPECT_THAT(fix(folder, "--toolkit 4.0 -- -arch=sm_10").places, IsEmpty());
  EXPECT_THAT(folder.read("a.cu"),
              HasSubstr("(float)(-2 * Pi) * frequency[block] * float(sample) / 5e6f + start[block]"));
}

// Compiles both forms for the host, whose arithmetic is IEEE's as the GPU's is, and compares their bits.
TEST(SafeFixes, KeepEveryBit) {
  if (!has_program("g++")) GTEST_SKIP() << "needs g++";
  const Workspace folder;
  folder.write("before.cu", fixture("exact.cu"));
  folder.write("after.cu", fixture("exact.cu"));
  folder.write("compare.cu", fixture("compare_exact.cu"));
  EXPECT_EQ(analyse(folder, "after.cu -- -G -arch=sm_80").findings.size(), 24U);
  EXPECT_THAT(fix(folder, "after.cu -- -G -arch=sm_80", Safety::safe).places, IsEmpty());
  const Outcome outcome = folder.run(formatted("g++ -O1 -x c++ compare.cu -o compare && ./compare {0}",
                                               std::getenv("KERNFIT_EXHAUSTIVE") ? 1 : 4099));
  EXPECT_EQ(outcome.out, "24 functions, 0 differences\n") << outcome.err;
}

}  // namespace
}  // namespace kernfit::test
