#pragma once

#include <map>
#include <optional>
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
    /// For a list that is made band by band, the shape of the image; for a whole one, 1x1.
    Shape shape;
    bool is_list = false;
    /// An input that is read through its strides.
    bool strided = false;
    /// A list for the whole image, whose length nothing bounds.
    bool is_whole_list = false;

    /// For a list, the most that it can take.
    i64 layer_bytes() const { return shape.layer_pixels() * static_cast<i64>(size_of(type)); }
    i64 bytes() const { return shape.layers() * layer_bytes(); }
  };
  struct Stage {
    Step step;
    Flow flow;
    /// For some slots that it writes: one that it reads, whose samples it may replace if nothing else needs them.
    std::map<Slot, Slot> in_place_of = {};

    /// Whether it can make any band from that band's margins alone, without the bands before it.
    bool is_local() const;
  };

  std::vector<SlotInfo> slots;
  /// For each input plane of the graph; kNoSlot if nothing reads it.
  std::vector<Slot> inputs;
  /// Each comes after those that it reads.
  std::vector<Stage> stages;
  std::vector<Slot> outputs;
  int tallies = 0;
  /// For each check of the graph, the places of its tallies in Frame::tallies.
  std::vector<std::vector<int>> counters;
};

/// Whether a back end can fold all these in one step, and still round each as it would by itself.
using SharingRule = bool (*)(const Method& method, std::span<const Fold> folds);

struct PlanOptions {
  /// Who has the memory for the outputs. The caller's is never an input's, and is written by a step.
  enum class Target : u8 { Engine, Caller, CallerStrided };

  /// For the first input planes, whether each must be read through its strides.
  std::vector<bool> strided_inputs = {};
  Target target = Target::Engine;
  /// If null, any may.
  SharingRule may_share_step = nullptr;
  /// If set, a volume whose slices have so many pixels gets its table in one step.
  std::optional<i64> least_joined_slice = {};

  bool operator==(const PlanOptions&) const = default;
};

Plan make_plan(const Graph& graph, std::span<const Value> outputs, const PlanOptions& options = {});

}  // namespace sumac
