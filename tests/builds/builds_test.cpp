#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "project.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kLists =
    "project(p CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 70-real)\nadd_library(t "
    "a.cu)\ntarget_compile_definitions(t PRIVATE N=4)\n";

std::string database(int capability) {
  return formatted(
      R"([{{"directory": ".", "file": "../a.cu", "command": "ccache nvcc -DREAL -gencode arch=compute_{0},code=sm_{0} -c ../a.cu"}])",
      capability);
}

std::string error_of(const builds::BuildQuery& query) {
  return llvm::toString(builds::read_builds(query).takeError());
}

TEST(Builds, ADatabaseIsTheTruthAndTheBuildFileTheLocation) {
  const Project project({{"CMakeLists.txt", kLists}, {"build/compile_commands.json", database(70)}});
  EXPECT_THAT(project.unit().flags.macros, ElementsAre("-DREAL"));
  EXPECT_TRUE(project.unit().flags.complete);
  EXPECT_TRUE(builds::add_targets(project.unit().targets, images("sm_90")));

  project.write("build/compile_commands.json", database(80));
  EXPECT_EQ(project.targets(), "sm_80");
  EXPECT_EQ(project.place(project.unit().targets.where), "CMakeLists.txt:2:30");
  EXPECT_FALSE(builds::add_targets(project.unit().targets, images("sm_90")));
}

TEST(Builds, AWrapperInADatabaseMaySetTargets) {
  EXPECT_EQ(Project({{"compile_commands.json",
                      R"([{"directory": ".", "file": "a.cu", "arguments": ["wrap.sh", "a.cu"]}])"}})
                .targets(),
            "unknown");
}

TEST(Builds, ABrokenDatabaseIsAnErrorThatNamesItAndTheCause) {
  for (const auto& [text, cause] : {std::pair<std::string, const char*>("[\n{", "json:2: not valid JSON"),
                                    {"{}", "expected a JSON array"},
                                    {R"([{"file": "a.cu"}])", "entry 1 has no \"directory\""},
                                    {std::string(5000, '['), "nested deeper"}})
    EXPECT_THAT(error_of(Project({{"compile_commands.json", text}}).query()),
                testing::AllOf(HasSubstr("compile_commands.json"), HasSubstr(cause)));
  const Project project({});
  builds::BuildQuery query = project.query();
  query.build_dir = project.path("absent");
  EXPECT_THAT(error_of(query), HasSubstr("absent: no such build folder"));
}

TEST(Builds, IndependentBuildsAreEachChecked) {
  EXPECT_EQ(
      Project({{"CMakeLists.txt", kLists}, {"Makefile", "all:\n\tnvcc -arch=compute_80 a.cu\n"}}).targets(),
      "sm_70 | compute_80");
  EXPECT_EQ(Project({{"CMakeLists.txt", kLists},
                     {"Makefile", "# CMAKE generated file: DO NOT EDIT!\nall:\n\tnvcc a.cu\n"}})
                .targets(),
            "sm_70");
}

TEST(Builds, GivenFlagsAddToTheBuildsAndReplaceItsTargets) {
  const Project project({{"CMakeLists.txt", kLists}});
  builds::BuildQuery query = project.query();
  query.flags = {"-DM", "-arch=compute_90"};
  const flags::Unit unit = llvm::cantFail(builds::read_builds(query)).units.at(0);
  EXPECT_THAT(unit.flags.macros, ElementsAre("-DN=4", "-DM"));
  EXPECT_EQ(describe(unit.targets), "compute_90");
  EXPECT_EQ(unit.targets.origin, flags::TargetOrigin::flags);
}

TEST(Builds, AFileThatIsNotCompiledBorrowsFromANeighbour) {
  const Project project({{"CMakeLists.txt", kLists},
                         {"a.cu", "#include \"part.cu\"\n"},
                         {"part.cu", ""},
                         {"spare.cu", ""},
                         {"inc/h.cuh", ""}});
  EXPECT_EQ(project.targets("part.cu"), "sm_70");
  EXPECT_EQ(project.targets("spare.cu"), "unknown");
  builds::BuildQuery query = project.query();
  query.roots = query.files = {base::real_path(project.path("inc/h.cuh"))};
  const flags::Unit header = llvm::cantFail(builds::read_builds(query)).units.at(0);
  EXPECT_EQ(describe(header.targets), "sm_70");
  EXPECT_THAT(header.flags.macros, ElementsAre("-DN=4"));
}

TEST(Builds, AFolderMayHaveWildcardsInItsName) {
  const Project project(
      {{"v[2]/b.cu", ""},
       {"v[2]/Makefile",
        "all: $(patsubst %.cu,%.o,$(wildcard *.cu))\n%.o: %.cu\n\tnvcc -arch=compute_70 -c $<\n"}});
  EXPECT_EQ(project.targets("v[2]/b.cu"), "compute_70");
}

TEST(Builds, AnEndlessListOfTargetsIsUnknown) {
  std::string flags;
  for (int i = 0; i <= 1000; ++i) flags += " -gencode arch=compute_70,code=sm_70";
  EXPECT_EQ(Project({{"b.sh", "nvcc a.cu" + flags}}).targets(), "unknown");
}

TEST(Builds, WithoutABuildNoTargetIsGuessed) { EXPECT_EQ(Project({}).targets(), "unknown"); }

// Fixes a project with the real program, builds it, and lists the cubins of its binary. Each holds the
// command line that ptxas made it with.
std::string cubins_after_fix(const Files& files, const std::string& build) {
  const Project project(files);
  const Outcome outcome = project.run("kernfit check --fix --gpu 7.5 . >&2; (" + build +
                                      ") >&2 && grep -aoE 'arch sm_[0-9]+' t | cut -c6- | sort -u | xargs");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(FixedBuilds, ReallyHoldTheirTargets) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  EXPECT_EQ(
      cubins_after_fix({{"CMakeLists.txt",
                         "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\n"
                         "set(CMAKE_CUDA_ARCHITECTURES 8.0 CACHE STRING \"\")\nadd_executable(t a.cu)\n"}},
                       "cmake -G Ninja . && ninja"),
      "sm_75 sm_80\n");
  EXPECT_EQ(cubins_after_fix({{"Makefile", "ARCH = -arch=sm_80\nt: a.cu\n\tnvcc -c -o $@ $<\n"}}, "make"),
            "sm_75 sm_80\n");
}

TEST(Builds, TargetsFromTheEnvironmentSaySo) {
  const Project project({{"CMakeLists.txt", "project(p CUDA)\nadd_library(t a.cu)\n"}});
  EXPECT_THAT(project.run("CUDAARCHS=90 kernfit check --format json").out,
              testing::HasSubstr("by CUDAARCHS in kernfit's environment"));
}

}  // namespace
}  // namespace kernfit::test
