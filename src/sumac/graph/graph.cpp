#include "sumac/graph/graph.hpp"

#include <algorithm>

namespace sumac {

Range Range::of(DType type) { return is_float(type) ? Range{} : between(lowest_of(type), highest_of(type)); }

Channels Graph::input(const ImageInfo& info) {
  Channels image{{}, info.channels, info.source, info.geometry, info.table, info.is_noted};
  while (image.size() < info.channels.size()) {
    Node node;
    node.kind = Node::Kind::Input;
    node.type = info.dtype;
    node.shape = info.shape;
    node.range = Range::of(info.dtype);
    node.index = input_planes_++;
    node.reading = info.reading;
    image.values.push_back(add(node));
  }
  return image;
}

Node node_over(Node::Kind kind, Value operand) {
  Node node;
  node.kind = kind;
  node.type = operand.type();
  node.operands = {operand.id()};
  node.shape = operand.shape();
  node.range = operand.range();
  return node;
}

Value Graph::add(Node node) {
  if (node.kind == Node::Kind::Scalar) {
    node.shape = {};
    node.is_number = true;
    node.rows = kNoNode;
    for (const NodeId id : node.operands) {
      const Node& operand = nodes_[id];
      node.shape = {std::max(node.shape.width, operand.shape.width), std::max(node.shape.height, operand.shape.height),
                    std::max(node.shape.depth, operand.shape.depth)};
      node.is_number &= operand.is_number;
      node.rows = std::max(node.rows, operand.rows);
    }
  }
  node.awaits_fold = node.kind == Node::Kind::Around ||
                     std::ranges::any_of(node.operands, [&](NodeId id) { return nodes_[id].awaits_fold; });
  const auto [entry, is_new] = ids_.try_emplace(node, size());
  if (is_new) nodes_.push_back(std::move(node));
  return {*this, entry->second};
}

}  // namespace sumac
