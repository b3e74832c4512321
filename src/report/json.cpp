#include "base/files.h"
#include "report/report.h"

namespace kernfit::report {
namespace {

using llvm::json::OStream;

void write_location(OStream& json, const Location& where) {
  if (!where.file.empty()) json.attribute("file", json_text(base::relative_path(where.file)));
  if (where.line == 0) return;
  json.attribute("line", where.line);
  json.attribute("column", std::max(where.column, 1U));
}

void write_edit(OStream& json, const Edit& edit, Excerpts& excerpts) {
  const base::Position begin = excerpts.position(edit.file, edit.offset);
  const base::Position end = excerpts.position(edit.file, edit.offset + edit.length);
  write_location(json, {edit.file, begin.line, begin.column});
  json.attribute("end_line", end.line);
  json.attribute("end_column", end.column);
  json.attribute("offset", edit.offset);
  json.attribute("length", edit.length);
  json.attribute("text", json_text(edit.text));
  if (edit.creates) json.attribute("creates", true);
}

void write_fix(OStream& json, const Fix& fix, Excerpts& excerpts) {
  json.attribute("safety", to_string(fix.safety));
  json.attribute("description", json_text(fix.description));
  if (!fix.effect.empty()) json.attribute("effect", json_text(fix.effect));
  if (!fix.assumption.empty()) json.attribute("assumption", json_text(fix.assumption));
  json.attributeArray("edits", [&] {
    for (const Edit& edit : fix.edits) json.object([&] { write_edit(json, edit, excerpts); });
  });
}

void write_finding(OStream& json, const Finding& finding, Excerpts& excerpts) {
  json.attribute("rule", info(finding.rule).name);
  json.attribute("severity", to_string(severity_of(finding)));
  json.attribute("message", json_text(finding.message));
  write_location(json, finding.where);
  if (!finding.label.empty()) json.attribute("label", json_text(finding.label));
  if (finding.needs) json.attribute("needs", catalog::capability_string(*finding.needs));
  if (!finding.targets.empty())
    json.attributeArray("targets", [&] {
      for (const catalog::Target target : finding.targets) json.value(to_string(target));
    });
  if (!finding.cards.empty())
    json.attribute("gpus", llvm::json::Array(llvm::map_range(finding.cards, json_text)));
  json.attributeArray("notes", [&] {
    for (const Note& note : finding.notes)
      json.object([&] {
        json.attribute("message", json_text(note.text));
        write_location(json, note.where);
      });
  });
  if (finding.fix) json.attributeObject("fix", [&] { write_fix(json, *finding.fix, excerpts); });
}

}  // namespace

llvm::json::Value json_text(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

void write_members(const Report& report, OStream& json) {
  Excerpts excerpts(report.store);
  json.attribute("version", 1);
  json.attributeArray("findings", [&] {
    for (const Finding& finding : report.findings)
      json.object([&] { write_finding(json, finding, excerpts); });
  });
  for (const auto* field : llvm::json::sortedElements(report.fields))
    json.attribute(field->first, field->second);
}

void print_json(const Report& report, llvm::raw_ostream& out) {
  OStream json(out, /*IndentSize=*/2);
  json.object([&] { write_members(report, json); });
  out << '\n';
}

}  // namespace kernfit::report
