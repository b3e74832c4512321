#include "rules/pages.h"

#include <llvm/Support/Path.h>

#include <algorithm>

#include "resources/rule_pages.h"

namespace kernfit::rules {

llvm::StringRef page(report::Rule rule) {
  for (const base::Resource& file : resources::rule_pages().files)
    if (llvm::sys::path::stem(file.name) == info(rule).name) return file.text();
  return {};
}

std::string summary(report::Rule rule) {
  std::string text = page(rule).split("\n\n").second.split("\n\n").first.str();
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace kernfit::rules
