#include "frontend/passes/restrictions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>

#include "base/error.h"
#include "base/files.h"
#include "frontend/parser/file_system.h"
#include "frontend/parser/functions.h"

namespace kernfit::frontend {
namespace {

using clang::CXXRecordDecl;
using clang::FunctionDecl;
using clang::QualType;
using clang::VarDecl;
using llvm::dyn_cast;

constexpr unsigned kErrorId = clang::diag::err_ref_bad_target;
constexpr size_t kMostErrors = 1000;
constexpr int64_t kConstantBytes = 64 << 10;

// A library's body is not read, and is taken to be empty.
bool has_statements(const FunctionDecl& function) {
  const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>(function.getBody());
  return body && !body->body_empty();
}

// The programming guide's "empty constructor", which the device need not run.
bool is_empty_construction(const clang::Expr& init) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(init.IgnoreImplicit());
  if (!made || made->getNumArgs() > 0 || made->getConstructor()->getParent()->isDynamicClass()) return false;
  const auto* definition =
      llvm::cast_or_null<clang::CXXConstructorDecl>(made->getConstructor()->getDefinition());
  return !definition || (!has_statements(*definition) &&
                         llvm::all_of(definition->inits(), [](const clang::CXXCtorInitializer* member) {
                           return is_empty_construction(*member->getInit());
                         }));
}

bool has_destructor_to_run(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor()) return false;
  const clang::CXXDestructorDecl* destructor = record->getDestructor();
  return record->isInStdNamespace() || (destructor && has_statements(*destructor)) ||
         llvm::any_of(record->fields(),
                      [](const clang::FieldDecl* field) { return has_destructor_to_run(field->getType()); });
}

// nvcc works out abs(-1), which Clang does not.
bool may_be_constant_to_nvcc(const clang::Stmt* code, const Restrictions& restrictions) {
  if (!code) return false;
  const clang::NamedDecl* named = nullptr;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(code)) named = name->getDecl();
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(code)) named = made->getConstructor();
  return (named &&
          (restrictions.is_modelled(*named) || llvm::StringRef(named->getNameAsString()).ends_with("abs"))) ||
         llvm::any_of(code->children(),
                      [&](const clang::Stmt* child) { return may_be_constant_to_nvcc(child, restrictions); });
}

llvm::StringRef specifiers_of(const FunctionDecl& function) {
  const Function sides = classify(function);
  return !sides.device ? "__host__" : sides.host ? "__host__ __device__" : "__device__";
}

bool is_written_with(const clang::Decl& decl, llvm::StringRef mark) {
  return llvm::any_of(decl.specific_attrs<clang::AnnotateAttr>(), [&](const clang::AnnotateAttr* attribute) {
    return attribute->getAnnotation() == mark && !attribute->isInherited();
  });
}

// What a kernel cannot be or have; null if this one has none of it.
const char* fault_of_kernel(const FunctionDecl& kernel) {
  if (kernel.getDeclaredReturnType()->getContainedAutoType() ||
      (!kernel.getReturnType()->isDependentType() && !kernel.getReturnType()->isVoidType()))
    return "must return void";
  if (kernel.isCXXClassMember()) return "cannot be a member of a class";
  if (kernel.isConstexpr()) return "cannot be constexpr";
  if (kernel.isVariadic()) return "cannot take `...`";
  if (kernel.getExceptionSpecSourceRange().isValid()) return "cannot have an exception specification";
  if (kernel.getFriendObjectKind() && kernel.doesThisDeclarationHaveABody())
    return "cannot be defined in a friend declaration";
  if (has_mark(kernel, "device") || has_mark(kernel, "host")) return "cannot also be __host__ or __device__";
  if (const clang::FunctionTemplateDecl* generic = kernel.getDescribedFunctionTemplate())
    for (const clang::NamedDecl* parameter : generic->getTemplateParameters()->asArray().drop_back())
      if (parameter->isParameterPack()) return "can have a pack only as its last template parameter";
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const QualType type = parameter->getOriginalType();
    if (type->isDependentType()) continue;
    if (type->isRValueReferenceType()) return "cannot take an rvalue reference";
    if (const CXXRecordDecl* record = type->getAsCXXRecordDecl();
        record && record->isInStdNamespace() && record->getName() == "initializer_list")
      return "cannot take a std::initializer_list";
    if (clang::ASTContext::hasSameType(type, kernel.getASTContext().getBuiltinVaListType()))
      return "cannot take a va_list";
    if (has_mark(*parameter, "grid_constant") && !type.isConstQualified())
      return "must declare its __grid_constant__ parameter const";
  }
  return nullptr;
}

// nvcc writes a kernel's template arguments into a stub at the top level, so they need names there.
class TemplateArguments {
 public:
  explicit TemplateArguments(const Parsed& parsed) : parsed_(parsed) {}

  // What the first that has no such name is; null if all have one.
  const char* fault(llvm::ArrayRef<clang::TemplateArgument> arguments) {
    for (const clang::TemplateArgument& argument : arguments) {
      const char* found = argument.getKind() == clang::TemplateArgument::Pack
                              ? fault(argument.getPackAsArray())
                          : argument.getKind() == clang::TemplateArgument::Type ? fault(argument.getAsType())
                                                                                : nullptr;
      if (found) return found;
    }
    return nullptr;
  }

 private:
  const char* fault(QualType type) {
    const clang::TagDecl* tag = type.getNonReferenceType()->getPointeeOrArrayElementType()->getAsTagDecl();
    if (!tag) return nullptr;
    if (const auto known = faults_.find(tag); known != faults_.end()) return known->second;
    const char* found = parsed_.in_project(tag->getLocation()) ? own_fault(*tag) : nullptr;
    if (const auto* made = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag); made && !found)
      found = fault(made->getTemplateArgs().asArray());
    return faults_[tag] = found;
  }

  static const char* own_fault(const clang::TagDecl& tag) {
    const auto* around = llvm::dyn_cast_or_null<FunctionDecl>(tag.getParentFunctionOrMethod());
    if (around && classify(*around).device) return nullptr;
    if (const auto* record = dyn_cast<CXXRecordDecl>(&tag); record && record->isLambda())
      return has_mark(*record->getLambdaCallOperator(), "device")
                 ? nullptr
                 : "a lambda of the host; declare it `[=] __device__`, and build with --extended-lambda";
    if (around) return "a type that is local to a host function; move the type out of it";
    if (tag.getAccess() == clang::AS_private || tag.getAccess() == clang::AS_protected)
      return "a private or protected type; make the type public";
    return tag.hasNameForLinkage() ? nullptr : "a type that has no name";
  }

  const Parsed& parsed_;
  llvm::DenseMap<const clang::TagDecl*, const char*> faults_;
};

class Checker : Restrictions {
 public:
  explicit Checker(const Restrictions& restrictions) : Restrictions(restrictions), arguments_(parsed) {}

  // Goes into neither functions nor instantiations.
  void visit(const clang::Decl* decl) {
    if (const auto* befriending = dyn_cast<clang::FriendDecl>(decl)) decl = befriending->getFriendDecl();
    if (const auto* generic = llvm::dyn_cast_or_null<clang::TemplateDecl>(decl))
      decl = generic->getTemplatedDecl();
    if (!decl || decl->isInvalidDecl() || decl->isImplicit()) return;
    if (facts.like_host && !flags.device_only && !parsed.embedding) check_specialization(*decl);
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) return check_function(*function);
    if (const auto* variable = dyn_cast<VarDecl>(decl)) return check_variable(*variable);
    if (const auto* context = dyn_cast<clang::DeclContext>(decl))
      for (const clang::Decl* member : context->noload_decls()) visit(member);
  }

  void check_instance(const Function& function) {
    const FunctionDecl& decl = *function.decl;
    if (decl.isDependentContext() || decl.isInvalidDecl()) return;
    if (function.kernel) check_parameter_bytes(decl);
    if (!decl.isTemplateInstantiation()) return;
    check_function(decl);
    if (const auto* given = function.kernel ? decl.getTemplateSpecializationArgs() : nullptr)
      if (const char* fault = arguments_.fault(given->asArray()))
        refuse(parsed.in_project(decl.getPointOfInstantiation()) ? decl.getPointOfInstantiation()
                                                                 : decl.getLocation(),
               formatted("kernel '{0}' is instantiated with {1}", decl.getNameAsString(), fault));
  }

 private:
  void check_function(const FunctionDecl& function) {
    const clang::SourceLocation at = function.getLocation();
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    if (method && method->isVirtual()) check_overrides(*method);
    const auto name = [&] { return function.getNameAsString(); };
    if (function.getExceptionSpecType() == clang::EST_Dynamic && is_surely_cxx17())
      refuse(at, formatted("'{0}' lists what it throws, which C++17 forbids; remove the list", name()));
    if (facts.like_host && !flags.device_only && !parsed.embedding && redefines_host_math(function))
      refuse(at, formatted("'{0}' is defined by nvcc too; remove it, or put it under #ifndef __CUDACC__",
                           name()));
    if (is_kernel(function)) {
      if (const char* fault = fault_of_kernel(function))
        refuse(at, formatted("kernel '{0}' {1}", name(), fault));
      if (function.getTemplatedKind() == FunctionDecl::TK_NonTemplate && !is_written_with(function, "global"))
        refuse(at, formatted("kernel '{0}' is declared here without __global__", name()));
    } else if (!function.isFunctionTemplateSpecialization()) {
      if (has_mark(function, "launch_bounds"))
        refuse(at, formatted("'{0}' has __launch_bounds__, and is not a kernel", name()));
      for (const clang::ParmVarDecl* parameter : function.parameters())
        if (has_mark(*parameter, "grid_constant"))
          refuse(at, formatted("'{0}' has a __grid_constant__ parameter, and is not a kernel", name()));
    }
  }

  // For the host pass alone, crt/math_functions.hpp defines these, which the C library lacks.
  bool redefines_host_math(const FunctionDecl& function) const {
    if (!function.getIdentifier() || !function.doesThisDeclarationHaveABody() ||
        parsed.in_project(function.getFirstDecl()->getLocation()) ||
        function.isFunctionTemplateSpecialization())
      return false;
    llvm::StringRef name = function.getName();
    const auto is_defined = [&] {
      return llvm::is_contained(
          {"min", "max", "rsqrt", "rcbrt", "erfinv", "erfcinv", "erfcx", "normcdf", "normcdfinv"}, name);
    };
    return is_defined() || (name.consume_back("f") && is_defined());
  }

  bool is_surely_cxx17() const {
    const llvm::StringRef standard = flags.standard;
    return !flags.windows &&
           (standard.ends_with("++17") || standard.contains("++2") ||
            (standard.empty() && flags.switches_known && pass.toolkit >= catalog::Version{13}));
  }

  void check_overrides(const clang::CXXMethodDecl& method) {
    if (method.getParentFunctionOrMethod() || method.isConstexpr()) return;
    for (const clang::CXXMethodDecl* base : method.overridden_methods())
      if (!base->isImplicit() && !is_modelled(*base) && specifiers_of(*base) != specifiers_of(method))
        refuse(method.getFirstDecl()->getLocation(),
               formatted("'{0}' is {1}, and overrides '{2}', which is {3}; declare them alike",
                         method.getNameAsString(), specifiers_of(method), base->getQualifiedNameAsString(),
                         specifiers_of(*base)));
  }

  void check_parameter_bytes(const FunctionDecl& kernel) {
    const bool is_recent = pass.built.lowest().value_or(pass.target).capability >= 70 &&
                           (!pass.toolkit || *pass.toolkit >= catalog::Version{12, 1});
    const int64_t limit = is_recent ? 32764 : 4096;
    int64_t bytes = 0;
    for (const clang::ParmVarDecl* parameter : kernel.parameters())
      if (!parameter->getType()->isReferenceType()) bytes += size_of(*parameter);
    if (bytes > limit)
      refuse(
          kernel.getLocation(),
          formatted("the parameters of kernel '{0}' take {1} bytes, and {2} are allowed{3}; pass a pointer "
                    "to device memory",
                    kernel.getNameAsString(), bytes, limit, is_recent ? "" : " before sm_70 and CUDA 12.1"));
  }

  int64_t size_of(const VarDecl& variable) const {
    return parsed.ast.getTypeSizeInCharsIfKnown(variable.getType())
        .value_or(clang::CharUnits())
        .getQuantity();
  }

  void check_variable(const VarDecl& variable) {
    const llvm::StringRef space = memory_space(variable);
    if (space.empty() || variable.isTemplated()) return;
    const auto refuse_as = [&](llvm::StringRef fault) {
      refuse(variable.getLocation(), formatted("'{0}' is {1}, and {2}", variable.getName(), space, fault));
    };
    if (variable.isStaticDataMember()) return refuse_as("cannot be a member of a class");
    if (space == "__managed__" && variable.getType().isConstQualified()) refuse_as("cannot be const");
    if (variable.isInline() && variable.isExternallyVisible() && surely_whole_program())
      refuse_as("inline; make it static, or build with -rdc=true");
    if (!variable.isThisDeclarationADefinition()) return;
    if (variable.getPreviousDecl() && space != "__shared__" && surely_whole_program() && !flags.device_only)
      refuse_as("its `extern` declaration has defined it already; remove that, or build with -rdc=true");
    if (space == "__shared__" && variable.hasInit() &&
        !llvm::isa<clang::CXXConstructExpr>(variable.getInit()->IgnoreImplicit()))
      refuse_as("cannot have an initializer; assign it from one thread");
    else if (has_destructor_to_run(variable.getType()) ||
             (needs_code_to_initialise(variable) && !is_empty_construction(*variable.getInit())))
      refuse_as(
          "needs code to initialize or destroy it; give it a constant value, or set it with "
          "cudaMemcpyToSymbol");
    if (space != "__managed__" && variable.hasInit()) check_addresses(*variable.getInit());
    // The host gets a copy of the variable, without its initializer.
    if (const CXXRecordDecl* record = variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
        record && record->hasDefinition() && !record->hasDefaultConstructor() &&
        parsed.in_project(record->getLocation()) && space != "__managed__" &&
        !parsed.ast.getBaseElementType(variable.getType()).isConstQualified() && !flags.device_only)
      refuse_as("its type has no default constructor; add one, or make the variable const");
    if (space != "__constant__" || !variable.isExternallyVisible()) return;
    const int64_t before = std::exchange(constant_bytes_, constant_bytes_ + size_of(variable));
    if (before <= kConstantBytes && constant_bytes_ > kConstantBytes)
      refuse_as(formatted("brings this file's constant memory to {0} bytes, where {1} are allowed",
                          constant_bytes_, kConstantBytes));
  }

  // In the initializer of a variable of the device.
  void check_addresses(const clang::Expr& value) {
    if (const auto* list = dyn_cast<clang::InitListExpr>(&value))
      for (const clang::Expr* item : list->inits())
        if (item) check_addresses(*item);
    if (!value.getType()->isPointerType()) return;
    const clang::Expr* target = value.IgnoreParenCasts();
    const auto* address = dyn_cast<clang::UnaryOperator>(target);
    const bool is_taken = address && address->getOpcode() == clang::UO_AddrOf;
    const auto* name =
        dyn_cast<clang::DeclRefExpr>(is_taken ? address->getSubExpr()->IgnoreParens() : target);
    if (!name || !parsed.in_project(name->getDecl()->getLocation())) return;
    const auto* function = dyn_cast<FunctionDecl>(name->getDecl());
    const auto* variable = dyn_cast<VarDecl>(name->getDecl());
    if (function
            ? !classify(*function).device && !function->isConstexpr() &&
                  function->getTemplateSpecializationKind() != clang::TSK_ExplicitSpecialization
            : variable && (is_taken || variable->getType()->isArrayType()) && is_host_variable(*variable))
      refuse(
          name->getLocation(),
          formatted("a variable of the device holds the address of the host's '{0}'; declare that __device__",
                    name->getDecl()->getNameAsString()));
  }

  // Visual C++ and Clang take one inside its class.
  void check_specialization(const clang::Decl& decl) {
    if (flags.windows || !decl.getLexicalDeclContext()->isRecord() || decl.getFriendObjectKind()) return;
    const auto* function = dyn_cast<FunctionDecl>(&decl);
    const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl);
    if (function ? function->getDependentSpecializationInfo() ||
                       function->getTemplateSpecializationKind() == clang::TSK_ExplicitSpecialization
                 : record && record->isExplicitSpecialization() &&
                       !llvm::isa<clang::ClassTemplatePartialSpecializationDecl>(record))
      refuse(decl.getLocation(),
             "an explicit specialization stands inside its class; move it behind the class");
  }

  TemplateArguments arguments_;
  int64_t constant_bytes_ = 0;
};

}  // namespace

void Restrictions::refuse(clang::SourceLocation at, std::string message) const {
  if (!parsed.in_project(at) || is_inside(at, facts.doubtful_guards, parsed) ||
      parsed.problems.size() >= kMostErrors ||
      llvm::any_of(parsed.problems, [&](const Problem& known) { return known.at == at; }))
    return;
  parsed.problems.push_back(nvcc_error(std::move(message), at, parsed));
}

bool Restrictions::is_modelled(const clang::Decl& decl) const {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  return decl.getLocation().isInvalid() ||
         base::is_within(sources.getFilename(sources.getExpansionLoc(decl.getLocation())), kBuiltinRoot);
}

// threadIdx and its kin are constants of the toolkit's, with no specifier.
bool Restrictions::is_host_variable(const VarDecl& variable) const {
  if (!variable.isFileVarDecl() || variable.isInvalidDecl() || !memory_space(variable).empty() ||
      variable.getType()->isReferenceType())
    return false;
  if (const CXXRecordDecl* record = variable.getType()->getAsCXXRecordDecl();
      record && llvm::is_contained({"texture", "surface"}, record->getName()))
    return false;
  return parsed.in_project(variable.getLocation()) ||
         (!variable.getType().isConstant(parsed.ast) && !is_modelled(variable));
}

bool Restrictions::needs_code_to_initialise(const VarDecl& variable) const {
  const clang::Expr* init = variable.getInit();
  return init && !init->isValueDependent() && !init->containsErrors() &&
         !variable.hasConstantInitialization() &&
         !init->isConstantInitializer(parsed.ast, variable.getType()->isReferenceType()) &&
         !variable.evaluateValue() && !may_be_constant_to_nvcc(init, *this);
}

llvm::StringRef memory_space(const VarDecl& variable) {
  if (!variable.getMostRecentDecl()->hasAttrs()) return "";
  for (const llvm::StringRef space : {"__shared__", "__constant__", "__managed__", "__device__"})
    if (has_mark(*variable.getMostRecentDecl(), space.trim('_'))) return space;
  return "";
}

void check_declarations(const Restrictions& restrictions) {
  Checker checker(restrictions);
  for (const clang::Decl* decl : restrictions.parsed.declarations) checker.visit(decl);
  for (const Function& function : restrictions.parsed.functions) checker.check_instance(function);
}

Problem nvcc_error(std::string message, clang::SourceLocation at, const Parsed& parsed) {
  return {kErrorId, std::move(message), "", at, parsed.locate(at)};
}

bool is_nvcc_error(const Problem& problem) { return problem.id == kErrorId; }

}  // namespace kernfit::frontend
