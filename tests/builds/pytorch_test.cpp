#include "catalog/pytorch.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdlib>

#include "builds/python/arch_list.h"
#include "project.h"

namespace kernfit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

const std::string kImports =
    "import os, re, subprocess, torch\nfrom torch.utils.cpp_extension import *\nflags = []\n";
const std::string kSetup =
    "\nsetup(ext_modules=[CUDAExtension('p', ['a.cu'], extra_compile_args={'nvcc': flags})])\n";

std::string targets_of(llvm::StringRef list, std::optional<catalog::Version> torch = std::nullopt) {
  return describe(builds::python::read_arch_list(flags::Traced(list), torch));
}

TEST(TorchArchList, DependsOnTheRelease) {
  EXPECT_EQ(targets_of("8.0;Rubin"), "compute_107 sm_107 sm_80");
  EXPECT_EQ(targets_of("Blackwell"), "unknown");
  EXPECT_EQ(targets_of("Blackwell", {{2, 7}}), "compute_120 sm_100 sm_120");
  EXPECT_EQ(targets_of("10.1"), "sm_101");
  EXPECT_EQ(targets_of("10.1", {{2, 9}}), "malformed:10.1");
  EXPECT_EQ(targets_of("9.0a 12.0", {{2, 5}}), "malformed:12.0 sm_90a");
  for (const char* refused :
       {"8.8", "12.0f", "3.0", "8.0; 8.6", "8.0;8.6;", " 8.0", "8.0  8.6", "8.0\t8.6", " "})
    EXPECT_THAT(targets_of(refused), testing::HasSubstr("malformed")) << refused;
}

// PyTorch's function is cut out of its module, which could not be imported without the rest of PyTorch.
TEST(TorchArchList, AgreesWithPyTorchsOwnFunction) {
  const char* include = std::getenv("KERNFIT_TEST_TORCH_INCLUDE");
  if (!include) GTEST_SKIP() << "needs PyTorch's include folder in KERNFIT_TEST_TORCH_INCLUDE";
  const Workspace folder;
  folder.write("oracle.py", R"(from __future__ import annotations
import ast, collections, os, re, sys
tree = ast.parse(open(sys.argv[1] + "/../utils/cpp_extension.py").read())
exec(ast.unparse(next(node for node in tree.body if getattr(node, "name", "") == "_get_cuda_arch_flags")))
print(re.search(r"\d+\.\d+", open(sys.argv[1] + "/../version.py").read())[0])
items = [f"{a}.{b}{c}" for a in range(2, 14) for b in range(10) for c in ("", "a", "f", "+PTX", "a+PTX")]
items += [a + b for a in "Kepler Maxwell Pascal Volta Turing Ampere Ada Hopper Blackwell Rubin All ada".split()
          for b in ("", "+Tegra", "+Tesla", "+PTX")]
for text in items + ["8.0" + a + "Ada" + b for a in (";", " ", "; ", ",", "  ") for b in ("", ";", " ")]:
    os.environ["TORCH_CUDA_ARCH_LIST"] = text
    try:
        print(text + "=" + " ".join(sorted(flag.split("=")[-1] for flag in _get_cuda_arch_flags())))
    except ValueError:
        print(text + "=refused")
)");
  const Outcome oracle = folder.run("python3 oracle.py " + shell_word(include));
  ASSERT_EQ(oracle.status, 0) << oracle.err;
  const auto [release, lines] = llvm::StringRef(oracle.out).rtrim().split('\n');
  for (const llvm::StringRef line : llvm::split(lines, '\n')) {
    const auto [list, expected] = line.split('=');
    const std::string found = targets_of(list, catalog::parse_version(release));
    EXPECT_EQ(llvm::StringRef(found).contains("malformed") ? "refused" : found, expected.str()) << list.str();
  }
}

TEST(TorchArchList, LosesAnEmptyItemWhenItIsRespelt) {
  for (const char* list : {"8.0; 8.6+PTX", "8.0;8.6+PTX;"}) {
    const Project project(
        {{"setup.py", kImports + "os.environ['TORCH_CUDA_ARCH_LIST'] = '" + list + "'" + kSetup}});
    project.apply(builds::respell_target(project.unit().targets.entries.back()));
    EXPECT_THAT(project.read("setup.py"), testing::HasSubstr("= '8.0;8.6+PTX'"));
  }
}

TEST(TorchBuilds, FollowAnyHelperThatAsksNvccForItsVersion) {
  expect_targets(
      "setup.py", kImports + "def ask():\n    ",
      {
          {"words = subprocess.check_output([CUDA_HOME + '/bin/nvcc', '-V']).decode().split()\n"
           "    return parse(words[words.index('release') + 1].split(',')[0]) == Version('12.4')",
           "sm_90"},
          {"text = subprocess.run('nvcc --version', shell=True, capture_output=True, text=True).stdout\n"
           "    major, minor = map(int, re.search(r'release (\\d+)\\.(\\d+)', text).groups())\n"
           "    return major * 10 + minor == 124",
           "sm_90"},
          {"text = os.popen('nvcc -V').read()\n    return float(text.split('release ')[1][:4]) > 12.5",
           "sm_80"},
          {"return int(torch.version.cuda.split('.')[0]) >= 12", "sm_90"},
          {"return 'H100' in subprocess.check_output(['nvidia-smi'])", "unknown"},
      },
      "\nflags += ['-gencode=arch=compute_90,code=sm_90' if ask() else "
      "'-gencode=arch=compute_80,code=sm_80']" +
          kSetup);
}

TEST(TorchBuilds, TakeTheBranchThatCompilesCuda) {
  const Project project({{"setup.py", kImports + R"(
kind, files, macros = CppExtension, [], []
if torch.cuda.is_available() and CUDA_HOME is not None:
    kind = CUDAExtension
    files += [name for name in os.listdir('.') if name.endswith(('.cu', '.cpp'))]
    macros += [('WITH_CUDA', None)]
setup(ext_modules=[kind('p', files, define_macros=macros)])
)"}});
  EXPECT_THAT(project.unit().flags.macros, Contains("-DWITH_CUDA"));
  EXPECT_EQ(project.unit().targets.system, catalog::BuildSystem::pytorch);
}

TEST(TorchBuilds, ReadLoadWhereverItIsCalled) {
  const std::string call = "('p', ['a.cu'], extra_cuda_cflags=['-std=c++14', '-arch=compute_80'])\n";
  for (const std::string script : {"from torch.utils.cpp_extension import load\nload",
                                   "from torch.utils.cpp_extension import load as jit\njit",
                                   "from torch.utils import cpp_extension\nclass Op:\n  def build(self):\n   "
                                   " return cpp_extension.load"}) {
    const Project project({{"ops.py", script + call}});
    EXPECT_EQ(project.targets(), "compute_80") << script;
    EXPECT_EQ(project.unit().flags.standard, "c++14");
  }
}

TEST(TorchBuilds, ForgetAListThatIsPopped) {
  const Project project(
      {{"setup.py",
        kImports +
            "os.environ['TORCH_CUDA_ARCH_LIST'] = '8.0'\nos.environ.pop('TORCH_CUDA_ARCH_LIST', None)" +
            kSetup}});
  EXPECT_EQ(project.targets(), "unknown");
}

TEST(TorchBuilds, DropTheListForAnyFlagThatHoldsArch) {
  const std::string list = kImports + "os.environ['TORCH_CUDA_ARCH_LIST'] = '8.0'\n";
  const Project project({{"setup.py", list + "flags += ['-I/opt/research']" + kSetup}});
  EXPECT_THAT(project.findings(), ElementsAre("setup.py:4 target-ignored"));
  EXPECT_EQ(project.unit().targets.system, catalog::BuildSystem::nvcc);
  const Project right(
      {{"setup.py",
        list + "setup(ext_modules=[CUDAExtension('p', ['a.cu'], include_dirs=['/opt/research'])])"}});
  EXPECT_EQ(right.targets(), "sm_80");
}

}  // namespace
}  // namespace kernfit::test
