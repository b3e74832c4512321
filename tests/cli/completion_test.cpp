#include <gmock/gmock.h>

#include "support/workspace.h"

namespace kernfit::config {
namespace {

using testing::HasSubstr;

// `words` are as bash splits them, the last being the one to complete.
std::string bash_offers(const std::string& words) {
  return test::Workspace()
      .run("source <(kernfit completion bash); COMP_WORDS=(kernfit " + words +
           "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kernfit; echo -n ${COMPREPLY[*]}")
      .out;
}

TEST(Completion, InBash) {
  EXPECT_EQ(bash_offers("ex"), "explain");
  EXPECT_EQ(bash_offers("check src --up"), "--update-baseline");
  EXPECT_EQ(bash_offers("explain --format s"), "sarif");
  EXPECT_EQ(bash_offers("explain --format = g"), "github");
  EXPECT_EQ(bash_offers("explain --format ="), "text concise json sarif github");
  EXPECT_EQ(bash_offers("check --ignore empty"), "empty-kernel");
  EXPECT_EQ(bash_offers("rules sep"), "separate-sin-cos");
  EXPECT_EQ(bash_offers("check --no-cache s"), "");
}

TEST(Completion, InFish) {
  if (!test::has_program("fish")) GTEST_SKIP() << "fish is not installed";
  const test::Outcome outcome = test::Workspace().run(
      "kernfit completion fish > script; HOME=$PWD fish -N -c \"source script; complete -C 'kernfit ex'; "
      "complete -C 'kernfit check --format s'\" | cut -f1");
  EXPECT_EQ(outcome.out, "explain\nsarif\n") << outcome.err;
}

// zsh completes only at a terminal, which its zpty module supplies.
TEST(Completion, InZsh) {
  if (!test::has_program("zsh")) GTEST_SKIP() << "zsh is not installed";
  const test::Workspace work;
  work.write("typist", R"(zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'autoload compinit; compinit -D -u; source script; kernfit() { print -r -- $* > typed }; print ready$((1))'
zpty -r shell seen '*ready1*'
zpty -w shell $'kernfit ch\t--form\ts\t--ignore empty\t; print done$((1))'
zpty -r shell seen '*done1*'
)");
  work.run("kernfit completion zsh > script; timeout 60 zsh -f typist");
  EXPECT_EQ(work.read("typed"), "check --format=sarif --ignore empty-kernel\n");
}

TEST(Completion, NamesTheShellsThatItKnows) {
  const test::Outcome outcome = test::Workspace().run("kernfit completion tcsh");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("bash, zsh or fish"));
}

}  // namespace
}  // namespace kernfit::config
