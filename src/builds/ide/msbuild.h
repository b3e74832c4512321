#pragma once

// MSBuild evaluates a project once for each configuration, in three passes: properties and imports, then the
// defaults of items, then the items. This is the first, and what the others need of it.

#include <llvm/ADT/SmallPtrSet.h>

#include <map>

#include "builds/eval/variables.h"
#include "builds/ide/xml.h"

namespace kernfit::builds::ide {

using Values = llvm::StringMap<Traced>;         // by name in lower case
using Sheets = std::map<const Document*, Xml>;  // parsed once for all configurations

struct Element {
  const Xml* xml = nullptr;
  pugi::xml_node node;

  bool is(llvm::StringRef name) const { return name.equals_insensitive(node.name()); }
};

class MsBuild {
 public:
  // `configuration` is such as "Debug|x64".
  MsBuild(const Xml& project, llvm::StringRef configuration, Sheets& sheets, Reading& reading,
          Budget& budget);

  // Replaces $(Property) and %(Metadata) in text from `xml`.
  Traced expand(const Traced& text, const Xml& xml, const Values* metadata = nullptr);
  // Visits the children whose condition may hold, if the parent's may, with the condition that is undecided.
  void for_each_child(Element parent, llvm::function_ref<void(Element, FileSpan)> visit);
  // Sets a value for each such child. Returns the last <CodeGeneration> among them, if there is one.
  Element assign_children(Element parent, Values& values, FileSpan outer_doubt);

  std::vector<Element> definition_groups;
  std::vector<Element> item_groups;
  std::optional<catalog::Version> toolkit;  // of the imported "CUDA 11.8.props"
  std::vector<Setting> toolkit_imports;     // the versions in the names of that sheet and its targets
  FileSpan skipped_at;                      // a sheet of the project's own that cannot be read

 private:
  Truth applies(Element element);
  void import(const std::string& path, FileSpan from);
  void read_groups(const Xml& xml, pugi::xml_node parent);
  void read_choice(const Xml& xml, pugi::xml_node choice);

  Sheets& sheets_;
  Reading& reading_;
  Budget& budget_;
  Values properties_;
  std::vector<const Document*> open_files_;
  llvm::SmallPtrSet<const Document*, 8> imported_;
  int depth_ = 0;
};

}  // namespace kernfit::builds::ide
