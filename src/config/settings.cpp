#include "config/settings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>

#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "config/toml.h"
#include "flags/command_line.h"
#include "flags/stated_ranges.h"

namespace kernfit::config {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral kOwnFile = "kernfit.toml";
constexpr llvm::StringLiteral kPyproject = "pyproject.toml";

// toml++ recurses once for each part of a dotted key, so the length of a line also bounds the stack.
constexpr uint64_t kMaxLineBytes = 64 << 10;
constexpr uint64_t kMaxOwnFileBytes = kMaxLineBytes;
constexpr uint64_t kMaxPyprojectBytes = 1 << 20;

bool is_pyproject(StringRef file) { return llvm::sys::path::filename(file) == kPyproject; }

// `table` is a table of lists.
enum class Shape { one, path, list, table };

struct Key {
  llvm::StringLiteral name;
  Shape shape;
  llvm::StringLiteral example;
  llvm::StringLiteral also_meant_by;
};

constexpr Key kKeys[] = {
    {"gpu", Shape::list, R"(["RTX 4090", "8.0"])", "card cards arch target targets device devices"},
    {"toolkit", Shape::one, R"("12.4")", "cuda cuda-version nvcc"},
    {"driver", Shape::one, R"("550")", "min-driver oldest-driver"},
    {"select", Shape::list, R"(["accidental-double"])", "rules checks enable"},
    {"extend-select", Shape::list, R"(["unused-nolint"])", ""},
    {"ignore", Shape::list, R"(["unchecked-launch"])", "disable"},
    {"per-file-ignores", Shape::table, R"({"tests/" = ["unchecked-launch"]})", "per-file-ignore"},
    {"fix", Shape::one, R"("likely")", "fix-level"},
    {"range", Shape::list, "[1e-6, 1e6]", "magnitude magnitudes"},
    {"ranges", Shape::table, "{mass = [1e20, 1e31]}", "variable-ranges"},
    {"exclude", Shape::list, R"(["third_party/"])", "extend-exclude skip"},
    {"flags", Shape::list, R"(["-Iinclude", "-DNDEBUG"])", "extra-flags extra-args args nvcc-flags"},
    {"build-dir", Shape::path, R"("build")", "build compile-commands"},
    {"baseline", Shape::path, R"("kernfit-baseline.json")", ""},
};

std::string unknown_key(StringRef name, const toml::node& value) {
  std::vector<std::string> names;
  for (const Key& key : kKeys) names.push_back(key.name.str());
  std::vector<std::string> near = base::near_words(name, names, 1);
  const std::string dashed = llvm::join(llvm::split(name.lower(), '_'), "-");
  for (const Key& key : kKeys)
    if (!dashed.empty() && llvm::is_contained(llvm::split(key.also_meant_by, ' '), dashed))
      near = {key.name.str()};
  if (value.is_table() && near.empty())
    return formatted(
        "unknown table [{0}]; keys stand at the top of the settings, under no heading of their own", name);
  return formatted(
      "unknown key '{0}'; {1}", name,
      near.empty() ? "the keys are " + base::join_words(names) : "did you mean '" + near.front() + "'?");
}

// toml++ counts columns in code points.
StringRef from_column(StringRef line, unsigned column) {
  for (; column > 1 && !line.empty(); --column)
    line = line.drop_front().drop_while([](char c) { return (c & 0xC0) == 0x80; });
  return line;
}

// People write `driver = 550` without quotes. A version such as 525.60 is no number, so it is taken as
// written.
std::optional<std::string> text_of(const toml::node& value, const base::LineIndex& lines) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (!value.is_floating_point()) return std::nullopt;
  const toml::source_position start = value.source().begin;
  const StringRef rest = from_column(lines.line(start.line), start.column);
  return rest.take_front(rest.find_first_of(" \t,]#")).str();
}

std::optional<std::vector<std::string>> values_of(const toml::node& value, const Key& key,
                                                  const base::LineIndex& lines) {
  std::vector<std::string> values;
  if (const auto* list = value.as_array(); list && key.shape >= Shape::list) {
    for (const toml::node& item : *list) {
      const std::optional<std::string> text = text_of(item, lines);
      if (!text) return std::nullopt;
      values.push_back(*text);
    }
    return values;
  }
  const std::optional<std::string> text = text_of(value, lines);
  if (!text) return std::nullopt;
  if (key.name != "flags") return {{*text}};
  for (const flags::Traced& word : flags::split_words(flags::Traced(*text)))
    values.push_back(word.str().str());
  return values;
}

std::optional<Settings::Entry> entry_of(const toml::node& value, const Key& key,
                                        const base::LineIndex& lines) {
  if (key.shape != Shape::table) {
    const auto values = values_of(value, key, lines);
    return values ? std::optional(Settings::Entry{*values}) : std::nullopt;
  }
  if (!value.is_table()) return std::nullopt;
  Settings::Entry entry;
  for (const auto& [name, item] : *value.as_table()) {
    const auto values = values_of(item, key, lines);
    if (!values) return std::nullopt;
    entry.table[std::string(name.str())] = *values;
  }
  return entry;
}

// Another tool's pyproject.toml is none of our business, even if it is broken.
bool may_have_settings(const std::string& file, const base::FileStore& store) {
  if (!store.exists(file)) return false;
  if (!is_pyproject(file)) return true;
  const std::string text = store.read_or_empty(file);
  if (!StringRef(text).contains("kernfit")) return false;
  auto settings = llvm::expectedToOptional(read_settings(file, store));
  return settings ? !settings->file.empty() : StringRef(text).contains("tool.kernfit");
}

// Nothing unless each is a pair of magnitudes in order, for the project or under the name of a variable.
std::optional<std::vector<flags::StatedRange>> ranges_in(StringRef key, const Settings::Entry& entry) {
  std::vector<flags::StatedRange> ranges;
  for (const auto& [variable, pair] :
       key == "range" ? decltype(entry.table){{"", entry.values}} : entry.table) {
    flags::StatedRange& range = ranges.emplace_back(variable);
    const auto read = [](std::string text, double& number) {
      std::erase(text, '_');
      return !StringRef(text).getAsDouble(number) && std::isfinite(number);
    };
    const bool is_name =
        llvm::all_of(variable, [](char c) { return llvm::isAlnum(c) || c == '_' || c == ':'; });
    if (!is_name || pair.size() != 2 || !read(pair[0], range.least) || !read(pair[1], range.greatest) ||
        range.least < 0 || range.least > range.greatest)
      return std::nullopt;
  }
  return ranges;
}

// People also write "-I include" as one item of the list.
std::vector<std::string> flag_words(const Settings& settings) {
  std::vector<std::string> words;
  for (const StringRef item : settings.values("flags")) {
    const auto [option, value] = item.trim().split(' ');
    const auto pair = flags::group_arguments({option.str(), value.trim().str()});
    if (!value.empty() && pair.size() == 1)
      llvm::append_range(words, pair.front().words);
    else
      words.push_back(item.trim().str());
  }
  return words;
}

}  // namespace

std::vector<std::string> Settings::values(const std::string& key) const {
  return entries.contains(key) ? entries.at(key).values : std::vector<std::string>();
}

StringRef Settings::directory() const { return llvm::sys::path::parent_path(file); }

std::string find_settings(llvm::ArrayRef<std::string> paths, const base::FileStore& store) {
  std::vector<std::string> real;
  for (const std::string& path : paths) real.push_back(base::real_path(path));
  for (StringRef folder = real.front(); !folder.empty(); folder = llvm::sys::path::parent_path(folder)) {
    if (!llvm::all_of(real, [&](StringRef path) { return base::is_within(path, folder); })) continue;
    for (const StringRef name : {kOwnFile, kPyproject})
      if (std::string file = base::absolute_path(name, folder); may_have_settings(file, store)) return file;
  }
  return "";
}

bool is_settings_file(StringRef path) {
  return is_pyproject(path) || llvm::sys::path::filename(path) == kOwnFile;
}

llvm::Expected<Settings> read_settings(const std::string& file, const base::FileStore& store) {
  llvm::Expected<std::string> text =
      store.read(file, is_pyproject(file) ? kMaxPyprojectBytes : kMaxOwnFileBytes);
  if (!text) return text.takeError();
  return parse_settings(*text, base::absolute_path(file));
}

llvm::Expected<Settings> parse_settings(StringRef text, const std::string& file) {
  const std::string shown = base::display_path(file);
  if (text.contains('\0')) return failure("{0}: not UTF-8 text; save it as UTF-8", shown);
  if (llvm::any_of(llvm::split(text, '\n'), [](StringRef line) { return line.size() > kMaxLineBytes; }))
    return failure("{0}: a line is longer than the limit of {1} KiB", shown, kMaxLineBytes >> 10);
  // Repairing the encoding lets a stray byte in a comment pass.
  const std::string repaired = llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
  const base::LineIndex lines(repaired);
  const toml::parse_result parsed = toml::parse(repaired);
  if (!parsed)
    return failure("{0}:{1}: {2}", shown, parsed.error().source().begin.line, parsed.error().description());
  const toml::table* table = is_pyproject(file) ? parsed["tool"]["kernfit"].as_table() : &parsed.table();
  if (!table) return Settings();
  Settings settings{file};
  for (const auto& [written, value] : *table) {
    const StringRef name = written.str();
    const unsigned line = written.source().begin.line;
    const Key* key = llvm::find_if(kKeys, [&](const Key& known) { return known.name == name; });
    if (key == std::end(kKeys)) return failure("{0}:{1}: {2}", shown, line, unknown_key(name, value));
    auto entry = entry_of(value, *key, lines);
    if (entry && name.starts_with("range") && !ranges_in(name, *entry))
      return failure("{0}:{1}: '{2}' takes the least and the greatest magnitude{3}; write it as {2} = {4}",
                     shown, line, name, name == "ranges" ? " of each variable, or function::variable" : "",
                     key->example);
    if (!entry)
      return failure("{0}:{1}: '{2}' has the wrong type; write it as {2} = {3}", shown, line, name,
                     key->example);
    if (key->shape == Shape::path)
      entry->values.front() = base::absolute_path(entry->values.front(), settings.directory());
    entry->line = line;
    settings.entries[name.str()] = std::move(*entry);
  }
  return settings;
}

std::vector<std::string> compiler_flags(const Settings& settings, llvm::ArrayRef<std::string> given) {
  using About = flags::Argument::About;
  const bool given_targets = llvm::any_of(
      flags::group_arguments(given), [](const auto& argument) { return argument.about == About::targets; });
  std::vector<std::string> flags;
  for (flags::Argument& argument : flags::group_arguments(flag_words(settings))) {
    if (argument.about == About::targets && given_targets) continue;
    if (argument.about == About::path)
      argument.words.back() = base::absolute_path(argument.words.back(), settings.directory());
    llvm::append_range(flags, argument.words);
  }
  std::vector<flags::StatedRange> ranges;
  for (const auto& [key, entry] : settings.entries)
    if (key.starts_with("range")) llvm::append_range(ranges, *ranges_in(key, entry));
  if (!ranges.empty()) flags.push_back(flags::flag_for(ranges));
  llvm::append_range(flags, given);
  return flags;
}

}  // namespace kernfit::config
