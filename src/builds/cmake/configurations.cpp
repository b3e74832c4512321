#include "builds/cmake/configurations.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "builds/uses_flags.h"

namespace kernfit::builds::cmake {
namespace {

constexpr size_t kMostPresetsLookedAt = 1000;
constexpr size_t kMostConfigurations = 32;

struct Preset {
  llvm::json::Object json;
  FileSpan text;
};

// The JSON parser keeps no positions, so a string is looked up after its key.
Traced traced_value(FileSpan preset, llvm::StringRef key, llvm::StringRef value) {
  const llvm::StringRef after_key =
      preset.text().substr(preset.text().find("\"" + key.str() + "\"")).substr(key.size() + 2);
  const size_t at = after_key.take_until([](char c) { return c == '}'; }).find("\"" + value.str() + "\"");
  if (at == llvm::StringRef::npos) return Traced(value);
  const FileSpan written = preset.slice(after_key.substr(at + 1, value.size()));
  record_literal(written, '"');
  return Traced(written);
}

// The object whose "name" is `name`, within `from`. Nowhere if the name is written with escapes.
FileSpan find_preset_text(FileSpan from, llvm::StringRef name) {
  const llvm::StringRef text = from.text();
  const auto step = [&](size_t at) { return int{text[at] == '{'} - int{text[at] == '}'}; };
  for (size_t at = text.find("\"name\""); at != llvm::StringRef::npos; at = text.find("\"name\"", at + 1)) {
    if (!text.substr(at + 6).ltrim(": \t\r\n").starts_with("\"" + name.str() + "\"")) continue;
    size_t end = at;
    for (int depth = 0; at > 0 && depth <= 0;) depth += step(--at);
    for (int depth = 0; end < text.size() && depth >= 0;) depth += step(end++);
    return from.slice(text.slice(at, end));
  }
  return {};
}

class PresetReader {
 public:
  PresetReader(llvm::StringRef source, Reading& reading) : source_(source), reading_(reading) {}

  void load(const std::string& path) {
    const Document* document = loaded_.size() < kMaxNesting && loaded_.insert(path).second
                                   ? reading_.open(path, Dialect::json)
                                   : nullptr;
    if (!document) return;
    auto json = base::parse_json(document->text(), path);
    if (!json)
      return llvm::handleAllErrors(json.takeError(), [&](const base::JsonError& error) {
        reading_.report({document, document->lines().offset({error.line, 1}), 1}, error.cause);
      });
    llvm::json::Object* top = json->getAsObject();
    if (!top) return;
    for (const llvm::StringRef file : strings(top->get("include")))
      load(base::absolute_path(file, document->directory()));
    llvm::json::Array* presets = top->getArray("configurePresets");
    FileSpan rest = whole(*document);
    for (size_t i = 0; presets && i < std::min(presets->size(), kMostPresetsLookedAt); ++i) {
      llvm::json::Object* preset = (*presets)[i].getAsObject();
      if (!preset || !preset->getString("name")) continue;
      const std::string name = preset->getString("name")->str();
      const FileSpan text = find_preset_text(rest, name);
      if (text) rest = rest.slice(text.after());
      if (!preset->getBoolean("hidden").value_or(false)) visible_.push_back(name);
      presets_.try_emplace(name, std::move(*preset), text);
    }
  }

  std::vector<Configuration> configurations() {
    std::vector<Configuration> result;
    std::set<std::map<std::string, std::string>> seen{{}};
    for (const std::string& name : visible_) {
      Configuration configuration{.name = "preset " + name};
      llvm::StringSet<> inherited;
      inherit(name, configuration, inherited);
      if (result.size() < kMostConfigurations && seen.insert(cuda_values(configuration)).second)
        result.push_back(std::move(configuration));
    }
    return result;
  }

 private:
  static std::vector<llvm::StringRef> strings(const llvm::json::Value* value) {
    if (value && value->getAsString()) return {*value->getAsString()};
    std::vector<llvm::StringRef> all;
    if (value && value->getAsArray())
      for (const llvm::json::Value& item : *value->getAsArray())
        if (item.getAsString()) all.push_back(*item.getAsString());
    return all;
  }

  static std::map<std::string, std::string> cuda_values(const Configuration& configuration) {
    std::map<std::string, std::string> values;
    for (const auto* map : {&configuration.cache, &configuration.environment})
      for (const auto& [name, value] : *map)
        if (name.contains("CUDA") || name.contains("GPU") || name.contains("ARCH") ||
            name.contains("TOOLCHAIN"))
          values[name.str()] = value.str();
    return values;
  }

  Traced expanded(Traced value, const Configuration& configuration) const {
    value = value.replaced("${sourceDir}", Traced(source_));
    for (const auto& [name, text] : configuration.environment)
      value = value.replaced("$env{" + name.str() + "}", text);
    return value.str().contains('$') ? Traced(Traced::kUnknown, value.origin_at(0)) : value;
  }

  void add_values(const Preset& preset, llvm::StringRef member, llvm::StringMap<Traced>& into,
                  const Configuration& configuration) const {
    const llvm::json::Object* values = preset.json.getObject(member);
    if (!values) return;
    for (const auto& [key, json] : *values) {
      const llvm::json::Value* value = json.getAsObject() ? json.getAsObject()->get("value") : &json;
      if (value && value->getAsBoolean()) into.try_emplace(key, *value->getAsBoolean() ? "TRUE" : "FALSE");
      if (value && value->getAsString())
        into.try_emplace(key, expanded(traced_value(preset.text, key, *value->getAsString()), configuration));
    }
  }

  // A preset's own values come first, then those of its parents in order.
  void inherit(llvm::StringRef name, Configuration& configuration, llvm::StringSet<>& done) const {
    const auto found = presets_.find(name);
    if (found == presets_.end() || done.size() > kMaxNesting || !done.insert(name).second) return;
    const Preset& preset = found->second;
    add_values(preset, "environment", configuration.environment, configuration);
    add_values(preset, "cacheVariables", configuration.cache, configuration);
    if (const auto toolchain = preset.json.getString("toolchainFile"))
      configuration.cache.try_emplace("CMAKE_TOOLCHAIN_FILE", expanded(Traced(*toolchain), configuration));
    for (const llvm::StringRef parent : strings(preset.json.get("inherits")))
      inherit(parent, configuration, done);
  }

  llvm::StringRef source_;
  Reading& reading_;
  llvm::StringSet<> loaded_;
  llvm::StringMap<Preset> presets_;
  std::vector<std::string> visible_;
};

}  // namespace

std::vector<Configuration> read_presets(llvm::StringRef source, Reading& reading) {
  PresetReader reader(source, reading);
  for (const char* name : {"/CMakePresets.json", "/CMakeUserPresets.json"}) reader.load(source.str() + name);
  return reader.configurations();
}

Configuration read_cache(const Document& cache) {
  Configuration configuration{.name = base::display_path(cache.path()),
                              .binary_directory = cache.directory().str()};
  const FileSpan all = whole(cache);
  for (const llvm::StringRef line : llvm::split(all.text(), '\n')) {
    const auto [key, value] = line.trim().split('=');
    if (line.starts_with("#") || line.starts_with("//") || !line.contains('=')) continue;
    configuration.cache[key.split(':').first] = value.empty() ? Traced() : Traced(all.slice(value));
  }
  const auto part = [&](const char* name) {
    return configuration.cache.lookup(formatted("CMAKE_CACHE_{0}_VERSION", name)).str().str();
  };
  configuration.cmake_version =
      catalog::parse_version(part("MAJOR") + "." + part("MINOR") + "." + part("PATCH"));
  return configuration;
}

}  // namespace kernfit::builds::cmake
