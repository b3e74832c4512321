#include <gmock/gmock.h>

#include "binary/elf.h"
#include "samples.h"

namespace kernfit::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Inspect : public testing::Test, public test::Workspace {
 protected:
  void must(llvm::StringRef command) {
    const test::Outcome outcome =
        run("set -e; F=" + test::shell_word(fixture_path("")) + "\n" + command.str());
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

  // Assembly that puts a fixture in a section, as nvcc's output does.
  void embed(llvm::StringRef name, llvm::StringRef section, llvm::StringRef image) {
    write(name, formatted(".section {0},\"a\"\n.balign 8\n.incbin \"{1}\"\n", section,
                          fixture_path("load/" + image.str())));
  }

  // lib.so has a registered sm_80 cubin, an embedded sm_90 one, and leftover PTX.
  void make_library() {
    embed("a.s", ".nv_fatbin", "13.0-sm_80.fatbin");
    embed("b.s", ".rodata", "13.0-sm_90.fatbin");
    embed("c.s", "__nv_relfatbin", "13.0-compute_75.fatbin");
    must("c++ -c a.s b.s c.s; c++ -shared -nostdlib a.o b.o c.o -o lib.so");
  }

  // Each binary as "file: targets -> results", and then the exit status.
  std::vector<std::string> inspect(llvm::StringRef arguments) {
    const test::Outcome outcome = run("kernfit inspect --format json " + arguments.str());
    const llvm::json::Object report = outcome.json();
    std::vector<std::string> lines;
    for (const llvm::json::Value& value : *report.getArray("binaries")) {
      const llvm::json::Object& binary = *value.getAsObject();
      const auto column = [&](const char* list, const char* field) {
        std::string text;
        for (const auto& row : *binary.getArray(list))
          text += " " + row.getAsObject()->getString(field)->str();
        return text;
      };
      lines.push_back(formatted("{0}:{1} ->{2}", *binary.getString("file"), column("images", "target"),
                                column("verdicts", "result")));
    }
    lines.push_back(std::to_string(outcome.status));
    return lines;
  }
};

TEST_F(Inspect, ReadsObjectsAndLibraries) {
  make_library();
  must("cp a.o a_member_with_a_long_name.o; ar rcs lib.a a_member_with_a_long_name.o c.o");
  EXPECT_THAT(inspect("lib.so c.o --gpu A100"),
              ElementsAre("lib.so: sm_80 sm_90 -> native", "c.o: compute_75 -> jit", "0"));
  EXPECT_THAT(inspect("lib.a --gpu T4 --gpu A100"),
              ElementsAre("lib.a: sm_80 compute_75 -> partial jit", "1"));
  EXPECT_THAT(run("kernfit inspect lib.a --gpu T4").out,
              testing::AllOf(HasSubstr("a_member_with_a_long_name.o"), HasSubstr("probe"),
                             HasSubstr("-gencode arch=compute_75,code=sm_75")));
}

TEST_F(Inspect, ReadsWindowsFiles) {
  if (!test::has_program("lld-link-22")) GTEST_SKIP() << "lld-link-22 is not on the PATH";
  embed("a.s", ".nv_fatb", "13.0-sm_80.fatbin");
  embed("b.s", ".rdata", "13.0-sm_90.fatbin");
  must(
      "clang-22 --target=x86_64-pc-windows-msvc -c a.s b.s; lld-link-22 /dll /noentry a.o b.o /out:a.dll\n"
      "lld-link-22 /lib a.o /out:a.lib; python3 -m zipfile -c a.whl a.dll");
  EXPECT_THAT(inspect("a.dll a.whl a.lib --gpu 8.0 --gpu 9.0"),
              ElementsAre("a.dll: sm_80 sm_90 -> native partial",
                          "a.whl!a.dll: sm_80 sm_90 -> native partial", "a.lib: sm_80 -> native none", "1"));
}

TEST_F(Inspect, GivesTheSameAnswerInsideEveryKindOfArchive) {
  make_library();
  must(R"(python3 -m zipfile -c a.whl lib.so; tar cf a.tar lib.so; gzip -k lib.so
          cmake -E tar czf a.tgz lib.so; cmake -E tar cjf a.tar.bz2 lib.so; cmake -E tar cJf a.tar.xz lib.so
          cmake -E tar cf pkg.tar.zst --zstd lib.so; cmake -E tar cf a.conda --format=zip pkg.tar.zst
          ar rc a.deb a.tar.xz; tar czf wheels.tgz a.whl)");
  for (const llvm::StringRef name :
       {"a.whl!lib.so", "a.tar!lib.so", "lib.so.gz", "a.tgz!lib.so", "a.tar.bz2!lib.so", "a.tar.xz!lib.so",
        "a.conda!pkg.tar.zst!lib.so", "a.deb!a.tar.xz!lib.so", "wheels.tgz!a.whl!lib.so"})
    EXPECT_THAT(inspect(name.split('!').first.str() + " --gpu 8.0 --gpu 9.0 --gpu 7.5"),
                ElementsAre(name.str() + ": sm_80 sm_90 -> native partial none", "1"));
}

// patchelf, and so auditwheel, moves sections like this.
TEST_F(Inspect, FindsSectionsThatFollowTheirTable) {
  make_library();
  std::string bytes = read("lib.so");
  Input input = Input::of_bytes(bytes);
  const ElfHeader header = *read_elf_header(input);
  SectionTable table = llvm::cantFail(read_section_table(input, header));
  for (ElfSection& section : table.sections) {
    const std::string content = bytes.substr(section.sh_offset, section.sh_size);
    bytes.replace(section.sh_offset, content.size(), content.size(), '\0');
    section.sh_offset = bytes.size();
    bytes += content;
  }
  std::memcpy(&bytes[header.e_shoff], table.sections.data(), table.sections.size() * sizeof(ElfSection));
  write("lib.so", bytes);
  must("gzip -k lib.so");
  EXPECT_THAT(inspect("lib.so lib.so.gz --gpu H100"),
              ElementsAre("lib.so: sm_80 sm_90 -> partial", "lib.so.gz: sm_80 sm_90 -> partial", "1"));
}

TEST_F(Inspect, WalksFoldersQuietlyPastData) {
  make_library();
  must(R"(mkdir -p env/lib; mv lib.so env/lib/lib.so.1; cd env; ln -s lib.so.1 lib/lib.so; ln -s lib lib64
          ln -s nowhere dangling; mkfifo pipe; echo MZ > notes.txt; gzip -c lib/lib.so.1 | head -c 20 > data.gz
          (printf '%040d' 0; head -c -1 "$F/load/13.0-sm_80.cubin") > cached.cubin)");
  EXPECT_THAT(inspect("env --gpu A100"), ElementsAre("env/cached.cubin: sm_80 -> native",
                                                     "env/lib/lib.so.1: sm_80 sm_90 -> native", "0"));
}

TEST_F(Inspect, FilesForDifferentTargetsStandInForEachOther) {
  must(
      R"(mkdir k; cp "$F/load/13.0-sm_80.cubin" k/op.sm_80.cubin; cp "$F/load/13.0-sm_90a.cubin" k/op.sm_90a.cubin)");
  EXPECT_EQ(inspect("k --gpu H100").back(), "0");
  EXPECT_EQ(inspect("k --gpu H100 --strict").back(), "1");
  EXPECT_EQ(inspect("k/* --gpu H100").back(), "1");
  EXPECT_EQ(inspect("k --gpu T4").back(), "1");
}

TEST_F(Inspect, NamesTheRuleThatTheDriverBreaks) {
  must(R"(cp "$F"/load/{12.9-sm_90-zstd,13.2-compute_80,13.0-sm_90}.fatbin .)");
  const auto findings = [&](llvm::StringRef arguments) {
    return run("kernfit inspect --format json " + arguments.str()).findings();
  };
  EXPECT_THAT(findings("13.2* --gpu H100 --driver 580"),
              ElementsAre("13.2-compute_80.fatbin:0:0 ptx-too-new"));
  EXPECT_THAT(findings("12.9* --gpu H100 --driver 535"), ElementsAre(HasSubstr("driver-too-old")));
  EXPECT_THAT(findings("12.9* --gpu H100 --driver 550"), ElementsAre());
  EXPECT_THAT(findings("13.0* --driver 570"), ElementsAre(HasSubstr("driver-too-old")));
  EXPECT_THAT(findings("13.0* --driver 580"), ElementsAre());
  EXPECT_THAT(run("kernfit inspect 13.0*").out, testing::ContainsRegex("Hopper +9.0 +native +580"));
}

TEST_F(Inspect, OneBadMemberDoesNotEndTheScan) {
  make_library();
  must(R"(head -c 9000 lib.so > cut.so; python3 -m zipfile -c inner.zip lib.so; truncate -s 300 inner.zip
          python3 -m zipfile -c a.whl cut.so inner.zip lib.so)");
  EXPECT_THAT(
      inspect("a.whl --gpu A100"),
      testing::AllOf(testing::Contains("a.whl!lib.so: sm_80 sm_90 -> native"), testing::Contains("2")));
  EXPECT_THAT(run("kernfit inspect a.whl").out,
              testing::AllOf(HasSubstr("truncated"), HasSubstr("--> a.whl!cut.so"),
                             HasSubstr("--> a.whl!inner.zip")));
}

TEST_F(Inspect, RefusesWhatItCannotRead) {
  must(
      "echo text > notes; cp notes 0.tar; for i in $(seq 9); do tar cf $i.tar $((i - 1)).tar; done; cp "
      "/bin/true .");
  for (const auto& [arguments, message] : {std::pair{"notes", "not a binary"},
                                           {"9.tar", "deeper than the limit of 8"},
                                           {"absent", "cannot read"},
                                           {"", "needs a binary"},
                                           {"true --gpu 'Apple M1'", "does not run CUDA"}}) {
    const test::Outcome outcome = run(std::string("kernfit inspect ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(inspect("true --gpu H100"), ElementsAre("true: -> unknown", "0"));
  EXPECT_EQ(inspect("true --gpu H100 --strict").back(), "1");
}

TEST_F(Inspect, StopsAnArchiveThatExpandsHugely) {
  must("head -c 8M /dev/zero > zeros; tar czf bomb.tgz zeros");
  const std::string bytes = read("bomb.tgz");
  Input input = Input::of_bytes(bytes);
  std::vector<std::string> problems;
  scan_input(input, "bomb.tgz", {}, UnpackBudget(kMiB), [&](const Binary& one) { problems = one.problems; });
  EXPECT_THAT(problems, ElementsAre("expands past the limit of 1 MiB for this file"));
}

TEST_F(Inspect, RanksFp64OverAFolderAndSaysWhatItCannotCount) {
  must(R"(cp -r "$F/fp64" .)");
  EXPECT_THAT(run("kernfit inspect --fp64 fp64").out,
              testing::AllOf(HasSubstr("FP64 not counted in 1 image for sm_52"),
                             testing::ContainsRegex(
                                 "over all files\n[^\n]*\n +[0-9]+ +[0-9]+ +(mixed|divide) in fp64/")));
}

TEST_F(Inspect, NamesCannotSteerTheTerminal) {
  must(R"(mkdir k; cp "$F/load/13.0-sm_80.cubin" k/$'\e[31m\n::error::x')");
  EXPECT_THAT(run("kernfit inspect k --gpu T4").out,
              testing::AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\n::"))));
}

TEST_F(Inspect, SeesPtxThatIsLeftForTheDriverToLink) {
  if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
  must(R"(nvcc -shared -Xcompiler -fPIC -rdc=true -arch=compute_80 "$F/probe.cu" -o lib.so)");
  EXPECT_THAT(inspect("lib.so --gpu H100"),
              ElementsAre(AllOf(HasSubstr("compute_80"), testing::EndsWith("jit")), "0"));
}

TEST_F(Inspect, DoesNotAdviseRebuildingNvidiasLibraries) {
  EXPECT_THAT(run("cp " + test::shell_word(fixture_path("load/13.0-sm_80.fatbin")) +
                  " libcudnn.so.9; kernfit inspect libcudnn.so.9 --gpu 6.1")
                  .out,
              testing::HasSubstr("install an older release of this library"));
}

TEST_F(Inspect, GivesTheResourcesThatPtxasReports) {
  if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
  write("k.cu", R"(extern "C" __global__ void __launch_bounds__(256) tiled(float* p, int n) {
    __shared__ float tile[1000];
    float own[64];
    for (int i = 0; i < n; ++i) own[i] = tile[i] = p[i];
    __syncthreads();
    p[0] = own[n / 2] + tile[n / 3];
  })");
  for (const std::string target : {"75", "90"}) {
    const std::string said = run("nvcc -cubin -Xptxas -v -arch=sm_" + target + " k.cu 2>&1").out;
    const llvm::json::Object report =
        run("kernfit inspect --kernels --format json k.cubin --gpu " + target).json();
    const llvm::json::Object& kernel =
        *report.getArray("binaries")->front().getAsObject()->getArray("kernels")->front().getAsObject();
    for (const auto& [field, words] : {std::pair{"registers", "Used {0} registers"},
                                       {"shared_memory", " {0} bytes smem"},
                                       {"stack", " {0} bytes stack frame"}})
      EXPECT_THAT(said, testing::HasSubstr(formatted(words, kernel.getInteger(field).value_or(-1))));
    EXPECT_EQ(kernel.getInteger("largest_block"), 256);
  }
  EXPECT_THAT(run("kernfit inspect --kernels k.cubin").out,
              testing::ContainsRegex("256 .launch bounds. +228448 +sm_90 +tiled"));
}

TEST_F(Inspect, JudgesAndLocatesWhatNvccBuilds) {
  if (!test::has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
  write("main.cpp", "int main() {}");
  // The link step adds an empty container for nvcc's default target.
  must(R"(cp "$F/fp64.cu" .; nvcc -lineinfo -gencode 'arch=compute_90,code=[sm_90,compute_90]' -c fp64.cu
          c++ -c main.cpp; nvcc main.o fp64.o -o app)");
  EXPECT_THAT(inspect("app --gpu H100 --gpu 12.0 --gpu T4"),
              ElementsAre(testing::EndsWith("sm_90 compute_90 -> native jit none"), "1"));
  for (const std::string gpu : {"9.0", "12.0"})
    EXPECT_THAT(run("kernfit inspect app --fp64 --gpu " + gpu).out,
                testing::ContainsRegex("_90 +stray\n +3  fp64.cu:3\n +3  fp64.cu:4 in sinf"));
}

}  // namespace
}  // namespace kernfit::binary
