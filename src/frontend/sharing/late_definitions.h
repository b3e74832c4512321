// A class of the prelude is complete from the start, though the file may include its definition late, or
// never.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "frontend/parser/parsed.h"

namespace clang {
class CXXRecordDecl;
class NamedDecl;
}  // namespace clang

namespace kernfit::frontend {

// The definition of the class that a typedef, a class or a class template names; null if there is none. That
// of an instance is its template's.
const clang::CXXRecordDecl* class_named_by(const clang::NamedDecl& decl);

// Where the file includes each definition; invalid if it does not.
using LateDefinitions = llvm::SmallDenseMap<const clang::CXXRecordDecl*, clang::SourceLocation>;

// Whether the project does more with such a class before that than declare pointers and references to it.
bool may_need_definition_early(const Parsed& parsed, const LateDefinitions& late);

}  // namespace kernfit::frontend
