#include "builds/cmake/interpreter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/cmake/commands.h"
#include "builds/cmake/steps.h"
#include "builds/ignored_setting.h"

namespace kernfit::builds::cmake {
namespace {

using Kind = Flow::Kind;

llvm::StringMap<Traced> bind_arguments(Arguments parameters, Arguments arguments) {
  llvm::StringMap<Traced> bound;
  for (const auto& [parameter, argument] : llvm::zip(parameters, arguments))
    bound[parameter.str()] = argument;
  for (const auto& [index, argument] : llvm::enumerate(arguments))
    bound["ARGV" + std::to_string(index)] = argument;
  bound["ARGC"] = Traced(std::to_string(arguments.size()));
  bound["ARGV"] = join(arguments, ";");
  bound["ARGN"] = join(arguments.drop_front(std::min(parameters.size(), arguments.size())), ";");
  return bound;
}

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

// Variables that CMake defines from what it finds on the machine.
bool is_probed(llvm::StringRef name) {
  if (name.consume_front("CMAKE_"))
    return name.contains("_COMPILER_") || name.ends_with("_COMPILER") || name.ends_with("VERSION") ||
           name.contains("_IMPLICIT_") || name.starts_with("CUDA_TOOLKIT_") ||
           name.starts_with("CUDA_ARCHITECTURES_") || name.starts_with("INSTALL_") || name == "GENERATOR" ||
           name == "COMMAND" || name == "ROOT" || name == "SYSTEM" || name == "HOST_SYSTEM" ||
           name == "MAKE_PROGRAM";
  return name.starts_with("CUDAToolkit_");
}

// Those of them that are unset until a command or the user sets them.
bool starts_unset(llvm::StringRef name) {
  return name.contains("_CUDA_COMPILER") || name.contains("_HIP_") || name.ends_with("_LAUNCHER") ||
         name.ends_with("_HOST_COMPILER") || name.ends_with("_ROOT");
}

// The suffixes of what find_package() defines. Options that share a package's prefix have others.
bool is_package_output(llvm::StringRef name) {
  static constexpr llvm::StringLiteral kParts[] = {"FOUND", "INCLUDE",  "LIB",         "VERSION",
                                                   "DIR",   "FLAGS",    "DEFINITIONS", "EXECUTABLE",
                                                   "PATH",  "COMPILER", "FILE"};
  return llvm::any_of(kParts, [&](llvm::StringRef part) { return name.contains(part); }) &&
         !name.contains("NVCC_FLAGS");
}

llvm::StringRef unescaped(char c) { return c == 'n' ? "\n" : c == 't' ? "\t" : "\r"; }

}  // namespace

Interpreter::Interpreter(Reading& reading, ParseCache& parsed, const Configuration& configuration)
    : reading(reading), parsed(parsed), configuration(configuration) {}

Model Interpreter::configure(llvm::StringRef source) && {
  const std::string binary =
      configuration.binary_directory.empty() ? source.str() + "/build" : configuration.binary_directory;
  for (const auto& [name, value] : configuration.cache) variables.set(name, value);
  for (const auto& [name, value] : configuration.environment) variables.set("ENV{" + name.str() + "}", value);
  set("CMAKE_SOURCE_DIR", source);
  set("CMAKE_BINARY_DIR", binary);
  define_platform(*this);
  add_subdirectory(source.str(), binary);
  for (const auto& [name, value] : variables.globals())
    if (value) model.cache[name] = *value;
  return std::move(model);
}

void Interpreter::stop(FileSpan where, const std::string& cause) {
  if (model.gaps.error_at) return;
  model.gaps.error_at = where;
  reading.report(where, cause);
}

void Interpreter::include(const Document& document) {
  const Script& script = parsed.script(document);
  if (script.error) return stop(script.error.where, script.error.cause);
  // A file may include itself once more behind a guard of its own.
  if (llvm::count(open_files_, &document) > 1)
    return stop(command_->range, formatted("{0} includes itself", base::display_path(document.path())));
  const Traced file = get("CMAKE_CURRENT_LIST_FILE");
  const Traced folder = get("CMAKE_CURRENT_LIST_DIR");
  const llvm::SaveAndRestore outer_command(command_);
  const llvm::SaveAndRestore<const llvm::StringMap<Traced>*> outer_macro(macro_arguments_, nullptr);
  set("CMAKE_CURRENT_LIST_FILE", document.path());
  set("CMAKE_CURRENT_LIST_DIR", document.directory());
  open_files_.push_back(&document);
  run(script, 0, script.commands.size());
  open_files_.pop_back();
  variables.set("CMAKE_CURRENT_LIST_FILE", file);
  variables.set("CMAKE_CURRENT_LIST_DIR", folder);
}

void Interpreter::add_subdirectory(const std::string& source, const std::string& binary) {
  const Document* document = reading.open(source + "/CMakeLists.txt", Dialect::cmake);
  if (!document) {
    model.has_outside_projects = true;
    return;
  }
  Directory& added = model.directories.emplace_back(source, binary, directory_, outermost_call_);
  if (directory_) added.properties.values = directory_->properties.values;
  added.properties.created_under = guards;
  const llvm::SaveAndRestore outer_directory(directory_, &added);
  const llvm::SaveAndRestore outer_script(directory_script_, &parsed.script(*document));
  const llvm::SaveAndRestore outer_call(outermost_call_);
  const llvm::SaveAndRestore outer_captured(flags_captured_, false);
  variables.push_scope();
  set("CMAKE_CURRENT_SOURCE_DIR", source);
  set("CMAKE_CURRENT_BINARY_DIR", binary);
  include(*document);
  capture_directory_flags();
  variables.pop_scope();
}

void Interpreter::capture_directory_flags() {
  if (std::exchange(flags_captured_, true)) return;
  directory_->build_type = get("CMAKE_BUILD_TYPE");
  if (reading.traces) reading.trace({get("CMAKE_C_FLAGS"), get("CMAKE_CXX_FLAGS")});
  if (reading.steps)
    for (const std::string tool : {"C", "CXX", "EXE_LINKER"})
      directory_->host_flags[tool] = get("CMAKE_" + tool + "_FLAGS") + " " +
                                     get("CMAKE_" + tool + "_FLAGS_" + directory_->build_type.str().upper());
  directory_->cuda_flags = get("CMAKE_CUDA_FLAGS") + " ";
  for (const Traced& type : directory_->build_type.split(";")) {
    const Traced flags = get("CMAKE_CUDA_FLAGS_" + type.assumed().str().upper()) + " ";
    directory_->cuda_flags += type.certain() ? flags : doubtful(flags, type.doubt());
  }
}

Flow Interpreter::run(const Script& script, size_t begin, size_t end, bool ends_scope) {
  const Nested nested(depth_);
  for (size_t index = begin; index < end; index = block_end(script, index) + 1) {
    command_ = &script.commands[index];
    if (nested.too_deep())
      stop(command_->range, formatted("blocks and calls nest deeper than {0}", kMaxNesting));
    if (!budget.spend(0)) stop(command_->range, kOverBudget.str());
    if (model.gaps.error_at) return {Kind::leave};
    if (&script == directory_script_) outermost_call_ = command_->range;
    const Flow flow = run_one(script, index);
    if (flow.kind == Kind::next) continue;
    if (!flow.doubt) return flow;
    const Flow rest = run_maybe(flow.doubt, [&] {
      const Flow last = run(script, block_end(script, index) + 1, end, ends_scope);
      if (ends_scope) variables.abandon_scope();
      return last;
    });
    return {std::max(flow.kind, rest.kind), flow.doubt};
  }
  if (&script == directory_script_ && end == script.commands.size()) capture_directory_flags();
  return {};
}

Flow Interpreter::run_one(const Script& script, size_t index) {
  const Command& command = script.commands[index];
  const llvm::StringRef name = command.name;
  if (name == "if") return run_if(script, index);
  if (name == "foreach") return run_foreach(script, index);
  if (name == "while") return run_while(script, index);
  if (name == "block") return run_block(script, index);
  if (name == "return") return run_return();
  if (name == "break") return {Kind::break_loop};
  if (name == "continue") return {Kind::continue_loop};
  if (is_fatal(command)) reading.trace_failure(command.range);
  if (is_fatal(command) && guards.empty())
    reading.note_unknown_step(command.range, "a plain `cmake` stops at this error");
  // The user must be giving CMake something that is not seen here.
  if (is_fatal(command) && guards.empty() && !model.gaps.skipped_at) model.gaps.skipped_at = command.range;
  if (name == "message") return {};
  if (name == "include_guard") {
    const std::string key = " included " + command.range.document->path();
    const bool seen = variables.find(key) != nullptr;
    const bool global = !command.arguments.empty() && command.arguments.front().text.text() == "GLOBAL";
    variables.set(key, Traced(), global ? Variables::kGlobal : variables.innermost());
    return {seen ? Kind::leave : Kind::next};
  }
  std::vector<Traced> arguments = expand(command);
  if (name == "function" || name == "macro") {
    if (!arguments.empty())
      functions_[arguments.front().str().lower()] = {
          &script, index, {arguments.begin() + 1, arguments.end()}};
  } else if (const auto function = functions_.find(name); function != functions_.end()) {
    return call(Function(function->second), arguments);
  } else {
    run_builtin(*this, arguments);
  }
  return {};
}

void Interpreter::note_counted(Arguments arguments) {
  const auto keeps_a_list_whole = [](const Argument& argument) {
    return argument.kind == Argument::Kind::quoted && argument.text.text().starts_with("${");
  };
  if (llvm::any_of(command_->arguments, keeps_a_list_whole)) return;
  for (const Traced& argument : arguments)
    if (!argument.draws_on(command_->range) && !argument.str().contains(' '))
      reading.single_uses.note(argument);
}

Flow Interpreter::call(const Function& function, Arguments arguments) {
  const Command& definition = function.script->commands[function.index];
  const bool is_macro = definition.name == "macro";
  note_counted(arguments.take_front(function.parameters.size()));
  const llvm::StringMap<Traced> bound = bind_arguments(function.parameters, arguments);
  const llvm::SaveAndRestore outer_macro(macro_arguments_, is_macro ? &bound : nullptr);
  // The body may stand in the directory's own file, and is still not its top level.
  const llvm::SaveAndRestore<const Script*> outer_script(directory_script_, nullptr);
  if (is_macro) return run(*function.script, function.index + 1, definition.partner);
  variables.push_scope();
  for (const auto& [name, value] : bound) variables.set(name, value);
  set("CMAKE_CURRENT_FUNCTION_LIST_DIR", definition.range.document->directory());
  run(*function.script, function.index + 1, definition.partner, /*ends_scope=*/true);
  variables.pop_scope();
  return {};
}

Flow Interpreter::run_either(FileSpan cause, Body first, Body second) {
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
  return {std::max(one.kind, other.kind), agree ? FileSpan() : cause};
}

Flow Interpreter::run_maybe(FileSpan cause, Body body) {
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
  const FileSpan last = script.commands[block_end(script, index)].range;
  model.assignments.push_back(
      {.variable = kArchitectures.str(),
       .value =
           join(after(Arguments(arguments).take_front(position_of(arguments, "CACHE")), kArchitectures), ";"),
       .command = is_plain ? setters[0] : &guard,
       .block = {last.document, guard.range.offset, last.end() - guard.range.offset},
       .directory = directory_,
       .targets_before = model.targets.size(),
       .effect = Assignment::Effect::skipped_by_guard});
}

bool Interpreter::run_iteration(Flow& loop, FileSpan doubt, Body body) {
  if (loop.doubt) doubt = loop.doubt;
  const Flow turn = doubt ? run_maybe(doubt, body) : body();
  if (!budget.spend(0) || model.gaps.error_at) return false;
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
    const FileSpan doubt = item.certain() ? FileSpan() : item.doubt() ? item.doubt() : command.range;
    const auto body = [&] {
      variables.set(name, item.assumed());
      return run(script, index + 1, command.partner);
    };
    if (!run_iteration(loop, doubt, body)) break;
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
    if (truth == false || !run_iteration(loop, truth ? FileSpan() : command.range, body)) break;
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

std::optional<Traced> Interpreter::lookup(llvm::StringRef name) {
  if (is_target_variable(name)) model.variables_read.insert(name);
  if (const Traced* value = variables.find(name)) {
    budget.spend_on_copy(value->size());
    return *value;
  }
  const auto from_package = [&](const std::string& prefix) { return name.starts_with_insensitive(prefix); };
  const bool unknown = (is_probed(name) && !starts_unset(name)) ||
                       (is_package_output(name) && llvm::any_of(package_prefixes, from_package));
  if (const auto value = unknown && reading.steps ? package_value(name) : std::nullopt) return Traced(*value);
  return unknown && command_ ? std::optional(mark(Traced::kBenign)) : std::nullopt;
}

Traced Interpreter::absolute(const Traced& path) const {
  const Traced plain = path.assumed();
  if (!plain.certain() || plain.str().contains("$<") || plain.str().contains('>')) return path;
  const Traced result(base::absolute_path(plain.str(), directory_->source));
  return path.certain() ? result : Traced(Traced::kMaybe, path.doubt()) + result;
}

// `at` is at the "$" of a reference, and ends past its "}".
Traced Interpreter::expand_reference(FileSpan text, size_t& at, llvm::StringRef so_far) {
  const Nested nested(depth_);
  const llvm::StringRef chars = text.text();
  const size_t start = at;
  const bool environment = chars.substr(at).starts_with("$ENV{");
  const bool cache = chars.substr(at).starts_with("$CACHE{");
  Traced name;
  for (at = chars.find('{', at) + 1; at < chars.size() && chars[at] != '}';) {
    if (chars.substr(at).starts_with("${") && !nested.too_deep()) {
      name += expand_reference(text, at, "");
    } else {
      const size_t end =
          std::find_if(chars.begin() + at + 1, chars.end(), [](char c) { return c == '$' || c == '}'; }) -
          chars.begin();
      name += chars.slice(std::exchange(at, end), end);
    }
  }
  const FileSpan reference = text.slice(chars.slice(start, ++at));
  if (!name.certain())
    return {name.has(Traced::kUnknown) || name.str().contains("ARCH") || name.str().contains("FLAGS")
                ? Traced::kUnknown
                : Traced::kBenign,
            reference};
  if (macro_arguments_ && !environment && !cache)
    if (const auto found = macro_arguments_->find(name.str()); found != macro_arguments_->end())
      return found->second;
  std::optional<Traced> value;
  if (!environment && !cache)
    value = lookup(name.str());
  else if (const Traced* global =
               variables.find(cache ? name.str().str() : "ENV{" + name.str().str() + "}", Variables::kGlobal))
    value = *global;
  if (value) return std::move(*value);
  return awaits_target(so_far) ? Traced(Traced::kUnknown, reference) : Traced();
}

Traced Interpreter::expand(const Argument& argument) {
  const FileSpan text = argument.text;
  const llvm::StringRef chars = text.text();
  if (argument.kind == Argument::Kind::bracket) return Traced(text);
  Traced value;
  for (size_t at = 0; at < chars.size() && !budget.spent();) {
    const llvm::StringRef plain = chars.substr(at).take_until([](char c) { return c == '$' || c == '\\'; });
    value += Traced(text.slice(plain));
    at += plain.size();
    if (at == chars.size()) break;
    const llvm::StringRef rest = chars.substr(at);
    if (rest.starts_with("${") || rest.starts_with("$ENV{") || rest.starts_with("$CACHE{")) {
      Traced part = expand_reference(text, at, value.str());
      // Only the first item of a list would get the "sm_", and only the last the "0".
      const bool is_glued = value.str().ends_with("_") || (at < chars.size() && llvm::isDigit(chars[at]));
      if (is_glued && to_integer(part)) reading.single_uses.note(part);
      value += std::move(part);
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      at = chars.find('\n', at) + 1;
    } else if (rest.size() > 1 && rest[0] == '\\' && rest[1] != ';') {
      value += llvm::StringRef("ntr").contains(rest[1]) ? Traced(unescaped(rest[1]))
                                                        : Traced(text.slice(rest.substr(1, 1)));
      at += 2;
    } else {
      value += Traced(text.slice(rest.take_front()));
      ++at;
    }
  }
  budget.spend(value.size());
  return value;
}

std::vector<Traced> Interpreter::expand(const Command& command) {
  std::vector<Traced> values;
  values.reserve(command.arguments.size());
  for (const Argument& argument : command.arguments) {
    Traced value = expand(argument);
    if (argument.kind != Argument::Kind::unquoted || (!value.empty() && !value.str().contains(';'))) {
      values.push_back(std::move(value));
      continue;
    }
    std::vector<Traced> items = split_list(value);
    if (budget.spend(100 * items.size()))
      values.insert(values.end(), std::move_iterator(items.begin()), std::move_iterator(items.end()));
  }
  return values;
}

}  // namespace kernfit::builds::cmake
