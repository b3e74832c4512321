#include "builds/shell/shell.h"

#include <fnmatch.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kernfit::builds::shell {
namespace {

using Kind = Node::Kind;

bool is_test(const Node& node) {
  if (node.kind == Kind::and_then || node.kind == Kind::negation) return is_test(node.children.front());
  return node.kind == Kind::pipeline ||
         (!node.words.empty() &&
          llvm::is_contained({"[", "[[", "test", "grep", "which", "command"}, node.words.front().str()));
}

// What follows an `exit` that is under no condition is never run. One that is under a condition mostly
// complains of missing arguments, which whoever builds does give.
void drop_after_exit(Node& script) {
  const auto exits = [](const Node& step) {
    return step.kind == Kind::command && !step.words.empty() && step.words.front().str() == "exit";
  };
  script.children.erase(llvm::find_if(script.children, exits), script.children.end());
}

}  // namespace

bool matches_pattern(llvm::StringRef pattern, llvm::StringRef text) {
  return fnmatch(pattern.str().c_str(), text.str().c_str(), 0) == 0;
}

Shell::Shell(Reading& reading, Budget& budget, llvm::StringRef directory, Observer observer)
    : reading_(reading), budget_(budget), observer_(std::move(observer)) {
  variables.set("PWD", Traced(directory));
}

Result Shell::run(const Traced& text) {
  if (!budget_.spend(10 * text.size())) return {{Traced::kUnknown, text.origin_at(0)}};
  Script script = parse(text);
  if (script.error) {
    error.keep_first(script.error.where, script.error.cause);
    return {{Traced::kUnknown, text.origin_at(0)}};
  }
  drop_after_exit(script.root);
  return run(script.root, {});
}

Result Shell::run(const Node& node, const Traced& input) {
  const Nested nested(depth_);
  if (nested.too_deep() || !budget_.spend(input.size())) return {{Traced::kUnknown, origin_of(node)}};
  const auto child = [&](size_t index) { return run(node.children[index], input); };
  Result result{.success = true};
  switch (node.kind) {
    case Kind::command:
      result = run_command(node, input);
      break;
    case Kind::sequence:
      result = run_sequence(node.children, input);
      break;
    case Kind::and_then:
    case Kind::or_else:
    case Kind::arm:
      result = child(0);
      break;
    case Kind::negation:
      result.success = negated(child(0).success);
      break;
    case Kind::for_each:
      result = run_for_each(node);
      break;
    case Kind::selection:
      result = run_selection(node, expand_word(node.words.front()), 0);
      break;
    case Kind::function:
      functions_[node.words.front().str()] = std::make_shared<Node>(node.children.front());
      break;
    case Kind::loop:
      result = run_either(origin_of(node), [&] { return child(1); }, [] { return Result(); });
      for (const char* keyword : {"continue", "break"}) jumps::land(variables, keyword);
      break;
    case Kind::pipeline:
      result.output = input;
      for (const Node& stage : node.children) result = run(stage, Traced(result.output));
      break;
    case Kind::subshell:
      variables.run_aside([&] { result = child(0); });
      break;
    case Kind::condition: {
      const Truth truth = child(0).success;
      result = truth ? child(*truth ? 1 : 2)
                     : run_either(origin_of(node), [&] { return child(1); }, [&] { return child(2); });
    }
  }
  if (node.silenced) result.output = {};
  last_success_ = result.success;
  return result;
}

Result Shell::run_sequence(llvm::ArrayRef<Node> steps, const Traced& input) {
  const Nested nested(depth_);
  Result all{.success = true};
  bool after_test = false;
  while (!steps.empty() && !nested.too_deep() && jumps::goes_on(variables) != false) {
    // What is joined by && or || still depends on the command before it.
    if (!jumps::goes_on(variables) && steps.front().kind != Kind::and_then &&
        steps.front().kind != Kind::or_else) {
      const auto run_rest = [&] {
        jumps::assume_none(variables);
        return run_sequence(steps, input);
      };
      return {all.output + run_either(jumps::doubt(variables), run_rest, [] { return Result(); }).output};
    }
    const Node& step = steps.consume_front();
    const auto run_step = [&] { return run(step, input); };
    Truth runs = step.kind == Kind::and_then  ? all.success
                 : step.kind == Kind::or_else ? negated(all.success)
                                              : true;
    // An ordinary command is taken to succeed, or there would be no build.
    if (!runs && !after_test) runs = step.kind == Kind::and_then;
    if (runs == false) continue;
    const Result result = runs ? run_step() : run_either(origin_of(step), run_step, [] { return Result(); });
    all.output += result.output;
    all.success = runs ? result.success : std::nullopt;
    after_test = !runs || is_test(step);
  }
  return all;
}

Result Shell::run_either(Range cause, llvm::function_ref<Result()> first,
                         llvm::function_ref<Result()> second) {
  const llvm::SaveAndRestore outer(doubt, cause);
  Result one;
  Result other;
  variables.run_either([&] { one = first(); }, [&] { other = second(); }, cause, " ", budget_);
  return {either(one.output, other.output, cause, " "),
          one.success == other.success ? one.success : std::nullopt};
}

Result Shell::run_for_each(const Node& node) {
  Result all{.success = true};
  for (Traced& item : expand_words(llvm::ArrayRef(node.words).drop_front())) {
    item.mark_listed();
    const auto turn = [&] {
      variables.set(node.words.front().str(), item.assumed());
      Result result = run(node.children.front(), {});
      jumps::land(variables, "continue");
      return result;
    };
    all.output += (item.certain() ? turn() : run_either(item.doubt(), turn, [] { return Result(); })).output;
  }
  jumps::land(variables, "break");
  return all;
}

Result Shell::run_selection(const Node& node, const Traced& subject, size_t arm) {
  const Nested nested(depth_);
  for (; arm < node.children.size() && !nested.too_deep(); ++arm) {
    const Node& choice = node.children[arm];
    const auto run_arm = [&] { return run(choice, {}); };
    if (!subject.certain() && choice.words.front().str() != "*")
      return run_either(origin_of(node), run_arm, [&] { return run_selection(node, subject, arm + 1); });
    if (llvm::any_of(choice.words, [&](const Traced& pattern) {
          return matches_pattern(expand_word(pattern).str(), subject.str());
        }))
      return run_arm();
  }
  return {.success = true};
}

}  // namespace kernfit::builds::shell
