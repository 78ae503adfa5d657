#include "sumac/graph/cores.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/rewrite.hpp"

namespace sumac {

using Kind = Node::Kind;

Value stored(Value value) {
  if (!value.node().is_pointwise()) return value;
  Node node = node_over(Kind::Stored, value);
  node.is_number = value.is_number();
  return value.graph().add(node);
}

Value settled(Value value) {
  const auto is_plane_result = [](Value leaf) { return leaf.node().kind == Kind::Result && !leaf.is_number(); };
  // A core's kernel holds dozens of copies of its load, and a volume's neighbours would take minutes to compile.
  constexpr int kMostShifts = 9;
  const std::vector<Value> cone = cone_of(value);
  const auto shifts = std::ranges::count(cone, Kind::Shift, [](Value part) { return part.node().kind; });
  return shifts > kMostShifts || std::ranges::any_of(cone, is_plane_result) ? stored(value) : value;
}

Value gather(Value plane, Value indices) {
  Node node = node_over(Kind::Gather, stored(plane));
  node.operands.push_back(indices.id());
  node.shape = indices.shape();
  node.rows = indices.node().rows;
  return plane.graph().add(node);
}

Node core_node(Kind kind, std::span<const Value> operands) {
  Node node;
  node.kind = kind;
  node.shape = operands.front().shape();
  for (const Value& operand : operands) node.operands.push_back(operand.id());
  return node;
}

Node fold_node(Kind kind, Fold::Kind fold, Value operand) {
  Node node = core_node(kind, {&operand, 1});
  node.fold = {fold, operand.type()};
  return node;
}

Value result_of(Value core, DType type, int index) {
  Node node;
  node.kind = Kind::Result;
  node.type = type;
  node.operands = {core.id()};
  node.index = index;
  node.range = Range::of(type);
  node.shape = core.shape();
  if (core.node().kind == Kind::Reduce) {
    node.shape = reduced_shape(core.shape(), core.node().order.axis);
    node.is_number = core.node().order.axis == Axis::Flat;
  }
  return core.graph().add(node);
}

Value add_fold(Graph& graph, const Node& core) { return result_of(graph.add(core), core.fold.type); }

Value reduce(Fold::Kind fold, Value operand, Axis axis) {
  Node node = fold_node(Kind::Reduce, fold, operand);
  node.order.axis = axis;
  return add_fold(operand.graph(), node);
}

NodeId tally(TallyKind kind, Value value, Value beside) {
  Node node;
  node.kind = Kind::Tally;
  node.tally = kind;
  node.shape = value.shape();
  node.is_number = value.is_number();
  node.operands = {value.id()};
  if (beside.id() != kNoNode) node.operands.push_back(beside.operand(0).id());
  return value.graph().add(node).id();
}

void forbid(Value fault, const std::string& message, Value beside) {
  fault.graph().add(Check{{tally(TallyKind::Sum, fault, beside)}, [message](std::span<const u64> faults, const Warn&) {
                            if (faults.front() != 0) throw Error("{}", message);
                          }});
}

Value summand(Value value) {
  if (!is_float(value.type())) return convert(value, size_of(value.type()) <= 4 ? DType::I64 : DType::F64);
  return convert(keep_if(is_finite(value), as_float(value), 0), DType::F64);
}

void guard_sum(Value terms) {
  // The margin covers the rounding of the f64 sum below, and a scan's initial value.
  constexpr f64 kSafeTotal = 0x1p63 - 0x1p54;
  if (terms.type() != DType::I64) return;
  if (terms.range().magnitude() * static_cast<f64>(terms.shape().pixels()) < kSafeTotal) return;
  forbid(reduce(Fold::Kind::Sum, abs(terms)) >= kSafeTotal,
         "the sum does not fit in 64 bits; convert the input to f64 first");
}

Value comparable(Value value) {
  return is_integer(value.type()) && size_of(value.type()) == 8 ? value : as_float(value);
}

std::vector<Value> centred(const Channels& image, const std::vector<f64>& origin) {
  if (!origin.empty() && origin.size() != image.size()) {
    throw UsageError("{}: --origin has {} values but the image has {} channels; give one for each, or use --channels",
                     image.source, origin.size(), image.size());
  }
  std::vector<Value> channels;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const Value channel = settled(image.values[i]);
    if (!origin.empty() && !std::isfinite(origin[i])) throw UsageError("--origin must be finite");
    channels.push_back(origin.empty() ? channel : convert(channel, DType::F64) - origin[i]);
  }
  return channels;
}

std::vector<std::string> moment_names(const Channels& image, const std::string& first, const std::string& second) {
  std::vector<std::string> names{"n"};
  for (const std::string& name : image.names) names.push_back(fmt::format("{}_{}", first, name));
  for (std::size_t i = 0; i < image.size(); ++i) {
    for (std::size_t j = i; j < image.size(); ++j) {
      names.push_back(fmt::format("{}_{}_{}", second, image.names[i], image.names[j]));
    }
  }
  return names;
}

}  // namespace sumac
