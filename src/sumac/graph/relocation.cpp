#include "sumac/graph/relocation.hpp"

#include <algorithm>
#include <cstdlib>

#include "sumac/graph/arithmetic.hpp"

namespace sumac {
namespace {

const Graph& graph_of(const Channels& image) { return image.values.front().graph(); }

/// The nodes behind the image and its graph's checks, operands first.
std::vector<NodeId> nodes_behind(const Channels& image) {
  const Graph& graph = graph_of(image);
  std::vector<bool> needed(graph.size());
  for (const Value& value : image.values) needed[value.id()] = true;
  for (const Check& check : graph.checks()) {
    for (const NodeId id : check.tallies) needed[id] = true;
  }
  std::vector<NodeId> found;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    found.push_back(id);
    for (const NodeId operand : graph[id].operands) needed[operand] = true;
  }
  std::ranges::reverse(found);
  return found;
}

/// `add` puts a node that varies with position into the new graph. Its operands are there already.
Channels copied(Channels image, std::span<const Value> planes, const std::function<Value(Node)>& add) {
  const Graph& from = graph_of(image);
  Graph& to = planes.front().graph();
  std::vector<Value> copies(from.size());
  for (const NodeId id : nodes_behind(image)) {
    Node node = from[id];
    for (NodeId& operand : node.operands) operand = copies[operand].id();
    if (node.is<node::Alias>()) node.kind = node::Alias{};
    copies[id] = node.is<node::Input>() ? planes[node.as<node::Input>().plane]
                 : node.is_number       ? to.add(node)
                                        : add(node);
  }
  for (Check check : from.checks()) {
    for (NodeId& tally : check.tallies) tally = copies[tally].id();
    to.add(std::move(check));
  }
  for (Value& value : image.values) value = copies[value.id()];
  return image;
}

bool keeps_to_slice(const Node& node) {
  const auto lies_in_slice = [](Axis axis) { return axis == Axis::X || axis == Axis::Y; };
  if (node.shape.is_volume() || node.is<node::Gather, node::Find>()) return false;
  if (node.is<node::Position>()) return lies_in_slice(node.as<node::Position>().axis);
  if (node.is<node::Shifted>()) return node.as<node::Shifted>().shift.offset[2] == 0;
  if (!node.is<node::Core>()) return true;
  const Method& how = node.as<node::Core>().method;
  if (const auto* scan = std::get_if<method::Scan>(&how)) return lies_in_slice(scan->order.axis);
  if (const auto* reduction = std::get_if<method::Reduce>(&how)) return lies_in_slice(reduction->axis);
  return is_filter(how) || std::holds_alternative<method::Window>(how) || std::holds_alternative<method::Table>(how);
}

[[noreturn]] void refuse_blocks(std::string_view what) {
  throw UsageError("{} cannot be done block by block, since any pixel may count", what);
}

/// What a user wrote to get a core that reaches over the whole image.
struct Cause {
  const char* operator()(const method::Table&) const { return "a table (sat, satsum, satmean, moments)"; }
  const char* operator()(const method::Scan&) const { return "scan"; }
  const char* operator()(const method::Label&) const { return "label or fillholes"; }
  const char* operator()(const method::Distance&) const { return "distance or nearest"; }
  const char* operator()(const method::Flood&) const { return "watershed"; }
  const char* operator()(const auto&) const {
    return "a figure of the whole image, a line or a key (sum, mean, std, min, max, median, percentile, otsu, "
           "scan, keycount, keysum, keymean, keystd, keymin, keymax, keymedian)";
  }
};

Triple own_reach(const Node& node) {
  if (node.is<node::Shifted>()) {
    const auto& [offset, periodic] = node.as<node::Shifted>().shift;
    Triple reach{};
    for (int axis = 0; axis < 3; ++axis) {
      if (periodic.at(axis) && offset.at(axis) != 0) refuse_blocks("a periodic edge");
      reach.at(axis) = std::min(std::abs(offset.at(axis)), node.shape[axis]);
    }
    return reach;
  }
  if (!node.is<node::Core>()) return {};
  const Method& how = node.as<node::Core>().method;
  if (const auto* window = std::get_if<method::Window>(&how)) return window->radius;
  if (const auto* rank = std::get_if<method::Rank>(&how)) return rank->radius;
  const auto* gauss = std::get_if<method::Gauss>(&how);
  if (gauss == nullptr) refuse_blocks(std::visit(Cause(), how));
  Triple reach{gauss->radius[0]};
  reach.at(static_cast<std::size_t>(gauss->down)) = gauss->radius[1];
  return reach;
}

/// `like` is a position in the whole image, but already has the block's shape.
Value position_from(Graph& graph, const Node& like, const Triple& origin, const Shape& whole) {
  const auto number = [&](i64 value) { return constant(graph, static_cast<f64>(value), like.type); };
  const auto along = [&](Axis axis) {
    const Value within = convert(position(graph, axis, like.shape), like.type);
    return apply(Op::Add, {within, number(origin.at(static_cast<std::size_t>(axis)))});
  };
  const auto raster = [&](Value lines, i64 length, Axis axis) {
    return apply(Op::Add, {apply(Op::Multiply, {lines, number(length)}), along(axis)});
  };
  const Axis axis = like.as<node::Position>().axis;
  Node moved = node_over(
      node::Alias{},
      axis == Axis::Flat ? raster(raster(along(Axis::Z), whole.height, Axis::Y), whole.width, Axis::X) : along(axis));
  moved.range = like.range;
  return graph.add(moved);
}

}  // namespace

bool can_stack(const Channels& image) {
  const Graph& graph = graph_of(image);
  // A tally would run on from one image to the next.
  return !image.is_number() && std::ranges::none_of(graph.checks(), &Check::may_fail) &&
         std::ranges::all_of(nodes_behind(image), [&](NodeId id) { return keeps_to_slice(graph[id]); });
}

Channels stacked(const Channels& image, std::span<const Value> planes) {
  return copied(image, planes, [&](Node node) {
    node.shape.depth = planes.front().shape().depth;
    return planes.front().graph().add(std::move(node));
  });
}

Triple reach_of(const Channels& image) {
  const Graph& graph = graph_of(image);
  const std::vector<NodeId> nodes = nodes_behind(image);
  const auto widen = [](Triple& reach, const Triple& other) {
    for (int axis = 0; axis < 3; ++axis) reach.at(axis) = std::max(reach.at(axis), other.at(axis));
  };
  std::vector<Triple> reaches(graph.size());
  Triple furthest{};
  for (const NodeId id : nodes) {
    for (const NodeId operand : graph[id].operands) widen(reaches[id], reaches[operand]);
    std::ranges::transform(reaches[id], own_reach(graph[id]), reaches[id].begin(), std::plus());
    widen(furthest, reaches[id]);
  }
  return furthest;
}

Channels on_block(const Channels& image, std::span<const Value> planes, const Triple& origin) {
  Graph& graph = planes.front().graph();
  const Shape block = std::ranges::max(planes, {}, &Value::shape).shape();
  return copied(image, planes, [&](Node node) {
    const Shape whole = node.shape;
    // What is 2D beside a volume stays so.
    node.shape = {block.width, block.height, std::min(block.depth, whole.depth)};
    if (!node.is<node::Position>()) return graph.add(std::move(node));
    return position_from(graph, node, {origin[0], origin[1], whole.is_volume() ? origin[2] : 0}, whole);
  });
}

}  // namespace sumac
