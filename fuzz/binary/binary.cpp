// Any file, from disk and as an archive's member: archives, ELF, PE, containers, and all that is made of
// them.

#include "binary/findings.h"
#include "binary/scan.h"
#include "binary/summary.h"

using namespace kernfit::binary;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request{.fp64 = size % 2 == 0, .resources = size % 4 < 2};
  if (size % 3 != 0) request.platform.gpus = {{"card", 90}};
  if (size % 5 != 0) request.platform.driver = {{550}};
  Findings findings(request, /*strict=*/size % 7 == 0);
  const auto visit = [&](const Binary& binary) {
    const Inventory inventory = take_inventory(binary);
    findings.add(binary, inventory);
    summary_text(binary, inventory, request);
    llvm::json::OStream json(llvm::nulls());
    json.object([&] { write_summary(json, binary, inventory, request); });
  };

  const llvm::StringRef bytes(reinterpret_cast<const char*>(data), size);
  Input file = Input::of_bytes(bytes);
  scan_input(file, "file", request, UnpackBudget(4 * kMiB), visit);
  Input member = Input::stream([&](uint64_t offset, llvm::MutableArrayRef<char> buffer) {
    const llvm::StringRef part = bytes.substr(offset, buffer.size());
    llvm::copy(part, buffer.begin());
    return part.size();
  });
  scan_input(member, "member", request, UnpackBudget(4 * kMiB), visit);
  return 0;
}
