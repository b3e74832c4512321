#include "builds/ide/msbuild.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/ide/msbuild_condition.h"
#include "builds/ide/visual_studio.h"

namespace kernfit::builds::ide {

MsBuild::MsBuild(const Xml& project, llvm::StringRef configuration, Sheets& sheets, Reading& reading,
                 Budget& budget)
    : sheets_(sheets), reading_(reading), budget_(budget) {
  const llvm::StringRef directory = project.document().directory();
  const auto [name, platform] = configuration.split('|');
  properties_["configuration"] = Traced(name);
  properties_["platform"] = Traced(platform);
  properties_["solutiondir"] = Traced(solution_directory(project.document(), reading.documents) + "/");
  for (const char* folder : {"projectdir", "msbuildprojectdirectory"})
    properties_[folder] = Traced(directory) + "/";
  for (llvm::StringRef folder = directory; !folder.empty(); folder = llvm::sys::path::parent_path(folder)) {
    const std::string sheet = folder.str() + "/Directory.Build.props";
    if (!reading.documents.exists(sheet)) continue;
    import(sheet, {});
    break;
  }
  open_files_.push_back(&project.document());
  read_groups(project, project.root());
}

Traced MsBuild::expand(const Traced& text, const Xml& xml, const Values* metadata) {
  return expand_macros(text, [&](char sign, llvm::StringRef name, FileSpan where) {
    if (sign == '%') return metadata ? metadata->lookup(name) : Traced();
    if (name == "msbuildthisfiledirectory") return Traced(xml.document().directory()) + "/";
    if (const auto found = properties_.find(name);
        found != properties_.end() && budget_.spend(found->second.size()))
      return found->second;
    return name.ends_with("dir") || name.contains("path") || name.contains("version")
               ? Traced(Traced::kBenign, where)
               : Traced();
  });
}

Truth MsBuild::applies(Element element) {
  return evaluate_condition(
      element.xml->attribute(element.node, "Condition"),
      [&](const Traced& text) { return expand(text, *element.xml); },
      [&](llvm::StringRef file) {
        return reading_.documents.exists(
            resolve_windows_path(file, element.xml->document().directory(), reading_.documents));
      });
}

void MsBuild::for_each_child(Element parent, llvm::function_ref<void(Element, FileSpan)> visit) {
  const Truth outer = applies(parent);
  if (outer == false) return;
  for (const pugi::xml_node node : parent.node.children()) {
    const Element child{parent.xml, node};
    const Truth inner = node.type() == pugi::node_element && budget_.spend(0) ? applies(child) : false;
    if (inner != false)
      visit(child, outer && inner ? FileSpan() : parent.xml->start_of(inner ? parent.node : node));
  }
}

Element MsBuild::assign_children(Element parent, Values& values, FileSpan outer_doubt) {
  Element generation;
  for_each_child(parent, [&](Element setting, FileSpan doubt) {
    const std::string name = llvm::StringRef(setting.node.name()).lower();
    const Traced written = setting.xml->text(setting.node);
    Traced value = expand(written, *setting.xml, &values);
    if (name == "codegeneration") {
      generation = setting;
      if (value.empty() && written.str().contains("$("))
        value = Traced(Traced::kUnknown, written.origin_at(0));
    }
    if (!doubt) doubt = outer_doubt;
    values[name] = doubt ? either(values.lookup(name), value, doubt, ";") : std::move(value);
  });
  return generation;
}

void MsBuild::import(const std::string& path, FileSpan from) {
  const Document* document = reading_.open(path, Dialect::xml);
  if (!document) {
    // Microsoft's and NVIDIA's sheets are named through variables, so this one is the project's own.
    if (from) skipped_at = from;
    return;
  }
  if (llvm::is_contained(open_files_, document))
    return reading_.report(from, formatted("{0} imports itself", base::display_path(path)));
  if (!imported_.insert(document).second) return;
  const Xml& xml = sheets_.try_emplace(document, *document, reading_).first->second;
  if (!xml.root()) skipped_at = {document, 0, 0};
  open_files_.push_back(document);
  read_groups(xml, xml.root());
  open_files_.pop_back();
}

void MsBuild::read_groups(const Xml& xml, pugi::xml_node parent) {
  const Nested nested(depth_);
  if (nested.too_deep()) return;
  for_each_child({&xml, parent}, [&](Element child, FileSpan doubt) {
    if (child.is("PropertyGroup")) assign_children(child, properties_, doubt);
    if (child.is("ItemDefinitionGroup")) definition_groups.push_back(child);
    if (child.is("ItemGroup")) item_groups.push_back(child);
    if (child.is("ImportGroup")) read_groups(xml, child.node);
    if (child.is("Choose")) read_choice(xml, child.node);
    const Traced file = child.is("Import") ? expand(xml.attribute(child.node, "Project"), xml) : Traced();
    const llvm::StringRef version = file.str().rsplit("CUDA ").second.rsplit('.').first;
    if (const auto named = catalog::parse_version(version)) {
      toolkit = named;
      toolkit_imports.push_back(make_setting(Setting::Kind::toolkit, {}, file.slice(version)));
    }
    if (!file.empty() && file.certain() && !file.str().contains("Microsoft.") &&
        !file.str().contains("CUDA "))
      import(resolve_windows_path(file.str(), xml.document().directory(), reading_.documents),
             xml.start_of(child.node));
  });
}

void MsBuild::read_choice(const Xml& xml, pugi::xml_node choice) {
  for (const pugi::xml_node option : choice.children()) {
    const Truth truth = applies({&xml, option});
    if (truth != false) read_groups(xml, option);
    if (truth == true) return;
  }
}

}  // namespace kernfit::builds::ide
