#pragma once

#include <map>
#include <string>
#include <vector>

#include "builds/builds.h"
#include "builds/edit/target_edits.h"
#include "support/describe_targets.h"
#include "support/workspace.h"

namespace kernfit::test {

using Files = std::map<std::string, std::string>;

// "sm_86 compute_86" as images.
std::vector<catalog::Image> images(llvm::StringRef names);

// A repository with these files and a.cu, read for CUDA 12.4.
class Project : public Workspace {
 public:
  explicit Project(const Files& files);

  builds::BuildQuery query() const;
  builds::Builds builds() const;
  // The only unit of a file.
  flags::Unit unit(llvm::StringRef file = "a.cu") const;
  // Those of each unit of the file, joined by " | ".
  std::string targets(llvm::StringRef file = "a.cu") const;
  // Each as "file:line rule".
  std::vector<std::string> findings() const;
  // "file:line:column"
  std::string place(const report::Location& where) const;

  void apply(const builds::Edits& edits) const;
  // Applies the fix of the only finding.
  void fix() const;
};

// One build file, and the targets that it gives a.cu.
struct Case {
  const char* text;
  const char* targets;
};

// Also checks that CRLF and a byte order mark change nothing.
void expect_targets(llvm::StringRef name, llvm::StringRef before, std::initializer_list<Case> cases,
                    llvm::StringRef after = "");

}  // namespace kernfit::test
