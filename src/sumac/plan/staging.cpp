#include "sumac/plan/staging.hpp"

#include <algorithm>

#include "sumac/graph/rewrite.hpp"

namespace sumac {
namespace {

/// Compile time grows faster than a kernel does, and 4,000 operations take half a minute. This leaves room for a
/// fold over 26 neighbours, or for a normal, in one program.
constexpr std::size_t kMostNodesInCone = 320;

bool same_extent(const Node& a, const Node& b) {
  return a.shape == b.shape && a.is_number == b.is_number && a.rows == b.rows;
}

}  // namespace

std::span<const NodeId> evaluated_operands(const Node& node) {
  const std::span<const NodeId> operands = node.operands;
  if (node.is<node::Around>()) throw std::logic_error("around() reached the planner unfolded");
  if (node.is<node::Scalar>()) return operands;
  if (node.is<node::Gather, node::Find>()) return operands.subspan(1, 1);
  return operands.first(node.is<node::Alias, node::Stored, node::Tally>() ? 1 : 0);
}

Staging::Staging(const Graph& graph, std::span<const NodeId> roots) : graph_(graph), nodes_(graph.size()) {
  mark_live(roots);
  cut_long_programs();
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_live(id)) assign_phase(id);
  }
}

void Staging::mark_live(std::span<const NodeId> roots) {
  for (const NodeId root : roots) nodes_[root].live = true;
  for (NodeId id = graph_.size() - 1; id >= 0; --id) {
    if (!is_live(id)) continue;
    const Node& node = graph_[id];
    for (const NodeId operand : node.is<node::Tally>() ? evaluated_operands(node) : std::span(node.operands)) {
      nodes_[operand].live = true;
    }
    if (node.is<node::Stored>() && graph_[underlying(id)].is_pointwise()) nodes_[underlying(id)].cut = true;
  }
}

void Staging::cut_long_programs() {
  // Counting a shared node once for each use gives a cheap bound, and only where that is too high is the cone walked.
  std::vector<std::size_t> bound(nodes_.size(), 1);
  const auto is_leaf = [&](NodeId id) { return nodes_[id].ends_program || graph_[id].is<node::Stored>(); };
  const auto weight = [&](NodeId id) { return is_leaf(id) ? 1 : bound[id]; };
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (!is_live(id)) continue;
    const std::span<const NodeId> operands = evaluated_operands(graph_[id]);
    for (const NodeId operand : operands) bound[id] += weight(operand);
    if (!graph_[id].is<node::Scalar>()) continue;
    while (bound[id] > kMostNodesInCone) {
      bound[id] = walk(id, is_leaf).size();
      if (bound[id] <= kMostNodesInCone) break;
      Facts& heaviest = nodes_[*std::ranges::max_element(operands, {}, weight)];
      heaviest.cut = heaviest.ends_program = true;
    }
  }
}

void Staging::assign_phase(NodeId id) {
  const Node& node = graph_[id];
  Facts& facts = nodes_[id];
  if (node.is<node::Result>()) {
    const NodeId core = node.operands.front();
    const bool has_store = !graph_[core].as<node::Core>().folds.empty();
    facts.last_dependency = phase(core);
    facts.phase = phase(core) + (has_store ? 0 : 1);
    return;
  }
  if (node.is<node::Stored>()) {
    const NodeId source = underlying(id);
    facts.last_dependency = is_cut(source) ? phase(source) : last_dependency(source);
    facts.phase = facts.last_dependency + 1;
    return;
  }
  for (const NodeId operand : node.is<node::Tally>() ? evaluated_operands(node) : std::span(node.operands)) {
    const bool must_load = nodes_[operand].ends_program;
    const int written = must_load ? phase(operand) : last_dependency(operand);
    const bool at_same_pixel =
        !node.is<node::Shifted, node::Gather, node::Find>() && same_extent(node, graph_[operand]);
    const bool fuses = at_same_pixel && !must_load && !node.is<node::Core>();
    facts.last_dependency = std::max(facts.last_dependency, written);
    facts.phase = std::max(facts.phase, fuses ? phase(operand) : written + 1);
  }
}

bool Staging::is_loaded(NodeId id, int when) const {
  return graph_[id].is<node::Input, node::Result>() || (is_cut(id) && phase(id) < when);
}

std::vector<NodeId> Staging::cone(NodeId root, int when) const {
  return walk(root, [&](NodeId id) { return is_loaded(id, when); });
}

std::vector<NodeId> Staging::walk(NodeId root, const std::function<bool(NodeId)>& stops_at) const {
  return walk_down(
      root, [&](NodeId id) { return stops_at(id) ? std::span<const NodeId>() : evaluated_operands(graph_[id]); });
}

NodeId Staging::underlying(NodeId id) const {
  while (!is_cut(id) && graph_[id].is<node::Stored, node::Alias>()) {
    const Node& node = graph_[id];
    const NodeId inner = node.operands.front();
    const bool same_samples =
        node.rows == inner || (node.rows == graph_[inner].rows && node.shape == graph_[inner].shape);
    if (!same_samples) break;
    id = inner;
  }
  return id;
}

}  // namespace sumac
