#include "base/jobs/tree.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>

#include "base/jobs/serial.h"

namespace kernfit::base {
namespace {

using Steps = llvm::ArrayRef<Step>;

// What one more process costs, in the unit of Step::cost.
constexpr size_t kForkCost = 16 << 10;
// Bounds the memory that jobs hold between their tasks.
constexpr size_t kMaxTasksPerRound = 512;

// Tasks that go to one process: one task to perform, or several to prepare for up to the step `end`.
struct Branch {
  llvm::ArrayRef<Task> tasks;
  std::optional<size_t> end;
};

struct Reply {
  std::vector<Task> tasks;
  std::optional<std::string> error;
};

size_t common_steps(Steps a, Steps b) {
  return std::ranges::mismatch(a, b, {}, &Step::id, &Step::id).in1 - a.begin();
}

bool has_earlier_steps(const Task& a, const Task& b) {
  return std::ranges::lexicographical_compare(a.steps, b.steps, {}, &Step::id, &Step::id);
}

// What sorted tasks save by sharing their steps from `depth` on.
size_t saving(llvm::ArrayRef<Task> tasks, size_t depth) {
  size_t saved = 0;
  for (const auto& [before, task] : llvm::zip(tasks, tasks.drop_front()))
    for (const Step& step : Steps(task.steps).take_front(common_steps(before.steps, task.steps)).slice(depth))
      saved += step.cost;
  return saved;
}

// Takes one round's branches off the front of sorted tasks.
std::vector<Branch> take_branches(llvm::ArrayRef<Task>& tasks, size_t depth) {
  std::vector<Branch> branches;
  for (size_t room = kMaxTasksPerRound; room > 0 && !tasks.empty();) {
    const Steps steps = tasks.front().steps;
    const auto shares_next = [&](const Task& task) { return common_steps(steps, task.steps) > depth; };
    llvm::ArrayRef<Task> alike = steps.size() > depth ? tasks.take_while(shares_next) : tasks.take_front();
    if (steps.size() > depth && steps[depth].checkpoint) {
      const Steps common = steps.take_front(common_steps(steps, alike.back().steps));
      branches.push_back({alike, common.take_while(std::mem_fn(&Step::checkpoint)).size()});
    } else {
      alike = alike.take_front(room);
      room -= alike.size();
      if (saving(alike, depth) > kForkCost)
        branches.push_back({alike, common_steps(steps, alike.back().steps)});
      else
        for (const Task& task : alike) branches.push_back({task});
    }
    tasks = tasks.drop_front(alike.size());
  }
  // The longest first, so that the round does not end with one process at work.
  std::ranges::stable_sort(branches, std::greater(),
                           [](const Branch& branch) { return branch.tasks.size(); });
  return branches;
}

// One process of the tree, which has run the steps of `path`.
class Node {
 public:
  Node(Steps path, const Workers& workers, const Work& work) : path_(path), workers_(workers), work_(work) {}

  // Returns the tasks that have finished, and those whose steps do not begin with `path`.
  std::vector<Task> run(std::vector<Task> tasks) && {
    std::ranges::stable_sort(tasks, has_earlier_steps);
    for (llvm::ArrayRef<Task> fresh = tasks; !fresh.empty() || !returned_.empty();) {
      std::vector<Task> again = std::exchange(returned_, {});
      std::ranges::stable_sort(again, has_earlier_steps);
      if (path_.empty() && work_.on_its_own) tell_those_on_their_own(again);
      if (again.empty()) run_round(fresh);
      for (llvm::ArrayRef<Task> rest = again; !rest.empty();) run_round(rest);
    }
    return std::move(leaving_);
  }

 private:
  void tell_those_on_their_own(std::vector<Task>& tasks) const {
    std::map<uint64_t, size_t> beginners;
    for (const Task& task : tasks)
      if (!task.steps.empty()) ++beginners[task.steps.front().id];
    for (Task& task : tasks)
      if (!task.steps.empty() && beginners[task.steps.front().id] == 1) work_.on_its_own(task);
  }

  void run_round(llvm::ArrayRef<Task>& tasks) {
    const std::vector<Branch> branches = take_branches(tasks, path_.size());
    workers_.run(
        branches.size(), [&](size_t index) { return to_bytes(enter(branches[index])); },
        [&](size_t index, llvm::Expected<std::string> bytes) {
          Reply reply = bytes ? from_bytes<Reply>(*bytes) : Reply{.error = toString(bytes.takeError())};
          if (reply.error)
            for (const Task& lost : branches[index].tasks)
              reply.tasks.push_back(work_.recover(lost, branches[index].end.has_value(), *reply.error));
          for (Task& task : reply.tasks) {
            const bool stays = !task.finished && common_steps(path_, task.steps) == path_.size();
            (stays ? returned_ : leaving_).push_back(std::move(task));
          }
        });
  }

  // Runs in the branch's process.
  Reply enter(const Branch& branch) const {
    const Task& first = branch.tasks.front();
    if (!branch.end) return {{work_.perform(first, path_.size())}};
    if (llvm::Error error = work_.prepare(first, path_.size(), *branch.end))
      return {.error = toString(std::move(error))};
    return {Node(Steps(first.steps).take_front(*branch.end), workers_, work_).run(branch.tasks)};
  }

  Steps path_;
  const Workers& workers_;
  const Work& work_;
  std::vector<Task> returned_;
  std::vector<Task> leaving_;
};

}  // namespace

std::vector<Task> run_tree(std::vector<Task> tasks, const Workers& workers, const Work& work) {
  return Node({}, workers, work).run(std::move(tasks));
}

}  // namespace kernfit::base
