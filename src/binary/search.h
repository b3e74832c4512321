#pragma once

#include <map>
#include <string>

#include "base/span.h"
#include "binary/collector.h"

namespace kernfit::binary {

inline constexpr llvm::StringLiteral kLoadableSection = ".nv_fatbin";
inline constexpr llvm::StringLiteral kRelocatableSection = "__nv_relfatbin";

// Finds device code wherever it lies: containers, bare cubins, cubins in bare zstd frames, and PTX text.
// It passes over other bytes at the speed of memory, and reads in order, so that the input may be a stream.
class Search {
 public:
  // PTX without a kernel counts only under `keeps_any_ptx`: compilers and JIT libraries are full of such
  // scraps.
  Search(Input& input, Collector& collector, bool keeps_any_ptx)
      : input_(input), collector_(collector), keeps_any_ptx_(keeps_any_ptx) {}

  // Ranges must come in order.
  void run(base::Span range);

  // A stream's section names pass by before the table that points to them, so their places are remembered.
  llvm::StringRef section_name_at(uint64_t offset) const;
  // What began like device code and was not whole. That is damage only where device code is known to lie.
  const std::map<uint64_t, std::string>& broken() const { return broken_; }
  // The device linker leaves one when it is given only PTX.
  bool met_empty_container() const { return met_empty_container_; }
  // The bytes that whole containers took up within `range`, with allowance for padding.
  uint64_t bytes_explained(base::Span range) const;

 private:
  // Each returns the offset at which the search goes on.
  uint64_t examine(uint64_t offset);
  uint64_t take_container(uint64_t offset);
  uint64_t take_cubin(uint64_t offset);
  uint64_t take_packed_cubin(uint64_t offset);
  uint64_t take_ptx(uint64_t offset);
  uint64_t give_up(llvm::Error error);
  void note_broken(uint64_t offset, llvm::Error error);

  Input& input_;
  Collector& collector_;
  bool keeps_any_ptx_;
  bool met_empty_container_ = false;
  uint64_t position_ = 0;
  std::map<uint64_t, llvm::StringRef> section_names_;
  std::map<uint64_t, std::string> broken_;
  std::vector<base::Span> containers_;
};

}  // namespace kernfit::binary
