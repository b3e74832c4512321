#include "rules/checks.h"
#include "rules/launch/narrow_indices.h"

namespace kernfit::rules {

Checks unbounded_index() {
  return {.cuda = [](const Context& context) { return context.index.get<NarrowIndices>().others; }};
}

}  // namespace kernfit::rules
