#pragma once

#include <clang/Basic/Diagnostic.h>

#include <vector>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// Keeps Clang's errors, apart from those that say nothing about the code's meaning under nvcc.
class ProblemCollector : public clang::DiagnosticConsumer {
 public:
  // Makes a missing header a problem like any other. To Clang it is fatal, and ends template instantiation.
  void watch_includes(clang::Preprocessor& preprocessor);

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override;

  std::vector<Problem> problems;

 private:
  bool wants_project_location_ = false;
};

}  // namespace kernfit::frontend
