// Chooses the configurations in which a project is read: its cache if it has one; or else the default one,
// with CUDA and then its tests switched on where they are off, and those of presets and scripts.

#include "builds/cmake/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "builds/cmake/configurations.h"
#include "builds/cmake/ignored.h"
#include "builds/cmake/steps.h"
#include "builds/uses_flags.h"
#include "flags/spelling.h"

namespace kernfit::builds::cmake {
namespace {

namespace path = llvm::sys::path;

struct Outcome {
  std::vector<Unit> units;
  std::vector<report::Finding> findings;
  std::map<std::string, std::string> cuda_switches;  // each with the value that turns it on
  std::map<std::string, std::string> extras_switches;
  llvm::StringMap<Traced> cache;
  std::optional<Traced> default_architectures;
  std::vector<Setting> libraries;
  Steps steps;
  Switches all_switches;
};

// The build type, the options and the variables that conditions found to be off.
Switches switches_of(const Model& model) {
  std::map<std::string, std::string> others;
  for (const llvm::StringRef name : model.switches_off.keys()) others[name.str()] = "ON";
  for (const auto& [name, value] : model.cache)
    if (value.str().equals_insensitive("ON")) others[name.str()] = "OFF";
  others.erase("CMAKE_BUILD_TYPE");
  Switches switches{{"CMAKE_BUILD_TYPE", "Debug"}, {"CMAKE_BUILD_TYPE", "Release"}};
  llvm::append_range(switches, others);
  return switches;
}

bool is_extras_switch(llvm::StringRef name) {
  const std::string upper = name.upper();
  llvm::SmallVector<llvm::StringRef> words(llvm::split(upper, '_'));
  return !llvm::is_contained(words, "NO") && !llvm::is_contained(words, "DISABLE") &&
         !llvm::is_contained(words, "SKIP") &&
         llvm::is_contained({"TEST", "TESTS", "TESTING", "EXAMPLE", "EXAMPLES", "SAMPLES", "BENCHMARK",
                             "BENCHMARKS", "DEMOS", "TOOLS"},
                            words.back());
}

// False if all are set already.
bool switch_on(Configuration& configuration, const std::map<std::string, std::string>& switches) {
  bool changed = false;
  for (const auto& [name, value] : switches) {
    if (!configuration.cache.try_emplace(name, value).second) continue;
    configuration.name += (configuration.name.empty() ? "-D" : " -D") + name + "=" + value;
    changed = true;
  }
  return changed;
}

std::set<std::string> cuda_switches_off(const Configuration& configuration) {
  std::set<std::string> names;
  for (const auto& [name, value] : configuration.cache)
    if (is_cuda_switch(name) && is_false_constant(value.str())) names.insert(name.str());
  return names;
}

void add_new_files(std::vector<Unit>& units, std::vector<Unit> more) {
  llvm::StringSet<> known;
  for (const Unit& unit : units) known.insert(unit.file);
  for (Unit& unit : more)
    if (!known.contains(unit.file)) units.push_back(std::move(unit));
}

bool compiles_all(llvm::ArrayRef<Unit> units, const llvm::StringSet<>& files) {
  llvm::StringSet<> compiled;
  for (const Unit& unit : units)
    if (files.contains(unit.file)) compiled.insert(unit.file);
  return !files.empty() && compiled.size() == files.size();
}

class ProjectReader {
 public:
  ProjectReader(llvm::StringRef source, Reading& reading, ParseCache& parsed, llvm::StringSet<>& visited)
      : source_(source), reading_(reading), parsed_(parsed), visited_(visited) {}

  Build read(llvm::ArrayRef<const Document*> caches) {
    Configuration plain;
    for (const auto& [name, value] : reading_.environment) plain.environment[name] = Traced(value);
    Outcome fresh = evaluate_with_cuda(plain);
    if (!compiles_all(fresh.units, reading_.wanted) && switch_on(plain, fresh.extras_switches))
      add_new_files(fresh.units, evaluate(plain).units);
    if (!fresh.units.empty() && reading_.varies_cmake) trace_variants(plain, fresh.all_switches);
    Build build{.file = source_.str() + "/CMakeLists.txt", .steps = std::move(fresh.steps)};
    for (const Document* cache : caches) add_configuration(build.units, evaluate_cached(*cache, fresh), "");
    if (caches.empty()) add_named_configurations(build.units, !fresh.units.empty());
    // Where presets or scripts choose the targets, the default configuration counts only if it sets some too.
    const bool stands_alone =
        caches.empty() && llvm::any_of(fresh.units, [](const Unit& unit) {
          return unit.targets.origin == TargetOrigin::build_file || unit.targets.setting_ignored;
        });
    if (stands_alone) {
      std::swap(build.units, fresh.units);
      add_configuration(build.units, std::move(fresh.units), "");
    } else {
      add_new_files(build.units, std::move(fresh.units));
    }
    build.findings = std::move(fresh.findings);
    if (!fresh.libraries.empty())
      build.other_commands.push_back({.file = build.file, .settings = std::move(fresh.libraries)});
    return build;
  }

 private:
  void trace_variants(const Configuration& plain, const Switches& switches) {
    const llvm::StringSet<> visited = visited_;
    reading_.trace_variants(switches, "-D", [&](const Switches& given) {
      Configuration switched = plain;
      for (const auto& [name, value] : given) switched.cache.try_emplace(name, value);
      Outcome outcome = evaluate(switched);
      return std::pair(std::move(outcome.units), std::move(outcome.all_switches));
    });
    visited_ = visited;
  }

  Outcome evaluate(const Configuration& configuration, bool has_cache = false) {
    if (reading_.steps) reading_.steps->clear();
    Model model = Interpreter(reading_, parsed_, configuration).configure(source_);
    std::vector<Unit> custom = custom_units(model, reading_);
    std::vector<CudaTarget> targets = generate(model, reading_, has_cache);
    Switches switches = reading_.traces ? switches_of(model) : Switches();
    Outcome outcome{.units = std::move(custom),
                    .findings = find_ignored_settings(model, targets, parsed_),
                    .cache = std::move(model.cache),
                    .default_architectures = model.default_architectures,
                    .libraries = std::move(model.libraries),
                    .all_switches = std::move(switches)};
    llvm::append_range(outcome.findings, model.errors);
    if (reading_.steps) outcome.steps = steps_of(model, targets, reading_);
    const auto from_environment =
        [&, list = reading_.environment.lookup("CUDAARCHS")](const CudaTarget& target) {
          const Traced own = target.target->properties.get("CUDA_ARCHITECTURES");
          return !list.empty() && own.str() == list && !own.origin_at(0);
        };
    for (CudaTarget& target : targets) {
      for (Unit& unit : target.units) {
        unit.targets.configuration = configuration.name;
        if (from_environment(target)) unit.targets.configuration = "by CUDAARCHS in kernfit's environment";
        outcome.units.push_back(std::move(unit));
      }
    }
    for (const Directory& directory : model.directories) visited_.insert(directory.source);
    for (const llvm::StringRef name : model.switches_off.keys()) {
      if (is_cuda_switch(name)) outcome.cuda_switches[name.str()] = "ON";
      if (is_extras_switch(name)) outcome.extras_switches[name.str()] = "ON";
    }
    for (const auto& [name, value] : model.cuda_choices) outcome.cuda_switches[name.str()] = value;
    return outcome;
  }

  Outcome evaluate_with_cuda(Configuration& configuration) {
    constexpr int kMostRounds = 3;
    Outcome outcome = evaluate(configuration);
    for (int round = 0;
         round < kMostRounds && outcome.units.empty() && switch_on(configuration, outcome.cuda_switches);
         ++round)
      outcome = evaluate(configuration);
    return outcome;
  }

  // A cached value that the project would choose anyway is traced to the project's own file.
  std::vector<Unit> evaluate_cached(const Document& cache, const Outcome& fresh) {
    Configuration configuration = read_cache(cache);
    for (auto& [name, value] : configuration.cache)
      if (const auto own = fresh.cache.find(name);
          own != fresh.cache.end() && own->second.str() == value.str())
        value = own->second;
    const bool holds_default =
        fresh.default_architectures &&
        configuration.cache.lookup(kArchitectures).str() == fresh.default_architectures->str();
    if (holds_default) configuration.cache.erase(kArchitectures);
    return evaluate(configuration, /*has_cache=*/true).units;
  }

  // Once it is seen that some switches turn CUDA off, the other configurations that have them are left out.
  void add_named_configurations(std::vector<Unit>& units, bool default_has_cuda) {
    std::set<std::set<std::string>> without_cuda;
    for (Configuration& configuration : named_configurations()) {
      const std::set<std::string> off = cuda_switches_off(configuration);
      if (without_cuda.contains(off)) continue;
      std::vector<Unit> more = evaluate_with_cuda(configuration).units;
      if (more.empty() && !off.empty() && (default_has_cuda || !units.empty())) without_cuda.insert(off);
      add_configuration(units, std::move(more), "");
    }
  }

  std::vector<Configuration> named_configurations() {
    std::vector<Configuration> configurations = read_presets(source_, reading_);
    for (const CMakeCall& call : reading_.cmake_calls)
      if (call.source == source_)
        configurations.push_back({call.where.describe(), call.cache, call.environment});
    return configurations;
  }

  llvm::StringRef source_;
  Reading& reading_;
  ParseCache& parsed_;
  llvm::StringSet<>& visited_;
};

// The project that a cache belongs to: the one that it names, or in a tree that has moved the nearest above
// it.
std::string project_of(const Document& cache, const Documents& documents) {
  const llvm::StringRef home =
      cache.text().split("CMAKE_HOME_DIRECTORY:INTERNAL=").second.split('\n').first.trim();
  if (!home.empty() && documents.exists(home.str() + "/CMakeLists.txt")) return base::real_path(home);
  llvm::StringRef directory = cache.directory();
  while (!directory.empty() && !documents.exists(directory.str() + "/CMakeLists.txt"))
    directory = path::parent_path(directory);
  return directory.str();
}

// The project above `source` that has it as an optional part, if any.
const Document* enclosing_list(llvm::StringRef source, const llvm::StringSet<>& visited,
                               Documents& documents) {
  for (llvm::StringRef child = source, parent; !(parent = path::parent_path(child)).empty(); child = parent) {
    if (!visited.contains(parent)) continue;
    const Document* list = documents.find(parent.str() + "/CMakeLists.txt");
    const bool names_it = list && list->text().contains_insensitive("add_subdirectory") &&
                          list->text().contains(path::filename(child));
    return names_it ? list : nullptr;
  }
  return nullptr;
}

}  // namespace

std::vector<Build> read_projects(llvm::ArrayRef<std::string> lists, llvm::ArrayRef<std::string> caches,
                                 Reading& reading) {
  llvm::StringMap<std::vector<const Document*>> caches_by_project;
  for (const std::string& file : caches)
    if (const Document* cache = reading.open(file, Dialect::words))
      caches_by_project[project_of(*cache, reading.documents)].push_back(cache);
  ParseCache parsed;
  llvm::StringSet<> visited;
  std::vector<Build> builds;
  for (const std::string& list : lists) {
    const llvm::StringRef source = path::parent_path(list);
    const Document* document = visited.contains(source) ? nullptr : reading.open(list, Dialect::cmake);
    if (!document) continue;
    const Script& script = parsed.script(*document);
    const bool is_project = script.error || llvm::any_of(script.commands, [](const Command& command) {
                              return command.name == "project" || command.name == "cmake_minimum_required";
                            });
    const Document* enclosing = enclosing_list(source, visited, reading.documents);
    if (!is_project && enclosing) continue;
    reading.current_file = list;
    Build& build = builds.emplace_back(
        ProjectReader(source, reading, parsed, visited).read(caches_by_project.lookup(source)));
    if (!enclosing && is_project) continue;
    build.findings.clear();
    for (Unit& unit : build.units)
      if (unit.targets.origin == TargetOrigin::nvcc_default)
        unit.targets = unknown_targets("its CMakeLists.txt is part of a larger project, which may set them",
                                       whole(*document).front());
  }
  return builds;
}

}  // namespace kernfit::builds::cmake
