#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

const std::string kHead = "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\n";
const std::string kTarget = "add_executable(t a.cu)\n";

TEST(CMake, FollowsTheLanguage) {
  expect_targets(
      "CMakeLists.txt", kHead,
      {
          {"", "default"},
          {"SET (CMAKE_CUDA_ARCHITECTURES # one\n 70-real #[[two]] 80-virtual)", "compute_80 sm_70"},
          {"set(CMAKE_CUDA_ARCHITECTURES OFF)", "default"},
          {R"(set(A -X="\"a b\"" c))"
           "\nset(CMAKE_CUDA_ARCHITECTURES 70-real)",
           "sm_70"},
          {"add_definitions(-arch=sm_35)\nremove_definitions(-arch=sm_35)", "default"},
          {"set(CMAKE_CUDA_ARCHITECTURES 8.6)", "malformed:8.6"},
          {"set(CMAKE_CUDA_ARCHITECTURES all-major)", "compute_90 sm_50 sm_60 sm_70 sm_80 sm_90"},
          {"list(APPEND CMAKE_CUDA_ARCHITECTURES 80-real)", "compute_52 sm_52 sm_80"},
          {"string(APPEND CMAKE_CUDA_FLAGS \" -gencode \\\narch=compute_80,code=sm_80\")",
           "compute_52 sm_52 sm_80"},
          {"function(f out)\n set(${out} ${ARGN} PARENT_SCOPE)\nendfunction()\nf(CMAKE_CUDA_ARCHITECTURES "
           "70-real)",
           "sm_70"},
          {"function(f)\n set(CMAKE_CUDA_ARCHITECTURES 70)\nendfunction()\nf()", "default"},
          {"macro(m)\n cmake_parse_arguments(A \"\" \"\" SM ${ARGN})\n set(CMAKE_CUDA_ARCHITECTURES "
           "${A_SM})\nendmacro()\nm(SM 70-real)",
           "sm_70"},
          {"set(CMAKE_CUDA_ARCHITECTURES \"\")\nforeach(n RANGE 7 9)\n math(EXPR a \"${n} * 10\")\n if(a "
           "GREATER 80)\n  break()\n endif()\n"
           " list(APPEND CMAKE_CUDA_ARCHITECTURES ${a}-real)\nendforeach()",
           "sm_70 sm_80"},
          {"string(REGEX REPLACE \"([0-9])\\\\.([0-9])\" \"\\\\1\\\\2-real\" CMAKE_CUDA_ARCHITECTURES "
           "\"7.5;8.6\")",
           "sm_75 sm_86"},
          {"if(WIN32 OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)\n set(CMAKE_CUDA_ARCHITECTURES "
           "35)\nelseif(NOT (A AND B))\n"
           " set(CMAKE_CUDA_ARCHITECTURES 90-real)\nendif()",
           "sm_90"},
          {"if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.18)\n set(CMAKE_CUDA_ARCHITECTURES 90-real)\nendif()",
           "sm_90"},
      },
      kTarget);
}

TEST(CMake, SaysUnknownOnlyWhereTargetsDependOnTheMachine) {
  expect_targets(
      "CMakeLists.txt", kHead + "find_package(MPI)\nset(CMAKE_CUDA_ARCHITECTURES 70-real)\n",
      {
          {"set(CMAKE_CUDA_ARCHITECTURES native)", "unknown"},
          {"set(CMAKE_CUDA_ARCHITECTURES ${GIVEN_BY_THE_USER})", "unknown"},
          {"execute_process(COMMAND probe OUTPUT_VARIABLE CMAKE_CUDA_ARCHITECTURES)", "unknown"},
          {"cmake_language(EVAL CODE \"set(CMAKE_CUDA_ARCHITECTURES 80)\")", "unknown"},
          {"set(X a)\ncmake_path(GET P FILENAME X)\nif(X STREQUAL a)\nset(CMAKE_CUDA_ARCHITECTURES "
           "35)\nendif()",
           "unknown"},
          {"rapids_cuda_init_architectures(p)", "unknown"},
          {"if(MPI_FOUND)\n list(APPEND CMAKE_CUDA_ARCHITECTURES 80)\nendif()", "unknown"},
          {"if(MPI_FOUND)\n string(APPEND CMAKE_CUDA_FLAGS \" -arch=sm_80\")\nendif()", "unknown"},
          {"function(f)\n if(MPI_FOUND)\n  return()\n endif()\n set(CMAKE_CUDA_ARCHITECTURES 80 "
           "PARENT_SCOPE)\nendfunction()\nf()",
           "unknown"},
          {"if(MPI_FOUND)\n string(APPEND CMAKE_CUDA_FLAGS \" -DMPI ${MPI_CXX_FLAGS}\")\nendif()", "sm_70"},
          {"if(NOT MPI_FOUND)\n return()\nendif()\nset(CMAKE_CUDA_ARCHITECTURES 80-real)", "sm_80"},
          {"if(MPI_FOUND)\n set(CMAKE_CUDA_ARCHITECTURES 80-real)\nelse()\n message(FATAL_ERROR no)\nendif()",
           "sm_80"},
      },
      kTarget);
}

TEST(CMake, ReadsProperties) {
  expect_targets(
      "CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(p CUDA)\n" + kTarget,
      {
          {"set_property(TARGET t PROPERTY CUDA_ARCHITECTURES 70-real)\nset_property(TARGET t APPEND "
           "PROPERTY CUDA_ARCHITECTURES 80-real)",
           "sm_70 sm_80"},
          {"set_target_properties(t PROPERTIES CUDA_ARCHITECTURES \"70-real;80-real\")", "sm_70 sm_80"},
          {"target_compile_options(t PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_70> "
           "$<$<CONFIG:Debug>:-arch=sm_50>)",
           "compute_70 sm_70"},
          {"add_library(i INTERFACE)\ntarget_compile_options(i INTERFACE \"SHELL:-arch "
           "sm_70\")\ntarget_link_libraries(t i)",
           "compute_70 sm_70"},
          {"set_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS -arch=compute_70)", "compute_70"},
          {"set(CMAKE_CUDA_FLAGS -arch=compute_70)", "compute_70"},
      });
}

TEST(CMake, FindCudaKeepsAQuotedMacroWhole) {
  const Project project({{"CMakeLists.txt",
                          "project(p)\nfind_package(CUDA)\nset(CUDA_NVCC_FLAGS -DNAME=\"two words\" -DB)\n"
                          "cuda_add_library(t a.cu)\n"},
                         {"a.cu", ""}});
  EXPECT_THAT(project.unit("a.cu").flags.macros, ElementsAre("-DNAME=\"two words\"", "-DB"));
}

TEST(CMake, ReadsFindCudaAndCustomCommands) {
  expect_targets(
      "CMakeLists.txt", "project(p)\nfind_package(CUDA)\n",
      {
          {"set(CUDA_NVCC_FLAGS \"${CUDA_NVCC_FLAGS} -O3 -arch=sm_70\")\ncuda_add_executable(t a.cu)",
           "compute_70 sm_70"},
          {"cuda_add_library(t a.cu OPTIONS -gencode arch=compute_70,code=sm_70 DEBUG -arch=sm_50)", "sm_70"},
          {"cuda_select_nvcc_arch_flags(F 7.0 8.6+PTX)\nlist(APPEND CUDA_NVCC_FLAGS ${F})\ncuda_compile(o "
           "a.cu)",
           "compute_86 sm_70 sm_86"},
          {"cuda_select_nvcc_arch_flags(CUDA_NVCC_FLAGS Auto)\ncuda_compile(o a.cu)", "unknown"},
          {"add_custom_command(OUTPUT a.ptx COMMAND ${CUDA_NVCC_EXECUTABLE} -ptx -arch=sm_70 "
           "${CMAKE_SOURCE_DIR}/a.cu DEPENDS x)",
           "compute_70"},
      });
}

TEST(CMake, TracesFlagsThroughIncludesAndSubdirectories) {
  const Project project(
      {{"CMakeLists.txt", kHead +
                              "list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)\ninclude(Cards)\n"
                              "option(WITH_GPU \"\" OFF)\nadd_definitions(-DTOP)\nif(WITH_GPU)\n "
                              "add_subdirectory(lib)\nendif()\n"},
       {"cmake/Cards.cmake",
        "set(CARDS 70\n  86)\nset(CMAKE_CUDA_ARCHITECTURES ${CARDS})\nset(CMAKE_CUDA_STANDARD 20)\n"},
       {"lib/CMakeLists.txt",
        "file(GLOB_RECURSE S *.cu)\nadd_library(l ${S})\ntarget_include_directories(l PUBLIC inc)\n"
        "target_compile_definitions(l PRIVATE N=4 INTERFACE OTHERS)\n"},
       {"lib/deep/b.cu", ""}});
  const flags::Unit unit = project.unit("lib/deep/b.cu");
  EXPECT_EQ(project.place(unit.targets.entries.at(1).where), "cmake/Cards.cmake:2:3");
  EXPECT_EQ(unit.targets.configuration, "-DWITH_GPU=ON");
  EXPECT_THAT(unit.flags.macros, ElementsAre("-DN=4", "-DTOP"));
  EXPECT_THAT(unit.flags.include_dirs, ElementsAre(EndsWith("/lib/inc")));
  EXPECT_EQ(unit.flags.standard, "c++20");
}

TEST(CMake, ChoosesCudaAmongBackEnds) {
  const Project project(
      {{"CMakeLists.txt",
        kHead +
            "set(KIND cpu CACHE STRING \"\")\nset_property(CACHE KIND PROPERTY STRINGS cpu cuda)\n"
            "if(KIND STREQUAL cuda)\n" +
            kTarget + "endif()\n"}});
  EXPECT_EQ(project.unit().targets.configuration, "-DKIND=cuda");
}

TEST(CMake, ReadsEachPresetThatDiffers) {
  const Project project(
      {{"CMakeLists.txt", kHead + kTarget}, {"CMakePresets.json", R"({"version": 3, "configurePresets": [
{"name": "base", "hidden": true, "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": "70-real"}},
{"name": "debug", "inherits": "base"}, {"name": "release", "inherits": ["base"]},
{"name": "new", "inherits": "base", "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": {"value": "90-real"}}}]})"}});
  EXPECT_EQ(project.targets(), "sm_70 | sm_90");
  EXPECT_EQ(project.place(project.builds().units[1].targets.where), "CMakePresets.json:4:95");
}

TEST(CMake, PresetsThatTurnCudaOffHideNoOthers) {
  const Project project(
      {{"CMakeLists.txt", "project(p CXX)\noption(USE_CUDA \"\" ON)\nif(USE_CUDA)\nenable_language(CUDA)\n" +
                              kTarget + "endif()\n"},
       {"CMakePresets.json", R"({"version": 3, "configurePresets": [
{"name": "a", "cacheVariables": {"USE_CUDA": "OFF", "HIP_ARCH": "gfx908"}},
{"name": "b", "cacheVariables": {"USE_CUDA": "OFF", "HIP_ARCH": "gfx942"}},
{"name": "c", "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": "90-real"}}]})"}});
  EXPECT_EQ(project.targets(), "sm_90");
}

TEST(CMake, AListWithDoubtfulItemsStillHasItsOthers) {
  const auto sets_if = [](const std::string& item) {
    return Project({{"CMakeLists.txt",
                     kHead +
                         "find_package(MPI)\nset(L a)\nif(MPI_FOUND)\nlist(APPEND L b)\nendif()\n"
                         "set(CMAKE_CUDA_ARCHITECTURES 70-real)\nif(" +
                         item + " IN_LIST L)\nset(CMAKE_CUDA_ARCHITECTURES 80-real)\nendif()\n" + kTarget}})
        .targets();
  };
  EXPECT_EQ(sets_if("a"), "sm_80");
  EXPECT_THAT(sets_if("b"), testing::StartsWith("unknown"));
  EXPECT_EQ(sets_if("c"), "sm_70");
}

TEST(CMake, AnUnknownOperandLeavesAListInDoubt) {
  expect_targets("CMakeLists.txt",
                 kHead +
                     "execute_process(COMMAND probe OUTPUT_VARIABLE U)\nset(L a b)\nset(ITEM "
                     "a)\nset(CMAKE_CUDA_ARCHITECTURES 70-real)\n",
                 {{"", "sm_80"},
                  {"set(L \"a;;b\")\nset(ITEM \"\")", "sm_80"},
                  {"list(REMOVE_ITEM L \"${U}\")", "unknown"},
                  {"string(REPLACE \"${U}\" z L \"${L}\")", "unknown"}},
                 "if(\"${ITEM}\" IN_LIST L)\nset(CMAKE_CUDA_ARCHITECTURES 80-real)\nendif()\n" + kTarget);
}

TEST(CMake, ThousandsOfTargetsMayKeepListsOfThemselves) {
  const Project project({{"CMakeLists.txt", kHead + R"(find_package(MPI)
set(CMAKE_CUDA_ARCHITECTURES 70-real)
function(add_sample name)
  if(NOT MPI_FOUND)
    return()
  endif()
  get_property(all GLOBAL PROPERTY SAMPLES)
  list(APPEND all sample_number_${name})
  set_property(GLOBAL PROPERTY SAMPLES "${all}")
  set(last ${name} PARENT_SCOPE)
endfunction()
foreach(n RANGE 2000)
  add_sample(${n})
endforeach()
)" + kTarget}});
  EXPECT_THAT(project.findings(), IsEmpty());
  EXPECT_EQ(project.targets(), "sm_70");
}

TEST(CMake, WhatAFunctionSetsAfterADoubtfulReturnIsInDoubt) {
  expect_targets("CMakeLists.txt",
                 kHead +
                     "find_package(MPI)\nset(CMAKE_CUDA_ARCHITECTURES 70-real)\n"
                     "function(f)\nif(MPI_FOUND)\nreturn()\nendif()\n",
                 {{"set(CMAKE_CUDA_ARCHITECTURES 80-real)", "sm_70"},
                  {"set(CMAKE_CUDA_ARCHITECTURES 80-real PARENT_SCOPE)", "unknown"}},
                 "\nendfunction()\nf()\n" + kTarget);
}

TEST(CMake, ACacheOutranksADefaultButNotAPlainSet) {
  const std::string cache = "# comment\nCMAKE_CUDA_ARCHITECTURES:STRING=90-real\n";
  EXPECT_EQ(
      Project({{"CMakeLists.txt", "set(CMAKE_CUDA_ARCHITECTURES 70 CACHE STRING \"\")\n" + kHead + kTarget},
               {"build/CMakeCache.txt", cache}})
          .targets(),
      "sm_90");
  EXPECT_EQ(Project({{"CMakeLists.txt", kHead + "set(CMAKE_CUDA_ARCHITECTURES 70-real)\n" + kTarget},
                     {"build/CMakeCache.txt", cache}})
                .targets(),
            "sm_70");
}

TEST(CMake, NeverEditsTheCache) {
  const Project project({{"CMakeLists.txt", kHead + kTarget},
                         {"build/CMakeCache.txt", "CMAKE_CUDA_ARCHITECTURES:STRING=70\n"}});
  EXPECT_EQ(project.place(project.unit().targets.where), "build/CMakeCache.txt:1:33");
  EXPECT_FALSE(builds::add_targets(project.unit().targets, images("sm_90")));
}

TEST(CMake, NamesTheLineOfAMalformedFileOrACycle) {
  for (const char* text :
       {"set(A\n", "if(A)\n", "endif()\n", "set(A \"b)\n", "stray words\n", "include(CMakeLists.txt)\n",
        "while(1)\nendwhile()\n", "macro(m) m() endmacro() m()\n"}) {
    const Project project({{"CMakeLists.txt", "project(p CUDA)\n" + kTarget + text}});
    EXPECT_THAT(project.findings(), ElementsAre("CMakeLists.txt:3 incomplete-analysis")) << text;
    EXPECT_THAT(project.targets(), testing::StartsWith("unknown")) << text;
  }
}

struct Ignored {
  std::string text;
  int line;
  std::string fixed;  // empty if there is no fix
};

TEST(CMake, FindsAndRepairsIgnoredSettings) {
  const std::string minimum = "cmake_minimum_required(VERSION 3.18)\n";
  const std::string project_line = "project(p CUDA)\n";
  const std::string guarded =
      "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n  set(CMAKE_CUDA_ARCHITECTURES 80)\nendif()\n";
  const std::string cached = "set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING \"\")  # cards\n";
  const std::string plain = "set(CMAKE_CUDA_ARCHITECTURES 80)\n";
  const std::string flags = "set(CUDA_NVCC_FLAGS -arch=sm_80)\n";
  const std::string find = "find_package(CUDA)\n";
  const std::string old_target = "cuda_add_executable(t a.cu)\n";
  const std::string torch = "set(TORCH_CUDA_ARCH_LIST 8.0)\n";
  for (const Ignored& one : std::initializer_list<Ignored>{
           {project_line + guarded + kTarget, 4, guarded + project_line + kTarget},
           {project_line + cached + kTarget, 3, cached + project_line + kTarget},
           {project_line + kTarget + plain, 4, project_line + plain + kTarget},
           {project_line + flags + kTarget, 3, guarded + project_line + flags + kTarget},
           {project_line + torch + kTarget, 3, guarded + project_line + torch + kTarget},
           {find + old_target + flags, 4, find + flags + old_target},

           {find + plain + old_target, 3,
            find + plain +
                "list(APPEND CUDA_NVCC_FLAGS -gencode=arch=compute_80,code=sm_80 "
                "-gencode=arch=compute_80,code=compute_80)\n" +
                old_target},
           {project_line + "set(N 80)\nset(CMAKE_CUDA_ARCHITECTURES 70;${N} CACHE STRING \"\")\n" + kTarget,
            4, ""},
           {project_line + "set(N 80)\nset(CMAKE_CUDA_ARCHITECTURES ${N} CACHE STRING \"\")\n" + kTarget, 4,
            ""},
           {project_line + kTarget + "set(N 80)\nset(CMAKE_CUDA_ARCHITECTURES ${N})\n", 5, ""},
           {project_line + "set(ENV{CUDAARCHS} 80)\n" + kTarget, 3,
            guarded + project_line + "set(ENV{CUDAARCHS} 80)\n" + kTarget},
       }) {
    SCOPED_TRACE(one.text);
    const Project project({{"CMakeLists.txt", minimum + one.text}});
    ASSERT_THAT(project.findings(),
                ElementsAre("CMakeLists.txt:" + std::to_string(one.line) + " target-ignored"));
    EXPECT_TRUE(project.unit().targets.setting_ignored);
    ASSERT_EQ(project.builds().findings[0].fix.has_value(), !one.fixed.empty());
    if (one.fixed.empty()) continue;
    project.fix();
    EXPECT_EQ(project.read("CMakeLists.txt"), minimum + one.fixed);
    EXPECT_EQ(project.targets(), "compute_80 sm_80");
    EXPECT_THAT(project.findings(), IsEmpty());
  }
}

TEST(CMake, MovesASettingBeforeTheSubdirectory) {
  const std::string setting = "set(CMAKE_CUDA_ARCHITECTURES 80)\n";
  const Project project({{"CMakeLists.txt", kHead + "add_subdirectory(s)\n" + setting},
                         {"s/CMakeLists.txt", "add_library(t ../a.cu)\n"}});
  project.fix();
  EXPECT_EQ(project.read("CMakeLists.txt"), kHead + setting + "add_subdirectory(s)\n");
}

TEST(CMake, MovingASettingOverAnotherIsUnsafe) {
  const Project project({{"CMakeLists.txt", kHead + "set(CMAKE_CUDA_ARCHITECTURES 70)\n" + kTarget +
                                                "set(CMAKE_CUDA_ARCHITECTURES 80)\n"}});
  EXPECT_EQ(project.builds().findings.at(0).fix->safety, report::Safety::unsafe);
}

TEST(CMake, AMoveThatCouldStopTheBuildOrChangeItsResultsIsUnsafe) {
  const std::string find = "project(p)\nfind_package(CUDA)\n";
  const std::string old_target = "cuda_add_executable(t a.cu)\n";
  for (const std::string& text : {

           kHead + kTarget + "set(CMAKE_CUDA_ARCHITECTURES Ampere)\n",
           kHead + kTarget + "set(CMAKE_CUDA_ARCHITECTURES native)\n",
           find + old_target + "list(APPEND CUDA_NVCC_FLAGS -arch=sm_80 --use_fast_math)\n",
           find + "set(CUDA_NVCC_FLAGS -DN=4)\n" + old_target + "set(CUDA_NVCC_FLAGS -arch=sm_80)\n",
       })
    EXPECT_EQ(Project({{"CMakeLists.txt", text}}).builds().findings.at(0).fix->safety, report::Safety::unsafe)
        << text;
}

TEST(CMake, IsSilentOnSettingsThatWork) {
  for (const std::string& text : {
           kHead + "set(CMAKE_CUDA_ARCHITECTURES 80)\n" + kTarget,
           kHead + "set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING \"\" FORCE)\n" + kTarget,
           kHead + "set(N 80)\nset(CMAKE_CUDA_ARCHITECTURES ${N})\n" + kTarget,
           "set(ENV{CUDAARCHS} 80)\n" + kHead + kTarget,
           kHead + "set(CUDA_ARCH 80)\n" + kTarget +
               "set_property(TARGET t PROPERTY CUDA_ARCHITECTURES ${CUDA_ARCH})\n",
           kHead + kTarget +
               "set(CMAKE_CUDA_ARCHITECTURES 80)\nset_property(TARGET t PROPERTY CUDA_ARCHITECTURES "
               "${CMAKE_CUDA_ARCHITECTURES})\n",
           kHead + "set(CMAKE_CUDA_ARCHITECTURES 80)\n" + kTarget +
               "set(CMAKE_CUDA_ARCHITECTURES 90)\nadd_library(u b.cu)\n",
           "set(CUDA_NVCC_FLAGS -arch=sm_80)\nfind_package(CUDA)\ncuda_add_library(t a.cu)\n"s,
           // Under the old policy CMake sets no default of its own.
           "cmake_minimum_required(VERSION 3.10)\nproject(p CUDA)\nif(NOT DEFINED "
           "CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 80)\nendif()\n" +
               kTarget,
           "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nset(CMAKE_CUDA_ARCHITECTURES 80 CACHE "
           "STRING \"\")\nenable_language(CUDA)\n" +
               kTarget,
       }) {
    const Project project({{"CMakeLists.txt", text}});
    EXPECT_THAT(project.findings(), IsEmpty()) << text;
    EXPECT_EQ(project.targets(), "compute_80 sm_80") << text;
  }
}

TEST(CMake, UsageReachesThroughChainsAndCycles) {
  const Project project({{"CMakeLists.txt", R"(project(p CUDA)
add_library(l0 INTERFACE)
target_compile_options(l0 INTERFACE -arch=sm_80)
foreach(i RANGE 1 300)
  math(EXPR below "${i} - 1")
  add_library(l${i} INTERFACE)
  target_link_libraries(l${i} INTERFACE l${below})
endforeach()
target_link_libraries(l5 INTERFACE l200)
add_library(t a.cu)
target_link_libraries(t PRIVATE l300)
)"}});
  EXPECT_EQ(project.targets(), "compute_80 sm_80");
}

TEST(CMake, ConfigureFileGivesTheHeaderThatCMakeWrites) {
  if (!has_program("cmake")) GTEST_SKIP() << "cmake is not installed";
  const std::string body = "set(ON_ 1)\nset(N 4)\nconfigure_file(config.h.in inc/config.h)\n";
  const Project project({{"config.h.in", "#cmakedefine ON_ @N@\n#cmakedefine01 OFF_\n#define M ${N} // a@b"},
                         {"CMakeLists.txt", "project(p CUDA)\nadd_library(t a.cu)\n" + body}});
  const std::vector<flags::GeneratedHeader> headers = project.unit().flags.generated_headers;
  ASSERT_EQ(headers.size(), 1U);
  EXPECT_THAT(headers[0].path, testing::EndsWith("/build/inc/config.h"));
  project.write("CMakeLists.txt", "project(p NONE)\n" + body);
  ASSERT_EQ(project.run("cmake -B build").status, 0);
  EXPECT_EQ(headers[0].text, project.read("build/inc/config.h"));
}

}  // namespace
}  // namespace kernfit::test
