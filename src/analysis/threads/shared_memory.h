#pragma once

#include <llvm/ADT/SmallVector.h>

#include "analysis/threads/trace.h"

namespace kernfit::analysis {

// Remembers who has used each slot of shared memory since the last synchronisation, and adds hazards to a
// trace.
class SharedMemory {
 public:
  // Unless `is_thorough`, it looks only for exchanges within a warp.
  SharedMemory(Trace& trace, bool is_thorough) : trace_(trace), is_thorough_(is_thorough) {}

  void read(const ThreadValue& address, const Threads& active, Access access);
  void write(const ThreadValue& address, const Threads& active, Access access);
  void synchronise(const Threads& active, bool is_barrier);
  // For the accesses of a path that does not go on to the code that follows.
  void forget_since(int step);

 private:
  struct Use {
    Access access;
    uint32_t lanes = 0;
  };
  struct Slot {
    Use write;
    uint32_t writers = 0;         // earlier ones too
    bool is_one_of_many = false;  // the write gave other lanes other slots
    llvm::SmallVector<Use, 1> reads;
  };
  // A write at indices from data, into the row of an array that starts at `offset`.
  struct Scatter {
    const clang::VarDecl* array;
    int64_t offset;
    Use write;
    bool is_own_row = false;  // each warp has another
  };
  using Address = std::pair<const clang::VarDecl*, uint64_t>;

  void add_hazard(const Use& first, Access second, size_t thread, bool is_exchange);
  void read_scattered(const ThreadValue& address, const Threads& active, Access access);
  void scatter(const ThreadValue& address, const Threads& active, Access access);

  Trace& trace_;
  bool is_thorough_;
  std::array<llvm::DenseMap<Address, Slot>, Threads().size() / kWarpSize> warps_;
  std::vector<Scatter> scatters_;                    // of the first warp
  llvm::DenseMap<Address, uint32_t> writing_warps_;  // since the last barrier
  llvm::DenseSet<std::pair<int, int>> seen_;         // the steps of hazards
};

}  // namespace kernfit::analysis
