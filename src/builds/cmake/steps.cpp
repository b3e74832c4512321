#include "builds/cmake/steps.h"

#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "builds/cmake/generator_expression.h"
#include "builds/cmake/link_graph.h"
#include "flags/words.h"
#include "machine/packages.h"
#include "machine/toolkits.h"

namespace kernfit::builds::cmake {
namespace {

using llvm::StringRef;
using Words = std::vector<Traced>;

class Planner {
 public:
  Planner(const Model& model, llvm::ArrayRef<CudaTarget> cuda, Reading& reading)
      : model_(model), links_(model), reading_(reading) {
    for (const CudaTarget& target : cuda) cuda_[target.target] = &target;
  }

  Steps run() && {
    for (const Target& target : model_.targets)
      if (target.compiles && !target.name.empty() && !has_keyword(target, "EXCLUDE_FROM_ALL")) plan(target);
    return std::move(steps_);
  }

 private:
  static bool has_keyword(const Target& target, StringRef keyword) {
    return llvm::any_of(target.command->arguments,
                        [&](const Argument& argument) { return argument.text.text() == keyword; });
  }
  static bool is_program(const Target& target) {
    return StringRef(target.command->name).contains("executable");
  }
  static bool is_linked(const Target& target) {
    return is_program(target) || has_keyword(target, "SHARED") || has_keyword(target, "MODULE");
  }
  // Names that no source has, in a folder that exists.
  static std::string file_of(const Target& target) {
    return formatted("{0}/{1}.target{2}", target.directory->source, target.name,
                     is_linked(target) ? ".so" : ".a");
  }

  Words items(const Traced& list, const Target& target, StringRef language) const {
    return split_list(evaluate_expressions(list, target, model_, language));
  }

  Words with_inherited(const Target& target, const std::string& property, StringRef language = "CXX") const {
    Words all = items(target.properties.get(property), target, language);
    for (const LinkGraph::Library& library : links_.libraries_of(target))
      llvm::append_range(all,
                         items(library.target->properties.get("INTERFACE_" + property), target, language));
    return all;
  }

  Step& add(const Target& target, Words words) {
    return steps_.emplace_back(Step::Kind::command, std::move(words), target.directory->source, target.call,
                               !target.properties.created_under.empty());
  }

  // At the end of the target's CMakeLists.txt, where it exists however it was made.
  static Opening at_end(const Target& target, const std::string& before, const std::string& after) {
    const FileSpan list = whole(*target.call.document);
    return {list.back(), (list.text().ends_with("\n") ? "" : "\n") + before, after + "\n"};
  }
  static Opening in_property(const Target& target, StringRef property, StringRef before = "") {
    return at_end(target,
                  formatted("if(TARGET {0})\n  set_property(TARGET {0} APPEND PROPERTY {1} {2}", target.name,
                            property, before),
                  ")\nendif()");
  }

  // What the targets of packages pass on to those that link them.
  Words flags_of_packages(const Target& target) const {
    Words words;
    for (const Traced& library : with_inherited(target, "LINK_LIBRARIES")) {
      if (library.str().contains("OpenMP::")) words.emplace_back("-fopenmp");
      if (library.str() == "-lopencv_core")
        words.emplace_back("-I" + package_value("OpenCV_INCLUDE_DIRS").value_or("."));
      if (library.str().contains("CUDA::") && toolkit_)
        for (const std::string& folder : toolkit_->include_dirs) words.emplace_back("-I" + folder);
    }
    return words;
  }

  Words host_command(const Target& target, const std::string& file, StringRef language) const {
    const Directory& directory = *target.directory;
    const Properties source = directory.sources.lookup(file);
    Words words{Traced(language == "C" ? "cc" : "c++"), Traced("-fPIC")};
    for (const Traced& flags :
         {directory.host_flags.lookup(language), directory.properties.get("DEFINITION_FLAGS"),
          target.properties.get("COMPILE_FLAGS"), source.get("COMPILE_FLAGS")})
      llvm::append_range(words, split_words(flags.replaced(";", Traced(" "))));
    if (directory.build_type.str().contains_insensitive("rel"))
      llvm::append_range(words, std::array{Traced("-O2"), Traced("-DNDEBUG")});
    if (const Traced year = target.properties.get("CXX_STANDARD"); language == "CXX" && !year.empty())
      words.push_back(Traced("-std=gnu++") + year);
    if (!is_false_constant(target.properties.get("INCLUDE_CURRENT_DIR").str()))
      llvm::append_range(words, std::array{Traced("-I" + directory.source), Traced("-I" + directory.binary)});
    for (const auto& [property, flag] :
         {std::pair("COMPILE_DEFINITIONS", "-D"), {"INCLUDE_DIRECTORIES", "-I"}, {"COMPILE_OPTIONS", ""}}) {
      Words values = with_inherited(target, property, language);
      llvm::append_range(values, items(source.get(property), target, language));
      if (StringRef(flag) == "-D")
        llvm::append_range(values, items(directory.properties.get(property), target, language));
      for (const Traced& value : values)
        words.push_back(value.str().starts_with(flag) ? value : Traced(flag) + value);
    }
    llvm::append_range(words, flags_of_packages(target));
    if (target.find_cuda_flags && toolkit_) words.emplace_back("-I" + toolkit_->include_dirs.front());
    return words;
  }

  // Adds the libraries of a link, each before those that it needs.
  void add_libraries(const Target& target, Words& words, std::set<const Target*>& open) {
    if (!open.insert(&target).second) return;
    for (const Traced& folder : with_inherited(target, "LINK_DIRECTORIES"))
      words.push_back(Traced("-L") + folder);
    Words names = items(target.properties.get("LINK_LIBRARIES"), target, "CXX");
    llvm::append_range(names, items(target.properties.get("INTERFACE_LINK_LIBRARIES"), target, "CXX"));
    for (const Traced& item : names) {
      const StringRef name = item.str().ltrim(Traced::kMaybe).trim();
      if (const auto own = model_.targets_by_name.find(name);
          own != model_.targets_by_name.end() && !own->second.empty()) {
        const Target& library = *own->second.front();
        if (library.compiles) plan(library);
        if (library.compiles) words.emplace_back(file_of(library));
        if (has_keyword(library, "IMPORTED")) words.emplace_back(Traced::kBenign, library.call);
        add_libraries(library, words, open);
      } else if (name.contains("::")) {
        const auto value = package_value(name);
        words.push_back(value ? Traced(*value) : Traced(Traced::kBenign, item.place()));
      } else if (name.starts_with("-") || name.contains('/') || !item.assumed().certain()) {
        llvm::append_range(words, split_words(item));
      } else if (!llvm::is_contained({"debug", "optimized", "general", "LINK_PUBLIC", "LINK_PRIVATE"},
                                     name)) {
        words.push_back(Traced(name.contains(".so") || name.ends_with(".a") ? "-l:" : "-l") + item);
      }
    }
    // FindCUDA and the CUDA language both bring the runtime.
    if (target.find_cuda_flags || cuda_.contains(&target)) words.emplace_back("-lcudart");
  }

  void plan(const Target& target) {
    const Nested nested(depth_);
    if (nested.too_deep() || !planned_.insert(&target).second) return;
    Words objects;
    const auto compile = [&](Words words, const std::string& file) -> Step& {
      objects.emplace_back(formatted("{0}.{1}.o", file_of(target), objects.size()));
      llvm::append_range(words, std::array{Traced("-c"), Traced(file), Traced("-o"), objects.back()});
      return add(target, std::move(words));
    };
    std::set<std::string> compiled;
    if (const CudaTarget* cuda = cuda_.lookup(&target))
      for (auto [unit, words] : llvm::zip_equal(cuda->units, cuda->arguments)) {
        Words command{Traced("nvcc"), Traced("-x"), Traced("cu")};
        llvm::copy_if(flags_of_packages(target), std::back_inserter(command),
                      [](const Traced& flag) { return flag.str().starts_with("-I"); });
        // CMake sees to the device link.
        llvm::copy_if(words, std::back_inserter(command),
                      [](const Traced& word) { return word.str() != "-dc"; });
        compile(std::move(command), unit.file);
        compiled.insert(unit.file);
      }
    for (const Traced& source : with_inherited(target, "SOURCES")) {
      const std::string file = base::absolute_path(source.assumed().str(), target.directory->source);
      if (!source.assumed().certain()) {
        steps_.push_back({Step::Kind::unknown,
                          {Traced("only CMake can tell all the sources of " + target.name)},
                          target.directory->source,
                          target.call});
        objects.push_back(source);
      } else if (base::has_extension(file, base::kCExtensions) && compiled.insert(file).second &&
                 is_false_constant(target.directory->sources.lookup(file).get("HEADER_FILE_ONLY").str())) {
        Step& step = compile(host_command(target, file, StringRef(file).ends_with(".c") ? "C" : "CXX"), file);
        // A file that is absent may be generated.
        step.is_doubtful |= !source.certain() || !reading_.documents.exists(file);
        if (base::is_within(file, step.directory))
          step.options = at_end(target,
                                formatted("set_property(SOURCE \"{0}\" APPEND PROPERTY COMPILE_OPTIONS ",
                                          file.substr(step.directory.size() + 1)),
                                ")");
        step.folders = in_property(target, "INCLUDE_DIRECTORIES");
      }
    }
    if (objects.empty()) return;
    Words words{Traced("ar"), Traced("rcs"), Traced(file_of(target))};
    if (is_linked(target)) {
      words = {Traced("c++"), Traced("-o"), Traced(file_of(target))};
      if (!is_program(target)) words.emplace_back("-shared");
      for (const Traced& flags :
           {target.directory->host_flags.lookup("CXX"), target.directory->host_flags.lookup("EXE_LINKER"),
            target.properties.get("LINK_FLAGS"), join(with_inherited(target, "LINK_OPTIONS"), " ")})
        llvm::append_range(words, split_words(flags));
      for (const std::string& folder :
           toolkit_ ? machine::library_dirs(*toolkit_) : std::vector<std::string>())
        words.emplace_back("-L" + folder);
    }
    llvm::append_range(words, objects);
    if (is_linked(target)) {
      // CMake puts libraries into an order that works.
      std::set<const Target*> open;
      words.emplace_back("-Wl,--start-group,--no-as-needed");
      add_libraries(target, words, open);
      words.emplace_back("-Wl,--end-group");
    }
    add(target, std::move(words)).libraries = in_property(target, "LINK_LIBRARIES");
  }

  const Model& model_;
  const LinkGraph links_;
  Reading& reading_;
  const std::optional<machine::InstalledToolkit> toolkit_ = machine::find_installed_toolkit();
  llvm::DenseMap<const Target*, const CudaTarget*> cuda_;
  std::set<const Target*> planned_;
  Steps steps_;
  int depth_ = 0;
};

}  // namespace

std::optional<std::string> package_value(StringRef name) {
  if (name.starts_with("OpenMP") && !name.ends_with("FOUND"))
    return name.contains("VERSION") ? "4.5" : "-fopenmp";
  if (name == "Threads::Threads" || name == "CMAKE_THREAD_LIBS_INIT") return "-pthread";
  if (name == "CMAKE_DL_LIBS") return "dl";
  if (name.consume_front("CUDA::"))
    return name == "cuda_driver"                  ? "-lcuda"
           : name == "nvtx3" || name == "toolkit" ? "-ldl"
                                                  : "-l" + name.str();
  if (name.consume_front("OpenCV_") && (name.starts_with("INCLUDE") || name.starts_with("LIB"))) {
    const auto flags =
        machine::ask_pkg_config({name.starts_with("LIB") ? "--libs" : "--cflags-only-I", "opencv4"});
    return flags ? std::optional(
                       join(Traced(" " + *flags).replaced(" -I", Traced(" ")).split(), ";").str().str())
                 : std::nullopt;
  }
  const bool is_of_cuda =
      name.consume_front("CUDA_") || name.consume_front("CUDAToolkit_") || name.consume_front("CMAKE_CUDA_");
  const auto toolkit = is_of_cuda ? machine::find_installed_toolkit() : std::nullopt;
  if (!toolkit) return std::nullopt;
  if (name == "INCLUDE_DIRS" || name.starts_with("TOOLKIT_INCLUDE")) return toolkit->include_dirs.front();
  if (name == "TOOLKIT_ROOT_DIR") return toolkit->root;
  if (name == "LIBRARIES") return "cudart";
  if (name.consume_back("_LIBRARY") || name.consume_back("_LIBRARIES"))
    for (const std::string& folder : machine::library_dirs(*toolkit))
      if (llvm::sys::fs::exists(folder + "/lib" + name.lower() + ".so")) return name.lower();
  return std::nullopt;
}

Steps steps_of(const Model& model, llvm::ArrayRef<CudaTarget> cuda, Reading& reading) {
  Steps steps = std::exchange(reading.steps.value(), {});
  llvm::append_range(steps, Planner(model, cuda, reading).run());
  return steps;
}

}  // namespace kernfit::builds::cmake
