#include <gmock/gmock.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <random>
#include <set>

#include "base/jobs/cache.h"
#include "base/jobs/serial.h"
#include "base/jobs/workers.h"
#include "support/workspace.h"

namespace kernfit::base {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Sample {
  std::string name;
  std::optional<double> weight;
  std::vector<std::pair<int, bool>> pairs;
  std::map<std::string, std::set<int>> groups;

  bool operator==(const Sample&) const = default;
};

TEST(Serial, ReturnsWhatItWasGiven) {
  const Sample sample{std::string("a\0b", 3), 0.5, {{-1, true}, {2, false}}, {{"x", {1, 2}}, {"", {}}}};
  EXPECT_TRUE(from_bytes<Sample>(to_bytes(sample)) == sample);
}

TEST(Serial, KeepsNeighboursApart) {
  EXPECT_NE(to_bytes(std::string("ab"), std::string("c")), to_bytes(std::string("a"), std::string("bc")));
}

// Each block is filled with a byte of its own, so two that overlap would show.
std::string churn(std::vector<std::pair<char*, size_t>>& blocks, unsigned seed) {
  std::mt19937 random(seed);
  for (int round = 0; round < 4000; ++round) {
    const size_t index = random() % blocks.size();
    auto& [block, size] = blocks[index];
    const size_t wanted = (size_t{1} << random() % (round % 100 == 0 ? 24 : 14)) + random() % 33;
    size_t kept = std::min(size, wanted);
    char expected = static_cast<char>(index);
    if (random() % 2 == 0) {
      block = static_cast<char*>(llvm::safe_realloc(block, wanted));
    } else {
      std::free(std::exchange(block, static_cast<char*>(llvm::safe_calloc(wanted, 1))));
      kept = wanted;
      expected = 0;
    }
    if (reinterpret_cast<uintptr_t>(block) % alignof(std::max_align_t) != 0) return "misaligned";
    if (llvm::StringRef(block, kept).find_first_not_of(expected) != llvm::StringRef::npos)
      return "overwritten";
    std::memset(block, static_cast<char>(index), size = wanted);
  }
  return "intact";
}

TEST(Workers, BlocksKeepTheirBytesThroughNestedJobs) {
  std::vector<std::pair<char*, size_t>> blocks(100);
  std::string results = churn(blocks, 1);
  const Workers workers(1);
  const auto collect = [&](size_t, llvm::Expected<std::string> result) {
    results = result ? *result : toString(result.takeError());
  };
  const auto inner = [&](size_t) { return results + " " + churn(blocks, 3); };
  const auto outer = [&](size_t) {
    results += " " + churn(blocks, 2);
    workers.run(1, inner, collect);
    return results + " " + churn(blocks, 4);
  };
  workers.run(1, outer, collect);
  EXPECT_EQ(results, "intact intact intact intact");
  for (char* block : llvm::make_first_range(blocks)) std::free(block);
}

TEST(Workers, ACrashLosesOneJob) {
  std::vector<std::string> results(3);
  Workers(2).run(
      3,
      [](size_t job) {
        if (job == 1) std::raise(SIGSEGV);
        return std::string(job << 20, 'x');
      },
      [&](size_t job, llvm::Expected<std::string> bytes) {
        results[job] = bytes ? std::to_string(bytes->size()) : llvm::toString(bytes.takeError());
      });
  EXPECT_THAT(results, ElementsAre("0", HasSubstr("Segmentation fault"), "2097152"));
}

TEST(Workers, TheWidthBoundsJobsOfJobs) {
  struct Counts {
    std::atomic<int> at_work, most, reported;
  };
  auto& counts =
      *new (mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Counts;
  const Workers workers(3, [&](size_t more) { counts.reported += static_cast<int>(more); });
  const auto ignore = [](size_t /*job*/, llvm::Expected<std::string> bytes) {
    llvm::cantFail(std::move(bytes));
  };
  const auto leaf = [&](size_t /*job*/) {
    const int now = ++counts.at_work;
    for (int most = counts.most; most < now && !counts.most.compare_exchange_weak(most, now);) continue;
    usleep(1000);
    --counts.at_work;
    workers.report_progress();
    return std::string();
  };
  workers.run(4, [&](size_t /*job*/) { return workers.run(10, leaf, ignore), std::string(); }, ignore);
  EXPECT_LE(counts.most, 3);
  EXPECT_EQ(counts.reported, 40);
}

TEST(Cache, ADamagedEntryIsAMiss) {
  const test::Workspace folder;
  const Cache cache(folder.path("cache"));
  for (const char* damage : {"printf X | dd of=$f conv=notrunc", "truncate -s 9 $f", ": > $f"}) {
    cache.store("key", "some bytes");
    EXPECT_EQ(cache.load("key").bytes, "some bytes");
    folder.run(std::string("f=$(echo cache/*); ") + damage);
    EXPECT_FALSE(cache.load("key")) << damage;
  }
}

TEST(Cache, TrimmingKeepsWhatWasUsedLast) {
  const test::Workspace folder;
  const Cache cache(folder.path("cache"));
  for (const char* key : {"a", "b", "c"}) cache.store(key, std::string(5000, 'x'));
  folder.run("touch -d yesterday cache/*");
  EXPECT_TRUE(cache.load("b"));
  cache.trim(10000);
  EXPECT_FALSE(cache.load("a"));
  EXPECT_TRUE(cache.load("b"));
  EXPECT_FALSE(cache.load("c"));
}

}  // namespace
}  // namespace kernfit::base
