#pragma once

#include "catalog/target_set.h"
#include "rules/context.h"

namespace kernfit::rules {

struct KernelWork {
  std::string name;  // with its template arguments
  report::Location where;
  bool empty = false;  // it writes nothing, prints nothing and does not trap
  catalog::TargetSet launched_on =
      catalog::TargetSet::all();  // if it is empty: the cards that the host lets it run on
};

// Every kernel that one pass emits. One that is empty in this pass and not in another is an empty-kernel.
std::vector<KernelWork> kernel_work(const Context& context);

}  // namespace kernfit::rules
