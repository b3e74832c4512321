#include "flags/options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace kernfit::flags {
namespace {

using Kind = OptionKind;

struct Option {
  llvm::StringLiteral names;  // separated by spaces
  Kind kind;
};

constexpr Option kOptions[] = {
    {"-arch --gpu-architecture", Kind::arch},
    {"-code --gpu-code", Kind::code},
    {"-gencode --generate-code", Kind::gencode},
    {"--offload-arch --cuda-gpu-arch --no-offload-arch --no-cuda-gpu-arch", Kind::offload_arch},
    {"-D --define-macro", Kind::define},
    {"-U --undefine-macro", Kind::undefine},
    {"-I --include-path --include-directory -iquote", Kind::include_dir},
    {"-isystem --system-include -idirafter", Kind::system_dir},
    {"-include --pre-include --include", Kind::forced_include},
    {"-std --std", Kind::standard},
    {"-cl-std", Kind::opencl_standard},
    {"-Xcompiler --compiler-options", Kind::host_options},
    {"-optf --options-file", Kind::option_file},
    {"-x --x", Kind::language},
    {"-rdc --relocatable-device-code", Kind::rdc},
    {"-default-stream --default-stream", Kind::default_stream},
    {"-ccbin --compiler-bindir", Kind::host_compiler},
    {"-ftz --ftz", Kind::flush_to_zero},
    {"-prec-div --prec-div -prec-sqrt --prec-sqrt", Kind::precise_float},
    {"--no-cuda-include-ptx", Kind::no_clang_ptx},
    {"-o --output-file -odir --output-directory -L -l -MF -MT -MQ -Xptxas "
     "--ptxas-options -Xlinker --linker-options -Xnvlink -Xcudafe -Xfatbin -Xarchive -Xclang -Xcuda-ptxas -t "
     "--threads -maxrregcount --maxrregcount -keep-dir --keep-dir -cudart --cudart -diag-suppress "
     "--diag-suppress -isysroot -target --dependency-output -include-pch",
     Kind::other_value},
    {"--use_fast_math -use_fast_math -ffast-math -cl-fast-relaxed-math", Kind::fast_math},
    {"-cl-denorms-are-zero -cl-unsafe-math-optimizations -fgpu-flush-denormals-to-zero "
     "-fcuda-flush-denormals-to-zero",
     Kind::relaxed_float},
    {"-G --device-debug", Kind::device_debug},
    {"--expt-relaxed-constexpr -expt-relaxed-constexpr", Kind::relaxed_constexpr},
    {"--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda",
     Kind::extended_lambda},
    {"-dc --device-c -fgpu-rdc", Kind::relocatable},
    {"-cl-single-precision-constant", Kind::single_precision},
    {"-ptx --ptx -optix-ir --optix-ir", Kind::ptx},
    {"-cubin --cubin", Kind::cubin},
    {"-ewp --extensible-whole-program", Kind::extensible},
    {"-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -forward-unknown-opts "
     "--forward-unknown-opts",
     Kind::forward_unknown},
    {"-c --compile -fatbin --fatbin -cuda --cuda -lib --lib", Kind::compile_only},
    {"-dlto --dlink-time-opt", Kind::lto},
    {"-E --preprocess -M -MM --generate-dependencies --generate-nonsystem-dependencies", Kind::preprocess},
};

// Where NVIDIA's notes give no release, it is the first whose manual is known to lack the option.
constexpr RemovedOption kRemovedOptions[] = {
    {"-deviceemu --device-emulation", {3, 1}, "ran kernels on the CPU"},
    {"-multicore --multicore", {12, 0}, "ran kernels on the CPU"},
    {"-m32", {12, 0}, "made 32-bit programs"},
    {"-nvvm --nvvm -open64 --open64", {12, 0}, "chose between two device compilers"},
    {"-Xopencc --opencc-options", {12, 0}, "passed options to a compiler that is gone", true},
    {"-host-compilation --host-compilation", {12, 0}, "chose between C and C++ for host code", true},
    {"-po --ptx-options", {12, 0}, "passed options to ptxas, as -Xptxas does", true},
    {"-abi --abi", {12, 0}, "turned off the calling convention of device code", true},
    {"-no-align-double --no-align-double", {13, 0}, "was for 32-bit programs"},
};

std::optional<Kind> find_option(llvm::StringRef name) {
  static const llvm::StringMap<Kind> kinds = [] {
    llvm::StringMap<Kind> map;
    for (const Option& option : kOptions)
      for (const llvm::StringRef spelling : llvm::split(option.names, ' ')) map[spelling] = option.kind;
    return map;
  }();
  const auto found = kinds.find(name);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<std::pair<size_t, Kind>> match_option(llvm::StringRef word) {
  if (!word.starts_with("-")) return std::nullopt;
  const llvm::StringRef name = word.split('=').first;
  if (const auto kind = find_option(name)) return {{name.size(), *kind}};
  for (const llvm::StringRef prefix : {"-D", "-U", "-I", "-isystem", "-iquote", "-xc"})
    if (word.starts_with(prefix)) {
      const llvm::StringRef option = prefix == "-xc" ? "-x" : prefix;
      return {{option.size(), *find_option(option)}};
    }
  return std::nullopt;
}

const RemovedOption* find_removed_option(llvm::StringRef word) {
  for (const RemovedOption& option : kRemovedOptions)
    if (option.names.contains(word.split('=').first) &&
        llvm::is_contained(llvm::split(option.names, ' '), word.split('=').first))
      return &option;
  return nullptr;
}

bool may_be_toolkit_library(llvm::StringRef name) {
  return name.starts_with("cu") || name.starts_with("nv") || name.starts_with("npp") ||
         name.starts_with("shr");
}

bool is_host_option(llvm::StringRef word) {
  return llvm::is_contained({"-fPIC", "-fpic", "-fopenmp", "-pthread", "-Wall", "-Wextra", "-pedantic",
                             "-Ofast", "-ffast-math", "-funroll-loops", "-fpermissive", "-rdynamic"},
                            word) ||
         word.starts_with("-march=") || word.starts_with("-mtune=") || word.starts_with("-Wl,");
}

}  // namespace kernfit::flags
