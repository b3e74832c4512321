#include "builds/python/library.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/files.h"

namespace kernfit::builds::python {
namespace {

namespace path = llvm::sys::path;

Value string(llvm::StringRef text) { return String{Traced(text)}; }

// str.format
Traced formatted_with(const Traced& pattern, const Call& call) {
  Traced result;
  size_t done = 0;
  for (size_t at = pattern.str().find('{'), count = 0; at != llvm::StringRef::npos;
       at = pattern.str().find('{', done)) {
    const llvm::StringRef name = pattern.str().slice(at + 1, pattern.str().find('}', at));
    size_t position = name.empty() ? count++ : SIZE_MAX;
    llvm::to_integer(name, position);
    result += pattern.substr(done, at - done) + text_of(call.argument(position, name));
    done = at + name.size() + 2;
  }
  return result + pattern.substr(done);
}

}  // namespace

const Value* Call::find(size_t position, llvm::StringRef name) const {
  if (position < arguments.size()) return &arguments[position];
  const auto found = keywords.find(std::string_view(name));
  return found == keywords.end() ? nullptr : &found->second;
}

Value Call::argument(size_t position, llvm::StringRef name) const {
  return find(position, name) ? *find(position, name) : None();
}

Members Library::predefined() const {
  return {{"None", None()},
          {"True", Boolean{true}},
          {"False", Boolean{false}},
          {"__file__", string(script_.path())},
          {"__name__", string("__main__")},
          {"environ", Heap::kEnvironment},
          {"CUDA_HOME", string("/usr/local/cuda")},
          {"ROCM_HOME", None()},
          {"HIP_HOME", None()},
          {"IS_HIP_EXTENSION", Boolean{false}},
          {"IS_WINDOWS", Boolean{false}}};
}

Value Library::attribute(const Value& owner, FileSpan name) const {
  if (owner.as<String>() && name.text() == "parent") return string(path::parent_path(owner.text()->str()));
  if (owner.as<Version>() && (name.text() == "major" || name.text() == "minor")) {
    const auto [major, rest] = owner.text()->str().split('.');
    return Number{Traced(name.text() == "major" ? major : rest.split('.').first)};
  }
  if (!owner.as<Imported>()) return unknown(name);
  const Traced dotted = owner.as<Imported>()->name + "." + name.text();
  if (name.text() == "environ") return Heap::kEnvironment;
  if (dotted.str() == "sys.platform") return string("linux");
  if (dotted.str() == "os.name") return string("posix");
  if (dotted.str() == "torch.version.hip") return None();
  // PyTorch refuses a toolkit of another major version than its own.
  if (dotted.str() == "torch.version.cuda" && reading_.platform.toolkit)
    return String{Traced(std::to_string(reading_.platform.toolkit->major) + ".") +
                  Traced(Traced::kBenign, name)};
  return Imported{dotted};
}

Value Library::glob(const Traced& pattern) {
  if (!pattern.certain() || !budget_.spend(100'000)) return unknown(pattern.doubt());
  const std::vector<std::string> files =
      reading_.documents.glob_with_double_star(base::absolute_path(pattern.str(), script_.directory()));
  return heap_.make_strings(std::vector<Traced>(files.begin(), files.end()));
}

std::optional<Value> Library::call_string_method(const Traced& text, llvm::StringRef name, const Call& call) {
  const Traced first = call.arguments.empty() ? Traced() : text_of(call.argument(0));
  if (name == "format") return String{formatted_with(text, call)};
  if (name == "join") return String{flags::join(heap_.texts_of(call.argument(0)), text.str())};
  if (name == "replace" && call.arguments.size() == 2)
    return String{text.replaced(first.str(), text_of(call.argument(1)))};
  if (name == "resolve" || name == "absolute" || name == "as_posix" || (name == "strip" && first.empty()))
    return String{text.trim()};
  if (name == "joinpath") return String{text + "/" + first};
  if (name == "glob" || name == "rglob") return glob(text + (name == "glob" ? "/" : "/**/") + first);
  if (!text.certain() || !first.certain()) return std::nullopt;
  if (name == "lower" || name == "upper")
    return string(name == "lower" ? text.str().lower() : text.str().upper());
  if (name == "startswith") return Boolean{text.str().starts_with(first.str())};
  if (name == "endswith") return Boolean{text.str().ends_with(first.str())};
  if (name != "split" || first.size() > 1) return std::nullopt;
  return heap_.make_strings(text.split(first.empty() ? llvm::StringRef(kSpaces) : first.str()));
}

std::optional<Value> Library::call_method(const Value& owner, llvm::StringRef name, const Call& call) {
  if (owner.as<String>()) return call_string_method(*owner.text(), name, call);
  const Dictionary* dictionary = owner.as<Dictionary>();
  if (name == "copy" && dictionary) return heap_.make_dictionary(heap_.members(*dictionary));
  if (name == "copy") return owner.as<List>() ? heap_.make_list(heap_.items_of(owner)) : owner;
  if (dictionary && dictionary->address == Heap::kEnvironment.address)
    return name == "get" || name == "setdefault" ? read_environment(name, call) : std::optional<Value>();
  if ((name == "append" || name == "insert" || name == "add") && !call.arguments.empty())
    heap_.extend(owner, {{call.arguments.back()}});
  else if (name == "extend")
    heap_.extend(owner, heap_.items_of(call.argument(0)));
  // Any other method may change the object.
  else if (!llvm::is_contained({"index", "count", "sort", "get", "items", "keys"}, name))
    heap_.set_element(owner, string("nvcc"), unknown(call.node.text), call.node.text);
  return std::nullopt;
}

std::optional<Value> Library::call_path_function(llvm::StringRef name, const Call& call) {
  const Traced first = text_of(call.argument(0));
  if (name == "getcwd" || name == "cwd") return string(script_.directory());
  if (name == "glob" || name == "iglob") return glob(first);
  if (name == "dirname") return first.certain() ? string(path::parent_path(first.str())) : String{first};
  if (name == "abspath" || name == "realpath")
    return first.certain() ? string(base::absolute_path(first.str(), script_.directory())) : String{first};
  if (name != "join" && name != "Path" && name != "normpath") return std::nullopt;
  Traced joined;
  for (const Value& part : call.arguments)
    joined =
        joined.empty() || text_of(part).str().starts_with("/") ? text_of(part) : joined + "/" + text_of(part);
  return String{std::move(joined)};
}

Value Library::read_environment(llvm::StringRef function, const Call& call) {
  const std::string variable = text_of(call.argument(0)).str().str();
  if (unknown_switches_ && variable != kTorchList && llvm::StringRef(variable).contains("CUDA"))
    return unknown(call.node.text);
  if (!heap_.environment(variable).empty()) return String{heap_.environment(variable)};
  if (function == "setdefault") heap_.members(Heap::kEnvironment)[variable] = call.argument(1, "default");
  return call.argument(1, "default");
}

// nvcc's banner and its version. The helper's older form returns the major and the minor version apart.
Value Library::toolkit_version(const Call& call) {
  const catalog::Version toolkit = *reading_.platform.toolkit;
  if (!script_.text().contains("bare_metal_major, bare_metal_minor"))
    return heap_.make_list({{unknown(call.node.text)}, {Version{Traced(to_string(toolkit))}}});
  return heap_.make_list({{unknown(call.node.text)},
                          {string(std::to_string(toolkit.major))},
                          {string(std::to_string(toolkit.minor))}});
}

std::optional<Value> Library::call_function(llvm::StringRef dotted, const Call& call) {
  const llvm::StringRef name = dotted.substr(dotted.rfind('.') + 1);
  const Value first = call.argument(0);
  if (name == "CUDAExtension") add_extension(call);
  if (name == "getenv") return read_environment(name, call);
  if (name == "get_cuda_bare_metal_version" && reading_.platform.toolkit) return toolkit_version(call);
  if (dotted == "platform.system") return string("Linux");
  if (name == "str") return String{text_of(first)};
  if (name == "int" && text_of(first).certain()) return Number{text_of(first)};
  if (name == "bool") return boolean(heap_.truth_of(first), call.node.text);
  if (llvm::is_contained({"list", "tuple", "sorted", "set"}, name))
    return heap_.make_list(heap_.items_of(first));
  if (llvm::is_contained({"Version", "LooseVersion", "parse"}, name) && text_of(first).certain())
    return Version{text_of(first)};
  if (name == "dict" && call.arguments.empty()) return heap_.make_dictionary(call.keywords);
  return call_path_function(name, call);
}

void Library::add_extension(const Call& call) {
  Extension extension{call.node.children.front().text, call.doubt,
                      text_of(call.argument(0, "name")).str().str(),
                      heap_.texts_of(call.argument(1, "sources"))};
  const Value options = call.keyword("extra_compile_args");
  extension.flags = heap_.texts_of(
      options.may_be<Dictionary>() ? heap_.element(options, string("nvcc"), extension.where) : options);
  if (llvm::any_of(call.node.children,
                   [](const Node& argument) { return argument.kind == Node::Kind::starred; }))
    extension.flags.emplace_back(Traced::kUnknown, extension.where);
  for (const Traced& folder : heap_.texts_of(call.keyword("include_dirs")))
    extension.flags.push_back(Traced("-I") + folder);
  for (const auto& [macro, doubt] : heap_.items_of(call.keyword("define_macros"))) {
    const Value definition = doubt ? OneOf{macro.candidates(), doubt} : macro;
    extension.flags.push_back(Traced("-D") + join(heap_.texts_of(definition), "="));
  }
  if (budget_.spend(100 * (extension.flags.size() + 10) * (extension.sources.size() + 1)))
    extensions.push_back(std::move(extension));
}

}  // namespace kernfit::builds::python
