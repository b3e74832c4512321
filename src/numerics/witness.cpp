#include "numerics/witness.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cfloat>
#include <random>

namespace kernfit::numerics {
namespace {

constexpr int kSamples = 160;
constexpr int kBisectedSamples = 48;
constexpr int kBisections = 96;
constexpr double kFarAway = 1e15;
constexpr double kDoubleNoise = 1e-13;  // what is left of 0.1 + 0.2 - 0.3
// A result that changes by more than this part has lost its answer.
constexpr double kHarm = 1e-3;
// So many of the samples must fail, or it could be by coincidence.
constexpr int kLeastFailures = 8;
constexpr int kOrdinaryDecades = 9;

double with_digits(double value, int digits) {
  if (value == 0) return 0;
  const int shift = digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  const double scale = std::pow(10, std::abs(shift));
  return shift >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

class Search {
 public:
  using Test = llvm::function_ref<bool(const Point&)>;

  Search(const Problem& problem, llvm::ArrayRef<Range> box) : problem_(problem), box_(box) {
    for (const Tape::Step& step : problem.tape.steps())
      if (step.node->op == Op::input && !llvm::is_contained(used_, step.node->input))
        used_.push_back(step.node->input);
  }

  std::vector<Values> at(const Point& point) const {
    return evaluate(problem_.tape, point, problem_.arithmetic);
  }

  Point uniform(double value) const {
    Point point(box_.size());
    for (const unsigned input : used_) point[input] = admit(input, value);
    return point;
  }

  Point moved(Point point, unsigned input, double value) const {
    point[input] = admit(input, value);
    return point;
  }

  // Numbers of up to three digits, within so many powers of ten of 1.
  Point draw(int decades, bool positive, bool of_one_size = false) {
    Point point(box_.size());
    const int common = pick(2 * decades + 1) - decades;
    for (const unsigned input : used_) {
      const bool whole = problem_.inputs[input].kind == Input::Kind::integer;
      const int exponent = whole ? pick(decades + 1) : of_one_size ? common : pick(2 * decades + 1) - decades;
      const double size = (101 + pick(899)) * std::pow(10, exponent - 2) + (whole && exponent > 6);
      point[input] = admit(input, positive || box_[input].low >= 0 || pick(2) == 0 ? size : -size);
    }
    return point;
  }

  // Moves one input to where `side` changes. True if the test holds on the way.
  bool bisect(Point& point, int decades, llvm::function_ref<double(const Point&)> side, Test shows) {
    if (used_.empty()) return false;
    const unsigned input = used_[pick(static_cast<int>(used_.size()))];
    const double home = side(point);
    double near = point[input];
    double far = point[input] = draw(decades, false)[input];
    if (side(point) == home) far = point[input] = admit(input, kFarAway);
    if (side(point) == home) return false;
    for (int step = 0; step < kBisections; ++step) {
      point[input] = admit(input, near + (far - near) / 2);
      if (shows(point)) return true;
      if (point[input] == near || point[input] == far) break;
      (side(point) == home ? near : far) = point[input];
    }
    return false;
  }

  // The values of a step at a point, after rounding each input to as few digits as keep the test true.
  Witness witness(Point point, size_t step, Test shows) const {
    Witness witness;
    for (const unsigned input : used_) {
      const double found = point[input];
      const double power =
          found == 0 ? 0 : std::copysign(std::pow(10, std::round(std::log10(std::abs(found)))), found);
      llvm::SmallVector<double> plainer{1.0, std::abs(power), power};
      for (const int digits : {1, 2, 3, 4, 6, 8, 10, 12}) plainer.push_back(with_digits(found, digits));
      plainer.push_back(found);
      for (const double value : plainer) {
        point[input] = admit(input, value);
        if (is_possible(point) && shows(point)) break;
      }
      witness.values.emplace_back(input, point[input]);
    }
    const Values values = at(point)[step];
    witness.written = values.written;
    witness.narrowed = values.narrowed;
    witness.is_truth = is_comparison(problem_.tape.steps()[step].node->op);
    return witness;
  }

  bool is_possible(const Point& point) const {
    return llvm::all_of(used_, [&](unsigned input) {
      const auto limit = problem_.inputs[input].below;
      return !limit || !llvm::is_contained(used_, *limit) || point[input] <= point[*limit];
    });
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }

  // The nearest value that an input can take.
  double admit(unsigned input, double value) const {
    const Range& range = box_[input];
    if (value != 0 && std::abs(value) < range.least && std::isfinite(range.least))
      value = std::copysign(range.least, value);
    value = std::clamp(value, range.low, range.high);
    const Input::Kind kind = problem_.inputs[input].kind;
    if (kind == Input::Kind::integer) return std::round(value) + 0.0;
    return kind == Input::Kind::single ? to_float(value) : value;
  }

  const Problem& problem_;
  llvm::ArrayRef<Range> box_;
  std::vector<unsigned> used_;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): witnesses must repeat
};

bool is_harmed(const Values& result, double tolerance = kHarm) {
  const double expected = to_float(result.written);
  const double change = std::abs(result.narrowed - expected);
  return std::isfinite(expected) && !(change <= tolerance * std::abs(expected) + kUnderflowAllowance);
}

}  // namespace

std::optional<Witness> find_witness(const Problem& problem, llvm::ArrayRef<Range> box, Hazard hazard,
                                    unsigned culprit) {
  Search search(problem, box);
  const Tape::Step& step = problem.tape.steps()[culprit];
  const Op op = step.node->op;
  const size_t shown =
      is_discontinuous(op) || hazard == Hazard::negative_base ? culprit : problem.tape.steps().size() - 1;
  const bool wraps = op == Op::fmod || op == Op::remainder;
  const auto shows = [&](const Point& point) {
    const std::vector<Values> values = search.at(point);
    const Values& result = values[shown];
    if (!search.is_possible(point)) return false;
    if (hazard == Hazard::negative_base)
      return values[step.operands[0]].written < 0 && std::isnormal(result.narrowed);
    if (wraps)
      return std::abs(result.narrowed - result.written) > std::abs(values[step.operands[1]].written) / 100;
    return is_harmed(result, hazard == Hazard::inexact || is_discontinuous(op) ? 0 : kHarm);
  };
  // Which side of the culprit's steps or zeros the written form is on.
  const auto side = [&](const Point& point) -> double {
    const std::vector<Values> values = search.at(point);
    const double first = values[step.operands[0]].written;
    const double second = values[step.operands[1]].written;
    if (is_comparison(op)) return first < second;
    if (wraps) return std::round((first - values[culprit].written) / second);
    if (std::isnan(values[culprit].written)) return -1;
    return is_discontinuous(op) ? values[culprit].written : values[culprit].written < 0;
  };
  const auto found = [&](const Point& point) {
    Witness witness = search.witness(point, shown, shows);
    if (hazard == Hazard::negative_base) witness.narrowed = NAN;
    return witness;
  };

  for (const double value : {1.0, 0.0})
    if (shows(search.uniform(value))) return found(search.uniform(value));
  const bool is_near_a_root =
      hazard == Hazard::singularity || hazard == Hazard::chosen_double || is_discontinuous(op);
  for (int sample = 0; sample < kBisectedSamples && is_near_a_root; ++sample) {
    const int decades = 1 + sample / 6;
    Point point = search.draw(decades, true);
    if (shows(point) || search.bisect(point, decades, side, shows)) return found(point);
  }
  for (int sample = 0; sample < kSamples; ++sample)
    if (const Point point = search.draw(1 + sample * FLT_MAX_10_EXP / kSamples, sample % 3 != 2);
        shows(point))
      return found(point);
  if (shows(search.uniform(FLT_MAX))) return found(search.uniform(FLT_MAX));
  if (hazard == Hazard::constant_range) return Witness{{}, step.node->value, to_float(step.node->value)};
  return std::nullopt;
}

std::optional<Witness> find_ordinary_failure(const Problem& problem, llvm::ArrayRef<Range> box,
                                             const std::set<Condition>& conditions) {
  using Kind = Condition::Kind;
  const auto is_about_digits = [](const Condition& condition) {
    return condition.kind == Kind::no_cancellation || condition.kind == Kind::off_one ||
           condition.kind == Kind::off_zero;
  };
  if (llvm::none_of(conditions, is_about_digits)) return std::nullopt;
  Search search(problem, box);
  const auto steps = problem.tape.steps();
  const auto shows = [&](const Point& point) {
    const std::vector<Values> values = search.at(point);
    const auto is_ordinary = [&](size_t index) {
      const double size = std::abs(values[index].written);
      const Family family = operation(steps[index].node->op).family;
      if (family == Family::periodic) return std::abs(values[steps[index].operands[0]].written) < 1.5;
      return family != Family::exponential || (size < 1e18 && size > 1e-18) ||
             steps[index].node->op == Op::pow;
    };
    return is_harmed(values.back()) && search.is_possible(point) &&
           llvm::all_of(llvm::seq(steps.size()), is_ordinary);
  };
  // Data is often exactly 0 or 1. That is what the small number in log(1.0 - p + 1e-10) is there for.
  const auto is_lost = [&](const Point& point) {
    const Values result = search.at(point).back();
    return shows(point) && (!std::isfinite(result.narrowed) ||
                            (result.narrowed == 0 && std::abs(result.written) > kDoubleNoise));
  };
  for (const double value : {1.0, 0.0, -1.0})
    if (is_lost(search.uniform(value)))
      return search.witness(search.uniform(value), steps.size() - 1, is_lost);
  // Double never meets the 0 / 0 of (v + 47.13) / (1 - exp(-(v + 47.13))), since no float is -47.13.
  for (const Condition& condition : conditions) {
    const Expr& sum = *steps[condition.step].node;
    if (!is_sum(sum.op) || sum[0].op != Op::input || sum[1].op != Op::constant) continue;
    const Point root =
        search.moved(search.uniform(1), sum[0].input, sum.op == Op::add ? -sum[1].value : sum[1].value);
    const auto is_undefined = [&](const Point& point) {
      const std::vector<Values> values = search.at(point);
      return values[condition.step].narrowed == 0 && std::isfinite(values.back().written) &&
             std::isnan(values.back().narrowed);
    };
    if (is_undefined(root)) return search.witness(root, steps.size() - 1, is_undefined);
  }
  // Each third sample lies between 0.1 and 100, where a failure counts for more.
  std::optional<Point> first;
  int failures = 0;
  for (int sample = 0; sample < kSamples && failures < kLeastFailures; ++sample) {
    const bool is_moderate = sample % 3 == 0;
    const Point point = search.draw(is_moderate ? 1 : kOrdinaryDecades, sample % 4 != 3, sample % 2 == 0);
    if (!shows(point)) continue;
    failures += is_moderate ? 3 : 1;
    if (!first) first = point;
  }
  if (failures < kLeastFailures) return std::nullopt;
  return search.witness(*first, steps.size() - 1, shows);
}

}  // namespace kernfit::numerics
