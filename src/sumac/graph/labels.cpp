#include "sumac/graph/labels.hpp"

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/key_figures.hpp"
#include "sumac/graph/neighbours.hpp"

namespace sumac {
namespace {

/// The results of a Label.
enum Labelled : u8 { kBandLabels, kCount, kMerged, kNumbers };

}  // namespace

Value label(Value plane, const Neighbourhood& neighbourhood) {
  Graph& graph = plane.graph();
  const Shape shape = plane.shape();
  const DType type = static_cast<f64>(shape.pixels()) > highest_of(DType::U32) ? DType::U64 : DType::U32;
  std::vector<Value> operands{settled(truth(plane))};
  if (plane.type() != DType::Bool) {
    // Without NaN and -0, equal values have equal bytes.
    const Value values = stored(apply(Op::Choose, {truth(plane), plane, constant(graph, 0, plane.type())}));
    operands = {truth(values), not_equal(values, shift(values, {{-1, 0, 0}, {}}, shape)), values};
  }
  const Value core =
      add_core({method::Label{neighbourhood, type, plane.type()}, {}, operands.size() > 1 ? 1U : 0U}, operands);
  const std::array parts{result_of(core, type, kBandLabels), whole_list_of(core, DType::U64, kMerged),
                         whole_list_of(core, DType::U64, kNumbers)};
  Node labels = result_of(add_core({method::Renumber{type}, {}, parts.size()}, parts), type).node();
  labels.range.labels = true;
  return graph.add(labels);
}

std::optional<Value> object_count(Value labels) {
  if (!labels.node().is<node::Result>()) return std::nullopt;
  const Value core = labels.operand(0);
  if (!std::holds_alternative<method::Renumber>(core.node().as<node::Core>().method)) return std::nullopt;
  return number_of(core.operand(0).operand(0), DType::I64, kCount);
}

Value fill_holes(Value plane) {
  const Value mask = settled(truth(plane));
  const Grouping gaps = group_by(label(!mask, {6}), "").grouping;
  const Value is_open = KeyPlaces(gaps, false).touches_border() && gaps.rows > 0.0;
  return !gaps.at_pixels(is_open);
}

}  // namespace sumac
