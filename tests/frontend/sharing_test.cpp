// Files that begin with the same headers share their parse. No finding may depend on that.
#include <sys/inotify.h>
#include <unistd.h>

#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kScaled = "__global__ void k(float* p) { *p *=  SCALE; }\n";

// A header that is long enough to be worth sharing.
void write_header(const Workspace& folder, const std::string& name, const std::string& text) {
  folder.write(name, text + "//" + std::string(1 << 16, ' ') + "\n");
}

// Makes a.cu and b.cu of one text, and expects that together they give what each gives alone.
std::vector<std::string> check_twins(const Workspace& folder, const std::string& text,
                                     const std::string& flags = "") {
  const auto findings = [&](const char* files) {
    return folder.run(formatted("kernfit check --no-cache --format json {0} -- {1}", files, flags))
        .findings();
  };
  folder.write("a.cu", text);
  folder.write("b.cu", text);
  const std::vector<std::string> alone = findings("a.cu");
  std::vector<std::string> together = findings("a.cu b.cu");
  const size_t twins =
      std::erase_if(together, [](const std::string& finding) { return finding.starts_with("b.cu"); });
  EXPECT_EQ(together, alone);
  EXPECT_EQ(twins, std::ranges::count_if(
                       alone, [](const std::string& finding) { return finding.starts_with("a.cu"); }));
  return alone;
}

// How often `kernfit check ARGUMENTS` opens a file.
size_t times_opened(const Workspace& folder, const std::string& file, const std::string& arguments) {
  const int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  // Equal events in a row are merged, so the closing ones are needed to keep them apart.
  inotify_add_watch(events, folder.path(file).c_str(), IN_OPEN | IN_CLOSE);
  folder.run("kernfit check --no-cache -j1 " + arguments);
  size_t count = 0;
  for (inotify_event event{}; read(events, &event, sizeof event) > 0;) count += (event.mask & IN_OPEN) != 0;
  close(events);
  return count;
}

TEST(Sharing, HeadersAreParsedOnceForAllFiles) {
  const Workspace folder;
  write_header(folder, "common.h", "#pragma once\n#include <boost/scale.h>\n");
  folder.write("lib/boost/scale.h", "#pragma once\n#define SCALE 0.1\n");
  for (const char* file : {"a.cu", "b.cu", "c.cu"})
    folder.write(file, std::string("#include \"common.h\"\n") + kScaled);
  for (const char* header : {"common.h", "lib/boost/scale.h"}) {
    const size_t for_one = times_opened(folder, header, "a.cu -- -isystem lib");
    EXPECT_GT(for_one, 0U);
    EXPECT_EQ(times_opened(folder, header, "a.cu b.cu c.cu -- -isystem lib"), for_one) << header;
  }
}

TEST(Sharing, ALibraryThatASwitchLeavesOutIsNotRead) {
  const Workspace folder;
  folder.write("lib/boost/scale.h", "#pragma once\n#define SCALE 0.1\n");
  folder.write("lib/switch.h", "#define HAVE_BOOST\n");
  const std::string code =
      std::string("#ifdef HAVE_BOOST\n#include <boost/scale.h>\n") + kScaled + "#endif\n";
  folder.write("a.cu", code);
  EXPECT_EQ(times_opened(folder, "lib/boost/scale.h", "a.cu -- -isystem lib"), 0U);
  for (const char* flags : {"-isystem lib -DHAVE_BOOST", "-isystem lib -include switch.h"})
    EXPECT_THAT(check_twins(folder, code, flags), ElementsAre("a.cu:3:38 accidental-double")) << flags;
}

TEST(Sharing, LibrariesAreSharedUnderEveryStandard) {
  const Workspace folder;
  folder.write("lib/boost/scale.h", "#pragma once\n#define SCALE 0.1\n");
  for (const char* file : {"a.cu", "b.cu"})
    folder.write(file, std::string("#include <boost/scale.h>\n") + kScaled);
  EXPECT_EQ(times_opened(folder, "lib/boost/scale.h", "a.cu b.cu -- -isystem lib -std=c++20"),
            times_opened(folder, "lib/boost/scale.h", "a.cu -- -isystem lib -std=c++17"));
}

TEST(Sharing, AnIncludeAtTheTopOfExternCIsShared) {
  const Workspace folder;
  folder.write("lib/boost/size.h", "#pragma once\ntypedef int count;\n");
  folder.write("a.cu", "#include <boost/size.h>\ncount n;\n");
  folder.write("b.cu", "extern \"C\" {\n#include <boost/size.h>\ncount n;\n}\n");
  EXPECT_EQ(times_opened(folder, "lib/boost/size.h", "b.cu -- -isystem lib"),
            times_opened(folder, "lib/boost/size.h", "a.cu -- -isystem lib"));
}

TEST(Sharing, BuildsThatReadAFileAlikeShareItsParse) {
  const auto build_twice = [](const Workspace& folder, const char* second) {
    folder.write("lib/unshared.h", "");
    folder.write("k.cu", std::string("#ifdef WIDE\n#define SCALE 0.1\n#else\n#define SCALE 0.1f\n#endif\n"
                                     "#include <unshared.h>\n") +
                             kScaled);
    folder.write("Makefile", formatted("all:\n\tnvcc -isystem lib -arch=sm_80 -c k.cu -o a.o\n"
                                       "\tnvcc -isystem lib {0} -c k.cu -o b.o\n",
                                       second));
    return times_opened(folder, "lib/unshared.h", ".");
  };
  const Workspace folder;
  const size_t for_one = build_twice(folder, "-arch=sm_80");
  EXPECT_EQ(build_twice(folder, "-arch=sm_90 -DUNUSED -DNDEBUG"), for_one);
  EXPECT_THAT(folder.run("kernfit check --format json").findings(), IsEmpty());
  EXPECT_GT(build_twice(folder, "-arch=sm_80 -DWIDE"), for_one);
  EXPECT_THAT(folder.run("kernfit check --format json").findings(),
              ElementsAre("k.cu:7:38 accidental-double"));
}

TEST(Sharing, AHeadersFindingsAndConditionsCountForEachFile) {
  const Workspace folder;
  write_header(folder, "common.h", R"(#pragma once
#if __CUDA_ARCH__ >= 800
#define SCALE 0.1
#else
#define SCALE 0.1f
#endif
__device__ inline float half_of(float x) { return x * 0.3; }
)");
  folder.write("own.h", "#include \"common.h\"\n");
  const std::string text = std::string("#include \"own.h\"\n") + kScaled;
  EXPECT_THAT(check_twins(folder, text, "-arch=sm_75"), ElementsAre("common.h:7:55 accidental-double"));
  EXPECT_THAT(
      check_twins(folder, text, "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80"),
      ElementsAre("a.cu:2:38 accidental-double", "common.h:7:55 accidental-double"));
}

TEST(Sharing, AHeaderSeesWhatCameBeforeIt) {
  const std::string chooser =
      "#pragma once\n#ifdef WIDE\n#define SCALE 0.1\n#else\n#define SCALE 0.1f\n#endif\n";
  for (const char* before :
       {"#define WIDE\n#include \"scale.h\"\n", "#ifndef WIDE\n#define WIDE\n#include \"scale.h\"\n#endif\n",
        "#include \"unguarded.h\"\n#include \"scale.h\"\n",
        "#include \"maybe.h\"\n#include \"guarded.h\"\n#include \"scale.h\"\n"}) {
    const Workspace folder;
    write_header(folder, "scale.h", chooser);
    folder.write("unguarded.h", "#define WIDE\n");
    folder.write("guarded.h", "#pragma once\n#define WIDE\n");
    folder.write("maybe.h", "#pragma once\n#if 0\n#include \"guarded.h\"\n#endif\n");
    folder.write("own.h", before);
    EXPECT_THAT(check_twins(folder, std::string("#include \"own.h\"\n") + kScaled),
                ElementsAre("a.cu:2:38 accidental-double"))
        << before;
  }
}

TEST(Sharing, HeadersThatIncludeEachOtherKeepTheirOrder) {
  const Workspace folder;
  write_header(folder, "inner.h", "#pragma once\n#include \"outer.h\"\n#define SCALE 0.1\n");
  folder.write("outer.h",
               std::string("#pragma once\n#include \"inner.h\"\n#ifdef SCALE\n") + kScaled + "#endif\n");
  EXPECT_THAT(check_twins(folder, "#include \"outer.h\"\n"), ElementsAre("outer.h:4:38 accidental-double"));
}

TEST(Sharing, AHeaderThatIsSkippedBringsNoOthers) {
  const Workspace folder;
  write_header(folder, "wide.h", std::string("#pragma once\n") + kKernel);
  folder.write("first.h", "#ifndef SAME\n#define SAME\n#endif\n");
  folder.write("second.h", "#ifndef SAME\n#define SAME\n#include \"wide.h\"\n#endif\n");
  EXPECT_THAT(check_twins(folder, "#include \"first.h\"\n#include \"second.h\"\n"), IsEmpty());
  EXPECT_THAT(check_twins(folder, "#include \"second.h\"\n", "-DSAME"), IsEmpty());
}

TEST(Sharing, AHeaderThatOnlyLooksGuardedIsReadOnce) {
  for (const char* start :
       {"#ifndef N\n#define N 1\n#endif\n", "#ifndef N\n#define N 1\n#else\n#error twice\n#endif\n"}) {
    const Workspace folder;
    write_header(folder, "common.h", std::string(start) + "struct Once {};\n");
    EXPECT_THAT(check_twins(folder, "#include \"common.h\"\n"), IsEmpty()) << start;
  }
}

TEST(Sharing, ALinkFindsTheHeadersBesideIt) {
  const Workspace folder;
  write_header(folder, "real/common.h", "#pragma once\n#include \"scale.h\"\n");
  write_header(folder, "real/scale.h", "#pragma once\n#define SCALE 0.1f\n");
  folder.write("scale.h", "#pragma once\n#define SCALE 0.1\n");
  folder.run("ln -s real/common.h .");
  EXPECT_THAT(check_twins(folder, std::string("#include \"common.h\"\n") + kScaled),
              ElementsAre("a.cu:2:38 accidental-double"));
}

TEST(Sharing, ATemplateMayBeDefinedAfterAHeaderHasUsedIt) {
  const Workspace folder;
  write_header(folder, "use.h",
               "#pragma once\ntemplate <class T> __device__ T f(T);\n__device__ inline float g(float x) { "
               "return f(x); }\n");
  EXPECT_THAT(check_twins(folder,
                          "#include \"use.h\"\n#include <unistd.h>\ntemplate <class T> __device__ T f(T x) { "
                          "return x * 0.1; }\n"),
              ElementsAre("a.cu:3:53 accidental-double"));
}

TEST(Sharing, AHeaderMayLeaveABlockOpen) {
  const Workspace folder;
  write_header(folder, "open.h", "#pragma once\nnamespace inner {\n");
  EXPECT_THAT(check_twins(folder, std::string("#include \"open.h\"\n") + kKernel + "}\n"),
              ElementsAre("a.cu:2:38 accidental-double"));
}

TEST(Sharing, ACrashInAHeaderLosesOnlyItsIncluders) {
  const Workspace folder;
  write_header(folder, "bad.h", "#pragma once\n#pragma clang __debug crash\n");
  for (const char* file : {"a.cu", "b.cu"}) folder.write(file, "#include \"bad.h\"\n");
  folder.write("c.cu", kKernel);
  EXPECT_THAT(check(folder), ElementsAre("a.cu:1:1 incomplete-analysis", "b.cu:1:1 incomplete-analysis",
                                         "c.cu:1:38 accidental-double"));
}

TEST(Sharing, TheCacheSeesAChangeInASharedHeader) {
  const Workspace folder;
  for (const char* file : {"a.cu", "b.cu"})
    folder.write(file, std::string("#include \"scale.h\"\n") + kScaled);
  write_header(folder, "scale.h", "#pragma once\n#define SCALE 0.1f\n");
  EXPECT_THAT(check(folder), IsEmpty());
  write_header(folder, "scale.h", "#pragma once\n#define SCALE 0.11\n");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:38 accidental-double", "b.cu:2:38 accidental-double"));
}

TEST(Sharing, AProjectsHeaderHidesOneThatThePreludeHasRead) {
  const Workspace folder;
  folder.write("include/math.h", "#define SCALE 0.1\n");
  EXPECT_THAT(check_twins(folder, std::string("#include <math.h>\n") + kScaled, "-Iinclude"),
              ElementsAre("a.cu:2:38 accidental-double"));
}

TEST(Sharing, ConfigurationsWithOnePreludeKeepTheirOwnMacros) {
  const Workspace folder;
  folder.write("a.cu", "#include <cuda_fp16.h>\n__global__ void k(float* p) { assert(*p * 0.1 > p[1]); }\n");
  folder.write("b.cu", std::string("#ifdef __CUDACC_RDC__\n") + kKernel + "#endif\n");
  EXPECT_THAT(check(folder), ElementsAre("a.cu:2:43 accidental-double"));
  EXPECT_THAT(check(folder, "-- -DNDEBUG -rdc=true"), ElementsAre("b.cu:2:38 accidental-double"));
}

TEST(Sharing, AGuardOnALibraryGoesByWhatTheFileHasIncluded) {
  const Workspace folder;
  folder.write("lib/cufft.h", "#pragma once\n#define FFT_H\n");
  write_header(
      folder, "helper.h",
      "#pragma once\n#ifdef FFT_H\n__global__ void k() { asm(\"wgmma.fence.sync.aligned;\"); }\n#endif\n");
  constexpr const char* kFlags = "-arch=sm_80 -isystem lib";
  const auto found = testing::Contains("helper.h:3:23 feature-unavailable");
  EXPECT_THAT(check_twins(folder, "#include <cufft.h>\n#include \"helper.h\"\n", kFlags), found);
  EXPECT_THAT(check_twins(folder, "#include \"helper.h\"\n#include <cufft.h>\n", kFlags),
              testing::Not(found));
  // The last run has the prelude precompiled.
  for (const char* flag : {"-DA", "-DB", "-DC", "-DD"})
    EXPECT_THAT(folder.run(formatted("kernfit check a.cu --format json -- {0} {1}", kFlags, flag)).findings(),
                testing::Not(found));
}

TEST(Sharing, ALibrarysHeaderWithoutAGuardIsReadOnce) {
  const Workspace folder;
  folder.write("lib/plain.h", "struct Once {};\n");
  write_header(folder, "common.h", "#pragma once\n");
  EXPECT_THAT(check_twins(folder, "#include <plain.h>\n#include \"common.h\"\n", "-isystem lib"), IsEmpty());
}

TEST(Sharing, ALibrarysBodiesEndWhereTheCompilerSaysTheyDo) {
  const Workspace folder;
  folder.write("lib/boost/plain.h", R"x(inline int a() { return "}\"}"[0] + '}' + '\''; /* } */ }  // }
inline int b() { return 1'000 + R"(")}")"[0]; }
inline int c() {
#if 0
  }
#endif
  return 0;
}
)x");
  folder.write("lib/boost/halves.h", "#define BEGIN {\ninline int d() { BEGIN } return 0; }\n");
  for (const char* header : {"plain", "halves"})
    EXPECT_THAT(
        check_twins(folder, formatted("#include <boost/{0}.h>\n{1}", header, kKernel), "-isystem lib"),
        ElementsAre("a.cu:2:38 accidental-double"));
}

}  // namespace
}  // namespace kernfit::test
