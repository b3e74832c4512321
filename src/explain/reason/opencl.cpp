// OpenCL compilers are C compilers, so many of their messages count only in a log that shows OpenCL at work.

#include "base/error.h"
#include "catalog/cures.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/precision.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using llvm::StringRef;
using report::Rule;

constexpr Rule kBuildCauses[] = {
    Rule::fp64_unavailable,      Rule::opencl_extension_off, Rule::opencl_swallowed_code,
    Rule::opencl_pragma_in_host, Rule::ptx_too_new,          Rule::feature_unavailable,
    Rule::shared_memory_limit,   Rule::target_too_new,       Rule::target_removed};

// Older compilers say the same whether the pragma or the hardware is missing.
Diagnosis of_double_off(const Message& message, const Log& log) {
  const Fact* listed = log.fact({Fact::has_fp64});
  if (!listed && (lacks_double(log) || log.message({Message::no_double}))) {
    Diagnosis diagnosis = of_no_double(message, log);
    diagnosis.show("the device's extensions lack cl_khr_fp64", log.fact({Fact::extension_list}));
    return diagnosis;
  }
  Diagnosis diagnosis{Rule::opencl_extension_off, "the kernel uses double without enabling cl_khr_fp64",
                      message.quote};
  diagnosis.say(
      "start the kernel's text with `#pragma OPENCL EXTENSION cl_khr_fp64 : enable`, on a line of its own");
  if (!listed)
    diagnosis.say(
        "a device without double gives the same message: `clinfo` shows whether it lists cl_khr_fp64");
  diagnosis.show("the device has the extension", listed);
  diagnosis.yields_to = {Rule::opencl_pragma_in_host, Rule::opencl_swallowed_code};
  return diagnosis;
}

Diagnosis extension_off(const Message& message, const std::string& headline, StringRef cure) {
  return {Rule::opencl_extension_off,
          headline,
          message.quote,
          {{cure.str()}, {"`clinfo` shows the extensions and language versions of the device"}}};
}

// The compiler only warns of an extension that it lacks, which is the cause where a build fails with no other
// error.
void diagnose_ignored_extension(const Log& log, Diagnoses& found) {
  const Message* message = log.message({Message::extension_ignored});
  if (!message || log.message({Message::kernel_error, Message::no_double, Message::half_off}) ||
      !log.message({Message::build_failure, Message::kernel_failure}))
    return;
  found.push_back(extension_off(
      *message, formatted("the build fails, and the compiler does not offer {0}", (*message)["name"]),
      "use a device that lists it, and no -cl-std older than the extension needs; or do without it"));
}

void diagnose_extensions(const Log& log, Diagnoses& found) {
  if (const Message* message = log.message({Message::double_off}))
    found.push_back(of_double_off(*message, log));
  else if (const Message* refused = log.message({Message::no_double}))
    found.push_back(of_no_double(*refused, log));
  for (const Message* message : log.messages({Message::extension_off}))
    if (const StringRef name = (*message)["name"]; name != "cl_khr_fp64" && name != "cl_khr_fp16")
      found.push_back(extension_off(
          *message, formatted("the kernel needs {0}, which is not enabled", name),
          formatted("start the kernel's text with `#pragma OPENCL EXTENSION {0} : enable`", name)));
  for (const Message* message : log.messages({Message::unknown_builtin})) {
    const StringRef name = (*message)["name"];
    if (!log.fact({Fact::opencl}) && !name.contains("_group_")) continue;
    found.push_back(extension_off(
        *message, formatted("{0} is not in plain OpenCL C 1.2, which is the default language", name),
        catalog::opencl_builtin_cure(name)));
    break;
  }
}

void diagnose_host_pragma(const Log& log, Diagnoses& found) {
  const Message* message = log.message({Message::pragma_in_host});
  const auto mentions = log.facts({Fact::opencl});
  if (const Message* vague = log.message({Message::unknown_pragma}); vague && !message) {
    const auto is_beside = [&](const Fact* fact) {
      return StringRef(fact->quote.text).contains("OPENCL") && fact->quote.line - vague->quote.line <= 1;
    };
    if (llvm::any_of(mentions, is_beside) || log.message({Message::double_off, Message::build_failure}))
      message = vague;
  }
  if (message)
    return found.push_back({Rule::opencl_pragma_in_host,
                            "an OpenCL pragma is read by the host's compiler, and never reaches the kernel",
                            message->quote,
                            {{"move it inside the kernel's string, as its first line and ending in \\n; "
                              "`kernfit check --fix` does that"}}});
  if (const Message* in_macro = log.message({Message::pragma_in_macro});
      in_macro && (!mentions.empty() || (*in_macro)["name"] == "pragma"))
    found.push_back({Rule::opencl_pragma_in_host,
                     "a directive cannot pass through the macro that turns the kernel into a string",
                     in_macro->quote,
                     {{"write the kernel as a raw string literal, or put the directive in an ordinary string "
                       "in front of it"}}});
}

void diagnose_failed_calls(const Log& log, Diagnoses& found) {
  if (const Message* message = log.message({Message::open_comment}); message && log.fact({Fact::opencl}))
    found.push_back({Rule::opencl_swallowed_code,
                     "a comment in the kernel's text runs to its end",
                     message->quote,
                     {{"if the kernel is a string, a // comment or a directive has probably lost its newline "
                       "and eaten the */; `kernfit check` finds it"}}});
  if (const Message* message = log.fact({Fact::opencl})
                                   ? log.message({Message::unknown_kernel, Message::kernel_creation})
                                   : log.message({Message::unknown_kernel})) {
    found.push_back(
        {Rule::opencl_unknown_kernel,
         message->kind == Message::unknown_kernel
             ? "the program built, but holds no kernel of the name that the host asks for"
             : "a kernel cannot be created, most often because the program holds none of that name",
         message->quote,
         {{"compare the spelling, and check that the function is marked __kernel"},
          {"if the kernel is a string that starts with a #pragma or a // comment, a missing \\n "
           "has swallowed it; `kernfit check` on the host file tells which"},
          {"if the program loads a cached binary, delete it, so that the source is built again"}}});
    found.back().yields_to.assign(std::begin(kBuildCauses), std::end(kBuildCauses));
    if (message->kind == Message::kernel_creation) found.back().yields_to.push_back(Rule::opencl_build_error);
  }
}

// A name in capitals is a macro, which a kernel often gets from outside its own text.
const Message* unknown_macro(const Log& log) {
  const Message* first = log.message({Message::kernel_error});
  for (const Message* message : log.messages({Message::kernel_name}))
    if (const StringRef name = (*message)["name"];
        name == name.upper() && (!first || first->quote.line == message->quote.line))
      return message;
  return nullptr;
}

std::optional<Diagnosis> of_failed_build(const Log& log) {
  if (const Message* message = unknown_macro(log))
    return Diagnosis{
        Rule::opencl_build_error,
        formatted("the kernel is compiled without a definition of {0}", (*message)["name"]),
        message->quote,
        {{"such a macro comes from a -D option of clBuildProgram or from a header: check the options, and "
          "that "
          "the kernel's files are of the same release as the program"},
         {"drivers cache built kernels and miss a changed header, so delete the program's and the driver's "
          "cache (~/.nv/ComputeCache for NVIDIA)"}}};
  if (const Message* message = log.message({Message::kernel_error})) {
    const StringRef what = (*message)["what"];
    std::string cure = catalog::opencl_call_cure(what).str();
    if (cure.empty()) cure = catalog::opencl_equivalent(what.split('\'').second.split('\'').first);
    if (cure.empty())
      cure = "mend this first error; `kernfit check` on the kernel or its host file names the line there";
    return Diagnosis{Rule::opencl_build_error,
                     formatted("an OpenCL kernel does not compile: {0}", what),
                     message->quote,
                     {{cure}}};
  }
  const Message* message = log.fact({Fact::opencl})
                               ? log.message({Message::build_failure, Message::kernel_failure})
                               : log.message({Message::build_failure});
  if (!message) return std::nullopt;
  return Diagnosis{Rule::opencl_build_error,
                   "an OpenCL kernel does not compile, for a cause that kernfit does not find in this log",
                   message->quote,
                   {{"`kernfit check` on the kernel or its host file names the line; the driver's own "
                     "words come from clGetProgramBuildInfo with CL_PROGRAM_BUILD_LOG"}}};
}

}  // namespace

void diagnose_opencl(const Log& log, Diagnoses& found) {
  diagnose_extensions(log, found);
  diagnose_ignored_extension(log, found);
  diagnose_host_pragma(log, found);
  diagnose_failed_calls(log, found);
}

void diagnose_failed_kernel(const Log& log, Diagnoses& found) {
  std::optional<Diagnosis> diagnosis = of_failed_build(log);
  if (!diagnosis) return;
  diagnosis->yields_to.assign(std::begin(kBuildCauses), std::end(kBuildCauses));
  if (log.message({Message::ambiguous_call, Message::vector_rank}))
    diagnosis->yields_to.push_back(Rule::accidental_double);
  if (llvm::none_of(found, [](const Diagnosis& other) { return other.rule == Rule::opencl_build_error; }))
    found.push_back(std::move(*diagnosis));
}

}  // namespace kernfit::explain
