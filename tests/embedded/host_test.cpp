#include <gmock/gmock.h>

#include <random>

#include "embedded/edits.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"

namespace kernfit::embedded {
namespace {

using namespace opencl;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Language kC = Language::c;
constexpr Language kPython = Language::python;

HostFile read(llvm::StringRef source, Language language = kC) {
  return llvm::cantFail(read_host_file(source, language, opencl::language()));
}

std::vector<std::string> texts(llvm::StringRef source, Language language = kC) {
  std::vector<std::string> found;
  for (const Program& program : read(source, language).programs)
    found.push_back(program.written.bytes().str());
  if (!found.empty()) EXPECT_TRUE(may_hold_program(source));
  return found;
}

std::string applied(std::string text, llvm::ArrayRef<report::Edit> edits) {
  for (const report::Edit& edit : llvm::reverse(edits)) text.replace(edit.offset, edit.length, edit.text);
  return text;
}

// The host file after `old` in its first program has become `now`.
std::string edited(const std::string& source, llvm::StringRef old, const std::string& now,
                   Language language = kC) {
  const HostFile file = read(source, language);
  const Text& text = file.programs.at(0).text;
  const auto edits =
      host_edits(source, file, text, report::Edit{"", text.bytes().find(old), old.size(), now});
  return edits ? applied(source, *edits) : "refused";
}

// A program given as literals, with `|` wherever a newline is found to be missing.
std::string lost(const std::string& literals) {
  const Program program = read("auto s = " + literals + ";").programs.at(0);
  std::string text = program.written.bytes().str();
  for (const LostNewline& place : llvm::reverse(program.lost_newlines)) text.insert(place.offset, "|");
  return text;
}

TEST(Finding, DecodesEachFormOfCString) {
  const auto kernel = ElementsAre("__kernel void k() {\n}");
  EXPECT_THAT(texts(R"(auto s = "__kernel void" /* x */ " k() {\n" u8"}";)"), kernel);
  EXPECT_THAT(texts("auto s = \"__kernel \\\r\nvoid k() {\\012\\x7d\";"), kernel);
  EXPECT_THAT(texts("auto s = R\"cl(__kernel void k() {\r\n})cl\";"), kernel);
  EXPECT_THAT(texts("#define S(x) #x\nauto s = S(__kernel   void // c\n k() {\\n});"), kernel);
  EXPECT_THAT(texts("auto s = FROM_A_HEADER(__kernel void k() {\\n});"), kernel);
  EXPECT_THAT(texts(R"(const char* s[] = {"__kernel void k() {\n", "}", NULL};)"), kernel);
  EXPECT_THAT(texts("#define HEAD \"__kernel \" \\\n \"void\"\nchar s[] = {HEAD \" k() {\\n}\"};"), kernel);
  EXPECT_THAT(texts(R"(const string a = "__kernel void"; auto s = a + std::string(" k() {") + '\n' + "}"s;)"),
              kernel);
  EXPECT_THAT(texts(R"(void f() { std::string s; s += "__kernel void"; s.append(" k() {\n").append("}"); })"),
              kernel);
  EXPECT_THAT(
      texts(R"(void f() { std::ostringstream s; s << "__kernel void k() {" << std::endl; s << "}"; })"),
      kernel);
  EXPECT_THAT(texts(R"(void f() { char s[99]; strcpy(s, "__kernel void k() {\n"); strcat(s, "}"); })"),
              kernel);
  EXPECT_THAT(texts(R"(auto f() { return x ? "__kernel void k() {\n}" : ""; })"), kernel);
}

TEST(Finding, DecodesEachFormOfPythonString) {
  const auto kernel = ElementsAre("kernel void k() {\n}");
  EXPECT_THAT(texts("s = '''\\\nkernel void k() {\r\n}'''", kPython), kernel);
  EXPECT_THAT(texts("s = ('kernel void' # it's\n r\" k() {\" '\\n}')", kPython), kernel);
  EXPECT_THAT(texts("A: str = 'kernel void k() {'\ns = '\\n'.join([A, '}'])", kPython), kernel);
  EXPECT_THAT(texts("s = f'kernel void k() {{\\n}}'", kPython), kernel);
  EXPECT_THAT(texts("run(textwrap.dedent('kernel void k() {\\n}'))", kPython), kernel);
  EXPECT_THAT(texts(R"(s = r'kernel void k() {printf("\n");}' '\d')", kPython),
              ElementsAre(R"(kernel void k() {printf("\n");}\d)"));
}

TEST(Finding, PassesOverProseAndOtherLanguages) {
  for (const char* source :
       {R"(puts("__kernel void k() {}");)", R"(auto s = "mark it __kernel void, then build";)",
        R"(auto s = "declare __kernel void f(__global int* a) in the file";)", "// __kernel void k() {}\n",
        R"(auto help = "For example:\n  __kernel void k() {}\n";)", R"(std::cerr << "__kernel void k() {}";)",
        R"(auto s = "kernel void k(device float* a [[buffer(0)]]) {}";)"})
    EXPECT_THAT(texts(source), IsEmpty()) << source;
  EXPECT_THAT(texts("def f():\n  '''__kernel void k() {}'''\n", kPython), IsEmpty());
  EXPECT_FALSE(may_hold_program("__kernel_size_t n; // the kernel is launched\nmy_kernel<<<1, 1>>>();"));
}

TEST(Finding, LeavesHolesForWhatIsBuiltAtRunTime) {
  const auto kernel = ElementsAre("__kernel void k(RUN_TIME_TEXT x) { x = 7 % 2; }");
  EXPECT_THAT(texts(R"(void f() { sprintf(b, "__kernel void k(%s x) { x = %d %% 2; }", t, n); })"), kernel);
  EXPECT_THAT(texts(R"(auto format = "__kernel void k(%s x) { x = %d %% 2; }";)"), kernel);
  EXPECT_THAT(texts(R"(auto s = "__kernel void k(" + t + " x) { x = " + std::to_string(n) + " % 2; }";)"),
              kernel);
  EXPECT_THAT(texts("s = '__kernel void k(%(t)s x) { x = %(n)d %% 2; }' % v", kPython), kernel);
  EXPECT_THAT(texts("s = '__kernel void k({t} x) {{ x = 7 % 2; }}'.format(t=t)", kPython), kernel);
  EXPECT_THAT(texts("s = Template('__kernel void k(${t} x) { x = 7 % 2; }')", kPython), kernel);
  EXPECT_THAT(texts("s = '__kernel void k(T x) { x = 7 % 2; }'.replace('T', t)", kPython), kernel);
  EXPECT_THAT(texts(R"(auto s = "__kernel void k(int d) { d = d %d; int a[1][1] = {{d}}; }";)"),
              ElementsAre(HasSubstr("d %d; int a[1][1] = {{d}}")));
}

TEST(Finding, MakesAHoleOfWhatIsAppendedOnACondition) {
  const auto kernel = ElementsAre("__kernel void k() {\n\n}");
  EXPECT_THAT(texts(R"(void f() { string s = "__kernel void k() {\n"; if (a) s += "x;"; s += "}"; })"),
              kernel);
  EXPECT_THAT(texts(R"(void f() { string s = "__kernel void k() {\n"; for (;;) { s += "x;"; } s += "}"; })"),
              kernel);
  EXPECT_THAT(texts(R"(void f() { string s = "__kernel void k() {\n"; add_body(s); s += "}"; })"), kernel);
  EXPECT_THAT(texts("auto s = \"__kernel void k() {\\n\"\n#if A\n\"x;\"\n#else\n\"y;\"\n#endif\n\"}\";"),
              kernel);
  EXPECT_THAT(texts("s = '__kernel void k() {\\n'\nif a:\n  s += 'x;'\ns += '}'\n", kPython), kernel);
}

TEST(Calls, FollowTheProgramInEachApi) {
  const std::string source = "const char* s = \"__kernel void k() {}\";\n";
  const std::pair<std::string, Language> hosts[] = {
      {source +
           R"(void f() { const char* o = "-DN=4"; p = clCreateProgramWithSource(c, 1, (const char**)&s, 0, 0);
                   clBuildProgram(p, 1, &d, o, 0, 0); clCreateKernel(p, "j", 0); })",
       kC},
      {source + R"(cl_program p; void f() { p = clCreateProgramWithSource(c, 1, &s, 0, 0); }
                   void g() { clBuildProgram(p, 1, &d, "-DN=4", 0, 0); clCreateKernel(p, "j", 0); })",
       kC},
      {source + R"(void f() { cl::Program::Sources v; v.push_back({s, strlen(s)}); cl::Program p(c, v);
                   p.build({d}, "-DN=4"); cl::KernelFunctor<cl::Buffer, int> k(p, "j"); })",
       kC},
      {source +
           R"(void f() { auto p = compute::program::build_with_source(s, c, "-DN=4"); p.create_kernel("j"); })",
       kC},
      {"s = '__kernel void k() {}'\np = cl.Program(c, s).build(options=['-DN=4'])\np.binaries\np.j(q)\n",
       kPython},
  };
  for (const auto& [text, language] : hosts) {
    SCOPED_TRACE(text);
    const HostFile file = read(text, language);
    ASSERT_EQ(file.programs.size(), 1U);
    const Program& program = file.programs[0];
    EXPECT_EQ(program.extent, Extent::whole);
    EXPECT_THAT(program.builds, ElementsAre(Options{"-DN=4", true}));
    ASSERT_EQ(program.requests.size(), 1U);
    EXPECT_EQ(text.substr(program.requests[0].where.offset, program.requests[0].where.length), "j");
  }
}

TEST(Calls, DoNotMistakeAParameterOrAnotherBranchForTheConstant) {
  for (const char* body :
       {"void f(const char* s) {", "void f() { if (a) s = load();", "void f() { char* s;"}) {
    const HostFile file =
        read(std::string("const char* s = \"__kernel void k() {}\";") + body +
             "p = clCreateProgramWithSource(c, 1, &s, 0, 0); clCreateKernel(p, \"j\", 0); }");
    EXPECT_THAT(file.programs.at(0).requests, IsEmpty()) << body;
  }
}

TEST(Calls, KeepOnlyTheConstantOptions) {
  const HostFile file = read(
      R"(void f() { sprintf(o, "-D A=%d -D B=2 -cl-std=CL2.0", a); cl::Program p(c, read("k.cl")); p.build(o); })");
  EXPECT_THAT(file.kernel_files, ElementsAre("k.cl"));
  EXPECT_THAT(file.loaded.at(0).builds, ElementsAre(Options{"-DB=2 -cl-std=CL2.0 ", false}));
}

TEST(Newlines, AreFoundWhereCodeIsSwallowed) {
  EXPECT_EQ(lost(R"("#pragma OPENCL EXTENSION e : enable" "__kernel void k() {}")"),
            "#pragma OPENCL EXTENSION e : enable|__kernel void k() {}");
  EXPECT_EQ(lost(R"("#pragma OPENCL EXTENSION e : enable __kernel void k() {}")"),
            "#pragma OPENCL EXTENSION e : enable |__kernel void k() {}");
  EXPECT_EQ(lost(R"-("#define A 1" "#define B(x) (x)" "kernel void k() {" "B(A);" "}")-"),
            "#define A 1|#define B(x) (x)|kernel void k() {B(A);}");
  EXPECT_EQ(lost(R"("#define S(a) a++;" "a--;" "__kernel void k() { S(x) }")"),
            "#define S(a) a++;a--;|__kernel void k() { S(x) }");
  EXPECT_EQ(lost(R"("// adds" " things" "__kernel void k() {" "x(); // one" "y();" "}")"),
            "// adds things|__kernel void k() {x(); // one|y();}");
  EXPECT_EQ(lost(R"("kernel void k() {" "#pragma unroll 4" "for (;;);" "#if A" "x();" "#endif" "}")"),
            "kernel void k() {|#pragma unroll 4|for (;;);|#if A|x();|#endif|}");
  EXPECT_EQ(lost(R"("kernel void k() { // sum" "x = a +" "b;\n}")"), "kernel void k() { // sum|x = a +b;\n}");
  EXPECT_EQ(lost(R"("#include <a.h>" "kernel void k() {}")"), "#include <a.h>|kernel void k() {}");
  EXPECT_EQ(lost(R"("#define N " + std::to_string(n) + "__kernel void k() {N;}")"),
            "#define N 7 |__kernel void k() {N;}");
}

TEST(Newlines, AreNotAskedForWhereALineIsMeantToGoOn) {
  for (const char* literals : {
           R"("#define S(a, b) t = a;" "a = b;" "b = t;\n" "kernel void k() { S(x, y) }")",
           R"-("#define GEN(T)" "kernel void k(T x) {" "x = 1;" "}\n" "GEN(int)")-",
           R"("#define GEN " "kernel void k() {}\n" "GEN")",
           R"("#define T unsigned " "int\n" "kernel void k(T x) {}")",
           R"("#if defined(A) &&" " B\n" "#endif // B\n" "kernel void k() {}")",
           R"("// one line, " "for all that\n" "// a;" "// b;" "\n" "kernel void k() {}")",
           R"("// kernel void old() {}\n" "//" "x = 1;\n" "kernel void k() { printf(\"// #if\"); " "}")",
           R"("kernel void k() { // x = f(a, " "b);\n" "// y = a +" " b;\n}")",
           R"("#define A " + value + "kernel void k() {}")",
           R"("#pragma OPENCL EXTENSION e" " : enable;\n" "kernel void k() {}")",
       })
    EXPECT_THAT(lost(literals), testing::Not(HasSubstr("|")));
}

TEST(Edits, AreEscapedForTheirLiteral) {
  const std::string now = "x;\n%{\"";
  EXPECT_EQ(edited(R"(s = "kernel void k() {x;}";)", "x;", now), R"(s = "kernel void k() {x;\n%{\"}";)");
  EXPECT_EQ(edited("s = f'kernel void k() {{x;}}'", "x;", now, kPython),
            R"(s = f'kernel void k() {{x;\n%{{"}}')");
  EXPECT_EQ(edited("s = '''kernel void k() {x;%d}''' % n\r\n", "x;", now, kPython),
            "s = '''kernel void k() {x;\r\n%%{\"%d}''' % n\r\n");
  EXPECT_EQ(edited("s = r'kernel void k() {x;}'", "x;", "x;\n", kPython),
            R"(s = r'kernel void k() {x;' "\n" r'}')");
  EXPECT_EQ(edited(R"(s = "kernel void k() {a" + b + "c}";)", "aRUN", "d"), "refused");
  EXPECT_EQ(edited(R"(s = "kernel void k() {1.\x35}";)", "5", "5f"), "refused");
  EXPECT_EQ(edited("#define S(x) #x\ns = S(kernel void k() {int a;});", "a", "a, b"), "refused");
  EXPECT_EQ(edited(R"(const char* s[] = {"kernel void k() {a +", " b;}"};)", "a + b", "c"),
            R"(const char* s[] = {"kernel void k() {c", ";}"};)");
}

TEST(Edits, GrowAHardCodedLength) {
  const std::string kernel = R"("kernel void k() {1.5;}")";
  const auto fixed = [](const std::string& source) { return edited(source, "1.5", "1.5f"); };
  const std::string create = "clCreateProgramWithSource(c, 1, &s, &n, 0);";
  EXPECT_THAT(fixed("auto s = " + kernel + "; size_t n = 22u; " + create), HasSubstr("n = 23u"));
  EXPECT_THAT(fixed("auto s = " + kernel + "; size_t n = 0; " + create), HasSubstr("n = 0"));
  EXPECT_THAT(fixed("auto s = " + kernel + "; size_t n = strlen(s); int size = 22; " + create),
              HasSubstr("size = 22"));
  EXPECT_THAT(fixed("char s[23] = " + kernel + ";"), HasSubstr("s[24]"));
  EXPECT_THAT(fixed("auto s = " + kernel + "; int s_len = 22;"), HasSubstr("s_len = 23"));
  EXPECT_THAT(fixed("auto s = " + kernel + "; std::string t(s, 22);"), HasSubstr("t(s, 23)"));
  EXPECT_THAT(fixed(R"(const char* s[] = {"a;", )" + kernel +
                    "}; size_t n[] = {2, 22}; clCreateProgramWithSource(c, 2, s, n, 0);"),
              HasSubstr("{2, 23}"));
  EXPECT_EQ(fixed("auto s = " + kernel + "; " + create), "refused");
}

// Whatever the literals, decoding the edited host file gives the edited kernel.
TEST(Edits, CommuteWithDecoding) {
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const auto pick = [&](const std::vector<std::string>& options) {
    return options[random() % options.size()];
  };
  const std::vector<std::string> c_parts = {R"( "ab\n")", "\n\"c\\\nd\"", R"-( R"(e\f)")-", R"( "\"\\")",
                                            " R\"x(g\r\n)x\""};
  const std::vector<std::string> python_parts = {R"( 'ab\n')", " '''c\nd'''", R"( r"e\f")", R"( f"{{g}}")",
                                                 " + 'h'"};
  int made = 0;
  for (int round = 0; round < 400; ++round) {
    const Language language = round % 2 == 0 ? kC : kPython;
    std::string source = "s = (\"kernel void k() {}\"";
    for (int i = 0; i < 5; ++i) source += pick(language == kC ? c_parts : python_parts);
    source += ");";
    const HostFile file = read(source, language);
    const Text& text = file.programs.at(0).text;
    const size_t offset = 18 + random() % (text.bytes().size() - 18);
    const report::Edit edit{"", offset, random() % std::min<size_t>(6, text.bytes().size() - offset),
                            pick({"f", "\n", "{", "'\"", "\\", ""})};
    const auto edits = host_edits(source, file, text, edit);
    if (!edits) continue;
    ++made;
    EXPECT_THAT(texts(applied(source, *edits), language), ElementsAre(applied(text.bytes().str(), edit)))
        << source;
  }
  EXPECT_GT(made, 300);
}

TEST(Directives, OfTheHostAreStrayUnlessTheFileIsOpenclToo) {
  const std::string pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  const std::string kernel = "auto s = \"kernel void k() {}\";\n";
  EXPECT_EQ(read(pragma + kernel).stray_directives.size(), 1U);
  EXPECT_THAT(read(pragma + "typedef double real;").stray_directives, IsEmpty());
  EXPECT_THAT(read("#ifdef __OPENCL_VERSION__\n" + pragma + "#endif\n" + kernel).stray_directives, IsEmpty());
  EXPECT_EQ(
      read("#define S(x) #x\nauto s = S(\n" + pragma + "#define N 4\n#define UNUSED\nkernel void k() {N;});")
          .stray_directives.size(),
      2U);
}

TEST(Kernels, AreAbsentOnlyWhereNoMacroCouldMakeThem) {
  EXPECT_EQ(KernelIndex("kernel __attribute__((a(1))) void k() {}").look_up("k"), KernelLookup::present);
  EXPECT_EQ(KernelIndex("kernel void k() {} // kernel void j() {}").look_up("j"), KernelLookup::absent);
  EXPECT_EQ(KernelIndex("void j() {} kernel void k() { j(); }").look_up("j"), KernelLookup::not_a_kernel);
  for (const char* text : {"GEN(j)", "kernel void NAME() {}", "#include \"a.h\"", "#define G(x) x##y"})
    EXPECT_EQ(KernelIndex(text).look_up("j"), KernelLookup::unknown) << text;
}

TEST(Limits, RefuseAStringThatDoublesWithoutEnd) {
  std::string source = "a = '__kernel void k() {}'\n";
  for (int i = 0; i < 60; ++i) source += "a = a + a\n";
  EXPECT_THAT(llvm::toString(read_host_file(source, kPython, opencl::language()).takeError()),
              HasSubstr("MiB"));
  EXPECT_THAT(texts("s = " + std::string(50000, '(') + "\"kernel void k() {}\"" + std::string(50000, ')')),
              ElementsAre("kernel void k() {}"));
}

}  // namespace
}  // namespace kernfit::embedded
