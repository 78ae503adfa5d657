#include "sumac/graph/neighbours.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/rewrite.hpp"

namespace sumac {
namespace {

/// Up to this much work is repeated at the other pixel; more is cheaper to store once and read back.
constexpr std::size_t kMostRepeatedNodes = 16;

bool is_cheap_to_move(Value value) {
  const std::vector<Value> cone = cone_of(value, &Value::is_number);
  return cone.size() <= kMostRepeatedNodes && std::ranges::none_of(cone, [](Value part) {
           return part.node().is<node::Position, node::Shifted, node::Gather, node::Find>();
         });
}

struct Term {
  Value exists;
  Value value;
};

/// The body with each around(e) as `read(e)`.
Term substitute(Value body, const std::function<Value(Value)>& read) {
  Value exists = constant(body.graph(), 1, DType::Bool);
  const Value value = replace_leaves(body, [&](Value leaf) {
    if (!leaf.node().is<node::Around>()) return leaf;
    const Value sample = read(leaf.operand(0));
    exists = exists && !is_nan(sample);
    return sample;
  });
  return {exists, value};
}

std::vector<Term> terms_of(Value body, const Neighbourhood& neighbourhood, const Shape& shape) {
  std::vector<Term> terms;
  for (const Triple& offset : neighbourhood.offsets()) {
    const Shift move{offset, neighbourhood.periodic};
    Term term = substitute(body, [&](Value plane) { return shift(plane, move, plane.shape()); });
    term.exists = lies_inside(body.graph(), move, shape) && term.exists;
    terms.push_back(term);
  }
  return terms;
}

/// A comparison with NaN is false already, so the commonest tests need not ask whether their sample exists.
Value exists_and_holds(const Term& term) {
  const Node& test = term.value.node();
  if (test.is_op(Op::Less) || test.is_op(Op::LessEqual) || test.is_op(Op::Equal)) {
    for (const std::size_t side : {0, 1}) {
      if (term.exists == !is_nan(term.value.operand(side))) return term.value;
    }
  }
  return term.exists && term.value;
}

bool reads_only_neighbours(Value body) {
  return std::ranges::all_of(cone_of(body), [](Value part) { return part.is_number() || part.node().awaits_fold; });
}

Value any_neighbour(Value body, const Neighbourhood& neighbourhood, const Shape& shape);

/// A selection sees only the layers next to its band, so where a volume's ends are joined, the slices on both sides
/// are first brought to each pixel by shifts. What is left lies within a slice.
Value any_in_joined_slices(Value test, const Neighbourhood& neighbourhood, const Shape& shape) {
  const auto within_slice = [&](Value plane, int steps) {
    const Periodic& joined = neighbourhood.periodic;
    return any_neighbour(around(plane), {steps == 1 ? 4 : 8, {joined[0], joined[1], false}}, shape);
  };
  test = stored(test);
  const auto beside = [&](i64 step) { return shift(test, {{0, 0, step}, neighbourhood.periodic}, shape); };
  const Value across = beside(-1) || beside(1);
  const int steps = neighbourhood.most_steps();
  const Value any = within_slice(test, steps) || across;
  return steps == 1 ? any : any || within_slice(stored(across), steps - 1);
}

Value any_neighbour(Value body, const Neighbourhood& neighbourhood, const Shape& shape) {
  const auto own_test = [&] {
    return spread(exists_and_holds(substitute(body, [](Value plane) { return plane; })), shape);
  };
  const bool joins_layers =
      neighbourhood.periodic.at(shape.layer_axis()) && (!shape.is_volume() || neighbourhood.reach_z() > 0);
  if (joins_layers && shape.is_volume() && reads_only_neighbours(body))
    return any_in_joined_slices(own_test(), neighbourhood, shape);

  Value any = constant(body.graph(), 0, DType::Bool);
  for (const Term& term : terms_of(body, neighbourhood, shape)) any = any || (term.exists && term.value);
  any = spread(any, shape);
  if (joins_layers || !reads_only_neighbours(body)) return any;
  return body.graph().add(node_over(node::Alias{own_test().id(), neighbourhood}, any));
}

/// The same shift of a plane of `shape`, the shorter way round on each periodic axis.
Shift shortest(Shift move, const Shape& shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!move.periodic.at(axis)) continue;
    i64& offset = move.offset.at(axis);
    offset = (offset % shape[axis] + shape[axis]) % shape[axis];
    if (2 * offset > shape[axis]) offset -= shape[axis];
  }
  return move;
}

Value count_of(const std::vector<Term>& terms) {
  Value count = literal(terms.front().value.graph(), 0);
  for (const Term& term : terms) count = count + (term.exists && term.value);
  return count;
}

Value sum_of(const std::vector<Term>& terms) {
  Value sum = constant(terms.front().value.graph(), 0, DType::F64);
  for (const Term& term : terms) sum = sum + keep_if(term.exists && is_finite(term.value), as_float(term.value), 0);
  return sum;
}

Value mean_of(std::vector<Term> terms, DType type) {
  const Value sum = sum_of(terms);
  for (Term& term : terms) term.value = is_finite(term.value);
  return convert(sum / count_of(terms), type);
}

Value extreme_of(const std::vector<Term>& terms, DType type, bool greatest) {
  Value best = constant(terms.front().value.graph(), NAN, type);
  for (const Term& term : terms) {
    const Value better = (greatest ? term.value > best : term.value < best) || is_nan(best);
    best = choose(term.exists && better, term.value, best);
  }
  return best;
}

}  // namespace

std::vector<Triple> Neighbourhood::offsets() const {
  std::vector<Triple> found;
  for (i64 z = -reach_z(); z <= reach_z(); ++z) {
    for (i64 y = -1; y <= 1; ++y) {
      for (i64 x = -1; x <= 1; ++x) {
        const i64 steps = x * x + y * y + z * z;
        if (steps > 0 && steps <= most_steps()) found.push_back({x, y, z});
      }
    }
  }
  return found;
}

Value lies_inside(Graph& graph, const Shift& move, const Shape& shape) {
  Value inside = constant(graph, 1, DType::Bool);
  for (int axis = 0; axis < 3; ++axis) {
    const auto step = static_cast<f64>(move.offset.at(axis));
    if (step == 0 || move.periodic.at(axis)) continue;
    const Value at = position(graph, static_cast<Axis>(axis), shape);
    inside = inside && (step < 0 ? at >= -step : at < static_cast<f64>(shape[axis]) - step);
  }
  return inside;
}

Value shift(Value value, const Shift& move, const Shape& shape) {
  const auto read = [&](Value plane) {
    Node node = node_over(node::Shifted{shortest(move, plane.shape())}, plane);
    node.shape = shape;
    return plane.graph().add(node);
  };
  if (move.offset == Triple{} && shape == value.shape()) return value;
  value = settled(value);
  const Value moved = spread(is_cheap_to_move(value) ? replace_leaves(value, read) : read(stored(value)), shape);
  return value.is_labels() ? as_labels(moved) : moved;
}

Value around(Value value) { return value.graph().add(node_over(node::Around{}, value)); }

Value fold_neighbours(NeighbourFold fold, Value body, const Neighbourhood& neighbourhood, const Shape& shape) {
  if (fold == NeighbourFold::Any) return any_neighbour(truth(body), neighbourhood, shape);
  if (fold == NeighbourFold::All) return !any_neighbour(!body, neighbourhood, shape);
  const std::vector<Term> terms = terms_of(body, neighbourhood, shape);
  const DType type = arithmetic_type({body});
  switch (fold) {
    case NeighbourFold::Count: return spread(count_of(terms), shape);
    case NeighbourFold::Sum: return spread(sum_of(terms), shape);
    case NeighbourFold::Mean: return spread(mean_of(terms, type), shape);
    default: return spread(extreme_of(terms, type, fold == NeighbourFold::Max), shape);
  }
}

}  // namespace sumac
