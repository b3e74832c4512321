#include "frontend/sharing/late_definitions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

namespace kernfit::frontend {
namespace {

using clang::CXXRecordDecl;
using clang::SourceLocation;
using llvm::dyn_cast;

const CXXRecordDecl* class_of(clang::QualType type) {
  if (const CXXRecordDecl* record = type->getAsCXXRecordDecl()) return class_named_by(*record);
  const auto* dependent = type.getCanonicalType()->getAs<clang::TemplateSpecializationType>();
  const clang::TemplateDecl* generic = dependent ? dependent->getTemplateName().getAsTemplateDecl() : nullptr;
  return generic ? class_named_by(*generic) : nullptr;
}

// Stops at the first early use.
class UseFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  UseFinder(const LateDefinitions& late, const clang::SourceManager& sources)
      : late_(late), sources_(sources) {}

  bool is_before(SourceLocation at, SourceLocation definition) const {
    return definition.isInvalid() ||
           (at.isValid() && sources_.isBeforeInTranslationUnit(sources_.getExpansionLoc(at), definition));
  }

  bool TraverseTypeLoc(clang::TypeLoc type, bool with_qualifier) override {
    if (type.isNull()) return true;
    const clang::QualType pointee = type.getType()->getPointeeType();
    if (!pointee.isNull() && class_of(pointee)) return true;
    return !is_early(type.getType(), type.getBeginLoc()) &&
           DynamicRecursiveASTVisitorBase::TraverseTypeLoc(type, with_qualifier);
  }

  bool VisitExpr(const clang::Expr* expr) override {
    const clang::QualType type = expr->getType();
    return type.isNull() ||
           !is_early(type->isPointerType() ? type->getPointeeType() : type, expr->getExprLoc());
  }

 private:
  bool is_early(clang::QualType type, SourceLocation at) const {
    const auto found = late_.find(class_of(type));
    return found != late_.end() && is_before(at, found->second);
  }

  const LateDefinitions& late_;
  const clang::SourceManager& sources_;
};

}  // namespace

const CXXRecordDecl* class_named_by(const clang::NamedDecl& decl) {
  const auto* record = dyn_cast<CXXRecordDecl>(&decl);
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&decl))
    record = alias->getUnderlyingType()->getAsCXXRecordDecl();
  if (const auto* made = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(record))
    record = made->getSpecializedTemplate()->getTemplatedDecl();
  if (const auto* generic = dyn_cast<clang::ClassTemplateDecl>(&decl)) record = generic->getTemplatedDecl();
  return record ? record->getDefinition() : nullptr;
}

bool may_need_definition_early(const Parsed& parsed, const LateDefinitions& late) {
  UseFinder finder(late, parsed.ast.getSourceManager());
  for (const clang::Decl* decl : parsed.declarations) {
    if (llvm::none_of(llvm::make_second_range(late), [&](SourceLocation definition) {
          return finder.is_before(decl->getBeginLoc(), definition);
        }))
      break;
    if (!finder.TraverseDecl(decl)) return true;
  }
  return false;
}

}  // namespace kernfit::frontend
