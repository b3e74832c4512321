// The GitHub Action and the pre-commit hook.

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;

TEST(GithubAction, PassesItsInputsAsText) {
  const Workspace work;
  work.write("my kernels/k.cu", "__global__ void k(float* v) { *v = *v * 0.7; }\n");
  const Outcome outcome = work.run(
      "KERNFIT_PROGRAM=kernfit KERNFIT_PATHS=$'my kernels\\n' KERNFIT_GPUS=$'RTX 4090\\nA100\\n' "
      "KERNFIT_ARGS='-- -arch=sm_80 -DX=$(touch${IFS}ran)' " +
      shell_word(source_path("packaging/github_action.sh")) + "; echo $?; ls");
  EXPECT_THAT(outcome.out, testing::StartsWith("::warning file=my kernels/k.cu,line=1"));
  EXPECT_THAT(outcome.out, HasSubstr("RTX 4090"));
  EXPECT_THAT(outcome.out, testing::EndsWith("\n1\nmy kernels\n"));
}

TEST(GithubAction, SatisfiesActionlint) {
  if (!has_program("actionlint"))
    GTEST_SKIP() << "needs actionlint, which Debian 12 lacks; conda-forge has it";
  const Workspace work;
  work.write(".github/workflows/gpu.yml",
             "on: push\njobs:\n  check:\n    runs-on: ubuntu-latest\n    steps:\n"
             "      - uses: ./\n        with: {paths: src, gpus: A100, args: -q, program: kernfit}\n");
  // actionlint reads an action's inputs, but not its steps, so those are made into a workflow too.
  const Outcome outcome = work.run("git init -q; cp " + shell_word(source_path("action.yml")) + R"sh( .
    { printf 'on:\n  workflow_call:\n    inputs:\n'
      for input in paths gpus args program; do echo "      $input: {type: string}"; done
      printf 'jobs:\n  steps:\n    runs-on: ubuntu-latest\n'
      sed -n '/^  steps:/,$s/^/  /p' action.yml
    } > .github/workflows/steps.yml
    actionlint)sh");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(PreCommitHook, RunsForEveryKindOfFileThatIsRead) {
  const Workspace work;
  work.write("match.py",
             "import re, sys\n"
             "pattern = re.search(r\"&inputs '(.*)'\", open(sys.argv[1]).read())[1]\n"
             "print(*(name for name in sys.argv[2:] if not re.search(pattern, name)))\n");
  EXPECT_EQ(work.run("python3 match.py " + shell_word(source_path(".pre-commit-hooks.yaml")) +
                     " a/K.CU a.ipp a.inc a.c++ config.h.in Makefile.config make.inc rules.mak a/common.make "
                     "build.bash .cproject"
                     " cuda.Dockerfile Containerfile a.targets compile_commands.json CMakeUserPresets.json "
                     "pyproject.toml"
                     " kernfit-baseline.json .gitignore README.md logo.png")
                .out,
            "README.md logo.png\n");
}

}  // namespace
}  // namespace kernfit::test
