#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

struct Library {
  llvm::StringLiteral names;  // separated by spaces
  catalog::Version since;     // the first toolkit without it
  llvm::StringLiteral cure;
  llvm::StringLiteral assumption = "";  // under which the link can be mended; empty if code must change
  llvm::StringLiteral successors = "";
};

constexpr Library kLibraries[] = {
    {"cutil cutil_x86_64 cutil_i386 cutil64 cutil32 shrutil shrutil_x86_64 shrutil_i386",
     {5, 0},
     "it came with the old SDK; delete this flag once the code no longer includes its headers",
     "the code calls none of its functions"},
    {"nppi",
     {9, 0},
     "it was split into nppial, nppicc and others",
     "the code does not use NPP's JPEG functions",
     "nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc"},
    {"cublas_device", {10, 0}, "kernels can no longer call cuBLAS; make these calls from the host"},
    {"nppicom", {11, 0}, "use nvJPEG for JPEG images"},
    {"nvgraph", {11, 0}, "use cuGraph, which is not part of the toolkit"},
    {"nvToolsExt",
     {12, 9},
     "include <nvtx3/nvToolsExt.h>, which needs no library",
     "the code includes NVTX's headers from nvtx3/"},
};

std::optional<report::Finding> check_library(const flags::Setting& setting, const flags::Unit&,
                                             const catalog::Platform& platform) {
  llvm::StringRef name = setting.value;
  const char* suffix = name.consume_back("_static") ? "_static" : "";
  const Library* library = llvm::find_if(
      kLibraries, [&](const Library& one) { return llvm::is_contained(llvm::split(one.names, ' '), name); });
  if (library == std::end(kLibraries) || !platform.toolkit || *platform.toolkit < library->since)
    return std::nullopt;
  report::Finding finding{
      .rule = report::Rule::library_removed,
      .message = formatted("CUDA has had no library {0} since {1}", setting.value, to_string(library->since)),
      .where = setting.where,
      .notes = {{library->cure.str()}}};
  if (library->assumption.empty()) return finding;
  std::vector<std::string> successors;
  for (const llvm::StringRef one : llvm::split(library->successors, ' '))
    if (!one.empty()) successors.push_back(one.str() + suffix);
  finding.fix = successors.empty() ? likely_fix(builds::remove_setting(setting), "drop the library",
                                                library->assumption.str())
                                   : likely_fix(builds::replace_setting(setting, successors),
                                                "link its parts", library->assumption.str());
  return finding;
}

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  return check_settings(project, flags::Setting::Kind::library, check_library);
}

}  // namespace

Checks library_removed() { return {.builds = check}; }

}  // namespace kernfit::rules
