// if(), foreach(), while(), block() and return().

#include <llvm/ADT/STLExtras.h>

#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

using Kind = Flow::Kind;

// Whether the branch that starts at `index` stops the configure step, so that no build comes of it.
bool always_fails(const Script& script, size_t index) {
  for (size_t i = index + 1; i < script.commands[index].partner; i = block_end(script, i) + 1)
    if (is_fatal(script.commands[i])) return true;
  return false;
}

std::vector<Traced> range_items(Arguments bounds, Interpreter& cmake) {
  std::vector<int64_t> numbers;
  for (const Traced& bound : bounds) {
    const auto number = to_integer(bound);
    if (!number) return {cmake.mark(Traced::kBenign)};
    numbers.push_back(*number);
  }
  if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
  if (numbers.size() == 2) numbers.push_back(numbers[0] > numbers[1] ? -1 : 1);
  std::vector<Traced> items;
  if (numbers.size() != 3 || numbers[2] == 0) return items;
  for (int64_t i = numbers[0];
       (numbers[2] > 0 ? i <= numbers[1] : i >= numbers[1]) && cmake.budget.spend(400); i += numbers[2])
    items.emplace_back(std::to_string(i));
  return items;
}

std::vector<Traced> loop_items(Arguments arguments, Interpreter& cmake) {
  if (arguments.empty()) return {};
  if (arguments.front().str() == "RANGE") return range_items(arguments.drop_front(), cmake);
  if (has_word(arguments, "ZIP_LISTS")) return {cmake.mark(Traced::kUnknown)};
  if (arguments.front().str() != "IN") return arguments.vec();
  std::vector<Traced> items;
  bool lists = false;
  for (const Traced& argument : arguments.drop_front()) {
    if (argument.str() == "LISTS" || argument.str() == "ITEMS")
      lists = argument.str() == "LISTS";
    else
      llvm::append_range(items, lists ? split_list(cmake.get(argument.str())) : std::vector{argument});
  }
  return items;
}

void propagate(Variables& variables, Arguments names) {
  for (const Traced& name : names)
    if (variables.innermost() > 1)
      variables.set(name.str(), variables.get(name.str()), variables.innermost() - 1);
}

}  // namespace

Flow Interpreter::run_either(Range cause, Body first, Body second) {
  const size_t id = ++next_guard_;
  const auto run_side = [&](bool side, Body body) {
    guards.push_back({id, side, cause});
    const Flow flow = body();
    guards.pop_back();
    return flow;
  };
  Flow one;
  Flow other;
  variables.run_either([&] { one = run_side(true, first); }, [&] { other = run_side(false, second); }, cause,
                       ";", budget);
  const bool agree = one.kind == other.kind && !one.doubt && !other.doubt;
  return {std::max(one.kind, other.kind), agree ? Range() : cause};
}

Flow Interpreter::run_maybe(Range cause, Body body) {
  return run_either(cause, body, [] { return Flow(); });
}

Flow Interpreter::run_if(const Script& script, size_t index) {
  for (; script.commands[index].name != "endif"; index = script.commands[index].partner) {
    const Command& clause = *(command_ = &script.commands[index]);
    const auto taken = [&] { return run(script, index + 1, clause.partner); };
    const Truth truth = clause.name == "else" ? true : evaluate_condition(*this, clause);
    if (truth == false && clause.name == "if") note_guarded_default(script, index);
    if (truth == false || (!truth && always_fails(script, index))) continue;
    if (truth || (script.commands[clause.partner].name == "else" && always_fails(script, clause.partner)))
      return taken();
    const Nested nested(depth_);
    if (nested.too_deep()) return taken();
    return run_either(clause.range, taken, [&] { return run_if(script, clause.partner); });
  }
  return {};
}

// Notices a default for the architectures that would apply, had CMake not just put its own into the cache.
void Interpreter::note_guarded_default(const Script& script, size_t index) {
  const Command& guard = script.commands[index];
  if (!guard.range.text().contains(kArchitectures) || !model.is_default(variables.get(kArchitectures)))
    return;
  bool would_apply = false;
  variables.run_aside([&] {
    variables.set(kArchitectures, std::nullopt, Variables::kGlobal);
    would_apply = evaluate_condition(*this, guard) != false;
  });
  std::vector<const Command*> setters;
  for (size_t i = index + 1; would_apply && i < guard.partner; ++i) {
    const Command& command = script.commands[i];
    const auto names_it = [](const Argument& argument) { return argument.text.text() == kArchitectures; };
    if (command.partner == 0 && command.name != "message" && llvm::any_of(command.arguments, names_it))
      setters.push_back(&command);
  }
  if (setters.empty()) return;
  const bool is_plain = setters.size() == 1 && setters[0]->name == "set";
  const std::vector<Traced> arguments = is_plain ? expand(*setters[0]) : std::vector<Traced>(1);
  const Range last = script.commands[block_end(script, index)].range;
  model.assignments.push_back(
      {.variable = kArchitectures.str(),
       .value =
           join(after(Arguments(arguments).take_front(position_of(arguments, "CACHE")), kArchitectures), ";"),
       .command = is_plain ? setters[0] : &guard,
       .block = {last.document, guard.range.offset, last.end() - guard.range.offset},
       .directory = directory_,
       .targets_before = model.targets.size(),
       .fate = Assignment::Fate::lost_to_guard});
}

bool Interpreter::run_turn(Flow& loop, Range doubt, Body body) {
  if (loop.doubt) doubt = loop.doubt;
  const Flow turn = doubt ? run_maybe(doubt, body) : body();
  if (!budget.spend(0) || model.gaps.broken_at) return false;
  if (turn.kind < Kind::break_loop) return true;
  loop = {turn.kind == Kind::leave ? Kind::leave : loop.kind, turn.doubt};
  return static_cast<bool>(turn.doubt);
}

Flow Interpreter::run_foreach(const Script& script, size_t index) {
  const Command& command = script.commands[index];
  const std::vector<Traced> arguments = expand(command);
  if (arguments.empty()) return {};
  const llvm::StringRef name = arguments.front().str();
  const std::optional<Traced> before = lookup(name);
  Flow loop;
  for (Traced& item : loop_items(Arguments(arguments).drop_front(), *this)) {
    item.mark_listed();
    const Range doubt = item.certain() ? Range() : item.doubt() ? item.doubt() : command.range;
    const auto body = [&] {
      variables.set(name, item.assumed());
      return run(script, index + 1, command.partner);
    };
    if (!run_turn(loop, doubt, body)) break;
  }
  variables.set(name, before);
  return loop;
}

Flow Interpreter::run_while(const Script& script, size_t index) {
  const Command& command = script.commands[index];
  Flow loop;
  for (Truth truth = true; truth && !loop.doubt;) {
    command_ = &command;
    truth = evaluate_condition(*this, command);
    const auto body = [&] { return run(script, index + 1, command.partner); };
    if (truth == false || !run_turn(loop, truth ? Range() : command.range, body)) break;
  }
  if (budget.spent()) stop(command.range, kOverBudget.str());
  return loop;
}

Flow Interpreter::run_block(const Script& script, size_t index) {
  const std::vector<Traced> arguments = expand(script.commands[index]);
  const bool scoped = !has_word(arguments, "SCOPE_FOR") || has_word(arguments, "VARIABLES");
  if (scoped) variables.push_scope();
  const Flow flow = run(script, index + 1, script.commands[index].partner);
  propagate(variables, after(arguments, "PROPAGATE"));
  if (scoped) variables.pop_scope();
  return flow;
}

Flow Interpreter::run_return() {
  propagate(variables, after(expand(*command_), "PROPAGATE"));
  return {Kind::leave};
}

}  // namespace kernfit::builds::cmake
