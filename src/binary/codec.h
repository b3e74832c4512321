#pragma once

#include "binary/input.h"
#include "binary/limits.h"

namespace kernfit::binary {

enum class Codec { none, lz4, zstd };

// The `size` bytes that `packed` unpacks to. A small image is unpacked at once. A large one (NCCL has cubins
// of 130 MB) is unpacked as it is read, and again from its start for each step back, so read it in order.
// `packed` and `budget` must outlive the result. Corrupt data shows in its error().
Input unpack(Codec codec, llvm::StringRef packed, uint64_t size, UnpackBudget& budget);

// The most bytes that unpack_first_block reads or returns.
inline constexpr size_t kZstdBlockBytes = (128 << 10) + 32;

// The unpacked size that a zstd frame declares; absent if `head` starts no such frame.
std::optional<uint64_t> zstd_content_size(llvm::StringRef head);
// What the first block of a zstd frame unpacks to; empty if it is corrupt.
std::string unpack_first_block(llvm::StringRef frame);
// The packed size of the zstd frame that `bytes` starts with; absent unless all of it is there.
std::optional<size_t> zstd_frame_size(llvm::StringRef bytes);

}  // namespace kernfit::binary
