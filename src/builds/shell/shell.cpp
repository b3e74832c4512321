#include "builds/shell/shell.h"

#include <fnmatch.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/files.h"
#include "machine/packages.h"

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

constexpr size_t kMostNumberedArguments = 9;

// The length of "NAME=" or "NAME+=" at the start of a word; 0 if it is no assignment.
size_t assignment_length(llvm::StringRef word) {
  llvm::StringRef rest = word.drop_while(base::is_word_byte);
  if (rest.size() == word.size() || (!rest.consume_front("=") && !rest.consume_front("+="))) return 0;
  return word.size() - rest.size();
}

// Programs whose output is about the machine, and holds no flag for a GPU.
bool is_harmless(llvm::ArrayRef<Traced> words) {
  const llvm::StringRef program = llvm::sys::path::filename(words.front().str());
  if (program.starts_with("python"))
    return llvm::any_of(words, [](const Traced& word) {
      return word.str().contains("include") || word.str().contains("config");
    });
  return program.ends_with("config") || program.starts_with("mpi") ||
         llvm::is_contained({"git",     "date", "nproc", "hostname", "whoami",      "id",    "which",
                             "command", "ls",   "find",  "mkdir",    "gcc",         "g++",   "cc",
                             "c++",     "expr", "wc",    "test",     "lsb_release", "xcrun", "brew"},
                            program);
}

// The builds that a command starts have traces of their own.
void trace_command(llvm::ArrayRef<Traced> words, const Traced& input, Reading& reading) {
  const auto runs = [&](llvm::function_ref<bool(llvm::StringRef)> test) {
    return llvm::any_of(words.take_front(3),
                        [&](const Traced& word) { return test(llvm::sys::path::filename(word.str())); });
  };
  if (runs([](llvm::StringRef name) {
        return llvm::is_contained({"make", "gmake", "cmake", "pip", "pip3"}, name);
      }))
    return;
  if (!words.front().certain() || runs([](llvm::StringRef name) { return compiler_named(name).has_value(); }))
    return reading.trace_arguments(words);
  reading.trace({join(words, " "), input});
}

// $@, $#, $1 and so on.
Bindings bindings_of(llvm::ArrayRef<Traced> arguments) {
  Bindings bindings{{"@", join(arguments, " ")}, {"#", Traced(std::to_string(arguments.size()))}};
  for (size_t i = 0; i < kMostNumberedArguments; ++i)
    bindings.emplace_back(std::to_string(i + 1),
                          i < arguments.size() ? Variables::Value(arguments[i]) : std::nullopt);
  return bindings;
}

// Gives back the values that the names had.
Bindings rebind(Variables& variables, Bindings bindings) {
  for (auto& [name, value] : bindings) variables.set(name, std::exchange(value, variables.saved(name)));
  return bindings;
}

void shift(Variables& variables, llvm::StringRef operand) {
  size_t count = 1;
  operand.getAsInteger(10, count);
  const std::vector<Traced> arguments = variables.get("@").split(" ");
  rebind(variables, bindings_of(llvm::ArrayRef(arguments).drop_front(std::min(count, arguments.size()))));
}

// The variable that a command changes in a way that is not followed: `((n += 1))`, `let n++`, `a[1]=x`,
// `printf -v n`. Empty for any other command.
llvm::StringRef changed_variable(llvm::ArrayRef<Traced> written) {
  if (written.empty()) return "";
  const llvm::StringRef first = written[0].str();
  const llvm::StringRef name = first.take_while(base::is_word_byte);
  if (first.substr(name.size()).starts_with("[") && first.contains("]=")) return name;
  if (first == "printf" && written.size() > 2 && written[1].str() == "-v") return written[2].str();
  if (!first.starts_with("((") && first != "let") return "";
  const llvm::StringRef expression = written.back().str().ltrim("(\"' ");
  const llvm::StringRef target = expression.take_while(base::is_word_byte);
  const llvm::StringRef operation = expression.substr(target.size()).ltrim();
  const bool assigns = operation.ltrim("+-*/").starts_with("=") && !operation.starts_with("==");
  return assigns || operation.starts_with("++") || operation.starts_with("--") ? target : "";
}

// The length of the parameter's name that `text` starts with.
size_t name_length(llvm::StringRef text) {
  if (text.empty()) return 0;
  return llvm::isDigit(text.front()) || llvm::StringRef("@*#?$!").contains(text.front())
             ? 1
             : text.take_while(base::is_word_byte).size();
}

// The length of the reference that `rest` starts with; 0 if there is none.
size_t reference_length(llvm::StringRef rest) {
  if (rest.starts_with("`") || rest.starts_with("$(") || rest.starts_with("${"))
    return std::min(rest.size(), skip_nested(rest, 0));
  const size_t name = rest.starts_with("$") ? name_length(rest.drop_front()) : 0;
  return name == 0 ? 0 : name + 1;
}

// ${name%pattern} and ${name#pattern}, doubled for the longest match.
Traced without_match(const Traced& value, llvm::StringRef operation, llvm::StringRef pattern) {
  constexpr size_t kLongest = 1000;
  if (value.size() > kLongest) return {Traced::kUnknown, value.origin_at(0)};
  for (size_t step = 0; step <= value.size(); ++step) {
    const size_t length = operation.size() == 2 ? value.size() - step : step;
    if (operation.front() == '#' && matches_pattern(pattern, value.str().take_front(length)))
      return value.substr(length);
    if (operation.front() == '%' && matches_pattern(pattern, value.str().take_back(length)))
      return value.substr(0, value.size() - length);
  }
  return value;
}

// The words that bash makes of sm_{70,80}. Ranges and nested braces are unknown.
std::vector<Traced> expand_braces(const Traced& word) {
  const llvm::StringRef text = word.str();
  const size_t open = text.find('{');
  const llvm::StringRef inside = text.substr(open).substr(1).split('}').first;
  const bool is_plain = text.take_front(open).find_first_of("$\"'`\\") == llvm::StringRef::npos;
  if (!is_plain || !text.substr(open).contains('}') || (!inside.contains(',') && !inside.contains("..")))
    return {word};
  if (!inside.contains(',') || text.count('{') > 1) return {Traced(Traced::kUnknown, word.origin_at(open))};
  std::vector<Traced> words;
  for (const llvm::StringRef item : llvm::split(inside, ','))
    words.push_back(word.substr(0, open) + word.slice(item) + word.substr(open + inside.size() + 2));
  return words;
}

bool has_wildcard(llvm::StringRef word) {
  return word.contains('*') || word.contains('?') || word.split('[').second.contains(']');
}

// The steps of a build hold what this machine's packages really need.
Result ask_for_packages(llvm::ArrayRef<Traced> words, const std::string& directory, Steps& steps) {
  std::vector<std::string> arguments;
  for (const Traced& word : words) {
    arguments.push_back(word.str().str());
    if (word.str() == "opencv" && word.place() && !machine::ask_pkg_config({"--exists", "opencv"}) &&
        machine::ask_pkg_config({"--exists", "opencv4"}))
      steps.push_back(
          {Step::Kind::package, {word, Traced(arguments.back() = "opencv4")}, directory, word.place()});
  }
  const std::optional<std::string> answer = machine::ask_pkg_config(arguments);
  return {Traced(answer.value_or("")), answer.has_value()};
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

Result Shell::run_either(FileSpan cause, llvm::function_ref<Result()> first,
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

bool Shell::assign(const Traced& word) {
  const size_t length = assignment_length(word.str());
  if (length == 0) return false;
  const llvm::StringRef head = word.str().take_front(length);
  const Traced written = word.substr(length);
  const bool is_array = written.str().starts_with("(");
  Traced value;
  if (is_array) {
    std::vector<Traced> items;
    for (const Node& line : parse(written.substr(1, written.size() - 2)).root.children)
      llvm::append_range(items, expand_words(line.words));
    value = join(items, " ");
  } else {
    value = expand_word(written);
  }
  if (head.ends_with("+="))
    variables.append(head.drop_back(2), value, is_array ? " " : "");
  else
    variables.set(head.drop_back(), std::move(value));
  return true;
}

void Shell::declare(llvm::ArrayRef<Traced> words) {
  const bool is_local = locals_ != nullptr && words.front().str() == "local";
  for (const Traced& word : words.drop_front()) {
    const llvm::StringRef name = word.str().take_while(base::is_word_byte);
    if (is_local) locals_->emplace_back(name, variables.saved(name));
    if (!assign(word) && is_local) variables.set(name, std::nullopt);
  }
}

std::vector<Traced> Shell::with_nvcc_environment(llvm::ArrayRef<Traced> words) const {
  const Traced* nvcc = llvm::find_if(words, [](const Traced& word) { return word.str().ends_with("nvcc"); });
  std::vector<Traced> command = words;
  if (nvcc == words.end()) return command;
  const auto flags_in = [&](const char* name) {
    return variables.saved(name).value_or(Traced(reading_.environment.lookup(name))).split();
  };
  const std::vector<Traced> first = flags_in("NVCC_PREPEND_FLAGS");
  command.insert(command.begin() + (nvcc - words.begin()) + 1, first.begin(), first.end());
  llvm::append_range(command, flags_in("NVCC_APPEND_FLAGS"));
  return command;
}

Result Shell::call(const Node& body, llvm::ArrayRef<Traced> arguments) {
  Bindings outer = rebind(variables, bindings_of(arguments));
  const llvm::SaveAndRestore outer_locals(locals_, &outer);
  Result result = run(body, {});
  jumps::land(variables, "return");
  std::ranges::reverse(outer);
  rebind(variables, outer);
  return result;
}

void Shell::change_directory(llvm::StringRef program, llvm::StringRef operand) {
  // The leading space keeps scripts from naming this variable.
  constexpr llvm::StringLiteral kStack = " folders";
  if (program == "popd") {
    std::vector<Traced> stack = variables.get(kStack).split("\n");
    if (stack.empty()) return;
    variables.set("PWD", stack.back());
    return variables.set(kStack, join(llvm::ArrayRef(stack).drop_back(), "\n"));
  }
  if (program == "pushd") variables.append(kStack, Traced(directory()), "\n");
  const Traced next = operand == "-" ? variables.get("OLDPWD") : Traced(resolve(operand));
  variables.set("OLDPWD", variables.get("PWD"));
  variables.set("PWD", next);
}

std::string Shell::resolve(llvm::StringRef name) const {
  const std::string absolute = base::absolute_path(name, directory());
  return translate ? translate(absolute) : absolute;
}

Result Shell::source(llvm::StringRef name) {
  const Document* script = reading_.documents.find(base::absolute_path(name, directory()), Dialect::shell);
  if (!script) return {.success = true};
  Result result = run(Traced(whole(*script)));
  jumps::land(variables, "return");
  return result;
}

std::optional<Result> Shell::run_builtin(llvm::ArrayRef<Traced> words) {
  const llvm::StringRef program = words.consume_front().str();
  const Traced operand = words.empty() ? Traced() : words.back().assumed();
  if (program == "exit" && !operand.empty() && operand.str() != "0") reading_.trace_failure(operand.place());
  if (program == "eval") return run(join(words, " "));
  if ((program == "bash" || program == "sh") && words.size() == 2 && words[0].str() == "-c")
    return run(words[1]);
  if (program == "source" || program == ".") return source(operand.str());
  if (const std::shared_ptr<const Node> body = functions_.lookup(program)) return call(*body, words);
  if (program == "cd" || program == "pushd" || program == "popd") {
    change_directory(program, operand.str());
  } else if (program == "unset") {
    for (const Traced& name : words) variables.set(name.str(), std::nullopt);
  } else if (program == "read" || program == "getopts") {
    for (const Traced& name : words) variables.set(name.str(), Traced(Traced::kUnknown, name.origin_at(0)));
  } else if (program == "shift") {
    shift(variables, operand.str());
  } else if (program == "set" && !words.empty() && words[0].str() == "--") {
    rebind(variables, bindings_of(words.drop_front()));
  } else if (program == "break" || program == "continue" || program == "return") {
    // A failing return is an error path, which a working build does not take.
    if (program != "return" || operand.empty() || operand.str() == "0") jumps::take(variables, program);
  } else if (!llvm::is_contained({":", "set", "exit", "trap"}, program)) {
    return std::nullopt;
  }
  return Result{.success = true};
}

Result Shell::run_command(const Node& node, const Traced& input) {
  llvm::ArrayRef<Traced> written = node.words;
  if (!written.empty() &&
      llvm::is_contained({"export", "local", "declare", "readonly", "typeset"}, written.front().str())) {
    declare(written);
    return {.success = true};
  }
  if (const llvm::StringRef name = changed_variable(written); !name.empty()) {
    variables.set(name, Traced(Traced::kUnknown, origin_of(node)));
    return {.success = true};
  }
  if (!written.empty() && written.front().str() == "env") written.consume_front();
  const auto assignments =
      written.take_while([](const Traced& word) { return assignment_length(word.str()) != 0; });
  unset_word = {};
  const std::vector<Traced> words = expand_words(written.drop_front(assignments.size()));
  if (words.empty()) {
    for (const Traced& word : assignments) assign(word);
    return {.success = true};
  }
  if (auto result = run_builtin(words)) return std::move(*result);
  if (reading_.steps && words.front().str() == "pkg-config" && all_certain(words))
    return ask_for_packages(llvm::ArrayRef(words).drop_front(), directory(), *reading_.steps);
  if (observer_) {
    variables.run_aside([&] {
      for (const Traced& word : assignments) assign(word);
      observer_(words, node, *this);
    });
  }
  std::optional<Result> result = model_program(words, input, directory(), reading_);
  if (reading_.traces && (!result || node.silenced)) trace_command(words, input, reading_);
  if (result) return std::move(*result);
  return {{is_harmless(words) ? Traced::kBenign : Traced::kUnknown, origin_of(node)}};
}

// The characters of IFS other than white space, as far as scripts use them for lists of targets.
std::string Shell::field_separators() const {
  std::string separators;
  if (const Traced* given = variables.find("IFS"))
    llvm::copy_if(given->str(), std::back_inserter(separators),
                  [](char c) { return llvm::StringRef(",;:").contains(c); });
  return separators;
}

Traced Shell::expand_parameter(const Traced& inner, llvm::StringRef so_far) {
  const llvm::StringRef name = inner.str().take_front(name_length(inner.str()));
  llvm::StringRef rest = inner.str().drop_front(name.size());
  if (!rest.consume_front("[@]") && !rest.consume_front("[*]") && name == "BASH_SOURCE")
    rest.consume_front("[0]");
  const FileSpan where = inner.origin_at(0);
  if (name == "?") return last_success_ ? Traced(*last_success_ ? "0" : "1") : Traced(Traced::kBenign, where);
  const Traced* found = variables.find(name == "*" ? "@" : name == "BASH_SOURCE" ? "0" : name);
  Traced value = found ? *found : name == "#" ? Traced("0") : Traced();
  budget_.spend(value.size());
  if (const std::string glue = field_separators();
      !glue.empty() && (name == "*" || inner.str().contains("[*]")))
    value = value.replaced(" ", Traced(glue.substr(0, 1)));
  // A second word in its place would shift the arguments after it.
  if (found && !name.empty() && llvm::isDigit(name.front()) && !value.str().contains(' '))
    reading_.single_uses.note(value);
  if (rest.empty() || rest.starts_with(":?"))
    return found || !awaits_target(so_far) ? value : Traced(Traced::kUnknown, where);
  const bool is_set = rest.starts_with(":") ? !value.empty() : found != nullptr;
  const auto operand = [&](size_t skipped) { return expand_word(inner.slice(rest.substr(skipped))); };
  const size_t sign = rest.starts_with(":") ? 1 : 0;
  if (rest.substr(sign).starts_with("-")) return is_set ? value : operand(sign + 1);
  if (rest.substr(sign).starts_with("+")) return is_set ? operand(sign + 1) : Traced();
  if (rest.substr(sign).starts_with("=")) {
    if (!is_set) variables.set(name, operand(sign + 1));
    return variables.get(name);
  }
  const llvm::StringRef operation = rest.take_front(rest.size() > 1 && rest[0] == rest[1] ? 2 : 1);
  if (operation.front() == '%' || operation.front() == '#')
    return without_match(value, operation, operand(operation.size()).str());
  const Traced arguments = operand(operation.size());
  const llvm::StringRef from = arguments.str().split('/').first;
  if (operation.front() == '/' && from.find_first_of("*?[#%") == llvm::StringRef::npos &&
      (operation == "//" || value.str().count(from) <= 1))
    return value.replaced(from, arguments.substr(from.size() + 1));
  return {Traced::kUnknown, where};
}

Traced Shell::substitute(const Traced& reference, llvm::StringRef so_far) {
  const Nested nested(depth_);
  const llvm::StringRef text = reference.str();
  if (nested.too_deep() || text.starts_with("$((")) return {Traced::kBenign, reference.origin_at(0)};
  if (text.starts_with("${")) return expand_parameter(reference.substr(2, text.size() - 3), so_far);
  if (!text.starts_with("`") && !text.starts_with("$(")) return expand_parameter(reference.substr(1), so_far);
  const size_t opening = text.starts_with("`") ? 1 : 2;
  const SyntaxError outer_error = error;
  Traced output;
  variables.run_aside([&] { output = run(reference.substr(opening, text.size() - opening - 1)).output; });
  error = outer_error;
  return output.trim("\n");
}

void Shell::expand_fields(const Traced& word, bool split, std::vector<Traced>& fields) {
  const llvm::StringRef text = word.str();
  Traced field;
  const bool may_vanish = text.contains('@');
  const size_t unquoted_size = text.trim('"').size();
  bool present = false;
  bool quoted = false;
  const auto end_field = [&] {
    if (std::exchange(present, false) || !field.empty()) fields.push_back(std::exchange(field, {}));
  };
  const auto copy = [&](const Traced& piece, char quote) {
    record_piece(piece, quote, !split || field.str().contains('='));
    field += piece;
  };
  for (size_t at = 0; at < text.size() && !budget_.spent();) {
    const llvm::StringRef rest = text.substr(at);
    size_t length = reference_length(rest);
    if (length != 0) {
      const llvm::StringRef before = !field.empty() || fields.empty() ? field.str()
                                     : fields.back().str() == "-arch" ? "-arch "
                                                                      : "";
      const Traced value = substitute(word.substr(at, length), before);
      const bool is_list = rest.take_front(length).contains('@');
      if (value.empty() && length == unquoted_size && !variables.find(rest.take_front(length).trim("${}")))
        unset_word = word.origin_at(at);
      if (!split || (quoted && !is_list)) {
        field += value;
      } else {
        const std::string separators = kSpaces.str() + (quoted ? "" : field_separators());
        for (size_t start = 0; start <= value.size() && budget_.spend(0);) {
          const size_t end = std::min(value.size(), value.str().find_first_of(separators, start));
          field += value.substr(start, end - start);
          if (end < value.size()) end_field();
          start = end + 1;
        }
      }
    } else if (rest.front() == '"') {
      quoted = !quoted;
      present = !may_vanish;
      length = 1;
    } else if (rest.front() == '\'' && !quoted) {
      length = std::min(rest.size(), rest.find('\'', 1)) + 1;
      copy(word.substr(at + 1, length - 2), '\'');
      present = true;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      length = rest.find('\n') + 1;
    } else if (rest.size() > 1 && rest.front() == '\\' &&
               (!quoted || llvm::StringRef("\"\\$`").contains(rest[1]))) {
      field += word.substr(at + 1, 1);
      length = 2;
    } else {
      length = std::min(rest.size(), rest.find_first_of("$`\"'\\", 1));
      copy(word.substr(at, length), quoted ? '"' : '\0');
    }
    at += length;
  }
  end_field();
}

Traced Shell::expand_word(const Traced& word) {
  std::vector<Traced> fields;
  expand_fields(word, /*split=*/false, fields);
  return join(fields, "");
}

std::vector<Traced> Shell::expand_words(llvm::ArrayRef<Traced> words) {
  std::vector<Traced> unbraced;
  for (const Traced& word : words)
    if (budget_.spend(word.str().contains('{') ? word.size() * word.str().count(',') : 0))
      llvm::append_range(unbraced, expand_braces(word));
  std::vector<Traced> fields;
  for (const Traced& word : unbraced) {
    const size_t first = fields.size();
    expand_fields(word, /*split=*/true, fields);
    if (fields.size() != first + 1 || !has_wildcard(fields.back().str()) ||
        word.str().rtrim().ends_with("\"") || word.str().contains('\''))
      continue;
    if (!budget_.spend(10'000)) break;
    const std::vector<std::string> matches =
        reading_.documents.glob(base::absolute_path(fields.back().str(), directory()));
    if (!matches.empty()) fields.pop_back();
    for (const std::string& match : matches) fields.emplace_back(match);
  }
  return fields;
}

}  // namespace kernfit::builds::shell
