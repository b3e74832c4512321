// Finds where a library's declaration ends and what it declares, from its tokens alone. It knows no types, so
// it cannot be sure. Whatever it does not understand gets no name, and is therefore always parsed.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "frontend/lazy/token_source.h"

namespace kernfit::frontend {

using Name = const clang::IdentifierInfo*;

struct Declaration {
  enum class Kind {
    ordinary,
    function,        // or an operator
    specialization,  // of a class or variable template
    opens_scope,     // `namespace a {` or `extern "C" {`
    unused,          // nothing can depend on it, such as a member function's body outside its class
  };

  Kind kind = Kind::ordinary;
  llvm::ArrayRef<clang::Token> tokens;  // with placeholders for skipped text
  llvm::ArrayRef<Name> names;        // it matters only to code that mentions one of these, if there are any
  llvm::ArrayRef<Name> qualifiers;   // `A` in `int A<T>::member = 0;`
  const Skipped* members = nullptr;  // the placeholder that is its class's body
  Name declared_class = nullptr;     // or enumeration
  llvm::ArrayRef<clang::Token> template_parameters;
  llvm::ArrayRef<clang::Token> operands;  // a function's parameters, or a specialization's arguments
};

struct ReadingContext {
  bool in_class = false;
  bool keep_bodies =
      false;  // otherwise a body is emptied, unless a constant or a return type may depend on it
};

// Reads from the current token, which is neither `}` nor the end of the input, to just past the declaration.
Declaration read_declaration(TokenSource& source, ReadingContext context);

// The names that must be classes in use, if they are classes at all, for an overload or a specialization to
// be chosen: `vector` in `template <class T> void swap(vector<T>&, vector<T>&)`.
llvm::SmallVector<Name> operand_classes(const Declaration& declaration);

// The name that stands for the operator of a literal such as `10ms`; null if the token is no such literal.
Name literal_operator(const clang::Token& token, clang::Preprocessor& preprocessor);

}  // namespace kernfit::frontend
