#pragma once

#include <vector>

#include "embedded/kernels.h"
#include "embedded/text.h"

namespace kernfit::embedded {

// A place in a kernel string that needs a newline and has none.
struct LostNewline {
  enum class Cause {
    directive,       // runs on into the code after it
    comment,         // a `//` comment does
    late_directive,  // does not begin its line
  };

  Cause cause = Cause::directive;
  Span culprit;       // the directive or comment as it was meant
  size_t offset = 0;  // where the newline belongs

  bool operator==(const LostNewline&) const = default;
};

// In text order, each as if the ones before it were repaired. Takes linear time.
std::vector<LostNewline> find_lost_newlines(const Text& text, const KernelLanguage& language);

// `text` as it was meant.
Text with_newlines(const Text& text, llvm::ArrayRef<LostNewline> lost);

}  // namespace kernfit::embedded
