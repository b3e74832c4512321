#include "embedded/values.h"

#include <algorithm>

namespace kernfit::embedded {

size_t Value::memory() const {
  size_t total = text.memory();
  for (const Value& item : items) total += sizeof(Value) + item.memory();
  return total;
}

void append(Value& value, const Value& more) {
  if (value.kind != Value::Kind::text && value.text.pieces().empty()) value.text.add_hole({});
  value.kind = Value::Kind::text;
  value.extent = std::max(value.extent, more.extent);
  if (more.kind != Value::Kind::text && more.text.pieces().empty())
    value.text.add_hole({});
  else
    value.text.add(more.text);
}

Value joined(const Value& value, const Value& separator) {
  if (value.kind != Value::Kind::list) return value;
  Value result{.kind = Value::Kind::text, .extent = value.extent};
  for (const Value& item : value.items) {
    if (&item != value.items.data()) append(result, separator);
    // A number in a list is a byte, as in `char text[64] = {0}`, not digits in the text.
    append(result, item.kind == Value::Kind::number ? Value{} : item);
  }
  return result;
}

bool is_length_of(const Token& number, const Text& text) {
  size_t value = 0;
  return !llvm::StringRef(number.text).consumeInteger(0, value) && !text.bytes().empty() &&
         value - text.bytes().size() <= 1;
}

Variable* Variables::find(llvm::StringRef name, size_t at) {
  const auto entry = current_.find(name);
  if (entry == current_.end()) return nullptr;
  std::vector<Variable*>& stack = entry->second;
  while (!stack.empty() && stack.back()->scope_end <= at) {
    const Variable::Origin origin = stack.back()->origin;
    stack.pop_back();
    if (stack.empty() || origin == Variable::Origin::declared) continue;
    Variable& outer = *stack.back();
    if (origin == Variable::Origin::assigned)
      stack.back() = &history_.emplace_back(Variable{.origin = outer.origin, .scope_end = outer.scope_end});
    else if (outer.value.kind == Value::Kind::list)
      outer.value.items.emplace_back();
    else
      append(outer.value, {});
  }
  return stack.empty() ? nullptr : stack.back();
}

Variable& Variables::set(llvm::StringRef name, Variable variable) {
  Variable& stored = history_.emplace_back(std::move(variable));
  current_[name].push_back(&stored);
  return stored;
}

}  // namespace kernfit::embedded
