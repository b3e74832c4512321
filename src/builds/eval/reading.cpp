#include "builds/eval/reading.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "report/rule_ids.h"

namespace kernfit::builds {

Reading::Reading(Documents& documents, catalog::Platform platform)
    : documents(documents), platform(std::move(platform)) {}

const Document* Reading::open(llvm::StringRef path, Dialect dialect) {
  if (!documents.exists(path)) return nullptr;
  auto document = documents.open(path, dialect);
  if (document) return *document;
  problems.push_back({.rule = report::Rule::incomplete_analysis,
                      .message = llvm::toString(document.takeError()),
                      .where = {path.str()}});
  return nullptr;
}

void Reading::report(FileSpan where, const std::string& cause) {
  problems.push_back({.rule = report::Rule::incomplete_analysis,
                      .message = "this build file cannot be read in full: " + cause,
                      .where = where.location(),
                      .notes = {{"the targets of the files that it builds are unknown"}}});
}

void Reading::report_if_spent(const Budget& budget, const Document& document) {
  if (budget.spent()) report(whole(document).front(), kOverBudget.str());
}

Invocation Reading::read_nvcc_arguments(llvm::ArrayRef<Traced> arguments, llvm::StringRef directory) {
  Invocation invocation = read_arguments(Compiler::nvcc, arguments, directory, platform, documents.store());
  if (invocation.takes_one_target) single_uses.note(arguments);
  return invocation;
}

std::optional<Invocation> Reading::read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory) {
  std::optional<Invocation> invocation = flags::read_command(words, directory, platform, documents.store());
  if (invocation && invocation->takes_one_target) single_uses.note(words);
  return invocation;
}

bool is_cuda_switch(llvm::StringRef name) {
  const std::string upper = name.upper();
  llvm::SmallVector<llvm::StringRef> words(llvm::split(upper, '_'));
  for (const char* against :
       {"NO", "DISABLE", "WITHOUT", "SKIP", "FORCE", "CLANG", "HIP", "AMD", "INTEL", "MULTI"})
    if (llvm::is_contained(words, against)) return false;
  if (words.size() > 1 && llvm::is_contained({"ENABLE", "ENABLED", "SUPPORT", "ON", "BACKEND"}, words.back()))
    words.pop_back();
  return llvm::is_contained({"CUDA", "GPU", "CUBLAS"}, words.back());
}

bool has_target_flag(llvm::StringRef text) {
  return text.contains("-gencode") || text.contains("--generate-code") || text.contains("-arch=") ||
         text.contains("-arch sm_") || text.contains("-arch compute_") || text.contains("-arch;") ||
         text.contains("--gpu-architecture");
}

llvm::StringRef host_processor() {
#ifdef __aarch64__
  return "aarch64";
#else
  return "x86_64";
#endif
}

}  // namespace kernfit::builds
