// The entry point of the injected library. CUPTI calls back before and after each hooked call of the runtime
// or the driver. A launch that succeeds costs a table look-up and a count; all other work waits for a
// failure.

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "run/injected/cuda_abi.h"
#include "run/injected/fill.h"
#include "run/injected/find_cupti.h"
#include "run/injected/recorder.h"

namespace kernfit::run {
namespace {

using abi::CallbackData;
using abi::Role;

constexpr uint32_t kIdLimit = 1024;
// Filling managed memory moves it to the card, and it may be larger than the card.
constexpr size_t kMostManagedBytes = size_t{1} << 30;

constexpr auto kRoles = [] {
  std::array<std::array<Role, kIdLimit>, 3> roles{};
  for (const abi::Hook& hook : abi::kHooks) roles[hook.domain][hook.id] = hook.role;
  return roles;
}();

// From when a hook is enabled. Each hook that a call passes costs it about 0.2 microseconds, and a launch
// through the runtime would pass the driver's too. So those wait until the program holds a kernel to give the
// driver.
enum class Stage { start, driver_in_use, failure };

Stage stage_of(const abi::Hook& hook) {
  if (hook.role == Role::fetch_error || hook.role == Role::describe_error) return Stage::failure;
  const bool launches = hook.role == Role::launch || hook.role == Role::configured_launch;
  return hook.domain == abi::kDriver && launches ? Stage::driver_in_use : Stage::start;
}

// Above 0 while this thread is inside a hooked launch, or inside the injection library. The calls made then
// are not the program's own.
thread_local int depth = 0;

// A launch whose code does not load comes without the kernel's name, but the first follows a failed look-up
// of it.
struct FailedLookUp {
  int error;
  decltype(Failure::kernel) name;
};
thread_local FailedLookUp failed_look_up;

void count(uint64_t& counter) { std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed); }

template <class Parameters>
const Parameters& parameters_of(const CallbackData& data) {
  return *static_cast<const Parameters*>(data.parameters);
}

template <class Launch>
Shape shape_of(const Launch& launch) {
  return {{launch.grid[0], launch.grid[1], launch.grid[2]},
          {launch.block[0], launch.block[1], launch.block[2]},
          launch.shared_bytes};
}

Incident incident_of(abi::Domain domain, Role role, const CallbackData& data) {
  Incident incident{domain == abi::kDriver ? Call::driver_launch : Call::runtime_launch, *data.result,
                    data.function};
  const auto take = [&](const void* kernel, const auto* launch) {
    incident.kernel = kernel;
    if (launch) incident.shape = shape_of(*launch);
  };
  if (role == Role::launch || role == Role::configured_launch) incident.symbol = data.symbol;
  if (role == Role::graph_launch) incident.call = Call::graph;
  if (role == Role::load_image || role == Role::load_file) incident.call = Call::load;
  if (!data.parameters) return incident;

  if (role == Role::launch && domain == abi::kRuntime) {
    const auto& launch = parameters_of<abi::RuntimeLaunch>(data);
    take(launch.kernel, &launch);
  } else if (role == Role::launch) {
    const auto& launch = parameters_of<abi::DriverLaunch>(data);
    take(launch.kernel, &launch);
  } else if (role == Role::configured_launch) {
    const auto& launch = parameters_of<abi::ConfiguredLaunch>(data);
    take(launch.kernel, launch.configuration);
  } else if (role == Role::add_kernel_node) {
    if (const auto* launch = parameters_of<abi::AddKernelNode>(data).launch) take(launch->kernel, launch);
  } else if (incident.call == Call::load) {
    (role == Role::load_file ? incident.image_file : incident.image) = parameters_of<abi::Load>(data).image;
  }
  return incident;
}

// The runtime loads a program's containers through a wrapper, whether or not they will be used. If one is
// needed, its launch fails too.
bool is_runtimes_load(const Incident& incident) {
  return incident.image && std::strncmp(incident.image, "\xB1\x43\x62\x46", 4) == 0;
}

class Watcher {
 public:
  Watcher(Journal& journal, const char* folder) : journal_(journal), recorder_(journal, folder, driver_) {}

  void start() {
    driver_.call("cuDriverGetVersion", &journal_.cuda_version);
    journal_.watch = Watch::no_cupti;
    for (const std::string& path : cupti_candidates(journal_.cuda_version)) {
      if (!cupti_.emplace(path.c_str()).operator bool()) continue;
      int status = cupti_->call("cuptiSubscribe", &subscriber_, abi::Callback{on_callback}, this);
      if (status == 0) status = enable_hooks(Stage::start);
      if (status == 0) {
        journal_.watch = Watch::watching;
        return;
      }
      const char* cause = "an unknown error";
      cupti_->call("cuptiGetResultString", status, &cause);
      set_text(journal_.problem, path + " gives " + cause);
      if (subscriber_) cupti_->call("cuptiUnsubscribe", std::exchange(subscriber_, nullptr));
      if (status != abi::kMultipleSubscribers) continue;
      journal_.watch = Watch::taken;
      return;
    }
  }

  // A profiler inside the program can shut CUPTI down, and with it our callbacks.
  void finish() {
    if (journal_.watch != Watch::watching) return;
    uint32_t enabled = 0;
    const abi::Hook& hook = abi::kHooks[0];
    cupti_->call("cuptiGetCallbackState", &enabled, subscriber_, hook.domain, hook.id);
    if (!enabled) journal_.watch = Watch::interrupted;
  }

 private:
  static void on_callback(void* self, abi::Domain domain, uint32_t id, const CallbackData* data) {
    if (domain > abi::kRuntime || id >= kIdLimit) return;
    const Role role = kRoles[domain][id];
    if (role == Role::none) return;
    if (data->site == abi::kEnter) {
      ++depth;
    } else if (depth > 0) {
      if (role == Role::look_up)
        after_look_up(*data);
      else if (depth == 1)
        static_cast<Watcher*>(self)->after_call(domain, role, *data);
      --depth;
    }
  }

  static void after_look_up(const CallbackData& data) {
    const char* name = parameters_of<abi::LookUp>(data).name;
    failed_look_up.error = name ? *data.result : 0;
    if (failed_look_up.error != 0) set_text(failed_look_up.name, name);
  }

  // An older CUPTI lacks the newer calls, so only the first hook has to take.
  int enable_hooks(Stage stage) {
    int status = 0;
    for (const abi::Hook& hook : abi::kHooks) {
      const bool allocates = hook.role >= Role::allocate && hook.role <= Role::allocate_from_pool;
      if (stage_of(hook) != stage || (allocates && !fills_)) continue;
      const int result = cupti_->call("cuptiEnableCallback", uint32_t{1}, subscriber_, hook.domain, hook.id);
      if (&hook == abi::kHooks) status = result;
    }
    return status;
  }

  void reach(Stage stage) {
    std::call_once(stages_[static_cast<size_t>(stage)], [&] { enable_hooks(stage); });
  }

  void after_call(abi::Domain domain, Role role, const CallbackData& data) {
    if (role == Role::fetch_error) {
      if (*data.result != 0) recorder_.error_was_seen(*data.result);
    } else if (role == Role::describe_error) {
      recorder_.error_was_seen(parameters_of<int>(data));
    } else if (role == Role::hand_out_kernel) {
      reach(Stage::driver_in_use);
    } else if (role >= Role::allocate) {
      if (*data.result == 0) after_allocation(role, data);
    } else {
      const bool loads = role == Role::load_image || role == Role::load_file;
      if (!loads && role != Role::add_kernel_node) count_launch();
      if (loads || *data.result != 0 || has_failed_.load(std::memory_order_relaxed))
        after_launch_or_load(incident_of(domain, role, data));
    }
  }

  void count_launch() {
    thread_local uint32_t slot = std::min(threads_++, kLaunchCounts - 1);
    uint64_t& launches = journal_.launches[slot].count;
    if (slot < kLaunchCounts - 1)
      ++launches;
    else
      count(launches);
  }

  void after_launch_or_load(Incident incident) {
    if (is_runtimes_load(incident)) return;
    if (incident.call == Call::load) reach(Stage::driver_in_use);
    if (incident.error == 0) return recorder_.call_succeeded(incident.call, incident.kernel);
    if (!incident.symbol && incident.call == Call::runtime_launch && failed_look_up.error == incident.error) {
      incident.symbol = failed_look_up.name;
      failed_look_up.error = 0;
    }
    recorder_.record(incident);
    reach(Stage::failure);
    has_failed_ = true;
  }

  void after_allocation(Role role, const CallbackData& data) {
    const auto& [pointer, bytes] = parameters_of<abi::Allocate>(data);
    if (!pointer || *pointer == 0 || (role == Role::allocate_managed && bytes > kMostManagedBytes)) return;
    Filled filled = Filled::skipped;
    if (role == Role::allocate || role == Role::allocate_managed) {
      filled = fill_now(driver_, *pointer, bytes);
    } else if (role == Role::allocate_pitched) {
      const auto& pitched = parameters_of<abi::AllocatePitched>(data);
      filled = fill_now(driver_, *pointer, *pitched.pitch * pitched.height);
    } else {
      abi::Handle stream = role == Role::allocate_on_stream
                               ? parameters_of<abi::AllocateOnStream>(data).stream
                               : parameters_of<abi::AllocateFromPool>(data).stream;
      if (!stream && std::string_view(data.function).ends_with("_ptsz"))
        stream = reinterpret_cast<abi::Handle>(abi::kPerThreadStream);  // NOLINT(*-int-to-ptr)
      filled = fill_on_stream(driver_, *pointer, bytes, stream);
    }
    if (filled != Filled::skipped) count(filled == Filled::yes ? journal_.filled : journal_.unfilled);
  }

  Journal& journal_;
  const machine::SharedLibrary driver_{"libcuda.so.1"};
  std::optional<machine::SharedLibrary> cupti_;
  abi::Handle subscriber_ = nullptr;
  Recorder recorder_;
  const bool fills_ = std::getenv(kFillVariable) != nullptr;
  std::atomic<uint32_t> threads_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::array<std::once_flag, 3> stages_;
};

}  // namespace
}  // namespace kernfit::run

// The driver calls this from cuInit. The watcher is never destroyed: programs launch from destructors too.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace kernfit::run;
  static Watcher* watcher = nullptr;
  const char* folder = std::getenv(kFolderVariable);
  Journal* journal = folder && !watcher ? create_journal(folder) : nullptr;
  if (!journal) return 1;
  watcher = new Watcher(*journal, folder);
  watcher->start();
  std::atexit([] { watcher->finish(); });
  return 1;
}
