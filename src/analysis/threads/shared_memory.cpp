#include "analysis/threads/shared_memory.h"

#include <clang/AST/ASTContext.h>

#include <bit>

namespace kernfit::analysis {
namespace {

uint32_t lane_bit(size_t thread) { return uint32_t{1} << (thread % kWarpSize); }

// Without the top bit, because DenseMap keeps the two largest keys for itself.
uint64_t offset_of(uint64_t unknown, const ThreadValue& address, size_t thread) {
  return (unknown + address.at(thread)) % (uint64_t{1} << 63);
}

// In bytes; 0 if the variable is no array of a known size.
int64_t row_size_of(const clang::VarDecl& array) {
  const clang::ASTContext& ast = array.getASTContext();
  const clang::ConstantArrayType* row = ast.getAsConstantArrayType(array.getType());
  while (row && row->getElementType()->isConstantArrayType())
    row = ast.getAsConstantArrayType(row->getElementType());
  return row && row->getElementType()->isScalarType() ? ast.getTypeSizeInChars(row).getQuantity() : 0;
}

}  // namespace

Fork fork_of(int first, int second, llvm::ArrayRef<Step> steps) {
  Fork fork;
  // A parent comes before its children.
  while (first != second) {
    if (first > second)
      fork.first = std::exchange(first, steps[first].parent);
    else
      fork.second = std::exchange(second, steps[second].parent);
  }
  fork.common = first;
  return fork;
}

bool are_alternatives(int first, int second, llvm::ArrayRef<Step> steps) {
  const Fork fork = fork_of(first, second, steps);
  if (fork.common < 0) return true;
  const auto* test = llvm::dyn_cast<clang::IfStmt>(steps[fork.common].stmt);
  return test && fork.first >= 0 && steps[fork.first].stmt == test->getThen();
}

void SharedMemory::add_hazard(const Use& first, Access second, size_t thread, bool is_exchange) {
  if (!seen_.insert({first.access.step, second.step * 2 + is_exchange}).second ||
      are_alternatives(first.access.step, second.step, trace_.steps))
    return;
  trace_.hazards.push_back({first.access, second, is_exchange, false,
                            std::countr_zero(first.lanes & ~lane_bit(thread)),
                            static_cast<int>(thread % kWarpSize)});
}

void SharedMemory::scatter(const ThreadValue& address, const Threads& active, Access access) {
  const uint32_t lanes = lanes_of(active, 0);
  if (!address.unknown.is_data || std::popcount(lanes) < 2) return;
  // A column that the lane chooses is its own.
  for (size_t lane = 1; lane < kWarpSize; ++lane)
    if (address.at(lane) != address.at(0)) return;
  scatters_.push_back(
      {address.shared, address.at(0), {access, lanes}, address.at(trace_.threads - 1) != address.at(0)});
}

void SharedMemory::read_scattered(const ThreadValue& address, const Threads& active, Access access) {
  if (!lanes_of(active, 0) || address.unknown.varies == Varies::by_lane) return;
  const size_t lane = std::countr_zero(lanes_of(active, 0));
  for (const Scatter& known : scatters_) {
    const int64_t offset = address.at(lane) - known.offset;
    if (known.array != address.shared || offset < 0 || offset >= row_size_of(*known.array)) continue;
    const size_t known_hazards = trace_.hazards.size();
    add_hazard(known.write, access, lane, /*is_exchange=*/true);
    if (trace_.hazards.size() > known_hazards)
      trace_.hazards.back().crosses_warps = trace_.threads > kWarpSize && !known.is_own_row;
  }
}

void SharedMemory::read(const ThreadValue& address, const Threads& active, Access access) {
  for (size_t thread = 0; thread < trace_.threads; ++thread)
    if (active[thread]) trace_.last_read[thread] = access.step;
  read_scattered(address, active, access);
  // An index from data may be any, so the first element stands for it if the lanes have just filled the
  // array.
  const bool is_gather = address.unknown.is_data && address.shared->getType()->isConstantArrayType();
  if (address.unknown.varies == Varies::by_lane && !is_gather) return;
  const size_t known_hazards = trace_.hazards.size();
  bool crosses_warps = is_gather && trace_.threads > kWarpSize;
  for (size_t thread = 0; thread < trace_.threads; ++thread) {
    auto& slots = warps_[thread / kWarpSize];
    if (!active[thread] || (slots.empty() && !is_thorough_)) continue;
    const Address key{address.shared, offset_of(is_gather ? 0 : address.unknown.id, address, thread)};
    if (const auto slot = slots.find(key); slot != slots.end() && slot->second.write.lanes &&
                                           !(slot->second.writers & lane_bit(thread)) &&
                                           (!is_gather || slot->second.is_one_of_many))
      add_hazard(slot->second.write, access, thread, /*is_exchange=*/true);
    if (!is_thorough_ || is_gather) continue;
    auto& reads = slots[key].reads;
    if (reads.empty() || reads.back().access.step != access.step) reads.push_back({access});
    reads.back().lanes |= lane_bit(thread);
    const uint32_t writers = address.unknown.varies == Varies::by_block ? writing_warps_.lookup(key) : 0;
    crosses_warps |= writers && !(writers & lane_bit(thread / kWarpSize));
  }
  for (Hazard& hazard : llvm::drop_begin(trace_.hazards, known_hazards)) hazard.crosses_warps = crosses_warps;
}

void SharedMemory::write(const ThreadValue& address, const Threads& active, Access access) {
  if (address.unknown.varies == Varies::by_lane) return scatter(address, active, access);
  for (size_t thread = 0; thread < trace_.threads; ++thread) {
    if (!active[thread]) continue;
    const Address key{address.shared, offset_of(address.unknown.id, address, thread)};
    Slot& slot = warps_[thread / kWarpSize][key];
    for (const Use& read : std::exchange(slot.reads, {}))
      if (read.lanes & ~lane_bit(thread)) add_hazard(read, access, thread, /*is_exchange=*/false);
    if (slot.write.access.step != access.step) slot.write = {access};
    slot.write.lanes |= lane_bit(thread);
    slot.writers |= lane_bit(thread);
    slot.is_one_of_many = address.numbers && std::popcount(lanes_of(active, thread / kWarpSize)) > 1;
    if (is_thorough_) writing_warps_[key] |= lane_bit(thread / kWarpSize);
  }
}

void SharedMemory::synchronise(const Threads& active, bool is_barrier) {
  for (size_t warp = 0; warp * kWarpSize < trace_.threads; ++warp)
    if (is_barrier || lanes_of(active, warp)) warps_[warp].clear();
  if (is_barrier || lanes_of(active, 0)) scatters_.clear();
  if (is_barrier) writing_warps_.clear();
}

void SharedMemory::forget_since(int step) {
  std::erase_if(scatters_, [&](const Scatter& known) { return known.write.access.step >= step; });
  for (auto& slots : warps_)
    for (Slot& slot : llvm::make_second_range(slots))
      if (slot.write.access.step >= step) slot.write = {};
}

}  // namespace kernfit::analysis
