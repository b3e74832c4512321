#include "builds/eval/reading.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include <deque>

#include "report/rule_ids.h"

namespace kernfit::builds {
namespace {

// Whether gcc, and not g++, is given an object that was made from one of the CUDA files, or an archive.
bool links_kernels_as_c(llvm::ArrayRef<Traced> words, const llvm::StringSet<>& files) {
  const llvm::StringRef program = llvm::sys::path::filename(words.front().str());
  if (program != "cc" && program != "clang" && !program.starts_with("gcc")) return false;
  llvm::StringSet<> stems;
  for (const Traced& word : words) {
    if (word.str().ends_with(".a") && !word.str().starts_with("/")) return true;
    if (word.str().ends_with(".o")) stems.insert(llvm::sys::path::filename(word.str()).split('.').first);
  }
  return llvm::any_of(files.keys(), [&](llvm::StringRef file) {
    return file.ends_with(".cu") && stems.contains(llvm::sys::path::filename(file).split('.').first);
  });
}

// Adds an absent setting for each library that the link lacks, at the library that it must follow.
void note_missing_libraries(llvm::ArrayRef<Traced> words, const llvm::StringSet<>& files,
                            std::vector<Setting>& settings) {
  static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kNeeds[] = {
      {"cudart", "stdc++"},
      {"cudart_static", "stdc++"},
      {"cublas_static", "cublasLt_static"},
      {"cusparse_static", "nvJitLink"}};
  for (const auto& [library, needed] : kNeeds) {
    const auto user =
        llvm::find_if(settings, [&](const Setting& setting) { return setting.value == library; });
    const auto may_give_it = [&](const Traced& word) {
      return word.has(Traced::kUnknown) || word.has(Traced::kBenign) ||
             word.str().contains(needed == "stdc++" ? "c++" : needed.split('_').first);
    };
    if (user != settings.end() && llvm::none_of(words.drop_front(), may_give_it) &&
        (needed != "stdc++" || links_kernels_as_c(words, files)))
      settings.push_back({Setting::Kind::library, needed.str(), user->where, {}, user->site, true});
  }
}

}  // namespace

Reading::Reading(Documents& documents, catalog::Platform platform)
    : documents(documents), platform(std::move(platform)) {}

const Document* Reading::open(llvm::StringRef path, Dialect dialect) {
  if (!documents.exists(path)) return nullptr;
  auto document = documents.open(path, dialect);
  if (document) return *document;
  problems.push_back({.rule = report::Rule::incomplete_analysis,
                      .message = llvm::toString(document.takeError()),
                      .where = {path.str()}});
  return nullptr;
}

void Reading::report(FileSpan where, const std::string& cause) {
  problems.push_back({.rule = report::Rule::incomplete_analysis,
                      .message = "this build file cannot be read in full: " + cause,
                      .where = where.location(),
                      .notes = {{"the targets of the files that it builds are unknown"}}});
}

void Reading::report_if_spent(const Budget& budget, const Document& document) {
  if (budget.spent()) report(whole(document).front(), kOverBudget.str());
}

Invocation Reading::read_nvcc_arguments(llvm::ArrayRef<Traced> arguments, llvm::StringRef directory,
                                        const std::optional<catalog::Platform>& own_platform) {
  std::vector<Traced> all = Traced(environment.lookup("NVCC_PREPEND_FLAGS")).split();
  llvm::append_range(all, arguments);
  llvm::append_range(all, Traced(environment.lookup("NVCC_APPEND_FLAGS")).split());
  Invocation invocation =
      read_arguments(Compiler::nvcc, all, directory, own_platform.value_or(platform), documents.store());
  if (invocation.takes_one_target) single_uses.note(arguments);
  look_for(invocation.settings);
  trace_arguments(arguments);
  return invocation;
}

std::optional<Invocation> Reading::read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory) {
  std::optional<Invocation> invocation = flags::read_command(words, directory, platform, documents.store());
  if (invocation && invocation->takes_one_target) single_uses.note(words);
  if (invocation) look_for(invocation->settings);
  return invocation;
}

void Reading::look_for(llvm::MutableArrayRef<Setting> settings) const {
  for (Setting& setting : settings) {
    // Where /usr/local/cuda is absent too, this machine is not the one that builds.
    if (setting.kind == Setting::Kind::toolkit)
      setting.is_absent = !documents.exists(setting.value) && documents.exists(kAssumedNvcc);
    if (setting.kind == Setting::Kind::host_compiler)
      setting.is_absent = !documents.has_program(setting.value) && documents.has_program("gcc");
  }
}

void Reading::note_other_command(llvm::ArrayRef<Traced> words, const Invocation* invocation,
                                 catalog::BuildSystem system, FileSpan where, std::vector<Unit>& others) {
  const auto compiles = [](const Traced& word) { return is_host_compiler(word.str()); };
  // Words that may be absent can stand before the program.
  words = words.drop_while([&](const Traced& word) { return word.has(Traced::kMaybe) && !compiles(word); });
  if (!invocation && llvm::none_of(words.take_front(2), compiles)) return;
  Invocation command =
      invocation ? *invocation : read_arguments(Compiler::host, words.drop_front(), "/", platform);
  if (!invocation) look_for(command.settings);
  if (command.links) note_missing_libraries(words, wanted, command.settings);
  if (!command.cuda_inputs.empty() && !command.links && !command.only_preprocesses) return;
  if (command.targets.origin == TargetOrigin::nvcc_default) command.targets.entries.clear();
  if (command.targets.entries.empty() && command.settings.empty()) return;
  command.targets.conflict.clear();
  // For such a command, the flag says that it may link device code.
  command.flags = {.relocatable = command.links};
  others.push_back(make_unit(current_file, command, system, where));
}

void Reading::trace(llvm::ArrayRef<Traced> words) {
  if (traces)
    (*traces)[current_file].commands.insert(
        llvm::join(llvm::map_range(words, std::mem_fn(&Traced::str)), " "));
}

void Reading::trace_arguments(llvm::ArrayRef<Traced> words) {
  if (!traces) return;
  std::vector<std::string> texts;
  for (const Traced& word : words) texts.push_back(word.assumed().str().str());
  std::vector<Traced> kept;
  for (const Argument& argument : group_arguments(texts))
    if (argument.about != Argument::About::targets || argument.words[0].ends_with("ptx") ||
        argument.words[0].ends_with("cubin"))
      kept.emplace_back(llvm::join(argument.words, " "));
  trace(kept);
}

void Reading::trace_failure(FileSpan where) {
  if (traces && where) (*traces)[current_file].failures.insert(where.text().str());
}

void Reading::note_unknown_step(FileSpan where, const std::string& what) {
  if (steps) steps->push_back({.kind = Step::Kind::unknown, .words = {Traced(what)}, .where = where});
}

bool is_host_compiler(llvm::StringRef program) {
  const llvm::StringRef name = program.substr(program.rfind('/') + 1).rtrim("0123456789.-");
  return llvm::any_of(std::array{"cc", "++", "cxx", "clang", "icpc", "fortran", "f90"},
                      [&](const char* end) { return name.ends_with(end); }) ||
         name == "ld";
}

void Reading::trace_variants(
    const Switches& switches, llvm::StringRef prefix,
    llvm::function_ref<std::pair<std::vector<Unit>, Switches>(const Switches&)> read) {
  constexpr size_t kMostVariants = 16;
  if (!traces) return;
  std::deque<Switches> pending;
  std::set<Switches::value_type> known;
  const auto add = [&](const Switches& given, const Switches& found) {
    for (const auto& each : found)
      if (!llvm::is_contained(llvm::make_first_range(given), each.first) && known.insert(each).second)
        pending.emplace_back(given).push_back(each);
  };
  add({}, switches);
  for (size_t count = 1; !pending.empty() && count <= kMostVariants; ++count) {
    Switches given = std::move(pending.front());
    for (pending.pop_front(); count == kMostVariants && !pending.empty(); pending.pop_front())
      given.push_back(pending.front().back());
    std::string name;
    for (const auto& [variable, value] : given)
      name += (name.empty() ? "" : " ") + prefix.str() + variable + "=" + value;
    Variant& variant = variants[{current_file, name}];

    const llvm::SaveAndRestore own_traces(traces, std::optional(std::map<std::string, Trace>()));
    const llvm::SaveAndRestore own_problems(problems, {});
    const llvm::SaveAndRestore own_calls(cmake_calls, {});
    const llvm::SaveAndRestore own_installs(torch_installs, {});
    const llvm::SaveAndRestore own_uses(single_uses, {});
    const llvm::SaveAndRestore own_file(current_file);
    auto [units, found] = read(given);
    variant.units = std::move(units);
    for (Trace& trace : llvm::make_second_range(*traces)) {
      variant.trace.commands.merge(trace.commands);
      variant.trace.failures.merge(trace.failures);
    }
    add(given, found);
  }
}

bool is_cuda_switch(llvm::StringRef name) {
  const std::string upper = name.upper();
  llvm::SmallVector<llvm::StringRef> words(llvm::split(upper, '_'));
  for (const char* against :
       {"NO", "DISABLE", "WITHOUT", "SKIP", "FORCE", "CLANG", "HIP", "AMD", "INTEL", "MULTI"})
    if (llvm::is_contained(words, against)) return false;
  if (words.size() > 1 && llvm::is_contained({"ENABLE", "ENABLED", "SUPPORT", "ON", "BACKEND"}, words.back()))
    words.pop_back();
  return llvm::is_contained({"CUDA", "GPU", "CUBLAS"}, words.back());
}

bool has_target_flag(llvm::StringRef text) {
  return text.contains("-gencode") || text.contains("--generate-code") || text.contains("-arch=") ||
         text.contains("-arch sm_") || text.contains("-arch compute_") || text.contains("-arch;") ||
         text.contains("--gpu-architecture");
}

llvm::StringRef host_processor() {
#ifdef __aarch64__
  return "aarch64";
#else
  return "x86_64";
#endif
}

}  // namespace kernfit::builds
