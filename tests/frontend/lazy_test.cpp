// What a lazy parse gets wrong shows as an error, and a second parse then hides it. So each library here has
// an error of its own, which any full parse would report.
#include "base/error.h"
#include "check/check.h"

namespace kernfit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> check_with(const std::string& library, const std::string& code) {
  const Workspace folder;
  folder.write("lib/boost/lib.h", library + "\nstruct never_named { unknown_type breaks_a_full_parse; };\n");
  folder.write("a.cu", "#include <boost/lib.h>\n" + code + "\n");
  return check(folder, "a.cu --no-cache -- -isystem lib");
}

TEST(LazyLibraries, ReadsEveryFormOfDeclarationInOneParse) {
  const Workspace folder;
  folder.write("lib/boost/forms.h", R"(#pragma once
#define OPEN namespace lib { inline namespace v1 {
#define CLOSE } }
#define SIZE 4
OPEN
typedef void (*callback)(int);
enum { first, second = 2 };
template <int N, bool = N < 3> struct small { static constexpr int size = N; };
struct base { virtual int kind() const = 0; int (*hook)(int); };
struct shape final : base {
  shape() : sides{SIZE}, name("}") {}
  int kind() const { return 1; }
#if SIZE > 3
  static constexpr int corners() { return SIZE; }
#endif
  friend bool operator==(const shape&, const shape&) { return true; }
  template <class T> auto scaled(T t) const { return t * sides; }
  int sides;
  const char* name;
};
template <class T> struct layout { T item; };
template <class T, class U> struct pair {};
template <class T> struct only_here {};
template <class T> struct holder {
  using layout = layout<T>;
  enum { size = sizeof(pair<T, only_here<T>>) };
  union storage { storage(int, int) {} layout held; };
  storage stored{1, 2};
};
template <class T> struct traits;
template <> struct traits<shape> { using type = int; };
template <class T> T (largest)() { return T(); }
constexpr long operator""_m(unsigned long long n) { return n; }
CLOSE
#undef SIZE
struct never_named { unknown_type breaks_a_full_parse; };
)");
  folder.write("a.cu", R"(#define SIZE oops
#undef SIZE
#include <boost/forms.h>
#define PASTE(a, b) a##b
using namespace lib;
static_assert(shape::corners() == 4 && small<second>::size == 2 && 3_m == 3);
PASTE(call, back) hook;
holder<int> one;
traits<shape>::type f(shape s) { return s == shape() ? s.scaled(2) : largest<int>(); }
)");
  EXPECT_THAT(check(folder, "a.cu --no-cache -- -isystem lib"), IsEmpty());
  // A full parse would put the library's error first.
  folder.write("b.cu", "#include <boost/forms.h>\nint f() { return lib::first + typo; }\n");
  EXPECT_THAT(folder.run("kernfit check b.cu -- -isystem lib").out, HasSubstr("'typo'"));
}

TEST(LazyLibraries, LeavesOutWhatNoCallCanChoose) {
  EXPECT_THAT(check_with(R"(#include <initializer_list>
namespace lib {
struct unused { broken a; };
template <class T> int pick(unused&, T);
template <class T> int pick(T, T, T, typename broken::type*);
template <class T> broken pick(std::initializer_list<T>);
template <class T> int pick(T);
int plain(int);
int plain(unused*);
struct whole {
#define A_DIRECTIVE_KEEPS_THIS_FROM_BEING_SKIPPED
  whole(int);
  whole(const unused&);
  broken other();
};
}
namespace more { template <class T> broken pick(T); broken size; struct named {}; })",
                         "int size = lib::pick(1) + lib::plain(2); lib::whole one(3); more::named two;"),
              IsEmpty());
}

TEST(LazyLibraries, KeepsWhatACallMayChoose) {
  EXPECT_THAT(check_with(R"(#include <initializer_list>
namespace inner { template <class T> constexpr int found(T) { return 7; } }
namespace lib {
template <class, class> struct two { static constexpr int value = 1; };
struct text { constexpr text(const char*) {} };
struct range { int* begin(); int* end(); };
using inner::found;
template <class T> constexpr int count(T) { return 1; }
template <class T> constexpr int count(std::initializer_list<T>) { return 2; }
template <class T> constexpr int defaulted(T, int = 0);
template <class T> constexpr int defaulted(T, int) { return 3; }
template <class... T> constexpr int many(int, T...) { return sizeof...(T); }
template <class T> constexpr int special() { return 0; }
template <> constexpr int special<char>() { return 4; }
constexpr int converts(int*) { return 0; }
constexpr int converts(text) { return 5; }
})",
                         R"(namespace alias = lib;
static_assert(alias::count({1, 2}) == 2 && lib::count(lib::two<int, int>::value) == 1);
static_assert(lib::defaulted(1) == 3 && lib::many(1, 2, 3) == 2 && lib::special<char>() == 4);
static_assert(lib::converts("a") == 5 && found(lib::two<int, int>()) == 7);
void f(lib::range all) { for (int& each : all) each = 0; })"),
              IsEmpty());
}

TEST(LazyLibraries, KeepsWhatTheLanguageFindsOrConvertsTo) {
  EXPECT_THAT(check_with(R"(namespace lib {
struct zero { constexpr zero(int) {} };
struct order { friend constexpr bool operator<(order, zero) { return true; } };
struct any { template <class T> constexpr any(T) {} };
struct tests { static constexpr int test(any) { return 1; } };
struct probe { static constexpr int value = tests::test(0); };
struct folder {};
int* begin(folder);
int* end(folder);
template <class T> struct unused {};
namespace detail { template <class T> int operator+(unused<T>, unused<T>); }
using detail::operator+;
})",
                         "static_assert(lib::order() < 0 && lib::probe::value == 1);\n"
                         "void f() { for (int& each : lib::folder()) each = 0; }"),
              IsEmpty());
}

TEST(LazyLibraries, ReadsTheStandardLibraryOfEachStandard) {
  for (const char* standard : {"14", "17", "20"}) {
    const Workspace folder;
    folder.write("lib/boost/lib.h", "struct never_named { unknown_type breaks_a_full_parse; };\n");
    folder.write(
        "a.cu",
        "#include <boost/lib.h>\n#include <chrono>\n#include <iostream>\n#include <map>\n#include <memory>\n"
        "void f(std::map<std::string, std::unique_ptr<int>>& all, std::chrono::seconds time) {\n"
        "  for (auto& each : all) if (each.first < \"b\" && time > time / 2) std::cout << "
        "*each.second;\n}\n");
    EXPECT_THAT(check(folder, formatted("a.cu -- -isystem lib -std=c++{0}", standard)), IsEmpty())
        << standard;
  }
}

TEST(LazyLibraries, AnAmbiguousCallIsStillAnError) {
  const Workspace folder;
  folder.write("lib/boost/lib.h", "struct a { a(float); };\nstruct b { b(float); };\nint f(a);\nint f(b);\n");
  folder.write("a.cu", "#include <boost/lib.h>\nint x = f(1.0f);\n");
  EXPECT_THAT(check(folder, "a.cu -- -isystem lib"), ElementsAre("a.cu:2:9 incomplete-analysis"));
}

TEST(LazyLibraries, AMacroThatIsUsedOftenFollowsTheMacrosInsideIt) {
  std::string library = "#define TYPE INNER\n#define CALL PASS\n#define PASS(x) x\n#define HERE __LINE__\n";
  std::string code;
  for (const auto& [index, type] : llvm::enumerate(std::array{"char", "short", "int"})) {
    library += formatted("#undef INNER\n#define INNER {0}\n", type);
    for (int use = 0; use < 5; ++use) {
      library += formatted("template <class> struct box{0}{1} {{ TYPE a; CALL(TYPE) b; };\n", index, use);
      library += formatted("CALL(TYPE) value{0}{1}; constexpr int line{0}{1} = HERE;\n", index, use);
      code += formatted(
          "static_assert(sizeof(box{0}{1}<int>) == 2 * sizeof({2}) && sizeof(value{0}{1}) == sizeof({2}) && "
          "line{0}{1} == {3});\n",
          index, use, type, llvm::count(library, '\n'));
    }
  }
  EXPECT_THAT(check_with(library, code), IsEmpty());
}

TEST(LazyLibraries, ANameThatANamespaceLacksNeedsNoFullParse) {
  EXPECT_THAT(check_with("namespace lib { int other(int count); namespace detail { int count(); } }",
                         "int x = lib::count();"),
              ElementsAre("a.cu:2:14 incomplete-analysis"));
}

}  // namespace
}  // namespace kernfit::test
