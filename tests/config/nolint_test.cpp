#include "config/nolint.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "report/rule_ids.h"
#include "support/workspace.h"

namespace kernfit::config {
namespace {

using report::Rule;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// "@" stands for the word itself, which clang-tidy would otherwise obey here.
std::string marked(llvm::StringRef text) {
  return llvm::join(llvm::split(text, '@'), std::string("NO") + "LINT");
}

std::vector<unsigned> silent_lines(llvm::StringRef text) {
  const Silences silences(marked(text));
  std::vector<unsigned> lines;
  for (unsigned line = 1; line < 10; ++line)
    if (silences.covers(Rule::accidental_double, line)) lines.push_back(line);
  return lines;
}

TEST(Silences, CoverTheirLineInAnyKindOfComment) {
  for (const char* line : {"x; // @", "x; //@(accidental-double): why", "x /* @( Accidental-Double ) */",
                           "set(X) # @(other, accidental-double)", "<!-- @(*) -->", "x; // @ (accidental-*)",
                           "x; // @(kernfit-accidental-double)", "\"x; // @(accidental-double)\\n\""})
    EXPECT_THAT(silent_lines(std::string("a\r\n") + line + "\r\nb\r\n"), ElementsAre(2)) << line;
}

TEST(Silences, OtherRulesAndOtherWordsSilenceNothing) {
  for (const char* line : {"x; // @(empty-kernel)", "x; // @(readability-magic-numbers)", "x; // @()",
                           "x; // @ED", "int @;", "// @BEGIN\nx"})
    EXPECT_THAT(silent_lines(line), IsEmpty()) << line;
}

TEST(Silences, CoverTheNextLineOrABlock) {
  EXPECT_THAT(silent_lines("// @NEXTLINE(accidental-double)\nx\ny"), ElementsAre(2));
  EXPECT_THAT(silent_lines("\"// @NEXTLINE\\n\"\n\"x\\n\""), ElementsAre(2));
  EXPECT_THAT(silent_lines("a\n// @BEGIN\n// @BEGIN\nx // @\n// @END\ny\n// @END\nb"),
              ElementsAre(2, 3, 4, 5, 6, 7));
}

TEST(Silences, TheNextLineOfAKernelMayBeOnTheSameLineOfItsString) {
  const Silences silences(marked("\"a;\\n// @NEXTLINE\\nb;\"\nc"));
  EXPECT_FALSE(silences.covers(Rule::accidental_double, 1, 2));
  EXPECT_TRUE(silences.covers(Rule::accidental_double, 1, 25));
  EXPECT_FALSE(silences.covers(Rule::accidental_double, 2));
}

TEST(Silences, HideFindingsOfCheckAndKeepThemFromBeingFixed) {
  const test::Workspace work;
  const std::string kernel = marked(
      "#define GAIN 0.3  // @(accidental-double)\n"
      "__global__ void k(float* v) {\n"
      "  v[0] = v[1] * 0.7;  // @(accidental-double)\n"
      "  v[2] = v[3] * GAIN;\n"
      "  v[4] = v[5] * 0.9;\n}\n");
  work.write("k.cu", kernel);
  work.write("Makefile", marked("all:\n# @NEXTLINE(target-removed)\n\tnvcc -arch=sm_30 k.cu\n"));
  const test::Outcome outcome = work.run("kernfit check --toolkit 12.4 --format json");
  EXPECT_THAT(outcome.findings(), ElementsAre("k.cu:5:17 accidental-double"));
  EXPECT_EQ(outcome.json().getObject("hidden")->getInteger("nolint"), 3);
  EXPECT_EQ(work.run("kernfit check --toolkit 12.4 --fix").status, 0);
  EXPECT_EQ(work.read("k.cu"), kernel.substr(0, kernel.size() - 4) + "f;\n}\n");
  EXPECT_THAT(work.read("Makefile"), HasSubstr("sm_30"));
}

TEST(Silences, AnErrorOrAGapNeedsItsName) {
  const test::Workspace work;
  const auto status_with = [&](const std::string& code, const std::string& comment) {
    work.write("k.cu", marked("__global__ void k(int* v) { " + code + " }  // " + comment + "\n"));
    return work.run("kernfit check -- -arch=sm_75").status;
  };
  const std::string reduce = "*v = __reduce_add_sync(~0u, *v);";
  EXPECT_EQ(status_with(reduce, "@"), 1);
  EXPECT_EQ(status_with(reduce, "@(*)"), 1);
  EXPECT_EQ(status_with(reduce, "@(feature-unavailable)"), 0);
  EXPECT_EQ(status_with("*v = ;", "@"), 1);
}

TEST(Silences, ThoseThatSilenceNothingAreReportedOnRequest) {
  const test::Workspace work;
  work.write("k.cu", marked("__global__ void k(float* v) {\n"
                            "  v[0] = v[1] * 0.7;  // @(accidental-double)\n"
                            "  v[2] = v[3] * 0.7f;  // @(readability-x, accidental-double)\n"
                            "  // @BEGIN(separate-sin-cos)\n"
                            "  v[4] = 0;  // @\n"
                            "  // @END(separate-sin-cos)\n}\n"));
  EXPECT_EQ(work.run("kernfit check").status, 0);
  EXPECT_THAT(work.run("kernfit check --extend-select unused-nolint --format json").findings(),
              ElementsAre("k.cu:3:49 unused-nolint", "k.cu:4:18 unused-nolint"));
}

TEST(Silences, WorkInsideAKernelInPython) {
  const test::Workspace work;
  work.write("k.py", marked("import pyopencl as cl\nprogram = cl.Program(context, '''\n"
                            "__kernel void k(__global float* v) {\n"
                            "  // @NEXTLINE(accidental-double)\n"
                            "  v[0] = v[1] * 0.7;\n"
                            "  v[2] = v[3] * 0.9;\n}''').build()\n"));
  EXPECT_THAT(work.run("kernfit check --format json").findings(), ElementsAre("k.py:6:17 accidental-double"));
}

}  // namespace
}  // namespace kernfit::config
