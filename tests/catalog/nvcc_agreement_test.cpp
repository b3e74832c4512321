// The tables and the load rule against every toolkit that is installed.

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "catalog/advice.h"
#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "machine/toolkits.h"
#include "support/workspace.h"

namespace kernfit::catalog {
namespace {

class Nvcc : public testing::Test {
 protected:
  void SetUp() override {
    toolkits_ = machine::find_installed_toolkits();
    llvm::erase_if(toolkits_, [](const auto& toolkit) {
      return toolkit.nvcc.empty() || !find_toolkit(toolkit.version);
    });
    if (toolkits_.empty()) GTEST_SKIP() << "no nvcc of a catalogued version is installed";
    here_.write("k.cu", "__global__ void k() {}\n");
  }

  test::Outcome nvcc(const machine::InstalledToolkit& toolkit, const std::string& arguments) const {
    return here_.run(test::shell_word(toolkit.nvcc) + " " + arguments);
  }

  std::vector<machine::InstalledToolkit> toolkits_;
  test::Workspace here_;
};

TEST_F(Nvcc, AcceptsTheTargetsOfItsRow) {
  for (const auto& toolkit : toolkits_)
    for (const TargetInfo& info : all_targets())
      EXPECT_EQ(nvcc(toolkit, "--dryrun -c k.cu -arch=" + to_string(info.target)).status == 0,
                accepts(toolkit.version, info.target))
          << to_string(info.target) << " in CUDA " << to_string(toolkit.version);
}

TEST_F(Nvcc, HasTheDefaultAndIsaOfItsRow) {
  for (const auto& toolkit : toolkits_) {
    const Toolkit& row = *find_toolkit(toolkit.version);
    EXPECT_THAT(nvcc(toolkit, "-ptx k.cu -o k.ptx && cat k.ptx").out,
                testing::HasSubstr(formatted(".version {0}\n.target {1}\n", to_string(row.ptx_isa),
                                             to_string(row.default_target))));
  }
}

TEST_F(Nvcc, TakesTheAdvisedFlags) {
  const Target targets[] = {{75}, {86}, {90, Suffix::arch}};
  for (const auto& toolkit : toolkits_) {
    if (!accepts(toolkit.version, targets[2])) continue;
    EXPECT_EQ(nvcc(toolkit, "--dryrun -c k.cu " + target_setting(targets, BuildSystem::nvcc)).status, 0);
  }
}

TEST_F(Nvcc, PtxasCompilesThePtxThatIsSaidToLoad) {
  const machine::InstalledToolkit& toolkit = toolkits_.front();
  const std::string ptxas = llvm::sys::path::parent_path(toolkit.nvcc).str() + "/ptxas";
  if (!llvm::sys::fs::exists(ptxas)) GTEST_SKIP() << "there is no " << ptxas;
  const std::vector<Target> targets = targets_of(toolkit.version);
  for (const Target target : targets) {
    if (is_tegra(target.capability)) continue;
    here_.write("k.ptx", formatted(".version {0}\n.target {1}\n.address_size 64\n.entry k() {{ ret; }\n",
                                   to_string(find_toolkit(toolkit.version)->ptx_isa), to_string(target)));
    for (const Target card : targets) {
      // The driver compiles for the card's richest target.
      if (card.suffix != (card.capability >= 90 ? Suffix::arch : Suffix::none)) continue;
      const bool compiles =
          here_.run(formatted("{0} k.ptx -arch={1}", test::shell_word(ptxas), to_string(card))).status == 0;
      EXPECT_EQ(loads({ImageKind::ptx, target}, card.capability).result == Load::jit, compiles)
          << to_string(target) << " on " << to_string(card);
    }
  }
}

}  // namespace
}  // namespace kernfit::catalog
