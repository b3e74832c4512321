#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;

constexpr const char* kFix = "kernfit check --fix --toolkit 12.4 --gpu 7.5 .";

std::string makefile(const std::string& flags) { return flags + "\na.o:\n\tnvcc $(F) -c a.cu\n"; }

TEST(EditVerifier, AFixThatBreaksTheBuildOrDoesNothingIsNotWritten) {
  for (const auto& [name, text] : {
           std::pair("Makefile", makefile("F = $(or $(X),-arch=sm_86)")),
           {"Makefile", makefile("F = $(firstword -arch=sm_86 -O3)")},
           {"b.sh", "for a in -arch=sm_86; do nvcc $a a.cu; done\n"},
           {"CMakeLists.txt",
            "project(p CUDA)\nset(A 86)\nstring(REPLACE . \"\" CMAKE_CUDA_ARCHITECTURES ${A})\nadd_library(t "
            "a.cu)\n"},
       }) {
    const Project project({{name, text}});
    EXPECT_THAT(project.run("kernfit check --format sarif --toolkit 12.4 --gpu 7.5").out,
                testing::AllOf(HasSubstr("gpu-not-covered"), testing::Not(HasSubstr("artifactChanges"))))
        << text;
    EXPECT_THAT(project.run(kFix).out, HasSubstr("no fix is offered")) << text;
    EXPECT_EQ(project.read(name), text);
  }
}

TEST(EditVerifier, TheFixesBesideAFailingOneAreWritten) {
  const std::string failing = makefile("F = $(or $(X),-arch=sm_86)");
  const Project project({{"Makefile", failing},
                         {"b/Makefile", makefile("F = -arch=sm_86")},
                         {"b/a.cu", "__global__ void k() {}\n"}});
  project.run(kFix);
  EXPECT_EQ(project.read("Makefile"), failing);
  EXPECT_THAT(project.targets("b/a.cu"), HasSubstr("sm_75"));
}

TEST(EditVerifier, ACacheDoesNotHideWhatAFixDoes) {
  const Project project(
      {{"CMakeLists.txt",
        "set(CMAKE_CUDA_ARCHITECTURES 86 CACHE STRING \"\")\nproject(p CUDA)\nadd_library(t a.cu)\n"},
       {"build/CMakeCache.txt", "CMAKE_CUDA_ARCHITECTURES:STRING=86\n"}});
  project.run(kFix);
  EXPECT_THAT(project.read("CMakeLists.txt"), HasSubstr(" 86 75 CACHE"));
}

}  // namespace
}  // namespace kernfit::test
