#include "rules/precision/phases.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringExtras.h>

#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

constexpr size_t kMostDefinitions = 16;  // that are followed from one value

// Whether one of the words of a name in snake_case or camelCase is among `words`.
bool has_word(llvm::StringRef name, std::initializer_list<llvm::StringRef> words) {
  const std::string snake = llvm::convertToSnakeFromCamelCase(name);
  return llvm::any_of(llvm::split(snake, '_'), [&](llvm::StringRef word) {
    return llvm::is_contained(words, word.rtrim("0123456789"));
  });
}

bool names_time(llvm::StringRef name) {
  return name == "t" || name == "t0" || has_word(name, {"time", "timestamp", "elapsed", "seconds", "tick"});
}

bool names_angle(llvm::StringRef name) { return has_word(name, {"phase", "phases"}); }

bool grows(const Expr& expr, const Body& body, llvm::SmallPtrSetImpl<const VarDecl*>& seen) {
  const Expr& core = *expr.IgnoreParenCasts();
  if (core.isKnownToHaveBooleanValue() || constant_value(core, body)) return false;
  if (core.getType()->isIntegerType() || names_time(name_of(core))) return true;
  if (const auto computation = computation_of(core, body.parsed())) {
    const bool keeps_size = computation->op <= numerics::Op::fabs && !numerics::jumps(computation->op);
    const auto operands =
        llvm::ArrayRef(computation->operands).take_front(computation->op == numerics::Op::divide ? 1 : 3);
    return keeps_size &&
           llvm::any_of(operands, [&](const Expr* operand) { return grows(*operand, body, seen); });
  }
  const VarDecl* variable = variable_of(core);
  if (!variable || seen.size() >= kMostDefinitions || !seen.insert(variable).second) return false;
  const auto adds_up = [&](const BinaryOperator* assignment) {
    return assignment->getOpcode() == BO_AddAssign || grows(*assignment->getRHS(), body, seen);
  };
  return (body.declaration(*variable) && variable->hasInit() && grows(*variable->getInit(), body, seen)) ||
         llvm::any_of(body.uses(*variable).assignments, adds_up);
}

bool takes_angle(const CallExpr& call, const frontend::Parsed& parsed) {
  llvm::StringRef name = library_callee(call, parsed).ltrim('_');
  static_cast<void>(name.consume_front("native_") || name.consume_front("half_"));
  name.consume_back("f");
  name.consume_back("pi");
  return name == "sin" || name == "cos" || name == "tan" || name == "sincos";
}

// Follows a value forwards.
class AngleSearch {
 public:
  bool from_value(const Expr& start, const Body& body) {
    for (const Stmt* value = &start; value; value = body.parent(*value)) {
      if (const VarDecl* variable = body.initialised_by(*value)) return from_variable(*variable, body);
      const auto* own = dyn_cast<BinaryOperator>(value);
      if (own && own->isAssignmentOp()) {
        const VarDecl* variable = variable_of(*own->getLHS());
        return variable ? from_variable(*variable, body) : names_angle(name_of(*own->getLHS()));
      }
      const Stmt* user = body.parent(*value);
      if (isa_and_nonnull<ReturnStmt>(user)) return from_result(body);
      if (const auto* call = dyn_cast_or_null<CallExpr>(user)) return from_argument(*call, *value, body);
      if (!isa_and_nonnull<Expr>(user) || !cast<Expr>(user)->getType()->isFloatingType()) return false;
    }
    return false;
  }

 private:
  bool from_variable(const VarDecl& variable, const Body& body) {
    return seen_.size() < kMostDefinitions && seen_.insert(&variable).second &&
           llvm::any_of(body.uses(variable).reads, [&](const Expr* read) { return from_value(*read, body); });
  }

  bool from_argument(const CallExpr& call, const Stmt& argument, const Body& body) {
    if (takes_angle(call, body.parsed())) return true;
    // A phase that is wrapped only after it was rounded has lost its digits already.
    if (library_callee(call, body.parsed()).starts_with("fmod")) return from_value(call, body);
    const FunctionDecl* callee = call.getDirectCallee() ? call.getDirectCallee()->getDefinition() : nullptr;
    const size_t index = llvm::find(call.arguments(), &argument) - call.arg_begin();
    if (!callee || !callee->getBody() || isa<CXXOperatorCallExpr>(call) || index >= callee->getNumParams())
      return false;
    return from_variable(*callee->getParamDecl(index), body.unit().body(*callee));
  }

  bool from_result(const Body& body) {
    const FunctionDecl& function = body.function();
    if (!seen_.insert(&function).second) return false;
    if (function.getIdentifier() && names_angle(function.getName())) return true;
    return llvm::any_of(body.unit().calls_of(function), [&](const UnitIndex::Call& use) {
      return from_value(*use.call, body.unit().body(*use.caller));
    });
  }

  llvm::SmallPtrSet<const Decl*, kMostDefinitions> seen_;
};

}  // namespace

bool grows(const Expr& value, const Body& body) {
  llvm::SmallPtrSet<const VarDecl*, kMostDefinitions> seen;
  return grows(value, body, seen);
}

bool becomes_angle(const Expr& value, const Body& body) { return AngleSearch().from_value(value, body); }

}  // namespace kernfit::rules
