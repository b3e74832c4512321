#pragma once

// One setting often feeds several commands, and not all of them can take a further target:
//
//     ARCH = -arch=sm_70
//     app: a.cu ; nvcc $(ARCH) $<
//     a.ptx: a.cu ; nvcc $(ARCH) -ptx $<
//
// Adding a flag to ARCH suits the first rule and breaks the second. Readers therefore note every value that
// reaches such a use, and no target is added beside the text that the value came from.

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>

#include "builds/uses_flags.h"
#include "flags/traced.h"
#include "flags/unit.h"

namespace kernfit::builds {

class SingleUses {
 public:
  // A number that a loop took from a list is left out: one more item is just one more turn.
  void note(llvm::ArrayRef<Traced> values);

  // Takes away the places for further targets that touch noted text.
  void restrict_edits(BuildTargets& targets) const;

 private:
  bool touches(const EditSite& site) const;

  llvm::DenseMap<const Document*, llvm::BitVector> bytes_;
};

// Takes the units of one file. Where a loop makes a build of each item of a list, a further item would add
// nothing to those builds, so their entries then take no neighbour.
void mark_lists_of_builds(llvm::MutableArrayRef<Unit> units);

}  // namespace kernfit::builds
