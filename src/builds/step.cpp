#include "builds/step.h"

#include <llvm/Support/Path.h>

#include "base/text.h"

namespace kernfit::builds {

bool uses_cuda(const Step& step) {
  // All the rules may be in the file that is absent.
  if (step.kind == Step::Kind::include) return step.where.document->text().contains(".cu");
  return step.kind == Step::Kind::command && llvm::any_of(step.words, [](const Traced& word) {
           llvm::StringRef name = llvm::sys::path::filename(word.str());
           return name.ends_with("nvcc") ||
                  ((name.consume_front("-l") || name.consume_front("lib")) &&
                   base::starts_with_any(name, {"cuda", "cublas", "cufft", "curand", "cusparse", "cusolver",
                                                "cudnn", "nvrtc", "npp"}));
         });
}

}  // namespace kernfit::builds
