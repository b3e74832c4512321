#include "catalog/guards.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

using llvm::StringRef;
using Value = int64_t;

constexpr llvm::StringLiteral kSwitchPrefix = "_NV_TARGET_BOOL___NV_";
constexpr int kMaxDepth = 200;

struct Operator {
  llvm::StringLiteral spelling;
  int precedence;
  Value (*apply)(Value, Value);
};

// Longer spellings first. Arithmetic wraps, and division by zero gives zero.
constexpr Operator kOperators[] = {
    {"||", 1, [](Value a, Value b) -> Value { return a || b; }},
    {"&&", 2, [](Value a, Value b) -> Value { return a && b; }},
    {"==", 6, [](Value a, Value b) -> Value { return a == b; }},
    {"!=", 6, [](Value a, Value b) -> Value { return a != b; }},
    {"<=", 7, [](Value a, Value b) -> Value { return a <= b; }},
    {">=", 7, [](Value a, Value b) -> Value { return a >= b; }},
    {"<<", 8, [](Value a, Value b) -> Value { return static_cast<uint64_t>(a) << (b & 63); }},
    {">>", 8, [](Value a, Value b) -> Value { return a >> (b & 63); }},
    {"|", 3, [](Value a, Value b) -> Value { return a | b; }},
    {"^", 4, [](Value a, Value b) -> Value { return a ^ b; }},
    {"&", 5, [](Value a, Value b) -> Value { return a & b; }},
    {"<", 7, [](Value a, Value b) -> Value { return a < b; }},
    {">", 7, [](Value a, Value b) -> Value { return a > b; }},
    {"+", 9, [](Value a, Value b) -> Value { return static_cast<uint64_t>(a) + b; }},
    {"-", 9, [](Value a, Value b) -> Value { return static_cast<uint64_t>(a) - b; }},
    {"*", 10, [](Value a, Value b) -> Value { return static_cast<uint64_t>(a) * b; }},
    {"/", 10, [](Value a, Value b) -> Value { return b ? static_cast<__int128>(a) / b : 0; }},
    {"%", 10, [](Value a, Value b) -> Value { return b ? static_cast<__int128>(a) % b : 0; }},
};

// Evaluates a condition for every target at once, by precedence climbing.
class Evaluator {
 public:
  using Values = std::vector<Value>;  // in the order of all_targets()

  Evaluator(StringRef text, bool calls_give) : rest_(text), calls_give_(calls_give) {}

  std::optional<Values> whole() {
    Values values = conditional(0);
    return failed_ || !rest_.trim().empty() ? std::nullopt : std::optional(std::move(values));
  }

 private:
  template <class Function>
  static Values for_each_target(Function value) {
    Values values;
    for (const TargetInfo& info : all_targets()) values.push_back(value(info.target));
    return values;
  }

  static Values constant(Value value) { return Values(all_targets().size(), value); }

  bool take(StringRef token) { return (rest_ = rest_.ltrim()).consume_front(token); }

  StringRef take_word() {
    const StringRef word = (rest_ = rest_.ltrim()).take_while(base::is_word_byte);
    rest_ = rest_.drop_front(word.size());
    failed_ |= word.empty();
    return word;
  }

  Values conditional(int depth) {
    Values values = binary(1, depth);
    if (failed_ || !take("?")) return values;
    const Values then = conditional(depth + 1);
    failed_ |= !take(":");
    const Values otherwise = conditional(depth + 1);
    for (auto [value, a, b] : llvm::zip(values, then, otherwise)) value = value ? a : b;
    return values;
  }

  Values binary(int lowest, int depth) {
    Values left = operand(depth);
    while (!failed_) {
      const Operator* next = llvm::find_if(
          kOperators, [&](const Operator& op) { return rest_.ltrim().starts_with(op.spelling); });
      if (next == std::end(kOperators) || next->precedence < lowest) break;
      take(next->spelling);
      const Values right = binary(next->precedence + 1, depth + 1);
      for (auto [a, b] : llvm::zip(left, right)) a = next->apply(a, b);
    }
    return left;
  }

  Values operand(int depth) {
    failed_ |= depth > kMaxDepth;
    if (failed_) return constant(0);
    for (const char sign : {'!', '-', '+', '~'}) {
      if (!take({&sign, 1})) continue;
      Values values = operand(depth + 1);
      for (Value& value : values)
        value = sign == '!'   ? !value
                : sign == '~' ? ~value
                : sign == '+' ? value
                              : -static_cast<uint64_t>(value);
      return values;
    }
    if (!take("(")) return named(take_word());
    Values values = conditional(depth + 1);
    failed_ |= !take(")");
    return values;
  }

  Values named(StringRef word) {
    if (!word.empty() && llvm::isDigit(word.front())) {
      uint64_t number = 0;
      failed_ |= word.rtrim("uUlL").getAsInteger(0, number);
      return constant(number);
    }
    if (word == "defined") {
      const bool bracketed = take("(");
      const StringRef macro = take_word();
      failed_ |= bracketed && !take(")");
      return for_each_target([&](Target target) { return macro_value(macro, target).has_value(); });
    }
    if (!take("("))
      return for_each_target(
          [&](Target target) { return macro_value(word, target).value_or(word == "true"); });
    for (int open = 1; open > 0 && !rest_.empty(); rest_ = rest_.drop_front())
      open += (rest_.front() == '(') - (rest_.front() == ')');
    return constant(calls_give_);
  }

  StringRef rest_;
  bool calls_give_;
  bool failed_ = false;
};

std::optional<int> switch_value(StringRef name, Target target) {
  const auto [test, number] = name.split("_SM_");
  const auto named = parse_target(number);
  if (!named) return std::nullopt;
  if (test == "PROVIDES") return target.capability >= named->capability;
  return test == "IS_EXACTLY" ? target.capability == named->capability : target == named;
}

}  // namespace

const std::vector<std::string>& target_macros() {
  static const std::vector<std::string> macros = [] {
    std::vector<std::string> names = {"__CUDA_ARCH__", "__CUDA_ARCH_SPECIFIC__",
                                      "__CUDA_ARCH_FAMILY_SPECIFIC__"};
    for (const Target target : TargetSet::all().list()) {
      const auto add_switch = [&](StringRef test) {
        names.push_back(to_string(target, (kSwitchPrefix + test + "_SM_").str()));
      };
      if (target.suffix == Suffix::none) {
        add_switch("PROVIDES");
        add_switch("IS_EXACTLY");
      } else if (target.suffix == Suffix::arch) {
        add_switch("HAS_FEATURE");
        names.push_back(formatted("__CUDA_ARCH_FEAT_SM{0}_ALL", target.capability));
      }
    }
    return names;
  }();
  return macros;
}

std::optional<int> macro_value(StringRef macro, Target target) {
  const auto when = [](bool defined, int value) { return defined ? std::optional(value) : std::nullopt; };
  if (macro.consume_front(kSwitchPrefix)) return switch_value(macro, target);
  if (!macro.consume_front("__CUDA_ARCH_")) return std::nullopt;
  const int number = virtual_target(target).capability * 10;
  if (macro == "_") return number;
  if (macro == "SPECIFIC__") return when(target.suffix == Suffix::arch, number);
  if (macro == "FAMILY_SPECIFIC__") return when(target.suffix != Suffix::none, number);
  return when(target.suffix == Suffix::arch && macro == formatted("FEAT_SM{0}_ALL", target.capability), 1);
}

std::optional<TargetSet> targets_where(StringRef condition, bool calls_give) {
  const auto values = Evaluator(condition, calls_give).whole();
  if (!values) return std::nullopt;
  TargetSet targets;
  for (const auto& [info, value] : llvm::zip(all_targets(), *values))
    if (value) targets.insert(info.target);
  return targets;
}

std::string guard_condition(TargetSet targets) {
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> terms;
  std::vector<Target> plain = TargetSet::all().list();
  llvm::erase_if(plain, [](Target target) { return target.suffix != Suffix::none; });
  for (auto first = plain.begin(); first != plain.end();) {
    const auto end =
        std::find_if(first, plain.end(), [&](Target target) { return !targets.contains(target); });
    std::vector<std::string> bounds;
    if (first != plain.begin()) bounds.push_back(formatted("__CUDA_ARCH__ >= {0}0", first->capability));
    if (end != plain.end()) bounds.push_back(formatted("__CUDA_ARCH__ < {0}0", end->capability));
    if (end != first) terms.insert(llvm::join(bounds, " && "));
    first = end == first ? end + 1 : end;
  }
  for (const Target target : targets.list()) {
    if (targets.contains({target.capability})) continue;
    terms.insert(targets.contains({target.capability, Suffix::family})
                     ? formatted("__CUDA_ARCH_FAMILY_SPECIFIC__ == {0}0", target.capability)
                     : formatted("defined(__CUDA_ARCH_FEAT_SM{0}_ALL)", target.capability));
  }
  return llvm::join(terms, " || ");
}

}  // namespace kernfit::catalog
