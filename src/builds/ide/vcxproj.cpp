// The CudaCompile items of a .vcxproj and its custom build steps.

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "builds/ide/msbuild.h"
#include "builds/ide/reader.h"
#include "builds/ide/visual_studio.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"

namespace kernfit::builds::ide {
namespace {

constexpr size_t kMaxConfigurations = 256;

// The CUDA files of one configuration: the second and the third pass.
class ItemReader {
 public:
  ItemReader(const Xml& project, MsBuild& msbuild, Reading& reading, Budget& budget, Build& build)
      : project_(project),
        directory_(project.document().directory()),
        msbuild_(msbuild),
        reading_(reading),
        budget_(budget),
        build_(build) {
    // What NVIDIA's own property sheet sets.
    for (const TargetEntry& entry :
         default_targets(platform_for({.toolkit = msbuild.toolkit}, reading.platform)).entries)
      default_generation_ = Traced(to_string(entry.passes.front(), "compute_") + "," + entry.spelling);
    if (default_generation_.empty()) default_generation_ = Traced(Traced::kBenign, {});
    cuda_["codegeneration"] = default_generation_;
  }

  std::vector<Unit> units() {
    for (const Element& group : msbuild_.definition_groups)
      msbuild_.for_each_child(group, [&](Element type, FileSpan doubt) { define(group, type, doubt); });
    std::vector<Unit> units;
    for (const Element& group : msbuild_.item_groups)
      msbuild_.for_each_child(group, [&](Element item, FileSpan) { add_item(item, units); });
    return units;
  }

 private:
  void define(Element group, Element type, FileSpan doubt) {
    if (type.is("ClCompile")) msbuild_.assign_children(type, host_, doubt);
    if (!type.is("CudaCompile")) return;
    if (const Element generation = msbuild_.assign_children(type, cuda_, doubt); generation.xml)
      project_generation_ = generation;
    if (group.xml == &project_) definition_ = type;
  }

  Invocation invoke(const Values& item) const {
    const auto is_set = [&](const char* name, llvm::StringRef value) {
      return item.lookup(name).str().equals_insensitive(value);
    };
    std::vector<Traced> words = split_windows_words(item.lookup("additionaloptions"));
    add_macros_and_folders(words, item.lookup("defines"), item.lookup("include"), directory_,
                           reading_.documents);
    add_macros_and_folders(
        words, is_set("usehostdefines", "false") ? Traced() : host_.lookup("preprocessordefinitions"),
        is_set("usehostinclude", "false") ? Traced() : host_.lookup("additionalincludedirectories"),
        directory_, reading_.documents);
    for (const auto& [name, flag] : {std::pair("fastmath", "--use_fast_math"),
                                     {"gpudebuginfo", "-G"},
                                     {"generaterelocatabledevicecode", "-dc"}})
      if (is_set(name, "true")) words.emplace_back(flag);
    Invocation invocation = reading_.read_nvcc_arguments(words, directory_);
    invocation.flags.switches_known &= !msbuild_.skipped_at;
    BuildTargets& targets = invocation.targets;
    const Traced generation = item.lookup("codegeneration");
    const bool is_default =
        generation.str().trim(';') == default_generation_.str() && !generation.trim(";").origin_at(0);
    if (!generation.trim("; ").empty() && (!is_default || targets.origin == TargetOrigin::flags))
      targets = is_default ? combined(std::move(targets), read_code_generation(generation))
                           : combined(read_code_generation(generation), std::move(targets));
    if (const FileSpan skipped_at = msbuild_.skipped_at;
        skipped_at && targets.origin == TargetOrigin::nvcc_default)
      targets =
          unknown_targets(formatted("the sheet at {0} cannot be read", skipped_at.describe()), skipped_at);
    return invocation;
  }

  EditSite insertion() const {
    const std::string newline = project_.document().newline().str();
    if (project_generation_.xml == &project_)
      return insertion_site(project_.extent_of(project_generation_.node), Notation::msbuild, ";",
                            "<CodeGeneration>", "</CodeGeneration>");
    if (const FileSpan first =
            definition_.xml ? project_.start_of(definition_.node.first_child()) : FileSpan())
      return insertion_site(first.front(), Notation::msbuild, ";", "<CodeGeneration>",
                            "</CodeGeneration>" + newline + first.indentation().str());
    // A group for all configurations, before the others so that they still override it.
    pugi::xml_node anchor = project_.root().child("ItemDefinitionGroup");
    const FileSpan group = project_.start_of(anchor ? anchor : project_.root().last_child());
    if (!group) return {};
    const std::string step = group.indentation().str();
    const std::string line = newline + step;
    return insertion_site(
        group.front(), Notation::msbuild, ";",
        "<ItemDefinitionGroup>" + line + step + "<CudaCompile>" + line + step + step + "<CodeGeneration>",
        "</CodeGeneration>" + line + step + "</CudaCompile>" + line + "</ItemDefinitionGroup>" + line);
  }

  void add_item(Element item, std::vector<Unit>& units) {
    const bool is_custom = item.is("CustomBuild");
    if (!is_custom && !item.is("CudaCompile")) return;
    for (const Traced& name :
         msbuild_.expand(item.xml->attribute(item.node, "Include"), *item.xml).split(";")) {
      const std::string path = resolve_windows_path(name.str(), directory_, reading_.documents);
      const bool is_pattern = name.str().contains('*');
      if (!budget_.spend(is_pattern ? 100'000 : 1'000)) return;
      for (const std::string& file :
           is_pattern ? reading_.documents.glob_with_double_star(path) : std::vector{path})
        add_file(item, file, is_custom, units);
    }
  }

  void add_file(Element item, const std::string& file, bool is_custom, std::vector<Unit>& units) {
    Values values = is_custom ? Values() : cuda_;
    values["fullpath"] = values["identity"] = Traced(file);
    const Element own_generation = msbuild_.assign_children(item, values, {});
    if (values.lookup("excludedfrombuild").str().equals_insensitive("true") ||
        (is_custom && !llvm::StringRef(file).ends_with(".cu")))
      return;
    const std::optional<Invocation> invocation =
        is_custom ? read_custom_step(values.lookup("command"), directory_, reading_) : invoke(values);
    if (!invocation) return;
    const Element place = is_custom         ? item
                          : definition_.xml ? definition_
                                            : Element{&project_, project_.root()};
    Unit& unit = units.emplace_back(
        make_unit(file, *invocation, catalog::BuildSystem::visual_studio, place.xml->start_of(place.node)));
    unit.targets.toolkit = msbuild_.toolkit;
    // This machine says nothing of the programs that Visual Studio finds.
    llvm::erase_if(unit.settings,
                   [](const Setting& setting) { return setting.kind == Setting::Kind::host_compiler; });
    llvm::append_range(unit.settings, msbuild_.toolkit_imports);
    if (is_custom) return;
    if (unit.targets.origin == TargetOrigin::nvcc_default && !own_generation.xml)
      unit.targets.insertion = insertion();
    if (own_generation.xml)
      check_file_override(build_, unit, invoke(cuda_).targets,
                          own_generation.xml->extent_of(own_generation.node), reading_.platform);
  }

  const Xml& project_;
  llvm::StringRef directory_;
  MsBuild& msbuild_;
  Reading& reading_;
  Budget& budget_;
  Build& build_;
  Values cuda_;
  Values host_;
  Traced default_generation_;
  Element definition_;  // the project's own <CudaCompile> defaults
  Element project_generation_;
};

// Those that the project lists or, in a file that lists none, those that its conditions ask for.
std::vector<llvm::StringRef> configurations_of(const Xml& project) {
  std::vector<llvm::StringRef> names;
  for (const pugi::xml_node group : project.root().children("ItemGroup"))
    for (const pugi::xml_node configuration : group.children("ProjectConfiguration"))
      names.emplace_back(configuration.attribute("Include").value());
  llvm::StringRef rest = names.empty() ? project.document().text() : "";
  while (names.size() < kMaxConfigurations && !(rest = rest.split("'$(Configuration)").second).empty()) {
    rest.consume_front("|$(Platform)");
    if (!rest.consume_front("'") || !rest.ltrim().starts_with("==")) continue;
    const llvm::StringRef name = rest.split('\'').second.split('\'').first;
    if (!name.empty() && !llvm::is_contained(names, name)) names.push_back(name);
  }
  names.resize(std::clamp<size_t>(names.size(), 1, kMaxConfigurations));
  return names;
}

}  // namespace

Build read_vcxproj(const Document& project, Reading& reading) {
  Build build{.file = project.path(), .generated = is_generated_by_cmake(project, reading.documents)};
  if (!project.text().contains_insensitive("cuda") && !project.text().contains(".cu")) return build;
  const Xml xml(project, reading);
  Sheets sheets;
  Budget budget;
  for (const llvm::StringRef name : configurations_of(xml)) {
    MsBuild msbuild(xml, name, sheets, reading, budget);
    add_configuration(build.units, ItemReader(xml, msbuild, reading, budget, build).units(), name);
  }
  reading.report_if_spent(budget, project);
  return build;
}

}  // namespace kernfit::builds::ide
