#include "rules/torch/function_code.h"

#include <clang/AST/ASTContext.h>

#include "rules/include_places.h"

namespace kernfit::rules::torch {

using llvm::dyn_cast;
using llvm::isa;

FunctionCode::FunctionCode(const Context& context, llvm::ArrayRef<const clang::FunctionDecl*> parts)
    : context(context), function(*parts.front()) {
  for (const clang::FunctionDecl* part : parts) {
    llvm::append_range(launches, frontend::launches_in(part->getBody()));
    analysis::walk(part->getBody(), [&](const clang::Stmt& stmt) {
      if (isa<clang::LambdaExpr>(stmt)) return false;
      for (const clang::Stmt* child : stmt.children()) parents_[child] = &stmt;
      if (const auto* call = dyn_cast<clang::CallExpr>(&stmt);
          call && !launch_of(call) && callee_name(*call) != "__kernfit_launch")
        calls.push_back(call);
      if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&stmt))
        constructions.push_back(construction);
      if (const auto* use = dyn_cast<clang::DeclRefExpr>(&stmt))
        if (const auto* variable = dyn_cast<clang::VarDecl>(use->getDecl())) uses_[variable].push_back(use);
      if (const auto* declaration = dyn_cast<clang::DeclStmt>(&stmt))
        for (const clang::Decl* decl : declaration->decls())
          if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) locals.push_back(variable);
      return true;
    });
  }
}

const clang::Expr& FunctionCode::with_wrappers(const clang::Expr& expr) const {
  const clang::Expr* outer = &expr;
  for (const clang::Stmt* above = nullptr; (above = parent(*outer)); outer = llvm::cast<clang::Expr>(above)) {
    const auto* construction = dyn_cast<clang::CXXConstructExpr>(above);
    if (construction ? !construction->getConstructor()->isCopyOrMoveConstructor()
                     : !isa<clang::CastExpr, clang::ParenExpr, clang::FullExpr,
                            clang::MaterializeTemporaryExpr, clang::CXXBindTemporaryExpr>(above))
      break;
  }
  return *outer;
}

llvm::ArrayRef<const clang::DeclRefExpr*> FunctionCode::uses(const clang::VarDecl& variable) const {
  const auto found = uses_.find(&variable);
  return found == uses_.end() ? llvm::ArrayRef<const clang::DeclRefExpr*>() : llvm::ArrayRef(found->second);
}

const frontend::Launch* FunctionCode::launch_of(const clang::Stmt* call) const {
  const auto found = std::ranges::find(launches, call, &frontend::Launch::call);
  return found == launches.end() ? nullptr : &*found;
}

bool FunctionCode::is_before(clang::SourceLocation first, clang::SourceLocation second) const {
  const clang::SourceManager& sources = parsed().ast.getSourceManager();
  return sources.isBeforeInTranslationUnit(sources.getFileLoc(first), sources.getFileLoc(second));
}

std::optional<report::Fix> FunctionCode::make_fix(report::Fix fix, std::optional<analysis::Splice> splice,
                                                  llvm::StringRef header,
                                                  llvm::ArrayRef<llvm::StringRef> signs) const {
  if (!splice) return std::nullopt;
  analysis::Splices splices{*splice};
  const clang::FileID file = splice->extent.file;
  IncludePlaces& includes = context.index.get<IncludePlaces>();
  const auto is_above = [&](llvm::StringRef sign) {
    return includes.mentions(file, sign, splice->extent.begin);
  };
  if (!header.empty() && !includes.mentions(file, header) && llvm::none_of(signs, is_above))
    splices.insert(splices.begin(), includes.include_before(file, splice->extent.begin, header));
  auto edits = analysis::to_edits(std::move(splices), parsed());
  if (!edits) return std::nullopt;
  fix.edits = std::move(*edits);
  return fix;
}

std::optional<analysis::Splice> FunctionCode::insert_at_start(const std::string& statement) const {
  const auto* block = dyn_cast<clang::CompoundStmt>(function.getBody());
  return block ? analysis::insert_at_start(*block, statement, parsed()) : std::nullopt;
}

bool is_tensor(clang::QualType type) {
  const clang::CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  const auto* space = record ? dyn_cast<clang::NamespaceDecl>(record->getDeclContext()) : nullptr;
  return space && space->getName() == "at" &&
         (record->getName() == "Tensor" || record->getName() == "TensorBase");
}

bool is_stream(clang::QualType type) {
  const clang::CXXRecordDecl* record =
      type->isPointerType() ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
  return record && record->getIdentifier() &&
         (record->getName() == "CUstream_st" || record->getName() == "CUDAStream");
}

llvm::StringRef callee_name(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee && callee->getIdentifier() ? callee->getName() : "";
}

}  // namespace kernfit::rules::torch
