#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

const std::string kRule = "app: a.cu\n\t$(NVCC) $(F) -o $@ $<\n";

TEST(Make, FollowsVariablesFunctionsAndConditionals) {
  expect_targets(
      "Makefile", "NVCC ?= nvcc\n",
      {
          {"", "default"},
          {"F = $(G) # -arch=sm_50\nG := -O3 \\\n  -arch=compute_70", "compute_70"},
          {"G = -arch=compute_70\nF := $(G)\nG = -arch=compute_80", "compute_70"},
          {"SMS ?= 80 70\n$(foreach s,$(SMS),$(eval F += -gencode arch=compute_$s,code=sm_$s))\n"
           "H := $(lastword $(sort $(SMS)))\nF += -gencode arch=compute_$(H),code=compute_$(H)",
           "compute_80 sm_70 sm_80"},
          {"define g\n-gencode arch=compute_$(1),code=\\\"sm_$(1),compute_$(1)\\\"\nendef\nF = "
           "$(call g,$(subst .,,7.5))",
           "compute_75 sm_75"},
          {"OS := $(shell uname -s 2>/dev/null | tr \"[:upper:]\" \"[:lower:]\")\nifeq "
           "($(OS),darwin)\nF = -arch=sm_30\n"
           "else ifneq \"$(filter linux qnx,$(OS))\" \"\"\n\tF = -arch=compute_70\nendif",
           "compute_70"},
          {"V := $(shell nvcc --version | grep release | sed 's/.*release //' | cut -d. -f1)\n"
           "ifeq ($(shell test $(V) -ge 12; echo $$?),0)\nF = -arch=compute_90\nendif",
           "compute_90"},
          {"app: F += -arch=compute_70", "compute_70"},
          {"SM =\nF = -arch=sm_$(SM)", "malformed:sm_"},
          {"F = -arch=sm_$(GIVEN_BY_THE_USER)", "unknown"},
          {"SM = $(shell echo $(GIVEN_BY_THE_USER) | tr -d .)\nF = -arch=sm_$(SM)", "unknown"},
          {"F = $(shell ./detect.sh)", "unknown"},
          {"-include config.mk", "unknown"},
          {"override\tF = -arch=compute_70\nF = -arch=sm_35", "compute_70"},
          {"export override define F\n-arch=compute_70\nendef\nF = -arch=sm_35", "compute_70"},
          {"ifeq ($(origin CC) $(SHELL),default /bin/sh)\nF = -arch=compute_70\nendif", "compute_70"},
          {"ifeq ($(filter 4.%,$(MAKE_VERSION)),)\nF = -arch=sm_35\nendif", "unknown"},
          {"ifneq ($(realpath absent),)\nF = -arch=sm_35\nendif", "unknown"},
          {"export NVCC_APPEND_FLAGS = -arch=compute_70", "compute_70"},
          {"F = $(let a,70,-arch=sm_$a)", "unknown"},
          {"ifeq ($(shell hostname),big)\nF = -arch=sm_90\nendif", "unknown"},
          {"F = -arch=compute_70 `pkg-config --cflags x` -DV=$(shell git describe)\nifeq ($(shell "
           "hostname),big)\nF += -DBIG $(X)\nendif",
           "compute_70"},
      },
      kRule);
}

TEST(Make, FindsTheRuleThatCompilesAFile) {
  expect_targets(
      "Makefile", "F = -arch=compute_70\n",
      {
          {"all: a.o\n%.o: %.cpp\n\tg++ -c $<\n%.o: %.cu\n\t@echo nvcc $<\n\t-nvcc $(F) -c $<", "compute_70"},
          {".SUFFIXES: .cu\nall: a.o\n.cu.o:\n\tnvcc $(F) -c $*.cu", "compute_70"},
          {"O = $(patsubst %.cu,obj/%.o,$(wildcard *.cu))\n$(O): obj/%.o: %.cu | obj ; nvcc $(F) -c $^",
           "compute_70"},
          {"all:\n\tfor f in *.cu; do \\\n\t  nvcc $(F) -c $$f; \\\n\tdone", "compute_70"},
          {"export F\nall:\n\tnvcc $$F a.cu", "compute_70"},
          {".ONESHELL:\nall:\n\t@A=$(F)\n\tnvcc $$A a.cu", "compute_70"},
          {"a.o:\n\tnvcc -arch=sm_35 a.cu\na.o:\n\tnvcc $(F) a.cu", "compute_70"},
          {"all::\n\tnvcc $(F) a.cu\nall::\n\ttrue", "compute_70"},
          {".RECIPEPREFIX = >\nall:\n> nvcc $(F) a.cu", "compute_70"},
          {"%: %.cu\n\t/opt/cuda/bin/nvcc $(F) $<", "compute_70"},
          {"a.d: a.cu\n\tnvcc -M $<\na.o: a.cu\n\tnvcc $(F) -c $<", "compute_70"},
          {"old:\n\tnvcc $(F) a.cu\nnew:\n\tnvcc -arch=compute_90 a.cu", "compute_70 | compute_90"},
      });
}

TEST(Make, FollowsIncludesSearchPathsAndRecursion) {
  const Project project(
      {{"Makefile", "GPU = 0\nexport SM = 70\nifeq ($(GPU),1)\nall:\n\t$(MAKE) -C lib N=4\nendif\n"},
       {"lib/Makefile",
        "include ../common.mk\nVPATH = src\nN = 1\nall: b.o\n%.o: %.cu\n\tnvcc $(F) -DN=$(N) -Iinc -c $<\n"},
       {"common.mk", "SM ?= 50\nF = -arch=sm_$(SM)\n"},
       {"lib/src/b.cu", ""}});
  const flags::Unit unit = project.unit("lib/src/b.cu");
  EXPECT_EQ(project.place(unit.targets.where), "Makefile:2:13");
  EXPECT_EQ(unit.targets.configuration, "GPU=1");
  EXPECT_THAT(unit.flags.macros, ElementsAre("-DN=4"));
  EXPECT_THAT(unit.flags.include_dirs, ElementsAre(EndsWith("/lib/inc")));
}

TEST(Make, NamesTheLineOfAMalformedFileOrACycle) {
  for (const char* line : {"ifdef A", "endif", "define A", "include Makefile", "F = $(F) -O3", "A := $(B",
                           "    nvcc a.cu\n    nvcc b.cu"})
    EXPECT_THAT(Project({{"Makefile", "NVCC = nvcc\n" + std::string(line) + "\n" + kRule}}).findings(),
                ElementsAre("Makefile:2 incomplete-analysis"))
        << line;
}

TEST(Make, RepairsASettingThatOnlyTheLinkerGets) {
  const Project project(
      {{"Makefile", "ARCH = -arch=sm_80\napp: a.o\n\tnvcc $(ARCH) $^\na.o: a.cu\n\tnvcc -c $<\n"}});
  EXPECT_THAT(project.findings(), ElementsAre("Makefile:1 target-ignored"));
  project.fix();
  EXPECT_THAT(project.read("Makefile"), EndsWith("\tnvcc $(ARCH) -c $<\n"));
  EXPECT_THAT(project.findings(), IsEmpty());
}

TEST(Make, ARepairBringsInNoOtherFlag) {
  const Project project({{"Makefile", "F = --use_fast_math -arch=sm_80\na.o: a.cu\n\tnvcc -c $<\n"}});
  project.fix();
  EXPECT_EQ(project.targets(), "compute_80 sm_80");
  EXPECT_FALSE(project.unit().flags.fast_math);
}

TEST(Make, ReadsSettingsFromAFileThatIsNamedLikeAListOfHeaders) {
  EXPECT_EQ(Project({{"Makefile", "NVCC = nvcc\ninclude deps.mk\n-include .depend\n" + kRule},
                     {"deps.mk", "F = -arch=compute_70\n"}})
                .targets(),
            "compute_70");
}

TEST(Make, ARepairDoesNotReferToAVariableThatIsSetTooLate) {
  const Project project(
      {{"Makefile", "NVCCFLAGS := -O3\nARCH = -arch=sm_80\na.o:\n\tnvcc $(NVCCFLAGS) -c a.cu\n"}});
  project.fix();
  EXPECT_EQ(project.targets(), "compute_80 sm_80");
}

TEST(Make, RepairsAnotherBuildSystemsVariable) {
  const Project project({{"Makefile", "NVCC = nvcc\nCMAKE_CUDA_ARCHITECTURES = 80\n" + kRule}});
  project.fix();
  EXPECT_EQ(project.targets(), "compute_80 sm_80");
}

}  // namespace
}  // namespace kernfit::test
