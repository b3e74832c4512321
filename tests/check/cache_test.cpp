#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kUser = "#include \"scale.h\"\n__global__ void k(float* p) { *p *= SCALE; }\n";

TEST(CheckCache, SeesAChangeThatKeepsSizeAndTime) {
  const Workspace folder;
  folder.write("a.cu", kUser);
  folder.write("scale.h", "#define SCALE 0.1f\n");
  EXPECT_THAT(check(folder), IsEmpty());
  folder.run("cp -p scale.h before; echo '#define SCALE 0.11' > scale.h; touch -r before scale.h");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:37 accidental-double"));
}

TEST(CheckCache, SeesAHeaderThatAppearsEarlierInTheSearch) {
  const Workspace folder;
  folder.write("a.cu", kUser);
  folder.write("second/scale.h", "#define SCALE 0.1f\n");
  EXPECT_THAT(check(folder, "-- -Ifirst -Isecond"), IsEmpty());
  folder.write("first/scale.h", "#define SCALE 0.1\n");
  EXPECT_THAT(check(folder, "-- -Ifirst -Isecond"), ElementsAre("a.cu:2:37 accidental-double"));
}

TEST(CheckCache, SeesAChangeInAPrecompiledLibrary) {
  const Workspace folder;
  folder.write("src/a.cu", "#include <boost/scale.h>\n__global__ void k(float* p) { *p *= SCALE; }\n");
  folder.write("lib/boost/scale.h", "#define SCALE 0.1f\n");
  EXPECT_THAT(check(folder, "src -- -isystem lib"), IsEmpty());
  folder.write("lib/boost/scale.h", "#define SCALE 0.1\n");
  EXPECT_THAT(check(folder, "src -- -isystem lib"), ElementsAre("src/a.cu:2:37 accidental-double"));
}

TEST(CheckCache, PrecompilesForAllFilesOnceAThirdRunHasToParse) {
  const Workspace folder;
  folder.write("a.cu", std::string("#include <map>\n") + kKernel);
  folder.write("b.cu", std::string("#include <set>\n") + kKernel);
  const Outcome outcome = folder.run(R"(
    export XDG_CACHE_HOME=$PWD/.cache
    for edited in a.cu a.cu a.cu b.cu; do
      echo >> $edited
      echo $(kernfit check | grep -c '^warning') $(find .cache -size +1M | wc -l)
    done)");
  EXPECT_EQ(outcome.out, "2 0\n2 0\n2 1\n2 1\n");
}

TEST(CheckCache, PrecompilesForAFileOfManyBuilds) {
  const Workspace folder;
  folder.write("a.cu", kKernel);
  folder.write("build.sh", "for sm in 75 80 86 89 90; do nvcc -arch=sm_$sm -DSM=$sm -c a.cu; done\n");
  const Outcome outcome = folder.run(R"(
    export XDG_CACHE_HOME=$PWD/.cache
    for run in 1 2 3; do echo >> a.cu; kernfit check > /dev/null; done
    find .cache -size +1M | wc -l)");
  EXPECT_EQ(outcome.out, "1\n");
}

TEST(CheckCache, SeesOtherFlags) {
  const Workspace folder;
  folder.write("a.cu", "__global__ void k(float* p) { *p *= SCALE; }\n");
  EXPECT_THAT(check(folder, "-- -DSCALE=0.1f"), IsEmpty());
  EXPECT_THAT(check(folder, "-- -DSCALE=0.1"), ElementsAre("a.cu:1:37 accidental-double"));
}

TEST(CheckCache, GivesOneAnswerWhenSharedDamagedUnusableOrOff) {
  const Workspace folder;
  folder.write("a.cu", kKernel);
  const Outcome outcome = folder.run(R"(
    export XDG_CACHE_HOME=$PWD/.cache
    kernfit check -q --no-cache > off; test -e .cache && echo written
    kernfit check -q > first & kernfit check -q > second; wait
    kernfit check -q > warm
    for file in .cache/kernfit/*; do printf damage | dd of=$file bs=1 seek=20 conv=notrunc; done
    kernfit check -q > damaged
    XDG_CACHE_HOME=$PWD/a.cu kernfit check -q > unusable
    for run in first second warm damaged unusable; do cmp off $run; done
    grep -c accidental-double off)");
  EXPECT_EQ(outcome.out, "1\n");
}

}  // namespace
}  // namespace kernfit::test
