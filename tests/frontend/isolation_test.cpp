// A file's result depends only on that file and its flags: not on its neighbours, the cache or any short cut.
#include <random>

#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;

// A stand-in for a template library. It is small, so the test needs no toolkit and stays quick.
void write_library(const Workspace& folder) {
  folder.write("lib/boost/core.h", "#pragma once\nnamespace lib { template <class T> struct box; }\n");
  folder.write("lib/boost/box.h", R"(#pragma once
#include <boost/core.h>
namespace lib {
template <class T> struct box { __device__ T get() const; __device__ double wide() const; };
template <class T> __device__ T peek(const box<T>&);
}
)");
  folder.write("lib/boost/wide.h", "#pragma once\n#define WIDTH 0.3\n__device__ double mix(float, float);\n");
  folder.write(
      "lib/boost/narrow.h",
      "#pragma once\n#ifndef WIDTH\n#define WIDTH 0.3f\n#endif\n__device__ float mix(float, int);\n");
  folder.write("lib/boost/tuned.h",
               "#pragma once\n#ifdef BOOST_WIDE\n#define TUNED 0.7\n#else\n#define TUNED 0.7f\n#endif\n");
}

// Each line of a random file either brings a name, or does something that depends on whether it has been
// brought.
constexpr const char* kLines[] = {
    "#include <cfloat>",
    "#include <set>",
    "#include <sstream>",
    "#include <iosfwd>",
    "#include <boost/core.h>",
    "#include <boost/box.h>",
    "#include <boost/wide.h>",
    "#include <boost/narrow.h>",
    "#include <boost/tuned.h>",
    "#include \"common.h\"",
    "#define BOOST_WIDE",
    "#ifndef FLT_MIN\n#define FLT_MIN 1.1e-7\n#endif\n__global__ void k@(float* p) { *p *= FLT_MIN; }",
    "#ifdef WIDTH\n__global__ void k@(float* p) { *p *= WIDTH; }\n#endif",
    "#ifdef TUNED\n__global__ void k@(float* p) { *p *= TUNED; }\n#endif",
    "#ifndef FLT_MAX\n__global__ void k@(float* p) { *p *= 0.1; }\n#endif",
    "__global__ void k@(float* p) { *p = mix(p[1], p[2]) * p[3] + p[4]; }",
    "__global__ void k@(float* p) { lib::box<float> b; *p = peek(b) * 0.1; }",
    "void f@() { std::set<int> s; s.insert(1); }",
    "void f@() { std::stringstream text; }",
};

std::string random_file(std::mt19937& random) {
  std::string text;
  for (int line = 0; line < 7; ++line) {
    std::string next = kLines[random() % (line < 3 ? 11 : std::size(kLines))];
    if (const size_t at = next.find('@'); at != std::string::npos) next.replace(at, 1, std::to_string(line));
    text += next + "\n";
  }
  return text;
}

std::vector<std::string> findings(const Workspace& folder, const std::string& command) {
  return folder
      .run("export XDG_CACHE_HOME=$PWD/.cache; " + command +
           " --format json --exclude lib -- -arch=sm_80 -isystem lib")
      .findings();
}

TEST(Isolation, RandomFilesGiveOneResultHoweverTheyAreChecked) {
  const Workspace folder;
  write_library(folder);
  folder.write("common.h", "#pragma once\n#include <boost/narrow.h>\n//" + std::string(1 << 16, ' ') + "\n");
  std::mt19937 random(17);  // NOLINT(bugprone-random-generator-seed): the same cases on every run
  std::vector<std::string> files;
  for (char name = 'a'; name < 'm'; ++name)
    folder.write(files.emplace_back(std::string(1, name) + ".cu"), random_file(random));

  const std::vector<std::string> expected = findings(folder, "KERNFIT_PARSE=plain kernfit check --no-cache");
  EXPECT_GT(expected.size(), 6U);
  EXPECT_EQ(findings(folder, "kernfit check --no-cache"), expected);
  std::ranges::shuffle(files, random);
  EXPECT_EQ(findings(folder, "kernfit check " + llvm::join(files, " ")), expected) << "cold";
  EXPECT_EQ(findings(folder, "kernfit check"), expected) << "warm";

  // One at a time, and at last from precompiled headers.
  for (const std::string& file : {files[0], files[1], files[2]}) {
    std::vector<std::string> own;
    llvm::copy_if(expected, std::back_inserter(own),
                  [&](const std::string& finding) { return finding.starts_with(file); });
    EXPECT_EQ(findings(folder, "kernfit check --no-cache " + file), own);
    EXPECT_EQ(findings(folder, formatted("echo >> {0}; kernfit check", file)), expected);
    EXPECT_EQ(findings(folder, formatted("echo >> {0}; kernfit check", file)), expected);
  }
  EXPECT_NE(folder.run("find .cache -size +1M").out, "");
}

TEST(Isolation, ANameIsUnknownBeforeItsHeader) {
  const Workspace folder;
  folder.write("a.cu", "std::set<int> early;\n#include <set>\n");
  folder.write("b.cu", "extern \"C\" {\n#include <sys/time.h>\ntimeval inside;\n}\n");
  EXPECT_THAT(check(folder, "--no-cache"), ElementsAre("a.cu:1:6 incomplete-analysis"));
}

TEST(Isolation, AMacroClashesWithALibraryAmongManyFilesToo) {
  const Workspace folder;
  folder.write("lib/boost/list.h",
               "#pragma once\n#define ELEMENT E\ntemplate <class E> struct list { E first; };\n");
  for (const char name : llvm::StringRef("abcdefgh"))
    folder.write(formatted("{0}.cu", name), "#define SIZE 4\n#include <boost/list.h>\n");
  folder.write("named.cu", "#define E 2.718f\n#include <boost/list.h>\n");
  folder.write("hidden.h", "#define first 1\n");
  folder.write("computed.cu", "#define HEADER \"hidden.h\"\n#include HEADER\n#include <boost/list.h>\n");
  EXPECT_THAT(check(folder, "--no-cache -- -isystem lib"),
              ElementsAre("hidden.h:1:9 incomplete-analysis", "named.cu:1:9 incomplete-analysis"));
}

TEST(Isolation, AClassIsIncompleteBeforeItsHeader) {
  const Workspace folder;
  folder.write("named.h", "#include <iosfwd>\nstruct Named { std::string name; };\n");
  folder.write("early.cu", "#include \"named.h\"\n#include <string>\n");
  folder.write("late.cu",
               "#include <iosfwd>\nvoid f(const std::string&);\n#include <string>\nstd::string s;\n");
  EXPECT_THAT(check(folder, "--no-cache"), ElementsAre("named.h:2:28 incomplete-analysis"));
  folder.run("kernfit check --fix");
  EXPECT_THAT(check(folder, "--no-cache"), testing::IsEmpty());
}

TEST(Isolation, ALibraryIsReadAsTheFileConfiguresIt) {
  const Workspace folder;
  write_library(folder);
  const std::string use = "#include <boost/tuned.h>\n__global__ void k(float* p) { *p *= TUNED; }\n";
  folder.write("a.cu", "#define BOOST_WIDE\n" + use);
  folder.write("b.cu", "#if 0\n#define BOOST_WIDE\n#endif\n" + use);
  EXPECT_THAT(check(folder, "a.cu b.cu -- -isystem lib"), ElementsAre("a.cu:3:37 accidental-double"));
}

}  // namespace
}  // namespace kernfit::test
