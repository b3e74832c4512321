// Finds where a library's declaration ends and what it declares, from its tokens alone. It knows no types, so
// it cannot be sure. Whatever it does not understand gets no name, and is therefore always parsed.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "frontend/lazy/references.h"
#include "frontend/lazy/token_source.h"

namespace kernfit::frontend {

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
  llvm::ArrayRef<Declaration> members_read;  // if that could not be skipped
  Name declared_class = nullptr;             // or enumeration
  std::optional<llvm::ArrayRef<clang::Token>> template_parameters;
  llvm::ArrayRef<clang::Token> operands;  // a function's parameters, or a specialization's arguments
};

inline bool has_token(llvm::ArrayRef<clang::Token> tokens, clang::tok::TokenKind kind) {
  return llvm::any_of(tokens, [&](const clang::Token& token) { return token.is(kind); });
}

bool is_using_declaration(const Declaration& declaration);

struct ReadingContext {
  int classes_around = 0;
  bool keep_bodies =
      false;  // otherwise a body is emptied, unless a constant or a return type may depend on it
};

// Reads from the current token, which is neither `}` nor the end of the input, to just past the declaration.
Declaration read_declaration(TokenSource& source, ReadingContext context);

// Reads the members of a class, up to its `}` or the end of the input.
llvm::ArrayRef<Declaration> read_members(TokenSource& source, ReadingContext of_class);

// `vector` in `template <class T> void swap(std::vector<T>&, std::vector<T>&)`.
struct OperandType {
  Reference type;
  bool is_pointer = false;
  bool has_arguments = false;
};

struct Operands {
  // The names that must be classes in use, if they are classes at all, for an overload or a specialization to
  // be chosen.
  llvm::SmallVector<OperandType> types;
  size_t count = 0;
  bool are_variadic = false;
};

Operands operands_of(const Declaration& declaration);

}  // namespace kernfit::frontend
