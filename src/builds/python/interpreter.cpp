// Where a condition cannot be decided, each side runs on its own copy of the state, and the two are merged.

#include "builds/python/interpreter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

namespace kernfit::builds::python {
namespace {

using Kind = Node::Kind;
using Body = llvm::function_ref<void()>;

bool always_fails(const Node& block) {
  return block.kind == Kind::failure || (block.kind == Kind::block && !block.children.empty() &&
                                         block.children.back().kind == Kind::failure);
}

// The module, or one call of a function.
struct Frame {
  Members variables;
  std::set<llvm::StringRef> globals;  // the names in its `global` statements
  std::optional<Value> returned;
};

struct State {
  Heap heap;
  std::vector<Frame> frames;
  // Each `break`, `continue` or `return` that has not reached the end of its loop or function yet.
  std::set<llvm::StringRef> jumps;
  FileSpan jump_doubt;  // set if only one side of an undecided condition has jumped

  bool has_jumped() const { return !jumps.empty() && !jump_doubt; }
  void land(llvm::StringRef keyword) {
    jumps.erase(keyword);
    if (jumps.empty()) jump_doubt = {};
  }

  void merge(const State& other, FileSpan cause, Budget& budget) {
    heap.merge(other.heap, cause);
    for (auto [ours, theirs] : llvm::zip(frames, other.frames)) {
      // A name that only one side sets can only be used after that side.
      for (const auto& [name, value] : theirs.variables)
        if (const auto [known, is_new] = ours.variables.try_emplace(name, value);
            budget.spend(size_of(value)) && !is_new)
          known->second = either(known->second, value, cause);
      ours.globals.insert(theirs.globals.begin(), theirs.globals.end());
      if (theirs.returned)
        ours.returned = ours.returned ? either(*ours.returned, *theirs.returned, cause) : theirs.returned;
    }
    if (!jump_doubt) jump_doubt = jumps != other.jumps ? cause : other.jump_doubt;
    jumps.insert(other.jumps.begin(), other.jumps.end());
  }
};

class Interpreter {
 public:
  Interpreter(const Document& script, Reading& reading, bool unknown_switches)
      : reading_(reading), library_(script, reading, heap_, budget_, unknown_switches) {
    state_.frames.push_back({library_.predefined()});
  }

  Evaluation run(const Node& module, const Traced& arch_list) {
    if (!arch_list.empty()) heap_.members(Heap::kEnvironment)[kTorchList.str()] = String{arch_list};
    execute(module);
    if (library_.extensions.empty() && state_.jumps.empty()) call_builders(module, nullptr);
    return {std::move(library_.extensions), heap_.environment(kTorchList), budget_};
  }

 private:
  void run_either(FileSpan cause, Body first, Body second) {
    const llvm::SaveAndRestore outer(doubt_, cause);
    State other = state_;
    first();
    std::swap(state_, other);
    second();
    std::swap(state_, other);
    state_.merge(other, cause, budget_);
  }

  void execute_block(llvm::ArrayRef<Node> statements) {
    const Nested nested(depth_);
    while (!statements.empty() && state_.jumps.empty()) execute(statements.consume_front());
    if (statements.empty() || state_.has_jumped() || nested.too_deep()) return;
    const auto run_rest = [&] {
      state_.jumps.clear();
      state_.jump_doubt = {};
      execute_block(statements);
    };
    run_either(state_.jump_doubt, run_rest, [] {});
  }

  void execute_choice(const Node& choice) {
    const Node& taken = choice.children[1];
    const Node& otherwise = choice.children[2];
    Truth truth = heap_.truth_of(evaluate(choice.children[0]));
    if (!truth && (always_fails(taken) || always_fails(otherwise))) truth = always_fails(otherwise);
    if (truth) return execute(*truth ? taken : otherwise);
    run_either(choice.text, [&] { execute(taken); }, [&] { execute(otherwise); });
  }

  void execute_assignment(const Node& assignment) {
    const std::vector<Node>& parts = assignment.children;
    const llvm::StringRef operation = assignment.text.text().rtrim('=');
    Value value = evaluate(parts[1]);
    if (!operation.empty()) {
      const Value old = evaluate(parts[0]);
      if (old.as<List>() && operation == "+") return heap_.extend(old, heap_.items_of(value));
      value = heap_.combine(old, operation, value, assignment.text);
    }
    assign(parts[0], value);
    for (const Node& target : llvm::drop_begin(parts, 2)) assign(target, value);
  }

  void execute(const Node& statement) {
    if (statement.kind == Kind::failure) reading_.trace_failure(statement.text);
    const Nested nested(depth_);
    if (nested.too_deep() || !budget_.spend(0)) return;
    const std::vector<Node>& parts = statement.children;
    switch (statement.kind) {
      case Kind::block:
        return execute_block(parts);
      case Kind::choice:
        return execute_choice(statement);
      case Kind::assignment:
        return execute_assignment(statement);
      case Kind::function:
        return set_variable(statement.text.text(), Function{&statement});
      case Kind::global:
        for (const Node& name : parts[0].kind == Kind::list ? parts[0].children : parts)
          state_.frames.back().globals.insert(name.text.text());
        return;
      case Kind::loop:
        for_each(parts[0], parts[1], [&](FileSpan) {
          execute_block(parts[2]);
          state_.land("continue");
        });
        return state_.land("break");
      case Kind::result: {
        const Value value = evaluate(parts[0]);
        std::optional<Value>& returned = state_.frames.back().returned;
        returned = returned ? either(*returned, value, statement.text) : value;
        [[fallthrough]];
      }
      case Kind::jump:
        state_.jumps = {statement.text.text()};
        return;
      default:
        evaluate(statement);
    }
  }

  void for_each(const Node& variable, const Node& iterable, llvm::function_ref<void(FileSpan doubt)> body) {
    const Value list = evaluate(iterable);
    for (Item& item : heap_.items_of(list)) {
      if (!budget_.spend(0) || state_.has_jumped()) return;
      if (item.value.text()) item.value.text()->mark_listed();
      // Something unknown in place of the list may as well be empty.
      if (list.as<Unknown>()) item.doubt = iterable.text;
      const auto iterate = [&] {
        assign(variable, item.value);
        body(item.doubt);
      };
      if (item.doubt)
        run_either(item.doubt, iterate, [] {});
      else
        iterate();
    }
  }

  void set_variable(llvm::StringRef name, Value value) {
    Frame& frame = state_.frames.back().globals.contains(name) ? state_.frames.front() : state_.frames.back();
    frame.variables[name.str()] = std::move(value);
  }

  void assign(const Node& target, const Value& value) {
    if (target.kind == Kind::name) return set_variable(target.text.text(), value);
    if (target.kind == Kind::list) {
      reading_.single_uses.note(heap_.texts_of(value));
      for (const auto& [index, part] : llvm::enumerate(target.children))
        assign(part, heap_.element(value, number(static_cast<int64_t>(index)), target.text));
    }
    if (target.kind != Kind::subscript) return;
    const Value container = evaluate(target.children[0]);
    heap_.set_element(container, evaluate(target.children[1]), value, target.text);
  }

  Value evaluate_name(FileSpan name) const {
    for (const Frame* frame : {&state_.frames.back(), &state_.frames.front()})
      if (const auto found = frame->variables.find(std::string_view(name.text()));
          found != frame->variables.end())
        return found->second;
    return Imported{Traced(name)};
  }

  Value evaluate_dictionary(const Node& node) {
    const std::vector<Node>& parts = node.children;
    if (llvm::any_of(parts, [](const Node& part) { return part.kind == Kind::starred; }))
      return unknown(node.text);
    Members members;
    for (size_t i = 0; i + 1 < parts.size(); i += 2)
      members[text_of(evaluate(parts[i])).str().str()] = evaluate(parts[i + 1]);
    return heap_.make_dictionary(std::move(members));
  }

  Value evaluate_list(const Node& node) {
    Items items;
    for (const Node& part : node.children)
      llvm::append_range(items, part.kind == Kind::starred ? heap_.items_of(evaluate(part.children[0]))
                                                           : Items{{evaluate(part)}});
    return heap_.make_list(std::move(items));
  }

  Value evaluate_comprehension(const Node& node) {
    const std::vector<Node>& parts = node.children;
    Items items;
    for_each(parts[1], parts[2], [&](FileSpan doubt) {
      const Truth wanted = parts.size() > 3 ? heap_.truth_of(evaluate(parts[3])) : true;
      if (wanted != false) items.push_back({evaluate(parts[0]), doubt || wanted ? doubt : node.text});
    });
    return heap_.make_list(std::move(items));
  }

  Value evaluate_operation(const Node& node) {
    const llvm::StringRef sign = node.text.text();
    Value left = evaluate(node.children[0]);
    const Truth truth = heap_.truth_of(left);
    if (node.children.size() == 1) return boolean(negated(truth), node.text);
    if (sign != "and" && sign != "or")
      return heap_.combine(left, sign, evaluate(node.children[1]), node.text);
    if (truth == (sign == "or")) return left;
    Value right = evaluate(node.children[1]);
    const bool decides = right.as<Boolean>() && heap_.truth_of(right) == (sign == "or");
    return truth || decides ? right : either(left, right, node.text);
  }

  Value evaluate(const Node& node) {
    const Nested nested(depth_);
    if (nested.too_deep() || budget_.spent()) return unknown(node.text);
    Value value = evaluate_by_kind(node);
    budget_.spend(100 + (value.text() ? 4 * value.text()->size() : 0));
    return value;
  }

  Value evaluate_by_kind(const Node& node) {
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::name:
        return evaluate_name(node.text);
      case Kind::number:
        return Number{Traced(node.text)};
      case Kind::list:
        return evaluate_list(node);
      case Kind::dictionary:
        return evaluate_dictionary(node);
      case Kind::comprehension:
        return evaluate_comprehension(node);
      case Kind::attribute:
        return library_.attribute(evaluate(parts[0]), node.text);
      case Kind::operation:
        return evaluate_operation(node);
      case Kind::call:
        return evaluate_call(node).value_or(unknown(parts[0].text));
      case Kind::subscript: {
        const Value container = evaluate(parts[0]);
        return heap_.element(container, evaluate(parts[1]), node.text);
      }
      case Kind::slice: {
        const Value container = evaluate(parts[0]);
        return heap_.slice(container, evaluate(parts[1]), evaluate(parts[2]), node.text);
      }
      case Kind::absent:
        return None();
      case Kind::string: {
        Traced text;
        for (const Node& part : parts)
          text += part.kind == Kind::literal ? Traced(part.text) : text_of(evaluate(part));
        return String{std::move(text)};
      }
      case Kind::choice: {
        const Truth truth = heap_.truth_of(evaluate(parts[0]));
        return truth ? evaluate(parts[*truth ? 1 : 2])
                     : either(evaluate(parts[1]), evaluate(parts[2]), node.text);
      }
      default:
        return unknown(node.text);
    }
  }

  Value call_defined(const Node& function, const Call& call) {
    state_.frames.emplace_back();
    for (const auto& [position, parameter] : llvm::enumerate(function.children[0].children)) {
      const Value* given = call.find(position, parameter.text.text());
      set_variable(parameter.text.text(), given                             ? *given
                                          : parameter.kind == Kind::keyword ? evaluate(parameter.children[0])
                                                                            : unknown(parameter.text));
    }
    execute(function.children[1]);
    state_.land("return");
    Value result = state_.frames.back().returned.value_or(None());
    state_.frames.pop_back();
    return result;
  }

  std::optional<Value> evaluate_call(const Node& node) {
    const Node& callee = node.children.front();
    const bool is_method = callee.kind == Kind::attribute;
    const Value subject = evaluate(is_method ? callee.children[0] : callee);
    Call call{node, doubt_};
    for (const Node& argument : llvm::drop_begin(node.children)) {
      if (argument.kind == Kind::keyword)
        call.keywords[argument.text.text().str()] = evaluate(argument.children[0]);
      else if (argument.kind == Kind::starred)
        unpack(evaluate(argument.children[0]), call);
      else
        call.arguments.push_back(evaluate(argument));
    }
    std::optional<Value> result = call_value(subject, callee, call);
    if (!result && reading_.traces && callee.text.text() != "print")
      for (const Value& argument : call.arguments)
        reading_.trace(argument.as<List>() ? heap_.texts_of(argument) : std::vector{text_of(argument)});
    return result;
  }

  std::optional<Value> call_value(const Value& subject, const Node& callee, const Call& call) {
    const bool is_method = callee.kind == Kind::attribute;
    const llvm::StringRef name = callee.text.text();
    if (subject.as<Function>() && !is_method) return call_defined(*subject.as<Function>()->definition, call);
    // Of `CUDAExtension if ... else CppExtension`, the first counts.
    for (const Value& candidate : subject.candidates())
      if (const Imported* imported = candidate.as<Imported>();
          imported && (!subject.as<OneOf>() || imported->name.str().ends_with("CUDAExtension")))
        return library_.call_function(imported->name.str().str() + (is_method ? "." + name.str() : ""), call);
    return is_method ? library_.call_method(subject, name, call) : std::nullopt;
  }

  // `*list` or `**dictionary`
  void unpack(const Value& value, Call& call) {
    if (const auto items = value.as<List>() ? heap_.certain_items(value) : std::nullopt)
      for (const Item& item : *items) call.arguments.push_back(item.value);
    else if (value.as<Dictionary>())
      call.keywords.merge(Members(heap_.members(*value.as<Dictionary>())));
    else
      call.has_unknown_arguments = true;
  }

  // A module that builds its extension on first use does so in a function that nothing here calls.
  void call_builders(const Node& node, const Node* function) {
    if (function && node.kind == Kind::call &&
        llvm::is_contained({"load", "load_inline"}, node.children[0].text.text()) &&
        builders_.insert(function).second)
      call_defined(*function, {node});
    for (const Node& child : node.children)
      call_builders(child, node.kind == Kind::function ? &node : function);
  }

  Reading& reading_;
  Budget budget_;
  size_t addresses_ = 0;
  State state_{Heap(budget_, addresses_)};
  Heap& heap_ = state_.heap;
  Library library_;
  FileSpan doubt_;  // the innermost undecided condition
  std::set<const Node*> builders_;
  int depth_ = 0;
};

}  // namespace

Evaluation evaluate(const Node& module, const Document& script, Reading& reading, const Traced& arch_list,
                    bool unknown_switches) {
  return Interpreter(script, reading, unknown_switches).run(module, arch_list);
}

}  // namespace kernfit::builds::python
