#include "builds/ide/visual_studio.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/ignored_setting.h"
#include "catalog/toolkits.h"

namespace kernfit::builds::ide {
namespace {

namespace path = llvm::sys::path;

int highest_capability(const BuildTargets& targets) {
  int highest = 0;
  for (const TargetEntry& entry : targets.entries)
    for (const catalog::Target pass : entry.passes) highest = std::max(highest, pass.capability);
  return highest;
}

}  // namespace

std::string resolve_windows_path(llvm::StringRef name, llvm::StringRef directory,
                                 const Documents& documents) {
  std::string file =
      base::absolute_path(path::convert_to_slash(name.trim("\" "), path::Style::windows), directory);
  if (documents.exists(file)) return file;
  llvm::StringRef found = file;
  while (!found.empty() && !documents.is_directory(found)) found = path::parent_path(found);
  std::string pattern = found.str();
  for (const char c : llvm::StringRef(file).substr(found.size()))
    pattern += llvm::isAlpha(c)               ? std::string{'[', llvm::toLower(c), llvm::toUpper(c), ']'}
               : llvm::isPunct(c) && c != '/' ? std::string{'\\', c}
                                              : std::string(1, c);
  const std::vector<std::string> matches =
      name.contains(':') ? std::vector<std::string>() : documents.glob(pattern);
  return matches.empty() ? file : matches.front();
}

std::string solution_directory(const Document& project, const Documents& documents) {
  constexpr int kMostLevelsUp = 4;
  llvm::StringRef directory = project.directory();
  for (int level = 0; level <= kMostLevelsUp && !directory.empty();
       ++level, directory = path::parent_path(directory))
    if (!documents.glob(directory.str() + "/*.sln").empty()) return directory.str();
  return project.directory().str();
}

Traced expand_macros(const Traced& text, llvm::function_ref<Traced(char, llvm::StringRef, FileSpan)> lookup) {
  const llvm::StringRef chars = text.str();
  Traced result;
  size_t done = 0;
  for (size_t open = chars.find('(', 1); open != llvm::StringRef::npos; open = chars.find('(', open + 1)) {
    if (chars[open - 1] != '$' && chars[open - 1] != '%') continue;
    size_t close = open;
    for (int depth = 0;
         close < chars.size() && (depth += int{chars[close] == '('} - int{chars[close] == ')'}) > 0;)
      ++close;
    const llvm::StringRef name = chars.slice(open + 1, close);
    const FileSpan where = text.origin_at(open - 1);
    result += text.substr(done, open - 1 - done);
    // A property function, such as $([System.IO.Path]::Combine(...)).
    result +=
        name.contains('(') ? Traced(Traced::kUnknown, where) : lookup(chars[open - 1], name.lower(), where);
    done = close + 1;
    open = close;
  }
  return result + text.substr(done);
}

std::vector<Traced> split_windows_words(const Traced& command) {
  // A backslash before a quote escapes it in code=\"sm_10,compute_10\", and elsewhere ends a folder.
  const Traced slashed = command.replaced("\\", Traced("/"));
  Traced text;
  size_t done = 0;
  for (size_t at = slashed.str().find("=/\""); at != llvm::StringRef::npos;
       at = slashed.str().find("=/\"", done)) {
    const size_t end = std::min(slashed.size(), slashed.str().find("/\"", at + 3));
    text += slashed.substr(done, at + 1 - done) + "[" + slashed.substr(at + 3, end - at - 3) + "]";
    done = end + 2;
  }
  return split_words(text + slashed.substr(done));
}

void add_macros_and_folders(std::vector<Traced>& words, const Traced& macros, const Traced& folders,
                            llvm::StringRef directory, const Documents& documents) {
  for (const Traced& macro : macros.split(";"))
    // The code is parsed with this machine's headers, so it must not take itself to be on Windows.
    if (!llvm::is_contained({"", "WIN32", "WIN64", "WINDOWS"}, macro.str().trim("_ \t\r\n")))
      words.push_back(Traced("-D") + macro.trim());
  for (const Traced& folder : folders.split(";"))
    if (folder.certain() && !folder.trim().empty())
      words.emplace_back("-I" + resolve_windows_path(folder.str(), directory, documents));
}

std::optional<Invocation> read_custom_step(const Traced& commands, llvm::StringRef directory,
                                           Reading& reading) {
  for (const Traced& line : commands.split("\r\n"))
    if (line.str().contains_insensitive("nvcc"))
      if (auto invocation = reading.read_command(split_windows_words(line), directory)) return invocation;
  return std::nullopt;
}

bool is_generated_by_cmake(const Document& project, const Documents& documents) {
  const llvm::StringRef text = project.text();
  return text.contains("CMAKE_INTDIR") || text.contains("CMakeFiles") || text.contains("ZERO_CHECK") ||
         text.contains_insensitive("cmake.exe") ||
         documents.exists(project.directory().str() + "/CMakeCache.txt");
}

void check_file_override(Build& build, const Unit& unit, const BuildTargets& project_targets,
                         FileSpan setting, const catalog::Platform& platform) {
  if (project_targets.origin != TargetOrigin::flags || unit.targets.origin != TargetOrigin::build_file ||
      build.generated)
    return;
  const int highest = highest_capability(unit.targets);
  if (highest == 0 || highest >= highest_capability(project_targets)) return;
  report::Finding finding = ignored_finding(
      setting.location(),
      formatted("the project's targets never reach {0}, which has its own", path::filename(unit.file)), unit);
  finding.notes.push_back({"the project's setting", project_targets.where});
  offer_fix(finding, "remove the file's own setting", {setting.with_its_lines().replaced_by("")});
  const auto is_lost = [&](const catalog::Image& image) {
    return !builds_all(project_targets, image) &&
           (!platform.toolkit || catalog::accepts(*platform.toolkit, image.target));
  };
  if (llvm::any_of(images_of(unit.targets), is_lost))
    mark_unsafe(finding, "the file is no longer built for its lower targets");
  build.findings.push_back(std::move(finding));
}

}  // namespace kernfit::builds::ide
