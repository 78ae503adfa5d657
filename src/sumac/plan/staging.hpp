// The planner's first pass: which nodes are needed, which of them go through memory, and how early each can be had.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// Work happens in numbered phases: first a phase's cores, with the pointwise work that fuses into their stores, then
/// its other maps. Nodes of one phase never need each other through memory, so any of them may share a step.
class Staging {
 public:
  Staging(const Graph& graph, std::span<const NodeId> roots);

  bool is_live(NodeId id) const { return nodes_[id].live; }
  /// A pointwise node that is written to memory. Later phases read it from there.
  bool is_cut(NodeId id) const { return nodes_[id].cut; }
  /// Whether a program of phase `when` reads the node from memory.
  bool is_loaded(NodeId id, int when) const;
  /// The phase in which it is computed.
  int phase(NodeId id) const { return nodes_[id].phase; }
  /// The last phase that writes anything which computing it reads; -1 for inputs alone.
  int last_dependency(NodeId id) const { return nodes_[id].last_dependency; }

  /// The nodes that a program of phase `when` needs for `root`, operands first: those it computes and those it loads.
  std::vector<NodeId> cone(NodeId root, int when) const;

  /// Looks through Stored, and through an Alias that changes no sample.
  NodeId underlying(NodeId id) const;

 private:
  struct Facts {
    bool live = false;
    bool cut = false;
    /// It was cut to keep programs short, so no other may compute it again.
    bool ends_program = false;
    int phase = 0;
    int last_dependency = -1;
  };

  void mark_live(std::span<const NodeId> roots);
  void cut_long_programs();
  void assign_phase(NodeId id);
  std::vector<NodeId> walk(NodeId root, const std::function<bool(NodeId)>& stops_at) const;

  const Graph& graph_;
  std::vector<Facts> nodes_;
};

/// The operands that a program evaluates at the pixel itself, as opposed to those that it reads elsewhere or not at
/// all.
std::span<const NodeId> evaluated_operands(const Node& node);

}  // namespace sumac
