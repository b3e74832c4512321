#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/findings.h"
#include "binary/scan.h"
#include "binary/summary.h"
#include "cli/command.h"
#include "report/rule_ids.h"

namespace kernfit::cli {
namespace {

llvm::Expected<binary::Request> request_of(const Arguments& arguments) {
  binary::Request request{.all_names = arguments.has("--all"),
                          .fp64 = arguments.has("--fp64"),
                          .resources = arguments.has("--kernels")};
  if (llvm::Error error = platform_of(arguments).moveInto(request.platform)) return error;
  for (const catalog::Gpu& gpu : request.platform.gpus)
    if (!gpu.capability) return failure("--gpu: {0} does not run CUDA code", gpu.name);
  return request;
}

struct Outcome {
  report::Report report;
  bool is_complete = true;
};

// Each binary is shown as soon as it is read, and then let go, so that memory does not grow with their
// number.
Outcome inspect(llvm::ArrayRef<std::string> paths, const binary::Request& request, bool strict,
                llvm::function_ref<void(const binary::Binary&, const binary::Inventory&)> show) {
  Outcome outcome;
  binary::Findings findings(request, strict);
  size_t with_code = 0;
  for (const std::string& path : paths)
    binary::scan_path(path, request, [&](const binary::Binary& binary) {
      const binary::Inventory inventory = take_inventory(binary, strict);
      show(binary, inventory);
      findings.add(binary, inventory);
      with_code += !inventory.groups.empty();
      outcome.is_complete &= binary.problems.empty();
    });
  outcome.report.findings = findings.take();
  if (strict && with_code == 0 && outcome.report.findings.empty())
    outcome.report.findings.push_back(
        {.rule = report::Rule::incomplete_analysis, .message = "found no device code to judge"});
  outcome.report.summary = formatted("{0} with device code, {1}.\n", base::counted(with_code, "file"),
                                     base::counted(outcome.report.findings.size(), "finding"));
  return outcome;
}

Outcome inspect_to_json(llvm::ArrayRef<std::string> paths, const binary::Request& request, bool strict) {
  Outcome outcome;
  llvm::json::OStream json(llvm::outs(), /*IndentSize=*/2);
  json.object([&] {
    json.attributeArray("binaries", [&] {
      outcome = inspect(paths, request, strict, [&](const auto& binary, const auto& inventory) {
        json.object([&] { write_summary(json, binary, inventory, request); });
      });
    });
    report::write_members(outcome.report, json);
  });
  llvm::outs() << '\n';
  return outcome;
}

llvm::Expected<int> run(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.operands;
  llvm::append_range(paths, arguments.after_dashes);
  if (paths.empty()) return failure("inspect needs a binary, an archive or a folder");
  for (const std::string& path : paths)
    if (const std::error_code error = llvm::sys::fs::access(path, llvm::sys::fs::AccessMode::Exist))
      return failure("{0}: cannot read: {1}", path, error.message());
  auto request = request_of(arguments);
  if (!request) return request.takeError();

  const bool strict = arguments.has("--strict");
  const std::string format = arguments.value("--format");
  Outcome outcome;
  if (format == "json") {
    outcome = inspect_to_json(paths, *request, strict);
  } else {
    binary::Fp64Leaders leaders;
    outcome = inspect(paths, *request, strict, [&](const auto& binary, const auto& inventory) {
      if (format.empty() || format == "text") llvm::outs() << summary_text(binary, inventory, *request);
      leaders.add(binary);
    });
    outcome.report.preface = leaders.text();
    print_report(outcome.report, arguments);
  }
  return outcome.is_complete ? !outcome.report.findings.empty() : kUsageOrInputError;
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .summary = "Tell whether binaries, libraries and wheels load on a card, and where their FP64 is",
          .operands = "PATH",
          .examples =
              "  kernfit inspect build/app\n"
              "  kernfit inspect dist/*.whl --gpu T4 --gpu 'RTX 5090' --driver 570\n"
              "  kernfit inspect .venv --gpu native\n"
              "  kernfit inspect --kernels --gpu T4 build/app\n"
              "  kernfit inspect --fp64 ~/.triton/cache",
          .options = with_shared_options(
              {{"--kernels", "List each kernel's registers, shared memory and largest block"},
               {"--fp64", "Rank kernels by their FP64 instructions"},
               {"--all", "List every kernel, under its full name"},
               {"--strict", "Fail also on an unknown verdict, and where a library seems to pick its code"}}),
          .run = run};
}

}  // namespace kernfit::cli
