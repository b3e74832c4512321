// Generates build files that do awkward things with their targets, fixes them, and compares what real make
// and CMake would run before and after. KERNFIT_GENERATED_BUILDS sets how many of each kind there are.

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <random>
#include <set>

#include "base/error.h"
#include "catalog/load.h"
#include "support/analysis.h"

namespace kernfit {
namespace {

using llvm::StringRef;

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // Each "@" of `pattern` becomes one of the numbers.
  std::string each(StringRef pattern, StringRef separator) const {
    const auto fill = [&](StringRef number) { return llvm::join(llvm::split(pattern, '@'), number); };
    return llvm::join(llvm::map_range(llvm::split(numbers_, ' '), fill), separator);
  }

  std::string makefile() {
    const std::string gencode = "-gencode arch=compute_$(s),code=sm_$(s)";
    const std::string settings[] = {
        "SM = " + each("@", " ") + "\nARCH = $(foreach s,$(SM)," + gencode + ")",
        "SM ?= " + each("@", " ") + "\n$(foreach s,$(SM),$(eval ARCH += " + gencode +
            "))\ns := $(lastword $(sort $(SM)))\nARCH += -gencode arch=compute_$(s),code=compute_$(s)",
        "SM := " + first() + "\nARCH = " + pick({"-arch=sm_$(SM)", "-arch compute_$(SM) -code sm_$(SM)"}),
        "ARCH = " +
            each(pick({"-gencode arch=compute_@,code=sm_@", "-gencode=arch=compute_@,code=[sm_@,compute_@]",
                       "--generate-code arch=compute_@,code=\\\"sm_@,compute_@\\\""}),
                 pick({" ", " \\\n\t", "\nARCH += "})),
        "ARCH = " + pick({"-arch=sm_", "-O2 -arch sm_", "--gpu-architecture=compute_"}) + first() +
            pick({"", " # old"}),
        "ARCH = -O2"};
    const std::string use =
        pick({"", "", "", "", "", "D = -DSM=$(firstword $(SM))", "D = -DN=$(words $(ARCH))",
              "D = -DFLAGS='\"$(ARCH)\"'", "ifeq ($(firstword $(SM)),61)\nD = -DPASCAL\nendif",
              "ifneq ($(filter 120,$(SM)),)\n$(error untuned)\nendif", "HOST = $(ARCH)",
              "D = $(if $(findstring sm_90,$(ARCH)),-DHOPPER)", "OUT = -$(lastword $(SM))",
              "D = -DX=$(shell expr 0$(firstword $(SM)) \\* 10)", "D = -DX=$(shell echo $(SM) | wc -c)"});
    const std::string setting = settings[random_() % std::size(settings)];
    const std::string branch = pick(
        {"", "", "", "ifdef DEBUG\nD += -G\nendif", "ifeq ($(DEBUG),1)\nD += -DN=$(words $(ARCH))\nendif",
         "ifneq ($(DEBUG),1)\nD += -O3\nelse\nD += -DSM=$(lastword $(SM))\nendif",
         "ifdef DEBUG\nifeq ($(MODE),host)\nHOST = $(ARCH)\nendif\nendif",
         "MODE ?= fast\nifeq ($(strip $(MODE)),host)\nHOST = $(ARCH)\nendif",
         "ifdef DEBUG\nifneq ($(findstring 120,$(ARCH)),)\n$(error no debugger)\nendif\nendif",
         "D += $(if $(DEBUG),-DLAST=$(lastword $(ARCH)))", "ifdef DEBUG\nSM := $(lastword $(SM))\nendif"});
    return setting + "\n" + use + "\n" + branch +
           "\napp: a.o\n\tg++ $(HOST) a.o -o app$(OUT)\na.o: a.cu\n\tnvcc $(ARCH) $(D) -c $< -o $@\n";
  }

  std::string cmake_lists() {
    const std::string gencode = "-gencode=arch=compute_@,code=sm_@";
    const std::string settings[] = {
        "set(A " + each(pick({"@", "@-real"}), pick({" ", ";", "\n  "})) +
            ")\nset(CMAKE_CUDA_ARCHITECTURES ${A})",
        "set(A \"" + each("@", ";") + "\" CACHE STRING \"\")\nset(CMAKE_CUDA_ARCHITECTURES \"${A}\")",
        "set(A " + each("@", " ") +
            ")\nforeach(s ${A})\n  list(APPEND O -gencode=arch=compute_${s},code=sm_${s})\nendforeach()",
        "set(A " + first() + ")\nstring(APPEND CMAKE_CUDA_FLAGS \" -arch=sm_${A}\")",
        "set(A \"" + each("-gencode arch=compute_@,code=sm_@", " ") +
            "\")\nset(CMAKE_CUDA_FLAGS \"-O2 ${A}\")",
        "set(A " + each(pick({"\"-gencode=arch=compute_@,code=sm_@\"", gencode.c_str()}), " ") +
            ")\nset(O ${A})"};
    const std::string setting = settings[random_() % std::size(settings)];
    return "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nset(CMAKE_CUDA_ARCHITECTURES OFF)\n" +
           setting + "\n" + cmake_use() + "\nadd_library(t a.cu)\ntarget_compile_options(t PRIVATE ${O})\n";
  }

  std::string find_cuda_lists() {
    const std::string settings[] = {
        "set(A " + each("-gencode arch=compute_@,code=sm_@", pick({" ", "\n  "})) +
            ")\nlist(APPEND CUDA_NVCC_FLAGS ${A})",
        "set(A \"" + each("-gencode;arch=compute_@,code=sm_@", ";") +
            "\")\nset(CUDA_NVCC_FLAGS ${CUDA_NVCC_FLAGS};-O2;${A})",
        "set(A " + each("@", " ") +
            ")\nforeach(s ${A})\n  list(APPEND CUDA_NVCC_FLAGS -gencode "
            "arch=compute_${s},code=sm_${s})\nendforeach()",
        "set(A " + first() + " CACHE STRING \"\")\nset(CUDA_NVCC_FLAGS \"-arch=sm_${A}\")",
        "set(A -arch=sm_" + first() + ")\nset(O ${A})",
        "set(A " + first().insert(1, ".") + ")\ncuda_select_nvcc_arch_flags(O ${A})"};
    const std::string setting = settings[random_() % std::size(settings)];
    return "cmake_minimum_required(VERSION 3.10)\nproject(p CXX)\nfind_package(CUDA REQUIRED)\n" + setting +
           "\n" + cmake_use() + "\ncuda_add_library(t a.cu OPTIONS ${O})\n";
  }

 private:
  std::string cmake_use() {
    const std::string use =
        pick({"", "", "", "", "", "list(LENGTH A N)\nadd_compile_definitions(N=${N})",
              "list(GET A 0 N)\nstring(MD5 N \"${N}\")\nadd_definitions(-DN=${N})",
              "if(\"${A}\" MATCHES 120)\n  message(FATAL_ERROR untuned)\nendif()",
              "if(\"${A}\" MATCHES 61)\n  add_compile_options(-DPASCAL)\nendif()",
              "string(REGEX MATCH \"[0-9]+\" N \"${A}\")\nmath(EXPR N \"${N} * 10\")\nset(O ${O} -DN=${N})",
              "message(STATUS \"for ${A}\")", "string(LENGTH \"${A}\" N)\ninclude_directories(/inc${N})"});
    const std::string test = pick({"", "", "", "DEBUG", "CMAKE_BUILD_TYPE STREQUAL Debug"});
    return test.empty() ? use : "option(DEBUG \"\" OFF)\nif(" + test + ")\n" + use + "\nendif()";
  }

  std::string first() const { return StringRef(numbers_).split(' ').first.str(); }

  std::mt19937 random_;
  std::string numbers_ =
      pick({"35", "52", "61", "80", "30 35 50", "52 61 75", "61 70 80 86", "75 86", "70 90"});
};

// What a build would run.
struct Commands {
  bool succeeded;
  std::vector<std::string> target_flags;
  std::vector<std::string> others;
  std::vector<catalog::Image> images;

  // `words` has one word a line.
  Commands(int status, StringRef words) : succeeded(status == 0) {
    bool is_nvcc = false;
    for (StringRef word : llvm::split(words, '\n')) {
      is_nvcc = word.ends_with("nvcc") || (is_nvcc && word != "g++");
      const bool names_target = word.starts_with("-gencode") || word.starts_with("--g") ||
                                word.starts_with("-arch") || word.starts_with("-code") ||
                                word.starts_with("arch=") || word.starts_with("sm_") ||
                                word.starts_with("compute_");
      (is_nvcc && names_target ? target_flags : others).push_back(word.str());
    }
    const std::string all = llvm::join(target_flags, " ");
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (size_t i = 0; i < target_flags.size(); ++i) {
      const StringRef word = target_flags[i];
      const bool is_arch = !word.contains("code=") && !StringRef(all).contains(" -code ");
      StringRef names = word.contains("code=")               ? word.rsplit("code=").second
                        : is_arch || word.starts_with("sm_") ? word
                                                             : "";
      while (names.contains('_')) {
        const bool is_cubin = names.split('_').first.ends_with("sm");
        names = names.split('_').second;
        const catalog::Target target = *catalog::parse_target(names.take_while(llvm::isDigit));
        if (is_cubin) images.push_back({catalog::ImageKind::cubin, target});
        if (!is_cubin || is_arch) images.push_back({catalog::ImageKind::ptx, target});
      }
    }
    if (target_flags.empty()) images = {{catalog::ImageKind::ptx, {75}}};
  }

  bool serves(int capability) const {
    return catalog::loads(images, capability).result <= catalog::Load::jit;
  }
};

// `command` prints the words of the build's commands, one a line. Its $1 is empty, or turns on the switches.
void compare(const test::Workspace& folder, const char* name, std::string (Generator::*generate)(),
             const std::string& command, const std::string& switches) {
  unsigned count = 4;
  llvm::to_integer(std::getenv("KERNFIT_GENERATED_BUILDS") ? std::getenv("KERNFIT_GENERATED_BUILDS") : "",
                   count);
  const auto commands = [&](const std::string& given = "") {
    const test::Outcome outcome = folder.run("set -o pipefail -- '" + given + "'; " + command);
    return Commands(outcome.status, outcome.out);
  };
  unsigned edited = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    Generator generator(seed);
    const std::string text = (generator.*generate)();
    const std::string card = generator.pick({"12.0", "9.0", "7.5"});
    folder.write(name, text);
    const Commands before = commands();
    const bool has_switches = StringRef(text).contains("DEBUG") || StringRef(text).contains("MODE");
    const Commands switched_before = has_switches ? commands(switches) : before;
    const test::Analysis left = fix(folder, "--toolkit 13.0 --gpu " + card + " a.cu " + name,
                                    report::Safety::rounding, test::Headers::builtin);
    const auto nvcc_takes = [&](const Commands& build) {
      return folder
                 .run("nvcc --dryrun -c a.cu " +
                      llvm::join(llvm::map_range(build.target_flags, test::shell_word), " "))
                 .status == 0;
    };
    if (folder.read(name) == text) {
      EXPECT_NE(nvcc_takes(before), StringRef(left.text).contains("[target-removed]")) << text;
      continue;
    }
    ++edited;
    SCOPED_TRACE(formatted("seed {0}, --gpu {1}:\n{2}\nbecame\n{3}", seed, card, text, folder.read(name)));
    const Commands after = commands();
    const Commands switched_after = has_switches ? commands(switches) : after;
    EXPECT_THAT(left.places, testing::IsEmpty());
    EXPECT_TRUE(after.serves(catalog::parse_target(card)->capability));
    for (const auto& [old, now] : {std::pair(&before, &after), {&switched_before, &switched_after}}) {
      ASSERT_TRUE(old->succeeded && now->succeeded);
      EXPECT_EQ(now->others, old->others);
      for (const int capability : {75, 80, 86, 89, 90, 100, 120})
        EXPECT_GE(now->serves(capability), old->serves(capability)) << capability;
    }
    EXPECT_TRUE(nvcc_takes(after));
  }
  testing::Test::RecordProperty("edited", static_cast<int>(edited));
  EXPECT_GE(edited, count / 4);
}

constexpr const char* kCMakeSwitches = "-DDEBUG=ON -DCMAKE_BUILD_TYPE=Debug";

class GeneratedBuilds : public testing::Test {
 protected:
  void SetUp() override {
    here_.write("a.cu", "__global__ void a() {}\n");
    if (!StringRef(here_.run("nvcc --version").out).contains("release 13."))
      GTEST_SKIP() << "nvcc 13 is not installed";
  }

  test::Workspace here_;
};

TEST_F(GeneratedBuilds, MakeRunsTheSameButForTargets) {
  compare(here_, "Makefile", &Generator::makefile, "make -n $1 | xargs printf '%s\\n'", "DEBUG=1 MODE=host");
}

TEST_F(GeneratedBuilds, CMakeRunsTheSameButForTargets) {
  // The compiler is detected once, with a target that it has. The folder's name keeps kernfit from reading
  // it.
  here_.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\n");
  ASSERT_EQ(here_.run("cmake -B b -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_CUDA_ARCHITECTURES=75").status,
            0);
  compare(
      here_, "CMakeLists.txt", &Generator::cmake_lists,
      R"sh(cmake -B b -UA -UDEBUG -UCMAKE_BUILD_TYPE $1 >&2 && sed -n 's/^ *"command": "\(.*\)",/\1/p' b/compile_commands.json | xargs printf '%s\n')sh",
      kCMakeSwitches);
}

// FindCUDA writes nvcc's flags into a script for each object.
TEST_F(GeneratedBuilds, FindCudaRunsTheSameButForTargets) {
  compare(here_, "CMakeLists.txt", &Generator::find_cuda_lists,
          R"sh(cmake -B b -UA -UDEBUG -UCMAKE_BUILD_TYPE $1 >&2 && { echo nvcc
               sed -nE 's/^set\((CUDA_NVCC_(FLAGS|INCLUDE_DIRS|COMPILE_DEFINITIONS)|nvcc_flags) ([^)]*)\).*/\3/p' \
                 b/CMakeFiles/t.dir/t_generated_a.cu.o.cmake | tr '; ' '\n' | grep .; })sh",
          kCMakeSwitches);
}

}  // namespace
}  // namespace kernfit
