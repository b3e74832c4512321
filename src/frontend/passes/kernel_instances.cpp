#include "frontend/passes/kernel_instances.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>
#include <map>
#include <unordered_set>

#include "frontend/parser/functions.h"
#include "frontend/passes/switches.h"

namespace kernfit::frontend {
namespace {

using clang::FunctionDecl;

// With fewer, nearly all instances would be kept.
constexpr int kFewestSwitches = 6;
// Fewer than this cost little.
constexpr size_t kFewestInstances = 64;

// Follows a function into all that it may call. It stops at shared memory, at what may be a barrier or an
// operation of a warp, at a guard on the target, and at a call whose callee only an instance can tell.
class PlainCode : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit PlainCode(llvm::ArrayRef<clang::SourceRange> target_guards) : target_guards_(target_guards) {}

  bool is_all_of(const FunctionDecl& function) {
    const clang::SourceManager& sources = function.getASTContext().getSourceManager();
    const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    const FunctionDecl* definition = (pattern ? pattern : &function)->getDefinition();
    if (!definition || !is_in_project(definition->getLocation(), sources)) {
      const std::string name = function.getNameAsString();
      return llvm::none_of(
          kCooperative, [&](const char* part) { return llvm::StringRef(name).contains_insensitive(part); });
    }
    if (!seen_.insert(definition).second) return true;
    const clang::SourceRange range = sources.getExpansionRange(definition->getSourceRange()).getAsRange();
    const auto overlaps = [&](clang::SourceRange guard) {
      return sources.isBeforeInTranslationUnit(guard.getBegin(), range.getEnd()) &&
             sources.isBeforeInTranslationUnit(range.getBegin(), guard.getEnd());
    };
    return llvm::none_of(target_guards_, overlaps) && TraverseDecl(definition);
  }

  bool VisitVarDecl(const clang::VarDecl* variable) override { return !has_mark(*variable, "shared"); }
  bool VisitDeclRefExpr(const clang::DeclRefExpr* name) override { return is_plain(*name->getDecl()); }
  bool VisitMemberExpr(const clang::MemberExpr* member) override {
    return is_plain(*member->getMemberDecl());
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* made) override {
    return is_plain(*made->getConstructor());
  }
  bool VisitOverloadExpr(const clang::OverloadExpr* name) override {
    return llvm::all_of(name->decls(),
                        [&](const clang::NamedDecl* decl) { return is_plain(*decl->getUnderlyingDecl()); });
  }
  bool VisitCallExpr(const clang::CallExpr* call) override {
    return call->getDirectCallee() ||
           llvm::isa<clang::OverloadExpr>(call->getCallee()->IgnoreParenImpCasts());
  }
  bool VisitAsmStmt(const clang::AsmStmt* /*assembly*/) override { return false; }

 private:
  static constexpr const char* kCooperative[] = {"sync",  "shfl",    "ballot", "__any",
                                                 "__all", "barrier", "wait"};

  bool is_plain(const clang::NamedDecl& decl) {
    if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(&decl))
      if (!llvm::all_of(generic->specializations(), [&](const FunctionDecl* one) { return is_all_of(*one); }))
        return false;
    return decl.getAsFunction() ? is_all_of(*decl.getAsFunction()) : !has_mark(decl, "shared");
  }

  llvm::ArrayRef<clang::SourceRange> target_guards_;
  llvm::DenseSet<const FunctionDecl*> seen_;
};

void add_all_triples(Switches& switches) {
  const auto lowest = [](Parameters some) { return some & ~(some - 1); };
  for (Parameters first = switches.all; first != 0; first -= lowest(first))
    for (Parameters second = first - lowest(first); second != 0; second -= lowest(second))
      for (Parameters third = second - lowest(second); third != 0; third -= lowest(third))
        switches.meetings.insert(lowest(first) | lowest(second) | lowest(third));
}

// For each function that others name: a hash of the template arguments that those read as values. They may
// decide the size or the arguments of a launch.
using Surroundings = llvm::DenseMap<const clang::Decl*, llvm::hash_code>;

Surroundings surroundings_in(llvm::ArrayRef<const clang::Decl*> declarations) {
  Surroundings surroundings;
  for (const Function& function : functions_within(declarations)) {
    if (!function.host || function.decl->isDependentContext()) continue;
    llvm::FoldingSetNodeID values;
    llvm::SmallVector<const clang::Decl*> named;
    for (llvm::SmallVector<const clang::Stmt*> pending{function.decl->getBody()}; !pending.empty();) {
      const clang::Stmt* stmt = pending.pop_back_val();
      if (!stmt) continue;
      if (const auto* value = llvm::dyn_cast<clang::SubstNonTypeTemplateParmExpr>(stmt))
        value->getReplacement()->Profile(values, function.decl->getASTContext(), /*Canonical=*/true);
      if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(stmt);
          name && llvm::isa<FunctionDecl>(name->getDecl()))
        named.push_back(name->getDecl()->getCanonicalDecl());
      llvm::append_range(pending, stmt->children());
    }
    for (const clang::Decl* decl : named) {
      llvm::hash_code& known = surroundings.try_emplace(decl, 0).first->second;
      known = llvm::hash_combine(known, values.ComputeHash());
    }
  }
  return surroundings;
}

// What an instance shows, as hashes. Its surroundings, and the arguments that are no switches, are part of
// each setting.
std::vector<uint64_t> settings_of(const FunctionDecl& instance, const Switches& switches,
                                  const Surroundings& surroundings) {
  llvm::SmallVector<unsigned> arguments;
  for (const clang::TemplateArgument& argument : instance.getTemplateSpecializationArgs()->asArray()) {
    llvm::FoldingSetNodeID identity;
    argument.Profile(identity, instance.getASTContext());
    arguments.push_back(identity.ComputeHash());
  }
  std::vector<uint64_t> settings{llvm::hash_value(instance.getPointOfInstantiation().getRawEncoding())};
  for (const Parameters meeting : switches.meetings) {
    llvm::hash_code setting =
        llvm::hash_combine(meeting, surroundings.lookup_or(instance.getCanonicalDecl(), 0));
    for (const auto& [index, argument] : llvm::enumerate(arguments))
      if (((meeting | ~switches.all) >> index & 1) != 0) setting = llvm::hash_combine(setting, argument);
    settings.push_back(setting);
  }
  return settings;
}

// Those that show the most that is new are kept first.
void skip_repeated(std::vector<FunctionDecl*> instances, Switches switches,
                   const Surroundings& surroundings) {
  if (instances.size() < kFewestInstances) return;
  add_all_triples(switches);
  auto settings = llvm::map_to_vector(instances, [&](const FunctionDecl* instance) {
    return settings_of(*instance, switches, surroundings);
  });
  std::unordered_set<uint64_t> shown;
  for (size_t least = switches.meetings.size(); least > 0; least = least * 3 / 4)
    for (auto&& [instance, own] : llvm::zip_equal(instances, settings)) {
      std::erase_if(own, [&](uint64_t setting) { return shown.contains(setting); });
      if (own.size() < least) continue;
      shown.insert(own.begin(), own.end());
      instance = nullptr;
    }
  for (FunctionDecl* instance : instances)
    if (instance) instance->setHasSkippedBody();
}

}  // namespace

void leave_repeated_instances(clang::Sema& sema, llvm::ArrayRef<const clang::Decl*> declarations,
                              llvm::ArrayRef<clang::SourceRange> target_guards) {
  SwitchFinder finder;
  std::map<FunctionDecl*, Switches> kernels;
  for (const Function& function : functions_within(declarations))
    if (const clang::FunctionTemplateDecl* generic = function.decl->getDescribedFunctionTemplate();
        function.kernel && generic && function.decl->doesThisDeclarationHaveABody() &&
        generic->getTemplateParameters()->size() >= kFewestSwitches)
      if (Switches switches = finder.of(*generic); std::popcount(switches.all) >= kFewestSwitches &&
                                                   PlainCode(target_guards).is_all_of(*function.decl))
        kernels.emplace(const_cast<FunctionDecl*>(function.decl), std::move(switches));
  if (kernels.empty()) return;

  // Clang sets aside the instances of a template that it has yet to parse.
  for (FunctionDecl* pattern : llvm::make_first_range(kernels)) pattern->setLateTemplateParsed(true);
  sema.PerformPendingInstantiations();
  for (FunctionDecl* pattern : llvm::make_first_range(kernels)) pattern->setLateTemplateParsed(false);

  const Surroundings surroundings = surroundings_in(declarations);
  for (const auto& [pattern, switches] : kernels) {
    std::vector<FunctionDecl*> instances;
    llvm::copy_if(pattern->getDescribedFunctionTemplate()->specializations(), std::back_inserter(instances),
                  [](const FunctionDecl* instance) {
                    return instance->instantiationIsPending() &&
                           instance->getTemplateSpecializationKind() == clang::TSK_ImplicitInstantiation;
                  });
    skip_repeated(std::move(instances), switches, surroundings);
  }
  llvm::erase_if(sema.LateParsedInstantiations, [](const auto& waiting) {
    return llvm::cast<FunctionDecl>(waiting.first)->hasSkippedBody();
  });
}

// A library's bodies are skipped too.
bool is_repeated_instance(const FunctionDecl& kernel) {
  return kernel.hasSkippedBody() &&
         is_in_project(kernel.getLocation(), kernel.getASTContext().getSourceManager());
}

}  // namespace kernfit::frontend
