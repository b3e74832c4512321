// References to variables, and the functions that decide what else is expanded.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/error.h"
#include "builds/make/makefile.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::make {
namespace {

constexpr size_t kNone = llvm::StringRef::npos;

std::vector<Traced> split_arguments(const Traced& text, size_t most) {
  std::vector<Traced> arguments;
  const llvm::StringRef chars = text.str();
  size_t start = 0;
  for (size_t at = find_outside(chars, ",("); at != kNone && arguments.size() + 1 < most;
       at = find_outside(chars, ",(", at + 1)) {
    if (chars[at] == '(') {
      at = std::min(chars.size(), closing_bracket(chars, at));
    } else {
      arguments.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  arguments.push_back(text.substr(start));
  return arguments;
}

// Whether text is not empty, as $(if) asks.
Truth is_present(const Traced& value) {
  const std::vector<Traced> words = value.split();
  if (words.empty()) return false;
  const auto surely_there = [](const Traced& word) {
    return !word.has(Traced::kMaybe) && !word.str().trim("\1\2").empty();
  };
  return llvm::any_of(words, surely_there) ? Truth(true) : std::nullopt;
}

}  // namespace

Traced Makefile::expand(const Traced& text) {
  const Nested nested(depth_);
  const llvm::StringRef chars = text.str();
  if (nested.too_deep()) {
    stop(text.origin_at(0), formatted("references nest deeper than {0}", kMaxNesting));
    budget.exhaust();  // a recursion that branches would only get this deep again and again
  }
  if (!budget.spend(text.size())) stop(text.origin_at(0), kOverBudget.str());
  if (budget.spent()) return {Traced::kUnknown, gaps.broken_at};
  if (!chars.contains('$')) return text;
  Traced result;
  size_t done = 0;
  for (size_t at = chars.find('$'); at < chars.size() && at + 1 < chars.size(); at = chars.find('$', done)) {
    result += text.substr(done, at - done);
    const bool bracketed = chars[at + 1] == '(' || chars[at + 1] == '{';
    const size_t last = bracketed ? closing_bracket(chars, at + 1) : at + 1;
    if (last == kNone) {
      stop(text.origin_at(at), "this reference is never closed");
      return {Traced::kUnknown, gaps.broken_at};
    }
    const Traced inner = bracketed ? text.substr(at + 2, last - at - 2) : text.substr(last, 1);
    const Traced value = !bracketed && inner.str() == "$" ? inner : expand_reference(inner, result.str());
    budget.spend(value.size());
    result += value;
    done = last + 1;
  }
  return std::move(result += text.substr(done));
}

Traced Makefile::value_of(llvm::StringRef name) {
  referenced.insert(name);
  Traced raw = variables.get(name);
  if (!raw.str().contains('$')) return raw;
  if (!expanding_.insert(name).second) {
    stop(raw.origin_at(0), formatted("the variable {0} refers to itself", name));
    return {Traced::kUnknown, gaps.broken_at};
  }
  Traced value = expand(raw);
  expanding_.erase(name);
  return value;
}

Traced Makefile::expand_reference(const Traced& inner, llvm::StringRef so_far) {
  const llvm::StringRef text = inner.str();
  if (size_t index = 0;
      text.starts_with("\4") && llvm::to_integer(text.drop_front(), index) && index < alternatives_.size()) {
    const Alternatives& choice = alternatives_[index];
    return either(expand(choice.first), expand(choice.second), choice.cause, " ");
  }
  if (const llvm::StringRef word = text.take_until(llvm::isSpace);
      word.size() < text.size() && arity_of(word) != 0)
    return call_function(word, inner.slice(text.drop_front(word.size()).ltrim()))
        .value_or(Traced(Traced::kUnknown, inner.origin_at(0)));
  const Traced name = expand(inner);
  const auto [variable, substitution] = name.str().split(':');
  if (!name.certain()) return {Traced::kUnknown, name.doubt()};
  if (!variables.find(variable) && awaits_target(so_far)) return {Traced::kUnknown, inner.origin_at(0)};
  if (!substitution.contains('=')) {
    const size_t undefined_before = undefined_reads_;
    undefined_reads_ += variables.find(variable) ? 0 : 1;
    Traced value = value_of(name.str());
    // With `SM = $(subst .,,$(CARD))`, the target comes from the user's command line just as well.
    const bool is_left_to_user =
        value.empty() && undefined_reads_ > undefined_before && awaits_target(so_far);
    return is_left_to_user ? Traced(Traced::kUnknown, inner.origin_at(0)) : std::move(value);
  }
  const Traced percent(substitution.split('=').first.contains('%') ? "" : "%");
  const size_t equals = name.str().find('=', variable.size());
  return *call_text_function(
      "patsubst",
      {percent + substitution.split('=').first, percent + name.substr(equals + 1), value_of(variable)},
      *this);
}

Traced Makefile::run_shell(const Traced& command) {
  const Traced output = shell::Shell(reading, budget, call.directory).run(command).output;
  return output.slice(output.str().rtrim('\n')).replaced("\n", Traced(" "));
}

std::optional<Traced> Makefile::call_control_function(llvm::StringRef name,
                                                      llvm::ArrayRef<Traced> arguments) {
  const auto argument = [&](size_t index) {
    return index < arguments.size() ? expand(arguments[index]) : Traced();
  };
  if (name == "if") {
    const Traced condition = argument(0);
    const Truth truth = is_present(condition);
    return truth ? argument(*truth ? 1 : 2) : either(argument(1), argument(2), condition.doubt(), " ");
  }
  if (name == "or" || name == "and") {
    Traced value;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Truth truth = is_present(value = argument(i).trim());
      if (!truth) return Traced(Traced::kUnknown, value.doubt());
      if (*truth == (name == "or")) break;
    }
    return value;
  }
  if (name != "foreach") return std::nullopt;
  const Traced variable = argument(0).trim();
  const Variables::Value outer = variables.saved(variable.str());
  std::vector<Traced> results;
  for (Traced& item : argument(1).split()) {
    item.mark_listed();
    bind(variable.str(), item.assumed());
    results.push_back(item.has(Traced::kMaybe) ? doubtful(argument(2), item.doubt()) : argument(2));
    if (budget.spent()) break;
  }
  variables.set(variable.str(), outer);
  return join(results, " ");
}

std::optional<Traced> Makefile::call_function(llvm::StringRef name, const Traced& text) {
  std::vector<Traced> arguments = split_arguments(text, arity_of(name));
  if (name == "info" || name == "warning") return Traced();
  if (name == "error") {
    // The user must be giving make something that is not seen here.
    if (!doubt_ && !open_files_.empty()) gaps.lost_at = text.origin_at(0);
    return Traced();
  }
  if (auto result = call_control_function(name, arguments)) return result;
  for (Traced& argument : arguments) argument = expand(argument);
  const Traced first = arguments.front().trim();
  if (name == "shell") return run_shell(first);
  if (name == "value") return variables.get(first.str());
  if (name == "origin") return Traced(origin_of(first.str().str()));
  if (name == "eval") {
    const llvm::SaveAndRestore<Rule*> outer(current_rule_, nullptr);
    run(arguments.front());
    return Traced();
  }
  return name == "call" ? call_variable(arguments) : call_text_function(name, arguments, *this);
}

Traced Makefile::call_variable(llvm::ArrayRef<Traced> arguments) {
  constexpr size_t kMostArguments = 9;
  std::vector<Variables::Value> outer;
  for (size_t i = 1; i <= kMostArguments; ++i) {
    outer.push_back(variables.saved(std::to_string(i)));
    bind(std::to_string(i), i < arguments.size() ? arguments[i] : Traced());
  }
  Traced result = expand(variables.get(arguments.front().str().trim()));
  for (size_t i = 1; i <= kMostArguments; ++i) variables.set(std::to_string(i), std::move(outer[i - 1]));
  return result;
}

}  // namespace kernfit::builds::make
