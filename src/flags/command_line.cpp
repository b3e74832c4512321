#include "flags/command_line.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
#include "flags/options.h"
#include "flags/spelling.h"

namespace kernfit::flags {
namespace {

constexpr size_t kMaxOptionFiles = 64;

using Kind = OptionKind;

// Where the version ends in a path such as /usr/local/cuda-11.8/lib64, and what it is.
std::optional<std::pair<size_t, catalog::Version>> find_toolkit(llvm::StringRef path) {
  for (size_t at = path.find_insensitive("cuda"); at != llvm::StringRef::npos;
       at = path.find_insensitive("cuda", at + 1)) {
    const llvm::StringRef rest = path.substr(at + 4).ltrim("-_/\\v");
    const llvm::StringRef number = rest.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
    const auto version = number.contains('.') ? catalog::parse_version(number) : std::nullopt;
    const llvm::StringRef after = rest.substr(number.size());
    if (version && (after.empty() || after.starts_with("/") || after.starts_with("\\")) &&
        catalog::find_toolkit({version->major, version->minor}))
      return {{static_cast<size_t>(number.end() - path.begin()), {version->major, version->minor}}};
  }
  return std::nullopt;
}

class ArgumentReader {
 public:
  ArgumentReader(Compiler compiler, llvm::StringRef directory, const base::FileStore& store)
      : compiler_(compiler), directory_(directory), store_(store) {}

  void read(llvm::ArrayRef<Traced> words) {
    for (size_t i = 0; i < words.size(); ++i) {
      const Traced word = words[i].assumed();
      const auto match = match_option(word.str());
      if (compiler_ == Compiler::nvcc && !in_host_options_) i += note_refused(words.drop_front(i));
      if (!match) {
        read_other(word);
        continue;
      }
      const auto [length, kind] = *match;
      if (!takes_value(kind)) {
        read_switch(kind);
        continue;
      }
      const Traced& whole = words[i];
      const bool separate = length == word.size() && i + 1 < words.size();
      Traced value =
          separate ? words[++i] : word.substr(length + (word.str().substr(length).starts_with("=") ? 1 : 0));
      if (whole.has(Traced::kMaybe)) value = Traced(Traced::kMaybe, whole.doubt()) + value;
      note_setting(kind, word.substr(0, length), value);
      read_value(kind, {word.substr(0, length), std::move(value)});
    }
  }

  Invocation finish(const catalog::Platform& platform) {
    targets_.relocatable = result_.flags.relocatable;
    targets_.device_debug = result_.flags.device_debug;
    result_.flags.device_only = targets_.single_image;
    result_.flags.switches_known =
        compiler_ == Compiler::nvcc && result_.problem.empty() && !may_hide_switch_;
    if (!result_.problem.empty())
      result_.targets = unknown_targets(result_.problem, {});
    else if (doubt_)
      result_.targets = combined(unknown_targets(*doubt_), read_target_flags(targets_, platform));
    else if (compiler_ == Compiler::clang && targets_.empty())
      result_.targets = unknown_targets("clang's default depends on its release; pass --offload-arch", {});
    else if (compiler_ == Compiler::nvcc || compiler_ == Compiler::clang)
      result_.targets = read_target_flags(targets_, platform);
    if (stray_) {
      result_.targets.conflict = formatted("'{0}' has no -gencode before it", stray_->str());
      if (stray_->place()) result_.targets.where = location_of(*stray_);
    }
    if (forwards_unknown_ || !result_.exact)
      llvm::erase_if(result_.settings, [](const Setting& setting) {
        return setting.kind == Setting::Kind::option && (is_host_option(setting.value));
      });
    result_.takes_one_target = targets_.takes_one_target();
    for (const std::string& input : inputs_)
      if (language_.empty() ? llvm::StringRef(input).ends_with(".cu")
                            : language_ == "cu" || language_ == "cuda")
        result_.cuda_inputs.push_back(base::absolute_path(input, directory_));
    return std::move(result_);
  }

 private:
  // Returns 1 if the first word is a removed option whose value is the second.
  size_t note_refused(llvm::ArrayRef<Traced> words) {
    const llvm::StringRef text = words[0].str();
    if (text.contains("-static-global-template-stub") &&
        (text.ends_with("=false") || (words.size() > 1 && words[1].str() == "false")))
      result_.settings.push_back({Setting::Kind::option, kLinkTemplateKernels.str()});
    const RemovedOption* removed = text.starts_with("-") ? find_removed_option(text) : nullptr;
    if (!removed && !is_host_option(text)) return 0;
    const bool has_value = removed && removed->takes_value && !text.contains('=') && words.size() > 1;
    Setting& setting = result_.settings.emplace_back(make_setting(Setting::Kind::option, {}, words[0]));
    setting.site = argument_site(words[0], has_value ? words[1] : Traced());
    return has_value ? 1 : 0;
  }

  // One of a list is reported, but has no place from which to drop it.
  void note_refused_by_ptxas(const Traced& name, const Traced& value) {
    for (const Traced& option : value.split(", "))
      if (option.str() == "-abi=no") {
        Setting& setting = result_.settings.emplace_back(make_setting(Setting::Kind::option, {}, option));
        setting.site = option.size() == value.size() ? argument_site(name, value) : decltype(setting.site)();
      }
  }

  void note_setting(Kind kind, const Traced& name, const Traced& value) {
    if (!value.certain() || compiler_ == Compiler::opencl) return;
    if (name.str() == "-Xptxas" || name.str() == "--ptxas-options") note_refused_by_ptxas(name, value);
    const auto add = [&](Setting::Kind setting, const Traced& text) {
      result_.settings.push_back(make_setting(setting, name, text));
    };
    const bool is_nvccs = compiler_ == Compiler::nvcc && !in_host_options_;
    if (is_nvccs && (kind == Kind::standard || kind == Kind::host_compiler)) {
      const auto setting = kind == Kind::standard ? Setting::Kind::standard : Setting::Kind::host_compiler;
      llvm::erase_if(result_.settings, [&](const Setting& earlier) { return earlier.kind == setting; });
      add(setting, value);
    }
    const llvm::StringRef text = value.str();
    if (name.str() == "-l" && may_be_toolkit_library(text)) add(Setting::Kind::library, value);
    if (compiler_ == Compiler::host && (kind == Kind::include_dir || name.str() == "-L"))
      if (const auto toolkit = find_toolkit(text))
        add(Setting::Kind::toolkit, value.substr(0, toolkit->first));
  }

  // A flag that cannot be known may be a later -arch, which would replace the one so far.
  void note_unknown(const Traced& word) {
    doubt_ = word;
    targets_.arch.reset();
    targets_.codes.clear();
  }

  void read_other(const Traced& word) {
    const llvm::StringRef text = word.str();
    if (text.starts_with("-l") || text.starts_with("-L"))
      return note_setting(Kind::other_value, word.substr(0, 2), word.substr(2));
    if (word.certain()) {
      if (llvm::is_contained(
              {"-w", "--disable-warnings", "-Wno-narrowing", "-Wno-error=narrowing", "-funsigned-char"},
              text))
        result_.flags.macros.push_back("-D" + kNarrowingMacro.str());
      if (text == "-fpermissive") result_.flags.macros.push_back("-D" + kPermissiveMacro.str());
      if (text.starts_with("arch=compute_") && compiler_ == Compiler::nvcc && !doubt_ && result_.exact)
        stray_ = word;
      if (text.starts_with("@"))
        read_option_file(word.substr(1));
      else if (!text.starts_with("-") && llvm::sys::path::has_extension(text))
        inputs_.push_back(text.str());
    } else {
      result_.exact = false;
      may_hide_switch_ |= !in_host_options_ && !text.contains('/') && !llvm::sys::path::has_extension(text);
      if (word.has(Traced::kUnknown) && text.ltrim("-\1\2").empty()) note_unknown(word);
    }
  }

  void read_switch(Kind kind) {
    CompileFlags& flags = result_.flags;
    flags.fast_math |= kind == Kind::fast_math;
    if (kind == Kind::relaxed_float) flags.macros.push_back(kRelaxedFloatFlag.str());
    flags.device_debug |= kind == Kind::device_debug;
    flags.relaxed_constexpr |= kind == Kind::relaxed_constexpr;
    flags.extended_lambda |= kind == Kind::extended_lambda;
    flags.relocatable |= kind == Kind::relocatable;
    flags.single_precision_constants |= kind == Kind::single_precision;
    flags.extensible_whole_program |= kind == Kind::extensible;
    forwards_unknown_ |= kind == Kind::forward_unknown;
    if (llvm::is_contained({Kind::compile_only, Kind::relocatable, Kind::ptx, Kind::cubin, Kind::preprocess},
                           kind))
      result_.links = false;
    targets_.only_ptx |= kind == Kind::ptx;
    targets_.single_image |= kind == Kind::ptx || kind == Kind::cubin;
    targets_.lto |= kind == Kind::lto;
    result_.only_preprocesses |= kind == Kind::preprocess;
  }

  void read_value(Kind kind, const TargetFlag& flag) {
    const Traced value = flag.value.assumed();
    if (names_targets(kind)) return read_target(kind, flag);
    if ((flag.name.str().ends_with("diag-suppress") || flag.name.str() == "-Xcudafe") &&
        (value.str().contains(kNarrowingDiagnostic) || value.str().contains("narrowing")))
      result_.flags.macros.push_back("-D" + kNarrowingMacro.str());
    if (kind == Kind::other_value || kind == Kind::host_compiler) return;
    result_.exact &= flag.value.certain();
    if (kind == Kind::option_file && !value.certain()) note_unknown(value);
    may_hide_switch_ |= (kind == Kind::option_file || kind == Kind::rdc) && !flag.value.certain();
    const bool is_macro = kind == Kind::define || kind == Kind::undefine;
    if (!value.certain() || (is_macro && !flag.value.certain())) return;
    if (compiler_ != Compiler::nvcc || in_host_options_) return read_item(kind, value);
    for (const Traced& item : split_commas(value)) read_item(kind, item);
  }

  void read_target(Kind kind, const TargetFlag& flag) {
    if (in_host_options_) return;
    if (!flag.value.certain() && kind != Kind::gencode) return note_unknown(flag.value);
    if (!flag.value.certain()) return void(doubt_ = flag.value);
    if (kind == Kind::arch) targets_.arch = flag;
    if (kind == Kind::code && (targets_.arch || !doubt_)) targets_.codes.push_back(flag);
    if (kind == Kind::gencode) targets_.gencodes.push_back(flag);
    if (kind == Kind::offload_arch && !flag.value.str().starts_with("gfx"))
      targets_.offload_archs.push_back(flag);
  }

  void read_item(Kind kind, const Traced& item) {
    CompileFlags& flags = result_.flags;
    const std::string text = item.str().str();
    if (text.empty()) return;
    switch (kind) {
      case Kind::define:
        return flags.macros.push_back("-D" + text);
      case Kind::undefine:
        return flags.macros.push_back("-U" + text);
      case Kind::include_dir:
        return add_directory(flags.include_dirs, text);
      case Kind::system_dir:
        return add_directory(flags.system_include_dirs, text);
      case Kind::forced_include:
        // One that is not in the working folder is sought on the include path.
        return flags.forced_includes.push_back(llvm::sys::fs::exists(base::absolute_path(text, directory_))
                                                   ? base::absolute_path(text, directory_)
                                                   : text);
      case Kind::host_options:
        return read_host_options(item);
      case Kind::option_file:
        return read_option_file(item);
      default:
        break;
    }
    if (kind == (compiler_ == Compiler::opencl ? Kind::opencl_standard : Kind::standard))
      flags.standard = text;
    if (kind == Kind::language) language_ = text;
    if (kind == Kind::default_stream) flags.per_thread_stream = text == "per-thread";
    if (kind == Kind::rdc) flags.relocatable = text == "true";
    if ((kind == Kind::flush_to_zero && text != "false" && text != "0") ||
        (kind == Kind::precise_float && text != "true" && text != "1"))
      read_switch(Kind::relaxed_float);
    if (kind == Kind::no_clang_ptx) targets_.clang_ptx = false;
  }

  void add_directory(std::vector<std::string>& directories, llvm::StringRef name) {
    std::string path = base::absolute_path(name.trim('"'), directory_);
    if (seen_directories_.insert(path).second) directories.push_back(std::move(path));
  }

  // The host compiler preprocesses device code too, so its macros and folders count. Its other flags do not.
  void read_host_options(const Traced& options) {
    if (in_host_options_) return;
    const bool fast_math = result_.flags.fast_math;
    const size_t inputs = inputs_.size();
    in_host_options_ = true;
    read(split_words(options.trim("\"")));
    in_host_options_ = false;
    result_.flags.fast_math = fast_math;
    inputs_.resize(inputs);
  }

  void read_option_file(const Traced& name) {
    const std::string path = base::absolute_path(name.str(), directory_);
    if (option_files_.size() == kMaxOptionFiles) {
      result_.problem = formatted("{0}: option files include each other, or are more than {1}",
                                  base::display_path(path), kMaxOptionFiles);
      return;
    }
    auto document = read_document(store_, path);
    if (document) return read(split_words(Traced(whole(*option_files_.emplace_back(*document)))));
    result_.problem = llvm::toString(document.takeError());
    result_.exact = false;
  }

  Compiler compiler_;
  llvm::StringRef directory_;
  const base::FileStore& store_;
  Invocation result_;
  TargetFlags targets_;
  std::vector<std::string> inputs_;
  llvm::StringSet<> seen_directories_;
  std::string language_;
  std::optional<Traced> doubt_;
  std::optional<Traced> stray_;  // the value of a -gencode, without the option
  bool forwards_unknown_ = false;
  bool may_hide_switch_ = false;  // some word is not known, and is no path
  bool in_host_options_ = false;
  std::vector<std::shared_ptr<Document>> option_files_;
};

Invocation read_compiler_command(Compiler compiler, llvm::ArrayRef<Traced> words, llvm::StringRef directory,
                                 const catalog::Platform& platform, const base::FileStore& store) {
  const Traced& program = words.front();
  const bool is_nvcc = program.str().ends_with("nvcc") || program.str().ends_with_insensitive("nvcc.exe");
  const BuildTargets named{.toolkit = is_nvcc ? toolkit_in_path(program.str()) : std::nullopt};
  Invocation invocation =
      read_arguments(compiler, words.drop_front(), directory, platform_for(named, platform), store);
  invocation.targets.toolkit = named.toolkit;
  // A wrapper takes options that nvcc does not.
  if (compiler == Compiler::nvcc && !is_nvcc) invocation.settings.clear();
  invocation.flags.switches_known &= is_nvcc;
  if (llvm::StringRef root = program.str();
      program.certain() && root.starts_with("/") && root.consume_back("/bin/nvcc") && !root.empty())
    invocation.settings.push_back(make_setting(Setting::Kind::toolkit, {}, program.slice(root.rtrim('/'))));
  return invocation;
}

bool is_launcher(llvm::StringRef program) {
  static constexpr llvm::StringLiteral kLaunchers[] = {"ccache", "sccache", "distcc", "env",  "time",
                                                       "sudo",   "nice",    "exec",   "srun", "command"};
  return llvm::is_contained(kLaunchers, llvm::sys::path::filename(program));
}

}  // namespace

std::optional<Compiler> compiler_named(llvm::StringRef program) {
  const std::string name = llvm::sys::path::filename(program, llvm::sys::path::Style::windows).lower();
  const llvm::StringRef stem = llvm::StringRef(name).ltrim("\2\3").split(".exe").first.rtrim("0123456789.-");
  if (stem == "nvcc" || stem == "nvcc_wrapper") return Compiler::nvcc;
  if (stem == "clang" || stem == "clang++") return Compiler::clang;
  return std::nullopt;
}

std::optional<catalog::Version> toolkit_in_path(llvm::StringRef path) {
  const auto found = find_toolkit(path);
  return found ? std::optional(found->second) : std::nullopt;
}

Setting make_setting(Setting::Kind kind, const Traced& name, const Traced& value) {
  // Of "c++${N}" or "/usr/local/cuda-${VERSION}", the number alone can be changed.
  const Traced number = value.substr(value.str().find_last_not_of("0123456789.") + 1);
  const FileSpan written = value.origin() ? value.origin() : number.origin();
  Setting setting{kind, value.str().str(), (written ? written : value.place()).location(),
                  entry_site(written, Notation::number), argument_site(name, value)};
  if (!setting.site.document && kind == Setting::Kind::library) setting.site = suffixed_library_site(name);
  if (setting.site.document && kind != Setting::Kind::toolkit)
    setting.where = range_of(setting.site).location();
  return setting;
}

std::vector<Argument> group_arguments(llvm::ArrayRef<std::string> words) {
  std::vector<Argument> arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    Argument& argument = arguments.emplace_back(Argument{.words = {words[i]}});
    const llvm::StringRef word = words[i];
    const auto match = match_option(word);
    if (!match) continue;
    const auto [length, kind] = *match;
    if (takes_value(kind) && length == word.size() && i + 1 < words.size())
      argument.words.push_back(words[++i]);
    if (names_targets(kind) || kind == Kind::ptx || kind == Kind::cubin)
      argument.about = Argument::About::targets;
    if (!llvm::is_contained({Kind::include_dir, Kind::system_dir, Kind::forced_include, Kind::option_file},
                            kind))
      continue;
    if (length < word.size())
      argument.words = {word.take_front(length).str(), word.substr(length).ltrim('=').str()};
    if (argument.words.size() == 2) argument.about = Argument::About::path;
  }
  return arguments;
}

Invocation read_arguments(Compiler compiler, llvm::ArrayRef<Traced> arguments, llvm::StringRef directory,
                          const catalog::Platform& platform, const base::FileStore& store) {
  ArgumentReader reader(compiler, directory, store);
  reader.read(arguments);
  return reader.finish(platform);
}

Invocation read_arguments(Compiler compiler, llvm::StringRef arguments, llvm::StringRef directory,
                          const catalog::Platform& platform, const base::FileStore& store) {
  return read_arguments(compiler, split_words(Traced(arguments)), directory, platform, store);
}

std::optional<Invocation> read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory,
                                       const catalog::Platform& platform, const base::FileStore& store) {
  if (words.empty()) return std::nullopt;
  const size_t candidates = is_launcher(words.front().str()) || !words.front().certain() ? words.size() : 1;
  for (size_t i = 0; i < candidates; ++i)
    if (const auto compiler = compiler_named(words[i].str()))
      return read_compiler_command(*compiler, words.drop_front(i), directory, platform, store);
  if (words.front().assumed().certain()) return std::nullopt;
  // Whatever it is that the build found, it is given a CUDA file.
  Invocation invocation = read_arguments(Compiler::nvcc, words.drop_front(), directory, platform, store);
  invocation.settings.clear();
  invocation.flags.switches_known = false;
  if (invocation.targets.origin == TargetOrigin::nvcc_default)
    invocation.targets = unknown_targets(words.front());
  return invocation.cuda_inputs.empty() ? std::nullopt : std::optional(std::move(invocation));
}

}  // namespace kernfit::flags
