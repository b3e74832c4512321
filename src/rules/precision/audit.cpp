#include "rules/precision/audit.h"

#include "frontend/parser/parsed.h"

namespace kernfit::rules {

void audit(const frontend::Parsed& parsed, Audit& result) {
  for (const frontend::Problem& problem : parsed.problems) result.errors.push_back(problem.where);
}

}  // namespace kernfit::rules
