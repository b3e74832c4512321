// SARIF 2.1.0. Section numbers are those of the OASIS standard.

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "base/files.h"
#include "report/report.h"

namespace kernfit::report {
namespace {

using llvm::StringRef;
using llvm::json::Array;
using llvm::json::Object;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kBase = "%SRCROOT%";

std::string uri_of(StringRef path) {
  std::string uri;
  for (const char c : path)
    uri += llvm::isAlnum(c) || StringRef("/-._~").contains(c) ? std::string(1, c)
                                                              : "%" + llvm::toHex(StringRef(&c, 1));
  return uri;
}

// A relative reference may not climb out of its base (3.10.2).
Object artifact(const std::string& file) {
  const std::string relative = base::relative_path(file);
  if (StringRef(relative).starts_with("../") || StringRef(relative).starts_with("/"))
    return Object{{"uri", "file://" + uri_of(file)}};
  return Object{{"uri", uri_of(relative)}, {"uriBaseId", kBase}};
}

// Braces would be placeholders (3.11.5), and "[a](b)" a link (3.11.6).
Object message(StringRef text) {
  const bool has_link = text.contains("](");
  std::string plain;
  for (const char c : base::printable(text)) {
    if (c == '{' || c == '}') plain += c;
    if (has_link && (c == '[' || c == ']')) plain += '\\';
    plain += c;
  }
  return Object{{"text", std::move(plain)}};
}

Object location(const Location& where, Excerpts& excerpts) {
  Object physical{{"artifactLocation", artifact(where.file)}};
  Object region{{"startLine", std::max(where.line, 1U)}};
  if (where.line) region["startColumn"] = excerpts.character_column(where);
  if (where.line && where.length) region["endColumn"] = excerpts.character_column(where, where.length);
  physical["region"] = std::move(region);
  return Object{{"physicalLocation", std::move(physical)}};
}

Object replacement(const Edit& edit, Excerpts& excerpts) {
  const base::Position begin = excerpts.position(edit.file, edit.offset);
  const base::Position end = excerpts.position(edit.file, edit.offset + edit.length);
  return Object{{"deletedRegion",
                 Object{{"startLine", begin.line},
                        {"startColumn", excerpts.character_column({edit.file, begin.line, begin.column})},
                        {"endLine", end.line},
                        {"endColumn", excerpts.character_column({edit.file, end.line, end.column})}}},
                {"insertedContent", Object{{"text", json_text(edit.text)}}}};
}

Object fix_object(const Fix& fix, Excerpts& excerpts) {
  std::map<std::string, Array> by_file;
  for (const Edit& edit : std::set(fix.edits.begin(), fix.edits.end()))
    by_file[edit.file].push_back(replacement(edit, excerpts));
  Array changes;
  for (auto& [file, replacements] : by_file)
    changes.push_back(
        Object{{"artifactLocation", artifact(file)}, {"replacements", std::move(replacements)}});
  return Object{{"description", message(heading_of(fix) + fix.description)},
                {"artifactChanges", std::move(changes)},
                {"properties", Object{{"safety", to_string(fix.safety)}}}};
}

Array related_locations(const Finding& finding, Excerpts& excerpts) {
  Array related;
  for (const Note& note : finding.notes) {
    if (note.where.file.empty()) continue;
    Object place = location(note.where, excerpts);
    place["id"] = related.size();
    place["message"] = message(note.text);
    related.push_back(std::move(place));
  }
  return related;
}

Object result_of(const Finding& finding, size_t rule_index, Excerpts& excerpts) {
  Object result{{"ruleId", info(finding.rule).name},
                {"ruleIndex", rule_index},
                {"level", to_string(severity_of(finding))},
                {"message", message(full_message(finding))}};
  // GitHub refuses a file in which any result has no location, so the working directory stands in.
  result["locations"] = Array{location(finding.where.file.empty() ? Location{"."} : finding.where, excerpts)};
  if (Array related = related_locations(finding, excerpts); !related.empty())
    result["relatedLocations"] = std::move(related);
  if (finding.fix && !finding.fix->edits.empty()) result["fixes"] = Array{fix_object(*finding.fix, excerpts)};
  Object properties;
  if (finding.needs) properties["needs"] = catalog::capability_string(*finding.needs);
  if (!finding.targets.empty())
    properties["targets"] =
        Array(llvm::map_range(finding.targets, [](catalog::Target target) { return to_string(target); }));
  if (!properties.empty()) result["properties"] = std::move(properties);
  return result;
}

Object rule_object(Rule rule, const Tool& tool) {
  Object object{{"id", info(rule).name},
                {"defaultConfiguration", Object{{"level", to_string(info(rule).severity)}}}};
  if (const StringRef page = tool.rule_page ? tool.rule_page(rule) : ""; !page.empty()) {
    object["shortDescription"] = message(tool.rule_summary(rule));
    object["help"] = Object{{"text", tool.rule_summary(rule)}, {"markdown", page}};
  }
  return object;
}

void write_run(llvm::json::OStream& json, const Report& report, const Tool& tool) {
  std::set<Rule> used;
  for (const Finding& finding : report.findings) used.insert(finding.rule);
  Array rules;
  for (const Rule rule : used) rules.push_back(rule_object(rule, tool));
  Object driver{{"name", "kernfit"}, {"rules", std::move(rules)}};
  if (!tool.version.empty()) driver["version"] = tool.version;
  json.attribute("tool", Object{{"driver", std::move(driver)}});
  const std::string here = base::absolute_path(".");
  json.attribute("originalUriBaseIds",
                 Object{{kBase, Object{{"uri", "file://" + uri_of(StringRef(here).rtrim('/')) + "/"}}}});
  json.attribute("columnKind", "unicodeCodePoints");
  Excerpts excerpts(report.store, &report.quoted);
  json.attributeArray("results", [&] {
    for (const Finding& finding : report.findings)
      json.value(result_of(finding, std::distance(used.begin(), used.find(finding.rule)), excerpts));
  });
}

}  // namespace

void print_sarif(const Report& report, const Tool& tool, llvm::raw_ostream& out) {
  llvm::json::OStream json(out, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("$schema", kSchema);
    json.attribute("version", "2.1.0");
    json.attributeArray("runs", [&] { json.object([&] { write_run(json, report, tool); }); });
  });
  out << '\n';
}

}  // namespace kernfit::report
