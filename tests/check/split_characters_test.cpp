#include <gmock/gmock.h>

#include "support/analysis.h"

namespace kernfit::test {
namespace {

std::vector<std::string> findings_with(const std::string& comment, const std::string& next) {
  const Workspace work;
  work.write("k.cu", "__global__ void k(float* v) {\r\n  // " + comment + "\r\n" + next + "\r\n}\r\n");
  return analyse(work).places;
}

TEST(SplitCharacters, ACommentThatMaySwallowCodeIsReported) {
  const std::string table_in_shift_jis = "\x95\x5C";
  EXPECT_THAT(findings_with(table_in_shift_jis, "*v = 1;"),
              testing::ElementsAre("k.cu:2:7 incomplete-analysis"));
  EXPECT_THAT(findings_with(table_in_shift_jis, "// more"), testing::IsEmpty());
  EXPECT_THAT(findings_with(table_in_shift_jis + ".", "*v = 1;"), testing::IsEmpty());
  EXPECT_THAT(findings_with("\xE8\xA1\xA8\\", "*v = 1;"), testing::IsEmpty());
}

}  // namespace
}  // namespace kernfit::test
