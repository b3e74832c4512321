#include "base/text.h"

#include <llvm/Support/Unicode.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "report/report.h"

namespace kernfit::report {
namespace {

using Colour = llvm::raw_ostream::Colors;

constexpr size_t kExcerptBytes = 160;
constexpr size_t kBytesBeforeUnderline = 100;

// One line for the terminal, whose width can be measured.
std::string flatten(llvm::StringRef bytes) {
  std::string result;
  for (const char c : base::printable(bytes))
    result += c == '\t' ? "    " : std::string(1, c == '\n' ? ' ' : c);
  return result;
}

size_t width(llvm::StringRef text) {
  const int columns = llvm::sys::unicode::columnWidthUTF8(text);
  return columns < 0 ? text.size() : columns;
}

Colour colour_of(Severity severity) { return severity == Severity::error ? Colour::RED : Colour::YELLOW; }

class Printer {
 public:
  Printer(const Report& report, llvm::raw_ostream& out)
      : excerpts_(report.store, &report.quoted), out_(out) {}

  void finding(const Finding& finding) {
    unsigned last_line = finding.where.line;
    for (const Note& note : finding.notes) last_line = std::max(last_line, note.where.line);
    gutter_ = std::max<size_t>(2, std::to_string(last_line).size());

    const Severity severity = severity_of(finding);
    const Colour colour = colour_of(severity);
    paint(colour, formatted("{0}[{1}]", to_string(severity), info(finding.rule).name));
    paint(Colour::SAVEDCOLOR, ": " + flatten(finding.message));
    out_ << '\n';
    place(finding.where, finding.label, '^', colour);
    for (const Note& note : finding.notes) {
      remark("", note.text);
      place(note.where, "", '-', Colour::BLUE);
    }
    if (const auto& fix = finding.fix) remark(heading_of(*fix), fix->description);
    out_ << '\n';
  }

 private:
  void paint(Colour colour, llvm::StringRef text) {
    out_.changeColor(colour, /*Bold=*/true) << text;
    out_.resetColor();
  }

  void margin(llvm::StringRef number, llvm::StringRef mark) {
    paint(Colour::BLUE, std::string(gutter_ - number.size(), ' ') + number.str() + mark.str());
  }

  void remark(llvm::StringRef heading, llvm::StringRef text) {
    margin("", " = ");
    if (!heading.empty()) paint(Colour::GREEN, flatten(heading));
    for (auto [line, rest] = text.split('\n');; std::tie(line, rest) = rest.split('\n')) {
      out_ << base::printable(line.rtrim('\r')) << '\n';
      if (rest.empty()) break;
      out_.indent(gutter_ + 3);
    }
  }

  void place(const Location& where, llvm::StringRef label, char underline, Colour colour) {
    if (where.file.empty()) return;
    margin("", "--> ");
    out_ << flatten(base::display_path(where.file));
    if (where.line) out_ << ':' << where.line << ':' << std::max(where.column, 1U);
    out_ << '\n';
    const llvm::StringRef line = excerpts_.line(where);
    if (!line.empty()) excerpt(line, where, label, underline, colour);
  }

  void excerpt(llvm::StringRef line, const Location& where, llvm::StringRef label, char underline,
               Colour colour) {
    const size_t start = std::min<size_t>(std::max(where.column, 1U) - 1, line.size());
    const size_t first = line.size() > kExcerptBytes ? start - std::min(start, kBytesBeforeUnderline) : 0;
    const size_t last = first + kExcerptBytes;
    const std::string before = (first ? "..." : "") + flatten(line.slice(first, start));
    margin("", " |");
    out_ << '\n';
    margin(std::to_string(where.line), " | ");
    out_ << before << flatten(line.slice(start, last)) << (last < line.size() ? "..." : "") << '\n';
    if (where.length == 0 && label.empty()) return;
    margin("", " | ");
    const size_t marks = width(flatten(line.slice(start, std::min(last, start + where.length))));
    out_.indent(width(before));
    paint(colour,
          std::string(std::max<size_t>(marks, 1), underline) + (label.empty() ? "" : " " + flatten(label)));
    out_ << '\n';
  }

  Excerpts excerpts_;
  llvm::raw_ostream& out_;
  size_t gutter_ = 2;
};

}  // namespace

void print_text(const Report& report, llvm::raw_ostream& out) {
  out << base::printable(report.preface);
  Printer printer(report, out);
  for (const Finding& finding : report.findings) printer.finding(finding);
  out << base::printable(report.summary);
}

// One line for each finding, in the form that editors know from compilers.
void print_concise(const Report& report, llvm::raw_ostream& out) {
  out << base::printable(report.preface);
  for (const Finding& finding : report.findings) {
    const Severity severity = severity_of(finding);
    out << flatten(place_prefix(finding.where));
    out.changeColor(colour_of(severity), /*Bold=*/true) << to_string(severity) << ':';
    out.resetColor() << ' ' << flatten(finding.message) << " [" << info(finding.rule).name << ']';
    if (finding.fix && !finding.fix->edits.empty()) out << " (fix: " << to_string(finding.fix->safety) << ')';
    out << '\n';
  }
  out << base::printable(report.summary);
}

}  // namespace kernfit::report
