#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sumac/graph/graph.hpp"
#include "sumac/plan/step.hpp"

namespace sumac {

/// The steps that compute some values of a graph. It is plain data, and does not refer to the graph.
struct Plan {
  struct SlotInfo {
    DType type = DType::F32;
    Shape shape;
    /// If it is a column of a list: the slot whose length it has.
    Slot rows = kNoSlot;
  };
  struct Stage {
    Step step;
    /// The slots that need buffers before the step, and those that nothing needs after it.
    std::vector<Slot> created;
    std::vector<Slot> released;
    /// For some created slots: a released one, whose samples the step may replace as it goes.
    std::map<Slot, Slot> in_place_of;
  };

  std::vector<SlotInfo> slots;
  /// For each input plane of the graph; kNoSlot if nothing reads it.
  std::vector<Slot> inputs;
  std::vector<Stage> stages;
  std::vector<Slot> outputs;
  int tallies = 0;
  /// As in the graph, but `tallies` holds places in Frame::tallies.
  std::vector<Check> checks;

  /// The most that inputs, outputs and intermediate planes take at one time. Lists are not counted.
  std::size_t peak_bytes() const;
};

Plan make_plan(const Graph& graph, std::span<const Value> outputs);

/// The steps and their programs, for people.
std::string explain(const Plan& plan);

}  // namespace sumac
