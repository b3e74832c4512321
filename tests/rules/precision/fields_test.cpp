// Fixes the computations of fixtures/fields.cu at each level, and runs them on their own data as host C++,
// beside the unfixed code in long double.
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "base/error.h"
#include "base/files.h"
#include "support/analysis.h"

namespace kernfit::test {
namespace {

using report::Safety;

std::string fixture(const std::string& name) {
  return llvm::cantFail(base::read_file(source_path("tests/rules/precision/fixtures/" + name)));
}

struct Kernel {
  std::string name;
  bool is_trap = false;
  std::string outside;  // a word of the assumption that its data breaks
  std::string data;
  unsigned line = 0;
  std::optional<Safety> level = Safety::safe;  // the worst of its fixes; nothing if a finding has none
  std::string assumptions;
  size_t findings = 0;
};

std::vector<Kernel> kernels_in(llvm::StringRef text) {
  const llvm::Regex heading("^// (accident|trap)( outside ([a-z]+))?: (.*)");
  std::vector<Kernel> kernels;
  unsigned number = 0;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (llvm::SmallVector<llvm::StringRef> parts; heading.match(line, &parts))
      kernels.push_back({"", parts[1] == "trap", parts[3].str(), parts[4].str(), number});
    if (line.starts_with("__device__")) kernels.back().name = line.split('(').first.rsplit(' ').second;
  }
  return kernels;
}

void add_findings(const Analysis& analysis, std::vector<Kernel>& kernels) {
  for (const report::Finding& finding : analysis.findings) {
    Kernel& kernel = llvm::partition_point(
        kernels, [&](const Kernel& each) { return each.line < finding.where.line; })[-1];
    ++kernel.findings;
    kernel.level = finding.fix && kernel.level ? std::optional(std::max(*kernel.level, finding.fix->safety))
                                               : std::nullopt;
    if (finding.fix) kernel.assumptions += finding.fix->assumption;
  }
}

TEST(Fields, NoFixHarmsAKernelInsideWhatItClaims) {
  if (!has_program("g++")) GTEST_SKIP() << "needs g++";
  const Workspace folder;
  const std::string text = fixture("fields.cu");
  std::vector<Kernel> kernels = kernels_in(text);
  const auto arguments = [](llvm::StringRef name) {
    return name.str() + ".cu --select accidental-double -- -arch=sm_80";
  };
  folder.write("written.cu", text);
  add_findings(analyse(folder, arguments("written"), Headers::builtin), kernels);
  for (const Safety level : {Safety::rounding, Safety::likely, Safety::unsafe}) {
    folder.write(to_string(level).str() + ".cu", text);
    fix(folder, arguments(to_string(level)), level, Headers::builtin);
  }
  std::string cases;
  for (const Kernel& kernel : kernels) cases += formatted("CASE({0}, {1})\n", kernel.name, kernel.data);
  folder.write("cases.inc", cases);
  folder.write("compare.cpp", fixture("compare_fields.cu"));
  const Outcome outcome =
      folder.run("g++ -std=c++20 -w -ffp-contract=off compare.cpp -o compare && ./compare");
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  std::map<std::string, size_t> counts;
  for (const Kernel& kernel : kernels) {
    const auto is_harmed = [&](const char* level) {
      return llvm::StringRef(outcome.out).contains(formatted("{0} harms {1}\n", level, kernel.name));
    };
    const std::string kind = kernel.is_trap ? "traps" : "accidents";
    ++counts[kind];
    counts[kind + "_reported"] += kernel.findings > 0;
    counts[kind + "_rounding"] += kernel.findings > 0 && kernel.level && *kernel.level <= Safety::rounding;
    counts[kind + "_likely"] += kernel.findings > 0 && kernel.level && *kernel.level <= Safety::likely;
    counts[kind + "_harmed_by_likely"] += is_harmed("likely");
    counts[kind + "_harmed_by_unsafe"] += is_harmed("unsafe");
    EXPECT_FALSE(is_harmed("rounding")) << kernel.name;
    if (is_harmed("likely"))
      EXPECT_TRUE(!kernel.outside.empty() && llvm::StringRef(kernel.assumptions).contains(kernel.outside))
          << kernel.name << " is harmed, and assumes that " << kernel.assumptions;
  }
  for (const auto& [name, count] : counts) RecordProperty(name, static_cast<int>(count));
  EXPECT_GE(kernels.size(), 200U);
  // The traps are real: forcing the fixes harms nearly all of them.
  EXPECT_GE(counts["traps_harmed_by_unsafe"], 90U);
  EXPECT_GE(counts["accidents_rounding"], counts["accidents"] / 2);
  EXPECT_GE(counts["accidents_likely"], counts["accidents"] * 85 / 100);
}

}  // namespace
}  // namespace kernfit::test
