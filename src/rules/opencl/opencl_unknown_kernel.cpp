#include "base/error.h"
#include "base/text.h"
#include "embedded/kernels.h"
#include "embedded/opencl.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

constexpr size_t kMaxListed = 6;

std::string advice(llvm::ArrayRef<std::string> names, llvm::StringRef name) {
  if (const auto near = base::near_words(name, names, 1); !near.empty())
    return "did you mean '" + near[0] + "'?";
  if (names.empty()) return "the program has no kernels";
  if (names.size() > kMaxListed) return "the program has " + base::counted(names.size(), "other kernel");
  return "the program has " + base::join_words(names);
}

Findings check(const KernelRequests& requests) {
  const auto& [source, program, text, description] = requests;
  Findings findings;
  const embedded::opencl::KernelIndex kernels(text);
  for (const embedded::Request& request : program.requests) {
    const embedded::opencl::KernelLookup found = kernels.look_up(request.name);
    if (found == embedded::opencl::KernelLookup::present || found == embedded::opencl::KernelLookup::unknown)
      continue;
    // An option may rename a kernel.
    if (llvm::any_of(program.builds, [&](const embedded::Options& options) {
          return embedded::mentions(options.known, request.name);
        }))
      continue;
    report::Finding& finding = findings.emplace_back(
        report::Finding{report::Rule::opencl_unknown_kernel,
                        formatted("{0} has no kernel named '{1}'", description, request.name),
                        source.locate(request.where), "fails with CL_INVALID_KERNEL_NAME"});
    finding.notes.push_back({found == embedded::opencl::KernelLookup::not_a_kernel
                                 ? "the function of that name is not marked __kernel"
                                 : advice(kernels.names(), request.name)});
  }
  return findings;
}

}  // namespace

Checks opencl_unknown_kernel() { return {.kernel_requests = check}; }

}  // namespace kernfit::rules
