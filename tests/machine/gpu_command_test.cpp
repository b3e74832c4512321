#include <gmock/gmock.h>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

test::Outcome run(const std::string& command) { return test::Workspace().run(command); }

std::string with_fake_drivers(const std::string& command) {
  return formatted("LD_LIBRARY_PATH={0} {1}", test::shell_word(test::build_path("fake-drivers")), command);
}

// Each card as "name|capability|fp64|ratio".
std::vector<std::string> cards(const test::Outcome& outcome) {
  const llvm::json::Object report = outcome.json();
  std::vector<std::string> result;
  for (const llvm::json::Value& value : *report.getArray("gpus")) {
    const llvm::json::Object& card = *value.getAsObject();
    result.push_back(formatted("{0}|{1}|{2}|{3}", *card.getString("name"),
                               card.getString("capability").value_or("-"), *card.get("fp64"),
                               *card.get("fp64_ratio")));
  }
  return result;
}

TEST(GpuCommand, GivesALineForEachBuildSystem) {
  const test::Outcome outcome = run("kernfit gpu rtx 4090");
  EXPECT_EQ(outcome.status, 0);
  for (const char* part : {"8.9 (Ada)", "1/64", "CUDA 11.8 or newer", "-arch=sm_89",
                           "CMAKE_CUDA_ARCHITECTURES 89", "CUDA_NVCC_FLAGS -arch=sm_89",
                           "TORCH_CUDA_ARCH_LIST=\"8.9+PTX\"", "compute_89,sm_89", "GPU code 8.9"})
    EXPECT_THAT(outcome.out, HasSubstr(part));
}

TEST(GpuCommand, SeveralCards) {
  EXPECT_THAT(
      cards(run("kernfit gpu A100 '9800 GT' --gpu 'apple m1' --format json")),
      ElementsAre("Apple M1|-|false|null", "NVIDIA A100|8.0|true|2", "GeForce 9800 GT|1.1|false|null"));
  EXPECT_THAT(run("kernfit gpu T4 H100").out, HasSubstr("set(CMAKE_CUDA_ARCHITECTURES 75-real 90)"));
  EXPECT_THAT(run("kernfit gpu K80 B200").out, HasSubstr("No one toolkit"));
}

TEST(GpuCommand, JudgesANamedToolkitAndDriver) {
  EXPECT_THAT(run("kernfit gpu 5090 --toolkit cu124 --driver 550.54.14 --format json").findings(),
              ElementsAre(":0:0 target-too-new", ":0:0 driver-too-old"));
  EXPECT_THAT(run("kernfit gpu 3.5 --toolkit 11.8 --driver 550 --format json").findings(),
              ElementsAre(":0:0 driver-mismatch"));
  EXPECT_THAT(run("kernfit gpu V100 --toolkit V13.0.88 --format json").findings(),
              ElementsAre(":0:0 target-removed"));
  EXPECT_THAT(run("kernfit gpu 'Jetson Thor' --toolkit 12.9").out, HasSubstr("-arch=sm_101"));
  EXPECT_EQ(run("kernfit gpu K80").status, 0);
}

TEST(GpuCommand, RefusesWhatItCannotKnow) {
  const std::pair<const char*, const char*> cases[] = {
      {"'RTX 6000'", "ambiguous"},
      {"RTX 4099", "did you mean GeForce RTX 4090"},
      {"T4 --toolkit 11.9", "11.7 and 11.8"},
      {"T4 --toolkit 550", "there is no CUDA 550"},
      {"T4 --toolkit new", "not a CUDA version"},
      {"T4 --driver 12.4", "the driver that came with it is 550"}};
  for (const auto& [arguments, complaint] : cases) {
    const test::Outcome outcome = run(formatted("kernfit gpu --format json {0}", arguments));
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
  }
}

TEST(GpuCommand, ReportsThisMachine) {
  const test::Outcome outcome = run(with_fake_drivers("kernfit gpu --toolkit 12.9 --format json"));
  EXPECT_THAT(cards(outcome),
              ElementsAre("NVIDIA Graphics Device|12.0|true|64", "NVIDIA A100-SXM4-80GB|8.0|true|2",
                          "Intel(R) UHD Graphics 770 [0x4680]|-|false|null"));
  EXPECT_EQ(outcome.json().getString("driver"), "575.57.08");
  EXPECT_EQ(outcome.status, 0);
}

TEST(GpuCommand, NativeBringsItsDriver) {
  EXPECT_THAT(run(with_fake_drivers("kernfit gpu native --toolkit 13.0")).out,
              AllOf(HasSubstr("80-real 120"), HasSubstr("need driver 580 or newer, not 575.57.08")));
}

TEST(GpuCommand, BrokenDriverLeavesWhatOpenClShows) {
  const test::Outcome outcome =
      run(with_fake_drivers("FAKE_NVML_STATUS=18 kernfit gpu --toolkit 12.9 --format json"));
  EXPECT_THAT(outcome.findings(), ElementsAre(":0:0 driver-mismatch"));
  EXPECT_THAT(cards(outcome), ElementsAre("NVIDIA A100-SXM4-80GB|8.0|true|2", HasSubstr("Intel")));
}

TEST(GpuCommand, MachineWithoutACard) {
  const test::Workspace here;
  const std::string bare = formatted(
      "ln -sf {0} . && mkdir -p vendors && OCL_ICD_VENDORS=vendors FAKE_NVML_STATUS=9 LD_LIBRARY_PATH=$PWD "
      "kernfit gpu",
      test::shell_word(test::build_path("fake-drivers/libnvidia-ml.so.1")));
  const test::Outcome listing = here.run(bare);
  EXPECT_EQ(listing.status, 0);
  EXPECT_THAT(listing.out, AllOf(HasSubstr("none found"), HasSubstr("module is not loaded")));
  const test::Outcome native = here.run(bare + " native");
  EXPECT_EQ(native.status, 2);
  EXPECT_THAT(native.err, HasSubstr("Name the card"));
}

}  // namespace
}  // namespace kernfit
