#include "builds/cmake/interpreter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/cmake/commands.h"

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

}  // namespace

Interpreter::Interpreter(Reading& reading, Library& library, const Configuration& configuration)
    : reading(reading), library(library), configuration(configuration) {}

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

void Interpreter::stop(Range where, const std::string& cause) {
  if (model.gaps.broken_at) return;
  model.gaps.broken_at = where;
  reading.report(where, cause);
}

void Interpreter::include(const Document& document) {
  const Script& script = library.script(document);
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
  const llvm::SaveAndRestore outer_script(directory_script_, &library.script(*document));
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
  directory_->cuda_flags = get("CMAKE_CUDA_FLAGS") + " ";
  for (const Traced& type : directory_->build_type.split(";")) {
    const Traced flags = get("CMAKE_CUDA_FLAGS_" + type.assumed().str().upper()) + " ";
    directory_->cuda_flags += type.certain() ? flags : doubtful(flags, type.doubt());
  }
}

Flow Interpreter::run(const Script& script, size_t begin, size_t end) {
  const Nested nested(depth_);
  for (size_t index = begin; index < end; index = block_end(script, index) + 1) {
    command_ = &script.commands[index];
    if (nested.too_deep())
      stop(command_->range, formatted("blocks and calls nest deeper than {0}", kMaxNesting));
    if (!budget.spend(0)) stop(command_->range, kOverBudget.str());
    if (model.gaps.broken_at) return {Kind::leave};
    if (&script == directory_script_) outermost_call_ = command_->range;
    const Flow flow = run_one(script, index);
    if (flow.kind == Kind::next) continue;
    if (!flow.doubt) return flow;
    const Flow rest = run_maybe(flow.doubt, [&] { return run(script, block_end(script, index) + 1, end); });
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
  // The user must be giving CMake something that is not seen here.
  if (is_fatal(command) && guards.empty() && !model.gaps.lost_at) model.gaps.lost_at = command.range;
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
  run(*function.script, function.index + 1, definition.partner);
  variables.pop_scope();
  return {};
}

}  // namespace kernfit::builds::cmake
