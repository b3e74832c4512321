// Workflow commands of GitHub Actions, one a line: "::error file=a.cu,line=3,col=5,title=rule::message".

#include <llvm/ADT/StringExtras.h>

#include <cstdlib>

#include "base/files.h"
#include "report/report.h"

namespace kernfit::report {
namespace {

// The runner decodes exactly these: the first three in a message, and all five in a property.
constexpr llvm::StringLiteral kEndsMessage = "%\r\n";
constexpr llvm::StringLiteral kEndsProperty = "%\r\n:,";

std::string escaped(llvm::StringRef text, llvm::StringRef special) {
  std::string result;
  for (const char c : base::printable(text))
    result += special.contains(c) ? "%" + llvm::toHex(llvm::StringRef(&c, 1)) : std::string(1, c);
  return result;
}

// GitHub takes a path from the root of the checkout, wherever the step runs.
std::string annotated_path(llvm::StringRef file) {
  const llvm::StringRef workspace(std::getenv("GITHUB_WORKSPACE"));
  const std::string root = workspace.empty() ? "" : base::real_path(workspace);
  return !root.empty() && base::is_within(file, root) ? file.substr(root.size()).ltrim('/').str()
                                                      : base::relative_path(file);
}

}  // namespace

// GitHub shows ten annotations of each kind for a step. Of the rest its log has the message alone.
void print_github(const Report& report, llvm::raw_ostream& out) {
  Excerpts excerpts(report.store, &report.quoted);
  for (const Finding& finding : report.findings) {
    const Location& where = finding.where;
    out << "::" << to_string(severity_of(finding)) << ' ';
    if (llvm::StringRef(where.file).starts_with("/")) {
      out << "file=" << escaped(annotated_path(where.file), kEndsProperty) << ',';
      if (where.line) out << "line=" << where.line << ",col=" << excerpts.character_column(where) << ',';
      if (where.line && where.length)
        out << "endColumn=" << excerpts.character_column(where, where.length) << ',';
    }
    out << "title=kernfit (" << info(finding.rule).name
        << ")::" << escaped(place_prefix(where) + full_message(finding), kEndsMessage) << '\n';
  }
}

}  // namespace kernfit::report
