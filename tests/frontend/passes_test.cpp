// What `kernfit check` says of a file across targets, toolkits and cards.

#include <gmock/gmock.h>

#include "catalog/target_set.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kAtomic = "__global__ void k(double* p) {\n  atomicAdd(p, 1.0);\n}\n";

std::string describe(const llvm::json::Array* names) {
  if (!names) return "absent";
  catalog::TargetSet targets;
  for (const llvm::json::Value& name : *names)
    targets.insert(catalog::parse_target(*name.getAsString()).value());
  return to_string(targets);
}

class Passes : public testing::Test {
 protected:
  Outcome check(llvm::StringRef code, const std::string& arguments) const {
    here_.write("k.cu", code);
    return here_.run("kernfit check k.cu --format json " + arguments);
  }

  static llvm::json::Object first(const Outcome& outcome, llvm::StringRef list) {
    return *(*outcome.json().getArray(list))[0].getAsObject();
  }

  std::string supports(llvm::StringRef code) const {
    return describe(first(check(code, "--toolkit 12.9"), "sources").getArray("supports"));
  }

  Workspace here_;
};

TEST_F(Passes, AFindingNamesEveryFailingTarget) {
  const auto finding = first(check(kAtomic,
                                   "--toolkit 12.9 -- -gencode arch=compute_50,code=sm_50 "
                                   "-gencode arch=compute_52,code=sm_52 -gencode arch=compute_86,code=sm_86"),
                             "findings");
  EXPECT_EQ(finding.getString("needs"), "6.0");
  EXPECT_EQ(describe(finding.getArray("targets")), "sm_50 and sm_52");
}

TEST_F(Passes, WithNoTargetThereIsOnlySupportAndAFloor) {
  const Outcome outcome = check(kAtomic, "");
  EXPECT_THAT(outcome.findings(), IsEmpty());
  EXPECT_EQ(describe(first(outcome, "sources").getArray("supports")), "sm_60 and up");
  EXPECT_EQ(first(outcome, "sources").getString("floor"), "k.cu:2");
}

TEST_F(Passes, SupportFollowsGuardsOfEveryKind) {
  const auto guarded = [](const std::string& before, const std::string& after) {
    return "__global__ void k(int* p) {\n*p = 1;\n" + before + "\nasm(\"wgmma.fence.sync.aligned;\");\n" +
           after + "\n}\n";
  };
  EXPECT_EQ(supports(guarded("", "")), "sm_90a");
  EXPECT_EQ(supports(guarded("#ifdef __CUDA_ARCH_FEAT_SM90_ALL", "#endif")), "every target");
  EXPECT_EQ(supports(guarded("#if __CUDA_ARCH_SPECIFIC__ == 900", "#endif")), "every target");
  EXPECT_EQ(
      supports(guarded("#define AT_LEAST(n) (__CUDA_ARCH__ / 10 >= n)\n#if 0\n#elif AT_LEAST(90)", "#endif")),
      "sm_10 to sm_89 and sm_90a");
  EXPECT_EQ(supports(guarded(
                "#ifdef __CUDA_ARCH__\nconstexpr int arch = __CUDA_ARCH__; if constexpr (arch >= 900) {",
                "}\n#endif")),
            "sm_10 to sm_89 and sm_90a");
}

TEST_F(Passes, AMissingHeaderMayDefineWhatAGuardAsksFor) {
  const auto findings = [&](const std::string& include, const std::string& guard) {
    return check(include + "\n" + guard + "\n" + kAtomic + "#endif\n",
                 "--select feature --toolkit 12.9 -- -arch=sm_52")
        .findings();
  };
  constexpr const char* kMissing = "#include \"config.h\"";
  for (const char* guard :
       {"#if !HAVE_SM60", "#ifndef HAVE_SM60", "#if HAVE(SM60)\n#else", "#if 0\n#elif !defined(NEW)"})
    EXPECT_THAT(findings(kMissing, guard), IsEmpty()) << guard;
  for (const char* guard : {"#ifndef K_CU\n#define K_CU", "#ifndef _WIN32", "#if __CUDA_ARCH__ >= 500"})
    EXPECT_THAT(findings(kMissing, guard), testing::SizeIs(1)) << guard;
  EXPECT_THAT(findings("", "#if !HAVE_SM60"), testing::SizeIs(1));
}

TEST_F(Passes, ArchWithASuffixHasAPlainPassToo) {
  constexpr const char* kCode = "__global__ void k() { asm(\"wgmma.fence.sync.aligned;\"); }\n";
  EXPECT_EQ(describe(first(check(kCode, "--toolkit 12.9 -- -arch=sm_90a"), "findings").getArray("targets")),
            "sm_90");
  EXPECT_THAT(check(kCode, "--toolkit 12.9 -- -gencode arch=compute_90a,code=sm_90a").findings(), IsEmpty());
}

TEST_F(Passes, ACardIsJudgedWhereNoBuildIsKnown) {
  EXPECT_THAT(check(kAtomic, "--toolkit 12.9 --gpu 'GTX 970'").findings(),
              ElementsAre("k.cu:2:3 feature-unavailable"));
  EXPECT_THAT(check(kAtomic, "--toolkit 12.9 --gpu 'GTX 1080'").findings(), IsEmpty());
}

TEST_F(Passes, ABigFileSaysWhichTargetsWentUnexamined) {
  std::string code = "#if __CUDA_ARCH__ >= 800\nint modern;\n#endif\nint table[] = {";
  for (int i = 0; i < 150'000; ++i) code += "1,";
  const auto source = first(check(code + "};\n", "--toolkit 12.9 -- -arch=sm_86"), "sources");
  EXPECT_EQ(describe(source.getArray("supports")), "sm_80 and up");
  EXPECT_EQ(describe(source.getArray("unexamined")), "sm_10 to sm_75");
}

TEST_F(Passes, OtherTargetsAreExaminedWhenTheBuildMayHaveToChange) {
  std::string code = "#if __CUDA_ARCH__ >= 600\nint modern;\n#endif\nint table[] = {";
  for (int i = 0; i < 20'000; ++i) code += "1,";
  here_.write("a.cu", code + "};\n");
  const auto unexamined = [&](const char* neighbour) {
    return describe(
        first(check(neighbour, "a.cu --toolkit 12.9 -- -arch=sm_52"), "sources").getArray("unexamined"));
  };
  EXPECT_EQ(unexamined(""), "sm_60 and up");
  EXPECT_EQ(unexamined(kAtomic), "absent");
}

TEST_F(Passes, AConditionThatOnlyDefinesCountsWhereItsMacroIsNamed) {
  std::string table = "int table[] = {";
  for (int i = 0; i < 150'000; ++i) table += "1,";
  const auto unexamined = [&](const std::string& use) {
    const std::string code =
        "#if __CUDA_ARCH__ >= 800\n#define BOTH_SIDES 2\n#else\n#define BOTH_SIDES 1\n#define "
        "OLD_ONE\n#endif\n";
    return describe(first(check(code + use + table + "};\n", "--toolkit 12.9 -- -arch=sm_86"), "sources")
                        .getArray("unexamined"));
  };
  EXPECT_EQ(unexamined(""), "absent");
  for (const char* use : {"#ifdef OLD_ONE\n#endif\n", "#include <assert.h>\n", "#ifdef OLD_\\\nONE\n#endif\n",
                          "int a = BOTH_SIDES;\n", "#define OF(x) x##_SIDES\nint a = OF(BOTH);\n"})
    EXPECT_EQ(unexamined(use), "sm_10 to sm_75") << use;
}

TEST_F(Passes, VersionMacrosFollowTheToolkit) {
  constexpr const char* kCode =
      "#include <cuda.h>\n"
      "#if CUDART_VERSION != 10020 || CUDA_VERSION != 10020 || __CUDACC_VER_MAJOR__ != 10\n#error\n#endif\n"
      "#ifdef __CUDA_ARCH_LIST__\n#error\n#endif\n";
  EXPECT_THAT(check(kCode, "--toolkit 10.2").findings(), IsEmpty());
  EXPECT_THAT(check(kCode, "--toolkit 10.1").out, HasSubstr("incomplete-analysis"));
}

class Agreement : public testing::TestWithParam<const char*> {};

TEST_P(Agreement, WithTheInstalledToolkit) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not on the PATH";
  const Outcome outcome = Workspace().run(
      "python3 -B " + shell_word(source_path("tools/features/check_agreement.py")) +
      " \"$(command -v kernfit)\" \"$(dirname \"$(realpath \"$(command -v nvcc)\")\")/..\" " + GetParam());
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr(" 0 disagreements"));
}

INSTANTIATE_TEST_SUITE_P(Features, Agreement,
                         testing::Values("--only instructions", "--only names --target 75"),
                         [](const auto& run) { return run.index == 0 ? "Instructions" : "Names"; });

}  // namespace
}  // namespace kernfit::test
