// Acts out its arguments in turn, with the calls that CUPTI was seen to report for them on a real card.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "driver.h"

asm(".pushsection .nv_fatbin,\"a\"\n.balign 8\nsm_80_fatbin: .incbin \"" FATBIN "\"\n.popsection");
extern "C" const char sm_80_fatbin[];
extern "C" void probe() {}  // the host's function for the kernel in it

namespace {

namespace cuda = kernfit::run::abi;

constexpr int kInvalidValue = 1;
constexpr int kNoImage = 209;
constexpr cuda::DriverLaunch kOversized{nullptr, {1, 1, 1}, {2048, 1, 1}};

void launch(int result, const char* symbol = nullptr, void (*inside)() = nullptr) {
  const cuda::RuntimeLaunch parameters{reinterpret_cast<void*>(probe), {1, 1, 1}, {2048, 1, 1}};
  mock::call("cudaLaunchKernel_v7000", &parameters, result, symbol, inside);
}

void launch_by_driver(int result) { mock::call("cuLaunchKernel", &kOversized, result, "_Z5scalePf"); }

void launch_heavy(uint32_t threads, uint32_t shared_bytes, int result) {
  const char handle = 0;
  const cuda::DriverLaunch parameters{&handle, {1, 1, 1}, {threads, 1, 1}, shared_bytes};
  mock::call("cuLaunchKernel", &parameters, result, "heavy");
}

void load(const char* image, int result) {
  const cuda::Load parameters{nullptr, image};
  mock::call("cuLibraryLoadData", &parameters, result);
}

void look_up() {
  const cuda::LookUp parameters{nullptr, nullptr, "probe"};
  mock::call("cuLibraryGetKernel", &parameters, kNoImage);
}

void fetch(int error) { mock::call("cudaGetLastError_v3020", nullptr, error); }

void allocate(const char* function, void* stream) {
  float memory[2] = {7, 7};
  auto pointer = reinterpret_cast<uint64_t>(memory);
  const cuda::AllocateOnStream parameters{&pointer, sizeof(float), stream};
  mock::call(function, &parameters, 0);
  std::printf("%s %g\n", memory[0] == 7 ? "stale" : std::isnan(memory[0]) ? "nan" : "other", memory[1]);
}

}  // namespace

extern "C" void act(const char* action) {
  const std::map<std::string, void (*)()> actions{
      {"good", [] { launch(0, "probe", [] { launch_by_driver(0); }); }},
      {"look-up", look_up},
      {"no-image", [] { launch(kNoImage); }},
      {"oversized", [] { launch(kInvalidValue, "probe", [] { launch_by_driver(kInvalidValue); }); }},
      {"registers", [] { launch_heavy(1024, 0, cuda::kOutOfResources); }},
      {"no-opt-in", [] { launch_heavy(32, 46 << 10, kInvalidValue); }},
      {"too-much-shared", [] { launch_heavy(32, 224 << 10, kInvalidValue); }},
      {"destroyed", [] { launch(709); }},
      {"fetch", [] { fetch(kNoImage); }},
      {"fetch-elsewhere", [] { std::thread(fetch, kNoImage).join(); }},
      {"driver-bad", [] { launch_by_driver(kInvalidValue); }},
      {"driver-good", [] { launch_by_driver(0); }},
      {"get-function", [] { mock::call("cudaGetFuncBySymbol_v11000", nullptr, 0); }},
      {"describe", [] { mock::call("cuGetErrorString", &kInvalidValue, 0); }},
      {"load-bad", [] { load(sm_80_fatbin, kNoImage); }},
      {"load-new-ptx", [] { load(".version 9.2\n.target sm_80\n.entry k() {}", 222); }},
      {"load-good", [] { load("", 0); }},
      {"load-by-runtime", [] { load("\xB1\x43\x62\x46", kNoImage); }},
      {"allocate", [] { allocate("cuMemAlloc_v2", nullptr); }},
      {"allocate-ordered", [] { allocate("cuMemAllocAsync", nullptr); }},
      {"allocate-captured", [] { allocate("cuMemAllocAsync", &mock::capturing_stream); }},
      {"many-ways",
       [] {
         for (int error = 1; error < 200; ++error) launch(error);
       }},
      {"profile", mock::finalize_cupti},
      {"fail", [] { std::exit(5); }},
      {"crash", [] { std::abort(); }}};
  mock::start();
  actions.at(action)();
}

int main(int argc, char** argv) {
  mock::start();
  for (int i = 1; i < argc; ++i) act(argv[i]);
}
