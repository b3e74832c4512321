#include <gmock/gmock.h>

#include "project.h"

namespace kernfit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;

TEST(Shell, FollowsAScript) {
  expect_targets(
      "build.sh", "#!/bin/bash\nset -e\n",
      {
          {"nvcc a.cu # -arch=sm_70", "default"},
          {"nvcc -arch=compute_70 ?.cu", "compute_70"},
          {"nvcc -arch=compute_70 [a-c].cu", "compute_70"},
          {"SM=${1:-70}\n\"${CUDA_HOME}/bin/nvcc\" -arch=compute_$SM \\\n  a.cu > log 2>&1", "compute_70"},
          {"F=(-O3\n -g)\nfor s in 70 80; do F+=(-gencode \"arch=compute_$s,code=sm_$s\"); done\nnvcc "
           "\"${F[@]}\" *.cu",
           "sm_70 sm_80"},
          {"build() { local sm=$1; nvcc -arch=compute_${sm/./} $2; }\nmkdir -p out && cd out && build 7.5 "
           "../a.cu",
           "compute_75"},
          {"cd \"$(dirname \"$0\")\"\ncase $(uname) in Darwin) A=30 ;; *) A=70 ;; esac\nnvcc -arch "
           "compute_$A a.cu",
           "compute_70"},
          {"cat <<END\nnvcc -arch=sm_50 a.cu\nEND\nif [[ -z $A && 1 -lt 2 ]]; then A=70; fi\nnvcc "
           "-arch=compute_$A a.cu",
           "compute_70"},
          {"nvcc -arch=sm_$(nvidia-smi --query-gpu=compute_cap | tr -d .) a.cu", "unknown"},
          {"nvcc $FLAGS a.cu", "unknown"},
          {"if probe; then nvcc -arch=sm_70 a.cu; else nvcc -arch=sm_80 a.cu; fi", "unknown"},
      });
}

TEST(Shell, FollowsJumpsArgumentsAndLists) {
  expect_targets(
      "build.sh", "add() { F=\"$F -gencode arch=compute_$1,code=sm_$1\"; }\n",
      {
          {"for s in 35 70 80 90; do [ $s -lt 50 ] && continue; add $s; if [ $s = 80 ]; then break; fi; done",
           "sm_70 sm_80"},
          {"for s in 70 80; do if probe $s; then continue; fi; add $s; done", "unknown"},
          {"for s in 1 2; do if probe; then break; fi; done; add 70", "sm_70"},
          {"f() { [ $1 = 35 ] && return; add $1; }; f 35; f 70", "sm_70"},
          {"f() { if ! probe; then return 1; fi; add 70; }; f", "sm_70"},
          {"f() { shift; add $1; }; f name 70; set -- 80; add $1", "sm_70 sm_80"},
          {"s=70; f() { local s=35; }; f; g() { add 35; }; g() { add $s; }; g", "sm_70"},
          {"s=35; ((s += 35)); add $s", "unknown"},
          {"s=(70); s[1]=80; add ${s[@]}", "unknown"},
          {"export NVCC_PREPEND_FLAGS=-arch=compute_$(echo -n 7; echo 0)", "compute_70"},
          {"for s in {70,80}; do add $s; done", "sm_70 sm_80"},
          {"for s in {7..8}0; do add $s; done", "unknown"},
          {"L=70,80; IFS=,; for s in $L; do add $s; done; unset IFS", "sm_70 sm_80"},
          {"for s in $(echo 70,80 | tr , '\\n'); do add $s; done", "sm_70 sm_80"},
          {"for s in $(echo 70,80 | sed 's/,/\\n/g'); do add $s; done", "unknown"},
      },
      "nvcc $F a.cu\nexit 0\nnvcc -arch=sm_35 a.cu\n");
}

TEST(Shell, NamesTheLineOfAMalformedScript) {
  EXPECT_THAT(Project({{"build.sh", "nvcc a.cu\necho \"open\n"}}).findings(),
              ElementsAre("build.sh:2 incomplete-analysis"));
}

TEST(Shell, AScriptMayBeRunFromTheTopAndConfigureCMake) {
  EXPECT_EQ(Project({{"scripts/build.sh", "nvcc -arch=compute_70 a.cu\n"}}).targets(), "compute_70");
  EXPECT_EQ(
      Project({{"ci.sh", "mkdir build; cd build\ncmake .. -DCMAKE_CUDA_ARCHITECTURES=\"70-real;80-real\"\n"},
               {"CMakeLists.txt", "project(p CUDA)\nadd_library(t a.cu)\n"}})
          .targets(),
      "sm_70 sm_80");
}

TEST(Shell, ArchitecturesFromTheEnvironmentAreUnknown) {
  const Project project({{"ci.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES=\"$ARCHS\" .\n"},
                         {"CMakeLists.txt", "project(p CUDA)\nadd_library(t a.cu)\n"}});
  EXPECT_EQ(project.targets(), "unknown");
}

TEST(Dockerfile, FollowsInstructions) {
  expect_targets("Dockerfile", "FROM nvidia/cuda\n",
                 {
                     {"ARG SM=70\nWORKDIR /app\nCOPY . .\nrun apt-get update && \\\n# why\n  nvcc "
                      "-arch=compute_${SM} a.cu",
                      "compute_70"},
                     {"ENV F \"-arch=compute_70\"\nCOPY a.cu /src/\nRUN --mount=type=cache,target=/c cd /src "
                      "&& nvcc $F /src/a.cu",
                      "compute_70"},
                     {"RUN [\"nvcc\", \"-arch=compute_70\", \"a.cu\"]", "compute_70"},
                     {"RUN <<END\nA=70\nnvcc -arch=compute_$A a.cu\nEND", "compute_70"},
                     {"ARG SM\nRUN nvcc -arch=sm_$SM a.cu", "unknown"},
                 });
}

TEST(Dockerfile, HasNoCardForNative) {
  for (const std::string flag : {"-arch=native", "-arch native"})
    EXPECT_THAT(Project({{"Dockerfile", "FROM x\nRUN nvcc " + flag + " a.cu\n"}}).findings(),
                ElementsAre("Dockerfile:2 target-unset"));
  EXPECT_THAT(Project({{"Dockerfile", "RUN nvcc -arch=sm_80 -Xcompiler -march=native a.cu\n"}}).findings(),
              ElementsAre());
  EXPECT_THAT(Project({{"b.sh", "nvcc -arch=native a.cu\n"}}).findings(), ElementsAre());
}

const std::string kImports =
    "import os, glob\nfrom torch.utils.cpp_extension import (BuildExtension,\n  CUDAExtension)\nflags = "
    "['-O3']\n";
const std::string kSetup =
    "setup(name='p', ext_modules=[CUDAExtension('p._C', glob.glob('*.cu'),\n"
    "      extra_compile_args={'cxx': [], 'nvcc': flags})])\n";

TEST(SetupPy, FollowsPython) {
  expect_targets(
      "setup.py", kImports,
      {
          {"", "unknown"},
          {"os.environ['TORCH_CUDA_ARCH_LIST'] = '7.0 8.6+PTX'", "compute_86 sm_70 sm_86"},
          {"os.environ.setdefault(\"TORCH_CUDA_ARCH_LIST\", \";\".join([\"Turing\", \"86\"]))",
           "compute_75 malformed:86 sm_75"},
          {"flags += ['-gencode', 'arch=compute_70,code=sm_70']  # one", "sm_70"},
          {"for a in (70, 80):\n    flags.append(f'-gencode=arch=compute_{a},code=sm_{a}')", "sm_70 sm_80"},
          {"def more(a='70'):\n    \"\"\"Doc.\"\"\"\n    return ['-arch=compute_%s' % a]\nflags = flags + "
           "more()",
           "compute_70"},
          {"flags.extend('-gencode=arch=compute_{0},code=sm_{0}'.format(a) for a in os.getenv('A', "
           "'70;80').split(';') if a != '80')",
           "sm_70"},
          {"if os.name == 'nt':\n    flags = ['-arch=sm_50']\nelif not torch.version.hip:\n    flags = "
           "['-arch=compute_70']",
           "compute_70"},
          {"flags += ['-arch=compute_70']\nif probe():\n    flags += ['-DX']", "compute_70"},
          {"flags += ['-arch=compute_70']\nif probe():\n    flags += ['-gencode=arch=compute_90,code=sm_90']",
           "unknown"},
          {"flags += ['-arch=compute_70'] + helper.flags()", "unknown"},
          {"for a in (35, 70, 80):\n    if a < 50:\n        continue\n    "
           "flags.append(f'-arch=compute_{a}')\n    break",
           "compute_70"},
          {"for a in (70, 80):\n    if probe(a): continue\n    "
           "flags.append(f'-gencode=arch=compute_{a},code=sm_{a}')",
           "unknown"},
          {"def f():\n    if probe(): return\n    flags.append('-arch=sm_70')\nf()", "unknown"},
          {"flags = ['-arch=sm_35']\ndel flags[0]", "unknown"},
          {"for a in probe(): flags.append('-arch=sm_35')", "unknown"},
          {"flags = ['-arch=compute_70']\nif False: a = 1; flags = ['-arch=sm_35']", "compute_70"},
          {"while probe():\n    break\nflags = other = ['-arch=compute_70']", "compute_70"},
          {"def f():\n    global flags\n    flags = ['-arch=compute_70']\nflags = ['-arch=sm_35']\nf()",
           "compute_70"},
          {"flags = ['-arch=sm_35']\nflags[0] = '-arch=sm_70'", "unknown"},
          {"flags += ['-gencode', 'arch=compute_70,code=\\\"sm_70,compute_70\\\"']", "compute_70 sm_70"},
      },
      kSetup);
}

TEST(SetupPy, TakesTheListFromADockerfileAndAddsPyTorchsFlags) {
  const Project project(
      {{"setup.py", kImports + "def extensions():\n    here = os.path.dirname(os.path.abspath(__file__))\n   "
                               " if torch.cuda.is_available():\n"
                               "        return [CUDAExtension(name='p', sources=['a.cu'], "
                               "include_dirs=[os.path.join(here, 'inc')], define_macros=[('N', 4)])]\n"
                               "    return []\nsetup(ext_modules=extensions())\n"},
       {"docker/Dockerfile",
        "ENV TORCH_CUDA_ARCH_LIST=\"7.0;8.6\"\nWORKDIR /app\nCOPY . .\nRUN pip install -e .\n"}});
  const flags::Unit unit = project.unit();
  EXPECT_EQ(describe(unit.targets), "sm_70 sm_86");
  EXPECT_EQ(project.place(unit.targets.where), "docker/Dockerfile:1:27");
  EXPECT_THAT(unit.flags.macros, testing::IsSupersetOf({"-DN=4", "-D__CUDA_NO_HALF_OPERATORS__"}));
  EXPECT_THAT(unit.flags.include_dirs, Contains(EndsWith("/inc")));
}

TEST(SetupPy, AMisspeltListIsNotAnIgnoredOne) {
  const Project project({{"setup.py", kImports + "os.environ['TORCH_CUDA_ARCH_LIST'] = 'sm_86'\n" + kSetup}});
  EXPECT_THAT(project.findings(), ElementsAre());
}

TEST(SetupPy, ReportsAListThatFlagsOverrule) {
  const Project project(
      {{"setup.py",
        kImports + "os.environ['TORCH_CUDA_ARCH_LIST'] = '8.6'\nflags += ['-arch=sm_70']\n" + kSetup}});
  EXPECT_THAT(project.findings(), ElementsAre("setup.py:5 target-ignored"));
}

}  // namespace
}  // namespace kernfit::test
