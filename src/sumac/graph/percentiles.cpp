#include "sumac/graph/percentiles.hpp"

#include <charconv>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"

namespace sumac {
namespace {

/// Whole numbers that span no more than this get a bin each.
constexpr f64 kWidestSpan = 1 << 17;
constexpr i64 kOtsuBins = 256;

Value real(Value value) { return convert(value, DType::F64); }
Value integer(Graph& graph, i64 number) { return constant(graph, static_cast<f64>(number), DType::I64); }

/// Samples as unsigned numbers in the same order, with all bits set for NaN.
struct Codes {
  Value codes;
  /// If they count from a least whole number: that, and how many codes there can be.
  std::optional<Range> whole;
  DType type;

  explicit Codes(Value plane) : type(comparable(plane).type()) {
    const Range& range = plane.range();
    const f64 most_codes = range.finite ? 0x1p32 : 0x1p31;
    if (range.whole && range.magnitude() <= kExactInF64 && range.high - range.low < most_codes) whole = range;
    codes = !whole              ? apply(Op::Rank, {comparable(plane)})
            : whole->low == 0.0 ? convert(plane, DType::U32)
                                : convert(plane - whole->low, DType::U32);
    codes = keep_if(!is_nan(plane), codes, highest_of(codes.type()));
  }

  /// The f64 sample of a code, which is in i64.
  Value sample(Value code) const { return whole ? real(code) + whole->low : real(unrank(code, type)); }
};

/// The two ranks, from 0, that a percentile lies between.
struct Between {
  Value lower;
  Value upper;
  Value count;
  Value fraction;

  Between(Value samples, f64 percent) : count(samples) {
    const Value place = max(real(count) - 1.0, 0.0) * percent / 100.0;
    const Value nearest = calculate(Op::Round, place);
    // A percentage such as 99.9 is rounded in binary, and must still fall on the sample that it names.
    const Value meant = choose(abs(place - nearest) <= place * 0x1p-51, nearest, place);
    lower = convert(floor(meant), DType::I64);
    upper = convert(calculate(Op::Ceil, meant), DType::I64);
    fraction = meant - floor(meant);
  }

  Value interpolate(Value low, Value high) const {
    const Value gap = high - low;
    const Value between = choose(is_finite(gap), low + gap * fraction, low * (1.0 - fraction) + high * fraction);
    return keep_if(truth(count), choose(equal(low, high), low, between), NAN);
  }
};

/// The running totals of a histogram of (codes >> shift) - first, for each of `firsts`; or with none, for 0.
std::vector<Value> running_counts(Value codes, const method::Histogram& bins, const std::vector<Value>& firsts = {}) {
  std::vector operands{codes};
  for (const Value& first : firsts) operands.push_back(stored(first));
  const Value core = add_core({bins, {}, firsts.size()}, operands);
  std::vector<Value> totals(std::max<std::size_t>(firsts.size(), 1));
  for (int index = 0; Value & total : totals)
    total = stored(fold_plane(method::Scan{}, Fold::Kind::Sum, result_of(core, DType::I64, index++)));
  return totals;
}

Value last_of(Value totals) {
  Node last = gather(totals, integer(totals.graph(), totals.shape().width - 1)).node();
  last.is_number = true;
  return totals.graph().add(last);
}

/// A histogram for each digit of the codes, from the highest. Each must fit a GPU's shared memory, unless it is the
/// only one. The highest leaves out the bin of NaN.
std::vector<method::Histogram> digits_of(const Codes& codes) {
  if (codes.whole && codes.whole->high - codes.whole->low <= kWidestSpan)
    return {{static_cast<i64>(codes.whole->high - codes.whole->low) + 1, 0}};
  const bool is_narrow = codes.codes.type() == DType::U32;
  std::vector<method::Histogram> digits;
  int shift = is_narrow ? 32 : 64;
  for (const int bits : is_narrow ? std::vector{12, 10, 10} : std::vector{13, 13, 13, 13, 12})
    digits.push_back({i64{1} << bits, shift -= bits});
  if (codes.whole ? !codes.whole->finite : is_float(codes.type)) --digits.front().bins;
  return digits;
}

}  // namespace

void require_percentile(f64 percent) {
  if (std::isnan(percent) || percent < 0 || percent > 100)
    throw UsageError("a percentile must be from 0 to 100, but it is {}", percent);
}

std::optional<f64> percentile_named(std::string_view word) {
  if (word == "median") return 50;
  f64 percent = 0;
  const char* end = word.data() + word.size();
  if (word.size() < 2 || word.front() != 'p') return std::nullopt;
  const auto [stop, error] = std::from_chars(word.data() + 1, end, percent);
  if (stop != end || error != std::errc()) return std::nullopt;
  require_percentile(percent);
  return percent;
}

// Radix selection: each pass counts one more digit of the samples that share the digits found so far.
Value image_percentile(Value plane, f64 percent) {
  require_percentile(percent);
  Graph& graph = plane.graph();
  const Codes codes(settled(plane));
  const std::vector<method::Histogram> digits = digits_of(codes);
  std::vector<Value> totals(2, running_counts(codes.codes, digits.front()).front());
  const Between between(last_of(totals.front()), percent);
  std::vector ranks{between.lower, between.upper};
  std::vector found(2, integer(graph, 0));
  for (auto digit = digits.begin(); digit != digits.end(); ++digit) {
    if (digit != digits.begin()) {
      for (Value& code : found) code = apply(Op::Multiply, {code, integer(graph, digit->bins)});
      totals = running_counts(codes.codes, *digit, found);
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      const Value is_below = totals[i] <= stored(ranks[i]);
      found[i] = apply(Op::Add, {found[i], reduce(Fold::Kind::Sum, summand(is_below))});
      ranks[i] = apply(Op::Subtract, {ranks[i], reduce(Fold::Kind::Max, keep_if(is_below, totals[i], 0))});
    }
  }
  return stored(between.interpolate(codes.sample(found[0]), codes.sample(found[1])));
}

std::vector<Value> key_percentiles(const Grouping& grouping, Value counts, Value plane, std::span<const f64> percents) {
  plane = settled(plane);
  const Codes codes(plane);
  std::vector operands{grouping.where(!is_nan(plane)).row, codes.codes, stored(counts)};
  for (const f64 percent : percents) {
    const Between between(counts, percent);
    operands.insert(operands.end(), {stored(between.lower), stored(between.upper)});
  }
  const Value core = add_core({method::Order{}, {}, operands.size() - 2}, operands);
  std::vector<Value> columns;
  columns.reserve(percents.size());
  for (int result = 0; const f64 percent : percents) {
    const Value low = codes.sample(column_of(core, grouping.rows, result++));
    columns.push_back(
        Between(counts, percent).interpolate(low, codes.sample(column_of(core, grouping.rows, result++))));
  }
  return columns;
}

Value line_percentile(Value plane, Axis axis, f64 percent) {
  if (axis == Axis::Flat) return image_percentile(plane, percent);
  Graph& graph = plane.graph();
  plane = settled(plane);
  const Grouping lines = group_lines(graph, plane.shape(), axis);
  const Value counts = plane.range().finite
                           ? spread_over_rows(integer(graph, line_length(plane.shape(), axis)), lines.rows.operand(0))
                           : gather(reduce(Fold::Kind::Sum, summand(!is_nan(plane)), axis), lines.rows);
  const Value line = position(graph, Axis::Flat, reduced_shape(plane.shape(), axis));
  return gather(key_percentiles(lines, counts, plane, {&percent, 1}).front(), convert(line, DType::I64));
}

Value otsu(Value plane) {
  Graph& graph = plane.graph();
  plane = settled(plane);
  const Codes codes(plane);
  const bool by_value = digits_of(codes).size() == 1;
  Value bins = codes.codes;
  Value first_centre = constant(graph, plane.range().low, DType::F64);
  Value width = constant(graph, 1, DType::F64);
  if (!by_value) {
    const Value finite = keep_if(is_finite(plane), as_float(plane), NAN);
    const Value low = real(reduce(Fold::Kind::Min, finite));
    constexpr f64 kShare = 1.0 / kOtsuBins;
    width = stored(real(reduce(Fold::Kind::Max, finite)) * kShare - low * kShare);
    first_centre = low + width * 0.5;
    // In halves, which cannot overflow.
    const Value bin = floor((real(plane) * 0.5 - stored(low * 0.5)) / stored(width * 0.5));
    bins = keep_if(is_finite(plane), convert(min(bin, kOtsuBins - 1.0), DType::U32), kOtsuBins);
  }

  const method::Histogram histogram{by_value ? digits_of(codes).front().bins : kOtsuBins, 0};
  const Value counts = result_of(add_core({histogram}, {&bins, 1}), DType::I64);
  const Value bin = position(graph, Axis::X, counts.shape());
  const auto running = [](Value terms) { return stored(fold_plane(method::Scan{}, Fold::Kind::Sum, terms)); };
  const Value below = running(counts);
  const Value below_sum = running(apply(Op::Multiply, {counts, convert(bin, DType::I64)}));
  const Value above = last_of(below) - below;
  const Value gap = (last_of(below_sum) - below_sum) / above - below_sum / below;
  const Value score = keep_if(above > 0.0 && below > 0.0, gap * gap * above * below, 0);
  // Scores that differ only by rounding are equal.
  const Value is_best = below > 0.0 && score >= reduce(Fold::Kind::Max, score) * (1 - 0x1p-46);
  const Value best = reduce(Fold::Kind::Min, keep_if(is_best, bin, NAN));
  return stored(convert(first_centre + best * width, arithmetic_type({plane})));
}

}  // namespace sumac
