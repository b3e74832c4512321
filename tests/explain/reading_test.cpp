// A log as tools and people really pass it on gives the diagnosis of the clean one.

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "explain/explain.h"
#include "explain/scan/clean.h"
#include "explain/scan/scanner.h"
#include "samples.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using testing::HasSubstr;

constexpr char kError[] = "dot.cu(9): error: identifier \"__dp4a\" is undefined\n";

std::string each_line(StringRef log, llvm::function_ref<std::string(StringRef)> change) {
  std::string changed;
  for (const StringRef line : llvm::split(log.rtrim('\n'), '\n')) changed += change(line);
  return changed;
}

std::string repeated(StringRef text, size_t times) { return llvm::join(std::vector(times, text), ""); }

TEST(Reading, PrefixesColoursAndLineEndingsChangeNothing) {
  for (const Sample& sample : whole_logs()) {
    const std::string clean = advice_of(explained(sample.log));
    for (const char* form :
         {"{0}\r\n", "{0}\r", "#12 3.141 {0}\n", "2026-03-01T10:00:00.1234567Z     {0}\n", "  12>{0}\r\n",
          "  cargo:warning={0}\n", "web-1  | [rank0]: {0}\n", "(Worker pid=7) {0}\n", "> {0}\n", "27: {0}\n",
          "\x1B[1;31m[12:00:01]\x1B[0m \x1B[1m{0}\x1B[K\x1B(B\n"}) {
      const std::string log = each_line(sample.log, [&](StringRef line) { return formatted(form, line); });
      EXPECT_EQ(advice_of(explained(log)), clean) << log;
    }
  }
}

TEST(Reading, WrappingInsideWordsChangesNoRule) {
  for (const Sample& sample : whole_logs()) {
    if (StringRef(sample.name).starts_with("msbuild-wrapped") || StringRef(sample.log).contains('\x1B'))
      continue;
    for (const size_t width : {79, 80, 97, 119, 120}) {
      const std::string log = each_line(sample.log, [&](StringRef line) {
        std::string wrapped;
        do wrapped += line.take_front(width).str() + "\r\n";
        while (!(line = line.substr(width)).empty());
        return wrapped;
      });
      EXPECT_EQ(rules_of(explained(log)), rules_of(explained(sample.log))) << log;
    }
  }
}

TEST(Reading, AMessageMayBeWrappedAtAnySpaceUnderAPrefix) {
  const StringRef message = "nvcc fatal : Value 'compute_30' is not defined for option 'gpu-architecture'";
  for (size_t at = message.find(' '); at != StringRef::npos; at = message.find(' ', at + 1)) {
    const std::string log =
        formatted("#8 1.500   {0}\n#8 1.501   {1}\n", message.take_front(at), message.substr(at + 1));
    EXPECT_EQ(rules_of(explained(log)), "target-removed") << log;
  }
}

TEST(Reading, CleansALine) {
  EXPECT_EQ(clean_line("#3 0.512 \x1B]8;;http://x\a\x1B[1mno\x1B[0m \u2018a\u2019\t\b\x7F b\x1B"),
            "no 'a'  b");
  for (const char* kept : {"2017 and 2022", "12.4 or newer", "1:21:16: error", "#error x",
                           "[CL_INVALID_KERNEL_NAME] x", "12 | x"})
    EXPECT_EQ(clean_line(kept), kept);
}

TEST(Reading, AMessageIsFoundWhereverTheBufferIsCut) {
  const std::string command = "nvcc -arch=sm_50 -c dot.cu\n";
  for (const size_t cut : {(1U << 20) - kReach, size_t{1} << 20})
    for (size_t shift = 0; shift < 90; shift += 7) {
      const size_t blank_lines = cut - shift;
      const std::string log = std::string(blank_lines, '\n') + command + kError + std::string(200'000, 'x');
      Scanner scanner;
      for (size_t at = 0; at < log.size(); at += 4096) scanner.feed(StringRef(log).substr(at, 4096));
      const report::Report report = explain(std::move(scanner).finish(), {}, "<log>");
      ASSERT_THAT(advice_of(report), HasSubstr("compiled for sm_50"));
      EXPECT_EQ(report.findings.front().where.line, blank_lines + 2);
    }
}

TEST(Reading, ACommandIsRememberedAcrossMegabytesAndOneLineMayBeHuge) {
  const std::string filler(3 << 20, 'x');
  EXPECT_THAT(advice_of(explained("nvcc -arch=sm_50 -c dot.cu\n" + filler + " " + kError + filler)),
              HasSubstr("compiled for sm_50"));
}

TEST(Reading, ARepeatedMessageHidesNoOther) {
  std::string log;
  for (int line = 0; line < 5000; ++line)
    log += formatted("a.cu({0}): error: identifier \"mine\" is undefined\n", line);
  const report::Report report = explained(log + kError);
  EXPECT_EQ(rules_of(report), "feature-unavailable");
  EXPECT_EQ(report.fields.getBoolean("complete"), true);
}

TEST(Reading, AFloodOfDifferentMessagesIsAdmitted) {
  std::string log;
  for (int line = 0; line < 5000; ++line)
    log += formatted("a.cu(1): error: identifier \"mine{0}\" is undefined\n", line);
  const report::Report report = explained(log + "Unsupported gpu architecture 'compute_120'\n");
  EXPECT_EQ(rules_of(report), "target-too-new");
  EXPECT_THAT(report.summary, HasSubstr("too many variations"));
  EXPECT_EQ(report.fields.getBoolean("complete"), false);
}

TEST(Reading, AStatementMayBeWrappedUnderItsHeading) {
  for (const char* log : {"CMake Error at cuda.cmake:7 (message):\n"
                          "  The kernels of this project use the asynchronous copies, and so require\n"
                          "  CUDA 11.4 or newer.\n",
                          "RuntimeError: the kernels of this module use the asynchronous copies, and so req\n"
                          "uire CUDA 11.4 or newer\n"})
    EXPECT_THAT(advice_of(explained(log + repeated("Cleaning up\n", 9))), HasSubstr("needs CUDA 11.4"))
        << log;
}

TEST(Reading, ManyHarmlessDemandsHideNoLastWords) {
  std::string log;
  for (int line = 0; line < 30'000; ++line)
    log += formatted("-- CUDA part {0} requires part {1}\n", line, line / 2);
  EXPECT_EQ(rules_of(explained(log + "This program requires CUDA 12.4 or newer\n")), "toolkit-too-old");
}

TEST(Reading, OneCauseIsGivenOnce) {
  EXPECT_EQ(rules_of(explained(repeated(kError, 100))), "feature-unavailable");
}

}  // namespace
}  // namespace kernfit::explain
