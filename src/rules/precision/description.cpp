#include "rules/precision/description.h"

#include <llvm/ADT/StringExtras.h>

namespace kernfit::rules {
namespace {

constexpr size_t kMostLines = 6;

// The least code around a site that holds a change. A rewrite may have replaced its parentheses too.
std::optional<Extent> changed_code(const Site& site, const Splices& splices, const Body& body) {
  for (const clang::Stmt* stmt = site.definition ? site.definition : &root_of(site, body);;
       stmt = body.parent(*stmt)) {
    const auto extent = extent_of(stmt->getSourceRange(), body.parsed());
    if (extent && llvm::any_of(splices, [&](const Splice& splice) { return extent->holds(splice.extent); }))
      return extent;
    if (!clang::isa_and_nonnull<clang::Expr>(body.parent(*stmt))) return std::nullopt;
  }
}

}  // namespace

std::string describe_change(const Group& group, const Splices& splices, const Body& body) {
  std::vector<std::string> lines;
  std::vector<Extent> shown;
  for (const Site* site : group.sites) {
    const auto extent = changed_code(*site, splices, body);
    if (!extent || llvm::is_contained(shown, *extent)) continue;
    shown.push_back(*extent);
    lines.push_back(brief(spliced_text(*extent, splices, body.parsed())));
    if (lines.size() > kMostLines) break;
  }
  // What is left lies in a macro's definition, in a declaration, or at the start of the function.
  for (const Splice& splice : splices) {
    if (lines.size() > kMostLines) break;
    if (llvm::any_of(shown, [&](const Extent& extent) { return extent.holds(splice.extent); })) continue;
    const std::string old = brief(text_of(splice.extent, body.parsed()));
    const std::string line = (old.empty() ? "at entry: " : old + " becomes ") + brief(splice.text);
    if (!llvm::is_contained(lines, line)) lines.push_back(line);
  }
  if (lines.size() > kMostLines) lines.back() = "...";
  return llvm::join(lines, "\n");
}

}  // namespace kernfit::rules
