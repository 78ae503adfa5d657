// The planner's second pass: gathers cores into steps, and fuses the pointwise work into them.
#include "sumac/plan/plan.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "sumac/plan/program_builder.hpp"
#include "sumac/plan/schedule.hpp"
#include "sumac/plan/staging.hpp"

namespace sumac {
namespace {

using Kind = Node::Kind;

/// A step in the making: some cores with their load and store programs, or a map, which has only the second.
struct Group {
  int phase;
  Shape shape;
  NodeId rows;
  ProgramBuilder load;
  ProgramBuilder store;
  std::vector<NodeId> cores;
  int results = 0;
};

class Planner {
 public:
  Planner(const Graph& graph, std::span<const NodeId> roots) : graph_(graph), staging_(graph, roots) {
    plan_.inputs.assign(graph.input_planes(), kNoSlot);
  }

  Plan plan(std::span<const Value> outputs) {
    std::set<NodeId> written;
    for (const Value& output : outputs) written.insert(staging_.underlying(output.id()));
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (staging_.is_live(id) && graph_[id].is_core()) add_core(id);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (staging_.is_cut(id) || (written.contains(id) && graph_[id].is_pointwise())) add_write(id);
      if (staging_.is_live(id) && graph_[id].kind == Kind::Tally) add_tally(id);
    }
    for (const Value& output : outputs) plan_.outputs.push_back(slot_of(output.id()));
    for (Check check : graph_.checks()) {
      for (NodeId& tally : check.tallies) tally = counters_.at(tally);
      plan_.checks.push_back(std::move(check));
    }

    std::vector<Step> steps;
    std::vector<int> phases;
    for (Group& group : groups_) reserve_core_inputs(group);
    write_needed_results();
    for (Group& group : groups_) {
      steps.push_back(step_of(group));
      phases.push_back(group.phase);
    }
    schedule(std::move(steps), phases, plan_);
    return std::move(plan_);
  }

 private:
  struct Placement {
    std::size_t group;
    int first_result;
  };

  Slot slot_of(NodeId id) {
    id = staging_.underlying(id);
    if (const auto known = slots_.find(id); known != slots_.end()) return known->second;
    const Node& node = graph_[id];
    const Slot rows = node.rows == kNoNode ? kNoSlot : slot_of(node.rows);
    const auto slot = static_cast<Slot>(plan_.slots.size());
    plan_.slots.push_back({node.type, node.shape, is_index_list(node) ? slot : rows});
    if (node.kind == Kind::Input) plan_.inputs[node.index] = slot;
    return slots_[id] = slot;
  }

  bool is_list_core(NodeId id) const { return graph_[id].kind == Kind::Select || graph_[id].kind == Kind::Pick; }
  bool is_index_list(const Node& node) const {
    return node.kind == Kind::Result && node.index == 0 && is_list_core(node.operands.front());
  }

  Group& new_group(int phase, const Shape& shape, const Shape& store_shape, NodeId rows) {
    const auto slots = [this](NodeId id) { return slot_of(id); };
    const auto own_result = [this, group = groups_.size()](NodeId id) -> std::optional<int> {
      if (graph_[id].kind != Kind::Result) return std::nullopt;
      const Placement& place = placements_.at(graph_[id].operands.front());
      return place.group == group ? std::optional(place.first_result + graph_[id].index) : std::nullopt;
    };
    groups_.push_back({phase,
                       shape,
                       rows,
                       ProgramBuilder(graph_, staging_, {slots, nullptr}, phase, shape),
                       ProgramBuilder(graph_, staging_, {slots, own_result}, phase, store_shape, rows),
                       {},
                       0});
    return groups_.back();
  }

  /// A Pick's last two operands are numbers that it reads from memory.
  static std::span<const NodeId> loaded_operands(const Node& core) {
    return std::span(core.operands).first(core.kind == Kind::Pick ? 3 : core.operands.size());
  }

  bool can_join(const Group& group, NodeId id) const {
    if (group.cores.empty() || is_list_core(id) || group.phase != staging_.phase(id)) return false;
    const Node& core = graph_[id];
    const Node& first = graph_[group.cores.front()];
    return core.kind == first.kind && core.shape == first.shape && core.radius == first.radius &&
           core.order == first.order && (core.kind != Kind::Table || core.fold == first.fold) &&
           group.results + core.fold.results() <= kMostFolds &&
           std::ranges::all_of(core.operands, [&](NodeId operand) { return group.load.has_room_for(operand); });
  }

  void add_core(NodeId id) {
    const Node& core = graph_[id];
    std::size_t index = 0;
    while (index < groups_.size() && !can_join(groups_[index], id)) ++index;
    if (index == groups_.size()) {
      const Shape stored = core.kind == Kind::Reduce ? reduced_shape(core.shape, core.order.axis) : core.shape;
      new_group(staging_.phase(id), core.shape, stored, kNoNode);
    }
    Group& group = groups_[index];
    placements_[id] = {index, group.results};
    group.cores.push_back(id);
    group.results += core.fold.results();
    for (const NodeId operand : loaded_operands(core)) {
      const int value = group.load.add(operand);
      group.load.program().results.push_back(value);
    }
  }

  /// The store of the last step whose results the node can take directly; failing that, a map.
  ProgramBuilder& program_for(NodeId id) {
    const int phase = staging_.phase(id);
    std::optional<std::size_t> host;
    for (const NodeId part : staging_.cone(id, phase)) {
      if (graph_[part].kind != Kind::Result || staging_.phase(graph_[part].operands.front()) != phase) continue;
      host = std::max(host.value_or(0), placements_.at(graph_[part].operands.front()).group);
    }
    if (host && groups_[*host].store.has_room_for(id)) return groups_[*host].store;
    const Node& node = graph_[id];
    for (Group& group : groups_) {
      const bool matches =
          group.cores.empty() && group.phase == phase && group.shape == node.shape && group.rows == node.rows;
      if (matches && group.store.has_room_for(id)) return group.store;
    }
    return new_group(phase, node.shape, node.shape, node.rows).store;
  }

  void add_write(NodeId id) { add_write(id, program_for(id)); }

  void add_write(NodeId id, ProgramBuilder& builder) {
    const int value = builder.add(id);
    builder.program().writes.push_back({value, slot_of(id)});
  }

  /// The load program that the tally asked to share, if that runs once for each pixel and late enough.
  ProgramBuilder* companion_of(NodeId id) {
    const Node& tally = graph_[id];
    if (tally.operands.size() < 2 || !staging_.is_live(tally.operands[1])) return nullptr;
    const Node& core = graph_[tally.operands[1]];
    Group& group = groups_[placements_.at(tally.operands[1]).group];
    const bool suits = (core.kind == Kind::Table || core.kind == Kind::Reduce) && core.shape == tally.shape;
    return suits && staging_.last_dependency(id) < group.phase ? &group.load : nullptr;
  }

  void add_tally(NodeId id) {
    ProgramBuilder* companion = companion_of(id);
    ProgramBuilder& builder = companion != nullptr ? *companion : program_for(id);
    const int value = builder.add(id);
    counters_[id] = plan_.tallies++;
    builder.program().tallies.push_back({value, graph_[id].tally, counters_[id]});
  }

  void reserve_core_inputs(const Group& group) {
    if (group.rows != kNoNode) slot_of(group.rows);
    for (const NodeId id : group.cores) {
      for (const NodeId number : std::span(graph_[id].operands).subspan(loaded_operands(graph_[id]).size()))
        slot_of(number);
    }
  }

  /// A core's result is written only if something outside its own store reads it.
  void write_needed_results() {
    for (const auto& [id, slot] : slots_) {
      if (graph_[id].kind != Kind::Result) continue;
      const NodeId core = graph_[id].operands.front();
      if (is_list_core(core)) {
        list_results_[{core, graph_[id].index}] = slot;
      } else {
        add_write(id, groups_[placements_.at(core).group].store);
      }
    }
  }

  Step step_of(Group& group) {
    if (group.cores.empty()) {
      return MapStep{group.shape, group.rows == kNoNode ? kNoSlot : slot_of(group.rows),
                     std::move(group.store.program())};
    }
    const Node& core = graph_[group.cores.front()];
    const auto result = [&](int index) {
      const auto found = list_results_.find({group.cores.front(), index});
      return found == list_results_.end() ? kNoSlot : found->second;
    };
    FoldStep step{group.shape, std::move(group.load.program()), {}, std::move(group.store.program())};
    for (const NodeId id : group.cores) step.folds.push_back(graph_[id].fold);
    switch (core.kind) {
      case Kind::Table: return TableStep{std::move(step)};
      case Kind::Window: return WindowStep{std::move(step), core.radius};
      case Kind::Scan: return ScanStep{std::move(step), core.order};
      case Kind::Reduce: return ReduceStep{std::move(step), core.order.axis};
      case Kind::Select: return SelectStep{step.shape, std::move(step.load), core.logic, result(0), result(1)};
      default: break;
    }
    Slot indices = result(0);
    if (indices == kNoSlot) {
      indices = static_cast<Slot>(plan_.slots.size());
      plan_.slots.push_back({DType::I64, {}, indices});
    }
    return PickStep{step.shape, std::move(step.load), slot_of(core.operands[3]), slot_of(core.operands[4]), indices,
                    result(1)};
  }

  const Graph& graph_;
  Staging staging_;
  Plan plan_;
  std::deque<Group> groups_;
  std::map<NodeId, Placement> placements_;
  std::map<NodeId, Slot> slots_;
  std::map<NodeId, int> counters_;
  std::map<std::pair<NodeId, int>, Slot> list_results_;
};

}  // namespace

Plan make_plan(const Graph& graph, std::span<const Value> outputs) {
  std::vector<NodeId> roots;
  for (const Value& output : outputs) roots.push_back(output.id());
  for (const Check& check : graph.checks()) roots.insert(roots.end(), check.tallies.begin(), check.tallies.end());
  return Planner(graph, roots).plan(outputs);
}

}  // namespace sumac
