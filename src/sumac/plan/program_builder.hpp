#pragma once

#include <functional>
#include <map>
#include <optional>

#include "sumac/plan/program.hpp"
#include "sumac/plan/staging.hpp"

namespace sumac {

/// Turns nodes into the instructions of one program.
class ProgramBuilder {
 public:
  struct Memory {
    /// Where a node that is in memory can be read.
    std::function<Slot(NodeId)> slot_of;
    std::function<bool(NodeId)> is_strided;
    /// In a store program: which of the step's own results a node is, if any.
    std::function<std::optional<int>(NodeId)> own_result;
  };

  /// The program runs in `phase`, over `shape` or over the list `rows` if there is one.
  ProgramBuilder(const Graph& graph, const Staging& staging, Memory memory, int phase, const Shape& shape,
                 NodeId rows = kNoNode)
      : graph_(&graph), staging_(&staging), memory_(std::move(memory)), phase_(phase), shape_(shape), rows_(rows) {}

  /// The instruction that gives the node's value.
  int add(NodeId root);

  /// Whether adding the node would leave the program small enough to compile quickly and to keep in registers.
  bool has_room_for(NodeId id) const;

  Program& program() { return program_; }

 private:
  int add_pointwise(const Node& node);
  int add_load(NodeId id);
  /// An instruction that reads `plane` at other places than the raster index.
  Instruction reading(Instruction::Kind kind, NodeId plane) const;
  int append(const Instruction& instruction);

  const Graph* graph_;
  const Staging* staging_;
  Memory memory_;
  int phase_;
  Shape shape_;
  NodeId rows_;
  Program program_;
  std::map<NodeId, int> instructions_;
};

}  // namespace sumac
