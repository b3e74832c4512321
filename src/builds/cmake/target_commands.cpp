#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "base/files.h"
#include "builds/cmake/commands.h"
#include "flags/edit_site.h"
#include "flags/options.h"

namespace kernfit::builds::cmake {
namespace {

using How = Properties::How;

// The property that a command such as target_compile_options() or add_compile_options() adds to.
llvm::StringRef property_of(llvm::StringRef command) {
  return llvm::StringSwitch<llvm::StringRef>(command)
      .EndsWith("sources", "SOURCES")
      .Case("cuda_include_directories", "CUDA_INCLUDE_DIRECTORIES")
      .EndsWith("link_directories", "LINK_DIRECTORIES")
      .EndsWith("link_options", "LINK_OPTIONS")
      .EndsWith("directories", "INCLUDE_DIRECTORIES")
      .EndsWith("compile_definitions", "COMPILE_DEFINITIONS")
      .EndsWith("features", "COMPILE_FEATURES")
      .EndsWith("libraries", "LINK_LIBRARIES")
      .Default("COMPILE_OPTIONS");
}

// Paths become absolute, but not the pieces of a generator expression that white space has split.
Traced property_value(Interpreter& cmake, llvm::StringRef property, Arguments items) {
  if (property != "SOURCES" && !property.ends_with("DIRECTORIES")) return join(items, ";");
  std::vector<Traced> paths = split_list(join(items, ";"));
  for (Traced& path : paths) path = cmake.absolute(path);
  return join(paths, ";");
}

llvm::ArrayRef<Target*> targets_named(Interpreter& cmake, const Traced& name) {
  const auto found = cmake.model.targets_by_name.find(name.assumed().str());
  if (found == cmake.model.targets_by_name.end()) return {};
  cmake.budget.spend(100 * found->second.size());
  return found->second;
}

Target& create_target(Interpreter& cmake, llvm::StringRef name, Arguments sources) {
  cmake.budget.spend(2'000);
  Target& target = cmake.model.targets.emplace_back(name.str(), &cmake.command(), cmake.outermost_call(),
                                                    &cmake.directory());
  cmake.model.targets_by_name[name].push_back(&target);
  target.properties.created_under = cmake.guards;
  auto& values = target.properties.values;
  for (const char* inherited :
       {"INCLUDE_DIRECTORIES", "COMPILE_OPTIONS", "LINK_LIBRARIES", "LINK_DIRECTORIES", "LINK_OPTIONS"})
    cmake.budget.spend((values[inherited] = cmake.directory().properties.get(inherited)).size());
  for (const std::string property :
       {"CUDA_ARCHITECTURES", "CUDA_STANDARD", "CXX_STANDARD", "CUDA_SEPARABLE_COMPILATION",
        "INCLUDE_CURRENT_DIR", "POSITION_INDEPENDENT_CODE"})
    if (const Traced* initial = cmake.variables.find("CMAKE_" + property)) values[property] = *initial;
  if (cmake.model.cuda_enabled_by && is_policy_new(cmake, "CMP0104"))
    values[kNeedsArchitectures] = Traced("ON");
  values["HOST_COMPILER"] = cmake.variables.get("CMAKE_CUDA_HOST_COMPILER");
  values["SOURCES"] = property_value(cmake, "SOURCES", sources);
  return target;
}

Properties& source_properties(Interpreter& cmake, const Traced& file) {
  const auto [entry, is_new] = cmake.directory().sources.try_emplace(cmake.absolute(file).assumed().str());
  if (is_new) entry->second.created_under = cmake.directory().properties.created_under;
  return entry->second;
}

// The owners that "TARGET a b", "SOURCE f", "DIRECTORY" or "GLOBAL" name.
std::vector<Properties*> owners(Interpreter& cmake, llvm::StringRef scope, Arguments names) {
  if (scope == "GLOBAL") return {&cmake.global_properties};
  if (scope == "DIRECTORY") return {&cmake.directory().properties};
  std::vector<Properties*> found;
  for (const Traced& name : split_list(join(names, ";"))) {
    if (scope == "SOURCE") found.push_back(&source_properties(cmake, name));
    if (scope != "TARGET") continue;
    for (Target* target : targets_named(cmake, name)) found.push_back(&target->properties);
  }
  return found;
}

void change(Interpreter& cmake, llvm::ArrayRef<Properties*> owners, llvm::StringRef name, Traced value,
            How how) {
  if (name == "CUDA_ARCHITECTURES") {
    if (value.empty() && cmake.command().range.text().contains('$')) value = cmake.mark(Traced::kUnknown);
    note_assignment(cmake, name, value);
  } else if (cmake.reading.traces && name != kUnquotedArchitectures && !name.contains("OPTIONS") &&
             !name.contains("FLAGS")) {
    // Flags are traced with the commands that get them. A list that each target joins is set again and again.
    constexpr size_t kLongValue = 1024;
    cmake.reading.trace({Traced(name), value.size() > kLongValue
                                           ? Traced(std::to_string(base::content_hash(value.str())))
                                           : value});
  }
  if (owners.empty()) return;
  for (Properties* owner : owners.drop_back())
    if (cmake.budget.spend(value.size())) owner->change(name, value, how, cmake.guards);
  owners.back()->change(name, std::move(value), how, cmake.guards);
}

// The libraries that the current command names as -lx, x, CUDA::x or ${CUDA_x_LIBRARY}.
void note_libraries(Interpreter& cmake) {
  if (!cmake.guards.empty()) return;
  for (const Argument& argument : llvm::drop_begin(cmake.command().arguments)) {
    llvm::StringRef name = argument.text.text();
    const bool is_variable = name.consume_front("${CUDA_") && name.consume_back("_LIBRARY}");
    // FindCUDA leaves the variable undefined, or false, for a toolkit that lacks the library.
    if (is_variable && name != "nppi" && name != "cublas_device") continue;
    if (!name.consume_front("CUDA::")) name.consume_front("-l");
    if (!may_be_toolkit_library(name) || cmake.model.targets_by_name.contains(name)) continue;
    record_literal(argument.text, argument.kind == Argument::Kind::unquoted ? '\0' : '"', " ");
    cmake.model.libraries.push_back({Setting::Kind::library,
                                     name.str(),
                                     argument.text.location(),
                                     {},
                                     entry_site(argument.text, Notation::arch_flag)});
  }
}

// Nothing if the property is not set, and a mark if it is one that CMake may fill in.
std::optional<Traced> read_property(Interpreter& cmake, llvm::ArrayRef<Properties*> owners,
                                    llvm::StringRef name) {
  if (owners.size() == 1 && owners[0]->values.contains(name)) return owners[0]->get(name);
  if (owners.size() == 1 && owners[0] == &cmake.global_properties && name != "ENABLED_LANGUAGES")
    return std::nullopt;
  return cmake.mark(Traced::kBenign);
}

}  // namespace

void run_add_target(Interpreter& cmake, Arguments arguments) {
  const Traced& name = arguments.consume_front();
  if (const Arguments original = after(arguments, "ALIAS"); !original.empty()) {
    const llvm::SmallVector<Target*, 1> targets(targets_named(cmake, original[0]));
    cmake.model.targets_by_name[name.str()] = targets;
    return;
  }
  Target& target = create_target(cmake, name.assumed().str(), arguments);
  target.compiles = !has_word(arguments, "INTERFACE") && !has_word(arguments, "IMPORTED");
}

void run_find_cuda_target(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef command = cmake.command().name;
  const bool makes_target = command.starts_with("cuda_add_");
  Target& target = create_target(cmake, makes_target ? arguments[0].str() : "",
                                 arguments.take_front(position_of(arguments, "OPTIONS"))
                                     .drop_front(arguments[0].str() == "OPTIONS" ? 0 : 1));
  Traced flags = cmake.variables.get("CUDA_NVCC_FLAGS") + ";";
  const std::string build_type = cmake.get("CMAKE_BUILD_TYPE").str().upper();
  flags += cmake.get("CUDA_NVCC_FLAGS_" + build_type);
  bool applies = true;
  for (const Traced& option : after(arguments, "OPTIONS")) {
    if (llvm::is_contained({"DEBUG", "RELEASE", "MINSIZEREL", "RELWITHDEBINFO"}, option.str()))
      applies = option.str() == build_type;
    else if (applies)
      (flags += ";") += option;
  }
  if (command.ends_with("_ptx") || (command == "cuda_wrap_srcs" && arguments[1].str() == "PTX"))
    flags += ";-ptx";
  if (command.ends_with("_cubin")) flags += ";-cubin";
  if (!is_false_constant(cmake.get("CUDA_SEPARABLE_COMPILATION").str())) flags += ";-dc";
  target.find_cuda_flags = std::move(flags);
  target.properties.values["HOST_COMPILER"] = cmake.variables.get("CUDA_HOST_COMPILER");
  // FindCUDA passes on the host's standard and macros.
  target.properties.values["HOST_FLAGS"] = cmake.get("CMAKE_CXX_FLAGS");
  target.properties.change("INCLUDE_DIRECTORIES",
                           cmake.directory().properties.get("CUDA_INCLUDE_DIRECTORIES"), How::append,
                           cmake.guards);
  if (!makes_target && arguments.size() > 2 - (command == "cuda_wrap_srcs" ? 0 : 1))
    cmake.variables.set(arguments[command == "cuda_wrap_srcs" ? 2 : 0].str(), cmake.mark(Traced::kBenign));
}

void run_target_usage(Interpreter& cmake, Arguments arguments) {
  const std::string property = property_of(cmake.command().name).str();
  const std::vector<Properties*> targets = owners(cmake, "TARGET", arguments.consume_front());
  const How how = has_word(arguments, "BEFORE") ? How::prepend : How::append;
  if (property == "LINK_LIBRARIES") note_libraries(cmake);
  std::vector<Traced> own;
  std::vector<Traced> passed_on;
  llvm::StringRef scope = "PUBLIC";
  for (const Traced& item : arguments) {
    const llvm::StringRef word = item.str();
    if (llvm::is_contained({"PUBLIC", "PRIVATE", "INTERFACE"}, word)) {
      scope = word;
    } else if (!llvm::is_contained({"SYSTEM", "BEFORE", "AFTER"}, word)) {
      if (scope != "INTERFACE") own.push_back(item);
      if (scope != "PRIVATE") passed_on.push_back(item);
    }
  }
  if (!own.empty()) change(cmake, targets, property, property_value(cmake, property, own), how);
  if (!passed_on.empty())
    change(cmake, targets, "INTERFACE_" + property, property_value(cmake, property, passed_on), how);
}

void run_directory_usage(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef command = cmake.command().name;
  const How how = has_word(arguments, "BEFORE") ? How::prepend : How::append;
  while (!arguments.empty() && llvm::is_contained({"SYSTEM", "BEFORE", "AFTER"}, arguments[0].str()))
    arguments.consume_front();
  std::vector<Properties*> affected{&cmake.directory().properties};
  if (command == "add_definitions") {
    std::vector<Traced> flags = arguments.vec();
    for (Traced& flag : flags)
      if (flag.str().starts_with("/D")) flag = Traced("-") + flag.substr(1);
    return change(cmake, affected, "DEFINITION_FLAGS", join(flags, ";"), How::append);
  }
  // Unlike the others, this reaches the targets that the directory already has.
  if (command == "include_directories" && cmake.budget.spend(cmake.model.targets.size()))
    for (Target& target : cmake.model.targets)
      if (target.directory == &cmake.directory()) affected.push_back(&target.properties);
  const llvm::StringRef property = property_of(command);
  change(cmake, affected, property, property_value(cmake, property, arguments), how);
}

// cuda_add_cublas_to_target() and cuda_add_cufft_to_target().
void run_find_cuda_library(Interpreter& cmake, Arguments arguments) {
  const Traced library(llvm::StringRef(cmake.command().name).split("add_").second.split('_').first);
  for (const char* property : {"LINK_LIBRARIES", "INTERFACE_LINK_LIBRARIES"})
    change(cmake, owners(cmake, "TARGET", arguments[0]), property, library, How::append);
}

void run_remove_definitions(Interpreter& cmake, Arguments arguments) {
  Properties& properties = cmake.directory().properties;
  std::vector<Traced> flags = properties.get("DEFINITION_FLAGS").split("; ");
  cmake.budget.spend(flags.size() * arguments.size());
  llvm::erase_if(flags, [&](const Traced& flag) { return has_word(arguments, flag.assumed().str()); });
  properties.change("DEFINITION_FLAGS", join(flags, ";"), How::replace, cmake.guards);
}

void run_set_property(Interpreter& cmake, Arguments arguments) {
  const Arguments setting = after(arguments, "PROPERTY");
  if (setting.empty()) return;
  Traced value = join(setting.drop_front(), ";");
  if (arguments[0].str() == "CACHE" && setting[0].str() == "VALUE")
    cmake.variables.set(arguments[1].str(), value, Variables::kGlobal);
  if (arguments[0].str() == "CACHE" && setting[0].str() == "STRINGS")
    for (const Traced& choice : split_list(value))
      if (choice.str().equals_insensitive("cuda"))
        cmake.model.cuda_choices[arguments[1].str()] = choice.str();
  const Arguments head = arguments.take_front(position_of(arguments, "PROPERTY"));
  const How how = has_word(head, "APPEND")          ? How::append
                  : has_word(head, "APPEND_STRING") ? How::append_string
                                                    : How::replace;
  if (!head.empty())
    change(cmake, owners(cmake, head[0].str(), head.drop_front()), setting[0].str(), std::move(value), how);
}

void run_set_properties(Interpreter& cmake, Arguments arguments) {
  const bool of_targets = llvm::StringRef(cmake.command().name).contains("target");
  const std::vector<Properties*> found = owners(cmake, of_targets ? "TARGET" : "SOURCE",
                                                arguments.take_front(position_of(arguments, "PROPERTIES")));
  for (Arguments pairs = after(arguments, "PROPERTIES"); pairs.size() >= 2; pairs = pairs.drop_front(2))
    change(cmake, found, pairs[0].str(), pairs[1], How::replace);
  cmake.note_counted(after(arguments, "PROPERTIES"));
  const std::vector<Argument>& written = cmake.command().arguments;
  for (size_t i = 1; i < written.size(); ++i)
    if (written[i - 1].text.text() == "CUDA_ARCHITECTURES" && written[i].kind == Argument::Kind::unquoted)
      change(cmake, found, kUnquotedArchitectures, Traced(written[i].text), How::replace);
}

void run_get_property(Interpreter& cmake, Arguments arguments) {
  const Arguments property = after(arguments, "PROPERTY");
  if (property.empty()) return;
  std::optional<Traced> value =
      read_property(cmake, owners(cmake, arguments[1].str(), arguments[2]), property[0].str());
  if (property.size() > 1 && property[1].str() != "SET") value = cmake.mark(Traced::kBenign);
  const bool asks_if_set = property.size() > 1 && (!value || value->certain());
  cmake.variables.set(arguments[0].str(), asks_if_set ? Traced(value ? "1" : "0") : std::move(value));
}

void run_get_target_property(Interpreter& cmake, Arguments arguments) {
  cmake.variables.set(arguments[0].str(),
                      read_property(cmake, owners(cmake, "TARGET", arguments[1]), arguments[2].str()));
}

}  // namespace kernfit::builds::cmake
