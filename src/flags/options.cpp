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
    {"--no-cuda-include-ptx", Kind::no_clang_ptx},
    {"-o --output-file -odir --output-directory -ccbin --compiler-bindir -L -l -MF -MT -MQ -Xptxas "
     "--ptxas-options -Xlinker --linker-options -Xnvlink -Xcudafe -Xfatbin -Xarchive -Xclang -Xcuda-ptxas -t "
     "--threads -maxrregcount --maxrregcount -keep-dir --keep-dir -cudart --cudart -diag-suppress "
     "--diag-suppress -isysroot -target --dependency-output -include-pch",
     Kind::other_value},
    {"--use_fast_math -use_fast_math -ffast-math -cl-fast-relaxed-math", Kind::fast_math},
    {"-G --device-debug", Kind::device_debug},
    {"--expt-relaxed-constexpr -expt-relaxed-constexpr", Kind::relaxed_constexpr},
    {"--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda",
     Kind::extended_lambda},
    {"-dc --device-c -fgpu-rdc", Kind::relocatable},
    {"-cl-single-precision-constant", Kind::single_precision},
    {"-ptx --ptx -optix-ir --optix-ir", Kind::ptx},
    {"-cubin --cubin", Kind::cubin},
    {"-ewp --extensible-whole-program", Kind::extensible},
    {"-dlto --dlink-time-opt", Kind::lto},
    {"-E --preprocess -M -MM --generate-dependencies --generate-nonsystem-dependencies", Kind::preprocess},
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

}  // namespace kernfit::flags
