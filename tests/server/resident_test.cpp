// A resident's answer must be that of an analysis from scratch, wherever the text was edited.
#include "server/resident.h"

#include <gmock/gmock.h>
#include <poll.h>

#include <random>

#include "base/error.h"
#include "base/jobs/serial.h"
#include "cli/session_options.h"
#include "frontend/parser/growing_file.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

constexpr llvm::StringLiteral kCode = R"(#include <cassert>
#include "scale.h"
struct Pair { float a, b; }
pair;
__device__ float twice(float x) { assert(x > 0); return x * 0.3; }
#if __CUDA_ARCH__ >= 800
__device__ int sum(int x) { return __reduce_add_sync(~0u, x); }
#else
__device__ int sum(int x) { return x; }
#endif
namespace outer::inner {
extern "C" {
__global__ void first(float* v) { *v = twice(*v) * SCALE; }
}
template <class T> __global__ void second(T* v) {
  static_assert(__LINE__ >= 16);
  *v = *v * 0.7 + sum(1);
}
namespace {
float* data;
}
void launch() { second<<<1, 2048>>>(data); }
}
)";

std::vector<std::string> findings_in(const server::Review& review) {
  std::vector<std::string> lines;
  lines.reserve(review.findings.size());
  for (const report::Finding& finding : review.findings) lines.push_back(base::to_bytes(finding));
  return lines;
}

TEST(Resident, AgreesWithAnAnalysisFromScratch) {
  const Workspace folder;
  folder.write("scale.h", "#pragma once\n#define SCALE 0.1\n");
  const std::string path = base::real_path(folder.path("k.cu"));
  base::FileStore store;
  store.set_overlay(path, kCode.str());
  const auto make_session = [](const std::string& file, const base::FileStore& /*store*/) {
    return cli::session_of(
        {.options = {{"--no-cache", {"true"}}}, .operands = {file}, .after_dashes = {"-arch=sm_80"}},
        /*will_return=*/true);
  };
  server::Document document(path, make_session, store);
  const server::Review first = document.review(store);
  ASSERT_GE(first.findings.size(), 4U);
  server::Resident resident(document, first.parses, store, kCode.size());
  while (!resident.is_ready()) poll(nullptr, 0, 10);

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::string text = kCode.str();
  const size_t start = text.find("struct");
  for (const char* typed : {"\n", " ", "// }\n", "\n\n", "  ", "oops ", "\n", "{", " ", "\n", "} }", "\n"}) {
    std::string edited = text;
    edited.insert(text.rfind('\n', start + random() % (text.size() - start)) + 1, typed);
    store.set_overlay(path, edited);
    ASSERT_TRUE(resident.suits(first.parses, edited));
    const std::optional<std::string> answer = resident.review(edited).answer();
    ASSERT_TRUE(answer);
    EXPECT_EQ(findings_in(base::from_bytes<server::Review>(*answer)), findings_in(document.review(store)))
        << edited;
    if (llvm::StringRef(typed).trim().empty()) text = edited;
  }
  EXPECT_FALSE(resident.suits(first.parses, "#include <vector>\n" + text));
}

TEST(Resident, StopsOnlyBetweenDeclarations) {
  const auto line_before = [](llvm::StringRef place) {
    return kCode.substr(frontend::boundary_before(kCode, kCode.find(place))).split('\n').first.str();
  };
  EXPECT_THAT(line_before("* 0.7"), testing::StartsWith("template <class T>"));
  EXPECT_THAT(line_before("SCALE;"), testing::StartsWith("__global__ void first"));
  EXPECT_THAT(line_before("scale.h"), "#include \"scale.h\"");
}

}  // namespace
}  // namespace kernfit::test
