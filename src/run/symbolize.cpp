// Between the program's `kernel<<<...>>>` and the driver lie nvcc's host function for the kernel, which has
// the kernel's name, a stub that has the name too, and the runtime. Any of them may be inlined, and a static
// runtime is part of the program. The caller is the first function on the stack that is none of these.

#include "run/symbolize.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "binary/demangle.h"

namespace kernfit::run {
namespace {

using llvm::symbolize::LLVMSymbolizer;

constexpr llvm::StringLiteral kStubPrefix = "__device_stub_";

// The functions at an address, the innermost inlined one first. One without a name stands for an unknown.
std::vector<llvm::DILineInfo> functions_at(LLVMSymbolizer& symbolizer, const ModuleOffset& place) {
  std::vector<llvm::DILineInfo> functions;
  const auto inlined =
      llvm::expectedToOptional(symbolizer.symbolizeInlinedCode(place.module, {place.offset}));
  for (uint32_t i = 0; inlined && i < inlined->getNumberOfFrames(); ++i)
    functions.push_back(inlined->getFrame(i));
  if (functions.empty()) functions.emplace_back();
  for (llvm::DILineInfo& function : functions)
    if (function.FunctionName == llvm::DILineInfo::BadString) function.FunctionName.clear();
  return functions;
}

// "_Z1kPi" for "__device_stub__Z1kPi(int*)".
llvm::StringRef kernel_of_stub(llvm::StringRef name) {
  return name.starts_with(kStubPrefix) ? name.drop_front(kStubPrefix.size()).split('(').first : "";
}

bool is_runtime(llvm::StringRef name, const FailedCall& call) {
  name = name.take_until([](char c) { return c == '(' || c == '<'; });
  name = name.substr(name.rfind(' ') + 1);
  const llvm::StringRef api = llvm::StringRef(call.function).ltrim('_').split('_').first;
  return name.starts_with("__cuda") || name.starts_with("libcudart_static_") ||
         name.starts_with("cudaLaunch") || name.starts_with("__wrapper__device_stub_") ||
         name.starts_with(kStubPrefix) || name.split('_').first == api;
}

LocatedCall locate_one(LLVMSymbolizer& symbolizer, const FailedCall& call) {
  LocatedCall located{call};
  std::string& kernel = located.call.kernel;
  const std::string stub =
      call.stub.module.empty() ? "" : functions_at(symbolizer, call.stub).back().FunctionName;
  // Clang names the stub "__device_stub__kernel", and nvcc as the kernel itself.
  if (!stub.empty() && (kernel.empty() || !llvm::StringRef(stub).contains(kStubPrefix))) kernel = stub;
  for (const ModuleOffset& frame : call.frames) {
    if (llvm::sys::path::filename(frame.module).starts_with("libcudart")) continue;
    for (const llvm::DILineInfo& function : functions_at(symbolizer, frame)) {
      const std::string name = binary::demangled(function.FunctionName);
      if (kernel.empty()) kernel = kernel_of_stub(name);
      if (is_runtime(name, call) || (!name.empty() && name == binary::demangled(kernel))) continue;
      located.module = frame.module;
      located.caller = name.empty() ? "" : binary::brief_name(function.FunctionName);
      if (function.Line != 0)
        located.where = {base::absolute_path(function.FileName), function.Line, function.Column};
      return located;
    }
  }
  return located;
}

bool is_same(const LocatedCall& one, const LocatedCall& other) {
  const auto key = [](const LocatedCall& located) {
    const FailedCall& call = located.call;

    return std::tuple(call.call, call.error, call.kernel, located.module, located.caller, located.where,
                      call.stub.offset);
  };
  return key(one) == key(other);
}

}  // namespace

std::vector<LocatedCall> locate(llvm::ArrayRef<FailedCall> calls) {
  LLVMSymbolizer::Options options;
  options.Demangle = false;
  LLVMSymbolizer symbolizer(options);
  std::vector<LocatedCall> distinct;
  for (const FailedCall& call : calls) {
    LocatedCall located = locate_one(symbolizer, call);
    const auto same =
        llvm::find_if(distinct, [&](const LocatedCall& known) { return is_same(known, located); });
    if (same == distinct.end()) {
      distinct.push_back(std::move(located));
    } else {
      same->call.count += call.count;
      same->call.noticed += call.noticed;
    }
  }
  return distinct;
}

}  // namespace kernfit::run
