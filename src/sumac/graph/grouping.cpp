#include "sumac/graph/grouping.hpp"

#include <algorithm>

#include "sumac/graph/accumulators.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/labels.hpp"
#include "sumac/graph/lists.hpp"

namespace sumac {
namespace {

/// Every number between the least key and the greatest gets a row, unseen, while such rows are this few: at any size,
/// and in a large image. Beyond that it is worth a pass to find the keys.
constexpr i64 kRowsForAnyImage = 1 << 12;
constexpr i64 kRowsForLargeImage = 1 << 17;
constexpr i64 kPixelsForRow = 512;

Value integer(Graph& graph, f64 number) { return constant(graph, number, DType::I64); }

/// Rows for `count` keys from `first` on; or for those that are `listed`, if any are.
Keyed make_rows(Value row, Value takes_part, Value first, Value count, std::optional<Value> listed = {}) {
  std::vector operands{stored(first), stored(count)};
  if (listed) operands.push_back(*listed);
  const Value core = add_core({method::Rows{}, {}, operands.size()}, operands, Shape{});
  const Value list = whole_list_of(core, DType::I64);
  const Value rows = spread_over_rows(list, list);
  return {{row, rows, number_of(core, DType::I64, 2), takes_part}, column_of(core, rows, 1)};
}

Value everywhere(Value model) { return spread(constant(model.graph(), 1, DType::Bool), model.shape()); }

/// Objects are numbered without gaps, so a label is its own row.
Keyed group_objects(Value labels, Value objects, bool leaves_out_zero) {
  Graph& graph = labels.graph();
  const Value row = convert(labels, DType::U32);
  if (!leaves_out_zero)
    return make_rows(row, everywhere(row), integer(graph, 0), apply(Op::Add, {objects, integer(graph, 1)}));
  static_assert(0U - 1 == measure::kNoRow);
  return make_rows(apply(Op::Subtract, {row, constant(graph, 1, DType::U32)}), truth(labels), integer(graph, 1),
                   objects);
}

Keyed group_few(Value key) {
  const Range& range = key.range();
  return make_rows(convert(key - range.low, DType::U32), everywhere(key), integer(key.graph(), range.low),
                   integer(key.graph(), range.high - range.low + 1));
}

Keyed group_any(Value key, Value takes_part, const std::string& source) {
  Graph& graph = key.graph();
  // As i64 in the same order.
  const auto signed_key = [](Value any) {
    return any.type() == DType::U64 ? unrank(any, DType::I64) : convert(any, DType::I64);
  };
  const Value compared = is_float(key.type()) ? comparable(key) : signed_key(key);
  const Value least = reduce(Fold::Kind::Min, compared);
  require_whole_keys(key, takes_part, source, least);
  const Value lowest = signed_key(least);
  const Value highest = signed_key(reduce(Fold::Kind::Max, compared));
  const i64 most_unseen = std::clamp(key.shape().pixels() / kPixelsForRow, kRowsForAnyImage, kRowsForLargeImage);
  const Value is_sparse = convert(highest, DType::F64) - lowest >= static_cast<f64>(most_unseen);
  const Value span = keep_if(!is_sparse, apply(Op::Subtract, {highest, lowest}), 0);
  const Value listed =
      distinct_keys(signed_key(key), takes_part, keep_if(is_sparse, lowest, 1), keep_if(is_sparse, highest, 0));

  Keyed keyed = make_rows({}, everywhere(key), lowest, apply(Op::Add, {span, integer(graph, 1)}), listed);
  keyed.grouping.row = graph.add({.kind = node::Find{},
                                  .type = DType::U32,
                                  .operands = {keyed.keys.id(), signed_key(key).id()},
                                  .shape = key.shape(),
                                  .range = Range::of(DType::U32)});
  if (key.type() == DType::U64) keyed.keys = apply(Op::Rank, {keyed.keys});
  return keyed;
}

}  // namespace

Grouping Grouping::where(Value condition) const {
  return {keep_if(condition, row, measure::kNoRow), rows, count, takes_part && condition};
}

Value Grouping::at_pixels(Value column) const {
  return gather(column, convert(keep_if(takes_part, row, 0), DType::I64));
}

Keyed group_by(Value key, const std::string& source, const KeyOptions& options) {
  key = settled(key);
  const Value chosen = options.where.value_or(everywhere(key));
  Keyed keyed;
  if (const std::optional<Value> objects = object_count(key)) {
    keyed = group_objects(key, *objects, options.leaves_out_zero);
    keyed.grouping = keyed.grouping.where(chosen);
    return keyed;
  }
  const Value takes_part = chosen && (options.leaves_out_zero ? truth(key) : !is_nan(key));
  const Range& range = key.range();
  const bool is_few = range.whole && range.magnitude() <= kExactInF32 && range.high - range.low < kRowsForAnyImage;
  keyed = is_few ? group_few(key) : group_any(key, takes_part, source);
  keyed.grouping = keyed.grouping.where(takes_part);
  return keyed;
}

Crossed cross(const Grouping& first, const Grouping& second) {
  const auto row_of = [](const Grouping& one) { return convert(keep_if(one.takes_part, one.row, 0), DType::I64); };
  forbid(first.count * second.count > kExactInF64, "the keys have too many combinations; group by fewer of them");
  const Value pair = apply(Op::Add, {apply(Op::Multiply, {row_of(first), second.count}), row_of(second)});
  const auto [grouping, pairs] = group_by(stored(pair), "", {.where = first.takes_part && second.takes_part});
  const Value within = pairs % second.count;
  return {grouping, convert((pairs - within) / second.count, DType::I64), convert(within, DType::I64)};
}

Grouping group_lines(Graph& graph, const Shape& shape, Axis axis) {
  const Shape lines = reduced_shape(shape, axis);
  Value line = literal(graph, 0);
  for (int other = 2; other >= 0; --other) {
    if (lines[other] > 1)
      line = line * static_cast<f64>(lines[other]) + position(graph, static_cast<Axis>(other), shape);
  }
  const Value row = spread(convert(line, DType::U32), shape);
  return make_rows(row, everywhere(row), integer(graph, 0), integer(graph, static_cast<f64>(lines.pixels()))).grouping;
}

}  // namespace sumac
