// A node that kept its origin keeps its text, and only its own token changes: a literal gains a suffix, a
// function its float name, a comparison its "or equal". A node that a rewrite made is printed, with the text
// of the kept nodes inside it, over the source whose place it takes.

#include "rules/precision/spell.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "rules/precision/constants.h"

namespace kernfit::rules {
namespace {

using clang::dyn_cast, clang::isa;
using numerics::Op, numerics::Rounding;
using Node = numerics::Expr;

enum class Precedence { loose, sum, product, unary, primary };

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

Precedence precedence_of(const clang::Expr& expr) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expr))
    return binary->isMultiplicativeOp() ? Precedence::product
           : binary->isAdditiveOp()     ? Precedence::sum
                                        : Precedence::loose;
  if (isa<clang::AbstractConditionalOperator>(expr)) return Precedence::loose;
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(&expr)) {
    const clang::OverloadedOperatorKind kind = call->getOperator();
    if (!call->isInfixBinaryOp()) return Precedence::unary;
    if (kind == clang::OO_Star || kind == clang::OO_Slash) return Precedence::product;
    return kind == clang::OO_Plus || kind == clang::OO_Minus ? Precedence::sum : Precedence::loose;
  }
  return isa<clang::UnaryOperator, clang::CStyleCastExpr>(expr) ? Precedence::unary : Precedence::primary;
}

struct Code {
  std::string text;
  Precedence precedence = Precedence::primary;

  std::string within(Precedence needed) const { return precedence < needed ? "(" + text + ")" : text; }
};

// The end of the name of a CUDA intrinsic that rounds this way.
const char* suffix_of(Rounding rounding) {
  return rounding == Rounding::up ? "ru" : rounding == Rounding::down ? "rd" : "rz";
}

size_t count_comments_and_directives(llvm::StringRef code) {
  return code.count("/*") + code.count("//") + code.count('#');
}

class Speller {
 public:
  Speller(const Lifted& lifted, const Body& body, const FloatType& precision)
      : lifted_(lifted),
        body_(body),
        parsed_(body.parsed()),
        precision_(precision),
        opencl_(body.ast().getLangOpts().OpenCL) {}

  // `typed`: an integer or a half in this place must be converted, or the wrong function or operator would be
  // chosen.
  void place(const Node& node, unsigned slot, bool typed, Splices& out) {
    if (node.origin == slot) return adjust(node, typed, out);
    const clang::Expr& outer = with_parentheses(*lifted_.origins[slot].core);
    const auto extent = extent_of(outer.getSourceRange(), parsed_);
    std::string text = print(node, typed).within(precedence_needed_at(outer));
    const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&outer);
    const auto target = compound ? extent_of(compound->getLHS()->getSourceRange(), parsed_) : std::nullopt;
    if (target) text = text_of(*target, parsed_).str() + " = " + text;
    if (!extent ||
        (isa<clang::CompoundAssignOperator>(lifted_.origins[slot].core) &&
         (!target || !is_repeatable(*compound->getLHS(), parsed_))) ||
        count_comments_and_directives(text) != count_comments_and_directives(text_of(*extent, parsed_))) {
      failed_ = true;
      return;
    }
    overwrite(outer, text, out);
  }

  void retype(const clang::VarDecl& variable, Splices& out) {
    const clang::TypeLoc type = variable.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
    if (!variable.getType()->getContainedAutoType()) replace(type.getSourceRange(), precision_.name, out);
  }

  bool failed() const { return failed_; }
  // The declarations to add at the start of the function.
  const Splices& entries() const { return entries_; }

 private:
  const clang::Expr& core(const Node& node) const { return *lifted_.origins[*node.origin].core; }
  // An integer or a half, which becomes a float by itself only beside one.
  bool is_converted_by_context(const Node& node) const {
    if (!node.origin || !node.operands.empty()) return false;
    const clang::QualType type = core(node).getType();
    return type->isIntegralOrEnumerationType() || (node.wide && is_narrow_float(type));
  }

  const clang::Expr* parent_of(const clang::Expr& expr) const {
    const clang::Stmt* user = body_.parent(expr);
    while (user && !isa<clang::ParenExpr>(user) && (isa<clang::ImplicitCastExpr>(user) || wrapped(*user)))
      user = body_.parent(*user);
    return clang::dyn_cast_or_null<clang::Expr>(user);
  }

  const clang::Expr& with_parentheses(const clang::Expr& expr) const {
    const auto* parens = clang::dyn_cast_or_null<clang::ParenExpr>(parent_of(expr));
    const bool own = parens && parens->getLParen().isFileID();
    return own || (parens && !extent_of(expr.getSourceRange(), parsed_)) ? with_parentheses(*parens) : expr;
  }

  Precedence precedence_needed_at(const clang::Expr& expr) const {
    const clang::Expr* user = parent_of(expr);
    if (!user) return Precedence::loose;
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(user)) {
      const Precedence own = precedence_of(*binary);
      return binary->getRHS()->IgnoreImplicit() == &expr ? tighter(own) : own;
    }
    if (isa<clang::UnaryOperator>(user)) return Precedence::primary;
    if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(user); call && call->isAssignmentOp())
      return Precedence::loose;
    return isa<clang::CStyleCastExpr, clang::CXXOperatorCallExpr>(user) ? Precedence::unary
                                                                        : Precedence::loose;
  }

  std::optional<Extent> editable(clang::SourceRange tokens) {
    auto extent = extent_of(tokens, parsed_);
    if (!extent) extent = extent_in_private_macro(tokens, body_.unit());
    failed_ |= !extent;
    return extent;
  }

  void replace(clang::SourceRange tokens, const std::string& text, Splices& out) {
    if (const auto extent = editable(tokens)) out.push_back({*extent, text});
  }

  // `a-(b)` must not become `a--c`, nor `return(b)` become `returnc`.
  void overwrite(const clang::Expr& expr, const std::string& text, Splices& out) {
    const auto extent = editable(expr.getSourceRange());
    if (!extent) return;
    const char previous =
        extent->begin ? text_of({extent->file, extent->begin - 1, extent->begin}, parsed_)[0] : ' ';
    const bool glues =
        (previous == '-' && text[0] == '-') || (llvm::isAlnum(previous) && llvm::isAlnum(text[0]));
    out.push_back({*extent, (glues ? " " : "") + text});
  }

  Code converted(const Code& code) const {
    if (precision_.plain() || opencl_)
      return {"(" + precision_.name + ")" + code.within(Precedence::unary), Precedence::unary};
    return {precision_.name + "(" + code.text + ")"};
  }

  Code number(double value) const {
    if (std::isinf(value)) return value < 0 ? Code{"-INFINITY", Precedence::unary} : Code{"INFINITY"};
    const Code digits{numerics::float_text(value),
                      std::signbit(value) ? Precedence::unary : Precedence::primary};
    if (precision_.plain()) return {digits.text + "f", digits.precedence};
    // Another instantiation may be double.
    const std::string all_digits = numerics::double_text(value);
    llvm::StringRef text = all_digits;
    text.consume_back(".0");
    return converted({text.str(), digits.precedence});
  }

  // Converts a constant or an input where it stands.
  void convert(const clang::Expr& leaf, Splices& out, Rounding rounding = Rounding::nearest) {
    const auto* cast = clang::dyn_cast_or_null<clang::ExplicitCastExpr>(parent_of(with_parentheses(leaf)));
    if (cast && is_float(cast->getType())) return;
    // A macro's own parentheses belong to its name; those of the code become the cast's.
    const auto* parens = clang::dyn_cast_or_null<clang::ParenExpr>(parent_of(leaf));
    const auto inner = extent_of(leaf.getSourceRange(), parsed_);
    const clang::Expr& outer =
        !inner || (parens && parens->getLParen().isFileID()) ? with_parentheses(leaf) : leaf;
    const auto extent = editable(outer.getSourceRange());
    if (!extent) return;
    const Code code = inner ? Code{text_of(*inner, parsed_).str(), precedence_of(leaf)}
                            : Code{text_of(*extent, parsed_).str(), precedence_of(outer)};
    overwrite(outer,
              rounding == Rounding::nearest
                  ? converted(code).text
                  : formatted("__double2float_{0}({1})", suffix_of(rounding), code.text),
              out);
  }

  void adjust_constant(const Node& node, Splices& out) {
    if (precision_.plain())
      if (const auto suffixes = float_spelling(core(node), node.value, body_))
        return llvm::append_range(out, *suffixes);
    // OpenCL warns of a double literal even under a cast, where the device has no double.
    const bool literal = isa<clang::IntegerLiteral>(core(node)) || (opencl_ && precision_.plain());
    if (!literal || node.named || !std::isnormal(static_cast<float>(node.value)))
      return convert(core(node), out);
    const clang::Expr& whole = node.value > 0 ? with_parentheses(core(node)) : core(node);
    overwrite(whole, number(node.value).text, out);
  }

  void adjust_input(const Node& node, Splices& out) {
    const auto* parameter = clang::dyn_cast_or_null<clang::ParmVarDecl>(variable_of(core(node)));
    if (!parameter || !is_double(parameter->getType()) || !narrow_at_entry(*parameter, core(node)))
      return convert(core(node), out);
    replace(core(node).getSourceRange(), body_.fresh_name(parameter->getNameAsString() + "_f"), out);
  }

  // A parameter that is read several times is narrowed once, as its type must stay.
  bool narrow_at_entry(const clang::ParmVarDecl& parameter, const clang::Expr& read) {
    const auto* block = dyn_cast<clang::CompoundStmt>(body_.function().getBody());
    const Uses& uses = body_.uses(parameter);
    if (!block || !body_.owns(parameter) || uses.changes() || uses.reads.size() < 2 ||
        !body_.encloses(*block, read) || !precision_.plain())
      return false;
    const std::string name = parameter.getNameAsString();
    const auto entry = insert_at_start(
        *block, formatted("const float {0} = (float){1};", body_.fresh_name(name + "_f"), name), parsed_);
    if (entry) entries_.push_back(*entry);
    return entry.has_value();
  }

  // Whether the call can take the name that ends in f, to which integers convert by themselves.
  bool takes_suffix(const Node& call) const {
    if (!precision_.plain() || opencl_) return false;
    if (!call.origin) return true;
    const auto* name = clang::cast<clang::DeclRefExpr>(
        clang::cast<clang::CallExpr>(core(call)).getCallee()->IgnoreParenImpCasts());
    return !name->hasQualifier() &&
           library_callee(clang::cast<clang::CallExpr>(core(call)), parsed_) ==
               numerics::operation(call.op).name &&
           extent_of(name->getSourceRange(), parsed_) && name->getLocation().isFileID();
  }

  bool needs_type(const Node& node, size_t operand) const {
    if (numerics::is_function(node.op)) return !takes_suffix(node);
    // The arms of ?: must have one type, which a half class and a float do not find by themselves.
    if (node.op == Op::select) return operand > 0 && precision_.with_half;
    if (numerics::is_comparison(node.op)) return false;
    return operand == 0 &&
           llvm::all_of(node.operands, [&](const Node& part) { return is_converted_by_context(part); });
  }

  void adjust(const Node& node, bool typed, Splices& out) {
    const Origin& source = lifted_.origins[*node.origin];
    if (!node.wide || source.retyped || (is_converted_by_context(node) && !typed)) return;
    if (node.rounding != Rounding::nearest) return convert(*source.core, out, node.rounding);
    if (node.op == Op::constant) return adjust_constant(node, out);
    if (node.op == Op::input) return adjust_input(node, out);
    const llvm::StringRef name = numerics::operation(node.op).name;
    if (const auto* test = dyn_cast<clang::BinaryOperator>(source.core);
        test && test->isComparisonOp() && test->getOpcodeStr() != name) {
      failed_ |= !extent_of(test->getOperatorLoc(), parsed_);
      replace(test->getOperatorLoc(), name.str(), out);
    }
    if (numerics::is_function(node.op) && takes_suffix(node))
      replace(clang::cast<clang::CallExpr>(source.core)->getCallee()->IgnoreParenImpCasts()->getSourceRange(),
              name.str() + "f", out);
    for (const auto [index, operand] : llvm::enumerate(node.operands))
      place(operand, source.operands[index], needs_type(node, index), out);
  }

  Code print_kept(const Node& node, bool typed) {
    const clang::Expr* expr = &core(node);
    if (!extent_of(expr->getSourceRange(), parsed_)) expr = &with_parentheses(*expr);
    const auto extent = extent_of(expr->getSourceRange(), parsed_);
    // Moved out of its place, a double computation would lose the conversion that made it a float.
    failed_ |= !extent || (isa<clang::ImplicitCastExpr>(expr) && !variable_of(*expr));
    if (!extent) return {};
    Code code{text_of(*extent, parsed_).str(), precedence_of(*expr)};
    Splices inside;
    adjust(node, typed, inside);
    if (llvm::all_of(inside, [&](const Splice& splice) { return extent->holds(splice.extent); }))
      return {spliced_text(*extent, inside, parsed_), code.precedence};
    // A conversion took in the parentheses around the leaf.
    failed_ |= !node.operands.empty();
    return converted(code);
  }

  // A product of constants, as they are written. `is_first` is true down its left side.
  Code print_in_double(const Node& node, bool is_first) {
    if (!node.operands.empty())
      return {
          formatted("{0} {1} {2}", print_in_double(node[0], is_first).text, numerics::operation(node.op).name,
                    print_in_double(node[1], false).within(Precedence::unary)),
          Precedence::product};
    if (!node.origin) return {numerics::double_text(node.value), Precedence::unary};
    const clang::Expr* expr = &core(node);
    if (!extent_of(expr->getSourceRange(), parsed_)) expr = &with_parentheses(*expr);
    const auto extent = extent_of(expr->getSourceRange(), parsed_);
    failed_ |= !extent;
    if (!extent) return {};
    Code code{text_of(*extent, parsed_).str(), precedence_of(*expr)};
    if (!is_first || is_double(expr->getType())) return code;
    return {"(double)" + code.within(Precedence::unary), Precedence::unary};
  }

  Code print(const Node& node, bool typed) {
    if (node.origin) return print_kept(node, typed);
    if (!node.folded.empty() && (node.named || !opencl_ || !precision_.plain()))
      return converted(print_in_double(node.folded.front(), true));
    if (node.op == Op::constant) return number(node.value);
    std::vector<Code> parts;
    for (const auto [index, operand] : llvm::enumerate(node.operands))
      parts.push_back(print(operand, needs_type(node, index)));
    const std::string name = numerics::operation(node.op).name.str();
    const auto texts = llvm::map_range(parts, [](const Code& part) { return part.text; });
    if (node.rounding != Rounding::nearest) {
      const char* intrinsic = node.op == Op::add        ? "add"
                              : node.op == Op::subtract ? "sub"
                              : node.op == Op::multiply ? "mul"
                                                        : "maf";
      return {formatted("__f{0}_{1}({2})", intrinsic, suffix_of(node.rounding), llvm::join(texts, ", "))};
    }
    if (numerics::is_function(node.op))
      return {formatted("{0}{1}({2})", name, takes_suffix(node) ? "f" : "", llvm::join(texts, ", "))};
    if (node.op == Op::negate)
      return {"-" + parts[0].within(parts[0].text.starts_with('-') ? Precedence::primary : Precedence::unary),
              Precedence::unary};
    const Precedence own = numerics::is_sum(node.op) ? Precedence::sum : Precedence::product;
    return {parts[0].within(own) + " " + name + " " + parts[1].within(tighter(own)), own};
  }

  const Lifted& lifted_;
  const Body& body_;
  const frontend::Parsed& parsed_;
  const FloatType& precision_;
  bool opencl_;
  bool failed_ = false;
  Splices entries_;
};

}  // namespace

std::optional<Splices> spell(llvm::ArrayRef<numerics::Expr> roots, const Lifted& lifted, const Group& group,
                             const Body& body, const FloatType& precision) {
  Speller speller(lifted, body, precision);
  Splices splices;
  for (const auto [site, node, written] : llvm::zip(group.sites, roots, lifted.roots)) {
    // `auto` takes its type from the value, so even an integer must be converted.
    const bool typed = site->variable && site->variable->getType()->getContainedAutoType();
    speller.place(node, *written.origin, typed, splices);
  }
  for (const clang::VarDecl* variable : group.variables) speller.retype(*variable, splices);
  llvm::append_range(splices, speller.entries());
  return speller.failed() ? std::nullopt : std::optional(std::move(splices));
}

}  // namespace kernfit::rules
