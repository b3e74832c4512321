#pragma once

#include "catalog/features.h"
#include "rules/porting/project_text.h"

namespace kernfit::rules {

// A name in a file's text that the toolkit, or the library that it comes from, does not have.
struct NameUse {
  size_t token = 0;
  catalog::Api api;
  llvm::StringRef library;  // as in repairs.tsv
  // The spelling could mean nothing else. Otherwise the use counts only if a parse has reported it.
  bool is_certain = true;
  std::optional<report::Fix> fix;
  std::vector<llvm::StringRef> needs;  // as in repairs.tsv; the fix lacks their edits
};

// Finds such names in a project's files, whichever way their conditions go.
class NameUses {
 public:
  NameUses(ProjectText& project, catalog::Version toolkit) : project_(project), toolkit_(toolkit) {}

  // False for nearly every file that has none, which is then never split into tokens.
  bool may_be_in(llvm::StringRef text);

  std::vector<NameUse> in(const SourceText& source);

 private:
  const std::optional<catalog::Api>& missing(llvm::StringRef name);
  std::optional<NameUse> by_row(const SourceText& source, size_t token);
  std::optional<NameUse> by_catalog(const SourceText& source, size_t token);
  std::optional<NameUse> header(const SourceText& source, const SourceText::Directive& include);

  ProjectText& project_;
  catalog::Version toolkit_;
  llvm::StringMap<std::optional<catalog::Api>> missing_;
};

}  // namespace kernfit::rules
