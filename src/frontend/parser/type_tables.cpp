// The tables are private, so this file is compiled without access control.
#include "frontend/parser/type_tables.h"

#include <clang/AST/ASTContext.h>

namespace kernfit::frontend {

void reserve_type_tables(clang::ASTContext& ast) {
  const auto reserve = [](unsigned entries, auto&... tables) { (tables.reserve(entries), ...); };
  reserve(1U << 15, ast.FunctionProtoTypes);
  reserve(1U << 13, ast.LValueReferenceTypes, ast.SubstTemplateTypeParmTypes, ast.TemplateTypeParmTypes,
          ast.TemplateSpecializationTypes, ast.DependentNameTypes, ast.TypedefTypes);
  reserve(1U << 12, ast.PointerTypes, ast.RValueReferenceTypes, ast.TagTypes, ast.QualifiedTemplateNames,
          ast.NamespaceAndPrefixStorages, ast.DeclarationNames.CXXConstructorNames,
          ast.DeclarationNames.CXXDestructorNames);
}

}  // namespace kernfit::frontend
