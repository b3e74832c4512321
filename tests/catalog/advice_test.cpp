#include "catalog/advice.h"

#include <gmock/gmock.h>

namespace kernfit::catalog {
namespace {

constexpr Target kHopperOnly{90, Suffix::arch};

TEST(Advice, SettingsKeepPtxOfTheHighestPlainTarget) {
  const Target targets[] = {kHopperOnly, {86}, {75}, {86}};
  EXPECT_EQ(target_setting(targets, BuildSystem::cmake), "set(CMAKE_CUDA_ARCHITECTURES 75-real 86 90a-real)");
  EXPECT_EQ(target_setting(targets, BuildSystem::pytorch), "TORCH_CUDA_ARCH_LIST=\"7.5;8.6+PTX;9.0a\"");
  EXPECT_EQ(target_setting(Target{86}, BuildSystem::nvcc), "-arch=sm_86");
  EXPECT_EQ(target_setting(kHopperOnly, BuildSystem::make), "-gencode arch=compute_90a,code=sm_90a");
  EXPECT_EQ(target_setting(Target{21}, BuildSystem::visual_studio), "compute_20,sm_21");
}

TEST(Advice, APlainTargetGivesOnlyPtxBesideItsFamily) {
  const Target targets[] = {{100}, {100, Suffix::family}};
  EXPECT_EQ(target_setting(targets, BuildSystem::cmake),
            "set(CMAKE_CUDA_ARCHITECTURES 100-virtual 100f-real)");
  EXPECT_EQ(target_setting(targets, BuildSystem::nvcc),
            "-gencode arch=compute_100,code=compute_100 -gencode arch=compute_100f,code=sm_100f");
}

TEST(Advice, PytorchGetsFlagsForWhatItsListCannotName) {
  EXPECT_EQ(
      placed_setting(Target{120, Suffix::family}, BuildSystem::pytorch),
      R"(extra_compile_args={"nvcc": ["-gencode", "arch=compute_120f,code=sm_120f"]} (in the extension's setup.py))");
  for (const int capability : {21, 30, 88, 101})
    EXPECT_THAT(target_setting(Target{capability}, BuildSystem::pytorch),
                testing::StartsWith("extra_compile_args"));
}

TEST(Advice, OneToolkitBuildsEveryAdvisedTarget) {
  using testing::ElementsAre;
  EXPECT_THAT(buildable_together(Target{120}, {{35}, {75}}, {}), ElementsAre(Target{75}, Target{120}));
  EXPECT_THAT(buildable_together(Target{120}, {{61}, {75}}, Version{13, 0}),
              ElementsAre(Target{75}, Target{120}));
  EXPECT_THAT(buildable_together(Target{35}, {{75}, {120}}, {}), ElementsAre(Target{35}, Target{75}));
  EXPECT_THAT(buildable_together({{35}, {120}}, {}, {}), ElementsAre(Target{120}));
}

TEST(Advice, TargetForACard) {
  EXPECT_EQ(target_for(89, Version{11, 8}), Target{89});
  EXPECT_EQ(target_for(89, Version{11, 7}), Target{86});  // not Orin's 87
  EXPECT_EQ(target_for(120, Version{12, 4}), Target{90});
  EXPECT_EQ(target_for(110, Version{12, 9}), Target{101});
  EXPECT_EQ(target_for(61, Version{13, 0}), std::nullopt);
  EXPECT_THAT(coverage_cure(61, Version{13, 0}, BuildSystem::nvcc), testing::HasSubstr("CUDA 8.0 to 12.9"));
}

TEST(Advice, Refusals) {
  using Kind = Refusal::Kind;
  EXPECT_EQ(refusal({89}, Version{11, 7})->kind, Kind::too_new);
  EXPECT_EQ(refusal({70}, Version{13, 0})->kind, Kind::removed);
  EXPECT_EQ(refusal({101}, Version{13, 0})->replacement, Target{110});
  EXPECT_EQ(refusal({85}, std::nullopt)->kind, Kind::malformed);
  EXPECT_EQ(refusal({80, Suffix::arch}, Version{12, 4})->replacement, Target{80});
  EXPECT_FALSE(refusal({70}, Version{12, 9, 86}));
  EXPECT_FALSE(refusal({70}, std::nullopt));
  EXPECT_FALSE(refusal({130}, Version{20, 0}));
}

TEST(Advice, Drivers) {
  EXPECT_FALSE(driver_problem_with_toolkit({525}, {12, 9}));
  EXPECT_THAT(driver_problem_with_toolkit({550}, {13, 0})->cure, testing::HasSubstr("CUDA 12.4 or older"));
  EXPECT_TRUE(driver_problem_with_card({550}, 120)->too_old);
  EXPECT_FALSE(driver_problem_with_card({590}, 61)->too_old);
  EXPECT_FALSE(driver_problem_with_card({581, 29}, 61));
}

}  // namespace
}  // namespace kernfit::catalog
