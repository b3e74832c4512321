// Gives the input to the reader that its first character picks, then tries every edit on what was read.

#include <cstdlib>

#include "builds/cmake/configurations.h"
#include "builds/cmake/reader.h"
#include "builds/database.h"
#include "builds/edit/target_edits.h"
#include "builds/ide/reader.h"
#include "builds/make/reader.h"
#include "builds/python/reader.h"
#include "builds/shell/reader.h"

namespace {

using namespace kernfit::builds;

std::vector<Build> read(char kind, const std::string& text, Reading& reading) {
  const auto add = [&](const char* name, Dialect dialect = Dialect::words) -> const Document& {
    const std::string path = std::string("/p/") + name;
    reading.documents.add(path, text);
    return *reading.documents.find(path, dialect);
  };
  const std::string lists = "/p/CMakeLists.txt";
  switch (kind) {
    case 'c':
      return cmake::read_projects(add("CMakeLists.txt").path(), {}, reading);
    case 'p':
    case 'k':
      reading.documents.add(lists, "project(p CUDA)\nadd_library(t a.cu)\n");
      return cmake::read_projects(lists,
                                  kind == 'k' ? std::vector{add("CMakeCache.txt").path()}
                                              : (add("CMakePresets.json"), std::vector<std::string>()),
                                  reading);
    case 'm':
      return make::read_makefiles(add("Makefile").path(), reading);
    case 's':
      return {shell::read_script(add("build.sh", Dialect::shell), reading)};
    case 'd':
      return {shell::read_script(add("Dockerfile", Dialect::shell), reading)};
    case 'y':
      return {python::read_setup(add("setup.py", Dialect::python), reading)};
    case 'x':
      return {ide::read_vcxproj(add("p.vcxproj", Dialect::xml), reading)};
    case 'v':
      return {ide::read_vcproj(add("p.vcproj", Dialect::xml), reading)};
    case 'e':
      return {ide::read_cproject(add(".cproject", Dialect::xml), reading)};
    case 'n': {
      const Document& flags = add("flags.txt");
      const Invocation invocation = reading.read_nvcc_arguments(split_words(Traced(whole(flags))), "/p");
      return {{.units = {make_unit("/p/a.cu", invocation, kernfit::catalog::BuildSystem::nvcc, {})}}};
    }
    default:
      auto units =
          read_database(add("compile_commands.json"), [](llvm::StringRef) { return true; }, {}, reading);
      return {{.units = llvm::expectedToOptional(std::move(units)).value_or(std::vector<Unit>())}};
  }
}

void check(const Edits& edits, Documents& documents) {
  for (const kernfit::report::Edit& edit : edits.value_or(Edits::value_type()))
    if (edit.offset + edit.length > documents.find(edit.file)->text().size()) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  Documents documents({}, Documents::Source::memory);
  documents.add("/p/a.cu", "");
  Reading reading(documents, {.toolkit = kernfit::catalog::Version{12, 4}});
  if (data[1] != '\n') reading.traces.emplace();
  for (const Build& build : read(static_cast<char>(data[0]), {data + 2, data + size}, reading)) {
    for (const kernfit::report::Finding& finding : build.findings)
      if (finding.fix) check(finding.fix->edits, documents);
    for (const Unit& unit : llvm::ArrayRef(build.units).take_front(2)) {
      check(add_targets(unit.targets, kernfit::catalog::Image{.target = {90}}), documents);
      for (const Setting& setting : llvm::ArrayRef(unit.settings).take_front(4))
        for (const Edits& edits : {remove_setting(setting), replace_setting(setting, {"c++17"})})
          check(edits, documents);
      for (const TargetEntry& entry : llvm::ArrayRef(unit.targets.entries).take_front(4))
        for (const Edits& edits :
             {replace_target(entry, {80}), respell_target(entry), remove_targets(unit.targets, &entry)})
          check(edits, documents);
    }
  }
  return 0;
}
