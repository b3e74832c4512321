#include "catalog/load.h"

#include <gmock/gmock.h>

namespace kernfit::catalog {
namespace {

Image cubin(const char* target) { return {ImageKind::cubin, *parse_target(target)}; }
Image ptx(const char* target) { return {ImageKind::ptx, *parse_target(target)}; }

Image built_by(Version toolkit, Image image) {
  image.toolkit = toolkit;
  return image;
}

TEST(Load, ByArchitecture) {
  const std::tuple<Image, int, Load> cases[] = {
      {cubin("80"), 86, Load::native},   {cubin("86"), 80, Load::none},
      {cubin("80"), 90, Load::none},     {cubin("100"), 120, Load::none},
      {cubin("120"), 121, Load::native}, {ptx("80"), 90, Load::jit},
      {ptx("100"), 90, Load::none},      {cubin("90a"), 90, Load::native},
      {ptx("90a"), 90, Load::jit},       {ptx("90a"), 100, Load::none},
      {cubin("100a"), 103, Load::none},  {cubin("100f"), 103, Load::native},
      {ptx("100f"), 103, Load::jit},     {ptx("103f"), 100, Load::none},
      {ptx("100f"), 120, Load::none},    {ptx("100f"), 110, Load::none},
      {cubin("87"), 87, Load::native},   {cubin("80"), 87, Load::unknown},
      {cubin("87"), 89, Load::unknown},  {ptx("80"), 87, Load::jit},
      {ptx("101a"), 110, Load::jit},     {cubin("101"), 110, Load::unknown},
      {cubin("100f"), 101, Load::none},  {ptx("101f"), 103, Load::none}};
  for (const auto& [image, card, result] : cases)
    EXPECT_EQ(to_string(loads(image, card).result), to_string(result)) << to_string(image) << " on " << card;
}

TEST(Load, TheBestImageIsTaken) {
  const Verdict verdict = loads({ptx("75"), cubin("80"), cubin("86"), cubin("90")}, 89);
  EXPECT_EQ(verdict.result, Load::native);
  EXPECT_EQ(verdict.image, cubin("86"));
  EXPECT_EQ(loads({cubin("80"), ptx("80")}, 87).result, Load::jit);
  EXPECT_EQ(loads({cubin("80"), Image{ImageKind::unknown}}, 90).result, Load::unknown);

  const Verdict none = loads({cubin("75"), cubin("80"), ptx("100")}, 90);
  EXPECT_EQ(none.obstacle, Obstacle::architecture);
  EXPECT_THAT(none.reason, testing::EndsWith("cubins for sm_75 and sm_80, and PTX for compute_100"));
  EXPECT_EQ(loads(llvm::ArrayRef<Image>(), 90).result, Load::none);

  const Image images[] = {cubin("80"), cubin("90a"), ptx("100")};
  for (const int card : {75, 80, 86, 87, 90, 120})
    EXPECT_EQ(best_load(images, card), loads(images, card).result);
}

TEST(Load, CubinsOutliveMinorVersionsButPtxDoesNot) {
  const Image images[] = {built_by({12, 8}, cubin("80")), built_by({12, 8}, ptx("80"))};
  EXPECT_EQ(loads(images, 86, Version{535}).result, Load::native);
  EXPECT_EQ(loads(images, 86, Version{520}).obstacle, Obstacle::driver_too_old);
  EXPECT_EQ(loads(images, 90, Version{570}).result, Load::jit);
  const Verdict refused = loads(images, 90, Version{535, 104, 5});
  EXPECT_EQ(refused.obstacle, Obstacle::ptx_too_new);
  EXPECT_EQ(refused.driver_needed, 570);
  EXPECT_THAT(refused.reason, testing::EndsWith("needs driver 570 or newer, not 535.104.05"));
}

TEST(Load, ZstdNeedsDriver550) {
  Image image = built_by({12, 9}, cubin("90"));
  image.zstd = true;
  EXPECT_EQ(loads(image, 90, Version{535}).obstacle, Obstacle::driver_too_old);
  EXPECT_EQ(loads(image, 90, Version{550}).result, Load::native);
}

TEST(Load, WhatTheCatalogCannotTellIsUnknown) {
  Image future = ptx("90");
  future.ptx_isa = Version{20, 0};
  EXPECT_EQ(loads(future, 90, Version{580}).obstacle, Obstacle::ptx_too_new);
  EXPECT_EQ(loads(future, 90, Version{900}).result, Load::unknown);
  EXPECT_EQ(loads(built_by({12, 6}, ptx("87")), 87, Version{540, 4}).result, Load::unknown);
}

}  // namespace
}  // namespace kernfit::catalog
