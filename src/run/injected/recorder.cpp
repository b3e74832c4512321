#include "run/injected/recorder.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>

#include "run/injected/cuda_abi.h"
#include "run/injected/python.h"

namespace kernfit::run {
namespace {

constexpr size_t kMostPending = 4096;
constexpr size_t kMostImageBytes = 64 << 20;
constexpr size_t kDeepestStack = 48;

const link_map* module_at(const void* address) {
  Dl_info info;
  void* module = nullptr;
  return dladdr1(address, &info, &module, RTLD_DL_LINKMAP) ? static_cast<link_map*>(module) : nullptr;
}

bool is_plumbing(const link_map& module) {
  const std::string_view path = module.l_name;
  return std::ranges::any_of(std::array{"/kernfit-injection.so", "/libcupti", "/libcuda.so"},
                             [&](const char* name) { return path.find(name) != path.npos; });
}

// The driver has read as much. A fatbin states its size, a cubin ends with its tables, and PTX with a NUL.
size_t size_of_image(const char* image) {
  if (std::strncmp(image, "\x50\xED\x55\xBA", 4) == 0) {
    uint64_t header[2];
    std::memcpy(header, image, sizeof header);
    return sizeof header + header[1];
  }
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) return strnlen(image, kMostImageBytes);
  Elf64_Ehdr elf;
  std::memcpy(&elf, image, sizeof elf);
  return std::max(elf.e_shoff + size_t{elf.e_shnum} * elf.e_shentsize,
                  elf.e_phoff + size_t{elf.e_phnum} * elf.e_phentsize);
}

// Where a corrupt size points past the image, write() fails and nothing faults.
std::string save_image(const char* image, const std::string& folder) {
  std::string path = folder + "/image-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return "";
  const bool saved = write(file, image, std::min(size_of_image(image), kMostImageBytes)) > 0;
  close(file);
  return saved ? path : "";
}

// The handle is a CUfunction or a CUkernel.
KernelAttributes attributes_of(const machine::SharedLibrary& driver, const void* kernel, int device) {
  const auto get = [&](int attribute) {
    int value = 0;
    if (driver.call("cuFuncGetAttribute", &value, attribute, kernel) != 0)
      driver.call("cuKernelGetAttribute", &value, attribute, kernel, device);
    return value;
  };
  return {get(abi::kFunctionRegisters), get(abi::kFunctionMaxThreads), get(abi::kFunctionSharedBytes),
          get(abi::kFunctionMaxDynamicShared)};
}

}  // namespace

std::string real_path(const char* path) {
  const std::unique_ptr<char, decltype(&std::free)> resolved(realpath(path, nullptr), std::free);
  return resolved ? resolved.get() : path;
}

Journal* create_journal(const std::string& folder) {
  std::string path = folder + "/" + kJournalPrefix + "XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return nullptr;
  // The mapping keeps the lock. Space is claimed now, as a full disk would later kill the program.
  const bool ready = flock(file, LOCK_SH) == 0 && posix_fallocate(file, 0, sizeof(Journal)) == 0;
  void* memory =
      ready ? mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return nullptr;
  auto* journal = static_cast<Journal*>(memory);
  set_text(journal->program, real_path("/proc/self/exe"));
  return journal;
}

Address Recorder::address_of(const void* address) {
  const link_map* module = module_at(address);
  if (!module || is_plumbing(*module)) return {};
  const std::string path = *module->l_name == '\0'  ? journal_.program
                           : *module->l_name == '/' ? module->l_name
                                                    : real_path(module->l_name);
  const std::lock_guard lock(mutex_);
  uint32_t index = 0;
  while (index < journal_.module_count && path != journal_.modules[index]) ++index;
  if (index == kMostModules) return {};
  if (index == journal_.module_count) set_text(journal_.modules[journal_.module_count++], path);
  return {index + 1, reinterpret_cast<uintptr_t>(address) - module->l_addr};
}

void Recorder::trace_stack(Failure& failure) {
  std::vector<const void*> calls;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* list) {
        auto& found = *static_cast<std::vector<const void*>*>(list);
        // A return address may already belong to the next line.
        found.push_back(reinterpret_cast<const void*>(_Unwind_GetIP(frame) - 1));  // NOLINT(*-int-to-ptr)
        return found.size() < kDeepestStack ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &calls);
  int count = 0;
  for (const void* call : calls) {
    if (count == kMostFrames) break;
    if (const Address address = address_of(call); address.module != 0) failure.frames[count++] = address;
  }
}

void Recorder::add_details(Failure& failure, const Incident& incident) {
  set_text(failure.function, incident.function);
  const char* text = nullptr;
  if (driver_.call("cuGetErrorString", incident.error, &text) == 0 && text)
    set_text(failure.error_text, text);
  failure.has_shape = incident.shape.has_value();
  failure.shape = incident.shape.value_or(Shape());
  if (incident.image) set_text(failure.image, save_image(incident.image, folder_));
  if (incident.image_file) set_text(failure.image, real_path(incident.image_file));

  int device = 0;
  int major = 0;
  int minor = 0;
  if (driver_.call("cuCtxGetDevice", &device) != 0) return;
  driver_.call("cuDeviceGetName", +failure.card, int{sizeof failure.card}, device);
  driver_.call("cuDeviceGetAttribute", &major, abi::kCapabilityMajor, device);
  driver_.call("cuDeviceGetAttribute", &minor, abi::kCapabilityMinor, device);
  failure.capability = major * 10 + minor;
  // A kernel that lies in no module is the driver's handle, and with these errors the driver has accepted it.
  if (incident.shape && incident.kernel && !module_at(incident.kernel) &&
      (incident.symbol || incident.error == abi::kOutOfResources) &&
      (incident.error == abi::kInvalidValue || incident.error == abi::kOutOfResources))
    failure.attributes = attributes_of(driver_, incident.kernel, device);
}

Failure* Recorder::find_or_add(const Failure& seen, const Incident& incident) {
  for (Failure& known : std::span(journal_.failures, journal_.failure_count))
    if (known.call == seen.call && known.error == seen.error && known.stub == seen.stub &&
        std::ranges::equal(known.frames, seen.frames) &&
        (seen.stub.module != 0 || std::strcmp(known.kernel, seen.kernel) == 0))
      return &known;
  if (journal_.failure_count == kMostFailures) return nullptr;
  Failure& added = journal_.failures[journal_.failure_count] = seen;
  add_details(added, incident);
  ++journal_.failure_count;
  return &added;
}

void Recorder::record(const Incident& incident) {
  Failure seen{.call = incident.call, .error = incident.error};
  if (incident.symbol) set_text(seen.kernel, incident.symbol);
  seen.stub = address_of(incident.kernel);
  trace_stack(seen);

  std::unique_lock lock(mutex_);
  Failure* failure = find_or_add(seen, incident);
  if (!failure) {
    ++journal_.dropped;
    return;
  }
  const bool is_first = ++failure->count == 1;
  const auto thread = static_cast<uint64_t>(gettid());
  const auto same = std::ranges::find_if(
      pending_, [&](const Pending& one) { return one.thread == thread && one.failure == failure; });
  if (same != pending_.end())
    ++same->count;
  else if (pending_.size() < kMostPending)
    pending_.push_back({thread, failure, incident.kernel, 1});
  lock.unlock();
  if (is_first) find_python_line(*failure);
}

template <class Predicate>
void Recorder::notice(Predicate matches) {
  const auto thread = static_cast<uint64_t>(gettid());
  const std::lock_guard lock(mutex_);
  std::erase_if(pending_, [&](const Pending& one) {
    if (!matches(one) || one.thread != thread) return false;
    one.failure->noticed += one.count;
    return true;
  });
}

void Recorder::error_was_seen(int error) {
  notice([&](const Pending& one) { return one.failure->error == error; });
}

// A load that follows a failed one is taken for its fallback. So is a launch of the same kernel through the
// driver, which returns its errors; `<<<...>>>` returns none, so that success after it proves nothing.
void Recorder::call_succeeded(Call call, const void* kernel) {
  if (call != Call::load && call != Call::driver_launch) return;
  notice([&](const Pending& one) { return one.failure->call == call && one.kernel == kernel; });
}

}  // namespace kernfit::run
