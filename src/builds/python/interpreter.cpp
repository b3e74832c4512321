#include "builds/python/interpreter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kernfit::builds::python {
namespace {

bool always_fails(const Node& block) {
  return block.kind == Node::Kind::failure || (block.kind == Node::Kind::block && !block.children.empty() &&
                                               block.children.back().kind == Node::Kind::failure);
}

}  // namespace

Interpreter::Interpreter(const Document& script, Reading& reading, const llvm::StringMap<Traced>& environment)
    : script_(script), reading_(reading) {
  for (const auto& [name, value] : environment) variables_.set("env " + name.str(), value);
  for (const auto& [name, text] : {std::pair("__file__", script.path().c_str()),
                                   {"__name__", "__main__"},
                                   {"CUDA_HOME", "/usr/local/cuda"}})
    variables_.set(name, make_text(Traced(text)));
  for (const char* name : {"None", "ROCM_HOME", "HIP_HOME"}) variables_.set(name, make(Kind::none));
  for (const char* name : {"False", "IS_HIP_EXTENSION", "IS_WINDOWS"})
    variables_.set(name, make_truth(false, {}));
  variables_.set("True", make_truth(true, {}));
}

void Interpreter::run_either(Range cause, Variables::Body first, Variables::Body second) {
  const llvm::SaveAndRestore outer(doubt_, cause);
  const auto merge = [&](const Traced* one, const Traced* other) {
    if (one && other) return either(*one, *other, cause, " ");
    // What only one side has made is only reached through that side.
    const Traced& only = one ? *one : *other;
    return only.str().trim("0123456789 \3").empty() && !only.str().contains('.') ? only
                                                                                 : doubtful(only, cause);
  };
  variables_.run_either(first, second, merge, budget);
}

void Interpreter::execute_block(llvm::ArrayRef<Node> statements) {
  const Nested nested(depth_);
  while (!statements.empty() && jumps::goes_on(variables_) == true) execute(statements.consume_front());
  if (statements.empty() || jumps::goes_on(variables_) == false || nested.too_deep()) return;
  const auto run_rest = [&] {
    jumps::assume_none(variables_);
    execute_block(statements);
  };
  run_either(jumps::doubt(variables_), run_rest, [] {});
}

void Interpreter::execute_choice(const Node& choice) {
  const Node& taken = choice.children[1];
  const Node& otherwise = choice.children[2];
  Truth truth = truth_of(evaluate(choice.children[0]));
  if (!truth && (always_fails(taken) || always_fails(otherwise))) truth = always_fails(otherwise);
  if (truth) return execute(*truth ? taken : otherwise);
  run_either(choice.text, [&] { execute(taken); }, [&] { execute(otherwise); });
}

void Interpreter::execute_assignment(const Node& assignment) {
  const std::vector<Node>& parts = assignment.children;
  const llvm::StringRef operation = assignment.text.text().rtrim('=');
  const Handle value = evaluate(parts[1]);
  const Handle old = operation.empty() ? Handle() : evaluate(parts[0]);
  if (value_of(old).kind == Kind::list && operation == "+") return extend(old, items_of(value));
  assign(parts[0], old.empty() ? value : combine(old, operation, value, assignment.text));
  for (const Node& target : llvm::drop_begin(parts, 2)) assign(target, value);
}

void Interpreter::execute(const Node& statement) {
  const Nested nested(depth_);
  if (nested.too_deep() || !budget.spend(0)) return;
  const std::vector<Node>& parts = statement.children;
  switch (statement.kind) {
    case Node::Kind::block:
      return execute_block(parts);
    case Node::Kind::choice:
      return execute_choice(statement);
    case Node::Kind::assignment:
      return execute_assignment(statement);
    case Node::Kind::function:
      return variables_.set(variable_named(statement), make(Kind::function, {}, &statement));
    case Node::Kind::jump:
      return jumps::take(variables_, statement.text.text());
    case Node::Kind::global:
      for (const Node& name : parts[0].kind == Node::Kind::list ? parts[0].children : parts)
        variables_.set(frame_ + "global " + name.text.text().str(), Traced());
      return;
    case Node::Kind::loop:
      for_each(parts[0], evaluate(parts[1]), [&](Range) {
        execute_block(parts[2]);
        jumps::land(variables_, "continue");
      });
      return jumps::land(variables_, "break");
    case Node::Kind::result: {
      const Handle value = evaluate(parts[0]);
      returned_ = returned_.empty() ? value : either(returned_, value, statement.text, " ");
      return jumps::take(variables_, "return");
    }
    default:
      evaluate(statement);
  }
}

void Interpreter::for_each(const Node& variable, const Handle& list, llvm::function_ref<void(Range)> body) {
  for (const Handle& item : items_of(list).split(" ")) {
    if (!budget.spend(0) || jumps::goes_on(variables_) == false) return;
    Value value = value_of(item.assumed());
    value.text.mark_listed();
    const auto turn = [&] {
      const bool is_text = value.kind == Kind::text || value.kind == Kind::number;
      assign(variable, is_text ? make(value.kind, value.text) : item.assumed());
      body(item.doubt());
    };
    // Something unknown in place of the list may as well be empty.
    const Range doubt =
        value.kind == Kind::unknown && item.str() == list.str() ? value.text.doubt() : item.doubt();
    if (item.certain() && !doubt)
      turn();
    else
      run_either(doubt, turn, [] {});
  }
}

std::string Interpreter::variable_named(const Node& name) const {
  const std::string text = name.text.text().str();
  return variables_.find(frame_ + "global " + text) ? text : frame_ + text;
}

void Interpreter::assign(const Node& target, const Handle& value) {
  if (target.kind == Node::Kind::name) return variables_.set(variable_named(target), value);
  if (target.kind == Node::Kind::list) {
    reading_.single_uses.note(texts_of(value));
    for (const auto& [index, part] : llvm::enumerate(target.children))
      assign(part, element(value, make(Kind::number, Traced(std::to_string(index))), target.text));
  }
  if (target.kind != Node::Kind::subscript) return;
  const Handle container = evaluate(target.children[0]);
  const std::string key = text_of(evaluate(target.children[1])).str().str();
  if (is_environment(container)) return variables_.set("env " + key, text_of(value));
  if (value_of(container).kind == Kind::list) return extend(container, make_unknown(target.text));
  for (const Handle& candidate : container.assumed().split(" ")) set_member(candidate, key, value);
}

Handle Interpreter::evaluate_name(const Node& node) {
  for (const std::string& name : {frame_ + node.text.text().str(), node.text.text().str()})
    if (const Handle* found = variables_.find(name)) return *found;
  return make(Kind::module, Traced(node.text));
}

Handle Interpreter::evaluate_collection(const Node& node) {
  const std::vector<Node>& parts = node.children;
  if (node.kind == Node::Kind::dictionary) {
    if (llvm::any_of(parts, [](const Node& part) { return part.kind == Node::Kind::starred; }))
      return make_unknown(node.text);
    Handle dictionary = make(Kind::dictionary);
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
      const std::string key = text_of(evaluate(parts[i])).str().str();
      set_member(dictionary, key, evaluate(parts[i + 1]));
    }
    return dictionary;
  }
  Handle items;
  if (node.kind == Node::Kind::list) {
    for (const Node& part : parts)
      (items += " ") +=
          part.kind == Node::Kind::starred ? items_of(evaluate(part.children[0])) : evaluate(part);
    return make_list(items);
  }
  for_each(parts[1], evaluate(parts[2]), [&](Range doubt) {
    const Truth wanted = parts.size() > 3 ? truth_of(evaluate(parts[3])) : true;
    if (wanted != false)
      (items += " ") +=
          wanted && !doubt ? evaluate(parts[0]) : doubtful(evaluate(parts[0]), doubt ? doubt : node.text);
  });
  return make_list(items);
}

Handle Interpreter::evaluate_operation(const Node& node) {
  const llvm::StringRef sign = node.text.text();
  Handle left = evaluate(node.children[0]);
  if (node.children.size() == 1) return make_truth(negated(truth_of(left)), node.text);
  if (sign != "and" && sign != "or") return combine(left, sign, evaluate(node.children[1]), node.text);
  const Truth truth = truth_of(left);
  if (truth == (sign == "or")) return left;
  Handle right = evaluate(node.children[1]);
  if (truth) return right;
  return value_of(right).kind == Kind::boolean && truth_of(right) == (sign == "or")
             ? right
             : either(left, right, node.text, " ");
}

Handle Interpreter::evaluate(const Node& node) {
  const Nested nested(depth_);
  if (nested.too_deep() || !budget.spend(100)) return {};
  const std::vector<Node>& parts = node.children;
  switch (node.kind) {
    case Node::Kind::name:
      return evaluate_name(node);
    case Node::Kind::number:
      return make(Kind::number, Traced(node.text));
    case Node::Kind::list:
    case Node::Kind::dictionary:
    case Node::Kind::comprehension:
      return evaluate_collection(node);
    case Node::Kind::attribute:
      return attribute(evaluate(parts[0]), node);
    case Node::Kind::operation:
      return evaluate_operation(node);
    case Node::Kind::call:
      return evaluate_call(node);
    case Node::Kind::subscript: {
      const Handle container = evaluate(parts[0]);
      return element(container, evaluate(parts[1]), node.text);
    }
    case Node::Kind::string: {
      Traced text;
      for (const Node& part : parts)
        text += part.kind == Node::Kind::literal ? Traced(part.text) : text_of(evaluate(part));
      return make_text(std::move(text));
    }
    case Node::Kind::choice: {
      const Truth truth = truth_of(evaluate(parts[0]));
      return truth ? evaluate(parts[*truth ? 1 : 2])
                   : either(evaluate(parts[1]), evaluate(parts[2]), node.text, " ");
    }
    default:
      return make_unknown(node.text);
  }
}

Handle Interpreter::call_defined(const Node& function, const Call& call) {
  const llvm::SaveAndRestore outer_result(returned_, Handle());
  const llvm::SaveAndRestore outer_frame(frame_, std::to_string(++frames_) + " ");
  for (const auto& [position, parameter] : llvm::enumerate(function.children[0].children)) {
    const llvm::StringRef name = parameter.text.text();
    const Handle given = call.argument(position, name);
    variables_.set(frame_ + name.str(), !given.empty() ? given
                                        : parameter.kind == Node::Kind::keyword
                                            ? evaluate(parameter.children[0])
                                            : make_unknown(parameter.text));
  }
  execute(function.children[1]);
  jumps::land(variables_, "return");
  return returned_.empty() ? make(Kind::none) : returned_;
}

Handle Interpreter::evaluate_call(const Node& node) {
  const Node& callee = node.children.front();
  const bool is_method = callee.kind == Node::Kind::attribute;
  const Handle subject = evaluate(is_method ? callee.children[0] : callee);
  Call call{node};
  for (const Node& argument : llvm::drop_begin(node.children)) {
    if (argument.kind == Node::Kind::keyword)
      call.keywords[argument.text.text()] = evaluate(argument.children[0]);
    else
      call.arguments.push_back(evaluate(argument));
  }
  const Value value = value_of(subject);
  const llvm::StringRef name = callee.text.text();
  std::optional<Handle> result;
  // This helper, which many projects copy from one another, asks nvcc for its version.
  if (value.kind == Kind::module || name == "get_cuda_bare_metal_version")
    result = call_library(is_method ? (value.text.str() + "." + name).str() : name.str(), call);
  else if (is_method)
    result = call_method(subject, name, call);
  else if (value.kind == Kind::function)
    result = call_defined(*value.definition, call);
  return result ? *result : make_unknown(callee.text);
}

}  // namespace kernfit::builds::python
