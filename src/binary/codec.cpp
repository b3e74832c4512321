#include "binary/codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#define ZSTD_DISABLE_DEPRECATE_WARNINGS
#include <lz4.h>
#include <zstd.h>

namespace kernfit::binary {
namespace {

constexpr uint64_t kMaxBytesUnpackedAtOnce = 16 * kMiB;
constexpr int kMaxZstdWindowLog = 24;

using Buffer = llvm::MutableArrayRef<char>;
using ZstdContext = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

ZstdContext make_zstd_context() { return {ZSTD_createDCtx(), ZSTD_freeDCtx}; }

// Making a context asks the processor for its features, which in a virtual machine costs more than unpacking
// a small image. This one is for work that ends within a call.
ZSTD_DCtx* scratch_zstd_context() {
  thread_local const ZstdContext context = make_zstd_context();
  return context.get();
}

llvm::Error corrupt(llvm::StringRef cause) { return failure("corrupt compressed data: {0}", cause); }

// Each decoder's next() fills the buffer with the bytes that follow those of the call before.
class ZstdDecoder {
 public:
  explicit ZstdDecoder(llvm::StringRef packed) : in_{packed.data(), packed.size(), 0} {
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog);
  }

  llvm::Error next(Buffer buffer) {
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in_);
    if (ZSTD_isError(status)) return corrupt(ZSTD_getErrorName(status));
    return out.pos < out.size ? corrupt("it ends early") : llvm::Error::success();
  }

 private:
  ZstdContext context_ = make_zstd_context();
  ZSTD_inBuffer in_;
};

// The LZ4 library unpacks a raw block only as a whole. A block is a run of sequences, each some literal bytes
// and then a copy from at most 64 KiB back, so that much history is all that a piecewise decoder needs.
class Lz4Decoder {
 public:
  explicit Lz4Decoder(llvm::StringRef packed) : in_(packed) {}

  llvm::Error next(Buffer buffer) {
    for (char& byte : buffer) {
      if (literals_.empty() && copies_ == 0 && !start_sequence()) return corrupt("bad LZ4 sequence");
      if (literals_.empty()) {
        byte = history_[static_cast<uint16_t>(written_ - distance_)];
        --copies_;
      } else {
        byte = literals_.front();
        literals_ = literals_.drop_front();
      }
      history_[static_cast<uint16_t>(written_++)] = byte;
    }
    return llvm::Error::success();
  }

 private:
  uint8_t take_byte() {
    if (in_.empty()) return 0;
    const auto byte = static_cast<uint8_t>(in_.front());
    in_ = in_.drop_front();
    return byte;
  }

  uint64_t take_length(unsigned nibble) {
    uint64_t length = nibble;
    for (uint8_t more = nibble == 15 ? 255 : 0; more == 255; length += more) more = take_byte();
    return length;
  }

  bool start_sequence() {
    const uint8_t token = take_byte();
    literals_ = in_.take_front(take_length(token >> 4));
    in_ = in_.drop_front(literals_.size());
    if (in_.empty()) return !literals_.empty();
    distance_ = take_byte();
    distance_ |= take_byte() << 8;
    copies_ = take_length(token & 15) + 4;
    return distance_ != 0 && distance_ <= written_ + literals_.size();
  }

  llvm::StringRef in_;
  llvm::StringRef literals_;
  uint64_t copies_ = 0;
  unsigned distance_ = 0;
  uint64_t written_ = 0;
  std::string history_ = std::string(1 << 16, '\0');
};

template <class Decoder>
Input::Reader restarting_reader(llvm::StringRef packed, UnpackBudget& budget) {
  return [packed, &budget, decoder = std::shared_ptr<Decoder>(), position = uint64_t{0}](
             uint64_t offset, Buffer buffer) mutable -> llvm::Expected<size_t> {
    if (!decoder || offset < position) {
      decoder = std::make_shared<Decoder>(packed);
      position = 0;
    }
    if (llvm::Error error = budget.spend(offset - position + buffer.size())) return error;
    for (std::string skipped; position < offset; position += skipped.size()) {
      skipped.resize(std::min(offset - position, kMiB));
      if (llvm::Error error = decoder->next({skipped.data(), skipped.size()})) return error;
    }
    if (llvm::Error error = decoder->next(buffer)) return error;
    position += buffer.size();
    return buffer.size();
  };
}

llvm::Error unpack_whole(Codec codec, llvm::StringRef packed, Buffer buffer) {
  const size_t size = codec == Codec::zstd
                          ? ZSTD_decompressDCtx(scratch_zstd_context(), buffer.data(), buffer.size(),
                                                packed.data(), packed.size())
                          : LZ4_decompress_safe(packed.data(), buffer.data(), static_cast<int>(packed.size()),
                                                static_cast<int>(buffer.size()));
  return size == buffer.size() ? llvm::Error::success() : corrupt("it does not unpack to its stated size");
}

}  // namespace

Input unpack(Codec codec, llvm::StringRef packed, uint64_t size, UnpackBudget& budget) {
  if (codec == Codec::none) return Input::of_bytes(packed);
  if (size > kMaxBytesUnpackedAtOnce)
    return Input::seekable(codec == Codec::zstd ? restarting_reader<ZstdDecoder>(packed, budget)
                                                : restarting_reader<Lz4Decoder>(packed, budget),
                           size);
  const auto read_whole = [&](uint64_t, Buffer buffer) -> llvm::Expected<size_t> {
    if (llvm::Error error = budget.spend(size)) return error;
    if (llvm::Error error = unpack_whole(codec, packed, buffer)) return error;
    return size;
  };
  return Input::seekable(read_whole, size).copy(0, size);
}

std::optional<uint64_t> zstd_content_size(llvm::StringRef head) {
  const uint64_t size = ZSTD_getFrameContentSize(head.data(), head.size());
  if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR) return std::nullopt;
  return size;
}

// The bufferless calls need no window, however large a one the frame asks for.
std::string unpack_first_block(llvm::StringRef frame) {
  ZSTD_DCtx* const context = scratch_zstd_context();
  std::string block(kZstdBlockBytes, '\0');
  ZSTD_decompressBegin(context);
  size_t size = 0;
  while (size == 0) {
    const size_t wanted = ZSTD_nextSrcSizeToDecompress(context);
    if (wanted == 0 || wanted > frame.size()) return "";
    size = ZSTD_decompressContinue(context, block.data(), block.size(), frame.data(), wanted);
    frame = frame.drop_front(wanted);
  }
  block.resize(ZSTD_isError(size) ? 0 : size);
  return block;
}

std::optional<size_t> zstd_frame_size(llvm::StringRef bytes) {
  const size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
  return ZSTD_isError(size) ? std::nullopt : std::optional(size);
}

}  // namespace kernfit::binary
