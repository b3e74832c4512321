// Signs of a double in float code that need a second look before they count.

#include "explain/reason/precision.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/names.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using report::Rule;

const catalog::Gpu* device_without_double(const Log& log) {
  const auto& gpus = log.platform.gpus;
  const bool all_lack =
      !gpus.empty() && llvm::all_of(gpus, [](const catalog::Gpu& gpu) { return gpu.fp64 == false; });
  return all_lack ? &gpus.front() : nullptr;
}

Diagnosis mixed_precision(const Message& message, const std::string& headline) {
  Diagnosis diagnosis{Rule::accidental_double, headline, message.quote};
  diagnosis.say(
      "give the constant the type of the other operand: 0.5f beside a float; `kernfit check --fix` does "
      "that");
  diagnosis.say(
      "the constant may come from a -D option; in a build for double or half, cast it to that type");
  return diagnosis;
}

// The same message comes from mixing int and uint, which is no matter of precision.
bool mixes_floats(const Message& message) {
  const StringRef name = message["name"];
  if (!llvm::is_contained({"min", "max", "clamp", "select", "abs"}, name))
    return llvm::is_contained({"pow", "powr", "fmax", "fmin", "mix", "sqrt", "fmod", "atan2", "mad", "fma",
                               "step", "smoothstep", "copysign", "hypot", "exp", "log", "dot"},
                              name);
  const StringRef code = message["code"];
  for (size_t dot = code.find('.', 1); dot != StringRef::npos; dot = code.find('.', dot + 1))
    if (llvm::isDigit(code[dot - 1]) &&
        (dot + 1 == code.size() || !llvm::isAlpha(code[dot + 1]) || code[dot + 1] == 'f'))
      return true;
  return false;
}

// One argument cannot mix types. If it is a double, the call is ambiguous only for want of a double overload.
bool misses_double_overload(const Message& message) {
  return words("one-argument").occurs_in(message["name"]) &&
         words("double-literal").occurs_in(message["code"]);
}

void diagnose_mixed_types(const Log& log, Diagnoses& found) {
  for (const Message* message :
       log.messages({Message::ambiguous_call, Message::vector_rank, Message::overload})) {
    const StringRef name = (*message)["name"];
    const bool in_opencl = log.fact({Fact::opencl}) || message->quote.matched().contains("'__") ||
                           message->quote.matched().contains("builtin");
    if (message->kind == Message::ambiguous_call && in_opencl && misses_double_overload(*message) &&
        !log.fact({Fact::has_fp64}))
      return found.push_back(of_no_double(*message, log));
    if (message->kind == Message::ambiguous_call && in_opencl && mixes_floats(*message))
      return found.push_back(
          lacks_double(log)
              ? of_no_double(*message, log)
              : mixed_precision(*message,
                                formatted("the call to {0} probably mixes float and double", name)));
    if (message->kind == Message::vector_rank &&
        llvm::is_contained({"", "double"}, (*message)["left"] == "double" ? "double" : (*message)["right"]))
      return found.push_back(mixed_precision(*message, "a double scalar meets a float vector"));
    if (message->kind == Message::overload && mixes_float_and_double(*message))
      return found.push_back(
          mixed_precision(*message, formatted("the call to {0} mixes float and double", name)));
  }
}

// Nsight Compute prints its advice for every kernel, with 0% for those that use no double.
void diagnose_profile(const Log& log, Diagnoses& found) {
  for (const Message* message : log.messages({Message::double_profiled}))
    if (!(*message)["share"].ltrim('0').empty())
      return found.push_back(
          {Rule::accidental_double,
           formatted("a kernel computes in double, which this card runs at 1/{0} of its float rate",
                     (*message)["ratio"]),
           message->quote,
           {{"unless that is meant, `kernfit check` names each expression, and `kernfit check --fix` retypes "
             "the constants"}}});
}

}  // namespace

bool lacks_double(const Log& log) {
  return !log.fact({Fact::has_fp64}) &&
         (device_without_double(log) || log.fact({Fact::extension_list, Fact::lacks_fp64}));
}

Diagnosis of_no_double(const Message& message, const Log& log) {
  const catalog::Gpu* device = device_without_double(log);
  Diagnosis diagnosis{
      Rule::fp64_unavailable,
      formatted("the kernel uses double, and {0} has none", device ? device->name : "the device"),
      message.quote};
  diagnosis.say(
      "if the double is a stray constant or type, `kernfit check --fix` finds it; if it is needed, use the "
      "float-float type of `kernfit header`, or another device");
  diagnosis.say(
      "no pragma helps; changing a kernel argument to float also changes the sizes that the host passes");
  diagnosis.show_gpu(log);
  return diagnosis;
}

void diagnose_precision(const Log& log, Diagnoses& found) {
  diagnose_mixed_types(log, found);
  diagnose_profile(log, found);
}

}  // namespace kernfit::explain
