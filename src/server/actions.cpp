#include "server/actions.h"

#include "base/error.h"
#include "server/silence.h"

namespace kernfit::server {
namespace {

using llvm::json::Array;
using llvm::json::Object;

bool has_proved_fix(const report::Finding& finding) {
  return finding.fix && !finding.fix->edits.empty() && finding.fix->safety <= report::Safety::rounding;
}

}  // namespace

Array quick_fixes(const std::string& file, lsp::Range range, const Review& review, View& view) {
  Array fixes;
  Array silences;
  const auto offer = [&](Array& list, const report::Finding& finding, const report::Fix& fix,
                         llvm::StringRef title, bool preferred) {
    if (auto edit = view.workspace_edit(fix))
      list.push_back(Object{{"title", llvm::join(llvm::split(base::printable(title), '\n'), " ")},
                            {"kind", "quickfix"},
                            {"diagnostics", Array{view.diagnostic(finding)}},
                            {"isPreferred", preferred},
                            {"edit", std::move(*edit)}});
  };
  bool can_fix_all = false;
  for (const report::Finding& finding : review.findings) {
    if (finding.where.file != file) continue;
    can_fix_all |= has_proved_fix(finding);
    const lsp::Range own = view.text(file).range(view.text(file).span(finding.where));
    if (own.end.line < range.start.line || own.start.line > range.end.line) continue;
    if (finding.fix)
      offer(fixes, finding, *finding.fix, heading_of(*finding.fix) + finding.fix->description,
            has_proved_fix(finding));
    if (const auto comment = silencing_fix(finding, view.text(file)))
      offer(silences, finding, *comment, formatted("Silence {0} here", info(finding.rule).name), false);
  }
  if (can_fix_all && !silences.empty())
    fixes.push_back(Object{{"title", kFixAllTitle},
                           {"kind", "quickfix"},
                           {"command", Object{{"title", kFixAllTitle},
                                              {"command", kFixAllCommand},
                                              {"arguments", Array{view.uri(file)}}}}});
  llvm::append_range(fixes, silences);
  return fixes;
}

}  // namespace kernfit::server
