#include "catalog/limits.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "machine/toolkits.h"
#include "support/workspace.h"

namespace kernfit::catalog {
namespace {

TEST(Limits, LargestBlockCountsWarpsInFours) {
  const DeviceLimits& hopper = *limits_of(90);
  EXPECT_EQ(largest_block(hopper, 64), 1024);
  EXPECT_EQ(largest_block(hopper, 65), 896);
  EXPECT_EQ(largest_block(hopper, 255), 256);
  EXPECT_EQ(largest_block(*limits_of(53), 64), 512);
}

TEST(Limits, NameTheDimensionThatIsTooLarge) {
  const DeviceLimits& ada = *limits_of(89);
  EXPECT_EQ(oversized_block({32, 32, 1}, ada), std::nullopt);
  EXPECT_EQ(oversized_block({64, 32, 1}, ada), "a block of 2048 threads, and the limit is 1024");
  EXPECT_EQ(oversized_block({1, 1, 128}, ada), "a block whose z is 128, and the limit is 64");
  EXPECT_EQ(oversized_grid({70000, 1, 1}, ada), std::nullopt);
  EXPECT_EQ(oversized_grid({1, 70000, 1}, ada), "a grid whose y is 70000, and the limit is 65535");
}

TEST(Limits, NoTargetTakesWhatNoKnownCardDoes) {
  EXPECT_TRUE(targets_whose_cards([](const DeviceLimits& limits) {
                return limits.threads_per_block >= 2048;
              }).empty());
}

// Each limit is tried at its value, which ptxas must take in silence, and just past it.
TEST(Limits, AgreeWithPtxas) {
  const auto toolkit = machine::find_installed_toolkit();
  if (!toolkit || !test::has_program("ptxas")) GTEST_SKIP() << "needs ptxas";
  const test::Workspace here;
  for (const Target target : targets_of(toolkit->version)) {
    const DeviceLimits* limits = limits_of(target.capability);
    if (!limits) continue;
    std::string ptx = formatted(".version {0}\n.target {1}\n.address_size 64\n",
                                to_string(nearest_toolkit(toolkit->version).ptx_isa), to_string(target));
    for (const int past : {0, 1})
      ptx += formatted(
          ".visible .entry threads_{0}() .maxntid 256,1,1 .minnctapersm {1} {{ ret; }\n"
          ".visible .entry blocks_{0}() .maxntid 32,1,1 .minnctapersm {2} {{ ret; }\n"
          ".visible .entry shared_{0}() {{ .shared .align 4 .b8 t[{3}]; .reg .u32 r; ld.volatile.shared.u32 "
          "r,[t]; ret; }\n",
          past ? "past" : "at", limits->threads_per_multiprocessor / 256 + past,
          limits->blocks_per_multiprocessor + past, *static_shared_limit(target) + int64_t{4} * past);
    here.write("a.ptx", ptx);
    using testing::HasSubstr;
    EXPECT_THAT(here.run("ptxas a.ptx -arch=" + to_string(target)).err,
                AllOf(HasSubstr("threads_past"), HasSubstr("blocks_past"), HasSubstr("shared_past"),
                      Not(HasSubstr("_at"))))
        << to_string(target);
  }
}

}  // namespace
}  // namespace kernfit::catalog
