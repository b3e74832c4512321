#include "numerics/cancellation.h"

#include <llvm/ADT/STLExtras.h>

namespace kernfit::numerics {
namespace {

constexpr double kLargestExactOffset = 256;
constexpr double kLargestRoundedOffset = 4;
// A larger factor converts between units, and a difference then compares two measures of one thing.
constexpr double kLargestWeight = 1e4;
constexpr double kLargestMagnification = 50;
// The checks below are quadratic in the number of terms.
constexpr size_t kMostTerms = 64;

// A term of a sum, as a constant times other factors.
struct Term {
  const Expr* whole = nullptr;
  double coefficient = 1;
  std::vector<const Expr*> factors;  // and divisors
  bool from_variable = false;        // it is a declared double variable, perhaps scaled
};

void add_factors(const Expr& expr, bool divides, Term& term) {
  if (expr.op == Op::constant) {
    term.coefficient *= divides ? 1 / expr.value : expr.value;
  } else if (expr.op == Op::negate || expr.op == Op::copy || (expr.wide && is_product(expr.op))) {
    if (expr.op == Op::negate) term.coefficient *= -1;
    for (const auto [index, operand] : llvm::enumerate(expr.operands))
      add_factors(operand, divides != (expr.op == Op::divide && index == 1), term);
  } else {
    term.factors.push_back(&expr);
  }
}

void add_terms(const Expr& expr, double sign, std::vector<Term>& terms) {
  if (expr.wide && is_sum(expr.op)) {
    add_terms(expr[0], sign, terms);
    add_terms(expr[1], expr.op == Op::add ? sign : -sign, terms);
  } else if (expr.op == Op::copy) {
    const size_t first = terms.size();
    add_terms(expr[0], sign, terms);
    for (Term& term : llvm::drop_begin(terms, first)) term.from_variable = true;
  } else {
    Term& term = terms.emplace_back(Term{&expr, sign});
    add_factors(expr, false, term);
    term.from_variable = term.factors.size() == 1 && contains(expr, [&](const Expr& part) {
                           return part.op == Op::copy && contains(part, [&](const Expr& inner) {
                                    return &inner == term.factors[0];
                                  });
                         });
  }
}

std::vector<Term> terms_of(const Expr& sum) {
  std::vector<Term> terms;
  add_terms(sum, 1, terms);
  return terms;
}

bool are_opposed(const Term& first, const Term& second) { return first.coefficient * second.coefficient < 0; }

// A float that the double code reads. It was rounded already, whatever it was computed from.
bool is_datum(const Expr& expr) { return expr.op == Op::input || (!expr.wide && expr.op != Op::constant); }

bool reads(const Expr& expr, const Expr& datum) {
  if (is_datum(expr) && expr.op != Op::negate && expr.op != Op::fabs) return same(expr, datum);
  return llvm::any_of(expr.operands, [&](const Expr& operand) { return reads(operand, datum); });
}

// Whether the term's error can be put down to a factor that nothing else in the sum depends on.
bool has_own_datum(const Term& term, llvm::ArrayRef<Term> terms) {
  return llvm::any_of(term.factors, [&](const Expr* factor) {
    const Expr& datum = factor->op == Op::fabs || factor->op == Op::pow ? (*factor)[0] : *factor;
    const auto in_sum = [&](const Expr* other) {
      return other != factor && !is_datum(*other) && reads(*other, datum);
    };
    return (is_datum(*factor) || is_datum(datum)) && llvm::none_of(term.factors, in_sum) &&
           llvm::none_of(terms, [&](const Term& other) {
             return &other != &term && reads(*other.whole, is_datum(*factor) ? *factor : datum);
           });
  });
}

// The same formula on other data, as in `a * 0.001 - b * 0.001` or a determinant, or two measures of one
// thing.
bool are_comparable(const Term& first, const Term& second) {
  if (are_opposed(first, second) && !first.factors.empty() && std::abs(first.coefficient) > kLargestWeight)
    return true;
  const auto is_computed = [](const Term& term) { return term.whole->wide && !term.factors.empty(); };
  return is_computed(first) && is_computed(second) && first.coefficient == -second.coefficient;
}

bool is_reference_level(const Term& term) {
  return term.factors.empty() && is_large_offset(term.coefficient);
}

// A measured constant that is taken from a datum, as in `mass - 1.00727646688`, or a factor close to 1.
bool needs_its_last_digits(const Term& term, const Term& other) {
  const double thousandths = term.coefficient * 1000;
  const bool is_measured = term.factors.empty() && is_datum(*other.whole) && !is_float(term.coefficient) &&
                           std::abs(term.coefficient) > 0.01 &&
                           std::abs(thousandths - std::round(thousandths)) > 1e-6;
  return are_opposed(term, other) && (is_measured || is_near_one(term.coefficient));
}

bool any_pair(llvm::ArrayRef<Term> terms, llvm::function_ref<bool(const Term&, const Term&)> test) {
  return llvm::any_of(terms, [&](const Term& first) {
    return llvm::any_of(terms, [&](const Term& second) { return &first != &second && test(first, second); });
  });
}

// A difference of two quantities is written to find how far apart they are: `feet * 0.3048 - metres`,
// `100.0 * a / b - 100.0`, `wavelength / 656.28 - 1.0`. Not so an update, `w -= 0.01 * g`, nor the shift of a
// scaled datum, `x / 255.0 - 0.5`.
bool is_residual(llvm::ArrayRef<Term> terms, const Expr* user, llvm::ArrayRef<Input> inputs) {
  if (terms.size() != 2 || !are_opposed(terms[0], terms[1]) || (user && user->wide && is_sum(user->op)))
    return false;
  const auto is_updated = [&](const Term& term) {
    return term.whole->op == Op::input && inputs[term.whole->input].is_updated;
  };
  const auto shifts = [](const Term& level, const Term& term) {
    const auto is_large_unit = [&] {
      const double unit = 1 / term.coefficient;
      return is_large_offset(std::abs(to_float(unit) / unit - 1) < 1e-15 ? to_float(unit) : unit);
    };
    return level.factors.empty() && term.factors.size() == 1 &&
           (is_datum(*term.factors[0]) || operation(term.factors[0]->op).family == Family::choice ||
            std::abs(level.coefficient) != std::abs(term.coefficient)) &&
           !(std::abs(level.coefficient) == 1 && is_large_unit());
  };
  return llvm::none_of(terms, is_updated) && !any_pair(terms, shifts);
}

bool is_magnified(const Expr& sum, const Expr* user) {
  if (!user || !is_product(user->op)) return false;
  const Expr& factor = (*user)[&(*user)[0] == &sum];
  return factor.op == Op::constant && !is_singular_in(user, sum) &&
         is_magnification(user->op == Op::divide ? 1 / factor.value : factor.value);
}

}  // namespace

bool is_large_offset(double constant) {
  return std::abs(constant) > (is_float(constant) ? kLargestExactOffset : kLargestRoundedOffset);
}

bool is_magnification(double factor) { return std::abs(factor) > kLargestMagnification; }

bool is_difference(const Expr& sum) {
  const std::vector<Term> terms = terms_of(sum);
  return llvm::any_of(terms, [&](const Term& term) { return are_opposed(terms.front(), term); });
}

bool is_singular_in(const Expr* user, const Expr& operand) {
  if (!user) return false;
  if (user->op == Op::divide) return &(*user)[1] == &operand;
  return &(*user)[0] == &operand &&
         llvm::is_contained({Op::sqrt, Op::rsqrt, Op::log, Op::log2, Op::log10, Op::pow, Op::powr}, user->op);
}

Cancellation cancellation_in(const Expr& sum, const Expr* user, llvm::ArrayRef<Input> inputs) {
  const std::vector<Term> terms = terms_of(sum);
  const auto is_double_input = [&](const Expr& part) {
    return part.op == Op::input && inputs[part.input].kind == Input::Kind::wide;
  };
  const auto is_long_integer = [&](const Expr& part) {
    const Input* input = part.op == Op::input && part.wide ? &inputs[part.input] : nullptr;
    return input && input->kind == Input::Kind::integer &&
           input->stated.value_or(input->range).max_magnitude() > 0x1p32;
  };
  const auto is_declared = [&](const Expr& part) { return part.op == Op::copy || is_double_input(part); };
  // With no float among its factors, a term has all the digits of its double.
  const auto is_parameter = [&](const Term& term) {
    const auto is_double = [&](const Expr* factor) { return is_double_input(*factor); };
    const auto is_exact = [&](const Expr* factor) {
      return factor->op == Op::input && inputs[factor->input].kind != Input::Kind::single;
    };
    return llvm::any_of(term.factors, is_double) && llvm::all_of(term.factors, is_exact);
  };
  const auto loses_declared_digits = [&](const Term& first, const Term& second) {
    return are_opposed(first, second) &&
           (first.from_variable || is_parameter(first) ||
            (contains(*first.whole, is_declared) && contains(*second.whole, is_declared)));
  };
  if (contains(sum, is_long_integer)) return Cancellation::intended;
  // In `sqrt(variance + epsilon)` the sum must be positive, and the parameter is no offset.
  if (llvm::any_of(terms, is_parameter) && !is_singular_in(user, sum)) return Cancellation::intended;
  if (terms.size() > kMostTerms)
    return contains(sum, is_declared) ? Cancellation::intended : Cancellation::suspect;
  if (any_pair(terms, loses_declared_digits)) return Cancellation::intended;

  const bool is_backward_stable =
      llvm::count_if(terms, [&](const Term& term) { return !has_own_datum(term, terms); }) <= 1;
  const bool is_suspect = !is_backward_stable || contains(sum, is_declared) ||
                          (user && user->op == Op::copy) || llvm::any_of(terms, is_reference_level) ||
                          any_pair(terms, are_comparable) || any_pair(terms, needs_its_last_digits) ||
                          is_residual(terms, user, inputs) || (is_magnified(sum, user) && is_difference(sum));
  return is_suspect ? Cancellation::suspect : Cancellation::incidental;
}

}  // namespace kernfit::numerics
