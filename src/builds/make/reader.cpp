// Follows recursive makes, and turns CUDA on where a makefile has a switch for it.

#include "builds/make/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "builds/make/run.h"
#include "builds/make/steps.h"

namespace kernfit::builds::make {
namespace {

namespace path = llvm::sys::path;

constexpr size_t kMaxRecursiveMakes = 5000;
// A makefile may start itself, with other variables each time.
constexpr int kMaxRunsOfOneFile = 8;

std::string signature(const MakeCall& call) {
  std::string text = call.directory + "\n" + call.file;
  for (const auto* values : {&call.arguments, &call.environment})
    for (const auto& [name, value] : *values) text += "\n" + name + "=" + value.str().str();
  return text;
}

struct Tree {
  Build build;
  std::vector<std::string> switches;
  Switches all_switches;
  bool has_cuda_goal = false;
  std::vector<MakeCall> calls;  // the first of each makefile
};

// Follows a make and all that it starts.
Tree read_tree(const MakeCall& top, Reading& reading, llvm::StringSet<>& reached) {
  Tree tree{{.file = top.file}};
  std::deque<MakeCall> pending{top};
  llvm::StringSet<> seen;
  llvm::StringMap<int> runs;
  Budget budget;
  for (; !pending.empty() && seen.size() < kMaxRecursiveMakes && !budget.spent(); pending.pop_front()) {
    if (!seen.insert(signature(pending.front())).second || ++runs[pending.front().file] > kMaxRunsOfOneFile)
      continue;
    reached.insert(pending.front().file);
    if (runs[pending.front().file] == 1) tree.calls.push_back(pending.front());
    reading.current_file = pending.front().file;
    MakeRun run = run_make(pending.front(), reading, budget);
    std::ranges::move(run.units, std::back_inserter(tree.build.units));
    std::ranges::move(run.other_commands, std::back_inserter(tree.build.other_commands));
    llvm::append_range(tree.build.findings, run.findings);
    llvm::append_range(tree.switches, run.switches);
    llvm::append_range(tree.all_switches, run.all_switches);
    tree.has_cuda_goal |= run.has_cuda_goal;
    // A generated makefile starts itself for dozens of goals that compile nothing.
    for (const MakeCall& call : run.calls)
      if (call.file != pending.front().file || !reading.documents.find(call.file)->generated())
        pending.push_back(call);
  }
  return tree;
}

// The same tree, once its variants are traced too.
Tree with_variants(Tree tree, const MakeCall& call, Reading& reading) {
  if (tree.build.units.empty()) return tree;
  reading.current_file = call.file;
  reading.trace_variants(tree.all_switches, "", [&](const Switches& given) {
    MakeCall switched = call;
    for (const auto& [name, value] : given) switched.arguments.try_emplace(name, value);
    llvm::StringSet<> reached;
    Tree variant = read_tree(switched, reading, reached);
    return std::pair(std::move(variant.build.units), std::move(variant.all_switches));
  });
  return tree;
}

// Adds to `call` the switches that turn CUDA on, if it needs any.
Tree read_with_cuda(MakeCall& call, Reading& reading, llvm::StringSet<>& reached) {
  Tree plain = read_tree(call, reading, reached);
  if (plain.switches.empty() || plain.has_cuda_goal) return with_variants(std::move(plain), call, reading);
  std::string name;
  for (const std::string& variable : plain.switches)
    if (call.arguments.try_emplace(variable, "1").second) name += (name.empty() ? "" : " ") + variable + "=1";
  Tree switched = read_tree(call, reading, reached);
  if (!switched.has_cuda_goal) {
    call.arguments.clear();
    return with_variants(std::move(plain), call, reading);
  }
  for (Unit& unit : switched.build.units) unit.targets.configuration = name;
  return with_variants(std::move(switched), call, reading);
}

// The makefile's own build comes first. The others have only steps: those of the makefiles that a goal such
// as `test` starts, and the default goal does not.
std::vector<Build> read_makefile(const std::string& file, Reading& reading, llvm::StringSet<>& reached) {
  MakeCall call{path::parent_path(file).str(), file};
  Tree tree = read_with_cuda(call, reading, reached);
  std::vector<Build> builds;
  Build& own = builds.emplace_back(std::move(tree.build));
  if (!reading.steps || (own.units.empty() && own.other_commands.empty() &&
                         !reading.documents.find(file)->text().contains(".cu")))
    return builds;
  llvm::StringSet<> followed;
  own.steps = steps_of(call, reading, followed);
  for (MakeCall& other : tree.calls) {
    if (followed.contains(other.file)) continue;
    other.goals.clear();
    builds.push_back({.file = other.file, .steps = steps_of(other, reading, followed)});
  }
  return builds;
}

}  // namespace

std::vector<Build> read_makefiles(llvm::ArrayRef<std::string> paths, Reading& reading) {
  std::vector<Build> builds;
  llvm::StringSet<> reached;
  for (const std::string& file : paths) {
    const Document* document = reached.contains(file) ? nullptr : reading.open(file, Dialect::words);
    // CMake's makefiles only start other makes, in files that are of no use here.
    if (!document || document->text().starts_with("# CMAKE generated file")) continue;
    for (Build& build : read_makefile(file, reading, reached)) {
      build.generated = document->generated();
      builds.push_back(std::move(build));
    }
  }
  return builds;
}

std::vector<Build> read_other_makefiles(llvm::ArrayRef<std::string> paths, llvm::ArrayRef<Build> builds,
                                        Reading& reading) {
  llvm::StringSet<> known;
  known.insert_range(reading.documents.paths());
  for (const Build& build : builds)
    for (const Unit& unit : build.units) known.insert(unit.file);
  std::vector<Build> others;
  // They may be fragments, or be written for another make, so their faults are not reported.
  const size_t problems = reading.problems.size();
  for (const std::string& file : paths) {
    const Document* document = known.contains(file) ? nullptr : reading.documents.find(file);
    if (!document || document->generated() || !document->text().contains(".cu")) continue;
    Build build = std::move(read_makefile(file, reading, known).front());
    llvm::erase_if(build.units, [&](const Unit& unit) {
      return known.contains(unit.file) || !reading.documents.exists(unit.file);
    });
    if (!build.units.empty()) others.push_back(std::move(build));
  }
  reading.problems.resize(problems);
  return others;
}

}  // namespace kernfit::builds::make
