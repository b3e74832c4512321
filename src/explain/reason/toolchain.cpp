// A host compiler or C library that the toolkit does not get on with.

#include "base/error.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::BuildSystem;
using catalog::Toolkit;
using catalog::Version;
using report::Rule;

std::string choosing(llvm::StringRef compiler, BuildSystem system) {
  switch (system) {
    case BuildSystem::cmake:
      return formatted("-DCMAKE_CUDA_HOST_COMPILER={0} in a fresh build directory", compiler);
    case BuildSystem::find_cuda:
      return formatted("-DCUDA_HOST_COMPILER=/usr/bin/{0}", compiler);
    case BuildSystem::pytorch:
      return formatted("CC={0} CXX={0} in the environment of the build", compiler);
    default:
      return formatted("-ccbin {0} among nvcc's flags", compiler);
  }
}

const Toolkit* toolkit_of(const Log& log) {
  return log.platform.toolkit ? catalog::find_toolkit(*log.platform.toolkit) : nullptr;
}

std::string toolkit_name(const Log& log) {
  return log.platform.toolkit ? "CUDA " + to_string(*log.platform.toolkit) : "the toolkit";
}

// "use CUDA 12.4 or newer", naming the first toolkit for which `accepts` holds.
std::string upgrade_to(llvm::function_ref<bool(const Toolkit&)> accepts) {
  const auto* first = llvm::find_if(catalog::all_toolkits(), accepts);
  return first == catalog::all_toolkits().end()
             ? "use a newer toolkit"
             : formatted("use CUDA {0} or newer", to_string(first->version));
}

Diagnosis unsupported(const Message& message, std::string headline, std::string choose,
                      const std::string& upgrade, const Log& log) {
  Diagnosis diagnosis{Rule::host_compiler_unsupported,
                      std::move(headline),
                      message.quote,
                      {{std::move(choose)}, {"or " + upgrade}}};
  diagnosis.say(
      "-allow-unsupported-compiler, or editing host_config.h, tends to trade this error for stranger ones");
  diagnosis.show_toolkit(log);
  return diagnosis;
}

// The newest version allowed, which the message gives, or gives the one after.
std::optional<Version> newest_allowed(const Message& message) {
  if (const auto newest = catalog::parse_version(message["newest"])) return newest;
  const auto refused = catalog::parse_version(message["refused"]);
  if (!refused) return std::nullopt;
  return refused->minor ? Version{refused->major, refused->minor - 1} : Version{refused->major - 1};
}

std::optional<Version> gcc_in_use(const Log& log) {
  return log.version(log.fact({Fact::host_gcc}) ? Fact::host_gcc : Fact::gcc);
}

Diagnosis of_gcc_or_clang(const Message& message, std::optional<Version> newest, const Log& log) {
  const bool is_gcc = message.kind != Message::host_clang;
  const char* family = is_gcc ? "GCC" : "Clang";
  const std::string number = !newest         ? "N"
                             : newest->minor ? to_string(*newest)
                                             : std::to_string(newest->major);
  const std::optional<Version> in_use = is_gcc ? gcc_in_use(log) : std::nullopt;
  const std::string upgrade = upgrade_to([&](const Toolkit& toolkit) {
    return in_use && newest && in_use->major > newest->major && toolkit.max_gcc &&
           toolkit.max_gcc->major >= in_use->major;
  });
  return unsupported(message,
                     formatted("the host's {0} is newer than {1} supports{2}", family, toolkit_name(log),
                               newest ? ", which is up to " + number : ""),
                     formatted("install an older {0} and choose it for this build only: {1}", family,
                               choosing((is_gcc ? "g++-" : "clang++-") + number, log.system)),
                     upgrade, log);
}

// This message gives the version in use, as "3.5" or 30500, and not the range.
Diagnosis of_clang_version(const Message& message, const Log& log) {
  constexpr Version kOldestClang{3, 3};
  int packed = 0;
  const std::optional<Version> found = message["found"].getAsInteger(10, packed)
                                           ? catalog::parse_version(message["found"])
                                           : Version{packed / 10000, packed / 100 % 100};
  const bool is_apples = !message["apple"].empty();
  const std::string name = (is_apples ? "Apple Clang" : "Clang") + (found ? " " + to_string(*found) : "");
  if (found && *found < kOldestClang)
    return unsupported(message, formatted("{0} is older than {1} supports", name, toolkit_name(log)),
                       "choose a newer Clang for this build only: " + choosing("clang++-N", log.system),
                       "use GCC", log);
  return unsupported(message, formatted("{0} is not a version that {1} supports", name, toolkit_name(log)),
                     is_apples
                         ? "install the Xcode that the toolkit's installation guide lists, most often an "
                           "older one, and choose it with `xcode-select --switch`"
                         : "choose a Clang that the toolkit's installation guide lists, or GCC: " +
                               choosing("clang++-N", log.system),
                     "use a toolkit that lists this one", log);
}

// Visual Studio 2017 ended at toolset 14.16 and 2022 at 14.44, short of the numbers that toolkits allow them.
std::string newest_toolset(int max_msvc) {
  return max_msvc == 1919 ? "14.16" : max_msvc == 1949 ? "14.44" : formatted("14.{0:2}", max_msvc % 100);
}

// Toolset 14.40 and compiler 19.40 are both _MSC_VER 1940.
Diagnosis of_msvc(const Message& message, const Log& log) {
  const std::optional<Version> in_use = log.version(Fact::msvc);
  const int number = in_use ? 1900 + in_use->minor : 0;
  const Toolkit* toolkit = toolkit_of(log);
  const std::string name = in_use ? formatted("MSVC 19.{0:2}", in_use->minor) : "this Visual Studio";
  if (in_use && toolkit && toolkit->min_msvc && number < *toolkit->min_msvc)
    return unsupported(message, formatted("{0} is older than {1} supports", name, toolkit_name(log)),
                       "update Visual Studio", "use an older toolkit", log);
  const std::string toolset = toolkit && toolkit->max_msvc ? newest_toolset(*toolkit->max_msvc) : "VERSION";
  const bool too_new = in_use && (!toolkit || !toolkit->max_msvc || number > *toolkit->max_msvc);
  Diagnosis diagnosis =
      unsupported(message, formatted("{0} is outside the range that {1} supports", name, toolkit_name(log)),
                  formatted("install an older MSVC toolset and choose it for this build only: `vcvarsall.bat "
                            "x64 -vcvars_ver={0}`, or -T version={0} for CMake",
                            toolset),
                  upgrade_to([&](const Toolkit& later) { return too_new && later.max_msvc >= number; }), log);
  if (llvm::StringRef(message.quote.text).contains("2022") || number / 10 == 194)
    diagnosis.say(
        "CUDA 12.3 and older refuse Visual Studio 2022 from 17.10, though their message lists 2022");
  diagnosis.show("the compiler is " + name, log.fact({Fact::msvc}));
  return diagnosis;
}

// Of nvcc's long refusal only the end may show, which names no compiler.
Diagnosis of_unnamed_compiler(const Message& message, const Log& log) {
  if (log.fact({Fact::msvc, Fact::visual_studio})) return of_msvc(message, log);
  const Toolkit* toolkit = toolkit_of(log);
  if (gcc_in_use(log)) return of_gcc_or_clang(message, toolkit ? toolkit->max_gcc : std::nullopt, log);
  return unsupported(message,
                     formatted("the host compiler is outside the range that {0} supports", toolkit_name(log)),
                     "choose a version that the toolkit's crt/host_config.h allows, for this build only: " +
                         choosing("COMPILER", log.system),
                     "use a newer toolkit", log);
}

// nvcc failed, and the log does not show its words. It would have refused a compiler outside its range.
std::optional<Diagnosis> of_versions(const Log& log) {
  const Toolkit* toolkit = toolkit_of(log);
  const Message* trial = log.message({Message::trial_failed});
  const Message* failure = trial || log.fact({Fact::check_lifted, Fact::source_error})
                               ? trial
                               : log.message({Message::nvcc_failed});
  if (!toolkit || !failure) return std::nullopt;
  if (const auto msvc = log.version(Fact::msvc); msvc && toolkit->max_msvc)
    return 1900 + msvc->minor > *toolkit->max_msvc ? std::optional(of_msvc(*failure, log)) : std::nullopt;
  const auto gcc = gcc_in_use(log);
  if (!gcc || !toolkit->max_gcc || gcc->major <= toolkit->max_gcc->major) return std::nullopt;
  Diagnosis diagnosis = of_gcc_or_clang(*failure, toolkit->max_gcc, log);
  diagnosis.show("the compiler is GCC " + to_string(*gcc), log.fact({Fact::host_gcc, Fact::gcc}));
  return diagnosis;
}

Diagnosis of_glibc(const Message& message, const Log& log) {
  const llvm::StringRef name = message["name"].empty() ? "cospi and its like" : message["name"];
  Diagnosis diagnosis{Rule::host_header_clash,
                      formatted("glibc {0} and newer declare {1} differently from the math header of {2}",
                                name.starts_with("rsqrt") ? "2.42" : "2.41", name, toolkit_name(log)),
                      message.quote};
  diagnosis.say(
      "use a newer toolkit, or build in a container with an older glibc; failing both, add `noexcept(true)` "
      "to those declarations in crt/math_functions.h");
  diagnosis.say("another version of GCC does not help");
  return diagnosis;
}

}  // namespace

void diagnose_toolchain(const Log& log, Diagnoses& found) {
  if (const Message* message = log.message({Message::host_gcc}) ? log.fullest(Message::host_gcc, "newest")
                                                                : log.message({Message::host_clang}))
    found.push_back(of_gcc_or_clang(*message, newest_allowed(*message), log));
  else if (const Message* clang = log.message({Message::host_clang_version}))
    found.push_back(of_clang_version(*clang, log));
  else if (const Message* msvc = log.message({Message::host_msvc}))
    found.push_back(of_msvc(*msvc, log));
  else if (const Message* unnamed = log.message({Message::host_unnamed}))
    found.push_back(of_unnamed_compiler(*unnamed, log));
  if (const Message* absent = log.message({Message::host_compiler_absent})) {
    found.push_back(
        {Rule::compiler_not_found,
         formatted("the build gives nvcc the host compiler {0}, which is not installed", (*absent)["name"]),
         absent->quote,
         {{"drop the -ccbin or --compiler-bindir that names it, so that nvcc takes the default g++, or name "
           "one that is installed"}}});
    found.back().suggest_port(log);
  }
  if (const Message* message = log.fullest(Message::glibc_math, "name"))
    found.push_back(of_glibc(*message, log));
}

void diagnose_by_versions(const Log& log, Diagnoses& found) {
  const auto is_vague = [](const Diagnosis& other) { return other.rule == Rule::compiler_not_found; };
  if (!llvm::all_of(found, is_vague) ||
      log.message({Message::no_toolset, Message::no_nvcc, Message::no_host_compiler}))
    return;
  if (auto diagnosis = of_versions(log)) found.push_back(std::move(*diagnosis));
}

}  // namespace kernfit::explain
