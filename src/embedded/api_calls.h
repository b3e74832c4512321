#pragma once

#include "embedded/programs.h"
#include "embedded/statements.h"

namespace kernfit::embedded {

// Follows, during one walk through a file, the calls that create a program, build it and take kernels from
// it: in the C API, the C++ bindings, Boost.Compute and PyOpenCL.
class ApiCalls {
 public:
  struct Creation {
    Value source;
    std::string target;  // the variable that holds the program
    std::vector<Options> builds;
    std::vector<Request> requests;
  };

  ApiCalls(const Syntax& syntax, Evaluator& evaluator, const Statements& statements)
      : syntax_(syntax), evaluator_(evaluator), statements_(statements) {}

  // Call for each token in order, after `Statements::visit`.
  void visit(size_t index);

  const std::vector<Creation>& creations() const { return creations_; }
  // Lengths passed along with a string. The number is `Syntax::kNone` where it comes from another file.
  const std::vector<Statements::Measure>& measures() const { return measures_; }
  bool any() const { return any_; }

 private:
  void visit_call(llvm::StringRef function, size_t parenthesis);
  void visit_method(size_t index);
  void visit_length(size_t index);
  void create_from_strings(llvm::ArrayRef<Range> arguments, size_t parenthesis);
  void create_from_argument(llvm::ArrayRef<Range> arguments, size_t parenthesis);
  void create(const Value& source, size_t parenthesis);
  void request(Creation* creation, Range name);
  Creation* creation_of(Range expression);
  Creation* creation_by_wrapper(Variable& variable);
  Options options_of(Range expression);

  const Syntax& syntax_;
  Evaluator& evaluator_;
  const Statements& statements_;
  std::vector<Creation> creations_;
  std::vector<Statements::Measure> measures_;
  bool any_ = false;
};

// Whether a string is the name of an OpenCL source file.
bool names_kernel_file(llvm::StringRef text);

}  // namespace kernfit::embedded
