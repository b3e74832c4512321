#include "check/submodules.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/shell_command.h"
#include "base/text.h"
#include "base/walk.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using llvm::StringRef;

struct Submodule {
  std::string name;  // its path in the repository
  std::string folder;
  report::Location where;
};

std::vector<Submodule> empty_submodules(const std::string& repository, const base::FileStore& store) {
  const std::string file = repository + "/.gitmodules";
  const std::string text = store.read_or_empty(file);
  std::vector<Submodule> found;
  for (const StringRef line : llvm::split(text, '\n')) {
    const auto [key, value] = line.split('=');
    const StringRef name = value.trim().trim('"');
    const std::string folder = base::absolute_path(name, repository);
    if (key.trim() != "path" || name.empty() || !base::list_directory(folder).empty()) continue;
    const base::Position position = base::LineIndex(text).position(name.data() - text.data());
    found.push_back(
        {name.str(), folder, {file, position.line, position.column, static_cast<unsigned>(name.size())}});
  }
  return found;
}

// Empty unless the finding stands at an #include.
std::string header_at(const report::Location& where, const base::FileStore& store) {
  const std::string text = store.read_or_empty(where.file);
  StringRef line = base::LineIndex(text).line(where.line).ltrim();
  line = line.consume_front("#") ? line.ltrim() : "";
  if (!line.consume_front("include")) return "";
  return line.ltrim().substr(1).take_until([](char c) { return c == '"' || c == '>'; }).str();
}

// By the header's own path, by its first folder as in <glm/glm.hpp>, or by an include folder of the build.
const Submodule* supplier_of(StringRef header, const report::Location& where,
                             llvm::ArrayRef<Submodule> submodules, const Sources& sources) {
  const std::string beside = base::absolute_path(header, llvm::sys::path::parent_path(where.file));
  for (const Submodule& submodule : submodules)
    if (base::is_within(beside, submodule.folder) || header.starts_with(submodule.name + "/") ||
        llvm::sys::path::filename(submodule.name)
            .equals_insensitive(llvm::sys::path::stem(header.split('/').first)))
      return &submodule;
  const Submodule* searched = nullptr;
  for (const Submodule& submodule : submodules)
    for (const flags::Unit& unit : sources.units)
      if (llvm::any_of(unit.flags.include_dirs,
                       [&](const std::string& dir) { return base::is_within(dir, submodule.folder); })) {
        if (searched && searched != &submodule) return nullptr;
        searched = &submodule;
      }
  return searched;
}

}  // namespace

void blame_missing_submodules(std::vector<report::Finding>& findings, const Sources& sources,
                              const base::FileStore& store) {
  std::map<std::string, std::vector<Submodule>> by_repository;
  llvm::MapVector<const Submodule*, std::vector<report::Finding>> blamed;
  llvm::erase_if(findings, [&](const report::Finding& finding) {
    if (finding.rule != report::Rule::incomplete_analysis || finding.where.line == 0) return false;
    // An archive of a repository has .gitmodules and no .git.
    StringRef top = finding.where.file;
    while (!top.empty() && !store.exists((top + "/.gitmodules").str()))
      top = llvm::sys::path::parent_path(top);
    if (top.empty()) return false;
    const auto [submodules, is_new] = by_repository.try_emplace(top.str());
    if (is_new) submodules->second = empty_submodules(top.str(), store);
    const std::string header = submodules->second.empty() ? "" : header_at(finding.where, store);
    const Submodule* supplier =
        header.empty() ? nullptr : supplier_of(header, finding.where, submodules->second, sources);
    if (supplier) blamed[supplier].push_back(finding);
    return supplier != nullptr;
  });
  for (const auto& [submodule, causes] : blamed) {
    report::Finding finding{
        report::Rule::incomplete_analysis,
        formatted("the submodule {0} is not checked out, so code that needs it is not checked",
                  submodule->name),
        submodule->where};
    finding.notes = {{"it is needed here", causes.front().where},
                     {formatted("run: git submodule update --init --recursive -- {0}",
                                base::shell_word(submodule->name))}};
    for (const report::Finding& cause : causes) llvm::append_range(finding.also_at, cause.also_at);
    findings.push_back(std::move(finding));
  }
}

}  // namespace kernfit::check
