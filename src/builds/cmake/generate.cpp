#include "builds/cmake/generate.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <map>

#include "base/files.h"
#include "builds/cmake/generator_expression.h"
#include "builds/cmake/link_graph.h"
#include "builds/cmake/missing_setting.h"
#include "builds/edit/separators.h"
#include "builds/uses_flags.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
#include "flags/options.h"
#include "flags/spelling.h"

namespace kernfit::builds::cmake {
namespace {

using Words = std::vector<Traced>;

// An item of a list of options, which edits may put another beside.
Traced as_list_item(const Traced& option) {
  Traced head = option.substr(0, 1);
  head.mark_listed();
  return head + option.substr(1);
}

// A script or a preset hands CMake such a number as one word, which a space would not split.
bool is_lone_number_from_outside(const EditSite& site) {
  return site.notation == Notation::number && separator_of(site) == " " &&
         site.document->dialect() != Dialect::cmake && !range_of(site).before().ends_with(" ") &&
         !range_of(site).after().starts_with(" ");
}

class TargetGenerator {
 public:
  TargetGenerator(const Target& target, const Model& model, const LinkGraph& links, Reading& reading)
      : target_(target),
        directory_(*target.directory),
        model_(model),
        reading_(reading),
        platform_(model.platform(reading.platform)),
        libraries_(links.libraries_of(target)) {}

  std::vector<std::string> cuda_sources() {
    std::vector<std::string> files;
    llvm::StringSet<> seen;
    for (const Traced& source : with_inherited("SOURCES")) {
      const Traced name = source.assumed();
      if (!name.certain()) continue;
      std::string file = base::absolute_path(name.str(), directory_.source);
      if (is_cuda(file) && seen.insert(file).second) files.push_back(std::move(file));
    }
    return files;
  }

  Words arguments() {
    Words words;
    if (const Traced host = target_.properties.get("HOST_COMPILER"); !host.empty())
      words = {Traced("-ccbin"), host};
    add_each(words, "-D", items(directory_.properties.get("COMPILE_DEFINITIONS")));
    add_each(words, "-D", with_inherited("COMPILE_DEFINITIONS"));
    if (!is_false_constant(target_.properties.get("INCLUDE_CURRENT_DIR").str()))
      words.emplace_back("-I" + directory_.source);
    add_each(words, "-I", with_inherited("INCLUDE_DIRECTORIES"));
    const Words definitions = directory_.properties.get("DEFINITION_FLAGS").split("; ");
    if (target_.find_cuda_flags) {
      for (const Words& flags : {definitions, target_.properties.get("HOST_FLAGS").split()})
        llvm::copy_if(flags, std::back_inserter(words), [](const Traced& flag) {
          return flag.str().starts_with("-D") ||
                 llvm::is_contained({"-std=c++11", "-std=c++14", "-std=c++17", "-std=c++20"}, flag.str());
        });
      // Its script splits the flags again, but not inside the quotes of -DNAME="two words".
      for (bool in_quotes = false; const Traced& piece : target_.find_cuda_flags->split("; \t\n")) {
        const Traced flag = as_list_item(piece.replaced("\\\"", Traced("\"")));
        if (in_quotes)
          (words.back() += " ") += flag;
        else
          words.push_back(flag);
        in_quotes = words.back().str().starts_with("-D") && words.back().str().count('"') % 2 == 1;
      }
      return words;
    }
    words.emplace_back("-forward-unknown-to-host-compiler");
    // Merging the sides of a condition may have put a semicolon into this string.
    llvm::append_range(words, split_words(directory_.cuda_flags.replaced(";\3", Traced(" \3"))));
    if (is_passed_as_arch(architectures())) words.push_back(Traced("-arch=") + architectures());
    if (!is_false_constant(target_.properties.get("CUDA_PTX_COMPILATION").str())) words.emplace_back("-ptx");
    llvm::append_range(words, definitions);
    llvm::append_range(words, split_words(target_.properties.get("COMPILE_FLAGS")));
    add_options(words, with_inherited("COMPILE_OPTIONS"));
    add_standard(words);
    if (!is_false_constant(target_.properties.get("CUDA_SEPARABLE_COMPILATION").str()))
      words.emplace_back("-dc");
    return words;
  }

  Words source_arguments(const std::string& file) {
    Words words;
    const auto found = directory_.sources.find(file);
    if (found == directory_.sources.end() || target_.find_cuda_flags) return words;
    add_each(words, "-D", items(found->second.get("COMPILE_DEFINITIONS")));
    add_each(words, "-I", items(found->second.get("INCLUDE_DIRECTORIES")));
    llvm::append_range(
        words, split_words(evaluate_expressions(found->second.get("COMPILE_FLAGS"), target_, model_)));
    add_options(words, items(found->second.get("COMPILE_OPTIONS")));
    return words;
  }

  Traced architectures() const {
    return target_.find_cuda_flags ? Traced() : target_.properties.get("CUDA_ARCHITECTURES");
  }

  Invocation invoke(const Words& words) const {
    Invocation invocation = reading_.read_nvcc_arguments(words, directory_.binary, platform_);
    BuildTargets& targets = invocation.targets;
    const Traced list = architectures();
    if (!model_.is_default(list) && !is_false_constant(list.str()) && !is_passed_as_arch(list)) {
      BuildTargets listed = read_architectures(list, words);
      if (invocation.takes_one_target) listed.conflict = conflict_with(words, listed);
      targets = combined(std::move(listed), std::move(targets));
    } else if (model_.is_default(list) && targets.origin == TargetOrigin::flags) {
      // CMake adds its default to whatever raw flags ask for.
      BuildTargets added =
          list.certain()
              ? read_cmake_architectures(list, platform_)
              : unknown_targets("CMake adds the toolkit's default; name it with --toolkit", list.doubt());
      targets = combined(std::move(targets), std::move(added));
    }
    if (list.empty() && !target_.find_cuda_flags &&
        !is_false_constant(target_.properties.get(kNeedsArchitectures).str()) &&
        targets.origin != TargetOrigin::unknown && !model_.gaps.skipped_at)
      targets.conflict = "CMake stops at an empty CUDA_ARCHITECTURES; write OFF there, or name the targets";
    if (llvm::StringRef(targets.conflict).contains("no -gencode") && !target_.find_cuda_flags)
      targets.conflict += ", as CMake drops a repeated option; write each as one word, -gencode=arch=...";
    // FindCUDA writes its flags into a script, where quotes may join them in other ways.
    if (target_.find_cuda_flags &&
        target_.find_cuda_flags->str().find_first_of("\"'") != llvm::StringRef::npos)
      llvm::erase_if(invocation.settings,
                     [](const Setting& setting) { return is_host_option(setting.value); });
    targets.toolkit = toolkit_in_path(model_.toolkit_root.str());
    if (!model_.toolkit_root.empty()) {
      invocation.settings.push_back(make_setting(Setting::Kind::toolkit, {}, model_.toolkit_root));
      reading_.look_for(invocation.settings.back());
    }
    if (!target_.find_cuda_flags)
      invocation.settings.push_back(place_for_options(model_.cuda_enabled_by->range));
    invocation.flags.generated_headers = model_.generated_headers;
    if (invocation.takes_one_target) reading_.single_uses.note(list);

    for (TargetEntry& entry : targets.entries)
      if (is_lone_number_from_outside(entry.site)) entry.site.separator = "";
    invocation.flags.switches_known &= !model_.has_outside_projects && !model_.has_outside_switches;
    allow_for_gaps(invocation, model_.gaps,
                   targets.origin != TargetOrigin::nvcc_default && !model_.is_default(list),
                   // FindCUDA's commands are not in a compile database.
                   target_.find_cuda_flags ? "" : "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    return invocation;
  }

 private:
  // CMake hands these words on to an nvcc that has them, where a later -arch replaces them.
  bool is_passed_as_arch(const Traced& list) const {
    return llvm::is_contained({"all", "all-major", "native"}, list.str()) &&
           (!platform_.toolkit || *platform_.toolkit >= catalog::Version{11, 6});
  }

  // Why nvcc refuses the flags that CMake writes for `listed` beside the others.
  std::string conflict_with(Words words, const BuildTargets& listed) const {
    for (const catalog::Image& image : images_of(listed))
      words.emplace_back(
          "-gencode=arch=" + to_string(catalog::virtual_target(image.target), "compute_") +
          ",code=" + to_string(image.target, image.kind == catalog::ImageKind::ptx ? "compute_" : "sm_"));
    return read_arguments(Compiler::nvcc, words, directory_.binary, platform_).targets.conflict;
  }

  BuildTargets read_architectures(const Traced& list, const Words& words) const {
    BuildTargets targets = read_cmake_architectures(list, platform_);
    if (targets.entries.size() != 1 || !targets.entries.front().site.document) return targets;
    // One number may be used where a list may not.
    const FileSpan site = range_of(targets.entries.front().site);
    const FileSpan argument = target_.properties.get(kUnquotedArchitectures).origin();
    const bool is_in_a_flag = llvm::any_of(words, [&](const Traced& word) { return word.draws_on(site); });
    if (is_in_a_flag) reading_.single_uses.note(list);
    if (argument || is_in_a_flag) targets.entries.front().site.separator = "";
    if (argument)
      targets.insertion =
          insertion_site(argument, Notation::cmake, ";", "\"" + argument.text().str() + ";", "\"");
    return targets;
  }

  Words items(const Traced& property) const {
    return split_list(evaluate_expressions(property, target_, model_));
  }

  bool is_cuda(const std::string& file) const {
    const bool by_name = llvm::StringRef(file).ends_with(".cu");
    const auto found = directory_.sources.find(file);
    if (found == directory_.sources.end()) return by_name;
    if (!is_false_constant(found->second.get("HEADER_FILE_ONLY").str())) return false;
    if (target_.find_cuda_flags) return by_name || !found->second.get("CUDA_SOURCE_PROPERTY_FORMAT").empty();
    const Traced language = found->second.get("LANGUAGE");
    return language.empty() ? by_name : language.str().contains("CUDA") || (by_name && !language.certain());
  }

  Words with_inherited(const std::string& property) {
    Words all = items(target_.properties.get(property));
    for (const auto& [library, doubt] : libraries_)
      for (const Traced& item : items(library->properties.get("INTERFACE_" + property)))
        all.push_back(doubt ? doubtful(item, doubt) : item);
    return all;
  }

  static void add_each(Words& words, llvm::StringRef flag, const Words& values) {
    for (const Traced& value : values) {
      const Traced plain = value.str().starts_with(flag) ? value.substr(flag.size()) : value;
      words.push_back(Traced(flag) + plain.replaced(",", Traced("\\,")));
    }
  }

  // CMake drops an option that it has seen before.
  static void add_options(Words& words, const Words& options) {
    llvm::StringSet<> seen;
    for (const Traced& option : options) {
      if (!seen.insert(option.str()).second) continue;
      if (option.assumed().str().starts_with("SHELL:"))
        llvm::append_range(words, split_words(option.replaced("SHELL:", {})));
      else
        words.push_back(as_list_item(option));
    }
  }

  void add_standard(Words& words) {
    Traced standard = target_.properties.get("CUDA_STANDARD");
    const bool follows_cxx = standard.empty();
    if (follows_cxx) standard = target_.properties.get("CXX_STANDARD");
    Traced year = standard.certain() ? standard : Traced();
    // A feature only ever raises the standard, and nvcc's default is at least C++17 wherever it has C++20.
    for (const Traced& feature : with_inherited("COMPILE_FEATURES"))
      if (llvm::StringRef name = feature.str();
          (name.consume_front("cuda_std_") || (follows_cxx && name.consume_front("cxx_std_"))) &&
          name != "98" && name > (year.empty() ? "17" : year.str()))
        year = feature.slice(name);
    if (!year.empty()) words.push_back(Traced("-std=c++") + (year.str() == "98" ? Traced("03") : year));
  }

  const Target& target_;
  const Directory& directory_;
  const Model& model_;
  Reading& reading_;
  catalog::Platform platform_;
  std::vector<LinkGraph::Library> libraries_;
};

}  // namespace

std::vector<CudaTarget> generate(const Model& model, Reading& reading, bool has_cache) {
  std::vector<CudaTarget> generated;
  const LinkGraph links(model);
  std::map<const Directory*, FileSpan> first_calls;
  for (const auto& [index, target] : llvm::enumerate(model.targets)) {
    const bool find_cuda = target.find_cuda_flags.has_value();
    if (!target.compiles || (!find_cuda && !model.cuda_enabled_by)) continue;
    TargetGenerator generator(target, model, links, reading);
    const std::vector<std::string> files = generator.cuda_sources();
    if (files.empty()) continue;
    const Words shared = generator.arguments();
    const Invocation invocation = generator.invoke(shared);
    CudaTarget& made =
        generated.emplace_back(&target, index, generator.architectures() + " " + join(shared, " "));
    const FileSpan where = find_cuda ? target.call : model.cuda_enabled_by->range;
    for (const std::string& file : files) {
      Words own = generator.source_arguments(file);
      if (!own.empty()) own.insert(own.begin(), shared.begin(), shared.end());
      if (reading.steps) made.arguments.push_back(own.empty() ? shared : own);
      Unit& unit = made.units.emplace_back(
          make_unit(file, own.empty() ? invocation : generator.invoke(own),
                    find_cuda ? catalog::BuildSystem::find_cuda : catalog::BuildSystem::cmake, where));
      if (unit.targets.origin == TargetOrigin::nvcc_default)
        offer_setting(unit.targets, target,
                      first_calls.try_emplace(target.directory, target.call).first->second, model, has_cache);
      else if (find_cuda && unit.targets.origin == TargetOrigin::build_file &&
               !unit.targets.insertion.document)
        unit.targets.insertion = find_cuda_insertion(target.call);
      if (invocation.takes_one_target) unit.targets.insertion = {};
    }
  }
  for (CudaTarget& target : generated)
    for (Unit& unit : target.units) reading.single_uses.restrict_edits(unit.targets);
  return generated;
}

std::vector<Unit> custom_units(const Model& model, Reading& reading) {
  std::vector<Unit> units;
  for (const CustomCommand& command : model.custom_commands) {
    Words words;
    llvm::transform(command.words, std::back_inserter(words), as_list_item);
    std::optional<Invocation> invocation = reading.read_command(words, command.directory);
    if (!invocation || invocation->only_preprocesses) continue;
    if (llvm::any_of(words, [](const Traced& word) {
          return word.str().starts_with("$<") || word.str().contains(" -");
        }))
      invocation->targets = unknown_targets(Traced(Traced::kUnknown, command.where));
    invocation->flags.switches_known &= invocation->targets.origin != TargetOrigin::unknown;
    for (const std::string& file : invocation->cuda_inputs)
      units.push_back(make_unit(file, *invocation, catalog::BuildSystem::nvcc, command.where));
  }
  return units;
}

}  // namespace kernfit::builds::cmake
