#include "sumac/graph/graph.hpp"

#include <algorithm>

namespace sumac {

Range Range::of(DType type) { return is_float(type) ? Range{} : between(lowest_of(type), highest_of(type)); }

Channels Graph::input(const ImageInfo& info) {
  Channels image{{}, info.channels, info.source, info.geometry, info.table, info.is_noted, info.meaning};
  while (image.size() < info.channels.size()) {
    image.values.push_back(add({.kind = node::Input{input_planes_++, info.reading},
                                .type = info.dtype,
                                .shape = info.shape,
                                .range = Range::of(info.dtype)}));
  }
  return image;
}

Node node_over(Node::Kind kind, Value operand) {
  return {.kind = std::move(kind),
          .type = operand.type(),
          .operands = {operand.id()},
          .shape = operand.shape(),
          .range = operand.range()};
}

void Graph::add(Check check) {
  if (checked_.emplace(check.tallies, check.may_fail, check.remark).second) checks_.push_back(std::move(check));
}

void Graph::add_warning(const std::string& remark) {
  add(Check{.tallies = {}, .report = [remark](auto, const Warn& warn) { warn(remark); }, .remark = remark});
}

Value Graph::add(Node node) {
  if (node.is<node::Scalar>()) {
    node.shape = {};
    node.is_number = true;
    node.rows = kNoNode;
    for (const NodeId id : node.operands) {
      const Node& operand = *nodes_[id];
      node.shape = {std::max(node.shape.width, operand.shape.width), std::max(node.shape.height, operand.shape.height),
                    std::max(node.shape.depth, operand.shape.depth)};
      node.is_number &= operand.is_number;
      node.rows = std::max(node.rows, operand.rows);
    }
  }
  node.awaits_fold =
      node.is<node::Around>() || std::ranges::any_of(node.operands, [&](NodeId id) { return nodes_[id]->awaits_fold; });
  const auto [entry, is_new] = ids_.try_emplace(std::move(node), size());
  if (is_new) nodes_.push_back(&entry->first);
  return {*this, entry->second};
}

}  // namespace sumac
