#include "analysis/threads/departures.h"

namespace kernfit::analysis {
namespace {

bool leaves_first(size_t thread, size_t other, const Guard& exit) {
  return thread > other && llvm::any_of(exit.slopes, [&](const Slope& slope) {
           const int64_t lead = (*slope.numbers)[thread] - (*slope.numbers)[other];
           return slope.rises == exit.side ? lead > 0 : lead < 0;
         });
}

}  // namespace

void Departures::leave(const Guard& guard) {
  if (guard.bound != Varies::by_block && !std::ranges::count(exits_, guard.branch, &Guard::branch))
    exits_.push_back(guard);
}

void Departures::write(const ThreadValue& address, const Threads& active) {
  if (exits_.empty() || address.unknown.id) return void(filled_otherwise_.insert(address.shared));
  for (size_t thread = 0; thread < trace_.threads; ++thread)
    if (active[thread]) writers_[{address.shared, address.at(thread)}].push_back(thread);
}

void Departures::read(const ThreadValue& address, const Threads& active, Access access) {
  if (writers_.empty() || address.unknown.id || filled_otherwise_.contains(address.shared) || trace_.unfilled)
    return;
  for (size_t thread = 0; thread < trace_.threads; ++thread) {
    const auto slot = active[thread] ? writers_.find({address.shared, address.at(thread)}) : writers_.end();
    if (slot == writers_.end()) continue;
    for (const Guard& exit : exits_)
      if (llvm::all_of(slot->second, [&](size_t writer) { return leaves_first(writer, thread, exit); }))
        return void(trace_.unfilled = {access, exit});
  }
}

void Departures::gather(Access access, llvm::ArrayRef<Guard> guards) {
  for (const Guard& guard : llvm::concat<const Guard>(exits_, guards))
    if (guard.bound != Varies::by_block && !trace_.unfilled) trace_.unfilled = {access, guard};
}

}  // namespace kernfit::analysis
