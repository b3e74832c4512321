#include "run/injected/fill.h"

namespace kernfit::run {
namespace {

constexpr unsigned char kPattern = 0xFF;

// While any thread captures a graph, calls such as synchronisation break that capture, unless the thread that
// makes them is in relaxed mode.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const machine::SharedLibrary& driver) : driver_(driver) { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() { driver_.call("cuThreadExchangeStreamCaptureMode", &mode_); }

  const machine::SharedLibrary& driver_;
  int mode_ = abi::kRelaxedCapture;
};

// A pool may lie on another card or on the host, where a write from this one would fault.
bool is_on_current_device(const machine::SharedLibrary& driver, uint64_t pointer) {
  int current = -1;
  int owner = -2;
  unsigned type = 0;
  driver.call("cuCtxGetDevice", &current);
  driver.call("cuPointerGetAttribute", &owner, abi::kPointerDevice, pointer);
  driver.call("cuPointerGetAttribute", &type, abi::kPointerMemoryType, pointer);
  return owner == current && type == abi::kDeviceMemory;
}

}  // namespace

// A stream of its own waits for none of the program's, and is made anew because the program may reset the
// context at any time.
Filled fill_now(const machine::SharedLibrary& driver, uint64_t pointer, size_t bytes) {
  const RelaxedCapture relaxed(driver);
  abi::Handle stream = nullptr;
  if (driver.call("cuStreamCreate", &stream, abi::kNonBlockingStream) != 0) return Filled::failed;
  const bool done = driver.call("cuMemsetD8Async", pointer, kPattern, bytes, stream) == 0 &&
                    driver.call("cuStreamSynchronize", stream) == 0;
  driver.call("cuStreamDestroy_v2", stream);
  return done ? Filled::yes : Filled::failed;
}

Filled fill_on_stream(const machine::SharedLibrary& driver, uint64_t pointer, size_t bytes,
                      abi::Handle stream) {
  int capture = 0;
  if (driver.call("cuStreamIsCapturing", stream, &capture) != 0 || capture != 0) return Filled::skipped;
  const RelaxedCapture relaxed(driver);
  abi::Handle context = nullptr;
  if (driver.call("cuStreamGetCtx", stream, &context) != 0 ||
      driver.call("cuCtxPushCurrent_v2", context) != 0)
    return Filled::failed;
  Filled result = Filled::skipped;
  if (is_on_current_device(driver, pointer))
    result =
        driver.call("cuMemsetD8Async", pointer, kPattern, bytes, stream) == 0 ? Filled::yes : Filled::failed;
  driver.call("cuCtxPopCurrent_v2", &context);
  return result;
}

}  // namespace kernfit::run
