#include "frontend/opencl/opencl.h"

#include <clang/AST/Expr.h>
#include <clang/Lex/Preprocessor.h>

#include <set>

#include "base/error.h"
#include "frontend/parser/ff_header.h"

namespace kernfit::frontend {
namespace {

constexpr int kDefaultVersion = 120;
// Kepler's drivers were the first of NVIDIA's to offer OpenCL 1.2.
constexpr int kFirstCapabilityWithOpencl12 = 30;

// Kernels test these macros to tell the vendors apart.
struct VendorExtension {
  llvm::StringLiteral vendor;
  llvm::StringLiteral name;
  bool clang_has;
};

constexpr VendorExtension kVendorExtensions[] = {
    {"AMD", "cl_amd_media_ops", true},
    {"AMD", "cl_amd_media_ops2", true},
    {"Intel", "cl_intel_subgroups", true},
    {"Intel", "cl_intel_subgroups_short", true},
    {"Intel", "cl_intel_required_subgroup_size", false},
    {"NVIDIA", "cl_nv_pragma_unroll", false},
};

constexpr llvm::StringLiteral kDoubleMacros[] = {
    "M_E",    "M_LOG2E",    "M_LOG10E", "M_LN2",     "M_LN10",  "M_PI",    "M_PI_2",      "M_PI_4",  "M_1_PI",
    "M_2_PI", "M_2_SQRTPI", "M_SQRT2",  "M_SQRT1_2", "DBL_MAX", "DBL_MIN", "DBL_EPSILON", "HUGE_VAL"};

// Clang defines those with or without double. What the options define stays.
std::string without_double_macros(const flags::CompileFlags& flags) {
  std::string directives;
  for (const llvm::StringRef name : kDoubleMacros)
    if (llvm::none_of(flags.macros,
                      [&](llvm::StringRef option) { return option.split('=').first.drop_front(2) == name; }))
      directives += formatted("#undef {0}\n", name);
  return directives;
}

class PragmaWatcher : public clang::PPCallbacks {
 public:
  PragmaWatcher(const clang::SourceManager& sources, std::vector<ExtensionPragma>& pragmas)
      : sources_(sources), pragmas_(pragmas) {}

  void PragmaOpenCLExtension(clang::SourceLocation at, const clang::IdentifierInfo* name,
                             clang::SourceLocation /*state_at*/, unsigned state) override {
    if (!sources_.isInSystemHeader(at)) pragmas_.push_back({name->getName().str(), state == 1, at});
  }

 private:
  const clang::SourceManager& sources_;
  std::vector<ExtensionPragma>& pragmas_;
};

std::vector<std::string> arguments_for(const flags::CompileFlags& flags, const OpenclCompiler& compiler) {
  const bool cxx = llvm::StringRef(flags.standard).contains("++");
  std::vector<std::string> arguments = {
      // SPIR is the target that has every extension, but a real device's compiler does not go by that name.
      "-triple",
      "spir64",
      "-U__SPIR__",
      "-U__SPIR64__",
      "-U__SPIR",
      "-U__SPIR64",
      "-x",
      cxx ? "clcpp" : "cl",
      cxx ? "-cl-std=CLC++"
          : formatted("-cl-std=CL{0}.{1}", compiler.version / 100, compiler.version / 10 % 10),
      "-finclude-default-header",
      "-fdeclare-opencl-builtins",
      "-isystem",
      kClangHeaders.str(),
      "-idirafter",
      kFfIncludeDir.str(),
      formatted("-D__OPENCL_VERSION__={0}", std::max(compiler.version, compiler.device_version)),
  };
  if (!compiler.fp64) arguments.emplace_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
  for (const VendorExtension& extension : kVendorExtensions) {
    if (compiler.vendor == extension.vendor && !extension.clang_has)
      arguments.push_back("-D" + extension.name.str());
    if (!compiler.vendor.empty() && compiler.vendor != extension.vendor && extension.clang_has)
      arguments.push_back("-cl-ext=-" + extension.name.str());
  }
  if (flags.fast_math) arguments.emplace_back("-cl-fast-relaxed-math");
  if (flags.single_precision_constants) arguments.emplace_back("-cl-single-precision-constant");
  llvm::append_range(arguments, flags.macros);
  for (const std::string& dir : flags.system_include_dirs)
    arguments.insert(arguments.end(), {"-isystem", dir});
  return arguments;
}

}  // namespace

int opencl_version(llvm::StringRef standard) {
  if (standard.contains("++")) return 200;
  for (const int version : {100, 110, 200, 300})
    if (standard.equals_insensitive(formatted("CL{0}.{1}", version / 100, version / 10 % 10))) return version;
  return standard.starts_with_insensitive("CL3") ? 300 : kDefaultVersion;
}

std::string opencl_vendor(llvm::ArrayRef<catalog::Gpu> gpus) {
  std::set<llvm::StringRef> vendors;
  for (const catalog::Gpu& gpu : gpus)
    vendors.insert(gpu.capability ? "NVIDIA" : llvm::StringRef(gpu.name).split(' ').first);
  return vendors.size() == 1 ? vendors.begin()->str() : "";
}

int opencl_device_version(llvm::ArrayRef<catalog::Gpu> gpus) {
  int newest = gpus.empty() ? 300 : 0;
  for (const catalog::Gpu& gpu : gpus) {
    const llvm::StringRef name = gpu.name;
    newest = std::max(newest, has_only_opencl_1_1(gpu)    ? 110
                              : name.starts_with("Apple") ? 120
                              : name.starts_with("AMD")   ? 200
                                                          : 300);
  }
  return newest;
}

bool is_double_macro(llvm::StringRef name) { return llvm::is_contained(kDoubleMacros, name); }

bool has_only_opencl_1_1(const catalog::Gpu& gpu) {
  return gpu.capability && *gpu.capability < kFirstCapabilityWithOpencl12;
}

bool is_opencl_conversion(const clang::Expr& expr) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(&expr);
  const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  return callee != nullptr && callee->isImplicit() && callee->getIdentifier() != nullptr &&
         callee->getName().starts_with("convert_") && !callee->getName().contains("_rt");
}

llvm::Error parse_opencl(const OpenclProgram& program, const OpenclCompiler& compiler, base::Inputs& inputs,
                         llvm::function_ref<void(Parsed&, llvm::ArrayRef<ExtensionPragma>)> use) {
  FileView files{.store = program.store};
  const std::string path = program.embedding ? (kBuiltinRoot + "/program.cl").str() : program.path;
  if (program.embedding) files.memory_files.push_back({path, program.text});
  auto parser = Parser::start(arguments_for(program.flags, compiler), std::move(files), inputs);
  if (!parser) return parser.takeError();

  std::vector<ExtensionPragma> pragmas;
  clang::Preprocessor& preprocessor = parser->preprocessor();
  preprocessor.addPPCallbacks(std::make_unique<PragmaWatcher>(preprocessor.getSourceManager(), pragmas));
  parser->search_also(program.flags.include_dirs, program.guessed_dirs);
  parser->read_command_line((compiler.fp64 ? "" : without_double_macros(program.flags)) + compiler.preamble +
                            include_directives(program.flags.forced_includes));
  auto parsed = parser->finish(path, program.embedding);
  if (!parsed) return parsed.takeError();
  use(*parsed, pragmas);
  return llvm::Error::success();
}

}  // namespace kernfit::frontend
