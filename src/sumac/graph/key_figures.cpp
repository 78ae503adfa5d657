// Floats are added in fixed point, so that the order cannot matter. A first pass finds each key's extent. Its samples
// are then taken from a pivot, the point of that extent nearest to 0, and scaled by a power of two to below 2. The
// pivot lies among the samples, so little cancels in a variance, and it never adds cancellation to a sum.
#include "sumac/graph/key_figures.hpp"

#include <cmath>
#include <limits>

#include "sumac/graph/accumulators.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"

namespace sumac {
namespace {

using Kind = Measure::Kind;

/// The words of an extent.
enum ExtentWord : u8 { kReversedLow, kHigh, kMissing, kAboveAll, kBelowAll };

/// Sums below this cannot have wrapped.
constexpr f64 kSafeSum = 0x1p62;

Value real(Value value) { return convert(value, DType::F64); }
Value plus(Value a, Value b) { return apply(Op::Add, {a, b}); }
Value minus(Value a, Value b) { return apply(Op::Subtract, {a, b}); }
Value times(Value a, Value b) { return apply(Op::Multiply, {a, b}); }
Value complement(Value word) { return minus(constant(word.graph(), -1, DType::I64), word); }

Value add_measure(const Grouping& grouping, const Measure& measure, std::vector<Value> operands = {},
                  const std::vector<Value>& centres = {}) {
  operands.insert(operands.begin(), grouping.row);
  operands.push_back(grouping.rows.operand(0));
  for (const Value& column : centres) operands.push_back(stored(spread_over_rows(column, grouping.rows.operand(0))));
  return add_core({method::Measures{}, {}, 1 + centres.size(), measure}, operands);
}

struct Wide {
  /// The sum is low + 2^64 * carries.
  Value low;
  Value carries;

  Value in_f64() const { return real(low) + real(carries) * 0x1p64; }
};

Wide wide_of(Value core, const Grouping& grouping) {
  const Value low = column_of(core, grouping.rows, 0);
  return {low, plus(column_of(core, grouping.rows, 1), convert(low < 0.0, DType::I64))};
}

Wide whole_sum(const Grouping& grouping, std::vector<Value> factors) {
  for (Value& factor : factors) factor = comparable(factor);
  const DType type = std::max(factors.front().type(), factors.back().type());
  for (Value& factor : factors) factor = convert(factor, type);
  return wide_of(add_measure(grouping, {Kind::WholeSum, type, static_cast<int>(factors.size())}, factors), grouping);
}

struct Factor {
  Value samples;
  Value pivot;
  Value unit;
};

/// The sum of the product of each (sample - pivot) / unit, in f64.
Value scaled_sum(const Grouping& grouping, const std::vector<Factor>& factors) {
  DType type = DType::F32;
  for (const Factor& factor : factors) type = std::max(type, as_float(factor.samples).type());
  std::vector<Value> operands;
  std::vector<Value> centres;
  for (const auto& [samples, pivot, unit] : factors) {
    operands.push_back(convert(samples, type));
    centres.insert(centres.end(), {pivot, 1.0 / unit});
  }
  const auto size = static_cast<int>(factors.size());
  return wide_of(add_measure(grouping, {Kind::ScaledSum, type, size}, operands, centres), grouping).in_f64() /
         measure::fixed_one(size);
}

/// Whole numbers, whose sums may have wrapped. Those about a pivot among them have not.
struct WholeSums {
  Value sum;
  Value pivot;

  Value about_pivot(Value count) const { return minus(sum, times(count, pivot)); }
};

Value products_about_pivots(Value products, Value count, const WholeSums& a, const WholeSums& b) {
  return minus(minus(products, times(b.pivot, a.sum)), times(a.pivot, b.about_pivot(count)));
}

/// In this form it is exactly 0 where the sums are exact and the samples do not vary together.
Value covariance_of(Value total, Value a, Value b, Value products) {
  return (products * total - a * b) / (total * total);
}

}  // namespace

Value count_by_key(const Grouping& grouping, Value holds) {
  return column_of(add_measure(grouping, {Kind::Count}, {holds}), grouping.rows, 0);
}

KeySamples::KeySamples(const Grouping& grouping, Value pixels, Value samples)
    : grouping_(grouping), pixels_(pixels), samples_(settled(samples)) {
  const Value compared = comparable(samples_);
  extent_ = add_measure(grouping, {Kind::Extent, compared.type(), 1, !samples_.range().finite}, {compared});
}

Value KeySamples::word(int index) const { return column_of(extent_, grouping_.rows, index); }
Value KeySamples::low() const { return unrank(complement(word(kReversedLow)), comparable(samples_).type()); }
Value KeySamples::high() const { return unrank(word(kHigh), comparable(samples_).type()); }
Value KeySamples::pivot() const { return sumac::max(real(low()), sumac::min(real(high()), 0.0)); }

Value KeySamples::unit() const {
  return calculate(Op::LeadingPower, sumac::max(real(high()) - pivot(), pivot() - real(low())));
}

bool KeySamples::is_small_and_whole() const {
  const Range& range = samples_.range();
  return range.whole && range.finite && range.magnitude() <= kExactInF32 &&
         std::pow(range.high - range.low, 2) * static_cast<f64>(samples_.shape().pixels()) < kSafeSum;
}

Value KeySamples::valid() const { return samples_.range().finite ? pixels_ : minus(pixels_, word(kMissing)); }

Value KeySamples::not_nan() const {
  return samples_.range().finite ? pixels_ : plus(valid(), plus(word(kAboveAll), word(kBelowAll)));
}

Value KeySamples::sum() const {
  if (is_float(samples_.type())) {
    if (is_small_and_whole()) return whole_sum(grouping_, {samples_}).in_f64();
    const Value offsets = scaled_sum(grouping_, {{samples_, pivot(), unit()}});
    return keep_if(valid() > 0.0, real(valid()) * pivot() + offsets * unit(), 0);
  }
  const bool is_unsigned = samples_.type() == DType::U64;
  const Wide total = whole_sum(grouping_, {samples_});
  if (samples_.range().magnitude() * static_cast<f64>(samples_.shape().pixels()) >= kSafeSum) {
    forbid(truth(is_unsigned ? column_of(total.low.operand(0), grouping_.rows, 1) : total.carries),
           "a key's sum does not fit in 64 bits; take the values as floats, as in a * 1");
  }
  return is_unsigned ? unrank(total.low, DType::U64) : total.low;
}

Value KeySamples::mean() const {
  const Value count = real(valid());
  if (!is_float(samples_.type()) || is_small_and_whole()) return whole_sum(grouping_, {samples_}).in_f64() / count;
  // The first is exact wherever the sum is, and the second cannot overflow.
  const Value offset = scaled_sum(grouping_, {{samples_, pivot(), unit()}}) / count * unit();
  return clamp(choose(is_finite(sum()), sum() / count, pivot() + offset), real(low()), real(high()));
}

Value KeySamples::scaled_covariance(const KeySamples& other) const {
  const Value count = valid();
  if (is_small_and_whole() && other.is_small_and_whole()) {
    const auto sums = [&](const KeySamples& one) {
      return WholeSums{whole_sum(grouping_, {one.samples_}).low, convert(one.pivot(), DType::I64)};
    };
    const Value products =
        products_about_pivots(whole_sum(grouping_, {samples_, other.samples_}).low, count, sums(*this), sums(other));
    return covariance_of(real(count), real(sums(*this).about_pivot(count)) / unit(),
                         real(sums(other).about_pivot(count)) / other.unit(), real(products) / unit() / other.unit());
  }
  const Factor a{samples_, pivot(), unit()};
  const Factor b{other.samples_, other.pivot(), other.unit()};
  return covariance_of(real(count), scaled_sum(grouping_, {a}), scaled_sum(grouping_, {b}),
                       scaled_sum(grouping_, {a, b}));
}

Value KeySamples::deviation() const { return sqrt(sumac::max(scaled_covariance(*this), 0.0)) * unit(); }

Value KeySamples::covariance(const KeySamples& other) const {
  const Value scaled = scaled_covariance(other);
  return (samples_ == other.samples_ ? sumac::max(scaled, 0.0) : scaled) * unit() * other.unit();
}

Value KeySamples::extreme(bool greatest) const {
  Value best = greatest ? high() : low();
  if (!samples_.range().finite) {
    const f64 top = std::numeric_limits<f64>::infinity() * (greatest ? 1 : -1);
    best = keep_if(!truth(word(greatest ? kBelowAll : kAboveAll)) || !is_nan(best), best, -top);
    best = keep_if(!truth(word(greatest ? kAboveAll : kBelowAll)), best, top);
  }
  return convert(best, samples_.type());
}

KeyPlaces::KeyPlaces(const Grouping& grouping, bool with_spread, std::optional<Value> weight)
    : grouping_(grouping), axes_(grouping.row.shape().is_volume() ? 3 : 2), weight_(weight) {
  const Shape shape = grouping.row.shape();
  const auto side = static_cast<f64>(std::max({shape.width, shape.height, shape.depth}));
  if (!weight && std::pow(side, with_spread ? 2 : 1) * static_cast<f64>(shape.pixels()) >= kSafeSum)
    weight_ = spread(literal(grouping.row.graph(), 1), shape);
  core_ = add_measure(grouping, {Kind::Place, DType::I64, axes_, with_spread && !weight_});
}

Value KeyPlaces::word(int index) const { return column_of(core_, grouping_.rows, index); }
Value KeyPlaces::box_first(int axis) const { return keep_if(truth(pixels()), complement(word(1 + 3 * axis)), 0); }

Value KeyPlaces::box_length(int axis) const {
  const Value end = plus(word(2 + 3 * axis), convert(truth(pixels()), DType::I64));
  return minus(end, box_first(axis));
}

Value KeyPlaces::touches_border() const {
  Value touches = constant(core_.graph(), 0, DType::Bool);
  for (int axis = 0; axis < axes_; ++axis) {
    touches = touches || !truth(complement(word(1 + 3 * axis))) ||
              equal(word(2 + 3 * axis), static_cast<f64>(grouping_.row.shape()[axis] - 1));
  }
  return touches && truth(pixels());
}

Value KeyPlaces::moment(const std::vector<int>& axes) const {
  if (weight_) {
    const KeySamples weights(grouping_, pixels(), *weight_);
    const Value largest = max(real(weights.high()), -real(weights.low()));
    std::vector<Factor> factors{
        {weights.samples_, constant(core_.graph(), 0, DType::F64), calculate(Op::LeadingPower, largest)}};
    Value units = constant(core_.graph(), 1, DType::F64);
    for (const int axis : axes) {
      factors.push_back({position(core_.graph(), static_cast<Axis>(axis), grouping_.row.shape()), real(box_first(axis)),
                         calculate(Op::LeadingPower, real(box_length(axis)))});
      units = units * factors.back().unit;
    }
    // The weights' own unit cancels in every figure.
    return scaled_sum(grouping_, factors) * units;
  }
  if (axes.empty()) return real(pixels());
  const auto sums = [&](int axis) { return WholeSums{word(3 + 3 * axis), box_first(axis)}; };
  if (axes.size() == 1) return real(sums(axes[0]).about_pivot(pixels()));
  const auto [a, b] = std::minmax(axes[0], axes[1]);
  const Value products = word(1 + 3 * axes_ + a * axes_ - a * (a - 1) / 2 + b - a);
  return real(products_about_pivots(products, pixels(), sums(a), sums(b)));
}

Value KeyPlaces::centroid(int axis) const {
  const Value total = moment({});
  return keep_if(truth(total), (moment({axis}) + real(box_first(axis)) * total) / total, NAN);
}

Value KeyPlaces::covariance(int a, int b) const {
  const Value total = moment({});
  const auto [first, second] = std::minmax(a, b);
  return keep_if(truth(total), covariance_of(total, moment({first}), moment({second}), moment({first, second})), NAN);
}

}  // namespace sumac
