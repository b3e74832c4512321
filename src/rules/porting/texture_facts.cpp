#include "rules/porting/texture_facts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>

#include "analysis/syntax.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "frontend/parser/functions.h"

namespace kernfit::rules {
namespace {

using clang::FunctionDecl;
using clang::SourceLocation;
using llvm::dyn_cast;
using llvm::StringRef;
using Site = TextureFacts::Site;

bool is_reference_template(const clang::NamedDecl* decl, const frontend::Parsed& parsed) {
  return decl && decl->getIdentifier() && (decl->getName() == "texture" || decl->getName() == "surface") &&
         decl->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         !parsed.in_project(decl->getLocation());
}

std::string scope_of(const clang::DeclContext* context) {
  std::string scope;
  for (; context; context = context->getParent())
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(context); space && !space->isAnonymousNamespace())
      scope.insert(0, space->getName().str() + "::");
  return scope;
}

std::string qualified_name(const clang::VarDecl& variable) {
  return scope_of(variable.getDeclContext()) + variable.getName().str();
}

class Finder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Finder(const Context& context)
      : context_(context), parsed_(context.parsed), sources_(parsed_.ast.getSourceManager()) {
    ShouldVisitTemplateInstantiations = true;
    for (const frontend::Function& function : frontend::functions_within(parsed_.declarations)) {
      functions_[function.decl] = function;
      if (function.device && function.decl->getIdentifier()) names_.insert(function.decl->getName());
    }
  }

  bool TraverseDecl(const clang::Decl* decl) override {
    const auto* function = llvm::dyn_cast_or_null<FunctionDecl>(decl);
    return function ? within(*function, [&] { DynamicRecursiveASTVisitorBase::TraverseDecl(decl); })
                    : DynamicRecursiveASTVisitorBase::TraverseDecl(decl);
  }

  bool TraverseLambdaExpr(const clang::LambdaExpr* lambda) override {
    return within(*lambda->getCallOperator(),
                  [&] { DynamicRecursiveASTVisitorBase::TraverseLambdaExpr(lambda); });
  }

  bool VisitVarDecl(const clang::VarDecl* variable) override {
    const clang::QualType type = variable->getType().getNonReferenceType();
    if (!variable->isFileVarDecl() || type != variable->getType() || !is_reference(type)) {
      if (!is_device() && is_reference(type->isPointerType() ? type->getPointeeType() : type))
        facts.aliases.insert(variable->getName().str());
      return true;
    }
    const auto* made = dyn_cast<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
    if (!made) return true;
    std::string object = "cudaSurfaceObject_t";
    if (const auto arguments = made->getTemplateArgs().asArray(); made->getName() == "texture")
      object = formatted("bindless::texture_object<{0}, {1}{2}>",
                         arguments[0].getAsType().getAsString(parsed_.ast.getPrintingPolicy()),
                         arguments[1].getAsIntegral().getExtValue(),
                         arguments[2].getAsIntegral() == 0 ? "" : ", cudaReadModeNormalizedFloat");
    const bool has_extern = llvm::any_of(
        variable->redecls(), [](const clang::VarDecl* each) { return each->hasExternalStorage(); });
    facts.textures.push_back(
        {qualified_name(*variable), written(variable->getLocation()), object,
         has_extern || (context_.unit.flags.relocatable && sources_.isInMainFile(variable->getLocation())),
         !variable->hasExternalStorage()});
    if (type->getAs<clang::TypedefType>())
      facts.textures.back().alias = spelt(variable->getTypeSpecStartLoc());
    textures_.push_back(variable);
    by_name_[variable->getName()].push_back(variable);
    return true;
  }

  bool VisitTemplateSpecializationTypeLoc(clang::TemplateSpecializationTypeLoc type) override {
    if (is_reference_template(type.getTypePtr()->getTemplateName().getAsTemplateDecl(), parsed_))
      (is_device() ? facts.device_types : facts.host_types).insert(spelt(type.getTemplateNameLoc()));
    return true;
  }

  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc type) override {
    if (is_device() && is_reference(type.getType())) facts.device_types.insert(spelt(type.getNameLoc()));
    return true;
  }

  bool VisitCallExpr(const clang::CallExpr* call) override {
    callees_.insert(call->getCallee()->IgnoreParenImpCasts());
    // These ask about a kernel, or configure it, whatever its parameters are.
    if (base::starts_with_any(analysis::library_callee(*call, parsed_), {"cudaFunc", "cudaOccupancy"}))
      for (const clang::Expr* argument : call->arguments())
        analysis::walk(argument, [&](const clang::Stmt& part) { return queried_.insert(&part), true; });
    return true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* name) override {
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    if (!variable || !variable->isFileVarDecl() || !is_reference(variable->getType()))
      return mention(*name, *name->getDecl(), name->getLocation());
    SourceLocation at = name->getLocation();
    const bool is_pasted = spelt(at).file.empty();
    while (spelt(at).file.empty() && at.isMacroID())
      at = sources_.isMacroArgExpansion(at) ? sources_.getImmediateSpellingLoc(at)
                                            : sources_.getImmediateExpansionRange(at).getEnd();
    facts.understood.insert(spelt(at));
    if (is_device())
      facts.reads.push_back({qualified_name(*variable), spelt(at), written(within_->getLocation()), is_pasted,
                             name->hasQualifier()});
    else
      facts.is_used_by_host = true;
    return true;
  }

  bool VisitMemberExpr(const clang::MemberExpr* member) override {
    return mention(*member, *member->getMemberDecl(), member->getMemberLoc());
  }

  TextureFacts facts;

 private:
  bool is_reference(clang::QualType type) const {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    return is_reference_template(record, parsed_) ||
           (record && record->getIdentifier() && record->getName() == "textureReference");
  }

  bool is_device() const { return within_ && functions_.lookup(within_).device; }

  TextPosition position(SourceLocation at) {
    const auto [file, offset] = sources_.getDecomposedLoc(at);
    const auto [known, is_new] = paths_.try_emplace(file);
    if (const auto entry = sources_.getFileEntryRefForID(file); is_new && entry)
      known->second = base::real_path(entry->getName());
    return {known->second, offset};
  }
  TextPosition spelt(SourceLocation at) { return position(sources_.getSpellingLoc(at)); }
  TextPosition written(SourceLocation at) { return position(sources_.getFileLoc(at)); }

  // As seen from the current function.
  Site site_at(TextPosition at) {
    if (!within_) return {std::move(at)};
    const auto [known, is_new] = surroundings_.try_emplace(within_);
    if (is_new) known->second = surroundings();
    Site site = known->second;
    site.at = std::move(at);
    return site;
  }

  // What all sites in the current function have in common.
  Site surroundings() {
    Site site;
    if (is_device()) site.caller = written(within_->getLocation());
    site.scope = scope_of(within_->getLexicalDeclContext());
    if (textures_.empty()) return site;
    site.visible.length = llvm::partition_point(textures_,
                                                [&](const clang::VarDecl* texture) {
                                                  return sources_.isBeforeInTranslationUnit(
                                                      texture->getLocation(), within_->getLocation());
                                                }) -
                          textures_.begin();
    const auto hide_namesakes = [&](const clang::Decl* local) {
      if (const auto* named = dyn_cast<clang::NamedDecl>(local); named && named->getIdentifier())
        for (const clang::VarDecl* texture : by_name_.lookup(named->getName()))
          site.hidden.insert(qualified_name(*texture));
    };
    llvm::for_each(within_->parameters(), hide_namesakes);
    llvm::for_each(within_->decls(), hide_namesakes);
    if (const auto* method = dyn_cast<clang::CXXMethodDecl>(within_))
      llvm::for_each(method->getParent()->fields(), hide_namesakes);
    return site;
  }

  bool within(const FunctionDecl& function, llvm::function_ref<void()> traverse) {
    const FunctionDecl* outer = std::exchange(within_, &function);
    if (parsed_.in_project(function.getLocation()) && !function.isImplicit()) declare(function);
    traverse();
    within_ = outer;
    return true;
  }

  void declare(const FunctionDecl& function) {
    Site site = site_at(written(function.getLocation()));
    facts.understood.insert(spelt(function.getLocation()));
    if (function.doesThisDeclarationHaveABody() && function.getBody() &&
        !function.isTemplateInstantiation()) {
      const TextPosition begin = written(function.getBody()->getBeginLoc()),
                         end = written(function.getBody()->getEndLoc());
      if (begin.file == end.file && begin.offset < end.offset)
        facts.bodies.push_back({begin, end.offset - begin.offset, site});
    }
    if (!is_device()) return;
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    site.caller.reset();
    site.is_declaration = true;
    site.is_fixed = !function.getIdentifier() || functions_[&function].host ||
                    (method && method->isVirtual()) || function.getLocation().isMacroID();
    for (const clang::NamedDecl* same :
         std::array<const clang::NamedDecl*, 3>{function.getCanonicalDecl(), function.getPrimaryTemplate(),
                                                function.getInstantiatedFromMemberFunction()})
      if (same) site.functions.push_back(written(same->getLocation()));
    facts.sites.push_back(std::move(site));
  }

  bool mention(const clang::Expr& expr, const clang::NamedDecl& decl, SourceLocation at) {
    if (!decl.getIdentifier() || (!names_.contains(decl.getName()) && !by_name_.contains(decl.getName())))
      return true;
    const bool is_pasted = spelt(at).file.empty();
    facts.understood.insert(spelt(at));
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    if (!function || queried_.contains(&expr)) return true;
    Site site = site_at(is_pasted ? written(at) : spelt(at));
    const bool is_own = parsed_.in_project(function->getLocation()) && functions_.lookup(function).device;
    if (is_own) site.functions.push_back(written(function->getLocation()));
    site.is_fixed = !is_own || is_pasted || !callees_.contains(&expr);
    facts.sites.push_back(std::move(site));
    return true;
  }

  const Context& context_;
  const frontend::Parsed& parsed_;
  const clang::SourceManager& sources_;
  llvm::DenseMap<const FunctionDecl*, frontend::Function> functions_;
  llvm::StringSet<> names_;  // of device functions
  llvm::DenseMap<clang::FileID, std::string> paths_;
  llvm::DenseSet<const clang::Stmt*> callees_, queried_;
  std::vector<const clang::VarDecl*> textures_;
  llvm::StringMap<llvm::SmallVector<const clang::VarDecl*, 1>> by_name_;  // the same
  llvm::DenseMap<const FunctionDecl*, Site> surroundings_;
  const FunctionDecl* within_ = nullptr;
};

}  // namespace

std::optional<TextureFacts> find_textures(const Context& context) {
  clang::ASTContext& ast = context.parsed.ast;
  const auto is_declared = [&](StringRef name) {
    return llvm::any_of(
        ast.getTranslationUnitDecl()->lookup(&ast.Idents.get(name)),
        [&](const clang::NamedDecl* decl) { return is_reference_template(decl, context.parsed); });
  };
  if (!is_declared("texture") && !is_declared("surface")) return std::nullopt;
  Finder finder(context);
  for (const clang::Decl* decl : context.parsed.declarations) finder.TraverseDecl(decl);
  if (finder.facts.host_types.empty() && finder.facts.device_types.empty()) return std::nullopt;
  return std::move(finder.facts);
}

}  // namespace kernfit::rules
