#include "base/jobs/tree.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>

#include <csignal>

#include "base/error.h"
#include "support/workspace.h"

namespace kernfit::base {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

// A job is its tasks, with spaces between them. A task is its steps, a letter each: a capital lasts, `c` is
// too cheap to share, `!` crashes and `?` fails.
struct Trial {
  std::vector<std::string> results;   // for each task, what its process had prepared
  std::vector<std::string> prepared;  // the steps that were taken for others
};

Task turn_of(size_t job, llvm::StringRef tasks, std::string state) {
  Task task{.job = job, .state = std::move(state)};
  const auto next = llvm::SmallVector<llvm::StringRef>(llvm::split(tasks, ' '));
  const size_t taken = llvm::count(task.state, ';');
  task.finished = taken == next.size();
  for (const char step : task.finished ? "" : next[taken])
    task.steps.push_back({uint64_t(step), step == 'c' ? 0U : 1U << 20, llvm::isUpper(step)});
  return task;
}

Trial run(const std::vector<std::string>& jobs) {
  const test::Workspace folder;
  std::string taken;  // by this process
  const auto prepare = [&](const Task& task, size_t begin, size_t end) -> llvm::Error {
    for (size_t step = begin; step < end; ++step) taken += static_cast<char>(task.steps[step].id);
    if (taken.ends_with("!")) std::raise(SIGKILL);
    if (taken.ends_with("?")) return failure("refused");
    std::error_code error;
    llvm::raw_fd_ostream(folder.path("log"), error, llvm::sys::fs::OF_Append) << taken << " ";
    return llvm::errorCodeToError(error);
  };
  const auto perform = [&](const Task& task, size_t prepared) {
    return turn_of(task.job, jobs[task.job], task.state + (prepared == taken.size() ? taken : "wrong") + ";");
  };
  const auto recover = [&](const Task& task, bool in_shared_step, llvm::StringRef /*cause*/) {
    return turn_of(task.job, jobs[task.job], task.state + (in_shared_step ? "lost;" : "died;"));
  };
  std::vector<Task> tasks;
  for (const auto& [index, job] : llvm::enumerate(jobs)) tasks.push_back(turn_of(index, job, ""));
  Trial trial{std::vector<std::string>(jobs.size())};
  for (const Task& last : run_tree(tasks, Workers(2), {prepare, perform, recover}))
    trial.results[last.job] += last.state;
  const std::string log = folder.run("cat log").out;
  for (const llvm::StringRef steps : llvm::split(llvm::StringRef(log).rtrim(), ' '))
    trial.prepared.push_back(steps.str());
  return trial;
}

TEST(Tree, TakesEachSharedStepOnce) {
  const Trial trial = run({"Aabx", "Bz", "Aaby", "Aad", ""});
  EXPECT_THAT(trial.results, ElementsAre("Aab;", "B;", "Aab;", "Aa;", ";"));
  EXPECT_THAT(trial.prepared, UnorderedElementsAre("A", "Aa", "Aab", "B"));
}

TEST(Tree, SharesACheapStepOnlyOnTheWayToADearOne) {
  EXPECT_THAT(run({"Acx", "Acy"}).results, ElementsAre("A;", "A;"));
  EXPECT_THAT(run({"Acax", "Acay"}).results, ElementsAre("Aca;", "Aca;"));
}

TEST(Tree, ALaterTurnGoesBackOnlyAsFarAsItMust) {
  const Trial trial = run({"ABa ABb Ad", "ABa ABb", "ABa ABa E"});
  EXPECT_THAT(trial.results, ElementsAre("ABa;ABb;A;", "ABa;ABb;", "ABa;ABa;E;"));
  EXPECT_THAT(trial.prepared, UnorderedElementsAre("A", "AB", "ABa", "ABb", "E"));
}

TEST(Tree, AStepThatFailsOrCrashesCostsItsJobsOneTurn) {
  EXPECT_THAT(run({"A! A", "A! A", "A? A", "A?", "Aa"}).results,
              ElementsAre("lost;A;", "lost;A;", "lost;A;", "lost;", "A;"));
}

TEST(Tree, FinishesMoreJobsThanOneRoundHolds) {
  EXPECT_THAT(run(std::vector<std::string>(600, "Aa Ab")).results, testing::Each("Aa;Ab;"));
}

}  // namespace
}  // namespace kernfit::base
