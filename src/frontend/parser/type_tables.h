#pragma once

namespace clang {
class ASTContext;
}

namespace kernfit::frontend {

// Sizes the tables in which Clang looks up types for a typical file. They begin small, and each doubling
// writes to every type. In a forked process, that copies most pages of the shared headers.
void reserve_type_tables(clang::ASTContext& ast);

}  // namespace kernfit::frontend
