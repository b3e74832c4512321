#pragma once

#include "embedded/programs.h"
#include "embedded/statements.h"

namespace kernfit::embedded {

// A text with no place in the host file, such as a library puts around a snippet.
Value supplied(llvm::StringRef code);

// Whether a value is a text with nothing left to run time.
bool is_known(const Value& value);

// The C type for the name of one of NumPy's scalar types, such as "float32". Empty for any other name.
llvm::StringRef numpy_type(llvm::StringRef name);

// Follows, during one walk through a file, the calls that create a program, build it and take kernels from
// it. Each kernel language has a subclass that knows the names of its API.
class ApiCalls {
 public:
  struct Creation {
    Value source;
    std::string target;  // the variable that holds the program
    std::vector<Options> builds;
    std::vector<Request> requests;
    bool is_torch_extension = false;
  };

  explicit ApiCalls(Statements& statements)
      : syntax_(statements.evaluator().syntax()),
        evaluator_(statements.evaluator()),
        statements_(statements) {}
  virtual ~ApiCalls() = default;

  // Call for each token in order, after `Statements::visit`.
  void visit(size_t index);
  // Adds to `file` what only this language has. `macros` are the stringifying calls that hold kernels.
  virtual void finish(HostFile& /*file*/, llvm::ArrayRef<Stringified> /*macros*/) {}

  const std::vector<Creation>& creations() const { return creations_; }
  // Lengths passed along with a string. The number is `Syntax::kNone` where it comes from another file.
  const std::vector<Statements::StringLength>& lengths() const { return lengths_; }

 protected:
  virtual void visit_call(llvm::StringRef function, size_t parenthesis) = 0;
  virtual void visit_method(size_t index) = 0;
  virtual void visit_literal(const Token& /*token*/) {}
  virtual bool names_kernel_file(llvm::StringRef /*text*/) const { return false; }

  // Records that the call with this `(` makes a program of `source`.
  void create(const Value& source, size_t parenthesis);
  // Records that the host asks a program for the kernel that the expression `name` names.
  void request(Creation* creation, TokenRange name);
  // The program that an expression gives, or that the method at `index` is called on. Null if unknown.
  Creation* creation_of(TokenRange expression);
  Creation* receiver_of(size_t index);
  Options options_of(TokenRange expression);
  bool is_null(TokenRange range) const;
  // The argument of the call with this `(` that has the position or the keyword. Empty if there is none.
  TokenRange argument_of(size_t parenthesis, size_t position, llvm::StringRef keyword) const;

  // The position of an argument that is only ever passed by name.
  static constexpr size_t kNamed = SIZE_MAX;

  const Syntax& syntax_;
  Evaluator& evaluator_;
  const Statements& statements_;
  std::vector<Creation> creations_;
  std::vector<Statements::StringLength> lengths_;

 private:
  void visit_length(size_t index);
  Creation* creation_by_wrapper(Variable& variable);
};

}  // namespace kernfit::embedded
