#include "base/jobs/heap.h"

#include <llvm/Support/Alignment.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses these names
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void __real_free(void* block);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace kernfit::base {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr size_t kAddressSpace = size_t{16} << 30;
constexpr size_t kGrowth = 8 * kHugePage;
// Larger blocks are glibc's, which maps each by itself and gives it back when it is freed.
constexpr size_t kLargestBlock = 4 << 20;

// Each block follows its size class. Classes are 16 bytes apart up to 1 KiB, and then four to a doubling.
// They have 8 bytes to spare beyond that, so that a block of a round size wastes nothing.
using SizeClass = size_t;
constexpr size_t kAlignment = 16;
constexpr unsigned kEvenBits = 10;
constexpr SizeClass kEvenClasses = (1 << kEvenBits) / kAlignment;

constexpr SizeClass class_for(size_t size) {
  const size_t beyond = std::max(size, sizeof(SizeClass)) - sizeof(SizeClass);
  if (beyond <= 1 << kEvenBits) return (beyond + kAlignment - 1) / kAlignment;
  const unsigned bit = std::bit_width(beyond - 1) - 1;
  return kEvenClasses + 1 + size_t{4} * (bit - kEvenBits) + ((beyond - 1) >> (bit - 2)) % 4;
}

constexpr size_t bytes_of(SizeClass size_class) {
  if (size_class <= kEvenClasses) return (size_class + 1) * kAlignment;
  const size_t step = size_class - kEvenClasses - 1;
  return ((5 + step % 4) << (kEvenBits - 2 + step / 4)) + kAlignment;
}

class Heap {
 public:
  void start() {
    if (!begin_) reserve();
    if (!begin_) return;
    own_ = begin_ + llvm::alignTo(top_ - begin_, kHugePage);
    top_ = own_ + kAlignment - sizeof(SizeClass);
    free_ = {};
  }

  bool holds(const void* block) const { return block >= begin_ && block < top_; }
  static size_t room_in(void* block) { return bytes_of(class_of(block)) - sizeof(SizeClass); }

  void* allocate(size_t size) {
    if (!begin_ || size > kLargestBlock) return __real_malloc(size);
    const SizeClass size_class = class_for(size);
    if (void* block = free_[size_class]) return free_[size_class] = *static_cast<void**>(block), block;
    if (top_ + bytes_of(size_class) > end_ && !grow()) return __real_malloc(size);
    void* block = std::exchange(top_, top_ + bytes_of(size_class)) + sizeof(SizeClass);
    class_of(block) = size_class;
    return block;
  }

  void release(void* block) {
    if (!holds(block))
      __real_free(block);
    else if (block >= own_)
      *static_cast<void**>(block) = std::exchange(free_[class_of(block)], block);
  }

 private:
  static SizeClass& class_of(void* block) { return static_cast<SizeClass*>(block)[-1]; }

  // Pages count against the limit on a worker's memory only once they are writable.
  void reserve() {
    void* space = mmap(nullptr, kAddressSpace + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED) return;
    begin_ = top_ = end_ =
        static_cast<char*>(space) + llvm::offsetToAlignedAddr(space, llvm::Align(kHugePage));
    madvise(begin_, kAddressSpace, MADV_HUGEPAGE);
  }

  bool grow() {
    if (end_ == begin_ + kAddressSpace || mprotect(end_, kGrowth, PROT_READ | PROT_WRITE) != 0) return false;
    end_ += kGrowth;
    return true;
  }

  char* begin_ = nullptr;
  char* own_ = nullptr;  // where what was inherited ends
  char* top_ = nullptr;
  char* end_ = nullptr;  // of the writable pages
  std::array<void*, class_for(kLargestBlock) + 1> free_{};
};

constinit Heap heap;

}  // namespace

void start_own_heap() { heap.start(); }

}  // namespace kernfit::base

using kernfit::base::heap;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void* __wrap_malloc(size_t size) { return heap.allocate(size); }

void __wrap_free(void* block) { heap.release(block); }

// LLVM asks in this way for each slab of the AST.
void* __real_aligned_alloc(size_t alignment, size_t size);
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return alignment <= kernfit::base::kAlignment ? heap.allocate(size) : __real_aligned_alloc(alignment, size);
}

void* __wrap_calloc(size_t count, size_t size) {
  const size_t bytes = llvm::SaturatingMultiply(count, size);
  if (bytes > kernfit::base::kLargestBlock) return __real_calloc(count, size);
  void* block = heap.allocate(bytes);
  return block ? std::memset(block, 0, bytes) : nullptr;
}

void* __wrap_realloc(void* block, size_t size) {
  if (block && !heap.holds(block)) return __real_realloc(block, size);
  const size_t room = block ? kernfit::base::Heap::room_in(block) : 0;
  if (block && size <= room) return block;
  void* larger = heap.allocate(size);
  if (larger && block) {
    std::memcpy(larger, block, room);
    heap.release(block);
  }
  return larger;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
