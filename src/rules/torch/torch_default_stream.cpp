#include <map>

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/torch/extension.h"

namespace kernfit::rules {
namespace {

using namespace torch;

bool is_built_without_torch(const std::string& file, const Project& project) {
  return llvm::any_of(project.units, [&](const flags::Unit& unit) {
    const flags::CompileFlags& flags = unit.flags;
    return unit.file == file && flags.switches_known &&
           !llvm::is_contained(flags.macros, "-DTORCH_API_INCLUDE_EXTENSION_H") &&
           llvm::none_of(llvm::concat<const std::string>(flags.include_dirs, flags.system_include_dirs),
                         [](llvm::StringRef dir) { return dir.ends_with("torch/include"); });
  });
}

// Null if there is none, or if it would break another build of the file.
const report::Fix* fix_of(const DefaultStreamUse& use, const Project& project) {
  return use.fix && !(use.fix_brings_torch && is_built_without_torch(use.where.file, project)) ? &*use.fix
                                                                                               : nullptr;
}

// Work on one stream runs in order. Moving a part of it to another stream would lose that order, so a use is
// only as easy to move as the hardest one that some operator does along with it.
const DefaultStreamUse* harder(const DefaultStreamUse* one, const DefaultStreamUse* other,
                               const Project& project) {
  if (!one || !other) return one ? one : other;
  return fix_of(*one, project) && (!fix_of(*other, project) || other->fix->safety > one->fix->safety) ? other
                                                                                                      : one;
}

report::Finding finding_for(const DefaultStreamUse& use, const DefaultStreamUse& hardest, bool may_hide_work,
                            const Project& project) {
  report::Finding finding{
      report::Rule::torch_default_stream,
      formatted("{0} runs on the default stream, not on PyTorch's current stream", use.what), use.where};
  finding.notes.push_back(
      {"under torch.cuda.stream() it races with the operations around it, and a CUDA graph does not capture "
       "it"});
  if (!use.fix) {
    finding.notes.push_back({"pass at::cuda::getCurrentCUDAStream() as its stream"});
  } else if (!fix_of(use, project)) {
    finding.notes.push_back(
        {"this file is also built without PyTorch: take a cudaStream_t as a parameter, and have "
         "the operator pass at::cuda::getCurrentCUDAStream()"});
  } else if (!fix_of(hardest, project)) {
    finding.notes.push_back({formatted("move it to at::cuda::getCurrentCUDAStream() together with {0}, which "
                                       "would no longer keep its order",
                                       hardest.what),
                             hardest.where});
  } else {
    finding.fix = use.fix;
    finding.fix->safety = hardest.fix->safety;
    finding.fix->assumption = hardest.fix->assumption;
    if (may_hide_work && finding.fix->safety == report::Safety::safe) {
      finding.fix->safety = report::Safety::likely;
      finding.fix->assumption =
          "code that was not read puts none of this operator's work on the default stream";
    }
  }
  return finding;
}

Findings judge(const Project& project, const Extension& extension) {
  struct Company {
    const DefaultStreamUse* hardest = nullptr;
    bool may_hide_work = false;
    bool races = false;
  };
  std::map<const HostFunction*, Company> companies;
  for (const HostFunction* root : extension.functions()) {
    if (!root->takes_tensors) continue;
    const std::vector<const HostFunction*> reached = extension.reached_from(*root);
    const bool may_hide_work = llvm::any_of(reached, [&](const HostFunction* function) {
      return function->has_errors || llvm::any_of(function->calls, [&](const HostCall& call) {
               return !extension.callee(call) && !call.pointers.empty();
             });
    });
    const DefaultStreamUse* hardest = nullptr;
    for (const HostFunction* function : reached)
      for (const DefaultStreamUse& use : function->default_stream) hardest = harder(hardest, &use, project);
    for (const HostFunction* function : reached) {
      Company& company = companies[function];
      company.hardest = harder(company.hardest, hardest, project);
      company.may_hide_work |= may_hide_work;
    }
    for (const HostFunction* function : extension.reached_from(
             *root, [](const HostCall& call, const HostFunction&) { return !call.follows_synchronise; }))
      companies[function].races = true;
  }
  Findings findings;
  for (const auto& [function, company] : companies)
    for (const DefaultStreamUse& use : function->default_stream)
      if (company.races && use.is_reported)
        findings.push_back(finding_for(use, *company.hardest, company.may_hide_work, project));
  return findings;
}

}  // namespace

Checks torch_default_stream() { return across_extension<judge>(); }

}  // namespace kernfit::rules
