// Walks over the pointwise work behind a value. They do not recurse, since a long sum is a deep graph.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// `root` and all that `operands_of` leads to from there, operands first.
std::vector<NodeId> walk_down(NodeId root, const std::function<std::span<const NodeId>(NodeId)>& operands_of);

/// `root` and all that it is computed from at the same pixel, operands first. The walk goes through Scalar and Alias
/// nodes only, and not through those for which `stop` holds.
std::vector<Value> cone_of(Value root, const std::function<bool(Value)>& stop = nullptr);

/// The same work on other leaves: each leaf of the cone that varies with position becomes `replace(leaf)`. The result
/// may have lost the shape that an Alias gave it.
Value replace_leaves(Value root, const std::function<Value(Value)>& replace);

}  // namespace sumac
