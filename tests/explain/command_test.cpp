#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::explain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr char kLog[] = "building\nnvcc fatal   : Unsupported gpu architecture \u2018compute_61\u2019\n";

TEST(ExplainCommand, ReadsAFileOrStandardInput) {
  const test::Workspace work;
  work.write("a b.log", kLog);
  const test::Outcome piped = work.run("cat 'a b.log' | kernfit explain --format json");
  EXPECT_EQ(piped.status, 1);
  EXPECT_THAT(piped.findings(), ElementsAre("<stdin>:2:16 target-removed"));
  EXPECT_THAT(work.run("kernfit explain 'a b.log' --toolkit 7.5 --format json").findings(),
              ElementsAre("a b.log:2:16 target-too-new"));
}

TEST(ExplainCommand, ReadsWhatPowerShellSaves) {
  const test::Workspace work;
  work.write("plain.log", kLog);
  const test::Outcome outcome = work.run(
      "sed 's/$/\\r/' plain.log | iconv -f UTF-8 -t UTF-16 > ps.log; kernfit explain ps.log --format json");
  EXPECT_THAT(outcome.findings(), ElementsAre("ps.log:2:16 target-removed"));
}

TEST(ExplainCommand, UnpacksALogAndRefusesADamagedOne) {
  const test::Workspace work;
  work.write("a.log", kLog);
  for (const std::string packed :
       {"gzip -c a.log", "tar cz a.log", "python3 -m zipfile -c a.zip a.log; cat a.zip"})
    EXPECT_THAT(work.run("(" + packed + ") | kernfit explain --format json").findings(),
                ElementsAre("<stdin>:2:16 target-removed"))
        << packed;
  EXPECT_EQ(work.run("gzip -c a.log | head -c 40 | kernfit explain").status, 2);
}

TEST(ExplainCommand, SaysWhatItAssumesOfAToolkitNewerThanItsTables) {
  EXPECT_THAT(test::Workspace().run("kernfit explain --toolkit 19.0 < /dev/null").err,
              HasSubstr("CUDA 19.0 is newer than"));
}

TEST(ExplainCommand, SaysWhenNothingIsRecognised) {
  const test::Outcome outcome = test::Workspace().run("kernfit explain < /dev/null");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("Nothing was recognised"));
}

TEST(ExplainCommand, RefusesWhatItCannotRead) {
  const test::Workspace work;
  for (const char* operands : {"absent.log", ".", "/dev/null /dev/null", "--gpu nonesuch /dev/null"}) {
    const test::Outcome outcome = work.run(std::string("kernfit explain ") + operands);
    EXPECT_EQ(outcome.status, 2) << operands;
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(ExplainCommand, KeepsControlCharactersOffTheTerminal) {
  const test::Workspace work;
  work.write("log",
             "\x1B]0;title\a\x1B[2J x\xC2\x9B\b Unsupported gpu architecture 'sm_\x1B[31m\x07\u202E9x'\n");
  const test::Outcome outcome = work.run("kernfit explain log");
  EXPECT_THAT(outcome.out, HasSubstr("target-malformed"));
  for (const char* control : {"\x1B", "\a", "\b", "\xC2\x9B", "\u202E"})
    EXPECT_THAT(outcome.out, Not(HasSubstr(control)));
}

TEST(ExplainCommand, OpensNoFileThatTheLogNames) {
  const test::Workspace work;
  work.write("flags.rsp", "-arch=sm_50");
  work.write("log", "nvcc --options-file " + work.path("flags.rsp") +
                        " -c dot.cu\ndot.cu(9): error: identifier \"__dp4a\" is undefined\n");
  EXPECT_THAT(work.run("kernfit explain log").out, HasSubstr("does not show the targets"));
}

}  // namespace
}  // namespace kernfit::explain
