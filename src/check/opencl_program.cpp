// An error says what is wrong, and seldom why. So causes are found by experiment: the program is parsed again
// with half enabled, as a later version of the language, or without double, and the errors that come or go
// belong to that cause. Each experiment that helps is kept, so the other rules see the best AST to be had.

#include "check/opencl_program.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <set>

#include "base/error.h"
#include "embedded/kernels.h"
#include "embedded/placeholders.h"
#include "rules/opencl/opencl.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

using frontend::OpenclCompiler;
using frontend::OpenclError;
using llvm::StringRef;
using Errors = std::vector<OpenclError>;
using Kind = OpenclError::Kind;

// More errors than this have some other cause than the language's version.
constexpr size_t kMaxVersionErrors = 300;

struct Attempt {
  OpenclCompiler compiler;
  Errors errors;
  rules::Findings findings;
  std::vector<rules::ExtensionUse> unenabled;
  std::optional<report::Edit> fp16_pragma;
};

Errors only_in(const Errors& these, const Errors& not_those) {
  Errors rest;
  llvm::copy_if(these, std::back_inserter(rest),
                [&](const OpenclError& error) { return !llvm::is_contained(not_those, error); });
  return rest;
}

bool is_about_half(const OpenclError& error) { return StringRef(error.message).contains("half"); }

bool is_about_ff_header(const OpenclError& error) {
  return error.name == "ffloat" || StringRef(error.name).starts_with_insensitive("ff_");
}

class Analysis {
 public:
  Analysis(const OpenclJob& job, const catalog::Platform& platform, Surroundings& surroundings,
           base::Inputs& inputs)
      : job_(job),
        unit_{job.program.path, flags::Language::opencl, job.program.flags},
        platform_(platform),
        surroundings_(surroundings),
        inputs_(inputs),
        build_{platform, job.extent, job.options_complete, job.program.flags.standard} {}

  llvm::Expected<rules::Findings> run() && {
    best_ = attempt({.version = frontend::opencl_version(unit_.flags.standard),
                     .device_version = frontend::opencl_device_version(platform_.gpus),
                     .vendor = frontend::opencl_vendor(platform_.gpus),
                     .preamble = job_.preamble});
    if (!failure_.empty()) return failure("{0}", failure_);
    try_ff_header();
    try_fp16();
    try_version(120);
    try_version(200);
    try_sizes();
    try_without_fp64();

    for (const rules::ExtensionUse& use : best_.unenabled) note_extension(use);
    const auto defines = [&](StringRef name) { return surroundings_.defines(name); };
    build_.defined_elsewhere = defines;
    build_.errors = std::move(best_.errors);
    rules::Findings findings = rules::check_opencl_build(build_);
    llvm::append_range(findings, best_.findings);
    return findings;
  }

 private:
  Attempt attempt(const OpenclCompiler& compiler) {
    Attempt result{compiler};
    llvm::Error error = frontend::parse_opencl(
        job_.program, compiler, inputs_,
        [&](const frontend::Parsed& parsed, llvm::ArrayRef<frontend::ExtensionPragma> pragmas) {
          result.errors = frontend::opencl_errors(parsed);
          if (!compiler.fp64) return rules::offer_float_macros(parsed, result.errors);
          const rules::Context context{parsed, unit_, platform_};
          rules::explain_mixed_precision(parsed, result.errors);
          result.findings = rules::check_source(context);
          result.unenabled = rules::unenabled_extensions(context, compiler.version, pragmas);
          if (llvm::any_of(result.errors, is_about_half))
            result.fp16_pragma = rules::enabling_edit(parsed, "cl_khr_fp16");
          if (!sizes_.empty()) withhold_fixes_on_sizes(parsed, result.findings);
        });
    if (error) failure_ = toString(std::move(error));
    return result;
  }

  // The host puts the text of ff.h in front of the kernels that use it. If the header brings new errors,
  // the names belong to some other library.
  void try_ff_header() {
    if (llvm::none_of(best_.errors, is_about_ff_header)) return;
    OpenclCompiler compiler = best_.compiler;
    compiler.preamble += "#include <kernfit/ff.h>\n";
    Attempt with = attempt(compiler);
    if (with.errors.size() < best_.errors.size() && only_in(with.errors, best_.errors).empty())
      best_ = std::move(with);
  }

  void try_fp16() {
    if (llvm::none_of(best_.errors, is_about_half)) return;
    OpenclCompiler compiler = best_.compiler;
    compiler.preamble += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    Attempt with = attempt(compiler);
    const Errors cured = only_in(best_.errors, with.errors);
    if (cured.empty()) return;
    const rules::ExtensionUse use{"cl_khr_fp16", "computing with half", "", cured.front().where,
                                  best_.fp16_pragma};
    best_ = std::move(with);
    note_extension(use);
  }

  void try_version(int version) {
    if (best_.errors.empty() || best_.errors.size() > kMaxVersionErrors || best_.compiler.version >= version)
      return;
    const auto is_macro = [](const OpenclError& error) {
      return base::looks_like_macro(error.name) && !StringRef(error.name).starts_with("CLK_");
    };
    const auto is_macro_type = [&](const OpenclError& error) {
      return is_macro(error) && error.kind == Kind::unknown_type;
    };
    if (llvm::all_of(best_.errors, is_macro) || llvm::any_of(best_.errors, is_macro_type)) return;
    OpenclCompiler compiler = best_.compiler;
    compiler.version = version;
    Attempt later = attempt(compiler);
    const Errors cured = only_in(best_.errors, later.errors);
    if (cured.empty() || later.errors.size() >= best_.errors.size()) return;
    best_ = std::move(later);
    const bool known = job_.options_complete || !unit_.flags.standard.empty();
    if (known || (!is_fragment() && !surroundings_.sets_version()))
      build_.versions_off.push_back({version, cured});
  }

  // An array whose size is an unknown macro is lost to the analysis, with every expression that uses it.
  void try_sizes() {
    Errors assumed;
    OpenclCompiler compiler = best_.compiler;
    for (const OpenclError& error : best_.errors) {
      if (!error.is_size || !base::looks_like_macro(error.name) || error.name == embedded::kUnknownName)
        continue;
      if (!sizes_.insert(error.name).second) continue;
      compiler.preamble += formatted("#define {0} {1}\n", error.name, embedded::kAssumedNumber);
      assumed.push_back(error);
    }
    if (assumed.empty()) return;
    Attempt with = attempt(compiler);
    // Errors that the assumed values cause are none of the program's.
    llvm::erase_if(with.errors, [&](const OpenclError& error) {
      return error.kind == Kind::other && !llvm::is_contained(best_.errors, error);
    });
    // A size that the host is seen to define leaves nothing unchecked.
    if (!job_.options_complete && with.errors.empty())
      llvm::erase_if(assumed, [&](const OpenclError& error) { return surroundings_.defines(error.name); });
    with.errors.insert(with.errors.begin(), assumed.begin(), assumed.end());
    best_ = std::move(with);
  }

  void try_without_fp64() {
    if (!rules::any_lacks_fp64(platform_)) return;
    OpenclCompiler compiler = best_.compiler;
    compiler.fp64 = false;
    const Errors without = attempt(compiler).errors;
    build_.without_fp64 = only_in(without, best_.errors);
    if (!rules::all_lack_fp64(platform_)) return;
    llvm::erase_if(best_.errors, [&](const OpenclError& error) {
      return !error.is_size && !llvm::is_contained(without, error);
    });
    rules::restate_without_fp64(best_.findings, build_);
  }

  // A fix is judged by the values in its expression, and those of the sizes are made up.
  void withhold_fixes_on_sizes(const frontend::Parsed& parsed, rules::Findings& findings) const {
    const clang::SourceManager& sources = parsed.ast.getSourceManager();
    const StringRef text = sources.getBufferData(sources.getMainFileID());
    const auto near_size = [&](const report::Edit& edit) {
      const StringRef statement = embedded::statement_around(text, edit.offset);
      return llvm::any_of(sizes_,
                          [&](const std::string& name) { return embedded::mentions(statement, name); });
    };
    for (report::Finding& finding : findings)
      if (finding.fix && llvm::any_of(finding.fix->edits, near_size)) finding.fix.reset();
  }

  // Whether the host evidently prepends other text, which could hold the pragma.
  bool is_fragment() const {
    return job_.extent == embedded::Extent::fragment ||
           llvm::any_of(best_.errors, [](const OpenclError& error) {
             return error.kind == Kind::missing_header || error.kind == Kind::unknown_type;
           });
  }

  void note_extension(const rules::ExtensionUse& use) {
    if (is_fragment() || (job_.extent != embedded::Extent::whole && surroundings_.enables(use.extension)))
      return;
    build_.extensions_off.push_back(use);
  }

  const OpenclJob& job_;
  flags::Unit unit_;
  const catalog::Platform& platform_;
  Surroundings& surroundings_;
  base::Inputs& inputs_;
  Attempt best_;
  rules::OpenclBuild build_;
  std::set<std::string> sizes_;
  std::string failure_;
};

}  // namespace

llvm::Expected<rules::Findings> analyse_opencl_program(const OpenclJob& job,
                                                       const catalog::Platform& platform,
                                                       Surroundings& surroundings, base::Inputs& inputs) {
  return Analysis(job, platform, surroundings, inputs).run();
}

}  // namespace kernfit::check
