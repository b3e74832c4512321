// Simple commands: assignments, functions, and what the shell does itself.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/files.h"
#include "builds/shell/shell.h"

namespace kernfit::builds::shell {
namespace {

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

}  // namespace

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
  const std::vector<Traced> first = variables.get("NVCC_PREPEND_FLAGS").split();
  command.insert(command.begin() + (nvcc - words.begin()) + 1, first.begin(), first.end());
  llvm::append_range(command, variables.get("NVCC_APPEND_FLAGS").split());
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
  // No script can name it.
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
    // No build comes of a function that returns a failure.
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
  if (observer_) {
    variables.run_aside([&] {
      for (const Traced& word : assignments) assign(word);
      observer_(words, node, *this);
    });
  }
  if (auto result = model_program(words, input, directory(), reading_)) return std::move(*result);
  return {{is_harmless(words) ? Traced::kBenign : Traced::kUnknown, origin_of(node)}};
}

}  // namespace kernfit::builds::shell
