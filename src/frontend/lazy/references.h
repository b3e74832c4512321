// The names that tokens refer to, and what their neighbours say about where lookup would find them.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>

#include "frontend/parser/tokens.h"

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

using Name = const clang::IdentifierInfo*;

// The ways in which a function is called: a bit for each number of arguments.
using Calls = uint32_t;
inline constexpr size_t kMostArguments = 30;  // stands for any more too
inline constexpr Calls kWithBracedList = Calls{1} << (kMostArguments + 1);
inline constexpr Calls kAnyCall = ~Calls{0};

constexpr Calls calls_with(size_t fewest, size_t most) {
  return (Calls{2} << std::min(most, kMostArguments)) - (Calls{1} << std::min(fewest, kMostArguments));
}

struct Reference {
  enum class Form {
    plain,
    call,            // `name(`, which may also be found in the namespace of an argument
    declared,        // `int name`
    member,          // `object.name`
    own_member,      // `this->name`
    member_or_type,  // `f()->name`
    global,          // `::name`, which after `>` may also be a member
    qualified,       // `root::qualifier::name`, where the two may be one
    implied,         // looked up by the language itself, as `tuple_size` is for a structured binding
  };

  Name name = nullptr;
  Form form = Form::plain;
  Name root = nullptr;
  Name qualifier = nullptr;
  bool from_global = false;  // `::` stands before the root
  bool opens = false;        // it is the first name in `using namespace ...` or `namespace alias = ...`
  Calls calls = kAnyCall;
};

// Tokens may be raw, if their identifiers have been looked up.
void for_each_reference(llvm::ArrayRef<clang::Token> tokens, clang::Preprocessor& preprocessor,
                        llvm::function_ref<void(const Reference&)> use);

// The name that stands for `operator""suffix`.
Name suffix_name(llvm::StringRef suffix, clang::Preprocessor& preprocessor);

// The name that stands for the operator of a literal such as `10ms`; null if the token is no such literal.
Name literal_operator(const clang::Token& token, clang::Preprocessor& preprocessor);

}  // namespace kernfit::frontend
