// Failures of a program that is newer than the driver, or than a library that it loads.

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "catalog/advice.h"
#include "catalog/toolkits.h"
#include "explain/reason/diagnosis.h"
#include "explain/reason/history.h"
#include "explain/reason/numbers.h"
#include "report/rule_ids.h"

namespace kernfit::explain {
namespace {

using catalog::Version;
using llvm::StringRef;
using report::Rule;

// A lower number in a message about the driver is a version of CUDA.
constexpr int kOldestNumbered = 100;

std::string update_driver_for_ptx(const catalog::Toolkit* wrote) {
  return wrote ? formatted("update the driver to {0} or newer", wrote->driver) : "update the driver";
}

// The driver's own assembler calls its input "application ptx input"; a standalone one names a file.
Diagnosis of_ptx_versions(const Message& message, const Log& log) {
  const auto toolkit_of = [&](StringRef group) {
    return catalog::toolkit_for_ptx(catalog::parse_version(message[group]).value_or(Version{}));
  };
  const auto named = [&](StringRef group) {
    const catalog::Toolkit* toolkit = toolkit_of(group);
    return formatted("PTX {0}", message[group]) +
           (toolkit ? formatted(" (CUDA {0})", to_string(toolkit->version)) : "");
  };
  const bool standalone = StringRef(source_file_of(message.quote)).ends_with(".ptx") ||
                          StringRef(message.quote.text).contains("/tmp/");
  Diagnosis diagnosis{Rule::ptx_too_new,
                      formatted("{0} reached {1} that reads only up to {2}", named("isa"),
                                standalone ? "a ptxas" : "a driver", named("reads")),
                      message.quote};
  const catalog::Toolkit* reads = toolkit_of("reads");
  if (standalone)
    diagnosis.say(formatted("an older ptxas is found first: see `which -a ptxas`, and {0}",
                            log.fact({Fact::triton})
                                ? "name the newer one in TRITON_PTXAS_PATH"
                                : "put the newer toolkit's bin folder first on the PATH"));
  else
    diagnosis.say(formatted("{0}, or generate the code with {1}", update_driver_for_ptx(toolkit_of("isa")),
                            reads ? "CUDA " + to_string(reads->version) + " or older" : "an older toolkit"));
  diagnosis.say("a still newer toolkit does not help");
  return diagnosis;
}

void show_driver(Diagnosis& diagnosis, const Log& log) {
  const catalog::Toolkit* newest =
      log.platform.driver ? catalog::toolkit_for_driver(*log.platform.driver) : nullptr;
  if (!newest) return;
  const std::string text =
      formatted("driver {0} came with CUDA {1}", log.platform.driver->major, to_string(newest->version));
  diagnosis.notes.push_back({text, log.driver_shown ? std::optional(log.driver_shown->quote) : std::nullopt});
}

// The toolkit that built a program that is running.
const catalog::Toolkit* runtime_of(const Message& message, const Log& log) {
  std::optional<Version> version = catalog::parse_version(message["runtime"]);
  if (!version) version = log.runtime();
  return version ? catalog::find_toolkit(*version) : nullptr;
}

Diagnosis of_unsupported_ptx(const Message& message, const Log& log) {
  Diagnosis diagnosis{
      Rule::ptx_too_new,
      "the program has no cubin for the card, and its PTX is newer than the driver can compile",
      message.quote};
  const auto card = log.card(message);
  const catalog::Toolkit* wrote = runtime_of(message, log);
  // The driver reads this toolkit's PTX, so another one built the code at fault.
  if (wrote && log.platform.driver && log.platform.driver->major >= wrote->driver) wrote = nullptr;
  diagnosis.say(card ? "add a cubin, which needs no new driver within one major version of CUDA; " +
                           catalog::coverage_cure(*card, log.platform.toolkit, log.system)
                     : "build a cubin for the card's own target, which `kernfit gpu` gives; that needs no "
                       "new driver within one major version of CUDA");
  diagnosis.say(formatted("or {0}, or build with a toolkit no newer than the \"CUDA Version\" of nvidia-smi",
                          update_driver_for_ptx(wrote)));
  if (!wrote) diagnosis.say("`kernfit inspect PROGRAM --gpu native` shows which toolkit wrote the PTX");
  show_driver(diagnosis, log);
  return diagnosis;
}

// From CUDA 11 on, a driver runs every minor version of its major one. A container's check does not allow for
// that, and it is no help to a program of that same major version, which has called something newer.
std::string builds_for_driver(std::optional<Version> takes, const Message& message, const Log& log) {
  constexpr int kFirstCompatibleMajor = 11;
  if (!takes || takes->major == 0) return "an older CUDA";
  const catalog::Toolkit* runtime = runtime_of(message, log);
  const bool needs_minor = !message["runtime"].empty() ||
                           message.quote.matched().contains_insensitive("call") ||
                           (runtime && runtime->version.major <= takes->major);
  if (takes->major < kFirstCompatibleMajor || needs_minor) return "CUDA " + to_string(*takes) + " or older";
  return formatted("any CUDA {0}.x, all of which this driver runs{1}", takes->major,
                   log.is_python() ? formatted(": with pip, the wheels tagged cu{0}", takes->major) : "");
}

Diagnosis of_old_driver(const Message& message, const Log& log) {
  Diagnosis diagnosis{Rule::driver_too_old,
                      "the driver is older than the program's CUDA runtime, or there is none", message.quote};
  const catalog::Toolkit* runtime = runtime_of(message, log);
  std::optional<Version> takes = version_in(message["found"]);
  if (!takes) takes = log.version(Fact::driver_cuda);
  const bool has_driver = log.platform.driver || (takes && takes->major > 0);
  if (has_driver) diagnosis.message = "the driver is older than the program's CUDA runtime";
  if (const auto* newest = log.platform.driver ? catalog::toolkit_for_driver(*log.platform.driver) : nullptr;
      newest && !takes)
    takes = newest->version;
  if (const auto least = version_in(message["least"]); least && least->major >= kOldestNumbered) {
    diagnosis.message = formatted("the program needs driver {0} or newer", catalog::to_driver_string(*least));
    diagnosis.say(
        "update the driver, or use an older release of the program; `nvidia-smi` shows the installed one");
  } else if (runtime && log.platform.driver && log.platform.driver->major >= runtime->min_driver &&
             message["runtime"].empty()) {
    diagnosis.message = "the program does not reach a driver that is new enough for its CUDA runtime";
    diagnosis.say(
        formatted("driver {0} is new enough for CUDA {1}, so the program finds another libcuda or none, or "
                  "has another runtime: in a container pass --gpus all, and see `ldconfig -p | grep libcuda`",
                  log.platform.driver->major, to_string(runtime->version)));
  } else {
    diagnosis.say(
        formatted("update the driver{0}, or use a build for {1}",
                  runtime ? formatted(" to {0} or newer, as CUDA {1} needs",
                                      message["runtime"].empty() ? runtime->min_driver : runtime->driver,
                                      to_string(runtime->version))
                          : "",
                  builds_for_driver(takes, message, log)));
    if (!has_driver)
      diagnosis.say(
          "`nvidia-smi` shows whether a driver is installed, and the newest CUDA that it takes; a container "
          "needs --gpus all");
  }
  diagnosis.say("neither the targets nor reinstalling the toolkit will help");
  show_driver(diagnosis, log);
  diagnosis.yields_to = {Rule::driver_mismatch};
  return diagnosis;
}

// CUDA that does not start has many causes, and only a driver below the runtime's floor shows in the log.
bool driver_is_below_runtime(const Message& message, const Log& log) {
  const catalog::Toolkit* runtime =
      log.fact({Fact::runtime, Fact::runtime_tag}) ? runtime_of(message, log) : nullptr;
  return runtime && log.platform.driver && log.platform.driver->major < runtime->min_driver;
}

// A function that the loader misses is in a newer or older library than the one that it found. One that every
// version has was never linked.
std::optional<Diagnosis> of_missing_symbol(const Message& message) {
  const StringRef name = message["name"];
  std::optional<catalog::Api> api = find_name(name);
  if (!api) api = find_name(name.rsplit("_v").first);
  const bool is_drivers = name.starts_with("cu") && llvm::isUpper(name[2]);
  if (name.starts_with("nvmlDevice") || (is_drivers && api && api->added))
    return Diagnosis{Rule::driver_too_old,
                     formatted("the driver's library that was loaded is older than {0}", name),
                     message.quote,
                     {{api && api->added ? formatted("update the driver to {0} or newer",
                                                     catalog::nearest_toolkit(*api->added).driver)
                                         : "update the driver"},
                      {"if `ldd` on the file lists no library of the driver, link it with -lcuda or "
                       "-lnvidia-ml instead"}}};
  if (!api || is_drivers) return std::nullopt;
  return Diagnosis{
      Rule::mixed_toolkits,
      formatted("the code was built with a toolkit that has {0}, but loads a library of one {1}", name,
                api->removed ? "from CUDA " + to_string(*api->removed) + " on"
                             : "before CUDA " + to_string(*api->added)),
      message.quote,
      {{"rebuild it from clean with the toolkit whose libraries it loads, which `ldd` on the file shows"}}};
}

// The wheel that holds "libcudart.so.12" and its like. From CUDA 13 their names have no suffix.
std::string wheel_with(StringRef library, int major) {
  const StringRef name = library.contains("cudart")  ? "cuda-runtime"
                         : library.contains("nvrtc") ? "cuda-nvrtc"
                                                     : "cublas";
  return formatted(major < 13 ? "nvidia-{0}-cu{1}" : "'nvidia-{0}=={1}.*'", name, major);
}

// A library that is not found may only be off the search path, unless the log shows a CUDA that lacks it, or
// a package was installed without it.
std::optional<Diagnosis> of_missing_runtime(const Message& message, const Log& log) {
  constexpr int kFirstMajorWithWheels = 11;
  const std::optional<Version> wanted = version_in(message["runtime"]);
  const std::optional<Version> in_use = log.runtime();
  const bool differs = wanted && in_use && wanted->major != in_use->major;
  // TensorFlow and others say the same as a warning, and go on without the card.
  const bool is_import = wanted && words("import-error").occurs_in(message.quote.text);
  if (!differs && !is_import) return std::nullopt;
  Diagnosis diagnosis{Rule::mixed_toolkits,
                      formatted("the program was built for {0}, and {1}", message["name"],
                                differs ? "the toolkit is CUDA " + to_string(*in_use)
                                        : "this environment does not give it one"),
                      message.quote};
  if (is_import)
    diagnosis.say(formatted(
        "install the build of the package that is made for {0}",
        differs ? formatted("CUDA {0}", in_use->major)
                : "the CUDA of the rest, which `pip list | grep -i nvidia` and torch.version.cuda show"));
  else
    diagnosis.say(formatted("install a build for CUDA {0}", in_use->major));
  diagnosis.say(formatted("or add the libraries of CUDA {0} to {1}{2}", wanted->major,
                          message["name"].ends_with(".dll") ? "PATH" : "LD_LIBRARY_PATH",
                          is_import && wanted->major >= kFirstMajorWithWheels
                              ? formatted("; `pip install {0}` puts this one under site-packages/nvidia",
                                          wheel_with(message["name"], wanted->major))
                              : ""));
  diagnosis.show_toolkit(log);
  return diagnosis;
}

std::optional<Diagnosis> of_missing_code(const Log& log) {
  for (const Message* message : log.messages({Message::missing_symbol, Message::stray_runtime}))
    if (auto diagnosis = message->kind == Message::missing_symbol ? of_missing_symbol(*message)
                                                                  : of_missing_runtime(*message, log))
      return diagnosis;
  return std::nullopt;
}

}  // namespace

void diagnose_driver(const Log& log, Diagnoses& found) {
  if (const Message* message = log.fullest(Message::ptx_too_new, "isa"))
    found.push_back((*message)["isa"].empty() ? of_unsupported_ptx(*message, log)
                                              : of_ptx_versions(*message, log));
  const Message* old = log.fullest(Message::old_driver, "least");
  if (!old || (*old)["least"].empty()) old = log.fullest(Message::old_driver, "found");
  if (const Message* vague = log.message({Message::no_start});
      !old && vague && driver_is_below_runtime(*vague, log))
    old = vague;
  // An unmarked demand that the driver meets is only a notice.
  const auto least = old && !old->fails ? version_in((*old)["least"]) : std::nullopt;
  if (old && !(least && log.platform.driver >= least)) found.push_back(of_old_driver(*old, log));
  if (auto diagnosis = of_missing_code(log)) found.push_back(std::move(*diagnosis));
}

}  // namespace kernfit::explain
