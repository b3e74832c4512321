#include "rules/porting/texture_streams.h"

#include "base/file_kinds.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
constexpr size_t kNone = SourceText::kNone;

bool is_triple(const SourceText& source, size_t at, StringRef bracket) {
  return source[at] == bracket && source[at + 1] == bracket && source[at + 2] == bracket;
}

// Bindings for other languages find references by name too: PyCUDA, CuPy, JCuda, ManagedCuda.
bool binds_in_another_language(ProjectText& project, llvm::ArrayRef<std::string> names) {
  return llvm::any_of(project.all_files(), [&](const std::string& file) {
    const std::string code = base::has_extension(file, "py pyx java cs jl go rs hs")
                                 ? project.project().store.read_or_empty(file)
                                 : "";
    return (StringRef(code).contains_insensitive("texref") ||
            StringRef(code).contains_insensitive("surfref")) &&
           llvm::any_of(names, [&](StringRef name) { return StringRef(code).contains(name); });
  });
}

// Empty for any other word.
std::string name_in_header(StringRef word) {
  if (word == "CUtexref" || word == "CUsurfref")
    return word == "CUtexref" ? "bindlessTexRef" : "bindlessSurfRef";
  const bool is_about_references =
      word.consume_front("cu") &&
      base::starts_with_any(word, {"TexRef", "SurfRef", "ModuleGetTexRef", "ModuleGetSurfRef", "ModuleUnload",
                                   "ParamSetTexRef"});
  return is_about_references ? "bindless" + word.str() : "";
}

}  // namespace

bool has_only_blocking_streams(ProjectText& project, const std::set<std::string>& files) {
  const auto has_streams = [&](const std::string& file) {
    const StringRef text = project.file(file).bytes();
    return text.contains("tream_t") || text.contains("CUDAStream") || text.contains("CUstream");
  };
  const auto is_used = [&](StringRef word) { return !project.files_with(word).empty(); };
  return is_used("main") &&
         llvm::none_of(
             std::array{"cudaStreamNonBlocking", "CU_STREAM_NON_BLOCKING", "cudaStreamCreateWithFlags",
                        "cudaStreamCreateWithPriority", "getCurrentCUDAStream"},
             is_used) &&
         (llvm::none_of(files, has_streams) || is_used("cudaStreamCreate") || is_used("cuStreamCreate"));
}

bool LaunchText::names_stream() const {
  return configuration.size() == 4 &&
         !llvm::is_contained({"0", "NULL", "nullptr"}, source->text(configuration[3]));
}

std::vector<report::Edit> LaunchText::on_its_stream() const {
  const size_t end = source->end_offset(configuration.back().end - 1);
  if (configuration.size() < 4)
    return {source->insert(end, configuration.size() == 2 ? ", 0, bindless::on(0)" : ", bindless::on(0)")};
  if ((*source)[configuration[3].begin] == "bindless") return {};
  return {source->insert(source->offset(configuration[3].begin), "bindless::on("), source->insert(end, ")")};
}

std::optional<std::vector<LaunchText>> launches_in(ProjectText& project, const std::set<std::string>& files,
                                                   bool& uses_default_stream) {
  std::vector<LaunchText> launches;
  for (const std::string& file : files) {
    const SourceText& source = project.file(file);
    for (size_t i = 0; i < source.tokens().size(); ++i) {
      if (base::starts_with_any(source[i],
                                {"cudaLaunch", "cudaGraph", "cudaStreamBeginCapture", "cuLaunch"}) ||
          llvm::is_contained({"cub", "cusp", "mgpu", "par_nosync"}, source[i]) ||
          (source[i] == "par" && source[i + 1] != ","))
        return std::nullopt;
      uses_default_stream |= source[i] == "thrust";
      if (!is_triple(source, i, "<") || source[i - 1] == "operator") continue;
      LaunchText launch{&source, {{i + 3, i + 3}}};
      for (i += 3; i < source.tokens().size() && source[i] != ";" &&
                   !(is_triple(source, i, ">") && source[i + 3] != ">");
           ++i) {
        if (const size_t close = source[i] == "<" ? kNone : source.closing(i); close != kNone) i = close;
        if (source[i] == ",")
          launch.configuration.push_back({i + 1, i + 1});
        else
          launch.configuration.back().end = i + 1;
      }
      // A macro may stand for several parts, and a template's arguments may hold a comma.
      const auto has_bracket = [&](SourceText::Run part) {
        return source.text(part).count('<') % 2 == 1 && !source.text(part).contains('>');
      };
      if (launch.configuration.size() < 2 || launch.configuration.size() > 4 ||
          llvm::any_of(launch.configuration, has_bracket))
        return std::nullopt;
      launches.push_back(std::move(launch));
    }
  }
  return launches;
}

bool is_bound_by_name(ProjectText& project, llvm::ArrayRef<std::string> textures) {
  const auto is_used = [&](StringRef word) { return !project.files_with(word).empty(); };
  return ((is_used("cuModuleGetTexRef") || is_used("cuModuleGetSurfRef")) &&
          llvm::any_of(textures, [&](const std::string& name) { return is_used('"' + name + '"'); })) ||
         binds_in_another_language(project, textures);
}

std::optional<DriverPort> port_driver_calls(ProjectText& project) {
  std::set<std::string> files;
  for (const char* word :
       {"CUtexref", "CUsurfref", "cuModuleGetTexRef", "cuModuleGetSurfRef", "cuTexRefSetArray",
        "cuTexRefSetAddress", "cuTexRefSetAddress2D", "cuTexRefSetFlags", "cuTexRefSetFilterMode",
        "cuTexRefSetAddressMode", "cuTexRefSetFormat", "cuParamSetTexRef"})
    for (const std::string& file : project.files_with(word))
      // Code that loads the driver by hand declares these names itself.
      if (is_c_family(file) && !StringRef(file).ends_with("bindless_driver.h") &&
          !project.declares(project.file(file), "CUtexref"))
        files.insert(file);
  if (files.empty() || binds_in_another_language(project, std::string())) return std::nullopt;
  const std::string streams =
      has_only_blocking_streams(project, files) ? "BINDLESS_BLOCKING_STREAMS, " : "BINDLESS_ANY_STREAMS, ";
  DriverPort port;
  for (const std::string& file : files) {
    const SourceText& source = project.file(file);
    size_t first = kNone;
    for (size_t i = 0; i < source.tokens().size(); ++i) {
      const std::string name = name_in_header(source[i]);
      if (name.empty()) continue;
      if (base::starts_with_any(source[i],
                                {"cuTexRefGet", "cuSurfRefGet", "cuTexRefCreate", "cuTexRefDestroy"}))
        return std::nullopt;
      port.edits.push_back(source.replace({i, i + 1}, name));
      if (source[i].starts_with("cuModuleGet") && source[i + 1] == "(")
        port.edits.push_back(source.insert(source.end_offset(i + 1), streams));
      first = std::min(first, i);
      while (first > 0 && !source.is_inside(i, source.tokens()[first].branch)) --first;
    }
    if (first != kNone) port.users.emplace_back(&source, first);
  }
  return port;
}

}  // namespace kernfit::rules
