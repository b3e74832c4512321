#include "frontend/parser/library_requirements.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "base/text.h"

namespace kernfit::frontend {
namespace {

using clang::Expr;
using clang::FunctionDecl;
using clang::QualType;
using llvm::ArrayRef;
using llvm::dyn_cast;
using llvm::StringRef;
using Instance = clang::ClassTemplateSpecializationDecl;
using Arguments = llvm::SmallVector<const Expr*>;

// Algorithms and functors that apply an operator to two elements, unless they are given a functor.
std::optional<clang::BinaryOperatorKind> operator_of(StringRef name) {
  if (llvm::is_contained(
          {"less", "greater", "min", "max", "minimum", "maximum", "sort", "stable_sort", "sort_by_key",
           "stable_sort_by_key", "is_sorted", "nth_element", "min_element", "max_element", "minmax_element"},
          name))
    return clang::BO_LT;
  if (llvm::is_contained({"plus", "reduce", "accumulate", "inclusive_scan", "exclusive_scan", "Sum",
                          "InclusiveSum", "ExclusiveSum"},
                         name))
    return clang::BO_Add;
  if (llvm::is_contained({"equal_to", "equal", "unique", "unique_by_key", "find", "count", "remove"}, name))
    return clang::BO_EQ;
  return std::nullopt;
}

StringRef name_of(const clang::NamedDecl* decl) {
  return decl && decl->getIdentifier() ? decl->getName() : "";
}

const Instance* instance_of(QualType type) {
  return llvm::dyn_cast_or_null<Instance>(type->getAsCXXRecordDecl());
}

// Null if that argument is no type.
QualType type_at(ArrayRef<clang::TemplateArgument> arguments, size_t index) {
  const bool is_type =
      index < arguments.size() && arguments[index].getKind() == clang::TemplateArgument::Type;
  return is_type ? arguments[index].getAsType() : QualType();
}

QualType type_at(const Instance& instance, size_t index) {
  return type_at(instance.getTemplateArgs().asArray(), index);
}

// What a pointer, or an iterator that wraps one, points to. Null for any other type.
QualType element_of(QualType type) {
  if (type->isObjectPointerType()) return type->getPointeeType();
  if (type->isArrayType()) return {type->getPointeeOrArrayElementType(), 0};
  const Instance* wrapper = instance_of(type);
  if (name_of(wrapper) == "device_ptr") return type_at(*wrapper, 0);
  return name_of(wrapper).ends_with("normal_iterator") ? element_of(type_at(*wrapper, 0)) : QualType();
}

// What a sequence of the standard library or of Thrust holds. Null for any other type.
QualType item_of(QualType type) {
  const Instance* sequence = instance_of(type);
  const bool is_sequence =
      llvm::is_contained({"vector", "deque", "list", "host_vector", "device_vector"}, name_of(sequence));
  return is_sequence ? type_at(*sequence, 0) : QualType();
}

clang::DeclContextLookupResult call_operators(QualType type) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return {};
  return record->lookup(record->getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Call));
}

bool is_callable(QualType type) {
  return type->isFunctionPointerType() || type->isFunctionType() || !call_operators(type).empty();
}

// The shape of an Eigen matrix, or of an expression of matrices, whose size is fixed.
struct Matrix {
  QualType scalar;
  int64_t rows = 0;
  int64_t columns = 0;
};

std::optional<Matrix> fixed_matrix(QualType type) {
  const Instance* matrix = instance_of(type);
  if (!matrix || name_of(dyn_cast<clang::NamedDecl>(matrix->getDeclContext())) != "Eigen")
    return std::nullopt;
  // A sum has the shape of its operands. A scalar among them is a CwiseNullaryOp.
  if (name_of(matrix) == "CwiseBinaryOp") {
    const auto left = fixed_matrix(type_at(*matrix, 1));
    return left ? left : fixed_matrix(type_at(*matrix, 2));
  }
  if (name_of(matrix) == "Product") {
    const auto left = fixed_matrix(type_at(*matrix, 0)), right = fixed_matrix(type_at(*matrix, 1));
    return left && right ? std::optional(Matrix{left->scalar, left->rows, right->columns}) : std::nullopt;
  }
  if (name_of(matrix) != "Matrix") return std::nullopt;
  const auto size = [&](unsigned index) {
    return matrix->getTemplateArgs()[index].getAsIntegral().getExtValue();
  };
  if (size(1) < 0 || size(2) < 0) return std::nullopt;
  return Matrix{type_at(*matrix, 0), size(1), size(2)};
}

bool matrices_fit(const FunctionDecl& callee, QualType first, QualType second) {
  const auto left = fixed_matrix(first);
  const auto right = fixed_matrix(second);
  const clang::OverloadedOperatorKind operation = callee.getOverloadedOperator();
  if (!left || !right || (operation == clang::OO_None && !llvm::isa<clang::CXXConstructorDecl>(callee)))
    return true;
  if (operation == clang::OO_LessLess) return true;
  const bool multiplies = operation == clang::OO_Star || operation == clang::OO_StarEqual;
  return left->scalar == right->scalar &&
         (multiplies ? left->columns == right->rows
                     : left->rows * left->columns == right->rows * right->columns);
}

// A texture holds one, two or four numbers of at most 32 bits.
bool texel_fits(const FunctionDecl& callee) {
  const QualType texel = callee.getReturnType();
  const StringRef vector = name_of(texel->getAsCXXRecordDecl());
  return !base::starts_with_any(name_of(&callee), {"tex1D", "tex2D", "tex3D"}) ||
         (texel->isArithmeticType() ? callee.getASTContext().getTypeSize(texel) <= 32
                                    : !vector.ends_with("3") && !vector.starts_with("double"));
}

class Requirements {
 public:
  Requirements(const Parsed& parsed, clang::Sema& sema) : parsed_(parsed), sema_(sema) {}

  bool hold_in(const clang::Stmt* code) {
    llvm::SmallVector<const clang::Stmt*, 64> waiting = {code};
    while (!waiting.empty()) {
      const clang::Stmt* next = waiting.pop_back_val();
      if (!next) continue;
      if (!hold_at(*next)) return false;
      llvm::append_range(waiting, next->children());
    }
    return true;
  }

 private:
  bool is_unread(const FunctionDecl* callee) const {
    return callee && callee->isTemplateInstantiation() && !callee->isInvalidDecl() &&
           !parsed_.in_project(callee->getLocation());
  }

  bool hold_at(const clang::Stmt& code) {
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(&code);
        made && is_unread(made->getConstructor()))
      return hold_for(*made->getConstructor(), made->getType(), Arguments(made->arguments()),
                      made->getLocation());
    const auto* call = dyn_cast<clang::CallExpr>(&code);
    if (!call || !is_unread(call->getDirectCallee())) return true;
    Arguments arguments(call->arguments());
    const Expr* object = nullptr;
    if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(call)) {
      object = member->getImplicitObjectArgument();
    } else if (call->getDirectCallee()->isCXXInstanceMember() && !arguments.empty()) {
      object = arguments.front();
      arguments.erase(arguments.begin());
    }
    return hold_for(*call->getDirectCallee(), object ? object->IgnoreParenImpCasts()->getType() : QualType(),
                    std::move(arguments), call->getExprLoc());
  }

  // `object` is null for a function that is no member.
  bool hold_for(const FunctionDecl& callee, QualType object, Arguments arguments, clang::SourceLocation at) {
    at_ = at;
    llvm::erase_if(arguments, llvm::IsaPred<clang::CXXDefaultArgExpr>);
    if (object.isNull())
      return texel_fits(callee) && can_make(callee, arguments) && suit_algorithm(callee, arguments);
    if (arguments.size() == 1 &&
        !matrices_fit(callee, object, arguments[0]->IgnoreParenImpCasts()->getType()))
      return false;
    if (const auto matrix = fixed_matrix(object); matrix && llvm::isa<clang::CXXConstructorDecl>(callee) &&
                                                  arguments.size() > 2 &&
                                                  name_of(instance_of(object)) == "Matrix")
      return matrix->rows * matrix->columns == std::ssize(arguments);
    if (llvm::isa<clang::CXXConstructorDecl>(callee) && name_of(object->getAsCXXRecordDecl()) == "thread")
      return can_start_thread(arguments);
    const auto* owner = dyn_cast<Instance>(callee.getDeclContext());
    if (arguments.size() == 1 &&
        (llvm::isa<clang::CXXConstructorDecl>(callee) || callee.getOverloadedOperator() == clang::OO_Equal))
      if (const QualType from = item_of(arguments[0]->IgnoreParenImpCasts()->getType());
          !from.isNull() && arguments[0]->isLValue())
        return can_construct(item_of(object), {value_of(from.withConst())});
    if (!owner || !owner->isInStdNamespace())
      return !name_of(&callee).ends_with("Sum") || suit_algorithm(callee, arguments);
    return suit_container(callee, *owner, arguments);
  }

  // A thread calls its function with copies of the arguments.
  bool can_start_thread(const Arguments& arguments) {
    if (arguments.empty() || !arguments[0]->getType()->isFunctionType()) return true;
    return compiles([&] {
      llvm::SmallVector<Expr*> copies;
      for (const Expr* argument : llvm::drop_begin(arguments))
        copies.push_back(
            value_of(parsed_.ast.getSignatureParameterType(argument->getType()), clang::VK_XValue));
      return sema_.BuildCallExpr(nullptr, value_of(arguments[0]->getType()), at_, copies, at_).isUsable();
    });
  }

  bool can_make(const FunctionDecl& callee, const Arguments& arguments) {
    if (!llvm::is_contained({"make_unique", "make_shared"}, name_of(&callee)) || !callee.getPrimaryTemplate())
      return true;
    return can_construct(type_at(callee.getTemplateSpecializationArgs()->asArray(), 0), arguments);
  }

  bool suit_container(const FunctionDecl& callee, const Instance& container, const Arguments& arguments) {
    const StringRef name = name_of(&callee);
    const QualType element = type_at(container, 0);
    const bool subscripts = callee.getOverloadedOperator() == clang::OO_Subscript;
    if (subscripts && container.getName().ends_with("map") && !can_construct(type_at(container, 1), {}))
      return false;
    if (subscripts || llvm::is_contained({"insert", "emplace", "push", "find", "count", "at"}, name))
      for (size_t index = 1; index < container.getTemplateArgs().size(); ++index)
        if (!functor_works(type_at(container, index))) return false;
    if (!llvm::is_contained({"vector", "deque", "list"}, container.getName())) return true;
    if (name_of(element->getAsCXXRecordDecl()) == "thread" && name == "emplace_back")
      return can_start_thread(arguments);
    if (base::starts_with_any(name, {"push_", "emplace_"})) return can_construct(element, arguments);
    const bool sizes = (name == "resize" || llvm::isa<clang::CXXConstructorDecl>(callee)) &&
                       arguments.size() == 1 && arguments[0]->getType()->isIntegerType();
    return !sizes || can_construct(element, {});
  }

  bool suit_algorithm(const FunctionDecl& callee, const Arguments& arguments) {
    const StringRef name = name_of(&callee);
    if (arguments.empty()) return true;
    const QualType first = arguments[0]->getType();
    if (callee.getOverloadedOperator() == clang::OO_EqualEqual ||
        callee.getOverloadedOperator() == clang::OO_ExclaimEqual)
      return has_operator(item_of(first), clang::BO_EQ);
    if (name == "sort" &&
        base::starts_with_any(name_of(first->getAsCXXRecordDecl()), {"_List_", "_Rb_tree_", "_Node_"}))
      return false;
    llvm::SmallVector<QualType> elements;  // one for each iterator; null for one that works its elements out
    QualType functor;
    for (const Expr* argument : arguments) {
      const QualType type = argument->getType();
      if (is_callable(type))
        functor = type;
      else if (!element_of(type).isNull() || name_of(type->getAsCXXRecordDecl()).contains("iterator"))
        elements.push_back(element_of(type));
    }
    const auto is_constant = [](QualType element) { return !element.isNull() && element.isConstQualified(); };
    if (!elements.empty() && is_constant(elements.front()) &&
        base::starts_with_any(name, {"fill", "sort", "stable_sort", "sequence", "generate", "iota"}))
      return false;
    if (elements.size() > 2 && is_constant(elements.back()) &&
        llvm::is_contained({"copy", "copy_if", "transform", "inclusive_scan", "exclusive_scan"}, name))
      return false;
    if (functor.isNull() && arguments.back()->getType()->isArithmeticType() && !elements.empty() &&
        llvm::is_contained(
            {"copy_if", "count_if", "find_if", "remove_if", "for_each", "transform", "inclusive_scan"}, name))
      return false;
    if (!elements.empty() && (name == "fill" || name == "fill_n"))
      return can_assign(elements[0], arguments.back()->getType());
    if (name == "copy" && elements.size() == 3) return can_assign(elements[2], elements[0]);
    const auto operation = operator_of(name);
    if (functor.isNull())
      return !operation || has_operator(elements.empty() ? first : elements[0], *operation);
    if (!functor_works(functor)) return false;
    if (elements.size() < 2) return true;
    // The first two are the ends of one range, and the last of a transform is its result.
    if (name == "transform") return can_call(functor, ArrayRef(elements).drop_front().drop_back());
    if (name == "for_each" || llvm::is_contained({"count_if", "find_if", "remove_if"}, name))
      return elements.size() > 2 || can_call(functor, elements[0]);
    return !operation || operation == clang::BO_Add || can_call(functor, {elements[0], elements[0]});
  }

  // A library's own classes are taken to have their operators.
  bool is_plain_class(QualType type) const {
    const clang::CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    return record && record->hasDefinition() &&
           (parsed_.in_project(record->getLocation()) ||
            record->getDeclContext()->getRedeclContext()->isTranslationUnit());
  }

  // Such as std::less<T>.
  bool functor_works(QualType type) {
    const Instance* functor = type.isNull() ? nullptr : instance_of(type);
    const auto operation = operator_of(name_of(functor));
    return !operation || functor->isExplicitSpecialization() ||
           has_operator(type_at(*functor, 0), *operation);
  }

  Expr* value_of(QualType type, clang::ExprValueKind kind = clang::VK_LValue) const {
    return new (parsed_.ast) clang::OpaqueValueExpr(at_, type, kind);
  }

  bool compiles(llvm::function_ref<bool()> builds) {
    const clang::EnterExpressionEvaluationContext unevaluated(
        sema_, clang::Sema::ExpressionEvaluationContext::Unevaluated);
    const clang::Sema::SFINAETrap trap(sema_, /*WithAccessChecking=*/true);
    return builds() && !trap.hasErrorOccurred();
  }

  bool has_operator(QualType type, clang::BinaryOperatorKind operation) {
    return !is_plain_class(type) || compiles([&] {
      return sema_
          .CreateOverloadedBinOp(at_, operation, clang::UnresolvedSet<0>(), value_of(type.withConst()),
                                 value_of(type.withConst()))
          .isUsable();
    });
  }

  bool can_assign(QualType to, QualType from) {
    if (to.isNull() || from.isNull() || (!is_plain_class(to) && !is_plain_class(from))) return true;
    return compiles([&] {
      return sema_.BuildBinOp(nullptr, at_, clang::BO_Assign, value_of(to), value_of(from)).isUsable();
    });
  }

  bool can_construct(QualType type, const Arguments& arguments) {
    const bool is_judged =
        is_plain_class(type) ||
        (!type.isNull() &&
         (llvm::is_contained({"unique_ptr", "basic_string"}, name_of(instance_of(type))) ||
          (type->isArithmeticType() && arguments.size() == 1 && is_plain_class(arguments[0]->getType()))));
    return !is_judged || compiles([&] {
      llvm::SmallVector<Expr*> values;
      for (const Expr* argument : arguments)
        values.push_back(value_of(argument->getType(), argument->getValueKind()));
      const auto kind = values.empty() ? clang::InitializationKind::CreateValue(at_, at_, at_)
                                       : clang::InitializationKind::CreateDirect(at_, at_, at_);
      return !clang::InitializationSequence(sema_, clang::InitializedEntity::InitializeTemporary(type), kind,
                                            values)
                  .Failed();
    });
  }

  // To call a generic functor would instantiate it, and perhaps not as the library does.
  bool can_call(QualType functor, ArrayRef<QualType> elements) {
    const clang::DeclContextLookupResult operators = call_operators(functor);
    if (operators.empty() || elements.empty() || !llvm::all_of(operators, llvm::IsaPred<FunctionDecl>) ||
        llvm::is_contained(elements, QualType()))
      return true;
    return compiles([&] {
      auto values = llvm::map_to_vector(elements, [&](QualType element) { return value_of(element); });
      return sema_.BuildCallToObjectOfClassType(nullptr, value_of(functor), at_, values, at_).isUsable();
    });
  }

  const Parsed& parsed_;
  clang::Sema& sema_;
  clang::SourceLocation at_;
};

}  // namespace

bool may_misuse_library(const Parsed& parsed, clang::Sema& sema) {
  Requirements requirements(parsed, sema);
  return llvm::any_of(parsed.functions, [&](const Function& function) {
    return !function.decl->isDependentContext() && !requirements.hold_in(function.decl->getBody());
  });
}

}  // namespace kernfit::frontend
