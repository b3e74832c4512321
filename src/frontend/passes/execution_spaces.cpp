#include "frontend/passes/execution_spaces.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include "base/error.h"
#include "base/files.h"
#include "frontend/parser/file_system.h"
#include "frontend/parser/functions.h"

namespace kernfit::frontend {
namespace {

using clang::FunctionDecl;
using clang::SourceLocation;
using llvm::dyn_cast;

// nvcc works out for itself where these can run.
bool has_inferred_space(const FunctionDecl& function) {
  return function.isImplicit() || function.isDefaulted() || clang::isLambdaCallOperator(&function) ||
         function.getTemplateSpecializationKind() == clang::TSK_ExplicitSpecialization;
}

bool is_device_variable(const clang::VarDecl& variable) {
  return llvm::any_of(variable.redecls(), [](const clang::VarDecl* declaration) {
    return declaration->hasAttr<clang::AnnotateAttr>();
  });
}

class Checker {
 public:
  Checker(Parsed& parsed, const PassFacts& facts, const flags::CompileFlags& flags)
      : parsed_(parsed), sources_(parsed.ast.getSourceManager()), facts_(facts), flags_(flags) {}

  void check(const Function& function) {
    const FunctionDecl& decl = *function.decl;
    // Some call operators are instantiated here and not by nvcc.
    if (decl.isDependentContext() || decl.isInvalidDecl() ||
        (decl.isTemplateInstantiation() && decl.getOverloadedOperator() == clang::OO_Call))
      return;
    if (function.kernel && !decl.getReturnType()->isVoidType())
      refuse(decl.getLocation(), formatted("kernel '{0}' must return void", decl.getNameAsString()));
    caller_ = function;
    kernel_calls_.clear();
    visit(decl.getBody(), /*is_constant=*/false);
    if (!kernel_calls_.empty()) check_launches(decl);
  }

 private:
  void refuse(SourceLocation at, std::string message) {
    if (parsed_.in_project(at) && !is_inside(at, facts_.doubtful_guards, parsed_))
      parsed_.problems.push_back(
          {clang::diag::err_ref_bad_target, std::move(message), "", at, parsed_.locate(at)});
  }

  // `is_constant` says that the code may be evaluated while compiling.
  void visit(const clang::Stmt* code, bool is_constant) {
    if (!code || llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr, clang::CXXTypeidExpr,
                           clang::ConstantExpr, clang::RecoveryExpr>(code))
      return;
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(code)) return check_lambda(*lambda);
    if (const auto* choice = dyn_cast<clang::IfStmt>(code); choice && choice->isConstexpr())
      return visit(choice->getNondiscardedCase(parsed_.ast).value_or(nullptr), is_constant);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(code)) {
      for (const clang::Decl* decl : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) check_local(*variable);
      return;
    }
    if (const auto* call = dyn_cast<clang::CallExpr>(code); call && call->getDirectCallee()) {
      if (is_kernel(*call->getDirectCallee()))
        kernel_calls_.push_back(call);
      else
        check_call(*call->getDirectCallee(), call->getExprLoc(), is_constant);
    }
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(code);
        made && !made->isElidable() && !caller_.host)
      check_call(*made->getConstructor(), made->getLocation(), is_constant);
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(code); name && caller_.kernel) check_variable(*name);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(code); element && caller_.kernel)
      check_table(*element);
    if (llvm::isa<clang::CXXThrowExpr, clang::CXXTryStmt>(code) && caller_.kernel)
      refuse(code->getBeginLoc(), "device code cannot throw or catch exceptions");
    for (const clang::Stmt* child : code->children()) visit(child, is_constant);
  }

  void check_local(const clang::VarDecl& variable) {
    const std::string name = variable.getNameAsString();
    const SourceLocation at = variable.getLocation();
    if (has_mark(variable, "shared") && variable.hasInit() &&
        !llvm::isa<clang::CXXConstructExpr>(variable.getInit()->IgnoreImplicit()))
      refuse(at, formatted("'{0}' is __shared__, and cannot have an initializer; assign it from one thread",
                           name));
    if (has_mark(variable, "shared") && is_surely_host_code())
      refuse(at, formatted("'{0}' is __shared__ in host code", name));
    if (!caller_.host && variable.getType()->isVariableArrayType())
      refuse(at, formatted("the size of '{0}' must be a constant in device code", name));
    if (!is_device_variable(variable))
      visit(variable.getInit(), variable.getType().isConstQualified() || variable.isStaticLocal());
  }

  // nvcc's host pass is not parsed, and a guard may make the code differ there.
  bool is_surely_host_code() const {
    return !caller_.device && !caller_.decl->isConstexpr() && !has_inferred_space(*caller_.decl) &&
           facts_.device_guards.empty();
  }

  void check_call(const FunctionDecl& callee, SourceLocation at, bool is_constant) {
    if ((caller_.host && caller_.device) || has_inferred_space(callee) || callee.isInvalidDecl()) return;
    if (caller_.host) return check_call_from_host(callee, at);
    if (classify(callee).device || !is_surely_for_host(callee)) return;
    if (callee.isConstexpr() && (is_constant || !needs_relaxed_constexpr(callee))) return;
    refuse(at, formatted("device code calls the host function '{0}'; {1}", callee.getQualifiedNameAsString(),
                         callee.isConstexpr()                       ? "build with --expt-relaxed-constexpr"
                         : parsed_.in_project(callee.getLocation()) ? "declare it __host__ __device__"
                                                                    : "it does not exist on the GPU"));
  }

  void check_call_from_host(const FunctionDecl& callee, SourceLocation at) {
    if (!is_surely_host_code() || callee.isConstexpr() || classify(callee).host) return;
    const bool is_barrier = callee.getIdentifier() && callee.getName() == "__syncthreads";
    if (is_barrier) return refuse(at, "host code calls __syncthreads");
    if (!parsed_.in_project(callee.getLocation())) return;
    const auto is_plainly_written = [&](const clang::AnnotateAttr* specifier) {
      const SourceLocation written = sources_.getExpansionLoc(specifier->getLocation());
      return parsed_.text(clang::CharSourceRange::getTokenRange(written)) == "__device__";
    };
    if (llvm::any_of(callee.specific_attrs<clang::AnnotateAttr>(), is_plainly_written))
      refuse(at, formatted("host code calls the device function '{0}'; declare it __host__ __device__",
                           callee.getQualifiedNameAsString()));
  }

  // Built-in headers do not mark everything. The toolkit's declare some standard functions again, in ways
  // that Clang may not connect with the first declaration.
  bool is_surely_for_host(const FunctionDecl& function) const {
    if (parsed_.in_project(function.getLocation())) return true;
    if (parsed_.preprocessor.isMacroDefined("__KERNFIT_BUILTIN_TOOLKIT") ||
        function.getLocation().isInvalid() ||
        base::is_within(sources_.getFilename(sources_.getExpansionLoc(function.getLocation())), kBuiltinRoot))
      return false;
    // Older toolkits have cudaDeviceSynchronize on the device too, so it is left to removed-api.
    if (function.getIdentifier() &&
        (function.getName().starts_with("_") || function.getName() == "cudaDeviceSynchronize"))
      return false;
    return llvm::none_of(parsed_.ast.getTranslationUnitDecl()->lookup(function.getDeclName()),
                         [&](const clang::NamedDecl* other) {
                           return function.getIdentifier() && !function.isCXXClassMember() &&
                                  !function.isConstexpr() && other->getAsFunction() &&
                                  classify(*other->getAsFunction()).device;
                         });
  }

  // Of the standard library's, nvcc allows std::move, <cmath> and some more without the flag.
  bool needs_relaxed_constexpr(const FunctionDecl& function) const {
    if (!flags_.complete || flags_.relaxed_constexpr) return false;
    const auto* owner = dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
    return parsed_.in_project(function.getLocation()) ||
           (owner && owner->isInStdNamespace() &&
            llvm::is_contained({"array", "complex"}, owner->getName())) ||
           (function.getIdentifier() &&
            function.getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace() &&
            llvm::is_contained({"min", "max", "lowest", "epsilon", "infinity", "clamp"}, function.getName()));
  }

  void check_variable(const clang::DeclRefExpr& name) {
    const auto* variable = dyn_cast<clang::VarDecl>(name.getDecl());
    if (!variable || !is_host_variable(*variable)) return;
    // Constants, textures and empty classes have rules of their own.
    const clang::QualType type = parsed_.ast.getBaseElementType(variable->getType());
    if (type->isScalarType() && !type.isConstQualified())
      refuse(
          name.getLocation(),
          formatted("a kernel uses the host variable '{0}'; pass it as an argument, or declare it __device__",
                    variable->getNameAsString()));
  }

  // Only an element with a constant index is copied into device code.
  void check_table(const clang::ArraySubscriptExpr& element) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(element.getBase()->IgnoreParenImpCasts());
    const auto* table = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (table && is_host_variable(*table) && table->getType()->isArrayType() &&
        table->getType().isConstQualified() && !element.getIdx()->isEvaluatable(parsed_.ast))
      refuse(name->getLocation(), formatted("a kernel indexes the host array '{0}'; declare it __constant__",
                                            table->getNameAsString()));
  }

  bool is_host_variable(const clang::VarDecl& variable) const {
    return variable.isFileVarDecl() && !variable.isInvalidDecl() &&
           parsed_.in_project(variable.getLocation()) && !is_device_variable(variable);
  }

  void check_lambda(const clang::LambdaExpr& lambda) {
    if (flags_.complete && !flags_.extended_lambda && !caller_.device &&
        has_mark(*lambda.getCallOperator(), "device"))
      refuse(lambda.getBeginLoc(),
             "a lambda in host code is declared __device__; build with --extended-lambda");
  }

  void check_launches(const FunctionDecl& function) {
    llvm::DenseSet<const clang::CallExpr*> launched;
    for (const Launch& launch : launches_in(function.getBody())) launched.insert(launch.call);
    if (caller_.kernel && flags_.complete && !flags_.relocatable && !flags_.extensible_whole_program)
      refuse(kernel_calls_.front()->getExprLoc(), "a kernel launches a kernel; build with -rdc=true");
    for (const clang::CallExpr* call : kernel_calls_)
      if (!launched.contains(call) && parsed_.problems.empty())
        refuse(call->getExprLoc(), formatted("kernel '{0}' is called without <<<grid, block>>>",
                                             call->getDirectCallee()->getNameAsString()));
  }

  Parsed& parsed_;
  const clang::SourceManager& sources_;
  const PassFacts& facts_;
  const flags::CompileFlags& flags_;
  Function caller_;
  std::vector<const clang::CallExpr*> kernel_calls_;
};

}  // namespace

// After an error, a specifier may have been lost with the macro that holds it.
void check_execution_spaces(Parsed& parsed, const PassFacts& facts, const flags::CompileFlags& flags) {
  if (!parsed.problems.empty() || !parsed.unmodelled.empty()) return;
  Checker checker(parsed, facts, flags);
  for (const Function& function : parsed.functions) checker.check(function);
}

bool is_execution_space_error(const Problem& problem) {
  return problem.id == clang::diag::err_ref_bad_target;
}

}  // namespace kernfit::frontend
