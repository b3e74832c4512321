#include "builds/readers.h"

#include "builds/cmake/reader.h"
#include "builds/ide/reader.h"
#include "builds/make/reader.h"
#include "builds/python/reader.h"
#include "builds/shell/reader.h"
#include "machine/pytorch.h"

namespace kernfit::builds {

// Scripts come first, as they say how CMake and pip are run.
std::vector<Build> read_build_files(const BuildFiles& files, Reading& reading) {
  for (const char* name : {"CUDAARCHS", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", kTorchList.data()})
    if (const char* value = std::getenv(name)) reading.environment[name] = value;
  std::vector<Build> builds;
  const auto read_each = [&](llvm::ArrayRef<std::string> paths, Dialect dialect,
                             Build (*read)(const Document&, Reading&)) {
    for (const std::string& path : paths) {
      reading.current_file = path;
      if (const Document* document = reading.open(path, dialect)) builds.push_back(read(*document, reading));
    }
  };
  read_each(files.scripts, Dialect::shell, shell::read_script);
  const size_t scripts = builds.size();
  std::ranges::move(cmake::read_projects(files.cmake_lists, files.cmake_caches, reading),
                    std::back_inserter(builds));
  std::ranges::move(make::read_makefiles(files.makefiles, reading), std::back_inserter(builds));
  if (const auto torch = files.setup_scripts.empty() ? std::nullopt : machine::find_installed_torch())
    reading.torch = torch->version;
  read_each(files.setup_scripts, Dialect::python, python::read_setup);
  read_each(files.vcxproj, Dialect::xml, ide::read_vcxproj);
  read_each(files.vcproj, Dialect::xml, ide::read_vcproj);
  read_each(files.eclipse, Dialect::xml, ide::read_cproject);
  std::ranges::move(make::read_other_makefiles(files.other_makefiles, builds, reading),
                    std::back_inserter(builds));
  std::rotate(builds.begin(), builds.begin() + scripts, builds.end());
  for (Build& build : builds)
    for (Unit& unit : llvm::concat<Unit>(build.units, build.other_commands))
      reading.single_uses.restrict_edits(unit.targets);
  return builds;
}

}  // namespace kernfit::builds
