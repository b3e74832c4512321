#pragma once

// Decides between the builds that compile a file, and gives a file that none compiles the flags of its
// neighbours.

#include "builds/eval/reading.h"

namespace kernfit::builds {

// A generator outranks what it generated, and a compile database outranks every build file, which then only
// says where the database's targets are written. Other builds are independent, and each keeps its units.
// Adds a finding where targets were set in a generated project to no effect.
std::vector<Unit> rank_units(std::vector<Build>& builds, std::vector<Unit> recorded,
                             std::vector<report::Finding>& findings);

// Finds the compiled file that is nearest to another in the tree.
class Neighbours {
 public:
  // `units` is sorted by file, and must outlive this.
  Neighbours(llvm::ArrayRef<Unit> units, const base::FileStore& store) : units_(units), store_(store) {}

  // Null if no unit lies in `project`. One that includes the file is preferred, and sets `includes_it`.
  const Unit* nearest(llvm::StringRef file, llvm::StringRef project, bool& includes_it);

 private:
  const llvm::StringSet<>& included_by(const std::string& file);

  llvm::ArrayRef<Unit> units_;
  const base::FileStore& store_;
  llvm::StringMap<llvm::StringSet<>> included_;
};

}  // namespace kernfit::builds
