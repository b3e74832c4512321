#include "builds/python/library.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/python/collections.h"
#include "builds/python/strings.h"

namespace kernfit::builds::python {
namespace {

namespace path = llvm::sys::path;

Value string(llvm::StringRef text) { return String{Traced(text)}; }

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
  if (owner.as<String>() && name.text() == "stdout") return owner;
  if (!owner.as<Imported>()) return unknown(name);
  const Traced dotted = owner.as<Imported>()->name + "." + name.text();
  if (name.text() == "environ") return Heap::kEnvironment;
  if (dotted.str() == "sys.platform") return string("linux");
  if (dotted.str() == "os.name") return string("posix");
  if (dotted.str() == "torch.version.hip") return None();
  if (dotted.str() == "torch.__version__" && reading_.torch) return string(to_string(*reading_.torch) + ".0");
  if (dotted.str().ends_with("cpp_extension.CUDA_HOME")) return predefined().at("CUDA_HOME");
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

// The methods of pathlib.Path, and of the process that `run_command` stands for.
std::optional<Value> Library::call_path_method(const Traced& text, llvm::StringRef name, const Call& call) {
  const Traced first = text_of(call.argument(0));
  if (name == "resolve" || name == "absolute")
    return text.certain() ? string(base::absolute_path(text.str(), script_.directory())) : String{text};
  if (name == "as_posix" || name == "read" || name == "relative_to") return String{text};
  if (name == "readlines") return heap_.make_strings(text.split("\n"));
  if (name == "communicate") return heap_.make_strings({text, Traced()});
  if (name == "joinpath") return String{text + "/" + first};
  if (name == "glob" || name == "rglob") return glob(text + (name == "glob" ? "/" : "/**/") + first);
  if ((name == "startswith" || name == "endswith") && text.certain() &&
      all_certain(heap_.texts_of(call.argument(0))))
    return Boolean{llvm::any_of(heap_.texts_of(call.argument(0)), [&](const Traced& part) {
      return name == "endswith" ? text.str().ends_with(part.str()) : text.str().starts_with(part.str());
    })};
  return call_string_method(text, name, call, heap_);
}

std::optional<Value> Library::call_method(const Value& owner, llvm::StringRef name, const Call& call) {
  if (owner.as<String>()) return call_path_method(*owner.text(), name, call);
  if (owner.as<Dictionary>() && owner.as<Dictionary>()->address == Heap::kEnvironment.address &&
      name != "copy" && name != "update")
    return name == "get" || name == "setdefault" || name == "pop" ? read_environment(name, call)
                                                                  : std::optional<Value>();
  return call_collection_method(owner, name, call, heap_);
}

// os.listdir gives names. os.walk gives for each folder its path, its folders, which are left unknown, and
// its files.
Value Library::list_folder(const Traced& folder, bool walks, FileSpan where) {
  Value paths = glob(folder + (walks ? "/**/*" : "/*"));
  if (!paths.as<List>()) return paths;
  std::map<std::string, std::vector<Traced>> names;
  for (const Traced& file : heap_.texts_of(paths))
    names[path::parent_path(file.str()).str()].emplace_back(path::filename(file.str()));
  if (!walks) return heap_.make_strings(names.empty() ? std::vector<Traced>() : names.begin()->second);
  Items folders;
  for (const auto& [parent, files] : names)
    folders.push_back({heap_.make_list({{string(parent)}, {unknown(where)}, {heap_.make_strings(files)}})});
  return heap_.make_list(std::move(folders));
}

std::optional<Value> Library::call_path_function(llvm::StringRef name, const Call& call) {
  const Traced first = text_of(call.argument(0));
  if (name == "getcwd" || name == "cwd") return string(script_.directory());
  if (name == "glob" || name == "iglob") return glob(first);
  if (name == "listdir" || name == "walk") return list_folder(first, name == "walk", call.node.text);
  if (name == "relpath" || name == "fspath") return String{first};
  if (name == "basename" && first.certain()) return string(path::filename(first.str()));
  // A file of the project that is absent now may be there when it is built.
  if (const std::string file = base::absolute_path(first.str(), script_.directory());
      (name == "exists" || name == "isdir" || name == "isfile") && first.certain() &&
      base::is_within(file, script_.directory()) && reading_.documents.exists(file))
    return Boolean{name == "exists" || reading_.documents.is_directory(file) == (name == "isdir")};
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
  if (unknown_switches_ && variable != kTorchList &&
      (llvm::StringRef(variable).contains("CUDA") || llvm::StringRef(variable).contains("GPU")))
    return unknown(call.node.text);
  const Traced value = heap_.environment(variable);
  if (function == "pop") heap_.members(Heap::kEnvironment).erase(variable);
  if (!value.empty()) return String{value};
  if (function == "setdefault") heap_.members(Heap::kEnvironment)[variable] = call.argument(1, "default");
  return call.argument(1, "default");
}

// What a command prints, if it asks nvcc for its version. It serves as the process too.
std::optional<Value> Library::run_command(const Call& call) const {
  const Traced command = join(heap_.texts_of(call.argument(0, "args")), " ");
  if (!reading_.platform.toolkit || !command.str().contains("nvcc") ||
      !(command.str().contains(" -V") || command.str().contains(" --version")) || command.str().contains('|'))
    return std::nullopt;
  return string(formatted(
      "nvcc: NVIDIA (R) Cuda compiler driver\nCopyright (c) NVIDIA Corporation\nBuilt on Mon_Jan_1\n"
      "Cuda compilation tools, release {0}.{1}, V{0}.{1}.0\n{2}",
      reading_.platform.toolkit->major, reading_.platform.toolkit->minor,
      reading_.platform.toolkit->major < 11
          ? ""
          : formatted("Build cuda_{0}.r{0}/compiler.0_0\n", to_string(*reading_.platform.toolkit))));
}

std::optional<Value> Library::call_function(llvm::StringRef dotted, const Call& call) {
  const llvm::StringRef name = dotted.substr(dotted.rfind('.') + 1);
  const Traced first = text_of(call.argument(0));
  if (name == "CUDAExtension") add_extension(Extension::Kind::setuptools, call);
  if (name == "Extension") add_extension(Extension::Kind::without_torch, call);
  if ((name == "load" || name == "load_inline") && (dotted == name || dotted.contains("cpp_extension.")))
    add_jit_extension(name == "load_inline", call);
  if (name == "getenv") return read_environment(name, call);
  if (dotted == "platform.system") return string("Linux");
  if (dotted == "platform.machine") return string(host_processor());
  // The build that matters is one that compiles CUDA.
  if (dotted.ends_with("cuda.is_available") || dotted.ends_with("cuda._is_compiled") ||
      dotted.ends_with("cuda.is_built"))
    return Boolean{true};
  if (name == "which" && first.str() == "nvcc") return string(kAssumedNvcc);
  if (llvm::is_contained({"check_output", "run", "Popen", "popen", "getoutput"}, name))
    return run_command(call);
  if (dotted.starts_with("re.")) return call_regex_function(name, call, heap_);
  if (llvm::is_contained({"Version", "LooseVersion", "parse", "parse_version"}, name) &&
      !first.has(Traced::kUnknown) && !first.empty() && llvm::isDigit(first.str().front()))
    return Version{first.slice(first.str().split('+').first)};
  if (dotted == name)
    if (auto result = call_builtin(name, call, heap_)) return result;
  return call_path_function(name, call);
}

void Library::add(Extension extension, const Call& call, const Value& include_dirs) {
  extension.where = call.node.children.front().text;
  extension.doubt = call.doubt;
  extension.arch_list = heap_.environment(kTorchList);
  extension.name = text_of(call.argument(0, "name")).str().str();
  if (call.has_unknown_arguments) extension.flags.emplace_back(Traced::kUnknown, extension.where);
  for (const Traced& folder : heap_.texts_of(include_dirs))
    extension.preprocessor_flags.push_back(Traced("-I") + folder);
  if (budget_.spend(100 * (extension.flags.size() + 10) * (extension.sources.size() + 1)))
    extensions.push_back(std::move(extension));
}

void Library::add_extension(Extension::Kind kind, const Call& call) {
  Extension extension{.kind = kind, .sources = heap_.texts_of(call.argument(1, "sources"))};
  const Value options = call.keyword("extra_compile_args");
  extension.flags = heap_.texts_of(
      options.may_be<Dictionary>() ? heap_.element(options, string("nvcc"), call.node.text) : options);
  if (options.may_be<Dictionary>())
    reading_.trace(heap_.texts_of(heap_.element(options, string("cxx"), call.node.text)));
  for (const auto& [macro, doubt] : heap_.items_of(call.keyword("define_macros"))) {
    // ("NAME", None) gives no value.
    const Value value = heap_.element(macro, number(1), call.node.text);
    const Traced name = (doubt ? Traced(Traced::kMaybe, doubt) : Traced()) + "-D" +
                        text_of(heap_.element(macro, number(0), call.node.text));
    extension.preprocessor_flags.push_back(value.as<None>() ? name : name + "=" + text_of(value));
  }
  for (const Traced& macro : heap_.texts_of(call.keyword("undef_macros")))
    extension.preprocessor_flags.push_back(Traced("-U") + macro);
  add(std::move(extension), call, call.keyword("include_dirs"));
}

void Library::add_jit_extension(bool is_inline, const Call& call) {
  if (is_inline ? call.argument(2, "cuda_sources").as<None>() != nullptr : !call.find(1, "sources")) return;
  add({.kind = is_inline ? Extension::Kind::load_inline : Extension::Kind::load,
       .sources = is_inline ? std::vector<Traced>() : heap_.texts_of(call.argument(1, "sources")),
       .flags = heap_.texts_of(call.argument(is_inline ? SIZE_MAX : 3, "extra_cuda_cflags"))},
      call, call.keyword("extra_include_paths"));
}

}  // namespace kernfit::builds::python
