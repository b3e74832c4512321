#pragma once

#include <string>
#include <vector>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// A problem in an OpenCL program, sorted by whether code or options out of sight could explain it.
// It stays meaningful after its AST has gone.
struct OpenclError {
  enum class Kind {
    missing_header,
    error_directive,
    unknown_name,  // of a variable, function or macro
    unknown_type,
    syntax,
    mixed_precision,  // float and double meet where OpenCL C does not convert
    other,
  };

  Kind kind = Kind::other;
  std::string message;
  std::string name;  // the header, or the name that is unknown
  report::Location where;
  unsigned id = 0;        // of clang::diag
  bool is_value = false;  // the name stands within an expression
  bool is_size = false;   // and in square brackets, so it is an integer
  std::optional<report::Fix> fix;

  // Whether two parses of one program met the same error.
  bool operator==(const OpenclError& other) const { return where == other.where && message == other.message; }
};

// One for each of `parsed.problems`, as yet with no fix and none as `mixed_precision`.
std::vector<OpenclError> opencl_errors(const Parsed& parsed);

}  // namespace kernfit::frontend
