#include "rules/precision/float_type.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include "analysis/splice.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// `real` in `const real* values[4]`.
TypeLoc innermost_type(const TypeSourceInfo* info) {
  TypeLoc type = info ? info->getTypeLoc() : TypeLoc();
  while (type && type.getNextTypeLoc()) type = type.getNextTypeLoc();
  return type;
}

// The declaration or cast that spells the type of an expression.
TypeLoc written_type(const Expr& whole) {
  const Expr* expr = whole.IgnoreParenImpCasts();
  const TypeSourceInfo* info = nullptr;
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expr)) return written_type(*element->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(expr)) return written_type(*unary->getSubExpr());
  if (const auto* call = dyn_cast<CallExpr>(expr)) return written_type(*call->getCallee());
  if (const auto* cast = dyn_cast<ExplicitCastExpr>(expr)) info = cast->getTypeInfoAsWritten();
  if (const auto* decl = dyn_cast_or_null<DeclaratorDecl>(expr->getReferencedDeclOfCallee()))
    info = decl->getTypeSourceInfo();
  return innermost_type(info);
}

// The variable, parameter or function that a conversion is made for.
const DeclaratorDecl* destination_of(const ImplicitCastExpr& conversion, const Body& body) {
  const Expr* value = &conversion;
  const Stmt* user = body.parent(*value);
  for (; isa_and_nonnull<FullExpr, MaterializeTemporaryExpr>(user); user = body.parent(*user))
    value = cast<Expr>(user);
  if (const VarDecl* variable = body.initialised_by(*value)) return variable;
  if (isa_and_nonnull<ReturnStmt>(user)) return &body.function();
  const auto* call = dyn_cast_or_null<CallExpr>(user);
  if (!call || !call->getDirectCallee() || isa<CXXOperatorCallExpr>(call)) return nullptr;
  for (const auto [parameter, argument] : llvm::zip(call->getDirectCallee()->parameters(), call->arguments()))
    if (argument == value) return parameter;
  return nullptr;
}

// Calls `visit` with each named type parameter in whose scope the function stands, and its argument.
void type_parameters(const FunctionDecl& function,
                     llvm::function_ref<void(const NamedDecl&, QualType)> visit) {
  const auto pair_up = [&](const TemplateParameterList& parameters,
                           llvm::ArrayRef<TemplateArgument> arguments) {
    for (const auto [parameter, argument] : llvm::zip(parameters, arguments))
      if (argument.getKind() == TemplateArgument::Type && parameter->getIdentifier() &&
          !parameter->isImplicit())
        visit(*parameter, argument.getAsType());
  };
  for (const DeclContext* scope = &function; scope; scope = scope->getParent()) {
    if (const auto* made = dyn_cast<FunctionDecl>(scope); made && made->getPrimaryTemplate()) {
      // The definition may name its parameters otherwise than the first declaration does.
      const FunctionDecl* pattern = made->getTemplateInstantiationPattern();
      if (pattern && pattern->getDescribedFunctionTemplate())
        pair_up(*pattern->getDescribedTemplateParams(), made->getTemplateSpecializationArgs()->asArray());
    } else if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(scope)) {
      const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern();
      if (pattern && pattern->getDescribedTemplateParams())
        pair_up(*pattern->getDescribedTemplateParams(), record->getTemplateInstantiationArgs().asArray());
    }
  }
}

// What a type parameter is in each instantiation of the function.
std::vector<QualType> arguments_of(llvm::StringRef name, const Body& body) {
  std::vector<QualType> arguments;
  for (const frontend::Function& other : body.parsed().functions)
    if (other.decl->getBody()->getBeginLoc() == body.function().getBody()->getBeginLoc())
      type_parameters(*other.decl, [&](const NamedDecl& parameter, QualType value) {
        if (parameter.getName() == name) arguments.push_back(value);
      });
  return arguments;
}

}  // namespace

bool is_generic_in_types(const FunctionDecl& function) {
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  for (const DeclContext* scope = pattern ? pattern : &function; scope; scope = scope->getParent())
    if (const TemplateParameterList* parameters = cast<Decl>(scope)->getDescribedTemplateParams())
      if (!llvm::all_of(*parameters, llvm::IsaPred<NonTypeTemplateParmDecl>)) return true;
  return false;
}

FloatTypeFinder::FloatTypeFinder(const Body& body) : body_(body) {
  const FunctionDecl* pattern = body.function().getTemplateInstantiationPattern();
  walk(pattern ? pattern->getBody() : nullptr, [&](const Stmt& stmt) {
    if (const auto* expr = dyn_cast<Expr>(&stmt); expr && expr->isTypeDependent())
      dependent_.insert(expr->getSourceRange());
    return true;
  });
}

// `typedef double real;` stands in a branch that the preprocessor skipped, so only the text shows it.
bool FloatTypeFinder::is_double_elsewhere(llvm::StringRef name, SourceLocation definition) const {
  const SourceManager& sources = body_.ast().getSourceManager();
  const FileID file = sources.getFileID(sources.getExpansionLoc(definition));
  if (!sources.getFileEntryRefForID(file)) return true;  // a flag defines it
  const llvm::StringRef text = sources.getBufferData(file);
  for (size_t at = text.find("double"); at != llvm::StringRef::npos; at = text.find("double", at + 1)) {
    const llvm::StringRef line =
        text.slice(text.find_last_of("\r\n", at) + 1, text.find_first_of("\r\n", at));
    if (line.contains(name) &&
        (line.contains("typedef") || line.contains("using") || line.contains("define")))
      return true;
  }
  return false;
}

// The function's own type parameter that a type is, perhaps through aliases. Otherwise empty.
llvm::StringRef FloatTypeFinder::parameter_behind(QualType type) const {
  llvm::StringRef found;
  for (QualType previous; type != previous && found.empty();
       previous = std::exchange(type, type.getSingleStepDesugaredType(body_.ast()))) {
    const auto* argument = dyn_cast<SubstTemplateTypeParmType>(type.getTypePtr());
    // The T of a library's acc_type<T> is not ours, though it may have the same name.
    if (!argument || !body_.parsed().in_project(argument->getReplacedParameter()->getLocation())) continue;
    type_parameters(body_.function(), [&](const NamedDecl& parameter, QualType value) {
      if (is_narrow_float(value) && parameter.getName() == argument->getReplacedParameter()->getName())
        found = parameter.getName();
    });
  }
  return found;
}

bool FloatTypeFinder::is_double_in_another_instantiation(QualType type) const {
  const llvm::StringRef parameter = parameter_behind(type);
  return !parameter.empty() && llvm::any_of(arguments_of(parameter, body_), is_double);
}

std::optional<FloatType> FloatTypeFinder::named_by_type(QualType type) const {
  const llvm::StringRef parameter = parameter_behind(type);
  auto generic = parameter.empty() ? std::nullopt : of_parameter(parameter);
  if (!parameter.empty() && (!generic || generic->with_half)) return generic;
  if (!is_float(type)) return FloatType{.with_half = true};
  for (QualType previous; type != previous;
       previous = std::exchange(type, type.getSingleStepDesugaredType(body_.ast()))) {
    if (generic && isa<SubstTemplateTypeParmType>(type.getTypePtr())) return generic;
    const auto* alias = dyn_cast<TypedefType>(type.getTypePtr());
    const TypedefNameDecl* decl = alias ? alias->getDecl() : nullptr;
    if (!decl || !body_.parsed().in_project(decl->getLocation()) || decl->getName().contains("32")) continue;
    const DeclContext* scope = decl->getDeclContext();
    const bool visible = scope->Encloses(&body_.function());
    if (!visible && (!scope->isFileContext() || decl->isInAnonymousNamespace())) continue;
    const TypeLoc underlying = decl->getTypeSourceInfo()->getTypeLoc();
    const bool indirect = !underlying.getAs<BuiltinTypeLoc>() || underlying.getBeginLoc().isMacroID();
    return FloatType{visible ? decl->getNameAsString() : decl->getQualifiedNameAsString(),
                     indirect || is_double_elsewhere(decl->getName(), decl->getLocation())};
  }
  return std::nullopt;
}

std::optional<FloatType> FloatTypeFinder::named_by_macro(const Expr& expr) const {
  const auto* conversion = dyn_cast<ImplicitCastExpr>(&expr);
  const bool narrows = conversion && conversion->getCastKind() == CK_FloatingCast;
  const DeclaratorDecl* destination = narrows ? destination_of(*conversion, body_) : nullptr;
  const TypeLoc type = destination ? innermost_type(destination->getTypeSourceInfo()) : written_type(expr);
  if (!type || !type.getBeginLoc().isMacroID() || !is_float(type.getType()) ||
      !body_.parsed().in_project(type.getBeginLoc()))
    return std::nullopt;
  const auto extent = extent_of(type.getSourceRange(), body_.parsed());
  const llvm::StringRef name = extent ? text_of(*extent, body_.parsed()) : "";
  if (!isValidAsciiIdentifier(name) || name == "float" || name.contains("32")) return std::nullopt;
  const SourceLocation definition = body_.ast().getSourceManager().getSpellingLoc(type.getBeginLoc());
  return FloatType{name.str(), is_double_elsewhere(name, definition)};
}

std::optional<FloatType> FloatTypeFinder::of_dependent(const Expr& expr) const {
  if (!parameter_behind(expr.getType()).empty()) return std::nullopt;
  const Decl* decl = isa<DeclRefExpr, MemberExpr>(expr) ? expr.getReferencedDeclOfCallee() : nullptr;
  const auto extent = extent_of(expr.getSourceRange(), body_.parsed());
  if (extent && isa_and_nonnull<ValueDecl>(decl) && is_float(cast<ValueDecl>(decl)->getType()))
    return FloatType{"decltype(" + text_of(*extent, body_.parsed()).str() + ")", true};
  std::optional<FloatType> first;
  type_parameters(body_.function(), [&](const NamedDecl& parameter, QualType value) {
    if (!first && is_narrow_float(value)) first = of_parameter(parameter.getName());
  });
  return first;
}

// Where T is also a half type, T(0.1) would compute in half, and T(1e-8) is zero. Float is the type for that,
// unless T is double as well. PyTorch has a name for the type that suits all three.
std::optional<FloatType> FloatTypeFinder::of_parameter(llvm::StringRef name) const {
  const std::vector<QualType> arguments = arguments_of(name, body_);
  const auto half =
      llvm::find_if(arguments, [](QualType type) { return is_narrow_float(type) && !is_float(type); });
  if (half == arguments.end()) return FloatType{name.str(), true};
  if (llvm::none_of(arguments, is_double)) return FloatType{.with_half = true};
  const CXXRecordDecl* record = (*half)->getAsCXXRecordDecl();
  if (!record || !llvm::StringRef(record->getQualifiedNameAsString()).starts_with("c10::"))
    return std::nullopt;
  return FloatType{"at::opmath_type<" + name.str() + ">", true, true, "ATen/OpMathType.h"};
}

std::optional<FloatType> FloatTypeFinder::named(const Expr& expr) const {
  const auto precision = named_by_macro(expr);
  return precision ? precision : named_by_type(expr.getType());
}

std::optional<FloatType> FloatTypeFinder::of(llvm::ArrayRef<const Expr*> data,
                                             llvm::ArrayRef<const Expr*> stores) const {
  if (data.empty()) std::swap(data, stores);
  for (const Expr* expr : data) {
    // A half type's operators return that type, and not the T that it stands for.
    const bool is_dependent_half = !is_float(expr->getType()) && dependent_.contains(expr->getSourceRange());
    if (auto precision = is_dependent_half ? of_dependent(*expr) : std::nullopt) return precision;
    if (auto precision = named(*expr)) return precision;
  }
  // A template that computes on plain floats and stores a T means to compute in float, unless T is double
  // too.
  for (const Expr* expr : stores)
    if (!body_.function().isTemplateInstantiation() || is_double_in_another_instantiation(expr->getType()))
      if (auto precision = named(*expr); precision && precision->varies) return precision;
  bool dependent = false;
  for (const Expr* expr : data) {
    if (!dependent_.contains(expr->getSourceRange())) continue;
    if (auto precision = of_dependent(*expr)) return precision;
    dependent = true;
  }
  const auto is_plain_float = [](const Expr* store) { return isa<BuiltinType>(store->getType()); };
  if (dependent && (stores.empty() || !llvm::all_of(stores, is_plain_float))) return std::nullopt;
  return FloatType{.is_of_result = dependent};
}

}  // namespace kernfit::rules
