#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::config {
namespace {

TEST(Usage, ASlipGetsItsCure) {
  for (const auto& [arguments, cure] : {std::pair{"chekc", "Did you mean check?"},
                                        {"check --fxi", "Did you mean --fix?"},
                                        {"check --tolkit=12.4", "Did you mean --toolkit?"},
                                        {"check . -arch=sm_80", "Put compiler flags after --."},
                                        {"run ls -l", "Put the program and its arguments after --."},
                                        {"header extra", "Run with --help"}}) {
    const test::Outcome outcome = test::Workspace().run(std::string("kernfit ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(cure));
  }
}

}  // namespace
}  // namespace kernfit::config
