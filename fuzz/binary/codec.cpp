// The piecewise LZ4 decoder must agree with the library on every block that the library takes.

#include "binary/codec.h"

#include <lz4.h>

using namespace kernfit::binary;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr int kMostBytes = 1 << 16;
  const llvm::StringRef packed(reinterpret_cast<const char*>(data), size);
  UnpackBudget budget(kMiB);
  unpack_first_block(packed);
  unpack(Codec::zstd, packed, 1024 * kMiB, budget).at(100, 1000);

  std::string plain(kMostBytes, '\0');
  const int count =
      LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()), kMostBytes);
  Input input = unpack(Codec::lz4, packed, 1024 * kMiB, budget);
  const llvm::StringRef ours = input.at(0, count > 0 ? count : kMostBytes);
  if (count > 0 && input.error().empty() && ours != llvm::StringRef(plain).take_front(count)) std::abort();
  return 0;
}
