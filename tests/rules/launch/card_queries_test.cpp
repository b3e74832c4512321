#include "analysis/card_queries.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "frontend/parser/dialect.h"
#include "frontend/parser/parser.h"
#include "support/analysis.h"

namespace kernfit::test {
namespace {

// A wrapper as PyTorch extensions have them: a run of checks, and then a dispatch over instantiations.
size_t steps_for(int count) {
  std::string code =
      "template <int N> __global__ void k() {}\nint size_of(int n) { return n + 1; }\nvoid f(int n) {\n";
  for (int i = 0; i < count; ++i) code += formatted("if (size_of(n) == {0}) throw {0};\n", i);
  for (int i = 0; i < count; ++i) code += formatted("if (n == {0}) k<{0}><<<1, 32>>>();\n", i);
  const Workspace folder;
  folder.write("a.cu", code + "}\n");

  const ScopedVariable headers("KERNFIT_HEADERS", "builtin");
  const frontend::Dialect dialect = frontend::cuda_dialect({}, {}, frontend::find_libraries({}), {13, 0});
  base::Inputs inputs;
  frontend::Parser parser =
      llvm::cantFail(frontend::Parser::start(dialect.arguments, {.cuda = true}, inputs));
  parser.read_library_text(frontend::include_directives((frontend::kBuiltinRoot + "/nvcc.h").str()));
  const frontend::Parsed parsed = llvm::cantFail(parser.finish(folder.path() + "/a.cu"));
  const analysis::UnitIndex unit(parsed);
  EXPECT_EQ(unit.get<analysis::Launches>().all().size(), count);
  for (const analysis::Launch& launch : unit.get<analysis::Launches>().all())
    analysis::cards_reaching(launch, unit);
  return analysis::card_query_steps(unit);
}

TEST(CardQueries, ExamineEachConditionOnceForAllLaunches) {
  const size_t few = steps_for(10);
  EXPECT_GT(few, 10U);
  EXPECT_LT(steps_for(40), 5 * few);
}

}  // namespace
}  // namespace kernfit::test
