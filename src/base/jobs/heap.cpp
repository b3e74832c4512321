#include "base/jobs/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace kernfit::base {
namespace {

constexpr size_t kHugePage = 2 << 20;

// The compiler would drop an allocation that nothing uses.
void* volatile last_block;

}  // namespace

void prepare_heap() {
  constexpr int kStep = 256 << 20;
  constexpr int kLargestFromHeap = 32 << 20;
  mallopt(M_TOP_PAD, kStep);
  mallopt(M_TRIM_THRESHOLD, 4 * kStep);
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  char* const start = static_cast<char*>(sbrk(0));
  last_block = std::malloc(kLargestFromHeap / 2);
  std::free(last_block);
  madvise(start, static_cast<char*>(sbrk(0)) - start, MADV_HUGEPAGE);
}

void start_fresh_heap_page() {
  last_block = std::malloc(kHugePage / 2);
  const auto top = reinterpret_cast<uintptr_t>(last_block);
  std::free(last_block);
  last_block = std::malloc(kHugePage - top % kHugePage);
}

FilledHeap::FilledHeap() {
  constexpr size_t kLargest = 64 << 10;
  constexpr size_t kLargestExactBin = 1024;
  constexpr size_t kAlignment = 16;
  const struct mallinfo2 heap = mallinfo2();
  const uintptr_t top = reinterpret_cast<uintptr_t>(sbrk(0)) - heap.keepcost;
  size_t left = heap.fordblks - heap.keepcost;
  for (size_t size = kLargest; size > 0; size = size > kLargestExactBin ? size / 2 : size - kAlignment)
    for (; left >= size; left -= size) {
      chunks_ = new (::operator new(size)) Chunk{chunks_};
      if (reinterpret_cast<uintptr_t>(chunks_) >= top) break;
    }
}

FilledHeap::~FilledHeap() {
  while (chunks_) ::operator delete(std::exchange(chunks_, chunks_->next));
}

}  // namespace kernfit::base
