// Turns the arguments of a command into values: escapes, variable references and lists.

#include <llvm/ADT/STLExtras.h>

#include "base/files.h"
#include "builds/cmake/commands.h"
#include "builds/ignored_setting.h"

namespace kernfit::builds::cmake {
namespace {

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

std::optional<Traced> Interpreter::lookup(llvm::StringRef name) {
  if (is_target_variable(name)) model.variables_read.insert(name);
  if (const Traced* value = variables.find(name)) {
    budget.spend(value->size());
    return *value;
  }
  const auto from_package = [&](const std::string& prefix) { return name.starts_with_insensitive(prefix); };
  const bool unknown = (is_probed(name) && !starts_unset(name)) ||
                       (is_package_output(name) && llvm::any_of(package_prefixes, from_package));
  return unknown && command_ ? std::optional(mark(Traced::kBenign)) : std::nullopt;
}

Traced Interpreter::absolute(const Traced& path) const {
  const Traced plain = path.assumed();
  if (!plain.certain() || plain.str().contains("$<") || plain.str().contains('>')) return path;
  const Traced result(base::absolute_path(plain.str(), directory_->source));
  return path.certain() ? result : Traced(Traced::kMaybe, path.doubt()) + result;
}

// `at` is at the "$" of a reference, and ends past its "}".
Traced Interpreter::expand_reference(Range text, size_t& at, llvm::StringRef so_far) {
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
      const size_t end = std::min(chars.size(), chars.find_first_of("$}", at + 1));
      name += chars.slice(std::exchange(at, end), end);
    }
  }
  const Range reference = text.slice(chars.slice(start, ++at));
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
  const Range text = argument.text;
  const llvm::StringRef chars = text.text();
  if (argument.kind == Argument::Kind::bracket) return Traced(text);
  Traced value;
  for (size_t at = 0; at < chars.size() && !budget.spent();) {
    const size_t special = std::min(chars.size(), chars.find_first_of("$\\", at));
    value += Traced(text.slice(chars.slice(at, special)));
    at = special;
    const llvm::StringRef rest = chars.substr(at);
    if (rest.starts_with("${") || rest.starts_with("$ENV{") || rest.starts_with("$CACHE{")) {
      const Traced part = expand_reference(text, at, value.str());
      // Only the first item of a list would get the "sm_", and only the last the "0".
      const bool is_glued = value.str().ends_with("_") || (at < chars.size() && llvm::isDigit(chars[at]));
      if (is_glued && to_integer(part)) reading.single_uses.note(part);
      value += part;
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
