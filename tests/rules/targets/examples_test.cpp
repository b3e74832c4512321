// Each example gets the answer that is right for its card.

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit {
namespace {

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
    command_ = "kernfit check " + options;
  }

  test::Outcome check(const std::string& options = "") const { return here_.run(command_ + " " + options); }

  test::Workspace here_;
  std::string command_;
};

TEST_F(TargetExample, LayeredTextureNeedsATargetInTheCMakeFile) {
  open("layered_texture", "--toolkit 4.0 --gpu 'GTX 580'");
  EXPECT_THAT(check("--format json").findings(),
              ElementsAre(MatchesRegex("CMakeLists.txt:.* target-unset"),
                          MatchesRegex("flatten.cu:10:.* feature-unavailable")));
  EXPECT_THAT(check().out, HasSubstr("CUDA_NVCC_FLAGS -arch=sm_20"));
  EXPECT_THAT(check("--fix --format json").findings(), IsEmpty());
  EXPECT_THAT(here_.read("CMakeLists.txt"), AllOf(HasSubstr("sm_20"), Not(HasSubstr("code=sm_10"))));
}

TEST_F(TargetExample, A9800GtIsNeverToldToRaiseTheTarget) {
  open("double_on_9800gt", "--toolkit 5.5 --gpu 'GeForce 9800 GT'");
  EXPECT_THAT(check("--format json").findings(),
              AllOf(Not(IsEmpty()), testing::Each(EndsWith("fp64-unavailable"))));
  EXPECT_THAT(check().out, AllOf(HasSubstr("9800 GT"), HasSubstr("ff.h"), Not(HasSubstr("compute_13")),
                                 Not(HasSubstr("raise"))));
  const std::string project = here_.read("orbit.vcxproj");
  EXPECT_EQ(check("--fix --unsafe-fixes").status, 1);
  EXPECT_EQ(here_.read("orbit.vcxproj"), project);
}

TEST_F(TargetExample, TheSameCodeOnACardWithDoubleOnlyNeedsTheTarget) {
  open("double_on_9800gt", "--toolkit 5.5 --gpu 'GTX 280'");
  EXPECT_THAT(check().out, HasSubstr("compute_13,sm_13"));
  EXPECT_THAT(check("--fix --unsafe-fixes --format json").findings(), IsEmpty());
  EXPECT_THAT(here_.read("orbit.vcxproj"), HasSubstr("<CodeGeneration>compute_13,sm_13</CodeGeneration>"));
}

TEST_F(TargetExample, AGtx260NeedsSm13AndACheckedLaunch) {
  open("double_matmul", "--toolkit 2.0 --gpu 'GTX 260'");
  EXPECT_THAT(check("--format json").findings(),
              AllOf(Contains(EndsWith("target-unset")), Contains(EndsWith("fp64-unavailable"))));
  EXPECT_THAT(check().out, HasSubstr("-arch=sm_13"));
  EXPECT_THAT(check("--fix --format json").findings(), ElementsAre("matmul.cu:19:3 unchecked-launch"));
  EXPECT_THAT(here_.read("Makefile"), HasSubstr("sm_13"));
}

}  // namespace
}  // namespace kernfit
