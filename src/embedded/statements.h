#pragma once

#include "embedded/evaluator.h"

namespace kernfit::embedded {

// Keeps an evaluator's variables up to date during one walk through a file: declarations, assignments,
// #define, and the ways to append to a string.
class Statements {
 public:
  // A number in the host code that is a text's length, or the size of its buffer.
  struct StringLength {
    size_t number;  // its token
    Text text;
  };

  explicit Statements(Evaluator& evaluator) : syntax_(evaluator.syntax()), evaluator_(evaluator) {}

  Evaluator& evaluator() { return evaluator_; }

  // Call for each token in order, and last for the end of the file.
  void visit(size_t index);

  // Whether the name that begins at `index` follows a type.
  bool is_declared(size_t index) const;
  // The last word of that type: "vector" for `std::vector<int>& name`.
  llvm::StringRef type_before(size_t index) const;

  // Constants such as `source_len = 213`, whose name tells which string they are the length of.
  const std::vector<StringLength>& lengths() const { return lengths_; }

 private:
  struct Assignment {
    std::string name;
    Variable variable;
  };

  void visit_name(size_t index);
  void visit_return(size_t index);
  void visit_python_name(size_t index, const Name& name);
  void visit_declaration(size_t index, const Name& name);
  void visit_use(size_t index, const Name& name);
  bool visit_append(size_t index, const Name& name);
  bool visit_c_function(size_t index, const Name& name);
  void assign(const std::string& name, Variable variable);
  void finish(Assignment assignment);
  void extend(size_t index, const std::string& name, const Value& more, TokenRange expression);
  bool is_controlled(size_t index) const;
  size_t scope_of(size_t index) const;

  const Syntax& syntax_;
  Evaluator& evaluator_;
  llvm::SmallVector<Assignment, 0> pending_;  // until the walk has passed their expressions
  std::vector<StringLength> lengths_;
  llvm::StringRef function_;  // the last `def`
};

}  // namespace kernfit::embedded
