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
  // Leaves out a number that a loop took from a list, since a further item only adds an iteration.
  void note(llvm::ArrayRef<Traced> values);

  // Forbids adding a target beside any text that was noted.
  void restrict_edits(BuildTargets& targets) const;

 private:
  bool touches(const EditSite& site) const;

  llvm::DenseMap<const Document*, llvm::BitVector> bytes_;
};

// Takes the units of one file. In `for a in 70 80; do nvcc -arch=sm_$a`, a further number makes a third build
// and adds no target to the other two, so no target may be added beside these entries.
void restrict_loop_builds(llvm::MutableArrayRef<Unit> units);

}  // namespace kernfit::builds
