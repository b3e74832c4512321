// Finds the early return that does harm: a thread leaves before it has filled its slot of shared memory, and
// one that stays reads that slot.
//
//   if (i >= n) return;
//   s[t] = in[i];
//   __syncthreads();
//   if (t < 32) s[t] += s[t + 32];
//
// The bound is unknown, but the trace knows which threads pass it first. A read counts if every writer of its
// slot leaves before the reader does, and no test of anything unknown came between the write and the read.
#pragma once

#include "analysis/threads/trace.h"

namespace kernfit::analysis {

class Departures {
 public:
  explicit Departures(Trace& trace) : trace_(trace) {}

  // Threads that this branch picks by a bound leave the kernel.
  void leave(const Guard& guard);
  // The way taken depends on something unknown.
  void doubt() { writers_.clear(); }
  void write(const ThreadValue& address, const Threads& active);
  void read(const ThreadValue& address, const Threads& active, Access access);
  // A library call that takes a value from every thread of the block, under these branches.
  void gather(Access access, llvm::ArrayRef<Guard> guards);

 private:
  Trace& trace_;
  std::vector<Guard> exits_;
  llvm::DenseSet<const clang::VarDecl*> filled_otherwise_;  // before the first exit, or at unknown indices
  llvm::DenseMap<std::pair<const clang::VarDecl*, int64_t>, llvm::SmallVector<size_t, 1>> writers_;
};

}  // namespace kernfit::analysis
