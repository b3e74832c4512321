#include "flags/command_line.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "support/describe_targets.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

using flags::Compiler;
using testing::ElementsAre;
using testing::HasSubstr;

flags::Invocation read(llvm::StringRef flags, Compiler compiler = Compiler::nvcc,
                       llvm::StringRef folder = "/p") {
  return flags::read_arguments(compiler, flags, folder, {.toolkit = catalog::Version{13, 0}});
}

TEST(CommandLine, AgreesWithNvcc) {
  if (!has_program("nvcc")) GTEST_SKIP() << "nvcc is not installed";
  const Workspace folder;
  folder.write("a.cu", "");
  const std::string banner = folder.run("nvcc --version").out;
  const catalog::Platform platform{
      .toolkit = catalog::parse_version(llvm::StringRef(banner).split("release ").second.split(',').first)};
  for (const std::string flags : {"-arch=sm_80",
                                  "--gpu-architecture compute_80",
                                  "-arch sm_90a",
                                  "-arch=compute_90a",
                                  "-arch=compute_90a -code=sm_90a",
                                  "-arch=compute_80 -code=sm_80,sm_86 --gpu-code compute_80",
                                  "-arch=sm_80 -arch=sm_86",
                                  "-arch=all",
                                  "-arch=all-major",
                                  "-arch=sm_80 -gencode arch=compute_86,code=sm_86",
                                  "--generate-code=code=sm_90,arch=compute_80",
                                  "-gencode 'arch=compute_80,code=[sm_80,compute_80]'",
                                  R"(-gencode arch=compute_80,code=\"sm_80,compute_80\")",
                                  "-gencode arch=compute_80,code=sm_80,compute_80",
                                  "-gencode arch=sm_80,code=sm_80",
                                  "-gencode 'arch=compute_80,code=sm_80 '",
                                  "-gencode arch=compute_80",
                                  "-gencode arch=compute_86,code=sm_80",
                                  "-gencode arch=compute_80,code=compute_86",
                                  "-gencode arch=compute_90a,code=sm_90",
                                  "-code=sm_80",
                                  "-arch=sm_80 -code=sm_80",
                                  "-arch=86",
                                  "-arch=SM_86",
                                  "-arch=sm_8.6",
                                  "-arch=sm_",
                                  "-arch=sm_80,sm_86"}) {
    const Outcome real = folder.run("set -o pipefail; nvcc --dryrun -c a.cu " + flags +
                                    " 2>&1 | grep -oE 'kind=(elf|ptx),sm=[0-9a-z]+' | sed 's/.*elf.*=/sm_/; "
                                    "s/.*ptx.*=/compute_/' | LC_ALL=C sort -u | xargs");
    const std::string ours = describe(flags::read_arguments(Compiler::nvcc, flags, "/", platform).targets);
    if (real.status == 0)
      EXPECT_EQ(ours + "\n", real.out) << flags;
    else
      EXPECT_THAT(ours, HasSubstr("malformed")) << flags;
  }
}

TEST(CommandLine, RefusesTheCombinationsThatNvccDoes) {
  const Workspace folder;
  if (!llvm::StringRef(folder.run("nvcc --version").out).contains("release 13."))
    GTEST_SKIP() << "nvcc 13 is not installed";
  folder.write("a.cu", "");
  const auto agrees = [&](const std::string& flags) {
    const flags::Invocation ours = read(flags);
    const auto is_option = [](const flags::Setting& setting) {
      return setting.kind == flags::Setting::Kind::option;
    };
    EXPECT_EQ(!ours.targets.conflict.empty() || llvm::any_of(ours.settings, is_option),
              folder.run("nvcc --dryrun a.cu " + flags).status != 0)
        << flags;
  };
  for (const std::string mode : {"-c", "-dc", "-ptx", "-cubin", "-c -dlto", "-dc -dlto -G", "-ptx -dlto"})
    for (const char* targets :
         {"-arch=sm_80", "-arch=compute_80", "-arch=all-major", "-arch=compute_80 -code=sm_80,sm_86",
          "-gencode arch=compute_80,code=sm_80", "-gencode arch=compute_80,code=sm_80 -arch=sm_80",
          "-gencode arch=compute_80,code=[sm_80,compute_80]",
          "-gencode arch=compute_80,code=sm_80 -arch=sm_90",
          "-gencode arch=compute_80,code=sm_80 arch=compute_90,code=sm_90"})
      agrees(mode + " " + targets);
  for (const char* flags : {"-c -gencode arch=compute_80,code=lto_80",
                            "-dc -gencode arch=compute_80,code=lto_80",
                            "-deviceemu",
                            "-multicore",
                            "-m32",
                            "-m64",
                            "-nvvm",
                            "-Xopencc -O1",
                            "--host-compilation C",
                            "-abi=no",
                            "-po maxrregcount=16",
                            "-no-align-double",
                            "-fPIC",
                            "-fopenmp",
                            "-pthread",
                            "-Wall",
                            "-pedantic",
                            "-Ofast",
                            "-fpermissive",
                            "-rdynamic",
                            "-march=native",
                            "-Wl,-x",
                            "-Xcompiler -fPIC,-Wall",
                            "-forward-unknown-to-host-compiler -fPIC"})
    agrees(flags);
}

TEST(CommandLine, ASuffixedArchHasAPlainPassUnlessOneImageIsMade) {
  EXPECT_THAT(read("-arch=sm_90a").targets.entries[0].passes,
              ElementsAre(catalog::Target{90}, catalog::Target{90, catalog::Suffix::arch}));
  EXPECT_EQ(describe(read("-cubin -arch=sm_90a").targets), "sm_90a");
  EXPECT_EQ(describe(read("-ptx -arch=sm_90a").targets), "compute_90a");
  EXPECT_EQ(describe(read("-ptx -arch=compute_80 -code=sm_80").targets), "compute_80");
}

TEST(CommandLine, WhatDependsOnTheMachineIsUnknown) {
  EXPECT_EQ(describe(read("-arch=native").targets), "unknown");
  EXPECT_EQ(describe(flags::read_arguments(Compiler::nvcc, "-arch=all", "/", {}).targets), "unknown");
  EXPECT_EQ(describe(flags::read_arguments(Compiler::nvcc, "-arch=native", "/",
                                           {.toolkit = catalog::Version{11, 5}})
                         .targets),
            "malformed:native");
}

TEST(CommandLine, ReadsListsAndHostOptions) {
  const flags::CompileFlags flags =
      read(
          R"(-DA=1,B -D 'C=x\,y' -UD -Iinc,/abs -isystem=sys -include pre.h -std=c++20 -G -Xcompiler -DE,-Ihost,-ffast-math -dc)")
          .flags;
  EXPECT_THAT(flags.macros, ElementsAre("-DA=1", "-DB", "-DC=x,y", "-UD", "-DE"));
  EXPECT_THAT(flags.include_dirs, ElementsAre("/p/inc", "/abs", "/p/host"));
  EXPECT_THAT(flags.system_include_dirs, ElementsAre("/p/sys"));
  EXPECT_THAT(flags.forced_includes, ElementsAre("pre.h"));  // not in /p, so it is sought on the include path
  EXPECT_EQ(flags.standard, "c++20");
  EXPECT_TRUE(flags.device_debug && flags.relocatable && !flags.fast_math);
}

TEST(CommandLine, ReadsClangAndOpenCl) {
  EXPECT_EQ(describe(read("--cuda-gpu-arch=sm_70 --offload-arch=sm_80,sm_86 --no-offload-arch=sm_70 "
                          "--no-cuda-include-ptx=all",
                          Compiler::clang)
                         .targets),
            "sm_80 sm_86");
  const flags::CompileFlags flags =
      read("-D F(a,b)=1 -cl-std=CL2.0 -cl-single-precision-constant", Compiler::opencl).flags;
  EXPECT_THAT(flags.macros, ElementsAre("-DF(a,b)=1"));
  EXPECT_EQ(flags.standard, "CL2.0");
  EXPECT_TRUE(flags.single_precision_constants);
}

TEST(CommandLine, FollowsOptionFilesButNotForever) {
  const Workspace folder;
  folder.write("outer.rsp", "-DA\r\n--options-file inner.rsp");
  folder.write("inner.rsp", "-arch=sm_80 \"-DB=x y\"");
  folder.write("loop.rsp", "-optf loop.rsp");
  const flags::Invocation nested = read("-optf=outer.rsp", Compiler::nvcc, folder.path());
  EXPECT_THAT(nested.flags.macros, ElementsAre("-DA", "-DB=x y"));
  EXPECT_EQ(describe(nested.targets), "compute_80 sm_80");
  EXPECT_THAT(read("-optf loop.rsp", Compiler::nvcc, folder.path()).problem, HasSubstr("include each other"));
  EXPECT_EQ(describe(read("-optf absent.rsp", Compiler::nvcc, folder.path()).targets), "unknown");
}

TEST(CommandLine, ReadsAnUnsavedOptionFile) {
  base::FileStore store;
  store.set_overlay("/p/flags.rsp", "-arch=compute_80");
  EXPECT_EQ(describe(flags::read_arguments(Compiler::nvcc, "-optf flags.rsp", "/p", {}, store).targets),
            "compute_80");
}

}  // namespace
}  // namespace kernfit::test
