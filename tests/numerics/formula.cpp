#include "formula.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cassert>
#include <numbers>

namespace kernfit::numerics {
namespace {

class Reader {
 public:
  Reader(llvm::StringRef text, std::vector<Input>& inputs) : text_(text), inputs_(inputs) {}

  Expr binary(size_t level = 0) {
    const std::vector<std::vector<Op>> levels = {
        {Op::less_equal, Op::greater_equal, Op::less, Op::greater, Op::equal, Op::not_equal},
        {Op::add, Op::subtract},
        {Op::multiply, Op::divide}};
    if (level == levels.size()) return unary();
    for (Expr left = binary(level + 1);;) {
      const auto op = llvm::find_if(levels[level], [&](Op each) { return take(operation(each).name); });
      if (op == levels[level].end()) return left;
      left = typed(*op, {left, binary(level + 1)});
    }
  }

 private:
  bool take(llvm::StringRef token) { return (text_ = text_.ltrim()).consume_front(token); }
  bool whole(const Expr& expr) const {
    return expr.op == Op::input && inputs_[expr.input].kind == Input::Kind::integer;
  }

  Expr typed(Op op, std::vector<Expr> operands) const {
    Expr result = apply(op, std::move(operands));
    result.wide = llvm::any_of(result.operands, [&](const Expr& part) { return part.wide || whole(part); });
    for (Expr& part : result.operands) part.wide |= whole(part);
    if (!llvm::all_of(result.operands, [](const Expr& part) { return part.op == Op::constant; }))
      return result;
    const double folded = operation(op).value({result[0].value, result.operands.back().value});
    return {.wide = result.wide, .value = result.wide ? folded : to_float(folded)};
  }

  Expr unary() {
    if (take("-")) return typed(Op::negate, {unary()});
    if (take("(")) return arguments().front();
    if (llvm::isDigit(text_.front())) return number();
    const llvm::StringRef name = text_.take_while(llvm::isAlnum);
    take(name);
    if (name == "pi") return constant(std::numbers::pi);
    if (take("(")) return typed(name == "int" ? Op::to_integer : *find_function(name), arguments());
    return variable(name);
  }

  std::vector<Expr> arguments() {
    std::vector<Expr> list{binary()};
    while (take(",")) list.push_back(binary());
    [[maybe_unused]] const bool closed = take(")");
    assert(closed);
    return list;
  }

  Expr number() {
    size_t length = 0;
    const double value = std::stod(text_.str(), &length);
    text_ = text_.drop_front(length);
    return text_.consume_front("f") ? Expr{.wide = false, .value = to_float(value)} : constant(value);
  }

  Expr variable(llvm::StringRef name) {
    const size_t index =
        llvm::find_if(inputs_, [&](const Input& each) { return each.name == name; }) - inputs_.begin();
    if (index == inputs_.size()) {
      Input& added = inputs_.emplace_back(Input{.name = name.str()});
      if (llvm::StringRef("ijknbh").contains(name)) {
        added.kind = Input::Kind::integer;
        added.range = Range::integers(name == "b" || name == "h" ? 0 : INT32_MIN, name == "b"   ? 255
                                                                                  : name == "h" ? UINT32_MAX
                                                                                                : INT32_MAX);
        added.growth = name != "b";
      }
      if (name == "d") added = {.name = "d", .kind = Input::Kind::wide, .range = Range()};
    }
    return input(index, name == "d");
  }

  llvm::StringRef text_;
  std::vector<Input>& inputs_;
};

}  // namespace

Formula::Formula(llvm::StringRef text, std::vector<Input> known)
    : inputs(std::move(known)), expr(Reader(text, inputs).binary()) {}

}  // namespace kernfit::numerics
