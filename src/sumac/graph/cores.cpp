#include "sumac/graph/cores.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/rewrite.hpp"

namespace sumac {

Value stored(Value value) {
  if (!value.node().is_pointwise()) return value;
  Node node = node_over(node::Stored{}, value);
  node.rows = value.node().rows;
  node.is_number = value.is_number();
  return value.graph().add(node);
}

Value settled(Value value) {
  // Only a core with folds has a store, for the value to be computed in.
  const auto is_plane_result = [](Value leaf) {
    return leaf.node().is<node::Result>() && !leaf.is_number() &&
           !leaf.operand(0).node().as<node::Core>().folds.empty();
  };
  // A core's kernel holds dozens of copies of its load, and a volume's neighbours would take minutes to compile.
  constexpr int kMostShifts = 9;
  const std::vector<Value> cone = cone_of(value);
  const auto shifts = std::ranges::count_if(cone, [](Value part) { return part.node().is<node::Shifted>(); });
  return shifts > kMostShifts || std::ranges::any_of(cone, is_plane_result) ? stored(value) : value;
}

Value gather(Value plane, Value indices, const Margin& margin, Value wider) {
  Node node = node_over(node::Gather{margin}, stored(plane));
  node.operands.push_back(indices.id());
  if (wider.id() != kNoNode) node.operands.push_back(stored(wider).id());
  node.shape = indices.shape();
  node.rows = indices.node().rows;
  return plane.graph().add(node);
}

Value add_core(node::Core core, std::span<const Value> operands, std::optional<Shape> shape) {
  Node node{.kind = std::move(core), .shape = shape.value_or(operands.front().shape())};
  for (const Value& operand : operands) node.operands.push_back(operand.id());
  return operands.front().graph().add(std::move(node));
}

Value result_of(Value core, DType type, int index) {
  const Method& how = core.node().as<node::Core>().method;
  return core.graph().add({.kind = node::Result{index},
                           .type = type,
                           .operands = {core.id()},
                           .shape = result_shape(how, core.shape()),
                           .is_number = how == Method(method::Reduce{Axis::Flat}),
                           .range = Range::of(type)});
}

Value number_of(Value core, DType type, int index) {
  return core.graph().add({.kind = node::Result{index},
                           .type = type,
                           .operands = {core.id()},
                           .is_number = true,
                           .range = Range::of(type)});
}

Value whole_list_of(Value core, DType type, int index) {
  return core.graph().add(
      {.kind = node::Result{index, true, true}, .type = type, .operands = {core.id()}, .range = Range::of(type)});
}

Value column_of(Value core, Value rows, int index) {
  return core.graph().add({.kind = node::Result{index, true, true},
                           .type = DType::I64,
                           .operands = {core.id()},
                           .rows = rows.node().rows,
                           .range = Range::of(DType::I64)});
}

Value fold_plane(Method method, Fold::Kind fold, Value operand) {
  return result_of(add_core({std::move(method), {{fold, operand.type()}}}, {&operand, 1}), operand.type());
}

Value reduce(Fold::Kind fold, Value operand, Axis axis) { return fold_plane(method::Reduce{axis}, fold, operand); }

NodeId tally(TallyKind kind, Value value, Value beside) {
  Node node{
      .kind = node::Tally{kind}, .operands = {value.id()}, .shape = value.shape(), .is_number = value.is_number()};
  node.rows = value.node().rows;
  if (beside.id() != kNoNode) node.operands.push_back(beside.operand(0).id());
  return value.graph().add(node).id();
}

void forbid(Value fault, const std::string& message, Value beside) {
  const auto refuse = [message](std::span<const u64> faults, const Warn&) {
    if (faults.front() != 0) throw Error("{}", message);
  };
  fault.graph().add(Check{{tally(TallyKind::Sum, fault, beside)}, refuse, true});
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

Value all_channels_finite(std::span<const Value> channels) {
  const Value finite = all_finite(channels);
  // The moments of more channels take many steps, and each would test them all again.
  return channels.size() > kMostMomentChannels + 1 && !channels.front().range().finite ? stored(finite) : finite;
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
