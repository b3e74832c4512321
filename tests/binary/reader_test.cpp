#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <filesystem>
#include <random>

#include "binary/codec.h"
#include "binary/demangle.h"
#include "binary/summary.h"
#include "samples.h"

namespace kernfit::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each kernel as "total library atomics", or "not counted".
std::map<std::string, std::string> counts_in(llvm::StringRef bytes) {
  std::map<std::string, std::string> counts;
  scan_bytes(bytes, {.fp64 = true}, [&](const Binary& binary) {
    EXPECT_THAT(binary.problems, IsEmpty());
    for (const Kernel* one : ranked_kernels(binary))
      counts[one->symbol.str()] =
          one->counted ? formatted("{0} {1} {2}", one->fp64, one->library, one->atomics) : "not counted";
  });
  return counts;
}

TEST(Images, AreWhatNvccWasAskedFor) {
  for (const auto& file : std::filesystem::directory_iterator(fixture_path("load"))) {
    if (file.path().extension() == ".tsv") continue;
    const std::string name = file.path().stem();
    const auto [toolkit, rest] = llvm::StringRef(name).split('-');
    scan_bytes(fixture("load/" + file.path().filename().string()), {}, [&](const Binary& binary) {
      std::vector<std::string> targets;
      for (const auto& [key, count] : count_images(binary)) targets.push_back(target_name(key));
      EXPECT_EQ(llvm::join(targets, "+"), rest.split('-').first.str()) << name;
      for (const catalog::Image& image : binary.containers.at(0).images) {
        if (image.kind == catalog::ImageKind::cubin)
          EXPECT_EQ(image.toolkit, catalog::parse_version(toolkit)) << name;
        if (rest.contains('-')) EXPECT_EQ(image.zstd, rest.ends_with("zstd")) << name;
      }
      EXPECT_THAT(binary.containers[0].names, ElementsAre("probe")) << name;
    });
  }
}

TEST(Fp64, CountsEqualCuobjdumps) {
  for (const auto& row : fixture_table("fp64/counts.tsv")) {
    const std::string count = counts_in(fixture("fp64/" + row[0] + ".cubin"))[row[1]];
    EXPECT_THAT(count, testing::StartsWith(row[0] == "sm_52" ? "not counted" : row[2] + " "))
        << row[0] << " " << row[1];
  }
}

TEST(Fp64, SetsLibraryRoutinesAndAtomicsApart) {
  for (const std::string target : {"sm_70", "sm_80", "sm_90", "sm_120"}) {
    auto counts = counts_in(fixture("fp64/" + target + ".cubin"));
    EXPECT_EQ(counts["sine"], "3 3 0") << target;
    EXPECT_EQ(counts["stray"], "6 3 0") << target;
    EXPECT_EQ(counts["lookalike"], "6 3 0") << target;
    EXPECT_EQ(counts["atomic"], "0 0 1") << target;
    if (target != "sm_70") EXPECT_EQ(counts["divide"], "26 17 0") << target;
  }
}

constexpr const char* kPtx = R"(// add.f64 {
.version 8.0 /* a comment */
.target sm_80, debug
.extern .func (.param .b64 r) elsewhere (.param .b64 p);
.global .b8 table[2] = {1, 2};
.func (.param .b64 r) helper(.param .b64 p)
{
  fma.rn.f64 %fd1, %fd1, %fd1, %fd1;
}
.visible .entry kernel(.param .f64 p)
.maxntid 64, 1, 1
{
  .reg .f64 %fd<9>;
  ld.shared::cta.v2.f64 {%fd1, %fd2}, [%r1];
  mov.f64 %fd3, %fd1; // mul.f64
  .loc 1 7 3
$L__BB0_1:
  @!%p1 add.f64 %fd1, %fd1, %fd2; mul.f64 %fd1,
      %fd1, %fd1;
  { .reg .b32 t; setp.lt.f64 %p1, %fd1, %fd2; }
  cvt.rn.f64.s64 %fd1, %rd1;
  mul.f64 %fd2, %fd1, 0d3BF921FB54442D19;
  cvt.rn.f32.f64 %f1, %fd2;
  red.global.add.f64 [%rd1], %fd1;
}
.entry clean() { add.f32 %f1, %f1, %f1; }
.file 1 "/src/a//b.py"
)";

TEST(Fp64, CountsPtxHoweverItWasSaved) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : llvm::StringRef(kPtx)) windows += c == '\n' ? "\r\n" : std::string(1, c);
  const std::map<std::string, std::string> expected{
      {"kernel", "6 3 1"}, {"helper", "1 0 0"}, {"clean", "0 0 0"}};
  EXPECT_EQ(counts_in(kPtx), expected);
  EXPECT_EQ(counts_in(windows), expected);
  scan_bytes(kPtx, {.fp64 = true}, [](const Binary& binary) {
    const Site& site = ranked_kernels(binary).at(0)->sites[0];
    EXPECT_EQ(formatted("{0}:{1} {2}", site.origin.file, site.origin.line, site.fp64), "/src/a//b.py:7 3");
  });
}

TEST(Damage, EveryTruncationIsAProblem) {
  for (const char* name : {"load/13.0-sm_80+compute_80.fatbin", "load/13.0-sm_80.cubin"}) {
    const std::string bytes = fixture(name);
    for (size_t size = 0; size + 1 < bytes.size(); size += 7)
      scan_bytes(llvm::StringRef(bytes).take_front(size), {}, [&](const Binary& binary) {
        EXPECT_FALSE(binary.problems.empty()) << name << " cut at " << size;
      });
  }
}

TEST(Damage, AContainerWithoutItsMagicIsNotOverlooked) {
  const std::string one = fixture("load/13.0-sm_80.fatbin");
  scan_bytes(one + "X" + one.substr(1), {}, [](const Binary& binary) {
    EXPECT_THAT(binary.problems, ElementsAre(HasSubstr("not in a container")));
  });
}

TEST(Damage, ACorruptPayloadIsNeverCountedAsZero) {
  std::string bytes = fixture("load/13.0-sm_90a-zstd.fatbin");
  bytes.replace(200, 64, 64, '\x55');
  scan_bytes(bytes, {.fp64 = true}, [](const Binary& binary) {
    EXPECT_THAT(binary.problems, ElementsAre(HasSubstr("sm_90a cubin: corrupt")));
    EXPECT_THAT(ranked_kernels(binary), IsEmpty());
    EXPECT_EQ(count_uncounted(binary).size(), 1U);
  });
}

TEST(Images, OfAnUnknownKindNeverGiveAFailure) {
  std::string bytes = fixture("load/13.0-sm_80.fatbin");
  bytes[16] = 0x40;
  scan_bytes(bytes, {}, [](const Binary& binary) {
    EXPECT_EQ(judge(take_inventory(binary), 90, {}).result, Result::unknown);
  });
}

std::string pack(Codec codec, const std::string& plain) {
  std::string packed(ZSTD_compressBound(plain.size()) + 1024, '\0');
  packed.resize(codec == Codec::zstd
                    ? ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1)
                    : LZ4_compress_default(plain.data(), packed.data(), plain.size(), packed.size()));
  return packed;
}

TEST(Codec, ReadsAnImageTooLargeToHoldInAnyOrder) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::string plain = fixture("fp64/sm_90.cubin");
  while (plain.size() < 17 * kMiB) plain += plain.substr(random() % plain.size(), random() % 3000);
  for (const Codec codec : {Codec::lz4, Codec::zstd}) {
    const std::string packed = pack(codec, plain);
    UnpackBudget budget(40 * kMiB);
    Input input = unpack(codec, packed, plain.size(), budget);
    for (const size_t offset : {plain.size() - 500, size_t{0}, size_t{70'000}, 9 * kMiB})
      EXPECT_TRUE(input.at(offset, 100'000) == llvm::StringRef(plain).substr(offset, 100'000)) << offset;
    input.at(0, 1);
    EXPECT_THAT(input.at(16 * kMiB, 1).str(), IsEmpty());
    EXPECT_THAT(input.error(), HasSubstr("limit of 40 MiB"));
  }
}

TEST(Search, FindsBareAndPackedCubinsAtEveryAlignment) {
  const std::string code = pack(Codec::zstd, fixture("load/13.0-sm_90a.cubin")) + "\x28\xB5\x2F\xFD\177ELF" +
                           fixture("load/13.0-sm_80.cubin") + ".version" +
                           fixture("load/13.2-compute_75.ptx");
  for (size_t padding = 200; padding < 300; ++padding)
    scan_bytes(std::string(padding, 'x') + code, {}, [](const Binary& binary) {
      std::vector<std::string> targets;
      for (const auto& [key, count] : count_images(binary)) targets.push_back(target_name(key));
      EXPECT_THAT(targets, ElementsAre("sm_80", "sm_90a", "compute_75"));
    });
}

TEST(Demangle, LeavesANameThatWouldExplode) {
  EXPECT_EQ(demangled("_Z5scalePfi"), "scale(float*, int)");
  EXPECT_EQ(demangled("__nv_static_27__85a5a1d4_4_a_cu_9f1c2d3e__Z5scalePfi"), "scale(float*, int)");
  std::string bomb = "_Z1f1pIiiE";
  for (const char last : llvm::StringRef("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    bomb += formatted("S_IS{0}_S{0}_E", last);
  EXPECT_EQ(demangled(bomb), bomb);
}

}  // namespace
}  // namespace kernfit::binary
