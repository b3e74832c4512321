#include "builds/make/steps.h"

#include <llvm/Support/Path.h>

#include "builds/make/graph.h"
#include "builds/make/run.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::make {
namespace {

using Words = llvm::ArrayRef<Traced>;

constexpr int kMostNestedMakes = 16;
constexpr size_t kMostGoals = 200;

// Just after the last word of a command. `expanded` is all of the line that the command stands in.
FileSpan end_of(const Traced& last_word, const RecipeLine& line, llvm::StringRef expanded) {
  const Traced text = line.text.trim();
  if (const FileSpan last = last_word.origin_at(last_word.size() - 1);
      last && text.draws_on(last) &&
      (last.after().empty() || llvm::StringRef(" \t\r\n;").contains(last.after().front())) &&
      !expanded.rtrim().ends_with(last_word.str()))
    return last.back();
  const bool ends_the_line = expanded.rtrim().ends_with(last_word.str()) && !text.str().contains('#');
  return ends_the_line ? text.origin_at(text.size() - 1).back() : FileSpan();
}

class Follower {
 public:
  Follower(const MakeCall& call, Reading& reading, Budget& budget, llvm::StringSet<>& followed, int depth)
      : steps_(reading.steps.value()),
        first_(steps_.size()),
        makefile_(call, reading, budget),
        followed_(followed),
        depth_(depth) {
    followed.insert(call.file);
  }

  // Returns the makefile's goals.
  std::vector<std::string> run() && {
    std::vector<std::string> goals;
    for (const Rule& rule : makefile_.rules) llvm::append_range(goals, rule.targets);
    // make would first write such a file, and then read it.
    for (Step& step : llvm::drop_begin(steps_, first_))
      step.is_doubtful |= step.kind == Step::Kind::include && llvm::is_contained(goals, step.words[0].str());
    if (llvm::any_of(llvm::drop_begin(steps_, first_),
                     [](const Step& step) { return !step.is_doubtful && step.kind != Step::Kind::package; }))
      return {};
    // make refuses a rule with both patterns and plain names. Here it comes of `%$(SUFFIX)` with two possible
    // values.
    const bool guesses_names = llvm::any_of(makefile_.rules, [](const Rule& rule) {
      const auto is_pattern = [](llvm::StringRef name) { return name.contains('%'); };
      return llvm::any_of(rule.targets, is_pattern) && !llvm::all_of(rule.targets, is_pattern);
    });
    walk_call(
        makefile_, [this](const RecipeLine& line) { run_line(line); },
        [this](const std::string& name) {
          const size_t at = file().text().find(name);
          steps_.push_back({Step::Kind::prerequisite,
                            {Traced(name)},
                            makefile_.call.directory,
                            at == llvm::StringRef::npos ? file().front()
                                                        : file().slice(file().text().substr(at, name.size())),
                            !Traced(name).certain() || makefile_.gaps.skipped_at});
        });
    for (Step& step : llvm::drop_begin(steps_, first_)) step.is_doubtful |= guesses_names;
    return goals;
  }

 private:
  FileSpan file() const { return whole(*makefile_.reading.documents.find(makefile_.call.file)); }

  void run_line(const RecipeLine& line) {
    const Traced commands = makefile_.expand(line.text);
    for (const Traced& command : makefile_.has_one_shell ? std::vector{commands} : commands.split("\n")) {
      shell::Shell shell(makefile_.reading, makefile_.budget, makefile_.call.directory,
                         [&](Words words, const shell::Node& written, shell::Shell& from) {
                           observe(words, line, end_of(written.words.back(), line, commands.str()), from);
                         });
      if (command.str().contains('$'))
        for (auto& [name, value] : makefile_.exported()) shell.variables.set(name, std::move(value));
      shell.run(command.slice(command.str().ltrim("@-+ \t")));
    }
  }

  void observe(Words words, const RecipeLine& line, FileSpan end, const shell::Shell& shell) {
    if (llvm::is_contained({"make", "gmake"}, llvm::sys::path::filename(words.front().str()))) {
      if (llvm::any_of(words, [](const Traced& word) { return word.str().contains("clean"); })) return;
      const auto call =
          read_make_command(words, {shell.directory(), "", makefile_.call.arguments, makefile_.exported()},
                            makefile_.reading.documents);
      if (call && depth_ < kMostNestedMakes)
        return void(Follower(*call, makefile_.reading, makefile_.budget, followed_, depth_ + 1).run());
    }
    Step step{Step::Kind::command,       words.vec(),
              shell.directory(),         line.where ? line.where : file().front(),
              line.doubt || shell.doubt, makefile_.path_of(makefile_.value_of("@").str())};
    if (line.where) {
      step.options = step.libraries = {end};
      if (!makefile_.has_one_shell) step.new_folder = {line.text.origin_at(0).front(), "@mkdir -p ", "\n\t"};
    } else {
      // A built-in rule has no text, and takes its flags from variables.
      const std::string start = file().text().ends_with("\n") ? "" : "\n";
      step.options = {file().back(),
                      start + (line.text.str().contains("CXX") ? "CXXFLAGS += " : "CFLAGS += "), "\n"};
      step.libraries = {file().back(), start + "LDLIBS += ", "\n"};
    }
    step.folders = step.options;
    step.first_directory = makefile_.call.directory;
    steps_.push_back(std::move(step));
  }

  Steps& steps_;
  size_t first_;  // of this makefile's steps
  Makefile makefile_;
  llvm::StringSet<>& followed_;
  int depth_;
};

}  // namespace

Steps steps_of(const MakeCall& call, Reading& reading, llvm::StringSet<>& followed) {
  Budget budget;
  reading.steps.emplace();
  std::vector<std::string> goals = Follower(call, reading, budget, followed, 0).run();
  Steps steps = std::exchange(*reading.steps, {});
  if (!goals.empty() && llvm::none_of(steps, uses_cuda)) {
    steps.clear();
    llvm::erase_if(goals, [](llvm::StringRef goal) {
      return goal.contains('%') || goal.contains("clean") || goal.contains("install") ||
             (goal.starts_with(".") && !goal.contains('/'));
    });
    for (const std::string& goal : llvm::ArrayRef(goals).take_front(kMostGoals)) {
      MakeCall named = call;
      named.goals = {goal};
      Follower(named, reading, budget, followed, 0).run();
      if (llvm::any_of(*reading.steps, uses_cuda)) llvm::append_range(steps, *reading.steps);
      reading.steps->clear();
    }
  }
  if (budget.spent())
    steps.push_back({Step::Kind::unknown,
                     {Traced("this build is too large to follow")},
                     call.directory,
                     whole(*reading.documents.find(call.file)).front()});
  return steps;
}

}  // namespace kernfit::builds::make
