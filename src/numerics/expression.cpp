#include "numerics/expression.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/ScopedPrinter.h>

#include <algorithm>
#include <charconv>

namespace kernfit::numerics {

bool same(const Expr& first, const Expr& second) {
  return first.op == second.op && first.value == second.value && first.named == second.named &&
         first.input == second.input && std::ranges::equal(first.operands, second.operands, same);
}

bool contains(const Expr& expr, llvm::function_ref<bool(const Expr&)> test) {
  return test(expr) ||
         std::ranges::any_of(expr.operands, [&](const Expr& part) { return contains(part, test); });
}

// As the source most likely has it, or else to eight digits.
static std::string constant_text(double value) {
  const std::string full = llvm::to_string(llvm::format("%.12g", value));
  double read = 0;
  const std::string text =
      llvm::to_float(full, read) && read == value ? full : llvm::to_string(llvm::format("%.8g", value));
  return text.find_first_of(".ein") == std::string::npos ? text + ".0" : text;
}

std::string to_text(const Expr& expr, llvm::ArrayRef<Input> inputs) {
  if (expr.op == Op::input) return inputs[expr.input].name;
  if (expr.op == Op::constant) return expr.wide ? constant_text(expr.value) : float_text(expr.value);
  const auto precedence = [&](const Expr* part) {
    while (part->op == Op::copy) part = &part->operands.front();
    if (part->op == Op::input) {
      const llvm::StringRef name = inputs[part->input].name;
      return name.take_until([](char c) { return c == '[' || c == '('; }).contains(' ') ? 0 : 3;
    }
    return part->op == Op::select || is_comparison(part->op) ? 0
           : is_sum(part->op)                                ? 1
           : is_product(part->op)                            ? 2
                                                             : 3;
  };
  const bool is_call = is_function(expr.op) || expr.op == Op::to_integer;
  std::vector<std::string> parts;
  for (const Expr& operand : expr.operands) {
    const bool is_loose =
        !is_call && expr.op != Op::copy && precedence(&operand) < precedence(&expr) + !parts.empty();
    parts.push_back(is_loose ? "(" + to_text(operand, inputs) + ")" : to_text(operand, inputs));
  }
  const std::string name = operation(expr.op).name.str();
  if (is_call) return name + "(" + llvm::join(parts, ", ") + ")";
  if (expr.op == Op::select) return parts[0] + " ? " + parts[1] + " : " + parts[2];
  return parts.size() == 1 ? name + parts[0] : llvm::join(parts, " " + name + " ");
}

int growth_of(Op op, llvm::ArrayRef<int> operands) {
  if (op == Op::multiply) return operands[0] + operands[1];
  if (op == Op::divide) return operands[0] - operands[1];
  if (op == Op::select) operands = operands.drop_front();
  const bool keeps_size = is_sum(op) || op == Op::fma || operation(op).family == Family::choice;
  return keeps_size ? std::ranges::max(operands) : 0;
}

int growth_of(const Expr& expr, llvm::ArrayRef<Input> inputs) {
  if (expr.operands.empty()) return expr.op == Op::input ? inputs[expr.input].growth : 0;
  llvm::SmallVector<int, 3> operands;
  for (const Expr& operand : expr.operands) operands.push_back(growth_of(operand, inputs));
  return growth_of(expr.op, operands);
}

bool is_extreme(double constant) {
  return constant != 0 && (std::abs(constant) < 0.999e-9 || std::abs(constant) > 1.001e9);
}

bool is_near_one(double constant) {
  return !is_float(constant) && std::abs(std::abs(constant) - 1) < 0.00099;
}

size_t size(const Expr& expr) {
  size_t nodes = 1;
  for (const Expr& part : expr.operands) nodes += size(part);
  return nodes;
}

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

bool scales_by_power_of_two(const Expr& expr) {
  const auto is_scale = [](const Expr& factor) {
    return factor.op == Op::constant && is_power_of_two(factor.value);
  };
  return is_product(expr.op) && (is_scale(expr[1]) || (expr.op == Op::multiply && is_scale(expr[0])));
}

template <class Real>
static std::string shortest_text(Real value) {
  if (std::isnan(value)) return "NaN";
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string float_text(double value) { return shortest_text(static_cast<float>(value)); }

std::string double_text(double value) { return shortest_text(value); }

}  // namespace kernfit::numerics
