#include "check/trial/attempt.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace kernfit::check::trial {
namespace {

using llvm::StringRef;
using Kind = Node::Kind;

constexpr size_t kManyErrors = 1 << 16;
constexpr const char* kDeviceLink = "__cudaRegisterLinkedBinary";

// The assembly of an object that defines and needs what a CUDA file does.
std::string assembly_of(const Node& node, const rules::Symbols& symbols) {
  std::set<std::string> needed = symbols.needed;
  if (!node.links_device) needed.insert(node.is_relocatable ? kDeviceLink : "__cudaRegisterFatBinary");
  std::string text = ".section .note.GNU-stack,\"\",%progbits\n.data\n";
  for (const std::string& name : symbols.defined)
    text += formatted(".globl \"{0}\"\n\"{0}\": .quad 0\n", name);
  for (const std::string& name : symbols.weak)
    if (!symbols.defined.contains(name)) text += formatted(".weak \"{0}\"\n\"{0}\": .quad 0\n", name);
  for (const std::string& name : needed) text += formatted(".quad \"{0}\"\n", name);
  return text;
}

std::optional<Error> read_link_error(StringRef line) {
  using enum Error::Kind;
  for (const auto& [kind, before] : {std::pair(undefined, "undefined reference to symbol '"),
                                     {undefined, "undefined reference to `"},
                                     {defined_twice, "multiple definition of `"},
                                     {missing_library, "cannot find -l"}}) {
    if (!line.contains(before)) continue;
    const std::string name =
        line.split(before).second.take_until([](char c) { return c == '\'' || c == '@' || c == ':'; }).str();
    const char* wording = kind == undefined       ? "the link fails, as nothing defines `{0}`"
                          : kind == defined_twice ? "the link fails, as two files define `{0}`"
                                                  : "the link fails, as it finds no library for -l{0}";
    return Error{kind,
                 name == kDeviceLink ? "the link fails, as relocatable code needs a step with `nvcc -dlink`"
                                     : formatted(wording, llvm::demangle(name)),
                 name};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Error> read_errors(StringRef messages) {
  static const llvm::Regex located("^(/.*):([0-9]+):([0-9]+): (fatal )?error: (.*)$");
  std::vector<Error> errors;
  std::set<std::string> symbols;
  StringRef last;
  for (const StringRef line : llvm::split(messages, '\n')) {
    if (llvm::SmallVector<StringRef> parts; line.contains("error: ") && located.match(line, &parts)) {
      Error& error = errors.emplace_back(Error::Kind::other, parts[5].str(), "",
                                         report::Location{base::real_path(parts[1])});
      parts[2].getAsInteger(10, error.where.line);
      parts[3].getAsInteger(10, error.where.column);
      if (StringRef header = parts[5];
          header.consume_back(": No such file or directory") || header.consume_back(" file not found"))
        error = {Error::Kind::missing_header, formatted("the build finds no header {0}", header.trim('\'')),
                 header.trim('\'').str(), error.where};
    } else if (line.contains("note: ") && line.contains("'#include <") && !errors.empty()) {
      errors.back().subject = line.split("'#include <").second.split('>').first;
    } else if (std::optional<Error> error = read_link_error(line)) {
      if (symbols.insert(error->subject).second) errors.push_back(std::move(*error));
    } else if (!line.trim().empty() && !line.contains("ld returned") &&
               (last.empty() || !last.contains("error"))) {
      last = line;
    }
  }
  if (errors.empty()) errors.push_back({.message = "the command fails: " + last.trim().str()});
  return errors;
}

std::set<size_t> Attempt::closure(llvm::ArrayRef<size_t> nodes) const {
  std::set<size_t> all(nodes.begin(), nodes.end());
  for (llvm::SmallVector<size_t> pending(nodes); !pending.empty();)
    for (const Node::Argument& argument : graph_.nodes[pending.pop_back_val()].arguments)
      if (argument.node && all.insert(*argument.node).second) pending.push_back(*argument.node);
  return all;
}

// Nothing if it cannot be run.
std::optional<Runner::Command> Attempt::command_of(size_t index) const {
  const Node& node = graph_.nodes[index];
  Runner::Command command{{node.program}};
  const auto add = [&](std::initializer_list<std::string> words) {
    llvm::append_range(command.words, words);
  };
  if (node.kind == Kind::unknown || node.program.empty()) return std::nullopt;
  if (node.kind == Kind::stand_in) {
    const rules::Symbols device_link{.weak = {kDeviceLink}};
    const rules::Symbols* symbols = node.links_device ? &device_link : symbols_of_(node);
    if (!symbols) return std::nullopt;
    add({"-c", "-x", "assembler", Runner::kInput, "-o", Runner::kOutput});
    command.input = assembly_of(node, *symbols);
    return command;
  }
  if (node.kind == Kind::archive) add({"rcs", Runner::kOutput});
  for (const Node::Argument& argument : node.arguments) {
    if (argument.node && outcome(*argument.node).output.empty()) return std::nullopt;
    add({argument.node ? outcome(*argument.node).output : argument.text});
  }
  if (const auto more = change_.options.find(index); more != change_.options.end())
    llvm::append_range(command.words, more->second);
  if (node.kind == Kind::link)
    add({"-fno-lto", "-Wl,--no-demangle,--allow-shlib-undefined", "-o", Runner::kOutput});
  if (node.kind == Kind::cuda_options) add({"--dryrun", "trial.cu"});
  if (node.kind != Kind::compile && node.kind != Kind::cuda_headers) return command;

  command.reads_sources = true;
  // Some warnings come only with optimisation.
  if (!change_.optimises && !llvm::is_contained(command.words, "-Werror")) add({"-O0"});
  if (const auto& toolkit = surroundings_.toolkit; toolkit && node.by_nvcc)
    add({"-D__NVCC__", "-D__CUDA_ARCH_LIST__=" + surroundings_.arch_list,
         formatted("-D__CUDACC_VER_MAJOR__={0}", toolkit->version.major),
         formatted("-D__CUDACC_VER_MINOR__={0}", toolkit->version.minor), "-D__CUDACC_VER_BUILD__=1"});
  add({"-ftabstop=1", "-fdiagnostics-color=never", "-x", node.is_c ? "c" : "c++", node.source});
  if (node.kind == Kind::compile) {
    add({"-MD", "-c", "-o", Runner::kOutput});
    return command;
  }
  add({"-w", "-D__CUDACC__", "-include", "cuda_runtime_api.h"});
  command.endings = {{"-M"}};
  // GCC takes half the time if it reads only the directives, but then refuses some valid ones, as it does
  // OpenMP's. That is tried first on a file that should pass, as kernfit has read all of it.
  if (symbols_of_(node) &&
      !(llvm::is_contained(command.words, "-fopenmp") &&
        StringRef(surroundings_.store.read_or_empty(node.source)).contains("pragma omp")))
    command.endings.insert(command.endings.begin(), {"-E", "-MD", "-fdirectives-only",
                                                     "-fno-canonical-system-headers", "-o", "/dev/null"});
  return command;
}

// A stand-in has no symbol for an instance of a template, nor for a class's tables, nor for the device code
// of a library.
void Attempt::excuse_stand_ins(size_t link, std::vector<Error>& errors) const {
  std::vector<const rules::Symbols*> all;
  for (const size_t index : closure(link))
    if (const Node& node = graph_.nodes[index]; node.kind == Kind::stand_in && !node.links_device)
      all.push_back(symbols_of_(node));
  const bool links_device =
      llvm::any_of(closure(link), [&](size_t index) { return graph_.nodes[index].links_device; });
  llvm::erase_if(errors, [&](const Error& error) {
    if (error.subject.starts_with(kDeviceLink)) return links_device || graph_.nodes[link].needs_runtime;
    if (graph_.nodes[link].needs_runtime && error.kind == Error::Kind::undefined)
      return !base::starts_with_any(error.subject, {"cuda", "__cuda", "__cxa_", "__gxx_"});
    llvm::ItaniumPartialDemangler name;
    if (error.kind != Error::Kind::undefined || all.empty() || name.partialDemangle(error.subject.c_str()))
      return false;
    if (name.isSpecialName()) return true;
    if (!StringRef(llvm::demangle(error.subject)).split('(').first.contains('<')) return false;
    const std::unique_ptr<char, decltype(&std::free)> plain(name.getFunctionBaseName(nullptr, nullptr),
                                                            std::free);
    return llvm::any_of(all, [&](const rules::Symbols* symbols) {
      return !plain || symbols->templates.contains(plain.get());
    });
  });
}

void Attempt::make(llvm::ArrayRef<size_t> nodes) {
  for (std::set<size_t> pending = closure(nodes); !pending.empty();) {
    std::vector<size_t> ready, running;
    llvm::copy_if(pending, std::back_inserter(ready), [&](size_t index) {
      return llvm::none_of(graph_.nodes[index].arguments, [&](const Node::Argument& each) {
        return each.node && pending.contains(*each.node);
      });
    });
    std::vector<Runner::Command> commands;
    for (const size_t index : ready) {
      pending.erase(index);
      outcomes_[index] = {};
      if (std::optional<Runner::Command> command = command_of(index)) {
        commands.push_back(std::move(*command));
        running.push_back(index);
      }
    }
    for (const auto& [index, result] : llvm::zip_equal(running, runner_.run(commands))) {
      Outcome& outcome = outcomes_[index] = {.has_run = true};
      if (result->has_passed)
        outcome.output = result->output;
      else
        outcome.errors = read_errors(result->messages);
      if (graph_.nodes[index].kind == Kind::link) excuse_stand_ins(index, outcome.errors);
    }
  }
}

std::vector<Error> Attempt::errors_with(size_t node, Change change) const {
  Attempt other(graph_, surroundings_, runner_, symbols_of_, std::move(change));
  other.make(node);
  return other.outcome(node).has_run ? other.outcome(node).errors : std::vector<Error>(kManyErrors);
}

}  // namespace kernfit::check::trial
