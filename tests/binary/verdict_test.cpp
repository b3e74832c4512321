#include <gmock/gmock.h>

#include <filesystem>

#include "binary/coverage.h"
#include "samples.h"

namespace kernfit::binary {
namespace {

TEST(Verdict, EqualsWhatARealGpuDid) {
  size_t cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(fixture_path("load"))) {
    if (file.path().extension() != ".tsv") continue;
    for (const auto& row : fixture_table("load/" + file.path().filename().string())) {
      ++cases;
      scan_bytes(fixture("load/" + row[0]), {}, [&](const Binary& binary) {
        const Coverage coverage = judge(take_inventory(binary), catalog::parse_target(row[1])->capability,
                                        catalog::parse_version(row[2]));
        EXPECT_EQ(to_string(coverage.result), row[3]) << row[0] << ": " << coverage.reason;
        // The driver's error for PTX that is too new.
        if (!coverage.misses.empty())
          EXPECT_EQ(coverage.misses[0].verdict.obstacle == catalog::Obstacle::ptx_too_new, row[4] == "222");
      });
    }
  }
  EXPECT_GE(cases, 20U);
}

// A binary made of so many containers for each list of targets, such as {3, "sm_80 compute_80"}.
struct Mix {
  Mix(std::initializer_list<std::pair<int, llvm::StringRef>> parts, Place place = Place::registered) {
    for (const auto& [count, targets] : parts) {
      for (int i = 0; i < count; ++i) {
        binary.containers.push_back({.place = place});
        for (const llvm::StringRef name : llvm::split(targets, ' '))
          binary.containers.back().images.push_back(
              {name.starts_with("sm_") ? catalog::ImageKind::cubin : catalog::ImageKind::ptx,
               *catalog::parse_target(name)});
      }
    }
  }

  std::string on(int capability, bool strict = false) const {
    return to_string(judge(take_inventory(binary, strict), capability, {}).result).str();
  }

  Binary binary;
};

TEST(Verdict, JudgesEachContainerAndNotTheirUnion) {
  const Mix mix{{1, "sm_80"}, {1, "sm_90"}};
  EXPECT_EQ(mix.on(80), "partial");
  EXPECT_EQ(mix.on(90), "partial");
  EXPECT_EQ(mix.on(120), "none");
  EXPECT_EQ((Mix{{1, "sm_90"}, {1, "compute_80"}}.on(90)), "jit");
}

TEST(Verdict, OneStaleFileAmongManyIsAFailure) {
  EXPECT_EQ((Mix{{200, "sm_80 sm_90"}, {1, "sm_75"}}.on(90)), "partial");
  EXPECT_EQ(
      (Mix{{200, "sm_80 sm_90"}, {3, "sm_80 sm_90 sm_90a"}, {1, "sm_80 sm_89 sm_90"}, {1, "sm_75"}}.on(90)),
      "partial");
}

TEST(Verdict, ALibraryThatSelectsNeedsOnlyItsGeneralCode) {
  const Mix mix{{10, "sm_75 sm_80 sm_90"}, {40, "sm_90a"}, {30, "sm_80"}, {5, "sm_75"}, {1, "sm_120"}};
  EXPECT_EQ(mix.on(75), "native");
  EXPECT_EQ(mix.on(90), "native");
  EXPECT_EQ(mix.on(120), "partial");
  EXPECT_EQ(mix.on(70), "none");
  EXPECT_EQ(mix.on(90, /*strict=*/true), "partial");
  EXPECT_EQ((Mix{{10, "sm_80 sm_90"}, {2, "sm_100f"}}.on(80)), "native");
}

TEST(Verdict, TwoStaleSetsAreNoDesignUnlessTheirKernelsSaySo) {
  Mix mix{{1, "sm_75"}, {1, "sm_52"}, {20, "sm_80 sm_90"}};
  for (Container& container : mix.binary.containers) {
    container.is_named = true;
    container.names = {"_Z5scalePf"};
  }
  EXPECT_EQ(mix.on(90), "partial");
  mix.binary.containers[0].names = {"gemm_sm75"};
  mix.binary.containers[1].names = {"maxwell_gemm"};
  EXPECT_EQ(mix.on(90), "native");
}

TEST(Verdict, NvidiasLibrariesAreKnownToSelect) {
  Mix mix{{10, "sm_75 sm_90"}, {2, "sm_75"}};
  mix.binary.name = "cudnn.whl!lib/libcudnn_cnn.so.9";
  EXPECT_EQ(mix.on(90), "native");
  mix.binary.name = "libcudnnish.so";
  EXPECT_EQ(mix.on(90), "partial");
}

TEST(Verdict, EmbeddedCodeDecidesOnlyWhereThereIsNoOther) {
  Mix mix({{1, "sm_80"}, {1, "sm_90"}}, Place::embedded);
  EXPECT_EQ(mix.on(90), "native");
  EXPECT_EQ(mix.on(120), "none");
  mix.binary.containers[0].place = Place::registered;
  EXPECT_EQ(mix.on(80), "native");
  EXPECT_EQ(mix.on(90), "partial");
}

TEST(Verdict, TheDriverLinksAnewIfAllRelocatableCodeLoads) {
  const auto linked = [](llvm::StringRef second_input) {
    Mix mix{{1, "sm_80"}, {1, "sm_80 compute_80"}, {1, second_input}};
    mix.binary.containers[1].place = mix.binary.containers[2].place = Place::leftover;
    return mix;
  };
  EXPECT_EQ(linked("sm_80 compute_80").on(80), "native");
  EXPECT_EQ(linked("sm_80 compute_80").on(90), "jit");
  EXPECT_EQ(linked("sm_80 compute_80").on(75), "none");
  EXPECT_EQ(linked("sm_80").on(90), "none");
}

TEST(Verdict, EmptyContainersDoNotCount) {
  Mix mix{{1, "sm_90"}, {1, "sm_75"}};
  mix.binary.containers[1].is_empty = true;
  EXPECT_EQ(mix.on(90), "native");
  EXPECT_EQ(mix.on(75), "none");
}

TEST(Verdict, DamageMakesItUnknown) {
  Mix mix{{1, "sm_90"}};
  mix.binary.problems = {"truncated"};
  EXPECT_EQ(mix.on(90), "unknown");
  EXPECT_EQ(mix.on(80), "unknown");
}

}  // namespace
}  // namespace kernfit::binary
