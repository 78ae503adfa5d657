#include "sumac/graph/windows.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"

namespace sumac {
namespace {

/// For a value that fits. A product of small unsigned samples need not pass through floats.
Value as_u32(Value value) {
  const auto was_unsigned = [&](Value one) {
    return one.node().is_op(Op::Convert) && holds(DType::U16, one.operand(0).type()) && holds(one.type(), DType::U16);
  };
  if (!value.node().is_op(Op::Multiply) || !was_unsigned(value.operand(0)) || !was_unsigned(value.operand(1)))
    return convert(value, DType::U32);
  return apply(Op::Multiply, {convert(value.operand(0), DType::U32), convert(value.operand(1), DType::U32)});
}

/// The most that it can be, if it is a short sum of integers times constants; otherwise infinity. So it is too if a
/// term is so large or small that f32 might not hold its square.
f64 bound_of_scaled_whole(Value value, int depth = 6) {
  const auto moderate = [](f64 bound) { return bound > 1e-3 && bound < 1e7 ? bound : INFINITY; };
  const Range range = value.range();
  if (depth == 0 || as_constant(value)) return INFINITY;
  if (range.whole && range.finite) return range.low <= 0 && range.high >= 0 ? moderate(range.magnitude()) : INFINITY;
  const Node& node = value.node();
  const auto bound = [&](int operand) { return bound_of_scaled_whole(value.operand(operand), depth - 1); };
  const auto factor = [&](int operand) { return std::abs(as_constant(value.operand(operand)).value_or(NAN)); };
  if (node.is_op(Op::Add) || node.is_op(Op::Subtract)) return moderate(bound(0) + bound(1));
  if (node.is_op(Op::Divide)) return moderate(bound(0) / factor(1));
  if (node.is_op(Op::Multiply)) return moderate(factor(0) > 0 ? factor(0) * bound(1) : bound(0) * factor(1));
  return INFINITY;
}

/// Such as luma(a) and a / 255: never missing, without an offset, and rounded to f32.
bool is_scaled_whole(Value value) {
  return value.type() == DType::F32 && !value.range().whole && std::isfinite(bound_of_scaled_whole(value));
}

/// The same value, whose range says so if it is_scaled_whole(). Its windows then need not count their samples.
Value known_finite(Value value) {
  if (!is_scaled_whole(value)) return value;
  Node node = value.node();
  node.range.finite = true;
  return value.graph().add(node);
}

/// One radius on one shape, and the folds over it.
class Window {
 public:
  Window(Value plane, const Triple& radius)
      : graph_(&plane.graph()), shape_(plane.shape()), radius_(clipped_radius(radius, shape_)) {
    for (int axis = 0; axis < 3; ++axis)
      most_pixels_ *= static_cast<f64>(std::min(2 * radius_.at(axis) + 1, shape_[axis]));
  }

  Value fold(Fold::Kind kind, Value operand) const {
    return fold_plane(method::Window{radius_}, kind, spread(operand, shape_));
  }

  Value sum(Value value) const { return fold(Fold::Kind::Sum, term_of(value)); }

  /// How many finite samples each box holds.
  Value count(Value value) const {
    if (!value.range().finite) return sum(is_finite(value));
    Value pixels = literal(*graph_, 1);
    for (int axis = 0; axis < 3; ++axis) {
      const auto reach = static_cast<f64>(radius_.at(axis));
      if (reach == 0) continue;
      const Value at = position(*graph_, static_cast<Axis>(axis), shape_);
      const Value length = min(at, reach) + min(static_cast<f64>(shape_[axis] - 1) - at, reach) + 1.0;
      pixels = as_constant(pixels) ? length : pixels * length;
    }
    return pixels;
  }

  Value mean(Value value, DType type) const {
    const bool exact = is_finite_whole(value) && std::max(value.range().magnitude(), 1.0) * most_pixels_ <= kExactInF32;
    const DType working = exact ? type : DType::F64;
    const auto [total, pixels] = sum_and_count(value);
    return convert(convert(total, working) / convert(pixels, working), type);
  }

  /// Whether f64 holds the count times a sum of products exactly, so that nothing cancels in a covariance.
  bool has_exact_moments(std::span<const Value> channels) const {
    return std::ranges::all_of(channels, [&](Value channel) {
      const f64 largest_sum = channel.range().magnitude() * most_pixels_;
      return is_finite_whole(channel) && 2 * largest_sum * largest_sum <= kExactInF64;
    });
  }

  /// The covariance times the square of the count; needs has_exact_moments().
  Value scaled_covariance(Value a, Value b) const {
    return convert(count(a), DType::F64) * sum(a * b) - sum(a) * sum(b);
  }

  Value exact_covariance(Value a, Value b, DType type) const {
    const Value pixels = convert(count(a), type);
    return convert(scaled_covariance(a, b), type) / (pixels * pixels);
  }

  /// The variance times the square of the count, for a value that is_scaled_whole(). What cancels in f64 is then less
  /// than its samples lost by rounding. A difference within the sums' own error is 0, as it must be for equal samples.
  Value scaled_rounded_variance(Value value) const {
    const Value wide = convert(value, DType::F64);
    const Value squares = convert(count(value), DType::F64) * fold(Fold::Kind::Sum, wide * wide);
    const Value scaled = squares - sum(value) * sum(value);
    const auto additions = static_cast<f64>(2 * (radius_[0] + radius_[1] + radius_[2]));
    return keep_if(scaled > squares * ((3 * additions + 4) * 0x1p-53), scaled, 0);
  }

  /// A Moments fold of up to three channels.
  Value moments(Value present, std::span<const Value> channels) const {
    std::vector<Value> operands{spread(present, shape_)};
    for (const Value& channel : channels) operands.push_back(spread(convert(channel, DType::F64), shape_));
    return add_core({method::Window{radius_}, {{Fold::Kind::Moments, DType::F64, static_cast<int>(channels.size())}}},
                    operands);
  }

  Value pivoted_variance(Value value) const {
    return max(result_of(moments(is_finite(value), {&value, 1}), DType::F64, 2), 0.0);
  }

 private:
  static bool is_finite_whole(Value value) { return value.range().whole && value.range().finite; }

  /// In u32 where its sum cannot wrap, else in f64.
  Value term_of(Value value) const {
    return spread(fits_u32(value.range()) ? as_u32(value) : convert(summand(value), DType::F64), shape_);
  }

  /// Where samples may be missing they are one core, so that they always share a step.
  std::pair<Value, Value> sum_and_count(Value value) const {
    if (value.range().finite) return {sum(value), count(value)};
    const std::array terms{term_of(value), term_of(is_finite(value))};
    const Value core = add_core(
        {method::Window{radius_}, {{Fold::Kind::Sum, terms[0].type()}, {Fold::Kind::Sum, terms[1].type()}}}, terms);
    return {result_of(core, terms[0].type(), 0), result_of(core, terms[1].type(), 1)};
  }

  bool fits_u32(const Range& range) const {
    return range.whole && range.finite && range.low >= 0 && range.high * most_pixels_ <= highest_of(DType::U32);
  }

  Graph* graph_;
  Shape shape_;
  Triple radius_;
  f64 most_pixels_ = 1;
};

Value box_extreme(Fold::Kind kind, Value value, const Triple& radius) {
  const Value extreme = convert(Window(value, radius).fold(kind, comparable(settled(value))), value.type());
  return value.is_labels() ? as_labels(extreme) : extreme;
}

/// More channels than one fold takes are taken in pairs.
constexpr int kCovarianceOfPair = 4;

}  // namespace

Triple clipped_radius(Triple radius, const Shape& shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (radius.at(axis) < 0) throw UsageError("a radius cannot be negative, but {} was given", radius.at(axis));
    radius.at(axis) = std::min(radius.at(axis), shape[axis] - 1);
  }
  return radius;
}

Value box_sum(Value value, const Triple& radius) {
  return convert(Window(value, radius).sum(settled(value)), DType::F64);
}

Value box_mean(Value value, const Triple& radius) {
  return Window(value, radius).mean(known_finite(settled(value)), arithmetic_type({value}));
}

Value box_variance(Value value, const Triple& radius) {
  const Window window(value, radius);
  const DType type = arithmetic_type({value});
  value = settled(value);
  if (window.has_exact_moments({&value, 1})) return window.exact_covariance(value, value, type);
  return convert(window.pivoted_variance(value), type);
}

Value box_deviation(Value value, const Triple& radius) {
  const Window window(value, radius);
  const DType type = arithmetic_type({value});
  value = known_finite(settled(value));
  if (is_scaled_whole(value))
    return sqrt(convert(window.scaled_rounded_variance(value), type)) / convert(window.count(value), type);
  if (!window.has_exact_moments({&value, 1})) return convert(sqrt(window.pivoted_variance(value)), type);
  return sqrt(convert(window.scaled_covariance(value, value), type)) / convert(window.count(value), type);
}

Value box_covariance(Value first, Value second, const Triple& radius) {
  if (first == second) return box_variance(first, radius);
  const Shape shape = std::max(first.shape(), second.shape());
  const std::array pair{spread(settled(first), shape), spread(settled(second), shape)};
  const Window window(pair[0], radius);
  const DType type = arithmetic_type({first, second});
  if (window.has_exact_moments(pair)) return window.exact_covariance(pair[0], pair[1], type);
  return convert(result_of(window.moments(all_finite(pair), pair), DType::F64, kCovarianceOfPair), type);
}

Value box_min(Value value, const Triple& radius) { return box_extreme(Fold::Kind::Min, value, radius); }
Value box_max(Value value, const Triple& radius) { return box_extreme(Fold::Kind::Max, value, radius); }

std::vector<Value> box_statistics(std::span<const Value> channels, const Triple& radius) {
  const Window window(channels.front(), radius);
  const bool exact = window.has_exact_moments(channels);
  const Value present = all_channels_finite(channels);
  const auto statistic = [&](std::span<const Value> some, std::size_t index) {
    return result_of(window.moments(present, some), DType::F64, static_cast<int>(index));
  };
  const bool together = channels.size() <= kMostMomentChannels;
  const auto fold_of = [&](std::size_t i) { return together ? channels : channels.subspan(i, 1); };

  std::vector<Value> all{exact ? spread(convert(window.count(channels[0]), DType::F64), channels[0].shape())
                               : statistic(fold_of(0), 0)};
  for (std::size_t i = 0; i < channels.size(); ++i) {
    all.push_back(exact ? window.mean(channels[i], DType::F64) : statistic(fold_of(i), together ? all.size() : 1));
  }
  for (std::size_t i = 0; i < channels.size(); ++i) {
    for (std::size_t j = i; j < channels.size(); ++j) {
      if (exact) {
        all.push_back(window.exact_covariance(channels[i], channels[j], DType::F64));
      } else if (i == j) {
        all.push_back(max(statistic(fold_of(i), together ? all.size() : 2), 0.0));
      } else {
        const std::array pair{channels[i], channels[j]};
        all.push_back(together ? statistic(channels, all.size()) : statistic(pair, kCovarianceOfPair));
      }
    }
  }
  return all;
}

Channels window_moments(const Channels& image, i64 radius, const std::vector<f64>& origin) {
  return {box_statistics(centred(image, origin), {radius, radius, radius}), moment_names(image, "mean", "cov"),
          image.source, image.geometry, std::nullopt};
}

}  // namespace sumac
