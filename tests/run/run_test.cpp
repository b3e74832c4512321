// `kernfit run` with the real injected library, over a mock driver.

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit::run {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Run : public testing::Test, public test::Workspace {
 protected:
  // In `command`, `watch` is `kernfit run` with the mock CUPTI, and `mock` is the mock program.
  test::Outcome shell(llvm::StringRef command) {
    return run(
        formatted("ulimit -c 0; M={0}; ln -sf \"$M/mock_program\" mock; PATH=$PWD:$PATH\n"
                  "watch() {{ kernfit run --cupti \"$M/libcuda.so.1\" \"$@\"; }\n{1}",
                  test::shell_word(test::build_path("tests/run")), command));
  }

  test::Outcome act(llvm::StringRef actions) { return shell("watch -- mock " + actions.str()); }
};

TEST_F(Run, ACorrectProgramIsClean) {
  const test::Outcome outcome = act("load-by-runtime good good");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "kernfit run: 2 launches watched, none failed.\n");
}

TEST_F(Run, ExplainsAMissingImageOnceOverAllProcesses) {
  const test::Outcome outcome = shell(
      "watch --format json -o report -- sh -c 'mock no-image no-image; mock no-image'"
      "; status=$?; cat report; exit $status");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.findings(),
              ElementsAre(AllOf(HasSubstr("mock/program.cpp:"), EndsWith("gpu-not-covered"))));
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("kernel probe failed to launch 3 times"), HasSubstr("a cubin for sm_80"),
                    HasSubstr("Mock H100 (capability 9.0)"), HasSubstr("arch=compute_90,code=sm_90")));
}

TEST_F(Run, NamesTheKernelOfAStrippedProgram) {
  EXPECT_THAT(
      shell("strip -o bare mock; watch -- bare look-up no-image no-image").err,
      AllOf(HasSubstr("kernel probe failed to launch 2 times"), HasSubstr("bare holds a cubin for sm_80")));
}

TEST_F(Run, NamesTheLimitThatALaunchPassed) {
  EXPECT_THAT(act("load-good registers").err,
              AllOf(HasSubstr("[launch-too-large]"), HasSubstr("uses 108 registers"),
                    HasSubstr("at most 512 threads")));
  EXPECT_THAT(act("load-good no-opt-in").err,
              AllOf(HasSubstr("[shared-memory-limit]"), HasSubstr("needs 50 KiB"),
                    HasSubstr("MaxDynamicSharedMemorySize, 47104")));
  EXPECT_THAT(act("load-good too-much-shared").err, HasSubstr("this card gives at most 227 KiB"));
}

TEST_F(Run, ADestroyedContextIsNoCrash) {
  EXPECT_THAT(act("destroyed").err, AllOf(HasSubstr("context was destroyed"), Not(HasSubstr("crashed"))));
}

TEST_F(Run, GivesThePythonLineWithOrWithoutTheGil) {
  write("site-packages/ops.py", "def launch(library):\n    library.act(b'oversized')\n");
  for (const std::string loader : {"CDLL", "PyDLL"}) {
    write("train.py", "import ctypes, sys, ops\nlibrary = ctypes." + loader +
                          "(sys.argv[1])\nops.launch(library)\nx = 1\n");
    EXPECT_THAT(shell("PYTHONPATH=site-packages watch -- python3 train.py $M/libmock_module.so").err,
                HasSubstr("--> train.py:3"))
        << loader;
  }
}

TEST_F(Run, FindsTheCuptiOfCuda11ByItsFileName) {
  EXPECT_THAT(shell("mkdir -p site-packages/nvidia/cuda_cupti/lib; ln -s $M/libcuda.so.1 "
                    "site-packages/nvidia/cuda_cupti/lib/libcupti.so.11.8\n"
                    "cp $M/libmock_module.so site-packages\n"
                    "kernfit run -- python3 -c \"import ctypes; "
                    "ctypes.CDLL('$PWD/site-packages/libmock_module.so').act(b'good')\"")
                  .err,
              HasSubstr("1 launch watched, none failed"));
}

TEST_F(Run, ExplainsABadShapeAndNotTheDriverCallInsideIt) {
  EXPECT_THAT(act("load-good oversized").err,
              AllOf(HasSubstr("blocks of (2048, 1, 1)"), HasSubstr("[launch-too-large]"),
                    HasSubstr("the limit is 1024"), HasSubstr("1 launch watched, 1 call failed.")));
}

TEST_F(Run, ExplainsAFailedLoad) {
  EXPECT_THAT(act("load-bad").err,
              AllOf(HasSubstr("[gpu-not-covered]"), HasSubstr("image holds a cubin for sm_80")));
  EXPECT_THAT(act("load-new-ptx").err,
              AllOf(HasSubstr("[ptx-too-new]"), HasSubstr("driver 595 or newer, not 580")));
}

TEST_F(Run, DoesNotBlameAHandledProbe) {
  for (const char* actions : {"no-image fetch good", "load-good driver-bad driver-good",
                              "load-good driver-bad describe", "load-bad load-good good"}) {
    const test::Outcome outcome = act(actions);
    EXPECT_EQ(outcome.status, 0) << actions;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("all handled"), Not(HasSubstr("[")))) << actions;
  }
  EXPECT_THAT(act("no-image fetch").err, HasSubstr("mock_program holds a cubin for sm_80"));
  EXPECT_EQ(shell("cp mock libcudnn_ops.so.9; watch -- libcudnn_ops.so.9 get-function driver-bad").status, 0);
}

TEST_F(Run, BlamesWhatNothingNoticed) {
  for (const char* actions :
       {"no-image good", "no-image fetch-elsewhere", "no-image fetch no-image", "oversized fetch",
        "load-good driver-bad", "get-function driver-bad", "load-good load-bad"})
    EXPECT_EQ(act(actions).status, 1) << actions;
}

TEST_F(Run, ExplainsANoticedFailureIfTheProgramFails) {
  const test::Outcome outcome = act("no-image fetch fail");
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.err, HasSubstr("warning[gpu-not-covered]"));
}

TEST_F(Run, TheReportSurvivesACrash) {
  const test::Outcome outcome = act("no-image crash; echo $?");
  EXPECT_EQ(outcome.out, "134\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("gpu-not-covered"), HasSubstr("died of signal 6")));
}

TEST_F(Run, FillsExactlyTheNewMemoryOutsideCaptures) {
  EXPECT_EQ(act("allocate allocate-ordered allocate-captured").out, "nan 7\nnan 7\nstale 7\n");
  EXPECT_EQ(shell("watch -- kernfit run --no-fill --cupti $M/libcuda.so.1 -- mock allocate").out,
            "stale 7\n");
}

TEST_F(Run, NeverClaimsACleanRunThatItDidNotWatch) {
  for (const auto& [command, cause] : {
           std::pair{"watch $S -- true", "nothing was checked"},
           {"watch $S -- mock", "nothing was checked"},
           {"kernfit run $S --cupti /bin/true -- mock good", "CUPTI was not found"},
           {"MOCK_PROFILER=1 watch $S -- mock good", "another profiler"},
           {"CUDA_INJECTION64_PATH=/opt/other.so watch $S -- mock good", "another tool is attached"},
           {"watch $S -- mock good profile good", "not watched to its end"},
       }) {
    const test::Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(cause), HasSubstr("not known to be clean"))) << command;
    EXPECT_EQ(shell(std::string("S=--strict; ") + command).status, 1) << command;
  }
  EXPECT_THAT(act("many-ways").err, HasSubstr("71 failures went unrecorded"));
}

TEST_F(Run, FindsTheCuptiOfAPythonEnvironment) {
  const test::Outcome outcome = shell(R"(P=$PWD/site-packages; mkdir -p $P/nvidia/cuda_cupti/lib
      ln -s "$M/libcuda.so.1" $P/nvidia/cuda_cupti/lib/libcupti.so.12
      c++ -shared -x c++ /dev/null -o $P/extension.so; kernfit run -- env LD_PRELOAD=$P/extension.so mock good)");
  EXPECT_EQ(outcome.err, "kernfit run: 1 launch watched, none failed.\n");
}

TEST_F(Run, PassesStreamsArgumentsAndStatusThrough) {
  const test::Outcome outcome = shell(R"(mkdir tmp; export TMPDIR=$PWD/tmp
      echo in | watch -o report -- sh -c 'cat; printf "<%s>" "$@"; echo err >&2; exit 7' sh 'a b' '' -- --help
      echo " $?"; ls tmp)");
  EXPECT_EQ(outcome.out, "in\n<a b><><--><--help> 7\n");
  EXPECT_EQ(outcome.err, "err\n");
}

TEST_F(Run, PassesSignalsThrough) {
  EXPECT_EQ(shell(R"(mkfifo ready
      kernfit run -- sh -c 'trap "exit 9" TERM; echo > ready; while :; do sleep 0.02; done' &
      read < ready; kill -TERM $!; wait $!)")
                .status,
            9);
  const test::Outcome inherited = shell(R"(trap '' HUP USR1; show='grep -E Sig(Ign|Blk) /proc/self/status'
      diff <($show; ls /proc/self/fd) <(watch -o report -- $show; watch -o report -- ls /proc/self/fd))");
  EXPECT_EQ(inherited.status, 0) << inherited.out;
  EXPECT_EQ(shell(R"(python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
      kernfit run -- sh -c 'kill -TERM $$')")
                .out,
            "-15\n");
}

TEST_F(Run, RefusesWrongUsageBeforeRunningAnything) {
  for (const char* arguments :
       {"", "-- ./absent", "-o absent/report -- touch ran", "--cupti absent -- touch ran"})
    EXPECT_EQ(shell(std::string("kernfit run ") + arguments).status, 2) << arguments;
  EXPECT_NE(run("test -e ran").status, 0);
}

}  // namespace
}  // namespace kernfit::run
