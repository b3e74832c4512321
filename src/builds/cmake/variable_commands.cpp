#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/cmake/commands.h"
#include "builds/ignored_setting.h"

namespace kernfit::builds::cmake {
namespace {

// Whole-number arithmetic with + - * / % and parentheses.
class Arithmetic {
 public:
  explicit Arithmetic(llvm::StringRef text) : rest_(text) {}

  std::optional<int64_t> evaluate() {
    const int64_t value = chain(0);
    return failed_ || !rest_.trim().empty() ? std::nullopt : std::optional(value);
  }

 private:
  bool take(char c) { return (rest_ = rest_.ltrim()).consume_front({&c, 1}); }

  int64_t chain(int rank) {
    const auto operand = [&] { return rank == 0 ? chain(1) : primary(); };
    const llvm::StringRef operators = rank == 0 ? "+-" : "*/%";
    int64_t left = operand();
    while (!failed_) {
      const auto* sign = llvm::find_if(operators, [&](char c) { return take(c); });
      if (sign == operators.end()) break;
      const int64_t right = operand();
      if (*sign == '+') failed_ |= __builtin_add_overflow(left, right, &left);
      if (*sign == '-') failed_ |= __builtin_sub_overflow(left, right, &left);
      if (*sign == '*') failed_ |= __builtin_mul_overflow(left, right, &left);
      if (*sign == '/' || *sign == '%') failed_ |= right <= 0;
      if ((*sign == '/' || *sign == '%') && !failed_) left = *sign == '/' ? left / right : left % right;
    }
    return left;
  }

  int64_t primary() {
    const Nested nested(depth_);
    int64_t value = 0;
    if (!nested.too_deep() && take('(')) {
      value = chain(0);
      failed_ |= !take(')');
    } else {
      failed_ |= (rest_ = rest_.ltrim()).consumeInteger(10, value);
    }
    return value;
  }

  llvm::StringRef rest_;
  bool failed_ = false;
  int depth_ = 0;
};

void set_in_parent(Interpreter& cmake, llvm::StringRef name, Variables::Value value) {
  Variables& variables = cmake.variables;
  if (variables.innermost() < 2) return;
  // The current scope keeps what it sees now.
  variables.set(name, variables.saved(name));
  variables.set(name, std::move(value), variables.innermost() - 1);
}

size_t scope_of(Interpreter& cmake, llvm::StringRef name) {
  return name.starts_with("ENV{") ? Variables::kGlobal : cmake.variables.innermost();
}

}  // namespace

void note_assignment(Interpreter& cmake, llvm::StringRef name, const Traced& value,
                     Assignment::Effect effect) {
  const Command& command = cmake.command();
  if (!is_target_variable(name) || !cmake.guards.empty()) return;
  const bool passes_on =
      name == kArchitectures && value.certain() && value.origin_at(0) && !cmake.model.is_default(value);
  if (!value.draws_on(command.range) && !passes_on) return;
  if (name.ends_with("FLAGS") && !has_target_flag(join(split_list(value), ";").str())) return;
  if (!cmake.budget.spend(10'000)) return;
  cmake.model.assignments.push_back(
      {name.str(), value, &command, command.range, &cmake.directory(), cmake.model.targets.size(), effect});
}

void set_cache(Interpreter& cmake, llvm::StringRef name, const Traced& value, bool force) {
  const bool exists = cmake.variables.find(name, Variables::kGlobal) != nullptr;
  if (exists && !force) return;
  cmake.variables.set(name, value, Variables::kGlobal);
  if (!is_policy_new(cmake, "CMP0126")) cmake.variables.set(name, std::nullopt);
}

void run_set(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = arguments[0].str();
  Arguments values = arguments.drop_front();
  if (!values.empty() && values.back().str() == "PARENT_SCOPE")
    return set_in_parent(cmake, name,
                         values.size() == 1 ? std::nullopt : Variables::Value(join(values.drop_back(), ";")));
  if (const size_t cache = position_of(values, "CACHE"); cache + 2 < values.size()) {
    const Traced value = join(values.take_front(cache), ";");
    const bool force = values.back().str() == "FORCE" || values[cache + 1].str() == "INTERNAL";
    const Traced* cached = cmake.variables.find(name, Variables::kGlobal);
    const bool by_cmake = cached && !cmake.configuration.cache.contains(name) &&
                          (name == kArchitectures ? cmake.model.is_default(*cached) : cached->empty());
    if (force || !cached || by_cmake)
      note_assignment(cmake, name, value,
                      by_cmake && !force ? Assignment::Effect::hidden_by_cache : Assignment::Effect::done);
    return set_cache(cmake, name, value, force);
  }
  Traced value = join(values, ";");
  // The user is expected to define the variable that it is copied from.
  if (value.empty() && name == kArchitectures && cmake.command().range.text().contains('$'))
    value = cmake.mark(Traced::kUnknown);
  note_assignment(cmake, name, value);
  cmake.variables.set(name,
                      values.empty() && value.empty() ? std::nullopt : Variables::Value(std::move(value)),
                      scope_of(cmake, name));
}

void run_unset(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = arguments[0].str();
  if (has_word(arguments, "PARENT_SCOPE")) return set_in_parent(cmake, name, std::nullopt);
  cmake.variables.set(name, std::nullopt,
                      has_word(arguments, "CACHE") ? Variables::kGlobal : scope_of(cmake, name));
}

void run_option(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef name = arguments[0].str();
  if (cmake.variables.find(name) && is_policy_new(cmake, "CMP0077")) return;
  const Traced value = arguments.size() > 2 ? arguments[2] : Traced();
  const bool on = is_true_constant(value.str());
  set_cache(cmake, name, !value.certain() ? value.as_unknown() : Traced(on ? "ON" : "OFF"), /*force=*/false);
}

void run_dependent_option(Interpreter& cmake, Arguments arguments) {
  Truth available = true;
  for (const Traced& condition : split_list(arguments[3]))
    available = both(available, evaluate_condition(cmake, condition.split()));
  if (available == true) return run_option(cmake, arguments.take_front(3));
  cmake.variables.set(arguments[0].str(), available ? arguments[4] : cmake.mark(Traced::kBenign));
}

void run_parse_arguments(Interpreter& cmake, Arguments arguments) {
  const bool from_argv = arguments[0].str() == "PARSE_ARGV";
  if (from_argv && arguments.size() < 6) return;
  const Arguments head = arguments.slice(from_argv ? 2 : 0, 4);
  std::vector<Traced> words = split_list(from_argv ? cmake.get("ARGV") : join(arguments.drop_front(4), ";"));
  const size_t skipped =
      from_argv ? std::clamp<int64_t>(to_integer(arguments[1]).value_or(0), 0, words.size()) : 0;
  const std::string prefix = head[0].str().str() + "_";
  enum Kind { kFlag = 1, kSingle, kMultiple };
  llvm::StringMap<int> kinds;
  for (const int kind : {kFlag, kSingle, kMultiple}) {
    for (const Traced& keyword : split_list(head[kind])) {
      kinds[keyword.str()] = kind;
      cmake.variables.set(prefix + keyword.str().str(),
                          kind == kFlag ? Variables::Value("FALSE") : std::nullopt);
    }
  }
  const std::string unparsed = prefix + "UNPARSED_ARGUMENTS";
  cmake.variables.set(unparsed, std::nullopt);
  std::string current = unparsed;
  int current_kind = kMultiple;
  for (const Traced& word : Arguments(words).drop_front(skipped)) {
    if (const int kind = kinds.lookup(word.str())) {
      current = prefix + word.str().str();
      current_kind = kind;
      if (kind != kFlag) continue;
      cmake.set(current, "TRUE");
    } else if (current_kind == kSingle) {
      cmake.variables.set(current, word);
      if (!word.str().contains(' ')) cmake.reading.single_uses.note(word);
    } else {
      cmake.variables.append(current, word, ";");
      continue;
    }
    current = unparsed;
    current_kind = kMultiple;
  }
}

void run_math(Interpreter& cmake, Arguments arguments) {
  cmake.reading.single_uses.note(arguments[2]);
  const auto value = Arithmetic(arguments[2].str()).evaluate();
  cmake.variables.set(arguments[1].str(),
                      value ? Traced(std::to_string(*value)) : cmake.mark(Traced::kBenign));
}

}  // namespace kernfit::builds::cmake
