#include "server/silence.h"

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "config/nolint.h"

namespace kernfit::server {
namespace {

using llvm::StringRef;

enum class Syntax { c, python, xml, json, script };

Syntax syntax_of(StringRef file, StringRef text) {
  if (base::has_extension(file, base::kPythonExtensions)) return Syntax::python;
  if (base::has_extension(file, "json")) return Syntax::json;
  if (text.substr(base::bom_length(text)).ltrim().starts_with("<")) return Syntax::xml;
  return base::is_c_like(file) ? Syntax::c : Syntax::script;
}

}  // namespace

std::optional<report::Fix> silencing_fix(const report::Finding& finding, const Text& text) {
  const unsigned number = std::max(finding.where.line, 1U);
  const StringRef line = text.lines().line(number);
  const size_t start = text.lines().offset({number, 1});
  const std::string list = formatted("({0})", info(finding.rule).name);
  const auto insert = [&](size_t offset, std::string comment) {
    return report::Fix{
        .safety = report::Safety::safe,
        .edits = {{finding.where.file, offset, 0, std::move(comment), base::content_hash(text.bytes())}}};
  };
  const auto above = [&](StringRef open, StringRef close) {
    return insert(start, formatted("{0}{1}{2}NEXTLINE{3}{4}{5}", line.take_while(llvm::isSpace).ltrim('\t'),
                                   open, config::kMark, list, close, base::line_ending(text.bytes())));
  };

  Syntax syntax = syntax_of(finding.where.file, text.bytes());
  const StringRef so_far = text.bytes().take_front(start + line.size());
  // A line that ends inside a long string of Python is the kernel's.
  if (syntax == Syntax::python && (so_far.count(R"(""")") + so_far.count("'''")) % 2 == 1) syntax = Syntax::c;
  const bool goes_on = line.ends_with("\\");
  if (syntax == Syntax::c && goes_on)
    return insert(so_far.size() - 1, formatted(" /* {0}{1} */ ", config::kMark, list));
  if (syntax == Syntax::c) return insert(so_far.size(), formatted("  // {0}{1}", config::kMark, list));
  if (syntax == Syntax::python && !goes_on)
    return insert(so_far.size(), formatted("  # {0}{1}", config::kMark, list));
  if (syntax == Syntax::xml) return above("<!-- ", " -->");
  // At the end of its line, a comment would add spaces to a variable of make.
  if (syntax == Syntax::script && !text.lines().line(number - 1).ends_with("\\")) return above("# ", "");
  return std::nullopt;
}

}  // namespace kernfit::server
