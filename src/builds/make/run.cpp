#include "builds/make/run.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "builds/make/graph.h"
#include "builds/make/ignored.h"
#include "builds/shell/shell.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/options.h"

namespace kernfit::builds::make {
namespace {

using Words = llvm::ArrayRef<Traced>;

bool is_nvcc_flags_variable(llvm::StringRef name) {
  const std::string upper = name.upper();
  const llvm::StringRef text = upper;
  return (text.contains("NV") || text.starts_with("CU")) && (text.contains("FLAG") || text.contains("OPT")) &&
         !text.contains("LD");
}

// Whether flags end with an option such as -o, whose value the recipe gives.
bool awaits_value(llvm::StringRef flags) {
  const llvm::StringRef last = flags.substr(flags.find_last_of(" \t") + 1);
  const auto option = match_option(last);
  return option && option->first == last.size() && takes_value(option->second);
}

// Where flags can go for a command that names no targets.
struct Insertion {
  size_t unit = 0;
  FileSpan compiler;     // its name in the recipe
  std::string variable;  // that holds its flags, if one does
  FileSpan value;        // of that variable
};

class Runner {
 public:
  Runner(const MakeCall& call, Reading& reading, Budget& budget)
      : reading_(reading), makefile_(call, reading, budget), settings_(target_settings(makefile_)) {}

  MakeRun run() && {
    shared_variables_ = std::exchange(makefile_.referenced, {});
    const auto visit = [this](const RecipeLine& line) { run_line(line); };
    walk_goals(makefile_, visit);
    run_.has_cuda_goal = !run_.units.empty();
    if (!run_.has_cuda_goal) walk_cuda_patterns(makefile_, visit);
    if (!run_.units.empty()) note_single_image_rules();
    for (const Insertion& insertion : insertions_) offer(insertion);
    for (Unit& unit : run_.units) reading_.single_uses.restrict_edits(unit.targets);
    settle_alternatives(run_.units, doubts_);
    if (!uses_a_setting_ && run_.calls.empty())
      if (auto finding = find_ignored_setting(makefile_, settings_, run_.units))
        run_.findings.push_back(std::move(*finding));
    for (const llvm::StringRef name : makefile_.tested.keys())
      if (is_cuda_switch(name)) run_.switches.push_back(name.str());
    llvm::sort(run_.switches);
    run_.all_switches = std::move(makefile_.switches);
    return std::move(run_);
  }

 private:
  void run_line(const RecipeLine& line) {
    makefile_.referenced.clear();
    const Traced commands = makefile_.expand(line.text);
    const llvm::StringRef start = commands.str().ltrim("@-+ \t");
    if (!start.contains("nvcc") && !start.starts_with("echo") && !start.starts_with("printf"))
      shared_variables_.insert_range(makefile_.referenced.keys());
    for (const Traced& command : makefile_.has_one_shell ? std::vector{commands} : commands.split("\n")) {
      const auto mentions = [&](const char* text) { return command.str().contains(text); };
      if (!reading_.traces &&
          llvm::none_of(std::array{".cu", "make", "-x", "nvcc", "cuda", "CUDA", "-lcu", "-lnv", "-lnpp"},
                        mentions))
        continue;
      shell::Shell shell(
          reading_, makefile_.budget, makefile_.call.directory,
          [&](Words words, const shell::Node&, shell::Shell& from) { observe(words, line, from); });
      if (command.str().contains('$') || makefile_.variables.find("NVCC_PREPEND_FLAGS") ||
          makefile_.variables.find("NVCC_APPEND_FLAGS"))
        for (auto& [name, value] : makefile_.exported()) shell.variables.set(name, std::move(value));
      shell.run(command.slice(command.str().ltrim("@-+ \t")));
    }
  }

  void observe(Words words, const RecipeLine& line, const shell::Shell& shell) {
    if (llvm::is_contained({"make", "gmake"}, llvm::sys::path::filename(words.front().str()))) {
      MakeCall inherited{shell.directory(), "", makefile_.call.arguments, makefile_.exported()};
      if (auto call = read_make_command(words, std::move(inherited), reading_.documents))
        run_.calls.push_back(std::move(*call));
      return;
    }
    if (reading_.traces) trace_exports(words, shell.directory());
    const std::vector<Traced> command = shell.with_nvcc_environment(words);
    std::optional<Invocation> invocation = reading_.read_command(command, shell.directory());
    if (!line.doubt && !shell.doubt && !makefile_.gaps.error_at)
      reading_.note_other_command(words, invocation ? &*invocation : nullptr, catalog::BuildSystem::make,
                                  line.where, run_.other_commands);
    if (!invocation || invocation->only_preprocesses) return;
    BuildTargets& targets = invocation->targets;
    allow_for_gaps(*invocation, makefile_.gaps, targets.origin != TargetOrigin::nvcc_default, "bear -- make");
    if (invocation->cuda_inputs.empty()) return;
    uses_a_setting_ = uses_a_setting_ || draws_on_any(command, settings_);
    Insertion insertion = targets.origin == TargetOrigin::nvcc_default ? insertion_in(line) : Insertion();
    if (const FileSpan place = insertion.value ? insertion.value : insertion.compiler)
      targets.where = place.location();
    for (const std::string& file : invocation->cuda_inputs) {
      insertion.unit = run_.units.size();
      // Separately compiled code needs the same targets where it is linked, which is another line.
      if (insertion.compiler && !invocation->flags.relocatable && !invocation->takes_one_target)
        insertions_.push_back(insertion);
      run_.units.push_back(make_unit(file, *invocation, catalog::BuildSystem::make, line.where));
      doubts_.push_back(line.doubt ? line.doubt : shell.doubt);
    }
  }

  // A script that a recipe starts can do anything with the exported variables that it mentions.
  void trace_exports(Words words, llvm::StringRef directory) {
    for (const Traced& word : words.take_front(2)) {
      if (!word.str().ends_with(".sh") && !word.str().ends_with(".py")) continue;
      const Document* script = reading_.documents.find(base::absolute_path(word.str(), directory));
      for (const auto& [name, value] : makefile_.exported())
        if (script && script->text().contains(name)) reading_.trace({Traced(name), value});
    }
  }

  // No goal may need a rule for %.ptx or %.cubin, yet its flags must still name only one target.
  void note_single_image_rules() {
    std::vector<RecipeLine> lines;
    for (const Rule& rule : makefile_.rules)
      if (llvm::any_of(rule.targets, [](llvm::StringRef name) {
            return name.ends_with("%.ptx") || name.ends_with("%.cubin");
          }))
        llvm::append_range(lines, rule.recipe);
    for (const RecipeLine& line : lines) reading_.single_uses.note(makefile_.expand(line.text));
  }

  // The value that a variable of nvcc's flags starts from, if it is written in one piece.
  FileSpan first_value_of(llvm::StringRef name) {
    if (!is_nvcc_flags_variable(name) || !makefile_.budget.spend(makefile_.assignments.size())) return {};
    for (const Assignment& assignment : llvm::reverse(makefile_.assignments)) {
      if (assignment.name != name || assignment.operation == "+=") continue;
      const FileSpan value = assignment.value.trim().origin();
      return value && makefile_.variables.get(name).draws_on(value) && !awaits_value(value.text())
                 ? value
                 : FileSpan();
    }
    return {};
  }

  Insertion insertion_in(const RecipeLine& line) {
    Insertion insertion;
    const llvm::StringRef text = line.text.str();
    bool is_for_host = false;
    for (size_t at = 0, end = 0; at < text.size() && !insertion.value; at = end + 1) {
      end = std::min(text.size(), find_outside(text, " \t", at));
      const Traced word = line.text.substr(at, end - at);
      if (word.empty()) continue;
      if (!insertion.compiler) {
        const Traced value = makefile_.expand(word).trim();
        if (value.str().split(' ').first.ends_with("nvcc") &&
            value.str().find_first_of(";&|\n") == llvm::StringRef::npos)
          insertion.compiler = word.origin();
      } else if (!is_for_host) {
        insertion.variable = word.str().trim("$(){}");
        insertion.value = first_value_of(insertion.variable);
      }
      is_for_host = word.str() == "-Xcompiler" || word.str() == "--compiler-options";
    }
    return insertion;
  }

  // A variable that reaches another program too, such as g++, is no place for nvcc's flags.
  void offer(const Insertion& insertion) {
    BuildTargets& targets = run_.units[insertion.unit].targets;
    if (insertion.value && !shared_variables_.contains(insertion.variable))
      targets.insertion = site_after(insertion.value);
    reading_.single_uses.restrict_edits(targets);
    if (!targets.insertion.document) targets.insertion = site_after(insertion.compiler);
  }

  Reading& reading_;
  Makefile makefile_;
  std::vector<Assignment> settings_;
  MakeRun run_;
  std::vector<FileSpan> doubts_;  // of each unit
  std::vector<Insertion> insertions_;
  llvm::StringSet<> shared_variables_;  // that are expanded elsewhere than in nvcc's commands
  bool uses_a_setting_ = false;
};

}  // namespace

std::optional<MakeCall> read_make_command(llvm::ArrayRef<Traced> words, MakeCall call, Documents& documents) {
  std::string file;
  for (size_t i = 1; i < words.size(); ++i) {
    llvm::StringRef word = words[i].str();
    const auto value = [&] {
      return (word.empty() && i + 1 < words.size() ? words[++i].assumed() : Traced(word).assumed())
          .str()
          .str();
    };
    if (word.consume_front("--directory=") || word.consume_front("--directory") || word.consume_front("-C"))
      call.directory = base::absolute_path(value(), call.directory);
    else if (word.consume_front("--file=") || word.consume_front("-f"))
      file = value();
    else if (const size_t equals = word.find('='); equals != llvm::StringRef::npos && !word.starts_with("-"))
      call.arguments[word.take_front(equals).str()] = words[i].substr(equals + 1);
    else if (word.contains("clean") || word.starts_with("dist") || word.contains("install-"))
      return std::nullopt;
    else if (!word.starts_with("-") && !llvm::all_of(word, llvm::isDigit))
      call.goals.push_back(word.str());
  }
  for (const std::string& name :
       file.empty() ? std::vector<std::string>{"GNUmakefile", "makefile", "Makefile"} : std::vector{file}) {
    call.file = base::absolute_path(name, call.directory);
    if (documents.find(call.file)) return call;
  }
  return std::nullopt;
}

MakeRun run_make(const MakeCall& call, Reading& reading, Budget& budget) {
  return Runner(call, reading, budget).run();
}

}  // namespace kernfit::builds::make
