#include "sumac/graph/lists.hpp"

#include <algorithm>
#include <set>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/rewrite.hpp"

namespace sumac {
namespace {

/// Splits a predicate into tests on single pixels, and the logic that joins their bits. A neighbour's test is then
/// made once for each pixel, not once for each of its neighbours.
class BitLogic {
 public:
  explicit BitLogic(Value predicate) : shape_(predicate.shape()) {
    const std::vector<Value> cone = cone_of(predicate, [](Value part) { return !is_connective(part); });
    std::set<NodeId> splits;
    for (const Value& part : cone) {
      const auto& operands = part.node().operands;
      const bool above_split =
          is_connective(part) && std::ranges::any_of(operands, [&](NodeId id) { return splits.contains(id); });
      if (above_split || is_neighbour_test(part)) splits.insert(part.id());
    }
    if (splits.size() > kMostSplits) splits.clear();
    for (const NodeId id : splits) add_line({predicate.graph(), id});
    // An Alias adds no line, but then its operand's is the last one.
    line_of(predicate);
  }

  Value select(bool counts = false) const { return add_core({method::Select{lines_, counts}}, tests_); }

 private:
  /// Each brings at most one test, and the last may bring two.
  static constexpr std::size_t kMostSplits = 11;

  static bool is_connective(Value value) {
    const Node& node = value.node();
    if (node.is<node::Alias>()) return node.as<node::Alias>().neighbour_test == kNoNode;
    return node.is<node::Scalar>() && traits_of(node.as<node::Scalar>().op).signature == Signature::Logic;
  }
  bool is_neighbour_test(Value value) const {
    return value.node().is<node::Alias>() && !is_connective(value) && value.shape() == shape_;
  }

  int test_of(Value value) {
    value = spread(value, shape_);
    if (std::ranges::find(tests_, value) == tests_.end()) tests_.push_back(value);
    return static_cast<int>(std::ranges::find(tests_, value) - tests_.begin());
  }

  int push(Value value, const BitOp& line) {
    lines_.push_back(line);
    return line_numbers_[value.id()] = static_cast<int>(lines_.size()) - 1;
  }

  int line_of(Value value) {
    const auto known = line_numbers_.find(value.id());
    return known != line_numbers_.end() ? known->second : push(value, {BitOp::Kind::Test, test_of(value), 0, {}});
  }

  void add_line(Value value) {
    const Node& node = value.node();
    if (is_neighbour_test(value)) {
      const auto& [test, neighbourhood] = node.as<node::Alias>();
      push(value, {BitOp::Kind::AnyNeighbour, test_of({value.graph(), test}), 0, neighbourhood});
    } else if (node.is<node::Alias>()) {
      line_numbers_[value.id()] = line_of(value.operand(0));
    } else if (node.is_op(Op::Not)) {
      push(value, {BitOp::Kind::Not, line_of(value.operand(0)), 0, {}});
    } else {
      const BitOp::Kind kind = node.is_op(Op::And) ? BitOp::Kind::And : BitOp::Kind::Or;
      push(value, {kind, line_of(value.operand(0)), line_of(value.operand(1)), {}});
    }
  }

  Shape shape_;
  std::vector<Value> tests_;
  std::vector<BitOp> lines_;
  std::map<NodeId, int> line_numbers_;
};

Value list_result(Value core, DType type, const Range& range, int index = 0) {
  return core.graph().add({.kind = node::Result{index, true}, .type = type, .operands = {core.id()}, .range = range});
}

/// The result of a Select or Pick, as the column that the others take their length from.
Value indices_of(Value core) {
  const Value rows = list_result(core, DType::I64, Range::between(0, static_cast<f64>(core.shape().pixels() - 1)));
  return spread_over_rows(rows, rows);
}

/// Builds the columns of one list of pixels.
class ListBuilder {
 public:
  ListBuilder(Value indices, const Shape& shape) : indices_(indices), shape_(shape) {}

  void add(const std::string& name, Value plane) {
    if (std::ranges::find(columns_.names, name) != columns_.names.end()) {
      throw UsageError("the list would have two columns named '{}'; give --emit another name", name);
    }
    columns_.names.push_back(name);
    columns_.values.push_back(column_of(plane));
  }

  Value column_of(Value plane) const {
    const Value column = replace_leaves(plane, [&](Value leaf) {
      if (leaf.node().is<node::Position>())
        return convert(coordinate(leaf.node().as<node::Position>().axis), leaf.type());
      return gather(spread(leaf, shape_), indices_);
    });
    return spread_over_rows(column, indices_.operand(0));
  }

  void add_position() {
    for (int axis = 0; axis < (shape_.is_volume() ? 3 : 2); ++axis) {
      columns_.names.emplace_back(1, "xyz"[axis]);
      columns_.values.push_back(convert(coordinate(static_cast<Axis>(axis)), DType::I64));
    }
  }

  Columns finish(const std::vector<Emit>& emits) {
    for (const auto& [name, image] : emits) {
      for (std::size_t i = 0; i < image.size(); ++i) {
        add(image.size() == 1 ? name : name + '.' + image.names[i], settled(image.values[i]));
      }
    }
    return columns_;
  }

 private:
  Value coordinate(Axis axis) const {
    const Value index = convert(indices_, DType::F64);
    const auto width = static_cast<f64>(shape_.width);
    const auto height = static_cast<f64>(shape_.height);
    const Value row = floor(index / width);
    const Value slice = floor(row / height);
    if (axis == Axis::X) return index - row * width;
    if (axis == Axis::Y) return shape_.is_volume() ? row - slice * height : row;
    return axis == Axis::Z ? slice : index;
  }

  Value indices_;
  Shape shape_;
  Columns columns_;
};

}  // namespace

Value only_channel(const Channels& image, const char* role, const char* remedy) {
  if (image.size() != 1) {
    throw UsageError("{}: {} has {} channels but must have one; {}", image.source, role, image.size(), remedy);
  }
  return image.values.front();
}

Value predicate_of(const Channels& image, const Shape& shape) {
  return spread(truth(only_channel(image, "the predicate", "pick one, as in a[0], or use any() or all()")), shape);
}

List Columns::header() const {
  List list;
  for (std::size_t i = 0; i < values.size(); ++i) list.columns.push_back({names[i], values[i].type(), {}});
  return list;
}

Channels mask_image(const Channels& predicate, const Shape& shape) {
  Channels image = predicate;
  image.values = {predicate_of(predicate, shape)};
  image.table.reset();
  return image;
}

Value mask_indices(const Channels& predicate, const Shape& shape) {
  return indices_of(BitLogic(predicate_of(predicate, shape)).select());
}

Value mask_count(const Channels& predicate, const Shape& shape) {
  const Value core = BitLogic(predicate_of(predicate, shape)).select(true);
  return number_of(core, DType::I64);
}

Columns mask(const Channels& predicate, const Shape& shape, const std::vector<Emit>& emits) {
  ListBuilder list(mask_indices(predicate, shape), shape);
  list.add_position();
  return list.finish(emits);
}

void require_whole_keys(Value key, Value takes_part, const std::string& source, Value beside) {
  if (!is_float(key.type())) return;
  const f64 exact = key.type() == DType::F16 ? 2048 : key.type() == DType::F32 ? kExactInF32 : kExactInF64;
  forbid(takes_part && not_equal(key, floor(key)),
         fmt::format("{}: a key is fractional, but pixels are grouped by whole numbers; use a test, as in a > 100, or "
                     "round, as in floor(x / 8)",
                     source),
         beside);
  forbid(takes_part && abs(key) > exact,
         fmt::format("{}: a key is beyond {:.0f}, where {} cannot tell whole numbers apart; use an integer image or "
                     "--precision f64",
                     source, exact, name_of(key.type())),
         beside);
}

Value distinct_keys(Value keys, Value takes_part, Value lowest, Value highest) {
  const Shape shape = keys.shape();
  const Value ranks = apply(Op::Rank, {keys});
  const Value picked =
      indices_of(add_core({method::Pick{}, {}, 2},
                          std::array{takes_part, ranks, constant(keys.graph(), 0, DType::U32),
                                     stored(apply(Op::Rank, {lowest})), stored(apply(Op::Rank, {highest}))},
                          shape));
  const ListBuilder list(picked, shape);
  const Value order = stored(list.column_of(ranks));
  return whole_list_of(
      add_core({method::Merge{}, {}, 3}, std::array{order, order, stored(list.column_of(keys))}, shape), DType::I64);
}

Columns rows_where(Columns columns, Value rows, Value keep) {
  const Value entries = stored(keep_if(keep, rows, -1));
  const Value list = whole_list_of(add_core({method::Keep{}, {}, 1}, {&entries, 1}), DType::I64);
  const Value kept = spread_over_rows(list, list);
  for (Value& column : columns.values)
    column = spread_over_rows(replace_leaves(column, [&](Value leaf) { return gather(leaf, kept); }), list);
  return columns;
}

Split split(const SplitOptions& options, const Shape& shape) {
  const Value key = spread(settled(only_channel(options.key, "the key", "pick one, as in b[0]")), shape);
  const Value value = spread(settled(only_channel(options.value, "the value")), shape);
  Value takes_part = !is_nan(key) && !is_nan(value);
  if (options.where) takes_part = takes_part && settled(predicate_of(*options.where, shape));

  const Value whole_key = key.type() == DType::U64 ? key : convert(key, DType::I64);
  const Value key_rank = apply(Op::Rank, {whole_key});
  const Value lowest = reduce(Fold::Kind::Min, keep_if(takes_part, key_rank, highest_of(DType::U64)));
  const Value highest = reduce(Fold::Kind::Max, keep_if(takes_part, key_rank, 0));
  require_whole_keys(key, takes_part, options.key.source, lowest);

  const Value rank = apply(options.greatest ? Op::ReverseRank : Op::Rank, {comparable(value)});
  const auto columns = [&](Value indices) {
    ListBuilder list(indices, shape);
    list.add("key", whole_key);
    list.add_position();
    list.add("value", value);
    return list.finish(options.emits);
  };

  // Each band has its own extremes, of which a merge keeps the best.
  const Value picked =
      indices_of(add_core({method::Pick{}, {}, 2}, std::array{takes_part, key_rank, rank, lowest, highest}));
  const ListBuilder order(picked, shape);
  Columns extremes = columns(picked);
  std::vector<Value> merged{order.column_of(key_rank), convert(order.column_of(rank), DType::U64), picked};
  merged.insert(merged.end(), extremes.values.begin(), extremes.values.end());
  for (Value& column : merged) column = stored(column);
  const Value merge = add_core({method::Merge{}, {}, merged.size()}, merged, shape);
  for (int index = 1; Value & column : extremes.values)
    column = list_result(merge, column.type(), column.range(), index++);

  const Value best = list_result(merge, DType::I64, picked.range());
  const Value is_best = result_of(add_core({method::Mark{}, {}, 1}, {&best, 1}, shape), DType::Bool);
  return {extremes, columns(indices_of(BitLogic(takes_part && !is_best).select()))};
}

}  // namespace sumac
