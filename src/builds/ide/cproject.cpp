// Nsight Eclipse Edition, whose managed build compiles every CUDA file in its source folders. It keeps the
// ticked "Generate PTX code" and "Generate GPU code" boxes as <ptx> and <sass> elements.

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "base/files.h"
#include "builds/ide/reader.h"
#include "builds/ide/xml.h"
#include "builds/uses_flags.h"
#include "flags/edit_site.h"
#include "flags/spelling.h"

namespace kernfit::builds::ide {
namespace {

llvm::StringRef value_of(pugi::xml_node node, const char* attribute) {
  return node.attribute(attribute).value();
}

pugi::xml_node find_module(pugi::xml_node configuration, llvm::StringRef ending) {
  return configuration.find_child(
      [&](pugi::xml_node module) { return value_of(module, "moduleId").ends_with(ending); });
}

class ConfigurationReader {
 public:
  ConfigurationReader(const Xml& xml, pugi::xml_node configuration, Reading& reading)
      : xml_(xml),
        settings_(find_module(configuration, "cdtBuildSystem").child("configuration")),
        boxes_(find_module(configuration, "ICudaProjectConfiguration").child("executable")),
        reading_(reading) {}

  llvm::StringRef name() const { return value_of(settings_, "name"); }

  std::vector<Unit> units() const {
    const pugi::xml_node chain = settings_.child("folderInfo").child("toolChain");
    const pugi::xml_node tool = chain.find_child([](pugi::xml_node one) {
      return value_of(one, "superClass").starts_with("nvcc.compiler") ||
             value_of(one, "name") == "NVCC Compiler";
    });
    if ((!tool && !boxes_) || value_of(chain.child("builder"), "managedBuildOn") == "false") return {};
    // Eclipse runs the compiler in a folder named after the configuration.
    Invocation invocation =
        reading_.read_nvcc_arguments(arguments(tool), (xml_.document().directory() + "/" + name()).str());
    invocation.targets = combined(ticked_targets(tool), std::move(invocation.targets));
    invocation.flags.switches_known = false;  // not all of the boxes are read
    std::vector<Unit> units;
    for (const std::string& file : reading_.documents.glob_below(xml_.document().directory().str() + "/*.cu"))
      if (is_source(llvm::StringRef(file).drop_front(xml_.document().directory().size())))
        units.push_back(make_unit(file, invocation, catalog::BuildSystem::eclipse,
                                  xml_.start_of(boxes_ ? boxes_ : tool)));
    return units;
  }

 private:
  // `file` starts with a slash, at the project's folder.
  bool is_source(llvm::StringRef file) const {
    const pugi::xml_node entries = settings_.child("sourceEntries");
    return !entries.first_child() || llvm::any_of(entries.children(), [&](pugi::xml_node entry) {
      const std::string folder = base::absolute_path(value_of(entry, "name"), "/");
      const auto covers = [&](const Traced& excluded) {
        return base::is_within(file, base::absolute_path(excluded.str(), folder));
      };
      return base::is_within(file, folder) &&
             llvm::none_of(xml_.attribute(entry, "excluding").split("|"), covers);
    });
  }

  // "${workspace_loc:/project/include}" lies in the project.
  Traced folder_of(const Traced& written) const {
    llvm::StringRef text = written.str().trim('"');
    const Traced project(xml_.document().directory());
    if (text.consume_front("${workspace_loc:/")) return project + "/" + text.split('/').second.rtrim('}');
    return text.consume_front("${ProjDirPath}") ? project + text : Traced(text);
  }

  std::vector<Traced> arguments(pugi::xml_node tool) const {
    std::vector<Traced> words = split_words(xml_.attribute(tool, "command"));
    for (const pugi::xml_node option : tool.children("option")) {
      const llvm::StringRef type = value_of(option, "valueType");
      for (const pugi::xml_node item : option.children("listOptionValue")) {
        const Traced value = xml_.attribute(item, "value");
        if (type == "includePath")
          words.push_back(Traced("-I") + folder_of(value));
        else if (type == "definedSymbols")
          words.push_back(Traced("-D") + value);
        else
          llvm::append_range(words, split_words(value));
      }
      // A check box names its flag: "Enable C++11 support (-std=c++11)".
      if (value_of(option, "value") == "true")
        words.emplace_back(value_of(option, "name").rsplit('(').second.rtrim(')'));
      if (type == "string" && value_of(option, "value").starts_with("-"))
        llvm::append_range(words, split_words(xml_.attribute(option, "value")));
    }
    return words;
  }

  BuildTargets ticked_targets(pugi::xml_node tool) const {
    std::vector<TargetEntry> entries;
    const auto add = [&](llvm::StringRef number, bool is_ptx, pugi::xml_node element) {
      if (const auto target = catalog::parse_target(number)) {
        entries.push_back(
            simple_entry(Traced(to_string(*target, is_ptx ? "compute_" : "sm_")), *target, !is_ptx, is_ptx));
        entries.back().where = xml_.extent_of(element).location();
        if (element.parent() == boxes_)
          entries.back().site = entry_site(xml_.extent_of(element), Notation::eclipse);
      }
    };
    for (const pugi::xml_node box : boxes_.children())
      add((value_of(box, "major") + "." + value_of(box, "minor")).str(), llvm::StringRef(box.name()) == "ptx",
          box);
    // The plug-ins that followed have a check box for each: "Generate SM 8.6 PTX".
    for (const pugi::xml_node option : tool.children("option"))
      if (value_of(option, "value") == "true")
        add(value_of(option, "name").split("SM ").second.split(' ').first,
            value_of(option, "name").contains("PTX"), option);
    compile_from_ptx(entries);
    return entries.empty() ? default_targets(reading_.platform) : known_targets(std::move(entries));
  }

  // Each cubin comes from the highest ticked PTX that is not above it.
  static void compile_from_ptx(std::vector<TargetEntry>& entries) {
    std::set<catalog::Target> ptx;
    for (const TargetEntry& entry : entries)
      if (entry.images.front().kind == catalog::ImageKind::ptx) ptx.insert(entry.passes.front());
    for (TargetEntry& entry : entries)
      if (const auto above = ptx.upper_bound(entry.passes.front()); above != ptx.begin())
        entry.passes = {*std::prev(above)};
  }

  const Xml& xml_;
  pugi::xml_node settings_;
  pugi::xml_node boxes_;
  Reading& reading_;
};

}  // namespace

Build read_cproject(const Document& project, Reading& reading) {
  Build build{project.path()};
  if (!project.text().contains("nvcc") && !project.text().contains("com.nvidia")) return build;
  const Xml xml(project, reading);
  for (const pugi::xml_node module : xml.root().children("storageModule")) {
    for (const pugi::xml_node configuration : module.children("cconfiguration")) {
      const ConfigurationReader reader(xml, configuration, reading);
      add_configuration(build.units, reader.units(), reader.name());
    }
  }
  return build;
}

}  // namespace kernfit::builds::ide
