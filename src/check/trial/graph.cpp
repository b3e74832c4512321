#include "check/trial/graph.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <filesystem>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "base/shell_command.h"
#include "base/walk.h"
#include "builds/shell/shell.h"
#include "flags/options.h"
#include "report/rule_ids.h"
#include "rules/porting/project_text.h"

namespace kernfit::check::trial {
namespace {

namespace path = llvm::sys::path;
using builds::Step;
using flags::Traced;
using llvm::StringRef;
using report::Rule;
using Kind = Node::Kind;
using Words = llvm::ArrayRef<Traced>;

bool is_among(StringRef word, StringRef names) { return llvm::is_contained(llvm::split(names, ' '), word); }

bool is_safe_for_compiler(StringRef option) {
  if (option.contains('/') || option.contains(',')) return false;
  if (option.starts_with("-f"))
    return (!option.contains('=') || base::starts_with_any(option, {"-fvisibility=", "-ftemplate-depth="})) &&
           !base::starts_with_any(
               option, {"-fplugin", "-fdump", "-flto", "-fprofile", "-fopt-info", "-fsave", "-fmodule",
                        "-fdiagnostics", "-fsyntax", "-fcompare", "-fauto-profile"});
  return (base::starts_with_any(option, {"-std=", "-O", "-W", "-pedantic", "-m"}) &&
          !option.starts_with("-mllvm")) ||
         is_among(option, "-ansi -w -pthread");
}

bool is_safe_for_linker(StringRef option) {
  return is_among(
      option,
      "--as-needed --no-as-needed --start-group --end-group --whole-archive --no-whole-archive -Bstatic "
      "-Bdynamic --no-undefined --allow-multiple-definition --gc-sections --copy-dt-needed-entries "
      "--unresolved-symbols=ignore-all --warn-unresolved-symbols");
}

// What a compiler's command line says, with absolute paths.
struct Command {
  std::vector<std::string> preprocessor, compiler, nvcc, targets;
  std::vector<std::string> inputs;  // files, -l, -L and the linker's options, in order
  std::string output, language;
  bool only_compiles = false, makes_no_object = false, is_relocatable = false, links_device = false;
  bool archives = false, has_runtime = true, is_partial = false;

  void read(Words words, StringRef directory, bool is_nvcc) {
    std::vector<std::string> texts;
    for (const Traced& word : words) {
      is_partial |= !word.certain();
      // The place of an unknown word is kept, as it may be the value of an option.
      texts.push_back(word.assumed().certain() ? word.assumed().str().str() : "");
    }
    for (flags::Argument& argument : flags::group_arguments(texts)) {
      StringRef name = argument.words[0],
                value = argument.words.size() > 1 ? StringRef(argument.words[1]) : "";
      if (argument.words.size() == 1 && name.starts_with("-")) {
        const auto match = flags::match_option(name);
        const size_t length =
            match ? match->first
            : base::starts_with_any(name, {"-l", "-L", "-o"}) && !is_among(name, "-lib -link -lineinfo")
                ? 2
                : name.size();
        value = name.substr(length);
        name = name.take_front(length);
        value.consume_front("=");
      }
      if (name.empty() || argument.about == flags::Argument::About::targets) {
        if (name.ends_with("ptx") || name.ends_with("cubin"))
          makes_no_object = true;
        else if (!name.empty() && value != "native")
          llvm::append_range(targets, argument.words);
      } else if (!read_option(name, value, directory, is_nvcc)) {
        if (is_nvcc) llvm::append_range(nvcc, argument.words);
        if (is_nvcc ? name.starts_with("-O") || name.starts_with("-Wno-") || name == "-w"
                    : is_safe_for_compiler(argument.words[0]))
          compiler.push_back(argument.words[0]);
      }
    }
  }

 private:
  // False for an option that bears on neither inputs nor outputs.
  bool read_option(StringRef name, StringRef value, StringRef directory, bool is_nvcc) {
    const auto absolute = [&](StringRef file) { return base::absolute_path(file, directory); };
    llvm::SmallVector<StringRef> items;
    value.split(items, is_nvcc ? "," : "\n", -1, /*KeepEmpty=*/false);
    // GCC would read more options from that file.
    is_partial |= name.starts_with("@") || value.contains('@');
    llvm::erase_if(items, [](StringRef item) { return item.starts_with("@"); });
    if (!name.starts_with("-")) {
      inputs.push_back(absolute(name));
    } else if (is_among(name, "-o --output-file")) {
      output = absolute(value);
    } else if (is_among(name, "-D -U --define-macro")) {
      for (const StringRef item : items) preprocessor.push_back((name == "-U" ? "-U" : "-D") + item.str());
    } else if (is_among(name, "-I --include-path -isystem --system-include -iquote -idirafter")) {
      for (const StringRef item : items)
        llvm::append_range(preprocessor,
                           std::array{name.starts_with("--") ? "-I" : name.str(), absolute(item)});
    } else if (is_among(name, "-include --pre-include")) {
      for (const StringRef item : items)
        llvm::append_range(
            preprocessor,
            std::array<std::string, 2>{"-include",
                                       llvm::sys::fs::exists(absolute(item)) ? absolute(item) : item.str()});
    } else if (name == "-l" || name == "-L") {
      for (const StringRef item : items)
        inputs.push_back(name.str() + (name == "-L" ? absolute(item) : item.str()));
    } else if (is_among(name, "-Xcompiler --compiler-options")) {
      for (const StringRef item : items)
        read(flags::split_words(Traced(item.trim('"'))), directory, /*is_nvcc=*/false);
    } else if (name.starts_with("-Wl,") || is_among(name, "-Xlinker --linker-options")) {
      for (const StringRef item : llvm::split(name.starts_with("-Wl,") ? name.drop_front(4) : value, ','))
        if (is_safe_for_linker(item))
          inputs.push_back("-Wl," + item.str());
        else if (item.starts_with("-l") || item.starts_with("-L"))
          read_option(item.take_front(2), item.drop_front(2), directory, false);
        else if (item.ends_with(".a"))
          inputs.push_back(absolute(item));
    } else if (is_among(name, "-shared --shared -static -no-pie -pie -rdynamic -static-libstdc++")) {
      inputs.push_back("-" + name.ltrim('-').str());
    } else if (is_among(name, "-std --std")) {
      compiler.push_back("-std=" + value.str());
      if (is_nvcc) nvcc.push_back(compiler.back());
    } else if (is_among(name, "-x --x")) {
      language = value;
    } else if (is_among(name,
                        "-ccbin --compiler-bindir -optf --options-file -run --run -odir --output-directory "
                        "-MF -MT")) {
      is_partial |= name.contains("opt") || name.contains("dir");
    } else {
      const bool is_dc = is_among(name, "-dc --device-c");
      only_compiles |= is_dc || is_among(name, "-c --compile -dw");
      makes_no_object |= is_among(
          name,
          "-E -M -MM -S -fsyntax-only -fatbin --fatbin -cuda --cuda --version -V --generate-dependencies");
      is_relocatable |= is_dc || (is_among(name, "-rdc --relocatable-device-code") && value == "true");
      links_device |= is_among(name, "-dlink --device-link");
      archives |= is_among(name, "-lib --lib");
      has_runtime &= !name.ends_with("-cudart") || value != "none";
      return false;
    }
    return true;
  }
};

// Options that nvcc passes to no program under --dryrun, and with which it writes no file.
bool is_safe_for_nvcc(llvm::ArrayRef<std::string> options) {
  return llvm::none_of(options, [](StringRef option) {
    return option.find_first_of("/@$`;&|<>\n") != StringRef::npos ||
           base::starts_with_any(option.ltrim('-'), {"time", "clean", "arbin", "archiver", "dp",
                                                     "drive-prefix", "idp", "input-drive", "fdevice-time"});
  });
}

// Empty unless the step is a copy whose last word can only be a folder.
std::string folder_copied_into(const Step& step) {
  if (!is_among(step.words.front().str(), "cp mv ln")) return "";
  const auto is_operand = [](const Traced& word) { return word.certain() && !word.str().starts_with("-"); };
  const StringRef last = step.words.back().str();
  return last.ends_with("/") || llvm::count_if(llvm::drop_begin(step.words), is_operand) > 2
             ? base::absolute_path(last, step.directory)
             : "";
}

using Results = std::map<std::string, size_t>;  // the node that last made each file

class Builder {
 public:
  // `others` are the results of the builds that come before this one.
  Builder(const builds::Steps& steps, const Surroundings& surroundings, const Results& others, Graph& graph)
      : around_(surroundings), others_(others), graph_(graph) {
    for (const Step& step : steps)
      if (std::string folder = folder_copied_into(step); !folder.empty())
        copied_into_.insert(std::move(folder));
    for (const Step& step : steps) add(step);
  }

  const Results& made() const { return made_; }
  // The files that it looked for among the results of other builds.
  const std::set<std::string>& sought() const { return sought_; }

 private:
  void add(const Step& step) {
    step_ = &step;
    const StringRef first = step.words.front().str();
    if (step.kind == Step::Kind::unknown) return unknown(first.str());
    if (step.kind == Step::Kind::include) return lacks_include(step.words.front());
    if (step.kind == Step::Kind::package) {
      const std::string installed = step.words.back().str().str();
      return fail(
          formatted("the build asks for OpenCV as `{0}`, and only `{1}` is installed", first, installed),
          step.words.front().origin() ? std::optional(step.words.front().origin().replaced_by(installed))
                                      : std::nullopt,
          "ask for " + installed, "the code works with that release");
    }
    if (step.kind == Step::Kind::prerequisite) {
      if (!is_made(absolute(first)) && !made_by_other(absolute(first)) && !has_run_unknown())
        fail(formatted("make needs `{0}`, which is absent, and has no rule for it", base::printable(first)));
      return;
    }
    // A launcher, or words that may be absent, can stand before the program.
    Words words = step.words;
    while (words.size() > 1 &&
           (words.front().has(Traced::kMaybe) ||
            is_among(path::filename(words.front().str()), "ccache sccache distcc time nice")) &&
           !builds::is_host_compiler(words.front().str()))
      words = words.drop_front();
    const std::string name = path::filename(words.front().assumed().str()).str();
    if (builds::is_host_compiler(name) && name != "ld") return add_compiler(words, name.ends_with("nvcc"));
    if (name == "ar" && words.size() > 2) return add_archive(words.drop_front(2));
    if (name == "mkdir" || name == "install")
      for (const Traced& word : words.drop_front()) add_folder(absolute(word.assumed().str()));
    if (is_among(name, "cp mv ln") && words.size() > 2)
      add_copy(words.drop_front().drop_back(), words.back());
    if (is_among(name, "cp mv ln touch cat sed awk echo printf") && !step.target.empty() &&
        !is_made(step.target))
      made_[step.target] = add_node({Kind::unknown, &step});
    if (is_among(
            name,
            "mkdir install cp mv ln touch cat sed awk echo printf rm rmdir true test [ ls chmod ranlib strip "
            "date uname "
            "which pwd grep cut tr head tail sort find basename dirname tput clear sleep sync cuobjdump") ||
        is_made(absolute(words.front().str())))
      return;
    unknown_in_.insert(step.directory);
    if (!step.target.empty()) made_[step.target] = add_node({Kind::unknown, &step});
    unknown(words.front().assumed().certain() ? formatted("the build runs `{0}`, and kernfit does not",
                                                          base::printable(words.front().assumed().str()))
                                              : "the build runs a program that kernfit cannot tell");
  }

  void add_copy(Words sources, const Traced& destination) {
    const std::string copy = absolute(destination.str());
    if (destination.certain()) check_folder(copy + (copied_into_.contains(copy) ? "/file" : ""));
    for (const Traced& source : sources)
      for (const auto& [file, node] : results_matching(absolute(source.str())))
        made_[copy] = made_[copy + "/" + path::filename(file).str()] = node;
    if (rules::is_c_family(copy) && !is_made(copy)) made_[copy] = add_node({Kind::unknown, step_});
  }

  std::optional<size_t> made_by_other(const std::string& file) {
    sought_.insert(file);
    const auto found = others_.find(file);
    return found == others_.end() ? std::nullopt : std::optional(found->second);
  }

  std::string absolute(StringRef file) const { return base::absolute_path(file, step_->directory); }
  bool is_made(const std::string& file) const { return made_.contains(file) || folders_.contains(file); }
  bool has_run_unknown() const { return unknown_in_.contains(step_->directory); }
  bool is_named(StringRef file) const {
    return llvm::any_of(around_.roots, [&](const std::string& root) { return base::is_within(file, root); });
  }
  bool is_wanted() const {
    return is_named(step_->directory.empty() && step_->where ? step_->where.document->path()
                                                             : step_->directory);
  }

  void unknown(std::string message) {
    if (is_wanted())
      graph_.findings.push_back({Rule::build_unchecked, std::move(message), step_->where.location()});
  }
  void fail(std::string message, std::optional<report::Edit> edit = {}, std::string description = "",
            std::string assumption = "") {
    if (step_->is_doubtful) return unknown("the build may stop here: " + message);
    if (!is_wanted()) return;
    report::Finding& finding =
        graph_.findings.emplace_back(Rule::build_fails, std::move(message), step_->where.location());
    if (edit)
      finding.fix = {assumption.empty() ? report::Safety::safe : report::Safety::likely,
                     "",
                     std::move(description),
                     {*edit},
                     std::move(assumption)};
  }

  // False unless the step is the line with which a makefile of NVIDIA's old SDK ends.
  bool replace_sdk_rules() {
    constexpr StringRef kRules = "sdk_rules.mk";
    const StringRef makefile = step_->where.document->text(), line = step_->where.text().trim();
    if (!is_wanted() || !makefile.contains("CUFILES") || !line.ends_with("common.mk") ||
        line.count(".mk") > 1)
      return false;
    report::Fix fix{report::Safety::likely,
                    "",
                    formatted("include {0}, which has rules for the same variables", kRules),
                    {step_->where.slice(line).replaced_by("include " + kRules.str())},
                    "the program may be written into this folder, and not into the SDK's"};
    if (!around_.store.exists(absolute(kRules)))
      fix.edits.push_back(
          {.file = absolute(kRules), .text = rules::support_text(kRules).str(), .creates = true});
    graph_.findings
        .emplace_back(Rule::build_fails, "make stops here, as common.mk of NVIDIA's old SDK is absent",
                      step_->where.location())
        .fix = std::move(fix);
    return true;
  }

  void lacks_include(const Traced& name) {
    const std::string meant = file_meant(name.str(), step_->directory, around_.files);
    const std::string relative = std::filesystem::path(meant).lexically_relative(step_->directory);
    const bool is_mendable = !meant.empty() && name.origin() && base::shell_word(relative) == relative;
    if (!StringRef(around_.store.read_or_empty(meant)).contains("CUFILES") && replace_sdk_rules()) return;
    fail(formatted("make stops here, as `{0}` is absent", base::printable(name.assumed().str())),
         is_mendable ? std::optional(name.origin().replaced_by(relative)) : std::nullopt,
         "include " + relative, "that is the file that was meant");
  }

  size_t add_node(Node node) {
    node.is_wanted = is_wanted() || (!node.source.empty() && is_named(node.source));
    graph_.nodes.push_back(std::move(node));
    return graph_.nodes.size() - 1;
  }

  // `pattern` is a path, or one such as *.o that the shell could not expand, as nothing has been built.
  Results results_matching(const std::string& pattern) const {
    if (const auto found = made_.find(pattern); found != made_.end()) return {*found};
    Results found;
    if (StringRef(pattern).contains('*'))
      for (const auto& [file, node] : made_)
        if (builds::shell::matches_pattern(pattern, file) &&
            StringRef(file).count('/') == StringRef(pattern).count('/'))
          found.emplace(file, node);
    return found;
  }

  // Empty unless it is on the PATH, or under /usr or /opt, and is none of the project's own files.
  std::string installed(StringRef program) const {
    const auto on_path = llvm::sys::findProgramByName(path::filename(program));
    const std::string file = program.contains('/') ? absolute(program) : on_path ? *on_path : "";
    const auto holds_it = [&](const std::string& root) {
      const std::string repository = base::repository_root(root);
      return base::is_within(base::real_path(file), repository.empty() ? root : repository) ||
             base::is_within(file, repository.empty() ? root : repository);
    };
    const bool is_installed =
        (on_path && file == *on_path) || base::starts_with_any(file, {"/usr/", "/opt/"});
    return is_installed && file.starts_with('/') && llvm::sys::fs::can_execute(file) &&
                   llvm::none_of(around_.roots, holds_it) && !holds_it(step_->directory)
               ? file
               : "";
  }

  void lacks_compiler(const Traced& program) {
    const StringRef name = path::filename(program.str());
    if (around_.store.exists(absolute(program.str())))
      return unknown(formatted("the build runs `{0}`, and kernfit does not", base::printable(program.str())));
    const std::string successor = name.contains("++") || name == "icpc" ? "g++" : "gcc";
    // The version may stand apart, as in g++$(VERSION).
    const Traced version =
        name.starts_with(successor) ? program.slice(name.drop_front(successor.size())) : Traced();
    std::optional<report::Edit> edit;
    if (base::starts_with_any(name, {"gcc", "g++", "clang", "icc", "icpc"}) &&
        !installed(successor).empty()) {
      if (program.origin())
        edit = program.origin().replaced_by(successor);
      else if (version.origin() && !installed(program.str().drop_back(version.size())).empty())
        edit = version.origin().replaced_by("");
    }
    fail(formatted("the build runs `{0}`, which is not installed", base::printable(program.str())), edit,
         "use " + successor, "the project does not depend on that compiler");
  }

  void add_folder(const std::string& folder) {
    folders_.insert(folder);
    for (StringRef above = folder; !(above = path::parent_path(above)).empty();)
      if (llvm::sys::fs::is_regular_file(above))
        fail(formatted("the build makes a folder in `{0}`, which is a file", base::display_path(above)));
  }

  void check_folder(const std::string& output) {
    const std::string folder = path::parent_path(output).str();
    const auto next = folders_.lower_bound(folder);
    // $(shell mkdir ...) is no step.
    if (around_.store.exists(folder) || (next != folders_.end() && base::is_within(*next, folder)) ||
        has_run_unknown() ||
        llvm::any_of(llvm::split(step_->where.document->text(), '\n'),
                     [](StringRef line) { return line.contains("shell") && line.contains("mkdir"); }))
      return;
    folders_.insert(folder);
    const std::string relative = std::filesystem::path(folder).lexically_relative(
        step_->first_directory.empty() ? step_->directory : step_->first_directory);
    fail(formatted("the build writes into `{0}`, which is absent", base::printable(relative)),
         is_named(folder) && base::shell_word(relative) == relative ? edit_at(step_->new_folder, relative)
                                                                    : std::nullopt,
         "make the folder first");
  }

  void add_input(const std::string& file, Node& node) {
    const auto made = results_matching(file);
    for (const auto& [name, result] : made) node.arguments.push_back({"", result});
    const bool is_binary = base::has_extension(file, "o obj a so") || StringRef(file).contains(".so.");
    if (!made.empty() || !is_binary) return;
    if (around_.store.exists(file)) return node.arguments.push_back({file});
    if (const std::optional<size_t> other = made_by_other(file)) return node.arguments.push_back({"", other});
    node.arguments.push_back({"", add_node({Kind::unknown, step_})});
    if (!has_run_unknown())
      fail(formatted("the build needs `{0}`, which is absent, and which no earlier command makes",
                     base::display_path(file)));
  }

  void add_archive(Words files) {
    const std::string output = absolute(files.front().str());
    Node archive{Kind::archive, step_, installed("ar")};
    if (made_.contains(output) && graph_.nodes[made_[output]].kind == Kind::archive)
      archive.arguments = graph_.nodes[made_[output]].arguments;
    for (const Traced& file : files.drop_front())
      if (file.assumed().certain())
        add_input(absolute(file.assumed().str()), archive);
      else
        archive.arguments.push_back({"", add_node({Kind::unknown, step_})});
    check_folder(output);
    made_[output] = add_node(std::move(archive));
  }

  size_t add_source(const std::string& file, const Command& command, const std::string& program,
                    bool is_nvcc) {
    Node node{Kind::compile, step_, program, file};
    if (!around_.store.exists(file)) {
      if (is_made(file))
        unknown(formatted("the build generates `{0}`", base::display_path(file)));
      else if (!has_run_unknown())
        fail(formatted("the build compiles `{0}`, which is absent", base::display_path(file)));
      return add_node({Kind::unknown, step_});
    }
    const bool is_cuda = command.language.empty() ? StringRef(file).ends_with(".cu")
                                                  : StringRef(command.language).starts_with("cu");
    node.is_c = command.language.empty()
                    ? StringRef(file).ends_with(".c") &&
                          (is_nvcc || StringRef(program).rtrim("0123456789.-").ends_with("cc") ||
                           StringRef(program).rtrim("0123456789.-").ends_with("clang"))
                    : command.language == "c";
    node.by_nvcc = is_nvcc;
    node.is_partial = command.is_partial || step_->is_doubtful || has_run_unknown();
    for (const std::string& option : llvm::concat<const std::string>(command.compiler, command.preprocessor))
      node.arguments.push_back({option});
    if (is_nvcc || is_cuda) {
      node.program = installed(node.is_c ? "gcc" : "g++");
      for (const std::string& folder :
           around_.toolkit ? around_.toolkit->include_dirs : std::vector<std::string>())
        node.arguments.insert(node.arguments.end(), {{"-isystem"}, {folder}});
    }
    if (!is_cuda) return add_node(std::move(node));
    if (llvm::is_contained(command.compiler, "-Werror"))
      unknown("the host compiler may warn of something new in a CUDA file, and -Werror makes that an error");
    node.kind = Kind::cuda_headers;
    add_node(node);
    node.kind = Kind::stand_in;
    node.is_relocatable = command.is_relocatable;
    return add_node(std::move(node));
  }

  void add_library(StringRef name, llvm::ArrayRef<std::string> inputs, Node& link) {
    for (StringRef folder : inputs)
      if (folder.consume_front("-L"))
        for (const char* extension : {".so", ".a"}) {
          const std::string file = formatted("{0}/lib{1}{2}", folder, name, extension);
          if (const auto node = made_.contains(file) ? made_[file] : made_by_other(file))
            return link.arguments.push_back({"", node});
        }
    link.arguments.push_back({"-l" + name.str()});
  }

  void add_compiler(Words words, bool is_nvcc) {
    const Traced name = words.front().assumed();
    const bool is_found =
        is_nvcc && (!name.certain() || name.str() == builds::kAssumedNvcc || name.str() == "nvcc");
    // compiler-not-found judges the path of nvcc, and a user may put it on the PATH only to build.
    const std::string program = is_nvcc ? installed("g++") : name.certain() ? installed(name.str()) : "";
    Command command;
    command.read(words.drop_front(), step_->directory, is_nvcc);
    Command given;
    given.read(std::vector<Traced>(around_.flags.begin(), around_.flags.end()), base::absolute_path("."),
               /*is_nvcc=*/true);
    llvm::append_range(command.preprocessor, given.preprocessor);
    if (given.targets.empty()) llvm::append_range(command.nvcc, command.targets);
    if (is_nvcc && !is_found && name.str().contains('/') && !around_.store.exists(absolute(name.str())))
      fail(formatted("the build runs `{0}`, which is not installed", base::printable(name.str())),
           name.origin() ? std::optional(name.origin().replaced_by("nvcc")) : std::nullopt,
           "use the nvcc on the PATH", "nvcc is on the PATH");
    if (program.empty()) {
      name.certain() ? lacks_compiler(is_nvcc ? Traced("g++") : name)
                     : unknown("the build runs a compiler that kernfit cannot tell");
      if (!step_->target.empty()) made_[step_->target] = add_node({Kind::unknown, step_});
      return;
    }
    if (is_nvcc && around_.toolkit && !around_.toolkit->nvcc.empty() && !command.is_partial &&
        is_safe_for_nvcc(command.nvcc)) {
      Node options{Kind::cuda_options, step_, around_.toolkit->nvcc};
      options.is_partial = step_->is_doubtful;
      for (const std::string& option : command.nvcc) options.arguments.push_back({option});
      add_node(std::move(options));
    }
    if (!command.output.empty()) check_folder(command.output);

    Node link{Kind::link, step_, program};
    link.by_nvcc = is_nvcc;
    link.is_partial = command.is_partial || step_->is_doubtful;
    for (const std::string& option : command.compiler)
      if (is_among(option, "-fopenmp -pthread -m32")) link.arguments.push_back({option});
    for (const std::string& input : command.inputs) {
      if (StringRef(input).starts_with("-l")) {
        add_library(StringRef(input).drop_front(2), command.inputs, link);
      } else if (StringRef(input).starts_with("-")) {
        link.arguments.push_back({input});
      } else if (base::has_extension(input, "cu f f90 s") || base::has_extension(input, base::kCExtensions) ||
                 (command.only_compiles && !command.language.empty())) {
        const bool is_foreign = base::has_extension(input, "f f90 s");
        if (is_foreign) unknown(formatted("kernfit does not compile `{0}`", base::display_path(input)));
        const size_t object =
            is_foreign ? add_node({Kind::unknown, step_}) : add_source(input, command, program, is_nvcc);
        link.arguments.push_back({"", object});
        if (command.only_compiles || command.makes_no_object)
          made_[command.output.empty() ? absolute(path::stem(input).str() + ".o") : command.output] = object;
      } else if (!command.only_compiles && !command.makes_no_object) {
        add_input(input, link);
      }
    }
    if (command.only_compiles || command.makes_no_object) return;

    Node device_link{Kind::stand_in, step_, program};
    device_link.links_device = true;
    if (command.links_device)
      return void(made_[command.output.empty() ? absolute("a_dlink.o") : command.output] =
                      add_node(std::move(device_link)));
    if (command.archives) {
      link.kind = Kind::archive;
      link.program = installed("ar");
      llvm::erase_if(link.arguments,
                     [](const Node::Argument& each) { return StringRef(each.text).starts_with("-"); });
    } else if (!is_nvcc && llvm::is_contained(command.inputs, "-shared") &&
               llvm::is_contained(command.inputs, "-lcudart")) {
      link.needs_runtime = true;
      link.arguments.push_back({"-Wl,--no-undefined"});
    } else if (is_nvcc) {
      // nvcc puts all inputs into one group, so that their order does not matter.
      link.arguments.insert(link.arguments.begin(),
                            {{"", add_node(std::move(device_link))}, {"-Wl,--start-group"}});
      for (const std::string& folder :
           around_.toolkit ? machine::library_dirs(*around_.toolkit) : std::vector<std::string>())
        link.arguments.push_back({"-L" + folder});
      if (command.has_runtime)
        link.arguments.insert(link.arguments.end(), {{"-lcudart_static"}, {"-lrt"}, {"-lpthread"}, {"-ldl"}});
      link.arguments.push_back({"-Wl,--end-group"});
    }
    made_[command.output.empty() ? absolute("a.out") : command.output] = add_node(std::move(link));
  }

  const Surroundings& around_;
  const Results& others_;
  Graph& graph_;
  const Step* step_ = nullptr;
  Results made_;
  std::set<std::string> sought_, copied_into_;
  std::set<std::string> folders_;     // that were made
  std::set<std::string> unknown_in_;  // the folders in which an unknown program ran, and may have made files
};

}  // namespace

Graph graph_of(llvm::ArrayRef<builds::Steps> builds, const Surroundings& surroundings) {
  // A first pass finds the builds that need another's results, as examples need their library.
  Results results;
  std::map<std::string, size_t> makers;
  std::vector<std::set<std::string>> sought;
  for (const auto& [index, steps] : llvm::enumerate(builds)) {
    Graph unused;
    const Builder builder(steps, surroundings, results, unused);
    for (const std::string& file : llvm::make_first_range(builder.made())) makers.try_emplace(file, index);
    sought.push_back(builder.sought());
  }
  Graph graph;
  std::set<size_t> seen;
  const std::function<void(size_t)> add = [&](size_t index) {
    if (!seen.insert(index).second) return;
    for (const std::string& file : sought[index])
      if (const auto maker = makers.find(file); maker != makers.end()) add(maker->second);
    const Builder builder(builds[index], surroundings, results, graph);
    results.insert(builder.made().begin(), builder.made().end());
    graph.made.insert_range(llvm::make_first_range(builder.made()));
  };
  for (size_t index = 0; index < builds.size(); ++index) add(index);
  return graph;
}

std::optional<report::Edit> edit_at(const builds::Opening& opening, StringRef words) {
  if (!opening.at || opening.at.document->generated()) return std::nullopt;
  const std::string text = llvm::join(llvm::split(opening.before + words.str() + opening.after, '\n'),
                                      opening.at.document->newline());
  return opening.at.before().rtrim().ends_with(StringRef(text).trim())
             ? std::nullopt
             : std::optional(opening.at.replaced_by(text));
}

std::string file_meant(StringRef name, StringRef from, llvm::ArrayRef<std::string> files) {
  std::string wanted = "/" + name.lower();
  std::ranges::replace(wanted, '\\', '/');
  std::string best;
  std::pair<size_t, size_t> most;
  for (const std::string& file : files) {
    if (!path::filename(file).equals_insensitive(path::filename(wanted))) continue;
    const std::string lower = StringRef(file).lower();
    const auto slashes = [](const auto& first, const auto& second) {
      return static_cast<size_t>(std::count(first.begin(), std::ranges::mismatch(first, second).in1, '/'));
    };
    const std::pair likeness(slashes(llvm::reverse(lower), llvm::reverse(wanted)),
                             slashes(file, from.str() + "/"));
    if (likeness >= most) best = likeness > most ? file : "";
    most = std::max(most, likeness);
  }
  return best;
}

}  // namespace kernfit::check::trial
