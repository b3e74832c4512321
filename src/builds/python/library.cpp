// The parts of Python's library and of PyTorch that setup scripts use.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/files.h"
#include "builds/python/interpreter.h"

namespace kernfit::builds::python {
namespace {

namespace path = llvm::sys::path;

Traced formatted_with(const Traced& pattern,
                      llvm::function_ref<Traced(size_t position, llvm::StringRef name)> field) {
  Traced result;
  size_t done = 0;
  for (size_t at = pattern.str().find('{'), count = 0; at != llvm::StringRef::npos;
       at = pattern.str().find('{', done)) {
    const llvm::StringRef name = pattern.str().slice(at + 1, pattern.str().find('}', at));
    size_t position = name.empty() ? count++ : SIZE_MAX;
    llvm::to_integer(name, position);
    result += pattern.substr(done, at - done) + field(position, name);
    done = at + name.size() + 2;
  }
  return result + pattern.substr(done);
}

}  // namespace

Handle Interpreter::attribute(const Handle& owner, const Node& node) {
  const Value value = value_of(owner);
  const llvm::StringRef name = node.text.text();
  if (value.kind == Kind::text && name == "parent")
    return make_text(Traced(path::parent_path(value.text.str())));
  if (value.kind == Kind::version && (name == "major" || name == "minor"))
    return make(Kind::number, Traced(name == "major" ? value.text.str().split('.').first
                                                     : value.text.str().split('.').second.split('.').first));
  if (value.kind != Kind::module) return make_unknown(node.text);
  const std::string dotted = (value.text.str() + "." + name).str();
  if (dotted == "sys.platform" || dotted == "os.name")
    return make_text(Traced(name == "name" ? "posix" : "linux"));
  if (dotted == "torch.version.hip") return make(Kind::none);
  // PyTorch refuses a toolkit of another major version than its own.
  if (dotted == "torch.version.cuda" && reading_.platform.toolkit)
    return make_text(Traced(std::to_string(reading_.platform.toolkit->major) + ".") +
                     Traced(Traced::kBenign, node.text));
  return make(Kind::module, value.text + "." + name);
}

Handle Interpreter::glob(const Traced& pattern) {
  if (!pattern.certain() || !budget.spend(100'000)) return make_unknown(pattern.doubt());
  const std::vector<std::string> files =
      reading_.documents.glob_with_double_star(base::absolute_path(pattern.str(), script_.directory()));
  return make_list_of_texts(std::vector<Traced>(files.begin(), files.end()));
}

std::optional<Handle> Interpreter::call_text_method(const Traced& text, llvm::StringRef name,
                                                    const Call& call) {
  const Traced first = call.arguments.empty() ? Traced() : text_of(call.argument(0));
  if (name == "format")
    return make_text(formatted_with(text, [&](size_t position, llvm::StringRef field) {
      return text_of(call.argument(position, field));
    }));
  if (name == "join") return make_text(flags::join(texts_of(call.argument(0)), text.str()));
  if (name == "replace" && call.arguments.size() == 2)
    return make_text(text.replaced(first.str(), text_of(call.argument(1))));
  if (name == "resolve" || name == "absolute" || name == "as_posix" || (name == "strip" && first.empty()))
    return make_text(text.trim());
  if (name == "joinpath") return make_text(text + "/" + first);
  if (name == "glob" || name == "rglob") return glob(text + (name == "glob" ? "/" : "/**/") + first);
  if (!text.certain() || !first.certain()) return std::nullopt;
  if (name == "lower" || name == "upper")
    return make_text(Traced(name == "lower" ? text.str().lower() : text.str().upper()));
  if (name == "startswith" || name == "endswith")
    return make_truth(
        name == "endswith" ? text.str().ends_with(first.str()) : text.str().starts_with(first.str()), {});
  if (name != "split" || first.size() > 1) return std::nullopt;
  return make_list_of_texts(text.split(first.empty() ? llvm::StringRef(kSpaces) : first.str()));
}

std::optional<Handle> Interpreter::call_method(const Handle& owner, llvm::StringRef name, const Call& call) {
  const Value value = value_of(owner);
  if (value.kind == Kind::text) return call_text_method(value.text, name, call);
  if (name == "copy") return value.kind == Kind::list ? make_list(items_of(owner)) : owner;
  if (name == "append" || name == "insert" || name == "add")
    extend(owner, call.arguments.empty() ? Handle() : call.arguments.back());
  else if (name == "extend")
    extend(owner, items_of(call.argument(0)));
  // Any other method may change the object.
  else if (value.kind == Kind::list && name != "index" && name != "count" && name != "sort")
    extend(owner, make_unknown(call.node.text));
  else if (value.kind == Kind::dictionary && name != "get" && name != "items" && name != "keys")
    set_member(owner, "nvcc", make_unknown(call.node.text));
  return std::nullopt;
}

std::optional<Handle> Interpreter::call_path_function(llvm::StringRef name, const Call& call) {
  const Traced first = text_of(call.argument(0));
  if (name == "getcwd" || name == "cwd") return make_text(Traced(script_.directory()));
  if (name == "glob" || name == "iglob") return glob(first);
  if (name == "dirname") return make_text(first.certain() ? Traced(path::parent_path(first.str())) : first);
  if (name == "abspath" || name == "realpath")
    return make_text(first.certain() ? Traced(base::absolute_path(first.str(), script_.directory())) : first);
  if (name != "join" && name != "Path" && name != "normpath") return std::nullopt;
  Traced joined;
  for (const Handle& part : call.arguments)
    joined =
        joined.empty() || text_of(part).str().starts_with("/") ? text_of(part) : joined + "/" + text_of(part);
  return make_text(std::move(joined));
}

Handle Interpreter::read_environment(llvm::StringRef function, const Call& call) {
  const std::string variable = text_of(call.argument(0)).str().str();
  if (doubts_switches && variable != kTorchList && llvm::StringRef(variable).contains("CUDA"))
    return make_unknown(call.node.text);
  const Handle fallback = call.argument(1, "default");
  if (function == "setdefault" && environment(variable).empty())
    variables_.set("env " + variable, text_of(fallback));
  if (!environment(variable).empty()) return make_text(environment(variable));
  return fallback.empty() ? make(Kind::none) : fallback;
}

// nvcc's banner and its version. The helper's older form returns the major and the minor version apart.
Handle Interpreter::toolkit_version(const Call& call) {
  const catalog::Version toolkit = *reading_.platform.toolkit;
  const auto number = [&](int value) { return make_text(Traced(std::to_string(value))); };
  const bool older = script_.text().contains("bare_metal_major, bare_metal_minor");
  return make_list(make_unknown(call.node.text) + " " +
                   (older ? number(toolkit.major) + " " + number(toolkit.minor)
                          : make(Kind::version, Traced(to_string(toolkit)))));
}

std::optional<Handle> Interpreter::call_library(llvm::StringRef dotted, const Call& call) {
  const llvm::StringRef name = dotted.substr(dotted.rfind('.') + 1);
  const Handle first = call.argument(0);
  if (name == "CUDAExtension") add_extension(call);
  if (name == "getenv" || dotted.ends_with("environ.get") || dotted.ends_with("environ.setdefault"))
    return read_environment(name, call);
  if (name == "get_cuda_bare_metal_version" && reading_.platform.toolkit) return toolkit_version(call);
  if (dotted == "platform.system") return make_text(Traced("Linux"));
  if (name == "str") return make_text(text_of(first));
  if (name == "int" && text_of(first).certain()) return make(Kind::number, text_of(first));
  if (name == "bool") return make_truth(truth_of(first), call.node.text);
  if (llvm::is_contained({"list", "tuple", "sorted", "set"}, name)) return make_list(items_of(first));
  if (llvm::is_contained({"Version", "LooseVersion", "parse"}, name) && text_of(first).certain())
    return make(Kind::version, text_of(first));
  if (name == "dict" && call.arguments.empty()) {
    Handle dictionary = make(Kind::dictionary);
    for (const auto& [key, value] : call.keywords) set_member(dictionary, key, value);
    return dictionary;
  }
  return call_path_function(name, call);
}

void Interpreter::add_extension(const Call& call) {
  Extension extension{call.node.children.front().text, doubt_, text_of(call.argument(0, "name")).str().str(),
                      texts_of(call.argument(1, "sources"))};
  const Handle options = call.keywords.lookup("extra_compile_args");
  const auto is_dictionary = [&](const Handle& candidate) {
    return value_of(candidate).kind == Kind::dictionary;
  };
  const bool by_compiler = llvm::any_of(options.assumed().split(" "), is_dictionary);
  extension.flags =
      texts_of(by_compiler ? element(options, make_text(Traced("nvcc")), extension.where) : options);
  if (llvm::any_of(call.node.children,
                   [](const Node& argument) { return argument.kind == Node::Kind::starred; }))
    extension.flags.emplace_back(Traced::kUnknown, extension.where);
  for (const Traced& folder : texts_of(call.keywords.lookup("include_dirs")))
    extension.flags.push_back(Traced("-I") + folder);
  for (const Handle& macro : items_of(call.keywords.lookup("define_macros")).split(" "))
    extension.flags.push_back(Traced("-D") + join(texts_of(macro), "="));
  if (budget.spend(100 * (extension.flags.size() + 10) * (extension.sources.size() + 1)))
    extensions.push_back(std::move(extension));
}

}  // namespace kernfit::builds::python
