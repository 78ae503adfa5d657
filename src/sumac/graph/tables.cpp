#include "sumac/graph/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/neighbours.hpp"
#include "sumac/graph/rewrite.hpp"

namespace sumac {
namespace {

int axes_of(const Shape& shape) { return shape.is_volume() ? 3 : 2; }

/// The planes that a table is made from, moved one pixel inward if it is padded.
class Source {
 public:
  Source(Graph& graph, const Shape& shape, bool pad) : shape_(shape), inside_(constant(graph, 1, DType::Bool)) {
    if (!pad) return;
    move_.offset = {-1, -1, shape.is_volume() ? -1 : 0};
    shape_ = {shape.width + 1, shape.height + 1, shape.depth - move_.offset[2]};
    for (int axis = 0; axis < axes_of(shape); ++axis) {
      inside_ = inside_ && position(graph, static_cast<Axis>(axis), shape_) > 0.0;
    }
  }

  /// In the padding it repeats the edge.
  Value read(Value plane) const { return spread(shift(settled(plane), move_, shape_), shape_); }
  Value inside() const { return inside_; }

 private:
  Shape shape_;
  Shift move_;
  Value inside_;
};

/// The tables of each slice on its own, for terms of one type. Those of one call round alike wherever they are used.
std::vector<Value> slice_tables(std::span<const Value> terms) {
  const DType type = terms.front().type();
  std::ranges::for_each(terms, guard_sum);
  std::vector<Value> tables;
  while (!terms.empty()) {
    const std::size_t count = std::min<std::size_t>(terms.size(), kMostFolds);
    const Value core = add_core({method::Table{type}, {count, {Fold::Kind::Sum, type}}}, terms.first(count));
    for (std::size_t i = 0; i < count; ++i) tables.push_back(result_of(core, type, static_cast<int>(i)));
    terms = terms.subspan(count);
  }
  return tables;
}

Value slice_tables(Value terms) { return slice_tables({&terms, 1}).front(); }

Value through_slices(Value tables) {
  return tables.shape().is_volume() ? fold_plane(method::Scan{{Axis::Z}}, Fold::Kind::Sum, tables) : tables;
}

/// A table's step repeats the work behind each of its channels, and its compile time grows faster than that work.
Value stored_if_long(Value channel) {
  constexpr std::size_t kMostNodes = 64;
  return cone_of(channel).size() > kMostNodes ? stored(channel) : channel;
}

void warn_of_skipped(Graph& graph, std::vector<NodeId> tallies, const std::string& source, const char* noun) {
  if (tallies.empty()) return;
  graph.add(
      Check{std::move(tallies), [source, noun](std::span<const u64> counts, const Warn& warn) {
              const u64 skipped = std::accumulate(counts.begin(), counts.end(), u64{0});
              if (skipped == 0) return;
              warn(fmt::format("{}: skipped {} NaN or infinite {}{}", source, skipped, noun, skipped == 1 ? "" : "s"));
            }});
}

/// A table of samples that are never negative peaks at its total. So it can be built in 32 bits, which halves the
/// arithmetic, while the total alone is counted in 64.
bool can_build_in_u32(const Channels& image, const TableOptions& options) {
  const bool wanted = options.dtype == DType::U32 || options.dtype == DType::I32;
  const f64 largest_total = highest_of(image.type()) * static_cast<f64>(image.shape().pixels());
  return wanted && holds(DType::U32, image.type()) && largest_total < 0x1p63;
}

Value table_in_u32(Value samples, DType type, const std::string& source) {
  const Value tables = slice_tables(convert(samples, DType::U32));
  const auto require_fit = [=](std::span<const u64> total, const Warn&) {
    if (total.front() <= static_cast<u64>(highest_of(type))) return;
    throw Error("{}: the table reaches {}, which does not fit {}; leave out --dtype to get i64", source, total.front(),
                name_of(type));
  };
  samples.graph().add(Check{{tally(TallyKind::Sum, samples, tables)}, require_fit, true});
  return convert(through_slices(tables), type);
}

Channels finish(Channels table, TableInfo::Kind kind, const TableOptions& options) {
  table.table = TableInfo{kind, options.pad, options.origin};
  if (options.pad) table.geometry = {};
  return options.dtype ? narrow(table, *options.dtype, Narrowing::Requested) : table;
}

/// Small unsigned products fit 32 bits, where every processor multiplies quickly.
Value product_term(Value a, Value b, DType type) {
  if (type == DType::F64) return convert(a, type) * convert(b, type);
  const DType exact = is_signed(a.type()) ? DType::I64 : DType::U32;
  const Value product = convert(apply(Op::Multiply, {convert(a, exact), convert(b, exact)}), type);
  Node bounded = product.node();
  const f64 largest = a.range().magnitude() * b.range().magnitude();
  bounded.range = Range::between(-largest, largest);
  return a.graph().add(bounded);
}

/// The box around each pixel in a padded table: on each axis, the entries just before it and at its end.
struct Box {
  std::array<std::array<Value, 2>, 3> ends;
  int axes = 2;
  Value has_radius;
  /// How far its ends lie from the pixel, as gather() takes it.
  Margin margin = {};
  Value wider = {};
};

Box box_of(const Shape& shape, Value radius) {
  Box box{{}, axes_of(shape), !is_nan(radius)};
  const char* negative = "the radius of satsum or satmean is negative; use max(r, 0)";
  if (as_constant(radius).value_or(0) < 0) throw UsageError("{}", negative);
  if (!as_constant(radius)) forbid(radius < 0.0, negative);
  const Value reach = floor(choose(radius > 0.0, convert(radius, DType::F64), 0.0));
  const auto layers = static_cast<f64>(shape.layers());
  if (const auto fixed = as_constant(radius)) {
    const auto whole = static_cast<i64>(std::isnan(*fixed) ? 0 : std::min(*fixed, layers));
    box.margin = {whole, whole + 1};
  } else {
    const Value widest = min(reach, layers);
    box.margin = {0, 1};
    box.wider = convert(widest.is_number() ? widest : reduce(Fold::Kind::Max, widest), DType::I64);
  }
  for (int axis = 0; axis < box.axes; ++axis) {
    const Value at = position(radius.graph(), static_cast<Axis>(axis), shape);
    box.ends.at(axis) = {max(at - reach, 0.0), min(at + reach + 1.0, static_cast<f64>(shape[axis]))};
  }
  return box;
}

/// The difference between the box's two ends on `axis`, of the same on the axes below it.
Value box_total(Value table, const Box& box, int axis, const Operand& row) {
  std::array<Value, 2> totals;
  for (int end = 0; end < 2; ++end) {
    const Value index = row + box.ends.at(axis).at(end);
    totals.at(end) = axis == 0 ? gather(table, convert(index, DType::I64), box.margin, box.wider)
                               : box_total(table, box, axis - 1, index * static_cast<f64>(table.shape()[axis - 1]));
  }
  return apply(Op::Subtract, {totals[1], totals[0]});
}

Value box_total(Value value, const Box& box) {
  const Source source(value.graph(), value.shape(), true);
  const Value table = through_slices(slice_tables(summand(keep_if(source.inside(), source.read(value), 0))));
  return convert(box_total(table, box, box.axes - 1, 0.0), DType::F64);
}

}  // namespace

Channels sat(const Channels& image, const TableOptions& options) {
  Graph& graph = image.values.front().graph();
  const Source source(graph, image.shape(), options.pad);
  std::vector<NodeId> skipped;
  const Channels table = each_channel(image, [&](Value channel) {
    const Value samples = keep_if(source.inside(), source.read(channel), 0);
    if (can_build_in_u32(image, options)) return table_in_u32(samples, *options.dtype, image.source);
    const Value tables = slice_tables(summand(samples));
    if (!samples.range().finite) skipped.push_back(tally(TallyKind::Sum, !is_finite(samples), tables));
    return through_slices(tables);
  });
  warn_of_skipped(graph, skipped, image.source, "sample");
  return finish(table, TableInfo::Kind::Sums, options);
}

Channels moments(const Channels& image, const TableOptions& options) {
  Graph& graph = image.values.front().graph();
  const bool exact = options.origin.empty() && !is_float(image.type()) && size_of(image.type()) <= 2;
  const DType type = exact ? DType::I64 : DType::F64;
  const Source source(graph, image.shape(), options.pad);
  std::vector<Value> channels =
      centred(each_channel(image, [&](Value one) { return source.read(stored_if_long(one)); }), options.origin);
  const Value finite = all_channels_finite(channels);
  const Value counts = source.inside() && finite;
  for (Value& channel : channels) channel = keep_if(counts, exact ? channel : as_float(channel), 0);

  std::vector<Value> terms{convert(counts, type)};
  for (const Value& channel : channels) terms.push_back(convert(channel, type));
  for (std::size_t i = 0; i < channels.size(); ++i) {
    for (std::size_t j = i; j < channels.size(); ++j) terms.push_back(product_term(channels[i], channels[j], type));
  }
  Channels table = image;
  table.names = moment_names(image, "sum", "sum");
  table.values = slice_tables(terms);
  if (is_float(image.type())) {
    warn_of_skipped(graph, {tally(TallyKind::Sum, source.inside() && !finite, table.values.front())}, image.source,
                    "pixel");
  }
  return finish(each_channel(table, through_slices), TableInfo::Kind::Moments, options);
}

Value table_of(Value value) { return through_slices(slice_tables(summand(settled(value)))); }

Value table_sum(Value value, Value radius) {
  const Box box = box_of(value.shape(), radius);
  return keep_if(box.has_radius, box_total(value, box), NAN);
}

Value table_mean(Value value, Value radius) {
  const Box box = box_of(value.shape(), radius);
  Value count = literal(value.graph(), 1);
  if (value.range().finite) {
    for (int axis = 0; axis < box.axes; ++axis) count = count * (box.ends.at(axis)[1] - box.ends.at(axis)[0]);
  } else {
    count = box_total(is_finite(settled(value)), box);
  }
  // An empty box's sum may be a rounding error away from 0, so the division alone would not give NaN.
  return convert(keep_if(box.has_radius && count > 0.0, box_total(value, box) / count, NAN), arithmetic_type({value}));
}

}  // namespace sumac
