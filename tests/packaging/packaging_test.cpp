// Packs the program that is already built, installs each package in a scratch folder, and uses it there.

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// The space checks that nothing installed depends on its path.
constexpr const char* kPrefix = "my tools";

struct Package {
  std::string name;
  std::string tool;
  std::string install;  // commands that make the package, and install it under $prefix
};

std::ostream& operator<<(std::ostream& out, const Package& package) { return out << package.name; }

Outcome run(const Workspace& workspace, llvm::StringRef commands) {
  return workspace.run(formatted("set -eo pipefail; source={0} build={1} prefix={2}\n{3}",
                                 shell_word(source_path("")), shell_word(build_path("")),
                                 shell_word(workspace.path(kPrefix)), commands));
}

class Installed : public testing::TestWithParam<Package> {};

TEST_P(Installed, IsCompleteAndRunsEveryCommand) {
  if (!has_program(GetParam().tool)) GTEST_SKIP() << "no " << GetParam().tool;
  const Workspace workspace;
  const Outcome installed = run(workspace, GetParam().install);
  ASSERT_EQ(installed.status, 0) << installed.out << installed.err;

  const Outcome ran = run(workspace, R"("$source/tests/packaging/every_command.sh" "$prefix" | sort -u)");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.out,
            run(workspace, "kernfit --help | sed '1,/^Subcommands/d' | grep -oP '^  \\K[a-z]+' | sort").out);

  for (const char* file :
       {"include/kernfit/ff.h", "share/cmake/kernfit/kernfit-config.cmake", "share/doc/kernfit/LICENSE",
        "share/doc/kernfit/THIRD-PARTY-NOTICES", "share/bash-completion/completions/kernfit",
        "share/zsh/site-functions/_kernfit", "share/fish/vendor_completions.d/kernfit.fish"})
    EXPECT_NE(workspace.read(formatted("{0}/{1}", kPrefix, file)), "") << file;

  const std::string elf = run(workspace, R"(readelf --sections --dynamic "$prefix/bin/kernfit")").out;
  EXPECT_THAT(elf, Not(HasSubstr(".symtab")));
  for (const llvm::StringRef line : llvm::split(elf, '\n'))
    if (line.contains("NEEDED"))
      EXPECT_THAT(line.str(), testing::ContainsRegex("\\[(lib[cm]\\.so|ld-linux)"));
}

std::vector<Package> packages() {
  return {
      {"deb", "dpkg-deb", R"(cpack --config "$build/CPackConfig.cmake" -G DEB -B .
                             dpkg-deb --field kernfit_*.deb Depends | grep -x 'libc6 ([^,]*)'
                             dpkg-deb --extract kernfit_*.deb root && mv root/usr "$prefix")"},
      {"tarball", "tar", R"(cpack --config "$build/CPackConfig.cmake" -G TGZ -B .
                            mkdir "$prefix" && tar -xf kernfit-*.tar.gz -C "$prefix" --strip-components=1)"},
      {"wheel", "python3", R"(python3 "$source/packaging/kernfit_build.py" "$build" .
                              python3 -m venv "$prefix" && "$prefix/bin/pip" install --no-index kernfit-*.whl)"},
  };
}

INSTANTIATE_TEST_SUITE_P(Package, Installed, testing::ValuesIn(packages()),
                         [](const auto& test) { return test.param.name; });

TEST(CMakePackage, GivesTheHeaderAndACheckTarget) {
  const Workspace workspace;
  workspace.write("app/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.18)
    project(app CXX)
    find_package(kernfit 0.1 REQUIRED)
    add_executable(app main.cpp)
    target_link_libraries(app PRIVATE kernfit::ff)
    kernfit_add_check(lint PATHS kernels GPUS "RTX 4090" OPTIONS --toolkit 12.4 -- -arch=sm_89))");
  workspace.write("app/main.cpp",
                  "#include <kernfit/ff.h>\nint main() { return ffloat(1) + 1e-12f > 1 ? 0 : 1; }\n");
  workspace.write("app/kernels/k.cu", "__global__ void k(float* x) { *x = *x * 0.7f; }\n");
  const Outcome clean = run(workspace, R"(
    cmake --install "$build" --prefix "$prefix"
    cmake -S app -B out -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build out --target app lint
    out/app)");
  ASSERT_EQ(clean.status, 0) << clean.out << clean.err;

  workspace.write("app/kernels/k.cu", "__global__ void k(float* x) { *x = *x * 0.7; }\n");
  const Outcome found = run(workspace, "cmake --build out --target lint");
  EXPECT_NE(found.status, 0);
  EXPECT_THAT(found.out, HasSubstr("accidental-double"));
  EXPECT_THAT(found.out, HasSubstr("RTX 4090"));
}

TEST(Program, TakesNoRandomNumbersFromGlibc236) {
  const Outcome outcome = run(Workspace(), R"(readelf --wide --dyn-syms "$build/kernfit")");
  EXPECT_THAT(outcome.out, HasSubstr("getrandom@GLIBC"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("arc4random")));
}

TEST(Notices, HoldTheLicencesOfTheLibrariesInside) {
  if (!has_program("dpkg-query")) GTEST_SKIP() << "no dpkg-query";
  const std::string notices = run(Workspace(), R"(cat "$build/packaging/THIRD-PARTY-NOTICES")").out;
  for (const char* text :
       {"== llvm-toolchain-22=", "== cli11=", "== libarchive=", "== gcc-", "LLVM Exceptions",
        "GNU LESSER GENERAL PUBLIC LICENSE", "GNU GENERAL PUBLIC LICENSE"})
    EXPECT_TRUE(llvm::StringRef(notices).contains(text)) << text;
  EXPECT_FALSE(llvm::StringRef(notices).contains("== mpfr4=")) << "only the tests use it";
}

TEST(PipFromSource, NamesThePackagesToInstallWhenOneIsMissing) {
  const Outcome outcome = run(Workspace(), R"sh(
    python=$(python3 -c 'import sys; print(sys.executable)')
    mkdir bin && ln -s "$(command -v bash)" bin
    PATH=$PWD/bin PYTHONPATH=$source/packaging "$python" -B -c 'import kernfit_build; kernfit_build.build_wheel(".")')sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cmake is not installed"));
  EXPECT_THAT(outcome.err, testing::ContainsRegex("apt-get install .*libclang-22-dev"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("libgtest-dev")));
}

}  // namespace
}  // namespace kernfit::test
