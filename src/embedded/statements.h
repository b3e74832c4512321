#pragma once

#include "embedded/evaluator.h"

namespace kernfit::embedded {

// Keeps an evaluator's variables up to date during one walk through a file: declarations, assignments,
// #define, and the ways to append to a string.
class Statements {
 public:
  // A number that limits or measures a text.
  struct Measure {
    size_t number;  // its token
    Text text;
  };

  Statements(const Syntax& syntax, Evaluator& evaluator) : syntax_(syntax), evaluator_(evaluator) {}

  // Call for each token in order, and last for the end of the file.
  void visit(size_t index);

  // Whether the name that begins at `index` follows a type.
  bool is_declared(size_t index) const;
  // The last word of that type: "vector" for `std::vector<int>& name`.
  llvm::StringRef type_before(size_t index) const;

  // Constants such as `source_len = 213`, which say by their name what they measure.
  const std::vector<Measure>& measures() const { return measures_; }

 private:
  struct Assignment {
    std::string name;
    Variable variable;
  };

  void visit_name(size_t index);
  void visit_python_name(size_t index, const Name& name);
  void visit_declaration(size_t index, const Name& name);
  void visit_use(size_t index, const Name& name);
  bool visit_append(size_t index, const Name& name);
  bool visit_c_function(size_t index, const Name& name);
  void assign(const std::string& name, Variable variable);
  void finish(Assignment assignment);
  void extend(size_t index, const std::string& name, const Value& more, Range expression);
  bool is_controlled(size_t index) const;
  size_t scope_of(size_t index) const;

  const Syntax& syntax_;
  Evaluator& evaluator_;
  llvm::SmallVector<Assignment, 0> pending_;  // until the walk has passed their expressions
  std::vector<Measure> measures_;
};

}  // namespace kernfit::embedded
