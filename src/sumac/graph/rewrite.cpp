#include "sumac/graph/rewrite.hpp"

#include <map>
#include <set>

namespace sumac {
namespace {

bool is_inner(const Node& node) { return node.is<node::Scalar, node::Alias>(); }

}  // namespace

std::vector<NodeId> walk_down(NodeId root, const std::function<std::span<const NodeId>(NodeId)>& operands_of) {
  std::set<NodeId> found{root};
  // Operands have lower numbers, so a descending walk meets each node that it adds.
  for (auto next = found.rbegin(); next != found.rend(); ++next) {
    const std::span<const NodeId> operands = operands_of(*next);
    found.insert(operands.begin(), operands.end());
  }
  return {found.begin(), found.end()};
}

std::vector<Value> cone_of(Value root, const std::function<bool(Value)>& stop) {
  const std::vector<NodeId> found = walk_down(root.id(), [&](NodeId id) -> std::span<const NodeId> {
    const Value value(root.graph(), id);
    if (!is_inner(value.node()) || (stop && stop(value))) return {};
    return value.node().operands;
  });
  std::vector<Value> cone;
  cone.reserve(found.size());
  for (const NodeId id : found) cone.emplace_back(root.graph(), id);
  return cone;
}

Value replace_leaves(Value root, const std::function<Value(Value)>& replace) {
  std::map<NodeId, Value> replaced;
  for (const Value& value : cone_of(root, &Value::is_number)) {
    Value& result = replaced[value.id()];
    if (value.is_number()) {
      result = value;
    } else if (!is_inner(value.node())) {
      result = replace(value);
    } else if (value.node().is<node::Alias>()) {
      result = replaced.at(value.node().operands.front());
    } else {
      Node node = value.node();
      for (NodeId& operand : node.operands) operand = replaced.at(operand).id();
      result = root.graph().add(node);
    }
  }
  return replaced.at(root.id());
}

}  // namespace sumac
