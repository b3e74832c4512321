#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "base/error.h"
#include "server/editor.h"

namespace kernfit::test {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kStray = "__global__ void k(float* v) {\n  *v = *v * 0.7;\n}\n";
constexpr const char* kReduce = "__global__ void r(int* v) {\n  *v = __reduce_add_sync(~0u, *v);\n}\n";

class Server : public testing::Test {
 protected:
  // Makes an action's edits on disk. The files are ASCII, so a character is a byte.
  void apply(const llvm::json::Value& action) const {
    for (const auto& [uri, edits] : *action.getAsObject()->getObject("edit")->getObject("changes")) {
      const llvm::StringRef file = llvm::StringRef(uri).drop_front(std::strlen("file://"));
      std::string text = work.read(file);
      const auto in_order = llvm::to_vector(*edits.getAsArray());
      for (const llvm::json::Value& edit : llvm::reverse(in_order)) {
        const auto offset = [&](const char* end) {
          const Object& at = *edit.getAsObject()->getObject("range")->getObject(end);
          size_t start = 0;
          for (int64_t line = *at.getInteger("line"); line > 0; --line) start = text.find('\n', start) + 1;
          return start + *at.getInteger("character");
        };
        text.replace(offset("start"), offset("end") - offset("start"),
                     edit.getAsObject()->getString("newText")->str());
      }
      work.write(file, text);
    }
  }

  static std::vector<std::string> titles(const Array& actions) {
    std::vector<std::string> result;
    for (const llvm::json::Value& action : actions)
      result.push_back(action.getAsObject()->getString("title")->str());
    return result;
  }

  Workspace work;
  Editor editor{work};
};

TEST_F(Server, FollowsAnUnsavedBufferInUtf16Positions) {
  editor.open("new/k.cu",
              "\xEF\xBB\xBF__global__ void k(float* v) {\r\n  /* \xF0\x9F\x8C\x8A\xC3\xA9 */ *v = *v * "
              "0.7;\r\n}\r\n");
  EXPECT_THAT(editor.next_diagnostics("new/k.cu"), ElementsAre("1:22-25 accidental-double"));
  editor.type("new/k.cu", {1, 25}, {1, 25}, "f");
  EXPECT_THAT(editor.next_diagnostics("new/k.cu"), IsEmpty());
  EXPECT_EQ(editor.quit(), 0);
}

TEST_F(Server, ReadsOpenclAndKernelsInStringsAndIsSilentOnOtherFiles) {
  editor.open("k.cl", "kernel void k(global float* v) { *v = *v * 0.7; }\n");
  EXPECT_THAT(editor.next_diagnostics("k.cl"), ElementsAre("0:43-46 accidental-double"));
  editor.open("k.py", "import pyopencl as cl\n");
  EXPECT_THAT(editor.next_diagnostics("k.py"), IsEmpty());
  editor.type("k.py", {1, 0}, {1, 0},
              "cl.Program(c, '''\n__kernel void k(__global float* v) { *v = *v * 0.7; }''').build()\n");
  EXPECT_THAT(editor.next_diagnostics("k.py"), ElementsAre("2:47-50 accidental-double"));
  editor.open("notes.md", "words\n");
  EXPECT_THAT(editor.next_diagnostics("notes.md"), IsEmpty());
}

TEST_F(Server, ReadsAHeaderThroughItsIncluderAndUpdatesThat) {
  work.write("inc/gain.h", "__device__ real gain(real x) { return x * 0.7; }\n");
  work.write(
      "k.cu",
      "typedef float real;\n#include \"inc/gain.h\"\n__global__ void k(float* v) { *v = gain(*v); }\n");
  work.run("git init -q");
  editor.open("inc/gain.h");
  EXPECT_THAT(editor.next_diagnostics("inc/gain.h"), ElementsAre("0:42-45 accidental-double"));
  editor.open("k.cu");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), IsEmpty());
  editor.type("inc/gain.h", {0, 16}, {0, 20}, "loss");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), ElementsAre(HasSubstr("incomplete-analysis")));
}

TEST_F(Server, AnUnsavedBuildFileOrSettingUpdatesTheSources) {
  work.write("r.cu", kReduce);
  work.write("Makefile", "r:\n\tnvcc -arch=sm_80 r.cu\n");
  work.write("kernfit.toml", "toolkit = '13.0'\n");
  editor.open("r.cu");
  EXPECT_THAT(editor.next_diagnostics("r.cu"), IsEmpty());
  editor.open("Makefile");
  EXPECT_THAT(editor.next_diagnostics("Makefile"), IsEmpty());
  editor.type("Makefile", {1, 15}, {1, 17}, "75");
  EXPECT_THAT(editor.next_diagnostics("r.cu"), ElementsAre("1:7-24 feature-unavailable"));
  EXPECT_THAT(editor.next_diagnostics("Makefile"), IsEmpty());

  editor.open("kernfit.toml");
  EXPECT_THAT(editor.next_diagnostics("kernfit.toml"), IsEmpty());
  editor.type("kernfit.toml", {1, 0}, {1, 0}, "gpu = 'GTX 1080'\nignore = 'feature-unavailable'\n");
  EXPECT_THAT(editor.next_diagnostics("r.cu"), IsEmpty());
  EXPECT_THAT(editor.next_diagnostics("Makefile"), ElementsAre("1:12-17 gpu-not-covered"));
}

TEST_F(Server, AMistakeInTheSettingsIsShownOnItsLine) {
  editor.open("kernfit.toml", "gpu = 'A100'\ntoolkt = '12.4'\n");
  EXPECT_THAT(editor.next_diagnostics("kernfit.toml"), ElementsAre("1:0-15 incomplete-analysis"));
}

TEST_F(Server, OffersAFixWithItsLevelAndBoundAndAllAtOnce) {
  work.write("k.cu", "__global__ void k(float* v) {\n  v[0] = v[2] * 0.7;\n  v[1] = v[3] * 0.9;\n}\n");
  editor.open("k.cu");
  const Array actions = editor.actions("k.cu", 1);
  ASSERT_THAT(titles(actions),
              ElementsAre(AllOf(StartsWith("fix (rounding, within"), HasSubstr("v[2] * 0.7f")),
                          HasSubstr("all proved fixes"), "Silence accidental-double here"));
  const Array all = editor.actions("k.cu", 0, Array{"source.fixAll"});
  ASSERT_EQ(all.size(), 1U);
  apply(all[0]);
  EXPECT_EQ(work.read("k.cu"),
            "__global__ void k(float* v) {\n  v[0] = v[2] * 0.7f;\n  v[1] = v[3] * 0.9f;\n}\n");
}

TEST_F(Server, FixAllFollowsWhatIsTypedMeanwhile) {
  editor.open("k.cu", kStray);
  const Object start{{"line", 0}, {"character", 0}};
  kill(editor.server(), SIGSTOP);  // so that both messages wait
  const int id =
      editor.ask("textDocument/codeAction", "k.cu",
                 Object{{"range", Object{{"start", Object(start)}, {"end", Object(start)}}},
                        {"context", Object{{"diagnostics", Array()}, {"only", Array{"source.fixAll"}}}}});
  editor.type("k.cu", {0, 0}, {0, 0}, "// typed\n");
  kill(editor.server(), SIGCONT);
  work.write("k.cu", std::string("// typed\n") + kStray);
  apply(editor.answer(id).getAsArray()->front());
  EXPECT_THAT(work.read("k.cu"), HasSubstr("*v = *v * 0.7f;"));
}

TEST_F(Server, NamesFilesThroughTheEditorsLink) {
  work.write("real/h.cuh", "__device__ float f(float x) { return x * 0.7; }\n");
  work.write("real/k.cu", "#include \"h.cuh\"\n__global__ void k(float* v) { *v = f(*v); }\n");
  work.run("ln -s real link");
  editor.open("link/k.cu");
  EXPECT_THAT(editor.next_diagnostics("link/h.cuh"), ElementsAre("0:41-44 accidental-double"));
  editor.open("real/h.cuh");
  EXPECT_THAT(editor.next_diagnostics("link/h.cuh"), IsEmpty());
  EXPECT_THAT(editor.next_diagnostics("real/h.cuh"), ElementsAre("0:41-44 accidental-double"));
}

TEST_F(Server, AFixMayEditAnotherFile) {
  work.write("r.cu", kReduce);
  work.write("Makefile", "r:\n\tnvcc -arch=sm_75 r.cu\n");
  work.write("kernfit.toml", "gpu = 'A100'\n");
  editor.open("r.cu");
  const Array actions = editor.actions("r.cu", 1);
  ASSERT_THAT(actions, testing::Not(IsEmpty()));
  apply(actions[0]);
  EXPECT_THAT(work.read("Makefile"), HasSubstr("sm_80"));
}

TEST_F(Server, SilencesAFindingInTheLanguageOfItsFile) {
  work.write("kernfit.toml", "toolkit = '13.0'\n");
  for (const auto& [file, text, line] : std::vector<std::tuple<std::string, std::string, int>>{
           {"k.cu", kStray, 1},
           {"k.c", "const char* s = \"__kernel void k(__global float* v) { *v *= 0.7; \\\n}\";\n", 0},
           {"k.py",
            "import pyopencl as cl\ncl.Program(c, '''__kernel void k(__global float* v) {\n*v *= "
            "0.7;\n}''').build()\n",
            2},
           {"Makefile", "ARCH = sm_35\nk:\n\tnvcc -arch=$(ARCH) k.cu\n", 0}}) {
    work.write(file, text);
    editor.open(file);
    const Array actions = editor.actions(file, line);
    ASSERT_THAT(actions, testing::Not(IsEmpty())) << file;
    apply(actions.back());
    EXPECT_EQ(work.run("kernfit check").status, 0) << work.read(file);
  }
}

TEST_F(Server, HoverSaysWhatCanRunTheCodeAndGivesTheRulesPage) {
  work.write("Makefile", "r:\n\tnvcc -arch=sm_80 r.cu\n");
  work.write("kernfit.toml", "gpu = ['T4', 'H100']\n");
  editor.open("r.cu", std::string(kReduce) + kStray +
                          "__global__ void a() { asm volatile(\"cp.async.wait_all;\\n\" ::); }\n"
                          "void launch(int* v) { r<<<1, 32>>>(v); }\n");
  EXPECT_THAT(editor.hover("r.cu", {1, 10}),
              AllOf(HasSubstr("sm_80 and up"), HasSubstr("Ampere, Ada"), HasSubstr("7.5): cannot run it")));
  EXPECT_THAT(editor.hover("r.cu", {4, 13}), StartsWith("# accidental-double"));
  EXPECT_THAT(editor.hover("r.cu", {6, 40}), AllOf(HasSubstr("cp.async"), HasSubstr("sm_80 and up")));
  EXPECT_THAT(editor.hover("r.cu", {7, 22}),
              AllOf(HasSubstr("T4: fails"), HasSubstr("H100: runs through JIT")));
  EXPECT_EQ(editor.hover("r.cu", {0, 12}), "");
}

TEST_F(Server, KeepsItsDiagnosticsWhileALineIsHalfTyped) {
  editor.open("k.cu", kStray);
  ASSERT_THAT(editor.next_diagnostics("k.cu"), ElementsAre("1:12-15 accidental-double"));
  editor.type("k.cu", {1, 15}, {1, 15}, " + ");
  editor.hover("k.cu", {0, 0});  // waits for the analysis
  editor.type("k.cu", {1, 18}, {1, 18}, "v[1]");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), ElementsAre("1:12-15 accidental-double"));
  // A mistake that stays is shown after a pause.
  editor.type("k.cu", {1, 18}, {1, 22}, "");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), testing::Contains(HasSubstr("incomplete-analysis")));
}

TEST_F(Server, OutlivesACrashOfTheParser) {
  editor.open("k.cu", std::string("#pragma clang __debug crash\n") + kStray);
  editor.next_diagnostics("k.cu");
  editor.type("k.cu", {0, 0}, {1, 0}, "");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), ElementsAre("1:12-15 accidental-double"));
}

TEST_F(Server, DropsStaleWorkAndDoesNotGrow) {
  const auto resident_pages = [&] {
    size_t size = 0, resident = 0;
    std::ifstream(formatted("/proc/{0}/statm", editor.server())) >> size >> resident;
    return resident;
  };
  editor.open("k.cu", kStray);
  editor.next_diagnostics("k.cu");
  const auto edit = [&](int times) {
    for (int count = 0; count < times; ++count) editor.type("k.cu", {1, 14}, {1, 15}, count % 2 ? "7" : "9");
    editor.hover("k.cu", {0, 0});
    return resident_pages();
  };
  const size_t before = edit(100);
  EXPECT_LT(edit(10'000), before + 256);
  EXPECT_LT(editor.count_waiting("k.cu"), 1000U);
}

TEST_F(Server, ClosingAFileClearsItsDiagnostics) {
  editor.open("k.cu", kStray);
  editor.next_diagnostics("k.cu");
  editor.notify("textDocument/didClose", "k.cu");
  EXPECT_THAT(editor.next_diagnostics("k.cu"), IsEmpty());
}

TEST(Neovim, ShowsAFindingAndAppliesItsFix) {
  if (!has_program("nvim")) GTEST_SKIP() << "needs Neovim";
  const Workspace work;
  work.write("k.cu", "__global__ void k(float* v) {\n  /* \xF0\x9F\x8C\x8A */ *v = *v * 0.7;\n}\n");
  work.write("k.cl", "kernel void k(global float* v) { *v = *v * 0.7; }\n");
  work.write("drive.lua", R"(
    local function count_is(n) return vim.wait(60000, function() return #vim.diagnostic.get(0) == n end) end
    vim.cmd("edit k.cu")
    assert(count_is(1))
    local found = vim.diagnostic.get(0)[1]
    io.write(vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1], "\n")
    vim.ui.select = function(actions, _, choose)
      for index, action in ipairs(actions) do
        if (action.action or action[2]).command then choose(action, index) end
      end
    end
    vim.api.nvim_win_set_cursor(0, { 2, 0 })
    vim.lsp.buf.code_action()
    assert(count_is(0))
    vim.cmd("write | edit k.cl")
    assert(count_is(1))
    io.write("OpenCL\n")
  )");
  const Outcome outcome =
      work.run("HOME=$PWD nvim --headless -n --cmd 'filetype on' -u " +
               shell_word(source_path("editors/neovim/kernfit.lua")) + " -c 'luafile drive.lua' -c 'qall!'");
  EXPECT_EQ(outcome.out, "0.7\nOpenCL\n") << outcome.err;
  EXPECT_THAT(work.read("k.cu"), HasSubstr("*v * 0.7f;")) << outcome.err;
}

}  // namespace
}  // namespace kernfit::test
