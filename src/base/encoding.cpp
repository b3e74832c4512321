#include "base/encoding.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/bit.h>
#include <llvm/Support/ConvertUTF.h>

#include <cstring>

namespace kernfit::base {
namespace {

llvm::ArrayRef<char> array_of(llvm::StringRef bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace

std::optional<std::string> decode(std::string bytes) {
  if (!llvm::hasUTF16ByteOrderMark(array_of(bytes))) return bytes;
  std::string text;
  return llvm::convertUTF16ToUTF8String(array_of(bytes), text) ? std::optional(std::move(text))
                                                               : std::nullopt;
}

std::string encode_like(llvm::StringRef text, llvm::StringRef model) {
  if (!llvm::hasUTF16ByteOrderMark(array_of(model))) return text.str();
  llvm::SmallVector<llvm::UTF16> units;
  llvm::convertUTF8ToUTF16String(text, units);
  llvm::UTF16 mark = 0;
  std::memcpy(&mark, model.data(), sizeof mark);
  if (mark == UNI_UTF16_BYTE_ORDER_MARK_SWAPPED)
    for (llvm::UTF16& unit : units) unit = llvm::byteswap(unit);
  return model.take_front(sizeof mark)
      .str()
      .append(reinterpret_cast<const char*>(units.data()), units.size_in_bytes());
}

}  // namespace kernfit::base
