// Each example gets the answer that is right for its card.

#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit {
namespace {

using report::Safety;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

class TargetExample : public testing::Test {
 protected:
  void open(const std::string& name, const std::string& options) {
    ASSERT_EQ(here_.run("cp -r " + test::shell_word(test::source_path("examples/" + name)) + "/. .").status,
              0);
    arguments_ = options;
  }

  test::Analysis check() const { return analyse(here_, arguments_); }
  std::vector<std::string> left_after_fixing(Safety limit = Safety::rounding) const {
    return fix(here_, arguments_, limit).places;
  }

  test::Workspace here_;
  std::string arguments_;
};

TEST_F(TargetExample, LayeredTextureNeedsATargetInTheCMakeFile) {
  open("layered_texture", "--toolkit 4.0 --gpu 'GTX 580'");
  EXPECT_THAT(check().places, ElementsAre(MatchesRegex("CMakeLists.txt:.* target-unset"),
                                          MatchesRegex("flatten.cu:10:.* feature-unavailable")));
  EXPECT_THAT(check().text, HasSubstr("CUDA_NVCC_FLAGS -arch=sm_20"));
  EXPECT_THAT(left_after_fixing(), IsEmpty());
  EXPECT_THAT(here_.read("CMakeLists.txt"), AllOf(HasSubstr("sm_20"), Not(HasSubstr("code=sm_10"))));
}

TEST_F(TargetExample, A9800GtIsNeverToldToRaiseTheTarget) {
  open("double_on_9800gt", "--toolkit 5.5 --gpu 'GeForce 9800 GT'");
  EXPECT_THAT(check().places, AllOf(Not(IsEmpty()), testing::Each(EndsWith("fp64-unavailable"))));
  EXPECT_THAT(check().text, AllOf(HasSubstr("9800 GT"), HasSubstr("ff.h"), Not(HasSubstr("compute_13")),
                                  Not(HasSubstr("raise"))));
  const std::string project = here_.read("orbit.vcxproj");
  EXPECT_THAT(left_after_fixing(Safety::unsafe), Not(IsEmpty()));
  EXPECT_EQ(here_.read("orbit.vcxproj"), project);
}

TEST_F(TargetExample, TheSameCodeOnACardWithDoubleOnlyNeedsTheTarget) {
  open("double_on_9800gt", "--toolkit 5.5 --gpu 'GTX 280'");
  EXPECT_THAT(check().text, HasSubstr("compute_13,sm_13"));
  EXPECT_THAT(left_after_fixing(Safety::unsafe), IsEmpty());
  EXPECT_THAT(here_.read("orbit.vcxproj"), HasSubstr("<CodeGeneration>compute_13,sm_13</CodeGeneration>"));
}

TEST_F(TargetExample, AGtx260NeedsSm13AndACheckedLaunch) {
  open("double_matmul", "--toolkit 2.0 --gpu 'GTX 260'");
  EXPECT_THAT(check().places,
              AllOf(Contains(EndsWith("target-unset")), Contains(EndsWith("fp64-unavailable"))));
  EXPECT_THAT(check().text, HasSubstr("-arch=sm_13"));
  EXPECT_THAT(left_after_fixing(), ElementsAre("matmul.cu:19:3 unchecked-launch"));
  EXPECT_THAT(here_.read("Makefile"), HasSubstr("sm_13"));
}

}  // namespace
}  // namespace kernfit
