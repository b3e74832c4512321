#pragma once

#include <memory>

#include "builds/builds.h"
#include "builds/eval/documents.h"
#include "builds/step.h"

namespace kernfit::builds {

// What `make`, `cmake --build` or a script would do, for each build of a query that uses CUDA.
struct Plans {
  std::unique_ptr<Documents> documents;  // that the steps point into
  std::vector<Steps> builds;
};

Plans read_plans(const BuildQuery& query);

}  // namespace kernfit::builds
