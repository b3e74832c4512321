// A journal that a wild pointer has written to. It is far larger than a fuzzer's input, so the input is a
// list of changes: each a place near one of the journal's fields, and a byte.

#include <cstddef>
#include <cstdlib>

#include "run/observations.h"

using namespace kernfit::run;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kFailure = offsetof(Journal, failures);
  constexpr size_t kFields[] = {
      0,        offsetof(Journal, problem),         offsetof(Journal, launches),
      kFailure, kFailure + offsetof(Failure, stub), kFailure + offsetof(Failure, card)};
  std::string bytes(sizeof(Journal), size % 2 == 0 ? '\0' : 'x');
  for (size_t i = 0; i + 2 < size; i += 3)
    bytes[kFields[data[i] % std::size(kFields)] + data[i + 1]] = static_cast<char>(data[i + 2]);
  Observations seen;
  add_journal(bytes, /*is_running=*/size % 4 == 0, seen);
  for (const FailedCall& call : seen.failures)
    if (call.noticed > call.count || call.frames.size() > kMostFrames) std::abort();
  return 0;
}
