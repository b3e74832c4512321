// The projects of Visual Studio 2005 and 2008, where a CUDA build rule has three "GPU Architecture" boxes.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "builds/ide/reader.h"
#include "builds/ide/visual_studio.h"
#include "builds/ide/xml.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"

namespace kernfit::builds::ide {
namespace {

struct Box {
  const char* name;
  const char* default_value;  // in NVIDIA's rules from CUDA 3.0 on; 0 is none
};

constexpr Box kBoxes[] = {{"Arch1", "10"}, {"Arch2", "20"}, {"Arch3", "0"}};

pugi::xml_node find_tool(pugi::xml_node parent, llvm::StringRef word) {
  return parent.find_child([&](pugi::xml_node tool) {
    return llvm::StringRef(tool.attribute("Name").value()).contains_insensitive(word);
  });
}

class ProjectReader {
 public:
  ProjectReader(const Document& project, Reading& reading)
      : xml_(project, reading),
        reading_(reading),
        directory_(project.directory()),
        solution_(solution_directory(project, reading.documents)) {}

  Build read() {
    build_ = {.file = xml_.document().path(),
              .generated = is_generated_by_cmake(xml_.document(), reading_.documents)};
    std::vector<pugi::xml_node> files;
    for (std::vector pending{xml_.root().child("Files")}; !pending.empty();) {
      const pugi::xml_node folder = pending.back();
      pending.pop_back();
      for (const pugi::xml_node child : folder.children())
        (child.attribute("RelativePath") ? files : pending).push_back(child);
    }
    for (const pugi::xml_node configuration : xml_.root().child("Configurations").children("Configuration")) {
      std::vector<Unit> units;
      for (const pugi::xml_node file : files)
        if (budget_.spend(1'000)) add_file(file, configuration, units);
      add_configuration(build_.units, std::move(units), configuration.attribute("Name").value());
    }
    reading_.report_if_spent(budget_, xml_.document());
    return std::move(build_);
  }

 private:
  // The file's own value if it has one, or else the project's.
  Traced setting(pugi::xml_node own, pugi::xml_node shared, const char* name,
                 llvm::StringRef file = "") const {
    return expand_macros(xml_.attribute(own.attribute(name) ? own : shared, name),
                         [&](char, llvm::StringRef macro, FileSpan where) {
                           if (macro == "projectdir" || macro == "solutiondir")
                             return Traced(macro == "projectdir" ? directory_ : solution_) + "/";
                           return macro == "inputpath" || macro == "inputfilename"
                                      ? Traced(file)
                                      : Traced(Traced::kBenign, where);
                         });
  }

  BuildTargets read_boxes(pugi::xml_node own, pugi::xml_node shared) const {
    std::vector<TargetEntry> entries;
    EditSite insertion;
    const bool has_one_box = own.attribute("Arch") || shared.attribute("Arch");
    for (const Box& box :
         has_one_box ? std::vector{Box{"Arch", ""}} : std::vector(std::begin(kBoxes), std::end(kBoxes))) {
      const Traced written = setting(own, shared, box.name);
      const Traced value = written.empty() ? Traced(box.default_value) : written;
      const auto target = catalog::parse_target(value.str());
      if (value.str() == "0" && !has_one_box) {
        const FileSpan name = xml_.attribute(shared, "Name").origin();
        if (!written.empty())
          insertion = insertion_site(written.origin(), Notation::number, "", "", "");
        else if (name)
          insertion = insertion_site({name.document, name.end() + 1, 0}, Notation::number, "",
                                     formatted(" {0}=\"", box.name), "\"");
      } else if (!target) {
        return unknown_targets(
            formatted("what {0}=\"{1}\" means depends on the build rule", box.name, value.str()),
            written.origin());
      } else {
        entries.push_back(simple_entry(value, *target, true, true));
        entries.back().site = insertion_site(value.slice(value.str().drop_until(llvm::isDigit)).origin(),
                                             Notation::number, "", "", "");
      }
    }
    BuildTargets targets =
        entries.empty() ? default_targets(reading_.platform) : known_targets(std::move(entries));
    const auto written =
        llvm::find_if(targets.entries, [](const TargetEntry& entry) { return entry.where.line != 0; });
    if (written != targets.entries.end()) targets.where = written->where;
    targets.insertion = std::move(insertion);
    return targets;
  }

  Invocation invoke(pugi::xml_node own, pugi::xml_node shared) const {
    std::vector<Traced> words = split_windows_words(setting(own, shared, "ExtraNvccOptions"));
    for (const pugi::xml_node tool : {own, shared})
      add_macros_and_folders(words, setting(tool, {}, "Defines"), setting(tool, {}, "Include"), directory_,
                             reading_.documents);
    if (setting(own, shared, "FastMath").str().equals_insensitive("true"))
      words.emplace_back("--use_fast_math");
    Invocation invocation = reading_.read_nvcc_arguments(words, directory_);
    invocation.targets = combined(read_boxes(own, shared), std::move(invocation.targets));
    return invocation;
  }

  void add_file(pugi::xml_node file, pugi::xml_node configuration, std::vector<Unit>& units) {
    const Traced name = xml_.attribute(file, "RelativePath");
    if (!name.str().ends_with_insensitive(".cu")) return;
    const std::string path = resolve_windows_path(name.str(), directory_, reading_.documents);
    const pugi::xml_node settings =
        file.find_child_by_attribute("FileConfiguration", "Name", configuration.attribute("Name").value());
    if (xml_.attribute(settings, "ExcludedFromBuild").str().equals_insensitive("true")) return;
    const pugi::xml_node own = find_tool(settings, "cuda");
    const pugi::xml_node shared = find_tool(configuration, "cuda");
    const pugi::xml_node custom = find_tool(settings, "VCCustomBuildTool");
    std::optional<Invocation> invocation =
        read_custom_step(setting(custom, {}, "CommandLine", path), directory_, reading_);
    const bool by_rule = (own || shared) && (!invocation || build_.generated);
    if (by_rule) invocation = invoke(own, shared);
    if (!invocation) return;
    units.push_back(make_unit(path, *invocation, catalog::BuildSystem::visual_studio,
                              xml_.start_of(!by_rule ? custom
                                            : shared ? shared
                                                     : own)));
    if (by_rule) check_own_boxes(units.back(), own, shared);
  }

  void check_own_boxes(const Unit& unit, pugi::xml_node own, pugi::xml_node shared) {
    for (const Box& box : kBoxes) {
      const FileSpan value = xml_.attribute(own, box.name).origin();
      const size_t start = xml_.document().text().take_front(value.offset).rfind(box.name);
      if (value && start != llvm::StringRef::npos)
        return check_file_override(build_, unit, read_boxes({}, shared),
                                   {value.document, start, value.end() + 1 - start}, reading_.platform);
    }
  }

  Xml xml_;
  Reading& reading_;
  llvm::StringRef directory_;
  std::string solution_;
  Budget budget_;
  Build build_;
};

}  // namespace

Build read_vcproj(const Document& project, Reading& reading) {
  return project.text().contains_insensitive(".cu") ? ProjectReader(project, reading).read()
                                                    : Build{project.path()};
}

}  // namespace kernfit::builds::ide
