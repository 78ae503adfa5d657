#include "sumac/graph/scans.hpp"

#include <cmath>
#include <limits>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/percentiles.hpp"

namespace sumac {
namespace {

Value fold_lines(Value operand, const ScanOptions& options) {
  if (options.last) return reduce(options.op, operand, options.order.axis);
  return fold_plane(method::Scan{options.order}, options.op, operand);
}

bool type_holds(Graph& graph, DType type, f64 number) {
  // The largest 64-bit integers round up to a power of two that they cannot hold.
  const bool rounds_up = is_integer(type) && size_of(type) == 8 && number >= highest_of(type);
  return !rounds_up && as_constant(constant(graph, number, type)) == number;
}

Value running_sum(Value value, const ScanOptions& options) {
  const Value terms = summand(value);
  guard_sum(terms);
  const Value sums = fold_lines(terms, options);
  if (!options.init) return sums;
  const bool whole = *options.init == std::floor(*options.init) && std::abs(*options.init) <= kExactInF64;
  const DType type = whole ? sums.type() : DType::F64;
  return apply(Op::Add, {constant(value.graph(), *options.init, type), convert(sums, type)});
}

Value running_extreme(Value value, const ScanOptions& options) {
  const bool greatest = options.op == Fold::Kind::Max;
  const Value extremes = fold_lines(comparable(value), options);
  if (!options.init && (!options.order.exclusive || options.last)) return convert(extremes, value.type());

  constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
  const f64 top = is_float(value.type()) ? kInfinity : highest_of(value.type());
  const f64 bottom = is_float(value.type()) ? -kInfinity : lowest_of(value.type());
  const f64 start = options.init.value_or(greatest ? bottom : top);
  const bool keeps_type = !options.init || type_holds(value.graph(), value.type(), start);
  const Value compared = keeps_type ? extremes : convert(extremes, DType::F64);
  const Value first = constant(value.graph(), start, compared.type());
  Value better = greatest ? apply(Op::Less, {first, compared}) : apply(Op::Less, {compared, first});
  if (!keeps_type && !is_float(extremes.type()) && options.order.exclusive && !options.last) {
    // A 64-bit integer line starts from its type's limit, which an initial value beyond that limit must still beat.
    const Axis axis = options.order.axis;
    const Value at = position(value.graph(), axis, value.shape());
    better = better && not_equal(at, options.order.reverse ? at.range().high : 0.0);
  }
  return convert(keep_if(better, compared, start), keeps_type ? value.type() : DType::F64);
}

Value finite_count(Value value, Axis axis = Axis::Flat) {
  if (value.range().finite)
    return constant(value.graph(), static_cast<f64>(line_length(value.shape(), axis)), DType::I64);
  return reduce(Fold::Kind::Sum, summand(is_finite(value)), axis);
}

Value line_sum(Value value, Axis axis) {
  const Value terms = summand(settled(value));
  guard_sum(terms);
  return reduce(Fold::Kind::Sum, terms, axis);
}

Value line_mean(Value value, Axis axis) { return line_sum(value, axis) / finite_count(settled(value), axis); }

/// A second pass about the mean, since a sum of squares less a squared sum cancels. The second term takes out what the
/// rounding of the mean put in.
Value line_deviation(Value value, Axis axis) {
  const Value samples = settled(value);
  const Value mean = axis == Axis::Flat ? line_mean(value, axis) : stored(line_mean(value, axis));
  const Value offset = keep_if(is_finite(samples), samples - mean, 0);
  const Value count = finite_count(samples, axis);
  const Value bias = reduce(Fold::Kind::Sum, offset, axis) / count;
  return sqrt(max(reduce(Fold::Kind::Sum, offset * offset, axis) / count - bias * bias, 0.0));
}

Value image_extreme(Fold::Kind kind, Value value) {
  return convert(reduce(kind, comparable(settled(value))), value.type());
}

}  // namespace

Channels scan(const Channels& image, const ScanOptions& options) {
  if (options.init && std::isnan(*options.init)) throw UsageError("--init must be a number, not NaN");
  Channels result = each_channel(image, [&](Value channel) {
    channel = settled(channel);
    return options.op == Fold::Kind::Sum ? running_sum(channel, options) : running_extreme(channel, options);
  });
  if (result.shape() != image.shape()) result.geometry = {};
  return result;
}

Value line_statistic(Value value, const Statistic& statistic, Axis axis) {
  const Value figure = statistic.kind == Statistic::Kind::Mean        ? line_mean(value, axis)
                       : statistic.kind == Statistic::Kind::Deviation ? line_deviation(value, axis)
                                                                      : line_percentile(value, axis, statistic.percent);
  return convert(figure, arithmetic_type({value}));
}

Value image_sum(Value value) { return line_sum(value, Axis::Flat); }
Value image_mean_f64(Value value) { return line_mean(value, Axis::Flat); }
Value image_mean(Value value) { return line_statistic(value, {Statistic::Kind::Mean}, Axis::Flat); }
Value image_deviation(Value value) { return line_statistic(value, {Statistic::Kind::Deviation}, Axis::Flat); }

Value image_min(Value value) { return image_extreme(Fold::Kind::Min, value); }
Value image_max(Value value) { return image_extreme(Fold::Kind::Max, value); }

Value image_missing(Value value) {
  const Value pixels = constant(value.graph(), static_cast<f64>(value.shape().pixels()), DType::I64);
  return apply(Op::Subtract, {pixels, finite_count(settled(value))});
}

}  // namespace sumac
