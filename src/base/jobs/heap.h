// The heap of a worker. A forked process copies each page of its parent's that it writes to, and glibc's heap
// writes to the neighbours of every block that it hands out or takes back. This one leaves what it inherited
// alone. The linker sends malloc and its kin here (`--wrap`); outside workers they go on to glibc.
#pragma once

namespace kernfit::base {

// From here on this process allocates in pages of its own, and what it had before is never reused. It must
// have no other threads, then or later.
void start_own_heap();

}  // namespace kernfit::base
