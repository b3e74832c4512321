#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using builds::Edits;
using flags::BuildTargets;

// A kind of build file, with a gap for the lines that set its targets.
struct Frame {
  const char* name;
  const char* before;
  const char* after;
};

constexpr Frame kCMake{"CMakeLists.txt", "project(p CUDA)\n",
                       "\nadd_library(t a.cu)\ntarget_compile_options(t PRIVATE ${O})\n"};
constexpr Frame kFindCuda{"CMakeLists.txt", "project(p)\nfind_package(CUDA)\n",
                          "\ncuda_add_library(t a.cu)\n"};
constexpr Frame kMake{"Makefile", "", "\nall:\n\tnvcc $(NVCCFLAGS) a.cu\n"};
constexpr Frame kShell{"b.sh", "", "\nnvcc $F a.cu\n"};
constexpr Frame kPython{"setup.py", "f = []\n",
                        "\nCUDAExtension('p', ['a.cu'], extra_compile_args={'nvcc': f})\n"};

struct Change {
  Frame frame;
  const char* text;
  const char* changed;  // null if no edit is safe
};

void expect_changes(Edits (*edit)(const BuildTargets&), std::initializer_list<Change> changes) {
  for (const auto& [frame, text, changed] : changes) {
    SCOPED_TRACE(text);
    const Project project({{frame.name, std::string(frame.before) + text + frame.after}});
    const Edits edits = edit(project.unit().targets);
    EXPECT_EQ(edits.has_value(), changed != nullptr);
    if (!edits || !changed) continue;
    project.apply(edits);
    EXPECT_EQ(project.read(frame.name), std::string(frame.before) + changed + frame.after);
    EXPECT_THAT(project.targets(), testing::Not(testing::ContainsRegex("malformed|unknown|default")));
  }
}

TEST(Edits, AddATarget) {
  expect_changes(
      [](const BuildTargets& targets) { return builds::add_targets(targets, images("sm_90")); },
      {
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 70 80)", "set(CMAKE_CUDA_ARCHITECTURES 70 80 90)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES \"70-real\")",
           "set(CMAKE_CUDA_ARCHITECTURES \"70-real;90-real\")"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES\r\n\t70\r\n)",
           "set(CMAKE_CUDA_ARCHITECTURES\r\n\t70\r\n\t90\r\n)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES OFF)", "set(CMAKE_CUDA_ARCHITECTURES \"90-real\")"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 70 CACHE STRING \"\")",
           "set(CMAKE_CUDA_ARCHITECTURES 70 90 CACHE STRING \"\")"},
          {kCMake, "set(CMAKE_CUDA_FLAGS \"-arch=sm_70\")",
           "set(CMAKE_CUDA_FLAGS \"-arch=sm_70 -gencode=arch=compute_90,code=sm_90\")"},
          {kCMake, "set(O \"-arch=sm_70\")",
           "set(O \"-arch=sm_70\" \"-gencode=arch=compute_90,code=sm_90\")"},
          {kCMake, "set(O -gencode arch=compute_70,code=sm_70)",
           "set(O -gencode arch=compute_70,code=sm_70 -gencode=arch=compute_90,code=sm_90)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES all)", nullptr},
          {kFindCuda, "set(CUDA_NVCC_FLAGS -O3;-arch=sm_70)",
           "set(CUDA_NVCC_FLAGS -O3;-arch=sm_70;-gencode=arch=compute_90,code=sm_90)"},
          {kMake, "NVCCFLAGS = -O3 # fast", "NVCCFLAGS = -O3 -gencode=arch=compute_90,code=sm_90 # fast"},
          {kMake, "NVCCFLAGS = \\\n  -gencode arch=compute_70,code=sm_70",
           "NVCCFLAGS = \\\n  -gencode arch=compute_70,code=sm_70 \\\n  -gencode arch=compute_90,code=sm_90"},
          {kMake, "S = 70\nNVCCFLAGS = $(foreach s,$S,-gencode arch=compute_$s,code=sm_$s)",
           "S = 70 90\nNVCCFLAGS = $(foreach s,$S,-gencode arch=compute_$s,code=sm_$s)"},
          {kMake, "S = 70\nNVCCFLAGS = -arch=sm_$(S)",
           "S = 70\nNVCCFLAGS = -gencode=arch=compute_90,code=sm_90 -arch=sm_$(S)"},
          {kMake, "NVCCFLAGS = -cubin -arch=sm_70", nullptr},
          {kMake, "# Generated file: do not edit\nNVCCFLAGS = -arch=sm_70", nullptr},
          {kShell, "F=\"-arch=sm_70\"", "F=\"-arch=sm_70 -gencode=arch=compute_90,code=sm_90\""},
          {kShell, "F=-arch=sm_70", nullptr},
          {kPython, "f = ['-gencode', 'arch=compute_70,code=sm_70']",
           "f = ['-gencode', 'arch=compute_70,code=sm_70', '-gencode', 'arch=compute_90,code=sm_90']"},
          {kPython, "f.append('-arch=sm_70')",
           "f.append('-arch=sm_70')\nf.append('-gencode=arch=compute_90,code=sm_90')"},
          {kPython, "a = '-arch=sm_70'\nf = [a]", nullptr},
          {kPython, "os.environ['TORCH_CUDA_ARCH_LIST'] = '7.0'",
           "os.environ['TORCH_CUDA_ARCH_LIST'] = '7.0;9.0'"},
      });
}

TEST(Edits, AddNothingWhereItWouldBeOneArgumentTooMany) {
  expect_changes(
      [](const BuildTargets& targets) { return builds::add_targets(targets, images("sm_90")); },
      {
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 70)\nmath(EXPR N \"${CMAKE_CUDA_ARCHITECTURES} * 10\")",
           nullptr},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 70)\nset(NAME sm_${CMAKE_CUDA_ARCHITECTURES})", nullptr},
          {kCMake,
           "function(f a b)\nset(CMAKE_CUDA_ARCHITECTURES ${a} PARENT_SCOPE)\nendfunction()\nset(A "
           "70)\nf(${A} x)",
           nullptr},
          {kCMake, "set(O $<IF:$<CONFIG:Debug>,-G,-arch=sm_70>)", nullptr},
          {kCMake, "set_source_files_properties(a.cu PROPERTIES COMPILE_OPTIONS \"-arch=sm_70\")",
           "set_source_files_properties(a.cu PROPERTIES COMPILE_OPTIONS "
           "\"-arch=sm_70;-gencode=arch=compute_90,code=sm_90\")"},
          {kCMake, "set_source_files_properties(a.cu PROPERTIES COMPILE_OPTIONS -arch=sm_70)",
           "set_source_files_properties(a.cu PROPERTIES COMPILE_OPTIONS "
           "-arch=sm_70\\;-gencode=arch=compute_90,code=sm_90)"},
          {kCMake, "cmake_policy(SET CMP0104 NEW)\nset(CMAKE_CUDA_ARCHITECTURES # (old)\n 70 80)",
           "cmake_policy(SET CMP0104 NEW)\nset(CMAKE_CUDA_ARCHITECTURES # (old)\n 70 80 90)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 70)\nif(${CMAKE_CUDA_ARCHITECTURES} LESS 50)\nendif()",
           nullptr},
          {kShell, "F=\"-O3 \"-arch=sm_70", nullptr},
          {kPython, "a, b = ['-arch=sm_70', '-O3']\nf = [a, b]", nullptr},
          {kMake, "NVCCFLAGS = -dc -dlto -arch=sm_70", nullptr},
          {kMake, "NVCCFLAGS = -ptx", nullptr},
          {kMake, "NVCCFLAGS = -arch=sm_70\n%.ptx: %.cu\n\tnvcc $(NVCCFLAGS) -ptx $<", nullptr},
          {kMake, "S = 70\nNVCCFLAGS = -arch=sm_$S\nb.cubin:\n\tnvcc $(NVCCFLAGS) -cubin b.cu", nullptr},
          {kShell, "pick() { F=$1; N=$2; }\npick -arch=sm_70 name", nullptr},
          {kShell, "L=70,80\nfor s in ${L//,/ }; do F=\"$F -gencode arch=compute_$s,code=sm_$s\"; done",
           "L=70,80,90\nfor s in ${L//,/ }; do F=\"$F -gencode arch=compute_$s,code=sm_$s\"; done"},
          {kPython, "f.insert(0, '-arch=sm_70')", nullptr},
          {kPython, "f = ['-arch=sm_70' if True else '-G']", nullptr},
          {kPython, "f = ['-gencode=arch=compute_%s,code=sm_%s' % (a, a) for a in '70,80'.split(',')]",
           "f = ['-gencode=arch=compute_%s,code=sm_%s' % (a, a) for a in '70,80,90'.split(',')]"},
      });
}

// The text of a file after sm_90 is added to the targets of a.cu; empty if no edit is safe.
std::string with_a_target_added(const Files& files, const std::string& name) {
  const Project project(files);
  const Edits edits = builds::add_targets(project.unit().targets, images("sm_90"));
  if (edits) project.apply(edits);
  return edits ? project.read(name) : "";
}

TEST(Edits, AFileIsEditedInTheLanguageThatItIsReadAs) {
  EXPECT_EQ(with_a_target_added({{"b.sh", ". ./cards.env\nnvcc $F a.cu\n"}, {"cards.env", "F=-arch=sm_70\n"}},
                                "cards.env"),
            "");
  EXPECT_EQ(
      with_a_target_added({{"Containerfile", "ENV F=-arch=sm_70\nRUN nvcc $F a.cu\n"}}, "Containerfile"), "");
  EXPECT_EQ(
      with_a_target_added({{"CMakeLists.txt", "project(p CUDA)\ninclude(cards.txt)\nadd_library(t a.cu)\n"},
                           {"cards.txt", "set(CMAKE_CUDA_ARCHITECTURES 70)"}},
                          "cards.txt"),
      "set(CMAKE_CUDA_ARCHITECTURES 70 90)");
  EXPECT_EQ(with_a_target_added(
                {{"Makefile", "all:\n\t$(MAKE) -f b.mk F=-arch=sm_70\n"}, {"b.mk", "all:\n\tnvcc $F a.cu\n"}},
                "Makefile"),
            "");
}

TEST(Edits, NvccsFlagsStayOutOfAVariableThatTheHostCompilerGetsToo) {
  const std::string head = "CUDA_FLAGS = -O3\nb.o:\n\tg++ $(CUDA_FLAGS) -c b.cpp\na.o:\n\tnvcc";
  EXPECT_EQ(with_a_target_added({{"Makefile", head + " $(CUDA_FLAGS) -c a.cu\n"}}, "Makefile"),
            head + " -gencode=arch=compute_90,code=sm_90 $(CUDA_FLAGS) -c a.cu\n");
}

TEST(Edits, AnOptionIsNotPartedFromItsValue) {
  EXPECT_EQ(with_a_target_added({{"Makefile", "NVCCFLAGS = -c -o\na.o:\n\tnvcc $(NVCCFLAGS) $@ a.cu\n"}},
                                "Makefile"),
            "NVCCFLAGS = -c -o\na.o:\n\tnvcc -gencode=arch=compute_90,code=sm_90 $(NVCCFLAGS) $@ a.cu\n");
}

TEST(Edits, ASettingGoesAboveTheSiblingThatEnablesCuda) {
  const Project project(
      {{"CMakeLists.txt", "project(p)\nadd_subdirectory(first)\nadd_subdirectory(second)\n"},
       {"first/CMakeLists.txt", "project(first CUDA)\n"},
       {"second/CMakeLists.txt", "project(second CUDA)\nadd_library(t ../a.cu)\n"}});
  project.apply(builds::add_targets(project.unit().targets, images("sm_90")));
  EXPECT_EQ(project.targets(), "sm_90");
}

TEST(Edits, ASecondGencodeIsOneWordBesideCMakesDefault) {
  EXPECT_THAT(
      with_a_target_added({{"CMakeLists.txt",
                            "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nadd_library(t a.cu)\n"
                            "target_compile_options(t PRIVATE -gencode arch=compute_70,code=sm_70)\n"}},
                          "CMakeLists.txt"),
      testing::HasSubstr(" -gencode=arch=compute_90,code=sm_90)"));
}

TEST(Edits, AShellWordStaysOneWord) {
  for (const auto& [list, longer] : {std::pair("8.0", R"(8.0\;9.0)"), {R"(7.5\;8.0)", R"(7.5\;8.0\;9.0)"}}) {
    const auto script = [](const std::string& value) {
      return "TORCH_CUDA_ARCH_LIST=" + value + " pip install .\n";
    };
    const Project project({{"b.sh", script(list)}, {"setup.py", "CUDAExtension('p', ['a.cu'])\n"}});
    project.apply(builds::add_targets(project.unit().targets, images("sm_90")));
    EXPECT_EQ(project.read("b.sh"), script(longer));
    EXPECT_THAT(project.targets(), testing::EndsWith("sm_80 sm_90"));
  }
  const Project quoted({{"b.sh", "F=\"-arch=sm_70\"\nnvcc \"$F\" a.cu\n"}});
  EXPECT_FALSE(builds::add_targets(quoted.unit().targets, images("sm_90")));
}

TEST(Edits, ADockerfilesListOfArgumentsKeepsItsCommas) {
  const Project project({{"Dockerfile", R"(RUN ["nvcc", "-arch=sm_70", "a.cu"])"}});
  project.apply(builds::add_targets(project.unit().targets, images("sm_90")));
  EXPECT_EQ(project.read("Dockerfile"),
            R"(RUN ["nvcc", "-arch=sm_70", "-gencode=arch=compute_90,code=sm_90", "a.cu"])");
}

TEST(Edits, AListStaysOneValueOfAProperty) {
  const Project project({{"CMakeLists.txt",
                          "project(p CUDA)\nadd_library(t a.cu)\nset(N 70)\nset_target_properties(t "
                          "PROPERTIES CUDA_ARCHITECTURES 70)\n"}});
  project.apply(builds::add_targets(project.unit().targets, images("sm_90")));
  EXPECT_THAT(project.read("CMakeLists.txt"), testing::HasSubstr("CUDA_ARCHITECTURES \"70;90-real\")"));
  project.write("CMakeLists.txt",
                "project(p CUDA)\nadd_library(t a.cu)\nset(N 70)\nset_target_properties(t PROPERTIES "
                "CUDA_ARCHITECTURES ${N})\n");
  project.apply(builds::add_targets(project.unit().targets, images("sm_90")));
  EXPECT_THAT(project.read("CMakeLists.txt"), testing::HasSubstr("CUDA_ARCHITECTURES \"${N};90-real\")"));
}

TEST(Edits, RemoveTargets) {
  const auto remove_below_70 = [](const BuildTargets& targets) {
    std::vector<const flags::TargetEntry*> old;
    for (const flags::TargetEntry& entry : targets.entries)
      if (entry.passes.front().capability < 70) old.push_back(&entry);
    return builds::remove_targets(targets, old);
  };
  expect_changes(
      remove_below_70,
      {
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 35 50 70 60)", "set(CMAKE_CUDA_ARCHITECTURES 70)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES \"70;35;50\")", "set(CMAKE_CUDA_ARCHITECTURES \"70\")"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES \"35\" 70)", "set(CMAKE_CUDA_ARCHITECTURES 70)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 35)", nullptr},
          {kFindCuda,
           "set(CUDA_NVCC_FLAGS \"${CUDA_NVCC_FLAGS} -arch=sm_35\")\nlist(APPEND CUDA_NVCC_FLAGS -gencode "
           "arch=compute_70,code=sm_70)",
           "list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_70,code=sm_70)"},
          {kMake, "NVCCFLAGS += -arch=sm_35\nNVCCFLAGS += -gencode arch=compute_70,code=sm_70",
           "NVCCFLAGS += -gencode arch=compute_70,code=sm_70"},
          {kMake,
           "NVCCFLAGS = -gencode arch=compute_35,code=sm_35 \\\n  -gencode arch=compute_70,code=sm_70 \\\n  "
           "-gencode arch=compute_50,code=\\\"sm_50,compute_50\\\"",
           "NVCCFLAGS = -gencode arch=compute_70,code=sm_70"},
          {kMake, "NVCCFLAGS = -arch=sm_35 -O3 -gencode arch=compute_70,code=sm_70",
           "NVCCFLAGS = -O3 -gencode arch=compute_70,code=sm_70"},
          {kPython, "f = ['-arch=sm_35', '-O3', '-gencode=arch=compute_70,code=sm_70']",
           "f = ['-O3', '-gencode=arch=compute_70,code=sm_70']"},
          {kPython, "f = [f'-gencode=arch=compute_{a},code=sm_{a}' for a in (35, 70)]", nullptr},
          {kCMake,
           "set(CMAKE_CUDA_ARCHITECTURES 70)\nset_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS "
           "\"-arch=sm_35\")",
           "set(CMAKE_CUDA_ARCHITECTURES 70)\nset_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS "
           "\"\")"},
          {kCMake,
           "set(CMAKE_CUDA_ARCHITECTURES 70)\nset_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS "
           "-arch=sm_35)",
           nullptr},
          {kPython, "f.append('-arch=sm_35')\nf.append('-gencode=arch=compute_70,code=sm_70')", nullptr},
          {kPython, "f = [f'-gencode=arch=compute_{a},code=sm_{a}' for a in (35, 70, 80)]",
           "f = [f'-gencode=arch=compute_{a},code=sm_{a}' for a in (70, 80)]"},
      });
}

TEST(Edits, ReplaceATarget) {
  expect_changes(
      [](const BuildTargets& targets) { return builds::replace_target(targets.entries.front(), {75}); },
      {
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES 35-real)", "set(CMAKE_CUDA_ARCHITECTURES 75-real)"},
          {kMake, "NVCCFLAGS = -gencode  arch=compute_35,code=[sm_35,compute_35]",
           "NVCCFLAGS = -gencode  arch=compute_75,code=[sm_75,compute_75]"},
          {kMake, "A = sm_35\nNVCCFLAGS = -arch $(A)", "A = sm_75\nNVCCFLAGS = -arch $(A)"},
          {kMake, "A = 3.5\nNVCCFLAGS = -arch=sm_$(subst .,,$(A))",
           "A = 7.5\nNVCCFLAGS = -arch=sm_$(subst .,,$(A))"},
      });
}

TEST(Edits, CorrectASpelling) {
  expect_changes(
      [](const BuildTargets& targets) { return builds::respell_target(targets.entries.front()); },
      {
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES sm_86)", "set(CMAKE_CUDA_ARCHITECTURES 86)"},
          {kCMake, "set(CMAKE_CUDA_ARCHITECTURES \"7.5 8.6\")", "set(CMAKE_CUDA_ARCHITECTURES \"75;86\")"},
          {kMake, "NVCCFLAGS = -arch 8.6", "NVCCFLAGS = -arch sm_86"},
          {kMake, "A = 8.6\nNVCCFLAGS = -arch=sm_$(A)", "A = 86\nNVCCFLAGS = -arch=sm_$(A)"},
          {kMake, "A = 86\nNVCCFLAGS = -arch=$(A)", "A = sm_86\nNVCCFLAGS = -arch=$(A)"},
          {kMake, "NVCCFLAGS = -gencode arch=sm_86,code=sm_86",
           "NVCCFLAGS = -gencode arch=compute_86,code=sm_86"},
          {kMake, "NVCCFLAGS = -gencode arch=compute_86,code=sm_75", nullptr},
          {kPython, "os.environ['TORCH_CUDA_ARCH_LIST'] = 'sm_75,86'",
           "os.environ['TORCH_CUDA_ARCH_LIST'] = '7.5;8.6'"},
      });
}

}  // namespace
}  // namespace kernfit::test
