// Page faults are a fifth of a short job. These keep them few, in glibc's heap.
#pragma once

namespace kernfit::base {

// Makes the heap grow in one step, in huge pages, and never shrink.
void prepare_heap();

// After a fork: leaves the rest of the parent's last huge page, which would be copied in small pages.
void start_fresh_heap_page();

// While it lives, the free chunks amid the heap are taken. A forked process then allocates in pages of its
// own, and does not copy a page of its parent's for each chunk.
class FilledHeap {
 public:
  FilledHeap();
  FilledHeap(const FilledHeap&) = delete;
  FilledHeap& operator=(const FilledHeap&) = delete;
  ~FilledHeap();

 private:
  struct Chunk {
    Chunk* next;
  };

  Chunk* chunks_ = nullptr;
};

}  // namespace kernfit::base
