#include "check/opencl_hosts.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <map>
#include <set>

#include "base/files.h"
#include "check/surroundings.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "flags/command_line.h"
#include "rules/launch/host_sizes.h"
#include "rules/opencl/opencl.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

using flags::CompileFlags;
using flags::Language;
using llvm::StringRef;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

// Common Lisp has .cl too, and the Object Constraint Language .ocl.
bool is_other_language(const flags::Unit& unit, const base::FileStore& store) {
  if (unit.language != Language::opencl) return false;
  const std::string text = store.read_or_empty(unit.file);
  if (StringRef(unit.file).ends_with_insensitive(".ocl")) return embedded::opencl::find_kernels(text).empty();
  const StringRef code = StringRef(text).ltrim();
  return code.starts_with(";;") || code.starts_with("(") || code.starts_with("#|");
}

class Linker {
 public:
  Linker(Sources& sources, const CompileFlags& given, const builds::BuildQuery& query)
      : sources_(sources), given_(given), platform_(query.platform), store_(query.store) {
    for (const flags::Unit& unit : sources.units)
      if (unit.language == Language::opencl) kernel_files_[filename(unit.file).str()].push_back(unit.file);
  }

  void run() {
    for (const std::string& file : sources_.files) read(file, true);
    // The host that loads a .cl file is often just outside the paths that were named.
    std::set<StringRef> directories;
    for (const auto& [name, files] : kernel_files_)
      for (const StringRef file : files)
        directories.insert({parent_path(file), parent_path(parent_path(file))});
    for (const StringRef directory : directories)
      for (const std::string& file : sources_in(directory))
        if (!std::ranges::binary_search(sources_.files, file)) read(file, false);

    llvm::erase_if(sources_.units, [&](const flags::Unit& unit) {
      return unit.place == flags::Place::file && builds_.contains(unit.file);
    });
    for (const auto& [file, builds] : builds_)
      for (const CompileFlags& flags : builds) sources_.units.push_back({file, Language::opencl, flags});
  }

 private:
  void read(const std::string& file, bool checked) {
    if (!embedded::host_language(file)) return;
    const auto text = llvm::expectedToOptional(store_.read(file));
    if (text && checked)
      llvm::append_range(sources_.findings, rules::check_host_sizes(file, *text, platform_));
    if (!text || !embedded::opencl::may_hold_program(*text)) return;
    // A file that cannot be read gets a unit, whose analysis says why.
    const auto source =
        llvm::expectedToOptional(embedded::Source::read(file, *text, embedded::opencl::language()));
    // A pragma in a .cu file without a program is left over from a port, and does no harm.
    const bool has_strays =
        source && !source->file().stray_directives.empty() && !StringRef(file).ends_with_insensitive(".cu");
    if (checked && (!source || !source->file().programs.empty() || has_strays))
      sources_.units.push_back(
          {.file = file, .language = Language::opencl, .flags = given_, .place = flags::Place::strings});
    if (source && !source->file().loaded.empty()) link(*source, checked);
  }

  // The path is relative to wherever the program runs. Empty unless just one file can be meant.
  std::string resolve(const embedded::Source& source, StringRef name) const {
    std::string beside = base::real_path(base::absolute_path(name, parent_path(source.path())));
    if (llvm::sys::fs::is_regular_file(beside)) return beside;
    const auto found = kernel_files_.find(filename(name).str());
    if (found == kernel_files_.end()) return "";
    for (StringRef directory = parent_path(source.path()); !directory.empty();
         directory = parent_path(directory)) {
      const auto within = llvm::filter_to_vector(
          found->second, [&](const std::string& file) { return base::is_within(file, directory); });
      if (!within.empty()) return within.size() == 1 ? within[0] : "";
    }
    return "";
  }

  // Which .cl file reaches which clBuildProgram call is not tracked, so options and kernel names are used
  // only if they hold for every pairing.
  void link(const embedded::Source& source, bool checked) {
    std::set<std::string> files;
    for (const std::string& name : source.file().kernel_files) files.insert(resolve(source, name));
    const bool all_found = files.erase("") == 0;
    const std::vector<embedded::Program>& programs = source.file().loaded;
    if (checked && all_found && !files.empty() && programs.size() <= files.size())
      check_requests(source, files);

    const bool agree = llvm::all_of(
        programs, [&](const embedded::Program& program) { return program.builds == programs[0].builds; });
    for (const std::string& file : files) {
      if (!std::ranges::binary_search(sources_.files, file) || !kernel_files_.contains(filename(file).str()))
        continue;
      for (const embedded::Options& options :
           agree ? programs[0].builds : std::vector<embedded::Options>(1)) {
        const CompileFlags flags = flags_from_host(source, options, given_, platform_);
        if (!llvm::is_contained(builds_[file], flags)) builds_[file].push_back(flags);
      }
    }
  }

  void check_requests(const embedded::Source& source, const std::set<std::string>& files) {
    std::string text;
    for (const std::string& file : files) {
      const auto bytes = llvm::expectedToOptional(store_.read(file));
      if (!bytes) return;
      text += *bytes + "\n";
    }
    for (const embedded::Program& program : source.file().programs) text += program.text.bytes().str() + "\n";
    const std::string name = files.size() == 1 ? filename(*files.begin()).str() : "the program";
    for (const embedded::Program& program : source.file().loaded)
      llvm::append_range(sources_.findings, rules::check_kernel_requests({source, program, text, name}));
  }

  Sources& sources_;
  const CompileFlags& given_;
  const catalog::Platform& platform_;
  const base::FileStore& store_;
  std::map<std::string, std::vector<std::string>> kernel_files_;  // those being checked, by name
  std::map<std::string, std::vector<CompileFlags>> builds_;
};

}  // namespace

void add_opencl_hosts(Sources& sources, const CompileFlags& given, const builds::BuildQuery& query) {
  llvm::erase_if(sources.units,
                 [&](const flags::Unit& unit) { return is_other_language(unit, query.store); });
  Linker(sources, given, query).run();
}

CompileFlags flags_from_host(const embedded::Source& source, const embedded::Options& options,
                             const CompileFlags& given, const catalog::Platform& platform) {
  const auto read_from = [&](StringRef directory) {
    return flags::read_arguments(flags::Compiler::opencl, options.known, directory, platform).flags;
  };
  // A relative -I starts wherever the program runs: most likely beside the host file, or one folder up.
  const StringRef directory = parent_path(source.path());
  CompileFlags flags = read_from(directory);
  llvm::append_range(flags.include_dirs, read_from(parent_path(directory)).include_dirs);
  if (!options.complete)
    flags.single_precision_constants |=
        StringRef(source.file().strings).contains("-cl-single-precision-constant");

  flags.include_dirs.insert(flags.include_dirs.begin(), given.include_dirs.begin(), given.include_dirs.end());
  llvm::append_range(flags.system_include_dirs, given.system_include_dirs);
  llvm::append_range(flags.forced_includes, given.forced_includes);
  llvm::append_range(flags.macros, given.macros);
  if (!given.standard.empty()) flags.standard = given.standard;
  flags.fast_math |= given.fast_math;
  flags.single_precision_constants |= given.single_precision_constants;
  return flags;
}

}  // namespace kernfit::check
