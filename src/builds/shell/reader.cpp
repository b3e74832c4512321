#include "builds/shell/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/discovery.h"
#include "builds/edit/target_edits.h"
#include "builds/ignored_setting.h"
#include "builds/shell/dockerfile.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"
#include "report/rule_ids.h"

namespace kernfit::builds::shell {
namespace {

namespace path = llvm::sys::path;
using Words = llvm::ArrayRef<Traced>;

report::Finding no_card_to_detect(FileSpan native) {
  return {.rule = report::Rule::target_unset,
          .message = "`native` sets no target here: an image is normally built without a GPU",
          .where = native.location(),
          .notes = {
              {"nvcc then only warns, and builds for its default; name the cards that the image will run on"},
              {"`kernfit gpu NAME` gives the setting for each"}}};
}

// One run of a script from one folder.
class ScriptRun {
 public:
  ScriptRun(const Document& script, llvm::StringRef folder, Reading& reading) : reading_(reading) {
    build.file = script.path();
    if (reading.steps) reading.steps->clear();
    Budget budget;
    Shell shell(reading, budget, folder,
                [this](Words words, const Node& written, Shell& from) { observe(words, written, from); });
    shell.variables.set("0", Traced(script.path()));
    if (is_dockerfile(script.path()))
      run_dockerfile(script, shell);
    else
      shell.run(Traced(whole(script)));
    const bool compiles = script.text().contains("nvcc") && script.text().contains(".cu");
    if (shell.error && compiles) reading.report(shell.error.where, shell.error.cause);
    reading.report_if_spent(budget, script);
    settle_alternatives(build.units, doubts_);
    if (runs_other_builds_) build.findings.clear();
    // What follows the last compiler runs the program, and an image has compilers of its own.
    if (reading.steps) build.steps = std::move(*reading.steps);
    build.steps.resize(is_dockerfile(script.path()) ? 0 : compiling_steps_);
    if (native_ && is_dockerfile(script.path())) build.findings.push_back(no_card_to_detect(native_));
  }

  bool found_anything() const { return !build.units.empty() || !cmake_calls.empty() || !installs.empty(); }

  Build build;
  std::vector<CMakeCall> cmake_calls;
  std::vector<TorchInstall> installs;

 private:
  void observe(Words words, const Node& written, Shell& shell) {
    if (!shell.doubt) find_native(words);
    auto invocation = reading_.read_command(shell.with_nvcc_environment(words), shell.directory());
    if (!shell.doubt)
      reading_.note_other_command(words, invocation ? &*invocation : nullptr, catalog::BuildSystem::nvcc,
                                  written.words.front().place(), build.other_commands);
    if (reading_.steps) note_step(words, written, shell);
    if (invocation) return compile(std::move(*invocation), written, shell);
    const auto runs = [&](llvm::StringRef program) {
      return llvm::any_of(words.take_front(3), [&](const Traced& word) {
        return path::filename(word.str()).starts_with(program);
      });
    };
    runs_other_builds_ |= runs("cmake") || runs("make") || runs("pip") || runs("python");
    if (runs("cmake")) configure(words, written, shell);
    if (runs("pip") || runs("python")) install(words, shell);
  }

  void note_step(Words words, const Node& written, const Shell& shell) {
    const Traced& last = written.words.back();
    const Opening end{last.origin_at(last.size() - 1).back()};
    reading_.steps->push_back({Step::Kind::command, words.vec(), shell.directory(),
                               written.words.front().place(), shell.doubt || shell.unset_word, "", end, end,
                               end});
    if (is_host_compiler(words.front().str())) compiling_steps_ = reading_.steps->size();
  }

  void find_native(Words words) {
    const llvm::StringRef program = words.empty() ? "" : path::filename(words.front().str());
    if (program != "nvcc" && program != "cmake") return;
    for (size_t i = 1; i < words.size(); ++i) {
      llvm::StringRef option = words[i].str();
      if (!option.consume_back("native")) continue;
      const FileSpan value = words[i].origin_at(option.size());
      option = option.empty() ? words[i - 1].str() : option.rtrim('=');
      if (option == "-arch" || option == "--gpu-architecture" || option.contains("CMAKE_CUDA_ARCHITECTURES"))
        native_ = value;
    }
  }

  void compile(Invocation invocation, const Node& written, Shell& shell) {
    const FileSpan unset_word = shell.unset_word;
    // A variable that is passed as "$NAME" must stay one word.
    for (const Traced& word : written.words)
      if (word.str().starts_with("\"$") && !word.str().contains('@'))
        reading_.single_uses.note(shell.expand_word(word));
    if (invocation.only_preprocesses) return;
    const FileSpan where = written.words.front().place();
    BuildTargets& targets = invocation.targets;
    invocation.flags.switches_known &= !unset_word;
    if (targets.origin == TargetOrigin::nvcc_default && unset_word)
      targets = unknown_targets(Traced(Traced::kUnknown, unset_word));
    const auto program = llvm::find_if(written.words, [](const Traced& word) {
      return word.str().contains_insensitive("nvcc") && !word.str().contains('=');
    });
    if (targets.origin == TargetOrigin::nvcc_default && program != written.words.end() &&
        !invocation.flags.relocatable && !invocation.takes_one_target)
      targets.insertion = site_after(program->origin());
    for (std::string& folder : invocation.flags.include_dirs) folder = shell.resolve(folder);
    for (const std::string& input : invocation.cuda_inputs) {
      const std::string file = shell.resolve(input);
      if (!reading_.documents.exists(file)) continue;
      build.units.push_back(make_unit(file, invocation, catalog::BuildSystem::nvcc, where));
      doubts_.push_back(shell.doubt);
      if (targets.origin == TargetOrigin::nvcc_default) check_environment(build.units.back(), shell);
    }
  }

  void check_environment(Unit& unit, const Shell& shell) {
    for (const char* name : {"CUDAARCHS", "CMAKE_CUDA_ARCHITECTURES", kTorchList.data()}) {
      const Traced value = shell.variables.get(name);
      const std::vector<catalog::Image> meant = images_meant(value);
      if (meant.empty() || !value.origin()) continue;
      report::Finding finding = ignored_finding(
          value.origin().location(), formatted("this {0} has no effect: nvcc does not read it", name), unit);
      if (Edits edits = add_targets(unit.targets, meant))
        offer_fix(finding, "give nvcc these targets as flags", std::move(*edits));
      unit.targets.setting_ignored = true;
      if (build.findings.empty()) build.findings.push_back(std::move(finding));
    }
  }

  // NAME[:TYPE]=VALUE. Architectures that come out empty are expected from the environment.
  static void define(const Traced& definition, CMakeCall& call) {
    const llvm::StringRef key = definition.str().split('=').first;
    const Traced value = definition.substr(key.size() + 1);
    call.cache[key.split(':').first] =
        value.empty() && key.contains("ARCH") ? Traced(Traced::kUnknown, call.where) : value;
  }

  void configure(Words words, const Node& written, const Shell& shell) {
    CMakeCall call{.where = written.words.front().origin_at(0)};
    std::string source = shell.directory();
    for (size_t i = 1; i < words.size(); ++i) {
      const llvm::StringRef option = words[i].str().take_front(2);
      const bool has_value = llvm::is_contained({"-D", "-S", "-B", "-G"}, option);
      const Traced value = !has_value                                     ? words[i]
                           : words[i].size() > 2 || i + 1 == words.size() ? words[i].substr(2)
                                                                          : words[++i];
      if (option == "-D") define(value, call);
      if (option == "-S" || (!option.starts_with("-") && value.certain()))
        source = shell.resolve(value.str());
    }
    if (const Traced* architectures = shell.variables.find("CUDAARCHS"))
      call.environment["CUDAARCHS"] = *architectures;
    call.source = std::move(source);
    const bool names_targets =
        !call.environment.empty() ||
        llvm::any_of(call.cache.keys(), [](llvm::StringRef name) { return name.contains("ARCH"); });
    if (names_targets && call.where && reading_.documents.exists(call.source + "/CMakeLists.txt"))
      cmake_calls.push_back(std::move(call));
  }

  // pip install FOLDER, python FOLDER/setup.py
  void install(Words words, const Shell& shell) {
    const Traced* list = shell.variables.find(kTorchList);
    for (const Traced& word : list ? words : Words()) {
      llvm::StringRef name = word.str().split('[').first;
      if (!name.consume_back("setup.py") && !name.starts_with(".") && !name.contains('/')) continue;
      if (const std::string folder = shell.resolve(name); reading_.documents.exists(folder + "/setup.py"))
        installs.push_back({folder, *list});
    }
  }

  Reading& reading_;
  std::vector<FileSpan> doubts_;
  FileSpan native_;  // where a command leaves its targets to the machine that builds
  bool runs_other_builds_ = false;
  size_t compiling_steps_ = 0;
};

}  // namespace

Build read_script(const Document& script, Reading& reading) {
  const llvm::StringRef text = script.text();
  if (!text.contains_insensitive("nvcc") && !text.contains("ARCH") && !text.contains("gpu-arch") &&
      !text.contains("offload-arch"))
    return {};
  // A script may be meant to be run from the top of its project.
  constexpr int kMostLevelsUp = 2;
  llvm::StringRef folder = script.directory();
  for (int level = 0; level <= kMostLevelsUp && !folder.empty();
       ++level, folder = path::parent_path(folder)) {
    ScriptRun run(script, folder, reading);
    if (!run.found_anything()) continue;
    llvm::append_range(reading.cmake_calls, run.cmake_calls);
    llvm::append_range(reading.torch_installs, run.installs);
    return std::move(run.build);
  }
  return {};
}

}  // namespace kernfit::builds::shell
