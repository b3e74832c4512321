#include "rules/features/feature_uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/live_code.h"
#include "analysis/syntax.h"
#include "analysis/threads/intrinsics.h"
#include "rules/features/library_names.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using catalog::Feature;
using catalog::TargetSet;
using clang::FunctionDecl;
using clang::SourceLocation;
using llvm::dyn_cast;

class Recorder {
 public:
  Recorder(const Context& context, const frontend::PassFacts& facts)
      : parsed(context.parsed),
        names(context.platform.toolkit),
        facts_(facts),
        toolkit_(context.platform.toolkit) {}

  // The limits of a library's declaration; null for one of the project's, or one that it has a fallback for.
  const Limits* limits_of(const clang::NamedDecl* decl) {
    if (!decl || decl->getLocation().isInvalid() || parsed.in_project(decl->getLocation())) return nullptr;
    const Limits& limits = names.of(*decl);
    return (limits.feature || limits.api) && !has_fallback(*decl) ? &limits : nullptr;
  }

  void add_named(const Limits& limits, SourceLocation at, const FunctionDecl* within) {
    // What a library's macro expands to is the library's business, but the form of a call is the caller's.
    const SourceLocation spelt = parsed.ast.getSourceManager().getSpellingLoc(at);
    if (limits.api && (parsed.in_project(spelt) || limits.api->name.ends_with(")"))) add(*limits.api, at);
    if (!limits.feature) return;
    Feature feature = *limits.feature;
    feature.targets = feature.declared;
    add(feature, at, within);
  }

  void add(const catalog::Api& api, SourceLocation at) {
    if (toolkit_ && !api.in(*toolkit_) && counts(at)) uses.apis.push_back({api, parsed.locate(at)});
  }

  void add(const Feature& feature, SourceLocation at, const FunctionDecl* within) {
    if (feature.targets == TargetSet::all() || !counts(at)) return;
    const SourceLocation instantiated = within ? within->getPointOfInstantiation() : SourceLocation();
    if (seen_.emplace(at, feature.name, feature.targets.list()).second)
      uses.features.push_back(
          {feature, parsed.locate(at),
           parsed.in_project(instantiated) ? parsed.locate(instantiated) : report::Location()});
  }

  const frontend::Parsed& parsed;
  LibraryNames names;
  FeatureUses uses;

 private:
  bool counts(SourceLocation at) const {
    return parsed.in_project(at) && !frontend::is_inside(at, facts_.doubtful_guards, parsed);
  }

  // Libraries declare everything here, so their overload wins a call that nvcc gives to the project's own.
  bool has_fallback(const clang::NamedDecl& decl) const {
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    if (!function || !decl.getDeclContext()->getRedeclContext()->isTranslationUnit()) return false;
    const auto is_copy = [&](const FunctionDecl* own) {
      return own->getDeclName() == decl.getDeclName() &&
             frontend::parameter_types(*own) == frontend::parameter_types(*function);
    };
    const auto is_generic = [&](const clang::NamedDecl* own) {
      return llvm::isa<clang::FunctionTemplateDecl>(own) &&
             frontend::is_inside(own->getLocation(), facts_.target_guards, parsed);
    };
    return llvm::any_of(facts_.own_copies, is_copy) ||
           llvm::any_of(parsed.ast.getTranslationUnitDecl()->lookup(decl.getDeclName()), is_generic);
  }

  const frontend::PassFacts& facts_;
  std::optional<catalog::Version> toolkit_;
  std::set<std::tuple<SourceLocation, std::string, std::vector<catalog::Target>>> seen_;
};

// Finds every name that nvcc's front end looks up.
class NameFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit NameFinder(Recorder& recorder) : recorder_(recorder) {
    ShouldVisitTemplateInstantiations = true;
    for (const frontend::Function& function : recorder.parsed.functions)
      if (const FunctionDecl* pattern = function.decl->getTemplateInstantiationPattern())
        instantiated_.insert(pattern);
  }

  bool TraverseDecl(const clang::Decl* decl) override {
    const auto* function = llvm::dyn_cast_or_null<FunctionDecl>(decl);
    if (!function) return DynamicRecursiveASTVisitorBase::TraverseDecl(decl);
    if (function->isDependentContext() && !instantiated_.contains(function)) return true;
    const FunctionDecl* outer = std::exchange(within_, function);
    DynamicRecursiveASTVisitorBase::TraverseDecl(decl);
    within_ = outer;
    return true;
  }

  bool VisitStmt(const clang::Stmt* statement) override {
    recorder_.uses.has_legacy_warp_operation |= is_legacy_warp_operation(*statement, recorder_.parsed);
    return ++recorder_.uses.code_size;
  }
  bool VisitDeclRefExpr(const clang::DeclRefExpr* name) override {
    return add(name->getDecl(), name->getLocation());
  }
  bool VisitMemberExpr(const clang::MemberExpr* member) override {
    return add(member->getMemberDecl(), member->getMemberLoc());
  }
  bool VisitTagTypeLoc(clang::TagTypeLoc type) override { return add(type.getDecl(), type.getNameLoc()); }
  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc type) override {
    return add(type.getDecl(), type.getNameLoc());
  }
  bool VisitTemplateSpecializationTypeLoc(clang::TemplateSpecializationTypeLoc type) override {
    const clang::NamedDecl* made = type.getTypePtr()->getAsCXXRecordDecl();
    return add(made ? made : type.getTypePtr()->getTemplateName().getAsTemplateDecl(),
               type.getTemplateNameLoc());
  }
  bool VisitUsingDirectiveDecl(const clang::UsingDirectiveDecl* directive) override {
    return add(directive->getNominatedNamespace()->getFirstDecl(), directive->getIdentLocation());
  }
  bool VisitNamespaceAliasDecl(const clang::NamespaceAliasDecl* alias) override {
    return add(alias->getNamespace()->getFirstDecl(), alias->getTargetNameLoc());
  }

  bool VisitAttr(const clang::Attr* attribute) override {
    const auto* mark = dyn_cast<clang::AnnotateAttr>(attribute);
    if (mark && llvm::is_contained({"cluster_dims", "grid_constant", "managed"}, mark->getAnnotation()))
      recorder_.add_named(recorder_.names.of(("__" + mark->getAnnotation() + "__").str()),
                          recorder_.parsed.ast.getSourceManager().getExpansionLoc(mark->getLocation()),
                          within_);
    return true;
  }

  // A library that is handed a functor calls it from a body that is not parsed.
  bool VisitCallExpr(const clang::CallExpr* call) override {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee && !callee->isInStdNamespace() && !recorder_.parsed.in_project(callee->getLocation()))
      for (const clang::Expr* argument : call->arguments())
        if (const auto* type = argument->getType()->getAsCXXRecordDecl()) functors.insert(type);
    return true;
  }

  // `__device__ op_t table[] = {add, subtract}` keeps both functions.
  bool VisitVarDecl(const clang::VarDecl* variable) override {
    if (!variable->isFileVarDecl() || !variable->hasInit() || !frontend::has_mark(*variable, "device"))
      return true;
    analysis::walk(variable->getInit(), [&](const clang::Stmt& part) {
      if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part))
        kept.insert(name->getDecl()->getCanonicalDecl());
      return true;
    });
    return true;
  }

  llvm::DenseSet<const clang::Decl*> functors;
  llvm::DenseSet<const clang::Decl*> kept;

 private:
  bool add(const clang::NamedDecl* decl, SourceLocation at) {
    if (const Limits* limits = recorder_.limits_of(decl)) recorder_.add_named(*limits, at, within_);
    return true;
  }

  Recorder& recorder_;
  llvm::DenseSet<const FunctionDecl*> instantiated_;
  const FunctionDecl* within_ = nullptr;
};

std::vector<const FunctionDecl*> emitted_roots(const Context& context, const NameFinder& finder) {
  const bool keeps_unused = context.unit.flags.relocatable || context.unit.flags.device_debug;
  std::vector<const FunctionDecl*> roots;
  for (const frontend::Function& function : context.parsed.functions) {
    const FunctionDecl* decl = function.decl;
    if (!function.device || decl->isDependentContext()) continue;
    const bool exported = keeps_unused && is_exported(*decl);
    const bool called_by_library =
        decl->getOverloadedOperator() == clang::OO_Call &&
        finder.functors.contains(clang::Decl::castFromDeclContext(decl->getParent()));
    if (function.kernel || exported || called_by_library || finder.kept.contains(decl->getCanonicalDecl()))
      roots.push_back(decl);
  }
  return roots;
}

// A double that the code holds or asks for by name. A literal that only widens an expression is for
// accidental-double to report.
bool is_meant_double(const clang::Stmt& statement, const clang::ASTContext& ast) {
  using namespace clang;
  if (const auto* call = dyn_cast<CallExpr>(&statement))
    return call->getType()->isDoubleType() && llvm::any_of(call->arguments(), [](const Expr* argument) {
             return argument->getType()->isPointerType() &&
                    argument->getType()->getPointeeType()->isDoubleType();
           });
  if (!isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, ExplicitCastExpr, UnaryOperator>(statement))
    return false;
  const auto& expr = cast<Expr>(statement);
  const auto* unary = dyn_cast<UnaryOperator>(&expr);
  return expr.getType()->isDoubleType() && (!unary || unary->getOpcode() == UO_Deref) &&
         !expr.isValueDependent() && !expr.isEvaluatable(ast);
}

// Before CUDA 12.2 the constructors from integers exist only from sm_80. Below that, float and double are
// ambiguous.
bool makes_bfloat16_of_integer(const clang::Stmt& statement) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(&statement);
  return made && made->getNumArgs() == 1 &&
         made->getConstructor()->getParent()->getName() == "__nv_bfloat16" &&
         made->getArg(0)->IgnoreParenImpCasts()->getType()->isIntegerType();
}

void add_assembly(Recorder& recorder, const clang::GCCAsmStmt& assembly, const FunctionDecl& within) {
  const std::string text = assembly.getAsmString();
  for (const llvm::StringRef instruction : catalog::instructions_in(text))
    if (const auto feature = catalog::find_instruction(instruction, recorder.names.toolkit())) {
      recorder.add(*feature, assembly.getAsmLoc(), &within);
      recorder.add(catalog::Api{feature->name, feature->first_toolkit}, assembly.getAsmLoc());
    }
}

void add_emitted(Recorder& recorder, const Context& context, llvm::ArrayRef<const FunctionDecl*> roots) {
  llvm::DenseSet<const FunctionDecl*> uses_double;
  llvm::DenseSet<const clang::Stmt*> assembled;
  const auto visit = [&](const clang::Stmt& statement, const FunctionDecl& within) {
    if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(&statement)) {
      if (assembled.insert(assembly).second) add_assembly(recorder, *assembly, within);
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&statement); call && call->getDirectCallee()) {
      const FunctionDecl& callee = *call->getDirectCallee();
      const SourceLocation at = call->getCallee()->IgnoreImplicit()->getExprLoc();
      if (const Limits* limits = recorder.limits_of(&callee); limits && limits->feature)
        recorder.add(*limits->feature, at, &within);
      else if (frontend::is_kernel(callee))
        recorder.add(recorder.names.of("<<<>>>").feature.value(), at, &within);
    }
    if (makes_bfloat16_of_integer(statement) && recorder.names.toolkit() < catalog::Version{12, 2}) {
      const TargetSet from_ampere = TargetSet::parse("80+").value();
      recorder.add(
          Feature{"__nv_bfloat16(int)", from_ampere, from_ampere, {}, "convert from a float, as in (T)0.0f"},
          statement.getBeginLoc(), &within);
    }
    if (!uses_double.contains(&within) && is_meant_double(statement, context.parsed.ast)) {
      uses_double.insert(&within);
      recorder.add(catalog::fp64_feature(), statement.getBeginLoc(), &within);
    }
    return true;
  };
  context.index.live_code(!context.unit.flags.device_debug).walk(roots, visit);
}

}  // namespace

FeatureUses find_uses(const Context& context, const frontend::PassFacts& facts) {
  Recorder recorder(context, facts);
  NameFinder finder(recorder);
  for (const clang::Decl* decl : context.parsed.declarations) finder.TraverseDecl(decl);
  add_emitted(recorder, context, emitted_roots(context, finder));

  llvm::DenseMap<const clang::IdentifierInfo*, std::optional<catalog::Api>> macros;
  for (const auto& [name, at] : facts.library_macros) {
    const auto [known, is_new] = macros.try_emplace(name);
    if (is_new) known->second = recorder.names.of(name->getName()).api;
    if (known->second) recorder.add(*known->second, at);
  }
  for (const auto& [name, at] : facts.library_headers)
    recorder.add_named(recorder.names.of(name->getName()), at, nullptr);
  // Installed headers that are older than a name, or newer, leave it undeclared.
  for (const frontend::Problem& problem : context.parsed.problems)
    if (const auto api = recorder.names.of(problem.subject).api;
        api && frontend::lacks_declaration(problem, context.parsed))
      recorder.add(*api, problem.at);
    else if (const auto header = recorder.names.of("<" + problem.subject + ">").api)
      recorder.add(*header, problem.at);
  for (const FunctionDecl* copy : facts.own_copies) {
    const Limits limits = recorder.names.of(copy->getNameAsString(), frontend::parameter_types(*copy));
    if (limits.api) continue;
    Feature builtin =
        limits.feature.value_or(Feature{copy->getNameAsString(), TargetSet::all(), TargetSet::all()});
    builtin.targets = TargetSet::all() - builtin.declared;
    recorder.uses.redefinitions.push_back({builtin, context.parsed.locate(copy->getLocation())});
  }
  return std::move(recorder.uses);
}

}  // namespace kernfit::rules
