// nvcc judges a function's body at three moments:
//
// - Its host pass reads the code as written, templates too, and refuses a call of a device function from one
//   that may run on the host. It does not look at what an instantiation calls.
// - Its device pass refuses some constructs, such as `throw`, wherever it reads them.
// - It refuses a host function or variable only in device code that it emits: kernels, functions that other
//   files can call, and all that these refer to, also from a branch that is never taken.
#include "frontend/passes/execution_spaces.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "frontend/parser/functions.h"
#include "frontend/passes/clang_extensions.h"
#include "frontend/passes/inline_ptx.h"
#include "frontend/passes/restrictions.h"

namespace kernfit::frontend {
namespace {

using clang::CXXRecordDecl;
using clang::Expr;
using clang::FunctionDecl;
using clang::SourceLocation;
using clang::Stmt;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;

const FunctionDecl* function_around(const clang::Decl& decl) {
  return llvm::dyn_cast_or_null<FunctionDecl>(decl.getParentFunctionOrMethod());
}

// nvcc works out for itself where these can run.
bool has_inferred_space(const FunctionDecl& function) {
  if (function.isImplicit() || function.isDefaulted()) return true;
  if (classify(function).device) return false;
  if (!clang::isLambdaCallOperator(&function))
    return function.getTemplateSpecializationKind() == clang::TSK_ExplicitSpecialization;
  const FunctionDecl* around = function_around(function);
  return !around || has_inferred_space(*around);
}

llvm::StringRef identifier_of(const clang::NamedDecl& decl) {
  return decl.getIdentifier() ? decl.getName() : "";
}

// The function that a library calls when it is given a lambda or a functor of this type, if there is only
// one.
const FunctionDecl* call_operator_of(clang::QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return nullptr;
  const auto found =
      record->lookup(record->getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Call));
  return found.isSingleResult() ? dyn_cast<FunctionDecl>(found.front()) : nullptr;
}

bool is_in_constexpr_if(SourceLocation at, const Stmt* code, const clang::SourceManager& sources) {
  if (!code) return false;
  if (const auto* choice = dyn_cast<clang::IfStmt>(code);
      choice && choice->isConstexpr() &&
      sources.isPointWithin(at, choice->getRParenLoc(), choice->getEndLoc()))
    return true;
  return !isa<Expr>(code) && llvm::any_of(code->children(), [&](const Stmt* child) {
    return is_in_constexpr_if(at, child, sources);
  });
}

// What a lambda with __device__ in host code cannot be or do; null if this one does none of it.
const char* fault_of_extended_lambda(const clang::LambdaExpr& lambda) {
  const bool for_host_too = has_mark(*lambda.getCallOperator(), "host");
  if (for_host_too && lambda.isGenericLambda()) return "cannot be generic if it is also __host__";
  if (lambda.getCaptureDefault() == clang::LCD_ByRef) return "cannot capture by reference; write [=]";
  for (const clang::LambdaCapture& capture : lambda.captures()) {
    if (!capture.capturesVariable()) continue;
    if (capture.getCaptureKind() == clang::LCK_ByRef) return "cannot capture by reference";
    if (const FunctionDecl& body = *lambda.getCallOperator();
        capture.isImplicit() && !body.isDependentContext() &&
        is_in_constexpr_if(capture.getLocation(), body.getBody(), body.getASTContext().getSourceManager()))
      return "cannot first use a captured variable under `if constexpr`; mention it before that";
    if (for_host_too && lambda.isInitCapture(&capture))
      return "cannot have an init-capture if it is also __host__";
    const clang::QualType type = capture.getCapturedVar()->getType().getNonReferenceType();
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (type->getAsTagDecl() && function_around(*type->getAsTagDecl()) &&
        !(record && record->isLambda() && classify(*record->getLambdaCallOperator()).device))
      return "cannot capture a lambda of the host, or a type that is local to a function";
  }
  const FunctionDecl* around = function_around(*lambda.getLambdaClass());
  for (; around && clang::isLambdaCallOperator(around); around = function_around(*around))
    if (clang::isGenericLambdaCallOperatorSpecialization(llvm::cast<clang::CXXMethodDecl>(around)) ||
        around->getDescribedFunctionTemplate())
      return "cannot stand in a generic lambda";
  if (!around) return nullptr;
  if (isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(around))
    return "cannot stand in a constructor or destructor; move it to a public member function";
  if (around->getAccess() == clang::AS_private || around->getAccess() == clang::AS_protected)
    return "cannot stand in a private or protected function; make that public";
  const bool deduces = around->getDeclaredReturnType()->getContainedAutoType();
  return deduces ? "cannot stand in a function whose return type is deduced" : nullptr;
}

// Whether nvcc takes an operand of this type for a constraint of inline PTX. A pointer for "r" is left to
// removed-api, as it was right in 32-bit builds.
bool fits_constraint(char letter, clang::QualType type, const clang::ASTContext& ast) {
  if (letter == 'm') return false;
  const uint64_t bits = bits_of_constraint({&letter, 1});
  if (bits == 0 || !type->isArithmeticType()) return true;
  return type->isFloatingType() == (letter == 'f' || letter == 'd') && ast.getTypeSize(type) == bits;
}

struct Error {
  SourceLocation at;
  std::string message;
};

// What one function refers to, and the errors that count only if it is compiled.
struct Body {
  llvm::SmallVector<const FunctionDecl*> refers_to;
  llvm::SmallVector<const FunctionDecl*> runs;  // those of them that no constant condition rules out
  llvm::SmallVector<const FunctionDecl*> runs_on_host;
  std::vector<Error> when_emitted;
  std::vector<Error> when_run;
  std::vector<Error> when_run_on_host;
};

class Checker : Restrictions {
 public:
  explicit Checker(const Restrictions& restrictions)
      : Restrictions(restrictions), sources_(parsed.ast.getSourceManager()) {}

  void check() {
    // A file of device code alone may be for NVRTC or -ptx, and a header may rely on its includer.
    const bool is_whole =
        flags.switches_known || !llvm::all_of(parsed.functions, std::mem_fn(&Function::device));
    is_for_gcc_ =
        is_whole && !flags.windows && !parsed.embedding &&
        sources_.getFilename(sources_.getLocForStartOfFile(sources_.getMainFileID())).ends_with(".cu");
    llvm::SetVector<const FunctionDecl*> kernels;
    llvm::SetVector<const FunctionDecl*> exported;
    for (const Function& function : parsed.functions) {
      const FunctionDecl& decl = *function.decl;
      if (decl.isInvalidDecl() || (pass.host && decl.isTemplateInstantiation())) continue;
      if (llvm::any_of(parsed.unmodelled,
                       [&](const Problem& problem) { return is_in_body(problem.at, function); }))
        continue;
      read(function);
      if (decl.isDependentContext()) continue;
      if (function.kernel) kernels.insert(decl.getCanonicalDecl());
      if (function.kernel || !clang::isDiscardableGVALinkage(parsed.ast.GetGVALinkageForFunction(&decl)))
        exported.insert(decl.getCanonicalDecl());
    }
    if (is_for_gcc_) refuse_clang_extensions(*this, [&](SourceLocation at) { return is_read_strictly(at); });
    refuse_from(exported, &Body::runs_on_host, &Body::when_run_on_host);
    refuse_from(std::move(exported), &Body::refers_to, &Body::when_emitted);
    refuse_from(std::move(kernels), &Body::runs, &Body::when_run);
  }

 private:
  bool is_read_for_host() const { return facts.like_host && !flags.device_only; }

  // The host pass reads every template as it is written, and the device pass only one that it instantiates.
  bool is_read_strictly(SourceLocation at) const {
    return is_read_for_host() || llvm::any_of(parsed.functions, [&](const Function& function) {
             return function.decl->isTemplateInstantiation() && is_in_body(at, function);
           });
  }

  void refuse_from(llvm::SetVector<const FunctionDecl*> reached,
                   llvm::SmallVector<const FunctionDecl*> Body::* next, std::vector<Error> Body::* errors) {
    for (size_t index = 0; index < reached.size(); ++index) {
      const Body& body = bodies_[reached[index]];
      reached.insert_range(body.*next);
      for (const auto& [at, message] : body.*errors) refuse(at, message);
    }
  }

  void read(const Function& function) {
    const FunctionDecl& decl = *function.decl;
    const bool is_known = !has_inferred_space(decl);
    caller_ = function;
    body_ = &bodies_[decl.getCanonicalDecl()];
    on_device_ = is_known && function.device && !pass.host && !decl.isDependentContext();
    on_host_ = is_known && function.host && is_read_for_host() && !decl.isTemplateInstantiation();
    kernel_calls_.clear();
    has_launch_ = false;
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&decl))
      for (const clang::CXXCtorInitializer* member : constructor->inits())
        if (member->isWritten() || (on_device_ && !function.host)) visit(member->getInit());
    visit(decl.getBody());
    if (const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&decl); destructor && on_device_)
      check_destruction_of_parts(*destructor->getParent(), decl.getLocation());
    if ((has_launch_ || !kernel_calls_.empty()) && !decl.isDependentContext()) check_launches();
  }

  // Clang may instantiate what nvcc does not.
  void refuse_on_device(SourceLocation at, std::string message) {
    if (caller_.decl->isTemplateInstantiation())
      body_->when_emitted.push_back({at, std::move(message)});
    else
      refuse(at, std::move(message));
  }

  // `as_value` says that only the value of the expression is used, and not its address.
  void visit(const Stmt* code, bool as_value = false) {
    if (!code || isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr, clang::RecoveryExpr>(code))
      return;
    if (const auto* constant = dyn_cast<clang::ConstantExpr>(code))
      return visit_constant(constant->getSubExpr());
    if (const auto* given = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(code);
        given && !given->getType()->isFunctionPointerType())
      return;
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(code))
      return visit_name(*name->getDecl(), name->getLocation(),
                        as_value || (name->isNonOdrUse() && name->getType()->isScalarType()));
    if (const auto* cast = dyn_cast<clang::CastExpr>(code)) return visit_cast(*cast, as_value);
    if (const auto* call = dyn_cast<clang::CallExpr>(code); call && call->getDirectCallee())
      return visit_call(*call);
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(code)) return visit_construction(*made);
    if (const auto* member = dyn_cast<clang::MemberExpr>(code))
      return member->getMemberDecl()->isCXXInstanceMember()
                 ? visit(member->getBase(), as_value)
                 : visit_name(*member->getMemberDecl(), member->getMemberLoc(), as_value);
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(code)) return check_lambda(*lambda);
    if (const auto* choice = dyn_cast<clang::IfStmt>(code)) return visit_if(*choice);
    if (const auto* omitted = dyn_cast<clang::CXXDefaultArgExpr>(code); omitted && !caller_.host)
      return visit(omitted->getExpr());
    if (const auto* omitted = dyn_cast<clang::CXXDefaultInitExpr>(code); omitted && !caller_.host)
      return visit(omitted->getExpr());
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(code)) {
      for (const clang::Decl* decl : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(decl))
          visit_local(*variable);
        else if (const auto* assertion = dyn_cast<clang::StaticAssertDecl>(decl))
          visit_constant(assertion->getAssertExpr());
      return;
    }
    if (on_device_) check_construct(*code);
    if (is_for_gcc_) check_spelling(*code);
    if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(code);
        list && is_for_gcc_ && !caller_.decl->isDependentContext())
      if (auto narrowing = narrowing_in(*list, parsed)) refuse(narrowing->at, std::move(narrowing->message));
    if (const auto* assignment = dyn_cast<clang::BinaryOperator>(code);
        assignment && assignment->isAssignmentOp())
      if (const auto* name = dyn_cast<clang::DeclRefExpr>(assignment->getLHS());
          name && has_mark(*name->getDecl(), "constant"))
        refuse(name->getLocation(), formatted("'{0}' is __constant__; set it with cudaMemcpyToSymbol",
                                              name->getDecl()->getName()));
    if (isa<clang::CXXTypeidExpr>(code)) return;
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(code);
    const llvm::SaveAndRestore folded(folded_,
                                      folded_ || (element && as_value && is_constant_member(*element)));
    // Whichever side these take may be a constant's choice.
    const auto* logical = dyn_cast<clang::BinaryOperator>(code);
    const llvm::SaveAndRestore unsure(
        may_not_run_, may_not_run_ || isa<clang::SwitchStmt, clang::ConditionalOperator>(code) ||
                          (logical && logical->isLogicalOp()));
    as_value &=
        isa<clang::ParenExpr, clang::ConditionalOperator, clang::BinaryOperator, clang::FullExpr>(code);
    as_value |= isa<clang::AsmStmt, clang::CompoundStmt>(code);
    for (const Stmt* child : code->children()) visit(child, as_value);
  }

  // nvcc refuses a host function there too, though the device never runs it.
  void visit_constant(const Expr* constant) {
    const llvm::SaveAndRestore folded(folded_, true);
    if (on_device_ && surely_lacks(flags.relaxed_constexpr)) visit(constant);
  }

  void visit_cast(const clang::CastExpr& cast, bool as_value) {
    const clang::CastKind kind = cast.getCastKind();
    if (kind == clang::CK_ToVoid &&
        isa<clang::DeclRefExpr, clang::MemberExpr>(cast.getSubExpr()->IgnoreParenImpCasts()))
      return;
    if (kind == clang::CK_Dynamic && on_device_)
      refuse_on_device(cast.getBeginLoc(), "device code cannot use dynamic_cast");
    visit(cast.getSubExpr(),
          kind == clang::CK_LValueToRValue || (as_value && kind != clang::CK_ArrayToPointerDecay));
  }

  void visit_if(const clang::IfStmt& choice) {
    visit(choice.getInit());
    visit(choice.getConditionVariableDeclStmt());
    visit(choice.getCond());
    bool holds = false;
    const bool is_constant =
        on_device_ && choice.getCond() && choice.getCond()->EvaluateAsBooleanCondition(holds, parsed.ast);
    for (const Stmt* branch : {choice.getThen(), choice.getElse()}) {
      const bool is_dead = is_constant && holds != (branch == choice.getThen());
      if (choice.isConstexpr() && (is_dead || !is_constant)) continue;
      const llvm::SaveAndRestore unsure(may_not_run_, may_not_run_ || is_dead);
      visit(branch);
    }
  }

  bool is_constant(const Expr& expr) const {
    return on_device_ && !expr.isValueDependent() && expr.isEvaluatable(parsed.ast);
  }

  // Of an array, nvcc copies an element into device code only if the array is a member of a class.
  bool is_constant_member(const clang::ArraySubscriptExpr& element) const {
    const Expr* array = element.getBase()->IgnoreParenImpCasts();
    while (const auto* outer = dyn_cast<clang::ArraySubscriptExpr>(array))
      array = outer->getBase()->IgnoreParenImpCasts();
    const auto* name = dyn_cast<clang::DeclRefExpr>(array);
    return name && name->getDecl()->isCXXClassMember() && name->getType().isConstQualified() &&
           is_constant(element);
  }

  void visit_call(const clang::CallExpr& call) {
    const FunctionDecl& callee = *call.getDirectCallee();
    const llvm::SaveAndRestore folded(
        folded_, folded_ || (callee.isConstexpr() && !callee.isTrivial() && is_constant(call)));
    if (is_kernel(callee)) kernel_calls_.push_back(&call);
    has_launch_ |= identifier_of(callee) == "__kernfit_launch";
    check_call(callee, call.getExprLoc());
    if (const auto* member = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParenImpCasts());
        member && callee.isCXXInstanceMember())
      visit(member->getBase());
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts()))
      for (const clang::TemplateArgumentLoc& argument : name->template_arguments())
        if (argument.getArgument().getKind() == clang::TemplateArgument::Expression &&
            argument.getSourceExpression()->getType()->isIntegerType())
          visit_constant(argument.getSourceExpression());
    if (on_device_ && callee.getPrimaryTemplate() && !classify(callee).host)
      check_functors_of_collective(call);
    const bool is_algorithm = callee.getPrimaryTemplate() && !callee.isCXXClassMember() &&
                              !callee.isInStdNamespace() && !parsed.in_project(callee.getLocation());
    for (const Expr* argument : call.arguments()) {
      visit(argument, /*as_value=*/callee.isTrivial());
      const FunctionDecl* given = is_algorithm ? call_operator_of(argument->getType()) : nullptr;
      if (!given) continue;
      body_->refers_to.push_back(given->getCanonicalDecl());
      if (!caller_.device && parsed.in_project(given->getLocation()) && !classify(*given).device &&
          (!given->isConstexpr() || clang::isLambdaCallOperator(given)) && runs_on_device(call))
        refuse(argument->getExprLoc(),
               formatted(
                   "thrust::{0} runs on the GPU, and is given {1}", identifier_of(callee),
                   clang::isLambdaCallOperator(given)
                       ? "a lambda of the host; declare it `[=] __device__`, and build with --extended-lambda"
                       : "a functor of the host; declare its operator() __host__ __device__"));
    }
  }

  // The reductions and scans of CUB and cooperative groups call the functor that they are given.
  void check_functors_of_collective(const clang::CallExpr& call) {
    const FunctionDecl& callee = *call.getDirectCallee();
    const llvm::StringRef name = identifier_of(callee);
    if (parsed.in_project(callee.getLocation()) ||
        !(name.ends_with_insensitive("reduce") || name.ends_with_insensitive("scan")))
      return;
    for (const Expr* argument : call.arguments())
      if (const FunctionDecl* given = call_operator_of(argument->getType());
          given && parsed.in_project(given->getLocation()) && !given->isConstexpr())
        check_call(*given, argument->getExprLoc());
  }

  // Whether this is one of Thrust's algorithms, with a policy or a first iterator that chooses CUDA.
  bool runs_on_device(const clang::CallExpr& call) const {
    const FunctionDecl& callee = *call.getDirectCallee();
    const llvm::SmallString<128> first(
        call.getArg(0)->IgnoreParenImpCasts()->getType().getCanonicalType().getAsString());
    return callee.getQualifiedNameAsString().starts_with("thrust::") && call.getNumArgs() > 2 &&
           (first.str().contains("::device_ptr<") || first.str().contains("::cuda_cub::")) &&
           llvm::none_of(flags.macros,
                         [](llvm::StringRef macro) { return macro.contains("THRUST_DEVICE_SYSTEM"); });
  }

  void visit_construction(const clang::CXXConstructExpr& made) {
    const clang::CXXConstructorDecl& constructor = *made.getConstructor();
    const llvm::SaveAndRestore folded(
        folded_, folded_ || (constructor.isConstexpr() && !constructor.isTrivial() && is_constant(made)));
    // A kernel's arguments are copied by their bytes.
    if (!made.isElidable() && !(caller_.host && constructor.isCopyOrMoveConstructor()))
      check_construction(constructor, made.getLocation());
    for (const Expr* argument : made.arguments()) visit(argument, /*as_value=*/constructor.isTrivial());
  }

  void check_construction(const clang::CXXConstructorDecl& constructor, SourceLocation at) {
    check_call(constructor, at);
    if (caller_.host || constructor.isTrivial()) return;
    if (constructor.getParent()->isDynamicClass())
      for (const clang::CXXMethodDecl* method : constructor.getParent()->methods())
        if (method->isVirtual()) body_->refers_to.push_back(method->getCanonicalDecl());
    if (!constructor.isDefaulted()) return;
    for (const clang::CXXCtorInitializer* member : constructor.inits())
      if (const auto* made = dyn_cast<clang::CXXConstructExpr>(member->getInit());
          made && !made->getConstructor()->isConstexpr())
        check_construction(*made->getConstructor(), at);
      else if (member->isInClassMemberInitializer())
        visit(member->getInit());
  }

  void check_destruction(clang::QualType type, SourceLocation at) {
    const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    const FunctionDecl* destructor = record && record->hasDefinition() ? record->getDestructor() : nullptr;
    if (!destructor || destructor->isTrivial()) return;
    check_call(*destructor, at);
    if (destructor->isDefaulted() && on_device_) check_destruction_of_parts(*record, at);
  }

  void check_destruction_of_parts(const CXXRecordDecl& record, SourceLocation at) {
    if (record.isUnion() || caller_.host) return;
    for (const clang::FieldDecl* field : record.fields()) check_destruction(field->getType(), at);
    for (const clang::CXXBaseSpecifier& base : record.bases()) check_destruction(base.getType(), at);
  }

  void visit_local(const VarDecl& variable) {
    const llvm::StringRef space = memory_space(variable);
    const SourceLocation at = variable.getLocation();
    const auto fault = [&](llvm::StringRef text) { return formatted("'{0}' {1}", variable.getName(), text); };
    if (on_host_ && !space.empty() && !variable.hasExternalStorage())
      refuse(at, fault(formatted("is {0} in host code", space)));
    if (const char* text = on_device_ ? fault_of_device_local(variable) : nullptr)
      refuse_on_device(at, fault(text));
    if (const clang::TypeSourceInfo* written = variable.getTypeSourceInfo())
      if (const auto array = written->getTypeLoc().getAs<clang::ConstantArrayTypeLoc>())
        visit_constant(array.getSizeExpr());
    if (!space.empty() || variable.hasExternalStorage()) return;
    const bool is_folded =
        variable.isConstexpr() || (variable.hasInit() && !variable.getType()->isReferenceType() &&
                                   !variable.getType()->isPointerType() && is_constant(*variable.getInit()));
    const llvm::SaveAndRestore folded(folded_, folded_ || is_folded);
    visit(variable.getInit());
    if (variable.hasLocalStorage()) check_destruction(variable.getType(), at);
  }

  const char* fault_of_device_local(const VarDecl& variable) const {
    const llvm::StringRef space = memory_space(variable);
    const bool is_constructed =
        variable.hasInit() && isa<clang::CXXConstructExpr>(variable.getInit()->IgnoreImplicit());
    if (variable.hasExternalStorage()) return nullptr;
    if (const auto* array = parsed.ast.getAsVariableArrayType(variable.getType());
        array && !is_constant(*array->getSizeExpr()))
      return "must have a constant size in device code";
    if (const auto* array = parsed.ast.getAsConstantArrayType(variable.getType());
        array && array->isZeroSize() && variable.isUsed())
      return "cannot have size 0 in device code";
    if (variable.getTSCSpec() != clang::TSCS_unspecified) return "cannot be thread_local in device code";
    if (space == "__shared__")
      return variable.hasInit() && !is_constructed
                 ? "is __shared__, and cannot have an initializer; assign it from one thread"
                 : nullptr;
    if (!variable.isStaticLocal())
      return space.empty() ? nullptr : "must be static, or stand outside the function";
    return !is_constructed && needs_code_to_initialise(variable)
               ? "is static in device code, and needs a constant value"
               : nullptr;
  }

  void check_construct(const Stmt& code) {
    if (isa<clang::CXXThrowExpr, clang::CXXTryStmt>(code))
      refuse_on_device(code.getBeginLoc(), "device code cannot throw or catch exceptions");
    if (isa<clang::CXXTypeidExpr>(code))
      refuse_on_device(code.getBeginLoc(), "device code cannot use typeid");
    if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(&code)) check_operands(*assembly);
    if (const auto* deletion = dyn_cast<clang::CXXDeleteExpr>(&code);
        deletion && !caller_.host && !deletion->getDestroyedType().isNull())
      check_destruction(deletion->getDestroyedType(), code.getBeginLoc());
    // Before C++17, a copy that is left out has such a temporary too.
    if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(&code);
        temporary && !caller_.host && parsed.ast.getLangOpts().CPlusPlus17)
      check_destruction(temporary->getType(), code.getBeginLoc());
    if (const auto* attributed = dyn_cast<clang::AttributedStmt>(&code))
      for (const clang::Attr* attribute : attributed->getAttrs())
        if (const auto* hint = dyn_cast<clang::LoopHintAttr>(attribute); hint && hint->getValue())
          check_unroll_count(*hint->getValue());
  }

  // A library's macro, such as NV_IF_TARGET, may keep code from the host.
  void check_spelling(const Stmt& code) {
    const auto* assembly = dyn_cast<clang::GCCAsmStmt>(&code);
    const auto* call = caller_.decl->isDependentContext() ? dyn_cast<clang::CallExpr>(&code) : nullptr;
    if ((!assembly && !call) || passes_through_library_macro(code.getBeginLoc(), sources_)) return;
    if (call && lacks_template_keyword(*call) && is_read_strictly(call->getExprLoc()))
      refuse(call->getExprLoc(), "a member template of a dependent type needs `template` before its name");
    if (assembly && caller_.host && is_read_for_host() && is_ptx(*assembly))
      body_->when_run_on_host.push_back(
          {code.getBeginLoc(), "the host compiler is given inline PTX; put it under #ifdef __CUDA_ARCH__"});
  }

  // GCC's preprocessor leaves the line of a pragma that it does not know as it is.
  void check_unroll_count(const Expr& count) {
    const SourceLocation at = sources_.getExpansionLoc(count.IgnoreParens()->getBeginLoc());
    const auto [file, offset] = sources_.getDecomposedLoc(at);
    const llvm::StringRef text = sources_.getBufferData(file);
    const llvm::StringRef name = text.substr(offset).take_while(base::is_word_byte);
    if (is_for_gcc_ && count.IgnoreParens()->getBeginLoc().isMacroID() &&
        text.slice(text.rfind('\n', offset) + 1, offset).ltrim().starts_with("#"))
      refuse_on_device(
          at, formatted("the macro '{0}' is not expanded in #pragma unroll; use a constexpr int", name));
  }

  void check_operands(const clang::GCCAsmStmt& assembly) {
    const auto check = [&](llvm::StringRef constraint, const Expr& operand) {
      const llvm::StringRef letter = constraint.ltrim("=+&");
      if (letter == "n" && !is_constant(operand))
        refuse_on_device(operand.getBeginLoc(), "the constraint \"n\" of inline PTX takes only a constant");
      // On Windows, `long` is narrower than here.
      if (letter.size() == 1 && !flags.windows &&
          !fits_constraint(letter.front(), operand.getType(), parsed.ast))
        refuse_on_device(operand.getBeginLoc(),
                         formatted("the constraint \"{0}\" of inline PTX does not take '{1}'", letter,
                                   operand.getType().getUnqualifiedType().getAsString()));
    };
    if (const auto fault = fault_of_ptx(assembly, pass.toolkit))
      body_->when_run.push_back({assembly.getBeginLoc(), "in inline PTX, " + *fault});
    for (unsigned i = 0; i < assembly.getNumOutputs(); ++i)
      check(assembly.getOutputConstraint(i), *assembly.getOutputExpr(i));
    for (unsigned i = 0; i < assembly.getNumInputs(); ++i)
      check(assembly.getInputConstraint(i), *assembly.getInputExpr(i));
    for (unsigned i = 0; i < assembly.getNumClobbers(); ++i)
      if (assembly.getClobber(i) == "cc")
        refuse_on_device(assembly.getBeginLoc(), "inline PTX cannot clobber \"cc\"");
  }

  void refer_to(const FunctionDecl& function) {
    if (folded_ || (!caller_.device && !classify(function).host)) return;
    body_->refers_to.push_back(function.getCanonicalDecl());
    if (may_not_run_) return;
    body_->runs.push_back(function.getCanonicalDecl());
    if (caller_.host && classify(function).host) body_->runs_on_host.push_back(function.getCanonicalDecl());
  }

  void check_call(const FunctionDecl& callee, SourceLocation at) {
    if (callee.isTrivial() || callee.isInvalidDecl()) return;
    refer_to(callee);
    check_header_of(callee, at);
    if ((!on_host_ && !on_device_) || is_kernel(callee) || has_inferred_space(callee)) return;
    const Function sides = classify(callee);
    const auto name = [&] { return callee.getQualifiedNameAsString(); };
    if (on_host_ && !sides.host && is_surely_for_device(callee, at))
      refuse(at, formatted("{0} calls the device function '{1}'; {2}",
                           caller_.device ? "a __host__ __device__ function" : "host code", name(),
                           caller_.device ? "put the call under #ifdef __CUDA_ARCH__"
                           : parsed.in_project(callee.getLocation()) ? "declare it __host__ __device__"
                                                                     : "it exists only on the GPU"));
    if (!on_device_) return;
    if (sides.device && !may_not_run_ && is_in_another_file(callee))
      body_->when_run.push_back({at, formatted("the device function '{0}' is not defined in this file; "
                                               "define it in a header, or build with -rdc=true",
                                               name())});
    if (sides.device || caller_.host || !is_surely_for_host(callee)) return;
    if (!callee.isConstexpr() && !folded_)
      body_->when_emitted.push_back(
          {at, formatted("device code calls the host function '{0}'; {1}", name(),
                         parsed.in_project(callee.getLocation()) ? "declare it __host__ __device__"
                                                                 : "it does not exist on the GPU")});
    else if (callee.isConstexpr() && surely_lacks(flags.relaxed_constexpr))
      refuse_on_device(
          at, formatted("device code calls the host function '{0}'; build with --expt-relaxed-constexpr",
                        name()));
  }

  // The host pass reads device code too, and without the headers that nvcc gives the device pass.
  void check_header_of(const clang::NamedDecl& named, SourceLocation at) const {
    if (!is_for_gcc_ || facts.absent_on_host.empty() || !is_read_for_host() ||
        caller_.decl->isDependentContext() ||
        named.getDeclContext()->getDeclKind() != clang::Decl::LinkageSpec ||
        parsed.in_project(named.getLocation()) ||
        parsed.preprocessor.isMacroDefined("__KERNFIT_BUILTIN_TOOLKIT"))
      return;
    const llvm::StringRef name = identifier_of(named);
    const llvm::StringRef header = llvm::sys::path::filename(
        sources_.getFilename(sources_.getExpansionLoc(named.getCanonicalDecl()->getLocation())));
    if (llvm::is_contained(facts.absent_on_host, header))
      refuse(sources_.getExpansionLoc(at), formatted("'{0}' is not declared; include <{1}>",
                                                     name == "__assert_fail" ? "assert" : name, header));
  }

  // Libraries are read for the device, so their macros may have chosen code that the host does not see.
  bool is_surely_for_device(const FunctionDecl& callee, SourceLocation at) const {
    if ((callee.isConstexpr() || caller_.decl->isConstexpr()) && !surely_lacks(flags.relaxed_constexpr))
      return false;
    if (passes_through_library_macro(at, sources_) || (caller_.device && has_checks_turned_off()))
      return false;
    if (parsed.in_project(callee.getFirstDecl()->getLocation())) return true;
    const llvm::StringRef name = identifier_of(callee);
    if (name == "__syncthreads") return true;
    if (is_modelled(callee) || name.empty()) return false;
    if (!callee.getDeclContext()->getRedeclContext()->isTranslationUnit())
      return base::starts_with_any(callee.getQualifiedNameAsString(), {"cooperative_groups::", "nvcuda::"});
    // The host's library may have a function that the toolkit declares again for the device.
    return base::starts_with_any(name, {"__", "atomic", "tex", "surf", "curand_"}) ||
           llvm::all_of(parsed.ast.getTranslationUnitDecl()->lookup(callee.getDeclName()),
                        [](const clang::NamedDecl* other) {
                          return other->getAsFunction() && !classify(*other->getAsFunction()).host &&
                                 has_mark(*other->getAsFunction()->getFirstDecl(), "device");
                        });
  }

  // A pragma does that for the next function, and is mostly hidden in a macro.
  bool has_checks_turned_off() const {
    const llvm::StringRef file =
        sources_.getBufferData(sources_.getFileID(sources_.getExpansionLoc(caller_.decl->getLocation())));
    return file.contains_insensitive("exec_check_disable") || file.contains_insensitive("warning_disable");
  }

  bool is_surely_for_host(const FunctionDecl& function) const {
    if (clang::isLambdaCallOperator(&function)) return false;
    if (parsed.in_project(function.getFirstDecl()->getLocation())) return true;
    if (is_modelled(function) || parsed.preprocessor.isMacroDefined("__KERNFIT_BUILTIN_TOOLKIT"))
      return false;
    // Libraries are read without -rdc, under which a kernel may call CUB's device-wide algorithms.
    if (!surely_whole_program() && llvm::StringRef(function.getQualifiedNameAsString()).starts_with("cub::"))
      return false;
    const llvm::StringRef name = identifier_of(function);
    if (base::starts_with_any(name, {"_mm_", "_mm256_", "_mm512_"})) return true;
    // Older toolkits have cudaDeviceSynchronize on the device too, so it is left to removed-api.
    if (name.starts_with("_") || name == "cudaDeviceSynchronize" ||
        function.getOverloadedOperator() == clang::OO_New)
      return false;
    if (function.isCXXClassMember())
      return identifier_of(*llvm::cast<CXXRecordDecl>(function.getDeclContext())) != "initializer_list";
    if (function.isConstexpr())
      return function.getPrimaryTemplate() && !llvm::is_contained({"move", "forward", "pow"}, name);
    // The toolkit declares some standard functions again, in ways that Clang may not connect with the first.
    return name.empty() ||
           llvm::none_of(parsed.ast.getTranslationUnitDecl()->lookup(function.getDeclName()),
                         [](const clang::NamedDecl* other) {
                           return other->getAsFunction() && classify(*other->getAsFunction()).device;
                         });
  }

  // Names with C linkage may be those of nvcc's own library, or of a host such as OptiX.
  bool is_in_another_file(const FunctionDecl& function) const {
    if (!surely_whole_program() || flags.device_only || llvm::any_of(parsed.problems, is_missing_header))
      return false;
    const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    const FunctionDecl& written = pattern ? *pattern : function;
    return !function.isDefined() && !written.isDefined() && !(method && method->isVirtual()) &&
           parsed.in_project(written.getFirstDecl()->getLocation()) &&
           !(written.isExternC() && base::starts_with_any(identifier_of(written), {"_", "cu", "vprintf"})) &&
           !written.hasAttr<clang::AsmLabelAttr>();
  }

  void visit_name(const clang::ValueDecl& named, SourceLocation at, bool as_value) {
    if (const auto* function = dyn_cast<FunctionDecl>(&named))
      return caller_.host ? refer_to(*function) : check_call(*function, at);
    check_header_of(named, at);
    const auto* variable = dyn_cast<VarDecl>(&named);
    if (!variable || !on_device_ || folded_ || !is_host_variable(*variable)) return;
    const clang::QualType type = parsed.ast.getBaseElementType(variable->getType());
    const bool is_const = type.isConstQualified() && !type.isVolatileQualified();
    const VarDecl* initialised = variable->getInitializingDeclaration();
    const bool has_value = is_const && (initialised && initialised->hasInit()
                                            ? !needs_code_to_initialise(*initialised)
                                            : variable->getTemplateInstantiationPattern() != nullptr);
    if (has_value && as_value) return;
    const char* format =
        !is_const
            ? "device code uses the host variable '{0}'; pass it as an argument, or declare it __device__"
        : !has_value ? "device code uses the host constant '{0}', whose value is not known while compiling; "
                       "pass it as an argument"
        : variable->getType()->isArrayType()
            ? "device code uses the host array '{0}'; declare it __constant__"
            : "device code needs the address of the host constant '{0}'; copy it to a local variable, or "
              "declare it __device__";
    body_->when_emitted.push_back({at, formatted(format, variable->getName())});
  }

  void check_lambda(const clang::LambdaExpr& lambda) {
    const FunctionDecl& body = *lambda.getCallOperator();
    if (pass.host || (!has_mark(body, "device") && !has_mark(body, "host"))) return;
    if (surely_lacks(flags.extended_lambda))
      refuse(lambda.getBeginLoc(),
             "a lambda is declared __device__ or __host__; build with --extended-lambda");
    if (const char* fault = has_mark(body, "device") && caller_.host && !has_inferred_space(*caller_.decl) &&
                                    !flags.device_only
                                ? fault_of_extended_lambda(lambda)
                                : nullptr)
      refuse(lambda.getBeginLoc(), formatted("a __device__ lambda in host code {0}", fault));
  }

  void check_launches() {
    llvm::DenseSet<const clang::CallExpr*> launched;
    for (const Launch& launch : launches_in(caller_.decl->getBody())) {
      launched.insert(launch.call);
      const FunctionDecl* callee = launch.call->getDirectCallee();
      if (callee && !is_kernel(*callee) && !has_inferred_space(*callee) && !is_modelled(*callee))
        refuse(launch.call->getExprLoc(),
               formatted("'{0}' is launched, and is not __global__", callee->getNameAsString()));
      else if (on_device_ && surely_whole_program())
        refuse_on_device(launch.call->getExprLoc(), "device code launches a kernel; build with -rdc=true");
    }
    for (const clang::CallExpr* call : kernel_calls_)
      if (!launched.contains(call))
        refuse(call->getExprLoc(), formatted("kernel '{0}' is called without <<<grid, block>>>",
                                             call->getDirectCallee()->getNameAsString()));
  }

  const clang::SourceManager& sources_;
  std::unordered_map<const FunctionDecl*, Body> bodies_;
  bool is_for_gcc_ = false;  // nvcc surely compiles this file by itself, with GCC for the host

  // Of the function that is being read.
  Function caller_;
  Body* body_ = nullptr;
  bool on_device_ = false;  // this is how the device pass compiles it
  bool on_host_ = false;    // this is how the host pass reads it
  std::vector<const clang::CallExpr*> kernel_calls_;
  bool has_launch_ = false;

  // Of the code that is being visited.
  bool folded_ = false;  // the compiler works out its value
  bool may_not_run_ = false;
};

}  // namespace

// After an error, a specifier may have been lost with the macro that holds it. What a model lacks in the body
// of a host function costs only that function.
void check_execution_spaces(Parsed& parsed, const Pass& pass, const PassFacts& facts,
                            const flags::CompileFlags& flags) {
  const auto is_in_function = [&](const Problem& problem) {
    return llvm::any_of(parsed.functions,
                        [&](const Function& function) { return is_in_body(problem.at, function); });
  };
  if (!llvm::all_of(parsed.problems, is_missing_header) || !llvm::all_of(parsed.unmodelled, is_in_function))
    return;
  const Restrictions restrictions{parsed, pass, facts, flags};
  if (!pass.host) check_declarations(restrictions);
  Checker(restrictions).check();
}

}  // namespace kernfit::frontend
