#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "catalog/feature_advice.h"
#include "catalog/guards.h"
#include "catalog/table.h"

namespace kernfit::catalog {
namespace {

using Kind = FeatureAdvice::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TargetSet set(llvm::StringRef text) { return TargetSet::parse(text).value(); }

std::string where(const std::optional<Feature>& feature) {
  return feature ? to_string(feature->targets) : "no limit";
}

TEST(TargetSet, IsWrittenInRanges) {
  EXPECT_EQ(to_string(set("60+")), "sm_60 and up");
  EXPECT_EQ(to_string(set("30-62")), "sm_30 to sm_62");
  EXPECT_EQ(to_string(set("90a,100f")), "sm_90a and sm_100f");
  EXPECT_EQ(to_string(set("*")), "every target");
  EXPECT_FALSE(TargetSet::parse("sixty"));
}

TEST(Features, TellOverloadsApart) {
  EXPECT_EQ(where(find_feature("atomicAdd", {"double *", "double"})), "sm_60 and up");
  EXPECT_EQ(where(find_feature("atomicAdd", {"half *const", "float"})), "sm_70 and up");
  EXPECT_EQ(where(find_feature("atomicAdd", {"float *", "float"})), "sm_20 and up");
  EXPECT_EQ(where(find_feature("atomicAdd")), "sm_11 and up");
  EXPECT_EQ(where(find_feature("atomicAdd", {"long long *", "long long"})), "no limit");  // exists nowhere
}

TEST(Features, FollowTheToolkit) {
  const std::vector<std::string> halves = {"__half2", "__half2"};
  EXPECT_EQ(where(find_feature("__hadd2", halves, Version{11, 8})), "sm_53 and up");
  EXPECT_TRUE(find_feature("__hadd2", halves, Version{12, 9})->targets.contains({50}));
  EXPECT_EQ(find_instruction("cvt.rn.satfinite.e4m3x2.f32", Version{12, 0})->needs(), 90);
  EXPECT_EQ(find_instruction("cvt.rn.satfinite.e4m3x2.f32", Version{13, 0})->needs(), 89);
}

TEST(Features, AreSetsAndNotMinimums) {
  EXPECT_EQ(where(find_feature("__shfl_down", {}, Version{13, 0})), "sm_30 to sm_62");
  EXPECT_EQ(where(find_instruction("wgmma.fence.sync.aligned")), "sm_90a");
  EXPECT_EQ(where(find_ptxas_wording("shfl without .sync")), "sm_30 to sm_62");
  EXPECT_EQ(where(find_ptxas_wording(".release")), "sm_70 and up");
  EXPECT_EQ(find_instruction("tcgen05.fence::before_thread_sync")->first_toolkit, (Version{12, 7}));
  EXPECT_EQ(where(find_instruction("add.s32")), "no limit");
}

TEST(Features, EveryGeneratedRowCanBeRead) {
  for_each_row("features/instructions.tsv", [](const Row& row) {
    const std::string instruction = row["name"].split(".!").first.str();
    EXPECT_TRUE(find_instruction(instruction)) << instruction;
  });
  for_each_row("features/names.tsv", [](const Row& row) {
    if (!row["targets"].contains('+')) return;
    std::vector<std::string> arguments;
    for (const llvm::StringRef type : row.list("arguments")) arguments.push_back(type.ltrim('~').str());
    EXPECT_TRUE(find_feature(row["name"], arguments)) << row["name"].str();
  });
}

TEST(Features, NoInstructionIsNewerThanAToolkitThatTookIt) {
  for_each_row("features/instructions.tsv", [](const Row& row) {
    EXPECT_LE(find_instruction(row["name"].split(".!").first)->first_toolkit,
              parse_version(row["targets"].split('=').first))
        << row["name"].str();
  });
}

TEST(Apis, HaveALifetime) {
  EXPECT_EQ(find_api("cudaDeviceProp::clockRate")->removed, (Version{13, 0}));
  EXPECT_EQ(find_api("cudaBindTexture")->removed, (Version{12, 0}));
  EXPECT_EQ(find_api("__nv_fp8_e8m0")->added, (Version{12, 8}));
  EXPECT_TRUE(find_api("__shfl_down_sync")->in({9, 0}));
  EXPECT_FALSE(find_api("__shfl_down_sync")->in({8, 0, 61}));
  EXPECT_FALSE(find_api("cudaMalloc"));
}

TEST(InlinePtx, YieldsOpcodesAndSpecialRegisters) {
  EXPECT_THAT(instructions_in("{ .reg .pred p; // wgmma.fence;\n L1: @!p ld.shared::cluster.u32 %0, [%1];\n"
                              "again:mov.u32 %r1, %%clusterid.x; /* elect.sync; */ } bar.sync 0;"),
              ElementsAre("ld.shared::cluster.u32", "mov.u32", "%r1", "%clusterid", "bar.sync"));
}

TEST(Guards, AreEvaluatedForEveryTarget) {
  EXPECT_EQ(targets_where("defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800L"), set("80+"));
  EXPECT_EQ(targets_where("__CUDA_ARCH__ / 100 == 6"), set("60-62"));
  EXPECT_EQ(targets_where("defined __CUDA_ARCH_FEAT_SM90_ALL"), set("90a"));
  EXPECT_EQ(targets_where("__CUDA_ARCH_FAMILY_SPECIFIC__ == 1200"), set("120a,120f"));
  EXPECT_EQ(targets_where("_NV_TARGET_BOOL___NV_PROVIDES_SM_70 ? 1 : 1 / 0"), set("70+"));
  EXPECT_EQ(targets_where("__has_include(<a>) && 1", false), TargetSet());
  EXPECT_FALSE(targets_where("__CUDA_ARCH__ >="));
  EXPECT_FALSE(targets_where(std::string(100'000, '(')));
}

TEST(Guards, ThatAdviceGivesHoldWhereTheInstructionExists) {
  for_each_row("features/instructions.tsv", [](const Row& row) {
    const TargetSet targets = find_instruction(row["name"].split(".!").first)->targets;
    EXPECT_EQ(targets_where(guard_condition(targets)), targets) << row["name"].str();
  });
}

FeatureAdvice advice(const Feature& feature, llvm::StringRef passes, llvm::StringRef card = "") {
  Platform platform;
  if (!card.empty()) platform.gpus.push_back(llvm::cantFail(find_gpu(card)));
  return feature_advice(feature, {set(passes)}, platform);
}

TEST(Advice, DependsOnTheCase) {
  const Feature atomic = *find_feature("atomicAdd", {"double*", "double"});
  EXPECT_EQ(advice(atomic, "52").kind, Kind::raise_target);
  EXPECT_THAT(advice(atomic, "52", "RTX 3090").notes[0], HasSubstr("sm_86"));
  EXPECT_EQ(advice(atomic, "52,86").kind, Kind::drop_or_guard);
  EXPECT_THAT(advice(atomic, "52", "GTX 970").notes[0], HasSubstr("atomicCAS"));
  EXPECT_EQ(advice(*find_feature("__shfl"), "75").kind, Kind::rewrite);
  EXPECT_EQ(advice(*find_instruction("wgmma.fence"), "90,90a").kind, Kind::add_suffix);
  EXPECT_EQ(advice(*find_instruction("wgmma.fence"), "120a").kind, Kind::rewrite);
}

TEST(Advice, NeverRaisesTheTargetAboveTheCard) {
  const std::string notes = llvm::join(advice(fp64_feature(), "10", "GeForce 9800 GT").notes, "\n");
  EXPECT_THAT(notes, HasSubstr("kernfit/ff.h"));
  EXPECT_THAT(notes, Not(HasSubstr("sm_13")));
}

}  // namespace
}  // namespace kernfit::catalog
