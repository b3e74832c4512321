#include "report/report.h"

#include "base/error.h"
#include "base/files.h"

namespace kernfit::report {

void print(const Report& report, Format format, llvm::raw_ostream& out, const Tool& tool) {
  switch (format) {
    case Format::text:
      return print_text(report, out);
    case Format::concise:
      return print_concise(report, out);
    case Format::json:
      return print_json(report, out);
    case Format::sarif:
      return print_sarif(report, tool, out);
    case Format::github:
      return print_github(report, out);
  }
}

std::string place_prefix(const Location& where) {
  if (where.file.empty()) return "";
  return base::display_path(where.file) +
         (where.line ? formatted(":{0}:{1}: ", where.line, std::max(where.column, 1U)) : ": ");
}

std::string full_message(const Finding& finding) {
  std::string text = finding.message;
  if (!finding.label.empty()) text += "\n" + finding.label;
  for (const Note& note : finding.notes) {
    text += "\n" + note.text;
    if (note.where.line)
      text += formatted(" ({0}:{1})", base::display_path(note.where.file), note.where.line);
  }
  if (finding.fix) text += "\n" + heading_of(*finding.fix) + finding.fix->description;
  std::erase(text, '\r');
  return base::printable(text);
}

}  // namespace kernfit::report
