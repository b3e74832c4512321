#include "analysis/threads/values.h"

#include <clang/AST/Expr.h>
#include <llvm/ADT/Hashing.h>

#include <bit>

namespace kernfit::analysis {
namespace {

using namespace clang;

int zero_bits(int64_t number) { return std::countr_zero(static_cast<uint64_t>(number)); }

// Wraps where C++ would overflow, and gives 0 where it would trap: inactive threads compute too.
int64_t compute(BinaryOperatorKind operation, int64_t left, int64_t right) {
  const auto a = static_cast<uint64_t>(left);
  const auto b = static_cast<uint64_t>(right);
  // clang-format off
  switch (operation) {
    case BO_Add: return static_cast<int64_t>(a + b);
    case BO_Sub: return static_cast<int64_t>(a - b);
    case BO_Mul: return static_cast<int64_t>(a * b);
    case BO_Shl: return static_cast<int64_t>(a << (b % 64));
    case BO_Shr: return left >> (b % 64);
    case BO_Div: return right == 0 || left == INT64_MIN ? 0 : left / right;
    case BO_Rem: return right == 0 || left == INT64_MIN ? 0 : left % right;
    case BO_And: return left & right;
    case BO_Or: return left | right;
    case BO_Xor: return left ^ right;
    case BO_EQ: return left == right;
    case BO_NE: return left != right;
    case BO_LT: return left < right;
    case BO_GT: return left > right;
    case BO_LE: return left <= right;
    case BO_GE: return left >= right;
    default: return 0;
  }
  // clang-format on
}

ThreadValue value_of(std::vector<int64_t> numbers) {
  if (llvm::all_equal(numbers)) return {numbers.front()};
  return {.numbers = std::make_shared<const std::vector<int64_t>>(std::move(numbers))};
}

uint64_t hash_of(const ThreadValue& value) {
  return llvm::hash_combine(value.unknown.id, value.constant,
                            value.numbers ? llvm::hash_combine_range(*value.numbers) : llvm::hash_code(0));
}

bool has_same_object(const ThreadValue& first, const ThreadValue& second) {
  return first.shared == second.shared && first.local == second.local;
}

bool has_only_data(const ThreadValue& first, const ThreadValue& second) {
  return (!first.unknown.id || first.unknown.is_data) && (!second.unknown.id || second.unknown.is_data) &&
         (first.unknown.id || second.unknown.id);
}

// The known part of one value, with the rest of another.
ThreadValue with_base(ThreadValue known, const ThreadValue& base) {
  known.unknown = base.unknown;
  known.shared = base.shared;
  known.local = base.local;
  known.is_part = base.is_part;
  known.condition.reset();
  return known;
}

}  // namespace

uint32_t lanes_of(const Threads& threads, size_t warp) {
  static_assert(std::endian::native == std::endian::little);
  return std::bit_cast<std::array<uint32_t, Threads().size() / kWarpSize>>(threads)[warp];
}

Varies cut(const Threads& threads, const Threads& among, size_t count) {
  const Threads inside = threads & among;
  if (inside.none() || inside == among) return Varies::by_block;
  for (size_t warp = 0; warp * kWarpSize < count; ++warp)
    if (const uint32_t lanes = lanes_of(inside, warp); lanes && lanes != lanes_of(among, warp))
      return Varies::by_lane;
  return Varies::by_warp;
}

bool ThreadValue::same_as(const ThreadValue& other) const {
  return unknown.id == other.unknown.id && has_same_object(*this, other) && constant == other.constant &&
         (numbers == other.numbers || (numbers && other.numbers && *numbers == *other.numbers));
}

ThreadValue ThreadArithmetic::unknown(Varies varies, int zero_bits) {
  return {.unknown = {llvm::hash_value(++unknowns_), varies, zero_bits}};
}

ThreadValue ThreadArithmetic::each(llvm::function_ref<int64_t(size_t)> number) const {
  std::vector<int64_t> numbers(count_);
  for (size_t thread = 0; thread < count_; ++thread) numbers[thread] = number(thread);
  return value_of(std::move(numbers));
}

Varies ThreadArithmetic::known_part_varies(const ThreadValue& value) const {
  Varies result = Varies::by_block;
  std::optional<size_t> last;
  for (size_t thread = 0; value.numbers && thread < count_; ++thread) {
    if (!active_[thread]) continue;
    if (last && value.at(*last) != value.at(thread)) {
      if (*last / kWarpSize == thread / kWarpSize) return Varies::by_lane;
      result = Varies::by_warp;
    }
    last = thread;
  }
  return result;
}

int ThreadArithmetic::known_part_zero_bits(const ThreadValue& value) const {
  int64_t bits = value.constant;
  for (size_t thread = 0; value.numbers && thread < count_; ++thread)
    bits |= active_[thread] ? value.at(thread) : 0;
  return zero_bits(bits);
}

Varies ThreadArithmetic::varies(const ThreadValue& value) const {
  return std::max(value.unknown.varies, known_part_varies(value));
}

Varies ThreadArithmetic::varies(const Condition& condition) const {
  return std::max({condition.is_certain(active_) ? Varies::by_block : condition.doubt,
                   cut(condition.may_hold, active_, count_), cut(condition.may_fail, active_, count_)});
}

ThreadValue ThreadArithmetic::combine(BinaryOperatorKind operation, const ThreadValue& left,
                                      const ThreadValue& right) const {
  if (!left.numbers && !right.numbers) return {compute(operation, left.constant, right.constant)};
  std::vector<int64_t> numbers(count_);
  for (size_t thread = 0; thread < count_; ++thread)
    numbers[thread] = compute(operation, left.at(thread), right.at(thread));
  return value_of(std::move(numbers));
}

std::optional<ThreadValue> ThreadArithmetic::by_constant(BinaryOperatorKind operation,
                                                         const ThreadValue& value, int64_t constant) const {
  if (operation == BO_Shl || operation == BO_Shr)
    return by_constant(operation == BO_Shl ? BO_Mul : BO_Div, value, compute(BO_Shl, 1, constant));
  if (operation == BO_And) return by_constant(BO_Rem, value, compute(BO_Add, constant, 1));
  const auto [id, varies, zeros, is_data] = value.unknown;
  ThreadValue result;
  if (operation == BO_Mul) {
    result = combine(BO_Mul, value, {constant});
    if (constant)
      result.unknown = {id * constant, varies, std::min(64, zeros + zero_bits(constant)), is_data};
    return result;
  }
  // Division goes into each part alone if it leaves no remainder of the unknown one.
  const int shift = zero_bits(constant);
  if (constant <= 0 || constant != int64_t{1} << shift || zeros < shift) return std::nullopt;
  if (operation == BO_Rem) return combine(BO_And, value, {constant - 1});
  if (operation != BO_Div) return std::nullopt;
  result = combine(BO_Shr, value, {shift});
  result.unknown = {llvm::hash_combine(id, shift), varies, zeros - shift, is_data};
  return result;
}

ThreadValue ThreadArithmetic::compare(BinaryOperatorKind operation, const ThreadValue& left,
                                      const ThreadValue& right) {
  if (left.unknown.id == right.unknown.id && has_same_object(left, right))
    return combine(operation, left, right);
  const bool is_reversed = operation == BO_GT || operation == BO_LE;
  ThreadValue gap = apply(BO_Sub, is_reversed ? right : left, is_reversed ? left : right);
  // A multiple of 32 plus the lane is negative for all lanes or for none.
  const bool is_order = BinaryOperator::isRelationalOp(operation);
  const Varies index =
      known_part_varies(is_order ? combine(BO_Shr, gap, {std::min(gap.unknown.zero_bits, 62)}) : gap);
  Condition condition{Threads().set(), Threads().set(), std::max(index, gap.unknown.varies)};
  if (is_order && gap.unknown.varies < index) {
    condition.bound = index;
    condition.slopes = {{gap.numbers, operation == BO_GE || operation == BO_LE}};
  }
  return boolean(condition);
}

ThreadValue ThreadArithmetic::apply(BinaryOperatorKind operation, const ThreadValue& left,
                                    const ThreadValue& right) {
  if (left.is_known() && right.is_known()) return combine(operation, left, right);
  if (BinaryOperator::isComparisonOp(operation)) return compare(operation, left, right);
  if (BinaryOperator::isAdditiveOp(operation)) {
    ThreadValue sum = with_base(combine(operation, left, right), right.shared || right.local ? right : left);
    const uint64_t id =
        operation == BO_Add ? left.unknown.id + right.unknown.id : left.unknown.id - right.unknown.id;
    sum.unknown =
        id ? Unknown{id, std::max(left.unknown.varies, right.unknown.varies),
                     std::min(left.unknown.zero_bits, right.unknown.zero_bits), has_only_data(left, right)}
           : Unknown();
    sum.is_part = true;
    return sum;
  }
  if (operation == BO_Mul && left.as_constant()) return apply(operation, right, left);
  if (const auto constant = right.as_constant(); constant && !left.shared && !left.local)
    if (auto result = by_constant(operation, left, *constant)) return std::move(*result);
  const auto zeros = [&](const ThreadValue& value) {
    return std::min(value.unknown.zero_bits, known_part_zero_bits(value));
  };
  const int zero_bits = operation == BO_Mul   ? std::min(64, zeros(left) + zeros(right))
                        : operation == BO_And ? std::max(zeros(left), zeros(right))
                                              : 0;
  return {.unknown = {llvm::hash_combine(operation, hash_of(left), hash_of(right)),
                      std::max(varies(left), varies(right)), zero_bits,
                      has_only_data(left, right) && !left.numbers && !right.numbers}};
}

ThreadValue ThreadArithmetic::wrapped(const ThreadValue& value, unsigned bits, bool is_signed) const {
  if (!value.is_known() || bits >= 64) return value;
  const auto wrap = [&](size_t thread) {
    return is_signed ? llvm::SignExtend64(value.at(thread), bits)
                     : value.at(thread) & ((int64_t{1} << bits) - 1);
  };
  if (!value.numbers) return {wrap(0)};
  for (size_t thread = 0; thread < count_; ++thread)
    if (wrap(thread) != value.at(thread)) return each(wrap);
  return value;
}

Condition ThreadArithmetic::truth(const ThreadValue& value) const {
  if (value.condition) return *value.condition;
  if (!value.is_known()) return {Threads().set(), Threads().set(), varies(value)};
  Threads holds;
  if (value.constant) holds.set();
  for (size_t thread = 0; value.numbers && thread < count_; ++thread) holds[thread] = value.at(thread) != 0;
  return {holds, ~holds};
}

Condition ThreadArithmetic::both(const Condition& left, const Condition& right) const {
  const bool doubts_both = !left.is_certain(active_) && !right.is_certain(active_);
  std::vector<Slope> slopes = left.slopes;
  llvm::append_range(slopes, right.slopes);
  return {left.may_hold & right.may_hold, left.may_fail | right.may_fail,
          doubts_both ? std::max(varies(left), varies(right)) : std::max(left.doubt, right.doubt),
          std::max(left.bound, right.bound), std::move(slopes)};
}

Condition ThreadArithmetic::negated(Condition condition) {
  std::swap(condition.may_hold, condition.may_fail);
  for (Slope& slope : condition.slopes) slope.rises = !slope.rises;
  return condition;
}

ThreadValue ThreadArithmetic::boolean(const Condition& condition) {
  if (condition.is_certain(active_)) return each([&](size_t thread) { return condition.may_hold[thread]; });
  ThreadValue value = unknown(varies(condition));
  value.condition = std::make_shared<const Condition>(condition);
  return value;
}

ThreadValue ThreadArithmetic::either(const ThreadValue& first, const ThreadValue& second, Varies choice) {
  const ThreadValue gap = combine(BO_Sub, second, first);
  ThreadValue result = with_base(first, has_same_object(first, second) ? first : ThreadValue());
  result.unknown =
      unknown(std::max({choice, first.unknown.varies, second.unknown.varies, known_part_varies(gap)}),
              std::min({first.unknown.zero_bits, second.unknown.zero_bits, known_part_zero_bits(gap)}))
          .unknown;
  result.unknown.is_data = has_only_data(first, second) && !gap.numbers;
  return result;
}

ThreadValue ThreadArithmetic::merged(const ThreadValue& first, const Threads& in_first,
                                     const ThreadValue& second, const Threads& in_second, Varies choice) {
  if (first.same_as(second)) return first;
  if ((in_first & in_second).any() || first.unknown.id != second.unknown.id ||
      !has_same_object(first, second))
    return either(first, second, choice);
  return with_base(each([&](size_t thread) { return (in_first[thread] ? first : second).at(thread); }),
                   first);
}

}  // namespace kernfit::analysis
